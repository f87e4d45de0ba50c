//! What the sampler's own statistics say of its trajectories.

use mixwell_mcmc::auto::MAX_DEPTH;
use mixwell_stats::{Summariser, Summary, sd};

use crate::{Chain, Fit};

/// An E-BFMI below this is low (Betancourt 2016, "Diagnosing suboptimal cotangent disintegrations").
pub const MIN_BFMI: f64 = 0.3;
/// Trajectories are too short if more than this share of them reach the greatest tree depth.
pub const MAX_EXHAUSTED: f64 = 0.01;

impl Fit {
    /// Divergent iterations and all iterations, counting those that thinning left out.
    pub(super) fn divergences(&self) -> (u64, u64) {
        let flags = self.statistic("divergent__");
        self.chains().iter().fold((0, 0), |(divergences, iterations), chain| {
            let (counted, diverged, made) = (chain.checkpoint.as_ref())
                .filter(|checkpoint| checkpoint.draws > 0)
                .map_or((0, 0, 0), |at| (at.draws.min(chain.len()), at.divergences, at.iterations));
            let later = flags.map_or(&[][..], |column| &chain.column(column)[counted..]);
            let flagged = later.iter().filter(|&&flag| flag != 0.0).count() as u64;
            let unchecked = (chain.len() - counted) as u64;
            (
                divergences.saturating_add(diverged).saturating_add(flagged),
                iterations.saturating_add(made).saturating_add(unchecked),
            )
        })
    }

    /// The divergent iterations among those that retunings discarded.
    pub(super) fn discarded_divergences(&self) -> u64 {
        let checkpoints = self.chains.iter().filter_map(|chain| chain.checkpoint.as_ref());
        checkpoints.map(|at| at.discarded_divergences).fold(0, u64::saturating_add)
    }

    /// The points that were rejected after warm-up because a differential equation could not be solved.
    pub(crate) fn failed_solves(&self) -> u64 {
        let checkpoints = self.chains.iter().filter_map(|chain| chain.checkpoint.as_ref());
        checkpoints.map(|at| at.failed_solves).fold(0, u64::saturating_add)
    }

    /// The share of the draws whose trajectory was cut short at the greatest tree depth.
    pub(super) fn exhausted(&self) -> f64 {
        let Some(column) = self.statistic("treedepth__") else { return 0.0 };
        let depths = self.chains.iter().flat_map(|chain| chain.column(column));
        let count = depths.filter(|&&depth| depth >= f64::from(MAX_DEPTH)).count();
        count as f64 / self.total_draws().max(1) as f64
    }

    /// The least E-BFMI of any chain: how much of the energy's variance one draw's change has. It is
    /// NaN for an explicit sampler, whose energy may not be that of fresh momenta.
    pub(super) fn bfmi(&self) -> f64 {
        let column = self.statistic("energy__").filter(|_| self.options().sampler.is_none());
        let of = |chain: &Chain, column: usize| {
            let energy = chain.column(column);
            let changes: f64 = energy.windows(2).map(|pair| (pair[1] - pair[0]).powi(2)).sum();
            changes / (energy.len() - 1) as f64 / sd(energy).powi(2)
        };
        let each = self.chains().into_iter().filter_map(|chain| Some(of(chain, column?)));
        each.fold(f64::NAN, f64::min)
    }

    /// The figures of the energy, each chain's about its own mean since each has its own coordinates.
    pub(super) fn energy(&self) -> Option<Summary> {
        let centred = |energy: &[f64]| {
            let mean = mixwell_stats::mean(energy);
            energy.iter().map(|own| own - mean).collect::<Vec<_>>()
        };
        let chains: Vec<_> =
            self.draws(self.statistic("energy__")?).into_iter().map(centred).collect();
        Some(Summariser::new().summarise(&chains.iter().map(Vec::as_slice).collect::<Vec<_>>()))
    }
}
