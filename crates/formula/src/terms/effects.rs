//! Declares a grouping's effects, with their standard deviations and correlations.
//!
//! Correlated effects are sampled for columns that are made uncorrelated first, so `(year | g)` has the
//! priors and the speed of its centred form. They are reported for the user's own columns.

use mixwell_language::design::Design;
use mixwell_language::syntax::Syntax;
use mixwell_numerics::Dense;
use mixwell_system::Shared;

use super::slopes::Slope;
use super::{Group, Linear, Term, product};
use crate::constants::Constants;
use crate::defaults::{BREADTH, robust_spread, rounded, rounded_for, scattered};
use crate::priors::Prior;
use crate::roles::Role;
use crate::writer::{Writer, law};
use crate::{Result, lacking};

/// The most columns that are made uncorrelated, and the most rows that it is done by.
const MOST_COLUMNS: usize = 50;
const MOST_ROWS: usize = 4_000;

/// What varies over a grouping.
#[derive(Default)]
pub(super) struct Varying {
    /// None if only an intercept does.
    pub dimension: Option<Syntax>,
    pub labels: Vec<String>,
    /// Of the priors of the standard deviations: for the columns as they are, and once uncorrelated.
    scales: [Vec<f64>; 2],
    /// The rows of the triangle that makes the columns uncorrelated.
    shear: Vec<Vec<f64>>,
    /// Where terms share it: what ends the names of each column's predictor, and its label there.
    owners: Vec<(String, String)>,
}

pub(super) struct Effects {
    pub sampled: Syntax,
    /// What the design is multiplied by to suit them.
    pub shear: Option<Syntax>,
    pub reported: Syntax,
    /// What multiplies them in each row.
    pub scale: Option<Syntax>,
}

/// The unit upper triangle that leaves each column with what the earlier ones do not explain.
fn shear(columns: &[Shared<f64>]) -> Vec<Vec<f64>> {
    let size = columns.len();
    let mut shear =
        Vec::from_iter((0..size).map(|i| Vec::from_iter((0..size).map(|j| f64::from(i == j)))));
    if size > MOST_COLUMNS {
        return shear;
    }
    let rows = scattered(columns[0].len(), MOST_ROWS);
    let r = Dense::from_fn(size, rows.len(), |j, i| columns[j][rows[i]]).orthogonalise(size);
    let length = |j: usize| (0..=j).fold(0.0, |sum: f64, i| sum.hypot(r.row(i)[j]));
    let is_free = |j: &usize| r.row(*j)[*j] > 1e-9 * length(*j);
    for j in (0..size).filter(is_free) {
        for i in (0..j).rev().filter(is_free) {
            let exact = -(i + 1..=j).map(|k| r.row(i)[k] * shear[k][j]).sum::<f64>() / r.row(i)[i];
            // Any numbers give the same model but for its priors, so they need few digits.
            let matters = r.row(j)[j] / r.row(i)[i];
            shear[i][j] =
                if exact.abs() > 0.05 * matters { rounded_for(exact, matters) } else { 0.0 };
        }
    }
    shear
}

/// The scale of the prior of the standard deviation of a group's intercept.
fn reach(writer: &Writer, linear: &Linear, group: &Group) -> Result<f64> {
    // Under a link, a spread can be any number of units, and many groups need no help to find it.
    let many = (group.levels(&writer.training)? as f64 / 4.0).sqrt().clamp(1.0, 4.0);
    Ok(BREADTH * linear.scales.unit * if linear.scales.link.is_unitless() { many } else { 1.0 })
}

impl Varying {
    /// One column, whose standard deviation's prior has this `scale`.
    fn single(label: &str, scale: f64) -> Self {
        let (labels, scales) = (vec![label.into()], [vec![scale], vec![scale]]);
        Self { labels, scales, shear: vec![vec![1.0]], ..Self::default() }
    }

    /// Adds the columns of `part`, which is of the predictor whose names end in `suffix`.
    fn append(&mut self, part: &Self, suffix: &str, is_prefixed: bool) {
        let (before, more) = (vec![0.0; self.labels.len()], vec![0.0; part.labels.len()]);
        self.shear.iter_mut().for_each(|row| row.extend(&more));
        self.shear.extend(part.shear.iter().map(|row| [&before[..], row].concat()));
        self.scales.iter_mut().zip(&part.scales).for_each(|(all, own)| all.extend(own));
        for label in &part.labels {
            self.labels.push(match suffix.strip_prefix('_').filter(|_| is_prefixed) {
                Some(prefix) => format!("{prefix}_{label}"),
                None => label.clone(),
            });
            self.owners.extend(is_prefixed.then(|| (suffix.into(), label.clone())));
        }
    }

