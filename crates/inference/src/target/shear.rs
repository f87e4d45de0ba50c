//! Coordinates in which a bent ridge is straight.
//!
//! Where the data fix a sum of two positive parameters, or a ratio such as `V / (K + x)`, the ridge in their
//! logarithms is two straight arms and a bend. A chain enters the narrow arm seldom, and then stays. So the
//! other coordinates are shifted by a softplus of one, which keeps volume whatever its shape.

use mixwell_mcmc::LogDensity;
use mixwell_stats::{mean, sd};
use nalgebra::{DMatrix, DVector};

/// Each coordinate's ridge takes some 30 gradients to follow.
pub(super) const MOST_COORDINATES: usize = 12;
/// The draws that show where the posterior is, and how wide.
const LEAST_DRAWS: usize = 20;
/// A ridge is followed until the log density has fallen this far, in steps that grow by a factor.
const DEPTH: f64 = 10.0;
const MOST_STEPS: i32 = 9;
const GROWTH: f64 = 1.25;
/// A bend must take this much from the ridge's mean squared distance from a line, in standard deviations
/// across it, and leave no more than this, or a quarter.
const LEAST_GAIN: f64 = 1.0;
const MOST_LEFT: f64 = 4.0;
const REFINEMENTS: i32 = 16;
/// The points of the ridge that must lie on each side of it.
const LEAST_ARM: usize = 2;
/// In the leader's standard deviations, the width of a sharp bend and the distance of a far one.
const SHARP: f64 = 0.2;
const FAR: f64 = 2.0;

/// Its knobs are none while one is sought, and a zero if none is needed. Otherwise they are the coordinate
/// that leads, the bend's place and width in that, where it is level, and then each coordinate's shift.
#[derive(Default)]
pub(super) struct Shear {
    pub knobs: Vec<f64>,
}

/// A softplus less its tangent at `level`, and the slope of that.
fn bend([place, width, level]: [f64; 3], x: f64) -> [f64; 2] {
    let curve = |x: f64| {
        let score = (x - place) / width;
        [score.max(0.0) + (-score.abs()).exp().ln_1p(), 1.0 / (width * (1.0 + (-score).exp()))]
    };
    let ([value, slope], [base, tilt]) = (curve(x), curve(level));
    [value - base - tilt * (x - level), slope - tilt]
}

impl Shear {
    /// The leading coordinate, the bend and the shifts.
    fn parts(&self) -> Option<(usize, [f64; 3], &[f64])> {
        let (&[leader, place, width, level], shifts) = self.knobs.split_first_chunk()?;
        (width > 0.0).then_some((leader as usize, [place, width, level], shifts))
    }

    pub fn is_straight(&self) -> bool {
        self.parts().is_none()
    }

    /// The plain coordinates of `z`, unless they are its own.
    #[inline]
    pub fn plain(&self, z: &[f64]) -> Option<Vec<f64>> {
        let (leader, shape, shifts) = self.parts()?;
        let [value, _] = bend(shape, z[leader]);
        Some(z.iter().zip(shifts).map(|(z, shift)| z + shift * value).collect())
    }

    /// Shears those coordinates of `x` that are plain.
    pub fn impose(&self, is_plain: impl Fn(usize) -> bool, x: &mut [f64]) {
        let Some((leader, shape, shifts)) = self.parts() else { return };
        let [value, _] = bend(shape, x[leader]);
        (0..x.len()).filter(|&at| is_plain(at)).for_each(|at| x[at] -= shifts[at] * value);
    }

    /// Turns a gradient in the plain coordinates into one at `z`.
    #[inline]
    pub fn pull_back(&self, z: &[f64], gradient: &mut [f64]) {
        let Some((leader, shape, shifts)) = self.parts() else { return };
        let along: f64 = gradient.iter().zip(shifts).map(|(slope, shift)| slope * shift).sum();
        gradient[leader] += along * bend(shape, z[leader])[1];
    }

    pub fn is_due(&self, draws: usize) -> bool {
        self.knobs.is_empty() && draws >= LEAST_DRAWS
    }

