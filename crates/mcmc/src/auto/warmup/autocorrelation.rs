//! How slowly a short stretch of a chain mixes.

/// A stretch of a chain says little about lags that are more than this share of its length.
const LAG_SHARE: f64 = 0.05;

/// The longest autocorrelation time of any coordinate, from successive positions of a chain.
pub fn longest_time(points: &[Vec<f64>]) -> f64 {
    let dim = points.first().map_or(0, Vec::len);
    let mut worst = 0.0f64;
    for j in 0..dim {
        let mut values: Vec<f64> = points.iter().map(|x| x[j]).collect();
        worst = worst.max(centre_and_time(&mut values));
        // The size of a coordinate may be slow though its sign is not, as in a funnel.
        values.iter_mut().for_each(|x| *x = x.abs());
        worst = worst.max(centre_and_time(&mut values));
    }
    // The largest of many estimates is partly luck. Each has a standard error of about
    // `2.6 √LAG_SHARE` when draws are mildly correlated.
    let luck = 2.6 * (2.0 * (dim as f64).ln() * LAG_SHARE).sqrt();
    worst - luck
}

/// Takes off the mean, and gives the autocorrelation time.
fn centre_and_time(values: &mut [f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|x| *x -= mean);
    let products = |lag: usize| values.iter().zip(&values[lag..]).map(|(a, b)| a * b).sum::<f64>();
    let lags = (LAG_SHARE * values.len() as f64).round() as usize;
    1.0 + 2.0 * (1..=lags).map(products).sum::<f64>() / products(0)
}
