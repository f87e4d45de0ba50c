//! The interpreter: walks a program, chooses step sizes and hands over to each operator.

use rand::RngExt;
use rand_distr::{Distribution, Gamma};

use super::nuts::NutsSpace;
use super::point::{Landscape, Phase, Point};
use super::program::{Instruction, Program};
use super::sampler::Tally;
use super::{Event, Fault, Host, State};
use crate::{Operator, StepSize, Sweep};

/// Everything that an operator works with during one iteration.
pub(super) struct Mover<'a> {
    pub program: &'a Program,
    pub step_sizes: &'a [f64],
    pub temperature: f64,
    pub decay: Option<f64>,
    pub tallies: &'a mut [Tally],
    pub scratch: &'a mut Scratch,
    pub landscape: Landscape<'a>,
    pub state: &'a mut State,
    pub host: &'a mut dyn Host,
}

/// Working space. Nothing in it outlives an iteration.
#[derive(Debug, Clone, Default)]
pub(super) struct Scratch {
    /// The coordinates' own step sizes after any `multiply-stepsizes`.
    pub scales: Vec<f64>,
    /// The current operator's step along each coordinate; zero for those it leaves alone.
    pub widths: Vec<f64>,
    /// The slot and factor that `widths` were last filled for, while `scales` stay as they were.
    filled_for: Option<(usize, f64)>,
    pub trial: Point,
    pub low: Vec<f64>,
    pub high: Vec<f64>,
    pub start: Phase,
    pub near_pick: Phase,
    pub far_pick: Phase,
    pub before_transition: Phase,
    pub nuts: Vec<Option<NutsSpace>>,
    scales_changed: bool,
}

impl Scratch {
    /// Makes room for these coordinates, and takes their step sizes as they now are.
    pub fn fit(&mut self, step_sizes: &[f64]) {
        if self.scales.len() != step_sizes.len() {
            let zeros = vec![0.0; step_sizes.len()];
            for vector in [&mut self.scales, &mut self.widths, &mut self.low, &mut self.high] {
                vector.clone_from(&zeros);
            }
            self.trial = Point::new(zeros.clone());
            let picks = [&mut self.near_pick, &mut self.far_pick];
            for phase in picks.into_iter().chain([&mut self.start, &mut self.before_transition]) {
                *phase = Phase::new(zeros.clone());
            }
        }
        self.scales.copy_from_slice(step_sizes);
        (self.scales_changed, self.filled_for) = (false, None);
    }
}

/// What one application of an operator did.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Outcome {
    pub updates: u64,
    pub accepted: f64,
    /// What tuning counts as success, summed over the updates. It falls as the step grows.
    pub score: f64,
}

impl Outcome {
    /// One update, judged by whether it was accepted.
    #[inline]
    pub fn of(accepted: bool) -> Self {
        Self::scored(accepted, accepted)
    }

    #[inline]
    pub fn scored(accepted: bool, success: bool) -> Self {
        Self { updates: 1, accepted: f64::from(accepted), score: f64::from(success) }
    }
}

impl std::ops::AddAssign for Outcome {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.updates += other.updates;
        self.accepted += other.accepted;
        self.score += other.score;
    }
}

