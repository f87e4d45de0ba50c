//! Families, their parameters and what qualifies a response.

use super::*;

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
fn a_diffusion_has_the_density_of_its_choice_and_its_time() {
    let it = run("v | dec(g > 1) ~ x", "wiener", &[]);
    // Feller's series at the lower boundary. The upper is its mirror image.
    for (row, bias, sign) in [(0, it.at("bias"), 1.0), (2, 1.0 - it.at("bias"), -1.0)] {
        let (a, drift, time) =
            (it.at("bs"), sign * it.line("", row), cell("v", row) - it.at("ndt"));
        let wave = |k: f64| k * (k * PI * bias).sin() * (-0.5 * (k * PI / a).powi(2) * time).exp();
        let series: f64 = (1..500).map(|k| wave(k.into())).sum();
        let tilt = -drift * a * bias - 0.5 * drift * drift * time;
        it.has_log_likelihood(row, (PI / (a * a) * series).ln() + tilt);
    }
}

#[test]
fn rarer_families_and_links() {
    let it = run("cbind(g, h, o) ~ 1", "dirichlet_multinomial", &[]);
    let weights = [1.0, it.at("intercept[h]").exp(), it.at("intercept[o]").exp()];
    // Pólya's urn: the chance of one order, times the number of orders.
    let (mut chance, mut drawn) = (1.0, 0.0);
    for (name, weight) in ["g", "h", "o"].into_iter().zip(weights) {
        let alpha = it.at("phi") * weight / weights.iter().sum::<f64>();
        for earlier in (0..cell(name, 7) as u8).map(f64::from) {
            chance *= (alpha + earlier) / (it.at("phi") + drawn) * (drawn + 1.0) / (earlier + 1.0);
            drawn += 1.0;
        }
    }
    it.has_log_likelihood(7, f64::ln(chance));

    let it = run("k ~ x", "zero_inflated_asym_laplace", &[]);
    it.has_log_likelihood(0, it.at("zi").ln());
    let it = run("k ~ x", "poisson(squareplus)", &[]);
    it.has_mean(None, 1, (it.line("", 1) + it.line("", 1).hypot(2.0)) / 2.0);
    let it = run("o | trials(4) ~ x", "binomial(softit)", &[]);
    it.has_mean(None, 1, 4.0 / (1.0 + 1.0 / it.line("", 1).exp().ln_1p()));
}
