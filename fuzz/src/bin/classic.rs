//! A classic energy; or a prior, a likelihood and constants, separated by `;`.

#![no_main]

use mixwell::classic::{Cases, ClassicModel, Definition, Products};
use mixwell_graph::{Graph, Plan};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.split(';').map(String::from);
    let first = parts.next().unwrap_or_default();
    let (prior, energy) = match parts.next().filter(|second| !second.is_empty()) {
        Some(likelihood) => (Some(first), likelihood),
        None => (None, first),
    };
    let definition =
        Definition { prior, energy, constants: parts.collect(), ..Definition::default() };
    let Ok(model) = ClassicModel::new(definition).map_err(|error| error.to_string()) else {
        return;
    };
    drop((model.hottest_generator(), model.target_generator()));
    let columns = vec![[0.5, 0.0, -2.0].into(); 10];
    let cases = Cases { rows: 3, inputs: columns.clone(), targets: columns };
    for products in [Products::Exact, Products::Fast] {
        let graph = Graph::new();
        let energy = graph.reduce(&[model.lower(&graph, &cases, products).total()])[0];
        let plan = Plan::new(&graph, &[energy, graph.gradient(energy)]);
        plan.evaluator().run(&vec![0.3; graph.input_len()]);
    }
});
