//! A frame as a table in a document. Labels stay text in each markup.

use std::io::{self, Write};

use super::{Frame, Values};
use crate::text::printable;

impl Frame {
    /// The header and then each row, rounded, and escaped by a function that is told if a cell is a number.
    fn lines(&self, escape: fn(&str, bool) -> String) -> impl Iterator<Item = Vec<String>> {
        let header = self.columns.iter().map(|(name, _)| escape(&printable(name), false)).collect();
        let line = move |row| {
            let cells = self.columns.iter().zip(self.is_numeric());
            cells.map(|((_, values), is_number)| escape(&values.show(row), is_number)).collect()
        };
        std::iter::once(header).chain((0..self.rows()).map(line))
    }

    fn is_numeric(&self) -> impl Iterator<Item = bool> {
        self.columns.iter().map(|(_, values)| !matches!(values, Values::Text(_)))
    }

    pub(super) fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        for (place, cells) in self.lines(markdown).enumerate() {
            writeln!(out, "| {} |", cells.join(" | "))?;
            if place == 0 {
                let rules = self.is_numeric().map(|is| if is { "--:|" } else { ":--|" });
                writeln!(out, "|{}", String::from_iter(rules))?;
            }
        }
        Ok(())
    }

    pub(super) fn write_latex(&self, out: &mut dyn Write) -> io::Result<()> {
        let sides = String::from_iter(self.is_numeric().map(|is| if is { 'r' } else { 'l' }));
        writeln!(out, "\\begin{{tabular}}{{{sides}}}\n\\toprule")?;
        for (place, cells) in self.lines(latex).enumerate() {
            writeln!(
                out,
                "{} \\\\{}",
                cells.join(" & "),
                if place == 0 { "\n\\midrule" } else { "" }
            )?;
        }
        writeln!(out, "\\bottomrule\n\\end{{tabular}}")
    }

    pub(super) fn write_html(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "<table>\n<thead>")?;
        for (place, cells) in self.lines(html).enumerate() {
            let (tag, after) = if place == 0 { ("th", "\n</thead>\n<tbody>") } else { ("td", "") };
            let cell = |(text, is_number): (&String, bool)| {
                let side = if is_number { "right" } else { "left" };
                format!("<{tag} style=\"text-align: {side}\">{text}</{tag}>")
            };
            writeln!(
                out,
                "<tr>{}</tr>{after}",
                String::from_iter(cells.iter().zip(self.is_numeric()).map(cell))
            )?;
        }
        writeln!(out, "</tbody>\n</table>")
    }
}

fn markdown(text: &str, _: bool) -> String {
    let letters: Vec<char> = text.chars().collect();
    let is_word = |place: usize| letters.get(place).is_some_and(|it| it.is_alphanumeric());
    let mut escaped = String::new();
    for (place, &letter) in letters.iter().enumerate() {
        let is_markup = match letter {
            // Inside a word it is plain, and so are brackets that start no link.
            '_' => !(is_word(place.wrapping_sub(1)) && is_word(place + 1)),
            '(' | '[' | '{' => place > 0 && letters[place - 1] == ']',
            _ => "\\`*|<>&$~^@".contains(letter),
        };
        escaped.extend(is_markup.then_some('\\').into_iter().chain([letter]));
    }
    escaped
}

fn latex(text: &str, is_number: bool) -> String {
    let (mut escaped, mut before) = (String::new(), ' ');
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let is_sign = is_number
            || (" [".contains(before) && letters.peek().is_some_and(char::is_ascii_digit));
        match letter {
            '-' if is_sign => escaped += "$-$",
            '#' | '$' | '%' | '&' | '_' | '{' | '}' => escaped.extend(['\\', letter]),
            // At the start of a row, these would belong to the line break before it.
            '[' | '*' if escaped.is_empty() => escaped.extend(['{', letter, '}']),
            '\\' => escaped += r"\textbackslash{}",
            '~' => escaped += r"\textasciitilde{}",
            '^' => escaped += r"\textasciicircum{}",
            '<' => escaped += r"\textless{}",
            '>' => escaped += r"\textgreater{}",
            '|' => escaped += r"\textbar{}",
            _ => escaped.push(letter),
        }
        before = letter;
    }
    escaped
}

fn html(text: &str, _: bool) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

#[cfg(test)]
mod tests {
    use crate::{Digits, Format, Frame};

    #[test]
    fn labels_stay_text_in_each_markup() {
        let frame =
            Frame::new().text("a_b", [r"[x](y)|<i>\&_"]).numbers("n", [-0.25], Digits::Decimals(2));
        for (format, line) in [
            (Format::Markdown, r"| [x]\(y)\|\<i\>\\\&\_ | -0.25 |"),
            (
                Format::Latex,
                r"{[}x](y)\textbar{}\textless{}i\textgreater{}\textbackslash{}\&\_ & $-$0.25 \\",
            ),
            (Format::Html, r">[x](y)|&lt;i&gt;\&amp;_</td>"),
        ] {
            let mut out = Vec::new();
            frame.write(&mut out, format).unwrap();
            let printed = String::from_utf8(out).unwrap();
            assert!(printed.contains(line), "{printed}");
        }
    }
}
