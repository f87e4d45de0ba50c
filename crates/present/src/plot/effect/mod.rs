//! What a run expects as predictors vary: the numbers of `effects`, over the data.

mod data;
mod fitted;
mod grid;
pub(super) mod predictors;

use mixwell_analysis::effects::{Axis, EffectDraws, Effects};
use mixwell_analysis::prediction::Predictor;
use mixwell_language::Response;
use mixwell_plot::kinds::{self, Band, Course, Effect, Facet, Surface};
use mixwell_plot::{Figure, Spread};
use mixwell_run::{Error, Result};

use super::run::{Run, spread};
use super::subject::Subject;
use super::{MAX_SERIES, Request};
use data::Data;
use grid::Sweep;

/// Rows that are shown as data.
const ROWS: usize = 5_000;
const MOST_PANELS: usize = 24;
/// Evaluations of a row in a draw for one term, which take about a tenth of a second.
const WORK: usize = 20_000_000;
const PROCESS_WORK: usize = 500_000;
const TIMES: usize = 60;

/// What is drawn along the horizontal axis.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Curves,
    Levels,
    Surface,
    Survival,
}

/// One term's effects in every run. Its axes are the sweeps, then the outcome, then the runs.
struct Term {
    sweeps: Vec<Sweep>,
    form: Form,
    /// The name and the labels of each axis.
    axes: Vec<(String, Vec<String>)>,
    times: Vec<f64>,
    /// For each run, its effects and which of the sweeps it has.
    found: Vec<(EffectDraws, Vec<usize>)>,
}

/// The request for the effects of some sweeps.
fn asking<'r>(request: &'r Request, sweeps: &[&Axis]) -> Effects<'r> {
    Effects {
        columns: sweeps.iter().map(|axis| axis.name.clone()).collect(),
        at: sweeps.iter().map(|axis| (axis.name.clone(), axis.labels.clone())).collect(),
        estimand: request.estimand(),
        work: Some(WORK),
        ..Effects::default()
    }
}

impl Term {
    fn new(
        runs: &[Run],
        subjects: &[Subject],
        names: &[String],
        times: &[f64],
        request: &Request,
    ) -> Result<Self> {
        let (sweeps, form) = grid::sweeps(subjects, names, !times.is_empty(), request)?;
        let compute = |subject: &Subject| {
            let known = subject.model.predictors();
            // A run without a predictor gives a level curve.
            let own = Vec::from_iter(
                (0..sweeps.len()).filter(|&it| known.contains(&&*sweeps[it].axis.name)),
            );
            let axes = Vec::from_iter(own.iter().map(|&it| &sweeps[it].axis));
            let mut effects = Effects { times: times.to_vec(), ..asking(request, &axes) };
            if grid::is_process(subject, names) {
                effects.work = Some(PROCESS_WORK);
            }
            Ok((effects.compute(subject.fit)?, own))
        };
        let found = subjects.iter().map(compute).collect::<Result<Vec<_>>>()?;
        let outcome = |(draws, own): &(EffectDraws, Vec<usize>)| match draws.axes.get(own.len()) {
            Some(axis) => (axis.name.clone(), axis.labels.clone()),
            None => (String::new(), vec![String::new()]),
        };
        if found.iter().any(|own| outcome(own) != outcome(&found[0])) {
            return Err(Error::invalid("the runs predict different things, so draw them apart"));
        }
        let mut axes =
            Vec::from_iter(sweeps.iter().map(|it| (it.axis.name.clone(), it.axis.labels.clone())));
        axes.extend([outcome(&found[0]), (String::new(), super::run::names(runs))]);
        Ok(Self { sweeps, form, axes, times: times.to_vec(), found })
    }

    fn len(&self, axis: usize) -> usize {
        self.axes[axis].1.len()
    }

    /// Whether the first sweep changes nothing in any draw.
    fn is_flat(&self) -> bool {
        self.found.iter().all(|(found, own)| {
            let (lines, each) = (&found.lines, found.lines.len() / self.len(0));
            let is_same = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-12 * a.abs();
            let mut pairs = lines.iter().zip(&lines[each..]);
            own.first() != Some(&0) || pairs.all(|(a, b)| a.draws.iter().zip(&b.draws).all(is_same))
        })
    }

    fn spread(&self, places: &[usize], request: &Request) -> Spread {
        let outcome = self.sweeps.len();
        let (draws, own) = &self.found[places[outcome + 1]];
        let line = own
            .iter()
            .chain([&outcome])
            .fold(0, |line, &axis| line * self.len(axis) + places[axis]);
        spread(draws.lines[line].draws.clone(), request.interval)
    }

    /// A place along an axis, for a title or a legend.
    fn label(&self, axis: usize, place: usize) -> String {
        match (&self.axes[axis].0, &self.axes[axis].1[place]) {
            (name, label) if axis < self.sweeps.len() => format!("{name} = {label}"),
            (_, label) => label.clone(),
        }
    }

