//! A better metric, from draws and their gradients.
//!
//! A direction is scaled by the fourth root of the ratio of its variance in the draws to its variance
//! in the gradients. That minimises the Fisher divergence from a standard normal (Seyboldt, Carlson
//! and Carpenter, arXiv:2603.18845). The sampling noise of the two variances cancels as far as the
//! target is normal, so a few dozen draws serve where variances alone need hundreds.

use mixwell_numerics::{Dense, Isa, Padded, extreme_eigenpairs};

use crate::ChainRng;
use crate::auto::geometry::{Metric, Misfit, Warp, Workspace, fill_normal};
use crate::auto::policy::warmup::{DRAWS_TO_WARP, is_rotated, least_stretch, telling_misfit};

/// The present metric counts as this many draws.
const PRIOR_DRAWS: f64 = 2.0;

/// How many directions are tried at each update.
const DIRECTIONS: usize = 32;

/// With this many draws for each coordinate, the same ones can propose a direction and measure it.
const DRAWS_EACH: usize = 5;

/// With fewer, directions are also sought among this many coordinates that fit worst. A factor there
/// whose logarithm is below the second is put down to chance.
const WORST: usize = 14;
const CHANCE: f64 = 0.3;

/// What a refit found.
pub struct Refit {
    /// The largest change, as the absolute logarithm of a factor.
    pub change: f64,
    pub misfit: Misfit,
}

/// Whitened draws and their gradients, a row each. A large one is most of warm-up's memory.
struct Sample {
    draws: Dense,
    gradients: Dense,
}

impl Sample {
    fn whiten(&mut self, raw: &[(&Vec<f64>, &Padded)], metric: &Metric, work: &mut Workspace) {
        let [mut point, mut whitened] = [(); 2].map(|()| Padded::zeros(metric.dim()));
        for (i, (x, gradient)) in raw.iter().enumerate() {
            metric.whiten_gradient(gradient, &mut whitened, &mut work.scratch);
            self.gradients.row_mut(i).copy_from_slice(&whitened);
            point.copy_from_slice(x);
            metric.whiten_into(&mut point, &mut whitened, &mut work.scratch);
            self.draws.row_mut(i).copy_from_slice(&whitened);
        }
    }

    /// For each coordinate under `metric`, the centred sums of squares of the draws and of the gradients.
    fn squares(
        &mut self,
        raw: &[(&Vec<f64>, &Padded)],
        metric: &Metric,
        work: &mut Workspace,
    ) -> Vec<(f64, f64)> {
        self.whiten(raw, metric, work);
        self.centre();
        column_squares(&self.draws).into_iter().zip(column_squares(&self.gradients)).collect()
    }

    /// Takes off and returns the means.
    fn centre(&mut self) -> [Padded; 2] {
        [&mut self.draws, &mut self.gradients].map(|rows| {
            let mut mean = Padded::zeros(rows.width());
            rows.combine(
                Isa::chosen(),
                &vec![1.0 / rows.height() as f64; rows.height()],
                mean.packs_mut(),
            );
            (0..rows.height()).for_each(|i| {
                rows.row_mut(i).iter_mut().zip(mean.iter()).for_each(|(x, m)| *x -= m)
            });
            mean
        })
    }
}

fn factor(draw_squares: f64, gradient_squares: f64) -> f64 {
    ((draw_squares + PRIOR_DRAWS) / (gradient_squares + PRIOR_DRAWS)).powf(0.25)
}

/// The Fisher divergence that the best scales would leave, summed over the draws, but for a constant.
fn divergence(squares: &[(f64, f64)]) -> f64 {
    squares.iter().map(|(draws, gradients)| 2.0 * (draws * gradients).sqrt()).sum()
}

fn column_squares(rows: &Dense) -> Vec<f64> {
    let mut squares = vec![0.0; rows.width()];
    (0..rows.height())
        .for_each(|i| squares.iter_mut().zip(rows.row(i)).for_each(|(sum, x)| *sum += x * x));
    squares
}

