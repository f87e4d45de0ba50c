//! A column seen as groups: its distinct labels in order, and each row's place among them.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use mixwell_system::{Shared, memory};
use mixwell_text::number_label;
use serde::{Deserialize, Serialize};

use crate::order;
use crate::rules::Edition;
use crate::texts::Texts;
use crate::times::Notation;

/// From here up, an `f64` cannot tell neighbouring integers apart.
pub(crate) const EXACT_INTEGERS: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// The distinct labels of a column and a code for each row. Every label has at least one row.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Levels {
    labels: Arc<[String]>,
    codes: Shared<u32>,
}

impl Levels {
    /// The code of a row whose cell is missing.
    pub const MISSING: u32 = u32::MAX;

    /// The labels: by value if all are numbers, else as R sorts them, unless the source gave an order.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// For each row, an index into [`labels`](Self::labels), or [`MISSING`](Self::MISSING).
    pub fn codes(&self) -> &Shared<u32> {
        &self.codes
    }

    /// The label of one row, if it has one.
    pub fn label(&self, row: usize) -> Option<&str> {
        self.labels.get(self.codes[row] as usize).map(String::as_str)
    }

    /// For each of these labels, its place among `known`: how new data meets a fitted model.
    pub fn positions_in(&self, known: &[String]) -> Vec<Option<u32>> {
        let index = LabelIndex::new(known);
        self.labels.iter().map(|label| index.find(label)).collect()
    }

    /// Keeps the order of `labels`, but merges repeats and drops those that no row has.
    /// A code that points at no label is missing.
    pub(crate) fn in_order(labels: &[Option<impl AsRef<str>>], codes: &[u32]) -> Self {
        Self::arrange(labels, codes, |_| {})
    }

    /// As [`in_order`](Self::in_order), with the labels sorted.
    pub(crate) fn sorted(
        labels: &[Option<impl AsRef<str>>],
        codes: &[u32],
        edition: Edition,
    ) -> Self {
        Self::arrange(labels, codes, |used| order::sort(used, edition))
    }

    /// The same for times. Labels that are not times come last.
    pub(crate) fn in_time_order(
        labels: &[Option<String>],
        codes: &[u32],
        notation: Notation,
    ) -> Self {
        Self::arrange(labels, codes, |used| {
            let times =
                used.iter().map(|(label, _)| notation.value(label).unwrap_or(f64::INFINITY));
            let times = times.collect();
            order::sort_by_keys(used, times, f64::total_cmp, str::cmp);
        })
    }

    fn arrange(
        labels: &[Option<impl AsRef<str>>],
        codes: &[u32],
        order: impl Fn(&mut Vec<(&str, usize)>),
    ) -> Self {
        // Each label gets a key to sort by, a place in a map, and a copy.
        memory::require::<[u8; 200]>(labels.len());
        let mut present = vec![false; labels.len()];
        for &code in codes {
            if let Some(flag) = present.get_mut(code as usize) {
                *flag = true;
            }
        }
        let mut used: Vec<(&str, usize)> = (0..labels.len())
            .filter(|&old| present[old])
            .filter_map(|old| Some((labels[old].as_ref()?.as_ref(), old)))
            .collect();
        order(&mut used);

        let mut kept = Vec::with_capacity(used.len());
        let mut places = HashMap::with_capacity(used.len());
        let mut renumbered = vec![Self::MISSING; labels.len()];
        for (label, old) in used {
            renumbered[old] = *places.entry(label).or_insert_with(|| {
                kept.push(label.to_owned());
                kept.len() as u32 - 1
            });
        }
        let renumber = |&code: &u32| *renumbered.get(code as usize).unwrap_or(&Self::MISSING);
        Self { labels: kept.into(), codes: codes.iter().map(renumber).collect() }
    }

