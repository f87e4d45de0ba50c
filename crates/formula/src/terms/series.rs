//! `ar`, `ma` and `arma`: errors that follow those before them, in the order of a time column.
//!
//! As in brms, a normal or Student response has its own residuals for errors, and any other has a
//! latent one in each row.

use mixwell_language::design::{Node, Operator};
use mixwell_language::syntax::Syntax;

use super::{Linear, given, normal, range};
use crate::constants::constant;
use crate::families::Arguments;
use crate::link::Link;
use crate::roles::Role;
use crate::writer::{Writer, law};
use crate::{Result, lacking};

/// The most earlier rows that an error follows.
const LONGEST: f64 = 100.0;

#[derive(Debug, Clone)]
pub(crate) struct Series {
    call: Node,
    time: Option<Node>,
    groups: Vec<Node>,
    /// Of the autoregression and of the moving average.
    orders: [usize; 2],
    /// Whether each series starts from its stationary distribution, and not from zero.
    is_stationary: bool,
}

/// What is left to write of a series of residuals, whose blanks need the law of the noise.
pub(crate) struct Carried {
    /// The name of what earlier rows carry into a row's mean.
    name: String,
    /// Its `recur`, still without `next`.
    recurrence: Syntax,
    /// The parts that it keeps of itself and of a surprise, a row later.
    weights: [Option<Syntax>; 2],
    residual: Syntax,
    blank: Syntax,
    gaps: Option<Syntax>,
}

impl Carried {
    /// Adds it to `linear`. A blank that is imputed has a surprise from the family's `noise`, and any other none.
    pub fn write(self, writer: &mut Writer, linear: &mut Linear, noise: &Arguments) {
        let lag = |x: Syntax| Syntax::call("lag", [x]);
        let unseen = self.gaps.map_or(0.0.into(), |gaps| {
            let name = linear.parameter(writer, "shock", Role::Latent, None);
            let standard = noise.find("nu").map_or(normal(0.0, 1.0), |nu| {
                Syntax::call("student_t", [nu, 0.0.into(), 1.0.into()])
            });
            let shock = writer.declare(&name, std::slice::from_ref(&gaps), standard);
            lag(noise.get("sigma") * shock.indexed([gaps]))
        });
        let own = lag(Syntax::named(&self.name));
        let surprise =
            Syntax::call("if_else", [lag(self.blank), unseen, lag(self.residual) - &own]);
        let parts =
            self.weights.into_iter().zip([own, surprise]).filter_map(|(it, x)| Some(it? * x));
        let next = parts.reduce(|sum, it| sum + it).unwrap_or(0.0.into());
        linear.parts.push(writer.define(
            &self.name,
            self.recurrence.with_argument("next", next),
            true,
        ));
    }
}

impl Series {
    pub(super) fn parse(call: &Node) -> Result<Self> {
        let zero = call.with(mixwell_language::design::Kind::Number(0.0));
        let [time, groups, p, q, cov] = match call.function() {
            Some("ar") => call
                .optional_arguments(["time", "gr", "p", "cov"])
                .map(|[a, b, p, c]| [a, b, p, Some(&zero), c]),
            Some("ma") => call
                .optional_arguments(["time", "gr", "q", "cov"])
                .map(|[a, b, q, c]| [a, b, Some(&zero), q, c]),
            _ => call.optional_arguments(["time", "gr", "p", "q", "cov"]),
        }?;
        let order = |node: Option<&Node>| match node.map(|it| (it, it.to_string().parse::<f64>())) {
            None => Ok(1),
            Some((_, Ok(order @ 0.0..=LONGEST))) if order.fract() == 0.0 => Ok(order as usize),
            Some((node, _)) => {
                Err(node.error(format!("expected a whole number, from 0 to {LONGEST}")))
            }
        };
        let (orders, is_stationary) = ([order(p)?, order(q)?], cov.map_or(Ok(false), Node::truth)?);
        if orders == [0, 0] {
            return Err(call
                .error("this follows no earlier row")
                .help("make `p` or `q` at least 1"));
        }
        if is_stationary && orders.iter().any(|&order| order > 1) {
            return Err(call.error("as in brms, `cov = TRUE` is for orders of at most 1"));
        }
        let groups =
            given(groups).into_iter().flat_map(|it| it.parts(Operator::Colon)).cloned().collect();
        Ok(Self { call: call.clone(), time: given(time).cloned(), groups, orders, is_stationary })
    }

    pub(super) fn inputs(&self) -> Vec<&Node> {
        self.time.iter().chain(&self.groups).collect()
    }

    /// It must be the last of its predictor's terms, since a residual is what they all leave.
    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let (response, term) = (linear.response, self.call.to_string());
        if !linear.is_location() {
            return Err(lacking(&self.call, "a series in the predictor of another parameter"));
        }
        if let Some(subset) = &response.left.subset {
            return Err(lacking(subset, "a series in a subset"));
        }
        let is_natural = response.family().has_residuals() && response.link() == Link::Identity;
        linear.heading(writer, &format!("The errors {term}"));
        let mut coefficients = |stem: &str, order: usize, is_bounded: bool| {
            (order > 0).then(|| {
                let name = linear.parameter(writer, stem, Role::Structure, Some(&term));
                let stated = writer.priors.whole(&[&name]).map(|it| it.distribution.clone());
                let prior = match (stated, is_bounded) {
                    (Some(prior), true) if constant(&prior).is_none() => {
                        Syntax::call("truncated", [prior, (-1.0).into(), 1.0.into()])
                    }
                    (Some(prior), _) => prior,
                    (None, true) => law("uniform", [-1.0, 1.0]),
                    (None, false) => normal(0.0, 2.5),
                };
                writer.declare_shown(&name, &[range(1, order)], prior)
            })
        };
        let [p, q] = self.orders;
        let ar = coefficients("ar", p, self.is_stationary || !is_natural);
        let ma = coefficients("ma", q, true);

