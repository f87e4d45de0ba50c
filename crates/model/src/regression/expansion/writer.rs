//! Writes the model that a formula stands for, from the top down, and ends it with the likelihood.

use mixwell_data::Table;

use super::family::Family;
use super::formula::Formula;
use super::priors::{Prior, Priors};
use super::response::Outcome;
use super::scales::{Scales, rounded};
use super::text::{Text, sum};
use crate::quote_text;
use crate::regression::design::values;
use crate::regression::error::{FormulaError, Result};

pub(super) struct Writer<'a> {
    pub formula: &'a Formula,
    pub outcome: &'a Outcome,
    pub table: &'a Table,
    pub priors: Priors<'a>,
    pub scales: Scales,
    pub text: Text<'a>,
    /// The response as a dimension, if each class has coefficients of its own.
    pub classes: Option<String>,
    /// The parts of the linear predictor.
    pub predictor: Vec<String>,
    /// What a summary leads with: the population coefficients, then the `extras`.
    pub reported: Vec<String>,
    pub extras: Vec<String>,
    /// What a user's prior may name.
    pub offered: Vec<String>,
    /// The priors, as they are shown to the user.
    pub shown: Vec<(String, String)>,
}

impl Writer<'_> {
    pub fn write(&mut self) -> Result<()> {
        let formula = self.formula;
        let classes = self.class_response()?;
        self.classes = classes.clone().filter(|_| self.outcome.family == Family::Categorical);
        let slopes = self.slopes()?;
        let cut = self.intercept(slopes)?;
        formula.smooths.iter().try_for_each(|smooth| self.smooth(smooth))?;
        formula.groups.iter().try_for_each(|group| self.group(group))?;

        self.text.heading("Likelihood");
        let eta = self.text.name("eta");
        let law = self.law(&eta, cut)?;
        let law = self.qualified(law)?;
        if self.offered.is_empty() {
            let error = FormulaError::new(
                "the formula leaves nothing to estimate",
                &formula.population.span,
            );
            return Err(error.help("add a term, or an intercept"));
        }
        for offset in &formula.offsets {
            if self.classes.is_some() {
                return Err(offset.error("the categorical family cannot have an offset"));
            }
            self.predictor.push(self.text.operand(offset)?);
        }
        if self.predictor.is_empty() {
            self.predictor.push("0".into());
        }
        self.text.line(format!("local {eta} = {}", sum(&self.predictor)));
        let response = classes.map_or_else(|| self.text.operand(&formula.response.value), Ok)?;
        self.text.line(format!("{response} ~ {law}"));
        Ok(())
    }

    /// Declares a parameter whose prior is shown as it is written.
    pub fn declare(&mut self, name: &str, dimensions: &[&str], prior: &str) {
        self.text.declare(name, dimensions, prior);
        self.show(name, prior);
    }

    /// Lists a prior for the user, in place of any that `name` had.
    pub fn show(&mut self, name: &str, prior: &str) {
        self.shown.retain(|(other, _)| other != name);
        self.shown.push((name.into(), prior.into()));
    }

    /// Lists a prior for each of `labels`, with its own number.
    pub fn show_each(
        &mut self,
        name: &str,
        labels: &[String],
        numbers: &[String],
        prior: impl Fn(&str) -> String,
    ) {
        let each =
            |(label, number): (&String, &String)| (format!("{name}[{label}]"), prior(number));
        self.shown.extend(labels.iter().zip(numbers).map(each));
    }

    /// Records that a user's prior may name `parameter`, or any of its `labels`.
    pub fn offer(&mut self, parameter: &str, labels: &[String]) {
        self.offered.push(parameter.into());
        self.offered.extend(labels.iter().map(|label| format!("{parameter}[{label}]")));
    }

    /// The name of the response, if it holds classes. They are spelt out unless the column's own
    /// levels are the same.
    fn class_response(&mut self) -> Result<Option<String>> {
        let (value, classes) = (&self.formula.response.value, &self.outcome.classes);
        if classes.is_empty() {
            return Ok(None);
        }
        let column = values::column(&values::frozen(value, self.table)?, self.table)?;
        let is_indicator = self.outcome.family == Family::Bernoulli && *classes == ["0", "1"];
        let needs_no_list = column.is_text() || self.outcome.family != Family::Bernoulli;
        let is_column = self.table.get(column.name()).is_some() && Text::is_plain(column.name());
        if is_indicator || (is_column && needs_no_list && column.levels().labels() == classes) {
            return Ok(if is_indicator { None } else { Some(Text::column(column.name())) });
        }
        let list: Vec<String> = classes.iter().map(|class| quote_text(class)).collect();
        let factor = format!("factor({}, [{}])", self.text.expression(value)?, list.join(", "));
        Ok(Some(self.text.data(&format!("{}_class", column.name()), &factor)))
    }

    /// Declares a parameter of the family, with the user's prior or else `default`.
    fn auxiliary(&mut self, wanted: &str, default: &str) -> String {
        let name = self.text.parameter(wanted);
        let prior = self.priors.whole(&[wanted]).map_or(default.into(), Prior::bounded);
        self.declare(&name, &[], &prior);
        self.offer(wanted, &[]);
        self.extras.push(name.clone());
        name
    }

    fn residual(&mut self) -> Result<String> {
        let default = format!("exponential(1 / {})", rounded(self.scales.unit));
        Ok(match &self.formula.response.error {
            None => self.auxiliary("sigma", &default),
            Some((error, false)) => self.text.expression(error)?,
            Some((error, true)) => {
                let sigma = self.auxiliary("sigma", &default);
                format!("sqrt({sigma}^2 + {}^2)", self.text.operand(error)?)
            }
        })
    }

    /// The family's distribution, given the linear predictor `eta`.
    fn law(&mut self, eta: &str, cut: Option<String>) -> Result<String> {
        let family = self.outcome.family;
        let (suffix, chance) = match self.outcome.link {
            "probit" => ("", format!("Phi({eta})")),
            "cloglog" => ("", format!("inv_cloglog({eta})")),
            _ => ("_logit", eta.into()),
        };
        let law = match family {
            Family::Gaussian => format!("normal({eta}, {})", self.residual()?),
            Family::Lognormal => format!("lognormal({eta}, {})", self.residual()?),
            Family::Student => {
                let nu = self.auxiliary("nu", "gamma(2, 0.1)");
                format!("student_t({nu}, {eta}, {})", self.residual()?)
            }
            Family::Bernoulli => format!("bernoulli{suffix}({chance})"),
            Family::Binomial => {
                let trials = self
                    .formula
                    .response
                    .trials
                    .iter()
                    .map(|trials| self.text.expression(trials.bare()));
                format!("binomial{suffix}({}, {chance})", trials.collect::<Result<String>>()?)
            }
            Family::Categorical => format!("categorical_logit({eta})"),
            Family::Ordinal => format!("ordered_logistic({eta}, {})", cut.unwrap_or_default()),
            Family::Poisson | Family::ZeroInflatedPoisson => format!("poisson_log({eta})"),
            Family::NegativeBinomial | Family::ZeroInflatedNegativeBinomial => {
                format!(
                    "neg_binomial_2_log({eta}, {})",
                    self.auxiliary("shape", "inv_gamma(0.4, 0.3)")
                )
            }
            Family::Gamma => {
                format!("gamma({0}, {0} / exp({eta}))", self.auxiliary("shape", "lognormal(0, 2)"))
            }
            Family::Weibull => {
                format!("weibull({}, exp({eta}))", self.auxiliary("shape", "lognormal(0, 2)"))
            }
            Family::Beta => {
                let phi = self.auxiliary("phi", "lognormal(2, 2)");
                format!("beta({phi} * inv_logit({eta}), {phi} * inv_logit(-{eta}))")
            }
        };
        Ok(match family {
            Family::ZeroInflatedPoisson | Family::ZeroInflatedNegativeBinomial => {
                format!("mixture([{0}, 1 - {0}], 0, {law})", self.auxiliary("zi", "beta(1, 1)"))
            }
            _ => law,
        })
    }

    /// `law` with its truncation, censoring and weights.
    fn qualified(&self, mut law: String) -> Result<String> {
        let response = &self.formula.response;
        let wrappers = [
            ("truncated", ["lower", "upper"], &response.bounds),
            ("censored", ["left", "right"], &self.outcome.censored),
        ];
        for (wrapper, names, nodes) in wrappers {
            let mut arguments = String::new();
            for (name, node) in
                names.iter().zip(nodes).filter_map(|(name, node)| Some((name, node.as_ref()?)))
            {
                arguments += &format!(", {name} = {}", self.text.expression(node)?);
            }
            if !arguments.is_empty() {
                law = format!("{wrapper}({law}{arguments})");
            }
        }
        match &response.weights {
            Some(weights) => Ok(format!("weighted({law}, {})", self.text.expression(weights)?)),
            None => Ok(law),
        }
    }
}
