//! Writes how a response was observed: truncated, censored, weighted, with an error or with blanks.

use mixwell_language::design::moments::mean;
use mixwell_language::design::{Kind, Node, Operator};
use mixwell_language::syntax::Syntax;

use crate::caution::Caution;
use crate::families::{Arguments, decision};
use crate::linears::Draft;
use crate::predictor::LOCATION;
use crate::roles::{Part, Role};
use crate::terms::{Term, normal};
use crate::writer::Writer;
use crate::{Result, lacking};

/// How many times the rows fractional weights may sum to before they look like a survey's.
const HEAVY: f64 = 2.0;

/// Writes the observed line, given the `law` of the response less any delay. If it `is_used` as a
/// predictor, its blanks become parameters.
pub(crate) fn write(
    writer: &mut Writer,
    draft: &Draft,
    law: Syntax,
    arguments: &Arguments,
    is_used: bool,
) -> Result<()> {
    let (response, left) = (draft.response, &draft.response.left);
    let value =
        |writer: &Writer, node: &Option<Node>| node.as_ref().map(|it| writer.value(it)).transpose();
    let shift = arguments.find("ndt");
    let less_shift = |value: Syntax| shift.iter().fold(value, |value, shift| value - shift);
    let bounds = [value(writer, &left.bounds[0])?, value(writer, &left.bounds[1])?];
    let mut law = wrapped(
        "truncated",
        law,
        ["lower", "upper"].into_iter().zip(bounds.map(|it| it.map(less_shift))),
    );
    if left.imputes {
        law = impute(writer, draft, law.at(left.span), is_used)?;
    }
    // As in brms, a count that is censored on the right exceeds the one recorded.
    let sides = ["left", if response.support().is_whole() { "above" } else { "right" }, "between"];
    let flags = response.censored.iter().map(|it| value(writer, it)).collect::<Result<Vec<_>>>()?;
    let upto = left
        .upto
        .as_ref()
        .filter(|_| flags[2].is_some())
        .map(|it| upper_ends(writer, draft, it))
        .transpose()?;
    law = wrapped("censored", law, sides.into_iter().zip(flags).chain([("upto", upto)]));
    writer.gaps(left)?;
    let weights = left.weights.as_ref().map(|it| weighting(writer, it, left.scales_weights));
    let weights = weights.transpose()?.into_iter().chain(value(writer, &left.subset)?);
    let weights = weights.reduce(|a, b| a * b);
    let weighted =
        |law| weights.iter().fold(law, |law, it| Syntax::call("weighted", [law, it.clone()]));
    if let Some(node) = &left.decision {
        writer.observe(boundary(writer, node)?.0, weighted(decision(arguments)).at(node.span));
    }
    law = weighted(law);
    writer.observe(less_shift(draft.observed.clone().at(left.value.span)), law.at(left.span));
    Ok(())
}

/// A diffusion's decision as it is observed, and whether that is the upper boundary.
pub(crate) fn boundary(writer: &Writer, node: &Node) -> Result<(Syntax, Syntax)> {
    let (expression, value) = (writer.training.expression(node)?, writer.value(node)?);
    let levels = expression.levels(writer.training.kept)?;
    let are = |pair: [&str; 2]| levels.labels().iter().all(|it| pair.contains(&&**it));
    if are(["lower", "upper"]) {
        let classes = Syntax::list(["lower", "upper"].map(Syntax::text));
        let is_upper = node.combine(Operator::Equal, &node.with(Kind::Text("upper".into())));
        return Ok((
            Syntax::call("factor", [value, classes]).at(node.span),
            writer.value(&is_upper)?,
        ));
    }
    match are(["0", "1"]) || are(["FALSE", "TRUE"]) {
        true => Ok((value.clone(), value)),
        false => Err(node.error("a decision is 0 or 1, or \"lower\" or \"upper\"")),
    }
}

/// `law` inside `wrapper`, if that has any argument.
fn wrapped<'a>(
    wrapper: &str,
    law: Syntax,
    named: impl Iterator<Item = (&'a str, Option<Syntax>)>,
) -> Syntax {
    let named = Vec::from_iter(named.filter(|it| it.1.is_some()));
    if named.is_empty() { law } else { Syntax::call(wrapper, [law]).with_any(named) }
}

/// The upper ends of the intervals, which other rows may leave blank.
fn upper_ends(writer: &Writer, draft: &Draft, node: &Node) -> Result<Syntax> {
    let (training, ends) = (writer.training, writer.value(node)?);
    let (Some(column), Some(flags)) =
        (node.name().and_then(|it| training.kept.get(it)), &draft.response.censored[2])
    else {
        return Ok(ends);
    };
    let flags = training.numbers(flags)?;
    match (0..flags.len()).find(|&row| flags[row] == 1.0 && column.is_missing(row)) {
        Some(row) => Err(node.error(column.error(row, "an interval needs its upper end"))),
        None if column.first_missing().is_some() => {
            Ok(Syntax::call("fill_blanks", [ends, 0.0.into()]))
        }
        None => Ok(ends),
    }
}

fn weighting(writer: &mut Writer, node: &Node, is_scaled: bool) -> Result<Syntax> {
    let (weights, values) = (writer.value(node)?, writer.training.numbers(node)?);
    if is_scaled {
        return Ok((weights.clone() / Syntax::call("mean", [weights])).at(node.span));
    }
    let (total, rows) = (values.iter().sum::<f64>(), values.len());
    if total > HEAVY * rows as f64 && values.iter().any(|it| it.fract() != 0.0) {
        writer.cautions.push(Caution::HeavyWeights { weights: node.to_string(), total, rows });
    }
    Ok(weights)
}

/// Declares what is unknown of a response with `mi()`, and gives the law of what was recorded.
fn impute(writer: &mut Writer, draft: &Draft, law: Syntax, is_used: bool) -> Result<Syntax> {
    let (left, name, recorded) =
        (&draft.response.left, draft.response.left.name(), &draft.observed);
    let gaps = writer.gaps(left)?;
    let declare = |writer: &mut Writer, stem: &str, dimension: Syntax| {
        let variable = writer.parameter(&format!("{stem}_{name}"));
        let (response, parameter, term) =
            (draft.place, LOCATION.into(), Some(format!("mi({name})")));
        writer.roles.push(Part {
            variable: variable.clone(),
            role: Role::Latent,
            response,
            parameter,
            term,
        });
        writer.declare(&variable, &[dimension], law.clone())
    };
    let (value, law) = match (&left.noise, gaps) {
        _ if writer.takes_measurements => {
            let values = writer.training.kept.column(&name)?.numbers()?;
            let centre = mean(&Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan())));
            (Syntax::call("fill_blanks", [recorded.clone(), centre.into()]), law)
        }
        (Some(noise), _) => {
            let truth = declare(writer, "true", Syntax::named("row"));
            (truth.clone(), normal(truth, writer.value(noise)?))
        }
        (None, Some(gaps)) if is_used => {
            if draft.response.terms().any(Term::is_serial) {
                return Err(lacking(
                    &left.value,
                    "a series in a response whose blanks predict another",
                ));
            }
            let missing = declare(writer, "missing", gaps.clone()).indexed([gaps]);
            let filled = writer.name(&format!("{name}_filled"));
            (
                writer.define(
                    &filled,
                    Syntax::call("fill_blanks", [recorded.clone(), missing]),
                    true,
                ),
                law,
            )
        }
        _ => (recorded.clone(), law),
    };
    writer.latent.insert(left.value.to_string(), value);
    Ok(law)
}
