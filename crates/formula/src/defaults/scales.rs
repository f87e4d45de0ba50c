//! The numbers in the default priors. Each is in the units of the data, so that a change of units
//! changes nothing else.

use mixwell_language::design::Training;
use mixwell_language::design::moments::{mean, quantile, sd, sorted};
use mixwell_numerics::{first_where, sum_of};
use mixwell_system::Shared;

use super::scattered;
use crate::Result;
use crate::families::{Family, Slot, Support};
use crate::link::{Link, mean_angle};
use crate::predictor::Predictor;
use crate::response::Response;

/// How many units a term is expected to move its predictor by.
pub(crate) const BREADTH: f64 = 2.5;

/// The size of a response.
#[derive(Clone, Copy)]
pub(crate) struct Magnitudes {
    /// Its mean.
    pub level: f64,
    /// Its standard deviation; under a lognormal, that of its logarithm.
    pub noise: f64,
    pub least: f64,
}

/// Where a linear predictor lies, and the unit in which it varies.
#[derive(Clone, Copy)]
pub(crate) struct Scales {
    pub centre: f64,
    pub unit: f64,
    pub link: Link,
    /// The scale of a coefficient's prior, in units.
    pub breadth: f64,
}

/// `values` in the rows that count: those of any subset, with a response and some weight.
pub(crate) fn counted(
    response: &Response,
    training: &Training,
    values: &Shared<f64>,
) -> Result<Shared<f64>> {
    let left = &response.left;
    let weights = left.weights.iter().chain(&left.subset).map(|it| training.numbers(it));
    let weights = weights.collect::<Result<Vec<_>>>()?;
    let blanks = left.gapped().map(|name| training.kept.column(name)).transpose()?;
    if weights.is_empty() && blanks.is_none() {
        return Ok(values.clone());
    }
    let counts = |&row: &usize| {
        weights.iter().all(|it| it[row] > 0.0) && blanks.is_none_or(|it| !it.is_missing(row))
    };
    let kept: Vec<f64> = (0..values.len()).filter(counts).map(|row| values[row]).collect();
    Ok(if kept.is_empty() { values.clone() } else { kept.into() })
}

/// The logarithms of those that have one, each less its offset.
fn logarithms(y: &[f64], offset: impl Fn(usize) -> f64) -> Shared<f64> {
    let logs = y.iter().enumerate().filter(|(_, y)| **y > 0.0).map(|(row, y)| y.ln() - offset(row));
    let logs: Vec<f64> = logs.collect();
    if logs.is_empty() { [0.0].into() } else { logs.into() }
}

impl Magnitudes {
    /// `noise` is the least that a pilot has found it to be.
    pub fn new(
        response: &Response,
        family: Family,
        training: &Training,
        noise: f64,
    ) -> Result<Self> {
        if response.support().has_classes() || response.support().is_vector() {
            return Ok(Self { level: 0.5, noise: 1.0, least: 0.0 });
        }
        let y = counted(response, training, &response.values(training)?)?;
        let mut own =
            if family.is_logarithmic() { spread(&logarithms(&y, |_| 0.0)) } else { spread(&y) };
        if let Some((errors, _)) = &response.left.error {
            let errors = counted(response, training, &training.numbers(errors)?)?;
            own = own.hypot(mean(&errors));
        }
        let least =
            if family.is_delayed() { y.iter().copied().fold(f64::INFINITY, f64::min) } else { 0.0 };
        Ok(Self { level: mean(&y), noise: own.max(noise), least })
    }
}

