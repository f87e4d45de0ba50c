//! Every instruction set and every rewrite is held to the plain evaluator, and gradients to finite
//! differences.

mod kernels;
mod reductions;
mod separation;

use mixwell_graph::{Expr, Graph, Plan, plain};
use mixwell_numerics::Isa;

/// Irregular numbers between -1 and 1.
fn noise(len: usize, seed: usize) -> Vec<f64> {
    (0..len).map(|i| (((i * i + 7 * i) % 9973 + 131 * seed) as f64 * 12.9898 + 1.0).sin()).collect()
}

/// Irregular positions below `bins`.
fn positions(len: usize, bins: usize, seed: usize) -> Vec<u32> {
    noise(len, seed).iter().map(|x| ((x.abs() * 1e6) as usize % bins) as u32).collect()
}

#[track_caller]
fn assert_close(got: &[f64], want: &[f64], tolerance: f64, what: &str) {
    assert_eq!(got.len(), want.len(), "{what}");
    let scale = want.iter().fold(1.0, |scale: f64, x| scale.max(x.abs()));
    for (i, (got, want)) in got.iter().zip(want).enumerate() {
        assert!(
            (got - want).abs() <= tolerance * scale,
            "{what}: element {i} is {got}, not {want}"
        );
    }
}

/// Checks a scalar and its gradient, as written and reduced. Returns how many times less the
/// reduced form costs.
#[track_caller]
fn check(value: Expr) -> f64 {
    let graph: &Graph = value.graph();
    let x = noise(graph.input_len(), 99);
    let outputs = [value, graph.gradient(value)];
    let want = plain::evaluate(graph, &outputs, &x, &[]);

    for i in (0..x.len()).step_by(1 + x.len() / 12) {
        let at = |step: f64| {
            let mut x = x.clone();
            x[i] += step;
            plain::evaluate(graph, &[value], &x, &[])[0][0]
        };
        let (slope, scale) =
            ((at(1e-6) - at(-1e-6)) / 2e-6, 1.0 + want[0][0].abs() + want[1][i].abs());
        assert!(
            (slope - want[1][i]).abs() < 1e-7 * scale,
            "input {i}: {} is not {slope}",
            want[1][i]
        );
    }

    let reduced = graph.index_dummies(&graph.reduce(&[value]))[0];
    let plans = [Plan::new(graph, &outputs), Plan::new(graph, &[reduced, graph.gradient(reduced)])];
    for (plan, isa) in
        plans.iter().flat_map(|plan| Isa::available().into_iter().map(move |isa| (plan, isa)))
    {
        let mut evaluator = plan.evaluator_on(isa);
        // What an earlier point leaves in memory must not matter.
        evaluator.run(&vec![f64::NAN; x.len()]);
        evaluator.run(&x);
        assert_close(evaluator.output(0), &want[0], 1e-11, isa.name());
        assert_close(evaluator.output(1), &want[1], 1e-11, isa.name());
    }
    plans[0].cost() as f64 / plans[1].cost() as f64
}
