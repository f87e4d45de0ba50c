//! Tables as the command reads them, for a fit and for its new rows.

use std::fs;
use std::path::Path;

use crate::support::{Folder, stderr, stdout};

/// The `mean` of each row that a script predicts.
#[track_caller]
fn means(folder: &Folder, script: &str) -> Vec<f64> {
    let table = folder.succeeds(script);
    let mut lines = table.lines().map(|line| Vec::from_iter(line.split(',')));
    let place = lines.next().unwrap().iter().position(|name| *name == "mean").unwrap();
    lines.map(|cells| cells[place].parse().unwrap_or(f64::NAN)).collect()
}

/// A folder with `d.run`, fitted to rows that have the given cells and means.
fn fitted(arguments: &str, cells: &[(&str, f64)]) -> Folder {
    let folder = Folder::new();
    let rows = |&(cell, y): &(&str, f64)| [-0.1, 0.0, 0.1].map(|by| format!("{cell},{}\n", y + by));
    folder.write("d.csv", format!("x,y\n{}", String::from_iter(cells.iter().flat_map(rows))));
    folder.succeeds(&format!("mixwell fit {arguments} d.csv --seed 1 --draws 300 --out d.run"));
    folder
}

#[track_caller]
fn predicts(folder: &Folder, cell: &str, expected: f64) {
    folder.write("new.csv", format!("x\n{cell}\n"));
    let mean = means(folder, "mixwell predict d.run new.csv")[0];
    assert!((mean - expected).abs() < 0.2, "{cell}: {mean}");
}

#[test]
fn runs_of_0_3_0_give_what_they_gave() {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runs-0.3.0");
    let names =
        "order.csv union.csv dates.csv codes.csv marks.csv western.csv hours.parquet sheet.xlsx";
    for name in names.split(' ') {
        let (folder, new) = (Folder::new(), files.join(name));
        fs::copy(new.with_extension("run"), folder.path("old.run")).unwrap();
        fs::copy(&new, folder.path("new")).unwrap();
        let expected = fs::read_to_string(new.with_extension("txt")).unwrap();
        // The run must stay the same when this release writes it again.
        mixwell::Fit::open(folder.path("old.run"))
            .map(|fit| folder.write("again.run", fit.to_bytes()))
            .unwrap();
        for run in ["old.run", "again.run"] {
            // That release had no medians among its predictions.
            let found = folder.succeeds(&format!(
                "mixwell summary {run} --format csv; \
                 (mixwell predict {run}; mixwell predict {run} new) | cut -d, -f1-5"
            ));
            let [found, expected] =
                [&found, &expected].map(|it| Vec::from_iter(it.split([',', '\n'])));
            assert_eq!(found.len(), expected.len(), "{name}");
            for (ours, theirs) in found.into_iter().zip(expected) {
                // Instruction sets round differently.
                let near = |(a, b): (f64, f64)| (a - b).abs() <= 1e-9 * (1.0 + b.abs());
                let is_near = ours.parse().ok().zip(theirs.parse().ok()).is_some_and(near);
                assert!(ours == theirs || is_near, "{name}: {ours} is not {theirs}");
            }
        }
    }
}

#[test]
fn a_date_is_days_as_a_slope_and_a_label_as_a_group() {
    let cells = [("20/02/2024", 0.0), ("01/03/2024", 10.0), ("11/03/2024", 20.0)];
    let line = fitted("'y ~ x'", &cells);
    predicts(&line, "2024-03-05", 14.0);
    // Only the run can tell that this is not in May.
    predicts(&line, "05/03/2024", 14.0);
    line.succeeds("mixwell plot effect d.run && mixwell report d.run --out d.html");
    let groups = fitted("'y ~ (1 | x)'", &cells);
    predicts(&groups, "01/03/2024", 10.0);
    assert!(groups.succeeds("mixwell summary d.run --format csv").contains("[11/03/2024]"));
}

#[test]
fn new_rows_are_read_as_the_fitted_ones_were() {
    let cells = [("0117", 1.0), ("117", 2.0), ("1.1", 3.0), ("1.10", 4.0), ("-", 5.0)];
    let codes = fitted("'y ~ factor(x)'", &cells[..4]);
    cells[..4].iter().for_each(|&(cell, y)| predicts(&codes, cell, y));
    predicts(&fitted("'y ~ x'", &[("+", 1.0), cells[4]]), "-", 5.0);
    let words = [("1", 1.0), ("1.0", 2.0), ("a", 3.0), ("b", 4.0), ("c", 5.0)];
    predicts(&fitted("'y ~ x'", &words), "1.0", 2.0);
    predicts(&fitted("'y ~ x' --missing ''", &[("EU", 1.0), ("NA", 2.0)]), "NA", 2.0);

    let cells = [("1", 1.0), ("2", 2.0), ("-99", 50.0)];
    let marked = fitted("'y ~ x' --missing -99,-98 --drop-missing", &cells);
    predicts(&marked, "1.5", 1.5);
    assert!(means(&marked, "printf 'x\\n1\\n-98\\n' | mixwell predict d.run -")[1].is_nan());
}

