//! Reasons why a schedule's draws may not come from the distribution asked for.

use super::{Operator, Schedule};

impl Schedule {
    /// A sentence for each part of the schedule that is not an exact MCMC method in general.
    pub fn caveats(&self) -> Vec<String> {
        use Operator::*;
        let operations = self.flattened();
        let refreshed = operations.iter().any(|operation| {
            matches!(operation.operator, Heatbath(_) | RadialHeatbath | MixMomentum(_))
        });
        let reversible = self.integrator.is_none_or(|integrator| integrator.is_reversible());
        let caveat = |operator: Operator| match operator {
            Dynamic { .. } => Some("has no Metropolis test, so its draws are biased"),
            Hybrid { adapt: Some(_), .. } => Some("never stops adapting, so its draws are biased"),
            SetValue(_) | SetMomentum(_) | MultiplyMomentum(_) | SetTemperature(_) => {
                Some("does not leave the distribution invariant")
            }
            GaussianGibbs(_) => Some("is right only where the conditionals are Gaussian"),
            BinaryGibbs(_) => Some("is right only for variables that are 0 or 1"),
            Hybrid { .. } | HybridUntil { .. } | Spiral { .. } if !reversible => {
                Some("is biased with an unsymmetric integrator; add `sym`")
            }
            _ if operator.follows_momentum() && !refreshed => {
                Some("keeps one momentum for ever; put `heatbath` before it")
            }
            _ => None,
        };
        let sentences = operations.iter().filter_map(|operation| {
            Some(format!("`{}` {}", self.label(operation), caveat(operation.operator)?))
        });
        sentences.collect()
    }
}
