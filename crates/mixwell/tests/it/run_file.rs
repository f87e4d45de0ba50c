//! A run's file, whole, cut, damaged and forged.

use std::fs;
use std::ops::{ControlFlow, Range};
use std::path::Path;

use mixwell::data::Column;
use mixwell::records::{Reader, Writer};
use mixwell::{Error, Fit, Options, Output, Sampler, Table};
use rand::RngExt;

use crate::runs::{GROUPS, WALL, bits, model, seeded};

/// Samples into a file as the command does, and returns the run and the file's bytes.
fn saved(text: &str, options: Options) -> (Fit, Vec<u8>) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let output = Output::new(&path, false, &[]).unwrap();
    let fit = Sampler::new(model(text), options).save_to(output).run().unwrap();
    (fit, fs::read(path).unwrap())
}

/// Each record's tag and place, frame included, found as `docs/run-file.md` says.
fn records(bytes: &[u8]) -> Vec<(&[u8], Range<usize>)> {
    let (mut found, mut at) = (Vec::new(), 16);
    while at < bytes.len() {
        let end = at + 20 + u64::from_le_bytes(bytes[at + 4..at + 12].try_into().unwrap()) as usize;
        found.push((&bytes[at..at + 4], at..end));
        at = end;
    }
    found
}

fn header_len(bytes: &[u8]) -> usize {
    records(bytes)
        .iter()
        .rfind(|(tag, _)| [b"RUN_", b"COLN"].iter().any(|own| own == tag))
        .unwrap()
        .1
        .end
}

/// Makes a record's checksums right again.
fn reseal(record: &mut [u8]) {
    let payload = crc32fast::hash(&record[20..]);
    record[12..16].copy_from_slice(&payload.to_le_bytes());
    let frame = crc32fast::hash(&record[..16]);
    record[16..20].copy_from_slice(&frame.to_le_bytes());
}

fn small() -> (Fit, Vec<u8>) {
    saved(GROUPS, Options { chains: 2, ..seeded(5) })
}

#[test]
fn a_file_holds_the_whole_run() {
    let (fit, bytes) = small();
    let opened = Fit::from_bytes(&bytes).unwrap();
    assert!(bits(&opened) == bits(&fit) && !opened.is_partial() && !opened.is_torn());
    assert_eq!((opened.specification(), opened.table()), (fit.specification(), fit.table()));
    assert_eq!(opened.names(), opened.model().unwrap().names());
}

#[test]
fn every_kind_of_column_comes_back() {
    let columns = vec![
        Column::from_numbers("x", vec![0.1, f64::NAN]),
        Column::from_integers("id", &[Some((1_i64 << 53) + 1), Some(1 << 53)]),
        Column::from_optional_text("word", [Some("a,b"), None]),
        Column::from_codes("grade", &["low", "high"], &[1, 0]),
    ];
    let table = Table::from_columns(columns).unwrap();
    let fit = Fit::from_draws(small().0.specification().clone(), Some(table.clone()), Vec::new());
    let opened = Fit::from_bytes(&fit.to_bytes()).unwrap();
    let kinds = |table: &Table| table.columns().iter().map(Column::kind).collect::<Vec<_>>();
    assert_eq!((opened.table().unwrap(), kinds(opened.table().unwrap())), (&table, kinds(&table)));
}

#[test]
fn a_file_cut_at_any_byte_past_its_header_opens_and_resumes() {
    let (whole, bytes) = small();
    let ends: Vec<usize> = records(&bytes).iter().map(|(_, place)| place.end).collect();
    let header = header_len(&bytes);
    for cut in 0..bytes.len() {
        let opened = Fit::from_bytes(&bytes[..cut]);
        assert_eq!(opened.is_ok(), cut >= header, "cut at {cut}");
        let Ok(opened) = opened else { continue };
        assert!(opened.is_partial() && opened.is_torn() != ends.contains(&cut), "cut at {cut}");
        // Between the ends of records every cut leaves the same run.
        if ends.contains(&cut) || ends.contains(&(cut + 1)) {
            assert!(bits(&Sampler::resume(opened).run().unwrap()) == bits(&whole), "cut at {cut}");
        }
    }
}

