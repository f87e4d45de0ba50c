//! Averages predictions over a population, with some columns set, a block of rows at a time.

use std::ops::Range;

use mixwell_data::{Column, Table};
use mixwell_language::listed;
use mixwell_run::{Error, Result, Warning, memory};
use rand::RngExt;

use super::Axis;
use super::population::Population;
use crate::prediction::{Block, Groups, Predictor, Question, Series, stream};

/// About the most cells in a table of copies of the population.
const MOST_CELLS: usize = 2_000_000;
/// Sets of new groups in each draw. The posterior's spread is at least that of one set's mean, so
/// this many widen an interval by at most 3%.
const NEW_SETS: usize = 16;
/// The half-width of a central difference, as a share of the column's range. A process is
/// drawn with a little noise at each point, so it needs a wider one.
const STEP: f64 = 1e-5;
const LATENT_STEP: f64 = 0.02;

/// One combination of values.
#[derive(Clone, Copy)]
pub(super) struct Cell<'a> {
    /// The column to take the slope along, with the ends of its range.
    pub slope: Option<&'a Axis>,
    /// A place along each of the axes that are set.
    pub places: &'a [usize],
}

pub(super) struct Averager<'a> {
    pub predictor: Predictor<'a>,
    pub question: &'a Question,
    pub population: &'a Population,
    pub set: &'a [Axis],
    pub series: &'a [Series<'a>],
}

/// Copies of the population, and what each of their rows adds to.
struct Batch {
    table: Table,
    /// For each copy, its cell.
    cells: Vec<usize>,
    /// What each row's prediction is multiplied by, besides its weight.
    factors: Vec<f64>,
}

/// What some rows add to one cell and stratum: their weight, and each series' draws.
struct Sum {
    line: usize,
    weight: f64,
    draws: Vec<f64>,
}

