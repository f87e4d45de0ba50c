//! A verdict in words: what was found, and what to do next.

use mixwell_stats::Summariser;

use super::verdict::{Fault, MAX_RHAT, MIN_ESS, Verdict};
use crate::Fit;
use crate::text::{command, printable};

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
        Fault::TooFew | Fault::Slow { .. } => format!("Run longer: {}.", longer(fit, verdict)),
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
