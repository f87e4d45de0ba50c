//! The intercept, or the cutpoints that replace it. It is sampled with the predictors at their means.

use std::f64::consts::FRAC_1_SQRT_2;

use mixwell_language::ModelError;
use mixwell_language::design::Terms;
use mixwell_language::syntax::Syntax;

use super::coefficients::stated_for_all;
use super::{Linear, normal, range};
use crate::constants::constant;
use crate::defaults::{Kind, Unknown, rounded, rounded_for};
use crate::families::{Family, Support};
use crate::priors::Prior;
use crate::roles::Role;
use crate::writer::{Writer, law};
use crate::{Result, lacking};

pub(super) enum Form<'a> {
    Absent,
    /// Where every term is 0, which is where the user's prior is.
    Literal(&'a Prior),
    Centred(Option<&'a Prior>),
}

fn is_ordinal(linear: &Linear) -> bool {
    linear.response.support() == Support::OrderedClasses && linear.is_location()
}

fn stem(linear: &Linear) -> &'static str {
    if is_ordinal(linear) { "cut" } else { "intercept" }
}

impl<'a> Form<'a> {
    /// Unless `is_centred`, the intercept is a coefficient like any other, as in brms.
    pub fn choose(
        writer: &Writer<'a>,
        linear: &Linear,
        terms: &Terms,
        is_centred: bool,
    ) -> Result<Self> {
        if terms.intercept == Some(false) {
            if is_ordinal(linear) {
                let error =
                    ModelError::at(terms.span, "an ordinal model cannot drop its intercept");
                return Err(error.help("the cutpoints take its place: remove the `0 +` or `- 1`"));
            }
            return Ok(Self::Absent);
        }
        let stated = |stem: &str| writer.priors.whole(&[&linear.own(stem)]);
        let literal = stated(stem(linear));
        // In brms, `Intercept` is the centred one.
        let on_centred = [&format!("centred_{}", stem(linear)), "Intercept"].map(stated);
        let mut all = literal.into_iter().chain(on_centred.into_iter().flatten());
        let (first, second) = (all.next(), all.next());
        if let Some(second) = second {
            return Err(ModelError::at(
                second.target,
                "this has a prior already, under another name",
            ));
        }
        let as_coefficient = (linear.is_free || !is_centred).then(|| {
            let find = |term: &str| Vec::from_iter((term == "Intercept").then_some(0));
            let own = writer.priors.parts(&[&linear.own("b")], find).pop().map(|it| it.0);
            own.or(stated_for_all(writer, linear, &linear.own("b")))
                .filter(|it| it.shrinkage.is_none())
        });
        Ok(literal
            .or(as_coefficient.flatten().filter(|_| first.is_none()))
            .map_or(Self::Centred(first), Self::Literal))
    }

    pub fn is_centred(&self) -> bool {
        matches!(self, Self::Centred(_))
    }

    /// Declares it, and starts the linear predictor with it.
    pub fn write(self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let stated = match self {
            Self::Absent => return Ok(()),
            Self::Literal(prior) => Some(prior),
            Self::Centred(prior) => prior,
        };
        let (stem, ordinal) = (stem(linear), is_ordinal(linear));
        let (role, what) =
            if ordinal { (Role::Cutpoints, "Cutpoints") } else { (Role::Intercept, "Intercept") };
        let is_equidistant = ordinal && linear.response.choice.components[0].equidistant;
        let is_reported = linear.shifts.is_empty() && linear.level.is_none() && !is_equidistant;
        let aside =
            if linear.shifts.is_empty() { "" } else { ", with the predictors at their means" };
        linear.heading(writer, &format!("{what}{aside}"));
        writer.offer(&linear.own(stem), &[]);

        let strata = strata(writer, linear)?;
        let level = linear.level.clone().unwrap_or_else(|| {
            let name = match is_reported {
                true => linear.parameter(writer, stem, role, None),
                false => linear.parameter(writer, &format!("centred_{stem}"), Role::Working, None),
            };
            declare(writer, linear, &name, stated, strata.as_ref())
        });
        if !is_reported {
            let name = writer.name(&linear.own(stem));
            linear.record(writer, &name, role, None);
            let shifted =
                |level: Syntax, shift: &Syntax| if ordinal { level + shift } else { level - shift };
            writer.define(&name, linear.shifts.iter().fold(level.clone(), shifted), false);
        }
        match ordinal {
            true => {
                let cutpoints = level.indexed(strata.map(|it| it.0));
                linear.named.extend([("cutpoints", cutpoints), ("steps", steps(linear).into())])
            }
            false => linear.parts.insert(0, level),
        }
        Ok(())
    }
}

/// What picks each row's cutpoints, and how many sets there are, if there are several.
fn strata(writer: &mut Writer, linear: &Linear) -> Result<Option<(Syntax, usize)>> {
    let (response, training) = (linear.response, writer.training);
    let Some(node) = response.left.strata.as_ref().filter(|_| is_ordinal(linear)) else {
        return Ok(None);
    };
    if response.choice.components[0].equidistant {
        return Err(lacking(node, "equidistant thresholds for each group"));
    }
    let groups = training.expression(node)?.levels(training.kept)?;
    let classes = training.expression(&response.left.classified)?.levels(training.kept)?;
    let mut highest = vec![0; groups.labels().len()];
    for (&group, &class) in groups.codes().iter().zip(classes.codes().iter()) {
        highest[group as usize] = class.max(highest[group as usize]);
    }
    // brms gives each group the thresholds up to its own highest class.
    if response.left.thresholds.is_none() && highest.iter().any(|it| *it != highest[0]) {
        let steps = steps(linear);
        let what = format!(
            "groups with different numbers of thresholds; thres({steps}, gr = {node}) gives each all {steps}"
        );
        return Err(lacking(node, &what));
    }
    Ok(Some((writer.index(std::slice::from_ref(node))?, highest.len())))
}

