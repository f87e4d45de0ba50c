//! What warm-up leaves: coordinates, a step size and a choice of kernel, fixed for good.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::nuts::Pool;
use super::quarter_turn::QuarterTurn;
use super::{Proposals, Sweep};
use crate::auto::DrawStats;
use crate::auto::geometry::{Coordinates, Integrator, Phase, Whitened, Workspace};
use crate::auto::policy::kernels::{NUTS_RARELY, SHORT_STEP};
use crate::auto::policy::warmup::ACCEPTANCE;
use crate::{ChainRng, LogDensity};

/// How each draw is made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kernel {
    /// By an independent proposal, and now and then by NUTS.
    Independent(Proposals),
    /// By a quarter turn, and now and then by NUTS.
    QuarterTurn { steps: u32, nuts_every: u64 },
    /// By so many trajectories of NUTS, each after any sweep. A random share take short steps.
    Nuts { trajectories: u32, short_share: f64, sweep: Option<Sweep> },
}

impl Kernel {
    pub const PLAIN: Self = Self::Nuts { trajectories: 1, short_share: 0.0, sweep: None };
}

/// A sampler for one mode.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tuned {
    pub coordinates: Coordinates,
    /// NUTS's step size, and the acceptance that it was tuned for.
    pub step: f64,
    pub acceptance: f64,
    pub kernel: Kernel,
    draws: u64,
}

impl Tuned {
    pub fn new(coordinates: Coordinates, step: f64, acceptance: f64, kernel: Kernel) -> Self {
        Self { coordinates, step, acceptance, kernel, draws: 0 }
    }

    /// NUTS with a step that nothing has been learnt about.
    pub fn by_guess(coordinates: Coordinates, step: f64) -> Self {
        Self::new(coordinates, step, ACCEPTANCE, Kernel::PLAIN)
    }

    /// Drops any proposals that were made in advance.
    pub fn forget_proposals(&mut self) {
        if let Kernel::Independent(proposals) = &mut self.kernel {
            *proposals = Proposals::default();
        }
    }

    /// Replaces `state` by the next draw.
    pub fn transition(
        &mut self,
        target: &mut dyn LogDensity,
        Memory { work, trajectories: paths }: &mut Memory,
        state: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        let space = &mut self.coordinates.view(target, work);
        self.draws += 1;
        match &mut self.kernel {
            Kernel::Independent(proposals) if !self.draws.is_multiple_of(NUTS_RARELY) => {
                proposals.transition(space, state, rng)
            }
            Kernel::QuarterTurn { steps, nuts_every }
                if !self.draws.is_multiple_of(*nuts_every) =>
            {
                paths.quarter_turn(space, *steps, state, rng)
            }
            Kernel::Independent(_) | Kernel::QuarterTurn { .. } => {
                paths.nuts(space, self.step, None, state, rng)
            }
            // The count of gradients runs on from one trajectory to the next.
            Kernel::Nuts { trajectories, short_share, sweep } => {
                (0..*trajectories).fold(DrawStats::default(), |earlier, _| {
                    let step =
                        self.step * if rng.random_bool(*short_share) { SHORT_STEP } else { 1.0 };
                    let latest = paths.nuts(space, step, sweep.as_ref(), state, rng);
                    DrawStats { divergent: earlier.divergent || latest.divergent, ..latest }
                })
            }
        }
    }
}

/// Scratch space, which carries nothing from one step to the next.
#[derive(Clone, Debug)]
pub struct Memory {
    pub work: Workspace,
    pub trajectories: Trajectories,
}

impl Memory {
    pub fn new(dim: usize) -> Self {
        let trajectories = Trajectories { pool: Pool::default(), quarter: QuarterTurn::new(dim) };
        Self { work: Workspace::new(dim), trajectories }
    }
}

/// Room for the states of a trajectory.
#[derive(Clone, Debug)]
pub struct Trajectories {
    pool: Pool,
    quarter: QuarterTurn,
}

impl Trajectories {
    pub fn nuts(
        &mut self,
        space: &mut Whitened,
        step: f64,
        sweep: Option<&Sweep>,
        state: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        if state.lacks_gradient {
            space.evaluate(state);
        }
        if let Some(sweep) = sweep {
            sweep.transition(space, state, rng);
        }
        self.pool.transition(space, Integrator::leapfrog(step).refining(), state, rng)
    }

    pub fn quarter_turn(
        &mut self,
        space: &mut Whitened,
        steps: u32,
        state: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        if state.lacks_gradient {
            space.evaluate(state);
        }
        self.quarter.transition(space, steps, state, rng)
    }

    /// Frees what the longest trajectory so far took.
    pub fn shrink(&mut self) {
        self.pool = Pool::default();
    }
}