    /// Follows each coordinate's ridge out from among some `draws`, and straightens the most bent.
    pub fn find(target: &mut dyn LogDensity, draws: &[Vec<f64>]) -> Self {
        let dim = target.dim();
        let columns =
            Vec::from_iter((0..dim).map(|at| Vec::from_iter(draws.iter().map(|x| x[at]))));
        let centre = DVector::from_iterator(dim, columns.iter().map(|it| mean(it)));
        let widths = Vec::from_iter(columns.iter().map(|it| sd(it)));
        let slope = evaluate(target, &centre).1;
        let falls = Vec::from_iter(widths.iter().enumerate().map(|(at, width)| {
            let mut x = centre.clone();
            x[at] += 1e-3 * width;
            (&slope - evaluate(target, &x).1) / (1e-3 * width)
        }));
        let curvature = DMatrix::from_columns(&falls).symmetric_part();
        let follow = |leader| Ridge::follow(target, (&centre, &curvature), leader, widths[leader]);
        let ridges = Vec::from_iter((0..dim).filter_map(follow));
        if !ridges.is_empty() && ridges.iter().all(|it| it.crookedness().1 <= LEAST_GAIN) {
            return Self { knobs: vec![0.0] };
        }
        // Failing a bend that fits, later draws may show one.
        let best = ridges.iter().filter_map(Ridge::bend).max_by(|a, b| a.0.total_cmp(&b.0));
        Self { knobs: best.map_or_else(Vec::new, |it| it.1) }
    }
}

fn evaluate(target: &mut dyn LogDensity, x: &DVector<f64>) -> (f64, DVector<f64>) {
    let mut gradient = DVector::zeros(x.len());
    (target.value_and_gradient(x.as_slice(), gradient.as_mut_slice()), gradient)
}

/// The highest points at several values of one coordinate.
struct Ridge {
    leader: usize,
    width: f64,
    /// The first is in the middle. A weight is the root of a mass, so that the tails count.
    points: Vec<DVector<f64>>,
    weights: Vec<f64>,
    /// The curvature across it, with 1 for the leader.
    across: DMatrix<f64>,
}

