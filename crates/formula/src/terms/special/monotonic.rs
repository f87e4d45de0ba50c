//! `mo(x)`: ordered levels whose effect runs one way, in steps of unknown size.

use mixwell_data::number_label;
use mixwell_language::design::{Node, Type};
use mixwell_language::syntax::Syntax;

use super::MOST_LEVELS;
use crate::Result;
use crate::left::labelled_column;
use crate::roles::Role;
use crate::terms::{Linear, given};
use crate::writer::{Writer, law};

/// The levels of a monotonic predictor in order, and each row's place among them.
pub(super) fn steps(writer: &Writer, x: &Node) -> Result<(Vec<String>, Vec<f64>)> {
    let (training, expression) = (writer.training, writer.training.expression(x)?);
    let is_sorted_text =
        |name| training.kept.get(name).is_some_and(|it| it.kind() == mixwell_data::Kind::Text);
    let has_order = match expression.kind() {
        Type::Factor { stated: true, .. } => true,
        Type::Factor { .. } | Type::Text => {
            labelled_column(x).and_then(Node::name).is_none_or(|it| !is_sorted_text(it))
        }
        _ => true,
    };
    let (labels, places): (Vec<String>, Vec<f64>) = if expression.is_labelled() {
        let levels = expression.levels(training.kept)?;
        (levels.labels().into(), levels.codes().iter().map(|&code| f64::from(code)).collect())
    } else {
        let values = expression.numbers(training.kept)?;
        let [low, high] =
            [f64::min, f64::max].map(|pick| values.iter().copied().fold(values[0], pick));
        let count = if values.iter().all(|it| it.fract() == 0.0) && high - low < MOST_LEVELS as f64
        {
            high - low + 1.0
        } else {
            0.0
        };
        (
            (0..count as usize).map(|k| number_label(low + k as f64)).collect(),
            values.iter().map(|it| it - low).collect(),
        )
    };
    if !has_order || !(2..=MOST_LEVELS).contains(&labels.len()) {
        let problem = format!(
            "a monotonic predictor holds whole numbers or ordered levels, from 2 to {MOST_LEVELS} of them"
        );
        return Err(x
            .error(problem)
            .help(format!("state their order: mo(ordered({x}, c(\"low\", \"mid\", \"high\")))")));
    }
    Ok((labels, places))
}

/// Declares the shares of the steps between levels. The value runs from 0 to the number of steps, so
/// its coefficient is the average step, as in brms.
pub(super) fn value(
    writer: &mut Writer,
    linear: &Linear,
    call: &Node,
    term: &str,
) -> Result<Syntax> {
    let (x, [_, id]) = call.arguments(["x", "id"])?;
    let shared = given(id).map(|id| linear.own(&format!("mo({x}, {id})")));
    if let Some(known) = shared.as_ref().and_then(|it| writer.latent.get(it)) {
        return Ok(known.clone());
    }
    let (labels, column) = (steps(writer, x)?.0, labelled_column(x).unwrap_or(x));
    let stated = Syntax::list(labels.iter().map(|it| Syntax::text(it)));
    let levels = Syntax::call("factor", [writer.levels(column)?, stated]).at(x.span);
    let levels = writer.data(&format!("{}_level", column.plain_name()), levels);
    linear.heading(writer, &format!("The share of each step of {term}"));
    let name =
        linear.parameter(writer, &format!("simo_{}", column.plain_name()), Role::Steps, Some(term));
    let prior = writer
        .priors
        .of_term(&name, &linear.own("simo"), &[term, &format!("{term}1")])
        .map_or(law("dirichlet", [1.0]), |it| it.distribution.clone());
    let shares =
        writer.declare_shown(&name, &[Syntax::call("drop_first", [levels.clone()])], prior);
    let name = writer.name(&linear.own(&format!("mo_{}", column.plain_name())));
    let heights =
        writer.define(&name, (labels.len() - 1) as f64 * Syntax::call("cumsum", [shares]), true);
    let value = heights.indexed([levels]);
    writer.latent.extend(shared.map(|key| (key, value.clone())));
    Ok(value)
}
