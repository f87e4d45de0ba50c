//! Functions that make vectors and matrices, and linear algebra on them.

use super::{Call, Function};
use crate::check::{Checker, Num, Value};
use crate::error::Result;
use crate::program::{Axis, DimId, Op, Reduction, Shape};
use crate::syntax::{Argument, Form};

pub(super) const FUNCTIONS: &[Function<Num>] = &[
    (&["columns"], |it, call| it.columns(call)),
    (&["append_row"], |it, call| it.append(call)),
    (&["rep_vector"], |it, call| {
        let ([x, size], []) = it.bind(call, ["x", "size"], [])?;
        let (x, size) = (it.number(x)?, it.number(size)?);
        let dim = it.whole_number(size).and_then(|size| it.count(size))?;
        let repeated = it.stretch(x, &[dim])?;
        it.push(Op::Join(vec![repeated.id]), it.shape(repeated)).map(|list| it.as_listed(list))
    }),
    (&["dot_product"], |it, call| {
        it.numbers(call, ["x", "y"]).and_then(|[x, y]| it.contract(x, y))
    }),
    (&["outer"], |it, call| it.numbers(call, ["x", "y"]).and_then(|[x, y]| it.outer(x, y))),
    (&["adjacency"], |it, call| it.adjacency(call)),
    (&["dot_self"], |it, call| it.numbers(call, ["x"]).and_then(|[x]| it.contract(x, x))),
    (&["transpose"], |it, call| it.numbers(call, ["x"]).and_then(|[x]| it.transpose(x))),
    (&["diagonal"], |it, call| it.square_argument(call).and_then(|(x, _)| it.diagonal(x))),
    (&["diag_matrix"], |it, call| {
        let [x] = it.numbers(call, ["x"])?;
        let x = it.flatten(x)?;
        match it.shape(x).dims[..] {
            [side] => it.push(Op::Diagonal(x.id), Shape::flat([side; 2])),
            _ => Err(it.blame(x.span, "must be a vector")),
        }
    }),
    (&["add_diag"], |it, call| {
        let [matrix, x] = it.numbers(call, ["matrix", "x"])?;
        let diagonal = it.side(matrix).and_then(|side| it.diagonal_of(x, side))?;
        it.apply(|x| x[0] + x[1], &[matrix, diagonal])
    }),
    (&["covariance"], |it, call| {
        it.numbers(call, ["sds", "correlation"])
            .and_then(|[sds, matrix]| it.covariance(sds, matrix))
    }),
    (&["quad_form_diag"], |it, call| {
        it.numbers(call, ["matrix", "x"]).and_then(|[matrix, sds]| it.covariance(sds, matrix))
    }),
    (&["diag_pre_multiply"], |it, call| {
        it.numbers(call, ["x", "matrix"]).and_then(|[x, matrix]| it.scaled(matrix, x, 0))
    }),
    (&["diag_post_multiply"], |it, call| {
        it.numbers(call, ["matrix", "x"]).and_then(|[matrix, x]| it.scaled(matrix, x, 1))
    }),
    (&["multiply_lower_tri_self_transpose"], |it, call| {
        let [matrix] = it.numbers(call, ["matrix"])?;
        it.lower_triangle(matrix).and_then(|lower| it.times_own_transpose(lower))
    }),
    (&["tcrossprod"], |it, call| {
        it.numbers(call, ["matrix"]).and_then(|[matrix]| it.times_own_transpose(matrix))
    }),
    (&["cholesky_decompose", "cholesky"], |it, call| {
        it.factor_of_argument(call).map(|(factor, _)| factor)
    }),
    (&["inverse_spd"], |it, call| {
        let (factor, side) = it.factor_of_argument(call)?;
        let identity = it.scalar(1.0).and_then(|one| it.diagonal_of(one, side))?;
        let inverse = it.push(Op::Solve(factor.id, identity.id), it.shape(factor))?;
        it.transpose(inverse).and_then(|upper| it.contract(upper, inverse))
    }),
    (&["log_determinant_spd"], |it, call| {
        let (factor, side) = it.factor_of_argument(call)?;
        let diagonal = it.view(factor, vec![Axis::Keep(0); 2], &[side])?;
        let logs = it.apply(|x| 2.0 * x[0].ln(), &[diagonal])?;
        it.reduce(Reduction::Sum, logs, &[0])
    }),
];

