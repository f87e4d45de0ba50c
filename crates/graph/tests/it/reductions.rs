//! Reduced sums equal the sums as written, and cost less.

use mixwell_graph::{Expr, Graph, Matrix, Plan};

use crate::{assert_close, check, noise, positions};

const ROWS: usize = 1500;

fn normal<'g>(y: Expr<'g>, mean: Expr<'g>, sd: Expr<'g>) -> Expr<'g> {
    -0.5 * ((y - mean) / sd).square() - sd.ln() - 0.9
}

fn levels(graph: &Graph, count: usize, seed: usize) -> Expr<'_> {
    graph.data(positions(ROWS, count, seed).into_iter().map(f64::from).collect::<Vec<_>>())
}

#[test]
fn a_linear_regression_needs_no_rows() {
    let graph = Graph::new();
    let column = |seed| graph.data(noise(ROWS, seed));
    // The design is singular: one column is repeated, and one is zero.
    let matrix = Matrix::new(
        [noise(ROWS, 1), noise(ROWS, 2), noise(ROWS, 1), vec![0.0; ROWS]].map(Into::into).into(),
    );
    let mean = graph.input(1)
        + graph.matvec(&matrix, graph.input(4))
        + graph.input(1).exp() * column(3) * column(4);
    let rows = normal(column(5), mean, graph.input(1).exp());
    assert!(check(rows.sum()) > 50.0);
    assert!(check((rows * column(6).abs()).sum()) > 50.0);
    assert!(check(normal(column(5), mean, column(7).exp()).sum()) > 50.0);
    check((rows * column(6)).sum());
}

#[test]
fn group_effects_need_a_row_a_cell() {
    let graph = Graph::new();
    let (x, y) = (graph.data(noise(ROWS, 1)), graph.data(noise(ROWS, 2)));
    let (subject, item) = (positions(ROWS, 12, 3), positions(ROWS, 3, 4));
    let slopes = graph.input(12).gather(&subject) + graph.input(12).gather(&subject) * x;
    let crossed = slopes + graph.input(3).gather(&item) + graph.input(1) * x;
    for mean in [slopes, crossed] {
        assert!(check(normal(y, mean, graph.input(1).exp()).sum()) > 3.0);
    }
    check(normal(y, slopes, graph.input(3).exp().gather(&item)).sum());
}

#[test]
fn a_good_fit_far_from_zero_does_not_cancel() {
    let graph = Graph::new();
    let errors: Vec<f64> =
        (0..ROWS).map(|i| if i % 2 == 0 { 0.015625 } else { -0.015625 }).collect();
    let squares = (graph.data(errors) + 1.7e9 - graph.input(1)).square().sum();
    let mut evaluator = Plan::new(&graph, &graph.reduce(&[squares])).evaluator();
    evaluator.run(&[1.7e9]);
    assert_close(evaluator.output(0), &[ROWS as f64 / 4096.0], 1e-4, "sum of squares");
}

#[test]
fn equal_rows_merge() {
    let graph = Graph::new();
    let eta = graph.input(4).gather(&positions(ROWS, 4, 1)) + graph.input(1) * levels(&graph, 3, 2);
    let counts = levels(&graph, 20, 3);
    assert!(check(((1.0 - 2.0 * levels(&graph, 2, 4)) * eta).softplus().sum()) > 10.0);
    assert!(check((counts * eta - eta.exp() - (counts + 1.0).ln_gamma()).sum()) > 10.0);
    let smooth = (eta * graph.data(noise(ROWS, 5))).exp();
    assert!(check((smooth + (counts + graph.input(1).exp()).ln_gamma()).sum()) > 1.0);
}

#[test]
fn equal_rows_merge_within_their_groups_alone() {
    let graph = Graph::new();
    let (groups, kinds) = (positions(ROWS, 10, 1), positions(ROWS, 4, 2));
    let rows = (graph.input(4).gather(&kinds) * levels(&graph, 3, 3)).softplus();
    assert!(check((0.01 * rows.scatter(&groups, 10) * graph.input(10)).sin().sum()) > 3.0);
}

#[test]
fn dummy_columns_cost_an_index() {
    let graph = Graph::new();
    let dummies = |count: u32, seed| {
        let codes = positions(ROWS, count as usize, seed);
        (1..count)
            .map(move |level| codes.iter().map(|&code| f64::from(code == level) - 0.1).collect())
    };
    let saving = |columns: Vec<Vec<f64>>| {
        let vector = graph.input(columns.len());
        let matrix = Matrix::new(columns.into_iter().map(Into::into).collect());
        check(graph.matvec(&matrix, vector).softplus().sum())
    };
    let mixed = dummies(60, 1).chain([noise(ROWS, 2)]).chain(dummies(3, 3)).chain([noise(ROWS, 4)]);
    assert!(saving(mixed.chain(dummies(50, 5)).chain(dummies(30, 6)).collect()) > 1.5);
    // Columns with two values that vary freely have no repeated rows.
    assert!(saving((0..30).flat_map(|seed| dummies(2, 7 * seed)).collect()) < 1.1);
}

#[test]
fn a_factor_of_many_levels_costs_no_square_of_them() {
    let graph = Graph::new();
    let of_row = positions(ROWS, 80, 1);
    let centred = |level| of_row.iter().map(|&own| f64::from(own == level) - 0.0125).collect();
    let eta = graph.matvec(&Matrix::new((1..80).map(centred).collect()), graph.input(79));
    assert!(check((eta + graph.data(noise(ROWS, 2))).softplus().sum()) > 4.0);
}

#[test]
fn a_choice_that_the_data_makes_splits_the_rows() {
    let graph = Graph::new();
    let (x, chosen) = (graph.data(noise(ROWS, 1)), levels(&graph, 2, 2));
    let eta = graph.input(1) + graph.input(1) * x;
    assert!(check(chosen.select(eta.square(), eta.exp()).sum()) > 1.5);
    check(
        (x.lt(0.0).select((-x * eta.exp()).sqrt(), (x * (1.0 + eta.square())).ln()) * chosen).sum(),
    );
    check(
        graph
            .data((0..ROWS).map(|i| f64::from(i == 7)).collect::<Vec<_>>())
            .select(eta.exp(), 2.0)
            .sum(),
    );
}
