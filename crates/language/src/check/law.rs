//! Distributions and their combinators, as they are written on the right of `~`.

use super::calls::Call;
use super::line::Line;
use super::response::Coded;
use super::{Checker, Num, Value};
use crate::error::{ModelError, Result, counted};
use crate::program::{DimId, Form, LawSpec, Univariate};
use crate::syntax::{self, Syntax};
use mixwell_distributions::{self as distributions, FAMILIES, Family, Outcome, family};

const COMBINATORS: [&str; 5] = ["mixture", "truncated", "censored", "weighted", "ordered"];

/// Stan's forms that take a Cholesky factor, which here is multiplied out again.
pub(super) const BY_FACTOR: &str = "multi_normal_cholesky";

/// A law that is being read.
pub(super) struct Draft {
    pub line: Line,
    /// What it describes, unless that is a new parameter.
    pub response: Option<Value>,
    /// The response as classes, once a distribution has asked for that.
    pub coded: Option<Coded>,
    /// 1 in the rows where a count is known only to exceed its recorded value.
    pub above: Option<Num>,
    /// The numbers that label an unknown's classes, unless they count from 1.
    pub classes: Option<Vec<f64>>,
    arguments: Vec<Num>,
    /// While one distribution stands for all of a mixture's: their dimension, and the one at hand.
    component: Option<(DimId, usize)>,
}

impl Draft {
    pub fn new(line: Line, response: Option<Value>) -> Self {
        Self {
            line,
            response,
            coded: None,
            above: None,
            classes: None,
            arguments: Vec::new(),
            component: None,
        }
    }

    pub fn add(&mut self, argument: Num) -> usize {
        self.arguments.push(argument);
        self.arguments.len() - 1
    }

    pub fn arguments(&self) -> &[Num] {
        &self.arguments
    }
}

pub(super) fn is_distribution(name: &str) -> bool {
    family(name).is_some() || COMBINATORS.contains(&name) || name == BY_FACTOR
}

/// The family that `name` spells, if it describes whole vectors or matrices.
fn joint_family(name: &str) -> Option<&'static Family> {
    family(if name == BY_FACTOR { "multi_normal" } else { name })
        .filter(|family| matches!(family.outcome(), Outcome::Vector | Outcome::Matrix))
}

/// Whether the distribution consumes a dimension.
pub(super) fn is_joint(call: Call) -> bool {
    call.name == "ordered" || joint_family(call.name).is_some()
}

