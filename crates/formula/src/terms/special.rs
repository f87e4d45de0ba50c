//! Predictors that are partly unknown: `mo(x)`, whose steps are; `me(x, sd)`, which was measured with
//! error; and `mi(x)`, which has blanks. Each product of them and other terms has a coefficient in `bsp`.

use mixwell_data::number_label;
use mixwell_language::ModelError;
use mixwell_language::design::moments::{mean, sd};
use mixwell_language::design::{Design, Node, Terms, Type};
use mixwell_language::syntax::{Form, Statement, Syntax};

use super::coefficients::stated_for_all;
use super::{Linear, given, normal};
use crate::constants::Constants;
use crate::defaults::{
    BREADTH, Fidelity, Kind, Shape, Unknown, robust_spread, rounded, rounded_for,
};
use crate::left::labelled_column;
use crate::priors::brms_name;
use crate::response::Response;
use crate::roles::Role;
use crate::writer::{Writer, law};
use crate::{Result, lacking};

/// The most levels of a monotonic predictor.
const MOST_LEVELS: usize = 1_000;

/// A pilot takes at least this share of a measurement's variance to be the true values'.
const LEAST_RELIABILITY: f64 = 0.1;

#[derive(Debug, Clone)]
pub(super) struct Specials {
    /// All the formula's terms, which decide how a factor in these is coded.
    all: Terms,
}

/// Predictors with errors and one grouping, whose true values are correlated.
pub(crate) struct Measured {
    groups: Option<String>,
    names: Vec<String>,
    /// The Cholesky factor of their correlations, and the standard score of each so far, by its name.
    factor: Option<Syntax>,
    scores: Vec<(String, Syntax)>,
}

impl Measured {
    /// Each set of several among the `me` terms of `responses`, in the order that they are written in.
    pub fn sets(responses: &[Response]) -> Vec<Self> {
        let mut sets: Vec<Self> = Vec::new();
        let predictors = responses.iter().flat_map(|it| &it.predictors);
        for specials in predictors.filter_map(|it| Some(&it.population()?.specials)) {
            let variables = specials.terms().flatten().map(|&v| &specials.all.variables[v]);
            for operands in variables.filter(|it| it.function() == Some("me")).flat_map(operands) {
                let (name, groups) =
                    (operands[0].plain_name(), operands.get(2).map(|it| it.to_string()));
                match sets.iter_mut().find(|it| it.groups == groups) {
                    Some(set) if set.names.contains(&name) => {}
                    Some(set) => set.names.push(name),
                    None => sets.push(Self {
                        groups,
                        names: vec![name],
                        factor: None,
                        scores: Vec::new(),
                    }),
                }
            }
        }
        sets.retain(|it| it.names.len() > 1);
        sets
    }

    /// The centre and the spread of the true values of `name`, given those before it.
    fn given_earlier(
        &mut self,
        writer: &mut Writer,
        linear: &Linear,
        name: &str,
        [centre, spread]: [Syntax; 2],
    ) -> [Syntax; 2] {
        let factor = self.factor.get_or_insert_with(|| {
            let names =
                writer.data("measured", Syntax::list(self.names.iter().map(|it| Syntax::text(it))));
            let cor = linear.parameter(writer, "corme", Role::GroupCorrelation, Some("me"));
            let stated = writer.priors.whole(&[&cor, "corme"]).map(|it| it.correlation());
            let prior = stated.unwrap_or(law("lkj_corr", [1.0]));
            let cor = writer.declare_shown(&cor, &[names.clone(), names], prior);
            let name = writer.name("L_me");
            writer.define(&name, Syntax::call("cholesky", [cor]), true)
        });
        let entry = |other: &str| factor.indexed([name, other].map(Syntax::text));
        let pulls = self.scores.iter().map(|(other, score)| entry(other) * score);
        match pulls.reduce(|sum, it| sum + it) {
            Some(pull) => [centre + spread.clone() * pull, spread * entry(name)],
            None => [centre, spread],
        }
    }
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
        ("mo", _) => steps(writer, x)?.1,
        ("mi", Some(name)) => {
            let values = writer.training.kept.column(name)?.numbers()?;
            let centre = mean(&Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan())));
            values.iter().map(|&it| if it.is_nan() { centre } else { it }).collect()
        }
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
                Some("me") => Some(true_values(writer, linear, &operands)?),
                _ => Some(imputed(writer, operands[0])?),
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
                None => monotonic(writer, linear, &self.all.variables[v], &whole.label)?,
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
    let whole = stated_for_all(writer, linear, &name).filter(|it| it.horseshoe.is_none());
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
                writer.unknowns.push(Unknown {
                    fidelity: Fidelity::of(linear.response),
                    columns: Vec::new(),
                    variable: name.clone(),
                    elements: vec![place],
                    labels: vec![key.clone()],
                    key,
                    kind: Kind::Coefficients,
                    centre: 0.0,
                    scale,
                    shape: Shape::Independent,
                });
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

