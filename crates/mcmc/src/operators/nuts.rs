//! The no-U-turn sampler as one operator among the others.

use super::mover::{Mover, Outcome, Scratch};
use super::point::{Landscape, Point};
use crate::LogDensity;
use crate::auto::Nuts;

/// The kernel for one `nuts` instruction, and its position.
#[derive(Debug, Clone)]
pub(super) struct NutsSpace {
    kernel: Nuts,
    offsets: Vec<f64>,
}

/// The density of some coordinates given the rest, as offsets from `origin` in units of `widths`.
struct Block<'a, 'd> {
    landscape: &'a mut Landscape<'d>,
    origin: &'a [f64],
    on: &'a [usize],
    widths: &'a [f64],
    temperature: f64,
    trial: &'a mut Point,
}

impl Block<'_, '_> {
    fn place(&mut self, offsets: &[f64]) {
        let position = self.trial.position_mut();
        for (&k, offset) in self.on.iter().zip(offsets) {
            position[k] = self.origin[k] + self.widths[k] * offset;
        }
    }
}

impl LogDensity for Block<'_, '_> {
    fn dim(&self) -> usize {
        self.on.len()
    }

    fn value_and_gradient(&mut self, offsets: &[f64], gradient: &mut [f64]) -> f64 {
        self.place(offsets);
        let (force, coldness) = (self.trial.force(self.landscape), self.temperature.recip());
        for (slope, &k) in gradient.iter_mut().zip(self.on) {
            *slope = coldness * force[k] * self.widths[k];
        }
        -coldness * self.trial.energy(self.landscape)
    }
}

impl Mover<'_> {
    pub(super) fn nuts(&mut self, on: &[usize], slot: usize) -> Outcome {
        let Scratch { nuts, trial, widths, .. } = &mut *self.scratch;
        nuts.resize_with(self.tallies.len(), || None);
        let NutsSpace { kernel, offsets } = nuts[slot].get_or_insert_with(|| NutsSpace {
            kernel: Nuts::new(&vec![1.0; on.len()]),
            offsets: vec![0.0; on.len()],
        });
        let (point, temperature) = (&mut self.state.phase.point, self.temperature);
        trial.copy_from(point);
        offsets.fill(0.0);
        let (landscape, origin) = (&mut self.landscape, point.position());
        let mut block = Block { landscape, origin, on, widths, temperature, trial };
        let stats = kernel.transition(&mut block, offsets, 1.0, &mut self.state.rng);
        let moved = offsets.iter().any(|&offset| offset != 0.0);
        if moved {
            block.place(offsets);
            trial.set_energy(-stats.lp * temperature);
            std::mem::swap(point, trial);
        }
        let report = &mut self.state.report;
        report.count(moved);
        report.steps += u64::from(stats.n_leapfrog);
        report.tree_depth = stats.tree_depth;
        report.divergent |= stats.divergent;
        report.hamiltonian = Some(stats.energy);
        Outcome { updates: 1, accepted: stats.accept_stat, score: stats.accept_stat }
    }
}
