use std::collections::BTreeSet;

use mixwell_data::{Column, Kind, Table};

use crate::{csv, dice, read, refusal};

const CLEAN: &str = "dose,income,arm\n0.5,1200.5,placebo\n-2,310,größe\nNA,1234567,placebo\n";

#[track_caller]
fn is_clean(text: impl AsRef<[u8]>) -> Vec<String> {
    let table = read(text);
    assert_eq!(csv(&table), CLEAN);
    assert_eq!(table, read(CLEAN));
    table.remarks().iter().map(ToString::to_string).collect()
}

#[test]
fn encodings() {
    let marked = format!("\u{feff}{CLEAN}");
    is_clean(&marked);
    is_clean(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    is_clean(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    is_clean(CLEAN.chars().map(|letter| letter as u8).collect::<Vec<_>>());
    is_clean(CLEAN.replace('ö', "o\u{308}"));
}

#[test]
fn line_ends_separators_and_padding() {
    let edits = [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", ",\n"),
        ("\n", ",,,\r\n,,,,,\n \n"),
        ("o\n", "o,\n"),
        ("arm", "arm,"),
        (",", ";"),
        (",", "\t"),
        (",", "\t\t"),
        (",", "|"),
        (",", " , "),
        (",", " "),
        (",", "    "),
        ("income", " \"income\" "),
        ("310", "\"310\""),
        ("310", "3.1E+02"),
        ("-2", "−2"),
        ("placebo\n-", "placebo\u{a0}\n-"),
    ];
    for (from, to) in edits {
        assert_eq!(is_clean(CLEAN.replace(from, to)), [""; 0], "{to:?}");
    }
    is_clean(CLEAN.trim_end());
    is_clean(format!("sep=;\r\n{}", CLEAN.replace(',', ";")));
}

#[test]
fn aligned_columns_may_hold_labels_with_spaces() {
    let table = read("city       body mass\nNew York   1.5\nOslo       2\nRio de J   3\n");
    assert_eq!(csv(&table), "city,body mass\nNew York,1.5\nOslo,2\nRio de J,3\n");
}

#[test]
fn spellings_of_missing() {
    for spelling in ["", "\"\"", "na", "N/A", "NaN", "null", "None", "#N/A", ".", "-", "?"] {
        is_clean(CLEAN.replace("NA", spelling));
    }
    assert_eq!(
        read("x\nNone\nNa\nSome\nNA\n").columns()[0].levels().labels(),
        ["Na", "None", "Some"]
    );
}

#[test]
fn decimal_commas_and_thousands() {
    is_clean("dose;income;arm\n0,5;1200,5;placebo\n-2;310;größe\n;1234567;placebo\n");
    is_clean("dose;income;arm\n0,5;1.200,5;placebo\n-2;310;größe\n;1.234.567;placebo\n");
    is_clean(
        "dose\tincome\tarm\n0,5\t1\u{202f}200,5\tplacebo\n-2\t310\tgröße\n\t1 234 567\tplacebo\n",
    );
    is_clean(CLEAN.replace("1200.5", "\"1,200.5\"").replace("1234567", "\"12,34,567\""));
    is_clean(CLEAN.replace("1200.5", "\"1200,5\"").replace("0.5", "\"0,5\""));
    assert_eq!(csv(&read("x;y\n0,5;1.200\n1;1.000\n")), "x,y\n0.5,1200\n1,1000\n");
    assert_eq!(csv(&read("x;y\n0.5;1.200\n1;1.000\n")), "x,y\n0.5,1.2\n1,1\n");
    assert_eq!(csv(&read("y\n1,5\n2,25\n3\n")), "y\n1.5\n2.25\n3\n");
}

#[test]
fn a_number_in_doubt_is_refused() {
    for text in ["x;y\n1;1.200\n2;950\n", "x;y\n1;1,200\n2;950\n", "x\ty\n1\t1,200\n2\t950\n"] {
        let message = refusal(text);
        assert!(
            message.starts_with("t.csv, row 1, column `y`: `1") && message.contains("thousands"),
            "{message}"
        );
    }
}

#[test]
fn titles_are_passed_over_with_a_remark() {
    for title in [
        "Trial 7\n\n",
        "Trial 7,,\n,,\n",
        "Doses, by arm\n",
        "Exported,2024-01-31\nRows,3\n\n",
        "Given,,Group\n",
    ] {
        let remarks = is_clean(format!("{title}{CLEAN}").replace("Given,,Group", ",Measured,"));
        assert!(remarks[0].contains("passed over"), "{title}");
    }
    is_clean(format!("# made by a script, in full, today\n#\n{CLEAN}"));
    assert_eq!(csv(&read("By,me\nOn,Monday\n\nx,y\n1,2\n")), "x,y\n1,2\n");
    assert_eq!(csv(&read("# x y\n1 2\n3 4\n")), "x,y\n1,2\n3,4\n");
    assert_eq!(csv(&read("id,2001,2002\na,1,2\nb,3,4\n")), "id,2001,2002\na,1,2\nb,3,4\n");
}

#[test]
fn row_names_are_left_out() {
    let rows =
        "\"1\",0.5,1200.5,\"placebo\"\n\"2\",-2,310,\"größe\"\n\"3\",NA,1234567,\"placebo\"\n";
    for first in ["\"\",", ",", "Unnamed: 0,", ""] {
        let text = format!("{first}\"dose\",\"income\",\"arm\"\n{rows}");
        assert!(is_clean(&text).is_empty());
        is_clean(text.replace(',', "\t"));
    }
    is_clean(format!("dose income arm\n{}", rows.replace(',', " ")));
}

#[test]
fn a_stray_cell_never_makes_a_factor() {
    let rows: String = (0..100).map(|row| format!("{row}.5,a\n")).collect();
    for (text, row) in [(format!("x,g\n{rows}12o,b\n"), 101), (format!("x,g\n12o,b\n{rows}"), 1)] {
        let table = read(text);
        let column = table.column("x").unwrap();
        assert_eq!(column.kind(), Kind::Number);
        let message = column.numbers().unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("t.csv, row {row}, column `x`: `12o` is not a number")),
            "{message}"
        );
        assert!(table.remarks()[0].to_string().contains("`12o` is among numbers"));
        assert!(table.select(["g"]).unwrap().remarks().is_empty());
    }
    assert!(!read("x\n5%\n7%\n").columns()[0].is_text());
    assert!(read("x\n1\ninf\n").columns()[0].numbers().unwrap_err().to_string().contains("row 2"));
    assert!(!Column::from_strings("x", ["1", "2", "two"].map(Some)).is_text());
    assert!(Column::from_strings("x", ["1", "2", "3"].map(Some)).is_text());
}

