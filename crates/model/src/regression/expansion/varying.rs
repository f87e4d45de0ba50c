//! Writes the coefficients whose spread is itself estimated: group effects and smooths.

use super::formula::Group;
use super::priors::Prior;
use super::scales::rounded;
use super::text::{Text, indexed};
use super::writer::Writer;
use crate::quote_text;
use crate::regression::design::Design;
use crate::regression::error::Result;
use crate::regression::syntax::Node;
use crate::regression::terms::Terms;

impl Writer<'_> {
    pub fn group(&mut self, group: &Group) -> Result<()> {
        let stem = group.by.join("_");
        self.text.heading(&format!("Effects of each {}", group.by.join(":")));
        let [sd, u] = ["sd", "u"].map(|kind| self.text.parameter(&format!("{kind}_{stem}")));
        let columns: Vec<String> = group.by.iter().map(|name| Text::column(name)).collect();
        let index = match &columns[..] {
            [column] if Text::is_plain(&group.by[0]) => column.clone(),
            [column] => self.text.data(&format!("{stem}_level"), &format!("factor({column})")),
            _ => self.text.data(&stem, &format!("interaction({})", columns.join(", "))),
        };
        let stated = self.priors.whole(&[&sd, "sd"]).map(Prior::bounded);
        self.extras.push(sd.clone());

        if group.terms.terms.is_empty() {
            self.offer(&sd, &[]);
            let prior = stated
                .unwrap_or_else(|| format!("half_student_t(3, {})", rounded(self.scales.unit)));
            self.declare(&sd, &[], &prior);
            let effect = self.effects(&u, &index, None, &format!("normal(0, {sd})"));
            self.predictor.push(effect);
            return Ok(());
        }

        let design = Design::new(&group.terms, self.table)?;
        let labels = design.labels();
        let first = if group.terms.intercept == Some(true) { "1" } else { "0" };
        let matrix = self.text.design(&format!("Z_{stem}"), Some(first), &group.terms);
        self.offer(&sd, labels);
        let prior = match stated {
            Some(prior) => {
                self.show(&sd, &prior);
                prior
            }
            None => {
                let scales: Vec<String> = design
                    .matrix(self.table)?
                    .iter()
                    .map(|x| rounded(self.scales.group(x)))
                    .collect();
                self.show_each(&sd, labels, &scales, |scale| format!("half_student_t(3, {scale})"));
                format!(
                    "half_student_t(3, {})",
                    self.text.numbers(&format!("{sd}_scale"), &matrix, &scales, labels)
                )
            }
        };
        self.text.declare(&sd, &[&matrix], &prior);
        let find = |term: &str| labels.iter().position(|label| label == term).into_iter().collect();
        for (prior, chosen) in self.priors.parts(&sd, find) {
            self.show(&format!("{sd}[{}]", labels[chosen[0]]), &prior.bounded());
            self.text.line(format!(
                "{sd}[{}] ~ {}",
                quote_text(&labels[chosen[0]]),
                prior.bounded()
            ));
        }

        let mut law = format!("normal(0, {sd})");
        if group.correlated && labels.len() > 1 {
            let cor = self.text.parameter(&format!("cor_{stem}"));
            let prior = self
                .priors
                .whole(&[&cor, "cor"])
                .map_or("lkj_corr(2)", |prior| &prior.distribution);
            self.declare(&cor, &[&matrix, &matrix], prior);
            law = format!("multi_normal(0, covariance({sd}, {cor}))");
            self.offer(&cor, &[]);
            for (i, first) in labels.iter().enumerate() {
                self.extras.extend(
                    labels[i + 1..].iter().map(|second| format!("{cor}[{first},{second}]")),
                );
            }
        }
        let effect = self.effects(&u, &index, Some(&matrix), &law);
        self.predictor.push(format!("{matrix} @ {effect}"));
        Ok(())
    }

    /// The part of `s(x)` that bends. Its straight part is among the population terms.
    pub fn smooth(&mut self, call: &Node) -> Result<()> {
        let terms = Terms::plain(call)?;
        Design::new(&terms, self.table)?;
        let stem = format!("s_{}", call.arguments(["x", "k"])?.0.plain_name());
        self.text.heading(&format!("The curvature of {call}"));
        let matrix = self.text.design(&stem, None, &terms);
        let [sd, u] = ["sd", "u"].map(|kind| self.text.parameter(&format!("{kind}_{stem}")));
        let default = format!("half_student_t(3, {})", rounded(2.5 * self.scales.unit));
        let prior = self.priors.whole(&[&sd]).map_or(default, Prior::bounded);
        self.declare(&sd, &[], &prior);
        self.offer(&sd, &[]);
        let effect = match self.classes {
            Some(_) => self.effects(&u, &matrix, None, &format!("normal(0, {sd})")),
            None => {
                self.text.declare(&u, &[&matrix], &format!("normal(0, {sd})"));
                u
            }
        };
        self.predictor.push(format!("{matrix} @ {effect}"));
        self.extras.push(sd);
        Ok(())
    }

    /// Declares `u` for each level of `index`, and gives its value in each row. Every class has an
    /// effect, the baseline included, so that none is special.
    fn effects(&mut self, u: &str, index: &str, matrix: Option<&str>, law: &str) -> String {
        let dimensions: Vec<&str> =
            [index].into_iter().chain(self.classes.as_deref()).chain(matrix).collect();
        self.text.declare(u, &dimensions, law);
        match &self.classes {
            None => indexed(u, &[index]),
            Some(classes) => {
                let baseline = quote_text(&self.outcome.classes[0]);
                format!("({u}[{index}, drop_first({classes})] - {u}[{index}, {baseline}])")
            }
        }
    }
}
