//! Reasons to doubt a result, worded once for every front end.

use std::fmt;

use mixwell_data::{Remark, Table};
use mixwell_text::listed;

use crate::Fit;

/// A reason to doubt a result, or the data behind it. It prints as a sentence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Warning {
    /// The run is partial, or its file is torn: its [`shortfall`](Fit::shortfall).
    Incomplete(String),
    /// A finished run fails its checks.
    Unconverged {
        /// What the run is called.
        run: String,
        /// The verdict's [`finding`](crate::Verdict::finding).
        finding: String,
    },
    /// After warm-up, this many points were rejected because a differential equation could not be solved.
    FailedSolves(u64),
    /// A remark on a table, which may not hold what was meant.
    Table(Remark),
    /// Something that a formula's data leave to its priors.
    Formula(mixwell_formula::Caution),
    /// Some rows lack a predictor.
    Unpredicted {
        /// How many.
        rows: usize,
        /// The first of them, from 1.
        first: usize,
    },
    /// Levels of a grouping that were not fitted, and so got fresh effects.
    NewLevels {
        /// The grouping.
        grouping: String,
        /// The levels, in the order met.
        levels: Vec<String>,
    },
    /// New rows do not follow the fitted ones, so a latent series is drawn from its start.
    FreshSeries,
    /// In some rows of a result, a few extreme draws decide the mean.
    NoisyMean {
        /// How many.
        rows: usize,
        /// The first of them, from 1.
        first: usize,
    },
    /// This many rows have a missing value, and are left out of a score or an average.
    Skipped(usize),
    /// Importance sampling cannot leave out some rows.
    UnreliableLoo {
        /// How many.
        rows: usize,
        /// How many rows there are.
        of: usize,
        /// The Pareto k that they exceed.
        limit: f64,
    },
    /// One run of a comparison gives a density where another gives a probability.
    DensityAgainstProbability {
        /// The run that gives a density.
        density: String,
        /// The run that gives a probability.
        probability: String,
    },
    /// This expression is not a finite number in every draw.
    Undefined(String),
    /// More data sets were asked for than the run has draws, which number this many.
    FewDraws(usize),
    /// The data are far from where the priors of these parameters expect them.
    PriorConflict(Vec<String>),
    /// The priors of these parameters supply most of their precision.
    PriorDrives(Vec<String>),
    /// A run's place in a comparison is in doubt.
    UnreliableScore {
        /// What the run is called.
        run: String,
        /// Why, and what to do.
        cause: String,
    },
}

impl Warning {
    /// The [remarks](Table::remarks) on a table, if there is one.
    pub fn of_table(table: Option<&Table>) -> Vec<Self> {
        table.into_iter().flat_map(Table::remarks).map(Self::Table).collect()
    }

    /// Whether it is about the data, and not about the draws.
    pub fn is_about_data(&self) -> bool {
        matches!(
            self,
            Self::Table(_)
                | Self::Formula(_)
                | Self::Unpredicted { .. }
                | Self::NewLevels { .. }
                | Self::FreshSeries
                | Self::Skipped(_)
        )
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Incomplete(text) => f.write_str(text),
            Self::Table(remark) => remark.fmt(f),
            Self::Formula(caution) => caution.fmt(f),
            Self::Unconverged { run, finding } => write!(f, "{run} has not converged: {finding}"),
            Self::FailedSolves(points) => write!(
                f,
                "the draws leave out points at which the differential equations could not be solved, \
                 of which the sampler met {points}; unless the solution blows up there, raise `steps`"
            ),
            Self::Unpredicted { rows, first } => {
                write!(f, "rows that lack a predictor have no prediction: {rows}, from row {first}")
            }
            Self::NewLevels { grouping, levels } => {
                const LISTED: usize = 10;
                let listed = levels[..levels.len().min(LISTED)].join("`, `");
                write!(
                    f,
                    "levels of `{grouping}` that were not fitted are taken as new groups: `{listed}`"
                )?;
                match levels.len().saturating_sub(LISTED) {
                    0 => Ok(()),
                    more => write!(f, " and {more} more"),
                }
            }
            Self::FreshSeries => f.write_str(
                "the latent series is drawn afresh, without what the fit learnt of it; to forecast, \
                 give only rows with later times, or with no response if the series has no `order`",
            ),
            Self::NoisyMean { rows, first } => write!(
                f,
                "a few extreme draws decide the mean, which is mostly Monte Carlo noise, so use the \
                 median; rows affected: {rows}, from row {first}"
            ),
            Self::Skipped(rows) => write!(f, "rows that have a missing value are left out: {rows}"),
            Self::UnreliableLoo { rows, of, limit } => write!(
                f,
                "leave-one-out is unreliable for {rows} of {of} rows, whose Pareto k is above \
                 {limit:.2}; `compare` refits without them"
            ),
            Self::DensityAgainstProbability { density, probability } => write!(
                f,
                "{density} gives a density where {probability} gives a probability, so their order \
                 depends on the response's units; it means something only if the response is in \
                 whole numbers and the density changes little from one to the next"
            ),
            Self::Undefined(expression) => {
                write!(f, "`{expression}` is infinite or undefined in some draws")
            }
            Self::FewDraws(draws) => write!(f, "the run has only {draws} draws"),
            Self::PriorConflict(names) => {
                write!(f, "the prior conflicts with the data for {}", listed(names))
            }
            Self::PriorDrives(names) => {
                write!(f, "the prior says more than the data about {}", listed(names))
            }
            Self::UnreliableScore { run, cause } => write!(f, "{run}: {cause}"),
        }
    }
}

impl Fit {
    /// Why the draws may not be fit to predict from. The run is called `name`, or else by its path.
    pub fn warnings(&self, name: Option<&str>) -> Vec<Warning> {
        let verdict = (!self.is_partial() && !self.goal.passed).then(|| self.verdict());
        let unconverged = verdict.filter(|verdict| !verdict.converged()).map(|verdict| {
            let path = self.path().map(|path| path.to_string_lossy());
            let run = name.or(path.as_deref()).unwrap_or("the run").into();
            Warning::Unconverged { run, finding: verdict.finding().into() }
        });
        let failed = Some(self.failed_solves()).filter(|&it| it > 0).map(Warning::FailedSolves);
        [self.shortfall().map(Warning::Incomplete), unconverged, failed]
            .into_iter()
            .flatten()
            .collect()
    }
}
