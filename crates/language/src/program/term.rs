//! Terms: the few operations on labelled arrays to which every expression reduces.

use std::sync::Arc;

use mixwell_graph::Expr;
use mixwell_system::Shared;

use super::{DimId, FieldId, Form, LawSpec};
use crate::syntax::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TermId(pub usize);

/// A value's dimensions. `row` stands apart, since its length is that of whatever rows are at hand.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    pub row: bool,
    pub dims: Vec<DimId>,
}

impl Shape {
    pub const SCALAR: Self = Self { row: false, dims: Vec::new() };
    pub const COLUMN: Self = Self { row: true, dims: Vec::new() };

    pub fn flat(dims: impl Into<Vec<DimId>>) -> Self {
        Self { row: false, dims: dims.into() }
    }

    /// Other dimensions, with or without `row` as before.
    pub fn with(&self, dims: impl Into<Vec<DimId>>) -> Self {
        Self { row: self.row, dims: dims.into() }
    }
}

#[derive(Clone)]
pub(crate) struct Term {
    pub op: Op,
    pub shape: Shape,
    pub span: Span,
    /// Whether it depends on a parameter.
    pub random: bool,
    /// Whether it depends on a discrete one.
    pub discrete: bool,
    /// Whether it depends on the earlier values of a `recur`, or the states of an `ode`, that is
    /// still being defined.
    pub moving: bool,
    /// Whether its dimensions come from lists alone, which fit any dimension of their length.
    pub listed: bool,
    /// How many of the first rows have no value, because a lag reaches before the table.
    pub lead_in: usize,
    /// The longest chain of operations that each look at other rows.
    pub hops: usize,
}

pub(crate) type Elementwise = for<'g> fn(&[Expr<'g>]) -> Expr<'g>;

#[derive(Clone)]
pub(crate) enum Op {
    Constant(Shared<f64>),
    Field(FieldId),
    Parameter(usize),
    /// Each operand has the term's dimensions, or none.
    Apply(Elementwise, Vec<TermId>),
    /// The operands end to end.
    Join(Vec<TermId>),
    /// Picks, repeats and reorders. There is an axis for each dimension of the operand.
    View(TermId, Vec<Axis>),
    /// Removes the operand's last dimensions.
    Reduce(Reduction, TermId),
    /// Sums products along the first operand's last dimension and the second's first. If either
    /// has `row`, the first does.
    Contract(TermId, TermId),
    /// A square matrix with this vector on its diagonal.
    Diagonal(TermId),
    Cholesky(TermId),
    /// Solves by a lower triangle.
    Solve(TermId, TermId),
    /// Running totals along the last dimension, or else down the rows.
    Running(TermId),
    /// The place along a dimension of the label that a computed number spells.
    Position(TermId, DimId),
    /// A law's view of a value.
    Density(Quantity, Box<LawSpec>, TermId),
    /// The sum over the fitted rows, perhaps within each level that a field codes. Within levels it
    /// may be any reduction.
    SumRows(TermId, Option<(FieldId, Reduction)>),
    /// Turns `row` into a first dimension.
    Flatten(TermId),
    /// Turns a first dimension back into `row`.
    Spread(TermId),
    /// The operand at one row for each of some [`Cells`](super::Cells).
    PerLevel(TermId, usize),
    /// The operand some rows earlier, and what stands in where there is no such row.
    Lag(TermId, usize, Option<TermId>),
    /// The operand at the earlier row that the second names, or else the third.
    LagWithin(TermId, TermId, TermId),
    /// A recursive filter of the operand with the second's coefficients, down the series that the
    /// third links row to row.
    Filter(TermId, TermId, TermId),
    /// A state of the enclosing recurrence, some rows earlier or in the row at hand.
    Previous(usize, usize),
    /// The states of a recurrence. Several lie end to end along its dimension.
    Recur(Box<Recurrence>),
    /// One of the states of the enclosing equations.
    State(usize),
    /// The states of some differential equations, along its dimension.
    Ode(Box<Equations>),
    /// A random draw. It has no `row`, though it may have the rows.
    Draw(Box<Draw>),
}

/// A recurrence. The lists have a term for each state, with all that state's dimensions.
#[derive(Clone)]
pub(crate) struct Recurrence {
    pub first: Vec<TermId>,
    pub next: Vec<TermId>,
    /// How many rows of each series take `first`.
    pub order: usize,
    /// The links of its series, unless it runs down the table.
    pub links: Option<TermId>,
}

#[derive(Clone)]
pub(crate) struct Draw {
    pub law: LawSpec,
    /// The parameters whose values seed it, with its place among the model's draws.
    pub seeds: Vec<TermId>,
    pub serial: usize,
    /// Whether the law gives a class's place from 0. That stands for one of `classes`, or counts from 1.
    pub is_coded: bool,
    pub classes: Option<Arc<[f64]>>,
}

