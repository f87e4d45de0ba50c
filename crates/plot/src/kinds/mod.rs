//! The kinds of picture, each a function from plain arrays to a [`Figure`](crate::Figure).
//!
//! A *series* is whatever the colours tell apart: chains, runs or classes. Each function takes
//! the series' names for the legend, and its data refer to them by index.

mod chains;
mod checks;
mod densities;
mod effects;
mod pairs;
mod predictions;
mod ranges;
mod surface;
mod xy;

pub use chains::{Ranks, Trace, autocorrelation, rank, trace};
pub use checks::{
    Residuals, Rootogram, Statistic, residuals, rootogram, statistics, statistics_by_group,
};
pub use densities::{Curve, Marginal, density, distributions};
pub use effects::{Band, Course, Effect, effect};
pub use pairs::{Cloud, pairs};
pub use predictions::{
    Confusion, Frequencies, Replicates, calibration, confusion, predictive_curves,
    predictive_density, predictive_frequencies,
};
pub use ranges::{Score, Table, boxes, comparison, forest};
pub use surface::Surface;
pub use xy::{Join, xy};

use crate::figure::Swatch;
use crate::palette::{Colour, DISTINCT, Shape};
use crate::panel::{Extent, Panel, Pen, Point, Scale};
use crate::spacing::spaced;

/// The most points in a panel.
const MOST_POINTS: usize = 2_000;

/// What one panel shows, under its title.
#[derive(Clone, Debug)]
pub struct Facet<T> {
    /// Usually a variable's name.
    pub title: String,
    /// The panel's data.
    pub data: T,
}

/// A legend's entries. One series needs none, and too many would repeat their colours.
fn keys(names: &[String], swatch: impl Fn(usize) -> Swatch) -> Vec<(String, Swatch)> {
    let shown = if (2..=DISTINCT).contains(&names.len()) { names } else { &[] };
    shown.iter().enumerate().map(|(series, name)| (name.clone(), swatch(series))).collect()
}

fn solid_swatch(series: usize) -> Swatch {
    Swatch::Line(Pen::solid(Colour::of_series(series), 2.0))
}

fn curve_swatch(series: usize) -> Swatch {
    Swatch::Line(Pen::of_series(series))
}

fn marker_swatch(series: usize) -> Swatch {
    Swatch::Marker(Colour::of_series(series), Shape::of_series(series))
}

/// Gives the panels the same ends on each axis that would follow its own marks.
fn share_scales(panels: &mut [Panel]) {
    let (xs, ys): (Vec<_>, Vec<_>) = panels.iter().map(Panel::extents).unzip();
    let whole =
        |each: Vec<Extent>| Extent::of(each.iter().flat_map(|it| [it.low, it.high])).padded(0.04);
    let ends = [whole(xs), whole(ys)];
    for panel in panels {
        for (axis, ends) in [&mut panel.x, &mut panel.y].into_iter().zip(ends) {
            if let Scale::Numbers { low, high, .. } = &mut axis.scale {
                (*low, *high) = (low.or(Some(ends.0)), high.or(Some(ends.1)));
            }
        }
    }
}

/// At most `most` of the points, evenly spaced.
fn evenly(points: &[Point], most: usize) -> Vec<Point> {
    spaced(points.len(), most).map(|index| points[index]).collect()
}

/// The polygon between a curve and the horizontal axis.
fn under(curve: &[Point]) -> Vec<Point> {
    let feet = [curve.last(), curve.first()].into_iter().flatten().map(|&(x, _)| (x, 0.0));
    curve.iter().copied().chain(feet).collect()
}

/// How many of the values fall in each of `bins` equal parts of `(low, high)`.
fn histogram(values: &[f64], (low, high): (f64, f64), bins: usize) -> Vec<f64> {
    let mut counts = vec![0.0; bins];
    for value in values.iter().filter(|value| (low..=high).contains(*value)) {
        counts[(((value - low) / (high - low) * bins as f64) as usize).min(bins - 1)] += 1.0;
    }
    counts
}
