//! A finished picture, and the forms that it can take.

use kuva::backend::pdf::{PageSize, PdfBackend};
use kuva::backend::{raster::RasterBackend, svg::SvgBackend, terminal::TerminalBackend};
use kuva::render::render::Scene;

use crate::paint::{self, Medium};
use crate::palette::{Colour, INK, Shape};
use crate::panel::{Axis, Panel, Pen, Scale};

/// Pixels of a PNG for each unit of the layout.
const PNG_SCALE: f32 = 2.0;

/// What stands beside a name in the legend.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Swatch {
    Line(Pen),
    Area(Colour),
    Marker(Colour, Shape),
    /// The box of this series, which a terminal draws as a range with a marker.
    Box(usize),
    /// A band of a surface, and what a terminal fills it with.
    Region(Colour, char),
}

/// A picture: a grid of panels under a title, a caption and a legend.
#[derive(Clone, Debug)]
pub struct Figure {
    pub(crate) title: String,
    pub(crate) caption: String,
    pub(crate) legend: Vec<(String, Swatch)>,
    /// Row by row; `None` leaves a place in the grid empty.
    pub(crate) panels: Vec<Option<Panel>>,
    pub(crate) columns: usize,
    /// A panel's width and height. One with categories is as tall as they need.
    pub(crate) panel_size: (f64, f64),
    /// The size of the whole, if the panels are to be fitted into it.
    pub(crate) size: Option<(f64, f64)>,
}

/// The terminal that a figure is drawn for.
#[derive(Clone, Copy, Debug)]
pub struct Terminal {
    /// Its width in characters.
    pub columns: usize,
    /// Whether to use ANSI colours.
    pub colour: bool,
}

impl Terminal {
    /// The one at standard output, heeding `NO_COLOR`. A pipe or a file gets 80 plain columns.
    pub fn of_standard_output() -> Self {
        let columns =
            console::Term::stdout().size_checked().map_or(80, |(_, columns)| columns.into());
        Self { columns, colour: console::colors_enabled() }
    }
}

/// A figure in pieces, which a web page can arrange to suit its width.
#[derive(Clone, Debug)]
pub struct SvgParts {
    /// An `<svg>` element for each entry of the legend.
    pub legend: Vec<String>,
    /// An `<svg>` element for each panel.
    pub panels: Vec<String>,
}

impl Figure {
    /// Small multiples, or one large panel if there is only one.
    pub(crate) fn grid(title: &str, panels: Vec<Panel>) -> Self {
        let (columns, panel_size) = match panels.len() {
            0 | 1 => (1, (620.0, 340.0)),
            2 | 4 => (2, (400.0, 220.0)),
            3..=15 => (3, (310.0, 190.0)),
            _ => (4, (290.0, 180.0)),
        };
        let panels = panels.into_iter().map(Some).collect();
        let (caption, legend) = Default::default();
        Self { title: title.into(), caption, legend, panels, columns, panel_size, size: None }
    }

    /// Large panels, at most two abreast.
    pub(crate) fn abreast(title: &str, panels: Vec<Panel>, panel_size: (f64, f64)) -> Self {
        Self { columns: panels.len().clamp(1, 2), panel_size, ..Self::grid(title, panels) }
    }

    /// Figures of one kind, each in rows of its own under its name. There must be one at least.
    pub fn stacked(parts: Vec<(String, Self)>) -> Self {
        let widest = parts.iter().map(|it| &it.1).max_by_key(|it| it.columns);
        let mut all = Self { panels: Vec::new(), ..widest.expect("there is a figure").clone() };
        let are_single = parts.iter().all(|it| it.1.panels.len() == 1);
        if are_single && parts.len() > 1 {
            (all.columns, all.panel_size) = (2, (420.0, all.panel_size.1.min(320.0)));
        }
        let keys = |figure: &Self| Vec::from_iter(figure.legend.iter().map(|it| it.0.clone()));
        let share_legend = parts.iter().all(|it| keys(&it.1) == keys(&all));
        let share_title = parts.iter().all(|it| it.1.title == all.title);
        let (mut sentences, mut titles) = (Vec::new(), Vec::new());
        for (name, mut figure) in parts {
            for panel in figure.panels.iter_mut().flatten() {
                panel.title = [&name, &panel.title].map(String::as_str).join(": ");
                panel.title.truncate(panel.title.trim_end_matches(": ").len());
            }
            if let Some(first) = figure.panels.iter_mut().flatten().next().filter(|_| !share_legend)
            {
                first.keys.append(&mut figure.legend);
            }
            all.panels.append(&mut figure.panels);
            if !are_single {
                all.panels.resize(all.panels.len().next_multiple_of(all.columns), None);
            }
            for sentence in figure.caption.split_inclusive(". ").map(|it| it.trim().to_owned()) {
                sentences.extend((!sentences.contains(&sentence)).then_some(sentence));
            }
            titles.push(figure.title);
        }
        all.legend.retain(|_| share_legend);
        all.title = if share_title { all.title } else { titles.join("; ") };
        Self { caption: sentences.join(" "), ..all }
    }

