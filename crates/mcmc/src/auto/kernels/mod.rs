//! The moves, a file each. Every one leaves the target invariant under any tuning.

mod fixed_path;
mod independent;
mod jump;
mod nuts;
mod quarter_turn;
mod sweep;
#[cfg(test)]
mod tests;
mod tuned;

pub use self::independent::Proposals;
pub use self::jump::{Component, Jumps, log_share_of, responsibilities};
pub use self::nuts::Nuts;
pub use self::sweep::Sweep;
pub use self::tuned::{Kernel, Memory, Tuned};
use super::DrawStats;
use super::geometry::{Integrator, Outcome, Phase};

/// The running account of one trajectory.
#[derive(Clone, Copy)]
struct Tally {
    /// The energy at its start.
    start: f64,
    steps: f64,
    acceptance: f64,
    divergent: bool,
}

impl Tally {
    fn new(start: f64) -> Self {
        Self { start, steps: 0.0, acceptance: 0.0, divergent: false }
    }

    /// Counts a step, and gives its state's probability relative to the start's, if it may be used. The
    /// acceptance leaves out the part of the energy's rise that is `excused`, since no shorter step would mend it.
    fn add(&mut self, outcome: Outcome, energy: f64, excused: f64) -> Option<f64> {
        // Far from the bulk the energy can fall without limit, and the weight must stay finite.
        let weight = (self.start - energy).min(500.0).exp();
        self.steps += 1.0;
        // A step that had to be refined was too long, however well it then did.
        if outcome == Outcome::Whole {
            self.acceptance +=
                if excused == 0.0 { weight } else { weight * excused.exp() }.min(1.0);
        }
        self.divergent |= outcome == Outcome::Diverged;
        outcome.is_usable().then_some(weight)
    }

    fn stats(self, draw: &Phase, by: Integrator, tree_depth: u32, n_leapfrog: u32) -> DrawStats {
        DrawStats {
            lp: draw.log_density - draw.log_jacobian,
            accept_stat: self.acceptance / self.steps.max(1.0),
            step_size: by.size(),
            tree_depth,
            n_leapfrog,
            divergent: self.divergent,
            energy: draw.energy,
        }
    }
}
