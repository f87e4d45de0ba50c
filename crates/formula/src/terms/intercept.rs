//! The intercept, or the cutpoints that replace it. It is sampled with the predictors at their means.

use std::f64::consts::FRAC_1_SQRT_2;

use mixwell_language::ModelError;
use mixwell_language::design::Terms;
use mixwell_language::syntax::{Form, Syntax};

use super::population::Slopes;
use super::{Linear, normal, product};
use crate::Result;
use crate::families::Support;
use crate::link::Link;
use crate::predictor::LOCATION;
use crate::roles::Role;
use crate::scales::{rounded, rounded_for};
use crate::writer::{Writer, law};

/// Declares it, and starts the linear predictor with it and the `slopes`.
pub(super) fn write(
    writer: &mut Writer,
    linear: &mut Linear,
    terms: &Terms,
    slopes: Option<Slopes>,
) -> Result<()> {
    let ordinal =
        linear.response.support() == Support::OrderedClasses && linear.parameter == LOCATION;
    if terms.intercept == Some(false) {
        if ordinal {
            let error = ModelError::at(terms.span, "an ordinal model cannot drop its intercept");
            return Err(error.help("the cutpoints take its place: remove the `0 +` or `- 1`"));
        }
        linear.parts.extend(slopes.map(|Slopes { matrix, b }| product(matrix, b)));
        return Ok(());
    }
    let (stem, role, what) = match ordinal {
        true => ("cut", Role::Cutpoints, "Cutpoints"),
        false => ("intercept", Role::Intercept, "Intercept"),
    };
    let centred_stem = format!("centred_{stem}");
    let literal = writer.priors.whole(&[&linear.own(stem)]);
    // In brms, `Intercept` is the centred one.
    let on_centred = [&centred_stem, "Intercept"].map(|it| writer.priors.whole(&[&linear.own(it)]));
    let mut stated = literal.into_iter().chain(on_centred.into_iter().flatten());
    let (stated, second) = (stated.next(), stated.next());
    if let Some(second) = second {
        return Err(ModelError::at(second.target, "this has a prior already, under another name"));
    }
    let is_centred = slopes.is_some() && literal.is_none();
    let (sampled, aside) = match is_centred {
        true => ((&*centred_stem, Role::Working), ", with the predictors at their means"),
        false => ((stem, role), ""),
    };
    linear.heading(writer, &format!("{what}{aside}"));
    writer.offer(&linear.own(stem), &[]);

    let name = linear.parameter(writer, sampled.0, sampled.1, None);
    let mut prior =
        stated.map_or_else(|| default_prior(writer, linear, ordinal), |it| it.distribution.clone());
    let mut dimensions = Vec::from_iter(linear.contrasts());
    if ordinal {
        let count = Syntax::from((linear.response.classes.len() - 1) as f64);
        dimensions.push(Form::Range(Syntax::from(1.0).into(), count.into()).into());
        prior = if prior.is_call("ordered") { prior } else { Syntax::call("ordered", [prior]) };
    }
    match linear.classes.is_some() && stated.is_none() {
        true => writer.show(&name, "student_t(3, 0, 1.77) for each class, less the baseline's"),
        false => writer.show(&name, &prior),
    }
    let level = writer.declare(&name, &dimensions, prior);
    match ordinal {
        true => linear.cutpoints = Some(level.clone()),
        false => linear.parts.push(level.clone()),
    }

    let Some(Slopes { mut matrix, b }) = slopes else { return Ok(()) };
    if is_centred {
        let (reported, shift) =
            (writer.name(&linear.own(stem)), product(Syntax::call("mean", [matrix.clone()]), &b));
        linear.record(writer, &reported, role, None);
        writer.define(&reported, if ordinal { level + shift } else { level - shift }, false);
        matrix = Syntax::call("center", [matrix]);
    }
    linear.parts.push(product(matrix, b));
    Ok(())
}

fn default_prior(writer: &mut Writer, linear: &Linear, ordinal: bool) -> Syntax {
    let scale = 2.5 * linear.scales.unit;
    if linear.classes.is_some() {
        let name = linear.parameter(writer, "intercept_baseline", Role::Working, None);
        let scale = rounded(scale * FRAC_1_SQRT_2);
        let baseline = writer.declare(&name, &[], law("student_t", [3.0, 0.0, scale]));
        return Syntax::call("student_t", [3.0.into(), -baseline, scale.into()]);
    }
    let centre =
        rounded_for(if ordinal { -linear.scales.centre } else { linear.scales.centre }, scale);
    match linear.scales.link {
        Link::Identity => normal(centre, rounded(scale)),
        _ => law("student_t", [3.0, centre, 2.5]),
    }
}
