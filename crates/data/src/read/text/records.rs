//! Text as records. The `csv` crate splits them, once what it does not know has been respelt:
//! runs of blanks between cells, padding before a quoted cell, and `"Big" Jim`.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr2_iter, memrchr2};

/// What stands between cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
    /// A tab or at least two spaces, so that a label may hold one.
    Gaps,
    /// There is one column.
    None,
}

impl Separator {
    fn is_blanks(self) -> bool {
        matches!(self, Self::Spaces | Self::Gaps)
    }

    fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self != Self::Byte(b'\t'))
    }

    /// Whether a cell ends where `rest` starts.
    fn ends_cell(self, rest: &[u8]) -> bool {
        match (rest, self) {
            ([] | [b'\n' | b'\r', ..], _) => true,
            ([byte, ..], Self::Byte(separator)) => *byte == separator,
            ([b' ' | b'\t', ..], Self::Spaces) => true,
            ([b'\t', ..] | [b' ', b' ' | b'\t', ..], Self::Gaps) => true,
            _ => false,
        }
    }

    /// A reader of the records in [regular](Block::regular) text.
    pub(super) fn records(self, regular: &[u8]) -> csv::Reader<&[u8]> {
        let delimiter = match self {
            Self::Byte(byte) => byte,
            Self::Spaces | Self::Gaps => b'\t',
            // UTF-8 never has this.
            Self::None => 0xff,
        };
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter).from_reader(regular)
    }
}

/// A cell that starts with a quotation mark.
struct Quoted {
    cell: Range<usize>,
    /// The blanks before it.
    padding: usize,
    /// Whether more follows the closing mark, so that the marks are part of the label.
    literal: bool,
}

/// Text from the start of a record, and where its quoted cells are.
pub(super) struct Block {
    pub(super) text: Vec<u8>,
    separator: Separator,
    quoted: Vec<Quoted>,
    /// A quotation mark that does not close where a cell ends. Nothing after it has been looked at.
    pub(super) unclosed: Option<usize>,
}

impl Block {
    pub(super) fn new(text: Vec<u8>, separator: Separator) -> Self {
        let (mut quoted, mut unclosed, mut from) = (Vec::new(), None, 0);
        let is_padding = |byte: &&u8| separator.is_padding(**byte);
        while let Some(open) = memchr(b'"', &text[from..]).map(|at| from + at) {
            from = open + 1;
            let padding = text[..open].iter().rev().take_while(is_padding).count();
            let before = (open - padding).checked_sub(usize::from(!separator.is_blanks()));
            let follows_line = open == padding || matches!(text[open - padding - 1], b'\n' | b'\r');
            if !follows_line && !before.is_some_and(|at| separator.ends_cell(&text[at..])) {
                continue;
            }
            let ends = |at: usize| {
                let padded = at + text[at..].iter().take_while(is_padding).count();
                separator.ends_cell(&text[at..]) || separator.ends_cell(&text[padded..])
            };
            // A stray mark must not swallow lines.
            let is_sound = |&end: &usize| ends(end) || line_ends(&text[open..end]).next().is_none();
            let Some(closed) = past_closing_quote(&text, from).filter(is_sound) else {
                unclosed = Some(open);
                break;
            };
            let literal = !ends(closed);
            from = closed;
            while literal && !separator.ends_cell(&text[from..]) {
                from += 1;
            }
            quoted.push(Quoted { cell: open..from, padding, literal });
        }
        Self { text, separator, quoted, unclosed }
    }

    /// Takes off what follows the last whole record, which is everything if there is none.
    pub(super) fn split_off_rest(&mut self) -> Vec<u8> {
        // A last CR may be half of a CRLF.
        let whole = self.text.len() - usize::from(self.text.ends_with(b"\r"));
        let mut limit = self.unclosed.take().unwrap_or(whole);
        while let Some(end) = memrchr2(b'\n', b'\r', &self.text[..limit]) {
            let above = self.quoted.partition_point(|quoted| quoted.cell.start < end);
            self.quoted.truncate(above);
            match self.quoted.last().filter(|quoted| quoted.cell.contains(&end)) {
                Some(quoted) => limit = quoted.cell.start,
                None => return self.text.split_off(end + 1),
            }
        }
        self.quoted.clear();
        std::mem::take(&mut self.text)
    }

    /// The line ends that are inside cells.
    pub(super) fn quoted_lines(&self) -> usize {
        self.quoted.iter().map(|quoted| line_ends(&self.text[quoted.cell.clone()]).count()).sum()
    }

    /// The same lines as RFC 4180 has them, with a tab for each run of blanks between cells.
    pub(super) fn regular(&self) -> Cow<'_, [u8]> {
        let blanks = self.separator.is_blanks();
        if !blanks && self.quoted.iter().all(|quoted| quoted.padding == 0 && !quoted.literal) {
            return self.text[..].into();
        }
        let (mut out, mut done) = (Vec::with_capacity(self.text.len()), 0);
        for Quoted { cell, padding, literal } in &self.quoted {
            self.push_unquoted(done..cell.start - if blanks { 0 } else { *padding }, &mut out);
            let text = &self.text[cell.clone()];
            match literal {
                true => out.extend(
                    format!("\"{}\"", String::from_utf8_lossy(text).replace('"', "\"\"")).bytes(),
                ),
                false => out.extend(text),
            }
            done = cell.end;
        }
        self.push_unquoted(done..self.text.len(), &mut out);
        out.into()
    }

    fn push_unquoted(&self, range: Range<usize>, out: &mut Vec<u8>) {
        if !self.separator.is_blanks() {
            return out.extend(&self.text[range]);
        }
        let (is_blank, mut end) = (|byte: &u8| self.separator.is_padding(*byte), range.start);
        for run in self.text[range].chunk_by(|a, b| is_blank(a) == is_blank(b)) {
            end += run.len();
            let is_edge = |byte: Option<&u8>| matches!(byte, None | Some(b'\n' | b'\r'));
            if !is_blank(&run[0]) {
                out.extend(run);
            } else if is_edge(out.last()) && is_edge(self.text.get(end)) {
                // Without it, the line ends on either side could make one CRLF.
                out.push(b' ');
            } else if !is_edge(out.last()) && !is_edge(self.text.get(end)) {
                out.push(if self.separator.ends_cell(run) { b'\t' } else { b' ' });
            }
        }
    }
}

fn past_closing_quote(text: &[u8], mut from: usize) -> Option<usize> {
    loop {
        from += memchr(b'"', &text[from..])? + 1;
        if text.get(from) != Some(&b'"') {
            return Some(from);
        }
        from += 1;
    }
}

/// The offset after each LF, CRLF or CR.
pub(super) fn line_ends(text: &[u8]) -> impl Iterator<Item = usize> {
    let ends = memchr2_iter(b'\n', b'\r', text);
    ends.filter(|&at| !text[at..].starts_with(b"\r\n")).map(|at| at + 1)
}

/// Where `record` starts in the `text` that it was read from, past any empty lines.
pub(super) fn start_of(record: &csv::ByteRecord, text: &[u8]) -> usize {
    let from = record.position().map_or(0, |position| position.byte() as usize);
    from + text[from..].iter().take_while(|byte| matches!(byte, b'\n' | b'\r')).count()
}
