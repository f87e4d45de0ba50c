//! `me(x, sd)`: a predictor that was measured with error, whose true values are unknowns.

use mixwell_language::design::Node;
use mixwell_language::design::moments::{mean, sd};
use mixwell_language::syntax::{Form, Statement, Syntax};

use super::operands;
use crate::Result;
use crate::defaults::{BREADTH, rounded, rounded_for};
use crate::response::Response;
use crate::roles::Role;
use crate::terms::{Linear, normal};
use crate::writer::{Writer, law};

/// A pilot takes at least this share of a measurement's variance to be the true values'.
const LEAST_RELIABILITY: f64 = 0.1;

/// Predictors with errors and one grouping, whose true values are correlated.
pub(crate) struct Measured {
    groups: Option<String>,
    names: Vec<String>,
    /// The Cholesky factor of their correlations, and the standard score of each so far, by its name.
    factor: Option<Syntax>,
    scores: Vec<(String, Syntax)>,
}

impl Measured {
    /// Each set of several among the `me` terms of `responses`, in the order that they are written in.
    pub fn sets(responses: &[Response]) -> Vec<Self> {
        let mut sets: Vec<Self> = Vec::new();
        let predictors = responses.iter().flat_map(|it| &it.predictors);
        for specials in predictors.filter_map(|it| Some(&it.population()?.specials)) {
            let variables = specials.terms().flatten().map(|&v| &specials.all.variables[v]);
            for operands in variables.filter(|it| it.function() == Some("me")).flat_map(operands) {
                let (name, groups) =
                    (operands[0].plain_name(), operands.get(2).map(|it| it.to_string()));
                match sets.iter_mut().find(|it| it.groups == groups) {
                    Some(set) if set.names.contains(&name) => {}
                    Some(set) => set.names.push(name),
                    None => sets.push(Self {
                        groups,
                        names: vec![name],
                        factor: None,
                        scores: Vec::new(),
                    }),
                }
            }
        }
        sets.retain(|it| it.names.len() > 1);
        sets
    }

    /// The centre and the spread of the true values of `name`, given those before it.
    fn given_earlier(
        &mut self,
        writer: &mut Writer,
        linear: &Linear,
        name: &str,
        [centre, spread]: [Syntax; 2],
    ) -> [Syntax; 2] {
        let factor = self.factor.get_or_insert_with(|| {
            let names =
                writer.data("measured", Syntax::list(self.names.iter().map(|it| Syntax::text(it))));
            let cor = linear.parameter(writer, "corme", Role::GroupCorrelation, Some("me"));
            let stated = writer.priors.whole(&[&cor, "corme"]).map(|it| it.correlation());
            let prior = stated.unwrap_or(law("lkj_corr", [1.0]));
            let cor = writer.declare_shown(&cor, &[names.clone(), names], prior);
            let name = writer.name("L_me");
            writer.define(&name, Syntax::call("cholesky", [cor]), true)
        });
        let entry = |other: &str| factor.indexed([name, other].map(Syntax::text));
        let pulls = self.scores.iter().map(|(other, score)| entry(other) * score);
        match pulls.reduce(|sum, it| sum + it) {
            Some(pull) => [centre + spread.clone() * pull, spread * entry(name)],
            None => [centre, spread],
        }
    }
}

/// Declares the true values behind a measurement, once for all the predictors that use it.
///
/// They are normal, so each is declared given its measurement, and the measurements' own density is
/// added. A new row is then predicted from its own measurement.
pub(super) fn true_values(
    writer: &mut Writer,
    linear: &Linear,
    operands: &[&Node],
) -> Result<Syntax> {
    let key = Vec::from_iter(operands.iter().map(|it| it.to_string())).join(", ");
    if let Some(known) = writer.latent.get(&key) {
        return Ok(known.clone());
    }
    let (values, errors) =
        (writer.training.numbers(operands[0])?, writer.training.numbers(operands[1])?);
    if let Some(row) = errors.iter().position(|it| *it <= 0.0) {
        let expression = writer.training.expression(operands[1])?;
        return Err(expression.error(
            writer.training.kept,
            row,
            "the error of a measurement must be above 0",
        ));
    }
    if writer.takes_measurements {
        // Drawn in by its reliability, a measurement has the true value's slope.
        let noise = mean(&Vec::from_iter(errors.iter().map(|it| it * it)));
        let reliability = (1.0 - noise / sd(&values).powi(2)).max(LEAST_RELIABILITY);
        return Ok(reliability * (writer.value(operands[0])? - mean(&values)) + mean(&values));
    }
    let (stem, term, scale) = (
        operands[0].plain_name(),
        format!("me({})", operands[0]),
        rounded(BREADTH * sd(&values).hypot(mean(&errors))),
    );
    linear.heading(writer, &format!("The true values of {stem}"));
    let name = linear.parameter(writer, &format!("meanme_{stem}"), Role::Structure, Some(&term));
    let stated = writer.priors.of_term(&name, "meanme", &[&term]).map(|it| it.distribution.clone());
    let centre = writer.declare_shown(
        &name,
        &[],
        stated.unwrap_or(normal(rounded_for(mean(&values), scale), scale)),
    );
    let spread = linear.positive(
        writer,
        (&format!("sdme_{stem}"), "sdme"),
        (Role::Structure, &term),
        &[],
        law("half_student_t", [3.0, scale]),
    );
    let groups = operands.get(2).map(|it| writer.index(&[(*it).clone()])).transpose()?;
    let grouping = operands.get(2).map(|it| it.to_string());
    let is_set = |it: &Measured| it.groups == grouping && it.scores.iter().all(|it| it.0 != stem);
    let mut set = writer.measured.iter().position(is_set).map(|at| writer.measured.remove(at));
    let has_earlier = set.as_ref().is_some_and(|it| !it.scores.is_empty());
    let [centre, spread] = match &mut set {
        Some(set) => set.given_earlier(writer, linear, &stem, [centre, spread]),
        None => [centre, spread],
    };
    let (x, error) = (writer.value(operands[0])?, writer.value(operands[1])?);
    let once = |value: &Syntax| {
        let varies = !matches!(value.form, Form::Number(_));
        groups.iter().filter(|_| varies).fold(value.clone(), |it, by| {
            Syntax::call("mean", [it]).with_argument("by", by.clone())
        })
    };
    let total = |error: Syntax| Syntax::call("hypot", [spread.clone(), error]);
    writer.body.statement(&Statement::Target(Syntax::call(
        "normal_lpdf",
        [once(&x), if has_earlier { once(&centre) } else { centre.clone() }, total(once(&error))],
    )));
    let name = writer.name(&format!("reliability_{stem}"));
    let reliability = writer.define(&name, (spread.clone() / total(error.clone())).squared(), true);
    let law = normal(
        centre.clone() + reliability.clone() * (x - &centre),
        Syntax::call("sqrt", [reliability]) * error,
    );
    let name = linear.parameter(writer, &format!("true_{stem}"), Role::Latent, Some(&term));
    let value = writer
        .declare(&name, &[groups.clone().unwrap_or(Syntax::named("row"))], law)
        .indexed(groups);
    if let Some(mut set) = set {
        let name = writer.name(&format!("score_{stem}"));
        let is_last = set.scores.len() + 1 == set.names.len();
        if !is_last {
            set.scores.push((stem, writer.define(&name, (value.clone() - centre) / spread, true)));
            writer.measured.push(set);
        }
    }
    writer.latent.insert(key, value.clone());
    Ok(value)
}
