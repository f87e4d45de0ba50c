//! A linear recurrence that is driven by independent normal shocks, given normal evidence on its values.
//!
//! A backward information filter says what all later rows know of each state. The shocks are then
//! independent normals in turn, each given the earlier values. A shock may have no variance.

use std::sync::Arc;

use crate::expr::Expr;
use crate::op::Op;
use crate::routine::Routine;
use crate::sources::Source;

/// The one linear recurrence that the elements of a vector drive, a row each.
pub struct Driven<'g> {
    /// Its values. Any rows that no element drives come first.
    pub values: Expr<'g>,
    /// For each driven row: its element, its slope in that, and its slope in each earlier row.
    pub elements: Vec<u32>,
    /// See `elements`.
    pub slopes: Expr<'g>,
    /// See `elements`.
    pub coefficients: Vec<Expr<'g>>,
}

/// The distribution of each row's departure from where no shock would leave it.
pub struct Smoothed<'g> {
    /// The factor by which the evidence raises the precision of each standard shock.
    pub gains: Expr<'g>,
    /// A standard shock's mean is this, plus `feedback` times the earlier departures.
    pub means: Expr<'g>,
    /// For each lag.
    pub feedback: Vec<Expr<'g>>,
    /// The recurrence's coefficients, with that feedback.
    pub coefficients: Vec<Expr<'g>>,
}

impl<'g> Expr<'g> {
    /// The first recurrence that `placeholder` reaches on its way to this, if it drives that.
    pub fn driven_by(self, placeholder: Self) -> Option<Driven<'g>> {
        let (graph, len) = (self.graph(), placeholder.len());
        let is_scan = |x: &Self| x.node().op == Op::Scan { transposed: false };
        let values = graph
            .reach(&[self], |_| true)
            .into_iter()
            .filter(is_scan)
            .find(|x| x.uses(placeholder))?;
        let args = values.args();
        let (offsets, order) = (args[0], args.len() - 1);
        let head = values.len().checked_sub(len).filter(|&head| head <= order)?;
        (offsets.degree_in(placeholder)? == 1 && !args[1..].iter().any(|it| it.uses(placeholder)))
            .then_some(())?;

        let (sources, mut is_free) = (offsets.sources(placeholder)?, vec![true; len]);
        sources[..head].iter().all(|&it| it == Source::None).then_some(())?;
        let element = |&source: &Source| match source {
            Source::One(j) => std::mem::take(&mut is_free[j as usize]).then_some(j),
            _ => None,
        };
        let elements: Vec<u32> = sources[head..].iter().map(element).collect::<Option<_>>()?;
        let slopes = graph.derivatives(offsets.sum(), &[placeholder])[0].gather(&elements);
        let later = 1.0 - graph.head(values.len(), order);
        let coefficients = args[1..].iter().map(|&it| (later * it).slice(head, len)).collect();
        Some(Driven { values, elements, slopes, coefficients })
    }

    /// The recurrence with these offsets and `coefficients`, from zeros. It may run backwards, each
    /// row then adding to the earlier ones.
    pub fn carried(self, coefficients: &[Self], transposed: bool) -> Self {
        let (graph, len, lead) = (self.graph(), self.len(), coefficients.len() - 1);
        let padded = |x: &Self| graph.concat(&[graph.data(vec![0.0; lead]), x.broadcast(len)]);
        let args = Vec::from_iter([self].iter().chain(coefficients).map(padded));
        graph.push(Op::Scan { transposed }, &args, lead + len).slice(lead, len)
    }

    /// The vector `rows` rows earlier, from zeros.
    pub fn delayed(self, rows: usize) -> Self {
        let rows = rows.min(self.len());
        self.graph().concat(&[self.graph().data(vec![0.0; rows]), self.slice(0, self.len() - rows)])
    }
}

