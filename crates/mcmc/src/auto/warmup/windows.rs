//! The windows of warm-up: when to refit the metric, to what, and when to stop.

use mixwell_numerics::Padded;
use serde::{Deserialize, Serialize};

use super::refit::Refit;
use crate::LogDensity;
use crate::auto::policy::warmup::{CLOSING, LONG_WINDOW, WINDOWS, room};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Windows {
    /// The iterations still to do, if the user fixed their number.
    budget: Option<usize>,
    /// Past the end of `WINDOWS` when closing.
    window: usize,
    len: usize,
    done: usize,
    /// The gradients that this window has taken.
    spent: u64,
    /// The draws since the metric last changed much.
    points: Vec<Vec<f64>>,
    /// The gradients at the first of them, which are found again after a resumption.
    #[serde(skip)]
    gradients: Vec<Padded>,
}

/// What is due after an iteration.
pub enum Due {
    Nothing,
    /// A refit, after which [`Windows::next_window`] must be called.
    Refit,
    End,
}

impl Windows {
    /// Starts at the given window.
    pub fn new(budget: Option<usize>, window: usize) -> Self {
        let mut windows = Self {
            budget,
            window,
            len: 0,
            done: 0,
            spent: 0,
            points: Vec::new(),
            gradients: Vec::new(),
        };
        windows.open(window);
        windows
    }

    fn open(&mut self, window: usize) {
        let planned = WINDOWS.get(window).map(|&(len, ..)| len);
        (self.window, self.len) = match (self.budget, planned) {
            (None, Some(len)) => (window, len),
            (None, None) => (window, CLOSING),
            // A window takes all that is left if the next would not fit.
            (Some(left), Some(len)) if left >= len + CLOSING => {
                let is_last = window + 1 == WINDOWS.len() || left < 3 * len + CLOSING;
                (window, if is_last { left - CLOSING } else { len })
            }
            (Some(left), _) => (WINDOWS.len(), left),
        };
        (self.done, self.spent) = (0, 0);
    }

    pub fn is_closing(&self) -> bool {
        self.window >= WINDOWS.len()
    }

    /// What an iteration of this window has taken.
    pub fn mean_gradients(&self) -> f64 {
        self.spent as f64 / self.done as f64
    }

    /// Counts an iteration that took so many `gradients` and ended at `x`.
    pub fn record(&mut self, x: &[f64], gradients: u32) -> Due {
        self.done += 1;
        self.spent += u64::from(gradients);
        self.budget = self.budget.map(|left| left.saturating_sub(1));
        if self.is_closing() {
            return if self.done >= self.len { Due::End } else { Due::Nothing };
        }

        let is_kept = (self.len - self.done).is_multiple_of((2 * self.len).div_ceil(room(x.len())));
        // The first few draws may still be on their way in.
        if is_kept && (self.window > 0 || self.done > 4) {
            self.points.push(x.to_vec());
        }
        if self.done == self.len { Due::Refit } else { Due::Nothing }
    }

    /// The draws to refit to, of which the last is the chain's position, and their gradients. Until
    /// the draws are many enough to outlast it, the target first chooses its coordinates afresh.
    pub fn sample(&mut self, target: &mut dyn LogDensity) -> (&[Vec<f64>], &[Padded]) {
        if self.points.len() <= 2 * self.len.min(WINDOWS[1].0) && target.recentre(&mut self.points)
        {
            self.gradients.clear();
        }
        for x in &self.points[self.gradients.len()..] {
            let mut gradient = Padded::zeros(x.len());
            target.value_and_gradient(x, &mut gradient);
            self.gradients.push(gradient);
        }
        (&self.points, &self.gradients)
    }

    /// The draws of this window, if it is a long one and none was left out.
    pub fn long_stretch(&self) -> Option<&[Vec<f64>]> {
        let is_whole = 2 * self.len <= room(self.points.first()?.len());
        self.points
            .get(self.points.len().checked_sub(self.len)?..)
            .filter(|_| is_whole && self.len >= LONG_WINDOW)
    }

    /// Moves on after a refit, which may not have been taken up.
    pub fn next_window(&mut self, refit: &Refit, was_taken: bool) {
        let (_, change, misfit) = WINDOWS[self.window];
        let has_settled =
            self.budget.is_none() && refit.change < change && refit.misfit.worst < misfit;
        self.open(if has_settled { WINDOWS.len() } else { self.window + 1 });
        // Draws under a metric that was far off had not mixed.
        if self.is_closing() || refit.change > 1.0 || !was_taken {
            (self.points, self.gradients) = Default::default();
        } else if self.points.first().is_some_and(|x| 2 * self.points.len() > room(x.len())) {
            self.points = std::mem::take(&mut self.points).into_iter().step_by(2).collect();
            self.gradients.clear();
        }
    }
}