impl Scales {
    pub fn new(
        response: &Response,
        predictor: &Predictor,
        slot: &Slot,
        size: Magnitudes,
        training: &Training,
    ) -> Result<Self> {
        let (link, support) = (slot.link, response.support());
        let family = response.choice.components[slot.component].family;
        let offsets = predictor.offsets().map(|node| training.numbers(node));
        let offsets = offsets.collect::<Result<Vec<_>>>()?.into_iter();
        let offset = offsets.reduce(|a, b| a.iter().zip(b.iter()).map(|(a, b)| a + b).collect());
        let offset = offset.map(|it| counted(response, training, &it)).transpose()?;
        let shift = offset.as_ref().map_or(0.0, |it| mean(it));
        let observed = || counted(response, training, &response.values(training)?);
        let (centre, unit) = match (slot.parameter, link) {
            (Some(own), _) => {
                let typical = link.apply((own.typical)(&size));
                (
                    typical - shift,
                    if link.is_unitless() { 1.0 } else { typical.abs().max(size.noise.min(1.0)) },
                )
            }
            _ if link.is_for_chances() || family == Family::Cox => (-shift, 1.0),
            // A drift is in units of one over the root of time.
            _ if family == Family::Wiener && link != Link::Log => (-shift, 2.0 / size.level.sqrt()),
            _ if family == Family::Wiener => (-0.5 * size.level.ln() - shift, 1.0),
            _ if support == Support::Angle => (link.apply(mean_angle(&observed()?)) - shift, 1.0),
            _ if matches!(support, Support::TwoClasses | Support::Successes) => {
                (link.apply(0.3) - shift, 0.5)
            }
            _ if family.is_logarithmic() => {
                let logs =
                    logarithms(&observed()?, |row| offset.as_ref().map_or(0.0, |it| it[row]));
                (link.apply(mean(&logs)), size.noise.max(spread(&logs)))
            }
            (_, Link::Log) => {
                let y = observed()?;
                let total =
                    sum_of(&y, f64::abs) + if support == Support::Counts { 0.5 } else { 0.0 };
                let (top, exposure) = offset.map_or((0.0, y.len() as f64), |offset| {
                    let top = offset.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                    (top, sum_of(&offset, |offset| (offset - top).exp()))
                });
                ((total / exposure).ln() - top, 1.0)
            }
            (_, Link::Identity) => {
                (size.level - shift, size.noise + offset.as_ref().map_or(0.0, |it| sd(it)))
            }
            _ => {
                let level = if size.level.is_normal() { size.level.abs() } else { size.noise };
                let [at, beyond] = [level, level + size.noise].map(|it| link.apply(it));
                // An inverse can grow without limit as the mean falls.
                (at - shift, if beyond < at { at } else { beyond - at })
            }
        };
        Ok(Self {
            centre: if centre.is_finite() { centre } else { 0.0 },
            unit,
            link,
            breadth: BREADTH,
        })
    }

    /// The scale of the prior on what a term adds to the predictor.
    pub fn reach(self) -> f64 {
        self.breadth * self.unit
    }
}

pub(crate) fn is_dummy(x: &[f64]) -> bool {
    first_where(x, |x| (x != 0.0) & (x != 1.0)).is_none()
}

/// The standard deviation; for a constant, its size; for zeros, 1.
pub(super) fn spread(x: &[f64]) -> f64 {
    [sd(x), x[0].abs()].into_iter().find(|value| value.is_normal()).unwrap_or(1.0)
}

/// The spread of most of `x`, which an outlier or a long tail does not swell. Two values count alike,
/// however rare one is.
pub(crate) fn robust_spread(x: &[f64]) -> f64 {
    const MOST_ROWS: usize = 500;
    let Some(other) = first_where(x, |value| value != x[0]).map(|row| x[row]) else {
        return spread(x);
    };
    if first_where(x, |value| (value != x[0]) & (value != other)).is_none() {
        return (other - x[0]).abs() / 2.0;
    }
    let sample = sorted(&Vec::from_iter(scattered(x.len(), MOST_ROWS).iter().map(|&row| x[row])));
    let range = |tail: f64| quantile(&sample, 1.0 - tail) - quantile(&sample, tail);
    let ranges = [range(0.25), range(0.1), range(0.025)];
    ranges.into_iter().find(|it| *it > 0.0).map_or(spread(x), |range| range.min(spread(x)))
}

/// `value` to three significant digits.
pub(crate) fn rounded(value: f64) -> f64 {
    rounded_for(value, value)
}

/// `value` to the third significant digit of `scale`.
pub(crate) fn rounded_for(value: f64, scale: f64) -> f64 {
    let digits = (value.abs().log10().floor() - scale.abs().log10().floor() + 2.0).min(16.0);
    match digits >= 0.0 {
        true => mixwell_text::round_significant(value, digits as usize + 1),
        false => 0.0,
    }
}