    /// The distinct texts among `cells`, sorted.
    pub fn of_texts<S: AsRef<str>>(
        cells: impl IntoIterator<Item = Option<S>>,
        edition: Edition,
    ) -> Self {
        let (texts, codes) = Texts::merged([cells.into_iter().collect()]);
        Self::sorted(&Vec::from_iter(texts.into_iter().map(Some)), &codes, edition)
    }

    /// The distinct values of a numeric column, in increasing order.
    pub(crate) fn of_numbers(values: &[f64]) -> Self {
        // Adding zero turns -0 into 0.
        let key = |value: f64| (value + 0.0).to_bits();
        let mut places: HashMap<u64, u32> = HashMap::new();
        for &value in values.iter().filter(|value| !value.is_nan()) {
            places.entry(key(value)).or_insert_with(|| {
                memory::require::<[u8; 40]>(1);
                0
            });
        }
        memory::require::<[u8; 100]>(places.len());
        let mut distinct: Vec<f64> = places.keys().map(|&bits| f64::from_bits(bits)).collect();
        distinct.sort_unstable_by(f64::total_cmp);
        places.extend(distinct.iter().zip(0..).map(|(&value, code)| (key(value), code)));
        let code = |&value: &f64| places.get(&key(value)).copied().unwrap_or(Self::MISSING);
        Self {
            labels: distinct.into_iter().map(number_label).collect(),
            codes: values.iter().map(code).collect(),
        }
    }

    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let labels: Vec<_> = self.labels.iter().map(Some).collect();
        let codes = memory::collect(rows.iter().map(|&row| self.codes[row]));
        Self::in_order(&labels, &codes)
    }

    /// Whether every code points at a label, which stored levels must show before they are used.
    pub(crate) fn is_sound(&self) -> bool {
        self.codes.iter().all(|&code| code == Self::MISSING || (code as usize) < self.labels.len())
    }
}

/// Finds labels in a list, so that `10`, `"10"` and `10.0` are one group.
#[derive(Debug)]
pub struct LabelIndex<'a> {
    exact: HashMap<&'a str, u32>,
    /// `None` where two labels spell one number, as `1.1` and `1.10` may among words.
    by_value: HashMap<String, Option<u32>>,
}

impl<'a> LabelIndex<'a> {
    /// Indexes `labels`.
    pub fn new(labels: &'a [String]) -> Self {
        let mut by_value = HashMap::new();
        for (label, place) in labels.iter().zip(0..) {
            if let Some(value) = canonical(label) {
                by_value.entry(value).and_modify(|found| *found = None).or_insert(Some(place));
            }
        }
        Self { exact: labels.iter().map(String::as_str).zip(0..).collect(), by_value }
    }

    /// The place of `label`, or else of the one label that has the same value.
    pub fn find(&self, label: &str) -> Option<u32> {
        self.exact.get(label).copied().or_else(|| *self.by_value.get(&canonical(label)?)?)
    }
}

/// One spelling for all labels that mean the same number or truth value. Integers stay exact.
pub(crate) fn canonical(label: &str) -> Option<String> {
    if let Some(truth) = logical(label) {
        return Some(truth.to_string());
    }
    let whole = match label.split_once('.') {
        Some((whole, zeros)) if zeros.bytes().all(|digit| digit == b'0') => whole,
        _ => label,
    };
    let digits = whole.strip_prefix(['-', '+']).unwrap_or(whole);
    if digits.len() > 15 && digits.bytes().all(|digit| digit.is_ascii_digit()) {
        let digits = digits.trim_start_matches('0');
        if digits.len() > 15 {
            return Some(format!("{}{digits}", if whole.starts_with('-') { "-" } else { "" }));
        }
    }
    finite(label).map(number_label)
}

/// The truth value that `label` spells, in any case.
pub(crate) fn logical(label: &str) -> Option<bool> {
    [false, true]
        .into_iter()
        .find(|&truth| label.eq_ignore_ascii_case(if truth { "true" } else { "false" }))
}

/// The number that `label` spells plainly.
pub(crate) fn finite(label: &str) -> Option<f64> {
    label.parse().ok().filter(|value: &f64| value.is_finite())
}