impl Checker<'_> {
    fn columns(&mut self, call: Call) -> Result<Num> {
        let table = self.table()?;
        let (mut labels, mut parts) = (Vec::new(), Vec::new());
        for Argument { name, value } in call.arguments {
            let ends = match &value.form {
                Form::Range(first, last) => {
                    Some((self.column_position(first)?, self.column_position(last)?))
                }
                Form::Text(_) => Some(self.column_position(value).map(|place| (place, place))?),
                _ => None,
            };
            if let Some((first, last)) = ends {
                if first > last {
                    let help = "a range runs in the order of the table, so swap its ends";
                    return Err(self.blame(value.span, "holds no columns").help(help));
                }
                for name in table.columns()[first..=last].iter().map(|column| column.name()) {
                    labels.push(name.to_owned());
                    parts.push(
                        self.within(value.span, |this| this.column_or_its_replacement(name))?,
                    );
                }
                continue;
            }
            let part = self.number(value)?;
            match (self.shape(part), name) {
                (Shape { dims, .. }, Some((name, _))) if dims.is_empty() => {
                    labels.push(name.clone())
                }
                (Shape { dims, .. }, None) if dims.is_empty() => {
                    labels.push(value.name().unwrap_or(value.span.of(self.text)).into());
                }
                (Shape { row: true, dims }, None) if dims.len() == 1 => {
                    labels.extend_from_slice(&self.program.dim(dims[0]).all_labels());
                }
                _ => return Err(self.blame(value.span, "must be a column, or a matrix of them")),
            }
            parts.push(part);
        }
        if parts.is_empty() {
            return Err(self.error("`columns` needs a column"));
        }
        let dims = vec![self.labelled(labels.into())?];
        self.push(Op::Join(parts.iter().map(|part| part.id).collect()), Shape { row: true, dims })
    }

    /// After `x = scale(x)`, a range of columns holds the scaled `x` too.
    fn column_or_its_replacement(&mut self, name: &str) -> Result<Num> {
        match self.scope.names.get(name).map(|definition| &definition.value) {
            Some(&Value::Number(id)) if *self.program.shape(id) == Shape::COLUMN => {
                Ok(Num { id, span: self.at })
            }
            _ => self.column_numbers(name),
        }
    }

    fn append(&mut self, call: Call) -> Result<Num> {
        let parts = self.numbers(call, ["first", "second"])?;
        if let Some(odd) = parts.iter().find(|&&part| self.shape(part).dims.len() > 1) {
            return Err(self.blame(odd.span, "must be a number or a vector"));
        }
        let len: usize = parts.iter().map(|&part| self.program.size(&self.shape(part).dims)).sum();
        let shape = Shape {
            row: parts.iter().any(|&it| self.shape(it).row),
            dims: vec![self.count(len as i64)?],
        };
        self.push(Op::Join(parts.map(|part| part.id).into()), shape)
            .map(|list| self.as_listed(list))
    }

    /// Each element of `x` times each of `y`, within each row if they have rows.
    fn outer(&mut self, x: Num, y: Num) -> Result<Num> {
        let (left, right) = (self.shape(x), self.shape(y));
        let dims = [&left.dims[..], &right.dims[..]].concat();
        let x = self.view(x, (0..left.dims.len()).map(Axis::Keep).collect(), &dims)?;
        let y = self.view(y, (left.dims.len()..dims.len()).map(Axis::Keep).collect(), &dims)?;
        self.apply(|x| x[0] * x[1], &[x, y])
    }

    fn transpose(&mut self, x: Num) -> Result<Num> {
        match (self.shape(x).dims.len(), self.shape(x).row) {
            (2, _) => self.reorder(x, &[1, 0]),
            (0 | 1, false) => Ok(x),
            _ => Err(self
                .blame(x.span, "has no order of dimensions to swap")
                .help("`@` finds the shared one; to sum rows, write `sum(…, over = row)`")),
        }
    }

    pub(in crate::check) fn times_own_transpose(&mut self, matrix: Num) -> Result<Num> {
        let matrix = self.flatten(matrix)?;
        if self.shape(matrix).dims.len() != 2 {
            return Err(self.blame(matrix.span, "must be a matrix"));
        }
        let transposed = self.transpose(matrix)?;
        self.contract(matrix, transposed)
    }

    /// `matrix` with zeros above its diagonal.
    fn lower_triangle(&mut self, matrix: Num) -> Result<Num> {
        let matrix = self.flatten(matrix)?;
        let [down, across] = self.shape(matrix).dims[..] else {
            return Err(self.blame(matrix.span, "must be a matrix"));
        };
        let width = self.len(across);
        let kept = (0..self.len(down) * width).map(|at| f64::from(at % width <= at / width));
        let kept = self.push(Op::Constant(kept.collect()), self.shape(matrix))?;
        self.apply(|x| x[1].select(x[0], 0.0), &[matrix, kept])
    }

    /// The dimension that a square matrix repeats.
    pub(super) fn side(&self, matrix: Num) -> Result<DimId> {
        match self.shape(matrix) {
            Shape { row: false, dims } if dims.len() == 2 && dims[0] == dims[1] => Ok(dims[0]),
            _ => {
                let problem = format!("must be a square matrix, but it {}", self.extent(matrix));
                Err(self.blame(matrix.span, problem))
            }
        }
    }

    fn square_argument(&mut self, call: Call) -> Result<(Num, DimId)> {
        let [matrix] = self.numbers(call, ["matrix"])?;
        Ok((matrix, self.side(matrix)?))
    }

    fn factor_of_argument(&mut self, call: Call) -> Result<(Num, DimId)> {
        let (matrix, side) = self.square_argument(call)?;
        Ok((self.push(Op::Cholesky(matrix.id), self.shape(matrix))?, side))
    }

    fn diagonal(&mut self, matrix: Num) -> Result<Num> {
        let diagonal = self.view(matrix, vec![Axis::Keep(0); 2], &self.shape(matrix).dims[..1])?;
        self.by_row(diagonal)
    }

    /// `x` as a vector along one side of a matrix.
    fn along(&mut self, x: Num, side: DimId) -> Result<Num> {
        let flat = self.flatten(x)?;
        let vector = self.conform(flat, side)?;
        self.stretch(vector, &[side])
    }

    fn diagonal_of(&mut self, x: Num, side: DimId) -> Result<Num> {
        let vector = self.along(x, side)?;
        self.push(Op::Diagonal(vector.id), Shape::flat([side; 2]))
    }

    /// `matrix` with each row, or each column, multiplied by an element of `x`.
    fn scaled(&mut self, matrix: Num, x: Num, axis: usize) -> Result<Num> {
        let Shape { row: false, dims } = self.shape(matrix) else {
            return self.apply(|x| x[0] * x[1], &[matrix, x]);
        };
        if dims.len() != 2 {
            return Err(self.blame(matrix.span, "must be a matrix"));
        }
        let vector = self.along(x, dims[axis])?;
        let factors = self.view(vector, vec![Axis::Keep(axis)], &dims)?;
        self.apply(|x| x[0] * x[1], &[matrix, factors])
    }

    /// A single number for `correlation` is that of every pair.
    fn covariance(&mut self, sds: Num, mut correlation: Num) -> Result<Num> {
        let sds = self.flatten(sds)?;
        if let [side] = self.shape(sds).dims[..] {
            if self.shape(correlation) == Shape::SCALAR {
                let identity = self.scalar(1.0).and_then(|one| self.diagonal_of(one, side))?;
                correlation = self.apply(|x| x[0].select(1.0, x[1]), &[identity, correlation])?;
            } else if !self.term(sds).listed {
                correlation = self.conform(correlation, side)?;
            }
        }
        self.side(correlation)?;
        let half = self.scaled(correlation, sds, 0)?;
        self.scaled(half, sds, 1)
    }
}
