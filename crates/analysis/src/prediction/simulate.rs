//! Whole data sets, each from one draw of the parameters.

use std::io::{self, Write};
use std::ops::Range;

use mixwell_data::{Column, CsvWriter, Levels, Table};
use mixwell_graph::{Graph, Plan};
use mixwell_language::distributions::Sampler;
use mixwell_language::{Cases, Model, Observed, Response};
use mixwell_run::{Error, Result, Warning};

use super::Predictor;
use super::blocks::stream;

/// Makes data sets: the given rows, with everything that the model observes drawn afresh.
/// Censoring and weights describe the data that were collected, and are not applied.
pub struct Simulator<'a> {
    predictor: Predictor<'a>,
    model: &'a Model,
    table: Table,
    /// The columns to leave out.
    stale: Vec<String>,
    planned: Planned<'a>,
}

/// The distributions of a table's rows, ready to be evaluated.
struct Planned<'a> {
    cases: Cases<'a>,
    plan: Plan,
    /// For each observed line, what draws it and the outputs that that needs.
    lines: Vec<(Sampler, Range<usize>)>,
}

impl<'a> Planned<'a> {
    fn new(cases: Cases<'a>) -> Self {
        let graph = Graph::new();
        let (mut outputs, mut lines) = (Vec::new(), Vec::new());
        for line in cases.lower(&graph, 0..cases.rows()) {
            let (sampler, arguments) = line.law.sampler();
            lines.push((sampler, outputs.len()..outputs.len() + arguments.len()));
            outputs.extend(arguments);
        }
        Self { plan: Plan::new(&graph, &outputs), cases, lines }
    }
}

impl<'a> Predictor<'a> {
    /// Prepares to simulate a data set from each of the [draws in use](Self::draws).
    pub fn simulator(self) -> Result<Simulator<'a>> {
        self.fit.require_draws()?;
        let model = self.fit.model()?;
        let table = self.new.or(model.table()).filter(|_| !model.observed().is_empty());
        let table = table.ok_or_else(|| {
            Error::invalid("the model observes no column, so it has none to simulate")
        })?;
        let table = with_responses(model, table)?;
        let planned = Planned::new(model.cases(self.new.and(Some(&table)))?);
        let stale = [stale_columns(model, &planned.cases), vec![".draw".into()]].concat();
        Ok(Simulator { predictor: self, model, table, stale, planned })
    }
}

/// `table`, with any response that it lacks if one line reads what another draws. The first pass
/// needs some value there, and later ones replace it.
fn with_responses(model: &Model, table: &Table) -> Result<Table> {
    let (lines, mut table) = (model.observed(), table.clone());
    if lines.len() > 1 && lines.iter().any(|line| line.autoregressive && !line.lagged) {
        for name in lines.iter().filter_map(|line| line.column.as_deref()) {
            if let (None, Some(fitted)) = (table.get(name), model.table()) {
                let column = fitted.column(name)?;
                let row = (0..column.len()).find(|&row| !column.is_missing(row)).unwrap_or(0);
                let repeated = fitted.select([name])?.take_rows(&vec![row; table.rows()]);
                table = table.with_column(repeated.column(name)?.clone())?;
            }
        }
    }
    Ok(table)
}

/// The columns that would contradict simulated values, as a censoring flag would, or `y` beside a
/// new `log(y)`: those needed to score a row, but neither to predict it nor drawn themselves.
fn stale_columns(model: &Model, cases: &Cases) -> Vec<String> {
    let (Some(table), lines, predictors) = (model.table(), model.observed(), cases.predictors())
    else {
        return Vec::new();
    };
    let targets = super::targets_of(model);
    let is_drawn = |name: &str| targets.iter().any(|target| target.is_called(name));
    let is_scored_with = |name: &str| {
        let without = table.select(table.names().filter(|own| *own != name)).ok();
        let cases = without.and_then(|without| model.cases(Some(&without)).ok());
        cases.is_some_and(|cases| {
            (0..lines.len()).any(|line| !cases.can_score(line, table.rows() - 1))
        })
    };
    let others = table.names().filter(|name| !predictors.contains(name) && !is_drawn(name));
    others.filter(|name| is_scored_with(name)).map(String::from).collect()
}

