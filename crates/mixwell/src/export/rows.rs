//! The groups that run over the rows of the data.

use mixwell_data::Column;
use mixwell_model::{Model, Response};

use super::builder::Builder;
use super::groups::{Cells, Contents, Extras, Group};
use super::turn::by_draw;
use crate::prediction::Predictor;
use crate::{Fit, Result};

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
    let of_rows = |name| Builder::new(name, []).leading("row", rows.clone());
    let of_draws = |name| Builder::of_draws(name, [], fit).leading("row", rows.clone());
    let predictive =
        if fit.specification().prior_only { "prior_predictive" } else { "posterior_predictive" };
    let (mut observed, mut constant) = (of_rows("observed_data"), of_rows("constant_data"));
    let (mut likelihood, mut predicted) = (of_draws("log_likelihood"), of_draws(predictive));

    let turned = |rows: Vec<Vec<f64>>| {
        Cells::Numbers(by_draw(&[rows.iter().map(Vec::as_slice).collect()], 1))
    };
    for target in &targets {
        let name = target.name();
        let predictor = Predictor::new(fit, None).response(Some(&name));
        // ArviZ takes integers as the sign of a discrete response.
        let discrete = matches!(target.observed.response, Response::Counts | Response::Classes(_));
        let typed = |cells: Cells| if discrete { cells.whole_if_possible() } else { cells };
        observed.add(&name, &[], typed(Cells::Numbers(predictor.observed()?)));
        if let Some(classes) = target.classes() {
            observed.label(&format!("{name}_level"), classes);
        }
        if extras.log_likelihood && target.element == 0 {
            likelihood.add(&target.observed.name, &[], turned(predictor.log_likelihood()?));
        }
        if extras.predictions {
            predicted.add(&name, &[], typed(turned(predictor.replicates()?)));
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
