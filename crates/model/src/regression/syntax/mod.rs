//! R's expression syntax, in which formulas are written: the tree, its parser and its printed form.

mod parser;
mod print;
mod tokens;

use serde::{Deserialize, Serialize};

use super::error::{FormulaError, Result, Span};
use crate::quote_text;

pub(super) use parser::parse;

/// A piece of a formula, with its place.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Kind {
    Number(f64),
    Truth(bool),
    Text(String),
    Name(String),
    /// `.`: every other column.
    Dot,
    Brackets(Box<Node>),
    Negate(Box<Node>),
    Not(Box<Node>),
    /// Operators of one precedence, applied from the left. A list keeps a sum of thousands of terms
    /// from being a tree thousands deep.
    Chain(Box<Node>, Vec<(Operator, Node)>),
    Call(String, Vec<Argument>),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Argument {
    pub name: Option<String>,
    pub value: Node,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Operator {
    Tilde,
    Bar,
    DoubleBar,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Plus,
    Minus,
    Times,
    Divide,
    In,
    Colon,
    Power,
}

impl Operator {
    /// Every spelling, with longer ones before their prefixes and the usual one first.
    const SPELLINGS: [(&'static str, Operator); 19] = [
        ("~", Self::Tilde),
        ("||", Self::DoubleBar),
        ("|", Self::Bar),
        ("&&", Self::And),
        ("&", Self::And),
        ("==", Self::Equal),
        ("!=", Self::NotEqual),
        ("<=", Self::LessOrEqual),
        ("<", Self::Less),
        (">=", Self::GreaterOrEqual),
        (">", Self::Greater),
        ("+", Self::Plus),
        ("-", Self::Minus),
        ("^", Self::Power),
        ("**", Self::Power),
        ("*", Self::Times),
        ("/", Self::Divide),
        ("%in%", Self::In),
        (":", Self::Colon),
    ];

    /// How tightly `!` binds, on the scale of [`Operator::precedence`].
    const NOT: u8 = 4;
    /// How tightly a leading sign binds.
    const SIGN: u8 = 10;

    /// R's order of operations: higher binds tighter.
    fn precedence(self) -> u8 {
        match self {
            Self::Tilde => 1,
            Self::Bar | Self::DoubleBar => 2,
            Self::And => 3,
            Self::Plus | Self::Minus => 6,
            Self::Times | Self::Divide => 7,
            Self::In => 8,
            Self::Colon => 9,
            Self::Power => 11,
            _comparison => 5,
        }
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::And => "&",
            _ => Self::SPELLINGS.iter().find(|(_, op)| *op == self).map_or("", |(text, _)| text),
        }
    }
}

impl Node {
    pub fn error(&self, message: impl std::fmt::Display) -> FormulaError {
        FormulaError::new(message, &self.span)
    }

    /// Another node in the same place.
    pub fn with(&self, kind: Kind) -> Node {
        Node { kind, span: self.span.clone() }
    }

    /// `self operator right`, in brackets so that it prints as it is meant.
    pub fn combine(&self, operator: Operator, right: Node) -> Node {
        let chain = self.with(Kind::Chain(Box::new(self.clone()), vec![(operator, right)]));
        self.with(Kind::Brackets(Box::new(chain)))
    }

    /// `function(self)`.
    pub fn inside(&self, function: &str) -> Node {
        self.with(Kind::Call(function.into(), vec![Argument { name: None, value: self.clone() }]))
    }

    /// The node without any brackets around it.
    pub fn bare(&self) -> &Node {
        match &self.kind {
            Kind::Brackets(inner) => inner.bare(),
            _ => self,
        }
    }

    /// The name of the function, if this is a call.
    pub fn function(&self) -> Option<&str> {
        match &self.kind {
            Kind::Call(name, _) => Some(name),
            _ => None,
        }
    }

    /// The two sides, if this is one use of `operator` and nothing else.
    pub fn split(&self, operator: Operator) -> Option<(&Node, &Node)> {
        match &self.kind {
            Kind::Chain(left, rest) if rest.len() == 1 && rest[0].0 == operator => {
                Some((left, &rest[0].1))
            }
            _ => None,
        }
    }

    pub fn is_comparison(&self) -> bool {
        match &self.bare().kind {
            Kind::Chain(_, rest) => rest[0].0.precedence() < Operator::Plus.precedence(),
            kind => matches!(kind, Kind::Not(_)),
        }
    }

    pub fn children(&self) -> Vec<&Node> {
        match &self.kind {
            Kind::Brackets(inner) | Kind::Negate(inner) | Kind::Not(inner) => vec![inner],
            Kind::Chain(first, rest) => {
                std::iter::once(&**first).chain(rest.iter().map(|(_, node)| node)).collect()
            }
            Kind::Call(_, arguments) => arguments.iter().map(|argument| &argument.value).collect(),
            _ => Vec::new(),
        }
    }

    pub fn children_mut(&mut self) -> Vec<&mut Node> {
        match &mut self.kind {
            Kind::Brackets(inner) | Kind::Negate(inner) | Kind::Not(inner) => vec![inner],
            Kind::Chain(first, rest) => {
                std::iter::once(&mut **first).chain(rest.iter_mut().map(|(_, node)| node)).collect()
            }
            Kind::Call(_, arguments) => {
                arguments.iter_mut().map(|argument| &mut argument.value).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The columns that this reads, each with the node that names it.
    pub fn columns(&self) -> Vec<(&str, &Node)> {
        match &self.kind {
            Kind::Name(name) => vec![(name, self)],
            _ => self.children().into_iter().flat_map(Node::columns).collect(),
        }
    }

    /// Matches a call's arguments to `names` as R does: by name, then the rest by position.
    /// The first is required.
    pub fn arguments<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<(&Node, [Option<&Node>; N])> {
        let found = self.optional_arguments(names)?;
        let function = self.function().unwrap_or_default();
        let first = found[0]
            .ok_or_else(|| self.error(format!("`{function}` needs its argument `{}`", names[0])))?;
        Ok((first, found))
    }

    /// As [`Node::arguments`], with none required.
    pub fn optional_arguments<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<[Option<&Node>; N]> {
        let mut found = [None; N];
        let Kind::Call(function, arguments) = &self.kind else { return Ok(found) };
        let (named, unnamed): (Vec<_>, Vec<_>) =
            arguments.iter().partition(|argument| argument.name.is_some());
        for Argument { name, value } in named.into_iter().chain(unnamed) {
            let free = (0..N)
                .find(|&i| found[i].is_none() && name.as_ref().is_none_or(|name| name == names[i]));
            let Some(free) = free else {
                let which =
                    name.as_ref().map_or("this argument".into(), |name| format!("`{name}` here"));
                let help = format!("it is called as {function}({})", names.join(", "));
                return Err(value.error(format!("`{function}` does not take {which}")).help(help));
            };
            found[free] = Some(value);
        }
        Ok(found)
    }

    /// As [`Node::arguments`], with all required.
    pub fn all_arguments<const N: usize>(&self, names: [&str; N]) -> Result<[&Node; N]> {
        let found: Vec<&Node> = self.optional_arguments(names)?.into_iter().flatten().collect();
        let function = self.function().unwrap_or_default();
        found
            .try_into()
            .map_err(|_| self.error(format!("expected {function}({})", names.join(", "))))
    }

    /// The argument of a call that takes exactly one.
    pub fn argument(&self) -> Result<&Node> {
        Ok(self.arguments(["x"])?.0)
    }

    /// The elements of `c(a, b)`; anything else is its own only element.
    pub fn elements(&self) -> Vec<&Node> {
        if self.function() == Some("c") { self.children() } else { vec![self] }
    }

    /// The value of a number written out, with its sign.
    pub fn number(&self) -> Result<f64> {
        match &self.bare().kind {
            Kind::Number(value) => Ok(*value),
            Kind::Negate(inner) => Ok(-inner.number()?),
            _ => Err(self.error("expected a number")),
        }
    }

    /// `TRUE` or `FALSE`.
    pub fn truth(&self) -> Result<bool> {
        match &self.kind {
            Kind::Truth(truth) => Ok(*truth),
            _ => Err(self.error("expected TRUE or FALSE")),
        }
    }

    /// The node as written, less any backticks around a lone column.
    pub fn plain_name(&self) -> String {
        match &self.kind {
            Kind::Name(name) => name.clone(),
            _ => self.to_string(),
        }
    }

    /// A whole number written out, from 1 to `most`.
    pub fn count(&self, most: usize) -> Result<usize> {
        match self.number()? {
            value if value.fract() == 0.0 && (1.0..=most as f64).contains(&value) => {
                Ok(value as usize)
            }
            _ => Err(self.error(format!("expected a whole number from 1 to {most}"))),
        }
    }

    /// A level written out, as text or as a number.
    pub fn label(&self) -> Result<String> {
        match &self.kind {
            Kind::Text(text) => Ok(text.clone()),
            Kind::Truth(_) => Ok(self.to_string()),
            _ => self.number().map(|value| value.to_string()).map_err(|_| {
                self.error("expected a level")
                    .help(format!("put text in quotes: {}", quote_text(&self.to_string())))
            }),
        }
    }
}
