//! The table of estimates and diagnostics, and the verdict on it.

mod abridge;
mod modes;
mod policy;
mod priors;
mod style;
mod trajectories;
mod verdict;
mod wording;

use mixwell_stats::{Summariser, Summary};
use mixwell_system::parallel;

use crate::fit::OperatorTally;
use crate::{Digits, Fit, Frame, Interval};

pub use policy::{MAX_AUTOMATIC_DRAWS, MAX_RETUNES, next_goal};
pub use style::{Style, side_by_side, stacked};
pub use trajectories::{MAX_EXHAUSTED, MIN_BFMI};
pub(crate) use verdict::Fault;
pub use verdict::{MAX_DIVERGENT, MAX_RHAT, MIN_ESS, Verdict};

/// Draws whose diagnostics take about as long as starting a thread.
const DRAWS_PER_THREAD: usize = 6_000;

impl Fit {
    /// The figures for each column of the variables. They are computed once, on all cores.
    pub fn diagnostics(&self) -> &[Summary] {
        self.diagnostics.get_or_init(|| {
            let columns = self.specification.width() - self.statistics().len();
            self.summarise(columns, |column| self.whole_column(column))
        })
    }

    /// A row for each element of each variable: `variable`, `mean`, `sd`, `q5`, `median`, `q95`,
    /// `mcse_mean`, `ess_bulk`, `ess_tail` and `rhat`.
    pub fn summary(&self) -> Frame {
        tabulate(self.names().to_vec(), self.diagnostics())
    }

    /// The rows of the [summary](Self::summary) for some [columns](Self::select).
    pub fn summary_of(&self, columns: &[usize]) -> Frame {
        let figures = |&column: &usize| match self.diagnostics().get(column) {
            Some(&figures) => figures,
            None => Summariser::new().summarise(&self.whole_column(column)),
        };
        let names = columns.iter().map(|&column| self.column_name(column).to_owned());
        tabulate(names.collect(), &columns.iter().map(figures).collect::<Vec<_>>())
    }

    /// For an explicit sampler, each operator's `acceptance` rate after warm-up over all chains,
    /// and its `step` size, averaged over chains if it was tuned.
    pub fn operators(&self) -> Option<Frame> {
        let chains: Vec<&[OperatorTally]> = (self.chains.iter())
            .filter_map(|chain| Some(&chain.checkpoint.as_ref()?.operators[..]))
            .filter(|operators| !operators.is_empty())
            .collect();
        let first = *chains.first()?;
        let total = |place: usize, figure: fn(&OperatorTally) -> f64| -> f64 {
            chains.iter().filter_map(|operators| operators.get(place)).map(figure).sum()
        };
        let updates = |place| total(place, |own| own.updates as f64);
        let rate = |place| total(place, |own| own.accepted) / updates(place);
        let step = |place| total(place, |own| own.step.unwrap_or(f64::NAN)) / chains.len() as f64;
        let places = 0..first.len();
        Some(
            Frame::new()
                .text("operator", first.iter().map(|own| &own.name))
                .integers("updates", places.clone().map(|place| updates(place) as i64))
                .numbers("acceptance", places.clone().map(rate), Digits::Decimals(3))
                .numbers("step", places.map(step), Digits::Significant(3)),
        )
    }

    /// Every draw of a column, by chain, even where the chains differ in length.
    fn whole_column(&self, column: usize) -> Vec<&[f64]> {
        self.chains.iter().map(|chain| chain.column(column)).collect()
    }

    /// Summarises `columns` series of this run's length.
    pub(crate) fn summarise<'a>(
        &self,
        columns: usize,
        draws: impl Fn(usize) -> Vec<&'a [f64]> + Sync,
    ) -> Vec<Summary> {
        let threads = self.threads_for(columns * self.total_draws() / DRAWS_PER_THREAD);
        parallel::map_with(threads, 0..columns, Summariser::new, |summariser, column| {
            summariser.summarise(&draws(column))
        })
    }
}

/// The summary table, with digits that follow each row's standard deviation.
pub fn tabulate(names: Vec<String>, rows: &[Summary]) -> Frame {
    tabulate_within(names, rows, Interval::default())
}

/// The same, where `q5` and `q95` hold the ends of `interval`.
pub fn tabulate_within(names: Vec<String>, rows: &[Summary], interval: Interval) -> Frame {
    let [low, high] = interval.names();
    let spread = || Digits::Uncertain(rows.iter().map(|row| row.sd).collect());
    let column = |figure: fn(&Summary) -> f64| rows.iter().map(figure);
    Frame::new()
        .text("variable", names)
        .numbers("mean", column(|row| row.mean), spread())
        .numbers("sd", column(|row| row.sd), spread())
        .numbers(low, column(|row| row.q5), spread())
        .numbers("median", column(|row| row.median), spread())
        .numbers(high, column(|row| row.q95), spread())
        .numbers("mcse_mean", column(|row| row.mcse_mean), Digits::Significant(2))
        .numbers("ess_bulk", column(|row| row.ess_bulk), Digits::Decimals(0))
        .numbers("ess_tail", column(|row| row.ess_tail), Digits::Decimals(0))
        .numbers("rhat", column(|row| row.rhat), Digits::Decimals(3))
}
