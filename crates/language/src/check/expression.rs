//! Names, literals, lists and operators.

use mixwell_data::number_label;

use super::{Checker, Num, Value};
use crate::error::{ModelError, Result, line_number, listed};
use crate::program::{DimId, Elementwise, Op, Shape};
use crate::syntax::{Form, Operator, Span, Statement, Syntax};
use mixwell_distributions::family;

impl Checker<'_> {
    /// Runs `work` with errors and new terms placed at `span`.
    pub(super) fn within<T>(
        &mut self,
        span: Span,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.at, span);
        let result = work(self).map_err(|error| error.or_at(span));
        self.at = outer;
        result
    }

    pub(super) fn number(&mut self, syntax: &Syntax) -> Result<Num> {
        let value = self.value(syntax)?;
        self.as_number(value, syntax.span)
    }

    pub(super) fn value(&mut self, syntax: &Syntax) -> Result<Value> {
        self.within(syntax.span, |this| {
            let number = match &syntax.form {
                Form::Text(label) => return Ok(Value::Label(label.clone())),
                Form::Name(name) => return this.lookup(name),
                Form::List(items) => return this.list(items),
                Form::Range(first, last) => return this.range(first, last),
                Form::Call(name, span, arguments) => return this.call(name, *span, arguments),
                Form::AsIs(node) => return this.as_is(node),
                Form::Whole => return Err(this.error("an index is missing here")),
                Form::Number(value) => this.scalar(*value),
                Form::Negate(inner) => match inner.form {
                    Form::Number(value) => this.scalar(-value),
                    _ => this.number(inner).and_then(|it| this.apply(|x| -x[0], &[it])),
                },
                Form::Not(inner) => {
                    this.number(inner).and_then(|it| this.apply(|x| x[0].eq(0.0), &[it]))
                }
                Form::Chain(first, rest) => this.chain(first, rest),
                Form::Index(base, indices) => this.index(base, indices),
                Form::Design(terms) => this.design(terms),
            };
            Ok(Value::Number(number?.id))
        })
    }

    pub(super) fn as_number(&mut self, value: Value, span: Span) -> Result<Num> {
        let number = self.within(span, |this| match value {
            Value::Number(id) => Ok(Num { id, span }),
            Value::Column(name) => this.column_numbers(&name),
            Value::Range(first, last) => {
                let dim = this.count(last - first + 1)?;
                let values = (first..=last).map(|value| value as f64).collect();
                this.push(Op::Constant(values), Shape::flat([dim])).map(|it| this.as_listed(it))
            }
            Value::Dimension(dim, Some(group)) if this.group(group).dim == dim => {
                this.level_numbers(group)
            }
            Value::Label(_) | Value::Labels(_) | Value::Entries(..) => Err(this
                .blame(span, "is text, but a number is needed")
                .help("a name needs no quotes; one with spaces goes in backticks")),
            Value::Group(_) | Value::Gaps(_) | Value::Dimension(..) => Err(this
                .blame(span, "is a set of levels, but a number is needed")
                .help("use it as an index, or compare a column with one of its labels")),
        })?;
        Ok(Num { span, ..number })
    }

    pub(super) fn is_column(&self, name: &str) -> bool {
        self.table.is_some_and(|table| table.get(name).is_some())
    }

    fn lookup(&mut self, name: &str) -> Result<Value> {
        if let Some(state) = self.state_named(name) {
            return Ok(Value::Number(state?.id));
        }
        if let Some(place) = self.states.iter().position(|state| state == name) {
            return Ok(Value::Number(self.push(Op::State(place), Shape::COLUMN)?.id));
        }
        if let Some(definition) = self.scope.names.get_mut(name) {
            definition.used = true;
            return Ok(definition.value.clone());
        }
        if self.is_column(name) {
            self.columns_read.entry(name.into()).or_insert(self.at);
            return Ok(Value::Column(name.into()));
        }
        if let Some(value) = self.companion(name)? {
            return Ok(value);
        }
        if let Some(span) = self.definition_to_come(name) {
            let line = line_number(self.text, span.start);
            let error = self.error(format!("`{name}` is used before line {line} has defined it"));
            return Err(error.help(match span.start > self.at.start {
                true => "move that line above this one",
                false => {
                    "a value that depends on its own earlier rows is a `recur(first = …, next = …)`"
                }
            }));
        }
        let constant = match name {
            "row" => return self.table().map(|_| Value::Dimension(DimId::ROWS, None)),
            "pi" => std::f64::consts::PI,
            "inf" | "Inf" => f64::INFINITY,
            "TRUE" | "true" => 1.0,
            "FALSE" | "false" => 0.0,
            _ => return Err(self.unknown(name)),
        };
        Ok(Value::Number(self.scalar(constant)?.id))
    }

    fn definition_to_come(&self, name: &str) -> Option<Span> {
        self.statements.iter().find_map(|statement| match statement {
            Statement::Tilde { left, .. } | Statement::Define { left, .. } => {
                let mut names = left.items().iter().filter_map(Syntax::indexed_name);
                let is_observed = left.items().len() > 1 && !statement.sides().1.is_stateful();
                names.find(|found| found.0 == name && !is_observed).map(|found| found.1)
            }
            Statement::Target(_) | Statement::Edition(_) => None,
        })
    }

    fn unknown(&self, name: &str) -> ModelError {
        let error = self.error(format!("nothing is called `{name}`"));
        let words = self.table.iter().flat_map(|table| table.columns()).filter(|it| it.is_text());
        if let Some(column) =
            words.into_iter().find(|it| it.levels().labels().iter().any(|it| it == name))
        {
            return error.help(format!("for the level of `{}`, write `\"{name}\"`", column.name()));
        }
        // brms spells an element so.
        if let Some((whole, label)) = name.split_once('_')
            && let Some(Value::Number(id)) = self.scope.names.get(whole).map(|it| &it.value)
            && let [dim] = self.program.shape(*id).dims[..]
            && self.program.dim(dim).find_exactly(label).is_some()
        {
            return error.help(format!("did you mean `{whole}[{label}]`?"));
        }
        let columns = self.table.iter().flat_map(|table| table.names());
        let known = self.scope.names.keys().map(String::as_str).chain(columns);
        let advice = match self.table {
            _ if family(name).is_some()
                && self.text[self.at.end..].trim_start().starts_with('[') =>
            {
                format!("a distribution takes round brackets: `{name}(…)`")
            }
            _ if self.statements.is_empty() => {
                let mut names: Vec<_> = self.scope.names.keys().collect();
                names.sort_unstable();
                format!("the model has {}", listed(names))
            }
            Some(table) => format!(
                "give it a prior above, or use a column: {} has {}",
                table.source(),
                listed(table.names())
            ),
            None => "give it a prior above; if it is a column, name the data file too".into(),
        };
        error.suggest(name, known, advice)
    }

    pub(super) fn as_listed(&mut self, num: Num) -> Num {
        self.program.terms[num.id.0].listed = true;
        num
    }

    fn list(&mut self, items: &[Syntax]) -> Result<Value> {
        if items.is_empty() {
            return Err(self.error("this list is empty"));
        }
        let text =
            |item: &Syntax| if let Form::Text(it) = &item.form { Some(it.clone()) } else { None };
        if let Some(labels) = items.iter().map(text).collect() {
            return Ok(Value::Labels(labels));
        }
        let items = items.iter().map(|item| self.number(item)).collect::<Result<Vec<_>>>()?;
        Ok(Value::Number(self.join(items)?.id))
    }

    /// The `items` along a new first dimension.
    pub(super) fn join(&mut self, items: Vec<Num>) -> Result<Num> {
        let inner = self.widest(&items)?;
        let is_listed =
            items.iter().all(|&it| self.term(it).listed || self.shape(it).dims.is_empty());
        let items = items.into_iter().map(|item| self.stretch(item, &inner.dims).map(|it| it.id));
        let items = items.collect::<Result<Vec<_>>>()?;
        let dims = [vec![self.count(items.len() as i64)?], inner.dims.clone()].concat();
        let list = self.push(Op::Join(items), inner.with(dims))?;
        Ok(if is_listed { self.as_listed(list) } else { list })
    }

    fn range(&mut self, first: &Syntax, last: &Syntax) -> Result<Value> {
        let ends = [self.value(first)?, self.value(last)?];
        if ends.iter().all(|end| matches!(end, Value::Column(_) | Value::Group(_))) {
            let [a, b] = ends;
            let groups = [self.as_group(a, first.span)?, self.as_group(b, last.span)?];
            return self.interaction(&groups).map(Value::Group);
        }
        let [a, b] = ends;
        let (first, last) = (self.as_number(a, first.span)?, self.as_number(b, last.span)?);
        let (first, last) = (self.whole_number(first)?, self.whole_number(last)?);
        if first > last {
            return Err(self.error(format!("the range {first}:{last} is empty")));
        }
        self.count(last - first + 1)?;
        Ok(Value::Range(first, last))
    }

    /// One number that is known before sampling.
    pub(super) fn known_number(&self, num: Num) -> Result<f64> {
        if self.shape(num) != Shape::SCALAR {
            let over = self.describe(&self.shape(num));
            return Err(
                self.blame(num.span, format!("must be one number, but it varies over {over}"))
            );
        }
        Ok(self.data(num)?[0][0])
    }

    pub(super) fn whole_number(&self, num: Num) -> Result<i64> {
        const FAR: f64 = 1e15;
        match self.known_number(num)? {
            value if value.fract() == 0.0 => Ok(value.clamp(-FAR, FAR) as i64),
            _ => Err(self.blame(num.span, "must be a whole number")),
        }
    }

    /// The labels that a list, a range or one literal spells.
    pub(super) fn as_labels(&mut self, value: Value, span: Span) -> Result<Vec<String>> {
        Ok(match value {
            Value::Label(label) => vec![label],
            Value::Labels(labels) | Value::Entries(_, labels) => labels,
            Value::Dimension(dim, _) => self.program.dim(dim).all_labels().to_vec(),
            other => {
                let numbers = self.as_number(other, span)?;
                if self.shape(numbers).row {
                    return Err(self.blame(span, "must be a list of labels"));
                }
                self.data(numbers)?[0].iter().copied().map(number_label).collect()
            }
        })
    }

    fn chain(&mut self, first: &Syntax, rest: &[(Operator, Syntax)]) -> Result<Num> {
        let (mut left, mut span) = (self.value(first)?, first.span);
        for (operator, next) in rest {
            let right = self.value(next)?;
            let sides = [(left, span), (right, next.span)];
            // The sides may come from far apart, if this is a function's body.
            let is_here = self.at.start <= span.start
                && span.start <= next.span.start
                && next.span.end <= self.at.end;
            span = if is_here { span.to(next.span) } else { self.at };
            left = Value::Number(self.within(span, |this| this.binary(*operator, sides))?.id);
        }
        self.as_number(left, span)
    }

    fn binary(&mut self, operator: Operator, sides: [(Value, Span); 2]) -> Result<Num> {
        let function: Elementwise = match operator {
            Operator::Or => |x| 1.0 - x[0].eq(0.0) * x[1].eq(0.0),
            Operator::And => |x| (1.0 - x[0].eq(0.0)) * (1.0 - x[1].eq(0.0)),
            Operator::Less => |x| x[0].lt(x[1]),
            Operator::AtMost => |x| x[0].le(x[1]),
            Operator::Greater => |x| x[1].lt(x[0]),
            Operator::AtLeast => |x| x[1].le(x[0]),
            Operator::Equal => |x| x[0].eq(x[1]),
            Operator::Unequal => |x| 1.0 - x[0].eq(x[1]),
            Operator::Add => |x| x[0] + x[1],
            Operator::Subtract => |x| x[0] - x[1],
            Operator::Multiply | Operator::Contract => |x| x[0] * x[1],
            Operator::Divide => |x| x[0] / x[1],
            Operator::Power => |x| x[0].pow(x[1]),
        };
        let is_label =
            |(value, _): &(Value, Span)| matches!(value, Value::Label(_) | Value::Group(_));
        if operator.compares() && sides.iter().any(is_label) {
            let codes = self.compared_levels(operator, sides)?;
            return self.apply(function, &codes);
        }
        let [(a, a_span), (b, b_span)] = sides;
        let (a, b) = (self.as_number(a, a_span)?, self.as_number(b, b_span)?);
        if operator == Operator::Contract {
            self.contract(a, b)
        } else {
            self.apply(function, &[a, b])
        }
    }

    /// The two sides of a comparison between a column and one of its labels, as codes.
    fn compared_levels(
        &mut self,
        operator: Operator,
        mut sides: [(Value, Span); 2],
    ) -> Result<[Num; 2]> {
        let swapped = !matches!(sides[0].0, Value::Column(_) | Value::Group(_));
        sides.rotate_left(usize::from(swapped));
        let [(column, column_span), (label, label_span)] = sides;
        let group = self.as_group(column, column_span)?;
        if !matches!(operator, Operator::Equal | Operator::Unequal) {
            self.require_order(group, column_span)?;
        }
        let dim = self.group(group).dim;
        let labels = self.as_labels(label, label_span)?;
        let [place] = self.places(dim, &labels, label_span)?[..] else {
            return Err(self
                .blame(label_span, "must be one label")
                .help("join comparisons with `or`"));
        };
        let mut codes = [self.codes(group, dim, false)?, self.scalar(place.into())?];
        codes.rotate_left(usize::from(swapped));
        Ok(codes)
    }
}
