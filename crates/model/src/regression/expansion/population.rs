//! Writes the population coefficients `b` and the intercept, or the cutpoints that replace it.

use std::f64::consts::FRAC_1_SQRT_2;

use super::family::Family;
use super::priors::{Horseshoe, Prior};
use super::scales::{rounded, rounded_for};
use super::writer::Writer;
use crate::quote_text;
use crate::regression::design::Design;
use crate::regression::design::moments::{quantile, sorted};
use crate::regression::error::{FormulaError, Result};
use crate::regression::syntax;

/// The names of the design matrix and of its coefficients.
pub(super) struct Slopes {
    matrix: String,
    b: String,
}

impl Writer<'_> {
    /// Declares `b`, unless the formula has no population terms.
    pub fn slopes(&mut self) -> Result<Option<Slopes>> {
        let mut terms = self.formula.population.clone();
        terms.intercept = terms.intercept.filter(|&written| !written);
        let design = Design::new(&terms, self.table)?;
        let labels = design.labels();
        if labels.is_empty() {
            return Ok(None);
        }
        let columns = design.matrix(self.table)?;
        let matrix = self.text.design("X", terms.intercept.map(|_| "0"), &terms);
        let b = self.text.parameter("b");
        self.text.heading("Population coefficients");
        self.offer(&b, labels);

        let typical = |scales: Vec<f64>| quantile(&sorted(&scales), 0.5);
        let unit = typical(columns.iter().map(|x| self.scales.group(x)).collect());
        let prior = match self.priors.whole(&["b"]) {
            Some(prior) => self.stated(prior, std::slice::from_ref(&b), &matrix, unit),
            None => {
                self.default_slopes(&matrix, &self.scales.slopes(&terms, &design, &columns), labels)
            }
        };
        let dimensions = self.with_classes(&[&matrix]);
        self.text.declare(&b, &borrowed(&dimensions), &prior);

        let written = terms.written();
        let find = |term: &str| match labels.iter().position(|label| label == term) {
            Some(column) => vec![column],
            None => {
                let term = syntax::parse(term).map_or(term.into(), |node| node.to_string());
                let is_its =
                    |&column: &usize| design.terms()[column].is_some_and(|t| written[t] == term);
                (0..labels.len()).filter(is_its).collect()
            }
        };
        for (prior, chosen) in self.priors.parts("b", find) {
            let list: Vec<String> =
                chosen.iter().map(|&column| quote_text(&labels[column])).collect();
            let unit =
                typical(chosen.iter().map(|&column| self.scales.group(&columns[column])).collect());
            let index = match (&list[..], prior.horseshoe) {
                ([one], None) => one.clone(),
                _ => format!("[{}]", list.join(", ")),
            };
            let names: Vec<String> =
                chosen.iter().map(|&column| format!("{b}[{}]", labels[column])).collect();
            let distribution = self.stated(prior, &names, &index, unit);
            self.text.line(format!("{b}[{index}] ~ {distribution}"));
        }
        self.reported.push(b.clone());
        Ok(Some(Slopes { matrix, b }))
    }

    fn default_slopes(&mut self, matrix: &str, scales: &[f64], labels: &[String]) -> String {
        let share = if self.classes.is_some() { FRAC_1_SQRT_2 } else { 1.0 };
        let numbers: Vec<String> = scales.iter().map(|scale| rounded(scale * share)).collect();
        let scale = self.text.numbers("b_scale", matrix, &numbers, labels);
        if self.classes.is_none() {
            self.show_each("b", labels, &numbers, |scale| format!("normal(0, {scale})"));
            return format!("normal(0, {scale})");
        }
        let differences: Vec<String> = scales.iter().map(|&scale| rounded(scale)).collect();
        self.show_each("b", labels, &differences, |scale| {
            format!("normal(0, {scale}) between any two classes")
        });
        self.text.line("# Each class has an effect from one prior; b is that less the baseline's.");
        let baseline = self.text.parameter("b_baseline");
        self.text.declare(&baseline, &[matrix], &format!("normal(0, {scale})"));
        format!("normal(-{baseline}, {scale})")
    }

    /// A user's prior for the coefficients `names` over `dimension`, whose natural size is `unit`.
    fn stated(&mut self, prior: &Prior, names: &[String], dimension: &str, unit: f64) -> String {
        let Some(Horseshoe { df, scale_global, df_global, scale_slab, df_slab, par_ratio }) =
            prior.horseshoe
        else {
            names.iter().for_each(|name| self.show(name, &prior.distribution));
            return prior.distribution.clone();
        };
        // The error of one row: for a logit near even odds, it is 2.
        let noise = if self.outcome.family.link() == "logit" { 2.0 * unit } else { unit };
        let guess = par_ratio * noise / (self.table.rows() as f64).sqrt();
        let global_scale = scale_global.map_or_else(|| rounded(guess), |scale| scale.to_string());
        let slab_scale = scale_slab.map_or_else(|| rounded(2.0 * unit), |scale| scale.to_string());
        let shown = format!(
            "horseshoe(df = {df}, scale_global = {global_scale}, df_global = {df_global}, \
             scale_slab = {slab_scale}, df_slab = {df_slab})"
        );
        names.iter().for_each(|name| self.show(name, &shown));
        let [global, slab, local] =
            ["hs_global", "hs_slab", "hs_local"].map(|name| self.text.parameter(name));
        let dimensions = self.with_classes(&[dimension]);
        self.text.declare(&global, &[], &format!("half_student_t({df_global}, {global_scale})"));
        self.text.declare(&slab, &[], &format!("inv_gamma({0}, {0})", df_slab / 2.0));
        self.text.declare(&local, &borrowed(&dimensions), &format!("half_student_t({df}, 1)"));
        self.extras.push(global.clone());
        format!("normal(0, 1 / sqrt(1 / ({global} * {local})^2 + 1 / ({slab_scale}^2 * {slab})))")
    }

    /// Declares the intercept or the cutpoints, and starts the linear predictor. Returns the name
    /// that the likelihood uses, if there is one.
    pub fn intercept(&mut self, slopes: Option<Slopes>) -> Result<Option<String>> {
        let ordinal = self.outcome.family == Family::Ordinal;
        let terms = &self.formula.population;
        if terms.intercept == Some(false) {
            if ordinal {
                let error =
                    FormulaError::new("an ordinal model cannot drop its intercept", &terms.span);
                return Err(error.help("the cutpoints take its place: remove the `0 +` or `- 1`"));
            }
            self.predictor.extend(slopes.map(|Slopes { matrix, b }| format!("{matrix} @ {b}")));
            return Ok(None);
        }
        let (names, centred_name): (&[&str], _) = if ordinal {
            (&["cut"], "centred_cut")
        } else {
            (&["intercept", "Intercept"], "centred_intercept")
        };
        let literal = self.priors.whole(names);
        let on_centred = if literal.is_none() { self.priors.whole(&[centred_name]) } else { None };
        let centring = slopes.as_ref().filter(|_| literal.is_none());
        let what = if ordinal { "Cutpoints" } else { "Intercept" };
        self.text.heading(&format!(
            "{what}{}",
            centring.map_or("", |_| ", with the predictors at their means")
        ));
        self.offer(names[0], &[]);

        let name = self.text.parameter(if centring.is_some() { centred_name } else { names[0] });
        let prior = match literal.or(on_centred) {
            Some(prior) if ordinal && !prior.distribution.starts_with("ordered") => {
                format!("ordered({})", prior.distribution)
            }
            Some(prior) => prior.distribution.clone(),
            None => self.default_intercept(),
        };
        let dimensions = if ordinal {
            vec![format!("1:{}", self.outcome.classes.len() - 1)]
        } else {
            self.with_classes(&[])
        };
        self.text.declare(&name, &borrowed(&dimensions), &prior);
        match self.classes.is_some() && literal.or(on_centred).is_none() {
            true => self.show(&name, "student_t(3, 0, 1.77) for each class, less the baseline's"),
            false => self.show(&name, &prior),
        }

        let mut reported = name.clone();
        if !ordinal {
            self.predictor.push(name.clone());
        }
        if let Some(Slopes { matrix, b }) = centring {
            reported = self.text.name(names[0]);
            let sign = if ordinal { '+' } else { '-' };
            self.text.line(format!("{reported} = {name} {sign} mean({matrix}) @ {b}"));
            self.predictor.push(format!("center({matrix}) @ {b}"));
        } else if let Some(Slopes { matrix, b }) = &slopes {
            self.predictor.push(format!("{matrix} @ {b}"));
        }
        self.reported.insert(0, reported);
        Ok(Some(name))
    }

    fn default_intercept(&mut self) -> String {
        let family = self.outcome.family;
        let scale = 2.5 * self.scales.unit;
        let centre = |sign: f64| rounded_for(sign * self.scales.centre, scale);
        match family {
            Family::Ordinal => format!("ordered(student_t(3, {}, 2.5))", centre(-1.0)),
            Family::Categorical => {
                let (baseline, scale) =
                    (self.text.parameter("intercept_baseline"), rounded(scale * FRAC_1_SQRT_2));
                self.text.declare(&baseline, &[], &format!("student_t(3, 0, {scale})"));
                format!("student_t(3, -{baseline}, {scale})")
            }
            _ if family.link() == "identity" => {
                format!("normal({}, {})", centre(1.0), rounded(scale))
            }
            _ => format!("student_t(3, {}, 2.5)", centre(1.0)),
        }
    }

    /// `dimensions`, then the classes after the baseline if each has its own coefficients.
    fn with_classes(&self, dimensions: &[&str]) -> Vec<String> {
        let classes = self.classes.iter().map(|classes| format!("drop_first({classes})"));
        dimensions.iter().map(|&dimension| dimension.into()).chain(classes).collect()
    }
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}
