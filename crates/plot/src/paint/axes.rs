//! Fits a panel's margins to its labels, and has `kuva` draw its axes.

use std::sync::Arc;

use kuva::render::axis::add_axes_and_grid;
use kuva::render::layout::{ComputedLayout, Layout, TickFormat};
use kuva::render::render::TextAnchor;
use kuva::render::render_utils::{compute_tick_step, generate_ticks_with_step};
use mixwell_text::{round_significant, shortest};

use super::canvas::{Canvas, TERMINAL_SIZE, literal};
use super::{CELL, LINE, TEXT_SIZE, TICK_SIZE, legend, marks};
use crate::palette::{GREY, GRID, INK};
use crate::panel::{Extent, Panel, Pen, Point, Scale};

/// The share of a panel's width that the names of its rows may take.
const NAME_SHARE: f64 = 0.42;
const RIGHT_MARGIN: f64 = 16.0;
const KEYS_INDENT: f64 = 40.0;
const WIDEST_ROW: f64 = 90.0;

/// Whether the panel needs room for the names of its rows.
pub(super) fn has_named_rows(panel: &Panel) -> bool {
    matches!(&panel.y.scale, Scale::Categories { labels, .. } if labels.iter().any(|label| label.len() > 3))
}

/// An axis as `kuva` is given it: the data divided by `unit`, which keeps its range near 1.
struct Ruler {
    range: (f64, f64),
    unit: f64,
    step: f64,
    /// From the lowest tick to the highest.
    labels: Vec<String>,
    own: Option<OwnTicks>,
}

/// `kuva` has ticks only at even steps, so any other axis is a stretch between two of them, with its own.
struct OwnTicks {
    /// Its ends, or their logarithms.
    ends: (f64, f64),
    log: bool,
    ticks: Vec<f64>,
}

impl Ruler {
    /// The densest series of round numbers whose labels have room.
    fn logarithmic(extent: Extent, length: f64, room: impl Fn(&str) -> f64) -> Self {
        let ends = Extent::of([extent.low.ln(), extent.high.ln()]).padded(0.04);
        let (low, high) = (ends.0.exp().max(1e-300), ends.1.exp().min(1e300));
        let label = |tick: &f64| shortest(round_significant(*tick, 10), 1e-4..1e6);
        let series = |leading: &[f64], stride: i32| {
            let powers =
                (low.log10().floor() as i32..=high.log10() as i32).filter(|it| it % stride == 0);
            Vec::from_iter(
                powers.flat_map(|power| leading.iter().map(move |it| it * 10f64.powi(power))),
            )
        };
        let even = |count| generate_ticks_with_step(low, high, compute_tick_step(low, high, count));
        let mut choices =
            if high < 4.0 * low { vec![even(6), even(4), even(2)] } else { Vec::new() };
        choices.extend(
            [
                &[1.0, 1.5, 2.0, 3.0, 5.0, 7.0][..],
                &[1.0, 2.0, 3.0, 5.0],
                &[1.0, 2.0, 5.0],
                &[1.0, 3.0],
            ]
            .map(|it| series(it, 1)),
        );
        choices.extend([1, 2, 3, 5, 10, 30, 100, 300].map(|stride| series(&[1.0], stride)));
        choices.iter_mut().for_each(|ticks| ticks.retain(|tick| (low..=high).contains(tick)));
        let has_room = |pair: &[f64]| {
            length * (pair[1] / pair[0]).ln() / (ends.1 - ends.0)
                >= room(&label(&pair[1])).max(room(&label(&pair[0])))
        };
        let fits =
            |ticks: &Vec<f64>| (1..=10).contains(&ticks.len()) && ticks.windows(2).all(has_room);
        let ticks = choices.into_iter().find(fits).unwrap_or_default();
        let labels = ticks.iter().map(label).collect();
        Self {
            range: (0.25, 0.75),
            unit: 1.0,
            step: 1.0,
            labels,
            own: Some(OwnTicks { ends, log: true, ticks }),
        }
    }

