//! Lines that declare a parameter, or give some of its elements another prior.

use super::calls::Call;
use super::index::Selection;
use super::law::{Draft, is_joint};
use super::line::Line;
use super::{Checker, Definition, Value};
use crate::error::{ModelError, Result, line_number};
use crate::lower::{Frame, Law};
use crate::program::{DimId, Discrete, Op, Parameter, Piece, Shape, offsets};
use crate::syntax::{Span, Statement, Syntax};
use foldhash::HashSet;

impl Checker<'_> {
    /// Checks a prior, and gives the coordinates that it takes, or else the values.
    pub(super) fn prior(
        &mut self,
        line: Line,
        call: Call,
    ) -> Result<(Piece, usize, Option<Discrete>)> {
        let size = self.program.size(&line.shape.dims);
        self.line = Some(line.clone());
        let mut draft = Draft::new(line, None);
        let form = self.form(call, &mut draft)?;
        let law = self.finish(form, &draft, call)?;
        let (proper, free_len) = self.tried(&law, Frame::NONE, |_, built| match built {
            Law::Joint(joint) => {
                joint
                    .check_prior()
                    .map_err(|misuse| ModelError::at(call.whole, misuse.to_string()))?;
                Ok((joint.is_proper(), size / joint.value_len() * joint.free_len()))
            }
            Law::Each(each) => match each.check_prior() {
                Ok(()) => Ok((each.is_proper(), size)),
                Err(misuse) => Err(ModelError::at(call.whole, misuse.to_string())),
            },
        })?;
        let discrete = self.discrete(&law, &draft)?;
        let free_len = if discrete.is_some() { 0 } else { free_len };
        Ok((Piece { law, proper, cover: None }, free_len, discrete))
    }

    pub(super) fn declare(
        &mut self,
        name: &str,
        span: Span,
        indices: &[Syntax],
        call: Call,
        param: bool,
    ) -> Result<()> {
        self.refuse_late(name, span)?;
        let mut line = self.declared(span, indices)?;
        if indices.is_empty() && call.name.starts_with("multi_normal") && self.table.is_some() {
            let mentions = |it: &Statement| it.sides().1.mentions(name);
            if !param && !self.statements.iter().any(mentions) {
                return Err(self.varies_by_row(&line));
            }
            line.shape.dims.push(DimId::ROWS);
        }
        let dims = line.shape.dims.clone();
        self.budget.variables(self.program.size(&dims))?;
        let (piece, free_len, discrete) = self.prior(line, call)?;
        if !param && dims.is_empty() && piece.law.terms().any(|it| self.program.term(it).random) {
            self.suspects.push((name.into(), span));
        }
        let index = self.program.parameters.len();
        let shape = Shape::flat(dims.clone());
        self.program.parameters.push(Parameter {
            name: name.into(),
            span,
            dims,
            free_len,
            pieces: vec![piece],
            discrete,
        });
        let whole = self.push(Op::Parameter(index), shape)?;
        let value = Value::Number(self.by_row(whole)?.id);
        self.program.order.push(index);
        self.scope
            .names
            .insert(name.into(), Definition { value, span, parameter: Some(index), used: false });
        Ok(())
    }

    /// `b["age"] ~ …`, after `b` has been declared.
    pub(super) fn replace_prior(
        &mut self,
        index: usize,
        used: bool,
        span: Span,
        indices: &[Syntax],
        call: Call,
    ) -> Result<()> {
        let Parameter { name, dims, pieces, .. } = &self.program.parameters[index];
        let (name, dims) = (name.clone(), dims.clone());
        let is_independent = pieces[0].cover.is_some() || pieces[0].is_independent();
        let mut line = Line { span: self.at, shape: Shape::SCALAR, groups: Vec::new() };
        let (mut axes, mut listed) = (Vec::new(), None);
        for (axis, &dim) in dims.iter().enumerate() {
            let selection = match indices.get(axis) {
                Some(it) => self.within(it.span, |this| this.selection(dim, it))?,
                None => Selection::Whole,
            };
            let (places, kept) = match selection {
                Selection::One(place) => (vec![place as u32], None),
                Selection::Some(places, made) => {
                    listed = Some(axis);
                    (places, Some(made))
                }
                Selection::ByRow(codes) if self.dimension(&indices[axis])?.0 != dim => {
                    return Err(self.blame(codes.span, format!("is not a dimension of `{name}`")));
                }
                _ => ((0..self.len(dim) as u32).collect(), Some(dim)),
            };
            let stride = self.program.size(&dims[axis + 1..]) as u32;
            axes.push((places.into_iter().map(|place| place * stride).collect::<Vec<_>>(), kept));
            line.shape.dims.extend(kept);
        }
        if (line.shape.dims == dims && !(listed.is_some() && is_joint(call)))
            || indices.len() > dims.len()
        {
            let help = "a parameter has one prior; any further term goes in `target +=`";
            return self.defined_twice(&name, span, help);
        }
        if !is_independent {
            return Err(self.error("only independent elements can be given a prior of their own"));
        }
        // A joint law describes the last dimension, so the listed elements go there.
        if let Some(axis) = listed.filter(|_| is_joint(call)) {
            axes[axis..].rotate_left(1);
            line.shape.dims = axes.iter().filter_map(|axis| axis.1).collect();
        }
        let steps: Vec<Vec<u32>> = axes.into_iter().map(|axis| axis.0).collect();
        if is_joint(call) && !call.name.starts_with("multi_") {
            return Err(self
                .blame(call.span, "describes a whole parameter, not some of its elements")
                .help("those can have `multi_normal`, `multi_student_t` or independent priors"));
        }
        let (mut piece, _, discrete) = self.prior(line, call)?;
        if discrete.is_some() || self.program.parameters[index].discrete.is_some() {
            return Err(self.error("a discrete unknown has one prior for all its elements"));
        }
        if used || self.scope.names[&name].used {
            return Err(self
                .blame(span, "is already in use, so its prior can no longer change")
                .help("move this line above its first use"));
        }
        let places = offsets(&steps);
        let taken: HashSet<u32> = places.iter().copied().collect();
        if taken.len() < places.len() {
            return Err(self.error("this names an element twice"));
        }
        let is_split = |earlier: &&Piece| {
            let places = earlier.places().unwrap_or_default();
            let lost = places.iter().filter(|place| taken.contains(place)).count();
            !earlier.is_independent() && 0 < lost && lost < places.len()
        };
        if let Some(joint) = self.program.parameters[index].pieces.iter().find(is_split) {
            let line = line_number(self.text, joint.law.span.start);
            return Err(self
                .error(format!(
                    "this names only some of the elements that share the prior on line {line}"
                ))
                .help("name them all, or leave these out of that line"));
        }
        piece.cover = Some((0..).zip(places).collect());
        let size = self.program.size(&dims) as u32;
        let pieces = &mut self.program.parameters[index].pieces;
        pieces.retain_mut(|earlier| {
            let cover = earlier.cover.get_or_insert_with(|| (0..size).zip(0..).collect());
            cover.retain(|(_, place)| !taken.contains(place));
            !cover.is_empty()
        });
        pieces.push(piece);
        self.program.order.retain(|&other| other != index);
        self.program.order.push(index);
        Ok(())
    }
}