    /// The user's priors on single standard deviations, under the names that their own predictors give them.
    fn owners_priors<'a>(&self, writer: &Writer<'a>, stem: &str) -> Vec<(&'a Prior, Vec<usize>)> {
        let mut all = Vec::new();
        for (place, (suffix, label)) in
            self.owners.iter().enumerate().filter(|it| !it.1.0.is_empty())
        {
            let names = [&*format!("sd_{stem}{suffix}"), &format!("sd{suffix}")];
            let find = |term: &str| Vec::from_iter((term == label).then_some(place));
            let whole = writer.priors.whole(&names).map(|it| (it, vec![place]));
            all.extend(writer.priors.parts(&names[..1], find).pop().or(whole));
        }
        all
    }

    pub fn of(writer: &mut Writer, linear: &Linear, group: &Group) -> Result<Self> {
        let reach = reach(writer, linear, group)?;
        if group.terms.terms.is_empty() {
            let has_intercept = group.terms.intercept == Some(true);
            return Ok(if has_intercept {
                Self::single(Design::INTERCEPT, reach)
            } else {
                Self::default()
            });
        }
        let design = Design::new(&group.terms, &writer.training)?;
        let columns = design.matrix(writer.training.kept)?;
        let (shear, rows) = (shear(&columns), scattered(columns[0].len(), MOST_ROWS));
        let left = |j: usize| {
            Vec::from_iter(
                rows.iter().map(|&row| (0..=j).map(|i| columns[i][row] * shear[i][j]).sum::<f64>()),
            )
        };
        let scales = [
            columns.iter().map(|x| reach / robust_spread(x)).collect(),
            (0..columns.len()).map(|j| reach / robust_spread(&left(j))).collect(),
        ];
        let matrix = writer.design(&linear.own(&format!("Z_{}", group.stem())), &group.terms);
        Ok(Self {
            dimension: Some(matrix),
            labels: design.labels().into(),
            scales,
            shear,
            owners: Vec::new(),
        })
    }

    /// Declares the effects over `groups`, under names that end in `stem`.
    pub fn declare(
        &self,
        writer: &mut Writer,
        linear: &Linear,
        group: &Group,
        stem: &str,
        groups: &Syntax,
    ) -> Result<Effects> {
        let term = group.name();
        linear.heading(writer, &format!("Effects of each {term}"));
        let matrix =
            self.dimension.as_ref().filter(|_| group.is_correlated && self.labels.len() > 1);
        let mut names = ["sd", "cor"]
            .into_iter()
            .flat_map(|it| [linear.own(it), linear.own(&format!("{it}_{stem}"))]);
        let is_skew =
            self.shear.iter().enumerate().any(|(i, row)| row[i + 1..].iter().any(|it| *it != 0.0));
        // A user's prior is on the user's own columns.
        let owned = self.owners_priors(writer, stem);
        let is_centred = matrix.is_some()
            && is_skew
            && group.cov.is_none()
            && owned.is_empty()
            && !names.any(|it| writer.priors.mentions(&it));
        let parameter =
            |writer: &mut Writer, name: &str, role: Role, centred: Role| match is_centred {
                true => linear.parameter(
                    writer,
                    &format!("centred_{name}_{stem}"),
                    centred,
                    Some(&term),
                ),
                false => linear.parameter(writer, &format!("{name}_{stem}"), role, Some(&term)),
            };
        let by = group
            .by
            .as_ref()
            .filter(|_| matrix.is_none())
            .map(|it| writer.index(std::slice::from_ref(it)))
            .transpose()?;
        let sd = parameter(writer, "sd", Role::GroupSpread, Role::Working);
        let sd = self
            .spreads(writer, linear, &sd, by.as_ref(), &self.scales[usize::from(is_centred)], owned)
            .indexed(by);
        let covariance = matrix.map(|matrix| {
            let cor = parameter(writer, "cor", Role::GroupCorrelation, Role::Working);
            let prior = writer
                .priors
                .whole(&[&cor, &linear.own("cor")])
                .map_or(law("lkj_corr", [1.0]), |it| it.correlation());
            let cor = writer.declare_shown(&cor, &[matrix.clone(), matrix.clone()], prior);
            Syntax::call("covariance", [sd.clone(), cor])
        });
        let dimensions = linear.dimensions(groups, self.dimension.as_ref());
        let report =
            |writer: &mut Writer, name: &str, role: Role, dimensions: &[Syntax], value: Syntax| {
                let name = writer.name(&linear.own(&format!("{name}_{stem}")));
                linear.record(writer, &name, role, Some(&term));
                writer.define_over(&name, dimensions, value)
            };

        let mut arguments = vec![0.0.into(), covariance.clone().unwrap_or(sd.clone())];
        if group.is_student {
            let df = (&*format!("df_{stem}"), "df");
            arguments.insert(
                0,
                linear.positive(
                    writer,
                    df,
                    (Role::Structure, &term),
                    &[],
                    law("gamma", [2.0, 0.1]),
                ),
            );
        }
        let name = ["normal", "student_t", "multi_normal", "multi_student_t"]
            [usize::from(group.is_student) + 2 * usize::from(matrix.is_some())];
        let mut prior = Syntax::call(name, arguments);
        if let Some(cov) = &group.cov {
            let alike = writer.companion(cov)?;
            if let Some(columns) = &self.dimension {
                let z = linear.parameter(
                    writer,
                    &format!("z_{stem}"),
                    Role::CentredEffects,
                    Some(&term),
                );
                let z = writer.declare(
                    &z,
                    &[columns.clone(), groups.clone()],
                    Syntax::call("correlated_normal", [alike, 1.0.into()]),
                );
                let scaled =
                    covariance.map_or(sd * &z, |it| product(Syntax::call("cholesky", [it]), &z));
                let reported = report(writer, "u", Role::GroupEffects, &dimensions, scaled);
                return Ok(Effects {
                    sampled: reported.clone(),
                    shear: None,
                    reported,
                    scale: None,
                });
            }
            if group.by.is_some() {
                // A group that only the matrix has is in no level of `by`, so these stay standard.
                let z =
                    linear.parameter(writer, &format!("z_{stem}"), Role::GroupEffects, Some(&term));
                let prior = Syntax::call("correlated_normal", [alike, 1.0.into()]);
                let sampled = writer.declare(&z, &dimensions, prior);
                return Ok(Effects {
                    reported: sampled.clone(),
                    sampled,
                    shear: None,
                    scale: Some(sd),
                });
            }
            prior = Syntax::call("correlated_normal", [alike, sd]);
        }
        let u = parameter(writer, "u", Role::GroupEffects, Role::CentredEffects);
        let sampled = writer.declare(&u, &dimensions, prior);
        let (Some(matrix), Some(covariance), true) = (matrix, covariance, is_centred) else {
            return Ok(Effects { reported: sampled.clone(), sampled, shear: None, scale: None });
        };

        writer.offer(&linear.own(&format!("sd_{stem}")), &self.labels);
        writer.offer(&linear.own(&format!("cor_{stem}")), &[]);
        writer.body.comment("Those are for uncorrelated columns, and these for the formula's own.");
        let (square, name) =
            ([matrix.clone(), matrix.clone()], writer.name(&linear.own(&format!("T_{stem}"))));
        let rows = self.shear.iter().map(|row| Syntax::list(row.iter().map(|&it| it.into())));
        let shear = writer.define_over(&name, &square, Syntax::list(rows));
        let (back, name) = (
            Syntax::call("transpose", [shear.clone()]),
            writer.name(&linear.own(&format!("cov_{stem}"))),
        );
        let covariance = writer.define(&name, product(product(&shear, covariance), &back), true);
        let sd = report(
            writer,
            "sd",
            Role::GroupSpread,
            &[],
            Syntax::call("sqrt", [Syntax::call("diagonal", [covariance.clone()])]),
        );
        report(
            writer,
            "cor",
            Role::GroupCorrelation,
            &[],
            Syntax::call("quad_form_diag", [covariance, 1.0 / sd]),
        );
        let reported = report(writer, "u", Role::GroupEffects, &[], product(&sampled, back));
        Ok(Effects { sampled, shear: Some(shear), reported, scale: None })
    }

    /// Declares the standard deviations `sd`, perhaps for each level of `by`.
    fn spreads<'a>(
        &self,
        writer: &mut Writer<'a>,
        linear: &Linear,
        sd: &str,
        by: Option<&Syntax>,
        scales: &[f64],
        mut parts: Vec<(&'a Prior, Vec<usize>)>,
    ) -> Syntax {
        let whole = writer.priors.whole(&[sd, &linear.own("sd")]);
        let stated = whole.map(|prior| prior.bounded(None));
        let default = |scale: Syntax| Syntax::call("half_student_t", [3.0.into(), scale]);
        let (labels, scales) = (&self.labels, Vec::from_iter(scales.iter().map(|&it| rounded(it))));
        let dimensions = Vec::from_iter(by.into_iter().chain(&self.dimension).cloned());
        let Some(dimension) = &self.dimension else {
            return writer.declare_shown(
                sd,
                &dimensions,
                stated.unwrap_or_else(|| default(scales[0].into())),
            );
        };
        writer.offer(sd, labels);
        let prior = stated.inspect(|prior| writer.show(sd, prior)).unwrap_or_else(|| {
            let scale = writer.numbers(&format!("{sd}_scale"), dimension, &scales, labels);
            match by {
                Some(_) => {
                    writer.show(sd, default(Syntax::list(scales.iter().map(|&it| it.into()))))
                }
                None => writer.show_each(
                    sd,
                    labels,
                    scales.iter().map(|&it| default(it.into()).to_string()),
                ),
            }
            default(scale)
        });
        let find = |term: &str| {
            Vec::from_iter(labels.iter().position(|label| label == term).filter(|_| by.is_none()))
        };
        parts.extend(writer.priors.parts(&[sd], find));
        let constants = Constants::begin(writer, (sd, labels.len()), whole, &parts);
        let declared = writer.declare(sd, &dimensions, prior);
        for (prior, chosen) in parts {
            let (label, prior) = (&labels[chosen[0]], prior.bounded(None));
            writer.show(&format!("{sd}[{label}]"), &prior);
            writer.redeclare(sd, vec![Syntax::text(label)], prior);
        }
        constants.finish(writer, &dimensions, dimension);
        declared
    }
}