    /// Colours tell apart one axis, and each combination of the others has a panel.
    fn facets(&self, data: &Data, response: &str, request: &Request) -> Result<Vec<Facet<Effect>>> {
        let outcome = self.sweeps.len();
        let drawn = match self.form {
            Form::Survival => vec![outcome],
            Form::Surface => vec![0, 1],
            _ => vec![0],
        };
        let mut others =
            Vec::from_iter([outcome].into_iter().chain(0..outcome).chain([outcome + 1]));
        others.retain(|axis| !drawn.contains(axis) && self.len(*axis) > 1);
        let colour = others
            .iter()
            .copied()
            .find(|&it| self.form != Form::Surface && self.len(it) <= MAX_SERIES);
        others.retain(|&axis| Some(axis) != colour);
        let count = others.iter().map(|&axis| self.len(axis)).fold(1, usize::saturating_mul);
        if count > MOST_PANELS {
            return Err(too_many_panels());
        }
        let names = colour.map_or(Vec::new(), |axis| {
            (0..self.len(axis)).map(|it| self.label(axis, it)).collect()
        });
        let facet = |mut panel: usize| {
            let mut places = vec![0; self.axes.len()];
            for &axis in others.iter().rev() {
                (places[axis], panel) = (panel % self.len(axis), panel / self.len(axis));
            }
            let title =
                Vec::from_iter(others.iter().map(|&it| self.label(it, places[it]))).join(", ");
            let chosen =
                others.iter().filter(|&&it| it < outcome).map(|&it| (&self.sweeps[it], places[it]));
            let course = self.course(&places, colour, &data.within(chosen)?, request)?;
            let predictor = self.axes[drawn[0]].0.clone();
            let ticks =
                self.sweeps.get(drawn[0]).map(|sweep| sweep.ticks.clone()).unwrap_or_default();
            Ok(Facet {
                title,
                data: Effect {
                    predictor,
                    ticks,
                    response: response.into(),
                    names: names.clone(),
                    course,
                },
            })
        };
        (0..count).map(facet).collect()
    }

    fn course(
        &self,
        places: &[usize],
        colour: Option<usize>,
        data: &Data,
        request: &Request,
    ) -> Result<Course> {
        let outcome = self.sweeps.len();
        let series = 0..colour.map_or(1, |axis| self.len(axis));
        let at = |moves: [Option<(usize, usize)>; 2]| {
            let mut places = places.to_vec();
            moves.into_iter().flatten().for_each(|(axis, place)| places[axis] = place);
            self.spread(&places, request)
        };
        let of_series = |along, place, series| at([Some((along, place)), colour.zip(Some(series))]);
        let bands = |along: usize, xs: &[f64]| -> Vec<Band> {
            let point = |series, (place, &x): (usize, &f64)| {
                let Spread { centre, outer, .. } = of_series(along, place, series);
                (x, centre, outer)
            };
            series
                .clone()
                .map(|series| xs.iter().enumerate().map(|it| point(series, it)).collect())
                .collect()
        };
        let by = colour.and_then(|axis| self.sweeps.get(axis));
        Ok(match self.form {
            Form::Survival => {
                Course::Survival { bands: bands(outcome, &self.times), observed: data.steps(by)? }
            }
            Form::Curves => {
                let observed =
                    data.clouds(&self.sweeps[0].axis.name, by, colour == Some(outcome))?;
                Course::Curves { bands: bands(0, self.sweeps[0].numbers()), observed }
            }
            Form::Levels => {
                let row = |(place, label): (usize, &String)| {
                    (
                        label.clone(),
                        series.clone().map(|series| Some(of_series(0, place, series))).collect(),
                    )
                };
                let table = self.axes[0].1.iter().enumerate().map(row).collect();
                Course::Levels { table, observed: data.by_level(&self.sweeps[0], by)? }
            }
            Form::Surface => {
                let column =
                    |x| (0..self.len(1)).map(|y| at([Some((0, x)), Some((1, y))]).centre).collect();
                Course::Surface(Surface {
                    upward: self.axes[1].0.clone(),
                    xs: self.sweeps[0].numbers().to_vec(),
                    ys: self.sweeps[1].numbers().to_vec(),
                    heights: (0..self.len(0)).map(column).collect(),
                    observed: data.places(&self.axes[0].0, &self.axes[1].0)?,
                })
            }
        })
    }
}

fn too_many_panels() -> Error {
    Error::invalid(format!("a picture of effects has at most {MOST_PANELS} panels"))
}

