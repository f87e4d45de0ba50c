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

use mixwell_analysis::prediction::Predictor;
use mixwell_run::{Error, Fit, Result, Role};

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
    let mut responses = Predictor::new(runs[0].fit(), None).estimand(request.estimand()).unchosen();
    responses.retain(|_| kind.is_of_response());
    let figure = match responses.is_empty() || (kind == Kind::Effect && is_one_line(&runs[0])) {
        true => one(kind, runs, request),
        false => each(kind, runs, request, &responses),
    }?;
    request.look.apply(figure.with_note(&request.describe_draws()))
}

/// Whether the responses are the classes of a vector, whose effects share their panels.
fn is_one_line(run: &Run) -> bool {
    let (fit, is_correlation) = (run.fit(), |role| role == Role::ResidualCorrelation);
    fit.model().is_ok_and(|it| it.observed().len() == 1)
        && fit.with_roles(is_correlation).is_none_or(|it| it.is_empty())
}

/// The picture of each of `responses` that has one.
fn each(kind: Kind, runs: &[Run], request: &Request, responses: &[String]) -> Result<Figure> {
    let (mut parts, mut faults) = (Vec::new(), Vec::new());
    for name in responses.iter().take(MAX_SERIES) {
        match one(kind, runs, &Request { response: Some(name.clone()), ..request.clone() }) {
            Ok(figure) => parts.push((name.clone(), figure)),
            Err(error) => faults.push((name, error)),
        }
    }
    if parts.is_empty() {
        return Err(faults.swap_remove(0).1);
    }
    let mut notes =
        Vec::from_iter(faults.iter().map(|(name, why)| format!("{name} is not drawn: {why}.")));
    if responses.len() > MAX_SERIES {
        notes.push(format!("Shows the first {MAX_SERIES} of {} responses.", responses.len()));
    }
    Ok(notes.iter().fold(Figure::stacked(parts), |figure, note| figure.with_note(note)))
}

fn one(kind: Kind, runs: &[Run], request: &Request) -> Result<Figure> {
    match kind {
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
    }
}
