//! Rows of estimates with their uncertainty: forests, box plots and comparisons of models.

use super::{Facet, MOST_POINTS, evenly, keys, marker_swatch};
use crate::figure::{Figure, Swatch};
use crate::palette::GREY;
use crate::panel::{Axis, Extent, Mark, Panel, Spread, slot_position};
use crate::spacing::scatter;

/// Past this many ranges, a single table is set in two columns.
const LONGEST_COLUMN: usize = 40;
/// A forest takes in zero if that is within this many times the width of its ranges.
const NEAR_ZERO: f64 = 2.0;

/// Named rows, each with a range for every series that has one.
pub type Table = Vec<(String, Vec<Option<Spread>>)>;

/// Where a table's ranges go.
struct Rows<'a> {
    x: Axis,
    y_label: &'a str,
    slots: usize,
    boxed: bool,
    /// What the ranges are read against.
    behind: Mark,
}

impl<'a> Rows<'a> {
    /// One scale for all of `tables`.
    fn new<'t>(labels: (&str, &'a str), tables: impl Iterator<Item = &'t Table> + Clone) -> Self {
        let rows = tables.flatten();
        let extent = extent_of(rows.clone());
        let slots = rows.map(|(_, spreads)| spreads.len()).max().unwrap_or(1).max(1);
        let x = Axis::between(labels.0, extent.padded(0.04));
        Self { x, y_label: labels.1, slots, boxed: false, behind: Mark::Upright(0.0) }
    }

    fn panel(&self, title: &str, rows: &[(String, Vec<Option<Spread>>)]) -> Panel {
        let striped = if self.slots > 1 { rows.len() } else { 0 };
        let stripes = (0..striped).step_by(2).map(|row| Mark::Stripe(row as f64));
        let mut marks: Vec<Mark> = stripes.chain([self.behind.clone()]).collect();
        for (row, (_, spreads)) in rows.iter().enumerate() {
            marks.extend(spreads.iter().enumerate().filter_map(|(series, spread)| {
                let y = slot_position(row, series, self.slots);
                Some(Mark::Range { y, spread: (*spread)?, series, boxed: self.boxed })
            }));
        }
        let names = rows.iter().map(|(name, _)| name.clone()).collect();
        Panel::new(title, self.x.clone(), Axis::categories(self.y_label, names, self.slots), marks)
    }

    /// The table in one panel or, if it is long, in two.
    fn columns(&self, title: &str, table: &Table) -> Vec<Panel> {
        if table.len() * self.slots <= LONGEST_COLUMN {
            return vec![self.panel(title, table)];
        }
        table.chunks(table.len().div_ceil(2)).map(|rows| self.panel(title, rows)).collect()
    }
}

fn extent_of<'t>(rows: impl Iterator<Item = &'t (String, Vec<Option<Spread>>)>) -> Extent {
    let spreads = rows.flat_map(|(_, spreads)| spreads).flatten();
    Extent::of(spreads.flat_map(|s| [s.outer.0, s.centre, s.outer.1]))
}

fn figure(title: &str, panels: Vec<Panel>) -> Figure {
    let width = if panels.len() > 1 { 460.0 } else { 620.0 };
    Figure::abreast(title, panels, (width, 300.0))
}

/// A point range for each variable and series. Each table has a scale of its own, with a line at zero.
/// One that is flagged as ratios has a logarithmic scale, with a line at one.
pub fn forest(names: &[String], tables: &[(Table, bool)]) -> Figure {
    let panels = |(table, are_ratios): &(Table, bool)| {
        let mut rows = Rows::new(("value", "variable"), [table].into_iter());
        let mut extent = extent_of(table.iter());
        if *are_ratios {
            (rows.x, rows.behind) =
                (Axis { log: true, ..Axis::numbers("ratio") }, Mark::Upright(1.0));
        } else if extent.low.max(-extent.high) < NEAR_ZERO * (extent.high - extent.low) {
            extent.cover(0.0);
            rows.x = Axis::between("value", extent.padded(0.04));
        }
        match tables.len() {
            1 => rows.columns("", table),
            _ => vec![Rows { y_label: "", ..rows }.panel("", table)],
        }
    };
    let mut figure = figure("Posterior intervals", tables.iter().flat_map(panels).collect());
    if tables.len() > 1 {
        (figure.columns, figure.panel_size.0) = (1, 620.0);
    }
    figure.with_legend(keys(names, marker_swatch))
}

/// A box for each row and class, in a panel for each facet. `labels` name the values and the rows.
pub fn boxes(classes: &[String], labels: (&str, &str), facets: &[Facet<Table>]) -> Figure {
    let rows = Rows { boxed: true, ..Rows::new(labels, facets.iter().map(|facet| &facet.data)) };
    let panels = match facets {
        [only] => rows.columns(&only.title, &only.data),
        _ => facets.iter().map(|facet| rows.panel(&facet.title, &facet.data)).collect(),
    };
    figure("Coefficients by class", panels).with_legend(keys(classes, Swatch::Box))
}

/// A panel of ranges over the `observed` pairs of a value and a row's index: one set, or one a series.
/// `labels` name the values and the rows.
pub(super) fn over_data(
    title: &str,
    labels: (&str, &str),
    table: &Table,
    observed: &[Vec<(f64, usize)>],
) -> Panel {
    let (mut points, sets) = (Vec::new(), observed.len());
    for (series, own) in observed.iter().enumerate() {
        for &(value, row) in own {
            let jitter = (scatter(points.len()) - 0.5) * 0.7 / (sets + 1) as f64;
            points.push((value, slot_position(row, series, sets) + jitter));
        }
    }
    let (x, behind) = (Axis::numbers(labels.0), Mark::Dots(evenly(&points, MOST_POINTS), GREY));
    let rows = Rows { x, behind, ..Rows::new(labels, [table].into_iter()) };
    Panel { roomy: true, ..rows.panel(title, table) }
}

/// A model's expected log predictive density.
#[derive(Clone, Debug)]
pub struct Score {
    /// The model's name.
    pub name: String,
    /// The estimate.
    pub elpd: f64,
    /// Its standard error.
    pub se: f64,
    /// The standard error of its difference from the best model's.
    pub difference_se: f64,
}

/// Models from the best to the worst, each with the uncertainty of its score and of its deficit.
pub fn comparison(scores: &[Score]) -> Figure {
    let mut scores: Vec<&Score> = scores.iter().collect();
    scores.sort_by(|a, b| b.elpd.total_cmp(&a.elpd));
    let around = |centre: f64, se: f64| Spread {
        centre,
        inner: (centre - se, centre + se),
        outer: (centre - 2.0 * se, centre + 2.0 * se),
    };
    let row = |(place, score): (usize, &&Score)| {
        let deficit = (place > 0).then(|| around(score.elpd, score.difference_se));
        (score.name.clone(), vec![Some(around(score.elpd, score.se)), deficit])
    };
    let table: Table = scores.iter().enumerate().map(row).collect();
    let rows = Rows::new(("elpd_loo (higher is better)", "model"), [&table].into_iter());
    let behind = Mark::Upright(scores.first().map_or(f64::NAN, |best| best.elpd));
    let panel = Rows { behind, ..rows }.panel("", &table);
    let names = ["error of the score".to_owned(), "error of the gap to the best".to_owned()];
    figure("Leave-one-out comparison", vec![panel])
        .with_note("Lines span one and two standard errors. The dashed line is the best score.")
        .with_legend(keys(&names[..scores.len().min(2)], marker_swatch))
}
