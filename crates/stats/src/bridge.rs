//! The ratio of two normalising constants, from draws of both distributions.
//!
//! The bridge is that of Bennett (1976) and of Meng and Wong (1996), with equal weight on each side.

use crate::moments::mean;

/// How closely the bridge is centred. Any centre is valid, and one this near loses nothing.
const TOLERANCE: f64 = 0.1;
/// The log of a share of the draws that is surely less than one draw.
const MARGIN: f64 = 30.0;

/// An estimate of `ln(Z1 / Z0)`, for two densities `q0` and `q1` that integrate to those.
#[derive(Clone, Debug)]
pub struct Bridge {
    /// The estimate. It is minus infinity if `q1` is zero at every draw from `q0`.
    pub log_ratio: f64,
    /// From 0, if the two sets of draws have nothing in common, to 1, if they cannot be told apart.
    pub overlap: f64,
    /// A number for each draw of either side. To first order, the error of the estimate is the sum
    /// of the errors of these two series' means.
    pub influence: [Vec<f64>; 2],
}

impl Bridge {
    /// From `ln(q1 / q0)` at draws from `q0`, and at draws from `q1`.
    pub fn new(from: &[f64], to: &[f64]) -> Self {
        let accepted = |centre: f64| {
            let side = |ratios: &[f64], sign: f64| -> Vec<f64> {
                ratios.iter().map(|ratio| 1.0 / (1.0 + (sign * (centre - ratio)).exp())).collect()
            };
            [side(from, 1.0), side(to, -1.0)]
        };
        let finite = || from.iter().chain(to).copied().filter(|ratio| ratio.is_finite());
        let mut low = finite().fold(f64::INFINITY, f64::min) - MARGIN;
        let mut high = finite().fold(f64::NEG_INFINITY, f64::max) + MARGIN;
        while high - low > TOLERANCE.max(1e-12 * low.abs()) {
            let centre = low.midpoint(high);
            match accepted(centre).map(|side| mean(&side)) {
                [up, down] if up > down => low = centre,
                [up, down] if up < down => high = centre,
                _ => (low, high) = (centre, centre),
            }
        }
        let centre = low.midpoint(high);
        let mut influence = accepted(centre);
        let [up, down] = influence.each_ref().map(|side| mean(side));
        influence[0].iter_mut().for_each(|share| *share /= up);
        influence[1].iter_mut().for_each(|share| *share /= -down);
        let log_ratio = match up > 0.0 && down > 0.0 {
            true => centre + (up / down).ln(),
            false if from.iter().all(|&ratio| ratio == f64::NEG_INFINITY) => f64::NEG_INFINITY,
            false => centre,
        };
        Self { log_ratio, overlap: 2.0 * (up * down).sqrt(), influence }
    }
}

/// The largest power, up to 1, at which the weights `exp(power * log_weight)` keep `share` of their
/// draws in effect. Draws of no weight are not counted.
pub fn tempering_step(log_weights: &[f64], share: f64) -> f64 {
    let finite: Vec<f64> = log_weights.iter().copied().filter(|it| it.is_finite()).collect();
    let top = finite.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let keeps = |power: f64| {
        let weights = finite.iter().map(|it| (power * (it - top)).exp());
        let (sum, squares) =
            weights.fold((0.0, 0.0), |(sum, squares), w| (sum + w, squares + w * w));
        sum * sum >= share * squares * finite.len() as f64
    };
    let (mut low, mut high) = (f64::MIN_POSITIVE.ln(), 0.0);
    while high - low > TOLERANCE {
        let middle = low.midpoint(high);
        if keeps(middle.exp()) { low = middle } else { high = middle }
    }
    if high == 0.0 && keeps(1.0) { 1.0 } else { low.exp() }
}
