//! What a user should know of a formula and its data before trusting the fit.

use std::fmt;

use mixwell_language::listed;

/// A reason to doubt what a regression's estimates mean. It prints as a sentence.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Caution {
    /// These coefficients' columns are the same in every row, as that of an empty cell is.
    Constant(Vec<String>),
    /// These coefficients' columns determine one another.
    Aliased(Vec<String>),
    /// There are more coefficients than rows can tell apart.
    TooFewRows {
        /// How many coefficients.
        coefficients: usize,
        /// How many rows.
        rows: usize,
    },
    /// The likelihood rises without end as these grow, as it does when classes are separated.
    Unbounded(Vec<String>),
    /// Weights that are not whole numbers sum to far more than the rows.
    HeavyWeights {
        /// The weights, as they were written.
        weights: String,
        /// Their sum.
        total: f64,
        /// How many rows.
        rows: usize,
    },
}

impl Caution {
    /// For those of `terms` that are not among the aliases of `earlier` cautions.
    pub(crate) fn unbounded(mut terms: Vec<String>, earlier: &[Self]) -> Option<Self> {
        let mut seen = std::collections::HashSet::new();
        for caution in earlier {
            match caution {
                Self::Constant(known) | Self::Aliased(known) => seen.extend(known.iter().cloned()),
                Self::TooFewRows { .. } => return None,
                _ => {}
            }
        }
        terms.retain(|term| seen.insert(term.clone()));
        // The intercept is at the predictors' means, so it follows any coefficient.
        let is_intercept = |term: &String| term.starts_with("intercept");
        if !terms.iter().all(is_intercept) {
            terms.retain(|term| !is_intercept(term));
        }
        (!terms.is_empty()).then_some(Self::Unbounded(terms))
    }
}

impl fmt::Display for Caution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(terms) => write!(
                f,
                "only the prior speaks for {}: the column is the same in every row, or no row has that combination",
                listed(terms)
            ),
            Self::Aliased(terms) => write!(
                f,
                "only the prior tells {} apart: their columns determine one another, as duplicates do or when a combination has no rows",
                listed(terms)
            ),
            Self::TooFewRows { coefficients, rows } => {
                write!(
                    f,
                    "{rows} rows cannot tell {coefficients} coefficients apart, so the prior does"
                )
            }
            Self::Unbounded(terms) => write!(
                f,
                "only the prior keeps {} finite: some rows can be predicted perfectly (separation), so the size of the estimates is the prior's",
                listed(terms)
            ),
            Self::HeavyWeights { weights, total, rows } => write!(
                f,
                "the weights `{weights}` make {rows} rows count as {total:.0}, so the intervals are that much narrower; for survey weights, write `weights({weights}, scale = TRUE)`"
            ),
        }
    }
}
