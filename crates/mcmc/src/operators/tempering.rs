//! Operators that move along the ladder of temperatures: simulated tempering (Marinari and Parisi
//! 1992), tempered transitions (Neal 1996) and annealed importance sampling (Neal 2001).

use std::f64::consts::LN_2;

use super::mover::{Mover, Outcome};
use super::program::Instruction;
use super::{Event, Fault, Temperature};
use crate::Rung;

impl Mover<'_> {
    fn top(&self) -> usize {
        self.program.ladder.as_ref().map_or(0, |ladder| ladder.top())
    }

    fn rung(&self, index: usize) -> Rung {
        let ladder = self.program.ladder.as_ref();
        ladder.expect("binding refuses tempering without a ladder").rung(index)
    }

    /// The chain's place on the ladder, which starts at inverse temperature one.
    pub(super) fn place_on_ladder(&mut self) -> &mut Temperature {
        let index = self.top();
        self.state.temperature.get_or_insert(Temperature { index, cooling: true })
    }

    /// Moves the landscape to `beta`, and gives the change in the current point's energy.
    fn change_beta(&mut self, beta: f64) -> f64 {
        let before = self.energy();
        self.landscape.set_beta(beta);
        let after = self.landscape.energy(self.state.position());
        self.state.phase.point.set_energy(after);
        self.restore_scales();
        // A point with no density at either temperature can never be accepted or carry weight.
        (after - before).min(f64::INFINITY)
    }

    pub(super) fn set_temperature(&mut self, index: usize) {
        self.change_beta(self.rung(index).beta);
        self.state.temperature = Some(Temperature { index, cooling: true });
    }

    /// Proposes the next rung. Acceptance reverses the direction, which makes the update reversible.
    pub(super) fn simulated_tempering(&mut self) -> Outcome {
        let Temperature { index, cooling } = *self.place_on_ladder();
        let next = index.checked_add_signed(if cooling { 1 } else { -1 });
        let Some(next) = next.filter(|&next| next <= self.top()) else {
            self.state.report.judge(false, f64::INFINITY);
            return Outcome::of(false);
        };
        let (here, there, energy) = (self.rung(index), self.rung(next), self.energy());
        let change = self.change_beta(there.beta) + there.bias - here.bias;
        let accepted = self.accepts_rung(change);
        if accepted {
            self.state.temperature = Some(Temperature { index: next, cooling: !cooling });
        } else {
            self.landscape.set_beta(here.beta);
            self.state.phase.point.set_energy(energy);
        }
        Outcome::of(accepted)
    }

    /// The Metropolis test, with a fresh variate even under `slevel`.
    fn accepts_rung(&mut self, change: f64) -> bool {
        let level = self.state.level.take();
        let accepted = change <= self.allowance();
        self.state.level = level;
        self.state.report.judge(accepted, change);
        accepted
    }

    /// Applies `body` at each hotter rung in turn, then reversed at each on the way back.
    pub(super) fn tempered_transition(
        &mut self,
        body: &[Instruction],
        backwards: bool,
    ) -> Result<Outcome, Fault> {
        if self.state.temperature.is_some() {
            return Err(Fault("`temp-trans` cannot continue a tempered or annealed chain".into()));
        }
        self.energy();
        self.scratch.before_transition.copy_from(&self.state.phase);
        // A drifting level would make the members irreversible.
        let level = self.state.level.take();
        let (mut heating, mut cooling) = (0.0, 0.0);
        self.host.observe(Event::Leg)?;
        for index in (0..self.top()).rev() {
            heating += self.cross(index + 1, index)?;
            self.group(body, backwards)?;
        }
        self.host.observe(Event::Leg)?;
        for index in 0..self.top() {
            self.restore_scales();
            self.group(body, !backwards)?;
            cooling += self.cross(index, index + 1)?;
        }
        (self.state.level, self.state.temperature) = (level, None);
        let accepted = self.accepts_rung(heating + cooling);
        let mut both_halves = -heating;
        if accepted {
            both_halves = cooling.max(-heating) + (-(cooling + heating).abs()).exp().ln_1p() - LN_2;
        } else {
            self.state.phase.copy_from(&self.scratch.before_transition);
        }
        self.state.report.log_ratio = Some((-heating, both_halves));
        Ok(Outcome::of(accepted))
    }

    /// One change of rung within a tempered transition; gives the change in energy.
    fn cross(&mut self, from: usize, to: usize) -> Result<f64, Fault> {
        self.state.temperature = Some(Temperature { index: to, cooling: to > from });
        let (from, to) = (self.rung(from).beta, self.rung(to).beta);
        let change = self.change_beta(to);
        self.host.observe(Event::Rung { from, to, slope: change / (to - from) })?;
        Ok(change)
    }

    /// Cools by one rung and reweights, or from the coldest starts a new run.
    pub(super) fn anneal(&mut self) -> Result<(), Fault> {
        let mut index = self.place_on_ladder().index + 1;
        if index > self.top() {
            self.host.draw_hottest(self.state.phase.point.position_mut(), &mut self.state.rng)?;
            self.landscape.set_beta(0.0);
            (index, self.state.report.log_weight) = (0, 0.0);
        }
        let change = self.change_beta(self.rung(index).beta);
        // A weight of zero stays zero; `max` turns infinity minus infinity into that.
        let report = &mut self.state.report;
        report.log_weight = (report.log_weight - change).max(f64::NEG_INFINITY);
        self.place_on_ladder().index = index;
        Ok(())
    }
}