/// The levels of a monotonic predictor in order, and each row's place among them.
fn steps(writer: &Writer, x: &Node) -> Result<(Vec<String>, Vec<f64>)> {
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
fn monotonic(writer: &mut Writer, linear: &Linear, call: &Node, term: &str) -> Result<Syntax> {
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

/// Declares the true values behind a measurement, once for all the predictors that use it.
///
/// They are normal, so each is declared given its measurement, and the measurements' own density is
/// added. A new row is then predicted from its own measurement.
fn true_values(writer: &mut Writer, linear: &Linear, operands: &[&Node]) -> Result<Syntax> {
    let key = Vec::from_iter(operands.iter().map(|it| it.to_string())).join(", ");
    if let Some(known) = writer.latent.get(&key) {
        return Ok(known.clone());
    }
    let (values, errors) =
        (writer.training.numbers(operands[0])?, writer.training.numbers(operands[1])?);
    if let Some(row) = errors.iter().position(|it| *it <= 0.0) {
        let expression = writer.training.expression(operands[1])?;
        return Err(expression.error(
            writer.training.kept,
            row,
            "the error of a measurement must be above 0",
        ));
    }
    if writer.takes_measurements {
        // Drawn in by its reliability, a measurement has the true value's slope.
        let noise = mean(&Vec::from_iter(errors.iter().map(|it| it * it)));
        let reliability = (1.0 - noise / sd(&values).powi(2)).max(LEAST_RELIABILITY);
        return Ok(reliability * (writer.value(operands[0])? - mean(&values)) + mean(&values));
    }
    let (stem, term, scale) = (
        operands[0].plain_name(),
        format!("me({})", operands[0]),
        rounded(BREADTH * sd(&values).hypot(mean(&errors))),
    );
    linear.heading(writer, &format!("The true values of {stem}"));
    let name = linear.parameter(writer, &format!("meanme_{stem}"), Role::Structure, Some(&term));
    let stated = writer.priors.of_term(&name, "meanme", &[&term]).map(|it| it.distribution.clone());
    let centre = writer.declare_shown(
        &name,
        &[],
        stated.unwrap_or(normal(rounded_for(mean(&values), scale), scale)),
    );
    let spread = linear.positive(
        writer,
        (&format!("sdme_{stem}"), "sdme"),
        (Role::Structure, &term),
        &[],
        law("half_student_t", [3.0, scale]),
    );
    let groups = operands.get(2).map(|it| writer.index(&[(*it).clone()])).transpose()?;
    let grouping = operands.get(2).map(|it| it.to_string());
    let is_set = |it: &Measured| it.groups == grouping && it.scores.iter().all(|it| it.0 != stem);
    let mut set = writer.measured.iter().position(is_set).map(|at| writer.measured.remove(at));
    let has_earlier = set.as_ref().is_some_and(|it| !it.scores.is_empty());
    let [centre, spread] = match &mut set {
        Some(set) => set.given_earlier(writer, linear, &stem, [centre, spread]),
        None => [centre, spread],
    };
    let (x, error) = (writer.value(operands[0])?, writer.value(operands[1])?);
    let once = |value: &Syntax| {
        let varies = !matches!(value.form, Form::Number(_));
        groups.iter().filter(|_| varies).fold(value.clone(), |it, by| {
            Syntax::call("mean", [it]).with_argument("by", by.clone())
        })
    };
    let total = |error: Syntax| Syntax::call("hypot", [spread.clone(), error]);
    writer.body.statement(&Statement::Target(Syntax::call(
        "normal_lpdf",
        [once(&x), if has_earlier { once(&centre) } else { centre.clone() }, total(once(&error))],
    )));
    let name = writer.name(&format!("reliability_{stem}"));
    let reliability = writer.define(&name, (spread.clone() / total(error.clone())).squared(), true);
    let law = normal(
        centre.clone() + reliability.clone() * (x - &centre),
        Syntax::call("sqrt", [reliability]) * error,
    );
    let name = linear.parameter(writer, &format!("true_{stem}"), Role::Latent, Some(&term));
    let value = writer
        .declare(&name, &[groups.clone().unwrap_or(Syntax::named("row"))], law)
        .indexed(groups);
    if let Some(mut set) = set {
        let name = writer.name(&format!("score_{stem}"));
        let is_last = set.scores.len() + 1 == set.names.len();
        if !is_last {
            set.scores.push((stem, writer.define(&name, (value.clone() - centre) / spread, true)));
            writer.measured.push(set);
        }
    }
    writer.latent.insert(key, value.clone());
    Ok(value)
}

/// A response of another formula, with its blanks filled.
fn imputed(writer: &Writer, x: &Node) -> Result<Syntax> {
    writer.latent.get(&x.to_string()).cloned().ok_or_else(|| {
        let help =
            format!("add one, as in bf(y ~ mi({x})) + bf({x} | mi() ~ z) + set_rescor(FALSE)");
        x.error(format!("`{x}` needs a formula of its own, with `mi()`")).help(help)
    })
}
