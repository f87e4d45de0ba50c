//! Bayesian inference from a formula and a table.
//!
//! This crate is the whole of mixwell but for its terminal and its Python: both are thin clients of
//! what is here.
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
//! that ran on different machines.
//!
//! # Where things are
//!
//! | To | Use |
//! |---|---|
//! | choose a family or priors, or fit each group | [`regression`] |
//! | predict, score, compare or simulate | [`prediction`] |
//! | write draws for other tools | [`export`] |
//! | run operators on a log density of your own | [`mcmc`] |
//! | use a model's log density in a sampler of your own | [`target`] |
//! | diagnose draws that were made elsewhere | [`stats`] |

pub mod calibrate;
pub mod classic;
mod error;
mod estimate;
pub mod evidence;
pub mod export;
mod fit;
mod frame;
mod input;
mod memory;
mod merge;
mod model_file;
pub mod options;
mod output;
pub mod plot;
pub mod prediction;
pub mod records;
pub mod regression;
mod report;
mod run_file;
mod sampling;
mod summary;
pub mod target;
pub mod temporary;
pub mod text;

pub use error::{Error, Result};
pub use fit::{Chain, DEFAULT_DRAWS, Dimension, Fit, STATISTICS, Specification, Variable};
pub use frame::{Digits, Format, Frame, Values};
pub use input::reader_for;
pub use memory::within_memory;
pub use merge::merge;
pub use mixwell_data::{self as data, Table};
pub use mixwell_language::{self as model, Model, ModelOptions};
pub use mixwell_mcmc as mcmc;
pub use mixwell_stats as stats;
pub use mixwell_system::parallel;
pub use model_file::read_model;
pub use options::Options;
pub use output::{Output, Staged};
pub use regression::fit;
pub use report::report;
pub use sampling::{MAX_AUTOMATIC_DRAWS, MAX_RETUNES, Progress, Sampler, sample};
pub use summary::{MAX_DIVERGENT, MAX_EXHAUSTED, MAX_RHAT, MIN_BFMI, MIN_ESS, Verdict};
