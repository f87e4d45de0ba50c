//! The second phase's result: a model whose names are resolved, whose dimensions agree, and whose
//! whole-column statistics are frozen. Lowering it cannot fail.

mod dimension;
mod discrete;
mod law;
mod rows;
mod sequence;
mod term;

use std::sync::Arc;

use foldhash::HashSet;

pub(crate) use dimension::{Dim, DimId, Origin, offsets};
pub(crate) use discrete::{Chain, Discrete};
pub(crate) use law::{Form, LawSpec, Univariate};
pub(crate) use rows::{BASELINE, Blanks, Cells, Factor, Field, FieldId, Grouping, Groups, Rows};
pub(crate) use sequence::{Link, NO_ROW, Sequence, Standing, in_series};
pub(crate) use term::{
    Axis, Draw, Elementwise, Equations, Op, Quantity, Recurrence, Reduction, Shape, Term, TermId,
};

use crate::Observed;
use crate::error::{ModelError, Result};
use crate::syntax::Span;

#[derive(Clone, Default)]
pub(crate) struct Program {
    pub dims: Vec<Dim>,
    /// Operands come before the terms that use them.
    pub terms: Vec<Term>,
    pub fields: Vec<Field>,
    /// The fields' values in the fitted table.
    pub rows: Rows,
    pub cells: Vec<Cells>,
    /// In order of declaration, which is their order in a draw and among the coordinates.
    pub parameters: Vec<Parameter>,
    /// The parameters, each after all that its prior depends on.
    pub order: Vec<usize>,
    pub saved: Vec<Saved>,
    pub observations: Vec<Observation>,
    /// In a derived model, the observed lines as they were fitted.
    pub set_aside: Vec<Observation>,
    pub targets: Vec<TermId>,
    /// The parameters that predictions draw from their priors, in place of a draw's values.
    pub redrawn: Vec<usize>,
    /// Whether no coordinate may be bent to [ease a wall](crate::lower).
    pub keeps_walls: bool,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub name: String,
    pub span: Span,
    pub dims: Vec<DimId>,
    /// How many unconstrained coordinates it takes.
    pub free_len: usize,
    /// One prior, unless later lines replaced it for some elements.
    pub pieces: Vec<Piece>,
    pub discrete: Option<Discrete>,
}

/// A prior, and the elements that it is for.
#[derive(Clone)]
pub(crate) struct Piece {
    pub law: LawSpec,
    pub proper: bool,
    /// Pairs of a place in the law's dimensions and one in the parameter. `None` means all of both.
    pub cover: Option<Vec<(u32, u32)>>,
}

#[derive(Clone)]
pub(crate) struct Saved {
    pub name: String,
    pub term: TermId,
}

#[derive(Clone)]
pub(crate) struct Observation {
    pub law: LawSpec,
    pub value: TermId,
    pub span: Span,
    pub about: Observed,
    /// How a binary response was read, where that is not plain.
    pub success: Option<Arc<str>>,
    /// The fitted rows in which it is blank, if any is. The law's outermost weight is then 0 in those.
    pub skipped: Option<Arc<[bool]>>,
}

impl Parameter {
    /// Every term that its prior reads.
    pub fn prior_terms(&self) -> impl Iterator<Item = TermId> {
        let chain = self.discrete.iter().filter_map(|it| it.chain.as_ref());
        let chain = chain.flat_map(|it| it.first.terms().chain([it.links]));
        self.pieces.iter().flat_map(|piece| piece.law.terms()).chain(chain)
    }
}

impl Piece {
    /// Whether its elements are independent. A piece whose elements are not is never split.
    pub fn is_independent(&self) -> bool {
        matches!(self.law.form, Form::Each(_))
    }

    /// The places in the law's dimensions that count, if not all do.
    pub fn chosen(&self) -> Option<Vec<u32>> {
        let cover = self.cover.as_ref().filter(|_| self.is_independent())?;
        Some(cover.iter().map(|pair| pair.0).collect())
    }

    /// The elements that it is for, if not all.
    pub fn places(&self) -> Option<Vec<u32>> {
        Some(self.cover.as_ref()?.iter().map(|pair| pair.1).collect())
    }
}

impl Program {
    pub fn discretes(&self) -> impl Iterator<Item = (usize, &Discrete)> {
        self.parameters.iter().enumerate().filter_map(|(at, it)| Some((at, it.discrete.as_ref()?)))
    }

    pub fn has_discrete(&self) -> bool {
        self.discretes().next().is_some()
    }

    /// Whether a parameter is discrete, or its prior depends on one that is.
    pub fn is_summed_with(&self, index: usize) -> bool {
        let parameter = &self.parameters[index];
        let mut arguments = parameter.pieces.iter().flat_map(|piece| piece.law.terms());
        parameter.discrete.is_some() || arguments.any(|it| self.term(it).discrete)
    }