#[test]
fn a_cut_in_an_extension_or_a_retuning_resumes_in_place() {
    let slow = Options { sampler: Some("metropolis 0.5".into()), chains: 2, ..seeded(None) };
    for (text, options) in
        [("x ~ normal(0, 1)", slow), (WALL, Options { chains: 2, ..seeded(None) })]
    {
        let (whole, bytes) = saved(text, options);
        let records = records(&bytes);
        assert!(records.iter().filter(|(tag, _)| tag == b"GOAL").count() > 2);
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("cut");
        for (_, place) in &records[1..] {
            fs::write(&path, &bytes[..place.end - 3]).unwrap();
            let resumed = Sampler::resume_file(&path).unwrap().run().unwrap();
            let reopened = Fit::open(&path).unwrap();
            assert!(bits(&resumed) == bits(&whole) && bits(&reopened) == bits(&whole), "{place:?}");
            assert_eq!(reopened.verdict().finding(), whole.verdict().finding());
            assert!(!reopened.is_partial() && !reopened.is_torn());
        }
    }
}

#[test]
fn a_large_state_is_saved_as_a_patch_and_resumes_exactly() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    let sampler = || {
        let options =
            Options { chains: 1, thin: 1000, sampler: Some("met-1 -r 1".into()), ..seeded(10_000) };
        Sampler::new(model("x[1:3000] ~ normal(0, 1)"), options)
    };
    let patched = || {
        let reader = Reader::open(&path);
        reader.is_ok_and(|reader| reader.records().iter().any(|record| record.tag == *b"DIFF"))
    };
    let stopped = sampler()
        .save_to(Output::new(&path, false, &[]).unwrap())
        .watch(|_| if patched() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        .run()
        .unwrap();
    assert_eq!(records(&fs::read(&path).unwrap()).last().unwrap().0, b"DIFF");
    let draws = Some(stopped.draws_per_chain() + 2);
    let resumed = Sampler::resume_file(&path).unwrap().run_to(draws).unwrap();
    assert!(bits(&resumed) == bits(&sampler().run_to(draws).unwrap()));
}

#[test]
fn any_flipped_bit_is_detected() {
    let (_, mut bytes) = small();
    for at in 0..bytes.len() {
        bytes[at] ^= 1 << (at % 8);
        let error = Fit::from_bytes(&bytes).expect_err("a flipped bit");
        assert!(at < 16 || matches!(error, Error::Damaged { .. }), "byte {at}: {error}");
        bytes[at] ^= 1 << (at % 8);
    }
}

#[test]
fn zeros_left_by_a_power_cut_are_a_torn_tail() {
    let (fit, mut bytes) = small();
    bytes.extend([0; 5000]);
    let opened = Fit::from_bytes(&bytes).unwrap();
    assert!(opened.is_torn() && bits(&opened) == bits(&fit));
    bytes.push(1);
    assert!(Fit::from_bytes(&bytes).is_err());
}

#[test]
fn absurd_sizes_under_good_checksums_are_refused() {
    let (_, bytes) = small();
    for (tag, words) in [(b"DRAW", 3), (b"STAT", 2)] {
        let (_, place) = records(&bytes).into_iter().find(|(own, _)| own == tag).unwrap();
        for (word, size) in
            (0..words).flat_map(|word| [1 << 40, 1 << 61, u64::MAX].map(|size| (word, size)))
        {
            let mut forged = bytes.clone();
            let record = &mut forged[place.clone()];
            record[20 + 8 * word..][..8].copy_from_slice(&size.to_le_bytes());
            reseal(record);
            assert!(matches!(Fit::from_bytes(&forged), Err(Error::Damaged { .. })));
        }
    }
}

