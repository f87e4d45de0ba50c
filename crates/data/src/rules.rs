//! What a file does not say of itself: which cells are missing, and how its text is encoded.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, WINDOWS_1252};
use mixwell_text::excerpt;
use serde::{Deserialize, Serialize};

use crate::levels::finite;

/// How a table is read. A run keeps these, so that its new rows are read as its own were.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules {
    /// The marks of a missing cell, in place of `NA` and the others that hold in any column.
    pub missing: Option<Vec<String>>,
    /// The encoding of text that is not Unicode, such as `windows-1250`.
    pub encoding: Option<String>,
    /// Which release's reading it is.
    pub edition: Edition,
}

/// A way to read tables, which changes when a release gives the same file another meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Edition {
    /// That of mixwell 0.3.0, for its runs. Labels sort by code point, dates are labels, `0117` is
    /// `117`, a duration has its file's unit, and fewer marks are missing.
    First,
    /// The present one.
    #[default]
    Second,
}

/// The marks of a missing cell in any column that could be meant as labels.
pub(crate) const WORDS: [&str; 7] = ["NA", "N/A", "n/a", "NaN", "nan", "NULL", "null"];

impl Rules {
    /// Whether a cell is missing in a column of any kind.
    pub(crate) fn is_missing(&self, text: &str) -> bool {
        match self.missing {
            Some(_) => text.is_empty() || self.states(text),
            None => self.is_usually_missing(text),
        }
    }

    fn is_usually_missing(&self, text: &str) -> bool {
        WORDS.contains(&text)
            || matches!(text, "" | "#N/A" | "<NA>" | "\\N")
            || (self.edition != Edition::First && matches!(text, "#NULL!" | ".."))
    }

    /// Whether `text` is one of the stated marks, or the same number as one.
    pub(crate) fn states(&self, text: &str) -> bool {
        let same = |mark: &String| {
            mark.trim() == text || finite(mark).is_some_and(|value| finite(text) == Some(value))
        };
        self.missing.iter().flatten().any(same)
    }

    /// Whether a cell is missing among numbers or dates, though it could be a label elsewhere.
    pub(crate) fn is_missing_number(&self, text: &str) -> bool {
        let typed =
            ["na", "n/a", "n.a.", "nan", "null", "none", "missing", ".", "?", "-", "--", "–", "—"];
        let official = ["...", "…", "/", "n.p.", "(na)", "(x)", "(d)", "(s)", "nat"];
        let among = |marks: &[&str]| marks.iter().any(|mark| text.eq_ignore_ascii_case(mark));
        let is_coded = match text.as_bytes() {
            // Stata and SAS; then the UK's offices.
            [b'.', b'a'..=b'z' | b'A'..=b'Z' | b'_'] | [b'[', b'c' | b'w' | b'x' | b'z', b']'] => {
                true
            }
            // Eurostat, with any flags.
            [b':', flags @ ..] => flags.iter().all(|&it| it == b' ' || it.is_ascii_lowercase()),
            _ => false,
        };
        among(&typed)
            || self.is_usually_missing(text)
            || (self.edition != Edition::First && (is_coded || among(&official)))
    }

    /// The encoding that was stated, if it is one.
    pub(crate) fn stated_encoding(&self) -> Result<Option<&'static Encoding>, String> {
        let find = |name: &String| {
            Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                format!("`{}` is not an encoding, such as windows-1250 or shift_jis", excerpt(name))
            })
        };
        self.encoding.as_ref().map(find).transpose()
    }

    /// Text that is not UTF-8, and the name of its encoding if that had to be guessed.
    pub(crate) fn decode<'a>(&self, bytes: &'a [u8]) -> (Cow<'a, str>, Option<&'static str>) {
        let marked = Encoding::for_bom(bytes).map(|(encoding, _)| encoding);
        let known = marked.or(self.stated_encoding().ok().flatten());
        let encoding = known.unwrap_or_else(|| self.guess(bytes));
        (encoding.decode(bytes).0, known.is_none().then(|| encoding.name()))
    }

    fn guess(&self, bytes: &[u8]) -> &'static Encoding {
        let western = (self.edition != Edition::First).then_some(&b"fr"[..]);
        // A lone byte and a letter, as in `µg`, can pass for a Chinese character.
        if western.is_some() && !bytes.windows(2).any(|pair| pair[0] & pair[1] >= 0x80) {
            return WINDOWS_1252;
        }
        let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
        detector.feed(bytes, true);
        detector.guess(western, Utf8Detection::Deny)
    }
}

/// Text in whatever encoding it was saved, without its byte-order mark.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) => text.trim_start_matches('\u{feff}').into(),
        Err(_) => Rules::default().decode(bytes).0,
    }
}
