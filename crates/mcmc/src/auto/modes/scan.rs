//! Scans along one coordinate at a time, far out to both sides of an optimum.
//!
//! A value costs a hundredth of an ascent, so a scan can look where starts are too few to land: past
//! a plateau, at the data's own numbers, or at each of a thousand frequencies.

use super::ascent::{Optimum, Start};
use super::starts::ranking;
use super::workers::Worker;
use crate::LogDensity;
use crate::auto::policy::search::{Budget, WAVE};

/// A peak must stand this far above the dips on both sides of it, in log density.
const PROMINENCE: f64 = 0.3;

/// A peak this far above the side of an optimum is more than that optimum's own top.
const TIP: f64 = 4.0;

/// A line with this many peaks may have more between its points.
const RUGGED: usize = 4;

/// The log density along one coordinate, in order of that coordinate.
struct Line<'a> {
    target: &'a mut dyn LogDensity,
    x: Vec<f64>,
    along: usize,
    points: Vec<(f64, f64)>,
}

/// Starts at the highest peaks on the lines through one side of `from`, and whether any line was
/// rugged. The side is used since the point itself may hide a coordinate, as an amplitude of zero does.
pub fn scan(worker: &mut Worker, from: &Optimum, budget: &Budget) -> (Vec<Start>, bool) {
    let (order, rng) = (ranking(worker.target), &mut worker.rng);
    let data: Vec<f64> = worker
        .target
        .hints()
        .map_or_else(Vec::new, |hints| (0..12).map(|_| hints.datum(rng)).collect());
    let target = worker.target.cheapest();
    target.set_knobs(&from.knobs);
    let x: Vec<f64> = from.x.iter().zip(from.offset()).map(|(x, offset)| x + offset).collect();
    let (mut found, mut refinements) = (Vec::new(), budget.refinements);
    for &along in &order[..budget.scanned] {
        let mut line = Line { target, x: x.clone(), along, points: Vec::new() };
        line.extend(grid(from.x[along], from.scale[along], &data));
        if line.peaks().len() >= RUGGED {
            line.refine(&mut refinements, worker.is_stopped);
        }
        // The optimum's own peak is no news, unless it has a narrow tip that the ascent stepped over.
        let (own, tip) = (line.uphill_of(x[along]), line.value(x[along]) + TIP);
        let others =
            line.peaks().into_iter().filter(|&peak| peak != own || line.points[peak].1 > tip);
        found.extend(others.map(|peak| (along, line.points[peak])));
        if (worker.is_stopped)() {
            break;
        }
    }
    found.sort_by(|(_, a), (_, b)| b.1.total_cmp(&a.1));
    let start = |(along, (place, _)): (usize, (f64, f64))| {
        let mut x = x.clone();
        x[along] = place;
        Start::Exact { knobs: from.knobs.clone(), x, scale: Some(from.scale.clone()) }
    };
    (found.into_iter().take(2 * WAVE).map(start).collect(), refinements < budget.refinements)
}

/// Places that are close together near `centre` and where a logarithm may be, and thin out beyond.
fn grid(centre: f64, scale: f64, data: &[f64]) -> Vec<f64> {
    let series =
        |first: f64, ratio: f64, count: i32| (0..count).map(move |k| first * ratio.powi(k));
    let sizes =
        [0.4, 0.9, 1.4].into_iter().chain(series(2.0, 1.27, 13)).chain(series(60.0, 3.0, 9));
    let near = series(2.0 * scale, 2.0, 6).flat_map(|step| [centre - step, centre + step]);
    let data = data.iter().flat_map(|&datum| [datum, datum.abs().ln()]);
    sizes.flat_map(|size| [-size, size]).chain([0.0, centre]).chain(near).chain(data).collect()
}

impl Line<'_> {
    fn value(&mut self, place: f64) -> f64 {
        self.x[self.along] = place;
        self.target.value(&self.x)
    }

    fn extend(&mut self, mut places: Vec<f64>) {
        places.retain(|place| place.is_finite());
        places.sort_by(f64::total_cmp);
        places.dedup();
        self.points = places.into_iter().map(|place| (place, self.value(place))).collect();
    }

    /// The places in `points` of the prominent local maxima.
    fn peaks(&self) -> Vec<usize> {
        let (mut peaks, mut dip, mut top) = (Vec::new(), f64::INFINITY, None::<usize>);
        for (at, &(_, value)) in self.points.iter().enumerate() {
            // Rounding makes ripples on a value that is large enough.
            let step = PROMINENCE + 1e-9 * value.abs().min(1e300);
            match top {
                Some(peak) if value < self.points[peak].1 - step => {
                    peaks.push(peak);
                    (top, dip) = (None, value);
                }
                Some(peak) if value <= self.points[peak].1 => {}
                Some(_) => top = Some(at),
                None if value > dip + step => top = Some(at),
                None => dip = dip.min(value),
            }
        }
        peaks
    }

    /// The place in `points` that is reached by going uphill from `place`.
    fn uphill_of(&self, place: f64) -> usize {
        let last = self.points.len() - 1;
        let mut at = self.points.partition_point(|point| point.0 < place).min(last);
        let higher = |at: usize| {
            let best = [at.saturating_sub(1), (at + 1).min(last)]
                .into_iter()
                .max_by(|&a, &b| self.points[a].1.total_cmp(&self.points[b].1));
            best.filter(|&best| self.points[best].1 > self.points[at].1)
        };
        while let Some(next) = higher(at) {
            at = next;
        }
        at
    }

    /// Halves the gaps, widest first, until the line is smooth between its points wherever it is about
    /// as high as its peaks.
    fn refine(&mut self, budget: &mut usize, is_stopped: &mut dyn FnMut() -> bool) {
        let fall = |&peak: &usize| {
            let [before, own, after] = [peak - 1, peak, peak + 1].map(|at| self.points[at].1);
            (own, own - before.max(after))
        };
        let mut peaks: Vec<(f64, f64)> = self.peaks().iter().map(fall).collect();
        peaks.sort_by(|a, b| b.0.total_cmp(&a.0));
        // The highest may be far above the ripples among which its rivals stand.
        let ripple = peaks[1..RUGGED].iter().map(|peak| peak.1).fold(f64::INFINITY, f64::min);
        let floor = peaks[RUGGED - 1].0 - 5.0 - 3.0 * ripple;
        // A midpoint can be in line by luck, so a gap is left only when its parent's was too.
        let mut gaps: std::collections::VecDeque<_> =
            self.points.windows(2).map(|pair| (pair[0], pair[1], 0)).collect();
        while let Some((left, right, smooth)) = gaps.pop_front().filter(|_| *budget > 0) {
            let place = left.0 + 0.47 * (right.0 - left.0);
            if left.1.max(right.1) < floor || place <= left.0 {
                continue;
            }
            let middle = (place, self.value(place));
            self.points.push(middle);
            *budget -= 1;
            let is_in_line =
                (middle.1 - 0.53 * left.1 - 0.47 * right.1).abs() < 0.25 + 0.1 * ripple;
            let smooth = if is_in_line { smooth + 1 } else { 0 };
            if smooth < 2 {
                gaps.extend([(left, middle, smooth), (middle, right, smooth)]);
            }
            if budget.is_multiple_of(64) && is_stopped() {
                break;
            }
        }
        self.points.sort_by(|a, b| a.0.total_cmp(&b.0));
    }
}
