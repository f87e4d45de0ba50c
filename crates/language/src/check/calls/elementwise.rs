//! Functions of single numbers, under Stan's names.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, PI, SQRT_2};

use mixwell_graph::{Expr, Special};
use mixwell_numerics::special::{LN_SQRT_TAU, normal_log_cdf};

use crate::program::Elementwise;
use mixwell_distributions::logs::{log_rising, log_sum_exp, log1m_exp, logit};

/// A function of one number that has no vector kernel, given with its derivative.
macro_rules! special {
    ($name:literal, |$x:ident| $value:expr, $slope:expr) => {
        (&[$name], X, |operands| {
            static FUNCTION: Special = Special {
                name: $name,
                value: |x| (|$x: f64| $value)(x[0]),
                partial: |x, _| (|$x: f64| $slope)(x[0]),
            };
            operands[0].graph().special(&FUNCTION, operands)
        })
    };
}

const X: &[&str] = &["x"];
const XY: &[&str] = &["x", "y"];

/// Spellings, parameters and definition.
pub(super) const FUNCTIONS: &[(&[&str], &[&str], Elementwise)] = &[
    (&["exp"], X, |x| x[0].exp()),
    (&["exp2"], X, |x| exact(x, |x| x[0].exp2(), |x| (x[0] * LN_2).exp())),
    (&["expm1"], X, |x| x[0].exp_m1()),
    (&["log"], X, |x| x[0].ln()),
    (&["log2"], X, |x| exact(x, |x| x[0].log2(), |x| x[0].ln() / LN_2)),
    (&["log10"], X, |x| exact(x, |x| x[0].log10(), |x| x[0].ln() / LN_10)),
    (&["log1p"], X, |x| x[0].ln_1p()),
    (&["log1m"], X, |x| (-x[0]).ln_1p()),
    (&["sqrt"], X, |x| x[0].sqrt()),
    (&["square"], X, |x| x[0].square()),
    (&["inv"], X, |x| x[0].recip()),
    (&["inv_sqrt"], X, |x| x[0].sqrt().recip()),
    (&["inv_square"], X, |x| x[0].square().recip()),
    (&["pow"], XY, |x| x[0].pow(x[1])),
    (&["hypot"], XY, |x| {
        exact(x, |x| x[0].hypot(x[1]), |x| (x[0].square() + x[1].square()).sqrt())
    }),
    (&["abs", "fabs"], X, |x| x[0].abs()),
    (&["sign"], X, |x| x[0].sign()),
    (&["step"], X, |x| 1.0 - x[0].lt(0.0)),
    (&["fmin", "min"], XY, |x| x[0].min(x[1])),
    (&["fmax", "max"], XY, |x| x[0].max(x[1])),
    (&["fdim"], XY, |x| (x[0] - x[1]).max(0.0)),
    (&["if_else", "ifelse"], &["condition", "then", "otherwise"], |x| x[0].select(x[1], x[2])),
    (&["logit"], X, |x| logit(x[0])),
    (&["inv_logit"], X, |x| x[0].inv_logit()),
    (&["log_inv_logit"], X, |x| -(-x[0]).softplus()),
    (&["log1m_inv_logit"], X, |x| -x[0].softplus()),
    (&["inv_cloglog"], X, |x| -(-x[0].exp()).exp_m1()),
    (&["log1p_exp", "softplus"], X, |x| x[0].softplus()),
    (&["log1m_exp"], X, |x| log1m_exp(x[0])),
    (&["log_sum_exp"], XY, log_sum_exp),
    (&["log_diff_exp"], XY, |x| x[0] + log1m_exp(x[1] - x[0])),
    (&["log_mix"], &["theta", "lp1", "lp2"], |x| {
        log_sum_exp(&[x[0].ln() + x[1], (-x[0]).ln_1p() + x[2]])
    }),
    (&["lmultiply"], XY, |x| x[0].mul_or_zero(x[1].ln())),
    (&["Phi"], X, |x| x[0].normal_log_cdf().exp()),
    (&["Phi_approx"], X, |x| (x[0] * (0.07056 * x[0].square() + 1.5976)).inv_logit()),
    (&["sin"], X, |x| x[0].sin()),
    (&["cos"], X, |x| x[0].cos()),
    (&["lgamma"], X, |x| x[0].ln_gamma()),
    (&["digamma"], X, |x| x[0].digamma()),
    (&["lbeta"], XY, |x| {
        let [small, large] = in_order(x[0], x[1]);
        small.ln_gamma() - log_rising(large, small)
    }),
    (&["lchoose"], XY, |x| {
        let [few, many] = in_order(x[1], x[0] - x[1]);
        log_rising(many + 1.0, few) - (few + 1.0).ln_gamma()
    }),
    (&["fmod"], XY, |x| x[0].graph().special(&REMAINDER, x)),
    (&["atan2"], &["y", "x"], |x| x[0].graph().special(&ANGLE, x)),
    special!(
        "inv_Phi",
        |p| normal_quantile(p),
        (0.5 * normal_quantile(p).powi(2) + LN_SQRT_TAU).exp()
    ),
    special!("erf", |x| libm::erf(x), FRAC_2_SQRT_PI * (-x * x).exp()),
    special!("erfc", |x| libm::erfc(x), -FRAC_2_SQRT_PI * (-x * x).exp()),
    special!(
        "tgamma",
        |x| libm::tgamma(x),
        libm::tgamma(x) * mixwell_numerics::special::digamma(x)
    ),
    special!("cbrt", |x| x.cbrt(), x.cbrt().powi(-2) / 3.0),
    special!("tan", |x| x.tan(), x.cos().powi(-2)),
    special!("asin", |x| x.asin(), (1.0 - x * x).sqrt().recip()),
    special!("acos", |x| x.acos(), -(1.0 - x * x).sqrt().recip()),
    special!("atan", |x| x.atan(), (1.0 + x * x).recip()),
    special!("sinh", |x| x.sinh(), x.cosh()),
    special!("cosh", |x| x.cosh(), x.sinh()),
    special!("tanh", |x| x.tanh(), x.cosh().powi(-2)),
    special!("asinh", |x| x.asinh(), x.hypot(1.0).recip()),
    special!("acosh", |x| x.acosh(), (x * x - 1.0).sqrt().recip()),
    special!("atanh", |x| x.atanh(), (1.0 - x * x).recip()),
    special!("floor", |_x| _x.floor(), 0.0),
    special!("ceil", |_x| _x.ceil(), 0.0),
    special!("round", |_x| _x.round(), 0.0),
    special!("trunc", |_x| _x.trunc(), 0.0),
];