    /// Those of `marks` whose labels have room.
    fn marked(
        ends: (f64, f64),
        marks: &[(f64, String)],
        length: f64,
        room: impl Fn(&str) -> f64,
    ) -> Self {
        let (mut ticks, mut labels, mut free_from) = (Vec::new(), Vec::new(), -2.0 * CELL.0);
        for (tick, label) in marks {
            let (middle, half) = (length * (tick - ends.0) / (ends.1 - ends.0), room(label) / 2.0);
            if middle - half >= free_from && middle + half <= length + RIGHT_MARGIN {
                ticks.push(*tick);
                labels.push(label.clone());
                free_from = middle + half;
            }
        }
        Self {
            range: (0.25, 0.75),
            unit: 1.0,
            step: 1.0,
            labels,
            own: Some(OwnTicks { ends, log: false, ticks }),
        }
    }

    /// A value in the units that `kuva` is given.
    fn scaled(&self, value: f64) -> f64 {
        match self.own {
            Some(OwnTicks { ends, log, .. }) => {
                let place = if log { value.clamp(0.0, f64::INFINITY).ln() } else { value };
                0.25 + 0.5 * (place - ends.0) / (ends.1 - ends.0)
            }
            None => value / self.unit,
        }
    }

    fn own_ticks(&self) -> impl Iterator<Item = (f64, &String)> {
        self.own.iter().flat_map(|own| own.ticks.iter().copied()).zip(&self.labels)
    }

    /// A `unit` of -1 runs the categories down the page.
    fn categories(mut labels: Vec<String>, unit: f64) -> Self {
        let end = labels.len().max(1) as f64 - 0.5;
        if unit < 0.0 {
            labels.reverse();
        }
        Self {
            range: if unit < 0.0 { (-end, 0.5) } else { (-0.5, end) },
            unit,
            step: 1.0,
            labels,
            own: None,
        }
    }

    /// As many ticks as `length` has room for, when each label takes `room`, but at least two.
    fn numbers(
        (low, high): (f64, f64),
        whole: bool,
        length: f64,
        room: impl Fn(&str) -> f64,
    ) -> Self {
        let power = (high - low).log10().floor() as i32;
        let unit = 10f64.powi(power);
        let range = (low / unit, high / unit);
        let with_ticks = |count: usize| {
            let step = match compute_tick_step(range.0, range.1, count) {
                step if whole && step * unit < 2.0 => 1.0 / unit,
                step if whole && step * unit < 5.0 => 2.0 / unit,
                step => step,
            };
            let ticks = generate_ticks_with_step(range.0, range.1, step);
            Self { range, unit, step, labels: tick_labels(&ticks, step, power), own: None }
        };
        let mut best = with_ticks(6);
        for count in (1..6).rev() {
            let widest = best.labels.iter().map(|label| room(label)).fold(0.0, f64::max);
            if widest <= length * best.step / (range.1 - range.0) {
                break;
            }
            best = Some(with_ticks(count)).filter(|fewer| fewer.labels.len() > 1).unwrap_or(best);
        }
        best
    }

    fn format(&self) -> TickFormat {
        let (first, step) = ((self.range.0 / self.step - 1e-9).ceil(), self.step);
        let labels: Vec<String> = self.labels.iter().map(|label| literal(label)).collect();
        TickFormat::Custom(Arc::new(move |tick| {
            labels.get((tick / step - first).round() as usize).cloned().unwrap_or_default()
        }))
    }

    fn widest(&self, canvas: &Canvas) -> f64 {
        self.labels.iter().map(|label| canvas.measure(label, TICK_SIZE)).fold(0.0, f64::max)
    }

    fn contains(&self, value: f64) -> bool {
        (self.range.0 - 1e-9..=self.range.1 + 1e-9).contains(&self.scaled(value))
    }

    fn clamp(&self, value: f64) -> f64 {
        self.scaled(value).clamp(self.range.0, self.range.1)
    }
}

/// Labels for ticks in units of `10^power`, all to the digits that tell neighbours apart.
fn tick_labels(ticks: &[f64], step: f64, power: i32) -> Vec<String> {
    let is_whole = |value: f64| (value - value.round()).abs() < 1e-6 && value > 0.5;
    let last_digit = power - (-1..4).find(|&shift| is_whole(step * 10f64.powi(shift))).unwrap_or(4);
    let largest = ticks.iter().fold(step, |largest, tick| largest.max(tick.abs()));
    let first_digit = power + (largest.log10() + 1e-9).floor() as i32;
    let label = |&tick: &f64| {
        if tick.abs() < step / 2.0 {
            "0".to_owned()
        } else if (first_digit >= 6 && last_digit >= 4) || first_digit <= -4 {
            let decimals = (first_digit - last_digit).max(0) as usize;
            format!("{:.decimals$}e{first_digit}", tick * 10f64.powi(power - first_digit))
        } else {
            format!("{:.*}", (-last_digit).max(0) as usize, tick * 10f64.powi(power))
        }
    };
    ticks.iter().map(label).collect()
}