    pub(crate) fn with_legend(mut self, keys: impl IntoIterator<Item = (String, Swatch)>) -> Self {
        self.legend.extend(keys);
        self
    }

    /// Replaces the title.
    pub fn with_title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Adds a sentence to the caption, which stands under the title.
    pub fn with_note(mut self, sentence: &str) -> Self {
        if !self.caption.is_empty() && !sentence.is_empty() {
            self.caption.push(' ');
        }
        self.caption.push_str(sentence);
        self
    }

    /// Leaves out the title and the caption, as for a paper that sets its own.
    pub fn without_caption(self) -> Self {
        Self { title: String::new(), caption: String::new(), ..self }
    }

    fn with_axes(mut self, change: impl Fn(usize, &mut Axis)) -> Self {
        for panel in self.panels.iter_mut().flatten() {
            change(0, &mut panel.x);
            change(1, &mut panel.y);
        }
        self
    }

    /// Renames the horizontal and the vertical axis of every panel.
    pub fn with_labels(self, labels: [Option<&str>; 2]) -> Self {
        self.with_axes(|side, axis| {
            labels[side].into_iter().for_each(|label| axis.label = label.into())
        })
    }

    /// Makes the horizontal or the vertical axes logarithmic, where they are of numbers. What is not
    /// positive is then left out.
    pub fn with_log_axes(self, log: [bool; 2]) -> Self {
        self.with_axes(|side, axis| {
            axis.log |= log[side] && matches!(axis.scale, Scale::Numbers { .. })
        })
    }

    /// Whether any horizontal axis, and any vertical one, is logarithmic and has a positive number on it.
    pub fn log_axes(&self) -> [bool; 2] {
        self.panels.iter().flatten().fold([false; 2], |[x, y], panel| {
            let (xs, ys) = panel.extents();
            [x || (panel.x.log && xs.low <= xs.high), y || (panel.y.log && ys.low <= ys.high)]
        })
    }

    /// Sets the width and height of a file, at 96 to the inch. Text keeps its size, so a figure that
    /// cannot be read so small comes out larger.
    pub fn with_size(self, width: f64, height: f64) -> Self {
        Self { size: Some((width, height)), ..self }
    }

    /// The title.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// The sentences that say how to read the figure, and what it leaves out.
    pub fn caption(&self) -> &str {
        &self.caption
    }

    /// The figure as an SVG document, which is also valid inside HTML.
    pub fn svg(&self) -> String {
        svg(&paint::figure(self, Medium::Svg))
    }

    /// The legend's entries and the panels, each `width` wide, as separate SVG elements.
    pub fn svg_parts(&self, width: f64) -> SvgParts {
        let height =
            self.panel_size.1.min(width * self.panel_size.1 / self.panel_size.0 + 40.0).round();

        SvgParts {
            legend: self.legend.iter().map(|key| svg(&paint::lone_key(key))).collect(),
            panels: paint::lone_panels(self, (width, height)).iter().map(svg).collect(),
        }
    }

    /// The figure as a PNG file. Its text is set in a built-in font, DejaVu Sans.
    pub fn png(&self) -> Vec<u8> {
        RasterBackend::new()
            .with_scale(PNG_SCALE)
            .render_scene(&paint::figure(self, Medium::Png))
            .expect("a figure has a positive size, and is encoded in memory")
    }

    /// The figure as a PDF page of its own size, with its fonts embedded.
    pub fn pdf(&self) -> Result<Vec<u8>, String> {
        const POINTS_PER_UNIT: f64 = 72.0 / 96.0;
        // Some viewers draw an SVG's dots, which are strokes of no length, as ovals.
        let scene = paint::figure(self, Medium::Png);
        let page = PageSize::points(scene.width * POINTS_PER_UNIT, scene.height * POINTS_PER_UNIT);
        PdfBackend::new().with_page_size(page).render_scene(&scene)
    }

    /// The figure as lines of Braille and box-drawing characters.
    pub fn text(&self, terminal: Terminal) -> String {
        let columns = terminal.columns.clamp(30, 240);
        let scene = paint::figure(self, Medium::Terminal { columns });
        let rows = (scene.height / paint::CELL.1) as usize;
        let drawn = TerminalBackend::new(columns, rows).render_scene(&scene);
        // Ink takes the terminal's own colour, so that it reads on light and dark backgrounds.
        let ink = format!("\x1b[38;2;{};{};{}m", INK.0, INK.1, INK.2);
        let drawn = if terminal.colour {
            drawn.replace(&ink, "\x1b[39m")
        } else {
            console::strip_ansi_codes(&drawn).into()
        };
        // Only the inner part of a range is drawn in blocks; a heavy line keeps its rows apart.
        let drawn = drawn.replace('█', "━");
        drawn.lines().take(rows).flat_map(|line| [line.trim_end(), "\n"]).collect()
    }
}

/// Adds the `viewBox` that lets a page scale the picture.
fn svg(scene: &Scene) -> String {
    let opening = format!(r#"<svg viewBox="0 0 {} {}""#, scene.width, scene.height);
    SvgBackend::new().render_scene(scene).replacen("<svg", &opening, 1)
}
