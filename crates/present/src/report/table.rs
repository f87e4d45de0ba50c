//! The report's tables.

use maud::{Markup, html};
use mixwell_run::{Fit, Frame, Interval, MAX_RHAT, MIN_ESS, Style, Values};

use crate::plot::worst_mixing_first;

/// A variable with more elements than this is no main quantity of model text.
const LONGEST_WHOLE: usize = 64;
/// Of those that mix worst, this many are shown and the rest are folded away, up to a number that
/// keeps the page quick to open.
const SHOWN: usize = 25;
const MOST_ROWS: usize = 10_000;

fn rows(fit: &Fit, columns: &[usize], interval: Interval) -> Markup {
    table("Estimates", &fit.summary_in(columns, Style { interval, ..Style::default() }))
}

/// What a reader looks for: a formula's coefficients and spreads, or else the short variables.
pub(super) fn estimates(fit: &Fit, interval: Interval) -> Markup {
    let short =
        fit.layout().map(|(_, columns)| columns).filter(|columns| columns.len() <= LONGEST_WHOLE);
    let mut main = fit.headline().unwrap_or_else(|| short.flatten().collect());
    main.truncate(MOST_ROWS);
    let (shown, folded) = main.split_at(main.len().min(LONGEST_WHOLE));
    let [low, high] = interval.names();
    html! {
        p.aside {
            (low) " and " (high) " bound the central " (interval) " of the draws. mcse_mean is the mean's Monte \
             Carlo error, ESS the number of independent draws that would say as much, and R-hat is 1 when the \
             chains agree. A figure that fails its check is marked †."
        }
        @if !shown.is_empty() { (rows(fit, shown, interval)) }
        @if !folded.is_empty() { details { summary { "The next " (folded.len()) " rows" } (rows(fit, folded, interval)) } }
        @if main.len() < fit.names().len() {
            p.aside { "The run has " (fit.names().len()) " quantities in all. They are listed under “How the chains mixed”." }
        }
    }
}

/// Every quantity from the one that mixes worst, and the operators' acceptance rates if there are any.
pub(super) fn mixing(fit: &Fit, interval: Interval) -> Markup {
    let (count, mut order) = (fit.names().len(), worst_mixing_first(fit));
    order.truncate(MOST_ROWS);
    let (shown, folded) = order.split_at(count.min(SHOWN));
    html! {
        p.aside { b { "The quantities that mix worst come first." } }
        (rows(fit, shown, interval))
        @if !folded.is_empty() {
            details { summary { "The next " (folded.len()) " of " (count) " rows" } (rows(fit, folded, interval)) }
        }
        @if count > MOST_ROWS { p.aside { code { "mixwell summary" } " prints every row." } }
        @if let Some(operators) = fit.operators() { h3 { "The sampler's operators" } (table("Operators", &operators)) }
    }
}

fn fails(name: &str, values: &Values, row: usize) -> bool {
    match (name, values) {
        ("rhat", Values::Numbers(cells, _)) => cells[row] > MAX_RHAT,
        ("ess_bulk" | "ess_tail", Values::Numbers(cells, _)) => cells[row] < MIN_ESS,
        _ => false,
    }
}

/// A table whose first column names its rows, and which scrolls sideways on a narrow screen.
fn table(label: &str, frame: &Frame) -> Markup {
    let Some(((_, names), figures)) = frame.columns().split_first() else { return html! {} };
    html! {
        div.scroll tabindex="0" role="region" aria-label=(label) {
            table {
                thead { tr { @for (name, _) in frame.columns() { th scope="col" { (name) } } } }
                tbody {
                    @for row in 0..frame.rows() {
                        tr {
                            th { (names.show(row)) }
                            @for (name, values) in figures {
                                @if fails(name, values, row) {
                                    td.flag { "† " (values.show(row)) }
                                } @else {
                                    td { (values.show(row)) }
                                }
                            }
                        }
                    }
                }
            }
        }
    }
}
