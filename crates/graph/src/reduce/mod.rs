//! Less data, exactly: sums over rows rewritten as equal sums over fewer rows.
//!
//! A sum is split into its terms. The square of something linear in the parameters is reduced by a
//! QR decomposition; a choice that the data makes is split into its two sets of rows; and rows
//! that a term cannot tell apart are merged into one with a weight.

mod distinct;
mod dummies;
mod linear;
mod merge;
mod rows;
mod running;
mod squares;
mod terms;

pub(crate) use self::rows::{Classes, restrict};
use self::terms::Term;
pub(crate) use self::terms::expand;
use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::{Binary, Op, Unary};

/// Shorter sums take no longer than a reduced one would.
const MIN_ROWS: usize = 17;

/// How many choices within choices are split into their rows.
const MAX_SPLITS: usize = 4;

/// Sums beyond this size that all but cancel reject the point.
const MOST_CANCELLED: f64 = 1e14;

impl Graph {
    /// Expressions with the same values as `outputs`, up to rounding, that cost less to evaluate.
    /// Call it before taking a gradient.
    pub fn reduce<'g>(&'g self, outputs: &[Expr<'g>]) -> Vec<Expr<'g>> {
        self.rewrite(outputs, |old, args| match &old.node().op {
            Op::Sum => Some(sum(args[0], MAX_SPLITS)),
            Op::Scatter(index) if index.len() >= MIN_ROWS => merge::by_group(args[0], index),
            _ => None,
        })
    }
}

fn sum(rows: Expr<'_>, splits: usize) -> Expr<'_> {
    let Some(terms) = terms::expand(rows) else { return rows.sum() };
    let (len, mut total, mut rest) = (rows.len(), rows.graph().scalar(0.0), Vec::new());
    for term in terms {
        let reduced = match term.atom {
            None => Some(term.column.broadcast(len).sum()),
            Some(_) if len < MIN_ROWS => None,
            Some(atom) => match atom.node().op {
                Op::Unary(Unary::Square) => squares::reduce(atom.arg(0), term.column),
                Op::Select if splits > 0 => split(atom, term.column, splits - 1),
                _ => None,
            },
        };
        match reduced {
            Some(reduced) => total = total + term.factor * reduced,
            None => rest.push(term),
        }
    }
    let mut parts = if len < MIN_ROWS { Term::sums(&rest) } else { merge::sums(&rest, len) };
    parts.push(total);
    let total = parts.iter().fold(rows.graph().scalar(0.0), |total, &part| total + part);
    let is_ramp = |x: &Expr| {
        matches!(
            x.node().op,
            Op::Unary(Unary::Softplus) | Op::Binary(Binary::Max | Binary::LogAddExp)
        )
    };
    parts.retain(|part| part.constant().is_none());
    if parts.len() < 2 || !rows.graph().reach(&[rows], |node| node.len > 1).iter().any(is_ramp) {
        return total;
    }
    // A ramp cancels a line, as under separation. In each row that is exact, but between huge sums
    // rounding wipes out the other rows, and would pass for a perfect fit.
    let largest = parts[1..].iter().fold(parts[0].abs(), |most, part| most.max(part.abs()));
    total + largest.lt(MOST_CANCELLED + 1e6 * total.abs()).select(0.0, f64::NAN)
}

/// The weighted sum of a `select` whose condition is data, with each branch on its own rows alone.
fn split<'g>(choice: Expr<'g>, weights: Expr<'g>, splits: usize) -> Option<Expr<'g>> {
    let condition = choice.arg(0).constant()?;
    let (taken, not): (Vec<u32>, Vec<u32>) =
        (0..choice.len() as u32).partition(|&row| condition[row as usize] != 0.0);
    let branch = |position, rows: &[u32]| {
        let kept = rows::restrict(&[choice.arg(position), weights], rows);
        sum((kept[0] * kept[1]).broadcast(rows.len()), splits)
    };
    Some(branch(1, &taken) + branch(2, &not))
}
