//! Declares the coefficients of a design matrix, with the user's priors or the defaults.

use std::f64::consts::FRAC_1_SQRT_2;

use mixwell_language::design::moments::{quantile, sorted};
use mixwell_language::design::{Design, Node, Terms};
use mixwell_language::syntax::{Form, Syntax};
use mixwell_system::Shared;

use super::{Linear, normal};
use crate::Result;
use crate::caution::Caution;
use crate::constants::Constants;
use crate::defaults::{
    Block, Fidelity, Kind, Shape, Unknown, blocks, counted, identification, robust_spread, rounded,
};
use crate::priors::Prior;
use crate::roles::Role;
use crate::writer::Writer;

/// A design matrix and its coefficients.
pub(super) struct Slopes {
    pub matrix: Syntax,
    pub b: Syntax,
    pub columns: Vec<Shared<f64>>,
}

/// What is being declared.
struct Coefficients<'a> {
    name: String,
    matrix: Syntax,
    labels: &'a [String],
    /// The dimension of the classes or thresholds that each have their own, and its length.
    across: Option<(Syntax, usize)>,
}

/// Declares the matrix of `terms` and its coefficients under two `stems`, unless it has no columns.
pub(super) fn declare(
    writer: &mut Writer,
    linear: &mut Linear,
    stems: [&str; 2],
    terms: &Terms,
    across: Option<(Syntax, usize)>,
) -> Result<Option<Slopes>> {
    let design = Design::new(terms, &writer.training)?;
    let labels = design.labels();
    if labels.is_empty() {
        return Ok(None);
    }
    let columns = design.matrix(writer.training.kept)?;
    let counted = match linear.response.left.subset {
        Some(_) => columns
            .iter()
            .map(|it| counted(linear.response, &writer.training, it))
            .collect::<Result<_>>()?,
        None => columns.clone(),
    };
    let matrix = writer.design(&linear.own(stems[0]), terms);
    let name = linear.parameter(writer, stems[1], Role::Coefficients, None);
    linear.heading(
        writer,
        if stems[1] == "b" { "Population coefficients" } else { "Coefficients at each threshold" },
    );
    writer.offer(&name, labels);
    let own = Coefficients { name, matrix, labels, across };

    let written = terms.written();
    let find = |term: &str| match labels.iter().position(|label| label == term) {
        Some(column) => vec![column],
        None => {
            let term = Node::parse(term, 0).map_or(term.into(), |node| node.to_string());
            let place = written.iter().position(|own| own.to_string() == term);
            (0..labels.len()).filter(|&j| place.is_some() && design.terms()[j] == place).collect()
        }
    };
    let (whole, parts) = (
        stated_for_all(writer, linear, &own.name),
        writer.priors.parts(&[&own.name, &linear.own("b")], find),
    );
    let constants = Constants::begin(writer, (&own.name, labels.len()), whole, &parts);
    // A user's prior for the `chosen` coefficients, which `index` picks.
    let stated = |writer: &mut Writer, prior: &Prior, chosen: &[usize], index: &Syntax| {
        let Some(shrinkage) = prior.shrinkage else {
            return (prior.distribution.clone(), prior.distribution.to_string());
        };
        let units = chosen.iter().map(|&j| linear.scales.unit / robust_spread(&columns[j]));
        shrinkage.write(writer, linear, index, quantile(&sorted(&Vec::from_iter(units)), 0.5))
    };
    let mut skew = linear.skew;
    match whole {
        Some(prior) => {
            let (law, shown) = stated(writer, prior, &Vec::from_iter(0..labels.len()), &own.matrix);
            writer.show(&own.name, shown);
            writer.declare(&own.name, &own.dimensions(), law);
        }
        None => {
            let mut blocks = blocks(
                (terms, &design, &columns),
                linear.scales,
                own.across.is_some(),
                &writer.training,
            );
            blocks.iter_mut().for_each(|block| own.widen(writer, linear, block, &columns));
            skew = blocks.iter().fold(skew, |most, it| most.max(it.skew));
            let is_stated = |j: &usize| parts.iter().any(|(_, chosen)| chosen.contains(j));
            own.write_defaults(writer, linear, &blocks, is_stated);
        }
    }
    for (prior, chosen) in parts {
        let index = match (&chosen[..], prior.shrinkage) {
            (&[only], None) => Syntax::text(&labels[only]),
            _ => own.list(&chosen),
        };
        let (law, shown) = stated(writer, prior, &chosen, &index);
        chosen.iter().for_each(|&j| writer.show(&format!("{}[{}]", own.name, labels[j]), &shown));
        writer.redeclare(&own.name, vec![index], law);
    }
    constants.finish(writer, &own.dimensions(), &own.matrix);
    linear.skew = skew;
    own.check_aliases(writer, &counted, terms.intercept != Some(false), whole.is_some());
    Ok(Some(Slopes { b: Syntax::named(&own.name), matrix: own.matrix, columns }))
}

