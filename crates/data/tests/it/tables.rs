use mixwell_data::{Clock, Column, Kind, Table};

use crate::{csv, read};

#[test]
fn levels_sort_by_value_if_all_are_numbers() {
    let table = read("n,t\n10,b\n-2,B\n2,10\n-1,é\n10.0,a\n0,b\n");
    assert_eq!(table.columns()[0].levels().labels(), ["-2", "-1", "0", "2", "10"]);
    assert_eq!(**table.columns()[0].levels().codes(), [4, 0, 3, 1, 4, 2]);
    assert_eq!(table.columns()[1].levels().labels(), ["10", "a", "b", "B", "é"]);
}

#[test]
fn ids_match_by_label_and_long_ones_stay_distinct() {
    let known = read("g\n9007199254740993\n10\n9007199254740992\n2\n").columns()[0].levels();
    assert_eq!(known.labels(), ["2", "10", "9007199254740992", "9007199254740993"]);
    let new = Column::from_text("g", ["10.0", "9007199254740993", "new"]).levels();
    assert_eq!(new.positions_in(known.labels()), [Some(1), Some(3), None]);
    let integers =
        Column::from_integers("g", &[9007199254740993i64, 10, 9007199254740992, 2].map(Some));
    assert_eq!((integers.levels(), integers.kind()), (known, Kind::Number));
}

#[test]
fn picked_rows_keep_their_numbers_and_drop_unused_levels() {
    let table = read("x,g,unused\n1,a,\n,b,\n3,c,\n").select(["g", "x", "g"]).unwrap();
    let complete = table.take_rows(&table.complete_rows());
    assert_eq!(csv(&complete), "g,x\na,1\nc,3\n");
    assert_eq!(complete.columns()[0].levels().labels(), ["a", "c"]);
    assert_eq!(complete.take_rows(&[1]).columns()[1].place(0), "t.csv, row 3, column `x`");
}

#[test]
fn a_stated_order_is_kept() {
    let column = Column::from_codes("dose", &["low", "mid", "none", "high"], &[3, 0, 1, 9]);
    assert_eq!(column.levels().labels(), ["low", "mid", "high"]);
    assert_eq!((column.kind(), column.first_missing()), (Kind::Categorical, Some(3)));
}

#[test]
fn a_missing_column_gets_a_hint() {
    let table = read("Dose,arm\n1,a\n");
    assert_eq!(
        table.column("dose").unwrap_err().to_string(),
        "t.csv has no column `dose`; did you mean `Dose`?"
    );
    assert!(table.column("y").unwrap_err().to_string().ends_with("it has `Dose`, `arm`"));
}

#[test]
fn labels_that_a_spreadsheet_would_run_are_written_as_text() {
    let labels = ["=1+1", "+A1", "-A1", "@SUM(A1)", "'=x", "-5", "x;=1"];
    let table = Table::from_columns(vec![Column::from_text("=name", labels)]).unwrap();
    let text = csv(&table);
    assert_eq!(
        text,
        "\"'=name\"\n\"'=1+1\"\n\"'+A1\"\n\"'-A1\"\n\"'@SUM(A1)\"\n\"''=x\"\n-5\n\"x;=1\"\n"
    );
    assert_eq!(read(text), table);
}

#[test]
fn dates_and_times() {
    let label = |ticks, clock| Column::from_times("t", &[Some(ticks)], clock).label(0).unwrap();
    let days = [-25_508, -1, 11_016, 19_782].map(|days| label(days, Clock::Days));
    assert_eq!(days, ["1900-03-01", "1969-12-31", "2000-02-29", "2024-02-29"]);
    assert_eq!(
        label(1_700_000_000_050, Clock::Timestamp { per_second: 1000 }),
        "2023-11-14 22:13:20.05"
    );
}
