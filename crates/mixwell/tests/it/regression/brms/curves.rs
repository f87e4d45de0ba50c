//! Non-linear formulas and Gaussian processes.

use super::*;

#[test]
fn non_linear_formulas() {
    let priors = ["a ~ normal(1, 1)", "c ~ normal(0, 1)"];
    let it = run("bf(v ~ a * plogis(c * z)^2, a ~ x, c ~ 1 + (1 | g), nl = TRUE)", "", &priors);
    let c = it.at("intercept_c") + it.at("u_g_c[1]");
    it.has_mean(None, 1, it.line("_a", 1) * inv_logit(c * cell("z", 1)).powi(2));
    let it = run("bf(y ~ x) + nlf(sigma ~ a * v) + lf(a ~ 1)", "", &[]);
    it.has_log_likelihood(
        0,
        log_normal(cell("y", 0), it.line("", 0), (it.at("intercept_a") * cell("v", 0)).exp()),
    );
}

#[test]
fn an_approximate_process_has_the_covariance_of_the_exact_one() {
    let priors =
        ["sdgp ~ normal(1, 0.001)", "lscale ~ normal(0.2, 0.0001)", "sigma ~ normal(1, 0.001)"];
    for kernel in ["exp_quad", "matern52"] {
        let expected = |basis: &str| {
            let fit = fit_with(
                &format!("y ~ gp(x, cov = '{kernel}'{basis})"),
                &table().take_rows(&Vec::from_iter(0..16)),
                &choices("", &priors),
            );
            mixwell_stats::Summariser::new()
                .summarise(&[&Predictor::new(&fit, None).expected(None).unwrap()[0]])
        };
        let (exact, approximate) = (expected(""), expected(", k = 40"));
        assert_near(
            approximate.mean,
            exact.mean,
            4.0 * exact.mcse_mean.hypot(approximate.mcse_mean),
        );
        assert_near(approximate.sd / exact.sd, 1.0, 0.08);
    }
}
