//! Blank cells that a model reads as such, or takes as unknowns.

use std::sync::Arc;

use mixwell_data::Table;

use super::calls::Call;
use super::groups::Group;
use super::{Checker, Num, Value};
use crate::error::{ModelError, Result};
use crate::program::{
    BASELINE, Blanks, Factor, Field, Form, Grouping, Groups, LawSpec, Op, Origin, Shape, Univariate,
};
use crate::syntax::Syntax;

/// The label of the one level that `blanks` has when no cell is blank. No row reads it.
const SPARE: &str = "none";

/// `table`, with the first filled cell of each of `columns` standing in for its blank ones. An
/// observed line gives those rows no weight, and nothing else can read them.
pub(super) fn with_stand_ins(table: &Table, columns: &[String]) -> Result<Table> {
    let mut filled = table.clone();
    for name in columns {
        let (column, rows) = (table.column(name)?, 0..table.rows());
        if let Some(first) = rows.clone().find(|&row| !column.is_missing(row)) {
            let sources: Vec<usize> =
                rows.map(|row| if column.is_missing(row) { first } else { row }).collect();
            filled = filled
                .with_column(table.select([name])?.take_rows(&sources).columns()[0].clone())?;
        }
    }
    Ok(filled)
}

impl<'a> Checker<'a> {
    /// The column that `syntax` names, and the table in which its blanks are still blank.
    fn column_with_blanks(&mut self, syntax: &Syntax) -> Result<(String, &'a Table)> {
        match (self.value(syntax)?, self.unfilled) {
            (Value::Column(name), Some(table)) => Ok((name, table)),
            _ => {
                Err(self.blame(syntax.span, "must be a column, since only those have blank cells"))
            }
        }
    }

    fn read_blanks(&mut self, name: &str, table: &Table, how: Blanks) -> Result<Num> {
        let field = self.add_field(Field::Blanks(name.into(), how), vec![how.read(table, name)?]);
        self.push(Op::Field(field), Shape::COLUMN)
    }

    pub(super) fn is_blank(&mut self, call: Call) -> Result<Num> {
        let ([column], []) = self.bind(call, ["column"], [])?;
        let (name, table) = self.column_with_blanks(column)?;
        self.read_blanks(&name, table, Blanks::Marks)
    }

    pub(super) fn fill_blanks(&mut self, call: Call) -> Result<Num> {
        let ([column, value], []) = self.bind(call, ["column", "value"], [])?;
        let (name, table) = self.column_with_blanks(column)?;
        let marks = self.read_blanks(&name, table, Blanks::Marks)?;
        let known = self.read_blanks(&name, table, Blanks::Zeros)?;
        let operands = [Num { span: column.span, ..marks }, self.number(value)?, known];
        // A sum, unlike a choice, shows the graph that the result is linear in `value`.
        self.apply(|x| x[2] + x[0].mul_or_zero(x[1]), &operands)
    }

    pub(super) fn blanks(&mut self, call: Call) -> Result<Value> {
        let ([column], []) = self.bind(call, ["column"], [])?;
        let (name, table) = self.column_with_blanks(column)?;
        if let Some(&known) = self.scope.gaps.get(&name) {
            return Ok(Value::Gaps(known));
        }
        let (mut labels, column) = (Vec::new(), table.column(&name)?);
        let code = |row: usize| match column.is_missing(row) {
            true => {
                labels.push(table.row_number(row).to_string());
                (labels.len() - 1) as f64
            }
            false => BASELINE,
        };
        let codes = (0..table.rows()).map(code).collect::<Vec<f64>>().into();
        let labels: Arc<[String]> =
            if labels.is_empty() { [SPARE.into()].into() } else { labels.into() };
        let dim = self.add_dim(&format!("blanks({name})"), labels.clone(), Origin::Found)?;
        self.program.dims[dim.0].key = format!("{name}_blank");
        let factor = Factor { name: name.clone(), labels: labels.clone(), computed: None };
        let found = Groups { labels, codes: Vec::new().into() };
        let group = self.add_group(Group {
            grouping: Grouping::of(factor).into(),
            found,
            dim,
            ordered: false,
        });
        let field = self.add_field(Field::Gaps(name.clone(), dim), vec![codes]);
        self.scope.codes.insert((group, dim, true), field);
        self.scope.gaps.insert(name, group);
        Ok(Value::Gaps(group))
    }

    /// Gives no weight to the rows in which `left` has a blank, and says which those are. The
    /// weight is the law's outermost.
    pub(super) fn skip_blanks(
        &mut self,
        left: Num,
        law: &mut LawSpec,
    ) -> Result<Option<Arc<[bool]>>> {
        let mut names = self.scope.gapped.clone();
        let fields =
            self.program.fields_read([left.id]).into_iter().map(|it| &self.program.fields[it.0]);
        let read: Vec<&str> =
            fields.filter(|it| !it.allows_blanks()).flat_map(Field::columns).collect();
        names.retain(|name| read.contains(&name.as_str()));
        let Some(table) = self.unfilled.filter(|_| !names.is_empty()) else { return Ok(None) };
        let (Form::Each(each), true) = (law.form.clone(), law.shape.row) else {
            let problem = "only a distribution of one number a row can skip blank cells";
            let help = "write `target += …_lpdf(… | …)`, with `fill_blanks` for the value";
            return Err(ModelError::at(left.span, problem).help(help));
        };
        let marks = names.iter().map(|name| self.read_blanks(name, table, Blanks::Marks));
        let marks = marks.collect::<Result<Vec<_>>>()?;
        let present = self.apply(|x| x[1..].iter().fold(x[0], |a, &b| a + b).eq(0.0), &marks)?;
        let skipped: Arc<[bool]> = self.data(present)?[0].iter().map(|&it| it == 0.0).collect();
        if !skipped.contains(&true) {
            return Ok(None);
        }
        if !skipped.contains(&false) {
            return Err(self.blame(left.span, "is blank in every row, so it cannot be observed"));
        }
        law.form = Form::Each(Univariate::Weighted(each.into(), law.arguments.len()));
        law.arguments.push((present.id, left.span));
        Ok(Some(skipped))
    }
}
