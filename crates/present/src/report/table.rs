//! The report's tables.

use maud::{Markup, html};
use mixwell_run::{Fit, Frame, MAX_RHAT, MIN_ESS, Values};

use crate::plot::worst_mixing_first;

/// A run that passes, with no more rows than this, is shown whole and in the model's order.
const LONGEST_WHOLE: usize = 64;
/// Otherwise this many are shown, and the rest are folded away, up to a number that keeps the
/// page quick to open.
const SHOWN: usize = 25;
const MOST_ROWS: usize = 10_000;

/// The summary, and the operators' acceptance rates if there are any.
pub(super) fn estimates(fit: &Fit) -> Markup {
    let count = fit.names().len();
    let natural = count <= LONGEST_WHOLE && fit.verdict().converged();
    let mut order = if natural { (0..count).collect() } else { worst_mixing_first(fit) };
    order.truncate(MOST_ROWS);
    let (shown, folded) = order.split_at(if count <= LONGEST_WHOLE { count } else { SHOWN });
    let main = if folded.is_empty() { Vec::new() } else { main_columns(fit) };
    let rows = |columns: &[usize]| table("Estimates", &fit.summary_of(columns));
    html! {
        p.aside {
            @if !natural { b { "The quantities that mix worst come first. " } }
            "q5 and q95 bound the central 90% of the draws. mcse_mean is the mean's Monte Carlo error, \
             ESS the number of independent draws that would say as much, and R-hat is 1 when the \
             chains agree. A figure that fails its check is marked †."
        }
        (rows(shown))
        @if !folded.is_empty() {
            details { summary { "The next " (folded.len()) " of " (count) " rows" } (rows(folded)) }
        }
        @if count > MOST_ROWS { p.aside { code { "mixwell summary" } " prints every row." } }
        @if !main.is_empty() { h3 { "The main quantities" } (rows(&main)) }
        @if let Some(operators) = fit.operators() { h3 { "The sampler's operators" } (table("Operators", &operators)) }
    }
}

/// What a reader of a large model looks for: a formula's coefficients, or else the short variables.
fn main_columns(fit: &Fit) -> Vec<usize> {
    let headline = fit.headline();
    let short =
        fit.layout().map(|(_, columns)| columns).filter(|columns| columns.len() <= LONGEST_WHOLE);
    let leads = |column: &usize| headline.as_ref().is_none_or(|own| own.contains(column));
    short.flatten().filter(leads).take(2 * LONGEST_WHOLE).collect()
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
