//! A surface over two numbers, as filled contours.

use kuva::render::render_utils::compute_tick_step;

use super::{MOST_POINTS, evenly};
use crate::figure::Swatch;
use crate::palette::{Colour, WHITE};
use crate::panel::{Axis, Extent, Mark, Panel, Point};

/// The strips that the surface is cut into, which are enough for its contours to look smooth.
const STRIPS: usize = 240;

/// Heights on a grid of at least two points each way.
#[derive(Clone, Debug)]
pub struct Surface {
    /// The name of the vertical axis.
    pub upward: String,
    /// The grid's points across, in increasing order.
    pub xs: Vec<f64>,
    /// Its points upward, in increasing order.
    pub ys: Vec<f64>,
    /// `heights[x][y]`.
    pub heights: Vec<Vec<f64>>,
    /// Where there are observations.
    pub observed: Vec<Point>,
}

impl Surface {
    /// The stretches of each strip over which the surface is at least `level`.
    fn above(&self, level: f64) -> Vec<(Point, Point)> {
        let Self { xs, ys, heights, .. } = self;
        let (mut strips, step) = (Vec::new(), (ys[ys.len() - 1] - ys[0]) / STRIPS as f64);
        for strip in 0..STRIPS {
            let (low, high) = (ys[0] + step * strip as f64, ys[0] + step * (strip + 1) as f64);
            let upper = ys.partition_point(|&y| y < low.midpoint(high)).clamp(1, ys.len() - 1);
            let share = (low.midpoint(high) - ys[upper - 1]) / (ys[upper] - ys[upper - 1]);
            let excess = |x: usize| {
                (1.0 - share) * heights[x][upper - 1] + share * heights[x][upper] - level
            };
            let mut start = (excess(0) >= 0.0).then_some(xs[0]);
            for x in (1..xs.len()).filter(|&x| (excess(x) >= 0.0) != (excess(x - 1) >= 0.0)) {
                let share = excess(x - 1) / (excess(x - 1) - excess(x));
                let crossing =
                    xs[x - 1] + (xs[x] - xs[x - 1]) * if share.is_nan() { 0.5 } else { share };
                match start.take() {
                    Some(from) => strips.push(((from, low), (crossing, high))),
                    None => start = Some(crossing),
                }
            }
            strips.extend(start.map(|from| ((from, low), (xs[xs.len() - 1], high))));
        }
        strips
    }

    pub(super) fn panel(&self, title: &str, across: &str, response: &str) -> Panel {
        let (low, high) = Extent::of(self.heights.iter().flatten().copied()).padded(0.0);
        let step = compute_tick_step(low, high, 10);
        let first = (low / step).floor();
        let count = ((high / step).ceil() - first).clamp(1.0, 16.0) as u32;
        let (mut marks, mut keys) = (Vec::new(), Vec::new());
        let edge = |band: u32| (first + f64::from(band)) * step;
        let shown = |band| mixwell_text::round_significant(edge(band), 12) + 0.0;
        for band in 0..count {
            let colour = Colour::of_height(f64::from(band) / f64::from(count - 1).max(1.0));
            let glyph = char::from_digit(band, 16).unwrap_or('#');
            marks.push(Mark::Region { strips: self.above(edge(band)), colour, glyph });
            keys.push((
                format!("{} to {}", shown(band), shown(band + 1)),
                Swatch::Region(colour, glyph),
            ));
        }
        let column = |(&x, heights): (&f64, &Vec<f64>)| {
            Vec::from_iter(self.ys.iter().zip(heights).map(|(&y, &height)| ((x, y), height)))
        };
        marks.push(Mark::Heights(self.xs.iter().zip(&self.heights).flat_map(column).collect()));
        marks.push(Mark::Dots(evenly(&self.observed, MOST_POINTS / 4), WHITE));
        let axis =
            |name, points: &[f64]| Axis::between(name, (points[0], points[points.len() - 1]));
        let title = if title.is_empty() { response.into() } else { format!("{response}: {title}") };
        Panel {
            keys,
            ..Panel::new(&title, axis(across, &self.xs), axis(&self.upward, &self.ys), marks)
        }
    }
}
