//! What a column's cells are taken to be.

use mixwell_data::{Column, Kind, Reader, Rules};

use crate::{csv, read};

/// The column `x` of a file that has these cells, between bars.
#[track_caller]
fn column_by(reader: &Reader, cells: &str) -> Column {
    let rows = String::from_iter(cells.split('|').map(|cell| format!("\"{cell}\",1.5\n")));
    reader.parse(format!("x,y\n{rows}").as_bytes(), "t.csv").unwrap().columns()[0].clone()
}

#[track_caller]
fn column(cells: &str) -> Column {
    column_by(&Reader::default(), cells)
}

fn labels(column: &Column) -> String {
    column.levels().labels().join("|")
}

fn fault(cells: &str) -> String {
    assert!(!column(cells).is_text(), "{cells}");
    column(cells).numbers().unwrap_err().to_string()
}

/// The order is that of `sort` in R 4, collating with ICU for `en_US`.
#[test]
fn levels_sort_as_r_sorts_them() {
    let sorted = "_a|-|–|(x)|*|&|#|%|+|<5|=|>5|~|$1|€|10|9|a|A|Ä|a b|a_b|a-b|a,b|a:b|a.b|a/b|a1|a10|\
                  a2|ab|aB|Ab|ad|æ|af|az|b|B|đ|e|E|é|è|ê|ë|f|l|Ł|m|o|ø|œ|Øl|p|ss|ß|st|Z|α|б|я|Я";
    assert_eq!(labels(&Column::from_text("x", sorted.rsplit('|'))), sorted);
}

#[test]
fn dates_are_days_however_they_are_spelt() {
    let spellings = [
        "2024-02-29|1969-12-31",
        "2024/02/29|1969/12/31",
        "29/02/2024|31/12/1969",
        "2/29/24|12/31/69",
        "29.02.2024|31.12.1969",
        "29feb2024|31dec1969",
        "29-Feb-24|31-Dec-69",
        "February 29, 2024|Dec 31, 1969",
        "2024-02-29T01:00:00+01:00|1969-12-31 00:00",
    ];
    for cells in spellings {
        let dates = column(cells);
        assert_eq!(*dates.numbers().unwrap(), [19_782.0, -1.0], "{cells}");
        assert!(!dates.is_text() && dates.levels().labels().iter().eq(cells.rsplit('|')));
    }
    assert_eq!(*column("1/13/1970 6:00 PM").numbers().unwrap(), [12.75]);
    assert_eq!(*column("1/1/1970|1/1/1971").numbers().unwrap(), [0.0, 365.0]);
    assert_eq!(column("2024-01-01|.|2024-01-02").first_missing(), Some(1));
    assert!(fault("01/01/2024|01/02/2024").contains("row 2, column `x`: `01/02/2024` could have"));
    assert!(fault("2024-02-28|2024-02-30|2024-03-01").contains("`2024-02-30` is not a date"));
    for cells in
        ["1.2.10|1.3.11", "10-11-12|10-11-13", "2019-20|2020-21", "7 days|14 days", "1:2:1"]
    {
        assert_eq!(column(cells).kind(), Kind::Text, "{cells}");
    }
}

#[test]
fn durations_are_seconds() {
    let durations = column("0 days 00:01:30|26:00:00|1 day, 0:00:00.5|-1 days +23:00:00");
    assert_eq!(*durations.numbers().unwrap(), [90.0, 93_600.0, 86_400.5, -3600.0]);
}

#[test]
fn codes_that_are_spelt_differently_stay_apart() {
    for cells in ["5|117|0117", "1.1|1.10|1.2", "100|1E2", "00000000000000000001|1"] {
        let codes = column(cells);
        assert_eq!(codes.levels().labels().len(), cells.split('|').count(), "{cells}");
        assert!(!codes.is_text() && codes.numbers().is_ok());
    }
    assert!(
        read("x\n117\n0117\n").remarks()[0].to_string().contains("`0117` and `117` are one number")
    );
    assert_eq!(labels(&column("01|02|10|10.0|2.50")), "1|2|2.5|10");
    let late = format!("{}0117", "117|".repeat(40_000));
    assert_eq!(labels(&column(&late)), "117|0117");
}

