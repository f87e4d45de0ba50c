//! A bend in each whitened coordinate, which turns a long tail into a normal one.
//!
//! The logarithm of a scale that may be near zero has an exponential tail, in which trajectories of
//! ordinary length only random-walk. A coordinate `v` with such a tail is written as
//!
//! `v = shift + slope y + skew y² + tails y √(y² + 4)`,
//!
//! which rises with `y` if `tails ≥ |skew|`, and is quadratic on either side or both.

use mixwell_numerics::fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{Dense, Isa, Padded, dispatch, elementary};
use serde::{Deserialize, Serialize};

/// A coordinate whose mean squared misfit is below this is left straight.
const STRAIGHT_ENOUGH: f64 = 0.04;

/// A bend may multiply a coordinate's misfit by this at most. It need not lower it: where the misfit
/// comes from other coordinates, taming a tail still helps.
const TOLERATED: f64 = 1.05;

/// Over the coordinates, the mean square of the force that a standard normal does not account for.
#[derive(Clone, Copy, Default)]
pub struct Misfit {
    pub mean: f64,
    pub worst: f64,
}

/// `[shift, slope, skew, tails]`.
#[derive(Clone, Copy)]
struct Bend([f64; 4]);

/// The curve at `$y` with its first two derivatives, for one number or for a vector of them.
macro_rules! curve {
    ($bend:expr, $y:expr) => {{
        let ([shift, slope, skew, tails], y) = ($bend, $y);
        let square = y * y + 4.0;
        let root = square.sqrt();
        let bow = (tails + tails) / root;
        [
            shift + y * (slope + skew * y + tails * root),
            slope + (skew + skew) * y + bow * (square - 2.0),
            skew + skew + bow * y * (square + 2.0) / square,
        ]
    }};
}

/// The `y` that gives `v`, by Newton's method from a guess.
#[inline(always)]
fn invert<S: Simd>(bend: [f64x8<S>; 4], v: f64x8<S>, mut y: f64x8<S>) -> f64x8<S> {
    for _ in 0..60 {
        let [value, slope, _] = curve!(bend, y);
        // A cap keeps the steps from overshooting out of the flat middle.
        let cap = y.abs() + 1.0;
        let step = ((v - value) / slope).max(-cap).min(cap);
        y += step;
        if (step * step).reduce_sum() < 1e-12 {
            break;
        }
    }
    y
}

impl Bend {
    const STRAIGHT: Self = Self([0.0, 1.0, 0.0, 0.0]);

    /// For a density whose logarithm is at its top at 0 with curvature 1, and `falls` by so much at `-reach`
    /// and at `reach`. Under it the density falls about as a normal's does, or faster.
    fn through(reach: f64, falls: [f64; 2]) -> Self {
        let [below, above] = falls.map(|fall| (2.0 * fall).sqrt().clamp(0.5 * reach, 1.5 * reach));
        let bow = |y: f64| y * ((y * y + 4.0).sqrt() - 2.0);
        // On each side, `reach = y ± skew y² + tails bow(y)`.
        let both = above * above * bow(below) + below * below * bow(above);
        let skew = ((reach - above) * bow(below) - (reach - below) * bow(above)) / both;
        let tails = ((reach - above - skew * above * above) / bow(above)).max(skew.abs()).min(0.25);
        let skew = skew.clamp(-tails, tails);
        // The shift and the slope undo what the Jacobian does to the middle.
        Self([2.0 * skew, 1.0 - 2.0 * tails - 0.5 * tails.min(skew.abs()), skew, tails])
    }

    /// The mean square of the force that a standard normal does not account for. `pairs` are values
    /// with their gradients, in order, and `scores` are the normal's for their ranks.
    fn misfit(self, pairs: &[(f64, f64)], scores: &Padded) -> f64 {
        let values: Padded = pairs.iter().map(|pair| pair.0).collect();
        let mut forces: Padded = pairs.iter().map(|pair| pair.1).collect();
        dispatch!(Isa::chosen(), simd => {
            let [shift, slope, skew, tails] = self.0;
            let splat = f64x8::splat;
            let bend = [splat(simd, shift), splat(simd, slope), splat(simd, skew), splat(simd, tails)];
            for ((force, v), score) in forces.packs_mut().iter_mut().zip(values.packs()).zip(scores.packs()) {
                let y = invert(bend, v.load(simd), score.load(simd));
                let [_, slope, bending] = curve!(bend, y);
                force.store(force.load(simd) * slope + bending / slope + y);
            }
        });
        forces.iter().map(|force| force * force).sum::<f64>() / pairs.len() as f64
    }

