//! A model's predictions against the data.

use super::{Band, Facet, keys, marker_swatch};
use crate::figure::{Figure, Swatch};
use crate::kde::Kde;
use crate::palette::{Colour, GREY, INK, Shape, WHITE};
use crate::panel::{Axis, Extent, Mark, Panel, Pen, Point, Spread};

const CHECK: &str = "Posterior predictive check";

/// Observations, and data sets of the same size that a model simulated.
#[derive(Clone, Debug)]
pub struct Replicates<T> {
    /// What was observed.
    pub response: String,
    /// The observations.
    pub observed: T,
    /// The simulated data sets.
    pub simulated: Vec<T>,
}

/// The density of the observations over those of simulated data sets.
pub fn predictive_density(facets: &[Facet<Replicates<Kde>>]) -> Figure {
    let curves = |Facet { title, data }: &Facet<Replicates<Kde>>| {
        // The middle of the simulated ranges, so that one wild data set cannot set the scale.
        let middle = |end: fn(&Kde) -> f64| {
            let mut ends: Vec<f64> = data.simulated.iter().map(end).collect();
            ends.sort_by(f64::total_cmp);
            ends.get(ends.len() / 2).copied().unwrap_or(f64::NAN)
        };
        let (low, high) = data.observed.bulk();
        let ends = [low, high, middle(|kde| kde.bulk().0), middle(|kde| kde.bulk().1)];
        let window = Extent::of(ends).padded(0.05);
        let simulated = data.simulated.iter().map(|kde| kde.curve(window)).collect();
        let (response, observed) = (data.response.clone(), data.observed.curve(window));
        Facet { title: title.clone(), data: Replicates { response, observed, simulated } }
    };
    predictive_curves("density", &facets.iter().map(curves).collect::<Vec<_>>())
}

/// A curve made from the observations, over the same made from simulated data sets.
/// `height` names what the curves measure.
pub fn predictive_curves(height: &str, facets: &[Facet<Replicates<Vec<Point>>>]) -> Figure {
    let (faint, bold) = (Pen::solid(Colour::of_series(0).tint(0.4), 0.7), Pen::solid(INK, 2.0));
    let panel = |Facet { title, data }: &Facet<Replicates<Vec<Point>>>| {
        let simulated = data.simulated.iter().map(|curve| Mark::Line(curve.clone(), faint));
        let marks = simulated.chain([Mark::Line(data.observed.clone(), bold)]).collect();
        Panel::new(title, Axis::numbers(&data.response), Axis::from_zero(height), marks)
    };
    let swatch = Swatch::Line(Pen { width: 2.0, ..faint });
    Figure::grid(CHECK, facets.iter().map(panel).collect())
        .with_note("If the model fits, the data look like one more of its simulations.")
        .with_legend([("observed".into(), Swatch::Line(bold)), ("simulated".into(), swatch)])
}

/// How often each outcome was observed, and how often a model simulates it.
#[derive(Clone, Debug)]
pub struct Frequencies {
    /// What was observed.
    pub response: String,
    /// Each outcome's name, its observed count, and the spread of its simulated counts.
    pub outcomes: Vec<(String, f64, Spread)>,
}

/// A bar for each outcome's observed count, under the range of its simulated counts.
pub fn predictive_frequencies(facets: &[Facet<Frequencies>]) -> Figure {
    let fill = GREY.tint(0.4);
    let panel = |Facet { title, data }: &Facet<Frequencies>| {
        let rows = data.outcomes.iter().enumerate().map(|(row, outcome)| (row as f64, outcome));
        let bars = rows.clone().map(|(y, outcome)| ((0.0, y - 0.38), (outcome.1, y + 0.38)));
        // The ranges cover the bars in a terminal, so each bar's end is marked over them.
        let ends = Mark::Markers(
            rows.clone().map(|(y, outcome)| (outcome.1, y)).collect(),
            INK,
            Shape::Diamond,
        );
        let ranges = rows.map(|(y, o)| Mark::Range { y, spread: o.2, series: 0, boxed: false });
        let marks =
            [Mark::Bars(bars.collect(), fill)].into_iter().chain(ranges).chain([ends]).collect();
        let names = data.outcomes.iter().map(|outcome| outcome.0.clone()).collect();
        Panel::new(title, Axis::counts("rows"), Axis::categories(&data.response, names, 1), marks)
    };
    let width = if facets.len() > 1 { 420.0 } else { 620.0 };
    Figure::abreast(CHECK, facets.iter().map(panel).collect(), (width, 300.0)).with_legend([
        ("observed".into(), Swatch::Marker(INK, Shape::Diamond)),
        ("simulated".into(), marker_swatch(0)),
    ])
}

/// Observed against predicted shares, which a calibrated model keeps near the diagonal.
/// `labels` name the predicted and the observed axis.
pub fn calibration(names: &[String], labels: (&str, &str), facets: &[Facet<Vec<Band>>]) -> Figure {
    let panel = |facet: &Facet<Vec<Band>>| {
        let mut marks = vec![Mark::Line(vec![(0.0, 0.0), (1.0, 1.0)], Pen::REFERENCE)];
        for (series, band) in facet.data.iter().enumerate() {
            let colour = Colour::of_series(series);
            let whisker = |&(x, _, (low, high))| [(x, low), (x, high), (f64::NAN, f64::NAN)];
            let whiskers = band.iter().flat_map(whisker).collect();
            let points: Vec<Point> = band.iter().map(|&(x, y, _)| (x, y)).collect();
            marks.push(Mark::Line(whiskers, Pen::solid(colour.tint(0.6), 1.0)));
            marks.push(Mark::Line(points.clone(), Pen::solid(colour, 1.4)));
            marks.push(Mark::Markers(points, colour, Shape::of_series(series)));
        }
        let axis = |label| Axis::between(label, (-0.03, 1.03));
        Panel::new(&facet.title, axis(labels.0), axis(labels.1), marks)
    };
    Figure::abreast("Calibration", facets.iter().map(panel).collect(), (440.0, 380.0))
        .with_note("A calibrated model follows the diagonal.")
        .with_legend(keys(names, marker_swatch))
}

/// Counts of rows by their observed and predicted class.
#[derive(Clone, Debug)]
pub struct Confusion {
    /// The classes' names.
    pub classes: Vec<String>,
    /// `counts[observed][predicted]`.
    pub counts: Vec<Vec<f64>>,
}

/// Confusion matrices, with each cell shaded by its share of the observed class.
pub fn confusion(facets: &[Facet<Confusion>]) -> Figure {
    let panel = |Facet { title, data }: &Facet<Confusion>| {
        let mut marks = Vec::new();
        for (observed, counts) in data.counts.iter().enumerate() {
            let total: f64 = counts.iter().sum();
            marks.extend(counts.iter().enumerate().map(|(predicted, &count)| {
                let share = if count > 0.0 { 0.12 + 0.88 * count / total } else { 0.03 };
                Mark::Cell {
                    at: (predicted as f64, observed as f64),
                    fill: Colour::of_series(0).tint(share),
                    text: count.to_string(),
                    ink: if share > 0.8 { WHITE } else { INK },
                }
            }));
        }
        let axis = |label| Axis::categories(label, data.classes.clone(), 1);
        Panel::new(title, axis("predicted class"), axis("observed class"), marks)
    };
    let classes = facets.iter().map(|facet| facet.data.classes.len()).max().unwrap_or(0);
    let width = (200.0 + 28.0 * classes as f64).max(400.0);
    Figure::abreast("Confusion matrix", facets.iter().map(panel).collect(), (width, 300.0))
        .with_note("Counts of rows, shaded by their share of the observed class.")
}
