//! Collapsed Gibbs sweeps for a linear model with normal errors, in place of trajectories.
//!
//! The model is `y ~ normal(A u, noise)`. Its *effects* `u` have normal priors about zero, and a few
//! *scales* set the noise and those priors. Effects are either *shared*, as an intercept is, or belong
//! to one level of a *grouping*. A sweep takes each grouping in turn, with the others held still:
//!
//! 1. Its scales and the noise move with its effects integrated out.
//! 2. The other scales move with the shared effects integrated out as well.
//! 3. The shared effects are drawn, and then the grouping's.
//!
//! So no effect ever waits for its scale or for an intercept (compare Papaspiliopoulos, Roberts and
//! Zanella 2020, "Scalable inference for crossed random effects models"). A grouping that has
//! others nested in it first trades with each of those by shifts.

mod chain;
mod crossing;
mod grouping;
mod model;
mod nesting;
mod priors;
mod slice;
mod state;
mod sweep;
mod workspace;

pub use self::chain::{GibbsChain, Pilots, Trial};
pub use self::grouping::Levels;
pub use self::model::{LinearModel, Regression, Scales};
pub use self::priors::SharedPrior;
