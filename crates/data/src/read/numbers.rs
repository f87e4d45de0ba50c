//! Numbers as people write them: either decimal mark, grouped thousands, a typographic minus.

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
