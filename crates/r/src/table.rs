//! Data frames on their way in.

use mixwell::data::{Clock, Column, Kind, Reader};
use mixwell::{Fit, Result, Table};

use crate::value::Value;

/// R's times are seconds in a double, which is good to about a microsecond.
const TICKS_A_SECOND: i64 = 1_000_000;

/// A column from its `kind`, its `cells` and any `labels`, as `encode_column` gives them.
fn column(name: &str, encoded: &Value) -> Result<Column> {
    let cells = encoded.get("cells").numbers()?;
    let present = || cells.iter().map(|&cell| Some(cell).filter(|it| it.is_finite()));
    let times = |clock, scale: f64| {
        let ticks = Vec::from_iter(present().map(|it| Some((it? * scale).round() as i64)));
        Column::from_times(name, &ticks, clock)
    };
    let coded = |kind| {
        let codes = Vec::from_iter(present().map(|it| it.map_or(u32::MAX, |code| code as u32 - 1)));
        Ok(Column::from_levels(name, kind, &encoded.get("labels").texts()?, &codes))
    };
    match encoded.get("kind").text()? {
        "factor" => coded(Kind::Categorical),
        "text" => coded(Kind::Text),
        "logical" => {
            Ok(Column::from_truths(name, &Vec::from_iter(present().map(|it| Some(it? != 0.0)))))
        }
        "date" => Ok(times(Clock::Days, 1.0)),
        "time" => Ok(times(Clock::Timestamp { per_second: TICKS_A_SECOND }, TICKS_A_SECOND as f64)),
        "number" => Ok(Column::from_numbers(name, cells)),
        _ => Ok(Column::unusable(name, cells.len())),
    }
}

fn table(columns: &Value, reader: &Reader, name: &str) -> Result<Table> {
    let columns = columns.items().iter().map(|(name, encoded)| column(name, encoded));
    Ok(reader.table(columns.collect::<Result<_>>()?, name)?)
}

/// The request's `data`, with the further tables of `data2`.
pub fn fitted(request: &Value) -> Result<Option<Table>> {
    request.optional("data", |data| {
        let main = table(data, &Reader::default(), "the data")?;
        let mut further = further(request.get("data2"))?.into_iter();
        further.try_fold(main, |main, (name, it)| Ok(main.with_companion(&name, it)?))
    })
}

/// The tables of `data2` or `newdata2`.
pub fn further(tables: &Value) -> Result<Vec<(String, Table)>> {
    let reader = Reader::default().of_companions();
    tables.items().iter().map(|(name, it)| Ok((name.clone(), table(it, &reader, name)?))).collect()
}

/// The request's `newdata`.
pub fn new_rows(request: &Value, fit: &Fit) -> Result<Option<Table>> {
    request.optional("newdata", |data| table(data, &fit.reader_of_all_columns(), "newdata"))
}

/// The other way, for a run that was made elsewhere: each column's `cells`, and any `labels`.
pub fn columns(table: &Table) -> Value {
    Value::named(table.columns().iter().map(|column| {
        let parts = match column.as_numbers() {
            Some(cells) => vec![("cells", Value::Numbers(cells.to_vec()))],
            None => {
                let cells = (0..column.len()).map(|row| column.label(row).unwrap_or_default());
                let labels = column.levels().labels().to_vec();
                vec![("cells", Value::Texts(cells.collect())), ("labels", Value::Texts(labels))]
            }
        };
        (column.name(), Value::named(parts))
    }))
}