impl Checker<'_> {
    pub(super) fn law_call<'s>(&self, syntax: &'s Syntax) -> Result<Call<'s>> {
        match &syntax.form {
            syntax::Form::Call(name, span, arguments) if is_distribution(name) => {
                Ok(Call { name, span: *span, whole: syntax.span, arguments })
            }
            syntax::Form::Call(name, span, _) => Err(unknown_distribution(name).or_at(*span)),
            syntax::Form::Name(name) if is_distribution(name) => {
                Err(self.blame(syntax.span, "needs brackets").help(format!("write `{name}(…)`")))
            }
            _ => Err(self.blame(syntax.span, "is not a distribution").help(
                "write one, as in `normal(a + b * x, sigma)`; to name a value write `=`; a \
                 regression formula is for `mixwell fit`",
            )),
        }
    }

    /// Reads a law. A univariate one's arguments are not yet fitted to the line.
    pub(super) fn form(&mut self, call: Call, draft: &mut Draft) -> Result<Form> {
        self.within(call.whole, |this| {
            if is_joint(call) && draft.line.shape.dims.is_empty() {
                let name = this.written(draft.line.span);
                let help =
                    format!("give it one, as in `{name}[1:3]`, `{name}[group]` or `{name}[row]`");
                let problem = format!("has no dimension for `{}` to describe", call.name);
                return Err(this.blame(draft.line.span, problem).help(help));
            }
            if let Some(family) = joint_family(call.name) {
                return this.joint(family, call, draft);
            }
            if call.name != "ordered" {
                return this.univariate(call, draft).map(Form::Each);
            }
            let ([inner], []) = this.bind(call, ["distribution"], [])?;
            this.inner(inner, draft).map(Form::Ordered)
        })
    }

    pub(super) fn finish(&mut self, form: Form, draft: &Draft, call: Call) -> Result<LawSpec> {
        let mut arguments = Vec::new();
        for &argument in &draft.arguments {
            let fitted = match form {
                Form::Joint(_) | Form::Structured(_) => argument,
                _ => self.within(argument.span, |this| this.fit(argument, &draft.line))?,
            };
            arguments.push((fitted.id, argument.span));
        }
        Ok(LawSpec { form, arguments, shape: draft.line.shape.clone(), span: call.whole })
    }

    fn inner(&mut self, syntax: &Syntax, draft: &mut Draft) -> Result<Univariate> {
        let call = self.law_call(syntax)?;
        if is_joint(call) {
            return Err(self
                .blame(
                    call.span,
                    "describes a whole vector, so it cannot stand inside another distribution",
                )
                .help("write the term out, with `target +=` and an `_lpdf` function"));
        }
        self.within(call.whole, |this| this.univariate(call, draft))
    }

    fn argument(&mut self, syntax: &Syntax, draft: &mut Draft) -> Result<usize> {
        let mut num = self.number(syntax)?;
        if let Some((dim, place)) = draft.component {
            let (dims, listed) = (self.shape(num).dims, self.term(num).listed);
            let is_it = |&own: &DimId| own == dim || (listed && self.len(own) == self.len(dim));
            if let Some(axis) = dims.iter().rposition(is_it) {
                num = self.component(num, axis, place)?;
            }
        }
        Ok(draft.add(Num { span: syntax.span, ..num }))
    }

    fn univariate(&mut self, call: Call, draft: &mut Draft) -> Result<Univariate> {
        if let Some(family) = family(call.name) {
            return self.member(family, call, draft);
        }
        if call.name == "mixture" {
            return self.mixture(call, draft);
        }
        if call.name == "weighted" {
            let ([inner, weight], []) = self.bind(call, ["distribution", "weight"], [])?;
            let inner = Box::new(self.inner(inner, draft)?);
            return Ok(Univariate::Weighted(inner, self.argument(weight, draft)?));
        }
        if call.name == "censored" {
            return self.censored(call, draft);
        }
        let ([inner], sides) = self.bind(call, ["distribution"], ["lower", "upper"])?;
        if sides.iter().all(Option::is_none) {
            let help = "write `lower = …`, `upper = …` or both";
            return Err(self.error("`truncated` must be told on which side").help(help));
        }
        let inner = Box::new(self.inner(inner, draft)?);
        Ok(Univariate::Truncated(inner, self.optional_arguments(sides, draft)?))
    }

    fn optional_arguments<const N: usize>(
        &mut self,
        given: [Option<&Syntax>; N],
        draft: &mut Draft,
    ) -> Result<[Option<usize>; N]> {
        let mut places = [None; N];
        for (place, syntax) in places.iter_mut().zip(given) {
            *place = syntax.map(|it| self.argument(it, draft)).transpose()?;
        }
        Ok(places)
    }

    fn censored(&mut self, call: Call, draft: &mut Draft) -> Result<Univariate> {
        let ([inner], [left, right, above, between, upto]) =
            self.bind(call, ["distribution"], ["left", "right", "above", "between", "upto"])?;
        if between.is_some() != upto.is_some() {
            let help = "write `between = flag, upto = upper_end`";
            return Err(self.error("`between` and `upto` go together").help(help));
        }
        let unnamed = call.arguments.iter().filter(|it| it.name.is_none()).count();
        if left.or(right).or(above).or(between).is_none() || unnamed > 1 {
            let help = "write `left = …`, `right = …` or both";
            return Err(self.error("`censored` must be told on which side").help(help));
        }
        let inner = Box::new(self.inner(inner, draft)?);
        if let Some(above) = above.filter(|_| right.is_some() || !inner.gives_counts()) {
            let problem = "`above` is for counts, and takes the place of `right`";
            return Err(ModelError::at(above.span, problem));
        }
        let sides = self.optional_arguments([left, right.or(above), between, upto], draft)?;
        draft.above = above.and(sides[1]).map(|place| draft.arguments[place]).or(draft.above);
        Ok(Univariate::Censored(inner, sides))
    }

    pub(super) fn family_arguments<'s>(
        &self,
        family: &Family,
        call: Call<'s>,
    ) -> Result<Vec<&'s Syntax>> {
        let names: Vec<&str> = family.arguments.iter().map(|argument| argument.name).collect();
        let bound = self.bind_all(call, &names, names.len()).map_err(|error| {
            match call.name.starts_with("half_") && call.arguments.len() == names.len() + 1 {
                true => error.help(format!(
                    "it has no location: write `{}({})`",
                    call.name,
                    names.join(", ")
                )),
                false => error,
            }
        })?;
        Ok(bound.into_iter().flatten().collect())
    }

    fn member(
        &mut self,
        family: &'static Family,
        call: Call,
        draft: &mut Draft,
    ) -> Result<Univariate> {
        let mut places = Vec::new();
        for (syntax, spec) in self.family_arguments(family, call)?.into_iter().zip(family.arguments)
        {
            if spec.shape == distributions::Shape::Scalar {
                places.push(self.argument(syntax, draft)?);
            } else if family.outcome() == Outcome::Real {
                let coefficients =
                    (spec.shape == distributions::Shape::Knots).then(|| places.len() - 1);
                places.extend(self.spline_arguments(syntax, coefficients, draft)?);
            } else if draft.response.is_some() {
                let vector = self.number(syntax)?;
                places.extend(self.class_arguments(family, vector, draft)?);
            } else {
                let vector = self.number(syntax)?;
                places.extend(self.unknown_classes(family, vector, draft)?);
            }
        }
        if family.outcome() == Outcome::Binary {
            self.binary_response(draft)?;
        }
        Ok(Univariate::Family(family, places))
    }

    /// The components of a spline's weights, or of the knots that go with so many `weights`.
    fn spline_arguments(
        &mut self,
        syntax: &Syntax,
        weights: Option<usize>,
        draft: &mut Draft,
    ) -> Result<Vec<usize>> {
        let vector = self.number(syntax)?;
        let (shape, axis) = (self.shape(vector), self.vector_axis(vector, &draft.line));
        let len = axis.map_or(1, |axis| self.len(shape.dims[axis]));
        let help = "a cubic spline has two boundary knots, and two more weights than knots";
        let Some(axis) = axis.filter(|_| weights.map_or(len >= 4, |weights| weights == len + 2))
        else {
            let needed = weights.map_or("at least 4".into(), |weights| (weights - 2).to_string());
            let problem = format!("has {}, but needs {needed}", counted(len, "element"));
            return Err(self.blame(syntax.span, problem).help(help));
        };
        if weights.is_some() && (shape.row || self.term(vector).random) {
            return Err(self.blame(syntax.span, "must be a list of numbers that all rows share"));
        }
        self.components(Num { span: syntax.span, ..vector }, axis, draft)
    }

    /// Adds each component of `vector` to the arguments, and gives their places.
    pub(super) fn components(
        &mut self,
        vector: Num,
        axis: usize,
        draft: &mut Draft,
    ) -> Result<Vec<usize>> {
        let places = 0..self.len(self.shape(vector).dims[axis]);
        let add = |place| {
            Ok(draft.add(Num { span: vector.span, ..self.component(vector, axis, place)? }))
        };
        places.map(add).collect()
    }

    /// The axis of a vector argument along which its components lie.
    pub(super) fn vector_axis(&self, vector: Num, line: &Line) -> Option<usize> {
        let dims = self.shape(vector).dims;
        dims.iter().rposition(|dim| !line.shape.dims.contains(dim)).or(dims.len().checked_sub(1))
    }

    fn mixture(&mut self, call: Call, draft: &mut Draft) -> Result<Univariate> {
        let usage = "write `mixture([p, 1 - p], first(…), second(…))`";
        let [weights, parts @ ..] = call.arguments else {
            return Err(self.error("`mixture` needs weights and components").help(usage));
        };
        let given =
            self.number(&weights.value).map_err(|error| match self.law_call(&weights.value) {
                Ok(_) => {
                    self.blame(weights.value.span, "stands where the weights should").help(usage)
                }
                Err(_) => error,
            })?;
        let (weights, along) = match self.vector_axis(given, &draft.line) {
            None => (vec![given, self.apply(|p| 1.0 - p[0], &[given])?], None),
            Some(axis) => {
                let dim = self.shape(given).dims[axis];
                let each = (0..self.len(dim)).map(|place| self.component(given, axis, place));
                (each.collect::<Result<Vec<_>>>()?, Some(dim))
            }
        };
        let shared = along.filter(|_| parts.len() == 1 && draft.component.is_none());
        if weights.len() != parts.len() && shared.is_none() {
            let counts = format!("{} weights for {} components", weights.len(), parts.len());
            return Err(self.error(format!("this mixture has {counts}")).help(usage));
        }
        let (mut components, outer) = (Vec::new(), draft.component);
        for place in 0..weights.len() {
            draft.component = shared.map(|dim| (dim, place)).or(outer);
            let part = &parts[place % parts.len()].value;
            components.push(match &part.form {
                syntax::Form::Call(name, ..) if !super::calls::is_function(name) => {
                    self.inner(part, draft)?
                }
                _ => Univariate::Point(self.argument(part, draft)?),
            });
        }
        draft.component = outer;
        let weights =
            weights.into_iter().map(|weight| draft.add(Num { span: given.span, ..weight }));
        Ok(Univariate::Mixture(weights.collect(), components))
    }
}

