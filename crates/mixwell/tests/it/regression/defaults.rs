//! The default priors leave alone what the data settle, whatever the coding, and say when they speak alone.

use mixwell::Warning;
use mixwell::regression::Caution;

use super::*;

/// The default moves `name` by under a fifth of a standard deviation from where flat priors leave it.
#[track_caller]
fn assert_unmoved(formula: &str, family: &str, table: &Table, name: &str, others: &[&str]) {
    let flat = [&["b ~ flat()", "Intercept ~ flat()"], others].concat();
    let [own, wide] =
        [&[][..], &flat].map(|it| summary(&fit_with(formula, table, &choices(family, it)), name));
    let slack = 0.2 * wide.sd + 3.0 * own.mcse_mean.hypot(wide.mcse_mean);
    assert_near(own.mean, wide.mean, slack);
    assert_near(own.sd / wide.sd, 1.0, 0.12);
}

fn event(eta: f64, rng: &mut ChainRng) -> f64 {
    rng.random_bool(1.0 / (1.0 + (-eta).exp())).into()
}

#[test]
fn skewed_doses_steep_effects_and_rare_events() {
    let doses = generated(["x", "y"], 160, |row, rng| {
        let x = [0.0, 0.25, 0.5, 1.0, 2.0, 50.0, 100.0, 200.0][row % 8];
        [x, event(2.0 * x - 2.0, rng)]
    });
    assert_unmoved("y ~ x", "", &doses, "b[x]", &[]);
    let steep = generated(["x", "y"], 600, |_, rng| {
        let x = normal(rng);
        [x, event(25.0 * x, rng)]
    });
    assert_unmoved("y ~ x", "", &steep, "b[x]", &[]);
    let rare = csv("arm,k,n / a,3,100000 / b,400,1000 / c,900,1000");
    assert_unmoved("k | trials(n) ~ arm", "", &rare, "b[armc]", &[]);
}

#[test]
fn censoring_and_known_errors() {
    let censored = generated(["x", "t", "c"], 500, |row, rng| {
        let log_time = (row % 2) as f64 + 2.0 * normal(rng);
        [(row % 2) as f64, log_time.min(-2.6).exp(), (log_time > -2.6).into()]
    });
    for name in ["b[x]", "sigma"] {
        assert_unmoved(
            "t | cens(c) ~ x",
            "lognormal",
            &censored,
            name,
            &["sigma ~ half_normal(100)"],
        );
    }
    // With known errors, the posterior under a flat prior is the weighted mean.
    let studies = csv("y,s / 0.21,0.3 / 0.25,0.3 / 0.23,0.3 / 0.24,0.3");
    assert_moments(summary(&fit("y | se(s) ~ 1", &studies), "intercept"), 0.2325, 0.15);
}

#[test]
fn steep_effects_beside_groups_and_latent_values() {
    let table = generated(["g", "x", "z", "gappy", "y"], 400, |row, rng| {
        let (g, x) = ((row % 20) as f64, normal(rng));
        let gappy = if row % 13 == 0 { f64::NAN } else { x };
        [g, x, x + 0.05 * normal(rng), gappy, event(12.0 * x + 2.0 * g.sin(), rng)]
    });
    assert_unmoved("y ~ x + (1 | g)", "", &table, "b[x]", &[]);
    assert_unmoved("y ~ me(z, 0.05)", "", &table, "bsp[me(z)]", &[]);
    let imputed =
        "bf(y ~ mi(gappy), family = bernoulli()) + bf(gappy | mi() ~ z) + set_rescor(FALSE)";
    let [own, wide] = [&[][..], &["bsp_y ~ normal(0, 1000)"]]
        .map(|it| summary(&fit_with(imputed, &table, &choices("", it)), "bsp_y[mi(gappy)]"));
    assert_near(own.mean, wide.mean, 0.2 * wide.sd + 3.0 * own.mcse_mean.hypot(wide.mcse_mean));
}

#[test]
fn near_copies_of_a_column_where_there_is_no_pilot() {
    let table = generated(["a", "b", "y"], 200, |_, rng| {
        let (a, gap) = (normal(rng), normal(rng));
        [a, a + 0.003 * gap, gap + 0.5 * normal(rng)]
    });
    assert_unmoved("y ~ a + b", "asym_laplace", &table, "b[b]", &[]);
}

#[test]
fn one_wild_predictor_decides_nothing() {
    let table = generated(["x", "y", "w"], 200, |row, rng| {
        let x = normal(rng);
        [if row == 0 { 1e5 } else { x }, x + normal(rng), (row > 0).into()]
    });
    let clean = summary(&fit("y ~ x", &table.take_rows(&Vec::from_iter(1..200))), "b[x]");
    assert_moments(summary(&fit("y | weights(w) ~ x", &table), "b[x]"), clean.mean, clean.sd);
    let robust = summary(&fit_with("y ~ x", &table, &choices("student", &[])), "b[x]");
    assert_near(robust.mean, clean.mean, clean.sd);
}

#[test]
fn a_line_with_no_intercept_reaches_a_distant_response() {
    let table = generated(["g", "year", "y"], 40, |row, rng| {
        let year = 2000.0 + row as f64;
        [(row % 2) as f64, year, 3.0 * (year - 2020.0) + normal(rng)]
    });
    let found = summary(&fit("y ~ 0 + factor(g) + year", &table), "b[year]");
    assert_near(found.mean, 3.0, 3.5 * found.sd);
    assert!(found.sd < 0.02);
}