    /// The least-squares curve through a normal quantile plot, if it bends.
    fn fit(pairs: &[(f64, f64)], scores: &[f64]) -> Option<Self> {
        let mean = |f: &dyn Fn(f64, f64) -> f64| {
            pairs.iter().zip(scores).map(|(&(v, _), &y)| f(v, y)).sum::<f64>() / scores.len() as f64
        };
        // The scores are symmetric, so the even and odd terms can be fitted apart.
        let odd = |y: f64| y * (y * y + 4.0).sqrt();
        let (yy, y_odd) = (mean(&|_, y| y * y), mean(&|_, y| y * odd(y)));
        let linear = mean(&|v, y| v * y) / yy;
        let (even_weight, odd_weight) =
            (mean(&|_, y| (y * y - yy).powi(2)), mean(&|_, y| (odd(y) - y * y_odd / yy).powi(2)));
        let mut skew = mean(&|v, y| v * (y * y - yy)) / even_weight;
        let mut tails = mean(&|v, y| v * (odd(y) - y * y_odd / yy)) / odd_weight;
        if tails < skew.abs() {
            tails = (even_weight * skew.abs() + odd_weight * tails) / (even_weight + odd_weight);
        }
        // The straight part keeps a share, or the short side would flatten out.
        tails = tails.min(0.8 * linear * yy / y_odd);
        skew = skew.clamp(-tails.abs(), tails.abs());
        (tails > 0.0)
            .then(|| Self([mean(&|v, _| v) - skew * yy, linear - tails * y_odd / yy, skew, tails]))
    }
}

/// The bends of all coordinates, as a vector for each coefficient. The slope is stored less one, so
/// that the zeros of the padding are straight.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Warp([Padded; 4]);

impl Warp {
    fn straight(dim: usize) -> Self {
        Self([(); 4].map(|()| Padded::zeros(dim)))
    }

    fn set(&mut self, j: usize, bend: Bend) {
        (0..4).for_each(|k| self.0[k][j] = bend.0[k] - Bend::STRAIGHT.0[k]);
    }

    /// Bends each coordinate for which it is told how far the log density falls, from its top at 0 to
    /// `-reach` and to `reach`.
    pub fn through(reach: f64, falls: &[Option<[f64; 2]>]) -> Self {
        let mut warp = Self::straight(falls.len());
        for (j, falls) in falls.iter().enumerate() {
            falls.iter().for_each(|&falls| warp.set(j, Bend::through(reach, falls)));
        }
        warp
    }

    /// Fits whitened draws and their gradients, a row each. Gives the warp, if any coordinate gains
    /// by one, and the misfit that is left in each.
    pub fn fit(draws: &Dense, gradients: &Dense, may_bend: bool) -> (Option<Self>, Vec<f64>) {
        let (count, dim) = (draws.height(), draws.width());
        // Tukey's approximation to the normal quantile function.
        let score = |p: f64| 4.91 * (p.powf(0.14) - (1.0 - p).powf(0.14));
        let scores: Padded = (0..count).map(|i| score((i as f64 + 0.5) / count as f64)).collect();
        let (mut warp, mut all) = (None, Vec::new());
        for j in 0..dim {
            let mut pairs: Vec<_> =
                (0..count).map(|i| (draws.row(i)[j], gradients.row(i)[j])).collect();
            let mut misfit = pairs.iter().map(|(v, gradient)| (v + gradient).powi(2)).sum::<f64>()
                / count as f64;
            if may_bend && misfit > STRAIGHT_ENOUGH {
                pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
                let fitted =
                    Bend::fit(&pairs, &scores).map(|bend| (bend, bend.misfit(&pairs, &scores)));
                if let Some((bend, left)) = fitted.filter(|&(_, left)| left < TOLERATED * misfit) {
                    warp.get_or_insert_with(|| Self::straight(dim)).set(j, bend);
                    misfit = left;
                }
            }
            all.push(misfit);
        }
        (warp, all)
    }

    /// Replaces each `v` by its `y`.
    pub fn invert(&self, values: &mut Padded) {
        dispatch!(Isa::chosen(), simd => {
            for (i, v) in values.packs_mut().iter_mut().enumerate() {
                v.store(invert(self.bends(simd, i), v.load(simd), f64x8::splat(simd, 0.0)));
            }
        });
    }

    #[inline(always)]
    fn bends<S: Simd>(&self, simd: S, pack: usize) -> [f64x8<S>; 4] {
        let Self([shift, extra_slope, skew, tails]) = self;
        [
            shift.packs()[pack].load(simd),
            extra_slope.packs()[pack].load(simd) + 1.0,
            skew.packs()[pack].load(simd),
            tails.packs()[pack].load(simd),
        ]
    }

    /// Writes `v` and its first two derivatives in `y`.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, y: &Padded, [v, slope, bending]: &mut [Padded; 3]) {
        for (i, y) in y.packs().iter().enumerate() {
            let [value, first, second] = curve!(self.bends(simd, i), y.load(simd));
            v.packs_mut()[i].store(value);
            slope.packs_mut()[i].store(first);
            bending.packs_mut()[i].store(second);
        }
    }

    /// Turns a gradient in `v` into one in `y`, with the Jacobian's part, and gives the log Jacobian.
    #[inline(always)]
    pub fn pull_back<S: Simd>(
        simd: S,
        [_, slope, bending]: &[Padded; 3],
        gradient: &mut Padded,
    ) -> f64 {
        let mut log_jacobian = f64x8::splat(simd, 0.0);
        // One logarithm serves a product of many slopes, which are never far from 1.
        for (start, gradient) in (0..).step_by(16).zip(gradient.packs_mut().chunks_mut(16)) {
            let mut product = f64x8::splat(simd, 1.0);
            for (i, gradient) in (start..).zip(gradient) {
                let slope = slope.packs()[i].load(simd);
                gradient.store(
                    gradient.load(simd).mul_add(slope, bending.packs()[i].load(simd) / slope),
                );
                product *= slope;
            }
            log_jacobian += elementary::ln(product);
        }
        log_jacobian.reduce_sum()
    }
}
