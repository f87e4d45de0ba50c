//! What a run says about rows of data: predictions, scores, comparisons and simulated tables.
//!
//! All of it evaluates the model's own densities, a block of rows at a time over every draw, so
//! memory does not grow with rows times draws. Results do not depend on the number of threads.

mod blocks;
mod compare;
mod enlarge;
mod estimand;
mod evaluate;
mod fold;
pub(crate) mod interval;
mod ladder;
mod loo;
pub(crate) mod predict;
mod simulate;

use mixwell_data::Oddity;
use mixwell_data::Table;
use mixwell_language::{Cases, Model, Observed, Response};
use mixwell_run::{Error, Fit, Interval, Result, Warning};

pub(crate) use blocks::stream;
#[doc(hidden)]
pub use blocks::{Block, Observations, Series};
pub use compare::{Comparison, check_comparable, compare, compare_aloud, groups_of};
pub use enlarge::enlarged;
#[doc(hidden)]
pub use estimand::Question;
pub use estimand::{Estimand, Groups};
pub use evaluate::{Evaluation, Scores};
pub use fold::Fold;
pub use loo::{Loo, Refit};
pub use simulate::Simulator;

/// A run and the rows to ask it about: those it was fitted to, or new ones.
#[derive(Clone, Copy)]
pub struct Predictor<'a> {
    fit: &'a Fit,
    /// A model derived from the run's, to evaluate in its place.
    derived: Option<&'a Model>,
    new: Option<&'a Table>,
    /// Whether `new` is only some of the fitted rows, so that they can be left out.
    fitted: bool,
    /// Whether `new` is the run's own rows, perhaps with those that were dropped from the fit.
    pub(crate) again: bool,
    estimand: Estimand<'a>,
    interval: Interval,
    pub(crate) seed: u64,
    /// Every draw is used if this is `None`.
    most_draws: Option<usize>,
}

/// One observed quantity: a line of the model, or one element of a line that observes vectors.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Target<'a> {
    pub observed: &'a Observed,
    pub line: usize,
    pub element: usize,
    /// The column that the element is, if the vector is made of columns.
    pub label: Option<&'a str>,
}

impl<'a> Target<'a> {
    /// The number of values that its line observes in each row.
    pub(crate) fn width(self) -> usize {
        match self.observed.response {
            Response::Vector(width) => width,
            _ => 1,
        }
    }

    pub fn name(self) -> String {
        // `column(b)` and `factor(y, […])` go by their columns.
        let column = self.observed.column.as_deref().filter(|_| self.observed.name.ends_with(')'));
        self.label.or(column).map_or_else(|| self.numbered_name(), String::from)
    }

    fn is_called(self, name: &str) -> bool {
        [self.label, self.observed.column.as_deref(), Some(&self.numbered_name())]
            .contains(&Some(name))
    }

    fn numbered_name(self) -> String {
        match self.observed.response {
            Response::Vector(_) => format!("{}[{}]", self.observed.name, self.element + 1),
            _ => self.observed.name.clone(),
        }
    }

    /// The labels of its classes, if it has any.
    pub fn classes(self) -> Option<&'a [String]> {
        match &self.observed.response {
            Response::Classes(labels) => Some(labels),
            _ => None,
        }
    }
}

impl<'a> Predictor<'a> {
    /// For the rows of `new`, or else the rows that `fit` was fitted to.
    pub fn new(fit: &'a Fit, new: Option<&'a Table>) -> Self {
        Self {
            fit,
            new,
            fitted: false,
            again: false,
            derived: None,
            estimand: Estimand::default(),
            interval: Interval::default(),
            seed: fit.options().seed.unwrap_or(0),
            most_draws: None,
        }
    }

    /// For `rows`, which are some of those that `fit` was fitted to, or else for all of them.
    #[doc(hidden)]
    pub fn of_fitted(fit: &'a Fit, rows: Option<&'a Table>) -> Self {
        Self { fitted: true, ..Self::new(fit, rows) }
    }

    /// Chooses what to predict, in a model that observes more than one thing.
    pub fn response(self, name: Option<&'a str>) -> Self {
        Self { estimand: Estimand { response: name, ..self.estimand }, ..self }
    }

