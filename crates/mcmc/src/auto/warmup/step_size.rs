//! Tuning a step size towards a rate of acceptance.

use std::f64::consts::FRAC_PI_4;

use serde::{Deserialize, Serialize};

/// With fewer than about eight steps a turn, NUTS could not tell where a trajectory turns back.
const LARGEST: f64 = 1.1 * FRAC_PI_4;

/// Stochastic approximation on the logarithm of the step, with the later iterates averaged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepSize {
    target: f64,
    log_largest: f64,
    log_step: f64,
    log_average: f64,
    /// How often the acceptance has crossed its target. The gain falls only then, so a step that
    /// starts far off gets there quickly (Kesten 1958).
    crossings: f64,
    last_error: f64,
}

impl StepSize {
    pub fn new(step: f64, target: f64) -> Self {
        let log_step = step.min(LARGEST).ln();
        Self {
            log_largest: LARGEST.ln(),
            log_step,
            log_average: log_step,
            ..Self::unbounded(target)
        }
    }

    /// A step that starts at one, for a target whose scale could be anything.
    pub fn unbounded(target: f64) -> Self {
        let (log_step, log_average) = (0.0, 0.0);
        Self { target, log_largest: 40.0, log_step, log_average, crossings: 0.0, last_error: 0.0 }
    }

    /// What several have learnt since they were last equal.
    pub fn mean<'a>(all: impl ExactSizeIterator<Item = &'a Self> + Clone) -> Self {
        let mean = |of: fn(&Self) -> f64| all.clone().map(of).sum::<f64>() / all.len() as f64;
        Self {
            log_step: mean(|it| it.log_step),
            log_average: mean(|it| it.log_average),
            crossings: mean(|it| it.crossings),
            ..*all.clone().next().expect("there is one at least")
        }
    }

    /// The step to try next.
    pub fn current(&self) -> f64 {
        self.log_step.exp()
    }

    /// The step to keep.
    pub fn settled(&self) -> f64 {
        self.log_average.exp()
    }

    /// Forgets as much of its experience as a change of metric, the logarithm of a factor, calls
    /// for, and all of it if the target is new.
    pub fn loosen(&mut self, change: f64, target: f64) {
        let kept =
            if target == self.target { self.crossings.min(2.0 / (change * change)) } else { 0.0 };
        (self.log_step, self.crossings, self.target) = (self.log_average, kept, target);
    }

    /// The acceptance that it aims at.
    pub fn target(&self) -> f64 {
        self.target
    }

    pub fn learn(&mut self, acceptance: f64) {
        let error = acceptance - self.target;
        self.crossings += f64::from(error * self.last_error < 0.0);
        self.last_error = error;
        let gain = 0.25
            / (self.target * (1.0 - self.target)).sqrt()
            / (1.0 + 0.5 * self.crossings).powf(0.6);
        self.log_step = (self.log_step + gain * error).clamp(-40.0, self.log_largest);
        self.log_average += (self.log_step - self.log_average) / (1.0 + 0.5 * self.crossings);
    }
}
