//! Discrete unknowns: the values that they take, Markov chains of them, and their use as indices.

use mixwell_data::number_label;
use mixwell_distributions::{Family, Outcome};
use mixwell_graph::Graph;

use super::calls::Call;
use super::law::Draft;
use super::line::Line;
use super::{Checker, Num, Value};
use crate::error::{ModelError, Result, counted};
use crate::limits;
use crate::lower::{Frame, Law, Lowerer, Source};
use crate::program::{Chain, DimId, Discrete, Form, LawSpec, Op, Shape, TermId, Univariate};
use crate::syntax::Syntax;

impl Checker<'_> {
    /// The components of the vector that gives an unknown's classes their probabilities.
    pub(super) fn unknown_classes(
        &mut self,
        family: &Family,
        vector: Num,
        draft: &mut Draft,
    ) -> Result<Vec<usize>> {
        let Some(axis) = self.vector_axis(vector, &draft.line) else {
            return Err(self.blame(vector.span, "must have an element for each class"));
        };
        let along = self.shape(vector).dims[axis];
        if family.name.starts_with("categorical") {
            draft.classes = self.program.dim(along).numbers();
        }
        self.components(vector, axis, draft)
    }

    /// What an unknown with this prior can be, if it is discrete.
    pub(super) fn discrete(&self, law: &LawSpec, draft: &Draft) -> Result<Option<Discrete>> {
        let Form::Each(form) = &law.form else { return Ok(None) };
        self.tried(law, Frame::NONE, |inspector, built| {
            let Law::Each(each) = built else { return Ok(None) };
            if !each.is_discrete() {
                return Ok(None);
            }
            let [lower, upper] = each.ends_within([None; 2]).map(|end| end?.constant());
            let stated = match form {
                Univariate::Truncated(_, [_, Some(place)]) => {
                    inspector.lowerer.flat(law.arguments[*place].0).constant()
                }
                _ => None,
            };
            let least = lower.map_or(0.0, |all| all.iter().copied().fold(f64::INFINITY, f64::min));
            let most = upper.or(stated).map(|all| all.iter().copied().fold(0.0, f64::max));
            let Some(most) = most.filter(|most| most.is_finite()) else {
                let help = "give it a largest one, as in `truncated(poisson(mu), upper = 200)`";
                return Err(ModelError::at(
                    law.span,
                    "a discrete unknown is summed over its values, and these have no end",
                )
                .help(help));
            };
            let count = (most.floor() - least.ceil() + 1.0).max(1.0) as usize;
            limits::cases(count, 1).map_err(|error| error.or_at(law.span))?;
            let is_coded = each.outcome() == Outcome::Class;
            let first = least.ceil() + f64::from(is_coded);
            let counted = || (0..count).map(|place| first + place as f64).collect();
            let values = draft.classes.clone().unwrap_or_else(counted).into();
            Ok(Some(Discrete { values, is_coded, chain: None }))
        })
    }

    /// `name[row] ~ recur(first = …, next = …)`.
    pub(super) fn declare_chain(&mut self, left: &Syntax, call: Call) -> Result<()> {
        let ([first, next], series) = self.bind(call, ["first", "next"], ["by", "order"])?;
        let Some((name, span, indices @ [_])) = left.indexed_name() else {
            return Err(self
                .error("a Markov chain has a state in each row")
                .help("write `z[row]`"));
        };
        self.defined_twice(name, span, "choose another name")?;
        let (first, next) = (self.law_call(first)?, self.law_call(next)?);
        self.declare(name, span, indices, first, true)?;
        let index = self.program.parameters.len() - 1;
        let (parameter, definition) = (&self.program.parameters[index], &self.scope.names[name]);
        let (Some(discrete), [DimId::ROWS], &Value::Number(state)) =
            (parameter.discrete.clone(), &parameter.dims[..], &definition.value)
        else {
            return Err(self
                .blame(left.span, "must be discrete, and over `row`, to be a Markov chain")
                .help(
                    "a continuous series needs a law with a location and a scale, such as `normal`",
                ));
        };
        let sequence = self.sequence(series)?;
        let links = self.earlier(sequence.clone(), 1)?;
        let line = Line { span, shape: Shape::flat([DimId::ROWS]), groups: Vec::new() };
        let (prior, lags) = self.following(sequence, |this| this.prior(line, next));
        let (piece, _, later) = prior?;
        let is_last = |id: TermId| {
            matches!(self.program.term(id).op, Op::LagWithin(source, ..) if source == state)
                && lags.get(&id) == Some(&1)
        };
        let mut pending: Vec<TermId> = piece.law.terms().collect();
        let mut seen = foldhash::HashSet::default();
        while let Some(id) = pending.pop() {
            if matches!(self.program.term(id).op, Op::Parameter(it) if it == index) {
                let problem = format!("can read `{name}` only as `lag({name})`, one row back");
                return Err(self.blame(next.whole, problem));
            }
            if !is_last(id) && seen.insert(id) {
                pending.extend(self.program.term(id).op.operands());
            }
        }
        if later.is_none_or(|it| it.values != discrete.values || it.is_coded != discrete.is_coded) {
            return Err(self.blame(next.whole, "must give the same values as `first` does"));
        }
        let parameter = &mut self.program.parameters[index];
        let first = std::mem::replace(&mut parameter.pieces[0], piece).law;
        parameter.discrete =
            Some(Discrete { chain: Some(Chain { first, state, links }), ..discrete });
        Ok(())
    }

    /// Whether the only parameters that `num` depends on are discrete, and there are some.
    pub(super) fn is_discrete(&self, num: Num) -> bool {
        let all = self.program.parameters_behind([num.id]);
        !all.is_empty() && all.iter().all(|&it| self.program.parameters[it].discrete.is_some())
    }

    /// The place along `dim` that a discrete unknown picks.
    pub(super) fn discrete_index(&mut self, num: Num, dim: DimId) -> Result<Num> {
        let places = self.push(Op::Position(num.id, dim), Shape::COLUMN)?;
        let (program, g) = (&self.program, Graph::new());
        for index in program.parameters_behind([num.id]) {
            for &value in program.parameters[index].discrete.iter().flat_map(|it| it.values.iter())
            {
                let mut lowerer = Lowerer::of_draws(&g, program, None);
                for (other, discrete) in program.discretes() {
                    lowerer.suppose(
                        other,
                        g.scalar(if other == index { value } else { discrete.values[0] }),
                    );
                }
                let frame = lowerer.whole(Source::Fitted);
                let [numbers, found] =
                    [num, places].map(|it| lowerer.parts(frame, it.id)[0].constant());
                let row = found.and_then(|all| all.iter().position(|place| place.is_nan()));
                let Some((row, numbers)) = row.zip(numbers) else { continue };
                let (dim, number) = (program.dim(dim), numbers[row.min(numbers.len() - 1)]);
                let has =
                    format!("`{}` has {}: {}", dim.name, counted(dim.len, "label"), dim.listing());
                return Err(self
                    .blame(num.span, format!("can be {}", number_label(number)))
                    .help(has));
            }
        }
        Ok(places)
    }
}
