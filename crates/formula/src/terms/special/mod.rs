//! Predictors that are partly unknown: `mo(x)`, whose steps are; `me(x, sd)`, which was measured with
//! error; and `mi(x)`, which has blanks. Each product of them and other terms has a coefficient in `bsp`.

mod imputed;
mod measured;
mod monotonic;

use mixwell_language::ModelError;
use mixwell_language::design::moments::mean;
use mixwell_language::design::{Design, Node, Terms};
use mixwell_language::syntax::Syntax;

pub(crate) use measured::Measured;

use super::coefficients::stated_for_all;
use super::{Linear, given, normal};
use crate::constants::Constants;
use crate::defaults::{Kind, Unknown, robust_spread, rounded, rounded_for};
use crate::priors::brms_name;
use crate::roles::Role;
use crate::writer::Writer;
use crate::{Result, lacking};

/// The most levels of a monotonic predictor.
const MOST_LEVELS: usize = 1_000;

#[derive(Debug, Clone)]
pub(super) struct Specials {
    /// All the formula's terms, which decide how a factor in these is coded.
    all: Terms,
}

/// A value in each row, with what stands in for it in choosing a prior.
#[derive(Clone)]
struct Factor {
    label: String,
    value: Option<Syntax>,
    guess: Vec<f64>,
}

pub(super) fn is_special(node: &Node) -> bool {
    matches!(node.function(), Some("mo" | "me" | "mi"))
}

/// The predictor, and for `me` its error and any grouping.
fn operands(call: &Node) -> Result<Vec<&Node>> {
    Ok(match call.function() {
        Some("me") => match call.arguments(["x", "sdx", "gr"])? {
            (x, [_, Some(error), groups]) => [x, error].into_iter().chain(given(groups)).collect(),
            _ => {
                return Err(call
                    .error("`me` needs the standard deviation of the error")
                    .help("write me(x, sdx)"));
            }
        },
        Some("mo") => vec![call.arguments(["x", "id"])?.0],
        _ => match call.arguments(["x", "idx"])? {
            (_, [_, Some(index)]) => return Err(lacking(index, "`idx` in `mi()`")),
            (x, _) => vec![x],
        },
    })
}

/// The expressions that any variable reads from the table.
pub(super) fn inputs(variable: &Node) -> Vec<&Node> {
    is_special(variable).then(|| operands(variable).ok()).flatten().unwrap_or(vec![variable])
}

/// What such a predictor is called, and what stands in for its values in choosing a prior.
pub(super) fn stand_in(writer: &Writer, call: &Node) -> Result<(String, Vec<f64>)> {
    let (function, x) = (call.function().unwrap_or_default(), operands(call)?[0]);
    let guess = match (function, x.name()) {
        ("mo", _) => monotonic::steps(writer, x)?.1,
        ("mi", Some(name)) => imputed::guess(writer, name)?,
        _ => writer.training.numbers(x)?.to_vec(),
    };
    Ok((format!("{function}({x})"), guess))
}

/// Whether two labels have the same factors, in any order.
fn is_same_product(one: &str, other: &str) -> bool {
    let [mut one, mut other] = [one, other].map(|it| Vec::from_iter(it.split(':')));
    one.sort_unstable();
    other.sort_unstable();
    one == other
}

impl Specials {
    pub fn new(all: &Terms) -> Result<Self> {
        all.variables
            .iter()
            .filter(|it| is_special(it))
            .try_for_each(|it| operands(it).map(drop))?;
        Ok(Self { all: all.clone() })
    }

    fn terms(&self) -> impl Iterator<Item = &Vec<usize>> {
        self.all
            .terms
            .iter()
            .filter(|term| term.iter().any(|&v| is_special(&self.all.variables[v])))
    }