/// An error for a name that is no distribution, with what other tools mean by it.
pub(super) fn unknown_distribution(name: &str) -> ModelError {
    let error = ModelError::new(format!("no distribution is called `{name}`"));
    let lower = name.to_lowercase();
    let plain = lower.strip_prefix('d').filter(|_| !lower.starts_with("dirich")).unwrap_or(&lower);
    let meant = match plain {
        "n" | "norm" | "normal" | "gaussian" => {
            return error.help(
                "write `normal(mu, sigma)`: it takes a standard deviation, not a variance or \
                 a precision",
            );
        }
        "std_normal" => return error.help("write `normal(0, 1)`"),
        "t" | "student" | "studentt" => "student_t",
        "u" | "unif" => "uniform",
        "bern" => "bernoulli",
        "bin" | "binom" => "binomial",
        "pois" => "poisson",
        "exp" => "exponential",
        "lnorm" | "log_normal" => "lognormal",
        "cat" => "categorical",
        "mnorm" | "mvnorm" | "mvnormal" | "mvn" => "multi_normal",
        "nbinom" | "negbin" | "neg_binomial" | "negative_binomial" => "neg_binomial_2",
        "lkj" | "lkj_corr_cholesky" | "wishart" | "inv_wishart" => "lkj_corr",
        other => other,
    };
    let Some(family) = family(meant) else {
        let known = FAMILIES.iter().map(|family| family.name).chain(COMBINATORS);
        let advice = match super::calls::is_function(name) {
            true => "to name a value, write `=` in place of `~`",
            false => "names are Stan's; any other density can be written out with `target +=`",
        };
        return error.suggest(name, known, advice);
    };
    let arguments: Vec<&str> = family.arguments.iter().map(|argument| argument.name).collect();
    error.help(format!("write `{meant}({})`, with its arguments as in Stan", arguments.join(", ")))
}
