//! What a model expects as one predictor varies, over the data.

use std::mem::discriminant;

use super::{
    Facet, MOST_POINTS, Surface, Table, curve_swatch, evenly, keys, marker_swatch, ranges,
    share_scales,
};
use crate::figure::Figure;
use crate::palette::{Colour, GREY};
use crate::panel::{Axis, Mark, Panel, Pen, Point};

/// A curve between two others: `(x, centre, (low, high))` in order of `x`.
pub type Band = Vec<(f64, f64, (f64, f64))>;

/// One predictor's effect.
#[derive(Clone, Debug)]
pub struct Effect {
    /// The predictor's name.
    pub predictor: String,
    /// Places along it with their labels, as for dates. With none, it is marked with round numbers.
    pub ticks: Vec<(f64, String)>,
    /// The name of what is predicted.
    pub response: String,
    /// The names of the series.
    pub names: Vec<String>,
    /// The predictions and the data.
    pub course: Course,
}

/// Predictions across the values of a predictor.
#[derive(Clone, Debug)]
pub enum Course {
    /// Along a number.
    Curves {
        /// A curve and its band for each series.
        bands: Vec<Band>,
        /// The observations: one cloud in grey, or a cloud for each series in its colour.
        observed: Vec<Vec<Point>>,
    },
    /// The share that survives, along time.
    Survival {
        /// A curve and its band for each series.
        bands: Vec<Band>,
        /// The data's steps: one line in grey, or a line for each series in its colour.
        observed: Vec<Vec<Point>>,
    },
    /// Over two numbers.
    Surface(Surface),
    /// At each level of a factor.
    Levels {
        /// A range for each level and series.
        table: Table,
        /// Each observation, with the index of its level: all together, or those of each series.
        observed: Vec<Vec<(f64, usize)>>,
    },
}

/// Curves with their bands, ranges or surfaces, over the data.
pub fn effect(facets: &[Facet<Effect>]) -> Figure {
    let panel = |Facet { title, data }: &Facet<Effect>| {
        let Effect { predictor, ticks, response, names, course } = data;
        let (x, lines) =
            (Axis { ticks: ticks.clone(), ..Axis::numbers(predictor) }, keys(names, curve_swatch));
        match course {
            Course::Curves { bands, observed } => {
                let marks = curves(bands, observed);
                Panel { keys: lines, ..Panel::new(title, x, Axis::numbers(response), marks) }
            }
            Course::Survival { bands, observed } => {
                let steps = observed.iter().enumerate().map(|(series, steps)| {
                    let colour = if observed.len() > 1 { Colour::of_series(series) } else { GREY };
                    Mark::Line(steps.clone(), Pen::solid(colour, 0.7))
                });
                let marks = steps.chain(curves(bands, &[])).collect();
                Panel {
                    keys: lines,
                    ..Panel::new(title, x, Axis::between(response, (-0.02, 1.02)), marks)
                }
            }
            Course::Levels { table, observed } => Panel {
                keys: keys(names, marker_swatch),
                ..ranges::over_data(title, (response, predictor), table, observed)
            },
            Course::Surface(surface) => surface.panel(title, predictor, response),
        }
    };
    let mut panels: Vec<Panel> = facets.iter().map(panel).collect();
    // Panels of one predictor are there to be compared.
    let is_alike = |a: &Facet<Effect>, b: &Facet<Effect>| {
        a.data.predictor == b.data.predictor
            && discriminant(&a.data.course) == discriminant(&b.data.course)
    };
    let mut start = 0;
    for alike in facets.chunk_by(is_alike) {
        share_scales(&mut panels[start..][..alike.len()]);
        start += alike.len();
    }
    let names = |panel: &Panel| Vec::from_iter(panel.keys.iter().map(|key| key.0.clone()));
    let mut legend = Vec::new();
    if panels.windows(2).all(|pair| names(&pair[0]) == names(&pair[1])) {
        panels.iter_mut().rev().for_each(|panel| legend = std::mem::take(&mut panel.keys));
    }
    let size = if panels.len() > 1 { (440.0, 290.0) } else { (620.0, 380.0) };
    Figure::abreast("Effects", panels, size).with_legend(legend)
}

fn curves(bands: &[Band], observed: &[Vec<Point>]) -> Vec<Mark> {
    let mut marks = Vec::new();
    for (series, points) in observed.iter().enumerate() {
        let colour = if observed.len() > 1 { Colour::of_series(series) } else { GREY };
        marks.push(Mark::Dots(evenly(points, MOST_POINTS.div_ceil(observed.len())), colour));
    }
    for (series, band) in bands.iter().enumerate() {
        let lower = band.iter().map(|&(x, _, (low, _))| (x, low));
        let points = lower.chain(band.iter().rev().map(|&(x, _, (_, high))| (x, high))).collect();
        marks.push(Mark::Area {
            points,
            colour: Colour::of_series(series),
            outlined: bands.len() == 1,
        });
        let centre = band.iter().map(|&(x, centre, _)| (x, centre)).collect();
        marks.push(Mark::Line(centre, Pen::of_series(series)));
    }
    marks
}