impl Mover<'_> {
    pub fn iterate(&mut self) -> Result<(), Fault> {
        if self.program.uses_momentum && self.state.phase.momentum.is_empty() {
            self.state.phase.momentum = vec![0.0; self.step_sizes.len()];
            self.heatbath(0.0);
        }
        self.group(&self.program.instructions, false)
    }

    /// Applies `instructions` in order, or last to first, as half of a tempered transition does.
    pub fn group(&mut self, instructions: &[Instruction], backwards: bool) -> Result<(), Fault> {
        for i in 0..instructions.len() {
            let instruction = &instructions[if backwards { instructions.len() - 1 - i } else { i }];
            if let Some(step) = instruction.step {
                self.choose_widths(instruction, step);
            }
            let outcome = self.apply(instruction, backwards)?;
            let tally = &mut self.tallies[instruction.slot];
            tally.updates += outcome.updates;
            tally.accepted += outcome.accepted;
            let tuned = instruction.step.is_some_and(|step| step.size.is_none());
            if tuned && outcome.updates > 0 && self.state.tuning.is_warming_up() {
                let Instruction { slot, operator, ref coordinates, .. } = *instruction;
                let success = outcome.score / outcome.updates as f64;
                self.state.tuning.learn(slot, operator, coordinates.len(), success);
            }
        }
        Ok(())
    }

    #[inline]
    fn apply(&mut self, instruction: &Instruction, backwards: bool) -> Result<Outcome, Fault> {
        use Operator::*;
        let on = &instruction.coordinates[..];
        Ok(match instruction.operator {
            Metropolis { grid, barker, sweep: None } => self.metropolis(on, grid, barker),
            Metropolis { grid, barker, sweep: Some(sweep) } => {
                self.sweep(on, sweep, backwards, |it, k| Ok(it.metropolis_axis(k, grid, barker)))?
            }
            BinaryGibbs(sweep) => self.sweep(on, sweep, backwards, Self::binary_gibbs)?,
            GaussianGibbs(sweep) => self.sweep(on, sweep, backwards, Self::gaussian_gibbs)?,
            Dynamic { steps, measured, reject_above, adapt, .. } => {
                self.dynamic(steps, measured, reject_above, adapt)
            }
            Hybrid { steps, window, jump, temper, adapt } => {
                let outcome = match (window, temper) {
                    // With nothing to look at on the way, the trajectory is a single jump.
                    (1, None) => self.hybrid_until(1, 1, steps),
                    _ => self.hybrid(steps / jump, window, jump, temper)?,
                };
                adapt.inspect(|adapt| self.adapt_to_rejection(adapt));
                outcome
            }
            HybridUntil { steps, max_ok, jump } => self.hybrid_until(steps / jump, max_ok, jump),
            Spiral { temper, steps, double } => self.spiral(on, temper, steps, double),
            Nuts => self.nuts(on, instruction.slot),
            SliceAxis { sweep, interval, shrinkage } => {
                self.sweep(on, sweep, backwards, |it, k| it.slice_axis(k, interval, shrinkage))?
            }
            SliceOver { sweep, interval, refinements, refresh } => {
                let update = |it: &mut Self, k| it.slice_over(k, interval, refinements, refresh);
                self.sweep(on, sweep, backwards, update)?
            }
            SliceBox(axes) => self.slice_box(on, axes),
            SliceGaussian { by_energy } => self.slice_gaussian(on, by_energy),
            SliceInside(steps) => self.slice_inside(steps),
            SliceOutside { steps, inside } => self.slice_outside(steps, inside),
            SimTemp => self.simulated_tempering(),
            TemperedTransition => self.tempered_transition(&instruction.body, backwards)?,
            _ => {
                self.apply_unconditional(instruction, backwards)?;
                Outcome::default()
            }
        })
    }

    /// The operators that propose nothing, and so have no acceptance rate.
    fn apply_unconditional(
        &mut self,
        instruction: &Instruction,
        backwards: bool,
    ) -> Result<(), Fault> {
        use Operator::*;
        let on = instruction.coordinates.iter();
        match instruction.operator {
            Repeat(times) => {
                (0..times).try_for_each(|_| self.group(&instruction.body, backwards))?
            }
            Plot => self.host.observe(Event::Plot(self.state))?,
            SetAdaptiveFactor(factor) => self.state.report.adaptive_factor = factor,
            MultiplyStepsizes(factor) => {
                on.for_each(|&k| self.scratch.scales[k] *= factor);
                (self.scratch.scales_changed, self.scratch.filled_for) = (true, None);
            }
            Level(drift) => self.keep_level(drift),
            Heatbath(decay) => self.heatbath(self.decay.unwrap_or(decay)),
            RadialHeatbath => self.radial_heatbath(),
            MixMomentum(amount) => self.mix_momentum(amount),
            Negate => self.state.phase.scale_momentum(-1.0),
            MultiplyMomentum(factor) => self.state.phase.scale_momentum(factor),
            SetMomentum(value) => self.state.phase.momentum.fill(value),
            SetValue(value) => on.for_each(|&k| self.state.phase.point.position_mut()[k] = value),
            RandomDirection => self.place_on_ladder().cooling = self.state.rng.random(),
            NegateDirection => self.place_on_ladder().cooling ^= true,
            SetTemperature(index) => self.set_temperature(index as usize),
            Anneal => self.anneal()?,
            _ => unreachable!("`apply` handles every operator that makes proposals"),
        }
        Ok(())
    }

    /// Applies a single-site update. Going backwards, a sweep runs last to first, as its reversal must.
    #[inline]
    fn sweep(
        &mut self,
        on: &[usize],
        sweep: Sweep,
        backwards: bool,
        mut update: impl FnMut(&mut Self, usize) -> Result<Outcome, Fault>,
    ) -> Result<Outcome, Fault> {
        let on = match sweep {
            Sweep::OneAtRandom if !on.is_empty() => {
                &on[self.state.rng.random_range(0..on.len())..][..1]
            }
            _ => on,
        };
        let mut outcome = Outcome::default();
        for i in 0..on.len() {
            outcome += update(self, on[if backwards { on.len() - 1 - i } else { i }])?;
        }
        Ok(outcome)
    }

    #[inline]
    fn choose_widths(&mut self, instruction: &Instruction, step: StepSize) {
        let State { rng, tuning, report, .. } = &mut *self.state;
        let mut factor = step.size.unwrap_or_else(|| tuning.size(instruction.slot));
        if step.adaptive {
            factor *= report.adaptive_factor;
        }
        if step.spread < 0.0 {
            factor *= 10f64.powf(step.spread * (rng.random::<f64>() - 0.5));
        } else if step.spread > 0.0
            && let Ok(gamma) = Gamma::new(step.spread / 2.0, 2.0 / step.spread)
        {
            factor /= gamma.sample(rng).sqrt();
        }
        report.step_factor = factor;
        if step.uniform {
            self.restore_scales();
        }
        let Scratch { widths, scales, filled_for, .. } = &mut *self.scratch;
        if filled_for.replace((instruction.slot, factor)) == Some((instruction.slot, factor)) {
            return;
        }
        if instruction.coordinates.len() < widths.len() {
            widths.fill(0.0);
        }
        for &k in &instruction.coordinates {
            widths[k] = if step.uniform { factor } else { factor * scales[k] };
        }
    }

    /// Undoes any `multiply-stepsizes`.
    pub fn restore_scales(&mut self) {
        if self.scratch.scales_changed {
            self.scratch.fit(self.step_sizes);
        }
    }

    /// The energy of the current point.
    #[inline]
    pub fn energy(&mut self) -> f64 {
        self.state.phase.point.energy(&mut self.landscape)
    }

    /// The same plus the kinetic energy.
    pub fn total_energy(&mut self) -> f64 {
        self.state.phase.total_energy(&mut self.landscape)
    }
}
