//! Several responses, and mixtures.

use mixwell::plot::{self, Kind, Request};
use mixwell::prediction::Evaluation;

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

#[test]
fn a_response_counts_only_in_its_subset() {
    // `w` is blank only where `g` is odd. `Intercept` is at the subset's mean of `z`.
    let priors = ["sigma_w ~ constant(2)", "b_w ~ flat()", "Intercept_w ~ constant(1)"];
    let formula = "bf(w | subset(g == 2) ~ z) + bf(k | subset(k > 0) ~ x, family = poisson) + set_rescor(FALSE)";
    let fit = fit_with(formula, &table(), &choices("", &priors));
    let rows = || (2..ROWS).step_by(4);
    let centre = rows().map(|row| cell("z", row)).sum::<f64>() / rows().count() as f64;
    let dot =
        |y: &dyn Fn(usize) -> f64| rows().map(|it| y(it) * (cell("z", it) - centre)).sum::<f64>();
    let squares = dot(&|row| cell("z", row));
    assert_moments(
        summary(&fit, "b_w[z]"),
        dot(&|row| cell("w", row)) / squares,
        2.0 / squares.sqrt(),
    );
    let it = Run(fit);
    assert_near(it.at("intercept_w") + it.at("b_w[z]") * centre, 1.0, 1e-9);
    let scored = Predictor::new(&it.0, None).evaluate_each().unwrap();
    assert_eq!(scored[0].rows, Vec::from_iter(rows()));
    assert!(scored[1].observed.iter().all(|&k| k > 0.0));

    let refused = |formula| Regression::new(formula, &table(), &Choices::default());
    assert_refused(refused("w | subset(g == 1) ~ z"), &["row 2", "missing"]);
    assert_refused(refused("y | subset(g == 2) ~ w"), &["blanks in `w` outside a subset"]);
    assert_refused(refused("y | subset(g) ~ z"), &["TRUE or FALSE"]);
}

#[test]
fn rows_outside_a_subset_change_nothing() {
    let table = csv("c,n,s,x / a,2,1,0 / b,0,1,1 / c,3,1,2 / a,1,1,3 / NA,99,0,4 / b,NA,0,5");
    for (formula, family) in
        [("c | subset(s) ~ x", "categorical"), ("n | subset(s) ~ x", "poisson")]
    {
        let [part, whole] = [table.take_rows(&[0, 1, 2, 3]), table.clone()].map(|table| {
            let choices = choices(family, &["b ~ normal(0, 1)", "Intercept ~ normal(0, 1)"]);
            fit_with(formula, &table, &choices).diagnostics()[0]
        });
        assert_near(whole.mean, part.mean, 4.0 * whole.mcse_mean.hypot(part.mcse_mean));
    }
}

#[test]
fn every_response_is_scored_and_drawn_unless_one_is_chosen() {
    let Run(fit) = run("bf(y ~ x) + bf(I(o > 1) ~ z, family = bernoulli)", "", &[]);
    let all = Predictor::new(&fit, None).evaluate_each().unwrap();
    let alone = Predictor::new(&fit, None).response(Some("y")).evaluate().unwrap();
    assert_eq!((all.len(), &all[0].scores[1].log_density), (2, &alone.scores[1].log_density));
    assert_eq!(texts(&Evaluation::joined(&all, false), "response")[0], "y");
    let new = csv("x,z,y / 0,0,1 / 1,1,2");
    assert_eq!(Predictor::new(&fit, Some(&new)).evaluate_each().unwrap().len(), 1);

    let draw = |kind| plot::draw(kind, &[("", &fit)], &Request::default()).unwrap();
    assert_eq!(draw(Kind::Predictive).svg_parts(400.0).panels.len(), 2);
    assert!(draw(Kind::Confusion).caption().contains("y is not drawn"));
}
