//! Arithmetic on logarithms that neither overflows nor cancels.

use std::f64::consts::LN_2;

use mixwell_graph::{Expr, Unary};
use mixwell_numerics::special::{LN_SQRT_TAU, STIRLING_FROM};

use super::density::Tail;

/// `ln(1 - e^x)`, for `x <= 0`.
pub fn log1m_exp(x: Expr<'_>) -> Expr<'_> {
    x.lt(-LN_2).select((-x.exp()).ln_1p(), (-x.exp_m1()).ln())
}

/// One tail, from a formula for both that loses relative accuracy as a probability nears 1.
pub(crate) fn by_smaller_tail<'g>(tail: Tail, log_tail: impl Fn(Tail) -> Expr<'g>) -> Expr<'g> {
    let own = log_tail(tail);
    own.lt(-LN_2).select(own, log1m_exp(log_tail(tail.other())))
}

/// `ln(p / (1 - p))`.
pub fn logit(p: Expr<'_>) -> Expr<'_> {
    p.operand_of(Unary::InvLogit).unwrap_or_else(|| p.ln() - log_complement(p))
}

/// `z`, if `p` was written as `Φ(z)`.
pub(crate) fn probit(p: Expr<'_>) -> Option<Expr<'_>> {
    p.operand_of(Unary::Exp)?.operand_of(Unary::NormalLogCdf)
}

/// `x`, if `p` was written as `1 - exp(-exp(x))`.
pub(crate) fn cloglog(p: Expr<'_>) -> Option<Expr<'_>> {
    p.constant().is_none().then_some(())?;
    (-(-p).operand_of(Unary::ExpM1)?).operand_of(Unary::Exp)
}

/// `ln(1 - p)`, which stays finite where an inverse link rounds to 1.
pub(crate) fn log_complement(p: Expr<'_>) -> Expr<'_> {
    match (probit(p), cloglog(p)) {
        (Some(z), _) => (-z).normal_log_cdf(),
        (_, Some(x)) => -x.exp(),
        _ => (-p).ln_1p(),
    }
}

/// `ln(1 - exp(-exp(x)))`: the chance of an event, from the logarithm of its cumulative hazard.
pub(crate) fn log_inv_cloglog(x: Expr<'_>) -> Expr<'_> {
    // Below this the chance equals the hazard to rounding.
    x.lt(-40.0).select(x, log1m_exp(-x.exp()))
}

/// `ln(e^tilt Φ(-x))`, where `tilt` is `(x² - z²) / 2`. For a large `x` those two factors cancel, and
/// the product is `φ(z)` times the series of Mills's ratio.
pub(crate) fn log_tilted_tail<'g>(tilt: Expr<'g>, x: Expr<'g>, z: Expr<'g>) -> Expr<'g> {
    let small = x.square().recip();
    let mills = (1.0 - small * (1.0 - 3.0 * small * (1.0 - 5.0 * small))) / x;
    x.lt(100.0).select(tilt + (-x).normal_log_cdf(), mills.ln() - 0.5 * z.square() - LN_SQRT_TAU)
}

/// `ln Σ e^term`, element by element. Some term must be finite.
pub fn log_sum_exp<'g>(terms: &[Expr<'g>]) -> Expr<'g> {
    match *terms {
        [only] => only,
        [a, b] if a.number() == Some(0.0) => b.softplus(),
        [a, b] => a.log_add_exp(b),
        _ => {
            let shift = terms[1..].iter().fold(terms[0], |most, &term| most.max(term)).detach();
            let scaled = terms.iter().map(|&term| (term - shift).exp());
            scaled.fold(shift.graph().scalar(0.0), |sum, term| sum + term).ln() + shift
        }
    }
}

/// `ln Γ(x + n) - ln Γ(x) - n ln x`, which tends to 0 as `x` grows.
pub(crate) fn log_rising_excess<'g>(x: Expr<'g>, n: Expr<'g>) -> Expr<'g> {
    let formula = |n: Expr<'g>| {
        let direct = (x + n).ln_gamma() - x.ln_gamma() - n * x.ln();
        x.lt(STIRLING_FROM).select(direct, stirling_excess(x, n))
    };
    if x.len() == 1 { on_distinct(n, formula) } else { formula(n) }
}

/// The same from Stirling's series, for a large `x`.
fn stirling_excess<'g>(x: Expr<'g>, n: Expr<'g>) -> Expr<'g> {
    let (end, ratio) = (x + n, n / x);
    (end - 0.5) * ratio.ln_1p() - n - ratio / end / 12.0
}

/// [`log_rising`] of counts, as a sum with no choice in it. Rows with one `x` then share most terms.
pub(crate) fn log_rising_by_row<'g>(x: Expr<'g>, n: Expr<'g>) -> Expr<'g> {
    let edge = x.graph().scalar(STIRLING_FROM);
    let (below, above) = (x.min(edge), x.max(edge));
    let beyond = stirling_excess(above, n) - stirling_excess(edge, n) + n * (above / edge).ln();
    (below + n).ln_gamma() - below.ln_gamma() + beyond
}

/// `ln Γ(x + n) - ln Γ(x)`.
pub fn log_rising<'g>(x: Expr<'g>, n: Expr<'g>) -> Expr<'g> {
    log_rising_excess(x, n) + n * x.ln()
}

/// `ln n!`.
pub(crate) fn log_factorial(n: Expr<'_>) -> Expr<'_> {
    (n + 1.0).ln_gamma()
}

/// The logarithm of `n` choose `k`.
pub fn log_choose<'g>(n: Expr<'g>, k: Expr<'g>) -> Expr<'g> {
    log_factorial(n) - log_factorial(k) - log_factorial(n - k)
}

/// `function(x)`, worked out once for each distinct value if `x` is data. Counts repeat often.
fn on_distinct<'g>(x: Expr<'g>, function: impl FnOnce(Expr<'g>) -> Expr<'g>) -> Expr<'g> {
    let Some(values) = x.constant() else { return function(x) };
    let mut distinct = values.to_vec();
    distinct.sort_unstable_by(f64::total_cmp);
    distinct.dedup_by_key(|value| value.to_bits());
    if 2 * distinct.len() > values.len() {
        return function(x);
    }
    let place = |value: &f64| distinct.partition_point(|seen| seen.total_cmp(value).is_lt()) as u32;
    let places: Vec<u32> = values.iter().map(place).collect();
    function(x.graph().data(distinct)).gather(&places)
}

/// `count * log_x`, which is 0 for a count of 0 even if `x` is 0 too. If `x` cannot be, this is a
/// plain product, which a plan can move out of a sum over rows.
pub(crate) fn times_log<'g>(count: Expr<'g>, x: Expr<'g>, log_x: Expr<'g>) -> Expr<'g> {
    if x.is_known_positive() { count * log_x } else { count.mul_or_zero(log_x) }
}
