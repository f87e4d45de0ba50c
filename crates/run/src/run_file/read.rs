//! Opening a run. Every record is checked, and no size is believed that the file cannot back.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, bytes_of_mut, cast_slice_mut, pod_read_unaligned};
use mixwell_data::{Column, Edition, Rules, Table};
use mixwell_system::parallel;
use serde::de::DeserializeOwned;

use super::{
    BatchHead, CHECKPOINT, COLUMN, CheckpointHead, DRAWS, Data, GOAL, HEADER, Header, PATCH,
    migrate, patch,
};
use crate::fit::{Chain, Checkpoint, Fit, Goal};
use crate::options::{MAX_CHAIN_NUMBER, MAX_CHAINS, MAX_COLUMNS};
use crate::records::{Reader, Record};
use crate::{Error, Result, memory};

/// Bytes of draws that are worth a thread.
const BYTES_PER_THREAD: usize = 1 << 21;

/// The batches of one chain, found but not yet read.
#[derive(Default)]
struct Batches {
    records: Vec<(Record, usize, usize)>,
    len: usize,
}

impl Fit {
    /// Opens a run's file. If the run is still going, this gives the draws so far.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut fit = Self::read(Reader::open(path)?)?;
        fit.path = Some(path.to_owned());
        Ok(fit)
    }

    /// Reads the bytes of a run's file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::read(Reader::from_bytes(bytes)?)
    }

    #[doc(hidden)]
    pub fn read(mut reader: Reader) -> Result<Self> {
        let records = reader.records().to_vec();
        let mut records = records.into_iter();
        let first = records.next().ok_or_else(|| cut_short(&reader))?;
        if first.tag != HEADER {
            return Err(Error::invalid(format!(
                "{} does not start with a run's header; in Rust, `mixwell::open` reads every kind \
                 of file that mixwell writes",
                reader.path().display()
            )));
        }
        let mut header: Header = read_json(&mut reader, first)?;
        check_header(&header).map_err(|fault| reader.damaged(first, fault))?;
        if header.edition.is_none() {
            migrate::from_first_edition(&mut header.specification);
        }
        let table =
            header.data.map(|data| read_table(&mut reader, &mut records, data)).transpose()?;
        let width = header.specification.width();
        let chains = header.chains.iter().map(|&identity| Chain::identified(identity, width));
        let mut fit = Self::from_draws(header.specification, table, chains.collect());
        (fit.goal, fit.torn) = (header.goal, reader.is_torn());

        let mut batches: Vec<Batches> = fit.chains.iter().map(|_| Batches::default()).collect();
        let mut patches = vec![None; fit.chains.len()];
        for record in records {
            match record.tag {
                DRAWS => find_batch(&mut reader, record, width, &mut batches)?,
                CHECKPOINT | PATCH => {
                    let (place, mut checkpoint) = read_checkpoint(&mut reader, record)?;
                    if batches.get(place).is_none_or(|found| checkpoint.draws > found.len) {
                        return Err(reader.damaged(record, "a state is ahead of its chain's draws"));
                    }
                    let chain = &mut fit.chains[place];
                    // A patch is set aside, and its base stays in place, until it proves the last.
                    patches[place] = (record.tag == PATCH).then(|| {
                        let base = chain.checkpoint.take().unwrap_or_default().state;
                        (record, std::mem::replace(&mut checkpoint.state, base))
                    });
                    chain.checkpoint = Some(checkpoint);
                }
                GOAL => {
                    let goal: Goal = read_json(&mut reader, record)?;
                    if goal.retunes != fit.goal.retunes {
                        batches.iter_mut().for_each(|found| found.len = 0);
                        fit.chains.iter_mut().for_each(Chain::discard_draws);
                    }
                    fit.goal = goal;
                }
                // A later release's record: checked, and passed over.
                _ => drop(reader.read(record)?),
            }
        }
        for (chain, patch) in fit.chains.iter_mut().zip(patches) {
            if let (Some(checkpoint), Some((record, patch))) = (&mut chain.checkpoint, patch) {
                checkpoint.state = patch::apply(&checkpoint.state, &patch).ok_or_else(|| {
                    reader.damaged(record, "a patch does not fit its chain's state")
                })?;
            }
        }
        read_batches(reader, &mut fit.chains, batches)?;
        Ok(fit)
    }
}

fn cut_short(reader: &Reader) -> Error {
    let path = reader.path().display();
    Error::invalid(format!("{path} ends inside its header, before any draws; sample again"))
}

fn read_json<T: DeserializeOwned>(reader: &mut Reader, record: Record) -> Result<T> {
    serde_json::from_slice(&reader.read(record)?).map_err(|fault| reader.damaged(record, fault))
}

