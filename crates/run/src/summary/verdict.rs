//! Whether a run's draws can be trusted, and what to do if not.
//!
//! The thresholds are those of Vehtari et al. (2021), "Rank-normalization, folding, and
//! localization: an improved R-hat for assessing convergence of MCMC".

use std::fmt;

use mixwell_stats::Summary;

use super::modes::Visits;
use super::{MAX_EXHAUSTED, MIN_BFMI, wording};
use crate::Fit;

/// The largest R-hat that passes.
pub const MAX_RHAT: f64 = 1.01;
/// The smallest bulk or tail effective sample size that passes.
pub const MIN_ESS: f64 = 400.0;
/// The largest share of divergent iterations that passes.
pub const MAX_DIVERGENT: f64 = 0.001;

/// The judgement on a run. It prints as a sentence or two.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// The largest R-hat of any variable that is not constant.
    pub rhat: f64,
    /// The smallest bulk or tail effective sample size.
    pub ess: f64,
    /// The number of iterations that diverged, after warm-up.
    pub divergences: u64,
    /// The number of iterations after warm-up, over all chains.
    pub iterations: u64,
    /// The number of iterations that diverged before the last retuning, which discarded them.
    pub discarded_divergences: u64,
    /// The points that were rejected after warm-up because a differential equation could not be solved.
    pub failed_solves: u64,
    /// The share of the draws whose trajectory reached the greatest tree depth.
    pub exhausted: f64,
    /// The least E-BFMI of any chain, or NaN for an explicit sampler.
    pub bfmi: f64,
    /// The effective sample size of the energy, if either of those two casts doubt on it.
    pub(super) energy_ess: Option<f64>,
    pub(super) visits: Option<Visits>,
    pub(crate) fault: Option<Fault>,
    finding: String,
    text: String,
}

/// The first thing that is wrong with a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    TooFew,
    NotFinite { column: usize },
    Frozen { column: usize },
    Divergent,
    Modes,
    Stuck { column: usize, chain: usize },
    Disagreement { column: usize },
    Slow { column: usize },
    Energy,
}

impl Verdict {
    /// Whether the draws pass every check.
    pub fn converged(&self) -> bool {
        self.fault.is_none()
    }

    /// What was found, as a clause, without the advice.
    pub fn finding(&self) -> &str {
        &self.finding
    }

    /// Whether longer chains could cross between the modes often enough.
    pub(crate) fn may_yet_weigh_modes(&self) -> bool {
        // Chains that never cross have an effective size of about one each.
        let crosses = |visits: &Visits| visits.list.are_joined || visits.ess > 0.03 * MIN_ESS;
        self.visits.as_ref().is_some_and(|visits| visits.list.is_complete && crosses(visits))
    }

