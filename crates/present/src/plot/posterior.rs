//! Pictures of the posterior: densities, pairs and intervals.

use std::collections::{HashMap, HashSet};

use mixwell_mcmc::chain_rng;
use mixwell_plot::kinds::{self, Cloud, Facet, Marginal, Table};
use mixwell_plot::{Figure, Kde};
use mixwell_run::{Error, Fit, Result, Role};

use super::Request;
use super::choice::{Element, Interest, Room, choose};
use super::run::{self, Run, pooled, spread};

/// Variables of one kind share the axis of a forest if their sizes are within this ratio.
const SAME_SCALE: f64 = 15.0;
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
    let exponentiated = |(place, run): (usize, &Run)| {
        let columns = Vec::from_iter(elements.iter().filter_map(|element| element.columns[place]));
        let is_log = run.fit().on_log_scale(&columns);
        columns
            .into_iter()
            .zip(is_log)
            .filter(|it| it.1 && request.exponentiate)
            .map(|it| it.0)
            .collect()
    };
    let exponentiated: Vec<HashSet<usize>> = runs.iter().enumerate().map(exponentiated).collect();
    let roles = Vec::from_iter(runs.iter().map(|run| run.fit().with_roles(|_| true)));

    // Each variable's rows, and what kind of thing a formula says that it is.
    let mut variables: Vec<(&str, Kin, Table)> = Vec::new();
    for element in &elements {
        let Some((place, _, column)) = element.places(runs).next() else { continue };
        let is_log = exponentiated[place].contains(&column);
        let part = roles[place].iter().flatten().find(|(.., columns)| columns.contains(&column));
        let kin =
            (is_log, part.map(|(part, ..)| (part.role, part.response, part.parameter.clone())));
        let of_run = |(run, column): (&Run, &Option<usize>)| {
            let draws = pooled(run.fit(), (*column)?).into_iter();
            Some(spread(
                draws.map(|it| if is_log { it.exp() } else { it }).collect(),
                request.interval,
            ))
        };
        let name = if is_log { format!("exp({})", element.name) } else { element.name.clone() };
        let row = (name, runs.iter().zip(&element.columns).map(of_run).collect());
        let stem = element.name.split('[').next().unwrap_or_default();
        match variables.iter_mut().find(|own| own.0 == stem) {
            Some(own) => own.2.push(row),
            None => variables.push((stem, kin, vec![row])),
        }
    }
    let mut tables: Vec<(Kin, Table)> = Vec::new();
    for (_, kin, rows) in variables {
        let is_near = |other: &Table| {
            (1.0 / SAME_SCALE..=SAME_SCALE).contains(&(reach(other) / reach(&rows)))
        };
        match tables.iter_mut().find(|own| own.0 == kin && is_near(&own.1)) {
            Some(own) => own.1.extend(rows),
            None => tables.push((kin, rows)),
        }
    }
    let tables = Vec::from_iter(tables.into_iter().map(|((is_log, _), table)| (table, is_log)));
    let note = format!("Medians, with 50% and {} intervals.", request.interval);
    Ok(kinds::forest(&run::names(runs), &tables).with_note(&note).with_note(&left_out))
}

/// Whether a variable is exponentiated, and in a regression its role, response and parameter.
type Kin = (bool, Option<(Role, usize, String)>);

/// The furthest that any range goes from zero.
fn reach(table: &Table) -> f64 {
    let spreads = table.iter().flat_map(|row| row.1.iter().flatten());
    spreads.map(|own| own.outer.0.abs().max(own.outer.1.abs())).fold(f64::MIN_POSITIVE, f64::max)
}
