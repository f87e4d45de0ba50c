//! The timetable of warm-up: when to refit the metric, to what, and when to stop.

use mixwell_numerics::Padded;
use serde::{Deserialize, Serialize};

use super::learn::Lesson;
use crate::LogDensity;

/// For each window: its length, then the change in the metric (as the logarithm of a factor) and the
/// misfit to a normal that are small enough for it to be the last.
const WINDOWS: [(usize, f64, f64); 5] = [
    (30, 0.15, 0.1),
    (60, 0.2, 0.1),
    (120, 0.3, 0.5),
    (240, 0.7, f64::MAX),
    (480, f64::MAX, f64::MAX),
];

/// Iterations after the last window, for the step size to settle.
const CLOSING: usize = 25;

/// About this many numbers are kept at most, by thinning, but never fewer than `MIN_POINTS` draws.
const MAX_NUMBERS: usize = 200_000;
const MIN_POINTS: usize = 80;

/// How many points like `x` may be kept. A window may fill half of that.
fn room(x: &[f64]) -> usize {
    (MAX_NUMBERS / x.len().max(1)).max(MIN_POINTS)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Timetable {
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
pub(super) enum Due {
    Nothing,
    /// A refit, after which [`Timetable::next_window`] must be called.
    Refit,
    End,
}

impl Timetable {
    /// A timetable that starts at the given window.
    pub fn new(budget: Option<usize>, window: usize) -> Self {
        let mut timetable = Self {
            budget,
            window,
            len: 0,
            done: 0,
            spent: 0,
            points: Vec::new(),
            gradients: Vec::new(),
        };
        timetable.open(window);
        timetable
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

    fn is_closing(&self) -> bool {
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

        let is_kept = (self.len - self.done).is_multiple_of((2 * self.len).div_ceil(room(x)));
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

    /// Moves on after a refit, which may not have been taken up.
    pub fn next_window(&mut self, lesson: &Lesson, was_taken: bool) {
        let (_, change, misfit) = WINDOWS[self.window];
        let has_settled =
            self.budget.is_none() && lesson.change < change && lesson.misfit.worst < misfit;
        self.open(if has_settled { WINDOWS.len() } else { self.window + 1 });
        // Draws under a metric that was far off had not mixed.
        if self.is_closing() || lesson.change > 1.0 || !was_taken {
            (self.points, self.gradients) = Default::default();
        } else if self.points.first().is_some_and(|x| 2 * self.points.len() > room(x)) {
            self.points = std::mem::take(&mut self.points).into_iter().step_by(2).collect();
            self.gradients.clear();
        }
    }
}
