//! The kinds of picture, each a function from plain arrays to a [`Figure`](crate::Figure).
//!
//! A *series* is whatever the colours tell apart: chains, runs or classes. Each function takes
//! the series' names for the legend, and its data refer to them by index.

mod chains;
mod densities;
mod pairs;
mod predictions;
mod ranges;
mod xy;

pub use chains::{Ranks, Trace, autocorrelation, rank, trace};
pub use densities::{Curve, Marginal, density, distributions};
pub use pairs::{Cloud, pairs};
pub use predictions::{
    Band, Confusion, Effect, Frequencies, Replicates, calibration, confusion, effect,
    predictive_density, predictive_frequencies,
};
pub use ranges::{Score, Table, boxes, comparison, forest, levels};
pub use xy::{Join, xy};

use crate::figure::Swatch;
use crate::palette::{Colour, DISTINCT, Shape};
use crate::panel::{Pen, Point};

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

/// At most `most` of the points, evenly spaced.
fn evenly(points: impl ExactSizeIterator<Item = Point>, most: usize) -> Vec<Point> {
    let stride = points.len().div_ceil(most).max(1);
    points.step_by(stride).collect()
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
