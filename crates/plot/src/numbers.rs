//! The numbers that a figure draws, so that it can be drawn again elsewhere.

use crate::figure::{Figure, Swatch};
use crate::palette::Colour;
use crate::panel::{Axis, Mark, Point, Scale};

/// One point, range, bar or cell of a figure. A number that it lacks is NaN.
#[derive(Clone, Debug)]
pub struct Datum<'a> {
    /// Its panel, from 1.
    pub panel: usize,
    /// That panel's title.
    pub title: &'a str,
    /// The names of the horizontal and the vertical axis.
    pub axes: [&'a str; 2],
    /// Its name in the legend, if it has one.
    pub series: &'a str,
    /// `line`, `band`, `area`, `point`, `range`, `bar`, `cell`, `height` or `rug`.
    pub mark: &'static str,
    /// Which mark of the panel it belongs to, from 1.
    pub group: usize,
    /// Where it is. Categories count from 0.
    pub at: Point,
    /// Its category on each axis that has them.
    pub categories: [&'a str; 2],
    /// The ends of its band, of its range, or of its bar's base.
    pub outer: (f64, f64),
    /// The ends of its range's thick part.
    pub inner: (f64, f64),
    /// A cell's count, or a surface's height.
    pub value: f64,
}

const NONE: (f64, f64) = (f64::NAN, f64::NAN);

fn colour(swatch: Swatch) -> Colour {
    match swatch {
        Swatch::Line(pen) => pen.colour,
        Swatch::Area(colour) | Swatch::Marker(colour, _) | Swatch::Region(colour, _) => colour,
        Swatch::Box(series) => Colour::of_series(series),
    }
}

fn category(axis: &Axis, at: f64) -> &str {
    match &axis.scale {
        Scale::Categories { labels, .. } => {
            labels.get(at.round() as usize).map_or("", String::as_str)
        }
        Scale::Numbers { .. } => "",
    }
}

impl Figure {
    /// Everything that is drawn, but for reference lines.
    pub fn numbers(&self) -> Vec<Datum<'_>> {
        let mut all = Vec::new();
        for (number, panel) in (1..).zip(self.panels.iter().flatten()) {
            for (group, mark) in (1..).zip(&panel.marks) {
                let datum = |mark, ink: Option<Colour>, at: Point| {
                    let key = panel
                        .keys
                        .iter()
                        .chain(&self.legend)
                        .find(|key| Some(colour(key.1)) == ink);
                    Datum {
                        panel: number,
                        title: &panel.title,
                        axes: [&panel.x.label, &panel.y.label],
                        series: key.map_or("", |key| &key.0),
                        mark,
                        group,
                        at,
                        categories: [category(&panel.x, at.0), category(&panel.y, at.1)],
                        outer: NONE,
                        inner: NONE,
                        value: f64::NAN,
                    }
                };
                let each = |mark, points: &[Point], ink| {
                    let drawn = points.iter().filter(|point| !point.0.is_nan());
                    Vec::from_iter(drawn.map(|&at| datum(mark, Some(ink), at)))
                };
                all.extend(match mark {
                    Mark::Line(points, pen) => each("line", points, pen.colour),
                    Mark::Dots(points, ink) | Mark::Markers(points, ink, _) => {
                        each("point", points, *ink)
                    }
                    Mark::Area { points, colour, .. } => {
                        let sides = points.iter().zip(points.iter().rev()).take(points.len() / 2);
                        let band = |(low, high): (&Point, &Point)| {
                            let at = (low.0, f64::NAN);
                            (low.0 == high.0).then(|| Datum {
                                outer: (low.1, high.1),
                                ..datum("band", Some(*colour), at)
                            })
                        };
                        sides
                            .map(band)
                            .collect::<Option<_>>()
                            .unwrap_or_else(|| each("area", points, *colour))
                    }
                    Mark::Bars(bars, ink) => {
                        let bar = |&(a, b): &(Point, Point)| match panel.y.scale {
                            Scale::Categories { .. } => {
                                datum("bar", Some(*ink), (b.0, a.1.midpoint(b.1)))
                            }
                            _ => Datum {
                                outer: (a.0, b.0),
                                value: b.1 - a.1,
                                ..datum("bar", Some(*ink), (a.0.midpoint(b.0), b.1))
                            },
                        };
                        bars.iter().map(bar).collect()
                    }
                    Mark::Range { y, spread, series, .. } => {
                        let own = datum(
                            "range",
                            Some(Colour::of_series(*series)),
                            (spread.centre, y.round().abs()),
                        );
                        vec![Datum { outer: spread.outer, inner: spread.inner, ..own }]
                    }
                    Mark::Cell { at, text, .. } => {
                        vec![Datum {
                            value: text.parse().unwrap_or(f64::NAN),
                            ..datum("cell", None, *at)
                        }]
                    }
                    Mark::Heights(heights) => heights
                        .iter()
                        .map(|&(at, value)| Datum { value, ..datum("height", None, at) })
                        .collect(),
                    Mark::Rug(xs, ink) => {
                        xs.iter().map(|&x| datum("rug", Some(*ink), (x, f64::NAN))).collect()
                    }
                    Mark::Region { .. } | Mark::Stripe(_) | Mark::Level(_) | Mark::Upright(_) => {
                        continue;
                    }
                });
            }
        }
        all
    }
}
