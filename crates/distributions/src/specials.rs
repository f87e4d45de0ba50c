//! The special functions that tail probabilities need, as graph nodes with derivatives.

use std::f64::consts::PI;

use mixwell_graph::{Expr, Special};
use mixwell_numerics::special::{self, Dual};

use super::density::Tail;

/// The arguments as dual numbers, differentiated with respect to the one at `chosen`.
fn duals<const N: usize>(values: &[f64], chosen: Option<usize>) -> [Dual; N] {
    std::array::from_fn(|i| Dual { value: values[i], slope: f64::from(chosen == Some(i)) })
}

/// A node that applies a function of dual numbers to the expressions of the same names.
macro_rules! node {
    ($name:literal, |$($arg:ident),+| $body:expr) => {{
        fn apply(values: &[f64], chosen: Option<usize>) -> Dual {
            let [$($arg),+] = duals(values, chosen);
            $body
        }
        static FUNCTION: Special = Special {
            name: $name,
            value: |values| apply(values, None).value,
            partial: |values, i| apply(values, Some(i)).slope,
        };
        let args = [$($arg),+];
        args[0].graph().special(&FUNCTION, &args)
    }};
}

/// The largest whole number that is at most `x`.
pub(crate) fn floor(x: Expr<'_>) -> Expr<'_> {
    if x.constant().is_some_and(|values| values.iter().all(|x| x.floor() == *x)) {
        return x;
    }
    node!("floor", |x| x.value.floor().into())
}

/// A tail of the gamma distribution with rate 1.
pub(crate) fn gamma_log_tail<'g>(shape: Expr<'g>, ln_x: Expr<'g>, tail: Tail) -> Expr<'g> {
    match tail {
        Tail::Lower => node!("gamma_log_cdf", |shape, ln_x| special::ln_gamma_lower(shape, ln_x)),
        Tail::Upper => node!("gamma_log_ccdf", |shape, ln_x| special::ln_gamma_upper(shape, ln_x)),
    }
}

pub(crate) fn beta_log_tail<'g>(a: Expr<'g>, b: Expr<'g>, logit: Expr<'g>, tail: Tail) -> Expr<'g> {
    let (a, b, logit) = tail.pick((a, b, logit), (b, a, -logit));
    node!("beta_log_cdf", |a, b, logit| special::ln_beta_lower(a, b, logit))
}

pub(crate) fn beta_binomial_log_cdf<'g>([k, n, a, b]: [Expr<'g>; 4]) -> Expr<'g> {
    node!("beta_binomial_log_cdf", |k, n, a, b| {
        special::ln_beta_binomial_lower(k.value, n.value, a, b)
    })
}

pub(crate) fn skew_normal_log_cdf<'g>(z: Expr<'g>, alpha: Expr<'g>) -> Expr<'g> {
    node!("skew_normal_log_cdf", |z, alpha| special::ln_skew_normal_lower(z, alpha))
}

pub(crate) fn von_mises_log_circle(kappa: Expr<'_>) -> Expr<'_> {
    node!("von_mises_log_circle", |kappa| special::ln_von_mises_circle(kappa))
}

pub(crate) fn von_mises_log_arc<'g>([from, width, kappa]: [Expr<'g>; 3]) -> Expr<'g> {
    node!("von_mises_log_arc", |from, width, kappa| special::ln_von_mises_arc(from, width, kappa))
}

/// It has no derivative.
pub(crate) fn von_mises_arc_mean<'g>([from, width, kappa]: [Expr<'g>; 3]) -> Expr<'g> {
    node!("von_mises_arc_mean", |from, width, kappa| Dual {
        value: special::von_mises_arc_mean(from.value, width.value, kappa.value),
        slope: f64::NAN,
    })
}

/// `ln P(low < Z <= high)`, for a standard Cauchy `Z`.
pub(crate) fn cauchy_log_between<'g>(low: Expr<'g>, high: Expr<'g>) -> Expr<'g> {
    node!("cauchy_log_between", |low, high| {
        let (rise, run) = (high.value - low.value, 1.0 + high.value * low.value);
        let (angle, rate) = (rise.atan2(run), |x: Dual| x.slope / (1.0 + x.value * x.value));
        let value = if run > 0.0 { (angle / PI).ln() } else { (-rise.atan2(-run) / PI).ln_1p() };
        Dual { value, slope: (rate(high) - rate(low)) / angle }
    })
}
