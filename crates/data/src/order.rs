//! The order of labels that no source has given one.

use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::levels::finite;
use crate::rules::Edition;

/// Sorts by value if all labels are numbers, and otherwise as R does in an English locale.
///
/// A run's model is built again with this order, so it must not follow a system's or a library's.
pub(crate) fn sort<T: Copy>(labels: &mut Vec<(&str, T)>, edition: Edition) {
    if let Some(values) = labels.iter().map(|(label, _)| finite(label)).collect() {
        sort_by_keys(labels, values, f64::total_cmp, by_digits);
    } else if edition == Edition::First {
        labels.sort_unstable_by_key(|(label, _)| *label);
    } else {
        let keys = labels.iter().map(|(label, _)| base_letters(label)).collect();
        sort_by_keys(labels, keys, String::cmp, by_accents_and_case);
    }
}

pub(crate) fn sort_by_keys<K, T: Copy>(
    labels: &mut Vec<(&str, T)>,
    keys: Vec<K>,
    compare: impl Fn(&K, &K) -> Ordering,
    break_tie: fn(&str, &str) -> Ordering,
) {
    let mut keyed: Vec<_> = keys.into_iter().zip(labels.iter().copied()).collect();
    keyed.sort_unstable_by(|(x, a), (y, b)| compare(x, y).then_with(|| break_tie(a.0, b.0)));
    *labels = keyed.into_iter().map(|(_, entry)| entry).collect();
}

/// Orders two labels that round to the same `f64`.
fn by_digits(a: &str, b: &str) -> Ordering {
    let by_size = a.len().cmp(&b.len()).then_with(|| a.cmp(b));
    if a.starts_with('-') && b.starts_with('-') { by_size.reverse() } else { by_size }
}

/// `label` without case or accents, and with its signs moved before the digits.
fn base_letters(label: &str) -> String {
    const SIGNS: &str = "\t\n _-–—,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$£€";
    let mut key = String::with_capacity(label.len());
    if label.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return label.to_ascii_lowercase();
    }
    for letter in label.nfkd().flat_map(char::to_lowercase) {
        match letter {
            'a'..='z' | '0'..='9' => key.push(letter),
            'æ' => key.push_str("ae"),
            'œ' => key.push_str("oe"),
            'ß' => key.push_str("ss"),
            'ø' => key.push('o'),
            'ł' => key.push('l'),
            'đ' | 'ð' => key.push('d'),
            _ if is_combining_mark(letter) => {}
            _ if letter.is_alphanumeric() => key.push(letter),
            _ => match SIGNS.chars().position(|sign| sign == letter) {
                Some(rank) => key.push(char::from(rank as u8)),
                None => key.extend(['/', letter]),
            },
        }
    }
    key
}

/// Plain letters come before accented ones, and then small ones before capitals.
fn by_accents_and_case(a: &str, b: &str) -> Ordering {
    let acute_before_grave = |letter| if letter == '\u{301}' { '\u{2ff}' } else { letter };
    let [x, y] = [a, b].map(|it| it.nfd().flat_map(char::to_lowercase).map(acute_before_grave));
    x.cmp(y).then_with(|| b.cmp(a))
}
