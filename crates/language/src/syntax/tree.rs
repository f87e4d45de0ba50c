//! A model as it was written.

use crate::design::Node;

/// A range of bytes in the text that a tree was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn to(self, last: Span) -> Span {
        Span { start: self.start, end: last.end }
    }

    pub fn of(self, text: &str) -> &str {
        &text[self.start..self.end]
    }
}

#[derive(Clone, Debug)]
pub enum Statement {
    /// `left ~ right`, perhaps after `param`.
    Tilde { left: Syntax, right: Syntax, param: bool },
    /// `left = right`, perhaps after `local`. After `def`, the left is a call, which no other is.
    Define { left: Syntax, right: Syntax, local: bool },
    /// `target += term`.
    Target(Syntax),
    /// `edition 1`: the text means what it did in that [edition](crate::edition).
    Edition(Syntax),
}

/// An expression.
#[derive(Clone, Debug)]
pub struct Syntax {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Form {
    Number(f64),
    Text(String),
    Name(String),
    /// A bare `:`, or an index left empty.
    Whole,
    List(Vec<Syntax>),
    Range(Box<Syntax>, Box<Syntax>),
    Negate(Box<Syntax>),
    Not(Box<Syntax>),
    /// Operators applied from left to right. It is flat so that a long sum is not a deep tree.
    Chain(Box<Syntax>, Vec<(Operator, Syntax)>),
    Index(Box<Syntax>, Vec<Syntax>),
    Call(String, Span, Vec<Argument>),
    /// `design(…)`: the matrix of some terms, in R's syntax.
    Design(Node),
    /// `I(…)`: a column that R's arithmetic computes.
    AsIs(Node),
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Option<(String, Span)>,
    pub value: Syntax,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    And,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    Unequal,
    Add,
    Subtract,
    Multiply,
    Divide,
    Contract,
    Power,
}

impl Statement {
    /// The expressions on its left, if it has one, and on its right.
    pub fn sides(&self) -> (Option<&Syntax>, &Syntax) {
        match self {
            Self::Tilde { left, right, .. } | Self::Define { left, right, .. } => {
                (Some(left), right)
            }
            Self::Target(right) | Self::Edition(right) => (None, right),
        }
    }
}

impl Operator {
    pub fn compares(self) -> bool {
        use Operator::{AtLeast, AtMost, Equal, Greater, Less, Unequal};
        matches!(self, Less | AtMost | Greater | AtLeast | Equal | Unequal)
    }
}

impl Syntax {
    pub fn name(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) => Some(name),
            _ => None,
        }
    }

    /// A column's name, which may be written as a string.
    pub fn name_or_text(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) | Form::Text(name) => Some(name),
            _ => None,
        }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.name() == Some(name) || self.children().iter().any(|child| child.mentions(name))
    }

    pub fn is_call(&self, function: &str) -> bool {
        matches!(&self.form, Form::Call(name, ..) if name == function)
    }

    /// Whether it defines states, which it may read itself.
    pub fn is_stateful(&self) -> bool {
        self.is_call("recur") || self.is_call("ode")
    }

    /// The items of a list, or else this alone.
    pub fn items(&self) -> &[Syntax] {
        if let Form::List(items) = &self.form { items } else { std::slice::from_ref(self) }
    }

    /// The name and indices of `name` or `name[…]`.
    pub fn indexed_name(&self) -> Option<(&str, Span, &[Syntax])> {
        match &self.form {
            Form::Index(base, indices) => Some((base.name()?, base.span, indices)),
            _ => Some((self.name()?, self.span, &[])),
        }
    }

    /// The expressions directly inside this one.
    pub fn children(&self) -> Vec<&Syntax> {
        match &self.form {
            Form::Number(_) | Form::Text(_) | Form::Name(_) | Form::Whole => Vec::new(),
            Form::Design(_) | Form::AsIs(_) => Vec::new(),
            Form::List(items) => items.iter().collect(),
            Form::Range(first, last) => vec![first, last],
            Form::Negate(inner) | Form::Not(inner) => vec![inner],
            Form::Chain(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, next)| next)).collect()
            }
            Form::Index(base, indices) => [&**base].into_iter().chain(indices).collect(),
            Form::Call(_, _, arguments) => arguments.iter().map(|it| &it.value).collect(),
        }
    }

    pub(crate) fn children_mut(&mut self) -> Vec<&mut Syntax> {
        match &mut self.form {
            Form::Number(_) | Form::Text(_) | Form::Name(_) | Form::Whole => Vec::new(),
            Form::Design(_) | Form::AsIs(_) => Vec::new(),
            Form::List(items) => items.iter_mut().collect(),
            Form::Range(first, last) => vec![first, last],
            Form::Negate(inner) | Form::Not(inner) => vec![inner],
            Form::Chain(first, rest) => {
                [&mut **first].into_iter().chain(rest.iter_mut().map(|(_, next)| next)).collect()
            }
            Form::Index(base, indices) => [&mut **base].into_iter().chain(indices).collect(),
            Form::Call(_, _, arguments) => arguments.iter_mut().map(|it| &mut it.value).collect(),
        }
    }

    /// Puts all but its children at `span`.
    pub(crate) fn move_to(&mut self, span: Span) {
        fn move_node(node: &mut Node, span: Span) {
            node.span = span;
            node.children_mut().into_iter().for_each(|child| move_node(child, span));
        }
        self.span = span;
        match &mut self.form {
            Form::Call(_, own, arguments) => {
                *own = span;
                arguments.iter_mut().flat_map(|it| &mut it.name).for_each(|name| name.1 = span);
            }
            Form::Design(node) | Form::AsIs(node) => move_node(node, span),
            _ => {}
        }
    }
}
