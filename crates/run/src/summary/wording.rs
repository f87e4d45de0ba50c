//! A verdict in words: what was found, and what to do next.

use mixwell_mcmc::auto::{MAX_DEPTH, Marginal};
use mixwell_stats::Summariser;

use super::verdict::{Fault, MAX_RHAT, MIN_ESS, Verdict};
use super::{MAX_EXHAUSTED, MIN_BFMI};
use crate::fit::ListedMode;
use crate::text::{command, printable};
use crate::{Digits, Fit, Warning};

/// An R-hat past this is more than a run that is a little short.
const FAR_APART: f64 = 1.1;
/// Chains shorter than this can be far apart just by being short.
const SHORT: usize = 200;

/// What was found, as a clause.
pub(super) fn finding(fit: &Fit, verdict: &Verdict) -> String {
    let &Verdict { rhat, ess, divergences, iterations, .. } = verdict;
    let name = |column: usize| format!("`{}`", printable(&fit.names()[column]));
    let diverged = format!("{divergences} of {iterations} iterations diverged");
    let main = match verdict.fault {
        None => format!("the worst R-hat is {rhat:.3} and the least ESS {ess:.0}"),
        Some(Fault::TooFew) => "there are too few draws to judge".into(),
        Some(Fault::NotFinite { column }) => {
            format!("{} is infinite or undefined in some draws", name(column))
        }
        Some(Fault::Frozen { column }) => format!("{} never moved", name(column)),
        Some(Fault::Divergent) => {
            return format!("{diverged}, so part of the posterior may have been missed");
        }
        Some(Fault::Modes) => match &verdict.visits {
            Some(visits) if visits.list.is_complete => {
                format!(
                    "the chains did not cross between the {} modes often enough to weigh them",
                    visits.shares.len()
                )
            }
            _ => "the posterior has more modes than could be found and weighed".into(),
        },
        Some(Fault::Energy) => {
            let ess = verdict.energy_ess.unwrap_or(0.0).min(MIN_ESS - 1.0);
            format!(
                "ESS is only {ess:.0} for the energy (under {MIN_ESS}), so the tails may be unexplored"
            )
        }
        Some(Fault::Stuck { column, chain }) => {
            format!("chain {chain} is stuck at one value of {}", name(column))
        }
        // A failing figure is never rounded to one that would pass.
        Some(Fault::Disagreement { column }) => {
            let odd = (rhat > FAR_APART).then(|| odd_chain(fit, column)).flatten();
            let odd = odd.map(|chain| format!("; chain {chain} is apart from the rest"));
            let (rhat, name, odd) =
                (rhat.max(MAX_RHAT + 0.001), name(column), odd.unwrap_or_default());
            format!(
                "R-hat is {rhat:.3} for {name} (over {MAX_RHAT}) and ESS as low as {ess:.0}{odd}"
            )
        }
        Some(Fault::Slow { column }) => {
            format!(
                "ESS is only {:.0} for {} (under {MIN_ESS})",
                ess.min(MIN_ESS - 1.0),
                name(column)
            )
        }
    };
    if divergences > 0 { format!("{main}; {diverged}") } else { main }
}

/// Where the modes are and what each holds, if there are several.
pub(super) fn modes(fit: &Fit, verdict: &Verdict) -> Option<String> {
    const MOST_LINES: usize = 8;
    let visits = verdict.visits.as_ref().filter(|it| !(it.are_one && it.are_enough()))?;
    let (list, is_weighed) = (&visits.list, visits.are_enough());
    let line = |(mode, &visited): (&ListedMode, &f64)| {
        let share = match 100.0 * if is_weighed { visited } else { mode.share } {
            ..0.1 => "<0.1".into(),
            percent @ (..1.0 | 99.0..) => format!("{:.1}", percent.min(99.9)),
            percent => format!("{percent:.0}"),
        };
        let place =
            list.columns.iter().zip(&mode.place).map(|(&column, Marginal { centre, width })| {
                let digits = Digits::Uncertain(vec![*width]);
                let (centre, width) = (digits.show(*centre, 0), digits.show(*width, 0));
                format!("`{}` = {centre} ± {width}", printable(fit.column_name(column)))
            });
        format!("\n{share:>6}% at {}", place.collect::<Vec<_>>().join(", "))
    };
    let count = list.modes.len();
    let mut text = match is_weighed {
        true => format!(
            "The posterior has {count} modes, which a mean and an interval may hide. They hold"
        ),
        false if list.is_complete => "By a rough estimate they hold".into(),
        false => format!("Of the {count} that were kept, by a rough estimate the largest hold"),
    };
    text.extend(list.modes.iter().zip(&visits.shares).take(MOST_LINES).map(line));
    if count > MOST_LINES {
        text += &format!("\n   and {} more", count - MOST_LINES);
    }
    if list.are_relabellings {
        text += "\nModes that have the same values in another order are relabellings of one solution, \
                 so each label's summary blends all the components. Give them an order, as in \
                 `mu[1:3] ~ ordered(normal(0, 10))`.";
    }
    Some(text)
}

