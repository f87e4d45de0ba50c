//! One page about a run, which needs no network and runs no script.
//!
//! `maud` escapes every piece of text that goes into the page. Only the style sheet and the
//! pictures, whose labels are escaped as they are drawn, go in as they stand.

mod pictures;
mod reproduce;
mod table;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use mixwell_run::{Digits, Fit, Interval, MAX_DIVERGENT, MAX_RHAT, MIN_ESS, Result, Verdict};

use pictures::Section;

const STYLE: &str = include_str!("style.css");
/// Forbids scripts and every request, whatever the page should come to hold.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
/// A model of more lines than this is folded away.
const LONGEST_OPEN_MODEL: usize = 80;

/// An HTML page: the verdict, the estimates, the effects, the checks of the fit and of the chains, the
/// model, and how to make the run again. Its heading is `title`, or the formula or the run's name.
pub fn report(fit: &Fit, title: Option<&str>) -> Result<String> {
    report_within(fit, title, Interval::default())
}

/// The [`report`], with another interval in its tables and pictures.
pub fn report_within(fit: &Fit, title: Option<&str>, interval: Interval) -> Result<String> {
    fit.require_draws()?;
    let name = fit.path().and_then(|path| path.file_name()).map(|name| name.to_string_lossy());
    let title = title.or(fit.note("formula")).or(name.as_deref()).unwrap_or("A mixwell run");
    let pictures = pictures::Pictures::new(fit, interval)?;
    let has_failed = !fit.verdict().converged();
    let chains = html! { (table::mixing(fit, interval)) (pictures.of(Section::Mixing)) };
    let groups = pictures.of(Section::Groups);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    h1 { (title) }
                    section #verdict { (verdict(fit)) }
                    @if has_failed { section #chains { h2 { "How the chains mixed" } (chains) } }
                    section #estimates { h2 { "Estimates" } (table::estimates(fit, interval)) (pictures.of(Section::Estimates)) }
                    @if pictures.has(Section::Effects) {
                        section #effects { h2 { "Effects" } (pictures.of(Section::Effects)) }
                        section #checks { h2 { "How the model fits" } (pictures.of(Section::Checks)) }
                    }
                    section #model { h2 { "Model and priors" } (model(fit)) (pictures.of(Section::Priors)) }
                    @if pictures.has(Section::Groups) {
                        section #groups { h2 { "Group effects" } details { summary { "Each group's effects" } (groups) } }
                    }
                    @if !has_failed {
                        section #chains { h2 { "How the chains mixed" } details { summary { "Diagnostics, traces and ranks" } (chains) } }
                    }
                    section #reproduce { h2 { "How to reproduce this run" } (reproduce::recipe(fit)) }
                }
            }
        }
    };
    Ok(page.into_string())
}

/// Text in which what stands between backticks is code, as in the library's messages.
fn prose(text: &str) -> Markup {
    let balanced = text.matches('`').count().is_multiple_of(2);
    html! {
        @if balanced {
            @for (place, piece) in text.split('`').enumerate() {
                @if place % 2 == 1 { code { (piece) } } @else { (piece) }
            }
        } @else { (text) }
    }
}

fn verdict(fit: &Fit) -> Markup {
    let verdict = fit.verdict();
    let text = verdict.to_string();
    // The headline has a place of its own, so the finding starts the sentence.
    let mut text = text.split_once(": ").map_or(text.as_str(), |(_, finding)| finding).to_owned();
    text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    let (class, sign, headline) = match verdict.converged() {
        true => ("pass", "✓", "Converged"),
        false => ("fail", "✗", "Not converged"),
    };
    let (chains, draws) = (fit.chains().len(), fit.draws_per_chain());
    // Rounded as in the verdict's words, where a failing figure never reads as a passing one.
    let Verdict { rhat, ess, .. } = verdict;
    let rhat = if rhat > MAX_RHAT { rhat.max(MAX_RHAT + 0.001) } else { rhat };
    let ess = if ess < MIN_ESS { ess.min(MIN_ESS - 1.0) } else { ess };
    let (rhat, ess) = (Digits::Decimals(3).show(rhat, 0), Digits::Decimals(0).show(ess, 0));
    let figures = [
        ("Largest R-hat", rhat, format!("should be at most {MAX_RHAT}")),
        ("Smallest ESS", ess, format!("should be at least {MIN_ESS}")),
        (
            "Divergences",
            verdict.divergences.to_string(),
            format!("should be at most {}%", 100.0 * MAX_DIVERGENT),
        ),
        ("Draws", fit.total_draws().to_string(), format!("{chains} × {draws}")),
    ];
    html! {
        div .verdict.(class) {
            h2 { span aria-hidden="true" { (sign) " " } (headline) }
            @for line in text.lines() {
                p { (prose(line)) }
            }
            @if let Some(note) = fit.prior_note() { p { (prose(&note)) } }
            @if !verdict.converged() { p { "Do not rely on the estimates below." } }
            @if fit.specification().prior_only { p { "These are draws from the prior: the observations were left out." } }
            dl {
                @for (name, figure, aside) in figures {
                    div { dt { (name) } dd { b { (figure) } small { (aside) } } }
                }
            }
        }
    }
}

fn model(fit: &Fit) -> Markup {
    let text = fit.specification().model.trim_end();
    let lines = text.lines().count();
    let description = fit.model().map(|model| model.description()).unwrap_or_default();
    html! {
        @if !description.is_empty() { ul { @for line in description.lines() { li { (prose(line)) } } } }
        @if lines > LONGEST_OPEN_MODEL {
            pre { @for line in text.lines().filter(|line| line.contains('~')).take(LONGEST_OPEN_MODEL) { (line) "\n" } }
            details { summary { "The whole model (" (lines) " lines)" } pre { (text) } }
        } @else {
            pre { (text) }
        }
    }
}