impl Ridge {
    fn follow(
        target: &mut dyn LogDensity,
        (centre, curvature): (&DVector<f64>, &DMatrix<f64>),
        leader: usize,
        width: f64,
    ) -> Option<Self> {
        let mut across = curvature.clone();
        across.fill_row(leader, 0.0);
        across.fill_column(leader, 0.0);
        across[(leader, leader)] = 1.0;
        let factor = across.clone().cholesky()?;
        let uphill = |mut gradient: DVector<f64>| {
            gradient[leader] = 0.0;
            factor.solve(&gradient)
        };
        // Newton's steps, whose lengths a secant corrects. The height is that of the last parabola's top.
        let mut climb = |mut x: DVector<f64>| {
            let (mut height, mut gradient) = evaluate(target, &x);
            for _ in 0..3 {
                let step = uphill(gradient.clone());
                let rise = gradient.dot(&step);
                if !(height.is_finite() && rise > 0.02) {
                    break;
                }
                let (reached, there) = evaluate(target, &(&x + &step));
                reached.is_finite().then_some(())?;
                let length = (rise / (rise - there.dot(&step))).clamp(0.05, 2.0);
                x += length * step;
                (height, gradient) = (height + 0.5 * length * rise, gradient.lerp(&there, length));
            }
            (height + x.sum()).is_finite().then_some((x, height))
        };
        let (middle, top) = climb(centre.clone())?;
        let (mut points, mut weights) = (vec![middle.clone()], vec![1.0]);
        for side in [-1.0, 1.0] {
            let mut tangent = -uphill(curvature.column(leader).into());
            tangent[leader] = 1.0;
            let mut last = middle.clone();
            for length in (0..MOST_STEPS).map(|step| GROWTH.powi(step)) {
                let step = 0.7 * side * length * width;
                let Some((x, height)) =
                    climb(&last + step * &tangent).filter(|it| it.1 > top - DEPTH)
                else {
                    break;
                };
                (tangent, last) = ((&x - &last) / step, x.clone());
                points.push(x);
                weights.push(length * (0.5 * (height - top).min(DEPTH)).exp());
            }
        }
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|it| *it /= total);
        (points.len() > 5).then_some(Self { leader, width, points, weights, across })
    }

    /// What a weighted line in the leader leaves of `values`, times the weights' roots.
    fn departures(&self, values: impl Fn(&DVector<f64>) -> f64) -> DVector<f64> {
        let rooted = |of: &dyn Fn(&DVector<f64>) -> f64| {
            let each =
                self.points.iter().zip(&self.weights).map(|(x, weight)| weight.sqrt() * of(x));
            DVector::from_iterator(self.points.len(), each)
        };
        let without = |all: DVector<f64>, unit: &DVector<f64>| &all - unit * unit.dot(&all);
        let level = rooted(&|_| 1.0);
        let line = without(rooted(&|x| x[self.leader]), &level).normalize();
        without(without(rooted(&values), &level), &line)
    }

    /// Each coordinate's departures from a line, and their mean square in standard deviations across it.
    fn crookedness(&self) -> (DMatrix<f64>, f64) {
        let each = (0..self.across.nrows()).map(|at| self.departures(|x| x[at]));
        let mut departures = DMatrix::from_columns(&Vec::from_iter(each));
        departures.fill_column(self.leader, 0.0);
        let total = (&departures * &self.across).dot(&departures);
        (departures, total)
    }

    /// The gain and the knobs of the bend that fits best, if it is worth making.
    fn bend(&self) -> Option<(f64, Vec<f64>)> {
        let (departures, total) = Some(self.crookedness()).filter(|it| it.1 > LEAST_GAIN)?;
        let (places, level) =
            (self.points.iter().map(|x| x[self.leader]), self.points[0][self.leader]);
        let shapes =
            places.flat_map(|it| [0.25, 0.5, 1.0].map(|size| [it, size * self.width, level]));
        let fit = |shape| {
            let own = self.departures(|x| bend(shape, x[self.leader])[0]);
            let shifts = departures.tr_mul(&own) / own.norm_squared();
            let gain = own.norm_squared() * shifts.dot(&(&self.across * &shifts));
            (gain.max(0.0), shape, shifts)
        };
        let by_gain = |a: &(f64, _, _), b: &(f64, _, _)| a.0.total_cmp(&b.0);
        let mut best = shapes.map(fit).max_by(by_gain)?;
        // A thin ridge needs its bend to within its own width.
        for reach in (0..REFINEMENTS).map(|round| 0.5 * 0.8f64.powi(round)) {
            let [place, width, _] = best.1;
            let moves = [-reach, 0.0, reach];
            let near = moves.map(|a| moves.map(|b| [place + a * width, width * b.exp(), level]));
            best = near.as_flattened().iter().copied().map(fit).max_by(by_gain)?;
        }
        let (gain, shape, shifts) = best;
        // A bend at the very end says nothing of the arm beyond it.
        let has_arm = |side: f64| {
            self.points.iter().filter(|x| side * (x[self.leader] - shape[0]) > 0.0).count()
                >= LEAST_ARM
        };
        // Nor does a sharp one far out: that arm runs across the leader, so another coordinate must lead.
        let is_corner =
            shape[1] < SHARP * self.width && (shape[0] - level).abs() > FAR * self.width;
        (!is_corner
            && has_arm(-1.0)
            && has_arm(1.0)
            && gain > LEAST_GAIN
            && total - gain < MOST_LEFT.min(total / 4.0))
        .then_some(())?;
        Some((gain, [&[self.leader as f64], &shape[..], shifts.as_slice()].concat()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A thin ridge that is level on the left, and then rises by `slope`.
    fn ridge(place: f64, width: f64, slope: f64) -> Ridge {
        let leads = [0.0, -3.0, -2.0, -1.0, 1.0, 2.0, 2.5, 3.0, 3.2, 3.4];
        let point = |x: f64| {
            DVector::from_vec(vec![x, slope * width * ((x - place) / width).exp().ln_1p()])
        };
        let (points, weights) = (leads.map(point).into(), vec![0.1; 10]);
        let across = DMatrix::from_diagonal(&DVector::from_vec(vec![1.0, 100.0]));
        Ridge { leader: 0, width: 1.0, points, weights, across }
    }

    #[test]
    fn a_sharp_corner_far_out_is_left_to_another_leader() {
        for (place, width) in [(1.0, 0.1), (2.5, 0.5)] {
            let (_, knobs) = ridge(place, width, 5.0).bend().unwrap();
            assert!((knobs[1] - place).abs() < 0.1, "{knobs:?}");
        }
        assert_eq!(ridge(2.5, 0.1, 5.0).bend(), None);
    }
}
