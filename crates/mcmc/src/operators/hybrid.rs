//! Exact operators built on a trajectory: hybrid Monte Carlo in its several forms, and spirals.
//!
//! Windows and tempered trajectories are sections 5.4 and 5.7 of Neal (2011), "MCMC using
//! Hamiltonian dynamics". An accepted proposal negates the momentum, so each form is reversible.

use std::mem::swap;

use rand::RngExt;

use super::mover::{Mover, Outcome};
use super::{Event, Fault};
use crate::ChainRng;

/// Picks one of a stream of states in proportion to their probabilities.
#[derive(Default)]
struct Pick {
    /// The energy whose Boltzmann weight is that of all the states together.
    free_energy: f64,
    /// Where along the trajectory the picked state is.
    index: Option<u32>,
}

impl Pick {
    /// Whether the state at `index` replaces the one picked so far.
    fn offer(&mut self, index: u32, energy: f64, temperature: f64, rng: &mut ChainRng) -> bool {
        if self.index.is_none() {
            *self = Self { free_energy: energy, index: Some(index) };
            return true;
        }
        let gap = if energy == self.free_energy {
            0.0
        } else {
            (energy - self.free_energy) / temperature
        };
        let lesser = (-gap.abs()).exp();
        self.free_energy = self.free_energy.min(energy) - temperature * lesser.ln_1p();
        let weight = if gap > 0.0 { lesser } else { 1.0 };
        let replaces = rng.random::<f64>() * (1.0 + lesser) < weight;
        if replaces {
            self.index = Some(index);
        }
        replaces
    }
}

/// The windows at the two ends of a trajectory whose states are numbered from 0 to `last`.
struct Windows {
    size: u32,
    last: u32,
    near: Pick,
    far: Pick,
}

