//! Draws each kind of mark.

use kuva::render::render::TextAnchor;

use super::axes::Plane;
use super::canvas::Canvas;
use super::{CELL, TEXT_SIZE};
use crate::palette::{Colour, INK, Shape};
use crate::panel::{Mark, Pen, Point, Spread};
use crate::spacing::thin;

const AREA_OPACITY: f64 = 0.2;
const STRIPE_OPACITY: f64 = 0.05;
const RUG_HEIGHT: f64 = 8.0;
const BOX_HALF_HEIGHT: f64 = 3.6;

pub(super) fn draw(canvas: &mut Canvas, plane: &Plane, mark: &Mark) {
    let placed = |points: &[Point]| -> Vec<Point> {
        points.iter().filter_map(|&point| plane.place(point)).collect()
    };
    let is_number = |point: &&Point| !point.0.is_nan() && !point.1.is_nan();
    let ((left, top), (right, bottom)) = plane.corners();
    match mark {
        Mark::Line(points, pen) => {
            let unbroken = points.split(|&point| plane.place(point).is_none());
            let (lone, joined): (Vec<_>, Vec<_>) =
                unbroken.map(|run| thin(&placed(run), 1.0)).partition(|run| run.len() < 2);
            canvas.lines(joined, *pen);
            if lone.iter().any(|run| !run.is_empty()) {
                canvas.dots(&lone.concat(), pen.colour);
            }
        }
        Mark::Area { points, colour, outlined } => {
            let points: Vec<Point> =
                points.iter().filter(is_number).map(|&point| plane.nearest(point)).collect();
            if !canvas.is_terminal() {
                canvas.polygons([points], *colour, Some(AREA_OPACITY));
            } else if *outlined {
                canvas.lines([points], Pen { dashed: true, ..Pen::solid(*colour, 1.0) });
            }
        }
        Mark::Bars(bars, colour) => {
            let bars = bars.iter().filter(|(a, b)| is_number(&a) && is_number(&b));
            let bars: Vec<_> = bars.map(|&(a, b)| (plane.nearest(a), plane.nearest(b))).collect();
            canvas.bars(&bars, *colour);
        }
        Mark::Region { strips, colour, glyph } => {
            let strips =
                Vec::from_iter(strips.iter().map(|&(a, b)| (plane.nearest(a), plane.nearest(b))));
            if !canvas.is_terminal() {
                return canvas.bars(&strips, *colour);
            }
            // A strip fills the characters whose middles it covers.
            for ((from, low), (to, high)) in strips {
                let [first, end] = [from, to].map(|x| (x / CELL.0).round());
                let text = glyph.to_string().repeat((end - first) as usize);
                for line in (high / CELL.1).round() as usize..(low / CELL.1).round() as usize {
                    let at = (first * CELL.0, (line as f64 + 0.5) * CELL.1);
                    canvas.text(&text, at, TEXT_SIZE, TextAnchor::Start, *colour);
                }
            }
        }
        Mark::Heights(_) => {}
        Mark::Cell { at: (x, y), fill, text, ink } => {
            let (a, b) = (plane.nearest((x - 0.5, y - 0.5)), plane.nearest((x + 0.5, y + 0.5)));
            if !canvas.is_terminal() {
                canvas.bars(&[((a.0 + 1.0, a.1), (b.0, b.1 - 1.0))], *fill);
            }
            let sizes = [TEXT_SIZE, 10, 8];
            if let Some(size) =
                sizes.into_iter().find(|&size| canvas.measure(text, size) < b.0 - a.0)
            {
                canvas.text(text, plane.nearest((*x, *y)), size, TextAnchor::Middle, *ink);
            }
        }
        Mark::Dots(points, colour) => canvas.dots(&placed(points), *colour),
        Mark::Markers(points, colour, shape) => canvas.markers(&placed(points), *colour, *shape),
        &Mark::Range { y, spread, series, boxed } => range(canvas, plane, y, spread, series, boxed),
        Mark::Rug(xs, colour) => {
            let mut xs: Vec<f64> =
                xs.iter().filter_map(|&x| Some(plane.across(x)?.round())).collect();
            xs.sort_by(f64::total_cmp);
            xs.dedup();
            if canvas.is_terminal() {
                let feet: Vec<Point> = xs.iter().map(|&x| (x, bottom)).collect();
                canvas.markers(&feet, *colour, Shape::Cross);
            } else {
                let strokes = xs.iter().map(|&x| [(x, bottom), (x, bottom - RUG_HEIGHT)]);
                canvas.lines(strokes, Pen::solid(*colour, 1.2));
            }
        }
        Mark::Stripe(y) => {
            if let (Some(a), Some(b), false) =
                (plane.up(y - 0.5), plane.up(y + 0.5), canvas.is_terminal())
            {
                canvas.polygons(
                    [[(left, a), (right, a), (right, b), (left, b)]],
                    INK,
                    Some(STRIPE_OPACITY),
                );
            }
        }
        &Mark::Level(y) => {
            canvas.lines(plane.up(y).map(|y| [(left, y), (right, y)]), Pen::REFERENCE)
        }
        &Mark::Upright(x) => {
            canvas.lines(plane.across(x).map(|x| [(x, top), (x, bottom)]), Pen::REFERENCE);
        }
    }
}

fn range(canvas: &mut Canvas, plane: &Plane, y: f64, spread: Spread, series: usize, boxed: bool) {
    let Some(centre) = plane.place((spread.centre, y)) else { return };
    let end = |x: f64| if x.is_nan() { centre } else { plane.nearest((x, y)) };
    let (colour, y) = (Colour::of_series(series), centre.1);
    let (low, high) = (end(spread.inner.0), end(spread.inner.1).0);
    canvas.rule(end(spread.outer.0), end(spread.outer.1), Pen::solid(colour, 1.2));
    if boxed && !canvas.is_terminal() {
        let (top, bottom) = (y - BOX_HALF_HEIGHT, y + BOX_HALF_HEIGHT);
        canvas.bars(&[((low.0, top), (high, bottom))], colour);
        canvas.lines([[(centre.0, top), (centre.0, bottom)]], Pen::solid(INK, 1.4));
    } else {
        canvas.heavy_rule(low, high, colour);
        canvas.markers(&[centre], colour, Shape::of_series(series));
    }
}
