//! A prior on a series' own past: `x[row] ~ recur(first = normal(…), next = normal(lag(x), …))`.
//!
//! It stands for a standard shock in each row, and the recurrence that those drive.

use super::Checker;
use super::calls::Call;
use super::recurrence::ARGUMENTS;
use crate::error::{Result, listed};
use crate::syntax::{Argument, Form, Statement, Syntax};

/// The laws whose last two arguments are a location and a scale.
const LAWS: [&str; 6] =
    ["normal", "student_t", "cauchy", "laplace", "double_exponential", "logistic"];

/// Such a law's standard form, and its outcome for a `shock` from that.
fn standardised(law: &Syntax, shock: &Syntax) -> Option<(Syntax, Syntax)> {
    let Form::Call(name, _, arguments) = &law.form else { return None };
    (LAWS.contains(&name.as_str()) && arguments.iter().all(|it| it.name.is_none())).then_some(())?;
    let [shape @ .., location, scale] = &law.children()[..] else { return None };
    let standard = shape.iter().map(|&it| it.clone()).chain([0.0.into(), 1.0.into()]);
    // The logarithm rejects a scale that is not positive.
    let scale = Syntax::call("exp", [Syntax::call("log", [(*scale).clone()])]);
    let outcome = (*location).clone() + scale * shock.clone();
    Some((Syntax::call(name, standard).at(law.span), outcome.at(law.span)))
}

impl Checker<'_> {
    /// `name[row] ~ recur(first = …, next = …)`, for continuous series or else a Markov chain.
    pub(super) fn declare_series(&mut self, left: &Syntax, call: Call) -> Result<()> {
        let (own, locals) = call.apart_from_locals(&ARGUMENTS);
        let ([first, next], [by, order]) =
            self.bind(Call { arguments: &own, ..call }, ["first", "next"], ["by", "order"])?;
        let is_continuous = standardised(next, next).is_some() || left.items().len() > 1;
        if !is_continuous || left.name().is_some() {
            return self.declare_chain(left, call);
        }
        let states = self.state_names(left)?;
        let (mut starts, mut steps) = (Vec::new(), Vec::new());
        let laws = self.for_each_state(first, states.len())?.iter();
        let laws = laws.zip(self.for_each_state(next, states.len())?);
        for (&(name, span, indices), (first, next)) in states.iter().zip(laws) {
            let shock = Syntax::named(&format!("{name}_shock")).at(span);
            let Some((standard, step)) = standardised(next, &shock) else {
                let help = format!("write one of {}, without names", listed(LAWS));
                return Err(self.blame(next.span, "needs a location and a scale").help(help));
            };
            let Some((_, start)) =
                standardised(first, &shock).filter(|it| it.0.to_string() == standard.to_string())
            else {
                return Err(
                    self.blame(first.span, "may differ from `next` only in its location and scale")
                );
            };
            match indices.first() {
                Some(row) if row.name() == Some("row") => {}
                Some(row) => {
                    let problem = "must be `row`, since a series has a value in each";
                    return Err(self.blame(row.span, problem));
                }
                None => {
                    let help = format!("write `{name}[row]`");
                    return Err(self.blame(span, "has a value in each row").help(help));
                }
            }
            let left = shock.indexed(indices.to_vec()).at(left.span);
            self.statement(&Statement::Tilde { left, right: standard, param: true })?;
            starts.push(start);
            steps.push(step);
        }
        let (start, step) =
            (Syntax::list(starts).at(first.span), Syntax::list(steps).at(next.span));
        let named = [("first", Some(&start)), ("next", Some(&step)), ("by", by), ("order", order)];
        let argument = |(name, value): (&str, Option<&Syntax>)| {
            Some(Argument { name: Some((name.into(), call.span)), value: value?.clone() })
        };
        let arguments = &Vec::from_iter(named.into_iter().filter_map(argument).chain(locals));
        self.within(call.whole, |this| this.recur(left, Call { arguments, ..call }))
    }
}
