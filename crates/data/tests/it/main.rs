//! Tables, and the files that they are read from and written to.

mod formats;
mod meaning;
mod tables;
mod text;

use mixwell_data::Table;

#[track_caller]
fn read(text: impl AsRef<[u8]>) -> Table {
    Table::parse(text.as_ref(), "t.csv").unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
fn refusal(text: impl AsRef<[u8]>) -> String {
    Table::parse(text.as_ref(), "t.csv").expect_err("the file must be refused").to_string()
}

fn csv(table: &Table) -> String {
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

/// A seeded source of numbers below a bound.
fn dice(mut state: u64) -> impl FnMut(usize) -> usize {
    move |bound| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % bound
    }
}
