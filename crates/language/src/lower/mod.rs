//! The third phase: terms to graph nodes, for whichever rows are wanted.
//!
//! A value without `row` is one flat, row-major node. A value with `row` is a node for each element
//! of its other dimensions, as long as the rows or of length 1. A lag, a sum over the fitted rows and
//! a group-level value all lower their operand again in another [`Frame`], so the planner sees plain
//! terms by row, and a block of rows costs no more than its length.

mod arrays;
mod bounds;
mod convolution;
mod discrete;
mod draws;
mod elimination;
mod equations;
mod integrated;
mod kinks;
mod latent;
mod law;
mod likelihood;
mod linear;
mod outcomes;
mod posterior;
mod saturated;
mod series;
mod states;
mod walls;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use mixwell_graph::{Expr, Graph};

pub(crate) use bounds::Bounds;
pub(crate) use discrete::check_sums;
pub(crate) use law::CHECKED;
pub use law::Law;
pub use linear::{Effects, Linear, Spread};
pub(crate) use outcomes::Outcome;
pub(crate) use posterior::assembled;
pub use posterior::{Coordinates, Lowered};

use crate::program::{DimId, Op, Program, Rows, TermId};

/// A new table, bound to a program.
pub(crate) struct Extension {
    pub rows: Rows,
    /// How many of the first rows are the fitted ones, which the table goes on from: all, or none.
    pub before: usize,
    /// Each row's place along the dimension of rows. New ones come after all that were fitted.
    pub places: Vec<usize>,
    /// The length of each dimension, new levels included.
    pub lens: Vec<usize>,
    /// The program's cells, with those of the new levels.
    pub cells: Vec<Rows>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Fitted,
    New,
    Cells(usize),
}

/// A run of rows. It may start before its table, whose first row then stands in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Frame {
    pub source: Source,
    pub start: isize,
    pub len: usize,
}

impl Frame {
    /// The frame of every value that has no `row`.
    pub const NONE: Self = Self { source: Source::Fitted, start: 0, len: 0 };

    /// The fitted rows from `first` on.
    pub fn fitted(program: &Program, first: usize) -> Self {
        Self { source: Source::Fitted, start: first as isize, len: program.rows.len - first }
    }

    pub fn rows(self) -> impl Iterator<Item = usize> {
        (self.start..self.start + self.len as isize).map(|row| row.max(0) as usize)
    }
}

pub(crate) type Parts<'g> = Rc<[Expr<'g>]>;

pub(crate) struct Lowerer<'a, 'g> {
    pub g: &'g Graph,
    pub program: &'a Program,
    extension: Option<&'a Extension>,
    /// The parameters' values. With none at all, whatever depends on one is left as a stand-in.
    parameters: Option<Vec<Expr<'g>>>,
    known: HashMap<(Frame, TermId), Parts<'g>>,
    /// The terms that are drawn in some new rows: those rows, and the values unless they are 0.
    outcomes: HashMap<TermId, (Arc<[bool]>, Option<Expr<'g>>)>,
    /// A Markov chain, and the value that its lag is taken to have.
    previous: Option<(TermId, Expr<'g>)>,
}

impl<'a, 'g> Lowerer<'a, 'g> {
    /// Computes only what depends on data alone.
    pub fn of_data(g: &'g Graph, program: &'a Program) -> Self {
        Self {
            g,
            program,
            extension: None,
            parameters: None,
            known: HashMap::default(),
            outcomes: HashMap::default(),
            previous: None,
        }
    }

    /// Takes the user's own parameters, end to end, as the graph's inputs.
    pub fn of_draws(g: &'g Graph, program: &'a Program, extension: Option<&'a Extension>) -> Self {
        let mut lowerer = Self { extension, ..Self::of_data(g, program) };
        let inputs = program.parameters.iter().map(|it| g.input(lowerer.size(&it.dims)));
        lowerer.parameters = Some(inputs.collect());
        lowerer
    }

    pub fn parameter(&self, index: usize) -> Expr<'g> {
        self.parameters.as_ref().expect("only data is asked for without parameters")[index]
    }

    pub fn len(&self, dim: DimId) -> usize {
        self.extension.map_or(self.program.dim(dim).len, |new| new.lens[dim.0])
    }

    pub fn size(&self, dims: &[DimId]) -> usize {
        dims.iter().map(|&dim| self.len(dim)).product()
    }

    fn rows(&self, source: Source) -> &'a Rows {
        match (source, self.extension) {
            (Source::New, Some(new)) => &new.rows,
            (Source::Cells(index), Some(new)) => &new.cells[index],
            (Source::Cells(index), None) => &self.program.cells[index].rows,
            _ => &self.program.rows,
        }
    }