/// `CASES=N` runs more of them.
#[test]
fn changed_records_under_good_checksums_never_panic() {
    let (_, bytes) = small();
    let records = records(&bytes);
    let mut rng = mixwell::mcmc::chain_rng(1, 0);
    let cases = std::env::var("CASES").map_or(3000, |cases| cases.parse().unwrap());
    let mut opened = 0;
    for _ in 0..cases {
        let mut pieces: Vec<_> =
            records.iter().map(|(_, place)| bytes[place.clone()].to_vec()).collect();
        for _ in 0..rng.random_range(1..4) {
            let (which, other) =
                (rng.random_range(0..pieces.len()), rng.random_range(0..pieces.len()));
            let at = rng.random_range(20..pieces[which].len());
            let digit =
                pieces[which][at..].iter().position(u8::is_ascii_digit).map_or(at, |by| at + by);
            match rng.random_range(0..6) {
                0 => pieces[which][at] = rng.random(),
                1 => pieces[which][digit] = b'0',
                2 => drop(pieces[which].splice(digit..digit, vec![b'9'; rng.random_range(1..20)])),
                3 => pieces[which].truncate(at + 1),
                4 => pieces.swap(which, other),
                _ => pieces[which] = pieces[other].clone(),
            }
        }
        for piece in &mut pieces {
            let len = piece.len() as u64 - 20;
            piece[4..12].copy_from_slice(&len.to_le_bytes());
            reseal(piece);
        }
        if let Ok(fit) = Fit::from_bytes(&[&bytes[..16], &pieces.concat()].concat()) {
            opened += 1;
            assert_eq!(
                fit.summary_of(&fit.highlights(60)).to_string().lines().count(),
                1 + fit.names().len()
            );
            assert!(!fit.verdict().converged());
            assert!(bits(&Fit::from_bytes(&fit.to_bytes()).unwrap()) == bits(&fit));
        }
    }
    assert!(opened > cases / 20, "only {opened} cases got past the reader");
}

#[test]
fn a_second_writer_is_refused_and_a_reader_is_not() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run");
    fs::write(&path, small().1).unwrap();
    let first = Sampler::resume_file(&path).unwrap();
    let replacement = Writer::create(Output::new(&path, true, &[]).unwrap());
    for refusal in [Sampler::resume_file(&path).err().unwrap(), replacement.unwrap_err()] {
        assert!(refusal.to_string().contains("another process is writing"), "{refusal}");
    }
    assert_eq!(Fit::open(&path).unwrap().draws_per_chain(), 5);
    drop(first);
    assert!(Sampler::resume_file(&path).is_ok());
}

/// This file is never made again: it stands for the runs that people have kept.
#[test]
fn a_file_of_format_1_opens_whole() {
    let fit = Fit::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1.run")).unwrap();
    assert_eq!((fit.chains().len(), fit.draws_per_chain(), fit.options().seed), (2, 10, Some(7)));
    assert_eq!(
        fit.names(),
        ["mu", "tau", "theta[A]", "theta[B]", "theta[C]", "theta[D]", "spread"]
    );
    assert_eq!(fit.table(), Some(&crate::runs::table()));
    assert!(!fit.is_partial() && fit.statistic("lp__") == Some(7));
    let spread = fit.derive("theta[\"D\"] - theta[\"C\"]").unwrap();
    assert_eq!(spread.draws(0), fit.draws(6));
}

#[test]
fn a_run_of_an_earlier_release_keeps_its_draws_and_goes_on() {
    let open =
        || Fit::open(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-1.run")).unwrap();
    let (old, longer) = (open(), Sampler::resume(open()).run_to(Some(2000)).unwrap());
    assert!(longer.verdict().converged(), "{}", longer.verdict());
    for (before, after) in old.draws(0).into_iter().zip(longer.draws(0)) {
        assert!(after.len() == 2000 && after.starts_with(before));
    }
}
