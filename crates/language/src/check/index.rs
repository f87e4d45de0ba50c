//! Indices on the right: a column picks each row's element, and a literal picks one by its label.

use mixwell_data::number_label;

use super::{Checker, Definition, Num, Value, draws};
use crate::error::{Result, counted};
use crate::program::{Axis, DimId, Op, Origin, Shape};
use crate::syntax::{Form, Syntax};

/// What an index asks of one dimension.
pub(super) enum Selection {
    Whole,
    One(usize),
    /// Some elements, and the dimension that they make.
    Some(Vec<u32>, DimId),
    ByRow(Num),
}

impl Checker<'_> {
    pub(super) fn index(&mut self, base: &Syntax, indices: &[Syntax]) -> Result<Num> {
        let mut num = self.number(base)?;
        let mut indices: Vec<&Syntax> = indices.iter().collect();
        let shape = self.shape(num);
        let mut one_row = false;
        if shape.row {
            let means_rows = |it: &&Syntax| it.name() == Some("row") && !self.is_column("row");
            let spare = (indices.len() > shape.dims.len()).then_some(0);
            if let Some(place) = indices.iter().position(means_rows).or(spare) {
                if self.means_each_row(num, indices[place])? {
                    indices.remove(place);
                } else {
                    (num, one_row) = (self.flatten(num)?, true);
                }
            }
        }
        let own = self.shape(num).dims;
        if indices.len() > own.len() {
            let (over, given) = (self.extent(num), indices.len());
            let given = if given == 1 { "an index".into() } else { format!("{given} indices") };
            let error = self.blame(base.span, format!("{over}, so it cannot take {given}"));
            return Err(error.help("dimensions are declared on the left, as in `theta[group] ~ …`"));
        }
        if let [only] = indices[..]
            && let Some(drawn) = self.drawn_index(only)?
        {
            return self.drawn_element(num, drawn);
        }
        let (mut axes, mut dims) = (Vec::new(), Vec::new());
        for (place, &dim) in own.iter().enumerate() {
            let selection = match indices.get(place) {
                Some(index) => self.within(index.span, |this| this.selection(dim, index))?,
                None => Selection::Whole,
            };
            axes.push(match selection {
                Selection::Whole => {
                    dims.push(dim);
                    Axis::Keep(dims.len() - 1)
                }
                Selection::Some(places, made) => {
                    dims.push(made);
                    Axis::Subset(dims.len() - 1, places.into())
                }
                Selection::One(place) => Axis::At(place),
                Selection::ByRow(codes) => Axis::ByRow(codes.id),
            });
        }
        let picked = self.view(num, axes, &dims)?;
        let picked = self.by_row(picked)?;
        if one_row { self.frozen(picked) } else { Ok(picked) }
    }

    /// The value of `index`, if it names a random draw.
    fn drawn_index(&mut self, index: &Syntax) -> Result<Option<Num>> {
        let is_drawn = match (&index.form, index.name().and_then(|it| self.scope.names.get(it))) {
            (Form::Call(name, ..), _) => name.ends_with(draws::ENDING),
            (_, Some(&Definition { value: Value::Number(id), span, .. })) => {
                self.is_drawn(Num { id, span })
            }
            _ => false,
        };
        is_drawn.then(|| self.number(index)).transpose()
    }

    /// Whether `index` leaves each row of `num` where it is. `uranium[county]` does.
    fn means_each_row(&mut self, num: Num, index: &Syntax) -> Result<bool> {
        if matches!(index.form, Form::Whole) {
            return Ok(true);
        }
        match self.value(index)? {
            Value::Dimension(DimId::ROWS, _) => Ok(true),
            value @ (Value::Column(_) | Value::Group(_)) => {
                let group = self.as_group(value, index.span)?;
                self.per_level(num, &[(self.group(group).dim, group)]).map(|_| true)
            }
            _ => Ok(false),
        }
    }

    /// The element whose label is written bare, as it is in the names of draws: `theta[A]`.
    fn bare_label(&self, dim: DimId, index: &Syntax) -> Option<usize> {
        let dim = self.program.dim(dim);
        let is_other = |name: &str| {
            self.scope.names.contains_key(name)
                || (dim.origin != Origin::Listed && self.is_column(name))
        };
        match index.name() {
            Some(name) if is_other(name) => None,
            name => dim.find_exactly(name.unwrap_or(index.span.of(self.text))),
        }
    }

    pub(super) fn selection(&mut self, dim: DimId, index: &Syntax) -> Result<Selection> {
        if matches!(index.form, Form::Whole) {
            return Ok(Selection::Whole);
        }
        if let Some(place) = self.bare_label(dim, index) {
            return Ok(Selection::One(place));
        }
        let value = self.value(index).map_err(|error| match index.name() {
            Some(name) if self.statements.is_empty() => {
                self.places(dim, &[name.into()], index.span).err().unwrap_or(error)
            }
            _ => error,
        })?;
        let made = match &value {
            Value::Column(_) | Value::Group(_) => {
                let group = self.as_group(value, index.span)?;
                return self.codes(group, dim, true).map(Selection::ByRow);
            }
            &Value::Gaps(group) if self.group(group).dim == dim => {
                return self.codes(group, dim, true).map(Selection::ByRow);
            }
            Value::Gaps(_) => {
                return Err(self.blame(index.span, "can index only what is declared over it"));
            }
            Value::Label(_) => None,
            Value::Labels(labels) => Some(self.labelled(labels[..].into())?),
            Value::Dimension(made, _) | Value::Entries(made, _) => Some(*made),
            Value::Range(first, last) => Some(self.count(last - first + 1)?),
            &Value::Number(id) => {
                let num = Num { id, span: index.span };
                match (&self.shape(num).dims[..], self.shape(num).row) {
                    ([], _) if self.is_discrete(num) => {
                        return self.discrete_index(num, dim).map(Selection::ByRow);
                    }
                    ([], true) => return self.computed_index(num, dim).map(Selection::ByRow),
                    ([], false) => None,
                    (&[made], false) => Some(made),
                    (&[made], true) => return self.subset(dim, made, index),
                    _ => return Err(self.blame(index.span, "has too many dimensions for an index")),
                }
            }
        };
        if let Value::Dimension(made, _) = value {
            return self.subset(dim, made, index);
        }
        let is_range = matches!(value, Value::Range(..));
        let labels = self.as_labels(value, index.span)?;
        self.budget.labels(labels.len())?;
        let places = self.places(dim, &labels, index.span)?;
        Ok(match made {
            None => Selection::One(places[0] as usize),
            Some(_) if is_range && places.iter().copied().eq(0..self.len(dim) as u32) => {
                Selection::Whole
            }
            Some(made) => Selection::Some(places, made),
        })
    }

    /// The elements of `dim` that have the labels of `made`.
    fn subset(&mut self, dim: DimId, made: DimId, index: &Syntax) -> Result<Selection> {
        if made == dim {
            return Ok(Selection::Whole);
        }
        let labels = self.program.dim(made).all_labels();
        Ok(Selection::Some(self.places(dim, &labels, index.span)?, made))
    }

    /// The place along `dim` of the label that each row's number spells.
    pub(super) fn computed_index(&mut self, num: Num, dim: DimId) -> Result<Num> {
        if self.term(num).random {
            return Err(self
                .blame(num.span, "depends on a parameter, so it cannot be an index")
                .help(
                    "a discrete unknown can pick an element, as after `z[row] ~ categorical(p)`",
                ));
        }
        if !self.shape(num).row {
            let labels = self.as_labels(Value::Number(num.id), num.span)?;
            let places = self.places(dim, &labels, num.span)?.into_iter().map(f64::from).collect();
            return self.push(Op::Constant(places), self.shape(num));
        }
        if !self.shape(num).dims.is_empty() {
            return Err(self.blame(num.span, "must be one number a row"));
        }
        let places = self.push(Op::Position(num.id, dim), Shape::COLUMN)?;
        let Some(row) = self.data(places)?[0].iter().position(|place| place.is_nan()) else {
            return Ok(places);
        };
        let (table, dim) = (self.table()?, self.program.dim(dim));
        let value = number_label(self.data(num)?[0][row]);
        let problem = format!("is {value} in row {} of {}", table.row_number(row), table.source());
        let has = format!("`{}` has {}: {}", dim.name, counted(dim.len, "label"), dim.listing());
        Err(self.blame(num.span, problem).help(has))
    }
}
