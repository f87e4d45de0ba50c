//! Cutting text into cells.
//!
//! Unlike a general CSV reader, the cursor also takes padding round quotes, and runs of spaces.

use std::borrow::Cow;

use memchr::{memchr, memrchr_iter, memrchr2};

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
    /// The bytes that can end a cell other than a line's last, if one byte is enough to tell.
    pub(super) fn bytes(self) -> Option<[u8; 2]> {
        match self {
            Self::Byte(byte) => Some([byte; 2]),
            Self::Spaces => Some([b' ', b'\t']),
            Self::Gaps => None,
            Self::None => Some([b'\n'; 2]),
        }
    }

    #[inline]
    pub(super) fn is_padding(self, byte: u8) -> bool {
        byte == b' ' || (byte == b'\t' && self != Self::Byte(b'\t'))
    }

    fn is_blanks(self) -> bool {
        matches!(self, Self::Spaces | Self::Gaps)
    }

    /// The end of the last whole record of `bytes`, which start at the start of one.
    pub(super) fn last_record_end(self, bytes: &[u8]) -> Option<usize> {
        // A lone quote after a letter opens no cell and closes any, so what precedes it cannot matter.
        let is_last = |&at: &usize| {
            bytes[at + 1] != b'"'
                && at > 0
                && bytes[at - 1] != b'"'
                && !self.opens_cell(&bytes[..at])
        };
        let line_end = memrchr2(b'\n', b'\r', bytes)?;
        let quote = memrchr_iter(b'"', &bytes[..line_end]).find(is_last);
        let after = quote.and_then(|quote| self.last_end_from(bytes, quote + 1));
        after.or_else(|| self.last_end_from(bytes, 0))
    }

    /// The end of the last record that ends after `from`, which is outside quotes.
    fn last_end_from(self, bytes: &[u8], mut from: usize) -> Option<usize> {
        // The last byte is held back, since it may be half of a CRLF or of a doubled quote.
        let limit = bytes.len().checked_sub(1)?;
        let mut found = None;
        loop {
            let quote = memchr(b'"', &bytes[from..limit]).map_or(limit, |at| from + at);
            found = memrchr2(b'\n', b'\r', &bytes[from..quote]).map(|at| from + at).or(found);
            let opens = quote < limit && self.opens_cell(&bytes[..quote]);
            let end = if opens { closing_quote(bytes, quote + 1).unwrap_or(limit) } else { quote };
            if end >= limit {
                return found.map(|at| at + if bytes[at..].starts_with(b"\r\n") { 2 } else { 1 });
            }
            from = end + 1;
        }
    }

    /// Whether a quote after `before` is the first thing in its cell.
    fn opens_cell(self, before: &[u8]) -> bool {
        let padding = before.iter().rev().take_while(|&&byte| self.is_padding(byte)).count();
        match before[..before.len() - padding].last() {
            None | Some(b'\n' | b'\r') => true,
            Some(&byte) => self == Self::Byte(byte) || (self.is_blanks() && padding > 0),
        }
    }
}

fn closing_quote(bytes: &[u8], mut from: usize) -> Option<usize> {
    loop {
        let quote = from + memchr(b'"', &bytes[from..])?;
        if bytes.get(quote + 1) != Some(&b'"') {
            return Some(quote);
        }
        from = quote + 2;
    }
}

/// A cell opens with a quotation mark that does not close where a cell ends.
pub(super) struct Unclosed;

/// A cell's text, without padding or quotes.
pub(super) struct Cell<'a> {
    pub(super) text: Cow<'a, str>,
    /// The offset of the text, unless it had to be changed.
    pub(super) start: usize,
    pub(super) quoted: bool,
}

pub(super) struct Cursor<'a> {
    text: &'a str,
    separator: Separator,
    /// The offset of the next byte.
    pub(super) at: usize,
    /// Line ends passed so far.
    pub(super) lines: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str, separator: Separator) -> Self {
        Self { text, separator, at: 0, lines: 0 }
    }

    pub(super) fn is_done(&self) -> bool {
        self.at >= self.text.len()
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(b'\n')
    }

    #[inline]
    fn past_padding(&self, mut at: usize) -> usize {
        while self.separator.is_padding(self.byte(at)) {
            at += 1;
        }
        at
    }

    #[inline]
    fn ends_cell(&self, at: usize) -> bool {
        match (self.byte(at), self.separator) {
            (b'\n' | b'\r', _) => true,
            (byte, Separator::Byte(separator)) => byte == separator,
            (b' ' | b'\t', Separator::Spaces) | (b'\t', Separator::Gaps) => true,
            (b' ', Separator::Gaps) => matches!(self.byte(at + 1), b' ' | b'\t'),
            _ => false,
        }
    }

    /// Takes the next cell.
    pub(super) fn cell(&mut self) -> Result<Cell<'a>, Unclosed> {
        let start = self.past_padding(self.at);
        let mut end = start;
        if self.byte(start) == b'"' {
            let close = closing_quote(self.text.as_bytes(), start + 1).ok_or(Unclosed)?;
            let inside = &self.text[start + 1..close];
            let breaks = inside.bytes().filter(|&byte| byte == b'\n').count();
            end = close + 1;
            if self.ends_cell(end) || self.ends_cell(self.past_padding(end)) {
                self.at = end;
                self.lines += breaks;
                let text = if inside.contains('"') {
                    inside.replace("\"\"", "\"").into()
                } else {
                    inside.into()
                };
                return Ok(Cell { text, start: start + 1, quoted: true });
            }
            // `"Big" Jim` is one label as it stands, but a stray quote must not swallow lines.
            if breaks > 0 || inside.contains('\r') {
                return Err(Unclosed);
            }
        }
        while !self.ends_cell(end) {
            end += 1;
        }
        self.at = end;
        Ok(Cell { text: self.text[start..end].trim_ascii_end().into(), start, quoted: false })
    }

    /// Steps over what follows a cell, and says whether the record goes on.
    #[inline]
    pub(super) fn advance(&mut self) -> bool {
        self.at = self.past_padding(self.at);
        let byte = self.byte(self.at);
        if matches!(byte, b'\n' | b'\r') {
            self.at += if byte == b'\r' && self.byte(self.at + 1) == b'\n' { 2 } else { 1 };
            self.at = self.at.min(self.text.len());
            self.lines += 1;
            return false;
        }
        self.at += usize::from(!self.separator.is_blanks());
        true
    }
}
