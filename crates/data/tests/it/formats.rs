use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use mixwell_data::Table;

use crate::{csv, dice, read, refusal};

/// Written by pyarrow in two row groups, with a different compression for each column.
const PARQUET: &[u8] = include_bytes!("../files/types.parquet");
/// Written by openpyxl: an empty sheet, then one with a title, a margin and a gap.
const XLSX: &[u8] = include_bytes!("../files/trial.xlsx");

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn parquet() {
    let table = read(PARQUET);
    assert_eq!(
        csv(&table),
        "x,id,count,arm,ok,price,day,time\n\
         0.1,9007199254740993,4000000000,größe,TRUE,-12.34,2024-02-29,2024-02-29 09:30:00\n\
         NA,9007199254740992,0,NA,FALSE,NA,NA,NA\n\
         -2,NA,7,a,NA,0.05,1969-12-31,2024-03-01\n"
    );
    assert_eq!(table.remarks(), ["t.csv: column `list` is nested or binary, so it was left out"]);
}

#[test]
fn xlsx() {
    let table = read(XLSX);
    assert_eq!(
        csv(&table),
        "dose,arm,day,ok\n1.234,\"a,\"\"b\"\"\",2024-02-29,TRUE\nNA,größe,2024-03-01 09:30:00,FALSE\n3,c,NA,NA\n"
    );
    assert_eq!(table.remarks()[0], "t.csv: of 2 sheets, `Trial` was read");
}

#[test]
fn gzip_of_any_format() {
    for plain in [&b"x;y\n1,5;gr\xf6\xdfe\n"[..], PARQUET, XLSX] {
        assert_eq!(read(gzip(plain)), read(plain));
    }
    let whole = gzip(b"x,y\n1,2\n3,4\n");
    assert!(refusal(&whole[..whole.len() - 9]).starts_with("cannot read t.csv"));
}

#[test]
fn damaged_files_are_refused_without_a_panic() {
    let mut roll = dice(3);
    for file in [PARQUET, XLSX] {
        assert!(refusal(&file[..file.len() / 2]).contains("cannot be read"));
        for _ in 0..100 {
            let mut damaged = file.to_vec();
            damaged[roll(file.len())] ^= 1 << roll(8);
            if let Err(error) = Table::parse(&damaged, "t.csv") {
                assert!(error.to_string().contains("t.csv"));
            }
        }
    }
}
