//! The observations that a predictive picture is about.

use mixwell_analysis::prediction::{Observations, Predictor};
use mixwell_data::Table;
use mixwell_language::{Model, Observed};
use mixwell_plot::spaced;
use mixwell_run::{Fit, Result};

use super::Request;
use super::run::Run;

/// One response of one run, in all its rows or in some of them.
pub(super) struct Subject<'a> {
    pub fit: &'a Fit,
    pub model: &'a Model,
    pub line: &'a Observed,
    /// The response's name, for an axis.
    pub name: String,
    response: Option<&'a str>,
    /// The rows in use, unless all are.
    some: Option<Table>,
    /// How many cases the rows stand for, if they are repeated by their weights.
    cases: Option<usize>,
}

impl<'a> Subject<'a> {
    /// Uses at most `usual` rows, or as many as were asked for, if rows can be predicted apart.
    pub fn new(run: &'a Run, request: &'a Request, usual: usize) -> Result<Self> {
        let (fit, response) = (run.fit(), request.response.as_deref());
        let (model, target) =
            (fit.model()?, Predictor::new(fit, None).response(response).target()?);
        let mut subject = Self {
            fit,
            model,
            line: target.observed,
            name: target.name(),
            response,
            some: None,
            cases: None,
        };
        let most = request.rows.unwrap_or(usual);
        subject.some = (model.table())
            .filter(|table| table.rows() > most && subject.has_separate_rows())
            .map(|table| table.take_rows(&spaced(table.rows(), most).collect::<Vec<_>>()));
        Ok(subject)
    }

    /// Whether a row can be predicted without the rows around it.
    pub fn has_separate_rows(&self) -> bool {
        self.model.observed().iter().all(|line| !line.lagged && !line.latent_by_row)
            && !self.model.is_serial()
    }

    /// The rows in use.
    pub fn table(&self) -> &Table {
        self.some.as_ref().or(self.model.table()).expect("a model that observes rows has a table")
    }

    /// Predicts the rows in use.
    pub fn predictor(&self) -> Predictor<'_> {
        Predictor::of_fitted(self.fit, self.some.as_ref()).response(self.response)
    }

    /// What the rows in use observed. An interval is shown at its middle.
    pub fn observations(&self) -> Result<Observations> {
        let mut found = self.predictor().observations(self.predictor().target()?)?;
        for ((value, side), &upto) in
            found.values.iter_mut().zip(&mut found.censored).zip(&found.upto)
        {
            match side {
                2 if upto.is_infinite() => *side = 1,
                2 => *value = value.midpoint(upto),
                _ => {}
            }
        }
        Ok(found)
    }

    /// Uses each row as many times as its weight, or in that proportion if the cases are over `most`.
    pub fn by_case(mut self, most: usize) -> Result<Self> {
        let whole = Predictor::new(self.fit, None).response(self.response);
        let weights = whole.observations(whole.target()?)?.weights;
        let Some(table) = self.model.table() else { return Ok(self) };
        if weights.iter().all(|&weight| weight == 1.0) || !self.has_separate_rows() {
            return Ok(self);
        }
        let total: f64 = weights.iter().sum();
        // Weights that were scaled down still leave every row a fair chance.
        let cases = (total.round() as usize).max(weights.iter().filter(|it| **it > 0.0).count());
        let (count, mut so_far, mut rows) = (cases.min(most), 0.0, Vec::new());
        for (row, weight) in weights.iter().enumerate() {
            so_far += weight;
            rows.resize((so_far / total * count as f64).round() as usize, row);
        }
        (self.some, self.cases) = (Some(table.take_rows(&rows)), Some(cases));
        Ok(self)
    }

    /// A sentence on the rows that are left out, if any are.
    pub fn note(&self) -> String {
        match (&self.some, self.model.table()) {
            (Some(some), _) if self.cases == Some(some.rows()) => {
                "Each row counts as often as its weight.".into()
            }
            (Some(some), _) if self.cases.is_some() => {
                format!("Uses {} cases, in proportion to the rows' weights.", some.rows())
            }
            (Some(some), Some(all)) => {
                format!("Uses {} of {} rows, evenly spaced.", some.rows(), all.rows())
            }
            _ => String::new(),
        }
    }
}
