//! Making a model from a formula or from text, and sampling it.

use std::ops::ControlFlow;

use mixwell::regression::{Choices, Regression};
use mixwell::{Error, Fit, Model, ModelOptions, Options, Result, Sampler, Variable, Warning};

use crate::value::Value;
use crate::{Reply, Watch, runs, table};

fn options(request: &Value) -> Result<Options> {
    let usual = Options::default();
    let options = Options {
        chains: request.optional("chains", Value::count)?.unwrap_or(usual.chains),
        draws: request.optional("draws", Value::count)?,
        warmup: request.optional("warmup", Value::count)?,
        thin: request.optional("thin", Value::count)?.unwrap_or(usual.thin),
        seed: request.optional("seed", Value::whole)?,
        sampler: request.optional("sampler", Value::string)?,
        target_accept: request.optional("target_accept", Value::number)?,
        init: request.optional("init", Value::string)?,
        ..usual
    };
    options.check().map(|()| options)
}

fn regression(request: &Value) -> Result<Regression> {
    let table = table::fitted(request)?.ok_or_else(|| Error::invalid("a formula needs data"))?;
    let choices = Choices {
        family: request.optional("family", Value::string)?,
        priors: request.get("priors").texts()?,
        prior_only: request.get("prior_only").is_true(),
        drop_missing: true,
    };
    Regression::new(request.get("formula").text()?, &table, &choices)
}

/// The family in words, and each parameter's prior.
fn choices(regression: &Regression) -> [(&'static str, Value); 2] {
    let priors = regression.priors().iter().map(|(name, prior)| (name, prior.as_str().into()));
    [("description", regression.description().into()), ("priors", Value::named(priors))]
}

/// What a formula stands for, with the labels of each variable.
pub fn expand(request: &Value) -> Reply {
    let regression = regression(request)?;
    let model = regression.model()?;
    let labels = model.variables().iter().map(Variable::from).map(|variable| {
        let all = variable.dimensions.into_iter().flat_map(|dimension| dimension.labels);
        (variable.name, Value::Texts(all.collect()))
    });
    let own = [("model", regression.text().into()), ("labels", Value::named(labels))];
    let warnings = [regression.warnings(), Warning::of_table(model.table())].concat();
    Ok((Value::named(own.into_iter().chain(choices(&regression))), warnings))
}

/// Samples the request's `formula`, or else its `model`.
pub fn sample(request: &Value, watch: Watch) -> Reply {
    let options = options(request)?;
    let (sampler, mut about, mut warnings) = match request.optional("model", Value::text)? {
        Some(text) => {
            let prior_only = request.get("prior_only").is_true();
            let how = ModelOptions { prior_only, drop_missing: true, ..ModelOptions::default() };
            let model = Model::new(text, table::fitted(request)?.as_ref(), &how)?;
            (Sampler::new(model, options), Vec::new(), Vec::new())
        }
        None => {
            let regression = regression(request)?;
            (regression.sampler(options)?, choices(&regression).into(), regression.warnings())
        }
    };
    let fit = run(sampler, None, request, watch)?;
    warnings.extend(Warning::of_table(fit.model()?.table()));
    about.extend(finished(fit, &mut warnings));
    Ok((Value::named(about), warnings))
}

/// Goes on with a copy of the request's `run`.
pub fn resume(request: &Value, watch: Watch) -> Reply {
    let sampler = Sampler::resume(Fit::from_bytes(&runs::held(request.get("run"))?.to_bytes())?);
    let fit = run(sampler, request.optional("draws", Value::count)?, request, watch)?;
    let mut warnings = Vec::new();
    Ok((Value::named(finished(fit, &mut warnings)), warnings))
}

fn run(sampler: Sampler, draws: Option<usize>, request: &Value, watch: Watch) -> Result<Fit> {
    let mut sampler = sampler.watch(|progress| match watch(progress) {
        true => ControlFlow::Break(()),
        false => ControlFlow::Continue(()),
    });
    if let Some(threads) = request.optional("cores", Value::count)? {
        sampler = sampler.threads(threads);
    }
    if let Some(output) = runs::output(request)? {
        sampler = sampler.save_to(output);
    }
    sampler.run_to(draws)
}

/// The run's number, and the bytes of its file, which are what `saveRDS` keeps.
fn finished(fit: Fit, warnings: &mut Vec<Warning>) -> [(&'static str, Value); 2] {
    warnings.extend(fit.warnings(Some("the fit")));
    [("bytes", Value::Bytes(fit.to_bytes())), ("run", runs::hold(fit))]
}
