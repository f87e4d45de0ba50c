//! Effects against the same averages made by hand from the draws.

use mixwell::Interval;
use mixwell::effects::{Contrast, Effects, settings};
use mixwell::prediction::{Estimand, Groups};
use mixwell_stats::{mean, sd};

use super::estimands::grouped;
use super::*;

fn inv_logit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// Checks every draw of each line against `exact` of the line's and the draw's numbers.
#[track_caller]
fn assert_draws(fit: &Fit, effects: Effects, lines: usize, exact: impl Fn(usize, usize) -> f64) {
    let found = effects.compute(fit).unwrap_or_else(|error| panic!("{error}"));
    assert_eq!(found.lines.len(), lines);
    for (line, found) in found.lines.iter().enumerate() {
        for (draw, &found) in found.draws.iter().enumerate().step_by(37) {
            assert_near(found, exact(line, draw), 1e-6 * (1.0 + found.abs()));
        }
    }
}

#[test]
fn a_logistic_model_s_effects_are_averages_of_probabilities() {
    let table = generated(["dose", "x", "n", "k"], 1500, |row, rng| {
        let (dose, x, n) =
            ([5.0, 10.0, 20.0][row % 3], normal(rng) + (row % 3) as f64, 1 + row % 4);
        let hits = (0..n).filter(|_| rng.random::<f64>() < inv_logit(dose / 10.0 - x)).count();
        [dose, x, n as f64, hits as f64]
    });
    let fit = fit("k | trials(n) ~ factor(dose) + x", &table);
    let [a, ten, twenty, b] = ["intercept", "b[factor(dose)10]", "b[factor(dose)20]", "b[x]"]
        .map(|name| draws(&fit, name));
    let x = table.get("x").unwrap().numbers().unwrap();
    let p = |level: usize, x: f64, at: usize| {
        inv_logit(a[at] + [0.0, ten[at], twenty[at]][level] + b[at] * x)
    };
    let over_all = |level, at| mean(&Vec::from_iter(x.iter().map(|&x| p(level, x, at))));
    let of = |column: &str| Effects::of([column]);

    assert_draws(&fit, of("dose"), 3, over_all);
    let pairs = [(0, 1), (0, 2), (1, 2)];
    let pairwise = Effects { contrast: Some(Contrast::Pairwise), ..of("dose") };
    assert_draws(&fit, pairwise.clone(), 3, |line, at| {
        over_all(pairs[line].1, at) - over_all(pairs[line].0, at)
    });
    let printed = pairwise.compute(&fit).unwrap().table(Interval::new(0.95).unwrap());
    assert_eq!(texts(&printed, "dose"), ["10 - 5", "20 - 5", "20 - 10"]);
    let names = printed.columns().iter().map(|column| &column.0);
    assert!(names.eq(["dose", "mean", "sd", "q2.5", "median", "q97.5", "p_above_0"]));
    let ratios = Effects { contrast: Some(Contrast::Sequential), ratio: true, ..of("dose") };
    assert_draws(&fit, ratios, 2, |line, at| over_all(line + 1, at) / over_all(line, at));

    let slopes = Effects { slope: true, by: vec!["dose".into()], ..of("x") };
    assert_draws(&fit, slopes, 3, |level, at| {
        let own = x.iter().skip(level).step_by(3).map(|&x| p(level, x, at));
        b[at] * mean(&Vec::from_iter(own.map(|p| p * (1.0 - p))))
    });
    let held = Effects { at: settings("x = -1, 2, dose = 10.0").unwrap(), ..of("x") };
    assert_draws(&fit, held, 2, |line, at| p(1, [-1.0, 2.0][line], at));
    let both = Effects { at: settings("x = 1").unwrap(), ..of("x:dose") };
    assert_draws(&fit, both, 3, |level, at| p(level, 1.0, at));
    let link = Estimand { link: true, ..Estimand::default() };
    let odds = Effects { contrast: Some(Contrast::Baseline), estimand: link, ..of("dose") };
    assert_draws(&fit, odds, 2, |line, at| [ten[at], twenty[at]][line]);

    let census = csv("dose,x,people / 5,0,30 / 20,1,10 / 5,,7 / 5,0,10");
    let weighted = Effects { over: Some(&census), weights: Some("people"), ..Effects::default() };
    assert_draws(&fit, weighted.clone(), 1, |_, at| 0.8 * p(0, 0.0, at) + 0.2 * p(2, 1.0, at));
    assert_eq!(
        weighted.compute(&fit).unwrap().draws_table().warnings(),
        [mixwell::Warning::Skipped(1)]
    );

    assert_refused(of("k").compute(&fit), &["no predictor `k`"]);
    assert_refused(of("n").compute(&fit), &["`n` only counts the trials"]);
    assert_refused(Effects { slope: true, ..of("dose") }.compute(&fit), &["a slope needs"]);
    assert_refused(
        Effects { at: settings("dose=7").unwrap(), ..of("x") }.compute(&fit),
        &["`7` is not a level"],
    );
}

