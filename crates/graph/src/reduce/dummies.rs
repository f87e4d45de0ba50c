//! Dummy columns at the cost of an index: a run of them has few distinct rows, so its product with a
//! vector is taken once for each of those, and gathered.

use std::ops::Range;

use foldhash::HashMap;
use mixwell_system::Shared;

use super::rows::Classes;
use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::Op;
use crate::shared::Matrix;

/// A gather and its scatter cost about as much as this many columns.
const LEAST_COLUMNS: usize = 8;
/// A run has at least this many rows for each distinct one.
const LEAST_REPEATS: usize = 16;

/// Some neighbouring columns, on their distinct rows.
struct Run {
    columns: Range<usize>,
    distinct: Matrix,
    of_row: Vec<u32>,
}

impl Graph {
    /// Expressions with the same values as `outputs`, up to rounding, whose products with data skip the
    /// repeated rows of dummy columns. Call it after [`reduce`](Self::reduce), which needs whole matrices.
    pub fn index_dummies<'g>(&'g self, outputs: &[Expr<'g>]) -> Vec<Expr<'g>> {
        #[expect(clippy::mutable_key_type, reason = "a matrix is hashed by its columns alone")]
        let mut known = HashMap::default();
        self.rewrite(outputs, |old, args| {
            let Op::MatVec(matrix) = &old.node().op else { return None };
            let (runs, places, rest) =
                &*known.entry(matrix.clone()).or_insert_with(|| split(matrix));
            let own = |run: &Run| {
                let vector = args[0].slice(run.columns.start, run.columns.len());
                let product = sparse_product(&run.distinct, vector);
                product.unwrap_or_else(|| self.matvec(&run.distinct, vector)).gather(&run.of_row)
            };
            let total = runs.iter().map(own).reduce(|sum, term| sum + term)?;
            Some(
                rest.iter()
                    .fold(total, |sum, rest| sum + self.matvec(rest, args[0].gather(places))),
            )
        })
    }
}

/// The product of a matrix whose columns each have two values, if few entries have the rarer.
fn sparse_product<'g>(matrix: &Matrix, vector: Expr<'g>) -> Option<Expr<'g>> {
    let (mut usual, mut rows, mut columns, mut excess) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for (column, j) in matrix.columns().zip(0..) {
        let is_usual =
            |x: f64| 2 * column.iter().filter(|&&other| other == x).count() >= column.len();
        let base = [column[0], *column.iter().find(|&&x| x != column[0])?]
            .into_iter()
            .find(|&x| is_usual(x))?;
        usual.push(base);
        for (&x, i) in column.iter().zip(0..).filter(|&(&x, _)| x != base) {
            rows.push(i);
            columns.push(j);
            excess.push(x - base);
        }
    }
    let graph = vector.graph();
    (4 * LEAST_COLUMNS * rows.len() < matrix.rows() * usual.len()).then(|| {
        let rare = (vector.gather(&columns) * graph.data(excess)).scatter(&rows, matrix.rows());
        rare + (vector * graph.data(usual)).sum()
    })
}

/// The runs that are worth an index, and the places and the matrix of all other columns.
fn split(matrix: &Matrix) -> (Vec<Run>, Vec<u32>, Option<Matrix>) {
    let columns: Vec<_> = matrix.columns().collect();
    let (mut runs, mut places, mut start) = (Vec::new(), Vec::new(), 0);
    while start < columns.len() {
        let (len, classes) = longest_run(&columns[start..]);
        let end = start + len.max(1);
        if len >= LEAST_COLUMNS {
            let pick =
                |own: &&Shared<f64>| classes.leaders.iter().map(|&row| own[row as usize]).collect();
            let distinct = Matrix::new(columns[start..end].iter().map(pick).collect());
            runs.push(Run { columns: start..end, distinct, of_row: classes.of_row });
        } else {
            places.extend(start as u32..end as u32);
        }
        start = end;
    }
    let rest: Vec<_> = places.iter().map(|&at| columns[at as usize].clone()).collect();
    (runs, places, (!rest.is_empty()).then(|| Matrix::new(rest)))
}

/// How many of the first columns each have two values and together few distinct rows, and those rows.
fn longest_run(columns: &[&Shared<f64>]) -> (usize, Classes) {
    let is_dummy = |column: &[f64]| {
        let mut others = column.iter().filter(|&&x| x != column[0]);
        others.next().is_none_or(|second| others.all(|x| x == second))
    };
    let (rows, mut len) = (columns[0].len(), 0);
    if columns.iter().take(LEAST_COLUMNS).take_while(|own| is_dummy(own)).count() < LEAST_COLUMNS {
        return (0, Classes::one(0));
    }
    let mut classes = Classes::one(rows);
    for column in columns.iter().take_while(|own| is_dummy(own)) {
        // Columns that vary freely double the distinct rows, where a factor's each add one.
        let (mut finer, limit) = (classes.clone(), (rows / LEAST_REPEATS).min(64 * (len + 1)));
        if finer.refine(|row| column[row].to_bits(), limit).is_none() {
            break;
        }
        (classes, len) = (finer, len + 1);
    }
    (len, classes)
}
