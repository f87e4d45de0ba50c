//! Reads a program's fields from a new table.

use foldhash::HashMap;
use mixwell_data::Table;
use mixwell_system::Shared;

use super::gaps::Gaps;
use super::growth::{open_dimensions, terms_in_use};
use crate::error::{ModelError, Result};
use crate::limits;
use crate::lower::Extension;
use crate::program::{DimId, Field, FieldId, Op, Program, Rows, TermId};

pub(super) struct Bound {
    pub extension: Extension,
    /// For each field.
    pub gaps: Vec<Gaps>,
    /// The arguments of the priors from which the new rows' own parameters are drawn.
    pub latent: Vec<TermId>,
}

struct Binder<'a> {
    program: &'a Program,
    table: &'a Table,
    open: Vec<bool>,
    /// For each dimension, the place of each label that the model has not seen.
    unseen: Vec<HashMap<String, usize>>,
    rows: Rows,
    gaps: Vec<Gaps>,
}

pub(super) fn bind(program: &Program, table: &Table) -> Result<Bound> {
    if let Some(line) = program.observations.iter().find(|line| !line.about.by_row) {
        let message = format!(
            "`{}` is not observed row by row, so new rows cannot be predicted",
            line.about.name
        );
        let help = "declare the process as `f[row] ~ multi_normal(…)`, and observe `f` with noise";
        return Err(ModelError::at(line.span, message).help(help));
    }
    let (in_use, fields) = (terms_in_use(program), program.fields.len());
    let mut binder = Binder {
        program,
        table,
        open: open_dimensions(program, &in_use),
        unseen: vec![HashMap::default(); program.dims.len()],
        rows: Rows { len: table.rows(), fields: vec![Vec::new(); fields] },
        gaps: vec![None; fields],
    };
    let lines =
        || program.observations.iter().flat_map(|line| line.law.terms().chain([line.value]));
    let by_row = program.reach(lines(), |term| term.shape.row);
    let spread =
        by_row.iter().map(|&id| program.term(id)).find(|term| matches!(term.op, Op::Spread(_)));
    if let Some(term) = spread.filter(|_| !binder.open[DimId::ROWS.0]) {
        return Err(ModelError::at(
            term.span,
            "this exists only for the fitted rows, so new rows cannot be predicted",
        ));
    }
    let has_rows =
        |it: &&crate::program::Parameter| spread.is_some() && it.dims.contains(&DimId::ROWS);
    let latent = program.parameters.iter().filter(has_rows).flat_map(|it| it.pieces[0].law.terms());
    let latent: Vec<TermId> = latent.collect();

    for field in program.fields_read(program.predictors().chain(latent.iter().copied())) {
        binder.read(field)?;
    }
    for field in program.fields_read(lines()) {
        match program.fields[field.0].columns().iter().all(|name| table.get(name).is_some()) {
            true => binder.read(field)?,
            false => binder.spread_out(field, &[], Vec::new()),
        }
    }
    binder.read_group_predictors()?;

    let Binder { unseen, rows, gaps, .. } = binder;
    let mut lens: Vec<usize> =
        program.dims.iter().zip(&unseen).map(|(dim, new)| dim.len + new.len()).collect();
    lens[DimId::ROWS.0] += if spread.is_some() { table.rows() } else { 0 };
    let size =
        |dims: &[DimId]| dims.iter().fold(1, |size: usize, dim| size.saturating_mul(lens[dim.0]));
    if let Some(term) = in_use
        .iter()
        .map(|&id| program.term(id))
        .find(|it| size(&it.shape.dims) > limits::ELEMENTS.max(program.size(&it.shape.dims)))
    {
        let message = format!(
            "with the new rows, this has more than {} elements, which is the limit",
            limits::ELEMENTS
        );
        return Err(ModelError::at(term.span, message).help("predict fewer rows at a time"));
    }
    let cells = program.cells.iter().map(|cells| {
        match cells.axes.iter().any(|axis| !unseen[axis.0.0].is_empty()) {
            true => cells.fill(&[&program.rows, &rows], |dim| lens[dim.0]),
            false => cells.rows.clone(),
        }
    });
    let cells = cells.collect();
    Ok(Bound { extension: Extension { rows, lens, cells }, gaps, latent })
}

