//! Fits what stands on the right of a statement to the dimensions on its left.

use super::groups::GroupId;
use super::{Checker, Num};
use crate::error::{ModelError, Result};
use crate::program::{Cells, DimId, FieldId, Op, Origin, Rows, Shape, Term};
use crate::syntax::{Span, Syntax};

/// The left of a statement.
#[derive(Clone)]
pub(super) struct Line {
    pub span: Span,
    pub shape: Shape,
    /// Those of its dimensions that are a group's levels.
    pub groups: Vec<(DimId, GroupId)>,
}

impl Checker<'_> {
    /// The line that `indices` declare.
    pub(super) fn declared(&mut self, span: Span, indices: &[Syntax]) -> Result<Line> {
        let mut line = Line { span, shape: Shape::SCALAR, groups: Vec::new() };
        for index in indices {
            let (dim, group) = self.dimension(index)?;
            line.shape.dims.push(dim);
            line.groups.extend(group.map(|group| (dim, group)));
        }
        Ok(line)
    }

    /// Gives `num` the dimensions of `line`, unless it has none.
    pub(super) fn fit(&mut self, num: Num, line: &Line) -> Result<Num> {
        let num = self.without_row(num, line)?;
        if self.axes_into(num, &line.shape.dims).is_some() {
            return self.align(num, &line.shape.dims);
        }
        let (name, own) = (self.written(line.span), self.describe(&self.shape(num)));
        let wanted = match line.shape == Shape::SCALAR {
            true => "is a single number".into(),
            false => format!("over {}", self.describe(&line.shape)),
        };
        let error = self.blame(num.span, format!("varies over {own}, but `{name}` {wanted}"));
        Err(error.help(match self.shape(num).dims.first() {
            _ if line.shape.row => self.how_to_index(num),
            Some(&dim) if name.parse::<f64>().is_ok() => {
                let dim = &self.program.dim(dim).name;
                format!("pick one element, or define `seen[{dim}] = {name}` and observe that")
            }
            Some(&dim) if line.shape.dims.is_empty() => {
                format!(
                    "pick one element, or write `{name}[{}]` on the left",
                    self.program.dim(dim).name
                )
            }
            Some(&dim) if line.shape.dims == [DimId::ROWS] && self.term(num).listed => {
                format!("for a vector of that length, write `{name}[1:{}]`", self.len(dim))
            }
            Some(_) if self.term(num).listed => {
                format!(
                    "`{name}` needs a list of {}",
                    self.len(line.shape.dims[line.shape.dims.len() - 1])
                )
            }
            Some(&dim)
                if !line.groups.is_empty() && self.program.dim(dim).origin == Origin::Found =>
            {
                format!(
                    "if the groups are nested, write `{}[{}]`",
                    self.written(num.span),
                    self.program.dim(dim).name
                )
            }
            _ => "the left must have every dimension of the right".into(),
        }))
    }

    /// Turns rows into the dimensions of `line`, if it has no `row` itself.
    pub(super) fn without_row(&mut self, num: Num, line: &Line) -> Result<Num> {
        match self.shape(num).row && !line.shape.row {
            false => Ok(num),
            true if line.shape.dims.contains(&DimId::ROWS) => self.flatten(num),
            true if line.groups.is_empty() => Err(self.varies_by_row(line)),
            true => self.per_level(num, &line.groups),
        }
    }

    pub(super) fn varies_by_row(&self, line: &Line) -> ModelError {
        let name = self.written(line.span);
        let Some(table) = self.table.filter(|_| line.shape.dims.is_empty()) else {
            return ModelError::at(line.span, format!("`{name}` would vary by row"))
                .help("add `row` to its indices, or summarise the rows with `mean` or `sum`");
        };
        let message = format!(
            "`{name}` is not a column of {}, and as a parameter it would vary by row",
            table.source()
        );
        let advice =
            format!("correct its name; or, for an unknown in each row, write `{name}[row] ~ …`");
        ModelError::at(line.span, message).suggest(&name, table.names(), advice)
    }

    /// One value for each level of some groups, out of what is constant within them.
    pub(super) fn per_level(&mut self, num: Num, groups: &[(DimId, GroupId)]) -> Result<Num> {
        let mut candidates = Vec::new();
        for &(dim, group) in groups {
            let stated = self.program.dim(dim).origin == Origin::Stated;
            if stated && self.group(group).found.labels.len() < self.len(dim) {
                return Err(self.blame(num.span, "has no value for a level that no row has"));
            }
            candidates.push((dim, self.codes_field(group, dim, true)?));
        }
        let mut cells = Cells { axes: Vec::new(), fields: Vec::new(), rows: Rows::default() };
        for id in self.program.reach([num.id], |term| term.shape.row) {
            match self.program.term(id) {
                &Term { op: Op::Field(field), .. } => {
                    let axis = self.settling_axis(field, &candidates, num.span)?;
                    let known = cells.axes.iter().position(|&other| other == axis);
                    cells.fields.push((field, known.unwrap_or(cells.axes.len())));
                    cells.axes.extend(known.is_none().then_some(axis));
                }
                term if term.changes_rows()
                    || matches!(term.op, Op::Spread(_) | Op::Previous(..)) =>
                {
                    return Err(self.blame(num.span, "varies by row, not just by group"));
                }
                _ => {}
            }
        }
        let dims: Vec<DimId> =
            cells.axes.iter().map(|axis| axis.0).chain(self.shape(num).dims).collect();
        let index = self.program.cells.len();
        let per_level =
            self.within(num.span, |it| it.push(Op::PerLevel(num.id, index), Shape::flat(dims)))?;
        cells.rows = cells.fill(&[&self.program.rows], |dim| self.len(dim));
        self.program.cells.push(cells);
        Ok(per_level)
    }

    /// The first of `axes` within whose levels `field` is constant.
    fn settling_axis(
        &self,
        field: FieldId,
        axes: &[(DimId, FieldId)],
        span: Span,
    ) -> Result<(DimId, FieldId)> {
        let fields = &self.program.rows.fields;
        let clash = |&(dim, codes): &(DimId, FieldId)| {
            let mut firsts = vec![None; self.len(dim)];
            let mut rows = fields[codes.0][0].iter().enumerate().filter(|(_, code)| **code >= 0.0);
            rows.find_map(|(row, &code)| {
                let first = *firsts[code as usize].get_or_insert(row);
                let differs = fields[field.0].iter().any(|values| values[first] != values[row]);
                differs.then_some((dim, code as usize, first, row))
            })
        };
        let clashes: Vec<_> = axes.iter().map(clash).collect();
        let settled = clashes.iter().position(Option::is_none);
        let (None, Some((dim, level, first, second))) = (settled, clashes[0]) else {
            return Ok(axes[settled.unwrap_or(0)]);
        };
        let (table, dim) = (self.table()?, self.program.dim(dim));
        let column = self.program.fields[field.0].columns().join(":");
        let message = format!(
            "`{column}` is not constant within each `{}`: rows {} and {} of {} are \
             both `{}`, but differ",
            dim.name,
            table.row_number(first),
            table.row_number(second),
            table.source(),
            dim.label(level),
        );
        let help =
            format!("use it on the observed line, or write `mean({column}, by = {})`", dim.name);
        Err(ModelError::at(span, message).help(help))
    }
}
