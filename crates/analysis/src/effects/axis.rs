//! The values that a column is given in turn.

use mixwell_data::{Column, Kind, LabelIndex, number_label};
use mixwell_language::{Model, listed};
use mixwell_run::{Error, Result};
use mixwell_stats::{mean, quantiles};
use mixwell_text::{round_decimals, round_significant};

/// The points of a grid, and the most values of a column that are taken in place of one.
const POINTS: usize = 11;
const FEW_VALUES: usize = 12;
const MOST_IN_RANGE: f64 = 100_000.0;

/// A column, with some values in order.
#[derive(Clone, Debug)]
pub struct Axis {
    /// The column's name.
    pub name: String,
    /// Each value, as text.
    pub labels: Vec<String>,
    /// The values, if they are numbers or times.
    pub numbers: Option<Vec<f64>>,
    /// How the labels are read, unless they are plain numbers.
    pub(super) kind: Option<Kind>,
}

impl Axis {
    pub(super) fn of_labels(name: &str, labels: Vec<String>) -> Self {
        Self { name: name.into(), labels, numbers: None, kind: Some(Kind::Categorical) }
    }

    /// A column with these numbers.
    pub fn of_numbers(name: &str, numbers: Vec<f64>) -> Self {
        let labels = numbers.iter().map(|&number| number_label(number)).collect();
        Self { name: name.into(), labels, numbers: Some(numbers), kind: None }
    }

    /// Some labels of `column`, read as it reads them.
    pub(super) fn like(column: &Column, labels: Vec<String>) -> Self {
        let numbers = labels.iter().map(|label| label.parse().ok()).collect();
        if let (Some(_), Some(numbers)) = (column.as_numbers(), numbers) {
            return Self::of_numbers(column.name(), numbers);
        }
        let mut axis = Self { kind: Some(column.kind()), ..Self::of_labels(column.name(), labels) };
        if matches!(column.kind(), Kind::Time(_)) {
            let all = Vec::from_iter(0..axis.len() as u32);
            axis.numbers = axis.column(&all).numbers().ok().map(|numbers| numbers.to_vec());
        }
        axis
    }

    /// The number of values.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    /// A column of the values at `places`.
    pub(super) fn column(&self, places: &[u32]) -> Column {
        match (self.kind, &self.numbers) {
            (None, Some(numbers)) => Column::from_numbers(
                &self.name,
                Vec::from_iter(places.iter().map(|&it| numbers[it as usize])),
            ),
            (kind, _) => Column::from_levels(
                &self.name,
                kind.unwrap_or(Kind::Categorical),
                &self.labels,
                places,
            ),
        }
    }

    /// A factor's levels, or points from the least fitted value of a number to the greatest.
    pub fn grid(model: &Model, name: &str, points: Option<usize>) -> Result<Self> {
        let column = fitted(model, name)?;
        if let Some(levels) = model.levels_of(name) {
            return Ok(Self::like(column, levels));
        }
        let numbers = column.numbers()?;
        let mut rows = Vec::from_iter((0..numbers.len()).filter(|&row| !numbers[row].is_nan()));
        rows.sort_unstable_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
        rows.dedup_by_key(|row| numbers[*row]);
        if rows.len() > points.map_or(FEW_VALUES, |_| 1) {
            let (low, high) = (numbers[rows[0]], numbers[rows[rows.len() - 1]]);
            let last = points.unwrap_or(POINTS) - 1;
            let step = (high - low) / last as f64;
            // Inner points are rounded well within a step, so that they read as they would be typed.
            let digits = (3.0 - step.log10().floor()).clamp(0.0, 300.0) as usize;
            let point = |place: usize| match low + step * place as f64 {
                _ if place == last => high,
                x if place > 0 => round_decimals(x, digits),
                x => x,
            };
            if column.as_numbers().is_some() || points.is_some() {
                return Ok(Self::of_numbers(name, (0..=last).map(point).collect()));
            }
            let nearest =
                |x| rows[rows.partition_point(|&row| numbers[row] < x).min(rows.len() - 1)];
            rows = (0..=last).map(point).map(nearest).collect();
            rows.dedup();
        }
        Ok(Self::like(column, rows.iter().filter_map(|&row| column.label(row)).collect()))
    }

