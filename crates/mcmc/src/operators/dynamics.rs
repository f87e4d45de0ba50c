//! Hamiltonian trajectories, and the operator that follows one with no Metropolis test.

use super::mover::{Mover, Outcome};
use super::point::Phase;
use crate::Adaptation;
use crate::schedule::Stage;

impl Mover<'_> {
    /// Takes `steps` steps of the integrator, back in time if `sign` is -1.
    ///
    /// Every stage is a shear, so volume is preserved whatever the widths.
    pub(super) fn travel(&mut self, steps: u32, sign: f64) {
        let splitting = &self.program.splitting;
        let Phase { point, momentum } = &mut self.state.phase;
        let widths = &self.scratch.widths[..];
        // One step's last kick is merged with the next step's first.
        let mut owed = 0.0;
        for _ in 0..u64::from(steps) * u64::from(splitting.repeats) {
            for &Stage { kick, drift } in &splitting.stages {
                let (kick, drift) = (sign * (kick + std::mem::take(&mut owed)), sign * drift);
                if kick == 0.0 {
                    for ((q, p), h) in point.position_mut().iter_mut().zip(&*momentum).zip(widths) {
                        *q += drift * h * p;
                    }
                    continue;
                }
                let (force, position) = point.force_then_move(&mut self.landscape);
                for (((q, p), f), h) in
                    position.iter_mut().zip(&mut *momentum).zip(force).zip(widths)
                {
                    *p += kick * h * f;
                    *q += drift * h * *p;
                }
            }
            owed = splitting.last_kick;
        }
        if owed != 0.0 {
            let force = point.force(&mut self.landscape);
            for ((p, f), h) in momentum.iter_mut().zip(force).zip(widths) {
                *p += sign * owed * h * f;
            }
        }
        self.state.report.steps += u64::from(steps);
    }

    /// Saves the current state as a trajectory's start, and gives its total energy.
    pub(super) fn mark_start(&mut self) -> f64 {
        // Found now, the force is saved too, and survives a rejection.
        if self.program.splitting.stages[0].kick != 0.0 {
            self.state.phase.point.force(&mut self.landscape);
        }
        let energy = self.total_energy();
        self.scratch.start.copy_from(&self.state.phase);
        energy
    }

    pub(super) fn return_to_start(&mut self) {
        self.state.phase.copy_from(&self.scratch.start);
    }

    pub(super) fn dynamic(
        &mut self,
        steps: u32,
        measured: bool,
        reject_above: Option<f64>,
        adapt: Option<Adaptation>,
    ) -> Outcome {
        let before = measured.then(|| self.mark_start());
        self.travel(steps, 1.0);
        let Some(before) = before else { return Outcome::of(true) };
        let change = self.total_energy() - before;
        self.state.report.energy_change = change;
        if let Some(adapt) = adapt {
            let warmth = 2.0 * self.state.phase.kinetic_energy() / self.step_sizes.len() as f64;
            // The cap keeps one exploded trajectory from taking the factor to zero for good.
            self.steer(&adapt, 1.0 + adapt.target - warmth.min(1.0 / adapt.rate + 1.0));
        }
        let Some(limit) = reject_above else { return Outcome::of(true) };
        let accepted = change <= limit;
        self.state.report.count(accepted);
        if !accepted {
            self.return_to_start();
        }
        Outcome::of(accepted)
    }

    /// The `-a` option of `hybrid`.
    pub(super) fn adapt_to_rejection(&mut self, adapt: &Adaptation) {
        let rejection = -(-self.state.report.energy_change.max(0.0)).exp_m1();
        self.steer(adapt, adapt.target - rejection);
    }

    fn steer(&mut self, adapt: &Adaptation, shortfall: f64) {
        let report = &mut self.state.report;
        report.adaptive_factor *= (adapt.rate * shortfall).exp();
        if report.energy_change > adapt.alarm {
            report.adaptive_factor *= 0.9;
        }
    }
}
