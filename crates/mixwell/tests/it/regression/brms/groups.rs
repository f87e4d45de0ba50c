//! Group terms.

use mixwell::prediction::enlarged;

use super::*;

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

/// The fitted matrix with `diagonal`, and a further level that neighbours 1 and 3. It is listed first.
fn larger(name: &str, diagonal: u8) -> [(String, Table); 1] {
    let text = "l,9,0,1,2,3 / 9,d,0,1,0,1 / 0,0,d,1,0,0 / 1,1,1,d,1,0 / 2,0,0,1,d,1 / 3,1,0,0,1,d";
    [(name.into(), csv(&text.replace('d', &diagonal.to_string())))]
}

/// Checks that the new level's effect, less a `mean` and over an `sd` in each draw, is standard.
#[track_caller]
fn has_conditional(fit: &Fit, new: &str, law: impl Fn(&dyn Fn(&str) -> f64) -> [f64; 2]) {
    let score = |(draw, u): (usize, f64)| {
        let column = |name: &str| fit.names().iter().position(|it| it == name).unwrap();
        let [mean, sd] = law(&|name| fit.draws(column(name))[0][draw]);
        (u - mean) / sd
    };
    let scores = Vec::from_iter(draws(fit, new).into_iter().enumerate().map(score));
    assert_moments(mixwell_stats::Summariser::new().summarise(&[&scores]), 0.0, 1.0);
}

#[test]
fn a_larger_matrix_draws_new_levels_given_the_fitted_ones() {
    let fitted = |formula: &str| {
        let options = Options { chains: 1, draws: Some(2000), warmup: Some(100), ..options() };
        Regression::new(formula, &table(), &Choices::default())
            .unwrap()
            .sampler(options)
            .unwrap()
            .run()
            .unwrap()
    };
    for (kind, rho) in [("escar", Some("car")), ("icar", None)] {
        let fit = enlarged(&fitted(&format!("y ~ car(W, g, '{kind}')")), &larger("W", 0)).unwrap();
        has_conditional(&fit, "u_g[9]", |at| {
            [rho.map_or(1.0, at) * (at("u_g[1]") + at("u_g[3]")) / 2.0, at("sdcar") / 2_f64.sqrt()]
        });
    }
    // The new level is 2 times the one called 3, less the one called 2: its covariance is singular.
    let small = fitted("y ~ (1 | gr(g, cov = A))");
    let text =
        "l,0,1,2,3,9 / 0,2,1,0,0,0 / 1,1,2,1,0,-1 / 2,0,1,2,1,0 / 3,0,0,1,2,3 / 9,0,-1,0,3,6";
    let fit = enlarged(&small, &[("A".into(), csv(text))]).unwrap();
    let [two, three, new] = ["u_g[2]", "u_g[3]", "u_g[9]"].map(|it| draws(&fit, it)[0]);
    assert_near(new, 2.0 * three - two, 0.05 * draws(&fit, "sd_g")[0]);
    assert_eq!(two, draws(&small, "u_g[2]")[0]);

    let fit = enlarged(&small, &[("A".into(), csv(&text.replace("3,6", "3,10")))]).unwrap();
    has_conditional(&fit, "u_g[9]", |at| [2.0 * at("u_g[3]") - at("u_g[2]"), 2.0 * at("sd_g")]);
    let new = csv("g / 9");
    let mean = Predictor::new(&fit, Some(&new)).expected(None).unwrap()[0][0];
    assert_near(mean, draws(&fit, "intercept")[0] + draws(&fit, "u_g[9]")[0], 1e-9);

    assert_refused(Predictor::new(&small, Some(&new)).predict(), &["--data A=FILE"]);
    assert_refused(enlarged(&small, &larger("A", 3)), &["has 3", "fitted one has 2"]);
    assert_refused(enlarged(&small, &[("A".into(), csv("l,0 / 0,2"))]), &["lacks", "`1`"]);
    assert_refused(enlarged(&small, &larger("B", 2)), &["no further table called `B`"]);
}
