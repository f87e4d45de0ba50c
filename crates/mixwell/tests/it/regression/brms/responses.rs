//! Several responses, and mixtures.

use super::*;

#[test]
fn mixtures_vectors_and_correlated_responses() {
    let it = run("bf(y ~ x, theta1 ~ x)", "mixture(gaussian, gaussian)", &[]);
    let share = inv_logit(it.line("_theta1", 0));
    it.has_mean(None, 0, share * it.line("_mu1", 0) + (1.0 - share) * it.line("_mu2", 0));
    assert!(it.at("centred_intercept[1]") < it.at("centred_intercept[2]"));

    let it = run("cbind(g, h, o) ~ 1", "multinomial", &[]);
    let [h, o] = ["intercept[h]", "intercept[o]"].map(|name| it.at(name).exp());
    it.has_mean(Some("h"), 5, (cell("g", 5) + cell("h", 5) + cell("o", 5)) * h / (1.0 + h + o));

    let all = Predictor::new(&it.0, None).predict().unwrap();
    assert_near(
        ["g", "h", "o"]
            .iter()
            .map(|it| numbers(&all, &format!("mean[{it}]"))[5] - cell(it, 5))
            .sum(),
        0.0,
        1e-9,
    );

    let it = run("mvbind(y, v) ~ x", "", &[]);
    let (rho, score) = (it.at("rescor[y,v]"), (cell("y", 0) - it.line("_y", 0)) / it.at("sigma_y"));
    let given = log_normal(
        cell("v", 0),
        it.line("_v", 0) + rho * it.at("sigma_v") * score,
        it.at("sigma_v") * (1.0 - rho * rho).sqrt(),
    );
    it.has_log_likelihood(0, log_normal(cell("y", 0), it.line("_y", 0), it.at("sigma_y")) + given);
    let it = run("bf(y ~ x) + bf(k ~ x) + poisson()", "", &[]);
    it.has_mean(Some("k"), 0, it.line("_k", 0).exp());
}

#[test]
fn correlated_residuals_can_have_scales_that_vary() {
    let it =
        run("bf(y ~ x) + bf(v | se(t, sigma = TRUE) ~ x) + lf(sigma ~ x, resp = 'y')", "", &[]);
    let (first, second) = (it.line("_sigma_y", 3).exp(), it.at("sigma_v").hypot(cell("t", 3)));
    let (rho, score) = (it.at("rescor[y,v]"), (cell("y", 3) - it.line("_y", 3)) / first);
    let mean = it.line("_v", 3) + rho * second * score;
    let given = log_normal(cell("v", 3), mean, second * (1.0 - rho * rho).sqrt());
    it.has_log_likelihood(3, log_normal(cell("y", 3), it.line("_y", 3), first) + given);
}

#[test]
fn a_response_that_predicts_another_is_simulated_first() {
    let Run(fit) = run("bf(y ~ z + factor(o)) + bf(z ~ x) + set_rescor(FALSE)", "", &[]);
    let new = csv("x,o / 0.3,1 / 0.1,2");
    let drawn = Predictor::new(&fit, Some(&new)).simulator().unwrap().table(0).unwrap();
    assert!(drawn.column("y").unwrap().numbers().unwrap().iter().all(|it| it.is_finite()));
}
