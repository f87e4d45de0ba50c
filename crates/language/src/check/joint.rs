//! The arguments of distributions that describe whole vectors or matrices.

use std::sync::Arc;

use super::calls::Call;
use super::law::{BY_FACTOR, Draft};
use super::{Checker, Num};
use crate::error::{ModelError, Result};
use crate::program::{Axis, DimId, Form, Origin, Shape};
use mixwell_distributions::{self as distributions, Family, Outcome, Structure};

impl Checker<'_> {
    /// `num` with `dim` in place of any `1:K` of the same length, or the other way about.
    pub(super) fn conform(&mut self, num: Num, dim: DimId) -> Result<Num> {
        let counts = |dim| self.program.dim(dim).origin == Origin::Count;
        let own = self.shape(num).dims;
        let Some(&last) = own.last() else { return Ok(num) };
        let alike = self.len(last) == self.len(dim) && (counts(last) || counts(dim));
        if !alike || own.contains(&dim) || dim == DimId::ROWS {
            return Ok(num);
        }
        let dims: Vec<DimId> = own.iter().map(|&it| if it == last { dim } else { it }).collect();
        self.view(num, (0..dims.len()).map(Axis::Keep).collect(), &dims)
    }

    pub(super) fn joint(
        &mut self,
        family: &'static Family,
        call: Call,
        draft: &mut Draft,
    ) -> Result<Form> {
        let line = draft.line.clone();
        let name = self.written(line.span);
        let (mut outer, dims) = (line.clone(), &line.shape.dims);
        let consumed = dims[dims.len() - 1];
        let square = Shape::flat([consumed; 2]);
        outer.shape.dims.pop();
        if family.outcome() == Outcome::Matrix {
            if !dims.ends_with(&square.dims) || line.shape.row {
                let help = format!("write `{name}[{0}, {0}]`", self.program.dim(consumed).name);
                return Err(self.blame(line.span, "must be a square matrix").help(help));
            }
            outer.shape.dims.pop();
        }
        for (syntax, spec) in self.family_arguments(family, call)?.into_iter().zip(family.arguments)
        {
            let given = self.number(syntax)?;
            let fitted = match spec.shape {
                distributions::Shape::Scalar => self.fit(given, &outer)?,
                distributions::Shape::Vector | distributions::Shape::Knots => {
                    let vector = self.conform(given, consumed)?;
                    match self.shape(vector) {
                        shape if shape == Shape::flat([consumed]) => vector,
                        shape if shape.row && line.shape.row => self.stretch(vector, dims)?,
                        _ => self.fit(vector, &line)?,
                    }
                }
                distributions::Shape::Matrix => {
                    let matrix = self.conform(given, consumed)?;
                    if self.shape(matrix) != square {
                        let error = self.not_its_covariance(given, consumed);
                        return Err(match family.is_structured() {
                            true => error.help(format!(
                                "write `{name}[levels({})]`",
                                self.written(given.span)
                            )),
                            false => error,
                        });
                    }
                    if call.name == BY_FACTOR { self.times_own_transpose(matrix)? } else { matrix }
                }
            };
            draft.add(Num { span: syntax.span, ..fitted });
        }
        if !family.is_structured() {
            return Ok(Form::Joint(family));
        }
        let (matrix, labels) = (draft.arguments()[0], self.program.dim(consumed).all_labels());
        let structure = Structure::new(family, &self.data(matrix)?[0], &labels)
            .map_err(|misuse| ModelError::at(matrix.span, misuse.to_string()))?;
        Ok(Form::Structured(Arc::new(structure)))
    }

    fn not_its_covariance(&self, given: Num, dim: DimId) -> ModelError {
        let (name, shape) = (&self.program.dim(dim).name, self.shape(given));
        let extent = self.extent(given);
        let problem = format!("must be a matrix over `{name}` and `{name}`, but it {extent}");
        self.blame(given.span, problem).help(match shape.dims[..] {
            [DimId::ROWS, _] => format!("for one point a level, build it from `levels({name})`"),
            [side, _] if dim == DimId::ROWS => {
                format!(
                    "with no index, the left is over `row`; add `[{}]`",
                    self.program.dim(side).name
                )
            }
            _ if dim == DimId::ROWS => "build it with `gp_exp_quad_cov` and `add_diag`".into(),
            _ => "build it with `covariance(sds, correlation)` or `diag_matrix(variances)`".into(),
        })
    }
}