    /// The values that `texts` spell.
    pub fn stated(model: &Model, name: &str, texts: &[String]) -> Result<Self> {
        let column = fitted(model, name)?;
        if texts.is_empty() {
            return Err(Error::invalid(format!("`{name}` is given no value")));
        }
        if let Some(levels) = model.levels_of(name) {
            let index = LabelIndex::new(&levels);
            let level = |text: &String| {
                index.find(text).map(|place| levels[place as usize].clone()).ok_or_else(|| {
                    Error::invalid(format!(
                        "`{text}` is not a level of `{name}`, which has {}",
                        listed(&levels)
                    ))
                })
            };
            return Ok(Self::like(column, texts.iter().map(level).collect::<Result<_>>()?));
        }
        let mut fitted = column.numbers()?.to_vec();
        fitted.retain(|value| !value.is_nan());
        let mut numbers = |text: &String| match text.as_str() {
            "mean" => Some(vec![mean(&fitted)]),
            "min" => Some(quantiles(&mut fitted, [0.0]).into()),
            "median" => Some(quantiles(&mut fitted, [0.5]).into()),
            "max" => Some(quantiles(&mut fitted, [1.0]).into()),
            _ => range(text),
        };
        match texts.iter().map(&mut numbers).collect::<Option<Vec<_>>>() {
            Some(numbers) => Ok(Self::of_numbers(name, numbers.concat())),
            None => {
                let axis = Self::like(column, texts.to_vec());
                let read = axis.column(&Vec::from_iter(0..axis.len() as u32)).numbers();
                read.ok().filter(|it| it.iter().all(|it| it.is_finite())).map(|_| axis).ok_or_else(|| {
                    Error::invalid(format!(
                        "`{name}` takes numbers, ranges such as 0:10 or 0:1:0.25, mean, median, min or \
                         max, not {}",
                        listed(texts.iter().filter(|text| numbers(text).is_none()))
                    ))
                })
            }
        }
    }
}

fn fitted<'m>(model: &'m Model, name: &str) -> Result<&'m Column> {
    Ok(model.table().ok_or_else(|| Error::invalid("the model has no table"))?.column(name)?)
}

/// The numbers of `X`, `FIRST:LAST` or `FIRST:LAST:STEP`.
fn range(text: &str) -> Option<Vec<f64>> {
    let number = |part: &str| part.trim().parse().ok().filter(|it: &f64| it.is_finite());
    let (first, last, step) = match text.split(':').map(number).collect::<Option<Vec<f64>>>()?[..] {
        [only] => return Some(vec![only]),
        [first, last] => (first, last, 1.0),
        [first, last, step] => (first, last, step),
        _ => return None,
    };
    let steps =
        Some((last - first) / step + 1e-9).filter(|it| (0.0..MOST_IN_RANGE).contains(it))?;
    Some((0..=steps as usize).map(|at| round_significant(first + step * at as f64, 15)).collect())
}

/// Reads settings such as `age = 50, 70, sex = F`. A label with a comma or `=` in it goes in quotes.
pub fn settings(text: &str) -> Result<Vec<(String, Vec<String>)>> {
    let fault =
        || Error::invalid(format!("`{text}` should be like \"age=70\" or \"age=50,70, sex=F\""));
    let (mut all, mut rest): (Vec<(String, Vec<String>)>, _) = (Vec::new(), text.trim());
    while !rest.is_empty() {
        let (word, after) = match rest.chars().next().filter(|first| "\"'`".contains(*first)) {
            Some(quote) => rest[1..].split_once(quote).ok_or_else(fault)?,
            None => {
                let (word, after) = rest.split_at(rest.find([',', ';', '=']).unwrap_or(rest.len()));
                (word.trim(), after)
            }
        };
        let mut after = after.trim_start().chars();
        match after.next() {
            _ if word.is_empty() => return Err(fault()),
            Some('=') => all.push((word.into(), Vec::new())),
            Some(',' | ';') | None => all.last_mut().ok_or_else(fault)?.1.push(word.into()),
            Some(_) => return Err(fault()),
        }
        rest = after.as_str().trim_start();
    }
    if all.is_empty() { Err(fault()) } else { Ok(all) }
}

#[cfg(test)]
mod tests {
    use super::{range, settings};

    #[test]
    fn settings_and_ranges_are_read() {
        let found = settings("age = 50,70, `a b`='x, y=z'; c=d").unwrap();
        let flat = Vec::from_iter(
            found.iter().map(|(name, values)| format!("{name}>{}", values.join("|"))),
        );
        assert_eq!(flat, ["age>50|70", "a b>x, y=z", "c>d"]);
        assert!(["70", "", "a==1", "a='b"].iter().all(|text| settings(text).is_err()));
        assert_eq!(range("0:0.3:0.1").unwrap(), [0.0, 0.1, 0.2, 0.3]);
        assert!(["3:1", "0:1:0", "0:1e9", "inf"].iter().all(|text| range(text).is_none()));
    }
}
