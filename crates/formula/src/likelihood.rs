//! Writes each response from the top down: its predictors, its constants and its likelihood.

use std::collections::HashMap;

use mixwell_language::ModelError;
use mixwell_language::design::Node;
use mixwell_language::design::moments::{quantile, sorted};
use mixwell_language::syntax::Syntax;

use crate::defaults::{Kind, Unknown, counted, rounded_for};
use crate::families::{Arguments, Family, Slot};
use crate::linears::Draft;
use crate::link::Link;
use crate::observation;
use crate::predictor::LOCATION;
use crate::response::Response;
use crate::roles::{Parameter, Part, Role};
use crate::terms::{self, Term, range};
use crate::writer::{Writer, law};
use crate::{Result, residuals};

/// `rescor` is where it is said that the residuals are correlated, if they are.
pub(crate) fn write(
    writer: &mut Writer,
    responses: &[Response],
    rescor: Option<&Node>,
) -> Result<()> {
    if let Some(place) = rescor {
        residuals::require_correlatable(responses, place)?;
    }
    let drafts = (0..responses.len()).map(|place| Draft::new(writer, responses, place));
    let mut drafts = drafts.collect::<Result<Vec<_>>>()?;
    terms::write_shared(
        writer,
        &mut Vec::from_iter(drafts.iter_mut().flat_map(|it| &mut it.linears)),
    )?;
    let (shared_roles, mut together) = (writer.roles.len(), Vec::new());
    for mut draft in drafts {
        let earlier_roles = writer.roles.len();
        draft.write_predictors(writer)?;
        writer.heading("Likelihood");
        // Responses with correlated residuals have one `nu`.
        let nu = together.first().and_then(|(_, first): &(_, Arguments)| first.find("nu"));
        let mut arguments = draft.arguments(writer, nu)?;
        if writer.roles.len() == earlier_roles && shared_roles == 0 {
            let error = ModelError::at(
                draft.response.predictors[0].right,
                "the formula leaves nothing to estimate",
            );
            return Err(error.help("add a term, or an intercept"));
        }
        residuals::require_some(writer, &draft)?;
        if rescor.is_some() {
            together.push((draft.response, arguments.swap_remove(0)));
            continue;
        }
        for linear in &draft.linears {
            for term in &linear.predictor.terms {
                if let Term::Repeated(term) = term {
                    term.condition(writer, linear, &mut arguments[0])?;
                }
            }
        }
        let components = draft.response.choice.components.iter().zip(&arguments);
        let mut laws = Vec::from_iter(
            components.map(|(it, arguments)| (it.family.definition().law)(arguments)),
        );
        let law = match laws.len() {
            1 => laws.swap_remove(0),
            _ => Syntax::call("mixture", [draft.mixing_weights(writer)?].into_iter().chain(laws)),
        };
        let is_used = responses.iter().any(|other| other.imputes(draft.response));
        observation::write(writer, &draft, law, &arguments[0], is_used)?;
    }
    if let Some(place) = rescor {
        residuals::correlate(writer, &together, place)?;
    }
    // A reader wants what the responses share after what each has.
    writer.roles.rotate_left(shared_roles);
    Ok(())
}