fn limits(low: Option<f64>, high: Option<f64>, mut extent: Extent) -> (f64, f64) {
    low.into_iter().chain(high).for_each(|end| extent.cover(end));
    let padded = extent.padded(0.04);
    let ends = (low.unwrap_or(padded.0), high.unwrap_or(padded.1));
    if ends.0 < ends.1 && (ends.1 - ends.0).is_finite() { ends } else { padded }
}

/// A panel whose height and vertical axis are settled.
pub(super) struct Frame<'a> {
    panel: &'a Panel,
    x_extent: Extent,
    y: Ruler,
    /// The categories along `x`: their names if those fit, or else their numbers.
    x_names: Vec<String>,
    size: (f64, f64),
    /// Above, left of and below the axes.
    margins: (f64, f64, f64),
    /// The height of its own legend, which stands below it.
    keys: f64,
}

impl<'a> Frame<'a> {
    /// Rows of categories take the height that they need, unless it is `fixed`.
    pub fn new(
        canvas: &Canvas,
        panel: &'a Panel,
        (width, mut height): (f64, f64),
        fixed: bool,
    ) -> Self {
        let keys = legend(&mut canvas.blank(), &panel.keys, (0.0, 0.0), width - KEYS_INDENT);
        height = if fixed { (height - keys).max(5.0 * LINE) } else { height };
        let terminal = canvas.is_terminal();
        let (top, bottom) = match (terminal, panel.title.is_empty()) {
            (true, _) => (2.0 * LINE, 3.0 * LINE),
            (false, untitled) => (if untitled { 10.0 } else { 26.0 }, 42.0),
        };
        // A terminal names the vertical axis above it.
        let beside = if terminal {
            3.0 * CELL.0
        } else if panel.y.label.is_empty() {
            14.0
        } else {
            32.0
        };
        let (x_extent, y_extent) = panel.extents();
        let mut x_names = Vec::new();
        let y = match &panel.y.scale {
            _ if panel.y.log => Ruler::logarithmic(y_extent, height - top - bottom, |_| 1.3 * LINE),
            &Scale::Numbers { low, high, whole } => {
                let ends = limits(low, high, y_extent);
                Ruler::numbers(ends, whole, height - top - bottom, |_| 1.6 * LINE)
            }
            Scale::Categories { labels, slots } => {
                let shorten = |label: &String| canvas.shorten(label, TICK_SIZE, width * NAME_SHARE);
                let mut ruler = Ruler::categories(labels.iter().map(shorten).collect(), -1.0);
                let count = labels.len().max(1) as f64;
                let mut pitch = match (terminal, *slots) {
                    (true, 1) => LINE,
                    (true, slots) => (slots + 1) as f64 * LINE,
                    (false, 1) => (120.0 / count).clamp(18.0, 30.0).round(),
                    (false, slots) => (slots + 1) as f64 * 9.0,
                };
                if let Scale::Categories { labels, .. } = &panel.x.scale {
                    let cell = (width - ruler.widest(canvas) - beside - RIGHT_MARGIN) / count;
                    x_names = labels.iter().map(shorten).collect();
                    if x_names.iter().any(|name| canvas.measure(name, TICK_SIZE) + CELL.0 > cell) {
                        let numbered =
                            x_names.iter().zip(1..).map(|(name, n)| format!("{name} ({n})"));
                        ruler = Ruler::categories(numbered.collect(), -1.0);
                        x_names = (1..=labels.len()).map(|number| number.to_string()).collect();
                    }
                    pitch = if terminal { pitch } else { cell.clamp(18.0, 64.0).round() };
                }
                if panel.roomy && !terminal {
                    pitch = pitch.max(((height - top - bottom) / count).min(WIDEST_ROW).floor());
                }
                if fixed {
                    pitch = ((height - top - bottom) / count).max(f64::from(TICK_SIZE));
                }
                height = top + count * pitch + bottom;
                ruler
            }
        };
        let left = (y.widest(canvas) + beside).ceil();
        Self {
            panel,
            x_extent,
            y,
            x_names,
            size: (width, height),
            margins: (top, left, bottom),
            keys,
        }
    }

