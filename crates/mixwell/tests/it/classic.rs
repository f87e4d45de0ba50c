//! Classic logs as files: the data that they name, and what happens when they are damaged.

use std::fs;

use mixwell::classic::{DataSpec, Transform};
use mixwell::{Fit, Result, open_bytes};

/// Made by the commands in `docs/classic.md` under "The log". Every later release must read it.
const LOG: &[u8] = include_bytes!("classic.log");

#[test]
fn a_log_of_the_first_release_opens() {
    let fit = open_bytes(LOG).unwrap();
    assert_eq!((fit.names(), fit.total_draws()), (&["x".to_owned(), "y".to_owned()][..], 5));
    let [x, y, lp] = [0, 1, 2].map(|column| fit.draws(column)[0]);
    assert!((0..5).all(|i| x[i] != 0.0 && (lp[i] + x[i] * x[i] / 2.0 + y[i] * y[i]).abs() < 1e-12));
    assert!(fit.is_classic() && fit.operators().is_some() && fit.model().is_err());
}

#[test]
fn a_cut_log_keeps_its_early_states_and_a_flipped_bit_is_found() {
    let whole = open_bytes(LOG).unwrap();
    let opened: Vec<Fit> = (0..LOG.len()).filter_map(|len| open_bytes(&LOG[..len]).ok()).collect();
    assert!(
        opened.len() > 50
            && opened.iter().all(|fit| whole.draws(0)[0].starts_with(fit.draws(0)[0]))
    );
    for at in 0..LOG.len() {
        let mut damaged = LOG.to_vec();
        damaged[at] ^= 1 << (at % 8);
        assert!(open_bytes(&damaged).is_err(), "byte {at}");
    }
}

/// The two inputs and the target of each case, as they are read from a file with these contents.
fn read(contents: &[u8], inputs: &str, targets: &str) -> Result<Vec<[f64; 3]>> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("data");
    fs::write(&file, contents).unwrap();
    let sources = vec![format!("{}{inputs}", file.display()), targets.into()];
    let same = Transform::IDENTITY;
    let cases = DataSpec { inputs: vec![same; 2], targets: vec![same], integers: None, sources }
        .training_cases()?;
    Ok((0..cases.rows)
        .map(|row| [cases.inputs[0][row], cases.inputs[1][row], cases.targets[0][row]])
        .collect())
}

#[test]
fn data_reads_the_same_however_it_was_saved() {
    let utf16: Vec<u8> =
        "\u{feff}1.5\t-2\t30\r\n4\t0.25\t6\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "1.5 -2 30\n4 .25 6",
        "\u{feff}1.5,-2,3e1\r\n4,0.25,6\r\n\r\n",
        "  1.5; -2; +30;\r\r4; 0.25; 6;\r;;;\r",
        "\"1.5\",\"-2\",\"30\",a note\n\"4\",\"0.25\",\"6\",\n",
    ];
    for contents in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        assert_eq!(read(contents, "", ".").unwrap(), [[1.5, -2.0, 30.0], [4.0, 0.25, 6.0]]);
    }
}

#[test]
fn sources_pick_lines_and_items() {
    let contents = b"a b c\n11 12 13\n21 22 23\n31 32 33\n";
    assert_eq!(read(contents, "@3,3,0", ".").unwrap(), [[23.0, 0.0, 21.0], [33.0, 0.0, 31.0]]);
    assert_eq!(read(contents, "@-1:3,2", "@2:2,1").unwrap(), [[32.0, 33.0, 11.0]]);
}

#[test]
fn data_that_could_be_misread_is_refused_by_line() {
    for (contents, words) in [
        ("1 2 3\n1,5;2,5;3,5\n", "line 2: `1,5` could be one number or two"),
        ("1,200.5\t2\t3\n", "could be one number or two"),
        ("1,,3,4\n", "item 2 is empty"),
        ("1 2\n", "the line has only 2"),
        ("x y t\n1 2 3\n", "skip a heading"),
        ("1 2 3\n1 2 NA\n", "a missing value is written `?`"),
        ("1 2 3kg\n", "`3kg`, is not a number"),
        ("? 2 3\n", "an input cannot be missing"),
    ] {
        let error = read(contents.as_bytes(), "", ".").unwrap_err().to_string();
        assert!(error.contains(words), "{contents}: {error}");
    }
}
