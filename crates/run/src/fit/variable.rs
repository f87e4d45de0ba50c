//! The names and shapes of what a run keeps.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Fit;
use crate::{Error, Result};

/// A parameter or a saved value. Its elements take one column each, the last dimension fastest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name in the model.
    pub name: String,
    /// None for a scalar.
    pub dimensions: Vec<Dimension>,
    /// Whether it is sampled, and not computed from others.
    pub parameter: bool,
}

/// A dimension of a [`Variable`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dimension {
    /// Its name, such as the column whose levels it runs over.
    pub name: String,
    /// One for each position.
    pub labels: Vec<String>,
}

impl Variable {
    /// The number of elements.
    pub fn size(&self) -> usize {
        self.dimensions
            .iter()
            .fold(1, |size, dimension| size.saturating_mul(dimension.labels.len()))
    }

    /// The name of one element, such as `beta[V1,virginica]`.
    pub fn element_name(&self, element: usize) -> String {
        let mut name = self.name.clone();
        let mut stride = self.size();
        for (place, Dimension { labels, .. }) in self.dimensions.iter().enumerate() {
            stride /= labels.len();
            name.push(if place == 0 { '[' } else { ',' });
            name.push_str(&labels[element / stride % labels.len()]);
        }
        if !self.dimensions.is_empty() {
            name.push(']');
        }
        name
    }
}

impl Fit {
    /// Each variable, with the columns that hold its elements.
    pub fn layout(&self) -> impl Iterator<Item = (&Variable, Range<usize>)> {
        self.variables().iter().scan(0, |end, variable| {
            let start = std::mem::replace(end, *end + variable.size());
            Some((variable, start..*end))
        })
    }

    /// The variable called `name`, with the columns that hold its elements.
    pub fn variable(&self, name: &str) -> Option<(&Variable, Range<usize>)> {
        self.layout().find(|(variable, _)| variable.name == name)
    }

    /// The name of each column of the variables.
    pub fn names(&self) -> &[String] {
        self.names.get_or_init(|| {
            mixwell_system::memory::require::<[u8; 100]>(self.specification.width());
            let variables = self.variables().iter();
            variables
                .flat_map(|own| (0..own.size()).map(|element| own.element_name(element)))
                .collect()
        })
    }

    /// The columns that `patterns` pick, in that order; every variable's if there is no pattern.
    ///
    /// A pattern is a variable (`b`), an element (`b[age]`) or a statistic (`lp__`). In the first
    /// two, `*` stands for any text. One that picks nothing is an error.
    pub fn select(&self, patterns: &[impl AsRef<str>]) -> Result<Vec<usize>> {
        let names = self.names();
        if patterns.is_empty() {
            return Ok((0..names.len()).collect());
        }
        let mut chosen = Vec::new();
        for pattern in patterns.iter().map(AsRef::as_ref) {
            let before = chosen.len();
            let tight = pattern.replace(", ", ",");
            for (variable, columns) in self.layout() {
                let whole = matches(pattern, &variable.name);
                let picks = |name: &str| whole || matches(pattern, name) || matches(&tight, name);
                chosen.extend(columns.filter(|&column| picks(&names[column])));
            }
            chosen.extend(self.statistic(pattern));
            if chosen.len() == before {
                return Err(self.nothing_called(pattern));
            }
        }
        let mut seen = vec![false; names.len() + self.statistics().len()];
        chosen.retain(|&column| !std::mem::replace(&mut seen[column], true));
        Ok(chosen)
    }

    /// The name of any column: a variable's element, or a statistic.
    pub fn column_name(&self, column: usize) -> &str {
        self.names().get(column).unwrap_or_else(|| &self.statistics()[column - self.names().len()])
    }

    fn nothing_called(&self, pattern: &str) -> Error {
        let stem = pattern.split('[').next().unwrap_or(pattern);
        let known: Vec<&str> = match self.variable(stem) {
            Some((_, columns)) => self.names()[columns].iter().map(String::as_str).collect(),
            None => self.variables().iter().map(|variable| variable.name.as_str()).collect(),
        };
        let known = mixwell_text::listed_up_to(12, known);
        Error::invalid(format!("the run has no variable `{pattern}`; it has {known}"))
    }
}

/// Whether `text` fits `pattern`, in which `*` stands for any text.
fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, tail) = rest.rsplit_once('*').unwrap_or(("", rest));
    let inner = text.strip_prefix(head).and_then(|text| text.strip_suffix(tail));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |rest, piece| Some(rest.split_once(piece)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_text() {
        assert!(matches("b[*,virginica]", "b[V1,virginica]"));
        assert!(matches("*a*a*", "alpha"));
        assert!(!matches("ab*ba", "aba"));
        assert!(!matches("b", "beta"));
    }
}
