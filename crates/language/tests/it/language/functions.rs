//! Operators and functions, against values from NumPy and SciPy.

use mixwell_graph::{Graph, plain};

use super::{all_close, at, close, evaluate, model, normal};

const ROWS: &str = "y,x,g / 1,2,a / 4,3,b / 2,7,a / 9,4,b";

fn value(expression: &str) -> Vec<f64> {
    evaluate(&model("t ~ flat(); y ~ normal(t + x + (g == 'a'), 1)", ROWS), expression, &[0.3])
}

#[test]
fn operators_bind_as_in_mathematics() {
    let cases = [
        ("2 + 3 * 4 - 6 / 3 / 2", 13.0),
        ("-2^2", -4.0),
        ("2^-1 * 4", 2.0),
        ("2^3^2", 512.0),
        ("2 ** 3", 8.0),
        ("10 - 3 - 2", 5.0),
        ("2 * [1, 2] @ [3, 4]", 22.0),
        ("sum(1:4 - 1)", 6.0),
        ("1 < 2 and 2 < 1 or 3 >= 3", 1.0),
        ("not 1 == 2 and 0", 0.0),
        ("!(1 != 1) && (0 || 5)", 1.0),
        ("pow(y = 3, x = 2)", 8.0),
    ];
    for (expression, expected) in cases {
        all_close(&value(expression), &[expected]);
    }
}

#[test]
fn functions_of_data_are_exact_where_they_can_be() {
    for power in 0..23 {
        assert_eq!(value(&format!("log10(1e{power})")), [f64::from(power)]);
        assert_eq!(value(&format!("log10(10^{power})")), [f64::from(power)]);
    }
    for power in -40..60 {
        assert_eq!(value(&format!("exp2({power})")), [2f64.powi(power)]);
        assert_eq!(value(&format!("log2(2^{power})")), [f64::from(power)]);
    }
    assert_eq!(value("log10(1000 * 10^x)"), [5.0, 6.0, 10.0, 7.0]);
    all_close(&value("hypot(3e200, 4e200) / 1e200"), &[5.0]);
    // B(n, 2) = 1 / (n (n + 1)), and n choose 2 = n (n - 1) / 2.
    let twice = 30.0 * std::f64::consts::LN_10;
    all_close(&value("[lbeta(1e15, 2), lbeta(2, 1e15)]"), &[-twice; 2]);
    all_close(&value("[lchoose(1e15, 2), lchoose(5, 5)]"), &[twice - 2f64.ln(), 0.0]);
    let lower = value("multiply_lower_tri_self_transpose([[1, 2], [3, 4]])");
    assert_eq!(lower, [1.0, 3.0, 3.0, 25.0]);
}