        let by = (!self.groups.is_empty()).then(|| writer.index(&self.groups)).transpose()?;
        let order = self.time.as_ref().map(|it| writer.value(it)).transpose()?;
        let in_order = |call: Syntax| {
            call.with_any([("by", by.clone()), ("order", order.clone())]).at(self.call.span)
        };
        let lag = |x: &Syntax, rows: usize| {
            in_order(Syntax::call("lag", [x.clone(), (rows as f64).into()]))
                .with_argument("first", 0.0.into())
        };
        let lagged =
            |x: &Syntax, all: &Option<Syntax>, order: usize| {
                Vec::from_iter(all.iter().flat_map(|all| {
                    (1..=order).map(|k| all.indexed([(k as f64).into()]) * lag(x, k))
                }))
            };
        let filter = |x: Syntax, weights: Option<Syntax>| {
            weights.into_iter().fold(x, |x, it| in_order(Syntax::call("filter", [x, it])))
        };
        let (y, blank) = unblanked(writer, &response.left.value)?;
        let first = |all: &Option<Syntax>| all.as_ref().map(|it| it.indexed([1.0.into()]));
        let (phi, theta) = (first(&ar), first(&ma));
        let recur =
            |first: Syntax| in_order(Syntax::call("recur", []).with_argument("first", first));
        // The variance of each row's surprise, over that of the noise (Brockwell and Davis 1991, 5.3).
        let variance = self.is_stationary.then(|| {
            let name = writer.name(&linear.own("variance"));
            let [phi, theta] = [&phi, &theta].map(|it| it.clone().unwrap_or(0.0.into()));
            let start = 1.0 + (phi.clone() + &theta).squared() / (1.0 - phi.squared());
            let next =
                1.0 + theta.squared() * (1.0 - 1.0 / Syntax::call("lag", [Syntax::named(&name)]));
            // Unless it is imputed, a blank row starts the series again.
            let follows =
                1.0 - if response.left.imputes { 0.0 * blank.clone() } else { blank.clone() };
            let value = match ma {
                Some(_) => recur(start).with_argument("next", next),
                None => Syntax::call("if_else", [lag(&follows, 1), 1.0.into(), start]),
            };
            writer.define(&name, value, true)
        });
        let inflation = variance.clone().map(|it| Syntax::call("sqrt", [it]));

        if !is_natural {
            let sd = linear.positive(
                writer,
                ("sderr", "sderr"),
                (Role::Structure, &term),
                &[],
                linear.spread_prior(1.0),
            );
            let name = linear.parameter(writer, "shock", Role::Latent, Some(&term));
            let shock = writer.declare(&name, &[Syntax::named("row")], normal(0.0, sd));
            let own = inflation.into_iter().fold(shock.clone(), |shock, it| it * shock);
            let passed = variance
                .into_iter()
                .fold(shock, |shock, it| shock * Syntax::call("inv_sqrt", [it]));
            linear.parts.push(filter(
                lagged(&passed, &ma, q).into_iter().fold(own, |sum, it| sum + it),
                ar,
            ));
            return Ok(());
        }
        if let Some(noise) = &response.left.noise {
            return Err(lacking(noise, "a series of residuals in a response with a known error"));
        }
        let [trend, errors] = ["trend", "error"].map(|stem| writer.name(&linear.own(stem)));
        let trend = writer.define(&trend, linear.sum(), true);
        linear.named.extend(inflation.map(|it| ("inflation", it)));
        let gaps = writer.gaps(&response.left)?;
        if gaps.is_some() || (self.is_stationary && q > 0) {
            if p.max(q) > 1 {
                return Err(lacking(
                    &self.call,
                    "a series of an order above 1 in a response with blanks",
                ));
            }
            let gain = theta.map(|theta| {
                variance.into_iter().fold(theta, |theta, it| theta / Syntax::call("lag", [it]))
            });
            linear.carried = Some(Carried {
                name: writer.name(&linear.own("carried")),
                recurrence: recur(0.0.into()),
                weights: [phi.clone(), phi.into_iter().chain(gain).reduce(|a, b| a + b)],
                residual: y - &trend,
                blank,
                gaps,
            });
            linear.parts = vec![trend];
            return Ok(());
        }
        // A new row with no response passes no error on.
        let residual = Syntax::call("if_else", [blank, 0.0.into(), y - &trend]);
        let errors = writer.define(&errors, filter(residual, ma.clone().map(|it| -it)), true);
        linear.parts = [vec![trend], lagged(&errors, &ar, p), lagged(&errors, &ma, q)].concat();
        Ok(())
    }
}

/// A response with some value in its blank rows, and what flags those, so that a new table need not
/// have it. That takes a column, or a function of one that the model language has too.
pub(super) fn unblanked(writer: &Writer, response: &Node) -> Result<(Syntax, Syntax)> {
    let function =
        response.function().filter(|it| ["log", "log10", "log1p", "log2", "sqrt"].contains(it));
    let column = function.and_then(|_| response.argument().ok()).unwrap_or(response);
    if column.name().is_none() {
        let y = writer.value(response)?;
        return Ok((y.clone(), 0.0 * y));
    }
    let column = writer.value(column)?;
    let filled =
        Syntax::call("fill_blanks", [column.clone(), f64::from(function.is_some()).into()]);
    let y = function.into_iter().fold(filled, |y, function| Syntax::call(function, [y]));
    Ok((y, Syntax::call("is_blank", [column])))
}
