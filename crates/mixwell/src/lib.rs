//! Bayesian inference from a formula and a table.
//!
//! This crate is the front door to the others. The command and the Python package are thin clients
//! of it.
//!
//! # A tour
//!
//! [`fit`] takes a regression formula and [`sample`] any model's text. Both give a [`Fit`], whose
//! results are [`Frame`]s: tables that print for people, or as CSV or JSON.
//!
//! ```
//! use mixwell::prediction::Predictor;
//! use mixwell::{Fit, Options, Table};
//!
//! // `Table::read` takes the path of a CSV, Parquet or xlsx file.
//! let csv = "dose,y\n0,0.9\n1,3.2\n2,4.8\n3,7.3\n4,8.9\n5,11.2\n6,12.8\n7,15.1\n";
//! let table = Table::parse(csv.as_bytes(), "trial.csv")?;
//! let options = Options { seed: Some(1), ..Options::default() };
//!
//! let line = mixwell::fit("y ~ dose", &table, options.clone())?;
//! println!("{}\n{}", line.summary(), line.verdict());
//! println!("{}", Predictor::new(&line, None).predict()?);
//! assert!(line.verdict().converged());
//!
//! let text = "a ~ normal(0, 5); b ~ normal(0, 5); y ~ normal(a + b * dose, 0.2)";
//! let fit = mixwell::sample(text, Some(&table), options)?;
//! let steep = fit.estimate("b > 1.5")?;
//! assert!(steep.numbers_of("mean").is_some_and(|probability| probability[0] > 0.99));
//!
//! // The draws themselves are a slice for each chain.
//! let b = fit.select(&["b"])?[0];
//! assert_eq!(fit.draws(b).len(), 4);
//! assert_eq!(Fit::from_bytes(&fit.to_bytes())?.draws(b), fit.draws(b));
//! # Ok::<(), mixwell::Error>(())
//! ```
//!
//! [`Sampler`] adds a file, a progress callback, stopping and resuming, and [`merge()`] joins chains
//! that ran on different machines. With `use mixwell::prelude::*`, a fit also has
//! [`evidence`](prelude::MarginalLikelihood::evidence) and [`export`](prelude::Export::export).
//!
//! A result that may mislead has [`Warning`]s, which the command prints and Python issues: see
//! [`Fit::warnings`], [`Frame::warnings`] and [`prediction::Predictor::warnings`].
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | choose a family or priors, or fit each group | [`regression`] |
//! | predict, score, compare or simulate | [`prediction`] |
//! | find average effects, contrasts and slopes | [`effects`] |
//! | see how much the priors matter | [`Fit::prior_warnings`], [`sensitivity`] |
//! | open a run, or a log of the [`classic`] commands | [`open()`] |
//! | write draws for other tools | [`export`] |
//! | run operators on a log density of your own | [`mcmc`] |
//! | use a model's log density in a sampler of your own | [`target`] |
//! | diagnose draws that were made elsewhere | [`stats`] |

mod open;
pub mod prelude;

pub use mixwell_analysis::{calibrate, effects, evidence, prediction, sensitivity};
pub use mixwell_classic as classic;
pub use mixwell_data::{self as data, Table};
pub use mixwell_inference::regression::{self, fit};
pub use mixwell_inference::{Progress, Sampler, sample, target};
pub use mixwell_language::{self as model, Model, ModelOptions};
pub use mixwell_mcmc as mcmc;
pub use mixwell_present::{export, plot, report, report_within};
pub use mixwell_run::memory::within_memory;
pub use mixwell_run::{
    Chain, DEFAULT_DRAWS, Digits, Dimension, Error, Fit, Format, Frame, Interval,
    MAX_AUTOMATIC_DRAWS, MAX_DIVERGENT, MAX_EXHAUSTED, MAX_RETUNES, MAX_RHAT, MIN_BFMI, MIN_ESS,
    Options, Output, Result, STATISTICS, Specification, Staged, Style, Values, Variable, Verdict,
    Warning, merge, options, read_model, reader_for, records, side_by_side, stacked, temporary,
    text,
};
pub use mixwell_stats as stats;
pub use mixwell_system::{memory, panics, parallel};
pub use open::{open, open_bytes};
