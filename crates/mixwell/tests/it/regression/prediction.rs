//! Predictions, scores and simulations against closed forms.

use mixwell::{Model, ModelOptions, Sampler};
use mixwell_stats::{mean, sd};

use super::*;

const Z95: f64 = 1.644_853_626_951_472;
pub(super) const KNOWN_NOISE: &str = "mu ~ normal(0, 1); y ~ normal(mu, 2)";

#[test]
fn intervals_of_a_conjugate_model() {
    // Twelve rows of variance 4 and a prior of variance 1 give a posterior precision of 4.
    let table = generated(["y"], 12, |row, _| [row as f64]);
    let fit = sample(KNOWN_NOISE, &table);
    let predicted = Predictor::new(&fit, None).predict().unwrap();
    let (centre, spread) = (66.0 / 4.0 / 4.0, 4.25f64.sqrt());
    // A 5% point has 2.1 times the Monte Carlo error of a mean.
    let error = 4.0 * 2.1 / summary(&fit, "mu").ess_tail.min(4000.0).sqrt();
    for (name, z, sd) in [
        ("mean", 0.0, 0.5),
        ("q5", -Z95, 0.5),
        ("q95", Z95, 0.5),
        ("pred_q5", -Z95, spread),
        ("pred_q95", Z95, spread),
    ] {
        assert_near(numbers(&predicted, name)[11], centre + z * sd, error * sd);
    }
    assert_eq!(predicted, Predictor::new(&reloaded(&fit), None).predict().unwrap());
}

#[test]
fn threads_and_blocks_make_no_difference() {
    let table = generated(["x", "y"], 300, |_, rng| [normal(rng), normal(rng)]);
    let run = |threads| {
        let sampler =
            Regression::new("y ~ x", &table, &Choices::default()).unwrap().sampler(options());
        sampler.unwrap().threads(threads).run().unwrap()
    };
    let (one, eight) = (run(1), run(8));
    let predicted = Predictor::new(&one, None).predict().unwrap();
    assert_eq!(predicted, Predictor::new(&eight, None).predict().unwrap());
    let (intercept, slope) = (summary(&one, "intercept").mean, summary(&one, "b[x]").mean);
    for (found, x) in
        numbers(&predicted, "mean").into_iter().zip(table.columns()[0].numbers().unwrap().iter())
    {
        assert_near(found, intercept + slope * x, 1e-12);
    }
}

#[test]
fn scores_of_a_line_with_known_noise() {
    let table = generated(["x", "y"], 1400, |_, rng| {
        let x = normal(rng);
        [x, 2.0 * x + normal(rng)]
    });
    let halves = [0..700, 700..1400].map(|rows| table.take_rows(&Vec::from_iter(rows)));
    let fit = fit("y ~ x", &halves[0]);
    let own = Predictor::new(&fit, None).evaluate().unwrap().table(false);
    let new = Predictor::new(&fit, Some(&halves[1])).evaluate().unwrap().table(false);
    assert_eq!(texts(&own, "measure")[..3], ["rmse", "r_squared", "coverage_90"]);
    for scores in [numbers(&own, "in_sample"), numbers(&own, "loo"), numbers(&new, "new")] {
        // Four standard errors on 700 rows.
        assert_near(scores[0], 1.0, 0.11);
        assert_near(scores[1], 0.8, 0.055);
        assert_near(scores[2], 0.9, 0.046);
    }
    // Leaving a row out raises its error by about its leverage, which averages 2 / 700.
    assert_near(numbers(&own, "loo")[0] / numbers(&own, "in_sample")[0], 1.0 + 2.0 / 700.0, 1e-3);
    assert_refused(Predictor::new(&fit, Some(&csv("x / 1"))).evaluate(), &["nothing to score"]);
}

#[test]
fn sampler_scores_and_simulator_share_one_density() {
    let text = "rate ~ normal(2, 1e-9); y ~ truncated(poisson(rate), lower = 1)";
    let fit = sample(text, &csv("y / 1"));
    let predictor = Predictor::new(&fit, None);
    assert_near(predictor.log_likelihood().unwrap()[0][0], -1.161_439_361_571_2, 1e-7);
    assert_near(numbers(&predictor.predict().unwrap(), "mean")[0], 2.313_035_285_499_3, 1e-7);
    let drawn = predictor.replicates().unwrap().concat();
    assert!(drawn.iter().all(|&y| y >= 1.0));
    assert_near(mean(&drawn), 2.313_035_285_499_3, 4.0 * sd(&drawn) / (drawn.len() as f64).sqrt());
}

fn simulated(fit: &Fit, index: usize, name: &str) -> Vec<f64> {
    let table = Predictor::new(fit, None).simulator().unwrap().table(index).unwrap();
    table.column(name).unwrap().numbers().unwrap().to_vec()
}

#[test]
fn a_prior_run_simulates_from_the_prior() {
    let prior_only = ModelOptions { prior_only: true, ..ModelOptions::default() };
    let model = Model::new(KNOWN_NOISE, Some(&csv("y / 50 / 51")), &prior_only).unwrap();
    let fit = Sampler::new(model, options()).run().unwrap();
    let simulator = Predictor::new(&fit, None).draws(Some(1000)).simulator().unwrap();
    let total = |index| {
        simulator.table(index).unwrap().column("y").unwrap().numbers().unwrap().iter().sum()
    };
    let totals: Vec<f64> = (0..simulator.count()).map(total).collect();
    // The rows share `mu`, so their sum has a variance of 4 + 2 * 4.
    assert_near(mean(&totals), 0.0, 4.0 * (12.0f64 / 1000.0).sqrt());
    assert_near(sd(&totals).powi(2), 12.0, 4.0 * 12.0 * (2.0f64 / 1000.0).sqrt());
}

#[test]
fn simulated_values_feed_the_rows_and_lines_after_them() {
    let table = generated(["m", "y"], 400, |_, rng| [normal(rng), normal(rng)]);
    let chained = sample("s ~ normal(0.1, 1e-9); m ~ normal(s, 1); y ~ normal(m, s)", &table);
    let (m, y) = (simulated(&chained, 3, "m"), simulated(&chained, 3, "y"));
    assert_near(sd(&m.iter().zip(&y).map(|(m, y)| y - m).collect::<Vec<_>>()), 0.1, 0.015);
    assert_refused(Predictor::new(&chained, None).evaluate(), &["`m`, `y`", "--response"]);

    let y = simulated(&sample("a ~ normal(0.9, 1e-9); y ~ normal(a * lag(y), 1)", &table), 3, "y");
    assert_near(
        sd(&y.windows(2).map(|pair| pair[1] - 0.9 * pair[0]).collect::<Vec<_>>()),
        1.0,
        0.15,
    );
}

#[test]
fn simulated_tables_keep_a_groups_predictor_and_drop_a_transformed_response() {
    let table = csv("g,w,y / a,1,2 / a,1,3 / b,2,5 / b,2,4");
    let text = "c ~ normal(0, 1); u[g] ~ normal(c * w, 1); log(y) ~ normal(u[g], 1)";
    let fit = sample(text, &table);
    let simulated = Predictor::new(&fit, None).simulator().unwrap().table(0).unwrap();
    assert_eq!(Vec::from_iter(simulated.names()), [".draw", "g", "w", "log(y)"]);
}
