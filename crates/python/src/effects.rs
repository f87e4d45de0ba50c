//! Questions about predictions and effects, as Python states them.

use mixwell::effects::Effects;
use mixwell::prediction::Estimand;
use mixwell::{Error, Fit, Frame, Interval, Result};
use pyo3::prelude::*;

use crate::table::Table;

/// What to find in each row: the response, the parameter, the scale and the groups.
#[derive(FromPyObject)]
pub struct Asked(Option<String>, Option<String>, String, Option<String>);

impl Asked {
    pub fn estimand(&self) -> Result<Estimand<'_>> {
        let Self(response, parameter, scale, groups) = self;
        Ok(Estimand {
            response: response.as_deref(),
            parameter: parameter.as_deref(),
            link: is_link(scale)?,
            groups: groups.as_deref().map(str::parse).transpose()?,
        })
    }
}

pub fn is_link(scale: &str) -> Result<bool> {
    match scale {
        "link" | "response" => Ok(scale == "link"),
        _ => Err(Error::invalid(format!("a scale is `response` or `link`, not `{scale}`"))),
    }
}

/// Columns with their values, or text that spells them.
#[derive(FromPyObject)]
pub enum Settings {
    Text(String),
    Columns(Vec<(String, Vec<String>)>),
}

impl Settings {
    pub fn get(&self) -> Result<Vec<(String, Vec<String>)>> {
        match self {
            Self::Text(text) => mixwell::effects::settings(text),
            Self::Columns(columns) => Ok(columns.clone()),
        }
    }
}

/// The keywords of `Fit.effects`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct EffectsRequest {
    columns: Vec<String>,
    by: Vec<String>,
    at: Settings,
    points: Option<usize>,
    contrast: Option<String>,
    ratio: bool,
    slope: bool,
    over: Option<Py<Table>>,
    weights: Option<String>,
    asked: Asked,
    survival: Vec<f64>,
    draws: Option<usize>,
    seed: Option<u64>,
    interval: f64,
    per_draw: bool,
}

impl EffectsRequest {
    pub fn table(&self, fit: &Fit) -> Result<Frame> {
        let interval = Interval::new(self.interval)?;
        let effects = Effects {
            columns: self.columns.clone(),
            by: self.by.clone(),
            at: self.at.get()?,
            points: self.points,
            contrast: self.contrast.as_deref().map(str::parse).transpose()?,
            ratio: self.ratio,
            slope: self.slope,
            over: self.over.as_ref().map(|over| &over.get().0),
            weights: self.weights.as_deref(),
            estimand: self.asked.estimand()?,
            times: self.survival.clone(),
            draws: self.draws,
            seed: self.seed,
            work: None,
        };
        let found = effects.compute(fit)?;
        Ok(if self.per_draw { found.draws_table() } else { found.table(interval) })
    }
}