impl Simulator<'_> {
    /// The number of data sets.
    pub fn count(&self) -> usize {
        self.predictor.draw_count()
    }

    /// Says so if there are fewer data sets than were asked for, or if some groups are new.
    pub fn warnings(&self) -> Vec<Warning> {
        let is_short = self.predictor.most_draws.is_some_and(|asked| self.count() < asked);
        let few = is_short.then(|| Warning::FewDraws(self.count()));
        few.into_iter().chain(super::estimand::new_levels(&self.planned.cases)).collect()
    }

    /// One data set, whose first column `.draw` numbers it from 1.
    pub fn table(&self, index: usize) -> Result<Table> {
        let fit = self.predictor.fit;
        let mut draw = vec![0.0; fit.names().len()];
        let chains = fit.chains();
        let (chain, place) = self.predictor.locate(chains.len(), fit.draws_per_chain(), index);
        chains[chain].read_draw(place, &mut draw);
        let mut table = self.pass(&self.planned, index, &draw)?;
        // Where an observation depends on earlier ones, draw again from the last pass's values with
        // the same random numbers. Each pass settles one more at least, and usually a great many.
        for _ in 0..self.passes() {
            let cases = match self.predictor.new {
                Some(_) => self.planned.cases.with_values(&table)?,
                None => self.model.cases_again(&table)?,
            };
            let next = self.pass(&Planned::new(cases), index, &draw)?;
            if std::mem::replace(&mut table, next) == table {
                break;
            }
        }
        let number = Column::from_numbers(".draw", vec![(index + 1) as f64; table.rows()]);
        let others = table
            .columns()
            .iter()
            .filter(|column| !self.stale.iter().any(|name| name == column.name()))
            .cloned();
        Ok(Table::from_columns([number].into_iter().chain(others).collect())?)
    }

    /// The most further passes that a data set can need.
    fn passes(&self) -> usize {
        let lines = self.model.observed();
        match lines.iter().any(|line| line.lagged) {
            true => lines.len() * self.table.rows(),
            false if lines.len() == 1 => 0,
            // The first pass may spend random numbers on blanks, which later ones find filled.
            false => match lines.iter().filter(|line| line.autoregressive).count() {
                0 => 0,
                count => count + 1,
            },
        }
    }

    fn pass(&self, planned: &Planned, index: usize, draw: &[f64]) -> Result<Table> {
        let mut rng = stream(self.predictor.seed, b"data set", index);
        let (mut inputs, mut evaluator) = (Vec::new(), planned.plan.evaluator());
        planned.cases.fill_inputs(draw, &mut rng, &mut inputs);
        evaluator.run(&inputs);
        let (mut table, rows) = (self.table.clone(), self.table.rows());
        for (line, (sampler, outputs)) in planned.lines.iter().enumerate() {
            let observed = &self.model.observed()[line];
            let arguments: Vec<&[f64]> =
                outputs.clone().map(|output| evaluator.output(output)).collect();
            let width = match observed.response {
                Response::Vector(width) if observed.by_row => width,
                _ => 1,
            };
            let mut values = vec![0.0; rows * width];
            if observed.lagged && width == 1 {
                // A stream for each row, so that one row's changing does not disturb the next's.
                let seed = rand::Rng::next_u64(&mut rng);
                for (row, value) in values.chunks_exact_mut(1).enumerate() {
                    let own: Vec<&[f64]> =
                        arguments.iter().map(|all| &all[row % all.len()..][..1]).collect();
                    sampler.draw(&own, &mut stream(seed, b"each row", row), value);
                }
            } else {
                sampler.draw(&arguments, &mut rng.clone(), &mut values);
                rng.jump();
            }
            for (_, row) in values
                .chunks_exact_mut(width)
                .enumerate()
                .filter(|(row, _)| !planned.cases.can_predict(*row) || self.stays_blank(line, *row))
            {
                row.fill(f64::NAN);
            }
            for element in 0..width {
                let values = values.iter().skip(element).step_by(width).copied().collect();
                table =
                    table.with_column(self.column(line, (width > 1).then_some(element), values))?;
            }
        }
        Ok(table)
    }

    /// Whether the fit skipped this row of a line. Other lines then read the unknown in its place.
    fn stays_blank(&self, line: usize, row: usize) -> bool {
        self.predictor.new.is_none() && !self.planned.cases.can_score(line, row)
    }

    /// Whether the only observed line has its own column, in the same row, among its arguments.
    fn reads_itself(&self, observed: &Observed) -> bool {
        observed.autoregressive && !observed.lagged && self.model.observed().len() == 1
    }

    fn column(&self, line: usize, element: Option<usize>, mut values: Vec<f64>) -> Column {
        let observed = &self.model.observed()[line];
        let name = match element {
            Some(element) => self.model.elements(line).map_or_else(
                || format!("{}[{}]", observed.name, element + 1),
                |labels| labels[element].clone(),
            ),
            // The successes in `cbind(s, f)` also count towards the trials, so they must stay.
            None if self.reads_itself(observed) => format!("{}.simulated", observed.name),
            None => observed.column.clone().unwrap_or_else(|| observed.name.clone()),
        };
        // Rows that only serve as lags keep their values.
        let given = self.table.get(&name);
        let lags = 0..observed.first_row.min(values.len());
        let lags = lags.filter(|&row| !self.planned.cases.can_predict(row));
        let Response::Classes(labels) = &observed.response else {
            let given = given.and_then(|given| given.numbers().ok());
            lags.for_each(|row| values[row] = given.as_ref().map_or(f64::NAN, |given| given[row]));
            return Column::from_numbers(name, values);
        };
        let mut codes: Vec<u32> = values
            .iter()
            .map(|&code| if code.is_nan() { Levels::MISSING } else { code as u32 })
            .collect();
        let index = mixwell_data::LabelIndex::new(labels);
        lags.for_each(|row| {
            codes[row] =
                given.and_then(|given| index.find(&given.label(row)?)).unwrap_or(Levels::MISSING)
        });
        let kind = given.map_or(mixwell_data::Kind::Categorical, Column::kind);
        Column::from_levels(name, kind, labels, &codes)
    }

    /// Writes every data set as one CSV table, holding one set at a time.
    pub fn write_csv(&self, sink: impl Write) -> io::Result<()> {
        let mut writer = CsvWriter::new(sink);
        for index in 0..self.count() {
            let table = self.table(index).map_err(io::Error::other)?;
            if index == 0 {
                writer.header(table.names())?;
            }
            writer.rows(&table)?;
        }
        writer.finish().map(drop)
    }
}
