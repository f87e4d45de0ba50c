//! The kinds of term. Each is a file that declares its variables and adds its part to a predictor.

mod coefficients;
mod effects;
mod group;
mod intercept;
mod linear;
mod nonlinear;
mod offset;
mod population;
mod process;
mod repeated;
mod series;
mod shrinkage;
mod slopes;
mod smooth;
mod spatial;
mod special;

use mixwell_data::Table;
use mixwell_language::design::{Kind, Node, Terms, Training};
use mixwell_language::syntax::{Form, Operator, Syntax};

pub(crate) use effects::write_shared;
pub(crate) use group::{Group, with_ids};
pub(crate) use intercept::ordered_levels;
pub(crate) use linear::Linear;
pub(crate) use nonlinear::NonLinear;
pub(crate) use offset::Offset;
pub(crate) use population::Population;
pub(crate) use series::Series;
pub(crate) use shrinkage::Shrinkage;
pub(crate) use special::Measured;
use {process::Process, repeated::Repeated, smooth::Smooth, spatial::Spatial};

use crate::statements::Formula;
use crate::writer::Writer;
use crate::{Result, lacking};

/// The most groupings, smooths and the like in a formula.
const MOST_TERMS: usize = 100;

/// The calls that are whole terms, and cannot interact.
const WHOLE: [&str; 16] = [
    "s", "t2", "te", "ti", "gp", "cs", "cse", "car", "ar", "ma", "arma", "cosy", "unstr", "sar",
    "fcor", "mmc",
];

#[derive(Debug, Clone)]
pub(crate) enum Term {
    Population(Population),
    Smooth(Smooth),
    Process(Process),
    Group(Group),
    Spatial(Spatial),
    Series(Series),
    Repeated(Repeated),
    Offset(Offset),
    /// The whole of a predictor.
    NonLinear(NonLinear),
}

/// The terms of a linear formula's right side, the population's first. `.` stands for the columns `dot`.
pub(crate) fn parse(
    right: &Node,
    dot: &[String],
    formula: &Formula,
    table: &Table,
) -> Result<Vec<Term>> {
    let (all, extras, named) = Terms::expand(right, Some(dot))?;
    let is_whole = |v: usize| all.variables[v].function().is_some_and(|it| WHOLE.contains(&it));
    let is_intercept =
        |node: &Node| node.name() == Some("Intercept") && table.get("Intercept").is_none();
    for node in named.iter().filter(|it| it.function().is_none_or(|it| !WHOLE.contains(&it))) {
        let node = special::inputs(node)[0];
        if !is_intercept(node) && node.columns(table)?.is_empty() {
            return Err(node.error("this is the same in every row").help("a term needs a column"));
        }
    }
    let mut fixed =
        all.only(|term| !matches!(*term, [v] if is_whole(v) || is_intercept(&all.variables[v])));
    if let Some(call) =
        fixed.variables.iter().find(|it| it.function().is_some_and(|it| WHOLE.contains(&it)))
    {
        let help = "for a curve in each level, write f + s(x, by = f)";
        let error = call.error("this cannot be part of an interaction");
        return Err(if call.function() == Some("s") { error.help(help) } else { error });
    }
    let names_intercept = all.variables.iter().any(is_intercept);
    if names_intercept {
        fixed.intercept = None;
    }

    let (mut terms, mut groups, mut specific) = (Vec::new(), Vec::new(), Vec::new());
    for call in (0..all.variables.len()).filter(|&v| is_whole(v)).map(|v| &all.variables[v]) {
        match call.function().unwrap_or_default() {
            "s" if Smooth::basis(call) == Some("re") => {
                Group::parse_into(&mut groups, &Smooth::as_group(call, table)?)?
            }
            "s" | "t2" => terms.push(Term::Smooth(Smooth::parse(call)?)),
            "te" | "ti" => return Err(call.error("as in brms, a tensor product is written `t2`")),
            "gp" => terms.push(Term::Process(Process::parse(call)?)),
            "cs" | "cse" => specific.push(call.argument()?.bare().clone()),
            "car" => terms.push(Term::Spatial(Spatial::parse(call)?)),
            "ar" | "ma" | "arma" | "cosy" | "unstr" if terms.iter().any(Term::is_serial) => {
                return Err(call
                    .error("a predictor has one series term")
                    .help("write arma(p = 1, q = 1)"));
            }
            "ar" | "ma" | "arma" => terms.push(Term::Series(Series::parse(call)?)),
            "cosy" | "unstr" => terms.push(Term::Repeated(Repeated::parse(call)?)),
            name => return Err(lacking(call, &format!("`{name}()`"))),
        }
    }
    for node in &extras.groups {
        Group::parse_into(&mut groups, node)?;
        if groups.len() > MOST_TERMS {
            break;
        }
    }
    if groups.len() + terms.len() > MOST_TERMS {
        return Err(
            right.error(format!("a formula may have at most {MOST_TERMS} groupings and smooths"))
        );
    }
    terms.insert(0, Term::Population(Population::new(&fixed, specific, formula, names_intercept)?));
    terms.extend(groups.into_iter().map(Term::Group));
    terms.extend(extras.offsets.into_iter().map(|node| Term::Offset(Offset(node))));
    Ok(terms)
}

