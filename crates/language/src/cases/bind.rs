//! Reads a program's fields from a new table.

use foldhash::HashMap;
use mixwell_data::Table;
use mixwell_system::Shared;

use super::gaps::Gaps;
use super::growth::{open_dimensions, terms_in_use};
use crate::error::{ModelError, Result};
use crate::limits;
use crate::lower::Extension;
use crate::program::{BASELINE, Blanks, DimId, Field, FieldId, NO_ROW, Op, Program, Rows, TermId};

pub(super) struct Bound {
    pub extension: Extension,
    /// For each field.
    pub gaps: Vec<Gaps>,
    /// The arguments of the priors from which the new rows' own parameters are drawn.
    pub latent: Vec<TermId>,
    /// Each grouping that has met new levels, and those in the order met.
    pub new_levels: Vec<(String, Vec<String>)>,
}

struct Binder<'a> {
    program: &'a Program,
    table: &'a Table,
    /// Where each fitted row is in the table, if it has them.
    fitted: &'a [usize],
    /// Each row's place among the fitted rows and, after those, the others.
    places: Vec<usize>,
    open: Vec<bool>,
    /// Whether some blank responses may yet be drawn.
    forecasts: bool,
    /// For each dimension, the place of each label that the model has not seen.
    unseen: Vec<HashMap<String, usize>>,
    rows: Rows,
    gaps: Vec<Gaps>,
}

/// The `further` terms are read too, as far as the table has their columns.
pub(super) fn bind(
    program: &Program,
    table: &Table,
    fitted: &[usize],
    further: &[TermId],
) -> Result<Bound> {
    if let Some(line) = program.observations.iter().find(|line| !line.about.by_row) {
        let message = format!(
            "`{}` is not observed row by row, so new rows cannot be predicted",
            line.about.name
        );
        let help = "declare the process as `f[row] ~ multi_normal(…)`, and observe `f` with noise";
        return Err(ModelError::at(line.span, message).help(help));
    }
    let (in_use, fields) = (terms_in_use(program, further), program.fields.len());
    let mut binder = Binder {
        program,
        table,
        fitted,
        places: places_of(program, table, fitted),
        open: open_dimensions(program, &in_use),
        forecasts: !further.is_empty(),
        unseen: vec![HashMap::default(); program.dims.len()],
        rows: Rows { len: table.rows(), fields: vec![Vec::new(); fields] },
        gaps: vec![None; fields],
    };
    let lines =
        || program.observations.iter().flat_map(|line| line.law.terms().chain([line.value]));
    let by_row = program.reach(lines(), |term| term.shape.row);
    let spread =
        by_row.iter().map(|&id| program.term(id)).find(|term| matches!(term.op, Op::Spread(_)));
    let spread = spread.filter(|_| table.rows() > fitted.len());
    if let Some(term) = spread.filter(|_| !binder.open[DimId::ROWS.0]) {
        return Err(ModelError::at(
            term.span,
            "this exists only for the fitted rows, so new rows cannot be predicted",
        ));
    }
    let latent = if spread.is_some() { program.row_priors() } else { Vec::new() };

    for field in program.fields_read(program.predictors().chain(latent.iter().copied())) {
        binder.read(field)?;
    }
    for field in program.fields_read(lines().chain(further.iter().copied())) {
        let own = &program.fields[field.0];
        match own.allows_blanks() || own.columns().iter().all(|name| table.get(name).is_some()) {
            true => binder.read(field)?,
            false => binder.spread_out(field, &[], Vec::new()),
        }
    }
    binder.read_group_predictors()?;

    let Binder { mut unseen, rows, gaps, places, .. } = binder;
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
    let in_order = |(dim, new): (&crate::program::Dim, HashMap<String, usize>)| {
        let mut labels: Vec<_> = new.into_iter().collect();
        labels.sort_unstable_by_key(|label| label.1);
        (dim.name.clone(), labels.into_iter().map(|label| label.0).collect())
    };
    // A blank cell is no level that the user wrote, so it cannot be a slip.
    for field in &program.fields {
        if let Field::Gaps(_, dim) = field {
            unseen[dim.0].clear();
        }
    }
    program.processes().iter().for_each(|(dim, _)| unseen[dim.0].clear());
    let grown = program.dims.iter().zip(unseen).filter(|(_, new)| !new.is_empty());
    let new_levels = grown.map(in_order).collect();
    Ok(Bound {
        extension: Extension { rows, before: 0, places, lens, cells },
        gaps,
        latent,
        new_levels,
    })
}

