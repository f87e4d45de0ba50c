//! Design matrices against R's `model.matrix`, whose figures `tests/r/matrices.R` wrote.

use mixwell_data::Table;
use mixwell_formula::{Choices, Regression};
use mixwell_language::ModelError;
use mixwell_language::design::{Design, Terms, Training};
use mixwell_language::syntax::{Form, parse};

/// The design that the model of `y ~ right` has, read back from the printed text.
fn design(right: &str, training: &Training) -> Result<Design, ModelError> {
    let choices = Choices { drop_missing: true, ..Choices::default() };
    let regression = Regression::new(&format!("y ~ {right}"), training.all, &choices)?;
    let expansion = regression.expand(training.all)?;
    let statements = parse(expansion.text())?;
    let Form::Design(terms) = &statements[0].sides().1.form else { panic!("{}", expansion.text()) };
    let design = Design::new(&Terms::plain(terms)?, training)?;
    let model = regression.model(&expansion, training.all)?;
    assert_eq!(*model.variables()[0].dimensions[0].labels, *design.labels(), "{right}");
    Ok(design)
}

fn difference(
    right: &str,
    columns: &[Vec<&str>],
    training: &Training,
    new: &Table,
) -> Result<(), String> {
    let design = design(right, training).map_err(|error| error.to_string())?;
    let labels: Vec<&str> = columns.iter().map(|column| column[0]).collect();
    if design.labels() != labels {
        return Err(format!("{:?}\nwhere R has {labels:?}", design.labels()));
    }
    for (table, place) in [(training.kept, 1), (new, 2)] {
        if columns[0][place].is_empty() {
            continue;
        }
        let matrix = design.matrix(table).map_err(|error| error.to_string())?;
        for (values, column) in matrix.iter().zip(columns) {
            let sum: f64 = values.iter().zip(1..).map(|(x, row)| x * f64::from(row).sqrt()).sum();
            let expected: f64 = column[place].parse().unwrap();
            if (sum - expected).abs() > 1e-9 * (1.0 + expected.abs()) {
                return Err(format!("{column:?} is {sum} in {}", table.source()));
            }
        }
    }
    Ok(())
}

#[test]
fn columns_have_the_names_and_values_of_r() {
    let all = Table::parse(include_bytes!("../r/fitted.csv"), "fitted.csv").unwrap();
    let new = Table::parse(include_bytes!("../r/new.csv"), "new.csv").unwrap();
    let training = Training { all: &all, kept: &all.take_rows(&all.complete_rows()) };
    let lines: Vec<&str> = include_str!("../r/matrices.tsv").lines().collect();
    let cases: Vec<_> = lines.chunk_by(|_, next| next.starts_with('\t')).collect();
    let fault = |case: &&[&str]| {
        let columns: Vec<Vec<&str>> =
            case[1..].iter().map(|it| it.split('\t').skip(1).collect()).collect();
        Some(format!("{}\n{}", case[0], difference(case[0], &columns, &training, &new).err()?))
    };
    let faults: Vec<String> = cases.iter().filter_map(fault).collect();
    assert!(
        cases.len() > 100 && faults.is_empty(),
        "{} of {}:\n{}",
        faults.len(),
        cases.len(),
        faults.join("\n\n")
    );
}
