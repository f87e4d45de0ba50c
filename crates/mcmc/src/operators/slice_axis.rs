//! Slice sampling along one axis: sections 4 and 6 of Neal (2003), "Slice sampling".

use rand::RngExt;

use super::Fault;
use super::mover::{Mover, Outcome};
use crate::{Interval, Shrinkage};

/// Unlimited stepping out gives up here, where the density is all but surely improper.
const MAX_STEPS_OUT: u32 = 10_000_000;

/// The slice through the current point along one axis.
#[derive(Clone, Copy)]
struct Line {
    axis: usize,
    origin: f64,
    energy: f64,
    /// The highest energy inside the slice.
    ceiling: f64,
    width: f64,
    /// An interval around `origin`.
    ends: [f64; 2],
    doubled: bool,
}

impl Mover<'_> {
    pub(super) fn slice_axis(
        &mut self,
        axis: usize,
        interval: Interval,
        shrinkage: Option<Shrinkage>,
    ) -> Result<Outcome, Fault> {
        let line = self.find_line(axis, interval)?;
        Ok(self.draw_from(&line, shrinkage))
    }

    /// Moves to the mirror image of the current point in the slice, whose ends are found by bisection.
    pub(super) fn slice_over(
        &mut self,
        axis: usize,
        interval: Interval,
        refinements: u32,
        refresh: f64,
    ) -> Result<Outcome, Fault> {
        let line = self.find_line(axis, interval)?;
        if self.state.rng.random::<f64>() < refresh {
            return Ok(self.draw_from(&line, None));
        }
        let [mut low, mut high] = line.ends;
        let mut width = if line.doubled { high - low } else { line.width };
        let mut left = refinements;
        // An interval that never grew may be far wider than the slice: halve it until it is not.
        if high - low <= 1.1 * width {
            while left > 0 {
                (width, left) = (width / 2.0, left - 1);
                let middle = (low + high) / 2.0;
                if self.is_inside(&line, middle) {
                    break;
                }
                *(if middle < line.origin { &mut low } else { &mut high }) = middle;
            }
        }
        let permitted = low..=high;
        for _ in 0..left {
            width /= 2.0;
            if !self.is_inside(&line, low + width) {
                low += width;
            }
            if !self.is_inside(&line, high - width) {
                high -= width;
            }
        }
        let mirror = low + high - line.origin;
        let energy = permitted.contains(&mirror).then(|| self.probe(&line, mirror));
        let energy = energy.filter(|&energy| self.admits(&line, mirror, energy));
        self.state.report.count(energy.is_some());
        Ok(match energy {
            Some(energy) => self.settle(&line, mirror, energy),
            None => {
                self.count_recomputation();
                Outcome::of(false)
            }
        })
    }

    fn find_line(&mut self, axis: usize, interval: Interval) -> Result<Line, Fault> {
        self.state.report.slices += 1;
        let (energy, ceiling) = self.open_slice();
        let (origin, width) = (self.state.position()[axis], self.scratch.widths[axis]);
        let low = origin - width * self.state.rng.random::<f64>();
        let doubled = matches!(interval, Interval::Doubling(_));
        let mut line =
            Line { axis, origin, energy, ceiling, width, ends: [low, low + width], doubled };
        match interval {
            // From a point of no density the slice is the whole support, and may have no end.
            _ if energy == f64::INFINITY => {}
            Interval::Doubling(limit) => self.double_out(&mut line, limit),
            Interval::Stepping(Some(limit)) => {
                let downwards = self.state.rng.random_range(0..limit);
                self.step_out(&mut line, 0, downwards);
                self.step_out(&mut line, 1, limit - 1 - downwards);
            }
            Interval::Stepping(None) => {
                if !(0..2).all(|side| self.step_out(&mut line, side, MAX_STEPS_OUT)) {
                    return Err(Fault(format!(
                        "the slice along coordinate {axis} is over {MAX_STEPS_OUT} steps wide: the \
                         density is improper, or the step size {width} is far too small"
                    )));
                }
            }
        }
        Ok(line)
    }

    /// Moves one end outwards by at most `steps` widths. Says whether it got out of the slice.
    fn step_out(&mut self, line: &mut Line, side: usize, steps: u32) -> bool {
        for _ in 0..steps {
            if !self.is_inside(line, line.ends[side]) {
                return true;
            }
            line.ends[side] += if side == 0 { -line.width } else { line.width };
        }
        false
    }

    fn double_out(&mut self, line: &mut Line, intervals: u32) {
        let mut inside = line.ends.map(|end| self.is_inside(line, end));
        for _ in 1..intervals {
            let length = line.ends[1] - line.ends[0];
            if inside == [false; 2] || !(4.0 * length).is_finite() {
                break;
            }
            let side = usize::from(self.state.rng.random::<bool>());
            line.ends[side] += if side == 0 { -length } else { length };
            inside[side] = self.is_inside(line, line.ends[side]);
        }
    }

    /// Whether `x` is in the slice and, after doubling, would have led to the same interval.
    fn admits(&mut self, line: &Line, x: f64, energy: f64) -> bool {
        if energy > line.ceiling || !line.doubled {
            return energy <= line.ceiling;
        }
        let (mut ends, mut parted) = (line.ends, false);
        while ends[1] - ends[0] > 1.1 * line.width {
            let middle = (ends[0] + ends[1]) / 2.0;
            if ends.contains(&middle) {
                break;
            }
            parted |= (line.origin < middle) != (x < middle);
            let side = usize::from(x < middle);
            ends[side] = middle;
            if parted && !self.is_inside(line, middle) && !self.is_inside(line, ends[1 - side]) {
                return false;
            }
        }
        if parted {
            self.count_recomputation();
        }
        true
    }

    /// Draws uniformly from the interval, shrinking it, until a point is admitted.
    fn draw_from(&mut self, line: &Line, shrinkage: Option<Shrinkage>) -> Outcome {
        // With no shrinkage a narrow slice could take for ever. Stopping at a fixed count is exact.
        const MAX_TRIALS: u32 = 1_000_000;
        let [mut low, mut high] = line.ends;
        for _ in 0..MAX_TRIALS {
            let x = low + (high - low) * self.state.rng.random::<f64>();
            let energy = self.probe(line, x);
            if self.admits(line, x, energy) {
                return self.settle(line, x, energy);
            }
            if x == line.origin || !x.is_finite() || line.energy == f64::INFINITY {
                break;
            }
            if shrinkage.is_none_or(|shrinkage| shrinkage.to_rejected) {
                *(if x < line.origin { &mut low } else { &mut high }) = x;
            }
            if let Some(Shrinkage { parts: parts @ 2.., threshold, .. }) = shrinkage
                && energy > line.ceiling + threshold
            {
                let part = (high - low) / f64::from(parts);
                low += part * ((line.origin - low) / part).floor().min(f64::from(parts - 1));
                high = low + part;
            }
        }
        Outcome::of(false)
    }

    fn settle(&mut self, line: &Line, x: f64, energy: f64) -> Outcome {
        self.state.phase.point.move_to(line.axis, x, energy);
        self.spend(energy - line.energy);
        Outcome::scored(true, (x - line.origin).abs() > line.width / 4.0)
    }

    fn is_inside(&mut self, line: &Line, x: f64) -> bool {
        self.probe(line, x) <= line.ceiling
    }

    fn probe(&mut self, line: &Line, x: f64) -> f64 {
        self.state.report.slice_evaluations += 1;
        self.state.phase.point.energy_with(&mut self.landscape, line.axis, x)
    }

    /// The customary count of evaluations includes finding the current energy again at these places.
    /// We have kept it, but count as others do so that the figures can be compared.
    fn count_recomputation(&mut self) {
        self.state.report.slice_evaluations += 1;
    }
}
