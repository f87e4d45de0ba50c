//! `cosy` and `unstr`: errors that are correlated within each group, equally or by each pair of times.
//!
//! As in brms, a normal or Student response has its own residuals for errors, and any other has a
//! latent one in each row. Residuals are written as each row's law given the earlier rows, whose
//! product is the group's joint law.

use mixwell_language::design::{Node, Operator};
use mixwell_language::syntax::Syntax;

use super::series::unblanked;
use super::{Linear, given, normal};
use crate::families::Arguments;
use crate::link::Link;
use crate::roles::Role;
use crate::writer::{Writer, law};
use crate::{Result, lacking};

#[derive(Debug, Clone)]
pub(crate) struct Repeated {
    call: Node,
    time: Option<Node>,
    groups: Vec<Node>,
}

impl Repeated {
    pub(super) fn parse(call: &Node) -> Result<Self> {
        let [time, groups] = call.optional_arguments(["time", "gr"])?.map(given);
        if call.function() == Some("unstr") && time.and(groups).is_none() {
            let error = call.error("`unstr` needs each row's time and group");
            return Err(error.help("write unstr(time = visit, gr = subject)"));
        }
        let groups = groups.into_iter().flat_map(|it| it.parts(Operator::Colon)).cloned().collect();
        Ok(Self { call: call.clone(), time: time.cloned(), groups })
    }

    pub(super) fn inputs(&self) -> Vec<&Node> {
        self.time.iter().chain(&self.groups).collect()
    }

    /// What picks each row's group and, under `unstr`, its time.
    fn indices(&self, writer: &mut Writer) -> Result<[Option<Syntax>; 2]> {
        let by = (!self.groups.is_empty()).then(|| writer.index(&self.groups));
        let is_unstructured = self.call.function() == Some("unstr");
        let time = is_unstructured.then(|| writer.index(self.time.as_slice()));
        Ok([by.transpose()?, time.transpose()?])
    }

    /// Declares the one correlation, or the matrix of them over `time`.
    fn correlation(&self, writer: &mut Writer, linear: &Linear, time: Option<&Syntax>) -> Syntax {
        let term = self.call.to_string();
        linear.heading(writer, &format!("The errors {term}"));
        let Some(time) = time else {
            let name = linear.parameter(writer, "cosy", Role::Structure, Some(&term));
            let stated = writer.priors.whole(&[&name]).map(|it| it.bounded(Some(1.0)));
            return writer.declare_shown(&name, &[], stated.unwrap_or(law("beta", [1.0, 1.0])));
        };
        let name = linear.parameter(writer, "cortime", Role::TimeCorrelation, Some(&term));
        let stated = writer.priors.whole(&[&name]).map(|it| it.correlation());
        writer.declare_shown(
            &name,
            &[time.clone(), time.clone()],
            stated.unwrap_or(law("lkj_corr", [1.0])),
        )
    }

    /// Adds latent errors to the predictor, unless the response has residuals.
    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let (response, term) = (linear.response, self.call.to_string());
        if !linear.is_location() {
            return Err(lacking(
                &self.call,
                "correlated errors in the predictor of another parameter",
            ));
        }
        if response.family().has_residuals() {
            return Ok(());
        }
        let [by, time] = self.indices(writer)?;
        let correlation = self.correlation(writer, linear, time.as_ref());
        let sd = linear.positive(
            writer,
            ("sderr", "sderr"),
            (Role::Structure, &term),
            &[],
            linear.spread_prior(1.0),
        );
        let mut shock = |stem: &str, role, dimensions: &[Syntax], prior| {
            let name = linear.parameter(writer, stem, role, Some(&term));
            writer.declare(&name, dimensions, prior)
        };
        let share = |share: Syntax| normal(0.0, sd.clone() * Syntax::call("sqrt", [share]));
        let errors = match time {
            Some(time) => {
                let cell = Vec::from_iter(by.into_iter().chain([time]));
                let prior =
                    Syntax::call("multi_normal", [0.0.into(), sd.clone().squared() * correlation]);
                shock("shock", Role::Latent, &cell, prior).indexed(cell)
            }
            None => {
                shock("shared_shock", Role::Latent, by.as_slice(), share(correlation.clone()))
                    .indexed(by)
                    + shock(
                        "shock",
                        Role::Latent,
                        &[Syntax::named("row")],
                        share(1.0 - correlation),
                    )
            }
        };
        linear.parts.push(errors);
        Ok(())
    }

    /// Makes the `arguments` of a normal or Student law those of each row given the earlier ones.
    pub fn condition(
        &self,
        writer: &mut Writer,
        linear: &Linear,
        arguments: &mut Arguments,
    ) -> Result<()> {
        let (response, left) = (linear.response, &linear.response.left);
        if !response.family().has_residuals() {
            return Ok(());
        }
        let is_plain = [&left.weights, &left.subset, &left.noise]
            .into_iter()
            .chain(&left.bounds)
            .all(Option::is_none);
        if !is_plain
            || left.error.is_some()
            || left.censoring.is_some()
            || arguments.predicted.contains(&"nu")
        {
            let what =
                "these errors with any addition to the response but `mi()`, or a formula for `nu`";
            return Err(lacking(&self.call, what));
        }
        let [by, time] = self.indices(writer)?;
        let correlation = self.correlation(writer, linear, time.as_ref());
        let order =
            self.time.as_ref().map(|it| match writer.training.expression(it)?.is_labelled() {
                true => writer.value(&it.inside("factor").inside("as.numeric")),
                false => writer.value(it),
            });
        let order = order.transpose()?.or(by.is_none().then(|| Syntax::named("row")));
        let in_order = |call: Syntax| {
            call.with_any([("by", by.clone()), ("order", order.clone())]).at(self.call.span)
        };
        let so_far = |x: Syntax| {
            let totals = in_order(Syntax::call("cumsum", [x]));
            in_order(Syntax::call("lag", [totals])).with_argument("first", 0.0.into())
        };
        let ((y, blank), mu, sigma) =
            (unblanked(writer, &left.value)?, arguments.mu(), arguments.get("sigma"));
        let mut local = |stem: &str, value: Syntax| {
            let name = writer.name(&linear.own(stem));
            writer.define(&name, value, true)
        };
        let known = local("known", 1.0 - blank);
        let score = local("score", known.clone() * (y - &mu) / &sigma);
        let nu = arguments.find("nu");
        let count =
            (time.is_none() || nu.is_some()).then(|| local("earlier", so_far(known.clone())));
        let count = count.unwrap_or(0.0.into());
        let [mean, mut variance] = match time {
            Some(time) => {
                let call = Syntax::call("given_earlier", [score.clone(), correlation, time]);
                let given = local("given", in_order(call).with_argument("known", known.clone()));
                ["mean", "variance"].map(|it| given.indexed([Syntax::text(it)]))
            }
            None => {
                let pull = local(
                    "pull",
                    correlation.clone() / (1.0 + (count.clone() - 1.0) * &correlation),
                );
                [pull.clone() * so_far(score.clone()), 1.0 - count.clone() * correlation * pull]
            }
        };
        if let Some(nu) = nu {
            // A group shares its heavy tail, so large surprises so far widen the next.
            let surprises =
                local("surprises", so_far(known * (score - &mean).squared() / &variance));
            variance = variance * (nu.clone() + surprises) / (nu.clone() + &count);
            arguments.named.insert(0, ("nu", nu + count));
        }
        (arguments.link, arguments.eta) = (Link::Identity, mu + sigma.clone() * mean);
        arguments.named.insert(0, ("sigma", sigma * Syntax::call("sqrt", [variance])));
        Ok(())
    }
}
