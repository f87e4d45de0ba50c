//! The timetable of warm-up: when to refit the metric, and when to stop.

use serde::{Deserialize, Serialize};

use super::learn::Lesson;

/// For each window: its length, and the change in the metric, as the logarithm of a factor, that is
/// small enough for it to be the last.
const WINDOWS: [(usize, f64); 5] =
    [(30, 0.12), (60, 0.2), (120, 0.4), (240, 0.7), (480, f64::INFINITY)];

/// Iterations after the last window, for the step size to settle.
const CLOSING: usize = 40;

/// A window keeps about this many numbers at most, by thinning, but never fewer than `MIN_POINTS` draws.
const MAX_NUMBERS: usize = 200_000;
const MIN_POINTS: usize = 60;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Timetable {
    /// The iterations still to do, if the user fixed their number.
    budget: Option<usize>,
    /// Past the end of `WINDOWS` when closing.
    window: usize,
    len: usize,
    done: usize,
    points: Vec<Vec<f64>>,
}

/// What is due after an iteration.
pub(super) enum Due {
    Nothing,
    /// A refit to these points, after which [`Timetable::next_window`] must be called.
    Refit(Vec<Vec<f64>>),
    End,
}

impl Timetable {
    /// A timetable that starts at the given window.
    pub fn new(budget: Option<usize>, window: usize) -> Self {
        let mut timetable = Self { budget, window, len: 0, done: 0, points: Vec::new() };
        timetable.open(window);
        timetable
    }

    fn open(&mut self, window: usize) {
        let planned = WINDOWS.get(window).map(|&(len, _)| len);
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
        self.done = 0;
    }

    pub fn is_closing(&self) -> bool {
        self.window >= WINDOWS.len()
    }

    /// Counts an iteration that ended at `x`.
    pub fn record(&mut self, x: &[f64]) -> Due {
        self.done += 1;
        self.budget = self.budget.map(|left| left.saturating_sub(1));
        if self.is_closing() {
            return if self.done >= self.len { Due::End } else { Due::Nothing };
        }
        let room = (MAX_NUMBERS / x.len().max(1)).max(MIN_POINTS);
        // The first few draws may still be on their way in.
        if self.done.is_multiple_of(self.len.div_ceil(room)) && (self.window > 0 || self.done > 4) {
            self.points.push(x.to_vec());
        }
        if self.done == self.len {
            Due::Refit(std::mem::take(&mut self.points))
        } else {
            Due::Nothing
        }
    }

    pub fn next_window(&mut self, lesson: &Lesson) {
        let has_settled = self.budget.is_none() && lesson.change < WINDOWS[self.window].1;
        self.open(if has_settled { WINDOWS.len() } else { self.window + 1 });
    }
}
