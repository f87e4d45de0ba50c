//! Numbers as people write them: either decimal mark, grouped thousands, a typographic minus.

use mixwell_system::Filling;

use crate::levels::EXACT_INTEGERS;
use crate::rules::Rules;

/// What a file as a whole suggests of its decimal mark, for a column that does not show its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Convention {
    Known(Mark),
    /// Semicolons go with decimal commas, so `1.234` is in doubt.
    Semicolons,
    /// Nothing speaks against decimal points, so `1,234` is in doubt.
    Unknown,
}

/// The character before a number's fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Point,
    Comma,
}

/// What a text means under each decimal mark.
#[derive(Clone, Copy, Debug)]
pub(super) struct Readings {
    point: Option<f64>,
    comma: Option<f64>,
}

impl Readings {
    pub(super) fn of(text: &str) -> Self {
        if let Ok(value) = fast_float2::parse::<f64, _>(text) {
            let comma = if text.contains('.') { ungrouped(text, Mark::Comma) } else { Some(value) };
            return Self { point: Some(value), comma };
        }
        Self { point: ungrouped(text, Mark::Point), comma: ungrouped(text, Mark::Comma) }
    }

    pub(super) fn under(self, mark: Mark) -> Option<f64> {
        match mark {
            Mark::Point => self.point,
            Mark::Comma => self.comma,
        }
    }

    pub(super) fn is_number(self) -> bool {
        self.point.or(self.comma).is_some()
    }

    /// Whether the mark decides the value, as it does for `1,234`.
    pub(super) fn is_ambiguous(self) -> bool {
        matches!((self.point, self.comma), (Some(point), Some(comma)) if point.to_bits() != comma.to_bits())
    }
}

/// The mark that most of the texts which allow only one mark allow.
pub(super) fn evident_mark(readings: impl Iterator<Item = Readings>) -> Option<Mark> {
    let (mut points, mut commas) = (0usize, 0);
    for Readings { point, comma } in readings {
        points += usize::from(point.is_some() && comma.is_none());
        commas += usize::from(comma.is_some() && point.is_none());
    }
    (points + commas > 0).then_some(if commas > points { Mark::Comma } else { Mark::Point })
}

/// The value of `text` if its decimal mark is `mark`, and any separators stand between thousands.
fn ungrouped(text: &str, mark: Mark) -> Option<f64> {
    let (decimal, other) = if mark == Mark::Point { ('.', ',') } else { (',', '.') };
    let unsigned = text.strip_prefix(['-', '−', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, ""));
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == decimal) {
        return None;
    }
    let between = [other, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];
    let separator = whole.chars().find(|letter| between.contains(letter));
    if separator.is_some_and(|separator| !in_thousands(whole, separator)) {
        return None;
    }
    let mut plain = String::with_capacity(text.len() + 1);
    plain.extend(text.starts_with(['-', '−']).then_some('-'));
    plain.extend(whole.chars().filter(|&letter| Some(letter) != separator));
    if !fraction.is_empty() {
        plain.extend([".", fraction]);
    }
    fast_float2::parse(plain).ok()
}

/// Whether digits are grouped in threes, or in twos before the last three as in India.
fn in_thousands(whole: &str, separator: char) -> bool {
    let digits = |group: &str| group.bytes().all(|digit| digit.is_ascii_digit());
    let mut groups = whole.split(separator);
    let (Some(first), Some(last)) = (groups.next(), groups.next_back()) else { return false };
    let all_of = |len| groups.clone().all(|group| group.len() == len && digits(group));
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && digits(first)
        && digits(last)
        && (all_of(3) || (separator == ',' && first.len() < 3 && all_of(2)))
}

