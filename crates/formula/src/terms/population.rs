//! The population coefficients `b`, which all rows share.

use std::f64::consts::FRAC_1_SQRT_2;

use mixwell_language::design::moments::{quantile, sorted};
use mixwell_language::design::{Design, Node, Terms};
use mixwell_language::syntax::Syntax;

use super::{Linear, intercept, normal};
use crate::Result;
use crate::priors::Prior;
use crate::roles::Role;
use crate::scales::rounded;
use crate::writer::Writer;

#[derive(Debug, Clone)]
pub(crate) struct Population {
    /// With the straight part of each smooth in the place of the smooth.
    pub terms: Terms,
}

/// The design matrix and its coefficients.
pub(super) struct Slopes {
    pub matrix: Syntax,
    pub b: Syntax,
}

impl Population {
    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let first_role = writer.roles.len();
        let slopes = self.slopes(writer, linear)?;
        let slope_roles = writer.roles.len() - first_role;
        intercept::write(writer, linear, &self.terms, slopes)?;
        // The intercept is computed from the slopes, but a reader wants it first.
        writer.roles[first_role..].rotate_left(slope_roles);
        Ok(())
    }

    /// Declares `b`, unless there are no terms.
    fn slopes(&self, writer: &mut Writer, linear: &Linear) -> Result<Option<Slopes>> {
        let terms =
            Terms { intercept: self.terms.intercept.filter(|&it| !it), ..self.terms.clone() };
        let design = Design::new(&terms, &writer.training)?;
        let labels = design.labels();
        if labels.is_empty() {
            return Ok(None);
        }
        let columns = design.matrix(writer.training.kept)?;
        let matrix = writer.design(&linear.own("X"), &terms);
        let b = linear.parameter(writer, "b", Role::Coefficients, None);
        linear.heading(writer, "Population coefficients");
        writer.offer(&b, labels);

        // A user's prior for the `chosen` coefficients, which `index` picks.
        let stated = |writer: &mut Writer, prior: &Prior, chosen: &[usize], index: &Syntax| {
            let Some(horseshoe) = prior.horseshoe else {
                return (prior.distribution.clone(), prior.distribution.to_string());
            };
            let units: Vec<f64> =
                chosen.iter().map(|&j| linear.scales.group(&columns[j])).collect();
            horseshoe.write(writer, linear, index, quantile(&sorted(&units), 0.5))
        };
        let prior = match writer.priors.whole(&[&b]) {
            Some(prior) => {
                let (law, shown) = stated(writer, prior, &Vec::from_iter(0..labels.len()), &matrix);
                writer.show(&b, shown);
                law
            }
            None => {
                let scales = linear.scales.slopes(&terms, &design, &columns);
                default_prior(writer, linear, &b, &matrix, &scales, labels)
            }
        };
        writer.declare(
            &b,
            &Vec::from_iter([matrix.clone()].into_iter().chain(linear.contrasts())),
            prior,
        );

        let written = terms.written();
        let find = |term: &str| match labels.iter().position(|label| label == term) {
            Some(column) => vec![column],
            None => {
                let term = Node::parse(term, 0).map_or(term.into(), |node| node.to_string());
                let place = written.iter().position(|own| own.to_string() == term);
                (0..labels.len())
                    .filter(|&j| place.is_some() && design.terms()[j] == place)
                    .collect()
            }
        };
        for (prior, chosen) in writer.priors.parts(&b, find) {
            let index = match (&chosen[..], prior.horseshoe) {
                (&[only], None) => Syntax::text(&labels[only]),
                _ => Syntax::list(chosen.iter().map(|&j| Syntax::text(&labels[j]))),
            };
            let (law, shown) = stated(writer, prior, &chosen, &index);
            chosen.iter().for_each(|&j| writer.show(&format!("{b}[{}]", labels[j]), &shown));
            writer.redeclare(&b, index, law);
        }
        Ok(Some(Slopes { matrix, b: Syntax::named(&b) }))
    }
}

fn default_prior(
    writer: &mut Writer,
    linear: &Linear,
    b: &str,
    matrix: &Syntax,
    scales: &[f64],
    labels: &[String],
) -> Syntax {
    let (share, between) = match linear.classes {
        Some(_) => (FRAC_1_SQRT_2, " between any two classes"),
        None => (1.0, ""),
    };
    let numbers: Vec<f64> = scales.iter().map(|scale| rounded(scale * share)).collect();
    let scale = writer.numbers(&format!("{b}_scale"), matrix, &numbers, labels);
    writer.show_each(
        b,
        labels,
        scales.iter().map(|&it| format!("{}{between}", normal(0.0, rounded(it)))),
    );
    if linear.classes.is_none() {
        return normal(0.0, scale);
    }
    writer.body.comment("Each class has an effect from one prior; b is that less the baseline's.");
    let baseline = linear.parameter(writer, "b_baseline", Role::Working, None);
    normal(-writer.declare(&baseline, std::slice::from_ref(matrix), normal(0.0, &scale)), scale)
}