#[test]
fn long_linear_averages_are_those_of_the_rows() {
    let table = generated(["g", "f", "x", "y"], 2500, |row, rng| {
        let (g, f, x) = ((row / 100) as f64, (row % 2) as f64, 1.0 + rng.random::<f64>());
        [g, f, x, x.ln() + f * x + (g * 7.0).sin() + normal(rng)]
    });
    let fit = fit("y ~ f * x + log(x) + (x | g)", &table);
    let estimand = Estimand { groups: Some(Groups::Fitted), ..Estimand::default() };
    let each = Predictor::new(&fit, None).draws(Some(40)).predict_draws().unwrap();
    let (each, x) = (numbers(&each, "expected"), table.get("x").unwrap().numbers().unwrap());
    let by = vec!["f".to_owned()];
    let effects =
        Effects { by, estimand, weights: Some("x"), draws: Some(40), ..Effects::default() };
    assert_draws(&fit, effects, 2, |level, at| {
        let rows = || (level..2500).step_by(2);
        rows().map(|row| x[row] * each[40 * row + at]).sum::<f64>()
            / rows().map(|row| x[row]).sum::<f64>()
    });
    // The table is not at fault for a value that was set.
    let zero = Effects { at: settings("x = 0").unwrap(), ..Effects::default() };
    assert_refused(zero.compute(&fit), &["with `x` set", "`log(x)` is infinite"]);
}

#[test]
fn groups_are_typical_fitted_or_new() {
    let text = "a ~ normal(0, 2); b ~ normal(0, 1); tau ~ half_normal(0.5); u[g] ~ normal(0, tau)
                y ~ normal(exp(a + b * x + u[g]), 2)";
    let fit = sample(text, &grouped());
    let [a, b, tau] = ["a", "b", "tau"].map(|name| draws(&fit, name));
    let u = Vec::from_iter((0..10).map(|g| draws(&fit, &format!("u[{g}]"))));
    let typical = |x: usize, at: usize| (a[at] + b[at] * x as f64).exp();
    let with = |groups| Effects {
        estimand: Estimand { groups, ..Estimand::default() },
        ..Effects::of(["x"])
    };
    assert_draws(&fit, with(None), 4, typical);
    let fitted = |x, at: usize| typical(x, at) * u.iter().map(|u| u[at].exp()).sum::<f64>() / 10.0;
    assert_draws(&fit, with(Some(Groups::Fitted)), 4, fitted);
    assert_draws(&fit, Effects::of(["g"]), 10, |g, at| {
        u[g][at].exp() * (0..4).map(|x| typical(x, at)).sum::<f64>() / 4.0
    });

    let new = &with(Some(Groups::New)).compute(&fit).unwrap().lines[0].draws;
    let ratios = Vec::from_iter(
        (0..new.len()).map(|at| new[at] / typical(0, at) / (tau[at].powi(2) / 2.0).exp()),
    );
    assert_near(mean(&ratios), 1.0, 4.0 * sd(&ratios) / (new.len() as f64).sqrt());
    assert!(sd(&ratios) < 0.15, "one set of ten groups would give about 0.3");
}

