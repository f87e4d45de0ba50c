//! Every draw of something in every row, as `posterior_epred` and its kin give it.

use mixwell::prediction::{Estimand, Groups, Predictor, Question};
use mixwell::{Error, Result};

use crate::value::Value;
use crate::{Reply, runs, table};

pub fn estimand(request: &Value) -> Result<Estimand<'_>> {
    Ok(Estimand {
        response: request.optional("response", Value::text)?,
        parameter: request.optional("parameter", Value::text)?,
        link: request.get("link").is_true(),
        groups: request.optional("groups", |groups| groups.text()?.parse())?,
    })
}

/// The `cells` of an array of `draws` by rows by `labels`. New observations of classes are places
/// among the labels, from 0.
pub fn draws(request: &Value) -> Reply {
    let (fit, estimand) = (runs::drawn(request)?, estimand(request)?);
    let new = table::new_rows(request, &fit)?;
    let seed = request.optional("seed", Value::whole)?;
    let whole = Predictor::new(&fit, new.as_ref())
        .estimand(estimand)
        .seed(seed)
        .draws(request.optional("draws", Value::count)?);
    let reply = |labels, layers: Vec<Vec<Vec<f64>>>, warnings| {
        let cells = Vec::from_iter(layers.into_iter().flatten()).concat();
        let parts = [("draws", whole.draw_count().into()), ("labels", Value::Texts(labels))];
        Ok((Value::named(parts.into_iter().chain([("cells", Value::Numbers(cells))])), warnings))
    };
    let (what, zeroed) = (request.get("what").text()?, request.get("zeroed").texts()?);
    let is_alone = request.get("alone").is_true();
    if what == "log_lik" && estimand.groups.is_none() && zeroed.is_empty() && !is_alone {
        // A question has only one response, and this is of them all.
        return reply(Vec::new(), vec![whole.log_likelihood()?], Vec::new());
    }

    let mut question = Question::new(&fit, estimand, Groups::Fitted)?;
    if is_alone {
        question = question.of_one_case(&fit, false);
    }
    if !zeroed.is_empty() {
        question.model = question.model.centring(&zeroed, true)?;
    }
    let new = new.as_ref().map(|table| question.complete(table)).transpose()?;
    let own = whole.asking(&question, new.as_ref());
    let (labels, series) = question.outputs();
    let layers = match what {
        "expected" => series.into_iter().map(|one| own.by_row(one)).collect::<Result<_>>()?,
        "predicted" => {
            // Each question has one line, so under one seed all responses would get the same noise.
            let line = whole.target()?.line as u64;
            vec![own.seed(seed.map(|seed| seed.wrapping_add(line))).replicates()?]
        }
        "observed" => vec![vec![own.observed()?]],
        "log_lik" => vec![own.log_likelihood()?],
        _ => return Err(Error::invalid(format!("rows have no `{what}`"))),
    };
    reply(labels, layers, question.new_levels(&question.model.cases(new.as_ref())?))
}
