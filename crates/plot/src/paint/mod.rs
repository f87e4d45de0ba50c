//! Lays a figure out for one medium, as a scene that `kuva` can write.

mod axes;
mod canvas;
mod marks;
mod path;

use kuva::render::render::{Scene, TextAnchor};
use kuva::render::render_utils::wrap_text;

use crate::figure::{Figure, Swatch};
use crate::palette::{Colour, INK, Shape};
use crate::panel::{Panel, Pen};
use axes::Frame;
use canvas::Canvas;

/// The width and height of a terminal's character, in units of the layout.
pub(crate) const CELL: (f64, f64) = (8.0, 16.0);
/// The height of a line of text, which is also a terminal's.
const LINE: f64 = CELL.1;
const TITLE_SIZE: u32 = 15;
const TEXT_SIZE: u32 = 12;
const TICK_SIZE: u32 = 11;
const CAPTION_INK: Colour = Colour(0x55, 0x55, 0x55);
const SWATCH_WIDTH: f64 = 24.0;
const LONGEST_KEY: f64 = 280.0;
const SMALLEST_PANEL: (f64, f64) = (170.0, 110.0);
/// The fewest characters across which a terminal's panel can be read.
const NARROWEST_PANEL: usize = 38;

/// Where a figure will be shown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Medium {
    Svg,
    Png,
    Terminal { columns: usize },
}

/// The whole figure.
pub(crate) fn figure(figure: &Figure, medium: Medium) -> Scene {
    let mut canvas = Canvas::new(medium);
    let mut panels: Vec<Option<&Panel>> = figure.panels.iter().map(Option::as_ref).collect();
    let (mut columns, mut size, mut margin) = (figure.columns, figure.panel_size, 8.0);
    let fixed = figure.size.filter(|_| !canvas.is_terminal());
    if let Some((width, _)) = fixed {
        let room = (((width - 2.0 * margin) / SMALLEST_PANEL.0) as usize).max(1);
        if room < columns && panels.iter().all(Option::is_some) {
            columns = room;
        }
        size.0 = ((width - 2.0 * margin) / columns as f64).max(SMALLEST_PANEL.0);
    }
    let mut width = columns as f64 * size.0 + 2.0 * margin;
    if let Medium::Terminal { columns: characters } = medium {
        let tabular = panels.iter().flatten().any(|panel| axes::has_named_rows(panel));
        let room = (characters / if tabular { 70 } else { NARROWEST_PANEL }).max(1);
        if room < columns {
            columns = room;
            panels.retain(Option::is_some);
        }
        let rows = if panels.len() == 1 { 20.0 } else { 12.0 };
        size = ((characters / columns) as f64 * CELL.0, rows * LINE);
        (width, margin) = (characters as f64 * CELL.0, 0.0);
    }
    let mut top = heading(&mut canvas, figure, margin * 2.0, width - margin * 4.0);
    if let Some((_, height)) = fixed {
        size.1 = ((height - top - margin) / panels.len().div_ceil(columns).max(1) as f64)
            .max(SMALLEST_PANEL.1);
    }
    let frame = |panel| Frame::new(&canvas, panel, size, fixed.is_some());
    let frames: Vec<Option<Frame>> = panels.iter().map(|panel| panel.map(frame)).collect();
    // One left margin for all keeps the panels' axes in line.
    let left = frames.iter().flatten().map(Frame::left_margin).fold(0.0, f64::max);
    for row in frames.chunks(columns) {
        for (column, frame) in row.iter().enumerate() {
            if let Some(frame) = frame {
                frame.draw(&mut canvas, (margin + column as f64 * size.0, top), left);
            }
        }
        top += row.iter().flatten().map(Frame::height).fold(0.0, f64::max);
    }
    canvas
        .finish((width * 100.0).round() / 100.0, ((top + margin).max(LINE) * 100.0).round() / 100.0)
}

/// Each panel with nothing around it, and all with their axes in line.
pub(crate) fn lone_panels(figure: &Figure, size: (f64, f64)) -> Vec<Scene> {
    let blank = || Canvas::new(Medium::Svg);
    let frames: Vec<Frame> = figure
        .panels
        .iter()
        .flatten()
        .map(|panel| Frame::new(&blank(), panel, size, false))
        .collect();
    let left = frames.iter().map(Frame::left_margin).fold(0.0, f64::max);
    let draw = |frame: &Frame| {
        let mut canvas = blank();
        frame.draw(&mut canvas, (0.0, 0.0), left);
        canvas.finish(size.0, frame.height())
    };
    frames.iter().map(draw).collect()
}