    fn calls(&self, function: &str) -> impl Iterator<Item = &Node> {
        self.all.variables.iter().filter(move |it| it.function() == Some(function))
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Node> {
        let variables = self.terms().flatten().map(|&v| &self.all.variables[v]);
        variables.flat_map(inputs)
    }

    pub fn has_latent_values(&self) -> bool {
        self.calls("me").chain(self.calls("mi")).next().is_some()
    }

    pub fn imputed(&self) -> impl Iterator<Item = &Node> {
        self.calls("mi").filter_map(|call| call.argument().ok())
    }

    pub fn write(&self, writer: &mut Writer, linear: &mut Linear, is_centred: bool) -> Result<()> {
        let mut columns = Vec::new();
        for term in self.terms() {
            let mut products = vec![Vec::new()];
            for &v in term {
                let own = self.columns(writer, linear, term, v)?;
                let longer = |it: &Factor| {
                    Vec::from_iter(
                        products.iter().map(|parts| [parts, &[(v, it.clone())][..]].concat()),
                    )
                };
                products = own.iter().flat_map(longer).collect();
                if products.len() > MOST_LEVELS {
                    return Err(self.all.variables[v]
                        .error(format!("this term has more than {MOST_LEVELS} columns")));
                }
            }
            for parts in products {
                columns.push(self.multiply(writer, linear, parts)?);
            }
        }
        if !columns.is_empty() {
            declare(writer, linear, &columns, is_centred);
        }
        match linear.varying.first() {
            Some((label, place, _)) => Err(ModelError::at(
                *place,
                format!("`{label}` can vary by group only if it is a population term too"),
            )),
            None => Ok(()),
        }
    }

    /// The columns of one variable in `term`. A monotonic one has no value yet, since each of its
    /// coefficients has steps of its own.
    fn columns(
        &self,
        writer: &mut Writer,
        linear: &Linear,
        term: &[usize],
        v: usize,
    ) -> Result<Vec<Factor>> {
        let (node, training) = (&self.all.variables[v], writer.training);
        if is_special(node) {
            let operands = operands(node)?;
            let value = match node.function() {
                Some("mo") => None,
                Some("me") => Some(measured::true_values(writer, linear, &operands)?),
                _ => Some(imputed::value(writer, operands[0])?),
            };
            let (label, guess) = stand_in(writer, node)?;
            return Ok(vec![Factor { label, value, guess }]);
        }
        // As in R, a factor loses its baseline when another term covers the rest of this one.
        let covers = |other: &Vec<usize>| {
            !other.contains(&v) && term.iter().all(|w| *w == v || other.contains(w))
        };
        let intercept = (!self.all.terms.iter().any(covers)).then_some(false);
        let terms = Terms {
            variables: vec![node.clone()],
            terms: vec![vec![0]],
            intercept,
            span: node.span,
        };
        let (design, matrix) =
            (Design::new(&terms, &training)?, writer.design(&linear.own("Xsp"), &terms));
        let column = |(label, values): (&String, &mixwell_system::Shared<f64>)| Factor {
            label: label.clone(),
            value: Some(matrix.indexed([Syntax::text(label)])),
            guess: values.to_vec(),
        };
        Ok(design.labels().iter().zip(&design.matrix(training.kept)?).map(column).collect())
    }

    fn multiply(
        &self,
        writer: &mut Writer,
        linear: &Linear,
        parts: Vec<(usize, Factor)>,
    ) -> Result<Factor> {
        let label = Vec::from_iter(parts.iter().map(|it| &*it.1.label)).join(":");
        let mut whole =
            Factor { label, value: None, guess: vec![1.0; writer.training.kept.rows()] };
        for (v, part) in parts {
            let value = match part.value {
                Some(value) => value,
                None => monotonic::value(writer, linear, &self.all.variables[v], &whole.label)?,
            };
            whole.value = Some(whole.value.map_or(value.clone(), |it| it * value));
            whole.guess.iter_mut().zip(part.guess).for_each(|(all, own)| *all *= own);
        }
        Ok(whole)
    }
}

fn declare(writer: &mut Writer, linear: &mut Linear, columns: &[Factor], is_centred: bool) {
    linear.heading(writer, "Coefficients of predictors that are partly unknown");
    let name = linear.parameter(writer, "bsp", Role::Coefficients, None);
    let labels: Vec<String> = columns.iter().map(|it| it.label.clone()).collect();
    let dimension = Syntax::list(labels.iter().map(|it| Syntax::text(it)));
    writer.offer(&name, &labels);
    let whole = stated_for_all(writer, linear, &name).filter(|it| it.shrinkage.is_none());
    // brms's name for `me(x, s)` goes on to name the error.
    let is_called = |label: &String, term: &str| match term.strip_prefix(&brms_name(label)) {
        Some(rest) => rest.is_empty() || (label.starts_with("me(") && !rest.contains(':')),
        None => label == term,
    };
    let find = |term: &str| {
        let called = (0..labels.len()).filter(|&it| is_called(&labels[it], term));
        Vec::from_iter(called.max_by_key(|&it| labels[it].len()))
    };
    let parts = writer.priors.parts(&[&linear.own("b"), &name], find);
    let constants = Constants::begin(writer, (&name, labels.len()), whole, &parts);
    let prior = match whole {
        Some(prior) => {
            writer.show(&name, &prior.distribution);
            prior.distribution.clone()
        }
        None => {
            let mut scales = Vec::new();
            for (place, Factor { label, guess, .. }) in columns.iter().enumerate() {
                let (key, scale) =
                    (format!("{name}[{label}]"), linear.scales.reach() / robust_spread(guess));
                scales.push(rounded(writer.widening.scale(&key, scale)));
                let plain = Unknown::new(linear.response, &name, Kind::Coefficients, scale);
                let (elements, labels) = (vec![place], vec![key.clone()]);
                writer.unknowns.push(Unknown { elements, labels, key, ..plain });
            }
            writer.show_each(&name, &labels, scales.iter().map(|&it| normal(0.0, it).to_string()));
            normal(0.0, writer.numbers(&format!("{name}_scale"), &dimension, &scales, &labels))
        }
    };
    let dimensions = [dimension];
    let coefficients = writer.declare(&name, &dimensions, prior);
    for (prior, chosen) in parts {
        let label = &labels[chosen[0]];
        writer.show(&format!("{name}[{label}]"), &prior.distribution);
        writer.redeclare(&name, vec![Syntax::text(label)], prior.distribution.clone());
    }
    constants.finish(writer, &dimensions, &dimensions[0]);
    for Factor { label, value, guess } in columns {
        let (b, value) =
            (coefficients.indexed([Syntax::text(label)]), value.clone().unwrap_or(1.0.into()));
        let varying = linear.varying.extract_if(.., |it| is_same_product(it.0.as_str(), label));
        let varying = Vec::from_iter(varying.map(|(.., effect)| effect * &value));
        linear.parts.extend(varying);
        let centre = if is_centred { rounded_for(mean(guess), robust_spread(guess)) } else { 0.0 };
        if centre == 0.0 {
            linear.parts.push(b * value);
        } else {
            linear.shifts.push(b.clone() * centre);
            linear.parts.push(b * if centre < 0.0 { value + -centre } else { value - centre });
        }
    }
}
