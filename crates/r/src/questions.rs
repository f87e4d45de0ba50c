//! The tables that are made from runs.

use mixwell::effects::Effects;
use mixwell::prediction::{self, Predictor, Refit};
use mixwell::{Frame, Interval, Result};

use crate::value::Value;
use crate::{Reply, rows, runs, table};

fn with_warnings(frame: Frame) -> Reply {
    let warnings = frame.warnings().to_vec();
    Ok((frame.into(), warnings))
}

/// The summary of some columns, and the verdict on them all.
pub fn summary(request: &Value) -> Result<Value> {
    let fit = runs::drawn(request)?;
    let verdict = fit.verdict();
    Ok(Value::named([
        ("table", fit.summary_of(&runs::columns(request, &fit)?).into()),
        ("converged", Value::Truth(verdict.converged())),
        ("verdict", fit.shortfall().unwrap_or_else(|| verdict.to_string()).into()),
        ("priors", fit.prior_note().into()),
    ]))
}

pub fn estimate(request: &Value) -> Reply {
    with_warnings(runs::drawn(request)?.estimate(request.get("expression").text()?)?)
}

pub fn evaluate(request: &Value) -> Reply {
    let fit = runs::drawn(request)?;
    let new = table::new_rows(request, &fit)?;
    let response = request.optional("response", Value::text)?;
    let all = Predictor::new(&fit, new.as_ref()).response(response).evaluate_each()?;
    with_warnings(mixwell::prediction::Evaluation::joined(&all, false))
}

pub fn effects(request: &Value) -> Reply {
    let fit = runs::drawn(request)?;
    let over = table::new_rows(request, &fit)?;
    let at =
        request.get("at").items().iter().map(|(name, values)| Ok((name.clone(), values.texts()?)));
    let effects = Effects {
        columns: request.get("columns").texts()?,
        by: request.get("by").texts()?,
        at: at.collect::<Result<_>>()?,
        points: request.optional("points", Value::count)?,
        contrast: request.optional("contrast", |name| name.text()?.parse())?,
        ratio: request.get("ratio").is_true(),
        slope: request.get("slope").is_true(),
        over: over.as_ref(),
        weights: request.optional("weights", Value::text)?,
        estimand: rows::estimand(request)?,
        times: request.get("survival").numbers()?,
        draws: request.optional("draws", Value::count)?,
        ..Effects::default()
    };
    let found = effects.compute(&fit)?;
    with_warnings(match request.get("per_draw").is_true() {
        true => found.draws_table(),
        false => found.table(Interval::new(request.get("prob").number()?)?),
    })
}

pub fn compare(request: &Value) -> Reply {
    let named = request.get("runs").items();
    let fits: Vec<_> = named.iter().map(|(_, run)| runs::held(run)).collect::<Result<_>>()?;
    let runs = Vec::from_iter(named.iter().zip(&fits).map(|((name, _), fit)| (&name[..], &**fit)));
    let refit = if let Some(column) = request.optional("leave_out", Value::text)? {
        Refit::Groups(column)
    } else if let Some(folds) = request.optional("kfold", Value::count)? {
        Refit::All(folds)
    } else if request.get("refit").is_true() {
        Refit::Unreliable
    } else {
        Refit::Never
    };
    let comparison = prediction::compare(&runs, refit)?;
    let own = runs.iter().flat_map(|(name, fit)| fit.warnings(Some(name)));
    let parts =
        [("table", comparison.table().into()), ("conclusion", comparison.conclusion().into())];
    Ok((Value::named(parts), own.chain(comparison.warnings()).collect()))
}
