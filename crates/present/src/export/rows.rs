//! The groups that run over the rows of the data.

use mixwell_analysis::prediction::Predictor;
use mixwell_data::Column;
use mixwell_language::{Model, Response};
use mixwell_run::{Dimension, Fit, Result};

use super::builder::Builder;
use super::groups::{Cells, Contents, Extras, Group};
use super::turn::by_draw;

/// `observed_data`, `constant_data`, and whichever `extras` are wanted.
pub(super) fn groups(fit: &Fit, extras: Extras) -> Result<Vec<Group<Contents<'_>>>> {
    // A classic log has no model, and so no rows to ask about.
    let (model, targets) = match (fit.model(), Predictor::new(fit, None).targets()) {
        (_, Err(error)) if extras != Extras::default() => return Err(error),
        (Err(_), _) => return Ok(Vec::new()),
        (Ok(model), targets) => (model, targets.unwrap_or_default()),
    };
    let Some(table) = model.table() else { return Ok(Vec::new()) };
    let rows: Vec<i64> = (0..table.rows()).map(|row| table.row_number(row) as i64).collect();
    // A line with a lag does not observe the first rows. Lines that differ in that each get their own.
    let mut firsts = targets.iter().map(|target| target.observed.first_row);
    let shared = firsts.next().or(Some(0)).filter(|&first| firsts.all(|other| other == first));
    let with_rows = |builder: Builder<'static>| match shared {
        Some(first) => builder.leading("row", rows[first..].to_vec()),
        None => builder,
    };
    let of_draws = |name| with_rows(Builder::of_draws(name, [], fit));
    let predictive =
        if fit.specification().prior_only { "prior_predictive" } else { "posterior_predictive" };
    let mut observed = with_rows(Builder::new("observed_data", []));
    let mut constant = Builder::new("constant_data", []).leading("row", rows.clone());
    let (mut likelihood, mut predicted) = (of_draws("log_likelihood"), of_draws(predictive));

    for target in &targets {
        let (name, first) = (target.name(), target.observed.first_row);
        let own = Vec::from_iter(shared.is_none().then(|| Dimension {
            name: if first == 0 { "row".into() } else { format!("row_from_{}", first + 1) },
            labels: rows[first..].iter().map(i64::to_string).collect(),
        }));
        let turned = |rows: Vec<Vec<f64>>| {
            Cells::Numbers(by_draw(&[rows[first..].iter().map(Vec::as_slice).collect()], 1))
        };
        let predictor = Predictor::new(fit, None).response(Some(&name));
        // ArviZ takes integers as the sign of a discrete response.
        let discrete = matches!(target.observed.response, Response::Counts | Response::Classes(_));
        let typed = |cells: Cells| if discrete { cells.whole_if_possible() } else { cells };
        observed.add(&name, &own, typed(Cells::Numbers(predictor.observed()?.split_off(first))));
        if let Some(classes) = target.classes() {
            observed.label(&format!("{name}_level"), classes);
        }
        if extras.log_likelihood && target.element == 0 {
            // A blank row adds nothing, and ArviZ would make nothing of a NaN.
            let mut terms = predictor.log_likelihood()?;
            let blank =
                terms.iter_mut().zip(predictor.observed()?).filter(|(_, value)| value.is_nan());
            blank.for_each(|(draws, _)| draws.fill(0.0));
            let is_vector = matches!(target.observed.response, Response::Vector(_));
            likelihood.add(
                if is_vector { &target.observed.name } else { &name },
                &own,
                turned(terms),
            );
        }
        if extras.predictions {
            predicted.add(&name, &own, typed(turned(predictor.replicates()?)));
        }
    }
    for column in table.columns() {
        match (is_observed(model, column), targets.is_empty()) {
            (false, _) => constant.add(column.name(), &[], cells(column)),
            (true, true) => observed.add(column.name(), &[], cells(column)),
            (true, false) => {}
        }
    }
    Ok([observed, constant, likelihood, predicted].map(Builder::finish).into())
}

fn is_observed(model: &Model, column: &Column) -> bool {
    model.observed().iter().any(|observed| observed.column.as_deref() == Some(column.name()))
}

fn cells(column: &Column) -> Cells {
    match column.as_numbers() {
        Some(values) => Cells::Numbers(values.to_vec()),
        None => Cells::Text(
            (0..column.len()).map(|row| column.label(row).unwrap_or_default()).collect(),
        ),
    }
}
