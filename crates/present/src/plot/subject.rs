//! The observations that a predictive picture is about.

use mixwell_analysis::prediction::Predictor;
use mixwell_data::Table;
use mixwell_graph::Graph;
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
}

impl<'a> Subject<'a> {
    /// Uses at most `usual` rows, or as many as were asked for, if rows can be predicted apart.
    pub fn new(run: &'a Run, request: &'a Request, usual: usize) -> Result<Self> {
        let (fit, response) = (run.fit(), request.response.as_deref());
        let (model, target) =
            (fit.model()?, Predictor::new(fit, None).response(response).target()?);
        let mut subject =
            Self { fit, model, line: target.observed, name: target.name(), response, some: None };
        let most = request.rows.unwrap_or(usual);
        subject.some = (model.table())
            .filter(|table| table.rows() > most && subject.has_separate_rows())
            .map(|table| table.take_rows(&spaced(table.rows(), most).collect::<Vec<_>>()));
        Ok(subject)
    }

    /// Whether a row can be predicted without the rows around it.
    pub fn has_separate_rows(&self) -> bool {
        self.model.observed().iter().all(|line| !line.lagged && !line.latent_by_row)
    }

    /// The columns that predictions are made from.
    pub fn predictors(&self) -> Result<Vec<String>> {
        Ok(self.model.cases(None)?.predictors().into_iter().map(String::from).collect())
    }

    /// The rows in use.
    pub fn table(&self) -> &Table {
        self.some.as_ref().or(self.model.table()).expect("a model that observes rows has a table")
    }

    /// Predicts the rows in use.
    pub fn predictor(&self) -> Predictor<'_> {
        Predictor::of_fitted(self.fit, self.some.as_ref()).response(self.response)
    }

    /// Predicts other rows.
    pub fn predictor_of<'t>(&'t self, table: &'t Table) -> Predictor<'t> {
        Predictor::new(self.fit, Some(table)).response(self.response)
    }

    /// For each row in use: its value, which is NaN if it has none, and 1 if that is only a lower
    /// bound, -1 if an upper bound, and otherwise 0.
    pub fn observations(&self) -> Result<Vec<(f64, f64)>> {
        let (values, line) = (self.predictor().observed()?, self.predictor().target()?.line);
        let (cases, graph) = (self.model.cases(self.some.as_ref())?, Graph::new());
        let censored = cases.lower(&graph, 0..values.len())[line].censored;
        let sides = censored.and_then(|sides| sides.broadcast(values.len()).constant());
        let side = |row: usize| sides.as_ref().map_or(0.0, |sides| sides[row]);
        Ok(values.into_iter().enumerate().map(|(row, value)| (value, side(row))).collect())
    }

    /// A sentence on the rows that are left out, if any are.
    pub fn note(&self) -> String {
        match (&self.some, self.model.table()) {
            (Some(some), Some(all)) => {
                format!("Uses {} of {} rows, evenly spaced.", some.rows(), all.rows())
            }
            _ => String::new(),
        }
    }
}
