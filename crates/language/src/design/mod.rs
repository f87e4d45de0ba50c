//! R's expressions and terms, as they stand in `design(…)`, in `I(…)` and in a regression formula,
//! and the design matrices that terms stand for, coded and named as in R.

mod basis;
mod covariance;
mod expression;
mod frames;
pub mod moments;
mod points;
mod process;
mod smooth;
mod syntax;
mod terms;
mod variable;

use std::collections::HashSet;

use mixwell_data::Table;
use mixwell_system::Shared;

use crate::error::{ModelError, Result};
pub use covariance::unit_covariance;
pub use expression::{Expression, Training, Type};
pub use process::gp_distances;
pub use smooth::smooth_blocks;
pub use syntax::{Argument, Kind, Node, Operator};
pub use terms::{Extras, Terms};
use variable::{Evaluated, Variable};

/// The most columns in a design.
const MOST_COLUMNS: usize = 20_000;
/// The most cells in the columns that a design has to make.
const MOST_CELLS: usize = 250_000_000;

/// The recipe for a design matrix. Levels, centres, scales and knots are those of the table that it
/// was made from, so a row's values never depend on the rows that come with it.
#[derive(Debug, Clone)]
pub struct Design {
    variables: Vec<Variable>,
    /// Each column is a product, of one column from each of some variables. The intercept has none.
    columns: Vec<Vec<(usize, usize)>>,
    labels: Vec<String>,
    /// For each column, its place among the terms; the intercept has none.
    terms: Vec<Option<usize>>,
}

impl Design {
    /// The label of the column of ones that a written `1` asks for.
    pub const INTERCEPT: &'static str = "Intercept";

    /// Learns the coding of `terms`.
    pub fn new(terms: &Terms, training: &Training) -> Result<Self> {
        Self::reading(terms, training, Node::clone)
    }

    /// As [`Design::new`], where each variable stands for `meaning` of it.
    pub(crate) fn reading(
        terms: &Terms,
        training: &Training,
        meaning: fn(&Node) -> Node,
    ) -> Result<Self> {
        let variable = |node: &Node| Variable::new(node.plain_name(), &meaning(node), training);
        let variables = terms.variables.iter().map(variable).collect::<Result<_>>()?;
        let mut design =
            Self { variables, columns: Vec::new(), labels: Vec::new(), terms: Vec::new() };
        if terms.intercept == Some(true) {
            design.columns.push(Vec::new());
            design.terms.push(None);
        }
        design.add_terms(terms, training.kept.rows())?;
        design.labels = design.name_columns(terms)?;
        Ok(design)
    }

    fn add_terms(&mut self, terms: &Terms, rows: usize) -> Result<()> {
        let mut spans_constant = terms.intercept != Some(false);
        let mut made = 0;
        for (place, term) in terms.terms.iter().enumerate() {
            let mut columns = vec![Vec::new()];
            for &v in term {
                let variable = &self.variables[v];
                // A factor loses its baseline when an earlier term covers the rest of this one.
                // With no intercept, the first factor stands in for it and keeps every level.
                let covers =
                    |earlier: &Vec<usize>| term.iter().all(|w| *w == v || earlier.contains(w));
                let contrasts = variable.is_factor()
                    && std::mem::replace(&mut spans_constant, true)
                    && (term.len() == 1 || terms.terms[..place].iter().any(covers));
                let range = usize::from(contrasts)..variable.width();
                let width = columns.len() * range.len();
                let is_made = term.len() > 1 || variable.width() > 1;
                if self.columns.len() + width > MOST_COLUMNS
                    || (is_made && (made + width) * rows > MOST_CELLS)
                {
                    let limit = format!("{MOST_COLUMNS} columns or {MOST_CELLS} cells");
                    return Err(terms.variables[v]
                        .error(format!(
                            "with `{}`, the design has more than {limit}",
                            variable.name
                        ))
                        .help(
                            "a factor with many levels is better as a group term, such as (1 | g)",
                        ));
                }
                let extend =
                    |j| columns.iter().map(move |parts: &Vec<_>| [parts, &[(v, j)][..]].concat());
                columns = range.flat_map(extend).collect();
            }
            made += if term.len() > 1 || columns.len() > 1 { columns.len() } else { 0 };
            self.terms.extend(columns.iter().map(|_| Some(place)));
            self.columns.extend(columns);
        }
        Ok(())
    }

