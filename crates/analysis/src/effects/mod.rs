//! What a run expects when some columns are set to chosen values, averaged over rows: adjusted
//! predictions, their contrasts, and average slopes.

mod average;
mod axis;
mod contrast;
mod population;
mod result;

use mixwell_data::Table;
use mixwell_language::listed;
use mixwell_run::{Error, Fit, Result};

use crate::prediction::predict::MOST_DRAWN;
use crate::prediction::{Estimand, Groups, Predictor, Question, Series};
use average::{Averager, Cell};
pub use axis::{Axis, settings};
pub use contrast::Contrast;
use population::Population;
pub use result::{EffectDraws, Line};

/// The most combinations of values.
const MOST_CELLS: usize = 100_000;
/// A sketch keeps at least this many draws, and then this many rows.
const FEWEST_DRAWS: usize = 400;
const FEWEST_ROWS: usize = 20;

/// A question about effects. The default asks for the average over the fitted rows.
#[derive(Clone, Debug, Default)]
pub struct Effects<'a> {
    /// The columns to set to each of their levels, or along a grid. `x:g` stands for both.
    pub columns: Vec<String>,
    /// Columns whose levels are each averaged over their own rows.
    pub by: Vec<String>,
    /// Columns, and the values to give them. A number may also be `mean`, `median`, `min` or `max`.
    pub at: Vec<(String, Vec<String>)>,
    /// The number of points in a grid. With `None` there are 11, or the values if those are few.
    pub points: Option<usize>,
    /// Which combinations of `columns` to compare, or of `by` if no column is set.
    pub contrast: Option<Contrast>,
    /// Whether to compare by ratios. Alone, it compares every pair.
    pub ratio: bool,
    /// Whether to give the derivative along each of `columns` that is a number.
    pub slope: bool,
    /// The rows to average over, in place of the fitted ones.
    pub over: Option<&'a Table>,
    /// The column of the rows' weights. Without it, fitted rows have the weights that they were fitted with.
    pub weights: Option<&'a str>,
    /// What to find in each row. Group effects are zero unless it says otherwise.
    pub estimand: Estimand<'a>,
    /// If there are any, the chance that the response exceeds each is found in place of its mean.
    pub times: Vec<f64>,
    /// The most draws to use.
    pub draws: Option<usize>,
    /// The seed for the effects of new groups. The default is the run's.
    pub seed: Option<u64>,
    /// For a sketch, about the most evaluations of a row in a draw. Draws and then rows are left out.
    pub work: Option<usize>,
}