#[track_caller]
fn assert_same_predictions(formulas: &[&str], table: &Table) {
    let expected =
        |formula: &&str| Predictor::new(&fit(formula, table), None).expected(None).unwrap();
    let all: Vec<_> = formulas.iter().map(expected).collect();
    for (own, first) in all[1..].iter().flat_map(|own| own.iter().zip(&all[0])) {
        let [own, first] = [own, first].map(|it| mixwell_stats::Summariser::new().summarise(&[it]));
        assert_near(own.mean, first.mean, 4.5 * own.mcse_mean.hypot(first.mcse_mean));
    }
}

#[test]
fn predictions_do_not_depend_on_a_baseline_or_an_origin_even_where_the_prior_speaks() {
    let sparse =
        csv("f,x,k,n / a,1,0,3 / a,2,0,3 / b,1,1,3 / b,3,3,3 / c,2,3,3 / c,3,3,3 / c,4,3,3");
    let formulas = ["k | trials(n) ~ f * x", "k | trials(n) ~ relevel(f, 'c') * I(100 * x + 1000)"];
    assert_same_predictions(&formulas, &sparse);
}

#[test]
fn slopes_by_year_fit_as_their_centred_form_does() {
    let table = generated(["g", "year", "y"], 60, |row, rng| {
        let (g, t) = ((row / 6) as f64, (row % 6) as f64);
        [g, 2010.0 + t, (3.0 * g).sin() + (t - 2.5) * g.cos() + 0.5 * normal(rng)]
    });
    let raw = fit("y ~ year + (year | g)", &table);
    let centred = fit("y ~ I(year - 2012.5) + (I(year - 2012.5) | g)", &table);
    let wanted = summary(&centred, "sd_g[I(year - 2012.5)]");
    assert_near(summary(&raw, "sd_g[year]").mean, wanted.mean, 6.0 * wanted.mcse_mean);
    // What is reported is in the user's coding.
    let first = |name: &str| draws(&raw, name)[0];
    let line = first("intercept")
        + first("u_g[0,Intercept]")
        + 2010.0 * (first("b[year]") + first("u_g[0,year]"));
    assert_near(Predictor::new(&raw, None).expected(None).unwrap()[0][0], line, 1e-8);
    assert!(summary(&raw, "cor_g[Intercept,year]").mean < -0.999);
}

fn cautions(formula: &str, table: &str) -> Vec<Caution> {
    let warnings = Regression::new(formula, &csv(table), &Choices::default()).unwrap().warnings();
    warnings
        .into_iter()
        .filter_map(|it| if let Warning::Formula(own) = it { Some(own) } else { None })
        .collect()
}

#[test]
fn terms_for_which_only_the_prior_speaks_are_named() {
    let names = |all: &[&str]| Vec::from_iter(all.iter().map(|it| it.to_string()));
    let table = "x,z,k,f,g,y,e / 1,2,5,a,p,0.3,0 / 2,4,5,a,q,0.1,0 / 3,6,5,b,p,0.9,0 / 4,8,5,b,p,0.2,1 \
        / 5,10,5,a,q,1.4,1 / 6,12,5,a,p,0.8,1 / 7,14,5,b,p,0.5,1";
    assert_eq!(cautions("y ~ x + f", table), []);
    assert_eq!(cautions("e ~ y", table), []);
    assert_eq!(
        cautions("y ~ x + z + k", table),
        [Caution::Aliased(names(&["z", "x"])), Caution::Constant(names(&["k"]))]
    );
    assert_eq!(cautions("y ~ f * g", table), [Caution::Constant(names(&["fb:gq"]))]);
    assert_eq!(cautions("e ~ x", table), [Caution::Unbounded(names(&["x"]))]);
    assert!(matches!(
        cautions("y | weights(x * 10.5) ~ f", table)[..],
        [Caution::HeavyWeights { rows: 7, .. }]
    ));
    assert_eq!(cautions("y | weights(x * 10.5, scale = TRUE) ~ f", table), []);
    assert!(summary(&fit("e ~ x", &csv(table)), "b[x]").sd < 3.0);
}

#[test]
fn a_rare_level_that_is_separated_is_found_in_a_long_table() {
    let table = generated(["x", "rare", "y"], 20_000, |row, rng| {
        let (x, is_rare) = (normal(rng), row % 5_000 == 17);
        [x, is_rare.into(), if is_rare { 1.0 } else { event(x, rng) }]
    });
    let warnings = Regression::new("y ~ x + rare", &table, &Choices::default()).unwrap().warnings();
    assert_eq!(warnings, [Warning::Formula(Caution::Unbounded(vec!["rare".into()]))]);
}

#[test]
fn a_response_with_no_residual_is_refused() {
    let table =
        csv("x,g,c,y,z / 1,a,2,3,1 / 2,a,2,5,1 / 4,a,2,9,1 / 3,b,2,7,4 / 5,b,2,11,4 / 7,b,2,15,4");
    let refusal = |formula| Regression::new(formula, &table, &Choices::default());
    assert_refused(refusal("c ~ x"), &["`c` is the same in every row"]);
    assert_refused(refusal("y ~ x"), &["give `y` exactly"]);
    assert_refused(refusal("z ~ (1 | g)"), &["within each `g`"]);
    assert!(Regression::new("y ~ x", &table, &choices("", &["sigma ~ lognormal(0, 1)"])).is_ok());
}

#[test]
fn scaled_weights_count_as_many_cases_as_there_are_rows() {
    let table = csv("y,s,w / 1,1,100 / 2,1,300 / 4,1,200 / 3,1,200");
    assert_moments(
        summary(&fit("y | se(s) + weights(w, scale = TRUE) ~ 1", &table), "intercept"),
        2.625,
        0.5,
    );
}