/// Fits the metric's scales, directions, centre and warp to draws and their gradients.
pub fn update(
    metric: &mut Metric,
    work: &mut Workspace,
    (points, gradients): (&[Vec<f64>], &[Padded]),
    gradient_cost: usize,
    rng: &mut ChainRng,
) -> Refit {
    let dim = metric.dim();
    let raw: Vec<_> = points.iter().zip(gradients).filter(|(_, g)| g.dot(g).is_finite()).collect();
    if raw.len() < 4 {
        return Refit { change: 0.0, misfit: Misfit { mean: 0.0, worst: f64::INFINITY } };
    }

    let rows = || Dense::zeros(raw.len(), dim);
    let mut sample = Sample { draws: rows(), gradients: rows() };
    let mut squares = sample.squares(&raw, metric, work);
    // Directions that were measured at one point may not hold across the posterior.
    if let Some(diagonal) = metric.without_directions() {
        let plain = sample.squares(&raw, &diagonal, work);
        if divergence(&plain) < divergence(&squares) {
            (*metric, squares) = (diagonal, plain);
        }
    }
    let factors: Vec<f64> =
        squares.iter().map(|&(draws, gradients)| factor(draws, gradients)).collect();
    metric.rescale(&factors);
    let mut change = factors.iter().fold(0.0, |worst: f64, f| worst.max(f.ln().abs()));

    sample.whiten(&raw, metric, work);
    sample.centre();
    if let Some((directions, factors)) = directions(&sample, rng) {
        change = change.max(stretch_significant(metric, &directions, &factors, gradient_cost));
    }

    if raw.len() < DRAWS_EACH * dim && raw.len() >= DRAWS_EACH * WORST && dim > 2 * WORST {
        let squares = sample.squares(&raw, metric, work);
        if let Some((directions, factors)) = directions_among_worst(&sample, &squares, rng) {
            stretch_significant(metric, &directions, &factors, gradient_cost);
        }
    }

    // A normal's gradient points at its mean, so this has no noise either if the target is normal.
    sample.whiten(&raw, metric, work);
    let [mut shift, mean_gradient] = sample.centre();
    shift.add_scaled(1.0, &mean_gradient);
    let mut centre = Padded::zeros(dim);
    metric.position(&shift, &mut centre, &mut work.scratch);
    metric.centre = centre;

    sample.whiten(&raw, metric, work);
    let (warp, misfits) = Warp::fit(&sample.draws, &sample.gradients, raw.len() >= DRAWS_TO_WARP);
    let rotated: Padded =
        misfits.iter().map(|&misfit| f64::from(is_rotated(dim, misfit))).collect();
    (metric.warp, metric.rotated) = (warp, rotated.contains(&1.0).then_some(rotated));
    let (mean, worst) = (mixwell_stats::mean(&misfits), misfits.into_iter().fold(0.0, f64::max));
    Refit { change, misfit: Misfit { mean, worst: telling_misfit(dim, mean, worst) } }
}

/// The directions in which draws and gradients differ most in variance, with a factor for each.
fn directions(sample: &Sample, rng: &mut ChainRng) -> Option<(Dense, Vec<f64>)> {
    let (isa, count, dim) = (Isa::chosen(), sample.draws.height(), sample.draws.width());
    // With few draws for the dimension, some direction always differs by chance. So one half
    // proposes the directions and the other measures them.
    let (proposing, first_measuring) =
        if count < DRAWS_EACH * dim { (count / 2, count / 2) } else { (count, 0) };

    let (mut weights, mut pull) = (vec![0.0; proposing], Padded::zeros(dim));
    let difference = |v: &Padded, out: &mut Padded| {
        for (rows, out) in [(&sample.draws, &mut *out), (&sample.gradients, &mut pull)] {
            rows.dots(isa, v.packs(), &mut weights);
            rows.combine(isa, &weights, out.packs_mut());
        }
        out.add_scaled(-1.0, &pull);
    };
    let (_, directions) = extreme_eigenpairs(dim, DIRECTIONS, difference, |v| fill_normal(v, rng))?;

    let mut along = vec![0.0; count];
    let mut squares = |rows: &Dense, k| {
        rows.dots(isa, directions.row_packs(k), &mut along);
        along[first_measuring..].iter().map(|x| x * x).sum()
    };
    let factors = (0..directions.height())
        .map(|k| factor(squares(&sample.draws, k), squares(&sample.gradients, k)));
    let factors = factors.collect();
    Some((directions, factors))
}

/// The same among the few coordinates that are least normal, whose ties to each other are lost in the
/// noise of thousands. `squares` are the sample's.
fn directions_among_worst(
    sample: &Sample,
    squares: &[(f64, f64)],
    rng: &mut ChainRng,
) -> Option<(Dense, Vec<f64>)> {
    let misfit = |j: usize| squares[j].0 * squares[j].1;
    let mut order: Vec<usize> = (0..squares.len()).collect();
    order.sort_by(|&a, &b| misfit(b).total_cmp(&misfit(a)));
    let worst = |rows: &Dense| Dense::from_fn(rows.height(), WORST, |i, k| rows.row(i)[order[k]]);
    let few = Sample { draws: worst(&sample.draws), gradients: worst(&sample.gradients) };
    let (found, factors) = directions(&few, rng)?;
    let mut directions = Dense::zeros(WORST, squares.len());
    for i in 0..WORST {
        order.iter().zip(found.row(i)).for_each(|(&j, &x)| directions.row_mut(i)[j] = x);
    }
    let factors = factors.into_iter().map(|f| if f.ln().abs() > CHANCE { f } else { 1.0 });
    Some((directions, factors.collect()))
}

/// Stretches the metric along those orthonormal directions whose factors are worth their cost.
/// Returns the largest change, as the absolute logarithm of a factor.
pub fn stretch_significant(
    metric: &mut Metric,
    directions: &Dense,
    factors: &[f64],
    gradient_cost: usize,
) -> f64 {
    let size = |k: usize| factors[k].ln().abs();
    let mut order: Vec<usize> = (0..factors.len()).collect();
    order.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    for &k in &order {
        let least = match metric.is_dense() {
            true => 0.0,
            false => least_stretch(metric.dim(), metric.cost(), gradient_cost),
        };
        if size(k) > least {
            metric.stretch(&directions.row(k).into(), factors[k]);
        }
    }
    order.first().map_or(0.0, |&k| size(k))
}