impl Mover<'_> {
    /// A trajectory of `jumps` jumps, with the current state at a random place in its first window.
    pub(super) fn hybrid(
        &mut self,
        jumps: u32,
        window: u32,
        jump: u32,
        temper: Option<f64>,
    ) -> Result<Outcome, Fault> {
        let offset = if window > 1 { self.state.rng.random_range(0..window) } else { 0 };
        let (near, far) = Default::default();
        let mut windows = Windows { size: window, last: jumps, near, far };
        self.mark_start();
        self.offer_to(&mut windows, offset);
        if offset > 0 {
            for n in (0..offset).rev() {
                self.travel(jump, -1.0);
                self.offer_to(&mut windows, n);
            }
            self.return_to_start();
        }
        if temper.is_some() {
            self.host.observe(Event::Leg)?;
        }
        let mut n = offset;
        while n < jumps {
            // Between the windows nothing is looked at, so an untempered stretch is one journey.
            let far_start = jumps + 1 - window;
            let unseen = temper.is_none() && n + 1 >= window && n < far_start;
            let hops = if unseen { far_start - n } else { 1 };
            self.travel(hops * jump, 1.0);
            n += hops;
            self.offer_to(&mut windows, n);
            if let Some(factor) = temper.filter(|_| n >= window && n < far_start) {
                self.temper_momentum(factor, n, jumps)?;
            }
        }
        let accepted = self.accepts(windows.far.free_energy - windows.near.free_energy, false);
        let (pick, state) = if accepted {
            self.scratch.far_pick.scale_momentum(-1.0);
            (windows.far, &mut self.scratch.far_pick)
        } else {
            (windows.near, &mut self.scratch.near_pick)
        };
        swap(&mut self.state.phase, state);
        let moved = i64::from(pick.index.unwrap_or(offset)) - i64::from(offset);
        self.state.report.moved = i64::from(jump) * moved;
        Ok(Outcome::of(accepted))
    }

    fn offer_to(&mut self, windows: &mut Windows, n: u32) {
        let (is_near, is_far) = (n < windows.size, n + windows.size > windows.last);
        if !is_near && !is_far {
            return;
        }
        let energy = self.total_energy();
        if is_near && windows.near.offer(n, energy, self.temperature, &mut self.state.rng) {
            self.scratch.near_pick.copy_from(&self.state.phase);
        }
        if is_far && windows.far.offer(n, energy, self.temperature, &mut self.state.rng) {
            self.scratch.far_pick.copy_from(&self.state.phase);
        }
    }

    /// Heats in the first half of a trajectory and cools in the second, so volume is preserved.
    fn temper_momentum(&mut self, factor: f64, n: u32, jumps: u32) -> Result<(), Fault> {
        if n == jumps.div_ceil(2) {
            self.host.observe(Event::Leg)?;
        }
        if 2 * n == jumps {
            return Ok(());
        }
        let heating = 2 * n < jumps;
        let kinetic = self.state.phase.kinetic_energy();
        let scale = if heating { factor } else { factor.recip() };
        self.state.phase.scale_momentum(scale);
        let added = kinetic * (scale * scale - 1.0);
        let (between, energy) =
            if heating { ([n, n + 1], added) } else { ([jumps - n + 1, jumps - n], -added) };
        self.host.observe(Event::Heat { between, energy })
    }

    /// Goes on until `max_ok` states would have been accepted, or for `jumps` jumps.
    pub(super) fn hybrid_until(&mut self, jumps: u32, max_ok: u32, jump: u32) -> Outcome {
        let before = self.mark_start();
        let allowance = self.allowance();
        let (mut taken, mut acceptable, mut change) = (0, 0, 0.0);
        while taken < jumps && acceptable < max_ok {
            self.travel(jump, 1.0);
            change = self.total_energy() - before;
            taken += 1;
            acceptable += u32::from(change <= allowance);
        }
        let accepted = change <= allowance;
        self.conclude(accepted, change);
        if accepted {
            self.state.phase.scale_momentum(-1.0);
            self.state.report.moved = i64::from(taken * jump);
        } else {
            self.return_to_start();
        }
        Outcome::of(accepted)
    }

    /// Picks from a trajectory whose momentum grows up to step `turn` and shrinks after it, weighting
    /// each state by the volume that this has gained or lost.
    pub(super) fn spiral(
        &mut self,
        on: &[usize],
        temper: f64,
        steps: u32,
        double: bool,
    ) -> Outcome {
        let offset = self.state.rng.random_range(0..=steps);
        let turn = if double { self.state.rng.random_range(0..=steps) } else { steps };
        let cost_of_step = self.temperature * temper.ln() * on.len() as f64;
        let mut pick = Pick::default();
        let mut offer = |it: &mut Self, n: u32| {
            let energy = it.total_energy() + f64::from(n.abs_diff(turn)) * cost_of_step;
            if pick.offer(n, energy, it.temperature, &mut it.state.rng) {
                it.scratch.far_pick.copy_from(&it.state.phase);
            }
        };
        // The step between states n and n + 1, forwards or undone.
        let step = |it: &mut Self, n: u32, sign: f64| {
            let scale = if (n < turn) == (sign > 0.0) { temper } else { temper.recip() }.sqrt();
            on.iter().for_each(|&k| it.state.phase.momentum[k] *= scale);
            it.travel(1, sign);
            on.iter().for_each(|&k| it.state.phase.momentum[k] *= scale);
        };
        self.mark_start();
        offer(self, offset);
        for n in (0..offset).rev() {
            step(self, n, -1.0);
            offer(self, n);
        }
        self.return_to_start();
        for n in offset..steps {
            step(self, n, 1.0);
            offer(self, n + 1);
        }
        swap(&mut self.state.phase, &mut self.scratch.far_pick);
        let moved = i64::from(pick.index.unwrap_or(offset)) - i64::from(offset);
        (self.state.report.moved, self.state.report.spiral) = (moved, (offset, turn));
        Outcome::of(moved != 0)
    }
}
