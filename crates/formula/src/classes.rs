//! Unordered classes: which is the baseline, and whether each of the others has a predictor of its own.
//!
//! Usually one predictor has coefficients for every class, under priors that no baseline changes. What
//! that cannot say is written as brms writes it, with the predictors `mu2`, `mu3` and so on.

use mixwell_language::design::{Kind, Training};
use mixwell_language::listed;

use crate::Result;
use crate::priors::{Prior, brms_name};
use crate::response::Response;

impl Response {
    pub(crate) fn settle_classes(&mut self, priors: &[Prior], training: &Training) -> Result<()> {
        if let Some(node) = &self.choice.components[0].baseline {
            let label =
                if let Kind::Text(label) = &node.kind { label.clone() } else { node.to_string() };
            let place = self.classes.iter().position(|it| *it == label).ok_or_else(|| {
                node.error(format!("no class is called `{label}`"))
                    .help(format!("they are {}", listed(&self.classes)))
            })?;
            self.classes[..=place].rotate_right(1);
            self.left.columns.get_mut(..=place).into_iter().for_each(|it| it.rotate_right(1));
        }
        let mut names =
            Vec::from_iter(self.classes[1..].iter().map(|it| format!("mu{}", brms_name(it))));
        let is_named = |name: &String| {
            self.predictors.iter().any(|it| it.parameter == *name)
                || self.constants.iter().any(|it| it.0 == *name)
                || priors.iter().any(|it| it.parameter.split('_').any(|part| part == name))
        };
        if names.iter().any(is_named)
            || !self.predictors[0].terms.iter().all(|it| it.serves_classes(training))
        {
            // Labels that differ only in their punctuation must stay apart.
            for place in 1..names.len() {
                while names[..place].contains(&names[place]) {
                    names[place].push('_');
                }
            }
            self.choice.components[0].locations = names;
        }
        Ok(())
    }
}