    pub fn height(&self) -> f64 {
        self.size.1 + self.keys
    }

    pub fn left_margin(&self) -> f64 {
        self.margins.1
    }

    /// Draws the panel with its top left corner at `origin`, and its axes `left` from there.
    pub fn draw(&self, canvas: &mut Canvas, origin: Point, left: f64) {
        let length = self.size.0 - left - RIGHT_MARGIN;
        let mut x = match self.panel.x.scale {
            Scale::Categories { .. } => Ruler::categories(self.x_names.clone(), 1.0),
            Scale::Numbers { low, high, whole } => {
                let room = |label: &str| canvas.measure(label, TICK_SIZE) + 2.0 * CELL.0;
                match self.panel.x.log {
                    true => Ruler::logarithmic(self.x_extent, length, room),
                    false if self.panel.x.ticks.is_empty() => {
                        Ruler::numbers(limits(low, high, self.x_extent), whole, length, room)
                    }
                    false => Ruler::marked(
                        limits(low, high, self.x_extent),
                        &self.panel.x.ticks,
                        length,
                        room,
                    ),
                }
            }
        };
        self.drop_crowded_labels(canvas, &mut x, left, length);
        let (layout, computed) = self.layout(canvas, &x, left);
        canvas.open_group(Some(origin), None);
        add_axes_and_grid(&mut canvas.scene, &computed, &layout);
        let plane = Plane { computed: &computed, x: &x, y: &self.y };
        self.draw_own_ticks(canvas, &plane);
        self.panel.marks.iter().for_each(|mark| marks::draw(canvas, &plane, mark));
        self.draw_names(canvas, left, length);
        legend(canvas, &self.panel.keys, (KEYS_INDENT, self.size.1), self.size.0 - KEYS_INDENT);
        canvas.close_group();
    }

    fn draw_own_ticks(&self, canvas: &mut Canvas, plane: &Plane) {
        let ((left, top), (right, bottom)) = plane.corners();
        let (grid, tick, terminal) =
            (Pen::solid(GRID, 1.0), Pen::solid(GREY, 1.0), canvas.is_terminal());
        for (x, label) in
            plane.x.own_ticks().filter_map(|(at, label)| Some((plane.across(at)?, label)))
        {
            if !terminal {
                canvas.lines([[(x, top), (x, bottom - 1.0)]], grid);
                canvas.lines([[(x, bottom), (x, bottom + 4.0)]], tick);
            }
            let x = x.min(self.size.0 - canvas.measure(label, TICK_SIZE) / 2.0);
            let below = if terminal { 1.5 * LINE } else { 11.0 };
            canvas.text(label, (x, bottom + below), TICK_SIZE, TextAnchor::Middle, INK);
        }
        for (y, label) in plane.y.own_ticks().filter_map(|(at, label)| Some((plane.up(at)?, label)))
        {
            if !terminal {
                canvas.lines([[(left + 1.0, y), (right, y)]], grid);
                canvas.lines([[(left - 4.0, y), (left, y)]], tick);
            }
            canvas.text(label, (left - 7.0, y), TICK_SIZE, TextAnchor::End, INK);
        }
    }

    /// Blanks each label that would touch the one before it or leave the panel.
    fn drop_crowded_labels(&self, canvas: &Canvas, x: &mut Ruler, left: f64, length: f64) {
        let mut free_from = 0.0;
        let ticks = generate_ticks_with_step(x.range.0, x.range.1, x.step);
        for (label, tick) in x.labels.iter_mut().zip(ticks) {
            let middle = left + length * (tick - x.range.0) / (x.range.1 - x.range.0);
            let half = canvas.measure(label, TICK_SIZE) / 2.0;
            if middle - half < free_from || middle + half > self.size.0 {
                label.clear();
            } else {
                free_from = middle + half + CELL.0;
            }
        }
    }