/// One entry of a legend with nothing around it.
pub(crate) fn lone_key((name, swatch): &(String, Swatch)) -> Scene {
    let mut canvas = Canvas::new(Medium::Svg);
    let name = canvas.shorten(name, TEXT_SIZE, LONGEST_KEY);
    key(&mut canvas, &name, *swatch, (1.0, 10.0));
    let width = key_width(&canvas, &name);
    canvas.finish(width.ceil(), 20.0)
}

/// Draws the title, caption and legend, and returns where they end.
fn heading(canvas: &mut Canvas, figure: &Figure, left: f64, width: f64) -> f64 {
    let gap = if canvas.is_terminal() { 0.0 } else { 5.0 };
    let mut top = 2.0 * gap;
    if !figure.title.is_empty() {
        let title = canvas.shorten(&figure.title, TITLE_SIZE, width);
        canvas.text(&title, (left, top + LINE / 2.0), TITLE_SIZE, TextAnchor::Start, INK);
        top += LINE + gap;
    }
    if !figure.caption.is_empty() {
        let caption = canvas::printable(&figure.caption);
        let mean_width = canvas.measure(&caption, TICK_SIZE) / caption.chars().count() as f64;
        let slack = if canvas.is_terminal() { 1.0 } else { 0.94 };
        for line in wrap_text(&caption, (slack * width / mean_width) as usize) {
            let line = canvas.shorten(&line, TICK_SIZE, width);
            canvas.text(&line, (left, top + LINE / 2.0), TICK_SIZE, TextAnchor::Start, CAPTION_INK);
            top += LINE;
        }
        top += gap;
    }
    let lines = legend(canvas, &figure.legend, (left, top), width);
    if lines > 0.0 { top + lines + gap } else { top }
}

/// Draws the entries of a legend in as many lines as they need, and returns their height.
fn legend(
    canvas: &mut Canvas,
    keys: &[(String, Swatch)],
    (left, top): (f64, f64),
    width: f64,
) -> f64 {
    let (mut used, mut down) = (0.0, 0.0);
    for (name, swatch) in keys {
        let name = canvas.shorten(name, TEXT_SIZE, LONGEST_KEY.min(width - 2.0 * SWATCH_WIDTH));
        let needed = key_width(canvas, &name);
        if used > 0.0 && used + needed > width {
            (used, down) = (0.0, down + LINE);
        }
        key(canvas, &name, *swatch, (left + used, top + down + LINE / 2.0));
        used += needed;
    }
    if used > 0.0 { down + LINE } else { 0.0 }
}

fn key_width(canvas: &Canvas, name: &str) -> f64 {
    SWATCH_WIDTH + canvas.measure(name, TEXT_SIZE) + 3.0 * CELL.0
}

fn key(canvas: &mut Canvas, name: &str, swatch: Swatch, (x, y): (f64, f64)) {
    let (start, end) = ((x, y), (x + SWATCH_WIDTH - 1.0, y));
    match swatch {
        Swatch::Box(series) => {
            let colour = Colour::of_series(series);
            let marker = Swatch::Marker(colour, Shape::of_series(series));
            return key(
                canvas,
                name,
                if canvas.is_terminal() { marker } else { Swatch::Area(colour) },
                start,
            );
        }
        Swatch::Region(colour, glyph) if canvas.is_terminal() => {
            canvas.text(&glyph.to_string().repeat(3), start, TEXT_SIZE, TextAnchor::Start, colour);
        }
        Swatch::Line(pen) => canvas.rule(start, end, pen),
        Swatch::Area(colour) | Swatch::Region(colour, _) => {
            canvas.bars(&[((x, y - 5.0), (end.0, y + 5.0))], colour)
        }
        Swatch::Marker(colour, shape) => {
            if canvas.is_terminal() {
                canvas.rule(start, end, Pen::solid(colour, 1.0));
            }
            canvas.markers(&[(x + SWATCH_WIDTH / 2.0, y)], colour, shape);
        }
    }
    canvas.text(name, (x + SWATCH_WIDTH + CELL.0, y), TEXT_SIZE, TextAnchor::Start, INK);
}