fn steps(linear: &Linear) -> f64 {
    linear.response.steps() as f64
}

fn declare(
    writer: &mut Writer,
    linear: &Linear,
    name: &str,
    stated: Option<&Prior>,
    strata: Option<&(Syntax, usize)>,
) -> Syntax {
    let component = &linear.response.choice.components[0];
    let is_ordered = is_ordinal(linear)
        && matches!(component.family, Family::Ordinal | Family::HurdleOrdinal)
        && !component.equidistant;
    let count = match (is_ordinal(linear), &linear.classes) {
        (true, _) if component.equidistant => 1,
        (true, _) | (_, Some(_)) => steps(linear) as usize,
        _ => 1,
    };
    let prior = match stated {
        Some(prior) => prior.distribution.clone(),
        None => {
            default_prior(writer, linear, name, [strata.map_or(1, |it| it.1), count], is_ordered)
        }
    };
    if linear.classes.is_some() {
        if stated.is_some() {
            writer.show(name, &prior);
        }
        return writer.declare(name, linear.contrasts().as_slice(), prior);
    }
    if !is_ordinal(linear) {
        return writer.declare_shown(name, &[], prior);
    }
    if component.equidistant {
        let first = writer.declare_shown(name, &[], prior);
        let gap = linear.positive(
            writer,
            ("delta", "delta"),
            (Role::Family, "cut"),
            &[],
            linear.spread_prior(1.0),
        );
        return first + gap * range(0, steps(linear) as usize - 1);
    }
    let prior = if is_ordered && !prior.is_call("ordered") && constant(&prior).is_none() {
        Syntax::call("ordered", [prior])
    } else {
        prior
    };
    let dimensions = strata.map(|it| it.0.clone()).into_iter().chain([range(1, count)]);
    writer.declare_shown(name, &Vec::from_iter(dimensions), prior)
}

/// For some `sets` of `count` elements.
fn default_prior(
    writer: &mut Writer,
    linear: &Linear,
    name: &str,
    [sets, count]: [usize; 2],
    is_ordered: bool,
) -> Syntax {
    let centre = if is_ordinal(linear) { -linear.scales.centre } else { linear.scales.centre };
    // The means are then far from most rows, and the predictor there is far from the response.
    let reach = linear.scales.reach() * f64::max(1.0, linear.skew / 2.0);
    let size = if is_ordered { count } else { 1 };
    for first in (0..sets * count).step_by(size) {
        let (elements, labels) = ((first..first + size).collect(), vec![linear.own(stem(linear))]);
        let kind = if is_ordered { Kind::Cutpoints } else { Kind::Intercept };
        let plain = Unknown::new(linear.response, name, kind, reach);
        writer.unknowns.push(Unknown { elements, labels, centre, ..plain });
    }
    let scale = writer.widening.scale(name, reach);
    if linear.classes.is_none() {
        return about(linear, centre, scale);
    }
    let (baseline, scale) = (
        linear.parameter(writer, "intercept_baseline", Role::Working, None),
        rounded(scale * FRAC_1_SQRT_2),
    );
    let each = law("student_t", [3.0, 0.0, scale]);
    writer.show(name, format!("{each} for each class, less the baseline's"));
    let baseline = writer.declare(&baseline, &[], each);
    Syntax::call("student_t", [3.0.into(), -baseline, scale.into()])
}

fn about(linear: &Linear, centre: f64, scale: f64) -> Syntax {
    let (centre, scale) = (rounded_for(centre, scale), rounded(scale));
    match linear.scales.link.is_unitless() || linear.is_free {
        true => law("student_t", [3.0, centre, scale]),
        false => normal(centre, scale),
    }
}

/// Declares the intercepts of a mixture's `locations` in increasing order, which tells them apart.
/// Priors of the user's own do that instead.
pub(crate) fn ordered_levels(writer: &mut Writer, locations: &mut [&mut Linear], suffix: &str) {
    let is_default = |it: &&mut Linear| {
        let stems = ["intercept", "centred_intercept", "Intercept"];
        it.predictor.population().is_some_and(|it| it.terms.intercept != Some(false))
            && stems.iter().all(|stem| writer.priors.whole(&[&it.own(stem)]).is_none())
    };
    let Some(first) = locations.first().filter(|_| locations.iter().all(is_default)) else {
        return;
    };
    writer.heading("The components' intercepts, in order");
    let name = writer.parameter(&format!("centred_intercept{suffix}"));
    first.record(writer, &name, Role::Working, None);
    let prior = Syntax::call("ordered", [about(first, first.scales.centre, first.scales.reach())]);
    let levels = writer.declare_shown(&name, &[range(1, locations.len())], prior);
    locations
        .iter_mut()
        .zip(1..)
        .for_each(|(it, k)| it.level = Some(levels.indexed([f64::from(k).into()])));
}
