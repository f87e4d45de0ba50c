//! Text and shapes in units of the layout, each drawn the way that suits the medium.

use std::collections::HashSet;

use kuva::render::color::Color;
use kuva::render::layout::{ComputedLayout, Layout};
use kuva::render::render::{PathData, Primitive, Scene, TextAnchor};

use super::{CELL, Medium, path};
use crate::palette::{Colour, INK, Shape};
use crate::panel::{Pen, Point};

/// A terminal's text has one size, at which `kuva` keeps each label on its own row.
pub(super) const TERMINAL_SIZE: u32 = 13;
/// Text is measured in the first of these, and the others are no wider.
const FONTS: &str = "DejaVu Sans, Arial, sans-serif";
const MARKER_RADIUS: f64 = 3.6;

/// Translucent dots darken each other only across paths, so an SVG deals them among several.
const DOT_LAYERS: usize = 6;

/// A scene being drawn for one medium.
pub(super) struct Canvas {
    pub scene: Scene,
    medium: Medium,
}

/// `text` without the characters that XML forbids or that a terminal would obey.
pub(super) fn printable(text: &str) -> String {
    let shown = |character: char| match character {
        _ if character.is_whitespace() => ' ',
        '\u{fffe}' | '\u{ffff}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    text.chars().map(shown).collect()
}

/// Stops `kuva` from typesetting what lies between two dollar signs.
pub(super) fn literal(text: &str) -> String {
    text.replace('$', r"\$")
}

fn paint(colour: Colour) -> Color {
    Color::Rgb(colour.0, colour.1, colour.2)
}

impl Canvas {
    pub fn new(medium: Medium) -> Self {
        let mut scene = Scene::new(0.0, 0.0);
        scene.text_color = Some(INK.hex());
        scene.font_family = Some(FONTS.into());
        let mut canvas = Self { scene, medium };
        canvas.open_group(None, Some(r#"stroke-linejoin="round""#.into()));
        canvas
    }

    /// An empty canvas for the same medium.
    pub fn blank(&self) -> Self {
        Self::new(self.medium)
    }

    pub fn finish(mut self, width: f64, height: f64) -> Scene {
        self.close_group();
        Scene { width, height, ..self.scene }
    }

    pub fn is_terminal(&self) -> bool {
        matches!(self.medium, Medium::Terminal { .. })
    }

    pub fn open_group(&mut self, origin: Option<Point>, extra_attrs: Option<String>) {
        let transform = origin.map(|(x, y)| format!("translate({x},{y})"));
        self.scene.add(Primitive::GroupStart { transform, title: None, extra_attrs });
    }

    pub fn close_group(&mut self) {
        self.scene.add(Primitive::GroupEnd);
    }

    /// The width of `text`.
    pub fn measure(&self, text: &str, size: u32) -> f64 {
        if self.is_terminal() {
            return text.chars().count() as f64 * CELL.0;
        }
        // `kuva` tells its font's metrics only as the width of an axis's labels, which it never
        // lets fall below two ems. Two em dashes take up exactly that.
        let axis = Layout::new((0.0, 1.0), (0.0, 1.0)).with_y_categories(vec![format!("——{text}")]);
        ComputedLayout::from_layout(&axis.with_tick_size(size)).y_tick_label_px
            - f64::from(2 * size)
    }

    /// `text` made printable and at most `width` wide. It loses its middle, since labels such
    /// as `b[long name,class]` tend to differ at their ends.
    pub fn shorten(&self, text: &str, size: u32, width: f64) -> String {
        let mut shown = printable(text);
        let characters: Vec<char> = shown.chars().collect();
        let mut kept = characters.len();
        loop {
            let needed = self.measure(&shown, size);
            if needed <= width || kept <= 1 {
                return shown;
            }
            kept = ((kept as f64 * width / needed) as usize).clamp(1, kept - 1);
            let (head, tail) = (&characters[..kept.div_ceil(2)], characters.len() - kept / 2);
            shown = head.iter().chain(&['…']).chain(&characters[tail..]).collect();
        }
    }

    /// Text whose middle is at the height of `at`.
    pub fn text(&mut self, text: &str, at: Point, size: u32, anchor: TextAnchor, ink: Colour) {
        let size = if self.is_terminal() { TERMINAL_SIZE } else { size };
        self.add_text(text, (at.0, at.1 + f64::from(size) * 0.36), size, anchor, None, ink);
    }

    /// Centred text that reads upwards.
    pub fn upright_text(&mut self, text: &str, at: Point, size: u32) {
        self.add_text(text, at, size, TextAnchor::Middle, Some(-90.0), INK);
    }

    fn add_text(
        &mut self,
        text: &str,
        (x, y): Point,
        size: u32,
        anchor: TextAnchor,
        rotate: Option<f64>,
        ink: Colour,
    ) {
        if !text.is_empty() {
            let (content, color) = (literal(text), (ink != INK).then(|| paint(ink)));
            let (x, y) = (x.floor(), y.round());
            self.scene.add(Primitive::Text {
                x,
                y,
                content,
                size,
                anchor,
                rotate,
                bold: false,
                color,
            });
        }
    }

    fn add_path(
        &mut self,
        d: String,
        pen: Option<Pen>,
        fill: Option<Colour>,
        opacity: Option<f64>,
    ) {
        if !d.is_empty() {
            self.scene.add(Primitive::Path(Box::new(PathData {
                d,
                fill: fill.map(paint),
                stroke: pen.map_or(Color::None, |pen| paint(pen.colour)),
                stroke_width: pen.map_or(0.0, |pen| pen.width),
                opacity,
                stroke_dasharray: None,
            })));
        }
    }

    /// Several polylines in one pen.
    pub fn lines<L: AsRef<[Point]>>(&mut self, lines: impl IntoIterator<Item = L>, pen: Pen) {
        let mut data = String::new();
        let pattern = if self.is_terminal() { (3.0, 9.0) } else { (6.0, 4.0) };
        for line in lines {
            if pen.dashed {
                path::dashes(line.as_ref(), pattern)
                    .iter()
                    .for_each(|dash| path::write(&mut data, dash));
            } else {
                path::write(&mut data, line.as_ref());
            }
        }
        self.add_path(data, Some(pen), None, None);
    }

    /// A level line, which a terminal draws in box characters if it is solid.
    pub fn rule(&mut self, (x1, y1): Point, (x2, y2): Point, pen: Pen) {
        if self.is_terminal() && !pen.dashed {
            let (stroke, stroke_width) = (paint(pen.colour), pen.width);
            let stroke_dasharray = None;
            self.scene.add(Primitive::Line {
                x1,
                y1,
                x2,
                y2,
                stroke,
                stroke_width,
                stroke_dasharray,
            });
        } else {
            self.lines([[(x1, y1), (x2, y2)]], pen);
        }
    }

    /// A thick level line.
    pub fn heavy_rule(&mut self, (x, y): Point, end: f64, colour: Colour) {
        if self.is_terminal() {
            let (width, height, fill) = (end - x, 0.0, paint(colour));
            let (stroke, stroke_width, opacity) = Default::default();
            self.scene.add(Primitive::Rect {
                x,
                y,
                width,
                height,
                fill,
                stroke,
                stroke_width,
                opacity,
            });
        } else {
            self.bars(&[((x, y - 1.8), (end, y + 1.8))], colour);
        }
    }

    /// Filled polygons.
    pub fn polygons<P: AsRef<[Point]>>(
        &mut self,
        polygons: impl IntoIterator<Item = P>,
        fill: Colour,
        opacity: Option<f64>,
    ) {
        let mut data = String::new();
        for polygon in polygons.into_iter().filter(|polygon| polygon.as_ref().len() > 2) {
            path::write(&mut data, polygon.as_ref());
            data.push('Z');
        }
        self.add_path(data, None, Some(fill), opacity);
    }

    /// Filled rectangles, each given by two opposite corners.
    pub fn bars(&mut self, bars: &[(Point, Point)], fill: Colour) {
        self.polygons(bars.iter().map(|&(a, b)| [a, (b.0, a.1), b, (a.0, b.1)]), fill, None);
    }

    pub fn markers(&mut self, points: &[Point], colour: Colour, shape: Shape) {
        if self.is_terminal() {
            for &at in points {
                self.text(shape.glyph(), at, TERMINAL_SIZE, TextAnchor::Start, colour);
            }
            return;
        }
        let corners: &[Point] = match shape {
            Shape::Circle => return self.circles(points, MARKER_RADIUS, colour, None),
            Shape::Triangle => &[(0.0, -1.3), (1.2, 0.9), (-1.2, 0.9)],
            Shape::Square => &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
            Shape::Diamond => &[(0.0, -1.3), (1.2, 0.0), (0.0, 1.3), (-1.2, 0.0)],
            Shape::Cross => &[(-0.8, -0.8), (0.8, 0.8), (0.0, 0.0), (-0.8, 0.8), (0.8, -0.8)],
        };
        let outlines = points.iter().map(|&(x, y)| -> Vec<Point> {
            corners
                .iter()
                .map(|(dx, dy)| (x + dx * MARKER_RADIUS, y + dy * MARKER_RADIUS))
                .collect()
        });
        match shape {
            Shape::Cross => self.lines(outlines, Pen::solid(colour, 1.5)),
            _ => self.polygons(outlines, colour, None),
        }
    }

    /// A cloud of points. Those that would be hidden by another are left out.
    pub fn dots(&mut self, points: &[Point], colour: Colour) {
        let mut taken = HashSet::new();
        let mut points = points.to_vec();
        points.retain(|&(x, y)| taken.insert((x as i32, y as i32)));
        let (radius, opacity) = match points.len() {
            ..100 => (2.6, 0.8),
            100..400 => (2.1, 0.6),
            _ => (1.7, 0.35),
        };
        let pen = Pen::solid(colour, 2.0 * radius);
        match self.medium {
            Medium::Png => self.circles(&points, radius, colour, Some(opacity)),
            Medium::Terminal { .. } => self.lines(points.iter().map(|&point| [point; 2]), pen),
            Medium::Svg => {
                // A round-capped stroke of no length is a sixth of the size of a `<circle>`.
                let style = format!(r#"stroke-linecap="round" stroke-opacity="{opacity}""#);
                self.open_group(None, Some(style));
                for layer in 0..DOT_LAYERS {
                    let mut data = String::new();
                    for &point in points.iter().skip(layer).step_by(DOT_LAYERS) {
                        path::write(&mut data, &[point]);
                        data.push_str("h0");
                    }
                    self.add_path(data, Some(pen), None, None);
                }
                self.close_group();
            }
        }
    }

    fn circles(&mut self, points: &[Point], r: f64, colour: Colour, fill_opacity: Option<f64>) {
        for &(cx, cy) in points {
            let (fill, stroke, stroke_width) = (paint(colour), None, None);
            self.scene.add(Primitive::Circle {
                cx,
                cy,
                r,
                fill,
                fill_opacity,
                stroke,
                stroke_width,
            });
        }
    }
}
