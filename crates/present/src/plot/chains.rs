//! Pictures of how the chains moved.

use mixwell_plot::Figure;
use mixwell_plot::kinds::{self, Facet, Trace};
use mixwell_run::{Chain, Result};

use super::Request;
use super::choice::{Element, Interest, Room, choose};
use super::run::{self, Run};

const ROOM: Room = Room { usual: 9, most: 48 };
const MOST_CHAINS: usize = 16;
/// Ranks of more draws than this, from one chain, would change no bar by a pixel.
const MOST_RANKED: usize = 50_000;
/// A lone chain is ranked against itself, in this many parts.
const PARTS: usize = 4;
/// Autocorrelations are followed until they fall to this, within these lags.
const FADED: f64 = 0.05;
const LAGS: (usize, usize) = (20, 1_000);

fn shown_chains<'r>(run: &'r Run) -> Vec<&'r Chain> {
    run.fit().chains().into_iter().take(MOST_CHAINS).collect()
}

/// The legend, which tells chains apart in one run and otherwise runs, and a note on hidden chains.
fn series(runs: &[Run]) -> (Vec<String>, String) {
    let names = match runs {
        [run] => {
            shown_chains(run).iter().map(|chain| format!("chain {}", chain.number())).collect()
        }
        _ => run::names(runs),
    };
    let chains = runs.iter().map(|run| run.fit().chains().len()).max().unwrap_or(0);
    let note = format!("Shows the first {MOST_CHAINS} of {chains} chains.");
    (names, if chains > MOST_CHAINS { note } else { String::new() })
}

fn facets<T>(elements: &[Element], data: impl Fn(&Element) -> T) -> Vec<Facet<T>> {
    elements.iter().map(|own| Facet { title: own.name.clone(), data: data(own) }).collect()
}

pub(super) fn trace(runs: &[Run], request: &Request) -> Result<Figure> {
    let (elements, left_out) = choose(runs, request, ROOM, Interest::Mixing)?;
    let (names, mut note) = series(runs);
    // All the chains of one run would hide those of another.
    let one_each = runs.len() > 1 && request.chains.is_empty();
    if one_each && runs.iter().any(|run| run.fit().chains().len() > 1) {
        note = "Shows the first chain of each run.".into();
    }
    let chains = |run| shown_chains(run).into_iter().take(if one_each { 1 } else { MOST_CHAINS });
    let (first, step) = (request.draws.first, request.thin);
    let traces = facets(&elements, |element| {
        let traces = element.places(runs).flat_map(|(index, run, column)| {
            chains(run).enumerate().map(move |(place, chain)| {
                let series = if runs.len() > 1 { index } else { place };
                Trace { series, first, step, values: chain.column(column).to_vec() }
            })
        });
        traces.collect()
    });
    let mut divergent = Vec::new();
    for run in runs {
        let Some(column) = run.fit().statistic("divergent__") else { continue };
        let flags = chains(run).flat_map(|chain| chain.column(column).iter().enumerate());
        divergent.extend(
            flags.filter(|(_, flag)| **flag > 0.0).map(|(at, _)| (first + at * step) as f64),
        );
    }
    Ok(kinds::trace(&names, &traces, &divergent).with_note(&left_out).with_note(&note))
}

pub(super) fn autocorrelation(runs: &[Run], request: &Request) -> Result<Figure> {
    let (elements, left_out) = choose(runs, request, ROOM, Interest::Mixing)?;
    let (names, note) = series(runs);
    let mut curves = facets(&elements, |element| {
        let mut curves = Vec::new();
        for (index, run, column) in element.places(runs) {
            let length = run.fit().draws_per_chain();
            let lags = request.lags.unwrap_or((length / 4).clamp(LAGS.0, LAGS.1)).min(length - 1);
            let of = |chain: &Chain| mixwell_stats::autocorrelation(chain.column(column), lags);
            let each: Vec<Vec<f64>> = shown_chains(run).into_iter().map(of).collect();
            let curve = |(series, values)| Trace { series, first: 0, step: 1, values };
            if runs.len() > 1 {
                let mean =
                    |lag: usize| each.iter().map(|own| own[lag]).sum::<f64>() / each.len() as f64;
                curves.push(curve((index, (0..=lags).map(mean).collect())));
            } else {
                curves.extend(each.into_iter().enumerate().map(curve));
            }
        }
        curves
    });
    if request.lags.is_none() {
        let lasting =
            |curve: &Trace| curve.values.iter().take_while(|&&value| value > FADED).count();
        let longest = curves.iter().flat_map(|facet| &facet.data).map(lasting).max().unwrap_or(0);
        let kept = (longest + longest / 2).max(LAGS.0) + 1;
        curves.iter_mut().flat_map(|facet| &mut facet.data).for_each(|c| c.values.truncate(kept));
    }
    let averaged = runs.len() > 1 && runs.iter().any(|run| run.fit().chains().len() > 1);
    Ok(kinds::autocorrelation(&names, &curves)
        .with_note(if averaged { "Each run's chains are averaged." } else { "" })
        .with_note(&left_out)
        .with_note(&note))
}

pub(super) fn rank(runs: &[Run], request: &Request) -> Result<Figure> {
    let room = Room { usual: ROOM.usual.div_ceil(runs.len()), most: ROOM.most / runs.len() };
    let (elements, left_out) = choose(runs, request, room, Interest::Mixing)?;
    let mut panels = Vec::new();
    for element in &elements {
        for (_, run, column) in element.places(runs) {
            let (label, rows): (_, Vec<(usize, &[f64])>) = match shown_chains(run)[..] {
                [only] => {
                    let parts = only.column(column).chunks(only.len().div_ceil(PARTS));
                    ("quarter", (1..).zip(parts).collect())
                }
                ref chains => {
                    ("chain", chains.iter().map(|c| (c.number(), c.column(column))).collect())
                }
            };
            let data = kinds::Ranks { label, rows: ranks(&rows) };
            panels.push(Facet { title: run::title(&element.name, run, runs), data });
        }
    }
    Ok(kinds::rank(&panels).with_note(&left_out).with_note(&series(runs).1))
}

/// Each draw's place among those of all rows, from 0 to 1. Equal draws share the middle of theirs.
fn ranks(rows: &[(usize, &[f64])]) -> Vec<(usize, Vec<f64>)> {
    fn some(draws: &[f64]) -> impl Iterator<Item = f64> {
        draws.iter().copied().step_by(draws.len().div_ceil(MOST_RANKED).max(1))
    }
    let mut all: Vec<(f64, usize)> = Vec::new();
    for (row, (_, draws)) in rows.iter().enumerate() {
        all.extend(some(draws).map(|draw| (draw, row)));
    }
    all.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks: Vec<_> = rows.iter().map(|(number, _)| (*number, Vec::new())).collect();
    let mut below = 0;
    for equal in all.chunk_by(|a, b| a.0 == b.0) {
        let rank = (below as f64 + equal.len() as f64 / 2.0) / all.len() as f64;
        equal.iter().for_each(|&(_, row)| ranks[row].1.push(rank));
        below += equal.len();
    }
    ranks
}

#[cfg(test)]
mod tests {
    #[test]
    fn equal_draws_share_a_rank() {
        let ranks = super::ranks(&[(1, &[5.0, 1.0]), (2, &[5.0, 9.0])]);
        assert_eq!(ranks, [(1, vec![0.125, 0.5]), (2, vec![0.5, 0.875])]);
    }
}
