//! R's expression syntax, in which formulas are written: the tree, its parser and its printed form.

mod parser;
mod print;
mod tokens;

use crate::error::{ModelError, Result};
use crate::syntax::Span;

/// A piece of a formula, with its place.
#[derive(Debug, Clone)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum Kind {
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

#[derive(Debug, Clone)]
pub struct Argument {
    pub name: Option<String>,
    pub value: Node,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Semicolon,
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
    Modulo,
    Quotient,
    Colon,
    Power,
}

impl Operator {
    /// Every spelling, with longer ones before their prefixes and the usual one first.
    const SPELLINGS: [(&'static str, Operator); 22] = [
        (";", Self::Semicolon),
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
        ("%%", Self::Modulo),
        ("%/%", Self::Quotient),
        (":", Self::Colon),
    ];

    /// How tightly `!` binds, on the scale of [`Operator::precedence`].
    const NOT: u8 = 4;
    /// How tightly a leading sign binds.
    const SIGN: u8 = 10;

    /// R's order of operations: higher binds tighter.
    fn precedence(self) -> u8 {
        match self {
            Self::Semicolon => 0,
            Self::Tilde => 1,
            Self::Bar | Self::DoubleBar => 2,
            Self::And => 3,
            Self::Plus | Self::Minus => 6,
            Self::Times | Self::Divide => 7,
            Self::In | Self::Modulo | Self::Quotient => 8,
            Self::Colon => 9,
            Self::Power => 11,
            _comparison => 5,
        }
    }

    pub(super) fn compares(self) -> bool {
        self.precedence() == Self::Equal.precedence()
    }

    pub fn symbol(self) -> &'static str {
        match self {
            Self::And => "&",
            _ => Self::SPELLINGS.iter().find(|(_, op)| *op == self).map_or("", |(text, _)| text),
        }
    }
}

impl Node {
    pub fn error(&self, message: impl std::fmt::Display) -> ModelError {
        ModelError::at(self.span, message.to_string())
    }

    /// Another node in the same place.
    pub fn with(&self, kind: Kind) -> Node {
        Node { kind, span: self.span }
    }

    /// `self operator right`, with brackets where they are needed to print it as it is meant.
    pub fn combine(&self, operator: Operator, right: &Node) -> Node {
        let [left, right] = [self, right].map(|side| side.tighter_than(operator.precedence()));
        self.with(Kind::Chain(Box::new(left), vec![(operator, right)]))
    }

    /// `!self`.
    pub fn negated(&self) -> Node {
        self.with(Kind::Not(Box::new(self.tighter_than(Operator::SIGN))))
    }

    fn tighter_than(&self, precedence: u8) -> Node {
        let own = match &self.kind {
            Kind::Chain(_, rest) => rest[0].0.precedence(),
            Kind::Not(_) => Operator::NOT,
            Kind::Negate(_) => Operator::SIGN,
            _ => u8::MAX,
        };
        if own > precedence { self.clone() } else { self.with(Kind::Brackets(self.clone().into())) }
    }

    /// `parts` with `operator` between them, if there are any. Each must bind more tightly.
    pub fn joined(operator: Operator, parts: impl IntoIterator<Item = Node>) -> Option<Node> {
        let mut parts = parts.into_iter();
        let first = parts.next()?;
        let rest: Vec<_> = parts.map(|part| (operator, part)).collect();
        let span = first.span;
        Some(if rest.is_empty() {
            first
        } else {
            Node { kind: Kind::Chain(first.into(), rest), span }
        })
    }

    /// The operands, if `operator` alone joins them; anything else is its own only part.
    pub fn parts(&self, operator: Operator) -> Vec<&Node> {
        match &self.kind {
            Kind::Chain(_, rest) if rest.iter().all(|(own, _)| *own == operator) => self.children(),
            _ => vec![self],
        }
    }

    /// `function(self)`.
    pub fn inside(&self, function: &str) -> Node {
        self.with(Kind::Call(function.into(), vec![Argument { name: None, value: self.clone() }]))
    }

    /// The name, if that is all that this is.
    pub fn name(&self) -> Option<&str> {
        if let Kind::Name(name) = &self.bare().kind { Some(name) } else { None }
    }

    /// The node without any brackets around it.
    pub fn bare(&self) -> &Node {
        match &self.kind {
            Kind::Brackets(inner) => inner.bare(),
            _ => self,
        }
    }

    /// The name of the function, less any package, if this is a call.
    pub fn function(&self) -> Option<&str> {
        match &self.kind {
            Kind::Call(name, _) => name.rsplit("::").next(),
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

    /// The names in it, each with its node. All are columns, but for constants such as `pi`.
    pub fn names(&self) -> Vec<(&str, &Node)> {
        match &self.kind {
            Kind::Name(name) => vec![(name, self)],
            _ => self.children().into_iter().flat_map(Node::names).collect(),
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

    /// The arguments of a call that takes any number, and then those that are given by `names`.
    pub fn variadic<const N: usize>(
        &self,
        names: [&str; N],
    ) -> Result<(Vec<&Node>, [Option<&Node>; N])> {
        let (mut unnamed, mut named) = (Vec::new(), [None; N]);
        let Kind::Call(function, arguments) = &self.kind else { return Ok((unnamed, named)) };
        for Argument { name, value } in arguments {
            match name.as_ref().map(|name| (name, names.iter().position(|own| own == name))) {
                None => unnamed.push(value),
                Some((_, Some(place))) => named[place] = Some(value),
                Some((name, None)) => {
                    return Err(value.error(format!("`{function}` does not take `{name}`")));
                }
            }
        }
        match unnamed.is_empty() {
            true => Err(self.error(format!("`{function}` needs a value"))),
            false => Ok((unnamed, named)),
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
}
