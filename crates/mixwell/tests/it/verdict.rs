//! The verdict on chains whose faults are known.

use mixwell::{Chain, Dimension, Fit, Specification, Variable};
use rand::RngExt;

/// A run of one parameter with two elements, the second made by `value(chain, noise, previous)`.
fn fit(divergent: usize, value: impl Fn(usize, f64, f64) -> f64) -> Fit {
    let dimension = Dimension { name: "k".into(), labels: vec!["1".into(), "2".into()] };
    let variable = Variable { name: "x".into(), dimensions: vec![dimension], parameter: true };
    let statistics = vec!["divergent__".into()];
    let specification =
        Specification { variables: vec![variable], statistics, ..Default::default() };
    let chain = |number| {
        let (mut rng, mut chain, mut last) =
            (mixwell::mcmc::chain_rng(3, number), Chain::new(number, 3), 0.0);
        chain.reserve(1000).unwrap();
        for draw in 0..1000 {
            last = value(number, rng.random::<f64>() - 0.5, last);
            chain.push(&[rng.random(), last], &[f64::from(number == 1 && draw < divergent)]);
        }
        chain
    };
    Fit::from_draws(specification, None, (1..=4).map(chain).collect())
}

#[track_caller]
fn assert_says(fit: &Fit, converged: bool, words: &str) {
    let verdict = fit.verdict();
    assert!(verdict.converged() == converged && verdict.to_string().contains(words), "{verdict}");
}

#[test]
fn a_constant_element_is_no_alarm() {
    assert_says(&fit(0, |_, _, _| 1.0), true, "Converged");
    assert_says(&fit(0, |chain, _, _| 1.0 + chain as f64 * f64::EPSILON), true, "Converged");
}

#[test]
fn stuck_chains_fail_by_name() {
    assert_says(&fit(0, |chain, _, _| chain as f64), false, "stuck at one value of `x[2]`");
    assert_says(
        &fit(0, |chain, noise, _| if chain == 3 { 0.01 } else { noise }),
        false,
        "chain 3 is stuck",
    );
}

#[test]
fn a_chain_in_another_mode_is_named() {
    assert_says(
        &fit(0, |chain, noise, _| noise + f64::from(chain == 2)),
        false,
        "chain 2 is apart",
    );
}

#[test]
fn a_value_that_is_not_finite_never_passes() {
    for bad in [f64::NAN, f64::INFINITY] {
        assert_says(
            &fit(0, |_, noise, _| if noise > 0.499 { bad } else { noise }),
            false,
            "`x[2]` is infinite",
        );
    }
}

#[test]
fn slow_mixing_asks_for_a_longer_run() {
    assert_says(&fit(0, |_, noise, last| 0.9 * last + noise), false, "Run longer");
}

#[test]
fn antithetic_chains_pass_with_a_capped_ess() {
    let fit = fit(0, |_, noise, last| -0.9 * last + noise);
    assert!((fit.diagnostics()[1].ess_bulk - 4000.0 * 4000_f64.log10()).abs() < 1e-6);
    assert_says(&fit, true, "Converged");
}

#[test]
fn every_divergence_is_reported_and_over_one_in_a_thousand_fails() {
    assert_says(&fit(4, |_, noise, _| noise), true, "4 of 4000 iterations diverged");
    assert_says(&fit(5, |_, noise, _| noise), false, "5 of 4000 iterations diverged");
}

#[test]
fn a_flat_prior_with_no_data_fails_and_is_named() {
    assert_says(
        &crate::runs::run("x ~ flat()", mixwell::Options { chains: 2, ..crate::runs::seeded(200) }),
        false,
        "`x` has a flat prior",
    );
}

#[test]
fn a_parameter_that_never_moves_fails() {
    let options = mixwell::Options {
        sampler: Some("metropolis 1e9".into()),
        init: Some("x = 0".into()),
        ..crate::runs::seeded(None)
    };
    assert_says(&crate::runs::run("x ~ normal(0, 1)", options), false, "`x` never moved");
}