fn check_header(header: &Header) -> Result<(), String> {
    header.specification.options.check().map_err(|error| error.to_string())?;
    let numbered = |number| (1..=MAX_CHAIN_NUMBER).contains(&number);
    if header.chains.len() > MAX_CHAINS || !header.chains.iter().all(|chain| numbered(chain.stream))
    {
        return Err("the chains are past the limits".into());
    }
    if !(1..=MAX_COLUMNS).contains(&header.specification.width()) {
        return Err("the number of variables is past the limits".into());
    }
    Ok(())
}

fn read_table(
    reader: &mut Reader,
    records: &mut impl Iterator<Item = Record>,
    data: Data,
) -> Result<Table> {
    let mut columns = Vec::new();
    for column in data.columns {
        let record = records.next().ok_or_else(|| cut_short(reader))?;
        columns.push(match column.levels {
            None => Column::from_numbers(column.name, read_cells::<f64>(reader, record)?),
            Some((kind, labels)) => {
                Column::from_levels(column.name, kind, &labels, &read_cells(reader, record)?)
            }
        });
    }
    let rules = data.rules.unwrap_or(Rules { edition: Edition::First, ..Rules::default() });
    let mut table = Table::from_columns(columns)?.named(&data.source).with_rules(rules);
    if !data.rows.is_empty() {
        table = table.with_row_numbers(&data.rows);
    }
    for (name, companion) in data.companions {
        table = table.with_companion(&name, read_table(reader, records, companion)?)?;
    }
    Ok(table)
}

fn read_cells<T: Pod>(reader: &mut Reader, record: Record) -> Result<Vec<T>> {
    if record.tag != COLUMN || !record.len.is_multiple_of(size_of::<T>()) {
        return Err(reader.damaged(record, "a column of the data is missing"));
    }
    let mut cells = memory::zeros(record.len / size_of::<T>())?;
    reader.read_into(record, cast_slice_mut(&mut cells[..]))?;
    Ok(cells)
}

fn read_checkpoint(reader: &mut Reader, record: Record) -> Result<(usize, Checkpoint)> {
    let payload = reader.read(record)?;
    let parse = || {
        let (head, rest) = payload.split_at_checked(size_of::<CheckpointHead>())?;
        let [place, json_len]: CheckpointHead = pod_read_unaligned(head);
        let (json, state) = rest.split_at_checked(json_len as usize)?;
        let checkpoint = Checkpoint { state: state.to_vec(), ..serde_json::from_slice(json).ok()? };
        Some((place as usize, checkpoint))
    };
    parse().ok_or_else(|| reader.damaged(record, "a chain's state makes no sense"))
}

/// Notes a batch, which must join on to its chain's draws or go over their end again.
fn find_batch(
    reader: &mut Reader,
    record: Record,
    width: usize,
    chains: &mut [Batches],
) -> Result<()> {
    let mut head = BatchHead::default();
    reader.peek(record, bytes_of_mut(&mut head))?;
    let [place, first, count] = head.map(|word| word as usize);
    let size = count.checked_mul(width * size_of::<f64>());
    let fits = count > 0 && size == Some(record.len - size_of::<BatchHead>());
    match chains.get_mut(place) {
        Some(chain) if fits && first <= chain.len => {
            chain.records.push((record, first, count));
            chain.len = chain.len.max(first + count);
            Ok(())
        }
        _ => Err(reader.damaged(record, "a batch of draws does not fit its chain")),
    }
}

/// One thread reads at a time, while the others fault in and fill their chains' memory.
fn read_batches(reader: Reader, chains: &mut [Chain], batches: Vec<Batches>) -> Result<()> {
    let bytes: usize = batches.iter().flat_map(|found| &found.records).map(|(r, ..)| r.len).sum();
    let threads = parallel::threads_for(bytes / BYTES_PER_THREAD);
    let reader = Mutex::new(reader);
    let fill = |buffer: &mut Vec<f64>, (chain, found): (&mut Chain, Batches)| {
        let ends = found.records.iter().map(|(_, first, count)| first + count);
        chain.reserve(ends.max().unwrap_or(0))?;
        for (record, first, count) in found.records {
            let words = record.len / size_of::<f64>();
            if buffer.len() < words {
                *buffer = memory::zeros(words)?;
            }
            let payload = cast_slice_mut(&mut buffer[..words]);
            reader.lock().unwrap_or_else(PoisonError::into_inner).read_into(record, payload)?;
            chain.splice(first, count, &buffer[BatchHead::default().len()..words]);
        }
        chain.truncate(found.len);
        Ok(())
    };
    parallel::map_with(threads, chains.iter_mut().zip(batches), Vec::new, fill)
        .into_iter()
        .collect()
}
