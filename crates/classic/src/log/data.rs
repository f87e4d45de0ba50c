//! A log's data specification: which files hold the cases, and how their values are transformed.

use mixwell_run::{Error, Result};
use mixwell_stats as stats;
use mixwell_system::Shared;
use serde::{Deserialize, Serialize};

use super::Items;
use super::items::Source;
use crate::language::Cases;

/// Where the observations are. The files are read again by each command that needs them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DataSpec {
    /// A transformation for each input.
    pub inputs: Vec<Transform>,
    /// One for each target.
    pub targets: Vec<Transform>,
    /// What the targets must be, if they must be whole numbers.
    pub integers: Option<Integers>,
    /// The sources of the training inputs, the training targets, and any test inputs and targets.
    pub sources: Vec<String>,
}

/// A range of whole numbers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Integers {
    /// From zero up to, but not including, this.
    Below(u64),
    /// From zero up.
    NonNegative,
    /// Any.
    All,
}

/// Takes the logarithm if asked to, then shifts, then scales.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Transform {
    /// Whether the logarithm is taken.
    pub log: bool,
    /// What is then added.
    pub shift: f64,
    /// What the sum is multiplied by.
    pub scale: f64,
    /// Whether the shift is that which gives the training cases a mean of zero.
    pub centres: bool,
    /// Whether the scale is that which gives them a variance of one.
    pub standardises: bool,
}

impl Transform {
    /// Leaves values as they are.
    pub const IDENTITY: Self =
        Self { log: false, shift: 0.0, scale: 1.0, centres: false, standardises: false };

    /// Works out whichever of the shift and scale depend on the data.
    fn fit(&mut self, raw: &[f64]) {
        if !self.centres && !self.standardises {
            return;
        }
        let values = raw.iter().map(|&x| if self.log { x.ln() } else { x });
        let values: Vec<f64> = values.filter(|x| x.is_finite()).collect();
        let (n, sd) = (values.len() as f64, stats::sd(&values));
        if self.centres && n > 0.0 {
            self.shift = 0.0 - stats::mean(&values);
        }
        if self.standardises && sd > 0.0 {
            self.scale = (n / (n - 1.0)).sqrt() / sd;
        }
    }
}

impl DataSpec {
    /// Fails if a source is of a kind that is never read.
    pub fn check_sources(&self) -> Result<()> {
        self.sources.iter().try_for_each(|source| Source::refuse_command(source))
    }

    /// The inputs, and the targets if they have a source, as they stand in their files.
    pub fn read(&self, inputs: &str, targets: Option<&str>) -> Result<(Items, Option<Items>)> {
        let mut source = Source::new();
        let inputs = source.read(inputs, self.inputs.len())?;
        if inputs.lines.is_empty() {
            return Err(Error::invalid(format!("there are no cases in {}", inputs.file)));
        }
        let targets =
            targets.map(|targets| source.read(targets, self.targets.len())).transpose()?;
        match &targets {
            Some(targets) if targets.lines.len() != inputs.lines.len() => {
                Err(Error::invalid(format!(
                    "there are {} cases of inputs in {}, but {} of targets in {}",
                    inputs.lines.len(),
                    inputs.file,
                    targets.lines.len(),
                    targets.file
                )))
            }
            _ => Ok((inputs, targets)),
        }
    }

    /// The same for one of the specification's own sets: 0 for training, and 1 for testing.
    pub fn read_set(&self, set: usize) -> Result<(Items, Option<Items>)> {
        let source = |place: usize| self.sources.get(2 * set + place).map(String::as_str);
        self.read(source(0).unwrap_or("."), source(1))
    }

    /// Fixes the transformations that depend on the data, from the raw training cases.
    pub fn fit(&mut self, (inputs, targets): &(Items, Option<Items>)) {
        let columns =
            inputs.columns.iter().chain(targets.iter().flat_map(|targets| &targets.columns));
        let transforms = self.inputs.iter_mut().chain(&mut self.targets);
        transforms.zip(columns).for_each(|(transform, column)| transform.fit(column));
    }

    /// Transforms and checks what [`read`](Self::read) gave.
    pub fn cases(&self, (inputs, targets): &(Items, Option<Items>)) -> Result<Cases> {
        let present = |x: f64| x.is_nan().then(|| "an input cannot be missing".to_owned());
        let whole = |x: f64| {
            let (range, words) = match self.integers? {
                Integers::Below(n) => {
                    (0.0..n as f64, format!(" from 0 to {}", n.saturating_sub(1)))
                }
                Integers::NonNegative => (0.0..f64::INFINITY, ", zero or more".into()),
                Integers::All => (f64::MIN..f64::INFINITY, String::new()),
            };
            let fits = x.is_nan() || (x.fract() == 0.0 && range.contains(&x));
            (!fits).then(|| format!("the target {x} must be a whole number{words}"))
        };
        let targets = targets.as_ref().map(|targets| transform(targets, &self.targets, whole));
        Ok(Cases {
            rows: inputs.lines.len(),
            inputs: transform(inputs, &self.inputs, present)?,
            targets: targets.transpose()?.unwrap_or_default(),
        })
    }

    /// The training cases, read and transformed.
    pub fn training_cases(&self) -> Result<Cases> {
        self.cases(&self.read_set(0)?)
    }
}

fn transform(
    items: &Items,
    transforms: &[Transform],
    objection: impl Fn(f64) -> Option<String>,
) -> Result<Vec<Shared<f64>>> {
    let column = |(raw, &Transform { log, shift, scale, .. }): (&Vec<f64>, &Transform)| {
        if log && let Some(row) = raw.iter().position(|&x| x <= 0.0) {
            return Err(items.error(row, format!("{} has no logarithm", raw[row])));
        }
        let values: Shared<f64> =
            raw.iter().map(|&x| (if log { x.ln() } else { x } + shift) * scale).collect();
        match values.iter().enumerate().find_map(|(row, &x)| Some((row, objection(x)?))) {
            Some((row, message)) => Err(items.error(row, message)),
            None => Ok(values),
        }
    };
    items.columns.iter().zip(transforms).map(column).collect()
}