/// Differential equations down some series. The lists have a term for each state.
#[derive(Clone)]
pub(crate) struct Equations {
    /// The column of times. In a rate it is the time itself.
    pub time: TermId,
    pub from: TermId,
    pub links: TermId,
    pub start: Vec<TermId>,
    pub doses: Vec<TermId>,
    pub rates: Vec<TermId>,
    pub steps: usize,
}

/// What a view does with one dimension of its operand.
#[derive(Clone)]
pub(crate) enum Axis {
    /// It becomes this dimension of the result.
    Keep(usize),
    /// These of its elements become this dimension of the result.
    Subset(usize, Arc<[u32]>),
    At(usize),
    /// Each row takes the element that this term codes.
    ByRow(TermId),
}

#[derive(Clone, Copy)]
pub(crate) enum Reduction {
    Sum,
    /// By an associative function of two.
    Fold(Elementwise),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quantity {
    Density,
    Cdf,
    Survival,
}

impl Op {
    /// The links from row to row along which it carries its own value, if it has any.
    pub fn chain(&self) -> Option<TermId> {
        match *self {
            Op::Filter(_, _, links) => Some(links),
            Op::Recur(ref recurrence) => recurrence.links,
            Op::Ode(ref equations) => Some(equations.links),
            _ => None,
        }
    }

    pub fn operands(&self) -> Vec<TermId> {
        match self {
            Op::Constant(_) | Op::Field(_) | Op::Parameter(_) | Op::Previous(..) | Op::State(_) => {
                Vec::new()
            }
            Op::Ode(it) => {
                [&[it.time, it.from, it.links], &it.start[..], &it.doses, &it.rates].concat()
            }
            Op::Recur(it) => [&it.first, &it.next, it.links.as_slice()].concat(),
            Op::Draw(it) => it.law.terms().chain(it.seeds.iter().copied()).collect(),
            Op::Apply(_, all) | Op::Join(all) => all.clone(),
            Op::View(source, axes) => {
                let codes = |axis: &Axis| if let Axis::ByRow(it) = axis { Some(*it) } else { None };
                axes.iter().filter_map(codes).chain([*source]).collect()
            }
            Op::Density(_, law, value) => law.terms().chain([*value]).collect(),
            Op::Reduce(_, only)
            | Op::Diagonal(only)
            | Op::Cholesky(only)
            | Op::Running(only)
            | Op::Position(only, _)
            | Op::SumRows(only, _)
            | Op::Flatten(only)
            | Op::Spread(only)
            | Op::PerLevel(only, _)
            | Op::Lag(only, _, None) => vec![*only],
            Op::LagWithin(a, b, c) | Op::Filter(a, b, c) => vec![*a, *b, *c],
            Op::Contract(a, b) | Op::Solve(a, b) | Op::Lag(a, _, Some(b)) => vec![*a, *b],
        }
    }

    /// The operands, if it is of a kind that can make each row from that row alone, by arithmetic.
    pub fn operands_within_row(&mut self) -> Option<Vec<&mut TermId>> {
        Some(match self {
            Op::Previous(..) | Op::State(_) => Vec::new(),
            Op::Apply(_, all) | Op::Join(all) => all.iter_mut().collect(),
            Op::View(source, axes) => {
                let codes = axes.iter_mut().filter_map(|axis| match axis {
                    Axis::ByRow(codes) => Some(codes),
                    _ => None,
                });
                codes.chain([source]).collect()
            }
            Op::Density(_, law, value) if matches!(law.form, Form::Each(_)) => {
                law.arguments.iter_mut().map(|it| &mut it.0).chain([value]).collect()
            }
            Op::Reduce(_, only) | Op::Running(only) => vec![only],
            Op::Contract(a, b) => vec![a, b],
            _ => return None,
        })
    }
}

impl Term {
    pub fn stays_within_row(&self) -> bool {
        self.shape.row && !self.is_serial() && self.op.clone().operands_within_row().is_some()
    }

    /// Whether a row's value depends on the rows before it.
    pub fn is_serial(&self) -> bool {
        match self.op {
            Op::Lag(..) | Op::LagWithin(..) | Op::Filter(..) | Op::Recur(_) | Op::Ode(_) => true,
            Op::Running(_) => self.shape.dims.is_empty(),
            _ => false,
        }
    }

    /// Whether its operands are needed in other rows than its own.
    pub fn changes_rows(&self) -> bool {
        self.is_serial() || matches!(self.op, Op::SumRows(..) | Op::Flatten(_) | Op::PerLevel(..))
    }
}