/// What else the sampler's statistics show, a sentence or two for each.
pub(super) fn remarks(verdict: &Verdict) -> Vec<String> {
    let &Verdict { discarded_divergences: discarded, exhausted, bfmi, .. } = verdict;
    let failed = (verdict.failed_solves > 0)
        .then(|| format!("Warning: {}.", Warning::FailedSolves(verdict.failed_solves)));
    let retuned = (discarded > 0).then(|| {
        format!(
            "With longer steps, {discarded} earlier iterations diverged, and all those draws were \
             discarded. Part of the posterior is sharply curved, as in a funnel."
        )
    });
    let deep = (exhausted > MAX_EXHAUSTED).then(|| {
        format!(
            "{:.0}% of trajectories were cut short at the greatest tree depth, {MAX_DEPTH}. Look for a \
             ridge along which only a wide prior holds the parameters.",
            100.0 * exhausted
        )
    });
    let heavy = (bfmi < MIN_BFMI).then(|| {
        format!(
            "E-BFMI is as low as {:.2} (under {MIN_BFMI}), so the chains are slow to reach the tails. \
             Look for a very heavy tail, or a scale that many parameters share.",
            bfmi.min(MIN_BFMI - 0.01)
        )
    });
    [failed, retuned, deep, heavy].into_iter().flatten().collect()
}

/// The one chain without which the others agree about a column.
fn odd_chain(fit: &Fit, column: usize) -> Option<usize> {
    const MOST_CHAINS: usize = 32;
    let (chains, draws) = (fit.chains(), fit.draws(column));
    if !(3..=MOST_CHAINS).contains(&chains.len()) {
        return None;
    }
    let mut summariser = Summariser::new();
    let odd = (0..chains.len()).find(|&odd| {
        summariser.summarise(&[&draws[..odd], &draws[odd + 1..]].concat()).rhat < 1.02
    });
    odd.map(|odd| chains[odd].number())
}

/// What to do next, as a sentence or two, if there is anything.
pub(super) fn advice(fit: &Fit, verdict: &Verdict) -> Option<String> {
    // The next step for a partial run is to finish it, whatever else is wrong.
    if fit.is_partial() {
        return fit.shortfall();
    }
    let Some(fault) = verdict.fault else {
        let advice = "So few rarely matter; if the far tails do, use --target-accept 0.95.";
        return (verdict.divergences > 0).then(|| advice.into());
    };
    let explicit = fit.options().sampler.is_some();
    let far_apart = verdict.rhat > FAR_APART && fit.draws_per_chain() >= SHORT;
    let steps = "Try other step sizes, or `auto` in place of one";
    Some(match fault {
        Fault::NotFinite { .. } => {
            "Check the line that defines it for an overflow or a value out of range.".into()
        }
        Fault::Frozen { .. } | Fault::Stuck { .. } if explicit => {
            format!("{steps}, and see that some operator updates it.")
        }
        Fault::Divergent if explicit => "Try smaller step sizes.".into(),
        Fault::Divergent if fit.goal.retunes == 0 && !fit.goal.automatic => {
            "Leave out --draws and the sampler will retune itself, or use --target-accept 0.95.".into()
        }
        Fault::Divergent => flat_prior(fit).unwrap_or_else(|| {
            "Smaller steps did not cure it: look for a prior that is too wide, a scale near zero or \
             a jump in the density."
                .into()
        }),
        Fault::Disagreement { .. } if far_apart && explicit => {
            format!("{steps}, or run longer: {}.", longer(fit, verdict))
        }
        Fault::Disagreement { .. } if !far_apart => format!("Run longer: {}.", longer(fit, verdict)),
        Fault::Frozen { .. } | Fault::Stuck { .. } | Fault::Disagreement { .. } => {
            flat_prior(fit).unwrap_or_else(|| {
                "Plot its trace: there may be several modes, or the data and priors may not pin it \
                 down. A tighter prior or an order constraint often cures that."
                    .into()
            })
        }
        Fault::Modes if !verdict.may_yet_weigh_modes() => flat_prior(fit).unwrap_or_else(|| {
            "The summary does not weigh them rightly. Rule out all but one, with a bound, an order or a \
             tighter prior."
                .into()
        }),
        Fault::TooFew | Fault::Modes | Fault::Slow { .. } | Fault::Energy => format!("Run longer: {}.", longer(fit, verdict)),
    })
}

fn longer(fit: &Fit, verdict: &Verdict) -> String {
    let draws = verdict.longer(fit.draws_per_chain());
    match fit.path() {
        _ if fit.is_classic() => format!("{draws} saved iterations, with dist-mc"),
        Some(path) => format!("`{} --draws {draws}`", command("resume", path)),
        None => format!("{draws} draws a chain"),
    }
}

fn flat_prior(fit: &Fit) -> Option<String> {
    let name = printable(fit.model().ok()?.improper()?);
    Some(format!(
        "`{name}` has a flat prior, so there may be no posterior to find: give it a proper one. \
         Failing that, plot the trace for several modes."
    ))
}
