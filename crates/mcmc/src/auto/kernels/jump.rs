//! Moves between modes, each of which has its own coordinates and sampler.
//!
//! The state gains a label `k`, and the target becomes `p(x) w(k | x)`, where the responsibilities
//! `w` sum to one. So `x` keeps its distribution whatever they are (Pompe, Holmes and Łatuszyński
//! 2020, "A framework for adaptive MCMC targeting multimodal distributions"). A jump changes the label
//! and keeps the whitened position: it goes from a point of one mode to the like point of another.

use mixwell_stats::log_sum_exp;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Kernel, Memory, Tuned};
use crate::auto::DrawStats;
use crate::auto::geometry::{Phase, Workspace};
use crate::auto::policy::pilots::JUMPS;
use crate::{ChainRng, LogDensity, Student};

/// A mode's sampler, and an estimate of the logarithm of its mass.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Component {
    pub tuned: Tuned,
    pub log_mass: f64,
}

/// One component's responsibility for a point, and that point in its coordinates.
pub struct Responsibility {
    pub label: usize,
    pub log_share: f64,
    state: Phase,
}

/// The components that have any responsibility for `state`, which is in the coordinates of `own`.
/// Each one's is in proportion to its mass times a Student density in its coordinates.
pub fn responsibilities(
    components: &[Component],
    (own, state): (usize, &Phase),
    target: &mut dyn LogDensity,
    work: &mut Workspace,
) -> Vec<Responsibility> {
    let (dim, coordinates) = (target.dim(), |label: usize| &components[label].tuned.coordinates);
    let x = coordinates(own).view(target, work).position(&state.y).to_vec();
    let plain = target.plain(&x);
    let place = |label: usize| {
        target.set_knobs(&coordinates(label).knobs);
        let x = if label == own { x.clone() } else { target.centred(&plain) };
        let whitened = coordinates(label).metric.whiten(&x, &mut work.scratch);
        (whitened.dot(&whitened), x)
    };
    let places: Vec<_> = (0..components.len()).map(place).collect();
    // One that is much further off than the nearest has none, and needs no evaluation.
    let nearest = places.iter().fold(f64::INFINITY, |least, place| least.min(place.0));
    let is_near = |label: &usize| places[*label].0 <= nearest + 400.0 + 20.0 * dim as f64;

    let student = Student::near_normal(dim);
    let claim = |label: usize| {
        let mut space = coordinates(label).view(target, work);
        let state = if label == own { state.clone() } else { space.enter(&places[label].1)? };
        // Dividing by the target's density cancels the Jacobians, which differ with the centring.
        let ratio = student.log_density(state.y.dot(&state.y)) - space.log_density(&state);
        Some(Responsibility { label, log_share: components[label].log_mass + ratio, state })
    };
    let mut claims: Vec<_> = (0..components.len()).filter(is_near).filter_map(claim).collect();
    let total = log_sum_exp(&claims.iter().map(|claim| claim.log_share).collect::<Vec<_>>());
    claims.iter_mut().for_each(|claim| claim.log_share -= total);
    claims
}

pub fn log_share_of(label: usize, claims: &[Responsibility]) -> f64 {
    claims.iter().find(|claim| claim.label == label).map_or(f64::NEG_INFINITY, |own| own.log_share)
}

/// A place in `shares`, which sum to one, with those probabilities.
fn choose(shares: impl IntoIterator<Item = f64>, rng: &mut ChainRng) -> Option<usize> {
    let mut left = rng.random::<f64>();
    shares.into_iter().position(|share| {
        left -= share;
        left < 0.0
    })
}

/// A sampler for several modes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Jumps {
    components: Vec<Component>,
    /// How often each is proposed: half by its mass, and half evenly in case that is misjudged.
    proposals: Vec<f64>,
    label: usize,
    /// The label's responsibility for the chain's position.
    log_share: f64,
}

impl Jumps {
    /// For a chain whose state is in the coordinates of component `label`.
    pub fn new(mut components: Vec<Component>, label: usize) -> Self {
        for component in &mut components {
            // The test that follows a move within a mode holds only if that move is reversible.
            if let Kernel::Nuts { sweep, .. } = &mut component.tuned.kernel {
                *sweep = None;
            }
        }
        let masses: Vec<f64> = components.iter().map(|component| component.log_mass).collect();
        let (total, even) = (log_sum_exp(&masses), 1.0 / masses.len() as f64);
        let proposals = masses.iter().map(|mass| 0.5 * ((mass - total).exp() + even)).collect();
        Self { components, proposals, label, log_share: 0.0 }
    }

    /// The sampler in whose coordinates the state is.
    pub fn current(&self) -> &Tuned {
        &self.components[self.label].tuned
    }

    /// Makes every mode's draws by NUTS, with steps half as long.
    pub fn halve_steps(&mut self) {
        for Component { tuned, .. } in &mut self.components {
            tuned.step *= 0.5;
            match &mut tuned.kernel {
                Kernel::Nuts { fixed_length, .. } => *fixed_length = None,
                other => *other = Kernel::PLAIN,
            }
        }
    }

    /// Replaces `state` by the next draw: some jumps, a move within the mode, and a new label.
    pub fn transition(
        &mut self,
        target: &mut dyn LogDensity,
        memory: &mut Memory,
        state: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        (0..JUMPS).for_each(|_| self.jump(target, &mut memory.work, state, rng));

        let (before, label) = (state.clone(), self.label);
        let Component { tuned, log_mass } = &mut self.components[label];
        let mut stats = tuned.transition(target, memory, state, rng);
        // Energies of different modes are then on one scale.
        stats.energy += *log_mass - tuned.coordinates.metric.log_det();
        let mut claims =
            responsibilities(&self.components, (label, state), target, &mut memory.work);
        let is_kept = rng.random::<f64>().ln() < log_share_of(label, &claims) - self.log_share;
        if !is_kept {
            *state = before;
            claims = responsibilities(&self.components, (label, state), target, &mut memory.work);
        }

        if let Some(chosen) = choose(claims.iter().map(|claim| claim.log_share.exp()), rng) {
            let claim = claims.swap_remove(chosen);
            (self.label, self.log_share, *state) = (claim.label, claim.log_share, claim.state);
        }
        DrawStats { lp: state.log_density - state.log_jacobian, ..stats }
    }

    fn jump(
        &mut self,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
        state: &mut Phase,
        rng: &mut ChainRng,
    ) {
        let chosen = choose(self.proposals.iter().copied(), rng);
        let Some(label) = chosen.filter(|&label| label != self.label) else { return };
        let height = |label: usize, at: &Phase| {
            let metric = &self.components[label].tuned.coordinates.metric;
            at.log_density + metric.log_det() - self.proposals[label].ln()
        };
        let floor = height(self.label, state) + self.log_share + rng.random::<f64>().ln();
        let mut landed = state.clone();
        let has_density =
            self.components[label].tuned.coordinates.view(target, work).evaluate(&mut landed);
        // A responsibility is at most one, so many jumps are refused without it.
        if has_density && height(label, &landed) > floor {
            let claims = responsibilities(&self.components, (label, &landed), target, work);
            let log_share = log_share_of(label, &claims);
            if height(label, &landed) + log_share > floor {
                (self.label, self.log_share, *state) = (label, log_share, landed);
            }
        }
    }
}
