//! Scatter plots of every pair of variables, with divergences marked.

use super::{evenly, histogram, keys, under};
use crate::figure::{Figure, Swatch};
use crate::palette::{ALARM, Colour, Shape};
use crate::panel::{Axis, Extent, Mark, Panel, Pen, Point};

const BINS: usize = 30;
/// The most points in a whole figure, and in one panel of it.
const MOST_POINTS: (usize, usize) = (16_000, 2_000);
const MOST_DIVERGENCES: usize = 300;

/// One series' draws of every variable.
#[derive(Clone, Debug)]
pub struct Cloud {
    /// The draws of each variable, all of one length.
    pub columns: Vec<Vec<f64>>,
    /// The indices of the draws that diverged.
    pub divergent: Vec<usize>,
}

/// A triangle of scatter plots under the variables' histograms; for two, the scatter plot alone.
pub fn pairs(names: &[String], variables: &[String], clouds: &[Cloud]) -> Figure {
    let count = variables.len();
    let range = |variable: usize| {
        Extent::of(clouds.iter().flat_map(|cloud| &cloud.columns[variable]).copied()).padded(0.04)
    };
    let axis = |variable: usize| Axis::between(&variables[variable], range(variable));
    let scatters = (count * count.saturating_sub(1) / 2).max(1);
    let most = (MOST_POINTS.0 / scatters).clamp(300, MOST_POINTS.1).div_ceil(clouds.len().max(1));
    let scatter = |across: usize, up: usize| {
        let (mut marks, mut alarms) = (Vec::new(), Vec::new());
        for (series, Cloud { columns, divergent }) in clouds.iter().enumerate() {
            let point = |draw: usize| (columns[across][draw], columns[up][draw]);
            let points = evenly((0..columns[up].len()).map(point), most);
            marks.push(Mark::Dots(points, Colour::of_series(series)));
            let points = evenly(divergent.iter().copied().map(point), MOST_DIVERGENCES);
            alarms.push(Mark::Markers(points, ALARM, Shape::Cross));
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
    let figure = if count == 2 {
        Figure::abreast("Pairs", vec![scatter(0, 1)], (520.0, 420.0))
    } else {
        let cell = |index: usize| match (index / count, index % count) {
            (row, column) if row == column => Some(margin(row)),
            (row, column) => (column < row).then(|| scatter(column, row)),
        };
        let (panels, columns) = ((0..count * count).map(cell).collect(), count.max(1));
        let panel_size = if count > 3 { (240.0, 200.0) } else { (300.0, 240.0) };
        Figure { panels, columns, panel_size, ..Figure::grid("Pairs", Vec::new()) }
    };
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
