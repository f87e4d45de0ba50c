//! Priors under which coefficients share a scale, which most of them stay well below.

mod horseshoe;
mod r2d2;

use mixwell_language::design::{Node, Training};
use mixwell_language::syntax::Syntax;

use {horseshoe::Horseshoe, r2d2::R2d2};

use super::Linear;
use crate::writer::Writer;
use crate::{Result, lacking};

#[derive(Debug, Clone, Copy)]
pub(crate) enum Shrinkage {
    Horseshoe(Horseshoe),
    R2d2(R2d2),
}

impl Shrinkage {
    /// Reads `text`, which stands at `offset` in the user's, if it is such a prior.
    pub fn parse(text: &str, offset: usize, training: &Training) -> Result<Option<Self>> {
        let call = || Node::parse(text, offset);
        let name = text.split('(').next().unwrap_or_default().trim().to_lowercase();
        Ok(Some(match &*name {
            "r2d2" => Self::R2d2(R2d2::parse(&call()?, training)?),
            _ if name.ends_with("horseshoe") || name == "hs" => {
                Self::Horseshoe(Horseshoe::parse(&call()?, training)?)
            }
            _ => return Ok(None),
        }))
    }

    /// Whether the residual standard deviation, if there is one, is its unit.
    pub fn needs_sigma(self) -> bool {
        match self {
            Self::Horseshoe(own) => own.autoscale,
            Self::R2d2(own) => own.autoscale,
        }
    }

    /// Declares the scales of the coefficients over `dimension`, whose natural size is `unit`.
    /// Gives the coefficients' distribution, and the prior as the user is shown it.
    pub(super) fn write(
        self,
        writer: &mut Writer,
        linear: &Linear,
        dimension: &Syntax,
        unit: f64,
    ) -> (Syntax, String) {
        let sigma = linear.sigma.clone().filter(|_| self.needs_sigma());
        let dimensions = Vec::from_iter(linear.contrasts().into_iter().chain([dimension.clone()]));
        match self {
            Self::Horseshoe(own) => own.write(writer, linear, dimension, unit, sigma),
            Self::R2d2(own) => own.write(writer, linear, &dimensions, sigma),
        }
    }
}

/// The numbers among a prior's arguments, which are positive. `main` is not here.
fn positive<const N: usize>(
    numbers: [Option<&Node>; N],
    main: Option<&Node>,
    training: &Training,
) -> Result<[Option<f64>; N]> {
    if let Some(node) = main {
        return Err(lacking(node, "a shrinkage prior that several kinds of term share"));
    }
    let mut values = [None; N];
    for (value, node) in values.iter_mut().zip(numbers) {
        if let Some(node) = node {
            let positive = Some(training.number(node)?).filter(|&number| number > 0.0);
            *value = Some(positive.ok_or_else(|| node.error("expected a number above 0"))?);
        }
    }
    Ok(values)
}
