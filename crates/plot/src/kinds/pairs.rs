//! Scatter plots of every pair of variables, with divergences marked.

use super::{MOST_POINTS, histogram, keys, under};
use crate::figure::{Figure, Swatch};
use crate::palette::{ALARM, Colour, Shape};
use crate::panel::{Axis, Extent, Mark, Panel, Pen, Point};
use crate::spacing::spaced;

const BINS: usize = 30;
const MOST_IN_FIGURE: usize = 16_000;
const MOST_DIVERGENCES: usize = 300;

/// One series' draws of every variable.
#[derive(Clone, Debug)]
pub struct Cloud {
    /// The draws of each variable, all of one length.
    pub columns: Vec<Vec<f64>>,
    /// The indices of the draws that diverged.
    pub divergent: Vec<usize>,
}

/// A triangle of scatter plots, under each variable's histogram if `margins` are wanted.
pub fn pairs(names: &[String], variables: &[String], clouds: &[Cloud], margins: bool) -> Figure {
    let count = variables.len();
    let range = |variable: usize| {
        Extent::of(clouds.iter().flat_map(|cloud| &cloud.columns[variable]).copied()).padded(0.04)
    };
    let axis = |variable: usize| Axis::between(&variables[variable], range(variable));
    let scatters = (count * count.saturating_sub(1) / 2).max(1);
    let most = (MOST_IN_FIGURE / scatters).clamp(300, MOST_POINTS).div_ceil(clouds.len().max(1));
    let scatter = |across: usize, up: usize| {
        let (mut marks, mut alarms) = (Vec::new(), Vec::new());
        for (series, Cloud { columns, divergent }) in clouds.iter().enumerate() {
            let point = |draw: usize| (columns[across][draw], columns[up][draw]);
            let points = spaced(columns[up].len(), most).map(point).collect();
            marks.push(Mark::Dots(points, Colour::of_series(series)));
            let points = spaced(divergent.len(), MOST_DIVERGENCES).map(|at| point(divergent[at]));
            alarms.push(Mark::Markers(points.collect(), ALARM, Shape::Cross));
        }
        marks.append(&mut alarms);
        Panel::new("", axis(across), axis(up), marks)
    };
    let margin = |variable: usize| {
        let marks = clouds.iter().enumerate().flat_map(|(series, cloud)| {
            let (steps, colour) =
                (steps(&cloud.columns[variable], range(variable)), Colour::of_series(series));
            let area = Mark::Area { points: under(&steps), colour, outlined: false };
            [area, Mark::Line(steps, Pen::solid(colour, 1.2))]
        });
        Panel::new("", axis(variable), Axis::from_zero("share of draws"), marks.collect())
    };
    let side = if margins { count } else { count.saturating_sub(1) };
    let cell = |index: usize| match (index / side + count - side, index % side) {
        (row, column) if row == column => margins.then(|| margin(row)),
        (row, column) => (column < row).then(|| scatter(column, row)),
    };
    let (panels, columns) = ((0..side * side).map(cell).collect(), side.max(1));
    let panel_size = match side {
        1 => (520.0, 420.0),
        2 | 3 => (300.0, 240.0),
        _ => (240.0, 200.0),
    };
    let figure = Figure { panels, columns, panel_size, ..Figure::grid("Pairs", Vec::new()) };
    let divergences: usize = clouds.iter().map(|cloud| cloud.divergent.len()).sum();
    let alarm = (format!("divergence ({divergences})"), Swatch::Marker(ALARM, Shape::Cross));
    let thinned = clouds.iter().flat_map(|cloud| &cloud.columns).any(|draws| draws.len() > most);
    figure
        .with_note(if thinned { "The points are an evenly spaced share of the draws." } else { "" })
        .with_legend(keys(names, |series| Swatch::Marker(Colour::of_series(series), Shape::Circle)))
        .with_legend((divergences > 0).then_some(alarm))
}

/// The outline of a histogram.
fn steps(draws: &[f64], range: (f64, f64)) -> Vec<Point> {
    let edge = |bin: usize| range.0 + (range.1 - range.0) * bin as f64 / BINS as f64;
    let shares = histogram(draws, range, BINS).into_iter().map(|n| n / draws.len().max(1) as f64);
    shares
        .enumerate()
        .flat_map(|(bin, share)| [(edge(bin), share), (edge(bin + 1), share)])
        .collect()
}
