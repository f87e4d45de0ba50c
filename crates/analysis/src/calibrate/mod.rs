//! Simulation-based calibration: does sampling this model give its posterior?
//!
//! Draw parameters from the prior, simulate a data set from them, and fit it. If all is well, the true
//! value is one more draw from that posterior, so its rank among the draws is uniform (Talts et al.
//! 2018). The log likelihood is ranked too, which catches a fit that ignores the data (Modrák et al.
//! 2023).

mod ranks;
mod result;
mod source;
mod trial;

use std::ops::RangeInclusive;

use mixwell_language::Model;
use mixwell_run::{Error, Options, Result};
use mixwell_system::parallel;

use self::source::Source;

pub use result::Calibration;

/// The number of data sets, unless another is asked for.
pub const DEFAULT_SIMULATIONS: usize = 1_000;

/// The numbers of data sets that can be asked for.
pub const SIMULATIONS: RangeInclusive<usize> = 100..=1_000_000;

/// A calibration that is ready to run.
///
/// The model's table gives the predictors and the groups. Its observed columns are replaced.
pub struct Calibrator<'a> {
    model: &'a Model,
    generator: &'a Model,
    options: Options,
    simulations: usize,
    threads: usize,
}

impl<'a> Calibrator<'a> {
    /// Calibrates `model`, sampling each data set with `options`.
    pub fn new(model: &'a Model, options: Options) -> Self {
        let options = options.seeded();
        let (simulations, threads) = (DEFAULT_SIMULATIONS, parallel::cores());
        Self { model, generator: model, options, simulations, threads }
    }

    /// Takes the true values and the data from another model, which should be the same one written
    /// another way. Variables are matched by name.
    pub fn simulate_from(self, generator: &'a Model) -> Self {
        Self { generator, ..self }
    }

    /// Sets the number of data sets.
    pub fn simulations(self, simulations: usize) -> Self {
        Self { simulations, ..self }
    }

    /// Fits at most this many data sets at once. The result does not depend on it.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The seed: that of the options, or else one drawn at random.
    pub fn seed(&self) -> u64 {
        self.options.seed.unwrap_or_default()
    }

    /// Simulates and fits every data set, and calls `finished` after each.
    pub fn run(&self, finished: impl Fn() + Sync) -> Result<Calibration> {
        self.check()?;
        let source = Source::new(self.generator, self.simulations, self.seed())?;
        let trials = trial::Trials::new(self.model, &source, &self.options)?;
        let outcomes = parallel::map(self.threads, 0..self.simulations, |index| {
            let outcome = trials.run(index);
            finished();
            outcome
        });
        Calibration::new(trials.names(), outcomes)
    }

    fn check(&self) -> Result<()> {
        self.options.check()?;
        let (least, most) = SIMULATIONS.into_inner();
        if !SIMULATIONS.contains(&self.simulations) {
            let given = self.simulations;
            return Err(Error::invalid(format!(
                "--simulations must be from {least} to {most}, not {given}"
            )));
        }
        if self.options.draws.is_some_and(|draws| draws * self.options.chains < ranks::DRAWS) {
            let needed = ranks::DRAWS;
            return Err(Error::invalid(format!(
                "ranks need {needed} draws in all, so ask for more --draws"
            )));
        }
        Ok(())
    }
}
