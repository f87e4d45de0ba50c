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

#[test]
fn r2d2_shares_out_the_explained_variance_in_units_of_sigma() {
    let priors =
        ["b ~ R2D2(mean_R2 = 0.3, prec_R2 = 20, cons_D2 = 2)", "sigma ~ lognormal(2, 0.3)"];
    let fit =
        fit_with("y ~ x + z", &table(), &Choices { prior_only: true, ..choices("", &priors) });
    assert_moments(summary(&fit, "R2D2_R2"), 0.3, (0.21_f64 / 21.0).sqrt());
    // The mean of the odds of a beta(6, 14) is 6 / 13, and each coefficient has half.
    let squares =
        draws(&fit, "b[x]").into_iter().zip(draws(&fit, "sigma")).map(|(b, s)| (b / s).powi(2));
    let found = mixwell_stats::Summariser::new().summarise(&[&Vec::from_iter(squares)]);
    assert_near(found.mean, 3.0 / 13.0, 4.0 * found.mcse_mean);

    let text = |formula, prior| {
        Regression::new(formula, &table(), &choices("", &[prior])).unwrap().text().to_owned()
    };
    assert!(!text("bf(y ~ x + z, sigma ~ x)", "b ~ R2D2()").contains("sigma * sqrt"));
    assert!(
        text("y ~ x + z", "b ~ horseshoe(scale_global = 3, autoscale = TRUE)")
            .contains("3 * sigma")
    );
}