    /// Chooses what [`predict`](Self::predict) and [`predict_draws`](Self::predict_draws) are of.
    pub fn estimand(self, estimand: Estimand<'a>) -> Self {
        Self { estimand, ..self }
    }

    /// Sets the probability of the intervals.
    pub fn interval(self, interval: Interval) -> Self {
        Self { interval, ..self }
    }

    fn model(&self) -> Result<&'a Model> {
        self.derived.map_or_else(|| self.fit.model(), Ok)
    }

    pub(crate) fn cases(&self) -> Result<Cases<'a>> {
        Ok(match self.new {
            Some(table) if self.again => self.model()?.cases_again(table)?,
            new => self.model()?.cases(new)?,
        })
    }

    /// Seeds the draws of new observations and of new groups' effects. The default is the run's seed.
    pub fn seed(self, seed: Option<u64>) -> Self {
        Self { seed: seed.unwrap_or(self.seed), ..self }
    }

    /// Uses at most this many of the run's draws, evenly spaced.
    pub fn draws(self, most: Option<usize>) -> Self {
        Self { most_draws: most.map(|most| most.max(1)), ..self }
    }

    /// Reasons to doubt any answer: the run's warnings, and remarks on the new rows.
    pub fn warnings(&self) -> Result<Vec<Warning>> {
        let mut warnings = self.fit.warnings(None);
        if let (Some(new), Some(fitted)) = (self.new, self.fit.table()) {
            let used = new.select(fitted.names().filter(|name| new.get(name).is_some()))?;
            warnings.extend(Warning::of_table(Some(&used)));
            let absent = |name: &&str| new.get(name).is_none();
            let blank = |name: &str| Oddity::AbsentColumn(name.into()).at(new.source());
            let optional = self.model()?.optional_predictors().into_iter();
            warnings.extend(optional.filter(absent).map(blank).map(Warning::Table));
        }
        Ok(warnings)
    }

    /// The number of draws that are used.
    pub fn draw_count(&self) -> usize {
        let all = self.fit.chains().len() * self.fit.draws_per_chain();
        self.most_draws.map_or(all, |most| most.min(all))
    }

    /// Everything that the model observes row by row.
    #[doc(hidden)]
    pub fn targets(&self) -> Result<Vec<Target<'a>>> {
        self.fit.require_draws()?;
        let model = self.model()?;
        let lines = model.observed();
        if let Some(whole) = lines.iter().find(|observed| !observed.by_row) {
            let remedy = match lines.iter().any(|observed| observed.by_row) {
                true => "; to predict the other lines, write that one with `target +=`",
                false => "",
            };
            return Err(Error::invalid(format!(
                "line {} of the model observes all the rows of `{}` as one, so a row has no \
                 distribution of its own{remedy}",
                whole.line, whole.name
            )));
        }
        if lines.is_empty() {
            return Err(Error::invalid(
                "the model observes no column, so it has no rows to predict",
            ));
        }
        Ok(targets_of(model))
    }

    /// The name of each response, if there are several and none was chosen.
    pub fn unchosen(&self) -> Vec<String> {
        let targets = self.targets().unwrap_or_default();
        let is_open = targets.len() > 1 && self.estimand.response.is_none();
        targets.into_iter().filter(|_| is_open).map(Target::name).collect()
    }

    /// The one thing to predict.
    #[doc(hidden)]
    pub fn target(&self) -> Result<Target<'a>> {
        let targets = self.targets()?;
        let found = match self.estimand.response {
            Some(name) => targets.iter().find(|target| target.is_called(name)),
            None => targets.first().filter(|_| targets.len() == 1),
        };
        found.copied().ok_or_else(|| {
            let names: Vec<String> =
                targets.iter().map(|target| format!("`{}`", target.name())).collect();
            Error::invalid(format!(
                "the model observes {}; choose one with --response",
                names.join(", ")
            ))
        })
    }
}

fn targets_of(model: &Model) -> Vec<Target<'_>> {
    let elements = |(line, observed)| {
        let first = Target { observed, line, element: 0, label: None };
        let label = move |element: usize| Some(model.elements(line)?.get(element)?.as_str());
        (0..first.width()).map(move |element| Target { element, label: label(element), ..first })
    };
    model.observed().iter().enumerate().flat_map(elements).collect()
}
