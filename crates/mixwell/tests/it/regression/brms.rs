//! brms's formulas mean what its manual says. Each test works a row out by hand from one draw.

use std::f64::consts::{PI, TAU};

use mixwell::prediction::{Refit, compare};

use super::*;

const ROWS: usize = 48;

fn table() -> Table {
    let names = ["x", "z", "g", "h", "t", "y", "v", "k", "p", "o", "w"];
    let table = generated(names, ROWS, |row, rng| {
        let (x, z, g) = (normal(rng), normal(rng), (row % 4) as f64);
        let (y, v) = (x + g / 2.0 + normal(rng), (z / 2.0 + normal(rng) / 2.0).exp());
        let (k, p) = (
            (3.0 * v).floor() * f64::from(row % 3 > 0),
            [0.0, 1.0, v / (1.0 + v)][(row % 7).min(2)],
        );
        [
            x,
            z,
            g,
            (row / 3 % 4) as f64,
            (ROWS - row) as f64,
            y,
            v,
            k,
            p,
            (y.round().clamp(0.0, 2.0) + 1.0),
            if row % 6 == 1 { f64::NAN } else { x },
        ]
    });
    let cell = |j: usize| Vec::from_iter((0..4).map(|i: usize| f64::from(i.abs_diff(j) == 1)));
    let square = |add: f64| {
        let column = |j: usize| {
            Column::from_numbers(
                j.to_string(),
                Vec::from_iter(
                    cell(j).iter().enumerate().map(|(i, it)| it + add * f64::from(i == j)),
                ),
            )
        };
        let labels = Column::from_text("area", ["0", "1", "2", "3"]);
        Table::from_columns([labels].into_iter().chain((0..4).map(column)).collect()).unwrap()
    };
    table.with_companion("W", square(0.0)).unwrap().with_companion("A", square(2.0)).unwrap()
}

/// A short run, which has been saved and opened again.
struct Run(Fit);

#[track_caller]
fn run(formula: &str, family: &str, priors: &[&str]) -> Run {
    let short = Options { chains: 1, draws: Some(30), warmup: Some(30), ..options() };
    let run = || {
        Regression::new(formula, &table(), &choices(family, priors))?.sampler(short.clone())?.run()
    };
    Run(reloaded(&run().unwrap_or_else(|error| panic!("{formula}: {error}"))))
}

fn cell(name: &str, row: usize) -> f64 {
    table().column(name).unwrap().numbers().unwrap()[row]
}

fn inv_logit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn log_normal(y: f64, mu: f64, sigma: f64) -> f64 {
    -0.5 * ((y - mu) / sigma).powi(2) - sigma.ln() - 0.5 * TAU.ln()
}

impl Run {
    #[track_caller]
    fn at(&self, name: &str) -> f64 {
        assert!(self.0.names().iter().any(|it| it == name), "no {name} in {:?}", self.0.names());
        draws(&self.0, name)[0]
    }

    /// The line in `x` of the parameter whose names end in `suffix`.
    #[track_caller]
    fn line(&self, suffix: &str, row: usize) -> f64 {
        self.at(&format!("intercept{suffix}")) + self.at(&format!("b{suffix}[x]")) * cell("x", row)
    }

    #[track_caller]
    fn has_mean(&self, response: Option<&str>, row: usize, wanted: f64) {
        assert_near(
            Predictor::new(&self.0, None).response(response).expected(None).unwrap()[row][0],
            wanted,
            1e-9,
        );
    }

    #[track_caller]
    fn has_log_likelihood(&self, row: usize, wanted: f64) {
        assert_near(Predictor::new(&self.0, None).log_likelihood().unwrap()[row][0], wanted, 1e-9);
    }
}

#[test]
fn any_parameter_has_a_predictor_or_a_fixed_value() {
    let it = run("bf(y ~ x + (1 | p | g), sigma ~ x + (1 | p | g), nu = 1)", "student", &[]);
    let (mu, sigma) = (
        it.line("", 1) + it.at("u_g[1,Intercept]"),
        (it.line("_sigma", 1) + it.at("u_g[1,sigma_Intercept]")).exp(),
    );
    it.has_log_likelihood(1, -(PI * sigma * (1.0 + ((cell("y", 1) - mu) / sigma).powi(2))).ln());
    assert!(it.at("cor_g[Intercept,sigma_Intercept]").abs() < 1.0);

    let it = run("y ~ x; quantile = 0.9", "asym_laplace", &[]);
    let gap = (cell("y", 0) - it.line("", 0)) / it.at("sigma");
    it.has_log_likelihood(0, (0.09 / it.at("sigma")).ln() - gap * (0.9 - f64::from(gap < 0.0)));
}

