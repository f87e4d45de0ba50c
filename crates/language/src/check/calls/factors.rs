//! Functions that give columns, groups and dimensions.

use std::sync::Arc;

use mixwell_data::{Edition, Levels};

use super::{Call, Function};
use crate::check::groups::Group;
use crate::check::{Checker, GroupId, Num, Value};
use crate::error::{ModelError, Result, listed};
use crate::program::{DimId, Op, Origin, Shape};
use crate::syntax::Syntax;

pub(super) const FUNCTIONS: &[Function<Value>] = &[
    (&["column"], |checker, call| {
        let ([name], []) = checker.bind(call, ["name"], [])?;
        Ok(Value::Column(checker.table()?.columns()[checker.column_position(name)?].name().into()))
    }),
    (&["factor"], |checker, call| checker.factor(call)),
    (&["interaction"], |checker, call| checker.crossed(call)),
    (&["levels"], |checker, call| checker.levels(call)),
    (&["blanks"], |checker, call| checker.blanks(call)),
    (&["is_blank"], |checker, call| Ok(Value::Number(checker.is_blank(call)?.id))),
    (&["fill_blanks"], |checker, call| Ok(Value::Number(checker.fill_blanks(call)?.id))),
    (&["indicators"], |checker, call| {
        let ([column], []) = checker.bind(call, ["column"], [])?;
        let group = checker.value(column).and_then(|it| checker.as_group(it, column.span))?;
        Ok(Value::Number(checker.indicators(group, checker.group(group).dim)?.id))
    }),
    (&["drop_first"], |checker, call| checker.drop_first(call)),
];

impl Checker<'_> {
    pub(super) fn column_position(&self, syntax: &Syntax) -> Result<usize> {
        let table = self.table()?;
        let name = syntax.name_or_text().unwrap_or(syntax.span.of(self.text));
        table.position(name).ok_or_else(|| {
            let error =
                ModelError::at(syntax.span, format!("{} has no column `{name}`", table.source()));
            error.suggest(name, table.names(), format!("it has {}", listed(table.names())))
        })
    }

    fn groups(&mut self, call: Call) -> Result<Vec<GroupId>> {
        if call.arguments.is_empty() {
            return Err(self.error(format!("`{}` needs a column", call.name)));
        }
        let mut group =
            |syntax: &Syntax| self.value(syntax).and_then(|it| self.as_group(it, syntax.span));
        call.arguments.iter().map(|argument| group(&argument.value)).collect()
    }

    fn crossed(&mut self, call: Call) -> Result<Value> {
        let parts = self.groups(call)?;
        Ok(Value::Group(if let [only] = parts[..] { only } else { self.interaction(&parts)? }))
    }

    fn factor(&mut self, call: Call) -> Result<Value> {
        let ([column], [levels]) = self.bind(call, ["column"], ["levels"])?;
        let value = self.value(column)?;
        let group = self.as_group(value, column.span)?;
        let Some(levels) = levels else { return Ok(Value::Group(group)) };
        let stated = self.value(levels)?;
        let labels: Arc<[String]> = self.as_labels(stated, levels.span)?.into();
        self.distinct(&labels)?;
        let found = self.group(group).clone();
        let same = |other: &Group| {
            let dim = self.program.dim(other.dim);
            Arc::ptr_eq(&other.grouping, &found.grouping)
                && other.ordered
                && dim.labels.as_ref() == Some(&labels)
        };
        if let Some(known) = self.find_group(same) {
            return Ok(Value::Group(known));
        }
        let name = self.program.dim(found.dim).name.clone();
        let dim = self.add_dim(&name, labels, Origin::Stated)?;
        let group = self.add_group(Group { dim, ordered: true, ..found });
        self.codes_field(group, dim, false)?;
        Ok(Value::Group(group))
    }

    /// The levels of one column or of a square matrix, or those found in any of several columns.
    fn levels(&mut self, call: Call) -> Result<Value> {
        if let [only] = call.arguments {
            let value = self.value(&only.value)?;
            if let Some(side) = self.side_of_matrix(&value) {
                return Ok(Value::Dimension(side, None));
            }
            let group = self.as_group(value, only.value.span)?;
            return Ok(Value::Dimension(self.group(group).dim, Some(group)));
        }
        let groups = self.groups(call)?;
        let dims: Vec<_> = groups.iter().map(|&it| self.program.dim(self.group(it).dim)).collect();
        let names: Vec<&str> = dims.iter().map(|dim| dim.name.as_str()).collect();
        let (key, name) = (names.join("_"), format!("levels({})", names.join(", ")));
        let all: Vec<_> = dims.iter().map(|dim| dim.all_labels()).collect();
        let (all, edition) = (all.iter().flat_map(|it| it.iter()), self.table()?.rules().edition);
        let edition = if self.scope.first_edition { Edition::First } else { edition };
        let labels: Arc<[String]> = Levels::of_texts(all.map(Some), edition).labels().into();
        let known = self.program.dims.iter().position(|dim| dim.name == name);
        let dim =
            known.map_or_else(|| self.add_dim(&name, labels, Origin::Found), |it| Ok(DimId(it)))?;
        self.program.dims[dim.0].key = key;
        Ok(Value::Dimension(dim, None))
    }

    /// 1 for each row's own level along `dim`, and 0 for the others.
    pub(super) fn indicators(&mut self, group: GroupId, dim: DimId) -> Result<Num> {
        let places = Op::Constant((0..self.len(dim)).map(|place| place as f64).collect());
        let (codes, places) =
            (self.codes(group, dim, false)?, self.push(places, Shape::flat([dim]))?);
        let op = Op::Apply(|x| x[0].eq(x[1]), vec![codes.id, places.id]);
        self.push(op, Shape::COLUMN.with([dim]))
    }

    fn drop_first(&mut self, call: Call) -> Result<Value> {
        let ([levels], []) = self.bind(call, ["column"], [])?;
        let (whole, group) = self.dimension(levels)?;
        if group.is_some_and(|group| self.scope.gaps.values().any(|&gaps| gaps == group)) {
            return Err(
                self.blame(levels.span, "has a level for each blank row, so none can be dropped")
            );
        }
        let origin = Origin::AllButFirst(whole);
        if let Some(known) = self.program.dims.iter().position(|dim| dim.origin == origin) {
            return Ok(Value::Dimension(DimId(known), group));
        }
        let whole = self.program.dim(whole).clone();
        if whole.len < 2 {
            return Err(self.blame(levels.span, "has only one level, so dropping it leaves none"));
        }
        let dim = self.add_dim(
            &format!("drop_first({})", whole.name),
            whole.all_labels()[1..].into(),
            origin,
        )?;
        self.program.dims[dim.0].key = whole.key;
        Ok(Value::Dimension(dim, group))
    }
}
