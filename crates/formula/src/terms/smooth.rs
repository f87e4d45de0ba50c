//! `s(x)` and `t2(x, z)`: mgcv's smooths, each a part that is not penalised and parts whose bend is estimated.

use mixwell_data::Table;
use mixwell_language::design::{
    Argument, Kind, Node, Operator, Terms, Training, Type, smooth_blocks,
};
use mixwell_language::syntax::Syntax;

use super::coefficients::stated_for_all;
use super::{Linear, given, normal, product, range};
use crate::defaults::{robust_spread, rounded};
use crate::roles::Role;
use crate::writer::Writer;
use crate::{Result, lacking};

/// The other bases of mgcv, and one that it has as a margin too.
const LACKING: [&str; 12] =
    ["ts", "cs", "bs", "cp", "ds", "gp", "ad", "sz", "so", "sos", "mrf", "re"];

#[derive(Debug, Clone)]
pub(crate) struct Smooth {
    call: Node,
    variables: Vec<Node>,
    /// The arguments that shape its basis.
    options: Vec<Argument>,
    /// A factor with a curve for each level, or a number that multiplies the curve.
    by: Option<Node>,
    /// Whether one variable is a factor whose levels' curves are alike: `bs = "fs"`.
    is_grouped: bool,
    is_penalised: bool,
}

impl Smooth {
    /// The word that `bs` is set to.
    pub(super) fn basis(call: &Node) -> Option<&str> {
        let Kind::Call(_, arguments) = &call.kind else { return None };
        let argument = arguments.iter().find(|it| it.name.as_deref() == Some("bs"))?;
        if let Kind::Text(word) = &argument.value.kind { Some(word) } else { None }
    }

    /// The group term that `s(x, g, bs = "re")` stands for.
    pub(super) fn as_group(call: &Node, table: &Table) -> Result<Node> {
        let (variables, [_, _, by]) = call.variadic(["bs", "k", "by"])?;
        let is_number =
            |it: &&Node| it.name().and_then(|name| table.get(name)).is_some_and(|it| !it.is_text());
        let all = variables.into_iter().chain(given(by));
        let (mut slopes, mut factors): (Vec<&Node>, Vec<&Node>) = all.partition(is_number);
        // Codes that are numbers come last, as a grouping usually does.
        if factors.is_empty() {
            factors.extend(slopes.pop());
        }
        let crossed = |all: Vec<&Node>| Node::joined(Operator::Colon, all.into_iter().cloned());
        let number = |value| call.with(Kind::Number(value));
        let terms =
            crossed(slopes).map_or(number(1.0), |it| number(0.0).combine(Operator::Plus, &it));
        Ok(terms.combine(Operator::Bar, &crossed(factors).unwrap_or(number(1.0))))
    }

    pub(super) fn parse(call: &Node) -> Result<Self> {
        let names = ["by", "fx", "xt", "id", "sp", "pc", "full", "d", "bs", "k", "m", "knots"];
        let (variables, [by, fixed, extra, lacked @ .., bs, k, m, knots]) = call.variadic(names)?;
        let lacked =
            names[3..].iter().zip(lacked).filter_map(|(name, it)| Some((name, given(it)?)));
        if let Some((name, node)) = lacked.into_iter().find(|it| it.1.truth().ok() != Some(false)) {
            return Err(lacking(node, &format!("`{name}` in a smooth")));
        }
        for node in bs.into_iter().flat_map(|it| it.children().into_iter().chain([it])) {
            if let Kind::Text(word) = &node.kind
                && LACKING.contains(&&**word)
            {
                return Err(lacking(node, &format!("the basis \"{word}\" in this smooth")));
            }
        }
        let is_grouped = Self::basis(call) == Some("fs");
        if is_grouped && (variables.len() < 2 || given(by).is_some()) {
            return Err(call.error("write a smooth for each level as s(x, g, bs = \"fs\")"));
        }
        let listed = extra.filter(|it| it.function() == Some("list"));
        let extra = listed.and_then(|it| it.optional_arguments(["bs"]).ok()?[0]).or(extra);
        let is_cyclic =
            [bs, extra].into_iter().flatten().any(|it| it.to_string().contains("\"cc\""));
        if let Some(knots) = given(knots).filter(|_| !is_cyclic) {
            return Err(lacking(knots, "`knots` but for the two ends of a cycle"));
        }
        if let Some(extra) = extra.filter(|it| !is_grouped || !matches!(it.kind, Kind::Text(_))) {
            return Err(lacking(extra, "`xt`"));
        }
        let usual = call.with(Kind::Text("tp".into()));
        let bs = if is_grouped { extra } else { bs }
            .or((call.function() == Some("s")).then_some(&usual));
        let named = [("bs", bs), ("k", k), ("m", m), ("knots", knots)].into_iter();
        let options = named.filter_map(|(name, it)| {
            Some(Argument { name: Some(name.into()), value: given(it)?.clone() })
        });
        Ok(Self {
            call: call.clone(),
            variables: variables.into_iter().cloned().collect(),
            options: options.collect(),
            by: given(by).cloned(),
            is_grouped,
            is_penalised: !fixed.map_or(Ok(false), Node::truth)?,
        })
    }

    pub(super) fn inputs(&self) -> Vec<&Node> {
        self.variables.iter().chain(&self.by).collect()
    }

