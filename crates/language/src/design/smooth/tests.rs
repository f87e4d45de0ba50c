//! Smooths against mgcv 1.9.

use mixwell_data::{Column, Table};

use crate::design::{Design, Node, Terms, Training, smooth_blocks};

fn table(rows: impl Iterator<Item = [f64; 3]>) -> Table {
    let rows: Vec<_> = rows.collect();
    let column = |(name, at): (&str, usize)| {
        Column::from_numbers(name, rows.iter().map(|it| it[at]).collect::<Vec<_>>())
    };
    Table::from_columns(["x", "z", "w"].into_iter().zip(0..).map(column).collect()).unwrap()
}

fn scattered(rows: u32) -> impl Iterator<Item = [f64; 3]> {
    (1..=rows)
        .map(f64::from)
        .map(|i| [(2.0 * i.sin()).exp(), (i * i).cos(), 2.0 * (3.0 * i + 1.0).sin()])
}

/// The blocks of the smooth that is fitted to `fitted`, in the rows of `new`.
fn blocks(call: &str, fitted: &Table, new: &Table) -> Vec<Vec<Vec<f64>>> {
    let (node, training) = (Node::parse(call, 0).unwrap(), Training::of(fitted));
    let design = Design::new(&Terms::plain(&node).unwrap(), &training).unwrap();
    let mut columns = design.matrix(new).unwrap().into_iter().map(|it| it.to_vec());
    let widths = smooth_blocks(&node, &training).unwrap();
    assert_eq!(widths.iter().sum::<usize>(), columns.len());
    widths.into_iter().map(|width| columns.by_ref().take(width).collect()).collect()
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The figures are entries of each block's prior covariance, from `smoothCon` and `Predict.matrix`,
/// less its regression on the null space and scaled to a mean variance of 1. In `t2`, mgcv leaves the
/// basis of a margin's null space to its eigen-solver, so that was made orthonormal first.
#[test]
fn spans_and_penalties_are_those_of_mgcv() {
    let cases: [(&str, &[usize], &[f64]); 11] = [
        (r#"s(x, bs = "tp")"#, &[1, 8], &[0.12715846, 0.64283918, 2.02954552]),
        (r#"s(x, bs = "tp", m = 1, k = 6)"#, &[0, 5], &[1.60732524, 0.44525956, -1.06955641]),
        (r#"s(x, z, bs = "tp")"#, &[2, 27], &[-0.13403603, 0.49259599, 0.23490052]),
        (r#"s(x, z, w, bs = "tp", k = 20)"#, &[9, 10], &[0.78963486, 0.81801356, -0.55348845]),
        (r#"s(x, bs = "cr")"#, &[1, 8], &[0.11105612, 0.64157348, 2.04480591]),
        (r#"s(x, bs = "cc", k = 7)"#, &[0, 5], &[1.48674232, 0.93916131, -0.31261777]),
        (r#"s(x, bs = "ps")"#, &[1, 8], &[0.10972885, 0.61634226, 2.11361600]),
        (r#"s(x, bs = "ps", m = c(1, 3))"#, &[2, 7], &[2.39657239, 1.96480544, -3.21600830]),
        (
            r#"t2(x, z)"#,
            &[3, 9, 6, 6],
            &[
                0.07630634,
                -0.62088506,
                4.94540953,
                -0.41230703,
                -0.90140418,
                -4.68346470,
                -0.00784636,
                0.42171400,
                5.41367637,
            ],
        ),
        (
            r#"t2(x, z, bs = c("cc", "tp"), k = c(6, 4))"#,
            &[1, 8, 2, 8],
            &[
                0.42239343,
                0.32456026,
                -0.58418367,
                -0.23463024,
                -1.42082434,
                3.98368111,
                0.16389411,
                0.55777512,
                -0.75447329,
            ],
        ),
        (r#"s(x, bs = "cc", knots = c(0, 8))"#, &[0, 8], &[1.62305679, 0.78899104, 0.20695488]),
    ];
    let all = table(scattered(40).chain([[1.5, 0.2, 0.1], [9.0, -1.3, 0.4]]));
    for (call, widths, expected) in cases {
        let blocks = blocks(call, &table(scattered(40)), &all);
        assert_eq!(blocks.iter().map(Vec::len).collect::<Vec<_>>(), widths, "{call}");
        let entries = |block: &Vec<Vec<f64>>| {
            [(0, 1), (2, 40), (3, 41)]
                .map(|(a, b)| block.iter().map(|it| it[a] * it[b]).sum::<f64>())
        };
        let found: Vec<f64> = blocks[1..].iter().flat_map(entries).collect();
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{call}: {found:?}");
    }
}

#[test]
fn blocks_are_orthogonal_and_of_unit_size() {
    let data = table(scattered(700));
    for call in [r#"s(x, z, bs = "tp")"#, r#"s(x, bs = "cr", k = 30)"#, "t2(x, z, w, k = 4)"] {
        let blocks = blocks(call, &data, &data);
        assert!(blocks[0].iter().all(|it| (dot(it, it) - 699.0).abs() < 1e-8));
        assert!(blocks.concat().iter().all(|it| it.iter().sum::<f64>().abs() < 1e-8));
        for block in &blocks[1..] {
            assert!((block.iter().map(|it| dot(it, it)).sum::<f64>() - 700.0).abs() < 1e-8);
            for (place, column) in block.iter().enumerate() {
                assert!(
                    blocks[0].iter().chain(&block[..place]).all(|it| dot(it, column).abs() < 1e-8),
                    "{call}"
                );
            }
        }
    }
}

/// Another order of the rows rounds every sum otherwise, as another machine would.
#[test]
fn rounding_does_not_choose_the_basis_of_a_symmetric_grid() {
    let new = table([[0.33, 0.71, 0.2], [0.1, 0.2, 0.3]].into_iter());
    // A plate that is a thousand times as long as it is wide is ill conditioned.
    for (side, stretch, tolerance) in [(7, 1.0, 1e-9), (30, 1.0, 1e-9), (9, 1e3, 1e-7)] {
        let point = |i: u32| {
            [f64::from(i / side) * 0.1, f64::from(i % side) * 0.1 * stretch, f64::from(i) * 0.01]
        };
        let nudged = |i| point(i).map(|x| x * (1.0 + f64::EPSILON));
        let tables =
            [table((0..side * side).map(point)), table((0..side * side).rev().map(nudged))];
        let planes = (5..=30).map(|k| format!(r#"s(x, z, bs = "tp", k = {k})"#));
        let others = [
            "t2(x, z)",
            r#"t2(x, z, bs = "cc")"#,
            r#"s(x, bs = "cc")"#,
            r#"s(w, bs = "cc", k = 20)"#,
            r#"s(w, bs = "tp", k = 40)"#,
            r#"s(w, bs = "ps")"#,
        ];
        for call in planes.chain(others.map(String::from)) {
            let [a, b] =
                tables.each_ref().map(|fitted| blocks(&call, fitted, &new).concat().concat());
            let worst = a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
            assert!(worst < tolerance, "{call} on {side}: {worst}");
        }
    }
}

#[test]
fn few_values_lower_the_default_size_and_refuse_a_stated_one() {
    let data = table((0..20).map(|i| [f64::from(i % 5), f64::from(i % 2), 1.0]));
    let widths = |call: &str| smooth_blocks(&Node::parse(call, 0).unwrap(), &Training::of(&data));
    assert_eq!(widths(r#"s(x, bs = "tp", k = -1)"#).unwrap(), [1, 3]);
    for (call, problem) in [
        (r#"s(x, bs = "cr", k = 6)"#, "needs 6 distinct values, and the data have 5"),
        ("t2(x, z)", "needs 3 distinct values of `z`"),
        (r#"s(x, w, bs = "tp")"#, "`w` is constant"),
        (r#"s(x, z, bs = "cr")"#, "takes one column"),
        (r#"s(x, bs = "ad")"#, "no basis"),
        (r#"s(x, bs = "cc", knots = c(3, 1))"#, "two ends"),
        ("t2(x, x, k = c(3, 3, 3))", "`k` has 3 values"),
    ] {
        let error = widths(call).unwrap_err().to_string();
        assert!(error.contains(problem), "{error}");
    }
}
