//! The time of one density and gradient, on each instruction set that this processor has.

use divan::Bencher;
use mixwell_graph::{Expr, Graph, Matrix, Plan};
use mixwell_numerics::Isa;

fn main() {
    divan::main();
}

fn instruction_sets() -> Vec<&'static str> {
    Isa::available().iter().map(|isa| isa.name()).collect()
}

fn noise(len: usize, seed: usize) -> Vec<f64> {
    (0..len).map(|i| ((i * (seed + 3)) as f64).powf(1.3).sin()).collect()
}

fn time(bencher: Bencher, isa: &str, density: Expr) {
    let graph = density.graph();
    let isa = Isa::available().into_iter().find(|known| known.name() == isa).expect("a listed set");
    let mut evaluator = Plan::new(graph, &[density, graph.gradient(density)]).evaluator_on(isa);
    let x = noise(graph.input_len(), 0);
    bencher.bench_local(|| evaluator.run(divan::black_box(&x)));
}

fn logistic(graph: &Graph, rows: usize, columns: usize) -> Expr<'_> {
    let matrix = Matrix::new((1..=columns).map(|j| noise(rows, j).into()).collect());
    let logit = graph.input(1) + graph.matvec(&matrix, graph.input(columns));
    -(graph.data(noise(rows, 0)).sign() * logit).softplus().sum()
}

#[divan::bench(args = instruction_sets())]
fn logistic_3_000_by_4(bencher: Bencher, isa: &str) {
    time(bencher, isa, logistic(&Graph::new(), 3_000, 4));
}

#[divan::bench(args = instruction_sets())]
fn logistic_100_000_by_20(bencher: Bencher, isa: &str) {
    time(bencher, isa, logistic(&Graph::new(), 100_000, 20));
}

#[divan::bench(args = instruction_sets())]
fn crossed_groups_100_000(bencher: Bencher, isa: &str) {
    let (graph, rows) = (Graph::new(), 100_000);
    let effect = |levels: usize| {
        let groups =
            noise(rows, levels).into_iter().map(|x| (x.abs() * 1e8) as u32 % levels as u32);
        graph.input(levels).gather(&groups.collect::<Vec<_>>())
    };
    time(bencher, isa, (graph.data(noise(rows, 0)) - effect(3_000) - effect(1_000)).square().sum());
}

#[divan::bench(args = instruction_sets(), consts = [12, 100])]
fn gaussian_process<const N: usize>(bencher: Bencher, isa: &str) {
    let graph = Graph::new();
    let gaps = graph.data((0..N * N).map(|i| (i / N).abs_diff(i % N) as f64).collect::<Vec<_>>());
    let covariance = (graph.input(1) - gaps.square() * graph.input(1).exp()).exp() + gaps.eq(0.0);
    time(bencher, isa, graph.data(noise(N, 1)).gaussian_log_density(covariance, N));
}

#[divan::bench(args = instruction_sets())]
fn three_scalars(bencher: Bencher, isa: &str) {
    let graph = Graph::new();
    let [x, y, z] = [(); 3].map(|()| graph.input(1));
    time(bencher, isa, x.square() / 2.0 + (y - x).square() * z.exp() + (z.square() + 1.0).ln());
}
