//! A first metric, from how the gradient changes around one point.
//!
//! Differences are taken over about a standard deviation. That sees through kinks, such as a Laplace
//! prior's, and needs no step size for rounding error.

use mixwell_numerics::{Dense, Padded, extreme_eigenpairs};

use crate::auto::geometry::{Metric, Workspace, fill_normal};
use crate::auto::warmup::stretch_significant;
use crate::{ChainRng, LogDensity};

/// The most that one measurement may change a scale by.
const TRUST: f64 = 100.0;

/// A direction that is to be widened by more than this is first measured by itself.
const CHECKED: f64 = 1.5;

/// Adjusts `scale` until a random step of that size from `x` changes each scaled component of the
/// gradient by about 1. For a normal target with independent coordinates, that is their sd.
pub fn equilibrate(target: &mut dyn LogDensity, x: &[f64], scale: &mut [f64], rng: &mut ChainRng) {
    let dim = x.len();
    let (mut base, mut gradient, mut moved) = (vec![0.0; dim], vec![0.0; dim], vec![0.0; dim]);
    let height = target.value_and_gradient(x, &mut base);
    // Between a plain and a wall the scale overshoots both ways, so each reversal halves its reach.
    let mut moves = vec![(0.0f64, TRUST.ln()); dim];
    for _ in 0..16 {
        // One coordinate at a time is exact; random steps take fewer gradients in many dimensions.
        let probes = dim.min(8);
        let (mut squares, mut used) = (vec![0.0; dim], 0.0);
        for probe in 0..probes {
            if probes == dim {
                // Downhill, the gradient of a Laplace density would never change.
                moved.fill(0.0);
                moved[probe] = (dim as f64).sqrt().copysign(base[probe]);
            } else {
                moved
                    .iter_mut()
                    .for_each(|step| *step = if rand::RngExt::random(rng) { 1.0 } else { -1.0 });
            }
            moved
                .iter_mut()
                .zip(x.iter().zip(&*scale))
                .for_each(|(step, (x, scale))| *step = x + *step * scale);
            let value = target.value_and_gradient(&moved, &mut gradient);
            if value.is_finite() && gradient.iter().all(|g| g.abs() < 1e150) {
                (0..dim).for_each(|i| squares[i] += ((gradient[i] - base[i]) * scale[i]).powi(2));
                used += 1.0;
                if probes == dim {
                    // A step right off a spike can find the same gradient, but not the same height.
                    let fall = height + base[probe] * (moved[probe] - x[probe]) - value;
                    squares[probe] = squares[probe].max((2.0 * fall.max(0.0)).powi(2) / dim as f64);
                }
            } else if probes == dim {
                squares[probe] = f64::INFINITY;
            }
        }
        let mut worst: f64 = 0.0;
        let coordinates = scale.iter_mut().zip(squares).zip(&base).zip(&mut moves);
        for (((scale, square), slope), (last, reach)) in coordinates {
            let mut wanted = if used > 0.0 { -0.25 * (square / used).ln() } else { -2.0 };
            // A straight slope has no width, and its scale would grow without end.
            if wanted > TRUST.ln() {
                wanted = wanted.min((TRUST / (slope * *scale).abs()).ln().max(0.0));
            }
            if wanted * *last < 0.0 && last.abs() > 1.0 {
                *reach = 0.5 * last.abs();
            }
            *last = wanted.clamp(-*reach, *reach);
            *scale = (*scale * last.exp()).clamp(1e-100, 1e100);
            worst = worst.max(last.abs());
        }
        if worst < 0.8 {
            return;
        }
    }
}

/// Gives the whitened curvature times a direction, from gradients at about `reach` along it to each side.
fn curvature_along<'a>(
    target: &'a mut dyn LogDensity,
    metric: &'a Metric,
    work: &'a mut Workspace,
) -> impl FnMut(&Padded, f64, &mut Padded) + 'a {
    let [mut ahead, mut behind, mut fall, mut other] =
        [(); 4].map(|()| Padded::zeros(metric.dim()));
    move |direction, reach, out| {
        let reaches = |&share: &f64| {
            let step = share * reach;
            for (side, step) in [(&mut ahead, step), (&mut behind, -step)] {
                out.iter_mut().zip(direction.iter()).for_each(|(y, u)| *y = step * u);
                metric.position(out, side, &mut work.scratch);
            }
            let values = target.pair([&ahead, &behind], [&mut other, &mut fall]);
            fall.iter_mut()
                .zip(other.iter())
                .for_each(|(g, other)| *g = (*g - other) / (2.0 * step));
            (values[0] + values[1] + fall.dot(&fall)).is_finite()
        };
        match [1.0, 0.1, 1e-2, 1e-4].iter().any(reaches) {
            true => metric.whiten_gradient(&fall, out, &mut work.scratch),
            false => out.fill(f64::NAN),
        }
    }
}

/// Makes the target's curvature at the metric's centre 1 in every direction, by a factorisation. The metric must be
/// roughly right already.
pub fn flatten_whole(
    target: &mut dyn LogDensity,
    metric: &mut Metric,
    work: &mut Workspace,
    is_stopped: &mut dyn FnMut() -> bool,
) {
    let dim = metric.dim();
    let (mut curve, mut rows) = (curvature_along(target, metric, work), Dense::zeros(0, dim));
    let mut out = Padded::zeros(dim);
    for at in 0..dim {
        if is_stopped() {
            return;
        }
        curve(&(0..dim).map(|j| f64::from(j == at)).collect(), 1.0, &mut out);
        rows.push_row(&out);
    }
    drop(curve);
    metric.divide_by(Dense::from_fn(dim, dim, |i, j| 0.5 * (rows.row(i)[j] + rows.row(j)[i])));
}

/// Stretches the metric so that the target's curvature at its centre is 1 in up to so many
/// `directions`, the extreme ones first. Returns the largest change, as the absolute logarithm of a factor.
pub fn flatten(
    target: &mut dyn LogDensity,
    metric: &mut Metric,
    directions: usize,
    work: &mut Workspace,
    rng: &mut ChainRng,
) -> f64 {
    let (dim, cost) = (metric.dim(), target.cost());
    let mut curve = curvature_along(target, metric, work);
    let Some((curvatures, directions)) = extreme_eigenpairs(
        dim,
        directions.min(dim),
        |v, out| curve(v, 1.0, out),
        |v| fill_normal(v, rng),
    ) else {
        return 0.0;
    };
    let factor = |curvature: f64| curvature.abs().sqrt().recip().clamp(1.0 / TRUST, TRUST);
    let mut factors: Vec<f64> = curvatures.into_iter().map(factor).collect();
    // Differences across kinks and bends add up to no matrix, and can make any direction look flat.
    let mut out = Padded::zeros(dim);
    for (k, own) in factors.iter_mut().enumerate().filter(|(_, own)| **own > CHECKED) {
        let direction = directions.row(k).into();
        curve(&direction, *own, &mut out);
        *own = own.min(factor(out.dot(&direction)).max(1.0));
    }
    drop(curve);
    stretch_significant(metric, &directions, &factors, cost)
}