/// Of data, the system's function, which is exact where it can be: `log10(1000)` is 3. A parameter
/// never sits on such a point, and takes the form that has vector kernels.
fn exact<'g>(x: &[Expr<'g>], of_data: fn(&[f64]) -> f64, otherwise: Elementwise) -> Expr<'g> {
    let Some(data) = x.iter().map(|x| x.constant()).collect::<Option<Vec<_>>>() else {
        return otherwise(x);
    };
    let (first, last) = (&data[0], &data[data.len() - 1]);
    let value = |at: usize| of_data(&[first[at % first.len()], last[at % last.len()]]);
    x[0].graph().data((0..first.len().max(last.len())).map(value).collect::<Vec<_>>())
}

/// The smaller and then the larger, so that two huge log gammas need never be subtracted.
fn in_order<'g>(a: Expr<'g>, b: Expr<'g>) -> [Expr<'g>; 2] {
    let swap = b.lt(a);
    [swap.select(b, a), swap.select(a, b)]
}

static REMAINDER: Special = Special {
    name: "fmod",
    value: |x| x[0] % x[1],
    partial: |x, place| if place == 0 { 1.0 } else { -(x[0] / x[1]).trunc() },
};

static ANGLE: Special = Special {
    name: "atan2",
    value: |x| x[0].atan2(x[1]),
    partial: |x, place| [x[1], -x[0]][place] / (x[0] * x[0] + x[1] * x[1]),
};

/// `sin(π x)²`, as a periodic kernel needs it.
pub(super) fn squared_sine(x: Expr<'_>) -> Expr<'_> {
    static FUNCTION: Special = Special {
        name: "squared_sine",
        value: |x| (PI * x[0]).sin().powi(2),
        partial: |x, _| PI * (2.0 * PI * x[0]).sin(),
    };
    x.graph().special(&FUNCTION, &[x])
}

/// By Newton's method on the log CDF, which is concave, so that it converges from any start.
fn normal_quantile(p: f64) -> f64 {
    if p > 0.5 {
        return -normal_quantile(1.0 - p);
    }
    let start = -SQRT_2 * (-(2.0 * p).ln()).sqrt();
    (0..8).take_while(|_| start.is_finite()).fold(start, |z, _| {
        let log_cdf = normal_log_cdf(z);
        z - (log_cdf - p.ln()) * (log_cdf + 0.5 * z * z + LN_SQRT_TAU).exp()
    })
}