#[test]
fn families_are_by_their_means() {
    for family in ["exgaussian", "skew_normal", "gaussian(identity)"] {
        let it = run("y ~ x", family, &[]);
        it.has_mean(None, 2, it.line("", 2));
    }
    for family in ["exponential", "frechet", "inverse.gaussian(log)", "gaussian(log)"] {
        let it = run("v ~ x", family, &[]);
        it.has_mean(None, 2, it.line("", 2).exp());
    }
    let it = run("v ~ x; shape ~ z", "weibull", &[]);
    it.has_mean(None, 2, it.line("", 2).exp());
    let it = run("v ~ x", "shifted_lognormal", &[]);
    it.has_mean(None, 2, it.at("ndt") + (it.line("", 2) + it.at("sigma").powi(2) / 2.0).exp());
    let it = run("I(y / 2) ~ x", "von_mises", &[]);
    it.has_mean(None, 2, 2.0 * it.line("", 2).atan());
    let it = run("o | trials(5) ~ x", "beta_binomial", &[]);
    it.has_mean(None, 2, 5.0 * inv_logit(it.line("", 2)));
}

#[test]
fn zeros_and_ones_have_chances_of_their_own() {
    let it = run("bf(k ~ x, hu ~ x)", "hurdle_poisson", &[]);
    let (rate, hu) = (it.line("", 3).exp(), inv_logit(it.line("_hu", 3)));
    it.has_log_likelihood(3, hu.ln());
    it.has_mean(None, 3, (1.0 - hu) * rate / (1.0 - (-rate).exp()));
    let it = run("p ~ x", "zero_one_inflated_beta", &[]);
    it.has_log_likelihood(0, (it.at("zoi") * (1.0 - it.at("coi"))).ln());
    it.has_mean(
        None,
        1,
        it.at("zoi") * it.at("coi") + (1.0 - it.at("zoi")) * inv_logit(it.line("", 1)),
    );
}

#[test]
fn ordered_classes_by_each_rule() {
    let chance = |it: &Run, class| Predictor::new(&it.0, None).expected(Some(class)).unwrap()[0][0];
    let gaps = |it: &Run, name: &dyn Fn(usize) -> String| {
        [1, 2].map(|k| it.at(&format!("cut[{k}]")) - it.at(&name(k)) * cell("x", 0))
    };
    let it = run("o ~ cs(x)", "sratio", &[]);
    let [first, second] = gaps(&it, &|k| format!("bcs[x,{k}]"));
    assert_near(chance(&it, 1), inv_logit(-first) * inv_logit(second), 1e-9);
    let it = run("o ~ x", "cratio(cloglog)", &[]);
    assert_near(chance(&it, 0), (-(-gaps(&it, &|_| "b[x]".into())[0]).exp()).exp(), 1e-9);
    let it = run("o ~ x", "acat", &[]);
    assert_near((chance(&it, 1) / chance(&it, 2)).ln(), gaps(&it, &|_| "b[x]".into())[1], 1e-9);
    let it = run("g ~ x", "hurdle_cumulative", &[]);
    let [first, second] = gaps(&it, &|_| "b[x]".into()).map(inv_logit);
    assert_near(chance(&it, 0), it.at("hu"), 1e-9);
    assert_near(chance(&it, 2), (1.0 - it.at("hu")) * (second - first), 1e-9);
    let it = run("bf(o ~ x, disc ~ 0 + z)", "cumulative", &[]);
    let disc = (it.at("b_disc[z]") * cell("z", 0)).exp();
    assert_near(chance(&it, 0), inv_logit(disc * gaps(&it, &|_| "b[x]".into())[0]), 1e-9);
}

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
fn intervals_and_late_entry() {
    let survival = |it: &Run, time: f64| (-time / it.line("", 0).exp()).exp();
    let it = run("v | cens('interval', v + 1) ~ x", "exponential", &[]);
    it.has_log_likelihood(
        0,
        (survival(&it, cell("v", 0)) - survival(&it, cell("v", 0) + 1.0)).ln(),
    );
    let it = run("Surv(v / 2, v, g > 0) ~ x", "exponential", &[]);
    it.has_log_likelihood(
        0,
        (survival(&it, cell("v", 0)) / survival(&it, cell("v", 0) / 2.0)).ln(),
    );
}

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
fn groups_of_every_structure() {
    let it = run("y ~ x + (1 | mm(g, h, weights = cbind(v, 1)))", "", &[]);
    let v = cell("v", 1);
    it.has_mean(None, 1, it.line("", 1) + (v * it.at("u_g_h[1]") + it.at("u_g_h[0]")) / (v + 1.0));
    for term in [
        "(1 | gr(g, cov = A))",
        "(1 | gr(g, by = g > 1))",
        "car(W, g, 'bym2')",
        "car(W, gr = g)",
        "s(g, bs = 're')",
    ] {
        let it = run(&format!("y ~ x + {term}"), "", &[]);
        it.has_mean(None, 2, it.line("", 2) + it.at("u_g[2]"));
    }
    let it = run("y ~ x + (1 | gr(g, by = g > 1, cov = A))", "", &[]);
    it.has_mean(None, 2, it.line("", 2) + it.at("sd_g[TRUE]") * it.at("z_g[2]"));
    let it = run("y ~ x + (z | gr(g, cov = A))", "", &[]);
    it.has_mean(
        None,
        2,
        it.line("", 2) + it.at("u_g[2,Intercept]") + it.at("u_g[2,z]") * cell("z", 2),
    );
}