/// The user's prior on all of the coefficients `name`: under that name, as `b`, or as a non-linear parameter.
pub(super) fn stated_for_all<'a>(
    writer: &Writer<'a>,
    linear: &Linear,
    name: &str,
) -> Option<&'a Prior> {
    let free = linear.is_free.then(|| [&linear.suffix[1..], &linear.predictor.parameter]);
    let class = linear.own("b");
    writer
        .priors
        .whole(&Vec::from_iter([name, &class].into_iter().chain(free.into_iter().flatten())))
}

impl Coefficients<'_> {
    fn dimensions(&self) -> Vec<Syntax> {
        [&self.matrix].into_iter().chain(self.across.iter().map(|it| &it.0)).cloned().collect()
    }

    fn list(&self, columns: &[usize]) -> Syntax {
        Syntax::list(columns.iter().map(|&j| Syntax::text(&self.labels[j])))
    }

    /// What a message calls a coefficient.
    fn called(&self, column: usize) -> String {
        let label = &self.labels[column];
        if self.name == "b" { label.clone() } else { format!("{}[{label}]", self.name) }
    }

    /// Hands a block to the pilot, and takes what an earlier one found.
    fn widen(
        &self,
        writer: &mut Writer,
        linear: &Linear,
        block: &mut Block,
        columns: &[Shared<f64>],
    ) {
        let (key, count) = (
            format!("{}[{}]", self.name, block.columns[0]),
            self.across.as_ref().map_or(1, |it| it.1),
        );
        for class in 0..count {
            writer.unknowns.push(Unknown {
                fidelity: Fidelity::of(linear.response),
                columns: block.columns.iter().map(|&j| columns[j].clone()).collect(),
                variable: self.name.clone(),
                elements: block.columns.iter().map(|j| j * count + class).collect(),
                labels: block.columns.iter().map(|&j| self.called(j)).collect(),
                key: key.clone(),
                kind: Kind::Coefficients,
                centre: 0.0,
                scale: block.scale,
                shape: block.shape.clone(),
            });
        }
        block.scale = writer.widening.scale(&key, block.scale);
    }

    /// A block that has a stated prior in it keeps independent ones for the rest.
    fn write_defaults(
        &self,
        writer: &mut Writer,
        linear: &Linear,
        blocks: &[Block],
        is_stated: impl Fn(&usize) -> bool,
    ) {
        let (share, between) = match linear.classes {
            Some(_) => (FRAC_1_SQRT_2, " between any two classes"),
            None => (1.0, ""),
        };
        let is_joint = |it: &&Block| {
            !matches!(it.shape, Shape::Independent) && !it.columns.iter().any(&is_stated)
        };
        let (mut sds, mut shown) =
            (vec![0.0; self.labels.len()], vec![String::new(); self.labels.len()]);
        for block in blocks {
            let remark = if is_joint(&block) { ", correlated with its relatives" } else { "" };
            for (place, &j) in block.columns.iter().enumerate() {
                let sd = block.scale * block.shape.covariance(place, place).sqrt();
                (sds[j], shown[j]) =
                    (rounded(sd * share), format!("{}{between}{remark}", normal(0.0, rounded(sd))));
            }
        }
        writer.show_each(&self.name, self.labels, shown.into_iter());
        let joint: Vec<&Block> = blocks.iter().filter(is_joint).collect();
        let is_one_block =
            self.across.is_none() && matches!(joint[..], [only] if only.columns.len() == sds.len());
        let scales = (!is_one_block).then(|| {
            writer.numbers(&format!("{}_scale", self.name), &self.matrix, &sds, self.labels)
        });

        let mut declare = |name: &str, dimensions: &[Syntax], centre: Option<&Syntax>| {
            if let Some(scales) = &scales {
                writer.declare(
                    name,
                    dimensions,
                    normal(centre.map_or(0.0.into(), |it| -it.clone()), scales),
                );
            }
            for block in &joint {
                let (index, scale) =
                    (self.list(&block.columns), Syntax::from(rounded(block.scale * share)));
                let part = |whole: &Syntax| {
                    if is_one_block { whole.clone() } else { whole.indexed([index.clone()]) }
                };
                writer.body.comment("Correlated so that no baseline or origin matters.");
                let law = match block.shape {
                    Shape::Joint { is_centred, .. } => {
                        let mut shape = Syntax::call("unit_covariance", [part(&self.matrix)]);
                        if !is_centred {
                            shape = shape.with_argument("centre", Syntax::named("FALSE"));
                        }
                        Syntax::call(
                            "multi_normal",
                            [centre.map_or(0.0.into(), |it| -part(it)), scale.squared() * shape],
                        )
                    }
                    _ => {
                        let first = linear.parameter(writer, "b_first_level", Role::Working, None);
                        normal(-writer.declare(&first, &[], normal(0.0, &scale)), scale)
                    }
                };
                let whole = dimensions[1..].iter().map(|_| Form::Whole.into());
                match is_one_block {
                    true => drop(writer.declare(name, dimensions, law)),
                    false => {
                        writer.redeclare(name, [index].into_iter().chain(whole).collect(), law)
                    }
                }
            }
        };
        if linear.classes.is_none() {
            return declare(&self.name, &self.dimensions(), None);
        }
        // Each class has an effect from one prior, and `b` is that less the baseline's.
        let baseline = format!("{}_baseline", self.name);
        declare(&baseline, std::slice::from_ref(&self.matrix), None);
        declare(&self.name, &self.dimensions(), Some(&Syntax::named(&baseline)));
        linear.record(writer, &baseline, Role::Working, None);
    }

    fn check_aliases(
        &self,
        writer: &mut Writer,
        columns: &[Shared<f64>],
        has_intercept: bool,
        is_stated: bool,
    ) {
        let (coefficients, rows) = (columns.len() + usize::from(has_intercept), columns[0].len());
        if coefficients > rows {
            writer.aliased += coefficients - rows;
            return writer
                .cautions
                .extend((!is_stated).then_some(Caution::TooFewRows { coefficients, rows }));
        }
        let sets = identification::aliases(columns, has_intercept);
        writer.aliased += sets.len() * self.across.as_ref().map_or(1, |it| it.1);
        let (constant, aliased): (Vec<_>, Vec<_>) =
            sets.into_iter().partition(|set| set.len() == 1);
        let names = |sets: Vec<Vec<usize>>| {
            let (mut all, mut seen) = (sets.concat(), vec![false; columns.len()]);
            all.retain(|&j| !std::mem::replace(&mut seen[j], true));
            Some(Vec::from_iter(all.into_iter().map(|j| self.called(j))))
                .filter(|it| !it.is_empty())
        };
        writer.cautions.extend(
            names(aliased)
                .map(Caution::Aliased)
                .into_iter()
                .chain(names(constant).map(Caution::Constant)),
        );
    }
}
