//! Which pictures suit a run, and how the page sets them out.

use std::ops::Range;

use maud::{Markup, PreEscaped, html};
use mixwell_analysis::prediction::Predictor;
use mixwell_run::{Fit, Role};
use mixwell_system::parallel;

use crate::plot::{self, Figure, Kind, Request};

/// The widths at which small multiples and large panels are drawn. The page scales them a little.
const SMALL: f64 = 330.0;
const LARGE: f64 = 410.0;
/// The most rows that the predictive pictures use, which bounds the time that a report takes.
const ROWS: usize = 5_000;
const MOST_RESPONSES: usize = 8;
const MOST_FORESTS: usize = 4;

const MIXING: &str = "How the chains mixed";
const POSTERIOR: &str = "The posterior";
const FIT: &str = "How the model fits";

/// A picture to try: its section, its kind and what it shows.
type Plan = (&'static str, Kind, Request);

fn with_room(most: usize, request: Request) -> Request {
    Request { most: Some(most), ..request }
}

fn mixing(fit: &Fit) -> Vec<Plan> {
    let verdict = fit.verdict();
    let worst = |most| with_room(most, Request::default());
    let few = if verdict.converged() { 3 } else { 6 };
    let small = fit.names().len() <= 4;
    let mut plans = vec![
        (MIXING, Kind::Trace, worst(6)),
        (MIXING, Kind::Rank, worst(if small { 4 } else { few })),
    ];
    if !verdict.converged() || fit.options().sampler.is_some() {
        plans.push((MIXING, Kind::Autocorrelation, worst(6)));
    }
    if verdict.divergences > 0 || small {
        plans.push((MIXING, Kind::Pairs, Request { margins: false, ..worst(4) }));
    }
    plans
}

fn posterior(fit: &Fit) -> Vec<Plan> {
    let mut plans = vec![(POSTERIOR, Kind::Density, with_room(9, Request::default()))];
    let by_class = fit.has_contrasts();
    plans.extend(by_class.then(|| (POSTERIOR, Kind::Boxes, Request::default())));
    // A regression's coefficients come first, then its spreads, then its groups' effects.
    let mut names: Vec<String> = match fit.roles() {
        Some(mut parts) => {
            parts.retain(|part| !matches!(part.role, Role::Working | Role::SmoothCoefficients));
            parts.sort_by_key(|part| !part.role.is_headline());
            parts.into_iter().map(|part| part.variable).collect()
        }
        None => fit.variables().iter().map(|variable| variable.name.clone()).collect(),
    };
    let varies = |(_, columns): (_, Range<usize>)| {
        fit.diagnostics()[columns].iter().filter(|own| !own.constant).count() > 2
    };
    names.retain(|name| !by_class && fit.variable(name).is_some_and(varies));
    let forest = |name: &String| (POSTERIOR, Kind::Forest, with_room(30, Request::of([name])));
    plans.extend(names.iter().take(MOST_FORESTS).map(forest));
    plans
}

fn forest_title(fit: &Fit, name: &str) -> String {
    let part = fit.roles().into_iter().flatten().find(|part| part.variable == name);
    match part.map(|part| (part.role, part.term.unwrap_or_default())) {
        Some((Role::Coefficients, _)) => format!("Population coefficients, {name}"),
        Some((Role::GroupEffects, term)) => format!("Effects of each {term}, {name}"),
        Some((Role::GroupSpread, term)) => format!("Standard deviations over {term}, {name}"),
        Some((Role::GroupCorrelation, term)) => format!("Correlations over {term}, {name}"),
        _ => format!("Intervals of {name}"),
    }
}

fn model_fit(fit: &Fit) -> Vec<Plan> {
    let lines = fit.model().map_or(&[][..], |model| model.observed());
    let responses: Vec<String> = match Predictor::new(fit, None).targets() {
        Ok(targets) => targets.into_iter().map(|target| target.name()).collect(),
        Err(_) => lines.iter().map(|line| line.name.clone()).collect(),
    };
    let kinds: &[Kind] = match fit.specification().prior_only {
        true => &[Kind::Predictive, Kind::Effect],
        false => &[Kind::Predictive, Kind::Calibration, Kind::Confusion, Kind::Effect],
    };
    let plans = responses.into_iter().take(MOST_RESPONSES).flat_map(|name| {
        let request = Request { response: Some(name), rows: Some(ROWS), ..Request::default() };
        kinds.iter().map(move |&kind| (FIT, kind, request.clone()))
    });
    plans.collect()
}

/// The sections of pictures. A kind that the model cannot have, such as a confusion matrix for a
/// numeric response, is left out.
pub(super) fn pictures(fit: &Fit) -> Markup {
    let plans = [mixing(fit), posterior(fit), model_fit(fit)].concat();
    let drawn = parallel::map(fit.threads_for(plans.len()), plans, |(section, kind, request)| {
        let mut picture = plot::draw(kind, &[("", fit)], &request).ok()?;
        if let (Kind::Forest, [name]) = (kind, &request.variables[..]) {
            picture = picture.with_title(forest_title(fit, name));
        }
        Some((section, figure(kind, &picture)))
    });
    let drawn: Vec<(&str, Markup)> = drawn.into_iter().flatten().collect();
    html! {
        @for section in drawn.chunk_by(|a, b| a.0 == b.0) {
            h2 { (section[0].0) }
            div.figures { @for (_, figure) in section { (figure) } }
        }
    }
}

fn figure(kind: Kind, picture: &Figure) -> Markup {
    let is_small = matches!(
        kind,
        Kind::Trace | Kind::Autocorrelation | Kind::Rank | Kind::Density | Kind::Pairs
    );
    let parts = picture.svg_parts(if is_small { SMALL } else { LARGE });
    html! {
        figure.small[is_small].single[!is_small && parts.panels.len() == 1] data-kind=(kind) {
            figcaption {
                h3 { (picture.title()) }
                p.aside { (picture.caption()) }
                div.legend { @for key in &parts.legend { (PreEscaped(key)) } }
            }
            div.panels role="img" aria-label=(picture.title()) { @for panel in &parts.panels { (PreEscaped(panel)) } }
        }
    }
}
