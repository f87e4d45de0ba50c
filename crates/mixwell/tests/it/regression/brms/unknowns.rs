//! `mo`, `me` and `mi`.

use super::*;

#[test]
fn predictors_that_are_partly_unknown() {
    let it = run("y ~ mo(g) * x", "", &[]);
    let steps = |name: &str| 3.0 * (it.at(&format!("{name}[1]")) + it.at(&format!("{name}[2]")));
    it.has_mean(
        None,
        2,
        it.line("", 2)
            + it.at("bsp[mo(g)]") * steps("simo_g")
            + it.at("bsp[mo(g):x]") * steps("simo_g_2") * cell("x", 2),
    );
    let it = run("y ~ me(x, v)", "", &[]);
    it.has_mean(None, 2, it.at("intercept") + it.at("bsp[me(x)]") * it.at("true_x[3]"));
    let it = run("bf(y ~ mi(w)) + bf(w | mi() ~ z) + set_rescor(FALSE)", "", &[]);
    for (row, w) in [(0, cell("w", 0)), (1, it.at("missing_w[2]"))] {
        it.has_mean(Some("y"), row, it.at("intercept_y") + it.at("bsp_y[mi(w)]") * w);
    }
}

#[test]
fn true_values_are_correlated() {
    // With all else fixed, the posterior of the correlation is the measurements' likelihood.
    let priors = ["b ~ constant(0)", "meanme ~ constant(0)", "sdme ~ constant(1.5)"];
    let fit = fit_with("v ~ me(x, 0.5) + me(y, 0.8)", &table(), &choices("", &priors));
    let rows = Vec::from_iter((0..ROWS).map(|row| vec![cell("x", row), cell("y", row)]));
    let height = |rho: f64| {
        let covariance = |i: usize, j| if i == j { 2.25 + [0.25, 0.64][i] } else { 2.25 * rho };
        (rows.iter().map(|it| log_multi_normal(it.clone(), covariance)).sum::<f64>() + 150.0).exp()
    };
    let grid = Vec::from_iter(
        (0..2000).map(|k| (f64::from(k) + 0.5) / 1000.0 - 1.0).map(|it| (it, height(it))),
    );
    let moment = |power| grid.iter().map(|(rho, height)| rho.powi(power) * height).sum::<f64>();
    let (mean, square) = (moment(1) / moment(0), moment(2) / moment(0));
    assert_moments(summary(&fit, "corme[x,y]"), mean, (square - mean * mean).sqrt());
}
