//! How far a posterior moves when its prior, or its likelihood, is raised to a power near 1.
//!
//! See Kallioinen, Paananen, Bürkner and Vehtari (2024), "Detecting and diagnosing prior and likelihood
//! sensitivity with power-scaling".

use std::f64::consts::LN_2;

use crate::Psis;

const POWERS: [f64; 2] = [0.99, 1.01];

/// The importance weights that raise one factor of a posterior to a power below 1, and one above.
#[derive(Clone, Debug)]
pub struct PowerScaling([Vec<f64>; 2]);

impl PowerScaling {
    /// From the logarithm of that factor in each draw, which must be finite.
    pub fn new(log_factor: &[f64]) -> Self {
        let mut psis = Psis::new(log_factor.len(), 1.0);
        Self(POWERS.map(|power| {
            psis.row(&Vec::from_iter(log_factor.iter().map(|it| (1.0 - power) * it)));
            psis.weights().to_vec()
        }))
    }

    /// The rate at which the cumulative Jensen-Shannon distance of `draws` grows with the base 2
    /// logarithm of the power. It is NaN if they are constant or not finite.
    pub fn sensitivity(&self, draws: &[f64]) -> f64 {
        let mut order: Vec<usize> = (0..draws.len()).collect();
        order.sort_unstable_by(|&a, &b| draws[a].total_cmp(&draws[b]));
        let rate = |(weights, power): (&Vec<f64>, f64)| {
            let sorted = order.iter().map(|&at| (draws[at], weights[at]));
            // The distance is not the same from the two ends.
            distance(sorted.clone()).max(distance(sorted.rev())) / power.log2().abs()
        };
        0.5 * self.0.iter().zip(POWERS).map(rate).sum::<f64>()
    }
}

/// Between the distribution functions of sorted draws, with their weights and without.
fn distance(sorted: impl ExactSizeIterator<Item = (f64, f64)> + Clone) -> f64 {
    let (count, mut weighted) = (sorted.len() as f64, 0.0);
    let (mut divergence, mut bound) = (0.0, 0.0);
    for (rank, ((from, weight), (to, _))) in sorted.clone().zip(sorted.skip(1)).enumerate() {
        weighted += weight;
        let (plain, width) = ((rank as f64 + 1.0) / count, (to - from).abs());
        let middle = 0.5 * (plain + weighted);
        let part = |p: f64| if p > 0.0 { p * (p / middle).ln() } else { 0.0 };
        divergence += width * (part(plain) + part(weighted)).max(0.0);
        bound += width * (plain + weighted);
    }
    (divergence / LN_2 / bound).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::normal_quantile;

    /// The expected figures are those of `psense` in ArviZ 1.3, on the same draws.
    #[test]
    fn agrees_with_arviz() {
        let draws: Vec<f64> = (0..4000)
            .map(|i| normal_quantile((f64::from(i * 1237 % 4000) + 0.5) / 4000.0))
            .collect();
        let skewed: Vec<f64> = draws.iter().map(|x| x.exp()).collect();
        for (centre, precision, expected) in [
            (0.0_f64, 1.0, [0.080591, 0.31713]),
            (3.0_f64, 0.5, [0.24585, 0.43185]),
            (-20.0_f64, 0.01, [0.029759, 0.077436]),
        ] {
            let logs =
                Vec::from_iter(draws.iter().map(|x| -0.5 * precision * (x - centre).powi(2)));
            let scaling = PowerScaling::new(&logs);
            for (values, expected) in [&draws, &skewed].into_iter().zip(expected) {
                let found = scaling.sensitivity(values);
                assert!((found / expected - 1.0).abs() < 0.005, "{found} is not {expected}");
            }
        }
        let scaling = PowerScaling::new(&[2.0; 4000]);
        assert!(scaling.sensitivity(&draws) < 1e-5 && scaling.sensitivity(&[1.0; 4000]).is_nan());
    }
}
