//! How slowly short stretches of chains mix.

/// Stretches say little about lags that are more than this share of their whole length.
const LAG_SHARE: f64 = 0.05;

/// The longest autocorrelation time of any coordinate, from the successive positions in each of some
/// equally long stretches.
pub fn longest_time(stretches: &[&[Vec<f64>]]) -> f64 {
    let (len, dim) = (stretches[0].len(), stretches[0][0].len());
    let mut worst = 0.0f64;
    for j in 0..dim {
        let mut values: Vec<f64> =
            stretches.iter().flat_map(|it| it.iter().map(|x| x[j])).collect();
        worst = worst.max(centre_and_time(&mut values, len));
        // The size of a coordinate may be slow though its sign is not, as in a funnel.
        values.iter_mut().for_each(|x| *x = x.abs());
        worst = worst.max(centre_and_time(&mut values, len));
    }
    // The largest of many estimates is partly luck. Each has a standard error of about
    // `2.6 √LAG_SHARE` when draws are mildly correlated.
    let luck = 2.6 * (2.0 * (dim as f64).ln() * LAG_SHARE).sqrt();
    worst - luck
}

/// Takes off the mean of all the stretches, which have `len` values each, and gives the autocorrelation time.
fn centre_and_time(values: &mut [f64], len: usize) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|x| *x -= mean);
    let products = |lag: usize| -> f64 {
        let pairs = values.chunks(len).flat_map(|own| own.iter().zip(&own[lag..]));
        pairs.map(|(a, b)| a * b).sum()
    };
    let lags = (LAG_SHARE * values.len() as f64).round() as usize;
    1.0 + 2.0 * (1..=lags).map(products).sum::<f64>() / products(0)
}
