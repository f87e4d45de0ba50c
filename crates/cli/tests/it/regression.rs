//! `fit`, and the commands that ask a run about rows.

use crate::support::{Folder, stderr, stdout};

const IRIS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/iris/iris.csv");

/// The number in one cell of CSV, by the first cell of its line and its place in the line.
fn cell(csv: &str, line: &str, place: usize) -> f64 {
    let line = csv.lines().find(|own| own.split(',').next() == Some(line)).unwrap();
    line.split(',').nth(place).unwrap().parse().unwrap()
}

#[test]
fn the_printed_model_gives_the_same_draws_under_sample() {
    Folder::with_groups().succeeds(
        "mixwell fit 'y ~ (1 | site)' groups.csv --show-model > shown.mw
         test ! -e groups.run
         mixwell fit 'y ~ (1 | site)' groups.csv --seed 1 --draws 50 -o a.run
         mixwell sample shown.mw groups.csv --seed 1 --draws 50 -o b.run
         cmp <(mixwell export a.run -) <(mixwell export b.run -)",
    );
}

#[test]
fn a_laplace_prior_sees_through_the_noise_columns_of_iris() {
    let folder = Folder::new();
    let fit = |name: &str, prior: &str| {
        let script = format!(
            "mixwell fit 'Species ~ 0 + .' {IRIS} --prior 'b ~ {prior}' --seed 1 --draws 300 -o {name}"
        );
        assert!(stderr(&folder.shell(&script)).contains("family: categorical"));
        folder.succeeds(&format!("mixwell evaluate {name} --format csv"))
    };
    let (normal, laplace) = (fit("normal", "normal(0, 0.5)"), fit("laplace", "laplace(0, 0.3536)"));
    assert!(cell(&normal, "accuracy", 1) > cell(&normal, "accuracy", 2));
    assert!(cell(&laplace, "accuracy", 2) > cell(&normal, "accuracy", 2));
    let ranking = folder.succeeds("mixwell compare normal laplace --no-refit --format csv");
    assert!((cell(&ranking, "normal", 1) - cell(&normal, "elpd", 2)).abs() < 1e-9);
    assert!(cell(&ranking, "normal", 3) < -4.0 * cell(&ranking, "normal", 4));
    let predicted = folder.succeeds("mixwell predict laplace");
    assert!(
        predicted.starts_with("predicted,p[setosa],p[versicolor],p[virginica],q5[setosa],")
            && predicted.contains("q95[virginica]\nsetosa,")
    );
    assert_eq!(predicted.lines().count(), 151);
    assert_eq!(
        folder.succeeds("mixwell summary laplace --centred --format csv").lines().count(),
        1 + 29 * 3
    );
}

#[test]
fn simulated_data_can_be_fitted() {
    let folder = Folder::with_groups();
    folder.succeeds("mixwell sample groups.mw groups.csv --seed 1 --prior-only -o prior.run");
    let sets = folder.succeeds("mixwell simulate prior.run --draws 3");
    assert_eq!((sets.lines().next(), sets.lines().count()), (Some(".draw,site,y"), 25));
    assert_ne!(sets, folder.succeeds("mixwell simulate prior.run --draws 3 --seed 2"));
    folder.succeeds("mixwell simulate prior.run | mixwell sample groups.mw - --seed 1 --draws 20");
    folder.fails("mixwell compare prior.run", "prior.run: the run is of the prior");
}

#[test]
fn a_failed_group_is_reported_and_the_rest_are_saved() {
    let folder = Folder::new();
    folder.write("t.csv", "site,y\n../a,1\n../a,3\nb,2\nb,oops\nc,4\nc,6\n");
    let output = folder.shell(
        "mixwell fit 'y ~ 1' t.csv --family poisson --by site --seed 1 -o runs --format csv",
    );
    assert_eq!(output.status.code(), Some(1));
    assert!(stderr(&output).contains("group `b` failed: t.csv, row 4"), "{}", stderr(&output));
    let verdicts: Vec<_> =
        stdout(&output).lines().map(|line| line.rsplit(',').next().map(String::from)).collect();
    assert_eq!(
        verdicts,
        ["verdict", "converged", "failed", "converged"].map(|word| Some(word.into()))
    );
    assert_eq!(folder.succeeds("ls runs"), "1-___a.run\n3-c.run\n");
}

#[test]
fn a_row_that_cannot_be_predicted_is_pointed_out() {
    let folder = Folder::with_groups();
    folder.write("new.csv", "site,note\nA,x\n,y\n");
    folder.succeeds("mixwell sample groups.mw groups.csv --seed 1 --draws 50 -o a.run");
    let output = folder.shell("mixwell predict a.run new.csv");
    assert_eq!(stdout(&output).lines().nth(2), Some("NA,NA,NA,NA,NA,NA"));
    assert!(stderr(&output).contains("no prediction: 1, from row 2"), "{}", stderr(&output));
}

#[test]
fn a_page_that_trips_the_parquet_decoder_gets_one_line() {
    let (folder, mut file) =
        (Folder::new(), *include_bytes!("../../../data/tests/files/types.parquet"));
    file[40] = 0;
    folder.write("t.parquet", file);
    let message = stderr(&folder.shell("mixwell fit 'x ~ 1' t.parquet"));
    assert!(
        message.ends_with("column `x` is damaged\n") && message.lines().count() == 1,
        "{message}"
    );
}
