//! Makes trees in code, as in `Syntax::call("normal", [mu, 2.0 * sigma])`.

use std::ops;

use super::tree::{Argument, Form, Operator, Span, Syntax};

impl From<Form> for Syntax {
    fn from(form: Form) -> Self {
        Self { form, span: Span::default() }
    }
}

impl From<f64> for Syntax {
    fn from(value: f64) -> Self {
        match value {
            _ if value < 0.0 => -Self::from(-value),
            f64::INFINITY => Self::named("inf"),
            _ => Form::Number(value).into(),
        }
    }
}

impl From<&Syntax> for Syntax {
    fn from(syntax: &Syntax) -> Self {
        syntax.clone()
    }
}

impl Syntax {
    /// A parameter, a value or a column.
    pub fn named(name: &str) -> Self {
        Form::Name(name.into()).into()
    }

    /// A label in quotes.
    pub fn text(label: &str) -> Self {
        Form::Text(label.into()).into()
    }

    /// `[a, b]`.
    pub fn list(items: impl IntoIterator<Item = Syntax>) -> Self {
        Form::List(items.into_iter().collect()).into()
    }

    /// `function(a, b)`.
    pub fn call(function: &str, arguments: impl IntoIterator<Item = Syntax>) -> Self {
        let arguments = arguments.into_iter().map(|value| Argument { name: None, value });
        Form::Call(function.into(), Span::default(), arguments.collect()).into()
    }

    /// This call, with `name = value` as a further argument.
    pub fn with_argument(mut self, name: &str, value: Syntax) -> Self {
        if let Form::Call(_, _, arguments) = &mut self.form {
            arguments.push(Argument { name: Some((name.into(), Span::default())), value });
        }
        self
    }

    /// The same for each of `named` that has a value.
    pub fn with_any<'a>(self, named: impl IntoIterator<Item = (&'a str, Option<Syntax>)>) -> Self {
        let given = named.into_iter().filter_map(|(name, value)| Some((name, value?)));
        given.fold(self, |call, (name, value)| call.with_argument(name, value))
    }

    /// `self[a, b]`, or `self` if there are no indices.
    pub fn indexed(&self, indices: impl IntoIterator<Item = Syntax>) -> Self {
        let indices: Vec<Syntax> = indices.into_iter().collect();
        if indices.is_empty() {
            self.clone()
        } else {
            Form::Index(self.clone().into(), indices).into()
        }
    }

    /// Says which of the user's words this stands for.
    pub fn at(self, span: Span) -> Self {
        Self { span, ..self }
    }

    /// `self operator right`. A sum grows longer, and not deeper.
    pub fn combine(mut self, operator: Operator, right: impl Into<Syntax>) -> Self {
        let adds = |operator| matches!(operator, Operator::Add | Operator::Subtract);
        match &mut self.form {
            Form::Chain(_, rest) if adds(operator) && adds(rest[0].0) => {
                rest.push((operator, right.into()));
                self.at(Span::default())
            }
            _ => Form::Chain(self.into(), vec![(operator, right.into())]).into(),
        }
    }

    /// `self^2`.
    pub fn squared(self) -> Self {
        self.combine(Operator::Power, 2.0)
    }
}

impl ops::Neg for Syntax {
    type Output = Self;

    fn neg(self) -> Self {
        Form::Negate(self.into()).into()
    }
}

macro_rules! arithmetic {
    ($($name:ident, $method:ident, $operator:ident;)*) => {$(
        impl<T: Into<Syntax>> ops::$name<T> for Syntax {
            type Output = Syntax;

            fn $method(self, right: T) -> Syntax {
                self.combine(Operator::$operator, right)
            }
        }

        impl ops::$name<Syntax> for f64 {
            type Output = Syntax;

            fn $method(self, right: Syntax) -> Syntax {
                Syntax::from(self).combine(Operator::$operator, right)
            }
        }
    )*};
}

arithmetic! {
    Add, add, Add;
    Sub, sub, Subtract;
    Mul, mul, Multiply;
    Div, div, Divide;
}
