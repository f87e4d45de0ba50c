//! A sum of squared residuals that are linear in the parameters, on a number of rows that does not
//! depend on the data's.
//!
//! The residuals are `A v`, where `A` is data and `v` may depend on the inputs. If `A = Q R`, then
//! `|A v|² = |R v|²`. Unlike sums of products, this does not cancel when the fit is good. Group
//! effects are taken out a cell at a time, a cell being the rows that share all their groups.

use mixwell_numerics::Dense;
use mixwell_system::Shared;

use super::rows::{Classes, restrict};
use super::terms::{Term, expand};
use crate::expr::Expr;
use crate::op::Op;
use crate::shared::Matrix;

/// Rows that are factorised at a time, so that they stay in cache.
const BATCH: usize = 504;

/// A column of `A`: the product of its parts, each of which is a vector of rows or one number.
struct Column(Vec<Shared<f64>>);

impl Column {
    fn copy(&self, rows: &[u32], out: &mut [f64]) {
        out.fill(1.0);
        for part in &self.0 {
            match **part {
                [1.0] => {}
                [number] => out.iter_mut().for_each(|x| *x *= number),
                _ => out.iter_mut().zip(rows).for_each(|(x, &row)| *x *= part[row as usize]),
            }
        }
    }
}

/// `Σ weights · residuals²`, if it has that form and reducing it saves enough.
pub(super) fn reduce<'g>(residuals: Expr<'g>, weights: Expr<'g>) -> Option<Expr<'g>> {
    let (graph, len) = (residuals.graph(), residuals.len());
    let roots = weights.sqrt().constant()?;
    let is_gather = |term: &Term| term.atom.is_some_and(|x| matches!(x.node().op, Op::Gather(_)));
    let (grouped, global): (Vec<_>, Vec<_>) = expand(residuals)?.into_iter().partition(is_gather);

    let (mut columns, mut coefficients) = (Vec::new(), Vec::new());
    for term in grouped.iter().chain(&global) {
        let parts = vec![roots.clone(), term.column.constant()?];
        if parts.iter().any(|part| part.iter().any(|x| !x.is_finite())) {
            return None;
        }
        match term.atom.map(|atom| (atom, atom.node().op.clone())) {
            Some((_, Op::Gather(_))) => columns.push(Column(parts)),
            Some((atom, Op::MatVec(matrix))) => {
                columns.extend(
                    matrix
                        .columns()
                        .map(|x| Column([&parts[..], std::slice::from_ref(x)].concat())),
                );
                coefficients.push(atom.arg(0) * term.factor);
            }
            Some(_) => return None,
            None => {
                columns.push(Column(parts));
                coefficients.push(term.factor);
            }
        }
    }
    let (local, shared) = (grouped.len(), columns.len() - grouped.len());
    let effects: Vec<_> = grouped.iter().filter_map(|term| term.atom).collect();
    let cells = Classes::of(&effects, len, (len * 3 / 4).checked_sub(shared)? / local.max(1))?;
    let (by_cell, pooled) = factorise(&columns, local, &cells);

    let coefficients = graph.concat(&coefficients);
    let product = |columns: Vec<Shared<f64>>| match shared {
        0 => graph.scalar(0.0),
        _ => graph.matvec(&Matrix::new(columns), coefficients),
    };
    let rest =
        product((0..shared).map(|j| (0..shared).map(|i| pooled.row(i)[j]).collect()).collect());
    let mut total = rest.square().sum();
    let effects = restrict(&effects, &cells.leaders);
    for i in 0..local {
        let entries = |j: usize| by_cell.iter().map(|r| r.row(i)[j]).collect::<Shared<f64>>();
        let own = (i..local).map(|j| effects[j] * graph.data(entries(j)) * grouped[j].factor);
        let rows =
            own.fold(product((local..columns.len()).map(entries).collect()), |sum, x| sum + x);
        total = total + rows.square().sum();
    }
    Some(total)
}

/// The first `local` rows of `R` for each cell, and one `R` for all that the cells leave.
fn factorise(columns: &[Column], local: usize, cells: &Classes) -> (Vec<Dense>, Dense) {
    let mut rows: Vec<u32> = (0..cells.of_row.len() as u32).collect();
    rows.sort_by_key(|&row| cells.of_row[row as usize]);
    let mut pool = Pool::new(columns.len() - local, rows.len());
    let mut by_cell = Vec::new();
    let longest = if local == 0 { BATCH } else { usize::MAX };
    let same_cell = |a: &u32, b: &u32| cells.of_row[*a as usize] == cells.of_row[*b as usize];
    for cell in rows.chunk_by(same_cell).flat_map(|cell| cell.chunks(longest)) {
        let mut part = Dense::zeros(columns.len(), cell.len());
        columns.iter().enumerate().for_each(|(j, column)| column.copy(cell, part.row_mut(j)));
        by_cell.push(part.orthogonalise(local));
        pool.add(&part, local);
    }
    (by_cell, pool.flush())
}

/// Takes rows of `A`, and whenever it is full replaces them with their `R`. It holds `A` transposed.
struct Pool {
    columns: Dense,
    filled: usize,
}

impl Pool {
    fn new(columns: usize, rows: usize) -> Self {
        Self {
            columns: Dense::zeros(columns, columns + rows.min(BATCH.max(4 * columns))),
            filled: 0,
        }
    }

    /// Adds all of `part`'s columns from `first` on.
    fn add(&mut self, part: &Dense, first: usize) {
        let mut done = 0;
        while done < part.width() {
            if self.filled == self.columns.width() {
                self.flush();
            }
            let count = (part.width() - done).min(self.columns.width() - self.filled);
            for j in 0..self.columns.height() {
                self.columns.row_mut(j)[self.filled..][..count]
                    .copy_from_slice(&part.row(first + j)[done..][..count]);
            }
            (done, self.filled) = (done + count, self.filled + count);
        }
    }

    fn flush(&mut self) -> Dense {
        let count = self.columns.height();
        let r = self.columns.orthogonalise(count);
        for j in 0..count {
            let column = self.columns.row_mut(j);
            column.fill(0.0);
            (0..=j).for_each(|i| column[i] = r.row(i)[j]);
        }
        self.filled = count;
        r
    }
}