impl Effects<'_> {
    /// The effects of some columns, with the defaults.
    pub fn of(columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { columns: columns.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The draws of each effect in `fit`.
    pub fn compute(&self, fit: &Fit) -> Result<EffectDraws> {
        let whole = Predictor::new(fit, None).seed(self.seed);
        whole.targets()?;
        let known = fit.model()?.predictors();
        let parts = |term: &String| match known.contains(&term.as_str()) {
            true => vec![term.clone()],
            false => term.split([':', '*']).map(|name| name.trim().into()).collect(),
        };
        let columns = Vec::from_iter(self.columns.iter().flat_map(parts));
        if columns.len() > self.columns.len() {
            return Self { columns, ..self.clone() }.compute(fit);
        }
        self.check(&known)?;
        let (question, all_elements) = self.question(fit)?;
        let (outcome, series) = self.outputs(&question, all_elements)?;
        if let Some(name) = self.columns.iter().find(|name| question.trials.contains(name)) {
            return Err(Error::invalid(format!(
                "`{name}` only counts the trials, and effects are on the probability in one trial"
            )));
        }

        let (slopes, set) = self.axes(fit)?;
        let lengths = set.iter().map(Axis::len).chain([slopes.len().max(1)]);
        let count = lengths.fold(1, usize::saturating_mul);
        if count > MOST_CELLS {
            return Err(Error::invalid(format!(
                "the columns' values make over {MOST_CELLS} combinations, which is the limit"
            )));
        }
        let mut population = Population::new(self, fit, &question, &set)?;
        let mut draws = whole.draws(self.draws).draw_count();
        if let Some(work) = self.work {
            let each = work / (count * series.len());
            population.thin((each / draws.min(FEWEST_DRAWS)).max(FEWEST_ROWS));
            draws = draws.min((each / population.table.rows()).max(FEWEST_DRAWS));
        }
        let lines = count.saturating_mul(population.strata.len() * series.len());
        check_size(lines, draws)?;

        let places = combinations(set.iter().map(Axis::len));
        let along: Vec<Option<&Axis>> =
            if slopes.is_empty() { vec![None] } else { slopes.iter().map(Some).collect() };
        let cell = |slope| places.iter().map(move |places| Cell { slope, places });
        let cells: Vec<Cell> = along.iter().copied().flat_map(cell).collect();
        let predictor = whole.draws(Some(draws));
        let averager = Averager {
            predictor,
            question: &question,
            population: &population,
            set: &set,
            series: &series,
        };
        let (averages, warnings) = averager.run(&cells)?;

        // The axes are the slope's column, those that are set, `by`, and then the outcome.
        let names = Vec::from_iter(slopes.iter().map(|axis| axis.name.clone()));
        let mut axes = vec![Axis::of_labels("slope", names)];
        axes.extend(set.iter().chain(&population.by).cloned().chain([outcome]));
        let keys = combinations([along.len(), places.len(), population.strata.len(), series.len()]);
        let line = |(key, draws): (Vec<usize>, Vec<f64>)| Line {
            places: [&key[..1], &places[key[1]], &population.strata[key[2]], &key[3..]].concat(),
            draws,
        };
        let mut found = EffectDraws {
            name: question.name.clone(),
            axes,
            lines: keys.into_iter().zip(averages).map(line).collect(),
            groups: Some(question.groups).filter(|_| !question.effects.is_empty()),
            rows: (population.table.rows(), population.distinct),
            threshold: None,
            warnings,
        };
        let last = found.axes.len() - 1;
        found.keep_axes(|place, axis| match place {
            0 => self.slope,
            _ if place == last => axis.len() > 1 || !self.times.is_empty(),
            _ => {
                axis.len() > 1 || self.columns.contains(&axis.name) || self.by.contains(&axis.name)
            }
        });
        let Some(contrast) = self.contrast.or(self.ratio.then_some(Contrast::Pairwise)) else {
            return Ok(found);
        };
        let varied = |names: &[String]| {
            let places = usize::from(self.slope)..found.axes.len();
            Vec::from_iter(
                places
                    .filter(|&it| names.contains(&found.axes[it].name) && found.axes[it].len() > 1),
            )
        };
        let held = Vec::from_iter(self.at.iter().map(|(name, _)| name.clone()));
        let compared = [varied(&self.columns), varied(&self.by), varied(&held)];
        let compared = compared.into_iter().find(|places| !places.is_empty()).ok_or_else(|| {
            Error::invalid("a contrast needs a column with two or more values to compare")
        })?;
        // A central difference keeps about half of the digits.
        contrast.apply(found, &compared, self.ratio, if self.slope { 1e-7 } else { 1e-13 })
    }

    /// Refuses a column that is named twice, or that predicts nothing.
    fn check(&self, known: &[&str]) -> Result<()> {
        let held = || self.at.iter().map(|(name, _)| name);
        if let Some(name) =
            self.columns.iter().chain(held()).find(|it| !known.contains(&it.as_str()))
        {
            let has = if known.is_empty() { "none".into() } else { listed(known) };
            return Err(Error::invalid(format!(
                "the model has no predictor `{name}`; it has {has}"
            )));
        }
        for names in
            [Vec::from_iter(self.columns.iter().chain(&self.by)), held().chain(&self.by).collect()]
        {
            if let Some(place) = (1..names.len()).find(|&it| names[..it].contains(&names[it])) {
                return Err(Error::invalid(format!(
                    "the column `{}` is given twice",
                    names[place]
                )));
            }
        }
        if self.points.is_some_and(|points| !(2..=MOST_CELLS).contains(&points)) {
            return Err(Error::invalid(format!("a grid has 2 to {MOST_CELLS} points")));
        }
        Ok(())
    }

    /// What is found in each row, and whether that is every element of a vector.
    fn question(&self, fit: &Fit) -> Result<(Question, bool)> {
        let mut estimand = self.estimand;
        let is_plain = estimand.parameter.is_none() && !estimand.link;
        let targets = Predictor::new(fit, None).targets()?;
        let first = targets[0].name();
        let all_elements = is_plain
            && estimand.response.is_none()
            && self.times.is_empty()
            && targets.len() > 1
            && targets.iter().all(|target| target.line == 0);
        if all_elements {
            estimand.response = Some(&first);
        }

        // A grouping's own levels differ only by their fitted effects.
        let model = fit.model()?;
        let typical = Question::new(fit, estimand, Groups::None).ok().filter(|typical| {
            let (read, effects) = (typical.model.predictors(), &typical.effects);
            let runs_over = |effect: &String, name: &String| {
                fit.variable(effect)
                    .is_some_and(|it| it.0.dimensions.iter().any(|it| it.name == *name))
            };
            let is_grouping = |name: &String| match fit.roles() {
                Some(_) => model.is_factor(name) && !read.contains(&name.as_str()),
                None => effects.iter().any(|effect| runs_over(effect, name)),
            };
            !self.columns.iter().chain(self.at.iter().map(|it| &it.0)).any(is_grouping)
        });
        let question = typical.map_or_else(|| Question::new(fit, estimand, Groups::Fitted), Ok)?;
        let question = question.of_one_case(fit, self.times.is_empty());
        Ok((question, all_elements))
    }

    /// The classes, elements or times that each row has a value for, and those values.
    fn outputs<'q>(
        &self,
        question: &'q Question,
        all_elements: bool,
    ) -> Result<(Axis, Vec<Series<'q>>)> {
        let target = question.target();
        if !self.times.is_empty() {
            let target = target.filter(|it| it.classes().is_none() && it.width() == 1);
            let target = target
                .filter(|_| self.times.iter().all(|time| time.is_finite()))
                .ok_or_else(|| {
                    Error::invalid("survival is for a response of single numbers, at finite times")
                })?;
            let series = self.times.iter().map(|&time| Series::Survival(target, time)).collect();
            return Ok((Axis::of_numbers(&target.name(), self.times.clone()), series));
        }
        let (mut labels, mut series) =
            if all_elements { question.means() } else { question.outputs() };
        // Of two classes, the second says it all.
        if target.is_some_and(|target| target.classes().is_some_and(|all| all.len() == 2)) {
            (labels, series) = (labels.split_off(1), series.split_off(1));
        }
        let name = match target {
            Some(target) if !all_elements => target.name(),
            _ => "element".into(),
        };
        Ok((Axis::of_labels(&name, labels), series))
    }

    /// The columns that slopes are along, and those that are set.
    fn axes(&self, fit: &Fit) -> Result<(Vec<Axis>, Vec<Axis>)> {
        let (model, mut slopes, mut set) = (fit.model()?, Vec::new(), Vec::new());
        let others =
            self.at.iter().map(|(name, _)| name).filter(|name| !self.columns.contains(name));
        for name in self.columns.iter().chain(others) {
            let given = self.at.iter().find(|(own, _)| own == name).map(|(_, values)| values);
            let is_slope =
                self.slope && self.columns.contains(name) && model.levels_of(name).is_none();
            if is_slope {
                slopes.push(Axis::grid(model, name, Some(2))?);
            }
            match given {
                Some(values) => set.push(Axis::stated(model, name, values)?),
                None if !is_slope => set.push(Axis::grid(model, name, self.points)?),
                None => {}
            }
        }
        if self.slope && slopes.is_empty() {
            return Err(Error::invalid(
                "a slope needs a column that the model takes as a number; compare levels by a contrast",
            ));
        }
        Ok((slopes, set))
    }
}

fn check_size(lines: usize, draws: usize) -> Result<()> {
    if lines.saturating_mul(draws) <= MOST_DRAWN {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "{draws} draws of {lines} effects make over {MOST_DRAWN} numbers, which is the limit; use \
         fewer values or draws"
    )))
}

/// Every choice of one place along each of some lengths, with the last changing fastest.
fn combinations(lengths: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    lengths.into_iter().fold(vec![Vec::new()], |all, length| {
        all.iter()
            .flat_map(|first| (0..length).map(move |place| [first, &[place][..]].concat()))
            .collect()
    })
}
