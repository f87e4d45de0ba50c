//! The integrators against a solved system, and the operators that are not exact.

use crate::targets::{Average, Chained, Curve, start};

/// Where `schedule` takes a unit harmonic oscillator from position 1 and momentum 0.5.
fn oscillator(schedule: &str) -> (f64, f64) {
    let (mut sampler, mut state) = start(&format!("set-momentum 0.5 {schedule}"), &[1.0]);
    sampler.iterate(&mut state, &mut Chained { dim: 1, sd: 1.0 }, &mut ()).unwrap();
    (state.position()[0], state.momentum()[0])
}

#[test]
fn each_integrator_has_its_order_of_accuracy() {
    let (sin, cos) = 2.0_f64.sin_cos();
    for (integrator, order) in [
        ("leapfrog", 2),
        ("leapfrog halfq 3", 2),
        ("opt2", 2),
        ("opt2 rev firstq", 2),
        ("gen2 sym 0.1", 2),
        ("opt4", 4),
        ("opt4 rev", 4),
        ("opt4 sym", 4),
    ] {
        let [coarse, fine] = [20, 40].map(|steps| {
            let (q, p) =
                oscillator(&format!("dynamic {steps} {} / {integrator}", 2.0 / f64::from(steps)));
            (q - (cos + 0.5 * sin)).hypot(p - (0.5 * cos - sin))
        });
        let observed = (coarse / fine).log2();
        assert!((observed - f64::from(order)).abs() < 0.1, "{integrator}: order {observed}");
    }
}

#[test]
fn only_symmetric_integrators_retrace_their_steps() {
    for (integrator, reversible) in
        [("leapfrog halfq", true), ("opt2 sym", true), ("opt4 sym", true), ("opt2", false)]
    {
        let (q, p) =
            oscillator(&format!("dynamic 5 0.7 negate permuted-dynamic 5 0.7 / {integrator}"));
        assert_eq!((q - 1.0).hypot(p + 0.5) < 1e-12, reversible, "{integrator}");
    }
}

#[test]
fn an_unstable_trajectory_is_undone_on_request() {
    assert!(oscillator("dynamic 30 2.5").0.abs() > 1e6);
    assert_eq!(oscillator("dynamic -r 30 2.5"), (1.0, 0.5));
    assert_eq!(oscillator("dynamic -r 3000 2.5"), (1.0, 0.5));
}

#[test]
fn the_adaptive_factor_finds_its_rejection_rate() {
    let (mut sampler, mut state) = start("heatbath hybrid -a0.25%0.02 3 0.01", &[0.0; 10]);
    let mut rejections = Average::default();
    for iteration in 0..22_000 {
        state.report.reset_counts();
        sampler.iterate(&mut state, &mut Chained { dim: 10, sd: 1.0 }, &mut ()).unwrap();
        if iteration >= 2_000 {
            rejections.add(state.report.rejections as f64);
        }
    }
    rejections.assert_is(0.25, "the rejection rate");
}

#[test]
fn a_density_that_an_operator_cannot_handle_is_a_fault() {
    for (schedule, words) in [("slice-1", "improper"), ("gaussian-gibbs", "not Gaussian")] {
        let (mut sampler, mut state) = start(schedule, &[0.0]);
        let fault = sampler.iterate(&mut state, &mut Curve(|_| (0.0, 0.0)), &mut ()).unwrap_err();
        assert!(fault.0.contains(words), "{fault}");
    }
}
