//! Whether a run's draws can be trusted, and what to do if not.
//!
//! The thresholds are those of Vehtari et al. (2021), "Rank-normalization, folding, and
//! localization: an improved R-hat for assessing convergence of MCMC".

use std::fmt;

use mixwell_stats::Summary;

use super::wording;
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
    Stuck { column: usize, chain: usize },
    Disagreement { column: usize },
    Slow { column: usize },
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

    /// The length to try for chains of `draws` that have failed on R-hat or ESS.
    pub(crate) fn longer(&self, draws: usize) -> usize {
        // Both 1 / ESS and R-hat - 1 fall as 1 / draws. The margin allows for their noise.
        let shortfall = (MIN_ESS / self.ess).max((self.rhat - 1.0) / (MAX_RHAT - 1.0));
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
    /// Judges the draws by R-hat, bulk and tail ESS, and divergences.
    pub fn verdict(&self) -> Verdict {
        let moving = || self.diagnostics().iter().enumerate().filter(|(_, row)| varies(row));
        let ess = |row: &Summary| row.ess_bulk.min(row.ess_tail);
        let highest = moving().map(|(at, row)| (at, row.rhat)).max_by(|a, b| a.1.total_cmp(&b.1));
        let lowest = moving().map(|(at, row)| (at, ess(row))).min_by(|a, b| a.1.total_cmp(&b.1));
        let (apart, rhat) = highest.unwrap_or((0, f64::NAN));
        let (slowest, ess) = lowest.unwrap_or((0, f64::NAN));
        let (divergences, iterations) = self.divergences();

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
        } else if stuck.is_some() {
            stuck
        } else if !moving().all(|(_, row)| judged(row)) {
            Some(Fault::TooFew)
        } else if !agree {
            Some(Fault::Disagreement { column: apart })
        } else {
            (ess < MIN_ESS).then_some(Fault::Slow { column: slowest })
        };

        let (finding, text) = Default::default();
        let mut verdict = Verdict { rhat, ess, divergences, iterations, fault, finding, text };
        verdict.finding = wording::finding(self, &verdict);
        let headline = if verdict.converged() { "Converged" } else { "Not converged" };
        let advice = wording::advice(self, &verdict);
        let advice = advice.map(|advice| format!("\n{advice}")).unwrap_or_default();
        verdict.text = format!("{headline}: {}.{advice}", verdict.finding);
        // No diagnostic can see the bias of a sampler that is not exact.
        for caveat in self.options().schedule().iter().flatten().flat_map(|own| own.caveats()) {
            verdict.text += &format!("\nCaution: {caveat}");
        }
        verdict
    }

    /// Divergent iterations and all iterations, counting those that thinning left out.
    fn divergences(&self) -> (u64, u64) {
        let flags = self.statistic("divergent__");
        self.chains().iter().fold((0, 0), |(divergences, iterations), chain| {
            let (counted, diverged, made) = (chain.checkpoint.as_ref())
                .filter(|checkpoint| checkpoint.draws > 0)
                .map_or((0, 0, 0), |at| (at.draws.min(chain.len()), at.divergences, at.iterations));
            let later = flags.map_or(&[][..], |column| &chain.column(column)[counted..]);
            let flagged = later.iter().filter(|&&flag| flag != 0.0).count() as u64;
            let unchecked = (chain.len() - counted) as u64;
            (
                divergences.saturating_add(diverged).saturating_add(flagged),
                iterations.saturating_add(made).saturating_add(unchecked),
            )
        })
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
