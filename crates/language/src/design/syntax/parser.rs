//! Builds the tree of a formula by precedence climbing.

use super::tokens::{Token, tokens};
use super::{Argument, Kind, Node, Operator};
use crate::error::{ModelError, Result};
use crate::syntax::Span;

/// The deepest nesting of brackets and operators.
const DEEPEST: usize = 100;
/// The arguments that take `TRUE` or `FALSE`.
const FLAGS: [&str; 20] = [
    "center",
    "cmc",
    "fx",
    "mecor",
    "cor",
    "cov",
    "iso",
    "nl",
    "rescor",
    "drop",
    "include.lowest",
    "intercept",
    "labels",
    "na.rm",
    "ordered",
    "ordered_result",
    "raw",
    "right",
    "scale",
    "sigma",
];

impl Node {
    /// Parses expressions that `;` joins, any of which may follow `name =`.
    pub fn parse_statements(text: &str) -> Result<Vec<Argument>> {
        let mut parser = Parser { tokens: tokens(text, 0)?, at: 0, depth: 0 };
        let mut all = vec![parser.argument(Operator::Tilde.precedence())?];
        while parser.operator() == Some(Operator::Semicolon) {
            parser.at += 1;
            all.push(parser.argument(Operator::Tilde.precedence())?);
        }
        parser.end().map(|()| all)
    }

    /// Parses all of `text` as one expression. Its spans count from `offset`, which is where it
    /// stands in a longer text.
    pub fn parse(text: &str, offset: usize) -> Result<Node> {
        let mut parser = Parser { tokens: tokens(text, offset)?, at: 0, depth: 0 };
        let node = parser.expression(0)?;
        parser.end().map(|()| node)
    }
}

struct Parser {
    tokens: Vec<(Token, Span)>,
    at: usize,
    depth: usize,
}

impl Parser {
    fn peek(&self) -> &Token {
        &self.tokens[self.at].0
    }

    fn error(&self, message: impl Into<String>) -> ModelError {
        ModelError::at(self.tokens[self.at].1, message)
    }

    fn missing_operator(&self) -> ModelError {
        self.error("expected an operator here").help(match self.peek() {
            Token::Mark('=') => "a formula has `~` after its response, and `==` compares",
            _ => "join terms with `+`, and put a column's name in backticks if it holds spaces",
        })
    }

    fn eat(&mut self, mark: char) -> bool {
        let found = *self.peek() == Token::Mark(mark);
        self.at += usize::from(found);
        found
    }

    fn node(&self, kind: Kind, start: usize) -> Node {
        Node { kind, span: Span::new(start, self.tokens[self.at - 1].1.end) }
    }

    /// An expression whose operators all bind at least as tightly as `least`.
    fn expression(&mut self, least: u8) -> Result<Node> {
        self.depth += 1;
        if self.depth > DEEPEST {
            return Err(self.error(format!("a formula may nest at most {DEEPEST} deep")));
        }
        let mut left = self.operand()?;
        while let Some(level) =
            self.operator().map(Operator::precedence).filter(|&level| level >= least)
        {
            let mut rest = Vec::new();
            while let Some(operator) =
                self.operator().filter(|operator| operator.precedence() == level)
            {
                self.at += 1;
                // A power groups from the right, so its operand takes in any that follow.
                rest.push((
                    operator,
                    self.expression(level + u8::from(operator != Operator::Power))?,
                ));
            }
            let start = left.span.start;
            left = self.node(Kind::Chain(Box::new(left), rest), start);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operator(&self) -> Option<Operator> {
        match self.peek() {
            Token::Operator(operator) => Some(*operator),
            _ => None,
        }
    }

    fn operand(&mut self) -> Result<Node> {
        let (token, span) = self.tokens[self.at].clone();
        self.at += 1;
        let kind = match token {
            Token::Number(value) => Kind::Number(value),
            Token::Truth(truth) => Kind::Truth(truth),
            Token::Text(text) => Kind::Text(text),
            Token::Name(name) if self.eat('(') => Kind::Call(name, self.arguments()?),
            Token::Name(name) => Kind::Name(name),
            Token::Mark('.') => Kind::Dot,
            Token::Mark('!') => Kind::Not(Box::new(self.expression(Operator::NOT)?)),
            Token::Operator(Operator::Minus) => {
                Kind::Negate(Box::new(self.expression(Operator::SIGN)?))
            }
            Token::Operator(Operator::Plus) => return self.expression(Operator::SIGN),
            Token::Mark('(') => {
                let inner = self.expression(0)?;
                self.close(span)?;
                Kind::Brackets(Box::new(inner))
            }
            Token::End => {
                return Err(ModelError::at(span, "the formula ends where a term should be"));
            }
            Token::Operator(Operator::Tilde) if self.at == 1 => {
                return Err(ModelError::at(span, "the response is missing")
                    .help("write it before `~`: y ~ x"));
            }
            _ => return Err(ModelError::at(span, "expected a term here")),
        };
        Ok(self.node(kind, span.start))
    }

    fn arguments(&mut self) -> Result<Vec<Argument>> {
        let open = self.tokens[self.at - 1].1;
        let mut arguments = Vec::new();
        while *self.peek() != Token::Mark(')') {
            arguments.push(self.argument(0)?);
            if !self.eat(',') {
                break;
            }
        }
        self.close(open)?;
        Ok(arguments)
    }

    fn argument(&mut self, least: u8) -> Result<Argument> {
        let name = match &self.tokens[self.at..] {
            [(Token::Name(name), _), (Token::Mark('='), _), ..] => Some(name.clone()),
            _ => None,
        };
        self.at += 2 * usize::from(name.is_some());
        // A formula with no left side is a call of `~`, as it is in R.
        if self.depth > 0 && self.operator() == Some(Operator::Tilde) {
            let start = self.tokens[self.at].1.start;
            self.at += 1;
            let right = self.expression(least)?.inside("~");
            return Ok(Argument { name, value: self.node(right.kind, start) });
        }
        let mut value = self.expression(least)?;
        // Where only a truth can stand, R's `T` and `F` and Python's spellings are not columns.
        if let (Some(name), Kind::Name(word)) = (name.as_deref(), &value.kind)
            && FLAGS.contains(&name)
            && ["T", "F", "True", "False"].contains(&word.as_str())
        {
            value.kind = Kind::Truth(word.starts_with('T'));
        }
        Ok(Argument { name, value })
    }

    fn end(&self) -> Result<()> {
        match self.peek() {
            Token::End => Ok(()),
            Token::Mark(')') => Err(self.error("this bracket was never opened")),
            _ => Err(self.missing_operator()),
        }
    }

    fn close(&mut self, open: Span) -> Result<()> {
        match self.eat(')') {
            true => Ok(()),
            false if *self.peek() == Token::End => {
                Err(ModelError::at(open, "this bracket is never closed"))
            }
            false => Err(self.missing_operator()),
        }
    }
}