    /// The parameters that `roots` read.
    pub fn parameters_behind(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<usize> {
        let parameter = |id| if let Op::Parameter(it) = self.term(id).op { Some(it) } else { None };
        self.reach(roots, |term| term.random).into_iter().filter_map(parameter).collect()
    }

    pub fn improper(&self) -> Option<(&Parameter, &Piece)> {
        self.parameters
            .iter()
            .find_map(|it| Some((it, it.pieces.iter().find(|piece| !piece.proper)?)))
    }

    pub fn require_proper(&self) -> Result<()> {
        let Some((parameter, piece)) = self.improper() else { return Ok(()) };
        let message = format!(
            "the prior of `{}` is improper, so nothing can be drawn from it",
            parameter.name
        );
        Err(ModelError::at(piece.law.span, message).help("give it a proper one, however wide"))
    }

    /// Whether parameters set where the support of an observed line ends.
    pub fn has_moving_support(&self) -> bool {
        self.observations.iter().flat_map(|line| line.law.ends()).any(|end| self.term(end).random)
    }

    /// Whether it observes counts or classes, whose means may have walls to be eased.
    pub fn may_have_walls(&self) -> bool {
        let is_discrete =
            |line: &Observation| !matches!(line.about.response, crate::Response::Continuous);
        !self.keeps_walls && self.observations.iter().any(is_discrete)
    }

    /// The arguments that predict the observed lines.
    pub fn predictors(&self) -> impl Iterator<Item = TermId> {
        self.observations.iter().flat_map(|line| line.law.predictors())
    }

    /// The lines that were fitted, even if it is now about something else.
    pub fn all_lines(&self) -> &[Observation] {
        if self.set_aside.is_empty() { &self.observations } else { &self.set_aside }
    }

    /// The arguments of the priors from which new rows draw their own parameters, if they read any.
    pub fn row_priors(&self) -> Vec<TermId> {
        let lines = self.observations.iter().flat_map(|line| line.law.terms().chain([line.value]));
        let by_row = self.reach(lines, |term| term.shape.row);
        let is_read = by_row.iter().any(|&id| matches!(self.term(id).op, Op::Spread(_)));
        let own = self.parameters.iter().filter(|it| is_read && it.dims.contains(&DimId::ROWS));
        own.flat_map(Parameter::prior_terms).collect()
    }

    /// The columns that `roots` read, and in which a blank cell is no good to them.
    pub fn columns_needed(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<&str> {
        let fields = self.fields_read(roots).into_iter().map(|it| &self.fields[it.0]);
        fields.filter(|it| !it.allows_blanks()).flat_map(Field::columns).collect()
    }

    /// The observed lines, each saying whether it reads what another observes.
    pub fn observed(&self) -> Vec<Observed> {
        let columns = |terms: Vec<TermId>| -> HashSet<&str> {
            self.fields_read(terms)
                .iter()
                .flat_map(|field| self.fields[field.0].columns())
                .collect()
        };
        let responses = columns(self.observations.iter().map(|line| line.value).collect());
        let about = |line: &Observation| {
            let mut serial = self.reach(line.law.predictors(), |term| term.shape.row);
            serial.retain(|&id| self.term(id).is_serial());
            Observed {
                autoregressive: !columns(line.law.predictors()).is_disjoint(&responses),
                lagged: !columns(serial).is_disjoint(&responses),
                ..line.about.clone()
            }
        };
        self.observations.iter().map(about).collect()
    }

    /// Whether `term` takes the rows in the table's order, without the model's having said so.
    pub fn assumes_order(&self, term: &Term) -> bool {
        let earlier = match (&term.op, term.op.chain()) {
            (&Op::LagWithin(_, earlier, _), _) | (_, Some(earlier)) => earlier,
            _ => return term.is_serial(),
        };
        let Op::Field(field) = self.term(earlier).op else { return true };
        !matches!(&self.fields[field.0], Field::Earlier(sequence, _) if sequence.is_stated)
    }

    pub fn term(&self, id: TermId) -> &Term {
        &self.terms[id.0]
    }

    pub fn shape(&self, id: TermId) -> &Shape {
        &self.term(id).shape
    }

    pub fn dim(&self, id: DimId) -> &Dim {
        &self.dims[id.0]
    }

    /// The number of elements over `dims`, or `usize::MAX` if that is too many to count.
    pub fn size(&self, dims: &[DimId]) -> usize {
        dims.iter().fold(1, |size: usize, &dim| size.saturating_mul(self.dim(dim).len))
    }

    /// The labels of one element, as in `V1,virginica`.
    pub fn element(&self, dims: &[DimId], mut position: usize) -> String {
        let mut labels = Vec::new();
        for dim in dims.iter().rev().map(|&dim| self.dim(dim)) {
            labels.push(dim.label(position % dim.len));
            position /= dim.len;
        }
        labels.reverse();
        labels.join(",")
    }

    /// The terms that `roots` are made from, operands first. Those that `enter` refuses are left
    /// out, and so is what lies only behind them.
    pub fn reach(
        &self,
        roots: impl IntoIterator<Item = TermId>,
        enter: impl Fn(&Term) -> bool,
    ) -> Vec<TermId> {
        let mut pending: Vec<TermId> = roots.into_iter().collect();
        let mut seen = HashSet::default();
        while let Some(id) = pending.pop() {
            if enter(self.term(id)) && seen.insert(id) {
                pending.extend(self.term(id).op.operands());
            }
        }
        let mut found: Vec<TermId> = seen.into_iter().collect();
        found.sort_unstable();
        found
    }

    /// The fields that `roots` read in the rows at hand. Sums over the fitted rows do not count.
    pub fn fields_read(&self, roots: impl IntoIterator<Item = TermId>) -> Vec<FieldId> {
        let at_hand = |term: &Term| !matches!(term.op, Op::SumRows(..) | Op::PerLevel(..));
        let field = |id| if let Op::Field(field) = self.term(id).op { Some(field) } else { None };
        self.reach(roots, at_hand).into_iter().filter_map(field).collect()
    }
}