#[test]
fn any_coefficient_can_vary_by_group() {
    let it = run("y ~ mo(g) + (mo(g) | h)", "", &["simo[mog1] ~ dirichlet(c(2, 1, 1))"]);
    let height = 3.0 * (it.at("simo_g[1]") + it.at("simo_g[2]"));
    let slope = it.at("bsp[mo(g)]") + it.at("u_h[2,mo(g)]");
    it.has_mean(None, 6, it.at("intercept") + it.at("u_h[2,Intercept]") + slope * height);

    let it = run("y ~ x + (0 + mmc(x, z) | mm(g, h))", "", &[]);
    let own = |group: usize, column| it.at(&format!("u_g_h[{group},mmc(x_z)]")) * cell(column, 1);
    it.has_mean(None, 1, it.line("", 1) + (own(1, "x") + own(0, "z")) / 2.0);

    let it = run("o ~ 1 + (cs(x) | g)", "acat", &[]);
    let chance = |class| Predictor::new(&it.0, None).expected(Some(class)).unwrap()[1][0];
    let gap = it.at("u_g[1,Intercept_2]") + it.at("u_g[1,x_2]") * cell("x", 1) - it.at("cut[2]");
    assert_near((chance(2) / chance(1)).ln(), gap, 1e-9);
}

