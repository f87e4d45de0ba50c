//! What a model expects as one predictor varies, over the data.

use super::{Facet, MOST_POINTS, Table, curve_swatch, evenly, keys, ranges};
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
    /// The name of what is predicted.
    pub response: String,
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
        /// The observations: one cloud in grey, or, if the curves are probabilities of
        /// classes, a cloud for each in its colour, just below zero.
        observed: Vec<Vec<Point>>,
    },
    /// At each level of a factor.
    Levels {
        /// A range for each level and series.
        table: Table,
        /// Each observation, with the index of its level.
        observed: Vec<(f64, usize)>,
    },
}

/// Curves with their bands, or ranges, over the data.
pub fn effect(names: &[String], facets: &[Facet<Effect>]) -> Figure {
    let panel = |Facet { title, data }: &Facet<Effect>| {
        let Effect { predictor, response, course } = data;
        match course {
            Course::Curves { bands, observed } => {
                // Probabilities keep their whole scale, with room for the classes' strips.
                let y = if observed.len() > 1 {
                    Axis::between(response, (-0.16, 1.03))
                } else {
                    Axis::numbers(response)
                };
                let x = Axis::numbers(predictor);
                Panel::new(title, x, y, curves(bands, observed))
            }
            Course::Levels { table, observed } => {
                ranges::over_data(title, (response, predictor), table, observed)
            }
        }
    };
    let panels: Vec<Panel> = facets.iter().map(panel).collect();
    let size = if panels.len() > 1 { (440.0, 290.0) } else { (620.0, 380.0) };
    Figure::abreast("Effects", panels, size).with_legend(keys(names, curve_swatch))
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
