//! How a finished picture is dressed for a page, and the forms that it is saved in.

use std::path::PathBuf;
use std::str::FromStr;

use mixwell_plot::{Datum, Figure};
use mixwell_run::{Digits, Error, Format, Frame, Output, Result};

/// The least and greatest side of a figure, at 96 to the inch.
const SIDES: std::ops::RangeInclusive<f64> = 96.0..=4_800.0;

/// What is changed about a picture once it is drawn. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Look {
    /// A title in place of its own.
    pub title: Option<String>,
    /// Whether to leave out its own title and caption.
    pub bare: bool,
    /// Names for the horizontal and the vertical axis.
    pub labels: [Option<String>; 2],
    /// Whether the horizontal and the vertical axis are logarithmic.
    pub log: [bool; 2],
    /// The size of a file.
    pub size: Option<Size>,
}

/// A width and a height, at 96 to the inch. As text: `800x500`, `6x4in`, `17x9cm` or `85x60mm`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size(f64, f64);

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let units =
            [("in", 96.0), ("cm", 96.0 / 2.54), ("mm", 96.0 / 25.4), ("px", 1.0), ("", 1.0)];
        let read = |(name, unit): (&str, f64)| {
            let (width, height) = text.strip_suffix(name)?.split_once('x')?;
            let side = |text: &str| {
                Some(text.trim().parse::<f64>().ok()? * unit).filter(|it| SIDES.contains(it))
            };
            Some(Self(side(width)?, side(height)?))
        };
        units.into_iter().find_map(read).ok_or_else(|| {
            Error::invalid(format!(
                "`{text}` is not a size such as 6x4in, 17x9cm, 85x60mm or 800x500px, with sides of 1 to 50 inches"
            ))
        })
    }
}

impl Look {
    /// The figure, changed.
    pub fn apply(&self, mut figure: Figure) -> Result<Figure> {
        if self.bare {
            figure = figure.without_caption();
        }
        if let Some(title) = &self.title {
            figure = figure.with_title(title);
        }
        if let Some(Size(width, height)) = self.size {
            figure = figure.with_size(width, height);
        }
        figure = figure
            .with_labels(self.labels.each_ref().map(Option::as_deref))
            .with_log_axes(self.log);
        match (0..2).find(|&side| self.log[side] && !figure.log_axes()[side]) {
            Some(side) => Err(Error::invalid(format!(
                "the {} axis has no positive numbers, so it cannot be logarithmic",
                ["horizontal", "vertical"][side]
            ))),
            None => Ok(figure),
        }
    }
}

/// A line for each point, range, bar or cell of a figure: its `panel` and that panel's `title`, `x_axis`
/// and `y_axis`; its `series`, `mark` and `group`; `x` and `y`, with any `x_label` and `y_label`; and
/// any `lower`, `upper`, `inner_lower`, `inner_upper` and `value`.
pub fn numbers(figure: &Figure) -> Frame {
    let all = figure.numbers();
    let text = |frame: Frame, name, cell: for<'a> fn(&Datum<'a>) -> &'a str| {
        frame.text(name, all.iter().map(cell))
    };
    let number = |frame: Frame, (name, cell): (&str, fn(&Datum) -> f64)| {
        frame.numbers(name, all.iter().map(cell), Digits::Significant(4))
    };
    let mut frame = Frame::new().integers("panel", all.iter().map(|it| it.panel as i64));
    frame = text(frame, "title", |it| it.title);
    frame = text(frame, "x_axis", |it| it.axes[0]);
    frame = text(frame, "y_axis", |it| it.axes[1]);
    frame = text(frame, "series", |it| it.series);
    frame =
        text(frame, "mark", |it| it.mark).integers("group", all.iter().map(|it| it.group as i64));
    frame = number(frame, ("x", |it| it.at.0));
    frame = number(frame, ("y", |it| it.at.1));
    frame = text(frame, "x_label", |it| it.categories[0]);
    frame = text(frame, "y_label", |it| it.categories[1]);
    frame = number(frame, ("lower", |it| it.outer.0));
    frame = number(frame, ("upper", |it| it.outer.1));
    frame = number(frame, ("inner_lower", |it| it.inner.0));
    frame = number(frame, ("inner_upper", |it| it.inner.1));
    number(frame, ("value", |it| it.value))
}

/// Writes a figure as SVG, PNG or PDF, or its [`numbers`] as CSV, as the file's extension says, and
/// returns the file's name.
pub fn save(figure: &Figure, output: Output) -> Result<PathBuf> {
    let extension = output.path().extension().map(|extension| extension.to_ascii_lowercase());
    let bytes = match extension.as_ref().and_then(|extension| extension.to_str()) {
        Some("svg") => figure.svg().into_bytes(),
        Some("png") => figure.png(),
        Some("pdf") => {
            figure.pdf().map_err(|why| Error::invalid(format!("cannot make a PDF: {why}")))?
        }
        Some("csv") => return output.write(|out| numbers(figure).write(out, Format::Csv)),
        _ => {
            let path = output.path().display();
            return Err(Error::invalid(format!("{path} must end in .svg, .png, .pdf or .csv")));
        }
    };
    output.write(|out| out.write_all(&bytes))
}
