//! Which pictures suit a run, and how the page sets them out.

use maud::{Markup, PreEscaped, html};
use mixwell_analysis::prediction::Predictor;
use mixwell_language::Response;
use mixwell_run::{Fit, Interval, Result, Role};
use mixwell_system::parallel;

use super::prose;
use crate::plot::{self, Figure, Kind, Request, thinned};

/// The widths at which small multiples and large panels are drawn. The page scales them a little.
const SMALL: f64 = 330.0;
const LARGE: f64 = 410.0;
/// About the most rows that predictive pictures use, and the most draws that any picture uses but those of
/// the chains. They bound the time that a report takes.
const ROWS: usize = 5_000;
const DRAWS: usize = 4_000;
const MOST_RESPONSES: usize = 8;
const MOST_FORESTS: usize = 6;

/// A part of the page.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Section {
    Estimates,
    Effects,
    Checks,
    Priors,
    Groups,
    Mixing,
}

/// A picture to draw: its section, its kind, what it shows, and any title of its own.
struct Plan(Section, Kind, Request, Option<String>);

/// Each picture, or a sentence on why it is missing, with its section.
pub(super) struct Pictures(Vec<(Section, Markup)>);

#[derive(Default)]
struct Plans {
    all: Vec<Plan>,
    left_out: Vec<(Section, String)>,
}

fn with_room(most: usize, request: Request) -> Request {
    Request { most: Some(most), ..request }
}

impl Plans {
    fn add(&mut self, section: Section, kind: Kind, request: Request) {
        self.all.push(Plan(section, kind, request, None));
    }

    fn mixing(&mut self, fit: &Fit) {
        let (verdict, count) = (fit.verdict(), fit.names().len());
        let worst = |most| with_room(most, Request::default());
        let few = if verdict.converged() { 3 } else { 6 };
        self.add(Section::Mixing, Kind::Trace, worst(6));
        self.add(Section::Mixing, Kind::Rank, worst(if count <= 4 { 4 } else { few }));
        if !verdict.converged() || fit.options().sampler.is_some() {
            self.add(Section::Mixing, Kind::Autocorrelation, worst(6));
        }
        if count > 1 && (verdict.divergences > 0 || count <= 4) {
            self.add(Section::Mixing, Kind::Pairs, Request { margins: false, ..worst(4) });
        }
    }

    fn posterior(&mut self, fit: &Fit, usual: &Request) {
        self.add(Section::Priors, Kind::Density, with_room(9, Request::default()));
        if fit.has_contrasts() {
            self.add(Section::Estimates, Kind::Boxes, usual.clone());
        }
        // A regression's coefficients and its groups' effects, or else each variable that has several elements.
        let (mut forests, mut counts) = (Vec::new(), [0; 2]);
        for part in fit.roles().into_iter().flatten() {
            let (term, name) = (part.term.unwrap_or_default(), part.variable);
            forests.extend(match part.role {
                Role::Coefficients => {
                    Some((Section::Estimates, format!("Population coefficients, {name}"), name))
                }
                Role::GroupEffects => {
                    Some((Section::Groups, format!("Effects of each {term}, {name}"), name))
                }
                _ => None,
            });
        }
        let others = fit.variables().iter().filter(|_| fit.roles().is_none());
        forests.extend(
            others.map(|it| {
                (Section::Estimates, format!("Intervals of {}", it.name), it.name.clone())
            }),
        );
        for (section, title, name) in forests {
            let Some((_, columns)) = fit.variable(&name) else { continue };
            let varying = fit.diagnostics()[columns].iter().filter(|own| !own.constant).count();
            if varying < 2 || (section == Section::Estimates && fit.has_contrasts()) {
                continue;
            }
            let count = &mut counts[usize::from(section == Section::Groups)];
            *count += 1;
            let request = with_room(40, Request { variables: vec![name], ..usual.clone() });
            if *count <= MOST_FORESTS {
                self.all.push(Plan(section, Kind::Forest, request, Some(title)));
            } else if *count == MOST_FORESTS + 1 {
                let rest = format!(
                    "Only the first {MOST_FORESTS} variables are drawn; `mixwell plot forest` draws any."
                );
                self.left_out.push((section, rest));
            }
        }
    }

