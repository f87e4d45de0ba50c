//! Columns as numbers and as groups, and the dimensions that they give.

use std::sync::Arc;

use foldhash::HashSet;
use mixwell_data::{Kind, Levels, number_label};
use mixwell_system::Shared;

use super::{Checker, Num, Value};
use crate::design::{Expression, Type};
use crate::error::{ModelError, Result};
use crate::limits;
use crate::program::{Dim, DimId, Factor, Field, FieldId, Grouping, Groups, Op, Origin, Shape};
use crate::syntax::{Span, Syntax};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct GroupId(usize);

#[derive(Clone)]
pub(super) struct Group {
    pub grouping: Arc<Grouping>,
    /// In the fitted table.
    pub found: Groups,
    pub dim: DimId,
    /// Whether the order of its levels means something.
    pub ordered: bool,
}

impl Group {
    /// The column, if there is only one.
    pub fn column(&self) -> Option<&str> {
        if let [only] = &self.grouping.factors[..] { only.column() } else { None }
    }
}

impl Checker<'_> {
    pub(super) fn add_dim(
        &mut self,
        name: &str,
        labels: Arc<[String]>,
        origin: Origin,
    ) -> Result<DimId> {
        self.budget.labels(labels.len())?;
        let (name, len) = (name.to_owned(), labels.len());
        self.program.dims.push(Dim { key: name.clone(), name, len, labels: Some(labels), origin });
        Ok(DimId(self.program.dims.len() - 1))
    }

    /// `1:len`.
    pub(super) fn count(&mut self, len: i64) -> Result<DimId> {
        let Some(len) = usize::try_from(len).ok().filter(|&len| len > 0) else {
            return Err(self.error("this would have no elements"));
        };
        limits::dimension(len)?;
        Ok(*self.scope.counts.entry(len).or_insert_with(|| {
            let (name, key) = (format!("1:{len}"), format!("dim_{len}"));
            self.program.dims.push(Dim { name, key, len, labels: None, origin: Origin::Count });
            DimId(self.program.dims.len() - 1)
        }))
    }

    pub(super) fn distinct(&self, labels: &[String]) -> Result<()> {
        let mut seen = HashSet::default();
        match labels.iter().find(|label| !seen.insert(*label)) {
            Some(label) => Err(self.error(format!("`{label}` comes twice here"))),
            None => Ok(()),
        }
    }

    /// The dimension with just these labels. Matrices of the same columns share one.
    pub(super) fn labelled(&mut self, labels: Arc<[String]>) -> Result<DimId> {
        if let Some(&dim) = self.scope.lists.get(&labels) {
            return Ok(dim);
        }
        self.distinct(&labels)?;
        let name = self.written(self.at);
        let dim = self.add_dim(&name, labels.clone(), Origin::Listed)?;
        if !self.scope.names.contains_key(&name) {
            self.program.dims[dim.0].key.clear();
        }
        self.scope.lists.insert(labels, dim);
        Ok(dim)
    }

    /// The dimension that an index on the left declares, and the group whose levels it has.
    pub(super) fn dimension(&mut self, syntax: &Syntax) -> Result<(DimId, Option<GroupId>)> {
        let value = self.value(syntax)?;
        self.within(syntax.span, |this| match value {
            Value::Dimension(dim, group) => Ok((dim, group)),
            Value::Entries(dim, _) => Ok((dim, None)),
            Value::Gaps(group) => Ok((this.group(group).dim, Some(group))),
            Value::Column(_) | Value::Group(_) => {
                this.as_group(value, syntax.span).map(|group| (this.group(group).dim, Some(group)))
            }
            Value::Range(1, last) => Ok((this.count(last)?, None)),
            Value::Range(first, last) => {
                let labels = (first..=last).map(|label| number_label(label as f64)).collect();
                Ok((this.labelled(labels)?, None))
            }
            Value::Labels(labels) => Ok((this.labelled(labels.into())?, None)),
            Value::Number(id) if this.program.shape(id).dims.len() == 1 => {
                Ok((this.program.shape(id).dims[0], None))
            }
            _ => Err(this.blame(syntax.span, "is not a dimension").help(
                "write a column, a matrix, `row` or a range such as `1:3`; one element can then be \
                 given its own prior",
            )),
        })
    }

    pub(super) fn add_field(&mut self, field: Field, values: Vec<Shared<f64>>) -> FieldId {
        self.program.fields.push(field);
        self.program.rows.fields.push(values);
        FieldId(self.program.fields.len() - 1)
    }

    pub(super) fn column_numbers(&mut self, name: &str) -> Result<Num> {
        if let Some(&id) = self.scope.column_numbers.get(name) {
            return Ok(Num { id, span: self.at });
        }
        let column = self.table()?.column(name)?;
        let values = column.numbers().map_err(|error| {
            let (error, name) = (ModelError::from(error), crate::quote_name(name));
            let Some(label) = column.label(0).filter(|_| column.is_text()) else { return error };
            let label = crate::quote_text(&label);
            error.help(format!(
                "write `b[{name}]` for an effect of each level, or `({name} == {label})`"
            ))
        })?;
        let field = self.add_field(Field::Numbers(name.into()), vec![values]);
        let numbers = self.push(Op::Field(field), Shape::COLUMN)?;
        self.scope.column_numbers.insert(name.into(), numbers.id);
        Ok(numbers)
    }

    pub(super) fn group(&self, id: GroupId) -> &Group {
        &self.scope.groups[id.0]
    }

    pub(super) fn find_group(&self, wanted: impl Fn(&Group) -> bool) -> Option<GroupId> {
        self.scope.groups.iter().position(wanted).map(GroupId)
    }

    pub(super) fn add_group(&mut self, group: Group) -> GroupId {
        self.scope.groups.push(group);
        GroupId(self.scope.groups.len() - 1)
    }

    pub(super) fn as_group(&mut self, value: Value, span: Span) -> Result<GroupId> {
        let name = match value {
            Value::Group(group) => return Ok(group),
            Value::Column(name) => name,
            _ => return Err(self.blame(span, "must be a column, whose levels are the groups")),
        };
        if let Some(&group) = self.scope.column_groups.get(&name) {
            return Ok(group);
        }
        let column = self.table()?.column(&name)?;
        let ordered = column.kind() != Kind::Text || column.numbers().is_ok();
        let group = self.found_group(name.clone(), &column.levels(), None, ordered)?;
        self.scope.column_groups.insert(name, group);
        Ok(group)
    }

    /// The groups of the labels that `expression` gives. One text is one set of groups.
    pub(super) fn computed_group(
        &mut self,
        name: String,
        expression: Expression,
    ) -> Result<GroupId> {
        let same = |it: &Group| matches!(&it.grouping.factors[..], [it] if it.computed.is_some() && it.name == name);
        if let Some(known) = self.find_group(same) {
            return Ok(known);
        }
        let levels = expression.levels(self.table()?)?;
        let ordered = matches!(expression.kind(), Type::Factor { .. });
        self.found_group(name, &levels, Some(expression), ordered)
    }

    fn found_group(
        &mut self,
        name: String,
        levels: &Levels,
        computed: Option<Expression>,
        ordered: bool,
    ) -> Result<GroupId> {
        let found = Groups { labels: levels.labels().into(), codes: levels.codes().clone() };
        let dim = self.add_dim(&name, found.labels.clone(), Origin::Found)?;
        let grouping = Grouping::of(Factor { name, labels: found.labels.clone(), computed }).into();
        Ok(self.add_group(Group { grouping, found, dim, ordered }))
    }

    pub(super) fn require_order(&self, group: GroupId, span: Span) -> Result<()> {
        let Group { ordered: false, dim, .. } = self.group(group) else { return Ok(()) };
        let dim = self.program.dim(*dim);
        let levels: Vec<_> =
            (0..dim.len.min(8)).map(|it| crate::quote_text(&dim.label(it))).collect();
        let help = format!("write `factor({}, [{}])`, lowest first", dim.name, levels.join(", "));
        Err(self.blame(span, "has words for levels, so their order must be stated").help(help))
    }

    /// The combinations of levels that occur.
    pub(super) fn interaction(&mut self, parts: &[GroupId]) -> Result<GroupId> {
        let parts: Vec<&Group> = parts.iter().map(|&part| self.group(part)).collect();
        let factors: Vec<_> = parts.iter().flat_map(|it| it.grouping.factors.clone()).collect();
        let names = |factors: &[Factor]| Vec::from_iter(factors.iter().map(|it| it.name.clone()));
        if let Some(known) = self.find_group(|it| names(&it.grouping.factors) == names(&factors)) {
            return Ok(known);
        }
        let name = names(&factors).join(":");
        let (grouping, found) = Grouping::crossing(factors, self.table()?)?;
        let grouping = Arc::new(grouping);
        self.distinct(&found.labels)?;
        let dim = self.add_dim(&name, found.labels.clone(), Origin::Found)?;
        self.program.dims[dim.0].key = name.replace(':', "_");
        Ok(self.add_group(Group { grouping, found, dim, ordered: false }))
    }

    pub(super) fn codes_field(&mut self, id: GroupId, dim: DimId, open: bool) -> Result<FieldId> {
        if let Some(&field) = self.scope.codes.get(&(id, dim, open)) {
            return Ok(field);
        }
        let (table, group) = (self.table()?, self.group(id));
        let places = match dim == group.dim && self.program.dim(dim).origin == Origin::Found {
            true => Ok(group.found.codes.iter().map(|&code| f64::from(code)).collect()),
            false => group.found.places(&self.program.dims, dim, |_| None),
        };
        let places = places.map_err(|(row, problem)| group.grouping.error(table, row, problem))?;
        let field = Field::Codes { grouping: group.grouping.clone(), dim, open };
        let field = self.add_field(field, vec![places]);
        self.scope.codes.insert((id, dim, open), field);
        Ok(field)
    }

    /// Each row's place along `dim`, by its label in a group.
    pub(super) fn codes(&mut self, group: GroupId, dim: DimId, open: bool) -> Result<Num> {
        let field = self.codes_field(group, dim, open)?;
        self.push(Op::Field(field), Shape::COLUMN)
    }

    /// The levels of a numeric column, as numbers.
    pub(super) fn level_numbers(&mut self, id: GroupId) -> Result<Num> {
        let Some(column) = self.group(id).column().map(str::to_owned) else {
            return Err(self.error("the levels of several columns together are not numbers"));
        };
        let numbers = self.column_numbers(&column)?;
        self.per_level(numbers, &[(self.group(id).dim, id)])
    }

    /// The place of each label along `dim`.
    pub(super) fn places(&self, dim: DimId, labels: &[String], span: Span) -> Result<Vec<u32>> {
        let dim = self.program.dim(dim);
        let place = |(found, label): (Option<u32>, &String)| {
            found.ok_or_else(|| {
                let known = dim.labels.iter().flat_map(|all| all.iter().map(String::as_str));
                let error = ModelError::at(span, format!("`{}` has no `{label}`", dim.name));
                error.suggest(label, known, format!("it has {}", dim.listing()))
            })
        };
        dim.find_all(labels).into_iter().zip(labels).map(place).collect()
    }
}
