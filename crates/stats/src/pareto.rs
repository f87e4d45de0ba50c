//! The generalised Pareto distribution, fitted to the tail of a sample.

use crate::lanes;

/// A generalised Pareto distribution that starts at zero.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pareto {
    pub(crate) shape: f64,
    pub(crate) scale: f64,
}

impl Pareto {
    /// Fits increasing excesses over a threshold, or declines if the lowest quarter are all equal.
    ///
    /// This is the posterior mean over a grid of Zhang and Stephens (2009). The shape is then drawn
    /// towards 0.5 with the weight of ten observations, as in loo and ArviZ.
    pub(crate) fn fit(excesses: &[f64], grid: &mut Vec<(f64, f64)>) -> Option<Self> {
        let count = excesses.len() as f64;
        let quartile = excesses[(count / 4.0 - 0.5) as usize];
        if quartile <= excesses[0] {
            return None;
        }
        let points = 30 + excesses.len().isqrt();
        let largest = excesses[excesses.len() - 1];
        grid.clear();
        grid.extend((0..points).map(|point| {
            let step = 1.0 - (points as f64 / (point as f64 + 0.5)).sqrt();
            let rate = largest.recip() + step / (3.0 * quartile);
            let shape = sum_of_logs(excesses, rate) / count;
            (rate, count * ((-rate / shape).ln() - shape - 1.0))
        }));
        let best = grid.iter().map(|&(_, fit)| fit).fold(f64::NEG_INFINITY, f64::max);
        let (mut total, mut weighted) = (0.0, 0.0);
        for &(rate, fit) in grid.iter().filter(|(_, fit)| !fit.is_nan()) {
            let weight = (fit - best).exp();
            total += weight;
            weighted += weight * rate;
        }
        let rate = weighted / total;
        let shape = sum_of_logs(excesses, rate) / count;
        let fitted = Self { shape: (count * shape + 5.0) / (count + 10.0), scale: -shape / rate };
        (fitted.shape.is_finite() && fitted.scale > 0.0).then_some(fitted)
    }

    /// The value that is exceeded with probability `exp(-surprise)`.
    pub(crate) fn quantile(self, surprise: f64) -> f64 {
        if self.shape == 0.0 {
            return self.scale * surprise;
        }
        self.scale * (self.shape * surprise).exp_m1() / self.shape
    }
}

/// The sum of `ln(1 - rate * x)`, as the log of one product unless that is out of range.
fn sum_of_logs(excesses: &[f64], rate: f64) -> f64 {
    let product = lanes::widened(
        #[inline(always)]
        || {
            let (vectors, rest) = excesses.as_chunks::<8>();
            let mut products = [1.0; 8];
            for vector in vectors {
                for (product, x) in products.iter_mut().zip(vector) {
                    *product *= 1.0 - rate * x;
                }
            }
            products.iter().product::<f64>() * rest.iter().map(|x| 1.0 - rate * x).product::<f64>()
        },
    );
    if product.is_normal() {
        product.ln()
    } else {
        excesses.iter().map(|x| (-rate * x).ln_1p()).sum()
    }
}