    /// The length to try for chains of `draws` that have failed on R-hat or ESS.
    pub(crate) fn longer(&self, draws: usize) -> usize {
        // Both 1 / ESS and R-hat - 1 fall as 1 / draws. The margin allows for their noise.
        let others = [self.energy_ess, self.visits.as_ref().map(|visits| visits.ess)];
        let ess = others.into_iter().flatten().fold(self.ess, f64::min);
        let shortfall = (MIN_ESS / ess).max((self.rhat - 1.0) / (MAX_RHAT - 1.0));
        let factor = if shortfall.is_nan() { 4.0 } else { (1.3 * shortfall).clamp(1.5, 4.0) };
        ((draws as f64 * factor) as usize).max(1).next_multiple_of(500)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Fit {
    /// Judges the draws by R-hat, bulk and tail ESS, their trajectories, and their visits to each mode.
    pub fn verdict(&self) -> Verdict {
        let moving = || self.diagnostics().iter().enumerate().filter(|(_, row)| varies(row));
        let ess = |row: &Summary| row.ess_bulk.min(row.ess_tail);
        let highest = moving().map(|(at, row)| (at, row.rhat)).max_by(|a, b| a.1.total_cmp(&b.1));
        let lowest = moving().map(|(at, row)| (at, ess(row))).min_by(|a, b| a.1.total_cmp(&b.1));
        let (apart, rhat) = highest.unwrap_or((0, f64::NAN));
        let (slowest, ess) = lowest.unwrap_or((0, f64::NAN));
        let (divergences, iterations) = self.divergences();
        let (exhausted, bfmi, visits) = (self.exhausted(), self.bfmi(), self.visits());
        // Either makes the energy random-walk, so that the tails may be unexplored though the rest looks well.
        let energy =
            (exhausted > MAX_EXHAUSTED || bfmi < MIN_BFMI).then(|| self.energy()).flatten();
        let energy_ess = energy.map(|energy| energy.ess_bulk.min(energy.ess_tail));

        // Each test is written so that NaN fails it.
        let judged = |row: &Summary| !(row.rhat + row.ess_bulk + row.ess_tail).is_nan();
        let agree = moving().all(|(_, row)| row.rhat <= MAX_RHAT);
        // A computed value can rest at one number, as a rare event does, in a chain that moves.
        let parameters =
            self.layout().filter(|(variable, _)| variable.parameter).flat_map(|(_, own)| own);
        let parameters = parameters.map(|column| (column, &self.diagnostics()[column]));
        let stuck = parameters.filter(|(_, row)| varies(row) && row.rhat > MAX_RHAT).find_map(
            |(column, row)| {
                Some(Fault::Stuck { column, chain: self.chains[row.stuck_chain?].number() })
            },
        );
        let fault = if self.draws_per_chain() < 4 {
            Some(Fault::TooFew)
        } else if let Some((column, _)) = moving().find(|(_, row)| !row.mean.is_finite()) {
            Some(Fault::NotFinite { column })
        } else if let Some(column) = self.frozen_column() {
            Some(Fault::Frozen { column })
        } else if divergences as f64 > MAX_DIVERGENT * iterations as f64 {
            Some(Fault::Divergent)
        } else if visits.as_ref().is_some_and(|visits| !visits.are_enough()) {
            Some(Fault::Modes)
        } else if stuck.is_some() {
            stuck
        } else if !moving().all(|(_, row)| judged(row)) {
            Some(Fault::TooFew)
        } else if !agree {
            Some(Fault::Disagreement { column: apart })
        } else if ess < MIN_ESS {
            Some(Fault::Slow { column: slowest })
        } else {
            energy_ess.is_some_and(|ess| ess < MIN_ESS).then_some(Fault::Energy)
        };

        let (finding, text) = Default::default();
        let mut verdict = Verdict {
            rhat,
            ess,
            divergences,
            iterations,
            discarded_divergences: self.discarded_divergences(),
            failed_solves: self.failed_solves(),
            exhausted,
            bfmi,
            energy_ess,
            visits,
            fault,
            finding,
            text,
        };
        verdict.finding = wording::finding(self, &verdict);
        let headline = if verdict.converged() { "Converged" } else { "Not converged" };
        let first = format!("{headline}: {}.", verdict.finding);
        let lines = [Some(first), wording::modes(self, &verdict), wording::advice(self, &verdict)];
        let lines = lines.into_iter().flatten().chain(wording::remarks(&verdict));
        verdict.text = lines.collect::<Vec<_>>().join("\n");
        // No diagnostic can see the bias of a sampler that is not exact.
        for caveat in self.options().schedule().iter().flatten().flat_map(|own| own.caveats()) {
            verdict.text += &format!("\nCaution: {caveat}");
        }
        verdict
    }

    /// A parameter that never left its start. Some elements are constant by construction, such as a
    /// correlation matrix's diagonal, but a whole parameter is so only if it is a one by one such.
    fn frozen_column(&self) -> Option<usize> {
        let rows = self.diagnostics();
        if !rows.iter().any(varies) {
            return (!rows.is_empty()).then_some(0);
        }
        let trivial = |variable: &crate::Variable, first: usize| {
            variable.size() == 1 && !variable.dimensions.is_empty() && rows[first].mean == 1.0
        };
        self.layout()
            .filter(|(variable, columns)| variable.parameter && !columns.is_empty())
            .filter(|(variable, columns)| !trivial(variable, columns.start))
            .find(|(_, columns)| rows[columns.clone()].iter().all(|row| row.constant))
            .map(|(_, columns)| columns.start)
    }
}

/// Whether there is more to a column than one number, or than rounding about a round one, as in the
/// sum of a simplex.
fn varies(row: &Summary) -> bool {
    !(row.constant || (row.mean.abs() - 1.0).abs() + row.sd <= 8.0 * f64::EPSILON)
}
