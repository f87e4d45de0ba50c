//! Writing a run: all at once, or a piece at a time as it is sampled.

use std::io::{self, Write};

use bytemuck::{bytes_of, cast_slice};
use mixwell_data::{Column, Table};
use mixwell_system::memory::Buffer;

use super::{
    BatchHead, CHECKPOINT, COLUMN, CheckpointHead, DRAWS, Data, DataColumn, GOAL, HEADER, Header,
    PATCH,
};
use crate::fit::{Chain, Fit, Goal};
use crate::records::{write_preamble, write_record};
use crate::{Output, Result};

/// The most values in a batch, which bounds the reader's buffer.
const BATCH_VALUES: usize = 1 << 17;
/// The fewest draws in a full batch, so that a wide run is not read back a cache line at a time.
const BATCH_DRAWS: usize = 32;

impl Fit {
    /// Writes the run to a file, from which it can be opened or resumed.
    pub fn save(&mut self, output: Output) -> Result<()> {
        self.path = Some(output.write(|out| self.write_whole(out))?);
        Ok(())
    }

    /// The bytes of the run's file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Buffer::default();
        self.write_whole(&mut bytes).expect("memory takes any write");
        bytes.0
    }

    fn write_whole(&self, out: &mut dyn Write) -> io::Result<()> {
        write_preamble(out)?;
        write_run(out, self)
    }
}

/// All the records of a run as it stands.
pub fn write_run(out: &mut dyn Write, fit: &Fit) -> io::Result<()> {
    write_header(out, fit)?;
    for (place, chain) in fit.chains.iter().enumerate() {
        write_draws(out, place, chain, 0)?;
        write_checkpoint(out, place, chain, None)?;
    }
    if fit.goal.finished { write_goal(out, fit.goal) } else { Ok(()) }
}

/// Everything that comes before the draws.
fn write_header(out: &mut dyn Write, fit: &Fit) -> io::Result<()> {
    let companions = fit.table().into_iter().flat_map(Table::companions).map(|(_, table)| table);
    let mut columns = fit.table().into_iter().chain(companions).flat_map(Table::columns);
    let header = Header {
        mixwell: env!("CARGO_PKG_VERSION").into(),
        edition: Some(mixwell_language::edition::CURRENT),
        specification: fit.specification(),
        chains: fit.chains.iter().map(|chain| chain.identity).collect(),
        // Only the last record may say that the run is finished, or a cut file would.
        goal: Goal { finished: false, passed: false, ..fit.goal },
        data: fit.table().map(describe_table),
    };
    write_record(out, HEADER, &[&serde_json::to_vec(&header)?])?;
    columns.try_for_each(|column| match column.as_numbers() {
        Some(numbers) => write_record(out, COLUMN, &[cast_slice(numbers)]),
        None => write_record(out, COLUMN, &[cast_slice(column.levels().codes())]),
    })
}

fn describe_table(table: &Table) -> Data {
    let numbers = (0..table.rows()).map(|row| table.row_number(row) as u32);
    let is_whole = numbers.clone().eq(1..=table.rows() as u32);
    Data {
        source: table.source().into(),
        columns: table.columns().iter().map(describe).collect(),
        rules: Some(table.rules().clone()),
        rows: if is_whole { Vec::new() } else { numbers.collect() },
        companions: table
            .companions()
            .map(|(name, it)| (name.into(), describe_table(it)))
            .collect(),
    }
}

fn describe(column: &Column) -> DataColumn {
    let levels =
        column.as_numbers().is_none().then(|| (column.kind(), column.levels().labels().to_vec()));
    DataColumn { name: column.name().into(), levels }
}

pub fn write_goal(out: &mut dyn Write, goal: Goal) -> io::Result<()> {
    write_record(out, GOAL, &[&serde_json::to_vec(&goal)?])
}

/// The draws of the chain at `place`, past the first `from`.
pub fn write_draws(
    out: &mut dyn Write,
    place: usize,
    chain: &Chain,
    from: usize,
) -> io::Result<()> {
    let batch = (BATCH_VALUES / chain.width().max(1)).max(BATCH_DRAWS);
    for first in (from..chain.len()).step_by(batch) {
        let count = batch.min(chain.len() - first);
        let head: BatchHead = [place, first, count].map(|word| word as u64);
        let columns = (0..chain.width()).map(|at| cast_slice(&chain.column(at)[first..][..count]));
        let parts: Vec<&[u8]> = std::iter::once(bytes_of(&head)).chain(columns).collect();
        write_record(out, DRAWS, &parts)?;
    }
    Ok(())
}

/// The chain's state: whole, or as `patch` gives it.
pub fn write_checkpoint(
    out: &mut dyn Write,
    place: usize,
    chain: &Chain,
    patch: Option<&[u8]>,
) -> io::Result<()> {
    let Some(checkpoint) = &chain.checkpoint else { return Ok(()) };
    let json = serde_json::to_vec(checkpoint)?;
    let head: CheckpointHead = [place as u64, json.len() as u64];
    let (tag, state) = patch.map_or((CHECKPOINT, &checkpoint.state[..]), |patch| (PATCH, patch));
    write_record(out, tag, &[bytes_of(&head), &json, state])
}
