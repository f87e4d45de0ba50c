//! Draws as one table, a row for each, in the layout that R's `posterior` reads.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::Arc;

use mixwell_data::CsvWriter;
use mixwell_run::{Chain, Digits, Fit, Frame};
use mixwell_system::parallel;
use parquet::basic::{Repetition, Type as Physical};
use parquet::data_type::{DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::Type;

/// The columns that come before the variables. Each counts from 1.
const COUNTERS: [&str; 3] = [".chain", ".iteration", ".draw"];

/// Cells that a thread spells in one go.
const CELLS_A_JOB: usize = 1 << 15;

pub(super) fn draws_frame(fit: &Fit) -> Frame {
    let chains = fit.chains();
    let counted = (COUNTERS.iter().zip(counters(&chains)))
        .fold(Frame::new(), |frame, (name, cells)| frame.integers(*name, cells));
    (0..fit.specification().width()).fold(counted, |frame, column| {
        let cells = chains.iter().flat_map(|chain| chain.column(column)).copied();
        frame.numbers(fit.column_name(column), cells, Digits::Significant(4))
    })
}

pub(super) fn write_csv(fit: &Fit, out: &mut dyn Write) -> io::Result<()> {
    let width = fit.specification().width();
    let mut header = CsvWriter::new(&mut *out);
    header.header(flat_names(fit))?;
    header.finish()?;

    // Eight draws of a column share a cache line, so a job takes at least that many.
    let rows_a_job = (CELLS_A_JOB / (width + COUNTERS.len())).max(8);
    let (mut jobs, mut before) = (Vec::new(), 0);
    for chain in fit.chains() {
        let starts = (0..chain.len()).step_by(rows_a_job);
        jobs.extend(
            starts.map(|start| (chain, before, start..chain.len().min(start + rows_a_job))),
        );
        before += chain.len();
    }
    let threads = fit.threads_for(before * width / CELLS_A_JOB);
    for round in jobs.chunks(16 * threads) {
        let texts = parallel::map_with(
            threads,
            round,
            || vec![0.0; width],
            |values, (chain, before, rows)| {
                let mut writer = CsvWriter::new(Vec::with_capacity(rows.len() * width * 20));
                for draw in rows.clone() {
                    chain.read_draw(draw, values);
                    let counters =
                        [chain.number(), draw + 1, before + draw + 1].map(|count| count as f64);
                    counters.iter().chain(&*values).for_each(|&value| writer.number(value));
                    writer.end_row()?;
                }
                writer.finish()
            },
        );
        texts.into_iter().try_for_each(|text| out.write_all(&text?))?;
    }
    Ok(())
}

/// Writes the table of [`draws_frame`] as Parquet. Draws are as good as
/// random bits, so it is not compressed.
pub(super) fn write_parquet(fit: &Fit, out: File) -> Result<(), ParquetError> {
    let field = |(place, name): (usize, &str)| {
        let physical = if place < COUNTERS.len() { Physical::INT64 } else { Physical::DOUBLE };
        let field = Type::primitive_type_builder(name, physical);
        field.with_repetition(Repetition::REQUIRED).build().map(Arc::new)
    };
    let fields = flat_names(fit).enumerate().map(field).collect::<Result<_, _>>()?;
    let schema = Type::group_type_builder("draws").with_fields(fields).build()?;
    let properties = WriterProperties::builder()
        .set_dictionary_enabled(false)
        .set_statistics_enabled(EnabledStatistics::None)
        .build();
    let out = BufWriter::with_capacity(1 << 18, out);
    let mut file = SerializedFileWriter::new(out, Arc::new(schema), Arc::new(properties))?;
    let mut group = file.next_row_group()?;
    let chains = fit.chains();
    let (counters, mut place) = (counters(&chains), 0);
    while let Some(mut column) = group.next_column()? {
        if let Some(cells) = counters.get(place) {
            column.typed::<Int64Type>().write_batch(cells, None, None)?;
        } else {
            for chain in &chains {
                column.typed::<DoubleType>().write_batch(
                    chain.column(place - COUNTERS.len()),
                    None,
                    None,
                )?;
            }
        }
        column.close()?;
        place += 1;
    }
    group.close()?;
    file.close().map(drop)
}

fn flat_names(fit: &Fit) -> impl Iterator<Item = &str> {
    COUNTERS.into_iter().chain(fit.names().iter().chain(fit.statistics()).map(String::as_str))
}

/// The system's own error, if that is what stopped the Parquet writer.
pub(super) fn cause(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    }
}

/// The cells of the [`COUNTERS`].
fn counters(chains: &[&Chain]) -> [Vec<i64>; 3] {
    let rows = chains
        .iter()
        .flat_map(|chain| (1..=chain.len() as i64).map(|draw| (chain.number() as i64, draw)));
    let (numbers, iterations): (Vec<_>, Vec<_>) = rows.unzip();
    let draws = (1..=numbers.len() as i64).collect();
    [numbers, iterations, draws]
}