impl Averager<'_> {
    /// The draws for each cell, stratum and series, with the last changing fastest.
    pub fn run(&self, cells: &[Cell]) -> Result<(Vec<Vec<f64>>, Vec<Warning>)> {
        let Population { table, strata, is_whole, counts, weights, .. } = self.population;
        let (draws, series) = (self.predictor.draw_count(), self.series.len());
        // A slope takes two copies, one on each side.
        let sides: &[f64] = if cells[0].slope.is_some() { &[-1.0, 1.0] } else { &[0.0] };
        let copies = Vec::from_iter(
            (0..cells.len()).flat_map(|cell| sides.iter().map(move |&side| (cell, side))),
        );
        let size = table.rows() * (table.columns().len() + self.set.len());
        // Copies that are evaluated apart share their random numbers, so each row's unknowns cancel in
        // a contrast. It also keeps a process from being drawn at every point of every copy at once.
        let inputs = self.question.model.process_inputs();
        let is_set = |name: &&str| self.set.iter().any(|axis| axis.name == *name);
        let is_apart = *is_whole
            || self.population.has_unknowns
            || (sides.len() == 1 && inputs.iter().any(is_set) && !inputs.iter().all(is_set));
        let at_once =
            if is_apart { 1 } else { (MOST_CELLS / size).max(1).next_multiple_of(sides.len()) };
        let is_new = self.question.groups == Groups::New && !self.question.effects.is_empty();

        let lines = cells.len() * strata.len();
        let mut totals = vec![0.0; lines];
        let mut sums =
            (0..lines * series).map(|_| memory::zeros(draws)).collect::<Result<Vec<_>>>()?;
        let mut warnings = Vec::new();
        for (place, copies) in copies.chunks(at_once).enumerate() {
            let batch = self.batch(cells, copies)?;
            let mut predictor = self.predictor.asking(self.question, Some(&batch.table));
            predictor.again = self.population.is_fitted && *is_whole;
            if place == 0 {
                let cases = predictor.cases()?;
                let first = self.question.model.observed()[0].first_row;
                let lacking = (first..table.rows())
                    .filter(|&row| weights[row] > 0.0 && !cases.can_predict(row));
                let lacking: usize = lacking.map(|row| counts[row]).sum();
                warnings = self.question.new_levels(&cases);
                warnings.extend((lacking > 0).then_some(Warning::Skipped(lacking)));
            }
            for set in 0..if is_new { NEW_SETS } else { 1 } {
                let seed = stream(predictor.seed, b"new sets", set).random();
                for part in predictor
                    .seed(Some(seed))
                    .each_block(0, |block, _| Ok(self.sum(&batch, block)))?
                {
                    totals[part.line] += part.weight;
                    for (sums, more) in
                        sums[part.line * series..].iter_mut().zip(part.draws.chunks(draws))
                    {
                        sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
                    }
                }
            }
        }
        if totals.iter().all(|&total| total == 0.0) {
            return Err(Error::invalid(format!(
                "no row of {} has every predictor",
                table.source()
            )));
        }
        for (sums, total) in sums.chunks_mut(series).zip(totals) {
            sums.iter_mut().flatten().for_each(|sum| *sum *= sides.len() as f64 / total);
        }
        Ok((sums, warnings))
    }

    fn batch(&self, cells: &[Cell], copies: &[(usize, f64)]) -> Result<Batch> {
        let rows = self.population.table.rows();
        let mut table =
            self.population.table.take_rows(&Vec::from_iter(0..rows).repeat(copies.len()));
        for (place, axis) in self.set.iter().enumerate() {
            let each = |&(cell, _): &(usize, f64)| {
                std::iter::repeat_n(cells[cell].places[place] as u32, rows)
            };
            table =
                table.with_column(axis.column(&Vec::from_iter(copies.iter().flat_map(each))))?;
        }
        if !self.set.is_empty() {
            // A value that a term cannot take is then not blamed on the file.
            let names = listed(self.set.iter().map(|axis| &axis.name));
            let source = format!("{} with {names} set", table.source());
            table = table.named(&source);
        }
        let mut factors = vec![1.0; table.rows()];
        let inputs = self.question.model.process_inputs();
        let name = |copy: &(usize, f64)| cells[copy.0].slope.map(|axis| &axis.name);
        let mut start = 0;
        for run in copies.chunk_by(|a, b| name(a) == name(b)) {
            let Some(Axis { name, numbers: Some(ends), .. }) = cells[run[0].0].slope else { break };
            let (low, high) = (ends[0], ends[ends.len() - 1]);
            let is_latent = inputs.contains(&name.as_str());
            let width = if high > low { high - low } else { low.abs().max(1.0) };
            let mut values = table.column(name)?.numbers()?.to_vec();
            for (row, side) in
                (start..).zip(run.iter().flat_map(|copy| std::iter::repeat_n(copy.1, rows)))
            {
                // A skewed column under a logarithm changes on the scale of its own value.
                let x = values[row];
                let scale = if low > 0.0 && x > 0.0 && !is_latent { width.min(x) } else { width };
                let step = scale * if is_latent { LATENT_STEP } else { STEP };
                // Outside the fitted range, a term may have no value.
                let is_inside = high > low && (low..=high).contains(&x);
                let [below, above] =
                    [x - step, x + step].map(|it| if is_inside { it.clamp(low, high) } else { it });
                (values[row], factors[row]) =
                    (if side < 0.0 { below } else { above }, side / (above - below));
            }
            table = table.with_column(Column::from_numbers(name, values))?;
            start += run.len() * rows;
        }
        Ok(Batch { table, cells: copies.iter().map(|copy| copy.0).collect(), factors })
    }

    fn sum(&self, batch: &Batch, block: &Block) -> Vec<Sum> {
        let Population { weights, stratum, strata, .. } = self.population;
        let (rows, draws) = (weights.len(), self.predictor.draw_count());
        let (mut sums, mut factors): (Vec<Sum>, _) = (Vec::new(), Vec::new());
        // Runs of rows that add to one sum.
        let mut runs: Vec<(Range<usize>, usize)> = Vec::new();
        for (own, row) in block.rows.clone().enumerate() {
            let weight = weights[row % rows];
            factors.push(weight * batch.factors[row]);
            // A blank has no value to take a slope at.
            if weight == 0.0 || batch.factors[row].is_nan() || !block.can_predict(own) {
                continue;
            }
            let line = batch.cells[row / rows] * strata.len() + stratum[row % rows];
            let place = sums.iter().rposition(|sum| sum.line == line).unwrap_or_else(|| {
                sums.push(Sum { line, weight: 0.0, draws: vec![0.0; self.series.len() * draws] });
                sums.len() - 1
            });
            sums[place].weight += weight;
            match runs.last_mut() {
                Some((run, last)) if *last == place && run.end == own => run.end += 1,
                _ => runs.push((own..own + 1, place)),
            }
        }
        let (runs, places): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
        block.each_total(self.series, &runs, &factors, |draw, series, run, total| {
            sums[places[run]].draws[series * draws + draw] += total;
        });
        sums
    }
}
