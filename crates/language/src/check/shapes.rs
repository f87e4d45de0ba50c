//! How values of different dimensions combine: by the dimensions' identity, never by recycling.

use mixwell_graph::Graph;
use mixwell_system::Shared;

use super::companions::ROWS_OF;
use super::{Checker, Num};
use crate::error::{ModelError, Result};
use crate::program::{Axis, DimId, Elementwise, Op, Origin, Reduction, Shape};

impl Checker<'_> {
    /// A shape in words, as in "`row` and `X`".
    pub(super) fn describe(&self, shape: &Shape) -> String {
        let dims = shape.row.then_some(&DimId::ROWS).into_iter().chain(&shape.dims);
        let names: Vec<_> = dims.map(|&dim| format!("`{}`", self.program.dim(dim).name)).collect();
        if names.is_empty() { "nothing".into() } else { names.join(" and ") }
    }

    /// What `num` is like, to follow its name.
    pub(super) fn extent(&self, num: Num) -> String {
        match self.shape(num) {
            shape if shape == Shape::SCALAR => "is a single number".into(),
            shape => format!("varies over {}", self.describe(&shape)),
        }
    }

    /// Where each dimension of `num` goes among `dims`, if that is clear.
    pub(super) fn axes_into(&self, num: Num, dims: &[DimId]) -> Option<Vec<Axis>> {
        let term = self.term(num);
        let own = &term.shape.dims;
        let same_lengths =
            own.iter().map(|&it| self.len(it)).eq(dims.iter().map(|&it| self.len(it)));
        let counts = own.iter().all(|&dim| self.program.dim(dim).origin == Origin::Count);
        if own == dims || (term.listed && counts && same_lengths) {
            return Some((0..own.len()).map(Axis::Keep).collect());
        }
        let mut taken = Vec::new();
        for (axis, &dim) in own.iter().enumerate() {
            let mut places: Vec<usize> = (0..dims.len()).filter(|&to| dims[to] == dim).collect();
            if places.is_empty() && term.listed && counts {
                places =
                    (0..dims.len()).filter(|&to| self.len(dims[to]) == self.len(dim)).collect();
            }
            let repeats = |among: &[DimId]| among.iter().filter(|&&other| other == dim).count();
            if places.len() != repeats(own) || taken.contains(&places[repeats(&own[..axis])]) {
                return None;
            }
            taken.push(places[repeats(&own[..axis])]);
        }
        Some(taken.into_iter().map(Axis::Keep).collect())
    }

    pub(super) fn view(&mut self, num: Num, axes: Vec<Axis>, dims: &[DimId]) -> Result<Num> {
        let mut shape = self.shape(num);
        let in_place = |(from, axis): (usize, &Axis)| matches!(axis, Axis::Keep(to) if *to == from);
        if shape.dims == dims && axes.iter().enumerate().all(in_place) {
            return Ok(num);
        }
        shape.row |= axes.iter().any(|axis| matches!(axis, Axis::ByRow(_)));
        let view = self.push(Op::View(num.id, axes), shape.with(dims))?;
        Ok(Num { span: num.span, ..view })
    }

    /// `num` with its axes in the given order.
    pub(super) fn reorder(&mut self, num: Num, order: &[usize]) -> Result<Num> {
        let own = self.shape(num).dims;
        let mut axes = vec![Axis::At(0); own.len()];
        order.iter().enumerate().for_each(|(to, &from)| axes[from] = Axis::Keep(to));
        self.view(num, axes, &order.iter().map(|&from| own[from]).collect::<Vec<_>>())
    }

    fn moved_first(&mut self, num: Num, axis: usize) -> Result<Num> {
        let others = (0..self.shape(num).dims.len()).filter(|&other| other != axis);
        self.reorder(num, &[axis].into_iter().chain(others).collect::<Vec<_>>())
    }

    fn moved_last(&mut self, num: Num, axes: &[usize]) -> Result<Num> {
        let others = (0..self.shape(num).dims.len()).filter(|other| !axes.contains(other));
        self.reorder(num, &others.chain(axes.iter().copied()).collect::<Vec<_>>())
    }

    /// One element along one axis.
    pub(super) fn component(&mut self, num: Num, axis: usize, place: usize) -> Result<Num> {
        let mut dims = self.shape(num).dims;
        dims.remove(axis);
        let mut axes: Vec<Axis> = (0..dims.len()).map(Axis::Keep).collect();
        axes.insert(axis, Axis::At(place));
        let component = self.view(num, axes, &dims)?;
        self.by_row(component)
    }

    /// Each row's own element along the first dimension of `num`.
    pub(super) fn at_rows(&mut self, num: Num, codes: Num) -> Result<Num> {
        let dims = self.shape(num).dims;
        let axes = [Axis::ByRow(codes.id)].into_iter().chain((0..dims.len() - 1).map(Axis::Keep));
        self.view(num, axes.collect(), &dims[1..])
    }

    /// `num` repeated over all of `dims`.
    pub(super) fn stretch(&mut self, num: Num, dims: &[DimId]) -> Result<Num> {
        let Some(axes) = self.axes_into(num, dims) else {
            let (own, wanted) =
                (self.describe(&self.shape(num)), self.describe(&Shape::flat(dims)));
            return Err(
                self.blame(num.span, format!("varies over {own}, which does not fit {wanted}"))
            );
        };
        self.view(num, axes, dims)
    }

    /// As [`stretch`](Self::stretch), but what has no dimensions stays so.
    pub(super) fn align(&mut self, num: Num, dims: &[DimId]) -> Result<Num> {
        if self.term(num).shape.dims.is_empty() { Ok(num) } else { self.stretch(num, dims) }
    }

    /// The shape of the one among `all` that includes the others.
    pub(super) fn widest(&self, all: &[Num]) -> Result<Shape> {
        let rank = |&&num: &&Num| {
            let term = self.term(num);
            (term.shape.dims.len() + usize::from(term.shape.row), !term.listed)
        };
        let Some(&wide) = all.iter().rev().max_by_key(rank) else { return Ok(Shape::SCALAR) };
        let shape = self.shape(wide);
        let misfits = |&&num: &&Num| {
            (self.term(num).shape.row && !shape.row) || self.axes_into(num, &shape.dims).is_none()
        };
        let Some(&odd) = all.iter().find(misfits) else { return Ok(shape) };
        self.stated_shape(all).ok_or_else(|| self.mismatch(wide, odd))
    }

    /// The dimensions of `all` together, if the left of the statement states every one.
    fn stated_shape(&self, all: &[Num]) -> Option<Shape> {
        let stated = &self.line.as_ref()?.shape.dims;
        let is_used = |dim: &DimId| all.iter().any(|&it| self.term(it).shape.dims.contains(dim));
        let row = all.iter().any(|&it| self.term(it).shape.row);
        let dims: Vec<DimId> = stated.iter().copied().filter(is_used).collect();
        let has_rows = !row || stated.contains(&DimId::ROWS) && !dims.contains(&DimId::ROWS);
        let fits = all.iter().all(|&it| self.axes_into(it, &dims).is_some());
        (has_rows && fits).then_some(Shape { row, dims })
    }

    fn mismatch(&self, a: Num, b: Num) -> ModelError {
        let (a, b) = if a.span.start <= b.span.start { (a, b) } else { (b, a) };
        let (first, second) = (self.written(a.span), self.written(b.span));
        let (over_a, over_b) = (self.describe(&self.shape(a)), self.describe(&self.shape(b)));
        let message = format!("`{first}` varies over {over_a}, but `{second}` over {over_b}");
        let flat = [a, b].into_iter().find(|&it| !self.shape(it).row);
        let help = match flat.filter(|_| self.shape(a).row != self.shape(b).row) {
            Some(flat) => self.how_to_index(flat),
            None => "to combine, one must have all the dimensions of the other".into(),
        };
        self.error(message).help(help)
    }

    /// Advice on turning `num` into one value for each row.
    pub(super) fn how_to_index(&self, num: Num) -> String {
        let (written, shape) = (self.written(num.span), self.shape(num));
        let Some(dim) = shape.dims.first().map(|&dim| self.program.dim(dim)) else {
            return written;
        };
        match dim.origin {
            _ if dim.name.starts_with(ROWS_OF) => {
                format!("to pair each row with each of those, define `A[row, {written}] = …` first")
            }
            Origin::Found | Origin::Stated if !shape.row => {
                format!("to give each row its own, write `{written}[{}]`", dim.name)
            }
            Origin::Listed => format!("to sum over `{0}`, write `@`, as in `{0} @ b`", dim.name),
            Origin::AllButFirst(_) => {
                format!(
                    "for a slope in each class, declare `b[X, {}]` over `X = columns(…)`, and \
                     write `X @ b`",
                    dim.name
                )
            }
            Origin::Rows => "to add to a matrix's diagonal, write `add_diag(K, …)`".into(),
            _ => format!(
                "pick one, as in `[{}]`, index it by a column, or define `A[row, {}] = …` first",
                dim.label(0),
                dim.name
            ),
        }
    }

    pub(super) fn apply(&mut self, function: Elementwise, operands: &[Num]) -> Result<Num> {
        let shape = self.widest(operands)?;
        let aligned = operands.iter().map(|&it| self.align(it, &shape.dims).map(|it| it.id));
        let aligned = aligned.collect::<Result<_>>()?;
        self.push(Op::Apply(function, aligned), shape)
    }

    /// Makes `row` the first of the ordinary dimensions.
    pub(super) fn flatten(&mut self, num: Num) -> Result<Num> {
        let shape = self.shape(num);
        match self.term(num).op {
            _ if !shape.row => Ok(num),
            Op::Spread(id) => Ok(Num { id, ..num }),
            _ => {
                let dims = [&[DimId::ROWS], &shape.dims[..]].concat();
                self.within(num.span, |this| this.push(Op::Flatten(num.id), Shape::flat(dims)))
            }
        }
    }

    /// Undoes [`flatten`](Self::flatten), unless the rows are both sides of a matrix.
    pub(super) fn by_row(&mut self, num: Num) -> Result<Num> {
        let dims = self.shape(num).dims;
        let rows: Vec<usize> = (0..dims.len()).filter(|&axis| dims[axis] == DimId::ROWS).collect();
        let [axis] = rows[..] else { return Ok(num) };
        if self.shape(num).row {
            return Err(self.blame(num.span, "would have `row` twice"));
        }
        let first = self.moved_first(num, axis)?;
        let shape = Shape { row: true, dims: self.shape(first).dims[1..].to_vec() };
        self.push(Op::Spread(first.id), shape)
    }

    /// Removes some axes of `num`.
    pub(super) fn reduce(&mut self, how: Reduction, num: Num, axes: &[usize]) -> Result<Num> {
        if axes.is_empty() {
            return Ok(num);
        }
        let arranged = self.moved_last(num, axes)?;
        let shape = self.shape(arranged);
        let kept = shape.with(&shape.dims[..shape.dims.len() - axes.len()]);
        let reduced = self.push(Op::Reduce(how, arranged.id), kept)?;
        self.by_row(reduced)
    }

    /// `a @ b`.
    pub(super) fn contract(&mut self, mut a: Num, mut b: Num) -> Result<Num> {
        let has_rows = |num| self.shape(num).dims.contains(&DimId::ROWS);
        if has_rows(a) || has_rows(b) {
            (a, b) = (self.flatten(a)?, self.flatten(b)?);
        }
        let (left, right) = (self.shape(a), self.shape(b));
        if left.row && right.row && (left.dims.is_empty() || right.dims.is_empty()) {
            let products = self.apply(|x| x[0] * x[1], &[a, b])?;
            return self.sum_rows(products, None);
        }
        let (i, j) = self.shared_axes(a, b)?;
        let swapped = right.row && !left.row;
        let (a, i, b, j) = if swapped { (b, j, a, i) } else { (a, i, b, j) };
        let (a, b) = (self.moved_last(a, &[i])?, self.moved_first(b, j)?);
        let (left, right) = (self.shape(a), self.shape(b));
        let split = left.dims.len() - 1;
        let dims = [&left.dims[..split], &right.dims[1..]].concat();
        let mut order: Vec<usize> = (0..dims.len()).collect();
        order.rotate_left(if swapped { split } else { 0 });
        let product = match self.mild_shift(a).filter(|_| !right.row) {
            Some([matrix, shifts]) => {
                let whole = self.push(Op::Contract(matrix.id, b.id), left.with(dims.clone()))?;
                let excess = self.push(Op::Contract(shifts.id, b.id), Shape::flat(dims))?;
                self.apply(|x| x[0] - x[1], &[whole, excess])?
            }
            None => self.push(Op::Contract(a.id, b.id), left.with(dims))?,
        };
        let product = self.reorder(product, &order)?;
        self.by_row(product)
    }

    /// The two sides of `X - c`, if `num` is that for a long matrix of data. Its product can then do
    /// without a shifted copy of `X`, unless `c` is so far beyond a column's spread that digits would go.
    fn mild_shift(&self, num: Num) -> Option<[Num; 2]> {
        const LONG: usize = 1 << 16;
        const MILD: f64 = 100.0;
        let (term, rows) = (self.term(num), self.program.rows.len);
        let Op::Apply(function, operands) = &term.op else { return None };
        let [matrix, shifts] = <[_; 2]>::try_from(&operands[..]).ok()?.map(|id| Num { id, ..num });
        let is_long = rows >= LONG && term.shape.row && term.shape.dims.len() == 1 && !term.random;
        (is_long
            && self.shape(matrix) == term.shape
            && self.shape(shifts) == Shape::flat(&term.shape.dims[..]))
        .then_some(())?;
        let scratch = Graph::new();
        let [x, c] = [scratch.input(1), scratch.input(1)];
        (function(&[x, c]).id() == (x - c).id()).then_some(())?;
        let is_mild = |(column, shift): (&Shared<f64>, &f64)| {
            shift.abs() * rows as f64
                <= MILD * column.iter().map(|x| (x - shift).abs()).sum::<f64>()
        };
        self.data(matrix)
            .ok()?
            .iter()
            .zip(&self.data(shifts).ok()?[0][..])
            .all(is_mild)
            .then_some([matrix, shifts])
    }

    fn shared_axes(&self, a: Num, b: Num) -> Result<(usize, usize)> {
        let (left, right) = (self.shape(a), self.shape(b));
        let shared: Vec<DimId> =
            left.dims.iter().copied().filter(|it| right.dims.contains(it)).collect();
        if let (Some(&last), Some(&first)) = (left.dims.last(), right.dims.first()) {
            let fits =
                |num, dim| self.term(num).listed && self.program.dim(dim).origin == Origin::Count;
            let by_length = (fits(a, last) || fits(b, first)) && self.len(last) == self.len(first);
            if last == first || (shared.is_empty() && by_length) {
                return Ok((left.dims.len() - 1, 0));
            }
        }
        if let Some(dim) = shared.first().filter(|&dim| shared.iter().all(|other| other == dim))
            && let Some(i) = left.dims.iter().rposition(|it| it == dim)
            && let Some(j) = right.dims.iter().position(|it| it == dim)
        {
            return Ok((i, j));
        }
        let (first, second) = (self.written(a.span), self.written(b.span));
        let (of_a, of_b) = (self.extent(a), self.extent(b));
        let error = self.error(format!(
            "`@` needs one shared dimension, but `{first}` {of_a}, and `{second}` {of_b}"
        ));
        Err(error.help(match (left.dims.last(), shared.is_empty()) {
            (Some(&dim), true) if left.row && !right.row && self.term(b).random => {
                format!("declare it as `{second}[{}] ~ …`", self.program.dim(dim).name)
            }
            (_, true) => "to multiply element by element, write `*`".into(),
            (_, false) => "write `sum(a * b, over = …)`".into(),
        }))
    }
}
