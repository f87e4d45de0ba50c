//! What one panel shows, in the data's own units.

use crate::figure::Swatch;
use crate::palette::{Colour, GREY, Shape};

/// A position: `(x, y)`.
pub type Point = (f64, f64);

/// A centre within an inner and an outer interval, such as a median within 50% and 90%.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// The point estimate.
    pub centre: f64,
    /// The ends of the thick line, or of the box.
    pub inner: (f64, f64),
    /// The ends of the thin line.
    pub outer: (f64, f64),
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pen {
    pub colour: Colour,
    pub width: f64,
    pub dashed: bool,
}

impl Pen {
    pub const REFERENCE: Self = Self { colour: GREY, width: 1.0, dashed: true };

    pub fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dashed: false }
    }

    /// A curve's pen. Every second series is dashed, so that neighbours differ without colour.
    pub fn of_series(series: usize) -> Self {
        Self { colour: Colour::of_series(series), width: 1.8, dashed: series % 2 == 1 }
    }
}

/// Something drawn in a panel. A point that is not finite, or is off the axes, is left out.
#[derive(Clone, Debug)]
pub(crate) enum Mark {
    Line(Vec<Point>, Pen),
    /// A translucent polygon, which a terminal outlines only if `outlined`.
    Area {
        points: Vec<Point>,
        colour: Colour,
        outlined: bool,
    },
    /// Opaque rectangles, each given by two opposite corners.
    Bars(Vec<(Point, Point)>, Colour),
    /// The part of a surface that is above some height, as strips. A terminal fills it with `glyph`.
    Region {
        strips: Vec<(Point, Point)>,
        colour: Colour,
        glyph: char,
    },
    /// The heights of a surface, which regions draw.
    Heights(Vec<(Point, f64)>),
    /// A cell of a heat map, centred on a crossing of two categories.
    Cell {
        at: Point,
        fill: Colour,
        text: String,
        ink: Colour,
    },
    /// A cloud of small translucent points.
    Dots(Vec<Point>, Colour),
    Markers(Vec<Point>, Colour, Shape),
    /// A horizontal point range, or a box with whiskers.
    Range {
        y: f64,
        spread: Spread,
        series: usize,
        boxed: bool,
    },
    /// Short upright strokes along the foot of the panel.
    Rug(Vec<f64>, Colour),
    /// Shading behind the category at this `y`, which keeps its ranges together.
    Stripe(f64),
    /// A reference line across the panel at this `y`.
    Level(f64),
    /// A reference line up the panel at this `x`.
    Upright(f64),
}

/// What an axis measures.
#[derive(Clone, Debug)]
pub(crate) enum Scale {
    /// An end that is `None` follows the marks. A `whole` axis has ticks at integers only.
    Numbers { low: Option<f64>, high: Option<f64>, whole: bool },
    /// Category `i` is at `i`, counted from the top or the left, with room for `slots` ranges.
    Categories { labels: Vec<String>, slots: usize },
}

/// A labelled axis.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub label: String,
    pub scale: Scale,
    /// Whether numbers are placed by their logarithms.
    pub log: bool,
    /// Labelled places, in order, to mark a horizontal axis with in place of round numbers.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    fn of_numbers(label: &str, low: Option<f64>, high: Option<f64>, whole: bool) -> Self {
        Self {
            label: label.into(),
            scale: Scale::Numbers { low, high, whole },
            log: false,
            ticks: Vec::new(),
        }
    }

    pub fn numbers(label: &str) -> Self {
        Self::of_numbers(label, None, None, false)
    }

    pub fn integers(label: &str) -> Self {
        Self::of_numbers(label, None, None, true)
    }

    pub fn from_zero(label: &str) -> Self {
        Self::of_numbers(label, Some(0.0), None, false)
    }

    pub fn counts(label: &str) -> Self {
        Self::of_numbers(label, Some(0.0), None, true)
    }

    pub fn between(label: &str, (low, high): (f64, f64)) -> Self {
        Self::of_numbers(label, Some(low), Some(high), false)
    }

    pub fn categories(label: &str, labels: Vec<String>, slots: usize) -> Self {
        Self {
            label: label.into(),
            scale: Scale::Categories { labels, slots },
            log: false,
            ticks: Vec::new(),
        }
    }
}

/// Where the `slot`th of `slots` ranges lies in category `row`, leaving a gap between categories.
pub(crate) fn slot_position(row: usize, slot: usize, slots: usize) -> f64 {
    row as f64 + (slot as f64 - (slots as f64 - 1.0) / 2.0) / (slots as f64 + 1.0)
}

/// One pair of axes and its marks, which are drawn in order.
#[derive(Clone, Debug)]
pub(crate) struct Panel {
    pub title: String,
    pub x: Axis,
    pub y: Axis,
    pub marks: Vec<Mark>,
    /// A legend of its own, where the figure's would not do for every panel.
    pub keys: Vec<(String, Swatch)>,
    /// Whether a few rows of categories spread out to the height of other panels.
    pub roomy: bool,
}

impl Panel {
    pub fn new(title: &str, x: Axis, y: Axis, marks: Vec<Mark>) -> Self {
        Self { title: title.into(), x, y, marks, keys: Vec::new(), roomy: false }
    }

    /// The extents of the marks along `x` and `y`.
    pub fn extents(&self) -> (Extent, Extent) {
        let (mut xs, mut ys) = (Extent::EMPTY, Extent::EMPTY);
        let mut cover = |(x, y): Point| {
            xs.cover(if self.x.log && x <= 0.0 { f64::NAN } else { x });
            ys.cover(if self.y.log && y <= 0.0 { f64::NAN } else { y });
        };
        for mark in &self.marks {
            match mark {
                Mark::Line(points, _)
                | Mark::Area { points, .. }
                | Mark::Dots(points, _)
                | Mark::Markers(points, ..) => points.iter().copied().for_each(&mut cover),
                Mark::Bars(bars, _) | Mark::Region { strips: bars, .. } => {
                    bars.iter().flat_map(|&(a, b)| [a, b]).for_each(&mut cover)
                }
                Mark::Range { y, spread, .. } => {
                    [spread.outer.0, spread.centre, spread.outer.1]
                        .into_iter()
                        .for_each(|x| cover((x, *y)));
                }
                Mark::Level(y) => cover((f64::NAN, *y)),
                Mark::Upright(x) if self.x.log => cover((*x, f64::NAN)),
                Mark::Cell { .. }
                | Mark::Heights(_)
                | Mark::Rug(..)
                | Mark::Stripe(_)
                | Mark::Upright(_) => {}
            }
        }
        (xs, ys)
    }
}

/// The least and greatest of some finite numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extent {
    pub low: f64,
    pub high: f64,
}

impl Extent {
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut extent = Self::EMPTY;
        values.into_iter().for_each(|value| extent.cover(value));
        extent
    }

    pub fn cover(&mut self, value: f64) {
        if value.is_finite() {
            self.low = self.low.min(value);
            self.high = self.high.max(value);
        }
    }

    /// The ends, moved out by a share of their distance. They always differ.
    pub fn padded(self, share: f64) -> (f64, f64) {
        if self.low > self.high {
            return (0.0, 1.0);
        }
        let size = self.low.abs().max(self.high.abs());
        let width = self.high - self.low;
        let margin = match size {
            _ if width > size * 1e-14 && width > 1e-300 => width * share,
            ..1e-290 => 1.0,
            _ => size / 10.0,
        };
        ((self.low - margin).max(f64::MIN / 2.0), (self.high + margin).min(f64::MAX / 2.0))
    }
}
