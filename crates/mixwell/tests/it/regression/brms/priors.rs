//! brms's own priors.

use super::*;

#[test]
fn a_constant_is_not_estimated() {
    // With the slope and the noise known, a flat intercept has the mean of what is left.
    let priors =
        ["b[x] ~ constant(2)", "sigma ~ constant(3)", "Intercept ~ flat()", "b ~ constant(0)"];
    let fit = fit_with("y ~ x + z", &table(), &choices("", &priors));
    let rest = (0..ROWS).map(|row| cell("y", row) - 2.0 * cell("x", row)).sum::<f64>();
    assert_moments(summary(&fit, "intercept"), rest / ROWS as f64, 3.0 / (ROWS as f64).sqrt());

    let priors = ["sd_sigma ~ constant(0.5)", "b[x] ~ constant(1)"];
    let it = run("bf(y ~ x + z + (1 | p | g), sigma ~ (1 | p | g))", "", &priors);
    assert_eq!([it.at("sd_g[sigma_Intercept]"), it.at("b[x]")], [0.5, 1.0]);
    it.has_mean(None, 1, it.line("", 1) + it.at("b[z]") * cell("z", 1) + it.at("u_g[1,Intercept]"));
    let it = run("bf(y ~ x, sigma2 = 'sigma1')", "mixture(gaussian, gaussian)", &[]);
    let part = |k: usize| {
        let own = log_normal(cell("y", 0), it.line(&format!("_mu{k}"), 0), it.at("sigma1"));
        it.at(&format!("theta[{k}]")) * own.exp()
    };
    it.has_log_likelihood(0, (part(1) + part(2)).ln());
}
