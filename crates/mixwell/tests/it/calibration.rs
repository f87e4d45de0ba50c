//! Simulation-based calibration passes the default pipeline, and catches planted faults.

use std::fs;
use std::path::PathBuf;

use mixwell::calibrate::{Calibration, Calibrator};
use mixwell::{Model, ModelOptions, Options, Result, Table};

fn benchmark(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../benchmarks/calibration").join(name)
}

fn model(text: &str) -> Model {
    let table = Table::read(benchmark("design.csv")).unwrap();
    let observes = text.matches('~').count() > 1;
    Model::new(text, observes.then_some(&table), &ModelOptions::default()).unwrap()
}

/// One short chain: enough for ranks, and often too little to pass a run's own checks.
fn brief() -> Options {
    Options { seed: Some(1), chains: 1, draws: Some(400), ..Options::default() }
}

fn calibrate(text: &str, source: &str, simulations: usize) -> Result<Calibration> {
    Calibrator::new(&model(text), brief())
        .simulate_from(&model(source))
        .simulations(simulations)
        .run(|| ())
}

#[test]
fn the_default_pipeline_is_calibrated() {
    for name in ["linear.mw", "funnel.mw"] {
        let model = model(&fs::read_to_string(benchmark(name)).unwrap());
        let options = Options { seed: Some(1), ..Options::default() };
        let calibration = Calibrator::new(&model, options).simulations(100).run(|| ()).unwrap();
        assert!(calibration.passed(), "{name}: {calibration}");
    }
}

#[test]
fn every_benchmark_model_has_uniform_ranks() {
    let files = fs::read_dir(benchmark("")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|path| path.extension() == Some("mw".as_ref())).collect();
    assert!(files.len() >= 10);
    for path in files {
        let text = fs::read_to_string(&path).unwrap();
        let source = fs::read_to_string(path.with_extension("source")).unwrap_or(text.clone());
        let calibration = calibrate(&text, &source, 100).unwrap();
        let report = calibration.to_string();
        assert!(calibration.p_value() > 1e-3 && !report.contains("left out"), "{path:?}: {report}");
    }
}

#[test]
fn a_dropped_jacobian_is_caught() {
    let source = "rate ~ gamma(3, 1)\ny ~ normal(rate, 10)";
    let by_hand = "u ~ flat()\nrate = exp(u)\ntarget += 2 * u - rate\ny ~ normal(rate, 10)";
    let dropped = calibrate(by_hand, source, 300).unwrap();
    assert!(!dropped.passed() && dropped.to_string().contains("`rate` is too low"), "{dropped}");
    let kept = calibrate(&format!("{by_hand}\ntarget += u"), source, 300).unwrap();
    assert!(kept.p_value() > 1e-3, "{kept}");
}

#[test]
fn a_wrong_weight_is_caught() {
    let source = "mu ~ normal(0, 1)\ny ~ normal(mu, 1)";
    for weight in [2.0, 0.5] {
        let text = format!("mu ~ normal(0, 1)\ny ~ weighted(normal(mu, 1), {weight})");
        let calibration = calibrate(&text, source, 300).unwrap();
        let width = calibration.table().numbers_of("width_z").unwrap()[0];
        assert!(calibration.p_value() < 1e-3 && (width > 0.0) == (weight < 1.0), "{calibration}");
    }
}

#[test]
fn a_fit_that_ignores_the_data_is_caught_by_its_likelihood() {
    let source = model("mu ~ normal(0, 1)\ny ~ normal(mu, 1)");
    let options = ModelOptions { prior_only: true, ..ModelOptions::default() };
    let blind = Model::new(source.text(), source.table(), &options).unwrap();
    let calibration = Calibrator::new(&blind, brief())
        .simulate_from(&source)
        .simulations(100)
        .run(|| ())
        .unwrap();
    assert!(calibration.table().numbers_of("p").unwrap()[0] > 1e-3);
    assert!(calibration.to_string().contains("`log likelihood` is too low"), "{calibration}");
}

#[test]
fn data_sets_that_lack_a_class_are_left_out_without_bias() {
    let text = "theta[grade] ~ dirichlet(0.7)\ngrade ~ categorical(theta)";
    let calibration = calibrate(text, text, 300).unwrap();
    assert!(calibration.p_value() > 1e-3, "{calibration}");
    assert!(calibration.to_string().contains("a class had no row"), "{calibration}");
}

#[test]
fn the_result_does_not_depend_on_threads() {
    let model = model("a ~ normal(0, 1)");
    let run = |threads| {
        Calibrator::new(&model, brief()).simulations(100).threads(threads).run(|| ()).unwrap()
    };
    assert_eq!(run(1), run(3));
}

#[test]
fn a_model_that_cannot_simulate_is_refused() {
    for (text, words) in [
        ("a ~ flat()\ny ~ normal(a, 1)", "`a` has a flat prior"),
        ("a ~ normal(0, 1)\ntarget += -a^2", "`target +=`"),
        ("a ~ normal(0, 1)\nlog(y) ~ normal(a, 1)", "line 2 observes an expression"),
        ("a ~ normal(0, 1)\ny ~ weighted(normal(a, 1), trials)", "line 2 is weighted"),
        ("a ~ normal(0, 1)\ny ~ censored(normal(a, 1), right = event)", "line 2 is censored"),
    ] {
        let message = calibrate(text, text, 100).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let unrelated = calibrate("a ~ normal(0, 1)", "b ~ normal(0, 1)", 100).unwrap_err();
    assert!(unrelated.to_string().contains("no variable in common"));
}