/// A run of a parameter that mixes well, whose statistic `name` is made by `value(noise, previous)`.
fn with_statistic(name: &str, value: impl Fn(f64, f64) -> f64) -> Fit {
    let variables = vec![Variable { name: "x".into(), dimensions: Vec::new(), parameter: true }];
    let specification =
        Specification { variables, statistics: vec![name.into()], ..Default::default() };
    let chain = |number| {
        let (mut rng, mut chain, mut last) =
            (mixwell::mcmc::chain_rng(3, number), Chain::new(number, 2), 0.0);
        chain.reserve(4000).unwrap();
        for _ in 0..4000 {
            last = value(rng.random::<f64>() - 0.5, last);
            chain.push(&[rng.random()], &[last]);
        }
        chain
    };
    Fit::from_draws(specification, None, (1..=4).map(chain).collect())
}

/// An autoregression with coefficient `r` has an E-BFMI of `2 (1 - r)`.
#[test]
fn a_low_bfmi_is_named_and_fails_until_the_energy_has_mixed() {
    let energy = |r: f64| with_statistic("energy__", |noise, last| r * last + noise);
    let healthy = energy(0.5).verdict();
    assert!((healthy.bfmi - 1.0).abs() < 0.06 && !healthy.to_string().contains("E-BFMI"));
    assert_says(&energy(0.9), true, "E-BFMI is as low as 0.");
    assert_says(&energy(0.99), false, "for the energy");
}

#[test]
fn exhausted_tree_depth_is_named() {
    let depths = |share: f64| {
        with_statistic("treedepth__", |noise, _| if noise + 0.5 < share { 10.0 } else { 9.0 })
    };
    assert_says(&depths(0.25), true, "25% of trajectories were cut short");
    assert!(!depths(0.002).verdict().to_string().contains("tree depth"));
}

#[test]
fn the_divergences_that_caused_a_retuning_are_still_mentioned() {
    let options = mixwell::Options { chains: 1, ..crate::runs::seeded(None) };
    let fit = crate::runs::run("x ~ normal(0, 1); target += log(x > 0)", options);
    let verdict = Fit::from_bytes(&fit.to_bytes()).unwrap().verdict();
    let words = format!("{} earlier iterations diverged", verdict.discarded_divergences);
    assert!(verdict.discarded_divergences > 0 && verdict.to_string().contains(&words), "{verdict}");
}

#[test]
fn failed_solves_are_counted_saved_and_reported() {
    let table = mixwell::Table::parse(b"t,y\n0,1\n1,2\n", "growth.csv").unwrap();
    // The solution is 1 / (1 - k t), so it blows up in time if k is over 1.
    let sampler = |prior: &str, draws: usize| {
        let text = format!(
            "k ~ {prior}; x = ode(at = t, start = 1, rates = k * x^2); y ~ normal(1 / x, 9)"
        );
        let model = mixwell::Model::new(&text, Some(&table), &Default::default()).unwrap();
        let sampler = Some("metropolis 2".into());
        mixwell::Sampler::new(model, mixwell::Options { sampler, ..crate::runs::seeded(draws) })
    };
    assert_eq!(sampler("beta(5, 5)", 100).run().unwrap().verdict().failed_solves, 0);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("growth.run");
    let output = mixwell::Output::new(&path, false, &[]).unwrap();
    sampler("normal(0, 1)", 200).save_to(output).run().unwrap();
    mixwell::Sampler::resume_file(&path).unwrap().run_to(Some(500)).unwrap();
    let fit = Fit::open(&path).unwrap();
    let count = fit.verdict().failed_solves;
    assert_eq!(count, sampler("normal(0, 1)", 500).run().unwrap().verdict().failed_solves);
    // By quadrature, 28% of such proposals from a standard normal below 1 land above it.
    assert!((count as f64 / 2000.0 - 0.28).abs() < 0.05, "{count}");
    assert!(fit.warnings(None).contains(&mixwell::Warning::FailedSolves(count)));
    assert!(fit.verdict().to_string().contains(&format!("met {count};")), "{}", fit.verdict());
}