/// The fault is the new table's, so the model's line is left out.
fn unplaced(error: ModelError) -> ModelError {
    ModelError::new(error.to_string())
}

impl Binder<'_> {
    /// A new level needs the predictors of its group's line, which may bring new levels in turn.
    fn read_group_predictors(&mut self) -> Result<()> {
        for cells in self.program.cells.iter().rev() {
            let grown = |axis: usize| !self.unseen[cells.axes[axis].0.0].is_empty();
            let needed = cells.fields.iter().filter(|&&(_, axis)| grown(axis));
            let needed: Vec<_> =
                needed.flat_map(|&(field, axis)| [cells.axes[axis].1, field]).collect();
            for field in needed {
                for name in self.program.fields[field.0].columns() {
                    let column = self.table.column(name)?;
                    if let Some(row) = column.first_missing() {
                        return Err(column
                            .error(row, "the cell is blank, but new groups need this column")
                            .into());
                    }
                }
                self.read(field)?;
            }
        }
        Ok(())
    }

    fn read(&mut self, id: FieldId) -> Result<()> {
        if !self.rows.fields[id.0].is_empty() {
            return Ok(());
        }
        let field = &self.program.fields[id.0];
        let mut table = self.table.select(field.columns())?;
        let has_blanks = table.columns().iter().any(|column| column.first_missing().is_some());
        let complete = (has_blanks || table.rows() == 0).then(|| table.complete_rows());
        if let Some(complete) = &complete {
            table = table.take_rows(complete);
        }
        let values = match field {
            _ if table.rows() == 0 => Vec::new(),
            Field::Numbers(name) => vec![table.column(name)?.numbers()?],
            Field::Design(design) => design.matrix(&table).map_err(unplaced)?,
            Field::Computed(expression) => vec![expression.numbers(&table).map_err(unplaced)?],
            Field::Earlier(grouping, rows) => {
                let in_table = |&row: &f64| {
                    complete
                        .as_ref()
                        .filter(|_| row >= 0.0)
                        .map_or(row, |it| it[row as usize] as f64)
                };
                vec![
                    grouping
                        .groups(&table)
                        .map_err(unplaced)?
                        .earlier(*rows)
                        .iter()
                        .map(in_table)
                        .collect(),
                ]
            }
            Field::Codes { grouping, dim, open } => {
                let (unseen, known) = (&mut self.unseen[dim.0], self.program.dim(*dim).len);
                let add = |label: &str| {
                    let next = known + unseen.len();
                    (*open && self.open[dim.0]).then(|| *unseen.entry(label.into()).or_insert(next))
                };
                let places = grouping.groups(&table).map_err(unplaced)?.places(
                    &self.program.dims,
                    *dim,
                    add,
                );
                vec![places.map_err(|(row, problem)| grouping.error(&table, row, problem))?]
            }
        };
        match complete {
            Some(complete) => self.spread_out(id, &complete, values),
            None => self.rows.fields[id.0] = values,
        }
        Ok(())
    }

    /// Sets a field from its values in the `complete` rows. The first fitted row stands in elsewhere.
    fn spread_out(&mut self, id: FieldId, complete: &[usize], values: Vec<Shared<f64>>) {
        let part = |(part, fitted): (usize, &Shared<f64>)| {
            let mut all = vec![fitted[0]; self.rows.len];
            complete.iter().enumerate().for_each(|(from, &row)| all[row] = values[part][from]);
            all.into()
        };
        self.rows.fields[id.0] =
            self.program.rows.fields[id.0].iter().enumerate().map(part).collect();
        let mut gaps = vec![true; self.rows.len];
        complete.iter().for_each(|&row| gaps[row] = false);
        self.gaps[id.0] = Some(gaps.into());
    }
}
