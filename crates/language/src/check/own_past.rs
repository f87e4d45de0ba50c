//! A prior on a series' own past: `x[row] ~ recur(first = normal(…), next = normal(lag(x), …))`.
//!
//! It stands for a standard shock in each row, and the recurrence that those drive.

use super::Checker;
use super::calls::Call;
use crate::error::Result;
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
    /// `name[row] ~ recur(first = …, next = …)`, for a continuous series or else a Markov chain.
    pub(super) fn declare_series(&mut self, left: &Syntax, call: Call) -> Result<()> {
        let ([first, next], [by, order]) = self.bind(call, ["first", "next"], ["by", "order"])?;
        let Some((name, span, [row])) = left.indexed_name() else {
            return self.declare_chain(left, call);
        };
        let shock = Syntax::named(&format!("{name}_shock")).at(span);
        let Some((standard, step)) = standardised(next, &shock) else {
            return self.declare_chain(left, call);
        };
        let Some((_, start)) =
            standardised(first, &shock).filter(|it| it.0.to_string() == standard.to_string())
        else {
            return Err(
                self.blame(first.span, "may differ from `next` only in its location and scale")
            );
        };
        if row.name() != Some("row") {
            return Err(self.blame(row.span, "must be `row`, since a series has a value in each"));
        }
        let left = shock.indexed([row.clone()]).at(left.span);
        self.statement(&Statement::Tilde { left, right: standard, param: true })?;
        let named = [("first", Some(&start)), ("next", Some(&step)), ("by", by), ("order", order)];
        let argument = |(name, value): (&str, Option<&Syntax>)| {
            Some(Argument { name: Some((name.into(), call.span)), value: value?.clone() })
        };
        let form =
            Form::Call("recur".into(), call.span, named.into_iter().filter_map(argument).collect());
        let (left, right) = (Syntax::named(name).at(span), Syntax::from(form).at(call.whole));
        self.statement(&Statement::Define { left, right, local: false })
    }
}