/// Declares the effects that are more than one design's: those that `(1 | id | g)` correlates across
/// terms, and those with [`Slope`]s. Adds each term's to its predictor.
pub(crate) fn write_shared(writer: &mut Writer, linears: &mut [&mut Linear]) -> Result<()> {
    let mut members: Vec<(usize, &Group)> = Vec::new();
    for (place, linear) in linears.iter().enumerate() {
        for term in &linear.predictor.terms {
            let Term::Group(group) = term else { continue };
            members.push((place, group));
        }
    }
    let key = |group: &Group| group.id.clone().map(|id| (id, group.name()));
    members.sort_by_key(|it| key(it.1));
    for members in members.chunk_by(|a, b| a.1.id.is_some() && key(a.1) == key(b.1)) {
        if members.len() > 1 || !members[0].1.specials.terms.is_empty() {
            writer.shared.extend(key(members[0].1));
            write_together(writer, linears, members)?;
        }
    }
    Ok(())
}

/// `members` are group terms, each with the place of its predictor.
fn write_together(
    writer: &mut Writer,
    linears: &mut [&mut Linear],
    members: &[(usize, &Group)],
) -> Result<()> {
    let (mut whole, mut parts, is_shared) = (Varying::default(), Vec::new(), members.len() > 1);
    for &(place, group) in members {
        if let Some(by) = &group.by {
            return Err(lacking(by, "`by` with an id, `mo`, `me`, `mi` or `cs`"));
        }
        let linear = &*linears[place];
        let (part, slopes) =
            (Varying::of(writer, linear, group)?, Slope::all(writer, linear, group)?);
        whole.append(&part, &linear.suffix, is_shared);
        for slope in &slopes {
            let scale = reach(writer, linear, group)? / robust_spread(&slope.guess);
            whole.append(&Varying::single(&slope.label, scale), &linear.suffix, is_shared);
        }
        parts.push((part, slopes));
    }
    let (first, group) = (&linears[members[0].0], members[0].1);
    let suffix = if is_shared { String::new() } else { first.suffix.clone() };
    let owner = Linear::new(first.response, first.place, first.predictor, suffix, first.scales);
    let labels = Syntax::list(whole.labels.iter().map(|it| Syntax::text(it)));
    whole.dimension = Some(writer.data(&owner.own(&format!("varying_{}", group.stem())), labels));
    let (groups, indices) = group.indices(writer)?;
    let effects = whole.declare(writer, &owner, group, &group.stem(), &groups)?.reported;
    let at = |index: &Syntax, label: &str| effects.indexed([index.clone(), Syntax::text(label)]);
    let mut labels = whole.labels.iter();
    for ((part, slopes), &(place, _)) in parts.iter().zip(members) {
        for (own, label) in part.labels.iter().zip(&mut labels) {
            let effect = group.combined(writer, &indices, |(_, index)| at(index, label))?;
            let column = part.dimension.iter().filter(|_| own != Design::INTERCEPT);
            let effect = column.fold(effect, |effect, it| it.indexed([Syntax::text(own)]) * effect);
            linears[place].parts.push(effect);
        }
        for (slope, label) in slopes.iter().zip(&mut labels) {
            let each = |(member, index): (usize, &Syntax)| slope.times(member, at(index, label));
            slope.add(linears[place], group.combined(writer, &indices, each)?);
        }
    }
    Ok(())
}