impl<'g> Driven<'g> {
    /// Given the standard deviation of each row's shock, and the evidence's `precision` and `force` on
    /// each row where there are no shocks.
    pub fn smoothed(&self, spread: Expr<'g>, precision: Expr<'g>, force: Expr<'g>) -> Smoothed<'g> {
        let (graph, len, order) = (spread.graph(), self.elements.len(), self.coefficients.len());
        let given =
            [precision, spread.square()].into_iter().chain(self.coefficients.iter().copied());
        let args = Vec::from_iter(given.map(|it| it.broadcast(len)));
        let sizes = [len * order, len * order * (1 + order)];
        let information = graph.routine(Arc::new(Riccati { order }), &args, sizes);
        let first_row = |k: usize| match k < order {
            true => information.slice(k * len, len),
            false => graph.scalar(0.0),
        };
        let gains = 1.0 + spread.square() * first_row(0);
        let (share, mut feedback, mut coefficients) = (spread / gains, Vec::new(), Vec::new());
        for (k, &own) in self.coefficients.iter().enumerate() {
            feedback.push(-share * (first_row(0) * own + first_row(k + 1)));
            coefficients.push(own / gains - spread * share * first_row(k + 1));
        }
        let means = share * force.broadcast(len).carried(&coefficients, true);
        Smoothed { gains, means, feedback, coefficients }
    }
}

/// From each row's precision, its shock's variance and its coefficients: the first row of the
/// information about the last `order` values. The record then has each matrix once its shock is summed out.
#[derive(Debug)]
struct Riccati {
    order: usize,
}

/// Writes `Fᵀ matrix F`, where `F` is the companion matrix whose first row is `first`.
#[inline(always)]
fn step_back(matrix: &[f64], first: &[f64], half: &mut [f64], out: &mut [f64]) {
    let order = first.len();
    let blend = |out: &mut [f64], factor: f64, scaled: &[f64], added: &[f64]| {
        out.iter_mut().zip(scaled).for_each(|(it, own)| *it = factor * own);
        out.iter_mut().zip(added).for_each(|(it, own)| *it += own);
    };
    for (half, row) in half.chunks_exact_mut(order).zip(matrix.chunks_exact(order)) {
        blend(half, row[0], first, &row[1..]);
    }
    for (i, out) in out.chunks_exact_mut(order).enumerate() {
        blend(out, first[i], &half[..order], &half[(i + 1) * order..]);
    }
}

/// Replaces a symmetric `matrix` by `F matrix Fᵀ`, and leaves `F matrix` in `half`.
#[inline(always)]
fn step_on(matrix: &mut [f64], first: &[f64], half: &mut [f64]) {
    let order = first.len();
    half.iter_mut().zip(matrix.chunks_exact(order)).for_each(|(it, row)| *it = dot(row, first));
    half[order..].copy_from_slice(&matrix[..order * (order - 1)]);
    matrix[1..].copy_from_slice(&half[..order * order - 1]);
    matrix[0] = dot(&half[..order], first);
    (1..order).for_each(|i| matrix[i * order] = half[i - 1]);
}

#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The lowest orders are the commonest, and their loops vanish once the order is a constant.
impl Routine for Riccati {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        match self.order {
            1 => Self::filter(1, args, record),
            2 => Self::filter(2, args, record),
            order => Self::filter(order, args, record),
        }
    }

    fn pull_back(&self, args: &[&[f64]], record: &[f64], adjoint: &[f64], out: &mut [&mut [f64]]) {
        match self.order {
            1 => Self::derivatives(1, args, [record, adjoint], out),
            2 => Self::derivatives(2, args, [record, adjoint], out),
            order => Self::derivatives(order, args, [record, adjoint], out),
        }
    }

    fn cost(&self) -> usize {
        40
    }
}

impl Riccati {
    #[inline(always)]
    fn filter(order: usize, args: &[&[f64]], record: &mut [f64]) {
        let len = args[0].len();
        let (first_rows, matrices) = record.split_at_mut(len * order);
        let mut scratch = vec![0.0; order * (2 * order + 1)];
        let (coefficients, rest) = scratch.split_at_mut(order);
        let (known, half) = rest.split_at_mut(order * order);
        for (t, left) in matrices.chunks_exact_mut(order * order).enumerate().rev() {
            known[0] += args[0][t];
            let shrink = (1.0 + args[1][t] * known[0]).recip();
            for (i, row) in left.chunks_exact_mut(order).enumerate() {
                (first_rows[i * len + t], coefficients[i]) = (known[i], args[2 + i][t]);
                let (own, share) = (&known[i * order..], shrink * args[1][t] * known[i]);
                for ((entry, own), top) in row.iter_mut().zip(own).zip(&*known) {
                    // The first row and column would be differences of near equals.
                    *entry = if i == 0 { shrink * top } else { own - share * top };
                }
                row[0] = shrink * known[i];
            }
            step_back(left, coefficients, half, known);
        }
    }

    #[inline(always)]
    fn derivatives(
        order: usize,
        args: &[&[f64]],
        [record, adjoint]: [&[f64]; 2],
        out: &mut [&mut [f64]],
    ) {
        let len = args[0].len();
        let mut scratch = vec![0.0; order * (2 * order + 3)];
        let (vectors, rest) = scratch.split_at_mut(3 * order);
        let (coefficients, vectors) = vectors.split_at_mut(order);
        let ((first_row, pull), (owed, half)) =
            (vectors.split_at_mut(order), rest.split_at_mut(order * order));
        for (t, left) in record[len * order..].chunks_exact(order * order).enumerate() {
            (0..order).for_each(|k| {
                (first_row[k], coefficients[k]) = (record[k * len + t], args[2 + k][t])
            });
            step_on(owed, coefficients, half);
            for (k, own) in out[2..].iter_mut().enumerate() {
                own[t] += 2.0 * (0..order).map(|i| left[i] * half[i * order + k]).sum::<f64>();
            }
            pull.iter_mut()
                .zip(owed.chunks_exact(order))
                .for_each(|(it, row)| *it = dot(row, first_row));
            let (shrink, square) =
                ((1.0 + args[1][t] * first_row[0]).recip(), dot(pull, first_row));
            let share = shrink * args[1][t];
            out[1][t] -= square * shrink * shrink;
            owed[0] += share * share * square;
            for k in 0..order {
                let part = 0.5 * adjoint[k * len + t] - share * pull[k];
                owed[k] += part;
                owed[k * order] += part;
            }
            out[0][t] += owed[0];
        }
    }
}
