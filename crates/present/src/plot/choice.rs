//! Which variables a picture shows, when there are more than can be read.

use std::collections::{HashMap, HashSet};

use mixwell_run::{Fit, MAX_RHAT, MIN_ESS, Result};
use mixwell_stats::Summary;

use super::Request;
use super::run::Run;

/// Which variables deserve the room.
#[derive(Clone, Copy)]
pub(super) enum Interest {
    /// Those that mix worst, in that order.
    Mixing,
    /// From each variable in turn, the elements most clearly away from zero, in the model's order.
    Size,
}

/// How many variables a picture holds.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// When none are named.
    pub usual: usize,
    /// When they are.
    pub most: usize,
}

/// An element of a variable, and its column in each run that has it.
pub(super) struct Element {
    pub name: String,
    pub columns: Vec<Option<usize>>,
}

impl Element {
    /// The index of each run that has it, the run, and its column there.
    pub fn places<'r, 'a>(
        &self,
        runs: &'r [Run<'a>],
    ) -> impl Iterator<Item = (usize, &'r Run<'a>, usize)> {
        let places = runs.iter().zip(&self.columns).enumerate();
        places.filter_map(|(index, (run, column))| Some((index, run, (*column)?)))
    }

    /// Its highest score in any run.
    fn score(&self, runs: &[Run], score: fn(&Summary) -> f64) -> f64 {
        let figures = self.places(runs).filter_map(|(_, run, at)| run.fit().diagnostics().get(at));
        figures.map(score).fold(0.0, f64::max)
    }
}

/// How far a column is from passing its checks: above 1 it fails, and a constant scores 0.
fn trouble(figures: &Summary) -> f64 {
    let apart = (figures.rhat - 1.0) / (MAX_RHAT - 1.0);
    let slow = MIN_ESS / figures.ess_bulk.min(figures.ess_tail);
    match apart + slow {
        _ if figures.constant => 0.0,
        sum if sum.is_nan() => f64::INFINITY,
        _ => apart.max(slow),
    }
}

/// How many standard deviations a column lies from zero.
fn size(figures: &Summary) -> f64 {
    if figures.sd > 0.0 { (figures.mean / figures.sd).abs() } else { 0.0 }
}

/// The variables' columns, from the one that is furthest from passing its checks.
pub(crate) fn worst_mixing_first(fit: &Fit) -> Vec<usize> {
    highest_first(&fit.diagnostics().iter().map(trouble).collect::<Vec<_>>())
}

/// The indices of `scores`, from the highest.
pub(super) fn highest_first(scores: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..scores.len()).collect();
    order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    order
}

/// The columns that `patterns` pick in each run. A pattern need only match in one of them.
fn matching(runs: &[Run], patterns: &[String]) -> Result<Vec<Element>> {
    let (mut elements, mut places) = (Vec::new(), HashMap::new());
    let groups = patterns.chunks(1).chain(patterns.is_empty().then_some(patterns));
    for pattern in groups {
        let picks: Vec<_> = runs.iter().map(|run| run.fit().select(pattern)).collect();
        if picks.iter().all(Result::is_err) {
            return runs[0].fit().select(pattern).map(|_| Vec::new());
        }
        for (index, (run, columns)) in runs.iter().zip(picks).enumerate() {
            for column in columns.unwrap_or_default() {
                let name = run.fit().column_name(column);
                let place = *places.entry(name).or_insert_with(|| {
                    elements.push(Element { name: name.into(), columns: vec![None; runs.len()] });
                    elements.len() - 1
                });
                elements[place].columns[index] = Some(column);
            }
        }
    }
    Ok(elements)
}

/// Leaves out constants and, unless the interest is in mixing, a formula's working variables.
fn worth_showing(elements: Vec<Element>, runs: &[Run], interest: Interest) -> Vec<Element> {
    let headline = |run: &Run| Some(run.fit().headline()?.into_iter().collect::<HashSet<_>>());
    let headlines: Vec<_> = runs.iter().map(headline).collect();
    let (wanted, others): (Vec<_>, _) = elements.into_iter().partition(|element| {
        element.places(runs).any(|(index, run, column)| {
            let leads = headlines[index].as_ref().is_none_or(|own| own.contains(&column));
            !run.fit().diagnostics()[column].constant
                && (leads || matches!(interest, Interest::Mixing))
        })
    });
    if wanted.is_empty() { others } else { wanted }
}

/// The elements to show, and a sentence on any that were left out.
pub(super) fn choose(
    runs: &[Run],
    request: &Request,
    room: Room,
    interest: Interest,
) -> Result<(Vec<Element>, String)> {
    let mut elements = matching(runs, &request.variables)?;
    let unnamed = request.variables.is_empty();
    if unnamed {
        elements = worth_showing(elements, runs, interest);
    }
    let most = request.most.unwrap_or(if unnamed { room.usual } else { room.most }).min(room.most);
    let count = elements.len();
    if count <= most {
        return Ok((elements, String::new()));
    }
    let scores = |score| elements.iter().map(|own| own.score(runs, score)).collect::<Vec<_>>();
    let (mut order, which) = match interest {
        Interest::Mixing => (highest_first(&scores(trouble)), "that mix worst"),
        Interest::Size => {
            let (mut order, mut turns) = (highest_first(&scores(size)), HashMap::new());
            order.sort_by_cached_key(|&index| {
                let turn = turns.entry(elements[index].name.split('[').next()).or_insert(0);
                *turn += 1;
                *turn
            });
            order[..most].sort_unstable();
            (
                order,
                if turns.len() > 1 {
                    "that are most clearly not zero, from each variable in turn"
                } else {
                    "that are most clearly not zero"
                },
            )
        }
    };
    order.truncate(most);
    let mut elements: Vec<_> = elements.into_iter().map(Some).collect();
    let chosen = order.into_iter().filter_map(|index| elements[index].take()).collect();
    Ok((chosen, format!("Shows the {most} of {count} quantities {which}.")))
}