#[test]
fn two_spellings_of_a_label_are_remarked() {
    let table = read("x,class\n1,setosa\n2,Setosa \n3, setosa\n");
    assert!(
        table.remarks()[0]
            .to_string()
            .starts_with("t.csv, row 2, column `class`: `Setosa` and `setosa` differ only")
    );
    for twin in ["setosa.", "ｓｅｔｏｓａ"] {
        assert_eq!(read(format!("x,class\n1,setosa\n2,{twin}\n")).remarks().len(), 1);
    }
    assert_eq!(*read("ok\ntrue\nFALSE\nTrue\n").columns()[0].numbers().unwrap(), [1.0, 0.0, 1.0]);
}

#[test]
fn refusals_name_the_cause_and_the_place() {
    let cases = [
        ("", "the file is empty"),
        ("1,2\n3,4\n", "no header"),
        ("5.1,setosa\n4.9,setosa\n", "no header"),
        ("a,b\n1,2\n\n3\n5,6\n", "line 4 (`3`) has 1 cell, but the header has 2"),
        ("a,b\n1,2,5\n2,3,5\n", "line 2 (`1,2,5`) has 3 cells, but the header has 2"),
        ("a,b\n1,\"x\n2,\"y\"\n3,z\n", "line 2 (`1,\"x`) opens a quotation mark"),
        ("a,b,a\n1,2,3\n", "two columns are called `a`"),
        ("g,y\na,1\nb,2\nTotal,3\n", "row 3, column `g`: `Total` sums up the rows"),
        ("a\0b\0c\n1\n", "not text"),
        ("MAGIC\n\x01\x02\x03\n", "not text"),
    ];
    for (text, expected) in cases {
        assert!(refusal(text).contains(expected), "{}", refusal(text));
    }
    let rows = "1 2\n".repeat(50);
    assert!(refusal(format!("a b\n{rows}3 \n{rows}")).contains("line 52 (`3 `) has 1 cell"));
    assert!(refusal(format!("{}\n1\n", "a,".repeat(1_000_001))).contains("1,000,000 columns"));
}

#[test]
fn an_empty_line_in_a_lone_column_is_remarked() {
    assert!(read("y\n1\n\n2\n").remarks()[0].to_string().contains("write NA"));
    assert!(read("y\n1\n2\n\n").remarks().is_empty());
    assert_eq!(csv(&read("y\n1\n\"\"\n2\n")), "y\n1\nNA\n2\n");
}

#[test]
fn a_file_of_many_blocks_reloads_exactly() {
    let (mut roll, rows) = (dice(1), 40_000);
    let labels = ["a,b", "say \"when\"", "two\r\nlines", "5\" nail", "=1+1", "'@x", "größe"];
    let bits = |_| f64::from_bits((roll(0x7fe0_0000) as u64) << 32 | roll(1 << 31) as u64);
    let numbers: Vec<f64> =
        (0..rows).map(bits).map(|x| if x < 1e22 { x % 1e15 } else { x }).collect();
    let texts: Vec<&str> = (0..rows).map(|_| labels[roll(labels.len())]).collect();
    let table = Table::from_columns(vec![
        Column::from_numbers("x", numbers),
        Column::from_text("g", &texts),
    ])
    .unwrap();
    let text = csv(&table);
    assert_eq!(read(&text), table);
    let line = text.matches('\n').count() + 1;
    assert!(refusal(format!("{text}1,a,b\n{text}7\n")).contains(&format!("line {line} ")));
}

