//! Plain series of points.

use super::{keys, solid_swatch};
use crate::figure::Figure;
use crate::palette::Colour;
use crate::panel::{Axis, Mark, Panel, Pen, Point};

/// Whether a series' points are joined up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    /// A line through the points, in order.
    Lines,
    /// The points alone.
    Points,
}

/// Several series on one pair of axes, which `labels` name.
pub fn xy(names: &[String], labels: (&str, &str), series: Vec<Vec<Point>>, join: Join) -> Figure {
    let marks = series.into_iter().enumerate().map(|(index, points)| match join {
        Join::Lines => Mark::Line(points, Pen::solid(Colour::of_series(index), 1.0)),
        Join::Points => Mark::Dots(points, Colour::of_series(index)),
    });
    let panel = Panel::new("", Axis::numbers(labels.0), Axis::numbers(labels.1), marks.collect());
    Figure::grid("", vec![panel]).with_legend(keys(names, solid_swatch))
}