fn places_of(program: &Program, table: &Table, fitted: &[usize]) -> Vec<usize> {
    let mut places: Vec<usize> = (program.rows.len..).take(table.rows()).collect();
    fitted.iter().enumerate().for_each(|(place, &row)| places[row] = place);
    places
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
                let own = &self.program.fields[field.0];
                for name in own.columns().into_iter().filter(|_| !own.allows_blanks()) {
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
        let mut table = match field.allows_blanks() {
            true => self.table.select(None::<&str>)?,
            false => self.table.select(field.columns())?,
        };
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
            Field::Blanks(name, how) => vec![how.read(self.table, name)?],
            Field::Gaps(name, dim) => vec![self.new_gaps(id, name, *dim)?],
            Field::Earlier(sequence, link) => {
                let in_table = |&row: &f64| {
                    complete
                        .as_ref()
                        .filter(|_| row != NO_ROW)
                        .map_or(row, |it| it[row as usize] as f64)
                };
                vec![
                    sequence
                        .earlier(&[&table], *link)
                        .map_err(unplaced)?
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
        if matches!(field, Field::Earlier(..)) && !self.fitted.is_empty() {
            self.relink(id);
        }
        Ok(())
    }

    /// A new level for each new row in which a column is blank.
    fn new_gaps(&mut self, id: FieldId, name: &str, dim: DimId) -> Result<Shared<f64>> {
        let (unseen, known) = (&mut self.unseen[dim.0], self.program.dim(dim).len);
        let (mut codes, mut lacking) = (Vec::new(), Vec::new());
        for (row, &mark) in Blanks::Marks.read(self.table, name)?.iter().enumerate() {
            let next = known + unseen.len();
            lacking.push(false);
            codes.push(match self.program.rows.fields[id.0][0].get(self.places[row]) {
                Some(&fitted) => fitted,
                None if mark == 0.0 => BASELINE,
                None if self.open[dim.0] => *unseen.entry(row.to_string()).or_insert(next) as f64,
                None if self.forecasts => {
                    lacking[row] = true;
                    BASELINE
                }
                None => {
                    let problem =
                        "the cell is blank, and the model has no prior from which to draw it alone";
                    return Err(self.table.column(name)?.error(row, problem).into());
                }
            });
        }
        self.gaps[id.0] = lacking.contains(&true).then(|| lacking.into());
        Ok(codes.into())
    }

    /// Links the fitted rows as the fit did, past any row that was dropped. A recurrence cannot
    /// branch, so under one a dropped row stands alone.
    fn relink(&mut self, id: FieldId) {
        let program = self.program;
        let is_this = |term: TermId| matches!(program.term(term).op, Op::Field(own) if own == id);
        let mut links = self.rows.fields[id.0][0].to_vec();
        if program.terms.iter().any(|it| it.op.chain().is_some_and(is_this)) {
            links.fill(NO_ROW);
        }
        for (&row, &link) in self.fitted.iter().zip(program.rows.fields[id.0][0].iter()) {
            links[row] = if link == NO_ROW { link } else { self.fitted[link as usize] as f64 };
        }
        self.rows.fields[id.0] = vec![links.into()];
    }

    /// Sets a field from its values in the `complete` rows. The first fitted row stands in elsewhere.
    fn spread_out(&mut self, id: FieldId, complete: &[usize], values: Vec<Shared<f64>>) {
        let part = |(part, fitted): (usize, &Shared<f64>)| {
            let is_link = matches!(self.program.fields[id.0], Field::Earlier(..));
            let mut all = vec![if is_link { NO_ROW } else { fitted[0] }; self.rows.len];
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