#[test]
fn decimals_of_every_length_are_correctly_rounded() {
    let mut roll = dice(4);
    let mut spell = |_| {
        let mut text: String =
            (0..1 + roll(25)).map(|_| char::from(b'0' + roll(10) as u8)).collect();
        if text.len() > 15 || roll(4) > 0 {
            text.insert(roll(text.len().min(15) + 1), '.');
        }
        if roll(2) == 0 { text } else { format!("-{text}") }
    };
    // Exactly half way between two numbers, and just either side.
    let ties = [
        "4503599627370496.5",
        "4503599627370497.5",
        "2251799813685248.25",
        "2251799813685248.251",
        "2251799813685248.749",
    ];
    let texts: Vec<String> =
        ties.map(String::from).into_iter().chain((0..20_000).map(&mut spell)).collect();
    let expected: Vec<f64> = texts.iter().map(|text| text.parse().unwrap()).collect();
    let file = format!("x;y\n{};0\n", texts.join(";0\n"));
    for table in [read(&file), read(file.replace('.', ","))] {
        assert_eq!(*table.columns()[0].numbers().unwrap(), expected);
    }
}

#[test]
fn many_distinct_labels_that_repeat_are_each_one_level() {
    let mut roll = dice(6);
    let label = |id: usize| format!("{}{id}", "ü".repeat(1 + id % 9));
    let texts: Vec<String> = (0..60_000).map(|_| label(roll(25_000))).collect();
    let table = read(format!("id,y\n{},0\n", texts.join(",0\n")));
    let late = table.take_rows(&[59_999, 3]);
    assert_eq!(late.columns()[0], Column::from_text("id", [&texts[59_999], &texts[3]]));
    let levels = table.columns()[0].levels();
    assert!(levels.labels().iter().eq(BTreeSet::from_iter(&texts)));
    assert!(texts.iter().enumerate().all(|(row, text)| levels.label(row) == Some(text)));
}

/// A trailing separator sends a row down the general path, and nothing else may change.
#[test]
fn plain_rows_read_as_any_others_do() {
    let numbers = "1|-2.5||NA|1e-3|\"7\"|-.5|5.|0.12345678901234567|3 | 4| \"8\"|\"9\" ";
    let labels = "a||\"b\"|\"a,b\"|\"\"|5\" nail|\"x\"\"y\"|\"two\nlines\"|\"one\"\"\nmore\n\"|\
                  a label of many letters|é|a\t| | \"c,d\"|\"Big\" Jim|6\"";
    let [numbers, labels] = [numbers, labels].map(|list| Vec::from_iter(list.split('|')));
    let mut roll = dice(3);
    for ending in ["\n", "\r\n", "\r"] {
        let mut row = |_| {
            let [x, y] = [(); 2].map(|()| numbers[roll(numbers.len())]);
            format!("{x},{},{y},{}", labels[roll(labels.len())], labels[roll(labels.len())])
        };
        let rows: Vec<String> = (0..20_000).map(&mut row).collect();
        let file = |end: &str| format!("x,f,y,g{end}1,a,2,b{end}{}{end}", rows.join(end));
        let table = read(file(ending));
        assert_eq!(table, read(file(&format!(",{ending}")).replacen("g,", "g", 1)));
        let is_empty = |row: &&String| row.chars().all(|letter| ",\" ".contains(letter));
        assert_eq!(table.rows(), 1 + rows.len() - rows.iter().filter(is_empty).count());
    }
}

#[test]
fn no_text_panics() {
    let parts = [
        "1", "2.5", "3,5", "a", "é", ",", ",", ";", "\t", " ", "  ", "\n", "\n", "\r", "\"", "NA",
        "# ", "-", "'", "\0", "sep=;\n",
    ];
    let (mut roll, mut tables) = (dice(2), 0);
    for _ in 0..30_000 {
        let text: String = (0..roll(24)).map(|_| parts[roll(parts.len())]).collect();
        if let Ok(table) = Table::parse(text.as_bytes(), "t.csv") {
            tables += 1;
            assert!(
                table.columns().iter().all(|column| column.levels().codes().len() == table.rows())
            );
        }
    }
    assert!(tables > 3000);
}

#[test]
fn repeats_and_marks_are_found_after_many_rows_that_differ() {
    let ids = (0..600).chain(0..600).map(|id| format!("subject {id},1\n"));
    let table = read(format!("id,y\n{}NA,1\nEU,1\n", String::from_iter(ids)));
    let levels = table.column("id").unwrap().levels();
    assert_eq!(levels.labels().len(), 601);
    assert_eq!(levels.codes()[..600], levels.codes()[600..1200]);
    assert_eq!(table.remarks()[0].oddity, mixwell_data::Oddity::CodeTakenAsMissing);
}