    /// Whether `by` is a number, whose curve then has a level of its own.
    pub(super) fn is_multiplied(&self, training: &Training) -> bool {
        self.by.iter().flat_map(|it| training.expression(it)).any(|it| *it.kind() == Type::Number)
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let (training, function) = (writer.training, self.call.function().unwrap_or_default());
        // The grouping is the variable that has labels, or else the last.
        let mut variables = self.variables.clone();
        variables.sort_by_key(|it| {
            self.is_grouped && training.expression(it).is_ok_and(|it| it.is_labelled())
        });
        let (variables, groups) =
            variables.split_at(variables.len() - usize::from(self.is_grouped));
        let arguments = variables.iter().map(|it| Argument { name: None, value: it.clone() });
        let basis = self
            .call
            .with(Kind::Call(function.into(), arguments.chain(self.options.clone()).collect()));
        let widths = smooth_blocks(&basis, &training)?;
        let stem = self
            .inputs()
            .iter()
            .fold(function.to_owned(), |stem, it| stem + "_" + &it.plain_name());
        let term = self.call.to_string();
        linear.heading(writer, &format!("The curve {term}"));
        let matrix = writer.design(&linear.own(&stem), &Terms::plain(&basis)?);

        // The dimension of the curves, what picks a row's, and what multiplies it.
        let (mut curves, mut multiplier, mut size) = (None, None, 1.0);
        match self.by.as_ref().map(|it| training.expression(it).map(|by| (it, by))).transpose()? {
            None if self.is_grouped => {
                curves = Some(writer.index(groups)?).map(|it| (it.clone(), it))
            }
            None => {}
            Some((node, by)) if *by.kind() == Type::Number => {
                (multiplier, size) =
                    (Some(writer.value(node)?), robust_spread(&training.numbers(node)?))
            }
            Some((node, by)) => {
                let index = writer.index(std::slice::from_ref(node))?;
                let levels = by.levels(training.kept)?;
                let stated = Syntax::list(levels.labels().iter().map(|it| Syntax::text(it)));
                let levels =
                    writer.data(&format!("{stem}_level"), Syntax::call("factor", [index, stated]));
                // As in mgcv, an ordered factor's curves are differences from its first level.
                let is_ordered = matches!(by.kind(), Type::Factor { ordered: true, .. });
                curves = Some((
                    if is_ordered {
                        Syntax::call("drop_first", [levels.clone()])
                    } else {
                        levels.clone()
                    },
                    levels,
                ));
            }
        }

        // A curve that is one of many, or is multiplied, has a level of its own.
        let mut blocks = Vec::from_iter(
            (self.is_grouped || multiplier.is_some()).then_some(("_level".to_owned(), None)),
        );
        let (all, mut first) = (widths.iter().sum::<usize>(), 1);
        for (block, &width) in widths.iter().enumerate().filter(|(_, width)| **width > 0) {
            let ending = match block {
                0 => "_line".into(),
                _ if widths.len() > 2 => format!("_{block}"),
                _ => String::new(),
            };
            let columns = match width == all {
                true => (matrix.clone(), matrix.clone()),
                false => (range(1, width), matrix.indexed([range(first, first + width - 1)])),
            };
            blocks.push((ending, Some(columns)));
            first += width;
        }
        for (ending, columns) in blocks {
            let stem = format!("{stem}{ending}");
            let is_fixed =
                !self.is_penalised || (!self.is_grouped && ["_line", "_level"].contains(&&*ending));
            let each = curves.as_ref().filter(|_| !self.is_grouped).map(|it| it.0.clone());
            let scale = match is_fixed {
                true => rounded(2.0 * linear.scales.reach() / size).into(),
                false => linear.positive(
                    writer,
                    (&format!("sd_{stem}"), "sds"),
                    (Role::SmoothSpread, &term),
                    each.as_slice(),
                    linear.spread_prior(2.0 / size),
                ),
            };
            let role = if self.is_grouped { Role::GroupEffects } else { Role::SmoothCoefficients };
            let u = linear.parameter(writer, &format!("u_{stem}"), role, Some(&term));
            // As in brms, the part with no penalty is among the population's coefficients.
            let stated = is_fixed.then(|| stated_for_all(writer, linear, &u)).flatten();
            let stated = stated.filter(|it| it.shrinkage.is_none());
            let prior = stated.map_or(normal(0.0, scale), |it| it.distribution.clone());
            if is_fixed {
                writer.offer(&u, &[]);
                writer.show(&u, &prior);
            }
            let (dimension, columns) = columns.unzip();
            let coefficients = match (&curves, &dimension) {
                (Some((curves, index)), _) => linear.picked(
                    &writer.declare(&u, &linear.dimensions(curves, dimension.as_ref()), prior),
                    index,
                ),
                (None, Some(own)) if linear.classes.is_some() => {
                    linear.picked(&writer.declare(&u, &linear.dimensions(own, None), prior), own)
                }
                _ => writer.declare(&u, dimension.as_slice(), prior),
            };
            let part = columns.into_iter().fold(coefficients, |u, columns| product(columns, u));
            linear.parts.push(multiplier.iter().fold(part, |part, by| by.clone() * part));
        }
        Ok(())
    }
}
