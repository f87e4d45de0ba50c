//! Joining chains that ran apart.

use std::collections::HashMap;

use crate::fit::Goal;
use crate::options::MAX_CHAINS;
use crate::{Error, Fit, Options, Result};

/// Joins runs of one model, data and sampler into a run of all their chains, in order of number.
///
/// A chain that occurs twice, with the same seed and number, is refused. Chains of different seeds
/// are different chains, and are numbered afresh if their numbers clash.
pub fn merge(runs: Vec<Fit>) -> Result<Fit> {
    let first = runs.first().ok_or_else(|| Error::invalid("there are no runs to merge"))?;
    let name = |place: usize| match runs[place].path() {
        Some(path) => path.display().to_string(),
        None => format!("run {}", place + 1),
    };
    let mut owners = HashMap::new();
    for (place, run) in runs.iter().enumerate() {
        if run.is_classic() {
            return Err(Error::invalid(format!(
                "{} is a classic log, and cannot be merged; dist-tbl and dist-plt take several logs",
                name(place)
            )));
        }
        if let Some(what) = difference(first, run) {
            let (first, other) = (name(0), name(place));
            return Err(Error::invalid(format!("cannot merge {first} and {other}: {what}")));
        }
        for identity in run.chains.iter().map(|chain| chain.identity) {
            if let Some(owner) = owners.insert((identity.seed, identity.stream), place) {
                return Err(Error::invalid(format!(
                    "cannot merge {} and {}: both hold chain {} of seed {}, so its draws would count \
                     twice; give each job its own --first-chain",
                    name(owner),
                    name(place),
                    identity.stream,
                    identity.seed
                )));
            }
        }
    }
    if owners.len() > MAX_CHAINS {
        let chains = owners.len();
        return Err(Error::invalid(format!(
            "a run holds at most {MAX_CHAINS} chains, not {chains}"
        )));
    }

    let goals = || runs.iter().map(|run| run.goal);
    let finished = goals().all(|goal| goal.finished);
    let draws = goals().map(|goal| goal.draws);
    let goal = Goal {
        draws: if finished { draws.min() } else { draws.max() }.unwrap_or(0),
        retunes: 0,
        automatic: goals().all(|goal| goal.automatic),
        finished,
        passed: false,
    };
    let (mut specification, table) = (first.specification.clone(), first.table.clone());
    let mut chains = Vec::new();
    for run in runs {
        for mut chain in run.chains {
            if let Some(checkpoint) = &mut chain.checkpoint {
                // The runs' counts of retunings differ, so only what each chain still owes is kept.
                checkpoint.retunes = checkpoint.retunes.saturating_sub(run.goal.retunes as i64);
            }
            chains.push(chain);
        }
    }
    chains.sort_by_key(|chain| chain.number());
    if chains.windows(2).any(|pair| pair[0].number() == pair[1].number()) {
        chains.iter_mut().zip(1..).for_each(|(chain, number)| chain.identity.number = number);
    }
    specification.options.chains = chains.len();
    specification.options.first_chain = chains.first().map_or(1, |chain| chain.number());
    let mut merged = Fit::from_draws(specification, table, chains);
    merged.goal = goal;
    Ok(merged)
}

/// Why two runs are not of the same posterior by the same method, if they are not.
fn difference(a: &Fit, b: &Fit) -> Option<&'static str> {
    let (ours, theirs) = (a.specification(), b.specification());
    let method = |options: &Options| (options.sampler.clone(), options.thin);
    if !ours.model.lines().eq(theirs.model.lines()) {
        Some("their models differ")
    } else if a.table() != b.table() {
        Some("their data differ")
    } else if ours.prior_only != theirs.prior_only {
        Some("only one of them is --prior-only")
    } else if (&ours.variables, &ours.statistics) != (&theirs.variables, &theirs.statistics) {
        Some("their variables differ")
    } else if method(&ours.options) != method(&theirs.options) {
        Some("they differ in --sampler or --thin")
    } else {
        None
    }
}
