//! A frame as text.

use std::io::{self, Write};

use mixwell_data::CsvWriter;

use super::{Frame, Values};
use crate::text::printable;

/// A way to print a [`Frame`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Aligned and rounded, for people.
    #[default]
    Table,
    /// With a header, at full precision. A missing number is `NA`.
    Csv,
    /// An array with an object for each row, at full precision. A missing number is `null`.
    Json,
    /// A pipe table, as GitHub and Pandoc read it.
    Markdown,
    /// A `tabular`, with the rules of the `booktabs` package.
    Latex,
    /// A `<table>` element.
    Html,
}

impl Format {
    /// Whether it is for programs, and keeps every digit.
    pub fn is_exact(self) -> bool {
        matches!(self, Self::Csv | Self::Json)
    }
}

impl std::str::FromStr for Format {
    type Err = crate::Error;

    fn from_str(name: &str) -> crate::Result<Self> {
        Ok(match name {
            "table" => Self::Table,
            "csv" => Self::Csv,
            "json" => Self::Json,
            "markdown" => Self::Markdown,
            "latex" => Self::Latex,
            "html" => Self::Html,
            _ => {
                return Err(crate::Error::invalid(format!(
                    "a format is table, csv, json, markdown, latex or html, not `{name}`"
                )));
            }
        })
    }
}

impl Frame {
    /// Prints the frame. `out` should be buffered.
    pub fn write(&self, out: &mut dyn Write, format: Format) -> io::Result<()> {
        match format {
            Format::Table => write!(out, "{self}"),
            Format::Csv => self.write_csv(out),
            Format::Json => self.write_json(out),
            Format::Markdown => self.write_markdown(out),
            Format::Latex => self.write_latex(out),
            Format::Html => self.write_html(out),
        }
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out);
        csv.header(self.columns.iter().map(|(name, _)| name))?;
        for row in 0..self.rows() {
            for (_, values) in &self.columns {
                match values {
                    Values::Text(cells) if cells[row].is_empty() => csv.missing(),
                    Values::Text(cells) => csv.text(&cells[row]),
                    Values::Integers(cells) => csv.number(cells[row] as f64),
                    Values::Numbers(cells, _) => csv.number(cells[row]),
                }
            }
            csv.end_row()?;
        }
        csv.finish().map(drop)
    }

    fn write_json(&self, out: &mut dyn Write) -> io::Result<()> {
        let key = |(name, _): &(String, Values)| serde_json::to_vec(name);
        let keys = self.columns.iter().map(key).collect::<Result<Vec<_>, _>>()?;
        let mut line = Vec::new();
        out.write_all(b"[")?;
        for row in 0..self.rows() {
            line.clear();
            line.extend(if row == 0 { &b"\n  {"[..] } else { b",\n  {" });
            for (place, ((_, values), key)) in self.columns.iter().zip(&keys).enumerate() {
                line.extend(if place == 0 { &b""[..] } else { b", " });
                line.extend(key);
                line.extend(b": ");
                match values {
                    Values::Text(cells) if cells[row].is_empty() => line.extend(b"null"),
                    Values::Text(cells) => serde_json::to_writer(&mut line, &cells[row])?,
                    Values::Integers(cells) => serde_json::to_writer(&mut line, &cells[row])?,
                    Values::Numbers(cells, _) => serde_json::to_writer(&mut line, &cells[row])?,
                }
            }
            line.push(b'}');
            out.write_all(&line)?;
        }
        out.write_all(b"\n]\n")
    }
}

impl Values {
    /// One cell as people should see it: rounded, and with no control characters.
    pub fn show(&self, row: usize) -> String {
        match self {
            Self::Text(cells) if cells[row].is_empty() => "NA".into(),
            Self::Text(cells) => printable(&cells[row]),
            Self::Integers(cells) => cells[row].to_string(),
            Self::Numbers(cells, digits) => digits.show(cells[row], row),
        }
    }
}

impl std::fmt::Display for Frame {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut lines = vec![String::new(); self.rows() + 1];
        for (name, values) in &self.columns {
            let shown = (0..self.rows()).map(|row| values.show(row));
            let cells: Vec<String> = std::iter::once(printable(name)).chain(shown).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(&cells) {
                let padding = width - cell.chars().count();
                let before = if matches!(values, Values::Text(_)) { 0 } else { padding };
                line.extend(std::iter::repeat_n(' ', before));
                line.push_str(cell);
                line.extend(std::iter::repeat_n(' ', padding - before + 2));
            }
        }
        lines.iter().try_for_each(|line| writeln!(f, "{}", line.trim_end()))
    }
}

#[cfg(test)]
mod tests {
    use crate::{Digits, Format, Frame};

    fn printed(format: Format) -> String {
        let frame = Frame::new()
            .text("name", ["=a,b", "größe\x1b"])
            .integers("n", [3, 12])
            .numbers("mean", [0.123_456_789, f64::NAN], Digits::Decimals(2));
        let mut out = Vec::new();
        frame.write(&mut out, format).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_table_is_aligned_rounded_and_inert() {
        let lines = ["name          n  mean", "=a,b          3  0.12", r"größe\u{1b}  12    NA"];
        assert_eq!(printed(Format::Table).lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn csv_and_json_keep_every_digit() {
        assert_eq!(printed(Format::Csv), "name,n,mean\n\"'=a,b\",3,0.123456789\ngröße\x1b,12,NA\n");
        let json: serde_json::Value = serde_json::from_str(&printed(Format::Json)).unwrap();
        assert_eq!(json[0], serde_json::json!({"name": "=a,b", "n": 3, "mean": 0.123_456_789}));
        assert!(json[1]["mean"].is_null());
    }
}