    fn layout(&self, canvas: &Canvas, x: &Ruler, left: f64) -> (Layout, ComputedLayout) {
        let terminal = canvas.is_terminal();
        // These nudges put a terminal's axes in the characters just outside the data.
        let nudge = if terminal { 1.0 } else { 0.0 };
        let mut layout = Layout::new(x.range, self.y.range)
            .with_width(self.size.0)
            .with_height(self.size.1)
            .with_force_margins(left - nudge, RIGHT_MARGIN)
            .with_force_margins_y(self.margins.0 + nudge, self.margins.2 - nudge)
            .with_x_axis_min(x.range.0)
            .with_x_axis_max(x.range.1)
            .with_y_axis_min(self.y.range.0)
            .with_y_axis_max(self.y.range.1)
            .with_x_tick_step(x.step)
            .with_y_tick_step(self.y.step)
            .with_x_tick_format(x.format())
            .with_y_tick_format(self.y.format())
            .with_tick_size(if terminal { TERMINAL_SIZE } else { TICK_SIZE })
            .with_tick_length(if terminal { 9.0 } else { 4.0 })
            .with_show_grid(!terminal);
        layout.theme.grid_color = GRID.hex();
        layout.theme.axis_color = GREY.hex();
        layout.theme.tick_color = GREY.hex();
        let computed = ComputedLayout::from_layout(&layout);
        (layout, computed)
    }

    /// The title and the names of the axes.
    fn draw_names(&self, canvas: &mut Canvas, left: f64, length: f64) {
        let Panel { title, x, y, .. } = self.panel;
        let ((width, height), (top, _, bottom)) = (self.size, self.margins);
        let centred = |canvas: &mut Canvas, text: &str, y: f64| {
            let text = canvas.shorten(text, TEXT_SIZE, width - 2.0 * CELL.0);
            let reach = canvas.measure(&text, TEXT_SIZE) / 2.0 + CELL.0;
            let x = (left + length / 2.0).min(width - reach);
            canvas.text(&text, (x, y), TEXT_SIZE, TextAnchor::Middle, INK);
        };
        if canvas.is_terminal() {
            let upward =
                if y.label.is_empty() { String::new() } else { format!("↑ {}", y.label) };
            let share = if title.is_empty() { 1.0 } else { 0.4 };
            let upward = canvas.shorten(&upward, TEXT_SIZE, (width - RIGHT_MARGIN) * share);
            let used = canvas.measure(&upward, TEXT_SIZE) + 2.0 * CELL.0;
            let title = canvas.shorten(title, TEXT_SIZE, width - used - RIGHT_MARGIN);
            let start = (left + (length - canvas.measure(&title, TEXT_SIZE)) / 2.0).max(used);
            let start = start.min(width - RIGHT_MARGIN - canvas.measure(&title, TEXT_SIZE));
            canvas.text(&upward, (0.0, top - LINE / 2.0), TEXT_SIZE, TextAnchor::Start, INK);
            canvas.text(&title, (start, top - LINE / 2.0), TEXT_SIZE, TextAnchor::Start, INK);
            centred(canvas, &x.label, height - LINE / 2.0);
        } else {
            centred(canvas, title, top - 11.0);
            centred(canvas, &x.label, height - 13.0);
            let middle = (top + height - bottom) / 2.0;
            let label = canvas.shorten(&y.label, TEXT_SIZE, 2.0 * middle - 4.0);
            canvas.upright_text(&label, (15.0, middle), TEXT_SIZE);
        }
    }
}

/// The map from a panel's data to the layout.
pub(super) struct Plane<'a> {
    computed: &'a ComputedLayout,
    x: &'a Ruler,
    y: &'a Ruler,
}

impl Plane<'_> {
    /// Where a point lies, if it is within the axes.
    pub fn place(&self, (x, y): Point) -> Option<Point> {
        (self.x.contains(x) && self.y.contains(y)).then(|| self.nearest((x, y)))
    }

    /// The place within the axes that is nearest to a point, which may be infinite but not NaN.
    pub fn nearest(&self, (x, y): Point) -> Point {
        (self.computed.map_x(self.x.clamp(x)), self.computed.map_y(self.y.clamp(y)))
    }

    /// The top left and bottom right corners of the axes.
    pub fn corners(&self) -> (Point, Point) {
        let layout = self.computed;
        let (left, top) = (layout.margin_left, layout.margin_top);
        ((left, top), (left + layout.plot_width(), top + layout.plot_height()))
    }

    pub fn across(&self, x: f64) -> Option<f64> {
        self.x.contains(x).then(|| self.computed.map_x(self.x.clamp(x)))
    }

    pub fn up(&self, y: f64) -> Option<f64> {
        self.y.contains(y).then(|| self.computed.map_y(self.y.clamp(y)))
    }
}
