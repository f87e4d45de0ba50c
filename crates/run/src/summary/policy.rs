//! What a run does once its chains have reached their goal.
//!
//! The choice depends on the draws alone, so a resumed run makes it as the first would have.

use crate::fit::{DEFAULT_DRAWS, Goal};
use crate::summary::Fault;
use crate::{Fit, Options, Verdict};

/// The most draws a chain that a run makes by itself.
pub const MAX_AUTOMATIC_DRAWS: usize = 16_000;
/// The most times that a run retunes itself.
pub const MAX_RETUNES: usize = 3;
/// The most numbers, 4 GB of them, to which a run extends itself.
const MAX_AUTOMATIC_VALUES: usize = 500_000_000;

/// An R-hat that four times the draws will not bring down to the threshold.
const HOPELESS_RHAT: f64 = 1.25;

/// With a smaller share of effective draws than this, a run may well fail even at the cap.
const ILL_TUNED: f64 = 0.012;

/// The next goal, and the reason for it if there is more to do.
pub fn next_goal(fit: &Fit) -> (Goal, Option<String>) {
    let goal = fit.goal;
    let finished = (Goal { finished: true, ..goal }, None);
    if !goal.automatic {
        return finished;
    }
    let verdict = fit.verdict();
    let because = |action: &str| Some(format!("{}: {action}", verdict.finding()));
    let retuned = Goal { draws: DEFAULT_DRAWS, retunes: goal.retunes + 1, ..goal };
    match verdict.fault {
        None => (Goal { passed: true, ..finished.0 }, None),
        Some(Fault::NotFinite { .. } | Fault::Frozen { .. }) => finished,
        // A chain sticks where its steps are too long, just as it diverges there.
        Some(Fault::Divergent | Fault::Stuck { .. }) => {
            if fit.options().sampler.is_some() || goal.retunes >= MAX_RETUNES {
                return finished;
            }
            (retuned, because("starting again with smaller steps"))
        }
        Some(Fault::Disagreement { .. }) if is_hopeless(fit, &verdict) => finished,
        Some(Fault::Disagreement { .. } | Fault::Slow { .. }) if is_ill_tuned(fit, &verdict) => {
            (retuned, because("starting again after a longer warm-up"))
        }
        Some(Fault::Modes) if !verdict.may_yet_weigh_modes() => finished,
        Some(
            Fault::TooFew
            | Fault::Modes
            | Fault::Disagreement { .. }
            | Fault::Slow { .. }
            | Fault::Energy,
        ) => {
            let affordable = MAX_AUTOMATIC_VALUES / (fit.chains.len() * fit.specification.width());
            let draws = verdict.longer(goal.draws).min(MAX_AUTOMATIC_DRAWS).min(affordable);
            if draws <= goal.draws {
                return finished;
            }
            (Goal { draws, ..goal }, because(&format!("going on to {draws} draws a chain")))
        }
    }
}

/// Whether a warm-up that ended by itself is likely to have missed a part of the posterior. Where the chains
/// share it, they all have its faults.
fn is_ill_tuned(fit: &Fit, verdict: &Verdict) -> bool {
    let Options { sampler, warmup, .. } = fit.options();
    let is_first_tuning = sampler.is_none() && warmup.is_none() && fit.goal.retunes == 0;
    is_first_tuning
        && verdict.visits.is_none()
        && verdict.ess < ILL_TUNED * fit.total_draws() as f64
}

/// Whether the chains are so far apart that running to the cap would only keep someone waiting. If
/// a prior is flat there is then most likely no posterior, and every draw takes the longest path.
fn is_hopeless(fit: &Fit, verdict: &Verdict) -> bool {
    let flat =
        fit.options().sampler.is_none() && fit.model().is_ok_and(|own| own.improper().is_some());
    verdict.rhat > HOPELESS_RHAT && (flat || 4 * fit.goal.draws >= MAX_AUTOMATIC_DRAWS)
}

impl Fit {
    /// If a run that judges itself has stopped without passing, says how far it went.
    pub fn gave_up(&self) -> Option<String> {
        let Goal { draws, retunes, automatic, finished, .. } = self.goal;
        let verdict = (automatic && finished).then(|| self.verdict())?;
        Some(match verdict.fault? {
            Fault::Disagreement { .. }
                if draws < MAX_AUTOMATIC_DRAWS && is_hopeless(self, &verdict) =>
            {
                format!(
                    "the chains are too far apart to agree by the cap of {MAX_AUTOMATIC_DRAWS} draws a chain"
                )
            }
            Fault::Modes if !verdict.may_yet_weigh_modes() => {
                "the modes cannot be weighed, and more draws would not cure that".into()
            }
            Fault::TooFew
            | Fault::Modes
            | Fault::Disagreement { .. }
            | Fault::Slow { .. }
            | Fault::Energy => {
                format!("the checks still fail at the cap of {draws} draws a chain")
            }
            _ if retunes >= MAX_RETUNES => {
                format!("the checks still fail at the cap of {retunes} retunings")
            }
            _ => "the checks fail, and more draws would not cure that".into(),
        })
    }
}
