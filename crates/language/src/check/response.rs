//! The left of an observed line, and how its labels meet a distribution over classes.

use std::sync::Arc;

use super::calls::Call;
use super::groups::GroupId;
use super::law::{Draft, is_joint};
use super::line::Line;
use super::{Checker, Num, Value};
use crate::error::{Result, counted};
use crate::program::{DimId, Form, LawSpec, Origin, Shape};
use crate::syntax::Span;
use mixwell_distributions::{Domain, Family};

/// A response as classes.
#[derive(Clone)]
pub(super) struct Coded {
    /// Counted from 0.
    pub codes: Num,
    pub classes: Arc<[String]>,
    /// The class that is a success, if it is a word.
    pub success: Option<Arc<str>>,
}

/// A value, with the law that describes it.
pub(super) struct Described {
    pub law: LawSpec,
    pub value: Num,
    pub coded: Option<Coded>,
}

impl Checker<'_> {
    /// Reads `response ~ call`. If `widen`, the arguments may have dimensions that it lacks.
    pub(super) fn described(
        &mut self,
        response: Value,
        span: Span,
        call: Call,
        widen: bool,
    ) -> Result<Described> {
        let mut number = match response {
            Value::Column(_) | Value::Group(_) if !is_joint(call) => None,
            _ => Some(self.as_number(response.clone(), span)?),
        };
        if let Some(column) = number.filter(|&it| is_joint(call) && self.shape(it) == Shape::COLUMN)
        {
            number = Some(self.flatten(column)?);
        }
        let shape = number.map_or(Shape::COLUMN, |number| self.shape(number));
        if !widen && shape.row && shape.dims.len() > usize::from(is_joint(call)) {
            let problem = format!(
                "varies over {}, but `{}` gives one number a row",
                self.describe(&shape),
                call.name
            );
            let help = "observe each column on its own line, or all together with `multi_normal`";
            return Err(self.blame(span, problem).help(help));
        }
        let mut draft =
            Draft::new(Line { span, shape, groups: Vec::new() }, Some(response.clone()));
        let form = self.form(call, &mut draft)?;
        let mut value = match (&draft.coded, number) {
            (Some(coded), _) => Num { span, ..coded.codes },
            (None, Some(number)) => number,
            (None, None) => self.as_number(response, span).map_err(|error| {
                error
                    .help("for classes, use `bernoulli`, `categorical_logit` or `ordered_logistic`")
            })?,
        };
        // To exceed a count is to be at least the next.
        if let Some(above) = draft.above {
            value = Num { span, ..self.apply(|x| x[0] + x[1], &[value, above])? };
        }
        if widen && matches!(form, Form::Each(_)) {
            draft.line.shape = self.widest(&[&[value], draft.arguments()].concat())?;
            value = self.align(value, &draft.line.shape.dims)?;
        }
        Ok(Described { law: self.finish(form, &draft, call)?, value, coded: draft.coded })
    }

    /// The response as a group, if it is a column or a factor.
    fn response_group(&mut self, draft: &Draft) -> Result<Option<GroupId>> {
        match draft.response.clone() {
            Some(value @ (Value::Column(_) | Value::Group(_))) => {
                self.as_group(value, draft.line.span).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn set_classes(&mut self, draft: &mut Draft, coded: Coded) -> Result<()> {
        if draft.coded.as_ref().is_some_and(|earlier| earlier.classes != coded.classes) {
            return Err(self.error("the components of this mixture have different classes"));
        }
        draft.coded = Some(coded);
        Ok(())
    }

    pub(super) fn binary_response(&mut self, draft: &mut Draft) -> Result<()> {
        let span = draft.line.span;
        let Some(response) = draft.response.clone() else { return Ok(()) };
        let column =
            if let Value::Column(name) = &response { self.table()?.get(name) } else { None };
        let is_words = column.is_some_and(|it| it.is_text() && it.numbers().is_err());
        let coded = if is_words || matches!(response, Value::Group(_)) {
            let group = self.as_group(response, span)?;
            let dim = self.program.dim(self.group(group).dim);
            if dim.len != 2 {
                let problem =
                    format!("has {}, not two: {}", counted(dim.len, "level"), dim.listing());
                return Err(self.blame(span, problem).help(match dim.len {
                    1 => format!("state both, as in `factor({}, [\"no\", \"yes\"])`", dim.name),
                    _ => format!(
                        "use `categorical_logit`, or observe `({} == {})`",
                        dim.name,
                        crate::quote_text(&dim.label(dim.len - 1))
                    ),
                }));
            }
            let classes = dim.all_labels();
            let codes = self.codes(group, self.group(group).dim, false)?;
            Coded { codes, success: Some(classes[1].as_str().into()), classes }
        } else {
            let is_logical =
                column.and_then(|it| it.label(0)).is_some_and(|it| it.parse::<f64>().is_err());
            let classes = if is_logical { ["FALSE", "TRUE"] } else { ["0", "1"] }.map(String::from);
            Coded { codes: self.as_number(response, span)?, classes: classes.into(), success: None }
        };
        self.set_classes(draft, coded)
    }

    /// The components of a vector of probabilities, logits or cutpoints, in the order of the classes.
    pub(super) fn class_arguments(
        &mut self,
        family: &Family,
        vector: Num,
        draft: &mut Draft,
    ) -> Result<Vec<usize>> {
        let domain = family.arguments[family.arguments.len() - 1].domain;
        let (group, span) = (self.response_group(draft)?, draft.line.span);
        let Some(axis) = self.vector_axis(vector, &draft.line) else {
            let help = match domain {
                Domain::Probability => "give it one for each class but the last".into(),
                Domain::Increasing => "declare the cutpoints as `cut[1:K] ~ ordered(…)`".into(),
                _ => format!(
                    "declare it over the classes, as in `b[X, drop_first({})]`",
                    self.written(span)
                ),
            };
            return Err(self.blame(vector.span, "must have an element for each class").help(help));
        };
        let along = self.shape(vector).dims[axis];
        let (classes, places) = match (domain, group) {
            (Domain::Increasing | Domain::Probability, _) => (
                self.ordered_classes(group, vector, along, span)?,
                (0..self.len(along) as u32).map(Some).collect(),
            ),
            (_, Some(group)) => {
                self.matched_classes(group, vector, along, domain != Domain::Simplex)?
            }
            (_, None) => (along, (0..self.len(along) as u32).map(Some).collect()),
        };
        let codes = match (group, draft.response.clone()) {
            (Some(group), _) => self.codes(group, classes, false)?,
            (None, response) => {
                let numbers =
                    self.as_number(response.expect("only a response has classes"), span)?;
                self.computed_index(numbers, classes)?
            }
        };
        let classes = self.program.dim(classes).all_labels();
        self.set_classes(draft, Coded { codes, classes, success: None })?;
        let mut component = |place: Option<u32>| {
            let component = match place {
                Some(place) => self.component(vector, axis, place as usize)?,
                None => self.scalar(0.0)?,
            };
            Ok(draft.add(Num { span: vector.span, ..component }))
        };
        places.into_iter().map(&mut component).collect()
    }

    fn ordered_classes(
        &mut self,
        group: Option<GroupId>,
        cuts: Num,
        along: DimId,
        span: Span,
    ) -> Result<DimId> {
        let count = self.count(self.len(along) as i64 + 1)?;
        let Some(group) = group else { return Ok(count) };
        self.require_order(group, span)?;
        let levels = self.group(group).dim;
        if self.len(levels) == self.len(count) {
            return Ok(levels);
        }
        if self.has_all(count, levels) {
            return Ok(count);
        }
        let levels = self.program.dim(levels);
        let problem = format!(
            "has {}, but `{}` has {}",
            counted(self.len(along), "cutpoint"),
            levels.name,
            counted(levels.len, "level")
        );
        let help =
            format!("declare them over `1:{}` or `drop_first({})`", levels.len - 1, levels.name);
        Err(self.blame(cuts.span, problem).help(help))
    }

    fn has_all(&self, dim: DimId, of: DimId) -> bool {
        self.program
            .dim(dim)
            .find_all(&self.program.dim(of).all_labels())
            .iter()
            .all(Option::is_some)
    }

    /// The classes, and the place of each along a vector. A logit may be left out.
    fn matched_classes(
        &self,
        group: GroupId,
        vector: Num,
        along: DimId,
        logits: bool,
    ) -> Result<(DimId, Vec<Option<u32>>)> {
        let levels = self.group(group).dim;
        let in_order = (0..self.len(along) as u32).map(Some).collect();
        let (own, wanted) = (self.program.dim(along), self.program.dim(levels));
        if self.has_all(along, levels) && (wanted.origin != Origin::Stated || own.len > wanted.len)
        {
            return Ok((along, in_order));
        }
        if self.has_all(levels, along) && (logits || own.len == wanted.len) {
            return Ok((levels, own.find_all(&wanted.all_labels())));
        }
        if own.origin == Origin::Count && own.len == wanted.len {
            return Ok((levels, in_order));
        }
        let problem =
            format!("varies over `{}`, but the classes are {}", own.name, wanted.listing());
        Err(self.blame(vector.span, problem).help(match logits {
            true => format!("declare it over `drop_first({})`", wanted.name),
            false => format!("declare it over `{}`", wanted.name),
        }))
    }
}