impl Term {
    /// The expressions that it reads from the table.
    pub fn inputs(&self) -> Vec<&Node> {
        match self {
            Self::Population(term) => term.inputs(),
            Self::Smooth(term) => term.inputs(),
            Self::Process(term) => term.inputs(),
            Self::Group(term) => term.inputs(),
            Self::Spatial(term) => vec![&term.area],
            Self::Series(term) => term.inputs(),
            Self::Repeated(term) => term.inputs(),
            Self::Offset(term) => vec![&term.0],
            Self::NonLinear(term) => term.inputs(),
        }
    }

    /// Whether it ties each row's error to those of earlier rows.
    pub fn is_serial(&self) -> bool {
        matches!(self, Self::Series(_) | Self::Repeated(_))
    }

    /// Whether it can have coefficients for every class at once.
    pub fn serves_classes(&self, training: &Training) -> bool {
        match self {
            Self::Population(term) => !term.has_specials(),
            Self::Smooth(term) => !term.is_multiplied(training),
            Self::Group(term) => {
                term.id.is_none() && term.cov.is_none() && term.specials.terms.is_empty()
            }
            _ => false,
        }
    }

    pub fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        match self {
            Self::Population(term) => term.write(writer, linear),
            Self::Smooth(term) => term.write(writer, linear),
            Self::Process(term) => term.write(writer, linear),
            Self::Group(term) => term.write(writer, linear),
            Self::Spatial(term) => term.write(writer, linear),
            Self::Series(term) => term.write(writer, linear),
            Self::Repeated(term) => term.write(writer, linear),
            Self::Offset(term) => term.write(writer, linear),
            Self::NonLinear(term) => term.write(writer, linear),
        }
    }
}

/// `matrix @ coefficients`.
fn product(matrix: impl Into<Syntax>, coefficients: impl Into<Syntax>) -> Syntax {
    matrix.into().combine(Operator::Contract, coefficients)
}

pub(crate) fn normal(location: impl Into<Syntax>, scale: impl Into<Syntax>) -> Syntax {
    Syntax::call("normal", [location.into(), scale.into()])
}

/// `first:last`.
pub(crate) fn range(first: usize, last: usize) -> Syntax {
    Form::Range(Syntax::from(first as f64).into(), Syntax::from(last as f64).into()).into()
}

/// An argument, unless it is R's `NA` or `NULL`, which brms has for none.
fn given(node: Option<&Node>) -> Option<&Node> {
    node.filter(|it| !matches!(it.name(), Some("NA" | "NULL")))
}

/// The word that an argument such as `type = "icar"` holds, which must be among `known`.
fn one_of(node: Option<&Node>, known: &[&'static str]) -> Result<&'static str> {
    let Some(node) = node else { return Ok(known[0]) };
    let found = known.iter().find(|it| matches!(&node.kind, Kind::Text(word) if word == *it));
    found.copied().ok_or_else(|| node.error(format!("expected \"{}\"", known.join("\" or \""))))
}
