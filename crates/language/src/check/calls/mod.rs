//! Calls: finds the function, and matches arguments to its parameters by place or by name.

mod designs;
mod elementwise;
mod factors;
mod kernels;
mod matrices;
mod repeated;
mod series;
mod summaries;

use super::law::{is_distribution, unknown_distribution};
use super::response::Described;
use super::{Checker, Num, Value, draws};
use crate::edition;
use crate::error::{ModelError, Result, counted};
use crate::lower::Frame;
use crate::program::{Form, Op, Quantity};
use crate::syntax::{Argument, Span, Syntax};

#[derive(Clone, Copy)]
pub(super) struct Call<'s> {
    pub name: &'s str,
    /// Of the name.
    pub span: Span,
    pub whole: Span,
    pub arguments: &'s [Argument],
}

/// The spellings of a function, and what checks a call of it.
type Function<T> = (&'static [&'static str], fn(&mut Checker, Call) -> Result<T>);

const NUMERIC: [&[Function<Num>]; 6] = [
    designs::FUNCTIONS,
    summaries::FUNCTIONS,
    matrices::FUNCTIONS,
    kernels::FUNCTIONS,
    series::FUNCTIONS,
    repeated::FUNCTIONS,
];

/// Stan's endings for the functions of a distribution, and whether the logarithm is undone.
const ENDINGS: [(&str, Quantity, bool); 5] = [
    ("_lpdf", Quantity::Density, false),
    ("_lpmf", Quantity::Density, false),
    ("_lcdf", Quantity::Cdf, false),
    ("_lccdf", Quantity::Survival, false),
    ("_cdf", Quantity::Cdf, true),
];

/// The name of every function, but for those of distributions.
fn function_names() -> impl Iterator<Item = &'static str> {
    let numeric = NUMERIC.into_iter().flatten().map(|function| function.0);
    let others = elementwise::FUNCTIONS.iter().map(|function| function.0);
    numeric.chain(others).chain(factors::FUNCTIONS.iter().map(|it| it.0)).flatten().copied()
}

/// Whether a call treats each element alone.
pub(super) fn is_elementwise(name: &str, arguments: &[Argument]) -> bool {
    let found = elementwise::FUNCTIONS.iter().find(|it| it.0.contains(&name));
    found.is_some_and(|it| it.1.len() == arguments.iter().filter(|it| it.name.is_none()).count())
}

pub(super) fn is_function(name: &str) -> bool {
    function_names().any(|known| known == name)
}

