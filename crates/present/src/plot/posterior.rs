//! Pictures of the posterior: densities, pairs and intervals.

use std::collections::HashMap;

use mixwell_mcmc::chain_rng;
use mixwell_plot::kinds::{self, Cloud, Facet, Marginal};
use mixwell_plot::{Figure, Kde};
use mixwell_run::{Error, Fit, Result};

use super::Request;
use super::choice::{Element, Interest, Room, choose};
use super::run::{self, Run, pooled, spread};

/// The prior is drawn until there are about this many values, within these numbers of draws.
const PRIOR_VALUES: usize = 2_000_000;
const PRIOR_DRAWS: (usize, usize) = (1_000, 40_000);

pub(super) fn density(runs: &[Run], request: &Request) -> Result<Figure> {
    let room = Room { usual: 12, most: 48 };
    let (elements, left_out) = choose(runs, request, room, Interest::Size)?;
    let prior_of = |(index, run): (usize, &Run)| {
        let columns: Vec<usize> =
            elements.iter().filter_map(|element| element.columns[index]).collect();
        if request.prior { prior(run.fit(), &columns) } else { Ok(HashMap::new()) }
    };
    let priors: Vec<_> = runs.iter().enumerate().map(prior_of).collect();
    let facet = |element: &Element| {
        let marginals = element.places(runs).map(|(series, run, column)| Marginal {
            series,
            posterior: Kde::new(pooled(run.fit(), column)),
            prior: priors[series].as_ref().ok().and_then(|prior| prior.get(&column).cloned()),
        });
        Facet { title: element.name.clone(), data: marginals.collect() }
    };
    let facets: Vec<_> = elements.iter().map(facet).collect();
    let excuse = priors.into_iter().find_map(Result::err).unwrap_or_default();
    Ok(kinds::density(&run::names(runs), &facets).with_note(&left_out).with_note(&excuse))
}

/// The prior of some columns, estimated from draws of it; or a sentence on why there is none.
fn prior(fit: &Fit, columns: &[usize]) -> Result<HashMap<usize, Kde>, String> {
    let model = match fit.model() {
        Ok(model) if !fit.specification().prior_only => model,
        _ => return Ok(HashMap::new()),
    };
    let prior = model.prior().map_err(|_| match model.improper() {
        Some(name) => format!("No prior is drawn, since that of {name} is improper."),
        None => "No prior is drawn, since it cannot be sampled directly.".into(),
    })?;
    let width = fit.names().len();
    let mut samples: Vec<_> =
        columns.iter().filter(|&&at| at < width).map(|&at| (at, Vec::new())).collect();
    let mut rng = chain_rng(0, 0);
    for _ in 0..(PRIOR_VALUES / width.max(1)).clamp(PRIOR_DRAWS.0, PRIOR_DRAWS.1) {
        let draw = prior.draw(&mut rng);
        samples.iter_mut().for_each(|(column, sample)| sample.push(draw[*column]));
    }
    Ok(samples.into_iter().map(|(column, sample)| (column, Kde::new(sample))).collect())
}

pub(super) fn pairs(runs: &[Run], request: &Request) -> Result<Figure> {
    let room = Room { usual: 4, most: 8 };
    let (elements, left_out) = choose(runs, request, room, Interest::Mixing)?;
    if elements.len() < 2 {
        return Err(Error::invalid("`pairs` needs two or more variables; name another"));
    }
    let cloud = |(index, run): (usize, &Run)| {
        let draws = |element: &Element| match element.columns[index] {
            Some(column) => pooled(run.fit(), column),
            None => vec![f64::NAN; run.fit().total_draws()],
        };
        let flags = run.fit().statistic("divergent__").map(|column| pooled(run.fit(), column));
        let divergent = flags.iter().flatten().enumerate().filter(|(_, flag)| **flag > 0.0);
        let divergent = divergent.map(|(draw, _)| draw).collect();
        Cloud { columns: elements.iter().map(draws).collect(), divergent }
    };
    let clouds: Vec<Cloud> = runs.iter().enumerate().map(cloud).collect();
    let variables: Vec<String> = elements.iter().map(|element| element.name.clone()).collect();
    Ok(kinds::pairs(&run::names(runs), &variables, &clouds, request.margins && elements.len() > 2)
        .with_note(&left_out))
}

pub(super) fn forest(runs: &[Run], request: &Request) -> Result<Figure> {
    let room = Room { usual: 60, most: 400 / runs.len() };

    let (elements, left_out) = choose(runs, request, room, Interest::Size)?;
    let row = |Element { name, columns }| {
        let spreads =
            runs.iter().zip(columns).map(|(run, at)| Some(spread(pooled(run.fit(), at?))));
        (name, spreads.collect())
    };
    let table = elements.into_iter().map(row).collect();
    Ok(kinds::forest(&run::names(runs), &table).with_note(&left_out))
}
