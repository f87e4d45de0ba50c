//! A tree to text that parses back to the same tree.

use std::fmt;

use mixwell_data::number_label;

use super::lexer::{Token, spelling};
use super::parser::{Level, levels};
use super::tree::{Form, Operator, Span, Statement, Syntax};
use super::{quote_name, quote_text};
use crate::design;

/// A sum longer than this is broken into lines.
const LONGEST_SUM: usize = 80;
const WIDTH: usize = 96;

/// Printed statements, which remember the spans that their trees had.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Listing {
    text: String,
    /// Where each expression was printed and its own span, if it had one. Inner ones come first.
    origins: Vec<(Span, Span)>,
}

impl Listing {
    /// All that has been printed.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The span in the trees of the smallest expression around these bytes of the text.
    pub fn origin(&self, span: Span) -> Option<Span> {
        let covers = |(own, _): &&(Span, Span)| own.start <= span.start && span.end <= own.end;
        self.origins.iter().find(covers).map(|&(_, origin)| origin)
    }

    /// Adds the lines of `other`.
    pub fn append(&mut self, other: Listing) {
        let shift =
            |span: Span| Span::new(self.text.len() + span.start, self.text.len() + span.end);
        self.origins.extend(other.origins.into_iter().map(|(own, origin)| (shift(own), origin)));
        self.text += &other.text;
    }

    /// Adds an empty line.
    pub fn gap(&mut self) {
        self.text.push('\n');
    }

    /// Ends the line with a comment, in which every kind of line break becomes a space.
    pub fn comment(&mut self, words: &str) {
        self.text += &format!("# {}\n", words.split_whitespace().collect::<Vec<_>>().join(" "));
    }

    /// Adds a statement.
    pub fn statement(&mut self, statement: &Statement) {
        let (keyword, sign) = match statement {
            Statement::Tilde { param, .. } => (if *param { "param " } else { "" }, " ~ "),
            Statement::Define { left: Syntax { form: Form::Call(..), .. }, .. } => ("def ", " = "),
            Statement::Define { local, .. } => (if *local { "local " } else { "" }, " = "),
            Statement::Target(_) => ("target", " += "),
            Statement::Edition(_) => ("edition", " "),
        };
        let (left, right) = statement.sides();
        self.text += keyword;
        left.into_iter().for_each(|left| self.expression(left, Level::Range));
        self.text += sign;
        match &right.form {
            Form::Chain(first, rest)
                if level(right) == Level::Sum && right.to_string().len() > LONGEST_SUM =>
            {
                self.text += "(\n  ";
                self.expression(first, Level::Product);
                for (operator, next) in rest {
                    self.continue_sum(spelling(*operator), next.to_string().len());
                    self.expression(next, Level::Product);
                }
                self.text += "\n)";
            }
            _ => self.expression(right, Level::Or),
        }
        self.gap();
    }

    /// Adds `left = [a, b]`, with each number on a line of its own beside a comment.
    pub fn annotated_list(&mut self, left: &Syntax, items: &[(f64, &str)]) {
        let cells: Vec<_> = items.iter().map(|&(it, _)| format!("{},", Syntax::from(it))).collect();
        let width = cells.iter().map(String::len).max().unwrap_or(0);
        self.text += &format!("{left} = [\n");
        for (cell, (_, remark)) in cells.iter().zip(items) {
            self.text += &format!("  {cell:width$}  ");
            self.comment(remark);
        }
        self.text += "]\n";
    }

    /// Writes `sign`, on a new line unless `length` more bytes fit on this one.
    fn continue_sum(&mut self, sign: &str, length: usize) {
        let used = self.text.len() - self.text.rfind('\n').map_or(0, |at| at + 1);
        let space = if used + length + 3 <= WIDTH { " " } else { "\n  " };
        self.text += &format!("{space}{sign} ");
    }

    fn traced(&mut self, origin: Span, print: impl FnOnce(&mut Self)) {
        let start = self.text.len();
        print(self);
        if origin != Span::default() {
            self.origins.push((Span::new(start, self.text.len()), origin));
        }
    }

    /// Writes `syntax`, in brackets if it binds less tightly than `least`.
    fn expression(&mut self, syntax: &Syntax, least: Level) {
        let (open, close) = if level(syntax) < least { ("(", ")") } else { ("", "") };
        self.traced(syntax.span, |this| {
            this.text += open;
            this.form(&syntax.form);
            this.text += close;
        });
    }

    fn form(&mut self, form: &Form) {
        match form {
            Form::Number(value) => self.text += &number_label(*value),
            Form::Text(label) => self.text += &quote_text(label),
            Form::Name(name) => self.text += &quote_name(name),
            Form::Whole => self.text += ":",
            Form::List(items) => self.bracketed(items),
            Form::Range(first, last) => {
                self.expression(first, Level::Sum);
                self.text += ":";
                self.expression(last, Level::Sum);
            }
            Form::Negate(inner) => {
                self.text += "-";
                self.expression(inner, Level::Sign);
            }
            Form::Not(inner) => {
                self.text += "not ";
                self.expression(inner, Level::Not);
            }
            Form::Chain(first, rest) => {
                let is_power = rest[0].0 == Operator::Power;
                let (inner, space) =
                    (operator_levels(rest[0].0).1, if is_power { "" } else { " " });
                self.expression(first, if is_power { Level::Atom } else { inner });
                for (operator, next) in rest {
                    self.text += &format!("{space}{}{space}", spelling(*operator));
                    self.expression(next, inner);
                }
            }
            Form::Index(base, indices) => {
                self.expression(base, Level::Atom);
                self.bracketed(indices);
            }
            Form::Call(function, _, arguments) => {
                self.text += &format!("{}(", quote_name(function));
                for (place, argument) in arguments.iter().enumerate() {
                    self.text += if place == 0 { "" } else { ", " };
                    if let Some((name, _)) = &argument.name {
                        self.text += &format!("{} = ", quote_name(name));
                    }
                    self.expression(&argument.value, Level::Or);
                }
                self.text += ")";
            }
            Form::AsIs(node) => self.traced(node.span, |this| this.text += &format!("I({node})")),
            Form::Design(terms) => self.design(terms),
        }
    }

    fn bracketed(&mut self, items: &[Syntax]) {
        self.text += "[";
        for (place, item) in items.iter().enumerate() {
            self.text += if place == 0 { "" } else { ", " };
            self.expression(item, Level::Or);
        }
        self.text += "]";
    }

    fn design(&mut self, terms: &design::Node) {
        let is_long = terms.to_string().len() > LONGEST_SUM;
        self.text += if is_long { "design(\n  " } else { "design(" };
        for (place, term) in terms.parts(design::Operator::Plus).into_iter().enumerate() {
            let written = term.to_string();
            if place > 0 {
                self.continue_sum("+", written.len());
            }
            self.traced(term.span, |this| this.text += &written);
        }
        self.text += if is_long { "\n)" } else { ")" };
    }
}

/// The level of an operator, and that of its operands.
fn operator_levels(operator: Operator) -> (Level, Level) {
    levels(&Token::Operator(operator)).expect("an operator is infix")
}

fn level(syntax: &Syntax) -> Level {
    match &syntax.form {
        Form::Chain(_, rest) => operator_levels(rest[0].0).0,
        Form::Range(..) => Level::Range,
        Form::Negate(_) => Level::Sign,
        Form::Not(_) => Level::Not,
        _ => Level::Atom,
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut listing = Listing::default();
        listing.form(&self.form);
        f.write_str(&listing.text)
    }
}
