//! What model text meant in earlier releases.
//!
//! A run stores its model as text, and must go on meaning the same. A model with the line
//! `edition 1` is read as release 0.3 read it, and all that differs is in this file.

use std::f64::consts::{LN_2, LN_10};

use crate::design::{Argument, Kind, Node, Operator};
use crate::error::{ModelError, Result};
use crate::program::Elementwise;
use crate::syntax::{Form, Statement, Syntax, parse};
use mixwell_distributions::logs::log_choose;

/// The edition of text that states none.
pub const CURRENT: u32 = 2;

/// `text`, which was written in the first edition, with a line to say so if that matters.
pub fn pinned_to_first(text: &str) -> String {
    fn has_changed(syntax: &Syntax) -> bool {
        let has_call = |node: &Node| node.to_string().contains(['(', '<', '>', '=', '!', '&']);
        match &syntax.form {
            Form::Design(terms) => has_call(terms),
            Form::Call(name, _, columns) if name == "levels" && columns.len() > 1 => true,
            Form::Call(name, ..) if elementwise(name).is_some() || function(name).is_some() => true,
            _ => syntax.children().into_iter().any(has_changed),
        }
    }
    let statements = parse(text).unwrap_or_default();
    let mut sides = statements.iter().map(Statement::sides);
    match sides.any(|(left, right)| left.is_some_and(has_changed) || has_changed(right)) {
        true => format!("{}\nedition 1\n", text.trim_end()),
        false => text.into(),
    }
}

/// Whether the statements ask for the first edition.
pub(crate) fn is_first(statements: &[Statement]) -> Result<bool> {
    let stated = statements.iter().find_map(|statement| match statement {
        Statement::Edition(Syntax { form: Form::Number(number), span }) => Some((*number, *span)),
        _ => None,
    });
    match stated {
        Some((number, span)) if number != 1.0 && number != f64::from(CURRENT) => {
            Err(ModelError::at(span, format!("the editions are 1 and {CURRENT}")))
        }
        _ => Ok(stated.is_some_and(|(number, _)| number == 1.0)),
    }
}

/// The functions that were rounded otherwise, which a comparison or `floor` can show.
pub(crate) fn elementwise(name: &str) -> Option<Elementwise> {
    Some(match name {
        "exp2" => |x| (x[0] * LN_2).exp(),
        "log2" => |x| x[0].ln() / LN_2,
        "log10" => |x| x[0].ln() / LN_10,
        "hypot" => |x| (x[0].square() + x[1].square()).sqrt(),
        "lbeta" => |x| x[0].ln_gamma() + x[1].ln_gamma() - (x[0] + x[1]).ln_gamma(),
        "lchoose" => |x| log_choose(x[0], x[1]),
        _ => return None,
    })
}

/// The function that `name` was another spelling of.
pub(crate) fn function(name: &str) -> Option<&'static str> {
    (name == "multiply_lower_tri_self_transpose").then_some("tcrossprod")
}

/// A variable of a design, rewritten to mean what it did. Whatever was computed was a number, a
/// comparison included; `relevel` took a label; and a logarithm to any base was a ratio.
pub(crate) fn variable(node: &Node) -> Node {
    let mut node = node.clone();
    expand_logarithms(&mut node);
    match node.function() {
        Some("poly" | "bs" | "ns" | "s") => node,
        _ => as_labelled(node),
    }
}

fn expand_logarithms(node: &mut Node) {
    node.children_mut().into_iter().for_each(expand_logarithms);
    if node.function() == Some("log")
        && let Ok([x, base]) = node.all_arguments(["x", "base"])
    {
        *node = x.inside("log").combine(Operator::Divide, &base.inside("log")).inside("I");
    }
}

fn as_labelled(node: Node) -> Node {
    let argument = |name: &str, value| Argument { name: Some(name.into()), value };
    // Only the outermost `relevel` counted.
    let source = |mut x: &Node| {
        while let (Some("relevel"), Ok([inner, _])) = (x.function(), x.all_arguments(["x", "ref"]))
        {
            x = inner;
        }
        argument("x", as_labelled(x.clone()))
    };
    let arguments = match node.function() {
        Some("relevel") => node.all_arguments(["x", "ref"]).map(|[x, baseline]| {
            let label = match baseline.kind {
                Kind::Text(_) => baseline.clone(),
                _ => baseline.with(Kind::Text(baseline.bare().to_string())),
            };
            ("relevel", vec![source(x), argument("ref", label)])
        }),
        Some("factor" | "as.factor" | "ordered" | "as.ordered" | "C") => {
            node.arguments(["x", "levels", "ordered"]).map(|(x, [_, levels, _])| {
                let levels = levels.map(|levels| argument("levels", levels.clone()));
                ("factor", [source(x)].into_iter().chain(levels).collect())
            })
        }
        _ if node.name().is_some() => return node,
        _ => return node.inside("as.numeric"),
    };
    arguments.map_or(node.clone(), |(name, all)| node.with(Kind::Call(name.into(), all)))
}
