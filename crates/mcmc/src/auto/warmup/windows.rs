//! The windows of warm-up: when to refit the metric, to what, and when to stop.

use mixwell_numerics::Padded;
use serde::{Deserialize, Serialize};

use super::refit::Refit;
use crate::LogDensity;
use crate::auto::policy::warmup::{CLOSING, LONG_WINDOW, UNKEPT, WINDOWS, room, share};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Windows {
    /// The iterations that are left after this window, if the user fixed their number.
    budget: Option<usize>,
    /// Past the end of `WINDOWS` when closing.
    window: usize,
    walkers: usize,
    /// Each walker's iterations.
    len: usize,
    /// The draws since the metric last changed much.
    points: Vec<Vec<f64>>,
    /// The gradients at the first of them, which are found again after a resumption.
    #[serde(skip)]
    gradients: Vec<Padded>,
}

impl Windows {
    /// Starts at the given window.
    pub fn new(budget: Option<usize>, window: usize, walkers: usize) -> Self {
        let mut windows = Self { budget, walkers, ..Self::default() };
        windows.open(window);
        windows
    }

    /// The same window for one walker, with none of the others' draws.
    pub fn alone(&self) -> Self {
        Self::new(self.budget.map(|left| left + self.len), self.window, 1)
    }

    fn open(&mut self, window: usize) {
        let planned = WINDOWS.get(window).map(|&(len, ..)| len);
        (self.window, self.len) = match (self.budget, planned) {
            (None, len) => (window, share(len.unwrap_or(CLOSING), self.walkers)),
            // A window takes all that is left if the next would not fit.
            (Some(left), Some(len)) if left >= len + CLOSING => {
                let is_last = window + 1 == WINDOWS.len() || left < 3 * len + CLOSING;
                (window, if is_last { left - CLOSING } else { len })
            }
            (Some(left), _) => (WINDOWS.len(), left),
        };
        self.budget = self.budget.map(|left| left - self.len);
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_longest(&self) -> bool {
        self.window + 1 == WINDOWS.len()
    }

    pub fn is_closing(&self) -> bool {
        self.window >= WINDOWS.len()
    }

    /// One draw in so many is kept.
    fn stride(&self, dim: usize) -> usize {
        (2 * self.len * self.walkers).div_ceil(room(dim))
    }

    /// Whether a walker keeps the draw that it has after so many `iterations`. It keeps its last.
    pub fn keeps(&self, iterations: usize, dim: usize) -> bool {
        (self.len - iterations).is_multiple_of(self.stride(dim))
            && (self.window > 0 || iterations > share(UNKEPT, self.walkers))
    }

    /// Adds what a walker kept, and gives the place of the last among all the draws.
    pub fn take_in(&mut self, points: Vec<Vec<f64>>) -> usize {
        self.points.extend(points);
        self.points.len() - 1
    }

    /// The draws to refit to, and their gradients. Until the draws are many enough to outlast it, the
    /// target first chooses its coordinates afresh.
    pub fn sample(&mut self, target: &mut dyn LogDensity) -> (&[Vec<f64>], &[Padded]) {
        let few = 2 * self.walkers * self.len.min(share(WINDOWS[1].0, self.walkers));
        if self.points.len() <= few && target.recentre(&mut self.points) {
            self.gradients.clear();
        }
        for x in &self.points[self.gradients.len()..] {
            let mut gradient = Padded::zeros(x.len());
            target.value_and_gradient(x, &mut gradient);
            self.gradients.push(gradient);
        }
        (&self.points, &self.gradients)
    }

    /// Each walker's draws in this window, if it is a long one and none was left out.
    pub fn long_stretches(&self) -> Option<Vec<&[Vec<f64>]>> {
        let count = self.len * self.walkers;
        let is_whole = self.stride(self.points.first()?.len()) == 1 && count >= LONG_WINDOW;
        let latest = self.points.get(self.points.len().checked_sub(count)?..)?;
        is_whole.then(|| latest.chunks(self.len).collect())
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
