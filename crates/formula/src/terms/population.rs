//! The terms whose coefficients all rows share.

use mixwell_language::design::{Node, Operator, Terms};
use mixwell_language::syntax::Syntax;

use super::special::{self, Specials};
use super::{Linear, coefficients, intercept, product, range};
use crate::Result;
use crate::statements::Formula;
use crate::writer::Writer;

#[derive(Debug, Clone)]
pub(crate) struct Population {
    /// Those of the design matrix.
    pub terms: Terms,
    pub(super) specials: Specials,
    /// Those of `cs()`, which have a coefficient at each threshold.
    specific: Option<Terms>,
    /// Whether a prior on `Intercept` is for the predictors at their means.
    is_centred: bool,
    /// Whether a factor keeps all its levels if there is no intercept.
    has_cell_means: bool,
}

impl Population {
    pub(super) fn new(
        all: &Terms,
        specific: Vec<Node>,
        formula: &Formula,
        names_intercept: bool,
    ) -> Result<Self> {
        let (is_centred, has_cell_means) =
            (formula.is_centred && !names_intercept, formula.has_cell_means);
        let terms = all.only(|term| !term.iter().any(|&v| special::is_special(&all.variables[v])));
        let specific = specific.into_iter().reduce(|all, next| all.combine(Operator::Plus, &next));
        let specific = specific.map(|it| Terms::plain(&it)).transpose()?;
        Ok(Self { terms, specials: Specials::new(all)?, specific, is_centred, has_cell_means })
    }

    pub(super) fn inputs(&self) -> Vec<&Node> {
        let specific = self.specific.iter().flat_map(|it| &it.variables);
        self.terms.variables.iter().chain(specific).chain(self.specials.inputs()).collect()
    }

    pub(super) fn has_specials(&self) -> bool {
        self.specials.inputs().next().is_some()
    }

    /// Whether a predictor's true values are unknowns.
    pub fn has_latent_values(&self) -> bool {
        self.specials.has_latent_values()
    }

    /// The columns that it takes with their blanks imputed.
    pub fn imputed(&self) -> impl Iterator<Item = &Node> {
        self.specials.imputed()
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let first_role = writer.roles.len();
        let form = intercept::Form::choose(writer, linear, &self.terms, self.is_centred)?;
        let intercept = self.terms.intercept.filter(|&it| !it && self.has_cell_means);
        let terms = Terms { intercept, ..self.terms.clone() };
        let subset = linear.response.left.subset.as_ref().map(|it| writer.value(it)).transpose()?;
        let times = |linear: &mut Linear, matrix: Syntax, b: Syntax| match form.is_centred() {
            true if let Some(subset) = &subset => {
                let mean = |of: Syntax| Syntax::call("mean", [of]);
                let centre = mean(matrix.clone() * subset) / mean(subset.clone());
                linear.shifts.push(product(centre.clone(), &b));
                product(matrix - centre, b)
            }
            true => {
                linear.shifts.push(product(Syntax::call("mean", [matrix.clone()]), &b));
                product(Syntax::call("center", [matrix]), b)
            }
            false => product(matrix, b),
        };
        let across = linear.contrasts().map(|it| (it, linear.response.classes.len() - 1));
        if let Some(slopes) = coefficients::declare(writer, linear, ["X", "b"], &terms, across)? {
            let part = times(linear, slopes.matrix, slopes.b);
            linear.parts.push(part);
            linear.columns = slopes.columns;
        }
        if let Some(specific) = &self.specific {
            let steps = linear.thresholds(&specific.node())?;
            let across = Some((range(1, steps), steps));
            if let Some(slopes) =
                coefficients::declare(writer, linear, ["Xcs", "bcs"], specific, across)?
            {
                let part = times(linear, slopes.matrix, slopes.b);
                linear.named.push(("specific", part));
            }
        }
        self.specials.write(writer, linear, form.is_centred())?;
        let slope_roles = writer.roles.len() - first_role;
        form.write(writer, linear)?;
        // The intercept is computed from the slopes, but a reader wants it first.
        writer.roles[first_role..].rotate_left(slope_roles);
        Ok(())
    }
}