impl Checker<'_> {
    pub(super) fn call(&mut self, name: &str, span: Span, arguments: &[Argument]) -> Result<Value> {
        let first_edition = self.scope.first_edition;
        let name = edition::function(name).filter(|_| first_edition).unwrap_or(name);
        let call = Call { name, span, whole: self.at, arguments };
        if let Some((_, check)) = factors::FUNCTIONS.iter().find(|it| it.0.contains(&name)) {
            return check(self, call);
        }
        let elementwise = elementwise::FUNCTIONS.iter().find(|it| it.0.contains(&name));
        let numeric = NUMERIC.into_iter().flatten().find(|it| it.0.contains(&name));
        // `min`, `max` and `log_sum_exp` are both: elementwise in two values, and summaries of one.
        let unnamed = arguments.iter().filter(|argument| argument.name.is_none()).count();
        let number = match (elementwise.filter(|_| numeric.is_none() || unnamed > 1), numeric) {
            (Some(&(_, parameters, function)), _) => {
                let given = self.bind_all(call, parameters, parameters.len())?;
                let operands = given.into_iter().flatten().map(|operand| self.number(operand));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                let earlier = edition::elementwise(name).filter(|_| first_edition);
                self.apply(earlier.unwrap_or(function), &operands)
            }
            (None, Some((_, check))) => check(self, call),
            (None, None) if name.ends_with(draws::ENDING) => self.draw(call, false),
            (None, None) => self.density(call),
        };
        Ok(Value::Number(number?.id))
    }

    /// `normal_lpdf(y | mu, sigma)` and its like.
    fn density(&mut self, call: Call) -> Result<Num> {
        let split = |&(ending, quantity, plain)| {
            Some((call.name.strip_suffix::<&str>(ending)?, quantity, plain))
        };
        let Some((name, quantity, plain)) = ENDINGS.iter().find_map(split) else {
            return Err(self.unknown_function(call));
        };
        if !is_distribution(name) {
            return Err(unknown_distribution(name).or_at(call.span));
        }
        let Some((first, arguments)) = call.arguments.split_first() else {
            return Err(self
                .error("this needs a value")
                .help(format!("write `{}(y | …)`", call.name)));
        };
        let response = self.value(&first.value)?;
        let inner = Call { name, arguments, ..call };
        let Described { law, value, .. } =
            self.described(response, first.value.span, inner, true)?;
        let mut shape = law.shape.clone();
        let consumed = match law.form {
            Form::Each(_) => 0,
            _ if quantity != Quantity::Density => {
                return Err(
                    self.blame(call.span, "does not exist: the distribution is multivariate")
                );
            }
            Form::Joint(family) if family.outcome() == mixwell_distributions::Outcome::Matrix => 2,
            _ => 1,
        };
        shape.dims.truncate(shape.dims.len() - consumed);
        if consumed > 0 && shape.row && !shape.dims.is_empty() {
            return Err(self.blame(value.span, "must be one vector in each row"));
        }
        let density = self.push(Op::Density(quantity, Box::new(law.clone()), value.id), shape)?;
        self.tried(&law, Frame::fitted(&self.program, self.term(density).lead_in), |_, _| Ok(()))?;
        if plain { self.apply(|x| x[0].exp(), &[density]) } else { Ok(density) }
    }

    fn unknown_function(&self, call: Call) -> ModelError {
        let name = call.name;
        let error = ModelError::at(call.span, format!("no function is called `{name}`"));
        let advice = match name {
            _ if is_distribution(name) => {
                let help =
                    format!("it goes after `~`; for its log density, write `{name}_lpdf(y | …)`");
                return self.blame(call.span, "is a distribution, not a value").help(help);
            }
            _ if self.scope.names.contains_key(name) || self.is_column(name) => {
                format!("to multiply, write `{name} * (…)`; to index, write `{name}[…]`")
            }
            "c" => "write a list in square brackets, as in `[1, 2]`".into(),
            "for" | "while" => {
                "a model has no loops: write `theta[group] ~ …` for each level".into()
            }
            "if" => "write `if_else(condition, a, b)`".into(),
            "pi" => "write `pi`, without brackets".into(),
            "ln" => "write `log`".into(),
            "plogis" | "sigmoid" | "expit" | "ilogit" => "write `inv_logit`".into(),
            "pnorm" => "write `Phi`".into(),
            "poly" | "ns" | "bs" => format!("write `design({name}(…))`"),
            _ => {
                return error.suggest(
                    name,
                    function_names(),
                    "docs/language.md lists the functions",
                );
            }
        };
        error.help(advice)
    }

    /// The argument for each of `names`, of which the first `required` must have one.
    pub(super) fn bind_all<'s>(
        &self,
        call: Call<'s>,
        names: &[&str],
        required: usize,
    ) -> Result<Vec<Option<&'s Syntax>>> {
        let usage = || {
            let optional = names[required..].iter().map(|name| format!("{name} = …"));
            let all: Vec<String> =
                names[..required].iter().map(|&it| it.into()).chain(optional).collect();
            format!("write `{}({})`", call.name, all.join(", "))
        };
        let mut bound = vec![None; names.len()];
        for Argument { name, value } in call.arguments {
            let Some((name, span)) = name else { continue };
            let Some(place) = names.iter().position(|known| known == name) else {
                let message = format!("`{}` has no argument `{name}`", call.name);
                return Err(ModelError::at(*span, message).help(usage()));
            };
            if bound[place].replace(value).is_some() {
                return Err(self.blame(*span, "is given twice"));
            }
        }
        for argument in call.arguments.iter().filter(|argument| argument.name.is_none()) {
            let Some(free) = bound.iter_mut().find(|slot| slot.is_none()) else {
                let (most, given) = (counted(names.len(), "argument"), call.arguments.len());
                let message = format!("`{}` takes {most}, not {given}", call.name);
                return Err(ModelError::at(argument.value.span, message).help(usage()));
            };
            *free = Some(&argument.value);
        }
        match bound[..required].iter().position(Option::is_none) {
            Some(place) => Err(ModelError::at(
                call.whole,
                format!("`{}` needs its `{}`", call.name, names[place]),
            )
            .help(usage())),
            None => Ok(bound),
        }
    }

    pub(super) fn bind<'s, const R: usize, const O: usize>(
        &self,
        call: Call<'s>,
        required: [&str; R],
        optional: [&str; O],
    ) -> Result<([&'s Syntax; R], [Option<&'s Syntax>; O])> {
        let bound = self.bind_all(call, &[&required[..], &optional[..]].concat(), R)?;
        let given = |place: usize| bound[place].expect("a required argument is bound");
        Ok((std::array::from_fn(given), std::array::from_fn(|place| bound[R + place])))
    }

    /// The arguments of a function that takes just these numbers.
    fn numbers<const R: usize>(&mut self, call: Call, names: [&str; R]) -> Result<[Num; R]> {
        let (given, []) = self.bind(call, names, [])?;
        let numbers = given.iter().map(|it| self.number(it)).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|place| numbers[place]))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_manual_lists_every_function() {
        let manual = concat!(
            include_str!("../../../../../docs/language.md"),
            include_str!("../../../../../docs/structures.md"),
            include_str!("../../../../../docs/equations.md")
        );
        for name in super::function_names() {
            assert!(
                ["`", "("].iter().any(|after| manual.contains(&format!("{name}{after}"))),
                "{name}"
            );
        }
    }
}
