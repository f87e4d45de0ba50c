//! Rounding the kink of a Laplace prior, for the gradient alone.
//!
//! A step across a kink errs in proportion to its length, so many such priors make every step short. A
//! trajectory is exact under any force, if its end is judged by the true density.

use mixwell_graph::Expr;

use super::Law;

/// What rounds the log density of `law` at `value`, if it has that kink.
pub(super) fn rounding<'g>(law: &Law<'g>, value: Expr<'g>) -> Option<Expr<'g>> {
    let Law::Each(each) = law else { return None };
    let form = each.location_scale().filter(|form| !form.logarithmic)?;
    let trial = value.graph().placeholder(1);
    form.standard.log_density(trial).uses(trial.abs()).then_some(())?;
    // The variance of the whole gap goes as the number of elements times the cube of this.
    let width = 0.8 / (value.len() as f64).cbrt();
    let score = (value - form.location) / form.scale;
    Some(-0.5 / width * (width - score.abs()).max(0.0).square().sum())
}
