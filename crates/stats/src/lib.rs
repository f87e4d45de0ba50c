//! Diagnostics and scores as pure functions of arrays.
//!
//! Draws come as one slice a chain. A figure that cannot be given, because the draws are too few,
//! constant or not finite, is NaN: test figures with `<=` and `>=`, which NaN fails.
//!
//! ```
//! use mixwell_stats::Summariser;
//!
//! let stuck: [&[f64]; 2] = [&[1.0; 100], &[2.0; 100]];
//! let summary = Summariser::new().summarise(&stuck);
//! assert_eq!(summary.mean, 1.5);
//! assert!(summary.rhat > 1.01);
//! ```

mod autocovariance;
mod bridge;
mod concordance;
mod lanes;
mod moments;
mod normal;
mod pareto;
mod power_scaling;
mod psis;
mod ranks;
mod realisations;
mod scores;
mod series;
mod stacking;
mod summary;
mod weighted;

pub use autocovariance::autocorrelation;
pub use bridge::{Bridge, tempering_step};
pub use concordance::concordance;
pub use lanes::dot;
pub use moments::{
    log_mean_exp, log_sum_exp, mean, quantile_of_sorted, quantiles, sd, sum_with_error,
};
pub use normal::quantile as normal_quantile;
pub use power_scaling::PowerScaling;
pub use psis::{LooRow, Psis};
pub use realisations::Realisations;
pub use scores::{Confusion, coverage, mean_of_cases, r_squared, rmse, sum_of_cases};
pub use series::{ess_mean, mcse_mean};
pub use stacking::stacking;
pub use summary::{Summariser, Summary};
pub use weighted::{WeightedMean, Weights};