    fn predictions(&mut self, fit: &Fit, usual: &Request) {
        let lines = match fit.model() {
            Ok(model) => model.observed(),
            Err(_) if fit.is_classic() => &[],
            Err(error) => {
                let why = |section| (section, format!("Nothing is drawn: {error}."));
                return self.left_out.extend([Section::Effects, Section::Checks].map(why));
            }
        };
        let responses: Vec<(String, &Response)> = match Predictor::new(fit, None).targets() {
            Ok(targets) => {
                targets.into_iter().map(|it| (it.name(), &it.observed.response)).collect()
            }
            Err(_) => lines.iter().map(|line| (line.name.clone(), &line.response)).collect(),
        };
        if responses.len() > MOST_RESPONSES {
            let rest = format!(
                "Only the first {MOST_RESPONSES} of {} responses are drawn.",
                responses.len()
            );
            self.left_out
                .extend([Section::Effects, Section::Checks].map(|section| (section, rest.clone())));
        }
        let parameters = fit.family_parameters().unwrap_or_default();
        for (name, response) in responses.iter().take(MOST_RESPONSES) {
            let request =
                Request { response: Some(name.clone()), rows: Some(ROWS), ..usual.clone() };
            self.add(Section::Effects, Kind::Effect, request.clone());
            // Each other parameter that has predictors of its own.
            for own in parameters
                .iter()
                .filter(|it| it.name != "mu" && (responses.len() == 1 || it.response == *name))
            {
                let varies = |text: &String| {
                    fit.model().is_ok_and(|it| {
                        it.of_expression(text).is_ok_and(|it| !it.predictors().is_empty())
                    })
                };
                if own.linear.as_ref().is_some_and(varies) {
                    let request = Request { parameter: Some(own.name.clone()), ..request.clone() };
                    self.all.push(Plan(
                        Section::Effects,
                        Kind::Effect,
                        request,
                        Some(format!("Effects on {}", own.name)),
                    ));
                }
            }
            let scores: &[Kind] = match response {
                _ if fit.specification().prior_only => &[],
                Response::Classes(_) => &[Kind::Calibration, Kind::Confusion],
                Response::Counts => &[Kind::Rootogram, Kind::Calibration, Kind::Residuals],
                _ => &[Kind::Calibration, Kind::Residuals],
            };
            for &kind in [Kind::Predictive].iter().chain(scores) {
                let interval =
                    if kind == Kind::Confusion { Interval::default() } else { usual.interval };
                self.add(Section::Checks, kind, Request { interval, ..request.clone() });
            }
        }
    }
}

impl Pictures {
    pub fn new(fit: &Fit, interval: Interval) -> Result<Self> {
        let (mut plans, usual) = (Plans::default(), Request { interval, ..Request::default() });
        plans.predictions(fit, &usual);
        plans.posterior(fit, &usual);
        plans.mixing(fit);
        let thin = (fit.total_draws() / DRAWS).max(1);
        let fewer = thinned(fit, thin)?;
        let draw = |Plan(section, kind, mut request, title): Plan| {
            let own = fewer.as_ref().filter(|_| section != Section::Mixing);
            request.look.title = title;
            let shown = match plot::draw(kind, &[("", own.unwrap_or(fit))], &request) {
                Ok(picture) if own.is_some() => {
                    figure(kind, &picture.with_note(&format!("Uses one draw in {thin}.")))
                }
                Ok(picture) => figure(kind, &picture),
                Err(error) => missing(&format!("`{kind}` is not drawn: {error}.")),
            };
            (section, shown)
        };
        let mut all = parallel::map(fit.threads_for(plans.all.len()), plans.all, draw);
        all.extend(plans.left_out.iter().map(|(section, why)| (*section, missing(why))));
        Ok(Self(all))
    }

    pub fn has(&self, section: Section) -> bool {
        self.0.iter().any(|own| own.0 == section)
    }

    pub fn of(&self, section: Section) -> Markup {
        html! { div.figures { @for (_, figure) in self.0.iter().filter(|own| own.0 == section) { (figure) } } }
    }
}

fn missing(why: &str) -> Markup {
    html! { p.aside.missing { (prose(why)) } }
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
