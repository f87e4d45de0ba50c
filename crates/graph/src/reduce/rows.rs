//! Which rows an expression can tell apart, and the expression on some of its rows.

use std::rc::Rc;

use foldhash::HashMap;
use mixwell_numerics::LANES;
use mixwell_system::Shared;

use crate::expr::Expr;
use crate::graph::{Node, NodeId};
use crate::op::Op;
use crate::shared::{Index, Matrix};

/// The vectors on which `vectors` depend row by row, operands first. They end in leaves, which are
/// not elementwise.
fn by_row<'g>(vectors: &[Expr<'g>]) -> Vec<Expr<'g>> {
    let Some(first) = vectors.first() else { return Vec::new() };
    let mut found = first.graph().reach(vectors, |node| node.len > 1 && node.op.is_elementwise());
    found.retain(|x| x.len() > 1);
    found
}

/// The vectors on the given rows only. Scalars stay as they are.
pub(crate) fn restrict<'g>(vectors: &[Expr<'g>], rows: &[u32]) -> Vec<Expr<'g>> {
    let mut new: HashMap<NodeId, Expr<'g>> = HashMap::default();
    for old in by_row(vectors) {
        let graph = old.graph();
        let kept = match &old.node().op {
            op if op.is_elementwise() => {
                let args: Vec<_> =
                    old.args().iter().map(|x| *new.get(&x.id()).unwrap_or(x)).collect();
                graph.rebuild(op, &args, rows.len())
            }
            Op::MatVec(matrix) => {
                let pick =
                    |column: &Shared<f64>| rows.iter().map(|&row| column[row as usize]).collect();
                graph.matvec(&Matrix::new(matrix.columns().map(pick).collect()), old.arg(0))
            }
            _ => old.gather(rows),
        };
        new.insert(old.id(), kept);
    }
    vectors.iter().map(|x| *new.get(&x.id()).unwrap_or(x)).collect()
}

/// An order of the rows that puts them in long runs of one group, if they are not so already.
pub(super) fn order_by_group(vectors: &[Expr]) -> Option<Vec<u32>> {
    let leaves = leaves(vectors);
    let mut indexes = Vec::new();
    for leaf in &leaves {
        match &leaf.op {
            Op::Gather(index) => indexes.push(index),
            Op::Constant(_) | Op::MatVec(_) | Op::Broadcast => {}
            _ => return None,
        }
    }
    indexes.sort_by_key(|index| index.bins);
    let coarsest = indexes.first().filter(|index| index.len() >= 2 * LANES * index.bins)?;
    if coarsest.is_sorted() {
        return None;
    }
    let mut order: Vec<u32> = (0..coarsest.len() as u32).collect();
    sort_by_groups(&mut order, &indexes);
    Some(order)
}

fn sort_by_groups(rows: &mut [u32], coarsest_first: &[&Index]) {
    coarsest_first.iter().rev().for_each(|index| rows.sort_by_key(|&row| index[row as usize]));
}

fn leaves(vectors: &[Expr]) -> Vec<Rc<Node>> {
    by_row(vectors).iter().map(|x| x.node()).filter(|x| !x.op.is_elementwise()).collect()
}

/// A partition of the rows.
#[derive(Clone)]
pub(crate) struct Classes {
    /// The class of each row.
    pub of_row: Vec<u32>,
    /// The first row of each class.
    pub leaders: Vec<u32>,
}

impl Classes {
    /// One class of all `len` rows.
    pub fn one(len: usize) -> Self {
        Self { of_row: vec![0; len], leaders: vec![0] }
    }

    /// Rows are in one class if all of `vectors` agree on them for any inputs. Gives up as soon as
    /// there are more than `limit` classes.
    pub fn of(vectors: &[Expr], len: usize, limit: usize) -> Option<Self> {
        let leaves = leaves(vectors);
        let (mut indexes, mut columns) = (Vec::new(), Vec::new());
        for leaf in &leaves {
            match &leaf.op {
                Op::Gather(index) => indexes.push(index),
                Op::Constant(values) => columns.push(&values.0),
                Op::MatVec(matrix) => columns.extend(matrix.columns()),
                Op::Broadcast => {}
                _ => return None,
            }
        }
        let mut classes = Self::one(len);
        // Measurements come first, since they are the likeliest to end the search.
        for column in columns.into_iter().rev() {
            classes.refine(|row| column[row].to_bits(), limit)?;
        }
        for index in &indexes {
            classes.refine(|row| index[row].into(), limit)?;
        }

        // In this order, gathers and scatters meet long runs of one position.
        indexes.sort_by_key(|index| index.bins);
        sort_by_groups(&mut classes.leaders, &indexes);
        let mut renamed = vec![0; classes.leaders.len()];
        classes
            .leaders
            .iter()
            .zip(0..)
            .for_each(|(&row, class)| renamed[classes.of_row[row as usize] as usize] = class);
        classes.of_row.iter_mut().for_each(|class| *class = renamed[*class as usize]);
        Some(classes)
    }

    /// Splits the classes by `key`. Gives up, in no useful state, at more than `limit` of them.
    pub fn refine(&mut self, key: impl Fn(usize) -> u64, limit: usize) -> Option<()> {
        // A map that grows holds its old entries beside the new.
        mixwell_system::memory::require::<[u8; 64]>(limit.min(self.of_row.len()));
        // A row that agrees with its class's leader stays, so most rows need no hashing.
        let mut new: HashMap<(u32, u64), u32> = HashMap::default();
        for (row, class) in self.of_row.iter_mut().enumerate() {
            if key(row) != key(self.leaders[*class as usize] as usize) {
                *class = *new.entry((*class, key(row))).or_insert_with(|| {
                    self.leaders.push(row as u32);
                    self.leaders.len() as u32 - 1
                });
                if self.leaders.len() > limit {
                    return None;
                }
            }
        }
        Some(())
    }
}
