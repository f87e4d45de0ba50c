//! Writes one response, from the top down: its predictors, its constants and its likelihood.

use mixwell_data::Kind;
use mixwell_language::ModelError;
use mixwell_language::syntax::{Statement, Syntax};

use crate::Result;
use crate::families::{Arguments, Parameter, Support};
use crate::response::Response;
use crate::roles::{Part, Role};
use crate::scales::{Scales, rounded};
use crate::terms::Linear;
use crate::writer::Writer;

pub(crate) fn write(writer: &mut Writer, responses: &[Response], place: usize) -> Result<()> {
    let response = &responses[place];
    let (left, definition) = (&response.left, response.family.definition());
    // With several responses, each one's name ends the names of its variables.
    let suffix =
        if responses.len() > 1 { format!("_{}", left.value.plain_name()) } else { String::new() };
    let observed = observed(writer, response)?;
    let (scales, earlier_roles) =
        (Scales::of_location(response, &writer.training)?, writer.roles.len());

    let mut linears = Vec::new();
    for predictor in &response.predictors {
        let own = definition.parameters.iter().find(|it| it.name == predictor.parameter);
        let mut linear = Linear {
            response,
            place,
            parameter: predictor.parameter,
            suffix: own.map_or(suffix.clone(), |own| format!("_{}{suffix}", own.name)),
            scales: own.map_or(scales, |own| scales.of_parameter(own)),
            classes: (response.support() == Support::Classes).then(|| observed.clone()),
            cutpoints: None,
            parts: Vec::new(),
        };
        predictor.terms.iter().try_for_each(|term| term.write(writer, &mut linear))?;
        linears.push(linear);
    }

    writer.heading("Likelihood");
    let mut named = Vec::new();
    let has_sigma = !matches!(left.error, Some((_, false)));
    for own in definition.parameters.iter().filter(|own| has_sigma || own.name != "sigma") {
        let value = match linears.iter().find(|linear| linear.parameter == own.name) {
            Some(linear) => own.link.inverse(linear.finish(writer)),
            None => constant(writer, own, &suffix, place, scales.unit),
        };
        named.push((own.name, value));
    }
    if writer.roles.len() == earlier_roles {
        let error =
            ModelError::at(response.predictors[0].right, "the formula leaves nothing to estimate");
        return Err(error.help("add a term, or an intercept"));
    }
    if let Some((error, _)) = &left.error {
        let error = writer.value(error)?;
        match named.iter_mut().find(|(name, _)| *name == "sigma") {
            Some((_, sigma)) => {
                *sigma = Syntax::call("sqrt", [sigma.clone().squared() + error.squared()])
            }
            None => named.push(("sigma", error)),
        }
    }
    for (name, node) in [("trials", &left.trials), ("exposure", &left.exposure)] {
        named
            .extend(node.as_ref().map(|node| writer.value(node)).transpose()?.map(|it| (name, it)));
    }
    named.extend(linears[0].cutpoints.clone().map(|cutpoints| ("cutpoints", cutpoints)));

    let arguments = Arguments { link: response.link, eta: linears[0].finish(writer), named };
    let right = qualified(writer, response, (definition.law)(&arguments))?.at(left.span);
    writer.body.statement(&Statement::Tilde {
        left: observed.at(left.value.span),
        right,
        param: false,
    });
    Ok(())
}

/// What stands on the left of the likelihood. Classes are spelt out, unless a column's own levels
/// are the same and the model language would take them so.
fn observed(writer: &mut Writer, response: &Response) -> Result<Syntax> {
    let (value, classes, support) = (&response.left.value, &response.classes, response.support());
    let is_indicator = support == Support::TwoClasses && *classes == ["0", "1"];
    if classes.is_empty()
        || (is_indicator
            && (value.name().is_some() || !writer.training.expression(value)?.is_labelled()))
    {
        return writer.value(value);
    }
    let column = value.name().filter(|name| Writer::is_plain(name));
    let stands_alone =
        column.and_then(|name| writer.training.kept.get(name)).is_some_and(|column| {
            let suits = match support {
                Support::TwoClasses => column.is_text(),
                Support::OrderedClasses => column.kind() != Kind::Text,
                _ => true,
            };
            suits && column.levels().labels() == classes
        });
    if stands_alone {
        return writer.value(value);
    }
    let classes = Syntax::list(classes.iter().map(|class| Syntax::text(class)));
    let factor = Syntax::call("factor", [writer.levels(value)?, classes]).at(value.span);
    let column = value.columns(writer.training.kept)?[0];
    Ok(writer.data(&format!("{column}_class"), factor))
}

/// Declares a parameter of the family, with the user's prior or else its default.
fn constant(
    writer: &mut Writer,
    own: &Parameter,
    suffix: &str,
    response: usize,
    unit: f64,
) -> Syntax {
    let name = writer.parameter(&format!("{}{suffix}", own.name));
    let upper = own.link.is_for_chances().then_some(1.0);
    let stated = writer.priors.whole(&[&name, own.name]).map(|prior| prior.bounded(upper));
    let prior = stated.unwrap_or_else(|| (own.prior)(rounded(unit)));
    writer.show(&name, &prior);
    writer.offer(&name, &[]);
    let (variable, parameter) = (name.clone(), own.name.into());
    writer.roles.push(Part { variable, role: Role::Family, response, parameter, term: None });
    writer.declare(&name, &[], prior)
}

/// `law` with its truncation, censoring and weights.
fn qualified(writer: &Writer, response: &Response, mut law: Syntax) -> Result<Syntax> {
    // As in brms, a count that is censored on the right exceeds the one recorded.
    let right = if response.support().is_whole() { "above" } else { "right" };
    let wrappers = [
        ("truncated", ["lower", "upper"], &response.left.bounds),
        ("censored", ["left", right], &response.censored),
    ];
    for (wrapper, names, nodes) in wrappers {
        if nodes.iter().any(Option::is_some) {
            law = Syntax::call(wrapper, [law]);
        }
        for (name, node) in
            names.iter().zip(nodes).filter_map(|(name, it)| Some((name, it.as_ref()?)))
        {
            law = law.with_argument(name, writer.value(node)?);
        }
    }
    match &response.left.weights {
        Some(weights) => Ok(Syntax::call("weighted", [law, writer.value(weights)?])),
        None => Ok(law),
    }
}
