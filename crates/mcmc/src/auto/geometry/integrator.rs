//! Steps along a Hamiltonian trajectory, halved where they go wrong.

use mixwell_numerics::fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{Isa, LANES, Pack, Padded, dispatch, rows};

use super::{Phase, Whitened};
use crate::auto::policy::kernels::{MAX_HALVINGS, REFINE_ABOVE};

/// How to move along a trajectory.
#[derive(Clone, Copy, Debug)]
pub struct Integrator {
    /// Signed.
    step: f64,
    /// 1 if every coordinate's drift is a rotation, and 0 if only those that the metric says are.
    stiffness: f64,
    /// The share of the step that the first kick takes. The second takes the rest.
    early: f64,
    /// How often a step may be halved.
    halvings: u32,
    /// Of the step.
    cos: f64,
    sin: f64,
}

impl Integrator {
    /// The textbook method, but for the coordinates that the metric has [rotated](super::Metric::rotated).
    pub fn leapfrog(step: f64) -> Self {
        Self { stiffness: 0.0, ..Self::split(step) }
    }

    /// Exact for a standard normal, whose motion is a rotation; the kicks carry only what is left of
    /// the force (Shahbaba et al. 2014, "Split Hamiltonian Monte Carlo"). In a long tail it does
    /// much worse than leapfrog.
    pub fn split(step: f64) -> Self {
        let (sin, cos) = step.sin_cos();
        Self { step, stiffness: 1.0, early: 0.5, halvings: 0, cos, sin }
    }

    /// The same method, but a step that goes wrong is halved.
    pub fn refining(self) -> Self {
        Self { halvings: MAX_HALVINGS, ..self }
    }

    /// The same method, with this share of the kicks before the drift.
    pub fn kicking_early(self, early: f64) -> Self {
        Self { early, ..self }
    }

    fn with_step(self, step: f64) -> Self {
        if self.stiffness == 0.0 { Self::leapfrog(step) } else { Self::split(step) }
    }

    pub fn size(self) -> f64 {
        self.step.abs()
    }

    /// The same method, forwards or backwards in time.
    pub fn towards(self, forwards: bool) -> Self {
        let Self { step, sin, early, .. } = self;
        if forwards { self } else { Self { step: -step, sin: -sin, early: 1.0 - early, ..self } }
    }
}

/// How a step ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// As it was asked for.
    Whole,
    /// In smaller pieces.
    Refined,
    /// In pieces that the way back would not use, so the trajectory must not go on.
    Irreversible,
    /// Not even the smallest pieces kept the energy.
    Diverged,
}

impl Outcome {
    pub fn is_usable(self) -> bool {
        matches!(self, Self::Whole | Self::Refined)
    }
}

impl Whitened<'_> {
    /// Kick, drift, kick. It preserves volume, and the opposite step undoes it.
    fn step(&mut self, by: Integrator, from: &Phase, to: &mut Phase) {
        dispatch!(Isa::chosen(), simd => {
            let (first, second) = (by.early * by.step, (1.0 - by.early) * by.step);
            let all = Pack([by.stiffness; LANES]);
            let rotated = self.metric.rotated.as_ref().filter(|_| by.stiffness == 0.0);
            let stiffnesses = rotated.map_or(std::slice::from_ref(&all), Padded::packs).iter().cycle();
            let (one, step) = (f64x8::splat(simd, 1.0), f64x8::splat(simd, by.step));
            let old = from.y.packs().iter().zip(from.gradient.packs()).zip(from.momentum.packs());
            let new = to.y.packs_mut().iter_mut().zip(to.momentum.packs_mut());
            for ((((y, gradient), p), (new_y, new_p)), stiffness) in old.zip(new).zip(stiffnesses.clone()) {
                let (y, stiffness) = (y.load(simd), stiffness.load(simd));
                let (cos, sin) = (stiffness.mul_add(by.cos - 1.0, one), stiffness.mul_add(by.sin - by.step, step));
                let p = y.mul_add(stiffness, gradient.load(simd)).mul_add(first, p.load(simd));
                new_y.store(p.mul_add(sin, y * cos));
                new_p.store(y.mul_add(stiffness * -by.sin, p * cos));
            }
            self.evaluate_on(simd, to);
            let new = to.y.packs().iter().zip(to.gradient.packs()).zip(to.momentum.packs_mut());
            for (((y, gradient), p), stiffness) in new.zip(stiffnesses) {
                p.store(y.load(simd).mul_add(stiffness.load(simd), gradient.load(simd)).mul_add(second, p.load(simd)));
            }
            to.energy = 0.5 * rows::dot(simd, to.momentum.packs(), to.momentum.packs()) - to.log_density;
        });
        if !to.energy.is_finite() {
            self.clear(to);
        }
    }

    /// Takes a step in `2^halvings` pieces. Returns whether the energy kept within bounds all the
    /// way, which is so for the way back if it is for the way there.
    fn in_pieces(
        &mut self,
        by: Integrator,
        halvings: u32,
        from: &Phase,
        to: &mut Phase,
        spare: &mut Phase,
    ) -> bool {
        let piece = by.with_step(by.step / f64::from(1 << halvings));
        let (mut low, mut high) = (from.energy, from.energy);
        for i in 0..1 << halvings {
            std::mem::swap(to, spare);
            self.step(piece, if i == 0 { from } else { spare }, to);
            (low, high) = (low.min(to.energy), high.max(to.energy));
            if high - low > REFINE_ABOVE {
                return false;
            }
        }
        true
    }

    /// One step of a trajectory, halved as often as it needs. The result counts only if the way
    /// back would be halved as often, which keeps the move reversible (Bou-Rabee, Carpenter, Kleppe
    /// and Liu 2025, "The within-orbit adaptive leapfrog no-U-turn sampler").
    pub fn advance(&mut self, by: Integrator, from: &Phase, to: &mut Phase) -> Outcome {
        self.step(by, from, to);
        if by.halvings == 0 || (to.energy - from.energy).abs() <= REFINE_ABOVE {
            return Outcome::Whole;
        }
        self.has_halved = true;
        let [mut back, mut spare] = std::mem::take(&mut self.work.spare);
        let outcome = match (1..=by.halvings).find(|&k| self.in_pieces(by, k, from, to, &mut spare))
        {
            None => Outcome::Diverged,
            Some(used)
                if (0..used)
                    .any(|k| self.in_pieces(by.towards(false), k, to, &mut back, &mut spare)) =>
            {
                Outcome::Irreversible
            }
            Some(_) => Outcome::Refined,
        };
        self.work.spare = [back, spare];
        outcome
    }
}

/// Whether the trajectory from `start` to `end`, forwards in time, has begun to come back on itself.
pub fn has_turned(start: &Phase, end: &Phase) -> bool {
    dispatch!(Isa::chosen(), simd => {
        let (mut at_start, mut at_end) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 0.0));
        let momenta = start.momentum.packs().iter().zip(end.momentum.packs());
        for ((from, to), (p, q)) in start.y.packs().iter().zip(end.y.packs()).zip(momenta) {
            let chord = to.load(simd) - from.load(simd);
            (at_start, at_end) = (chord.mul_add(p.load(simd), at_start), chord.mul_add(q.load(simd), at_end));
        }
        at_start.reduce_sum() < 0.0 || at_end.reduce_sum() < 0.0
    })
}