#[test]
fn only_a_column_that_is_used_can_be_at_fault() {
    let folder = Folder::new();
    folder.write("d.csv", "y;dose (mg);cost\n1;1;1.200\n3;2;950\n4;3;7\n");
    folder.succeeds("mixwell fit 'y ~ `dose (mg)`' d.csv --show-model");
    folder.fails("mixwell fit 'y ~.' d.csv", "thousands");
    folder.fails("mixwell fit 'y ~ cots' d.csv", "`cost`");
    folder.write("d.csv", "id,y,n\na,1,5\nb,2,6\nTotal,9,11\n");
    folder.fails("mixwell fit 'y ~ 1' d.csv", "sums up");
    folder.write("d.csv", "x,y,z\n1,,\n,2,\n");
    folder.fails("mixwell fit 'y ~ x' d.csv --drop-missing", "is missing in 1, `");
}

#[test]
fn control_characters_are_spelt_out() {
    let folder = Folder::new();
    let row = |row| format!("{},{row},a\x1b[2J\u{9b}{}\n", row * 7 % 11, row % 2);
    folder.write("d.csv", format!("y,x\x1b[31m,g\n{}", String::from_iter((0..20).map(row))));
    let output =
        folder.shell("mixwell fit 'y ~ .' d.csv --draws 9; mixwell fit 'y ~ 1' d.csv --by g");
    let said = stdout(&output) + &stderr(&output);
    assert!(said.contains(r"x\u{1b}[31m") && !said.contains(['\x1b', '\u{9b}']), "{said}");
}

#[test]
fn a_run_keeps_the_further_tables_that_it_uses() {
    let folder = Folder::new();
    folder.write("m.mw", "u[levels(A)] ~ multi_normal(0, A)\ny ~ normal(u[g], 0.01)\n");
    folder.write("d.csv", "g,y\na,1\n");
    folder.write("A.csv", ",a,b\na,1,0.9\nb,0.9,1\n");
    folder.write("new.csv", "g\nb\n");
    folder.fails("mixwell sample m.mw d.csv --data A=A.csv --out A.csv --force", "A.csv");
    folder.fails(
        "mixwell sample m.mw d.csv --data y=A.csv",
        "`y` is both a column and a further table",
    );
    folder.succeeds("mixwell sample m.mw d.csv --data A=A.csv --seed 1 --out m.run; rm A.csv");
    // The posterior's standard deviation is 0.44, and a run that passes has 400 effective draws.
    assert!((means(&folder, "mixwell predict m.run new.csv")[0] - 0.9).abs() < 4.0 * 0.022);
}

#[test]
fn blank_cells_keep_their_unknowns_among_dropped_rows() {
    let folder = Folder::new();
    let lines =
        ["m ~ normal(0, 1)", "gaps = blanks(x)", "v[gaps] ~ normal(m, 10)", "x ~ normal(m, 10)"];
    folder.write("m.mw", lines.join("\n") + "\ny ~ normal(fill_blanks(x, v[gaps]), 0.01)");
    folder.write("d.csv", "x,y\n1,NA\nNA,7\n2,2\n");
    folder.write("new.csv", "other\n1\n");
    assert!(
        folder
            .succeeds("mixwell sample m.mw d.csv --drop-missing --seed 1 --out m.run")
            .contains("v[2]")
    );
    let found = means(&folder, "mixwell predict m.run --response y");
    assert!(found.iter().zip([1.0, 7.0, 2.0]).all(|(a, b)| (a - b).abs() < 0.01), "{found:?}");
    let absent = folder.shell("mixwell predict m.run new.csv --response y");
    assert!(
        stderr(&absent).contains("has no column `x`, so it is taken as blank"),
        "{}",
        stderr(&absent)
    );
    let drawn = folder.succeeds("mixwell simulate m.run new.csv --draws 20");
    assert!(
        drawn.starts_with(".draw,") && drawn.lines().next().unwrap().ends_with("x,y"),
        "{drawn}"
    );
    for line in drawn.lines().skip(1) {
        let cells: Vec<f64> = line.rsplit(',').take(2).map(|it| it.parse().unwrap()).collect();
        assert!((cells[0] - cells[1]).abs() < 0.05, "{line}");
    }
}
