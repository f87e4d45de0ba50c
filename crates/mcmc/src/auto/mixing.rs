//! How many trajectories a draw should take.
//!
//! NUTS turns back when most coordinates have, so one that is slower than the rest can be left to
//! random-walk. Making each draw from several trajectories gives as many effective draws a second,
//! and spares the user a second run.

/// A draw may take this many trajectories.
const MAX_REPEATS: f64 = 5.0;

/// The correlation between successive draws that is good enough: an ESS above half the draws.
const ACCEPTABLE: f64 = 0.25;

/// From successive positions of a chain.
pub(super) fn repeats(points: &[Vec<f64>]) -> u32 {
    let (count, dim) = (points.len() as f64, points.first().map_or(0, Vec::len));
    let mut worst = 0.0f64;
    for j in 0..dim {
        let mut values: Vec<f64> = points.iter().map(|x| x[j]).collect();
        worst = worst.max(centre_and_correlate(&mut values));
        // The size of a coordinate may be slow though its sign is not, as in a funnel.
        values.iter_mut().for_each(|x| *x = x.abs());
        worst = worst.max(centre_and_correlate(&mut values));
    }
    // The largest of many estimates is partly luck.
    let luck = 0.8 * (2.0 * (dim as f64).ln() / count).sqrt();
    (ACCEPTABLE.ln() / (worst.atanh() - luck).tanh().clamp(0.01, 0.99).ln())
        .round()
        .clamp(1.0, MAX_REPEATS) as u32
}

/// Takes off the mean, and gives the autocorrelation at lag one.
fn centre_and_correlate(values: &mut [f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter_mut().for_each(|x| *x -= mean);
    values.windows(2).map(|pair| pair[0] * pair[1]).sum::<f64>()
        / values.iter().map(|x| x * x).sum::<f64>()
}
