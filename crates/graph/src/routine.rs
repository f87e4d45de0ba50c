//! Functions of whole vectors that bring their own derivative.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::Op;

pub(crate) trait Routine: Debug + Send + Sync {
    /// Fills `record` with the values, and then with whatever their derivatives will need.
    fn run(&self, args: &[&[f64]], record: &mut [f64]);

    /// Adds to each operand's adjoint, given that of the values.
    fn pull_back(&self, args: &[&[f64]], record: &[f64], adjoint: &[f64], out: &mut [&mut [f64]]);

    /// The work for each number of the record, in multiplications.
    fn cost(&self) -> usize;

    /// Whether its record ends with [a solver's counts](Expr::solver_counts).
    fn is_solver(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Stage {
    /// From the operands.
    Record,
    /// From the record and the operands.
    Values,
    /// From the values' adjoint, the record and the operands: their adjoints, end to end.
    Adjoints,
}

/// One stage of a routine. Two routines are equal only if they are one.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub routine: Arc<dyn Routine>,
    pub stage: Stage,
}

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.routine, &other.routine) && self.stage == other.stage
    }
}

impl Eq for Call {}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.stage.hash(state);
    }
}

impl Call {
    pub fn cost(&self) -> usize {
        if self.stage == Stage::Record { self.routine.cost() } else { 4 }
    }

    pub fn run(&self, args: &[&[f64]], mut out: &mut [f64]) {
        match self.stage {
            Stage::Record => self.routine.run(args, out),
            Stage::Values => out.copy_from_slice(&args[0][..out.len()]),
            Stage::Adjoints => {
                out.fill(0.0);
                let own = |arg: &&[f64]| out.split_off_mut(..arg.len()).expect("each has room");
                let mut each: Vec<_> = args[2..].iter().map(own).collect();
                self.routine.pull_back(&args[2..], args[1], args[0], &mut each);
            }
        }
    }

    /// The adjoint of the operand of `y` at `position`, if any reaches it.
    pub fn share<'g>(&self, y: Expr<'g>, position: usize, adjoint: Expr<'g>) -> Option<Expr<'g>> {
        (self.stage == Stage::Values && position > 0).then_some(())?;
        let args = y.args();
        let before = |end: usize| args[1..end].iter().map(|arg| arg.len()).sum();
        let op = Op::Routine(Call { stage: Stage::Adjoints, ..self.clone() });
        let all = y.graph().push(op, &[&[adjoint], &args[..]].concat(), before(args.len()));
        Some(all.slice(before(position), args[position].len()))
    }
}

/// A function that has no derivative.
struct Opaque<F>(F);

impl<F> Debug for Opaque<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Opaque")
    }
}

impl<F: Fn(&[&[f64]], &mut [f64]) + Send + Sync> Routine for Opaque<F> {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        self.0(args, record);
    }

    fn pull_back(&self, _: &[&[f64]], _: &[f64], _: &[f64], _: &mut [&mut [f64]]) {}

    fn cost(&self) -> usize {
        50
    }
}

impl Graph {
    /// The `len` numbers that `function` makes of `args`. No gradient flows through them.
    pub fn opaque<'g>(
        &'g self,
        args: &[Expr<'g>],
        len: usize,
        function: impl Fn(&[&[f64]], &mut [f64]) + Send + Sync + 'static,
    ) -> Expr<'g> {
        self.record(Arc::new(Opaque(function)), args, len)
    }

    /// The first `values` numbers of a record of `len`.
    pub(crate) fn routine<'g>(
        &'g self,
        routine: Arc<dyn Routine>,
        args: &[Expr<'g>],
        [values, len]: [usize; 2],
    ) -> Expr<'g> {
        self.recorded(routine.clone(), self.record(routine, args, len), args, values)
    }

    /// A record alone, through which no gradient flows.
    pub(crate) fn record<'g>(
        &'g self,
        routine: Arc<dyn Routine>,
        args: &[Expr<'g>],
        len: usize,
    ) -> Expr<'g> {
        self.push(Op::Routine(Call { routine, stage: Stage::Record }), args, len)
    }

    /// The first `values` numbers of `record`, whose adjoint the routine passes on to `args`.
    pub(crate) fn recorded<'g>(
        &'g self,
        routine: Arc<dyn Routine>,
        record: Expr<'g>,
        args: &[Expr<'g>],
        values: usize,
    ) -> Expr<'g> {
        let op = Op::Routine(Call { routine, stage: Stage::Values });
        self.push(op, &[&[record], args].concat(), values)
    }
}

/// The rows of one series after another.
#[derive(Clone, Debug)]
pub struct Series {
    rows: Vec<u32>,
    /// Where each starts among those, and then where the last ends.
    bounds: Vec<usize>,
}

impl Series {
    /// From each row in turn, with its place in its own series.
    pub fn new(rows: &[(usize, usize)]) -> Self {
        let starts = (0..rows.len()).filter(|&at| rows[at].1 == 0);
        let bounds = starts.chain([rows.len()]).collect();
        Self { rows: rows.iter().map(|&(row, _)| row as u32).collect(), bounds }
    }

    /// All of `len` rows, in their order.
    pub fn single(len: usize) -> Self {
        Self { rows: (0..len as u32).collect(), bounds: vec![0, len] }
    }

    /// The rows of each, in order.
    pub fn each(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.bounds.windows(2).map(|ends| &self.rows[ends[0]..ends[1]])
    }

    /// For each row, the series that it is in.
    pub fn membership(&self) -> Vec<u32> {
        let mut of_row = vec![0; self.rows.len()];
        for (rows, series) in self.each().zip(0..) {
            rows.iter().for_each(|&row| of_row[row as usize] = series);
        }
        of_row
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows.len()
    }
}