impl Draft<'_> {
    fn write_predictors(&mut self, writer: &mut Writer) -> Result<()> {
        let (response, slots) = (self.response, self.response.choice.slots());
        if response.choice.ordered {
            let is_location =
                |name: &str| slots.iter().any(|it| it.parameter.is_none() && it.name == name);
            let locations =
                self.linears.iter_mut().filter(|it| is_location(&it.predictor.parameter));
            terms::ordered_levels(writer, &mut Vec::from_iter(locations), &self.suffix);
        }
        // A prior that `sigma` scales must come after it.
        let is_constant = |it: &&Slot| {
            it.name == "sigma"
                && response.predictors.iter().all(|own| own.parameter != it.name)
                && !matches!(response.left.error, Some((_, false)))
        };
        if let Some(slot) = slots.iter().find(is_constant).filter(|_| writer.priors.need_sigma()) {
            writer.heading("The residual standard deviation");
            self.sigma =
                Some(self.fixed(writer, "sigma")?.unwrap_or_else(|| self.constant(writer, slot)));
        }
        for linear in &mut self.linears {
            linear.sigma = self.sigma.clone().filter(|_| linear.is_location() || linear.is_free);
            let (series, others): (Vec<_>, Vec<_>) =
                linear.predictor.terms.iter().partition(|it| matches!(it, Term::Series(_)));
            others.into_iter().chain(series).try_for_each(|term| term.write(writer, linear))?;
            let name = &linear.predictor.parameter;
            if response.predictors.iter().any(|it| it.uses().contains(name)) {
                let eta = linear.finish(writer);
                let value = linear.scales.link.inverse(eta.clone());
                linear.parts = vec![eta.clone()];
                writer.parameters.insert(name.clone(), value.clone());
                writer.named.extend(
                    linear.is_free.then(|| Parameter::new(response, name, &value, Some(&eta))),
                );
            }
        }
        Ok(())
    }

    /// The linear predictor of the parameter `name`, if it has a formula.
    fn eta(&self, writer: &mut Writer, name: &str) -> Option<Syntax> {
        self.linears.iter().find(|it| it.predictor.parameter == name).map(|it| it.finish(writer))
    }

    fn fixed(&self, writer: &Writer, name: &str) -> Result<Option<Syntax>> {
        let stated = self.response.constants.iter().find(|(own, _)| own == name);
        stated.map(|(_, it)| Ok(Syntax::from(writer.training.number(it)?).at(it.span))).transpose()
    }

    /// The parameter that `name` is said to equal, as in `sigma2 = "sigma1"`.
    fn equated(&self, name: &str) -> Option<(&str, &Node)> {
        let (_, node) = self.response.constants.iter().find(|(own, _)| own == name)?;
        let stem = |name: &str| name.trim_end_matches(|it: char| it.is_ascii_digit()).to_owned();
        match &node.kind {
            mixwell_language::design::Kind::Text(other) if stem(other) == stem(name) => {
                Some((other, node))
            }
            _ => None,
        }
    }

    /// What each component's distribution is made from.
    fn arguments(&mut self, writer: &mut Writer, nu: Option<Syntax>) -> Result<Vec<Arguments>> {
        let (response, left) = (self.response, &self.response.left);
        let mut common = Vec::from_iter(self.linears.iter().flat_map(|it| it.named.clone()));
        let totals = left
            .columns
            .iter()
            .cloned()
            .reduce(|a, b| a.combine(mixwell_language::design::Operator::Plus, &b));
        for (name, node) in [
            ("trials", left.trials.as_ref().or(totals.as_ref())),
            ("exposure", left.exposure.as_ref()),
        ] {
            common.extend(node.map(|node| writer.value(node)).transpose()?.map(|it| (name, it)));
        }
        if let Some(node) = &left.decision {
            common.push(("dec", observation::boundary(writer, node)?.1));
        }
        if response.family() == Family::Cox {
            common.extend(self.baseline_hazard(writer)?);
        }
        let mut all: Vec<Arguments> = response
            .choice
            .components
            .iter()
            .map(|it| Arguments {
                link: it.link,
                eta: 0.0.into(),
                named: common.clone(),
                predicted: Vec::new(),
            })
            .collect();
        // The locations' long lines come last, beside the likelihood.
        let (locations, others): (Vec<_>, Vec<_>) =
            response.choice.slots().into_iter().partition(|it| it.parameter.is_none());
        let (copies, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|it| self.equated(&it.name).is_some());
        let (mut logits, mut values) = (Vec::new(), HashMap::<&str, Syntax>::new());
        for slot in others.iter().chain(&copies).chain(&locations) {
            let arguments = &mut all[slot.component];
            let own = self.linears.iter_mut().find(|it| it.predictor.parameter == slot.name);
            if let Some((carried, linear)) = own.and_then(|it| Some((it.carried.take()?, it))) {
                carried.write(writer, linear, arguments);
            }
            let eta = self.eta(writer, &slot.name);
            let known = match self.equated(&slot.name) {
                Some((other, node)) => Some(values.get(other).cloned().ok_or_else(|| {
                    node.error(format!(
                        "`{}` can equal only a like parameter that is estimated",
                        slot.name
                    ))
                })?),
                None => eta
                    .clone()
                    .map(|eta| slot.link.inverse(eta))
                    .or(self.fixed(writer, &slot.name)?),
            };
            let Some(own) = slot.parameter else {
                if !response.choice.components[0].locations.is_empty() {
                    let logit = eta.clone().or(known).unwrap_or(0.0.into());
                    writer.named.push(Parameter::new(response, &slot.name, &logit, eta.as_ref()));
                    logits.push(logit);
                    continue;
                }
                let value = known.unwrap_or(0.0.into());
                writer.named.push(Parameter::new(response, &slot.name, &value, eta.as_ref()));
                (arguments.link, arguments.eta) =
                    eta.map_or((Link::Identity, value), |eta| (slot.link, eta));
                continue;
            };
            arguments.predicted.extend(eta.as_ref().map(|_| own.name));
            let is_left_out = own.name == "disc"
                || (own.name == "sigma" && matches!(left.error, Some((_, false))));
            let known = known.or(nu.clone().filter(|_| own.name == "nu"));
            let known = known.or(self.sigma.clone().filter(|_| own.name == "sigma"));
            let mut value = known.or_else(|| (!is_left_out).then(|| self.constant(writer, slot)));
            writer.named.extend(
                value.as_ref().map(|it| Parameter::new(response, &slot.name, it, eta.as_ref())),
            );
            values.extend(value.clone().map(|it| (&*slot.name, it)));
            if own.name == "sigma" {
                value = value.map(|sigma| {
                    arguments.find("inflation").into_iter().fold(sigma, |sigma, it| sigma * it)
                });
                if let Some((error, _)) = &left.error {
                    let error = writer.value(error)?;
                    value = Some(value.map_or(error.clone(), |sigma| {
                        Syntax::call("sqrt", [sigma.squared() + error.squared()])
                    }));
                }
            }
            arguments.named.extend(value.map(|it| (own.name, it)));
        }
        if !logits.is_empty() {
            // Each is under its class's label, since a list would be read as the classes 1, 2, ….
            let each = response.classes[1..].iter().zip(logits);
            let columns = each
                .fold(Syntax::call("columns", []), |all, (class, it)| all.with_argument(class, it));
            all[0].eta = columns;
        }
        Ok(all)
    }

    fn record(&self, writer: &mut Writer, stem: &str, role: Role, parameter: &str) -> String {
        let name = writer.parameter(&format!("{stem}{}", self.suffix));
        writer.roles.push(Part {
            variable: name.clone(),
            role,
            response: self.place,
            parameter: parameter.into(),
            term: None,
        });
        name
    }

    /// Declares a parameter of the family, with the user's prior or else its default.
    fn constant(&self, writer: &mut Writer, slot: &Slot) -> Syntax {
        let (own, size) =
            (slot.parameter.expect("a location has a formula"), &self.sizes[slot.component]);
        let name = self.record(writer, &slot.name, Role::Family, &slot.name);
        let stated =
            writer.priors.whole(&[&name, &slot.name, own.name]).map(|prior| match own.link {
                Link::Identity => prior.distribution.clone(),
                link => prior.bounded(link.is_for_chances().then_some(1.0)),
            });
        let mut unknown = match own.name {
            "sigma" | "beta" => Unknown::new(self.response, &name, Kind::Noise(self.place), 10.0),
            _ => Unknown::new(self.response, &name, Kind::Shape, 3.0),
        };
        unknown.centre = match own.name {
            // A skew of exactly 0 is a saddle point, and a delay is sampled as a share of its range.
            "alpha" | "ndt" => 0.1,
            _ => own.link.apply((own.typical)(size)),
        };
        writer.unknowns.push(unknown);
        writer.declare_shown(&name, &[], stated.unwrap_or_else(|| (own.prior)(size)))
    }

    /// A mixture's weights: fixed, a simplex, or predicted against those that have no formula.
    fn mixing_weights(&self, writer: &mut Writer) -> Result<Syntax> {
        let names = Vec::from_iter((1..=self.sizes.len()).map(|number| format!("theta{number}")));
        let fixed = names.iter().map(|it| self.fixed(writer, it)).collect::<Result<Vec<_>>>()?;
        let logits = Vec::from_iter(names.iter().map(|it| self.eta(writer, it)));
        let weights = if let Some(all) = fixed.iter().cloned().collect::<Option<Vec<_>>>() {
            Syntax::list(all.clone()) / Syntax::call("sum", [Syntax::list(all)])
        } else if let Some(some) = fixed.into_iter().flatten().next() {
            return Err(ModelError::at(some.span, "fix all of a mixture's weights, or none"));
        } else if logits.iter().any(Option::is_some) {
            let logits = Syntax::list(logits.iter().map(|it| it.clone().unwrap_or(0.0.into())));
            let name = writer.name(&format!("theta{}", self.suffix));
            writer.define(&name, Syntax::call("softmax", [logits]), true)
        } else {
            let name = self.record(writer, "theta", Role::Family, "theta");
            let stated = writer.priors.whole(&[&name, "theta"]).map(|it| it.distribution.clone());
            writer.declare_shown(
                &name,
                &[range(1, names.len())],
                stated.unwrap_or(law("dirichlet", [1.0])),
            )
        };
        for ((name, eta), number) in names.iter().zip(logits).zip(1..) {
            let value = weights.indexed([f64::from(number).into()]);
            writer.named.push(Parameter::new(self.response, name, &value, eta.as_ref()));
        }
        Ok(weights)
    }

    /// The weights and the knots of a Cox model's splines, which are placed as in brms.
    fn baseline_hazard(&self, writer: &mut Writer) -> Result<[(&'static str, Syntax); 2]> {
        let count = self
            .response
            .left
            .splines
            .as_ref()
            .map_or(Ok(5), |it| writer.training.count(it, 100))?
            .max(4);
        let times = self.response.values(&writer.training)?;
        let times = sorted(&counted(self.response, &writer.training, &times)?);
        let (first, last) = (times[0], times[times.len() - 1]);
        let margin = if last > first { last - first } else { last } / 50.0;
        let inner = (1..count - 3).map(|k| quantile(&times, k as f64 / (count - 3) as f64));
        // Starting at 0 gives every time a hazard, new ones too.
        let mut knots = Vec::from_iter(
            [0.0]
                .into_iter()
                .chain(inner)
                .chain([last + margin])
                .map(|it| rounded_for(it, it / 10.0)),
        );
        knots.dedup();
        let name = self.record(writer, "sbhaz", Role::SmoothCoefficients, LOCATION);
        let stated = writer.priors.whole(&[&name, "sbhaz"]).map(|it| it.distribution.clone());
        let strata = self.response.left.strata.as_slice();
        let strata = (!strata.is_empty()).then(|| writer.index(strata)).transpose()?;
        let dimensions = Vec::from_iter(strata.iter().cloned().chain([range(1, knots.len() + 2)]));
        let prior = stated.unwrap_or(law("dirichlet", [1.0]));
        let weights = writer.declare_shown(&name, &dimensions, prior).indexed(strata);
        Ok([("baseline", weights), ("knots", Syntax::list(knots.into_iter().map(Syntax::from)))])
    }
}
