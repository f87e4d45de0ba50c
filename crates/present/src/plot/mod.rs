//! Pictures of runs: which draws and variables to show, and the numbers behind each kind.
//!
//! The drawing itself is `mixwell_plot`'s, which knows nothing of models or runs.

mod boxes;
mod chains;
mod choice;
mod distributions;
mod effect;
mod kind;
mod look;
mod pipe;
mod posterior;
mod replicates;
mod request;
mod residuals;
mod run;
mod scores;
mod statistic;
mod subject;

use mixwell_run::{Error, Fit, Result};

use run::Run;

pub use distributions::distributions;
pub use kind::Kind;
pub use look::{Look, Size, numbers, save};
pub use mixwell_plot::kinds::Join;
pub use mixwell_plot::{Figure, Terminal};
pub use pipe::pipe;
pub use request::{DrawRange, Request};

pub(crate) use choice::worst_mixing_first;
pub(crate) use run::thinned;

/// The most runs, classes or distributions in one picture: as many as there are colours.
pub const MAX_SERIES: usize = 8;

/// Draws one run, or several over each other. The names go in the legend.
pub fn draw(kind: Kind, runs: &[(&str, &Fit)], request: &Request) -> Result<Figure> {
    if !(1..=MAX_SERIES).contains(&runs.len()) {
        let count = runs.len();
        return Err(Error::invalid(format!("a picture shows 1 to {MAX_SERIES} runs, not {count}")));
    }
    request.check(kind)?;
    let runs = runs.iter().map(|&(name, fit)| Run::new(name, fit, request));
    let runs = &runs.collect::<Result<Vec<_>>>()?;
    let figure = match kind {
        Kind::Trace => chains::trace(runs, request),
        Kind::Autocorrelation => chains::autocorrelation(runs, request),
        Kind::Rank => chains::rank(runs, request),
        Kind::Density => posterior::density(runs, request),
        Kind::Pairs => posterior::pairs(runs, request),
        Kind::Forest => posterior::forest(runs, request),
        Kind::Boxes => boxes::boxes(runs, request),
        Kind::Predictive => replicates::check(runs, request),
        Kind::Rootogram => replicates::rootogram(runs, request),
        Kind::Residuals => residuals::residuals(runs, request),
        Kind::Effect => effect::effect(runs, request),
        Kind::Confusion => scores::confusion(runs, request),
        Kind::Calibration => scores::calibration(runs, request),
        Kind::Comparison => scores::comparison(runs),
    }?;
    request.look.apply(figure.with_note(&request.describe_draws()))
}
