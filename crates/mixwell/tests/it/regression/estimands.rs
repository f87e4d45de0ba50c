//! Predictions of parameters, of typical and new groups, and of the elements of vectors.

use mixwell::Warning;
use mixwell::prediction::{Estimand, Groups};
use mixwell_stats::{mean, sd};

use super::*;

/// Ten groups of eight rows, with slopes of their own in `z`.
pub fn grouped() -> Table {
    generated(["g", "x", "z", "y"], 80, |row, rng| {
        let (g, x, z) = ((row / 8) as f64, (row % 4) as f64, normal(rng));
        [g, x, z, (g * 1.7).sin() * (2.0 + z) + 0.5 * x + 0.3 * normal(rng)]
    })
}

fn asked(fit: &Fit, new: &str, estimand: Estimand) -> mixwell::Result<Frame> {
    Predictor::new(fit, Some(&csv(new))).estimand(estimand).predict()
}

#[test]
fn a_typical_group_needs_no_column_that_only_groups_use() {
    let none = Estimand { groups: Some(Groups::None), ..Estimand::default() };
    let table = grouped();
    let formula = fit("y ~ x + (z | g)", &table);
    let expected = formula.estimate("intercept + 2 * b['x']").unwrap();
    assert_near(
        numbers(&asked(&formula, "x / 2", none).unwrap(), "mean")[0],
        numbers(&expected, "mean")[0],
        1e-9,
    );

    let priors = "mu ~ normal(0, 5); tau ~ exponential(1); b ~ normal(0, 5)";
    for effects in ["a[g] ~ normal(mu, tau)", "e[g] ~ normal(0, 1); a = mu + tau * e"] {
        let fit = sample(&format!("{priors}; {effects}; y ~ normal(a[g] + b * x, 3)"), &table);
        let found = asked(&fit, "x,g / 2,3", none).unwrap();
        assert_near(
            numbers(&found, "mean")[0],
            numbers(&fit.estimate("mu + 2 * b").unwrap(), "mean")[0],
            1e-9,
        );

        // Each row that names no group is a new one, as wide as the groups are.
        let new = Estimand { groups: Some(Groups::New), ..Estimand::default() };
        let drawn =
            Predictor::new(&fit, Some(&csv("x / 0 / 0"))).estimand(new).predict_draws().unwrap();
        let (values, tau) = (numbers(&drawn, "expected"), draws(&fit, "tau"));
        let scores = Vec::from_iter(
            (0..tau.len()).map(|at| (values[at] - values[at + tau.len()]) / tau[at]),
        );
        assert_near(sd(&scores), 2f64.sqrt(), 4.0 / (tau.len() as f64).sqrt());
        assert_eq!(drawn.warnings(), []);
    }
}

#[test]
fn any_expression_is_predicted_from_the_columns_that_it_reads() {
    let text = "a ~ normal(0, 1); b ~ normal(0, 1); c ~ normal(0, 1); local eta = a + b * x
                local spread = exp(c * z); y ~ normal(exp(eta), spread)";
    let fit = sample(text, &grouped());
    let of = |new, estimand| numbers(&asked(&fit, new, estimand).unwrap(), "mean")[0];
    let spread = Estimand { parameter: Some("spread"), ..Estimand::default() };
    assert_near(
        of("z / 2", spread),
        mean(&Vec::from_iter(draws(&fit, "c").iter().map(|c| (2.0 * c).exp()))),
        1e-9,
    );
    let link = Estimand { link: true, ..Estimand::default() };
    assert_near(of("x / 1", link), summary(&fit, "a").mean + summary(&fit, "b").mean, 1e-9);
    assert_near(
        of("x / 1", Estimand { parameter: Some("b"), ..spread }),
        summary(&fit, "b").mean,
        1e-9,
    );
    assert_refused(asked(&fit, "x / 1", spread), &["`z`"]);
}

#[test]
fn new_levels_are_named_and_a_noisy_mean_is_called_so() {
    let text = "m ~ normal(0, 1); u[g] ~ normal(0, 4); y ~ lognormal(m + u[g], 0.5)";
    let fit = sample(text, &csv("g,y / a,1 / a,2 / b,3 / b,5"));
    assert_eq!(predict(&fit, "g / a / b").warnings(), []);
    let found = predict(&fit, "g / a / z / c / z");
    let levels = Warning::NewLevels { grouping: "g".into(), levels: vec!["c".into(), "z".into()] };
    assert_eq!(found.warnings(), [Warning::NoisyMean { rows: 3, first: 2 }, levels]);
    assert!(numbers(&found, "median")[1] < 3.0 && numbers(&found, "mean")[1] > 100.0);
}

#[test]
fn the_elements_of_a_vector_go_by_their_columns() {
    let text =
        "Y = columns(z, y); m[Y] ~ normal(0, 5); s[Y] ~ exponential(1); R[Y, Y] ~ lkj_corr(2)
                Y ~ multi_normal(m, covariance(s, R))";
    let fit = sample(text, &grouped());
    let of = |name| Predictor::new(&fit, None).response(Some(name));
    assert_near(numbers(&of("y").predict().unwrap(), "mean")[0], summary(&fit, "m[y]").mean, 1e-9);
    assert_eq!(of("Y[2]").predict().unwrap(), of("y").predict().unwrap());
    assert_eq!(
        of("z").evaluate().unwrap().observed,
        grouped().get("z").unwrap().numbers().unwrap()[..]
    );
    let simulated = Predictor::new(&fit, None).simulator().unwrap().table(0).unwrap();
    assert_eq!(Vec::from_iter(simulated.names()), [".draw", "z", "y"]);
    assert_ne!(simulated.get("y").unwrap().label(0), grouped().get("y").unwrap().label(0));
    let page = mixwell::report(&fit, None).unwrap();
    assert_eq!(page.matches("data-kind=\"ppc\"").count(), 2);
}
