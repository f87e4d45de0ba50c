use std::io::Write;
use std::sync::Arc;

use arrow_array::{Int64Array, RecordBatch, StringArray};
use flate2::Compression;
use flate2::write::GzEncoder;
use mixwell_data::{Column, Table};
use parquet::arrow::ArrowWriter;
use parquet::basic::Encoding;
use parquet::data_type::{ByteArray, ByteArrayType};
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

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
    assert_eq!(table.remarks(), [mixwell_data::Oddity::UnusableColumn("list".into()).at("t.csv")]);
}

#[test]
fn parquet_texts_in_every_layout() {
    let mut roll = dice(1);
    let texts: Vec<Option<String>> =
        (0..3000).map(|_| Some(format!("größe {}", roll(900))).filter(|_| roll(9) > 0)).collect();
    let present: Vec<ByteArray> = texts.iter().flatten().map(|text| text.as_str().into()).collect();
    let levels: Vec<i16> = texts.iter().map(|text| text.is_some().into()).collect();
    let base =
        || WriterProperties::builder().set_data_page_row_count_limit(500).set_write_batch_size(100);
    let without = || base().set_dictionary_enabled(false);
    for version in [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0] {
        for repetition in ["optional", "required"] {
            let layouts = [
                base(),
                base().set_dictionary_page_size_limit(2000).set_encoding(Encoding::PLAIN),
                without().set_encoding(Encoding::PLAIN),
                without().set_encoding(Encoding::DELTA_BYTE_ARRAY),
            ];
            for layout in layouts {
                let schema = format!("message t {{ {repetition} binary g (UTF8); }}");
                let schema = parse_message_type(&schema).unwrap().into();
                let properties = layout.set_writer_version(version).build().into();
                let mut file = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
                let has_nulls = repetition == "optional";
                for _ in 0..2 {
                    let mut group = file.next_row_group().unwrap();
                    let mut column = group.next_column().unwrap().unwrap();
                    let levels = has_nulls.then_some(&levels[..]);
                    column.typed::<ByteArrayType>().write_batch(&present, levels, None).unwrap();
                    column.close().unwrap();
                    group.close().unwrap();
                }
                let cells = texts.iter().chain(&texts).filter(|text| has_nulls || text.is_some());
                let expected = Column::from_optional_text("g", cells.map(Option::as_ref));
                assert_eq!(read(file.into_inner().unwrap()).columns(), [expected]);
            }
        }
    }
}

#[test]
fn xlsx() {
    let table = read(XLSX);
    assert_eq!(
        csv(&table),
        "dose,arm,day,ok\n1.234,\"a,\"\"b\"\"\",2024-02-29,TRUE\nNA,größe,2024-03-01 09:30:00,FALSE\n3,c,NA,NA\n"
    );
    assert_eq!(table.remarks()[0].to_string(), "t.csv: of 2 sheets, `Trial` was read");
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

#[test]
fn parquet_columns_of_many_batches() {
    const ROWS: i64 = 40_000;
    // Only the last id is too long for a float, and the labels of the second half are new.
    let id = |row: i64| if row + 1 < ROWS { row % 3 } else { (1 << 53) + 1 };
    let label = |row: i64| (row % 7 > 0).then(|| format!("g{}", row % 5 + 5 * (2 * row / ROWS)));
    let ids = Int64Array::from_iter((0..ROWS).map(|row| (row != 1).then(|| id(row))));
    let labels = StringArray::from_iter((0..ROWS).map(label));
    let batch =
        RecordBatch::try_from_iter([("id", Arc::new(ids) as _), ("g", Arc::new(labels) as _)])
            .unwrap();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(&batch).unwrap();

    let table = read(writer.into_inner().unwrap());
    let [ids, labels] = ["id", "g"].map(|name| table.column(name).unwrap());
    assert_eq!(ids.levels().labels(), ["0", "1", "2", "9007199254740993"]);
    for row in 0..ROWS {
        assert_eq!(ids.label(row as usize), (row != 1).then(|| id(row).to_string()));
        assert_eq!(labels.label(row as usize), label(row));
    }
}
