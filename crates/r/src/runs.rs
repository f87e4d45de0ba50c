//! The runs that R holds by number, and what each says of itself.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use mixwell::export::Extras;
use mixwell::prediction::{Predictor, enlarged};
use mixwell::prelude::*;
use mixwell::regression::Part;
use mixwell::{Error, Fit, Interval, Output, Result};

use crate::table;
use crate::value::Value;

thread_local! {
    static HELD: RefCell<HashMap<usize, Rc<Fit>>> = RefCell::default();
    static LAST: Cell<usize> = const { Cell::new(0) };
}

/// Keeps a run until it is released, and gives its number.
pub fn hold(fit: Fit) -> Value {
    LAST.set(LAST.get() + 1);
    HELD.with_borrow_mut(|held| held.insert(LAST.get(), Rc::new(fit)));
    LAST.get().into()
}

pub fn held(number: &Value) -> Result<Rc<Fit>> {
    let number = number.count()?;
    let found = HELD.with_borrow(|held| held.get(&number).cloned());
    found.ok_or_else(|| Error::invalid("the run is no longer in memory"))
}

/// The request's `run`, which must have draws, with any matrices of `newdata2`.
pub fn drawn(request: &Value) -> Result<Rc<Fit>> {
    let fit = held(request.get("run"))?;
    fit.require_draws()?;
    let larger = table::further(request.get("newdata2"))?;
    Ok(if larger.is_empty() { fit } else { enlarged(&fit, &larger)?.into() })
}

pub fn release(request: &Value) -> Result<Value> {
    let number = request.get("run").count()?;
    HELD.with_borrow_mut(|held| held.remove(&number));
    Ok(Value::Null)
}

/// Holds the run whose file has these `bytes`, and gives its number and its data.
pub fn open(request: &Value) -> Result<Value> {
    let Value::Bytes(bytes) = request.get("bytes") else {
        return Err(Error::invalid("the fit has lost its draws"));
    };
    let fit = mixwell::open_bytes(bytes)?;
    let data = fit.table().filter(|_| request.get("data").is_true()).map(table::columns);
    Ok(Value::named([("data", data.into()), ("run", hold(fit))]))
}

fn part(part: Part) -> Result<(String, Value)> {
    let role = serde_json::to_value(part.role).map_err(|it| Error::invalid(it.to_string()))?;
    let about = [
        ("role", role.as_str().into()),
        ("response", Value::places([part.response])),
        ("parameter", part.parameter.into()),
        ("term", part.term.into()),
    ];
    Ok((part.variable, Value::named(about)))
}

/// All that is quick to say of a run.
pub fn describe(fit: &Fit) -> Result<Value> {
    let variables = fit.layout().map(|(variable, columns)| {
        let labels =
            variable.dimensions.iter().map(|it| (&it.name, Value::Texts(it.labels.clone())));
        let about = [("labels", Value::named(labels)), ("columns", Value::places(columns))];
        (&variable.name, Value::named(about))
    });
    let roles = fit.roles().unwrap_or_default().into_iter().map(part);
    let targets = Predictor::new(fit, None).targets().unwrap_or_default();
    let kept = fit.model().ok().and_then(|model| model.kept_rows());
    Ok(Value::named([
        ("model", fit.specification().model.as_str().into()),
        ("formula", fit.note("formula").into()),
        ("family", fit.note("family").into()),
        ("link", fit.note("link").into()),
        ("seed", fit.options().seed.map(|seed| Value::Numbers(vec![seed as f64])).into()),
        ("chains", fit.chains().len().into()),
        ("draws", fit.draws_per_chain().into()),
        ("partial", Value::Truth(fit.is_partial())),
        ("names", Value::Texts(fit.names().to_vec())),
        ("statistics", Value::Texts(fit.statistics().to_vec())),
        ("variables", Value::named(variables)),
        ("roles", Value::List(roles.collect::<Result<_>>()?)),
        ("responses", Value::Texts(targets.into_iter().map(|target| target.name()).collect())),
        ("headline", fit.headline().map(Value::places).into()),
        ("kept", kept.map(|rows| Value::places(rows.iter().copied())).into()),
    ]))
}

/// The request's `columns`, counted from 0.
pub fn columns(request: &Value, fit: &Fit) -> Result<Vec<usize>> {
    let all = 1.0..=fit.specification().width() as f64;
    let place = |column: f64| match all.contains(&column) {
        true => Ok(column as usize - 1),
        false => Err(Error::invalid(format!("the run has no column {column}"))),
    };
    request.get("columns").numbers()?.into_iter().map(place).collect()
}

/// The cells of an array of draws by chains by columns.
pub fn draws(request: &Value) -> Result<Value> {
    let fit = drawn(request)?;
    let pieces = columns(request, &fit)?.into_iter().flat_map(|column| fit.draws(column));
    Ok(Value::Numbers(Vec::from_iter(pieces).concat()))
}

/// The place that the request's `path` and `force` clear for writing.
pub fn output(request: &Value) -> Result<Option<Output>> {
    request.optional("path", |path| Output::new(path.text()?, request.get("force").is_true(), &[]))
}

/// Writes the run's own file, a report or an export.
pub fn write(request: &Value) -> Result<Value> {
    let fit = drawn(request)?;
    let output = output(request)?.ok_or_else(|| Error::invalid("the file needs a name"))?;
    let bytes = match request.get("what").text()? {
        "run" => fit.to_bytes(),
        "report" => {
            let interval = Interval::new(request.get("prob").number()?)?;
            mixwell::report_within(&fit, request.optional("title", Value::text)?, interval)?
                .into_bytes()
        }
        _ => {
            let extras = Extras {
                log_likelihood: request.get("log_likelihood").is_true(),
                predictions: request.get("predictions").is_true(),
            };
            fit.export(output.path(), extras, request.get("force").is_true())?;
            return Ok(Value::Null);
        }
    };
    output.write(|out| out.write_all(&bytes)).map(|_| Value::Null)
}
