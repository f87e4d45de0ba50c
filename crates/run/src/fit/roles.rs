//! What each variable of a run from a formula is for.

use std::ops::Range;

use mixwell_formula::{Part, Role};

use crate::{Fit, Variable};

/// The note that holds the [`Part`]s, as JSON.
pub const ROLES_NOTE: &str = "roles";

impl Fit {
    /// For a run from a formula, what each variable is for, in the order that a reader wants them.
    pub fn roles(&self) -> Option<Vec<Part>> {
        serde_json::from_str(self.note(ROLES_NOTE)?).ok()
    }

    /// The variables whose roles are `wanted`, each with its part and its columns.
    #[doc(hidden)]
    pub fn with_roles(
        &self,
        wanted: impl Fn(Role) -> bool,
    ) -> Option<Vec<(Part, &Variable, Range<usize>)>> {
        let parts = self.roles()?.into_iter().filter(|part| wanted(part.role));
        let placed = |part: Part| self.variable(&part.variable).map(|(own, at)| (part, own, at));
        Some(parts.filter_map(placed).collect())
    }

    /// For a run from a formula, the columns that a reader wants first: the intercept, `b`, and the
    /// spreads, correlations and family parameters. Group effects and working variables are left out.
    pub fn headline(&self) -> Option<Vec<usize>> {
        let mut shown = Vec::new();
        for (part, _, columns) in self.with_roles(Role::is_headline)? {
            // A correlation matrix says all that it has to above its diagonal.
            let (first, side) = (columns.start, columns.len().isqrt());
            let is_above = |column: &usize| (column - first) / side < (column - first) % side;
            shown.extend(columns.filter(|it| !part.role.is_correlation() || is_above(it)));
        }
        Some(shown)
    }
}