#[test]
fn weights_lags_classes_and_survival() {
    let table = csv("x,z,w,y / 1,0,1,0.5 / 2,3,4,2.5 / 3,1,0,2.8 / 4,1,5,4.4");
    let fit = sample("b ~ normal(0, 1); y ~ weighted(exponential(exp(b * x + z)), w)", &table);
    let b = draws(&fit, "b");
    let surviving =
        Effects { times: vec![0.5, 2.0], at: settings("x=1").unwrap(), ..Effects::default() };
    assert_draws(&fit, surviving, 2, |line, at| {
        let each = [(0.1, 0.0), (0.4, 3.0), (0.5, 1.0)];
        each.iter().map(|(share, z)| share * (-[0.5, 2.0][line] * (b[at] + z).exp()).exp()).sum()
    });

    let fit = sample("b ~ normal(0, 1); y ~ normal(b * x * lag(z), 1)", &table);
    let b = draws(&fit, "b");
    assert_draws(&fit, Effects { slope: true, ..Effects::of(["x"]) }, 1, |_, at| b[at] * 4.0 / 3.0);

    let classes = csv("x,k / 0,a / 1,b / 2,c / 1,a / 2,b / 0,c");
    let fit = sample(
        "X = columns(x); b[X, drop_first(k)] ~ normal(0, 1); k ~ categorical_logit(X @ b)",
        &classes,
    );
    let found = Effects::of(["x"]).compute(&fit).unwrap().table(Interval::default());
    assert_eq!(texts(&found, "k")[..4], ["a", "b", "c", "a"]);
    assert_near(numbers(&found, "mean")[1], 1.0 / 3.0, 1e-12);
    assert_near(numbers(&found, "mean")[6..].iter().sum(), 1.0, 1e-12);
}

#[test]
fn errors_that_rows_carry_or_hide_do_not_blur_an_effect() {
    let table = generated(["t", "x", "z", "y"], 60, |row, rng| {
        let (x, z) = (normal(rng), normal(rng));
        [row as f64, x, z, x + z + (row as f64 / 4.0).sin() + 0.3 * normal(rng)]
    });
    // Setting `x` in the earlier rows too would take a share of its effect away.
    let series = fit("y ~ x + ar(time = t)", &table);
    let (slope, b) = (Effects { slope: true, ..Effects::of(["x"]) }, draws(&series, "b[x]"));
    assert_draws(&series, slope.clone(), 1, |_, at| b[at]);

    let bend = Effects {
        at: settings("x=0,1").unwrap(),
        contrast: Some(Contrast::Baseline),
        ..slope.clone()
    };
    assert!(bend.compute(&series).unwrap().lines[0].draws.iter().all(|&draw| draw == 0.0));

    let text =
        "b ~ normal(0, 2); c ~ normal(0, 2); s[row] ~ normal(z, 0.3); y ~ normal(b * x + c * s, 1)";
    let hidden = sample(text, &table);
    let b = draws(&hidden, "b");
    assert_draws(&hidden, slope.clone(), 1, |_, at| b[at]);

    // Setting `z` must not move the blanks of `x`, since it does not move the other rows' values.
    let gapped = table.get("x").unwrap().numbers().unwrap();
    let gapped =
        Vec::from_iter((0..60).map(|row| if row % 3 == 0 { f64::NAN } else { gapped[row] }));
    let text = "a ~ normal(0, 2); b ~ normal(0, 2); c ~ normal(0, 2); gaps = blanks(x)
                m[gaps] ~ normal(a * z, 1); x ~ normal(a * z, 1)
                y ~ normal(b * fill_blanks(x, m[gaps]) + c * z, 1)";
    let imputed = sample(text, &table.with_column(Column::from_numbers("x", gapped)).unwrap());
    let estimand = Estimand { response: Some("y"), ..Estimand::default() };
    for (column, name) in [("x", "b"), ("z", "c")] {
        let (exact, columns) = (draws(&imputed, name), vec![column.into()]);
        assert_draws(&imputed, Effects { estimand, columns, ..slope.clone() }, 1, |_, at| {
            exact[at]
        });
    }
}

#[test]
fn a_process_is_drawn_between_its_points_and_is_no_group_effect() {
    let table = generated(["x", "y"], 13, |row, _| [row as f64 / 4.0, (row as f64 / 4.0).sin()]);
    let text = "a ~ half_normal(1); f[x] ~ multi_normal(0, add_diag(gp_exp_quad_cov(columns(x), a, 1), 1e-8))
                y ~ normal(f[x], 0.02)";
    let fit = sample(text, &table);
    for (slope, exact) in [(false, 1.1_f64.sin()), (true, 1.1_f64.cos())] {
        let effects = Effects { slope, at: settings("x=1.1").unwrap(), ..Effects::of(["x"]) };
        let found = effects.compute(&fit).unwrap().table(Interval::default());
        let spread = numbers(&found, "sd")[0];
        assert!(spread < 0.05 && found.warnings().is_empty(), "{found}");
        assert_near(numbers(&found, "mean")[0], exact, 2.0 * spread);
    }
}