    /// The tables that the dimension of rows runs through, each with the place of its first row.
    pub fn tables(&self) -> Vec<(Source, usize)> {
        let fitted = self.program.rows.len;
        match self.extension {
            _ if self.len(DimId::ROWS) == fitted => vec![(Source::Fitted, 0)],
            Some(new) if new.before > 0 => vec![(Source::New, 0)],
            _ => vec![(Source::Fitted, 0), (Source::New, fitted)],
        }
    }

    pub fn whole(&self, source: Source) -> Frame {
        Frame { source, start: 0, len: self.rows(source).len }
    }

    /// A value that has no `row`.
    pub fn flat(&mut self, id: TermId) -> Expr<'g> {
        self.parts(Frame::NONE, id)[0]
    }

    /// A value as one vector, row by row if it has `row`.
    pub fn joined(&mut self, frame: Frame, id: TermId) -> Expr<'g> {
        let parts = self.parts(frame, id);
        if self.program.shape(id).row { self.interleaved(frame, &parts) } else { parts[0] }
    }

    fn interleaved(&self, frame: Frame, parts: &[Expr<'g>]) -> Expr<'g> {
        let full: Vec<_> = parts.iter().map(|part| part.broadcast(frame.len)).collect();
        if let [only] = full[..] {
            only
        } else {
            self.g.concat(&full).transpose(full.len(), frame.len)
        }
    }

    fn key(&self, frame: Frame, id: TermId) -> (Frame, TermId) {
        (if self.program.shape(id).row { frame } else { Frame::NONE }, id)
    }

    /// Operands in the same frame wait on a list, so a long chain of terms takes no stack.
    pub fn parts(&mut self, frame: Frame, id: TermId) -> Parts<'g> {
        let wanted = self.key(frame, id);
        if let Some(parts) = self.known.get(&wanted) {
            return parts.clone();
        }
        let mut pending = vec![(wanted, false)];
        while let Some((key @ (frame, id), ready)) = pending.pop() {
            let term = self.program.term(id);
            if self.known.contains_key(&key) {
                continue;
            }
            let parts = if term.random && self.parameters.is_none() {
                let (size, unknown) = (self.size(&term.shape.dims), self.g.input(1));
                if term.shape.row { vec![unknown; size] } else { vec![unknown.broadcast(size)] }
            } else if ready || term.changes_rows() {
                let own = self.compute(frame, id);
                self.with_outcome(frame, id, own)
            } else {
                pending.push((key, true));
                pending.extend(
                    term.op.operands().iter().rev().map(|&it| (self.key(frame, it), false)),
                );
                continue;
            };
            self.known.insert(key, parts.into());
        }
        self.known[&wanted].clone()
    }

    /// A node for each element of a value's dimensions, whether or not it has `row`.
    fn elements(&mut self, frame: Frame, id: TermId) -> Parts<'g> {
        let parts = self.parts(frame, id);
        match self.program.shape(id).row {
            true => parts,
            false => (0..parts[0].len()).map(|i| parts[0].at(i)).collect(),
        }
    }

    /// Calls `function` once for a flat term, or for each element of one that has `row`.
    fn elementwise(
        &mut self,
        frame: Frame,
        id: TermId,
        operands: &[TermId],
        function: impl Fn(&[Expr<'g>]) -> Expr<'g>,
    ) -> Vec<Expr<'g>> {
        let shape = self.program.shape(id);
        let size = self.size(&shape.dims);
        // One supposed value for all elements leaves the work on single numbers.
        let is_discrete = self.program.term(id).discrete;
        let function = |operands: &[Expr<'g>]| match is_discrete {
            true => function(&Vec::from_iter(operands.iter().copied().map(Expr::unrepeated))),
            false => function(operands),
        };
        if !shape.row {
            let values: Vec<_> = operands.iter().map(|&operand| self.flat(operand)).collect();
            return vec![function(&values).broadcast(size)];
        }
        let all: Vec<_> = operands.iter().map(|&operand| self.elements(frame, operand)).collect();
        let element = |i: usize| all.iter().map(|it| it[i.min(it.len() - 1)]).collect::<Vec<_>>();
        (0..size).map(|i| function(&element(i))).collect()
    }

    fn compute(&mut self, frame: Frame, id: TermId) -> Vec<Expr<'g>> {
        let term = self.program.term(id);
        match &term.op {
            Op::Constant(values) => vec![self.g.data(values.clone())],
            Op::Field(field) => self.field(frame, *field),
            Op::Parameter(index) => vec![self.parameter(*index)],
            Op::Apply(function, operands) => self.elementwise(frame, id, operands, function),
            Op::Join(items) if term.shape.row => {
                items.iter().flat_map(|&item| self.elements(frame, item).to_vec()).collect()
            }
            Op::Join(items) => {
                vec![self.g.concat(&items.iter().map(|&item| self.flat(item)).collect::<Vec<_>>())]
            }
            Op::View(source, axes) => self.view(frame, *source, axes, &term.shape),
            Op::Reduce(how, source) => self.reduce(frame, *how, *source, &term.shape),
            Op::Contract(left, right) => self.contract(frame, *left, *right),
            Op::Diagonal(vector) => {
                let side = self.len(term.shape.dims[0]);
                let places: Vec<u32> = (0..side).map(|i| (i * (side + 1)) as u32).collect();
                vec![self.flat(*vector).scatter(&places, side * side)]
            }
            Op::Cholesky(matrix) => vec![self.flat(*matrix).cholesky(self.len(term.shape.dims[0]))],
            Op::Solve(triangle, right) => {
                let side = self.len(term.shape.dims[0]);
                vec![self.flat(*triangle).solve_lower(self.flat(*right), side)]
            }
            Op::Running(source) => self.running(frame, *source),
            Op::Position(number, dim) => vec![self.position(frame, *number, *dim)],
            Op::Density(quantity, law, value) => self.density(frame, id, *quantity, law, *value),
            Op::SumRows(source, by) => vec![self.sum_rows(*source, *by, &term.shape)],
            Op::Flatten(source) => vec![self.flatten(*source)],
            Op::Spread(source) => self.spread(frame, *source, &term.shape),
            Op::PerLevel(source, cells) => {
                vec![self.joined(self.whole(Source::Cells(*cells)), *source)]
            }
            Op::Lag(source, rows, first) => self.lag(frame, *source, *rows, *first),
            Op::LagWithin(source, earlier, first) => {
                self.lag_within(frame, *source, *earlier, *first)
            }
            Op::Filter(source, coefficients, earlier) => {
                vec![self.filter(frame, *source, *coefficients, *earlier)]
            }
            // A recurrence supplies its own, so this is for a law that is only being tried.
            Op::Previous(..) => vec![self.g.input(1); self.size(&term.shape.dims)],
            Op::State(_) => unreachable!("equations supply their own states"),
            Op::Ode(equations) => self.solve(frame, id, equations),
            Op::Recur(recurrence) => self.recur(frame, id, recurrence),
            Op::Draw(draw) => vec![self.draw(draw)],
        }
    }
}
