//! Maximum likelihood by Newton's method, in coordinates that each step makes rounder.
//!
//! The function's own coordinates are those in which the priors are standard normal. A direction in
//! which the curvature is nothing beside theirs is one of which the data say nothing.

use mixwell_numerics::Dense;
use mixwell_numerics::singular_vectors;

const MOST_STEPS: usize = 60;
/// The gain, of a further step, at which the search ends.
const SETTLED: f64 = 1e-8;
/// The precision that keeps an estimate finite when the data do not.
pub(super) const RIDGE: f64 = 1e-8;
/// The variance above which a direction is taken to be unbounded.
const UNBOUNDED: f64 = 1e5;

/// The best point, and the normal approximation there.
pub(super) struct Summit {
    pub point: Vec<f64>,
    /// Independent standard deviations: the covariance is the sum of their outer products.
    pub deviations: Vec<Vec<f64>>,
    /// Orthonormal directions that the data do not bound. They are taken out of the other two.
    pub unbounded: Vec<Vec<f64>>,
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn moved(from: &[f64], by: f64, along: &[f64]) -> Vec<f64> {
    from.iter().zip(along).map(|(from, along)| from + by * along).collect()
}

/// Climbs from the origin. `function` gives a log density and its gradient.
pub(super) fn climb(
    size: usize,
    mut function: impl FnMut(&[f64]) -> (f64, Vec<f64>),
) -> Option<Summit> {
    let axis = |i: usize| Vec::from_iter((0..size).map(|j| 0.03 * f64::from(i == j)));
    let (mut point, mut axes) = (vec![0.0; size], Vec::from_iter((0..size).map(axis)));
    let (mut height, mut slope) = function(&point);
    height.is_finite().then_some(())?;
    for _ in 0..MOST_STEPS {
        let bend = |axis: &Vec<f64>| {
            let step = f64::min(1e-4, 1e-2 / dot(axis, axis).sqrt());
            let change = moved(&slope, -1.0, &function(&moved(&point, step, axis)).1);
            Vec::from_iter(axes.iter().map(|other| dot(other, &change) / step))
        };
        let curvature: Vec<Vec<f64>> = axes.iter().map(bend).collect();
        let is_concave = rounden(&mut axes, &curvature)?;
        let step =
            axes.iter().fold(vec![0.0; size], |sum, axis| moved(&sum, dot(axis, &slope), axis));
        let gain = dot(&step, &slope);
        if gain < SETTLED && is_concave {
            return summit(point, axes);
        }
        let mut best: Option<(f64, f64, Vec<f64>)> = None;
        // Lengthen the step while that helps, or else shorten it until it does.
        for factor in [2.0, 0.25] {
            let lengths = std::iter::successors(Some(1.0), |length| Some(length * factor));
            for length in lengths.skip(usize::from(factor < 1.0)).take(20) {
                let (higher, slope) = function(&moved(&point, length, &step));
                let is_better = higher > best.as_ref().map_or(height, |it| it.1)
                    && dot(&slope, &slope).is_finite();
                if is_better {
                    best = Some((length, higher, slope));
                }
                if is_better != (factor > 1.0) {
                    break;
                }
            }
            if best.is_some() {
                break;
            }
        }
        let Some(best) = best else { return summit(point, axes).filter(|_| gain < 1e-3) };
        (point, height, slope) = (moved(&point, best.0, &step), best.1, best.2);
    }
    None
}

/// Mixes `axes` so that the `curvature` along them becomes the identity. Says whether it was positive.
fn rounden(axes: &mut [Vec<f64>], curvature: &[Vec<f64>]) -> Option<bool> {
    let size = axes.len();
    let entry = |i: usize, j: usize| 0.5 * (curvature[i][j] + curvature[j][i]);
    let dampings = [0.0].into_iter().chain((-6..=12).map(|power| 10f64.powi(power)));
    let damped = |damping: f64| {
        let damped =
            |i, j| entry(i, j) + if i == j { damping * (1.0 + entry(i, i).abs()) } else { 0.0 };
        Some((damping, cholesky(size, damped)?))
    };
    let (damping, factor) = dampings.filter_map(damped).next()?;
    for (i, row) in factor.iter().enumerate() {
        let rest = (0..i).fold(axes[i].clone(), |rest, j| moved(&rest, -row[j], &axes[j]));
        axes[i] = rest.iter().map(|x| x / row[i]).collect();
    }
    Some(damping == 0.0)
}

/// The rows of the lower factor, each as far as the diagonal, if the matrix is positive definite.
pub(super) fn cholesky(size: usize, entry: impl Fn(usize, usize) -> f64) -> Option<Vec<Vec<f64>>> {
    let mut rows: Vec<Vec<f64>> = Vec::new();
    for i in 0..size {
        let mut row = Vec::with_capacity(i + 1);
        rows.iter()
            .enumerate()
            .for_each(|(j, earlier)| row.push((entry(i, j) - dot(&row, earlier)) / earlier[j]));
        let pivot = entry(i, i) - dot(&row, &row);
        (pivot > 0.0 && pivot.is_finite()).then_some(())?;
        row.push(pivot.sqrt());
        rows.push(row);
    }
    Some(rows)
}

fn summit(point: Vec<f64>, axes: Vec<Vec<f64>>) -> Option<Summit> {
    let mut unbounded = Vec::new();
    if axes.iter().map(|axis| dot(axis, axis)).sum::<f64>() > UNBOUNDED {
        let (_, lengths, directions) =
            singular_vectors(&Dense::from_fn(axes.len(), axes.len(), |i, j| axes[i][j]))?;
        let long = (0..lengths.len()).filter(|&k| lengths[k].powi(2) > UNBOUNDED);
        unbounded = long.map(|k| directions.row(k).to_vec()).collect();
    }
    let bounded = |vector: Vec<f64>| {
        unbounded.iter().fold(vector, |rest, it| moved(&rest, -dot(&rest, it), it))
    };
    Some(Summit {
        point: bounded(point),
        deviations: axes.into_iter().map(bounded).collect(),
        unbounded,
    })
}