#[test]
fn each_class_can_have_a_predictor_and_each_group_its_thresholds() {
    let chance = |it: &Run, class| Predictor::new(&it.0, None).expected(Some(class)).unwrap()[1][0];
    let it = run("bf(o ~ x, mu3 ~ 0 + z)", "categorical(refcat = '2')", &[]);
    assert_near((chance(&it, 1) / chance(&it, 0)).ln(), it.line("_mu1", 1), 1e-9);
    assert_near((chance(&it, 2) / chance(&it, 0)).ln(), it.at("b_mu3[z]") * cell("z", 1), 1e-9);
    let it = run("cbind(g, h, o) ~ x", "multinomial", &["b_muh ~ normal(0, 1)"]);
    let [h, o] = ["_muh", "_muo"].map(|suffix| it.line(suffix, 5).exp());
    it.has_mean(Some("h"), 5, (cell("g", 5) + cell("h", 5) + cell("o", 5)) * h / (1.0 + h + o));

    let it = run("o | thres(3, gr = g) ~ x", "cumulative", &[]);
    let above = inv_logit(it.at("b[x]") * cell("x", 1) - it.at("cut[1,3]"));
    assert_near(chance(&it, 3), above, 1e-9);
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
fn a_series_runs_in_the_order_of_its_time() {
    // Time falls down the file, so the last row of a group is its first.
    let it = run("y ~ x + arma(t, g)", "", &[]);
    let error = |row: usize| cell("y", row) - it.line("", row);
    let (last, ar, ma) = (ROWS - 1, it.at("ar[1]"), it.at("ma[1]"));
    it.has_mean(None, last, it.line("", last));
    it.has_mean(
        None,
        last - 8,
        it.line("", last - 8) + (ar + ma) * (error(last - 4) - ma * error(last)),
    );
    let it = run("y ~ x + ar(t, g, cov = TRUE)", "", &[]);
    it.has_log_likelihood(
        last,
        log_normal(
            cell("y", last),
            it.line("", last),
            it.at("sigma") / (1.0 - it.at("ar[1]").powi(2)).sqrt(),
        ),
    );
    let it = run("bf(y ~ a * x, a ~ 1, nl = TRUE, autocor = ~ar(t, g))", "", &[]);
    let trend = |row| it.at("intercept_a") * cell("x", row);
    it.has_mean(None, last - 4, trend(last - 4) + it.at("ar[1]") * (cell("y", last) - trend(last)));
    let it = run("k ~ x + ar(t, g)", "poisson", &[]);
    it.has_mean(
        None,
        last - 4,
        (it.line("", last - 4) + it.at("shock[44]") + it.at("ar[1]") * it.at("shock[48]")).exp(),
    );
}

/// The log density of `y` under a normal about zero, by eliminating one element at a time.
fn log_multi_normal(mut y: Vec<f64>, covariance: impl Fn(usize, usize) -> f64) -> f64 {
    let size = y.len();
    let mut matrix =
        Vec::from_iter((0..size).map(|i| Vec::from_iter((0..size).map(|j| covariance(i, j)))));
    let mut total = 0.0;
    for k in 0..size {
        let pivot = matrix[k].clone();
        total += log_normal(y[k], 0.0, pivot[k].sqrt());
        for i in k + 1..size {
            let share = matrix[i][k] / pivot[k];
            y[i] -= share * y[k];
            matrix[i].iter_mut().zip(&pivot).for_each(|(own, it)| *own -= share * it);
        }
    }
    total
}

#[test]
fn a_stationary_series_has_the_covariance_that_brms_gives_it() {
    for term in ["ma", "arma"] {
        let it = run(&format!("y ~ x + {term}(t, g, cov = TRUE)"), "", &[]);
        let (ar, ma) = (if term == "ma" { 0.0 } else { it.at("ar[1]") }, it.at("ma[1]"));
        let covariance = |i: usize, j: usize| {
            let own = match i.abs_diff(j) {
                0 => 1.0 + ma * ma + 2.0 * ar * ma,
                lag => ar.powi(lag as i32 - 1) * (1.0 + ar * ma) * (ar + ma),
            };
            it.at("sigma").powi(2) * own / (1.0 - ar * ar)
        };
        let (rows, each) =
            (|| (0..ROWS).step_by(4), Predictor::new(&it.0, None).log_likelihood().unwrap());
        let errors = rows().map(|row| cell("y", row) - it.line("", row)).collect();
        assert_near(
            rows().map(|row| each[row][0]).sum(),
            log_multi_normal(errors, covariance),
            1e-9,
        );
    }
}

#[test]
fn a_series_runs_through_its_blanks() {
    // Time falls down the file, and the second row is blank.
    let it = run("w | mi() ~ z + ar(t)", "", &[]);
    let trend = |row| it.at("intercept") + it.at("b[z]") * cell("z", row);
    let unseen = it.at("ar[1]") * (cell("w", 2) - trend(2)) + it.at("sigma") * it.at("shock[2]");
    it.has_mean(None, 0, trend(0) + it.at("ar[1]") * unseen);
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

#[test]
fn a_response_that_predicts_another_is_simulated_first() {
    let Run(fit) = run("bf(y ~ z + factor(o)) + bf(z ~ x) + set_rescor(FALSE)", "", &[]);
    let new = csv("x,o / 0.3,1 / 0.1,2");
    let drawn = Predictor::new(&fit, Some(&new)).simulator().unwrap().table(0).unwrap();
    assert!(drawn.column("y").unwrap().numbers().unwrap().iter().all(|it| it.is_finite()));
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

#[test]
fn everything_after_the_fit_works_for_each_kind() {
    let new = csv("x,z,g,h,t,v,w / 0.3,0.1,1,9,1,1,NA / 0.1,0.2,2,0,2,2,0.5");
    for (formula, family) in [
        ("y ~ s(x, by = factor(g), k = 4) + (z | h)", ""),
        ("y ~ s(x, h, bs = 'fs', k = 4) + s(z, by = v, bs = 'cr', k = 4)", ""),
        ("y ~ t2(x, z, k = 3) + s(t, bs = 'cc', k = 5)", ""),
        ("y ~ gp(x, z, k = 3, iso = FALSE) + gp(t, by = factor(g), k = 4)", ""),
        ("y ~ gp(x)", ""),
        ("y ~ gp(x, by = factor(g), k = 3, cmc = FALSE)", ""),
        ("log1p(k) ~ x + ar(t, h)", ""),
        ("y ~ me(x, v) + mo(g)", ""),
        ("bf(y ~ mi(w)) + bf(w | mi() ~ z) + set_rescor(FALSE)", ""),
        ("y ~ x + ar(t, h, p = 2)", "student"),
        ("y ~ (1 | mm(g, h)) + (x | gr(g, by = factor(g > 1)))", ""),
        ("y ~ car(W, g, 'icar')", ""),
        ("mvbind(y, v) ~ x + (1 | p | h)", "student"),
        ("v | cens(g == 0) ~ x", "cox"),
        ("factor(o) ~ s(x, k = 4) + factor(g) * z", ""),
        ("o ~ cs(factor(g)) + x", "acat(probit)"),
        ("o ~ x", "cumulative(threshold = 'equidistant')"),
        ("k ~ x", "mixture(poisson, negbinomial)"),
        ("y ~ mo(g) + (mo(g) | h)", ""),
        ("y ~ me(x, v) * me(z, 0.3)", ""),
        ("y ~ me(h, 0.2, gr = h) + me(h^2, 0.3, gr = h)", ""),
        ("k ~ x + arma(t, h, cov = TRUE)", "poisson"),
        ("y ~ (mmc(x, z) | mm(g, h))", ""),
        ("o ~ x + (cs(x) | h)", "acat"),
        ("o | thres(2, gr = g) ~ x", "cumulative"),
        ("v | bhaz(gr = g) ~ x", "cox"),
        ("factor(o) ~ gp(x, k = 4) + (1 | p | h)", ""),
        ("mvbind(y, v) | se(t / 50, sigma = TRUE) ~ x + z", "student"),
    ] {
        let Run(fit) = run(formula, family, &[]);
        let response = formula
            .contains(['+'])
            .then_some("y")
            .filter(|_| formula.contains("mi(") || formula.starts_with("mv"));
        let all = || {
            let predicted = Predictor::new(&fit, Some(&new)).response(response).predict()?;
            Predictor::new(&fit, None).response(response).evaluate()?;
            Predictor::new(&fit, None).draws(Some(1)).simulator()?.table(0)?;
            Ok::<_, mixwell::Error>((predicted, compare(&[("run", &fit)], Refit::Never)?))
        };
        let (predicted, comparison) = all().unwrap_or_else(|error| panic!("{formula}: {error}"));
        let last = &predicted.columns().last().unwrap().0;
        assert!(numbers(&predicted, last).iter().all(|it| it.is_finite()), "{formula}");
        assert!(comparison.runs()[0].1.total().0.is_finite(), "{formula}");
    }
}

#[test]
fn what_is_lacking_is_named() {
    for (formula, family, what) in [
        ("y ~ sar(W)", "", "`sar()`"),
        ("y ~ (gp(x) | h)", "", "`gp()` in a group term"),
        ("y ~ s(x, bs = 'ad')", "", "the basis \"ad\""),
        ("y ~ s(x, id = 1)", "", "`id` in a smooth"),
        ("k ~ x", "poisson(squareplus)", "the squareplus link"),
        ("o | thres(gr = y > 1) ~ x", "cumulative", "different numbers of thresholds"),
        ("v | dec(g) ~ x", "", "`dec()`"),
        ("k | trunc(ub = 99) ~ x", "hurdle_gamma", "truncation in the hurdle_gamma family"),
        ("v ~ x", "wiener", "the wiener family"),
        ("bf(y ~ mi(w)) + bf(w | mi() ~ x)", "", "correlated residuals together with `mi()`"),
    ] {
        assert_refused(
            Regression::new(formula, &table(), &choices(family, &[])),
            &[what, "--show-model"],
        );
    }
}
