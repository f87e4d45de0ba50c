//! How many trajectories a draw should take.
//!
//! NUTS turns back when most coordinates have, so one that is slower than the rest can be left to
//! random-walk. Making each draw from several trajectories gives as many effective draws a second,
//! and spares the user a second run.

/// A draw may take this many trajectories.
const MAX_REPEATS: f64 = 4.0;

/// The autocorrelation time, in draws, that is short enough. A chain with a loose scale has to do
/// better, since it is slowest when that is large, which a short stretch of it seldom sees.
const ACCEPTABLE: f64 = 3.0;
const ACCEPTABLE_IF_LOOSE: f64 = 1.5;

/// A short stretch of a chain says little about longer lags.
const LAGS: usize = 4;

/// From successive positions of a chain.
pub(super) fn repeats(points: &[Vec<f64>], has_loose_scale: bool) -> u32 {
    let (count, dim) = (points.len() as f64, points.first().map_or(0, Vec::len));
    let mut worst = 0.0f64;
    for j in 0..dim {
        let mut values: Vec<f64> = points.iter().map(|x| x[j]).collect();
        worst = worst.max(centre_and_time(&mut values));
        // The size of a coordinate may be slow though its sign is not, as in a funnel.
        values.iter_mut().for_each(|x| *x = x.abs());
        worst = worst.max(centre_and_time(&mut values));
    }
    // The largest of many estimates is partly luck. Each has a standard error of about
    // `2.6 √(LAGS / count)` when draws are mildly correlated.
    let luck = 2.6 * (2.0 * (dim as f64).ln() * LAGS as f64 / count).sqrt();
    let acceptable = if has_loose_scale { ACCEPTABLE_IF_LOOSE } else { ACCEPTABLE };
    ((worst - luck) / acceptable).ceil().clamp(1.0, MAX_REPEATS) as u32
}

/// Takes off the mean, and gives the autocorrelation time.
fn centre_and_time(values: &mut [f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|x| *x -= mean);
    let products = |lag: usize| values.iter().zip(&values[lag..]).map(|(a, b)| a * b).sum::<f64>();
    1.0 + 2.0 * (1..=LAGS).map(products).sum::<f64>() / products(0)
}