/// The value of a cell that needs no judgement: missing, or a number in the file's own convention.
#[inline]
pub(super) fn plain_number(text: &[u8], convention: Convention, rules: &Rules) -> Option<f64> {
    let parse = |bytes: &[u8]| {
        let exact = |value: &f64| {
            value.abs() < EXACT_INTEGERS || text.iter().any(|byte| b"eE".contains(byte))
        };
        fast_float2::parse(bytes).ok().filter(exact)
    };
    let number = match convention {
        Convention::Known(Mark::Point) | Convention::Unknown => parse(text),
        _ if text.contains(&b'.') => None,
        Convention::Semicolons => parse(text),
        Convention::Known(Mark::Comma) => {
            let mut spelling = [0; 40];
            let spelling = spelling.get_mut(..text.len())?;
            for (to, &from) in spelling.iter_mut().zip(text) {
                *to = if from == b',' { b'.' } else { from };
            }
            parse(spelling)
        }
    };
    number.or_else(|| rules.is_missing(str::from_utf8(text).ok()?).then_some(f64::NAN))
}

/// What the spellings of some numbers show, and so whether two codes may have one value.
#[derive(Clone, Copy, Default)]
pub(super) struct Spelling {
    /// Whether one is like `0117` or `1E2`.
    odd: bool,
    /// Whether one is like `1.10`, and a bit for each number of decimal places that was seen.
    padded: bool,
    places: u32,
}

impl Spelling {
    #[inline]
    pub(super) fn of(text: &[u8]) -> Self {
        let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let (before, last) = text.split_at(text.len() - digits);
        let is_fraction = before.ends_with(b".");
        let is_well = matches!(before, [whole @ .., b'e' | b'E'] if !whole.contains(&b'.'));
        Self {
            odd: matches!(text, [b'0', b'0'..=b'9', ..]) || is_well,
            padded: is_fraction && last.ends_with(b"0") && last.iter().any(|&digit| digit != b'0'),
            places: u32::from(is_fraction) << digits.min(31),
        }
    }

    /// Whether a label that is spelt so says more than its value does.
    pub(super) fn is_code(self) -> bool {
        self.odd || self.padded
    }

    #[inline]
    fn add(&mut self, other: Self) {
        self.odd |= other.odd;
        self.padded |= other.padded;
        self.places |= other.places;
    }
}

/// A column that is taken for [plain numbers](plain_number), until a cell is not one.
#[derive(Default)]
pub(super) struct PlainNumbers {
    /// The cells that were pushed, or else those of the blocks that were appended.
    pushed: Vec<f64>,
    pub(super) joined: Filling<f64>,
    spelling: Spelling,
    spoilt: bool,
}

impl PlainNumbers {
    pub(super) fn with_capacity(rows: usize) -> Self {
        Self { pushed: Vec::with_capacity(rows), ..Self::default() }
    }

    #[inline]
    pub(super) fn push(&mut self, text: &[u8], convention: Convention, rules: &Rules) {
        match plain_number(text, convention, rules) {
            Some(value) => self.pushed.push(value),
            None => self.spoilt = true,
        }
        // Once the places are known to vary, a fraction such as `-1.25` shows nothing more.
        let is_usual =
            matches!(text, [_, b'.', .., b'1'..=b'9'] | [b'-', _, b'.', .., b'1'..=b'9']);
        if !is_usual || self.spelling.places.count_ones() < 2 {
            self.spelling.add(Spelling::of(text));
        }
    }

    /// Adds the cells of one of about so many `blocks`.
    pub(super) fn append(&mut self, other: Self, blocks: f64) {
        if self.joined.is_empty() {
            self.joined = Filling::expecting((blocks * other.pushed.len() as f64) as usize);
        }
        self.spoilt |= other.spoilt;
        self.spelling.add(other.spelling);
        self.joined.append(&other.pushed);
    }

    /// Whether the values do not tell all.
    pub(super) fn need_spellings(&self) -> bool {
        let Spelling { odd, padded, places } = self.spelling;
        self.spoilt || odd || (padded && places.count_ones() > 1)
    }
}