/// For a response of times of which some are censored from above, those at which to draw survival.
fn survival_times(subject: &Subject, request: &Request) -> Result<Vec<f64>> {
    let found = subject.observations()?;
    let is_survival = request.is_of_response()
        && subject.line.response == Response::Continuous
        && found.censored.iter().any(|&side| side > 0)
        && found.values.iter().all(|&time| time >= 0.0 || time.is_nan());
    let last = found.values.iter().copied().fold(0.0, f64::max);
    // Curves bend most at the start.
    let time = |step: usize| last * (step as f64 / TIMES as f64).powf(1.5);
    Ok((0..=TIMES).filter(|_| is_survival).map(time).collect())
}

pub(super) fn effect(runs: &[Run], request: &Request) -> Result<Figure> {
    // The elements of a lone vector are drawn together, and the first stands for them.
    let targets = Predictor::new(runs[0].fit(), None).targets()?;
    let is_vector =
        request.response.is_none() && targets.len() > 1 && targets.iter().all(|it| it.line == 0);
    let of_first = Request { response: Some(targets[0].name()), data: false, ..request.clone() };
    let about = if is_vector { &of_first } else { request };
    let subjects =
        runs.iter().map(|run| Subject::new(run, about, ROWS)).collect::<Result<Vec<_>>>()?;
    let (first, classes) = (&subjects[0], subjects[0].predictor().classes()?);
    for subject in &subjects {
        if subject.name != first.name || subject.predictor().classes()? != classes {
            return Err(Error::invalid("the runs predict different things, so draw them apart"));
        }
    }
    let times = survival_times(first, request)?;
    let (terms, left_out) = predictors::choose(first, about)?;
    // Model text does not say which part of a series is the predictors' doing.
    let is_plain = |own: &Subject| own.has_separate_rows() || own.fit.family_parameters().is_some();
    let has_terms = !terms.is_empty() || !times.is_empty();
    if !has_terms || (request.is_of_response() && !subjects.iter().all(is_plain)) {
        return fitted::fitted(runs, &subjects, request);
    }
    if terms.len() > MOST_PANELS {
        return Err(too_many_panels());
    }

    let mut data = Data::new(first, about)?;
    // A count over a long exposure would dwarf the effects, which are for the average one.
    let has_offsets = times.is_empty()
        && request.data
        && request.is_of_response()
        && !predictors::offsets(first, first.model).is_empty();
    if has_offsets {
        data = data.off_scale();
    }
    let names = terms.iter().map(Vec::as_slice).chain(terms.is_empty().then_some(&[][..]));
    let term = |names| Term::new(runs, &subjects, names, &times, request);
    let mut terms = names.map(term).collect::<Result<Vec<_>>>()?;
    // A column may predict only the spread.
    if request.variables.is_empty() && !terms.iter().all(Term::is_flat) {
        terms.retain(|term| !term.is_flat());
    }
    let (mut facets, mut notes) = (Vec::new(), Vec::new());
    let mut note =
        |text: &str| notes.extend((!notes.contains(&text.to_owned())).then(|| text.to_owned()));
    for term in &terms {
        let found = &term.found[0].0;
        let response = match classes.as_deref().filter(|_| request.is_of_response()) {
            _ if !times.is_empty() => "survival".into(),
            Some([_, success]) => format!("P({} = {success})", first.name),
            Some(_) => format!("P({})", first.name),
            None if is_vector && request.is_of_response() => {
                found.name.replacen(&first.name, "expected value", 1)
            }
            None => found.name.clone(),
        };
        facets.extend(term.facets(&data, &response, request)?);
        note(&match term.form {
            Form::Surface => {
                "A surface is the median of the expected value; dots mark the rows.".into()
            }
            Form::Survival => {
                format!("The chance of surviving, with its {} interval.", request.interval)
            }
            _ => format!("The expected value, with its {} interval.", request.interval),
        });
        note(if term.form == Form::Levels { "Thick lines hold 50%." } else { "" });
        let (used, all) = found.rows;
        note(if all > 1 {
            "Other predictors keep each row's own values, and the rows are averaged."
        } else {
            ""
        });
        note(if used < all { "Where rows are many, a sample of them is averaged." } else { "" });
        note(found.about_groups());
        term.sweeps.iter().for_each(|sweep| note(&sweep.note));
    }
    if facets.len() > MOST_PANELS {
        return Err(too_many_panels());
    }
    let held = request.at.iter().filter(|(_, values)| values.len() == 1);
    let held = Vec::from_iter(held.map(|(name, values)| format!("{name} = {}", values[0])));
    notes.extend((!held.is_empty()).then(|| format!("Held at {}.", held.join(", "))));
    notes.extend(has_offsets.then(|| "The rows have offsets, so they are not drawn.".into()));
    notes.extend([left_out, data.note(!times.is_empty())]);
    let figure =
        kinds::effect(&facets).with_title(if times.is_empty() { "Effects" } else { "Survival" });
    Ok(notes.iter().fold(figure, |figure, note| figure.with_note(note)))
}
