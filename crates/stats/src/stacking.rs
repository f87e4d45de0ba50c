//! Stacking of predictive distributions: Yao, Vehtari, Simpson and Gelman (2018).

/// The weights, summing to 1, of the mixture of models with the highest summed log density.
/// `log_densities` has a slice for each model, and each row counts `counts` times.
pub fn stacking(log_densities: &[&[f64]], counts: &[f64]) -> Vec<f64> {
    const MOST_MOVES: usize = 2_000;
    let models = log_densities.len();
    let top =
        |row: usize| log_densities.iter().map(|own| own[row]).fold(f64::NEG_INFINITY, f64::max);
    let rows: Vec<usize> =
        (0..counts.len()).filter(|&row| counts[row] > 0.0 && top(row).is_finite()).collect();
    let scaled = |own: &&[f64]| {
        Vec::from_iter(rows.iter().map(|&row| (own[row] - top(row)).exp().max(1e-300)))
    };
    let densities: Vec<Vec<f64>> = log_densities.iter().map(scaled).collect();
    let counts: Vec<f64> = rows.iter().map(|&row| counts[row]).collect();
    let total: f64 = counts.iter().sum();

    // Weight moves from the model of the least slope to that of the greatest, as far as helps.
    let mut weights = vec![1.0 / models as f64; models];
    for _ in 0..MOST_MOVES {
        let mix = |row: usize| {
            densities.iter().zip(&weights).map(|(own, weight)| weight * own[row]).sum()
        };
        let mixture: Vec<f64> = (0..rows.len()).map(mix).collect();
        let slope =
            |own: &Vec<f64>| (0..rows.len()).map(|row| counts[row] * own[row] / mixture[row]).sum();
        let slopes: Vec<f64> = densities.iter().map(slope).collect();
        let by_slope = |a: &usize, b: &usize| slopes[*a].total_cmp(&slopes[*b]);
        let from = (0..models).filter(|&model| weights[model] > 0.0).min_by(by_slope);
        let Some((from, to)) = from.zip((0..models).max_by(by_slope)) else { break };
        if slopes[to] - slopes[from] <= 1e-8 * total {
            break;
        }
        let helps = |step: f64| {
            let part = |row: usize| {
                let gain = densities[to][row] - densities[from][row];
                counts[row] * gain / (mixture[row] + step * gain).max(1e-300)
            };
            (0..rows.len()).map(part).sum::<f64>() >= 0.0
        };
        let (mut low, mut high) = (0.0, weights[from]);
        if helps(high) {
            low = high;
        }
        while high - low > (1e-3 * high).max(1e-14) {
            let middle = (low + high) / 2.0;
            *if helps(middle) { &mut low } else { &mut high } = middle;
        }
        if low == 0.0 {
            break;
        }
        (weights[from], weights[to]) = (weights[from] - low, weights[to] + low);
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::stacking;

    #[test]
    fn the_weights_are_those_of_the_best_mixture() {
        // A coin that gives 7 heads in 10 is 0.75 of one with 0.9 and 0.25 of one with 0.1.
        let logs = |heads: f64, lost: f64| [heads.ln() - lost, (1.0 - heads).ln() - lost];
        let found = stacking(&[&logs(0.9, 0.0), &logs(0.1, 0.0), &logs(0.7, 0.1)], &[7.0, 3.0]);
        assert!((found[0] - 0.75).abs() < 1e-6 && found[2] == 0.0, "{found:?}");
    }
}
