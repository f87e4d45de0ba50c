//! What warm-up leaves: coordinates, a step size and a choice of kernel, fixed for good.

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::fixed_path::{FixedPath, leapfrog_steps};
use super::nuts::Pool;
use super::{Proposals, Sweep, quarter_turn};
use crate::auto::DrawStats;
use crate::auto::geometry::{Coordinates, Integrator, Phase, Whitened, Workspace};
use crate::auto::policy::kernels::{NUTS_RARELY, NUTS_SHARE, SHORT_STEP};
use crate::auto::policy::warmup::ACCEPTANCE;
use crate::{ChainRng, LogDensity};

/// How each draw is made.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Kernel {
    /// By an independent proposal, and now and then by NUTS.
    Independent(Proposals),
    /// By a quarter turn, and now and then by NUTS.
    QuarterTurn { steps: u32, nuts_every: u64 },
    /// By both a quarter turn and NUTS.
    TurnAndNuts { steps: u32 },
    /// By so many trajectories of NUTS, each after any sweep. A random share take short steps. If there is a
    /// `fixed_length`, most are paths of about that many steps instead.
    Nuts { trajectories: u32, short_share: f64, fixed_length: Option<f64>, sweep: Option<Sweep> },
}

impl Kernel {
    pub const PLAIN: Self =
        Self::Nuts { trajectories: 1, short_share: 0.0, fixed_length: None, sweep: None };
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
            // Either may come first, which keeps the pair reversible.
            &mut Kernel::TurnAndNuts { steps } => {
                let first: bool = rng.random();
                in_turn([first, !first].into_iter().map(|is_turn| match is_turn {
                    true => paths.quarter_turn(space, steps, state, rng),
                    false => paths.nuts(space, self.step, None, state, rng),
                }))
            }
            Kernel::Nuts { trajectories, short_share, fixed_length, sweep } => {
                in_turn((0..*trajectories).map(|_| {
                    let shortening = if rng.random_bool(*short_share) { SHORT_STEP } else { 1.0 };
                    let (step, sweep) = (self.step * shortening, sweep.as_ref());
                    match fixed_length.filter(|_| !rng.random_bool(NUTS_SHARE)) {
                        None => paths.nuts(space, step, sweep, state, rng),
                        Some(length) => {
                            prepare(space, sweep, state, rng);
                            let steps = leapfrog_steps(step, length / shortening, rng);
                            paths.fixed.transition(space, steps, state, rng)
                        }
                    }
                }))
            }
        }
    }
}

/// The statistics of several trajectories. The count of gradients runs on from one to the next.
fn in_turn(all: impl Iterator<Item = DrawStats>) -> DrawStats {
    all.fold(DrawStats::default(), |earlier, latest| DrawStats {
        divergent: earlier.divergent || latest.divergent,
        ..latest
    })
}

/// What comes before a trajectory.
fn prepare(space: &mut Whitened, sweep: Option<&Sweep>, state: &mut Phase, rng: &mut ChainRng) {
    if state.lacks_gradient {
        space.evaluate(state);
    }
    if let Some(sweep) = sweep {
        sweep.transition(space, state, rng);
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
        let trajectories = Trajectories { pool: Pool::default(), fixed: FixedPath::new(dim) };
        Self { work: Workspace::new(dim), trajectories }
    }
}

/// Room for the states of a trajectory.
#[derive(Clone, Debug)]
pub struct Trajectories {
    pool: Pool,
    fixed: FixedPath,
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
        prepare(space, sweep, state, rng);
        self.pool.transition(space, Integrator::leapfrog(step).refining(), state, rng)
    }

    pub fn quarter_turn(
        &mut self,
        space: &mut Whitened,
        steps: u32,
        state: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        prepare(space, None, state, rng);
        self.fixed.transition(space, quarter_turn::steps(steps), state, rng)
    }

    /// Frees what the longest trajectory so far took.
    pub fn shrink(&mut self) {
        self.pool = Pool::default();
    }
}