    /// R's names, as in `armb:dose`; or `arm[b]:dose` throughout, if two of R's would be the same.
    fn name_columns(&self, terms: &Terms) -> Result<Vec<String>> {
        if self.is_numbered() {
            return Ok((1..=self.columns.len()).map(|place| place.to_string()).collect());
        }
        let part = |&(v, j): &(usize, usize), bracketed: bool| match self.variables[v].suffix(j) {
            suffix if bracketed && !suffix.is_empty() => {
                format!("{}[{suffix}]", self.variables[v].name)
            }
            suffix => format!("{}{suffix}", self.variables[v].name),
        };
        let mut repeated = String::new();
        for bracketed in [false, true] {
            let label = |parts: &Vec<_>| match parts.is_empty() {
                true => Self::INTERCEPT.to_owned(),
                false => parts.iter().map(|p| part(p, bracketed)).collect::<Vec<_>>().join(":"),
            };
            let labels: Vec<String> = self.columns.iter().map(label).collect();
            let mut seen = HashSet::new();
            match labels.iter().find(|label| !seen.insert(*label)) {
                Some(label) => repeated = label.clone(),
                None => return Ok(labels),
            }
        }
        Err(ModelError::at(terms.span, format!("two terms are called `{repeated}`"))
            .help("rename the column"))
    }

    /// Whether it is one penalised smooth or one process, whose columns count from 1.
    pub(crate) fn is_numbered(&self) -> bool {
        matches!(&self.variables[..], [only] if only.is_structure() && only.width() == self.columns.len())
    }

    /// Each column's angular frequency in each input, if the design is one `gp(…)`.
    pub(crate) fn frequencies(&self) -> Option<Vec<f64>> {
        self.variables.first().filter(|_| self.is_numbered())?.frequencies()
    }

    /// The name of each column.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// For each column, the place of its term; the intercept has none.
    pub fn terms(&self) -> &[Option<usize>] {
        &self.terms
    }

    /// The table's columns that it reads; a name may be repeated.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        self.variables
            .iter()
            .flat_map(|own| &own.sources)
            .flat_map(Expression::columns)
            .map(String::as_str)
    }

    /// Those that it takes as factors.
    pub(crate) fn factors(&self) -> impl Iterator<Item = &str> {
        self.variables
            .iter()
            .filter(|own| own.is_factor())
            .filter_map(|own| own.sources[0].column())
    }

    /// The levels of each factor that is made from `column` alone.
    pub(crate) fn levels_made_from(&self, column: &str) -> Vec<&[String]> {
        let own = self
            .variables
            .iter()
            .filter(|own| own.sources.iter().all(|it| it.columns() == [column]));
        own.filter_map(Variable::levels).collect()
    }

    /// Each factor's name and first level.
    pub fn baselines(&self) -> Vec<(String, String)> {
        let baseline = |own: &Variable| Some((own.name.clone(), own.baseline()?.clone()));
        self.variables.iter().filter_map(baseline).collect()
    }

    /// The columns of the first term that is made of factors alone. With no intercept, they sum to one.
    pub fn standing_for_intercept(&self) -> impl Iterator<Item = usize> {
        let of_factors =
            |parts: &Vec<(usize, usize)>| parts.iter().all(|&(v, _)| self.variables[v].is_factor());
        let term = self.columns.iter().position(of_factors).map(|column| self.terms[column]);
        (0..self.columns.len()).filter(move |&column| Some(self.terms[column]) == term)
    }

    /// The columns of the matrix for the rows of `table`. A plain numeric column is shared, not copied.
    pub fn matrix(&self, table: &Table) -> Result<Vec<Shared<f64>>> {
        let values = self.variables.iter().map(|variable| variable.evaluate(table));
        let values = values.collect::<Result<Vec<_>>>()?;
        let part = |&(v, j): &(usize, usize)| match &values[v] {
            Evaluated::Columns(columns) => columns[j].clone(),
            Evaluated::Codes(codes) => {
                codes.iter().map(|&code| f64::from(code as usize == j)).collect()
            }
        };
        let times =
            |a: Shared<f64>, b: Shared<f64>| a.iter().zip(b.iter()).map(|(a, b)| a * b).collect();
        let ones = || vec![1.0; table.rows()].into();
        Ok(self
            .columns
            .iter()
            .map(|parts| parts.iter().map(part).reduce(times).unwrap_or_else(ones))
            .collect())
    }
}

/// Refuses a basis of `width` columns that is too large for the fitted rows.
fn require_room(call: &Node, width: usize, most: usize, training: &Training) -> Result<()> {
    if width <= most && width.saturating_mul(training.kept.rows()) <= MOST_CELLS {
        return Ok(());
    }
    let problem = format!("`{call}` has more than {most} columns or {MOST_CELLS} cells");
    Err(call.error(problem).help("use a smaller `k`"))
}

/// The numbers of each of `sources` in the rows of `table`.
fn numbers_of(sources: &[Expression], table: &Table) -> Result<Vec<Shared<f64>>> {
    sources.iter().map(|source| source.numbers(table)).collect()
}

fn slices(columns: &[Shared<f64>]) -> Vec<&[f64]> {
    columns.iter().map(|column| &column[..]).collect()
}

#[cfg(test)]
mod tests;