const AT_THREE_TENTHS: &[(&str, f64)] = &[
    ("exp2(t)", 1.2311444133449163),
    ("expm1(t)", 0.3498588075760031),
    ("log2(t)", -1.7369655941662063),
    ("log10(t)", -0.5228787452803376),
    ("log1p(t)", 0.26236426446749106),
    ("log1m(t)", -0.35667494393873234),
    ("inv(t)", 3.3333333333333335),
    ("inv_sqrt(t)", 1.8257418583505538),
    ("inv_square(t)", 11.111111111111112),
    ("hypot(t, 2)", 2.0223748416156684),
    ("fdim(1, t)", 0.7),
    ("min(t, 1) + max(t, 1)", 1.3),
    ("logit(t)", -0.8472978603872037),
    ("inv_logit(t)", 0.574442516811659),
    ("log_inv_logit(t)", -0.5543552444685271),
    ("log1m_inv_logit(t)", -0.8543552444685272),
    ("inv_cloglog(t)", 0.7407231340091724),
    ("log1p_exp(t)", 0.8543552444685272),
    ("log1m_exp(-t)", -1.3502256128148467),
    ("log_sum_exp(t, 2)", 2.167786029386266),
    ("log_sum_exp([t, 2, -1])", 2.20902076654506),
    ("log_diff_exp(2, t)", 1.7982711043325545),
    ("log_mix(t, -1, -2)", -1.5842647781563715),
    ("lmultiply(2, t)", -2.4079456086518722),
    ("Phi(t)", 0.6179114221889526),
    ("Phi_approx(t)", 0.618027684520614),
    ("inv_Phi(t)", -0.5244005127080409),
    ("inv_Phi(1 - t / 1000)", 3.431614403623299),
    ("inv_Phi(t * 1e-200)", -30.245383750804702),
    ("erf(t)", 0.3286267594591274),
    ("erfc(t)", 0.6713732405408726),
    ("lgamma(t)", 1.0957979948180756),
    ("tgamma(t)", 2.991568987687591),
    ("digamma(t)", -3.502524222200133),
    ("lbeta(t, 2)", 0.9416085398584451),
    ("lchoose(5, t)", 0.6116988972583265),
    ("fmod(1, t)", 0.10000000000000003),
    ("atan2(t, -1) + 2 * atan2(1, t)", 5.408814923745986),
    ("cbrt(t)", 0.6694329500821695),
    ("acosh(1 + t)", 0.7564329108569596),
    ("floor(t) + 2 * ceil(t) + 4 * round(2 * t) + trunc(-t) + 8 * step(t)", 14.0),
    ("if_else(t > 0, t, log(-t))", 0.3),
    ("normal_lpdf(1 | t, 2)", -1.6733357137646179),
    ("poisson_lpmf(2 | t)", -3.4010927892118175),
    ("gamma_lcdf(1 | 2, t)", -3.298560116615883),
    ("weibull_lccdf(1 | 2, t)", -11.111111111111112),
    ("normal_cdf(t, 1, 2)", 0.3631693488243809),
    ("multi_normal_lpdf([1, 2] | t, covariance([1, 2], t))", -2.9539238522886153),
    ("categorical_logit_lpmf(2 | [0, t, 1])", -1.3229740118834727),
    ("log_determinant_spd([[2, t], [t, 1]])", 0.6471032420585384),
    ("inverse_spd([[2, t], [t, 1]])[1, 2]", -0.15706806282722513),
    ("cholesky_decompose([[2, t], [t, 1]])[2, 2]", 0.9772410142846032),
    ("softmax([t, 1, 2])[1]", 0.11781754636860083),
    ("sd(x^t)", 0.23737960921807452),
    ("scale(x^t)[2]", -0.3880740142786102),
    ("max(x * t) + prod([t, 2, 5])", 5.1),
    ("sin(t)", 0.29552020666133955),
    ("cos(t)", 0.955336489125606),
    ("tan(t)", 0.3093362496096232),
    ("asin(t)", 0.30469265401539747),
    ("acos(t)", 1.2661036727794992),
    ("atan(t)", 0.2914567944778671),
    ("sinh(t)", 0.3045202934471426),
    ("cosh(t)", 1.0453385141288605),
    ("tanh(t)", 0.2913126124515909),
    ("asinh(t)", 0.29567304756342244),
    ("atanh(t)", 0.3095196042031117),
    ("gp_exp_quad_cov(x, 2, 10 * t)[1, 3]", 0.9974088351091847),
    ("gp_exponential_cov(x, 2, 10 * t)[1, 3]", 0.7555024113502473),
    ("gp_matern32_cov(x, 2, 10 * t)[3, 1]", 0.8668552200659798),
    ("gp_matern52_cov(x, 2, 10 * t)[1, 3]", 0.9008432813560346),
    ("sum(gp_matern32_cov(columns(x, y), 2, [10 * t, 2]))", 22.064481100869987),
    ("gp_periodic_cov(x, 2, 3, 10 * t)[1, 3]", 3.3859268995624565),
    ("gp_dot_prod_cov(columns(x, y), t)[1, 3]", 16.09),
];

#[test]
fn functions_have_their_values_and_slopes() {
    let model = model("t ~ flat(); y ~ normal(t + x, 1)", ROWS);
    for &(expression, expected) in AT_THREE_TENTHS {
        let graph = Graph::new();
        let (_, value) =
            model.lower_expression(&graph, expression).unwrap_or_else(|e| panic!("{e}"));
        let at = |t: f64| plain::evaluate(&graph, &[value, graph.gradient(value)], &[t], &[]);
        let (found, slope) = (at(0.3)[0][0], at(0.3)[1][0]);
        assert!((found / expected - 1.0).abs() < 1e-12, "{expression} is {found}, not {expected}");
        let difference = (at(0.3 + 1e-6)[0][0] - at(0.3 - 1e-6)[0][0]) / 2e-6;
        assert!(
            (slope - difference).abs() < 1e-6 * (1.0 + slope.abs()),
            "the slope of {expression}"
        );
    }
}