#[test]
fn no_share_of_marks_turns_numbers_into_levels() {
    for mark in ["#NULL!", ".a", ".z", "..", "...", ":", ": c", "[x]", "(X)", "."] {
        let cells = format!("{mark}|{mark}|2|{mark}");
        let strings = Column::from_strings("x", cells.split('|').map(Some));
        for column in [column(&cells), strings] {
            assert_eq!((column.kind(), labels(&column)), (Kind::Number, "2".into()), "{mark}");
        }
        assert_eq!(labels(&column(mark)), "");
    }
    assert!(fault("<0.5|<0.5|<1|ND|0.7").contains("row 1, column `x`: `<0.5` is not a number"));
    assert!(fault("1.2|0.7|3|trace|trace|trace|trace").contains("`trace`"));
    assert!(fault("1.5|(0.3)|(0.2)|0.4-").contains("`(0.3)`"));
    for cells in ["<18|>65", ".c|.h|.rs", "+|-", "none|missing", "1|2|control|control|control"] {
        assert!(column(cells).is_text() && column(cells).first_missing().is_none(), "{cells}");
    }
}

#[test]
fn stated_marks_replace_those_that_could_be_labels() {
    let missing = Some(vec!["-99".into(), "refused".into()]);
    let reader = Reader::new(Rules { missing, ..Rules::default() });
    assert_eq!(labels(&column_by(&reader, "NA|EU|refused|")), "EU|NA");
    for cells in ["1|-99.0|2", "1|NA|refused|refused|refused|-99|2"] {
        let numbers = column_by(&reader, cells);
        assert_eq!((numbers.kind(), labels(&numbers)), (Kind::Number, "1|2".into()));
    }
    let table = read("region,y\nEU,1\nNA,2\n");
    assert!(table.columns()[0].error(1, "it is missing").to_string().contains("`NA` counts as"));
    assert!(table.take_rows(&[0]).remarks()[0].to_string().contains("`NA` counts as"));
    assert!(read("arm,y\nplacebo,1\nNA,2\n").remarks().is_empty());
}

#[test]
fn extra_header_rows_are_passed_over_with_a_remark() {
    let rows = "a,1,70\nb,2,80\na,3,90\n";
    let extras = [
        "Arm,mg,kg\n",
        ",(mg),\n",
        "g,1st dose?,\"How\nheavy?\"\n\"{\"\"ImportId\"\":\"\"g\"\"}\",{},{}\n",
        "g,x,y\n",
    ];
    for extra in extras {
        let table = read(format!("g,x,y\n{extra}{rows}"));
        assert_eq!(csv(&table), format!("g,x,y\n{rows}"));
        assert!(table.remarks()[0].to_string().contains("extra header"), "{extra}");
    }
    let joined = read(format!("g,x,y\n{rows}g,x,y\n{rows}"));
    assert!(
        joined.rows() == 6 && joined.remarks()[0].to_string().contains("line 5 repeats the header")
    );
    for data in ["a,refused,refused\n", "c,NA,NA\n", "c,<1,<50\n", "c,ND,ND\n", "c,two,75\n"] {
        assert_eq!(read(format!("g,x,y\n{data}{rows}")).rows(), 4, "{data}");
    }
    assert!(fault("kg|70|80|90").contains("extra header row"));
}

#[test]
fn legacy_encodings_are_western_unless_they_cannot_be() {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252};
    let western =
        ["Tromsø", "µg", "naïve", "£5 each", "Göteborg größe"].map(|it| (it, WINDOWS_1252));
    let others = [("Москва", WINDOWS_1251), ("さいたま", SHIFT_JIS), ("北京上海广州", GBK)];
    for (label, encoding) in western.into_iter().chain(others) {
        let text = format!("x,y\n{}", format!("{label},1\n").repeat(50));
        let table = read(encoding.encode(&text).0);
        assert_eq!(csv(&table), text);
        assert!(table.remarks()[0].to_string().contains(encoding.name()));
    }
    let stating =
        |name: &str| Reader::new(Rules { encoding: Some(name.into()), ..Rules::default() });
    let table = stating("cp1250").parse(&WINDOWS_1250.encode("x\nŁódź\n").0, "t.csv").unwrap();
    assert_eq!((csv(&table), table.remarks().len()), ("x\nŁódź\n".into(), 0));
    assert!(stating("polish").parse(b"x\n1\n", "t.csv").is_err());
}

#[test]
fn a_column_that_is_not_wanted_keeps_its_name() {
    let table = Reader::default().only(|name| name == "y").parse(b"x,y\na,1\n", "t.csv").unwrap();
    assert!(table.names().eq(["x", "y"]) && table.column("y").is_ok());
    assert_eq!(table.column("x").unwrap_err().to_string(), "t.csv: column `x` was not read");
}