#[test]
fn summaries_go_down_rows_across_dimensions_or_within_groups() {
    let cases: [(&str, &[f64]); 14] = [
        (
            "[sum(x), mean(x), variance(x), min(x), max(x), median(x)]",
            &[16.0, 4.0, 14.0 / 3.0, 2.0, 7.0, 3.5],
        ),
        ("quantile(x, 0.25)", &[2.75]),
        ("mean(columns(x, y))", &[4.0, 4.0]),
        ("sum(columns(x, y), over = row)", &[16.0, 16.0]),
        ("max([x, y])", &[2.0, 4.0, 7.0, 9.0]),
        ("sum(columns(x, y), over = columns(x, y))", &[3.0, 7.0, 9.0, 13.0]),
        ("mean(x, by = g)", &[4.5, 3.5]),
        ("sum(t * columns(x, y), by = g)", &[2.7, 0.9, 2.1, 3.9]),
        ("center(x, by = g)", &[-2.5, -0.5, 2.5, 0.5]),
        ("variance(y, by = g)", &[0.5, 12.5]),
        ("x @ y", &[64.0]),
        ("cumulative_sum(x)", &[2.0, 5.0, 12.0, 16.0]),
        ("cumulative_sum([[1, 2], [3, 4]])", &[1.0, 3.0, 3.0, 7.0]),
        ("[size(x), size(levels(g)), size([1, 2, 3])]", &[4.0, 2.0, 3.0]),
    ];
    for (expression, expected) in cases {
        all_close(&value(expression), expected);
    }
    close(value("sd(scale(columns(x, y)))")[1], 1.0);
}

#[test]
fn matrices_multiply_in_the_order_written() {
    let cases: [(&str, &[f64]); 9] = [
        ("[[1, 2], [3, 4]] @ [1, 10]", &[21.0, 43.0]),
        ("[1, 10] @ [[1, 2], [3, 4]]", &[31.0, 42.0]),
        ("[[1, 2], [3, 4]] @ [[0, 1], [1, 0]]", &[2.0, 1.0, 4.0, 3.0]),
        ("tcrossprod([[1, 2, 3], [4, 5, 6]])", &[14.0, 32.0, 32.0, 77.0]),
        ("diag_pre_multiply([1, 10], [[1, 2], [3, 4]])", &[1.0, 2.0, 30.0, 40.0]),
        ("diag_post_multiply([[1, 2], [3, 4]], [1, 10])", &[1.0, 20.0, 3.0, 40.0]),
        ("diagonal(add_diag([[1, 2], [3, 4]], [10, 20]))", &[11.0, 24.0]),
        ("diag_matrix(x) @ y", &[2.0, 12.0, 14.0, 36.0]),
        ("append_row(0, rep_vector(t, 2))", &[0.0, 0.3, 0.3]),
    ];
    for (expression, expected) in cases {
        all_close(&value(expression), expected);
    }
}

/// A long matrix is not copied to be centred, unless it is so far from zero that it must be.
#[test]
fn a_long_centred_matrix_gives_the_product_of_its_centred_columns() {
    for offset in [3.0, 1e12] {
        let row = |i: u32| format!(" / {},{},1", offset + f64::from(i % 4), i % 2);
        let rows = format!("u,v,y{}", (0..1 << 16).map(row).collect::<String>());
        let text = "X = columns(u, v); b[X] ~ normal(0, 1); y ~ normal(center(X) @ b, 1)";
        let term =
            |i: u32| normal(1.0, 0.7 * (f64::from(i) - 1.5) - 0.3 * (f64::from(i % 2) - 0.5), 1.0);
        let expected = f64::from(1 << 14) * (0..4).map(term).sum::<f64>();
        close(at(&model(text, &rows), &[0.7, -0.3]).log_likelihood, expected);
    }
}

#[test]
fn a_covariance_between_groups_picks_each_pair() {
    let text = "a ~ normal(0, 1); y ~ normal(a, 1); B[g, g] = [[1, a], [a, 4]]";
    let model = model(text, "g,y / q,0 / p,0 / q,0");
    let expected = [4.0, 0.5, 4.0, 0.5, 1.0, 0.5, 4.0, 0.5, 4.0];
    all_close(&evaluate(&model, "gp_group_cov(g, B)", &[0.5]), &expected);
}

#[test]
fn a_class_that_a_row_cannot_have_takes_no_share() {
    let text = "b[y] ~ normal(0, 1); local u[row, y] = if_else(levels(y) <= top, b, -inf)
                y ~ categorical_logit(u)";
    let model = model(text, "y,top / 1,2 / 3,3 / 2,2");
    let found = at(&model, &[1.0, 2.0, 3.0].map(f64::ln)).log_likelihood;
    close(found, (1.0_f64 / 3.0 * 0.5 * 2.0 / 3.0).ln());
    super::gradient_is_right(&model, &[0.1, 0.2, -0.3], 1e-6);
}
