//! Tokens to statements, by recursive descent of bounded depth.

use super::lexer::{Token, tokens};
use super::tree::{Argument, Form, Operator, Span, Statement, Syntax};
use crate::design::Node;
use crate::error::{ModelError, Result};
use crate::limits;

/// The statements of a model.
pub fn parse(text: &str) -> Result<Vec<Statement>> {
    let mut parser = Parser::new(text, 0)?;
    let mut statements = Vec::new();
    loop {
        parser.skip_breaks();
        if parser.peek() == &Token::End {
            return Ok(statements);
        }
        statements.push(parser.statement()?);
        parser.finish()?;
    }
}

/// One expression, which is all of `text`.
pub fn parse_expression(text: &str) -> Result<Syntax> {
    parse_expression_from(text, 0)
}

/// One expression, which runs from the byte `start` to the end of `text`.
pub fn parse_expression_from(text: &str, start: usize) -> Result<Syntax> {
    let mut parser = Parser::new(text, start)?;
    let expression = parser.expression()?;
    parser.skip_breaks();
    if parser.peek() == &Token::End { Ok(expression) } else { Err(parser.unexpected("the end")) }
}

/// How tightly a construct binds, loosest first. `@` binds as R's `%*%` does.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Level {
    Or,
    And,
    Not,
    Comparison,
    Range,
    Sum,
    Product,
    Contraction,
    Sign,
    Power,
    Atom,
}

/// The level of an infix token, and that of its right operand.
pub(super) fn levels(token: &Token) -> Option<(Level, Level)> {
    Some(match token {
        Token::Operator(Operator::Or) => (Level::Or, Level::And),
        Token::Operator(Operator::And) => (Level::And, Level::Not),
        Token::Colon => (Level::Range, Level::Sum),
        Token::Operator(Operator::Add | Operator::Subtract) => (Level::Sum, Level::Product),
        Token::Operator(Operator::Multiply | Operator::Divide) => {
            (Level::Product, Level::Contraction)
        }
        Token::Operator(Operator::Contract) => (Level::Contraction, Level::Sign),
        Token::Operator(Operator::Power) => (Level::Power, Level::Sign),
        Token::Operator(_) => (Level::Comparison, Level::Range),
        _ => return None,
    })
}

struct Parser<'a> {
    text: &'a str,
    tokens: Vec<(Token, Span)>,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, start: usize) -> Result<Self> {
        Ok(Self { text, tokens: tokens(text, start)?, at: 0, depth: 0 })
    }

    fn peek(&self) -> &Token {
        &self.tokens[self.at].0
    }

    fn peek_second(&self) -> &Token {
        self.tokens.get(self.at + 1).map_or(&Token::End, |(token, _)| token)
    }

    fn span(&self) -> Span {
        self.tokens[self.at].1
    }

    fn eat(&mut self, token: &Token) -> bool {
        let found = self.peek() == token;
        self.at += usize::from(found);
        found
    }

    fn skip_breaks(&mut self) {
        while self.eat(&Token::Break) {}
    }

    /// `form`, which runs from `first` to the last token taken.
    fn since(&self, first: Span, form: Form) -> Syntax {
        Syntax { form, span: first.to(self.tokens[self.at - 1].1) }
    }

    fn unexpected(&self, wanted: &str) -> ModelError {
        let found = match self.peek() {
            Token::Break | Token::End => "the statement ends".into(),
            _ => format!("found `{}`", self.span().of(self.text)),
        };
        let error = ModelError::at(self.span(), format!("expected {wanted}, but {found}"));
        match self.peek() {
            Token::Assign => error.help("to compare, write `==`"),
            Token::Bar => error.help("write `or`; a formula with `(1 | g)` is for `mixwell fit`"),
            Token::Name(name) if name == "T" && self.peek_second() == &Token::Open('[') => {
                error.help("write `truncated(distribution, lower = …, upper = …)`")
            }
            Token::Name(_) | Token::Number(_) | Token::Open(_) => {
                error.help("is an operator or a comma missing? A name with spaces needs backticks")
            }
            Token::Tilde => {
                error.help("put each statement on its own line, with its brackets closed")
            }
            _ => error,
        }
    }

    fn finish(&self) -> Result<()> {
        match self.peek() {
            Token::Break | Token::End => Ok(()),
            _ => Err(self.unexpected("the end of the statement")),
        }
    }

    /// Takes `word` if it is followed by a name, which is the only place where it is a keyword.
    fn keyword(&mut self, word: &str) -> bool {
        let found =
            self.span().of(self.text) == word && matches!(self.peek_second(), Token::Name(_));
        self.at += usize::from(found);
        found
    }

    fn statement(&mut self) -> Result<Statement> {
        let first = self.span();
        if let Token::Operator(operator) = self.peek()
            && *operator != Operator::Subtract
        {
            return Err(ModelError::at(first, "a statement cannot start with an operator")
                .help("to go on from the line above, put the whole expression in brackets"));
        }
        if first.of(self.text) == "edition" && matches!(self.peek_second(), Token::Number(_)) {
            self.at += 1;
            return self.atom().map(Statement::Edition);
        }
        let param = self.keyword("param");
        let local = !param && self.keyword("local");
        let def = !param && !local && self.keyword("def");
        let mut left = self.expression()?;
        if left.indexed_name().is_some() && self.peek() == &Token::Comma {
            let (start, mut names) = (left.span, vec![left]);
            while self.eat(&Token::Comma) {
                names.push(self.expression()?);
            }
            left = self.since(start, Form::List(names));
        }
        let sign = self.peek().clone();
        let is_function = sign == Token::Assign && matches!(left.form, Form::Call(..));
        if def != is_function {
            let problem = if def {
                "`def` defines a function"
            } else {
                "only a name can stand on the left of `=`"
            };
            return Err(ModelError::at(left.span, problem)
                .help("for a function, write `def name(a, b) = …`"));
        }
        let fits = match sign {
            Token::Tilde => !local,
            Token::Assign => !param,
            Token::AddAssign if left.name() == Some("target") => true,
            Token::AddAssign => {
                return Err(ModelError::at(left.span, "only `target` can be added to")
                    .help("a value is defined once: write the whole sum after `=`"));
            }
            _ => return Err(self.not_a_statement(first, &left)),
        };
        if !fits {
            return Err(ModelError::at(first, "`param` goes with `~`, and `local` with `=`"));
        }
        self.at += 1;
        self.skip_breaks();
        let right = self.expression()?;
        Ok(match sign {
            Token::Tilde => Statement::Tilde { left, right, param },
            Token::Assign => Statement::Define { left, right, local },
            _ => Statement::Target(right),
        })
    }

    fn not_a_statement(&self, first: Span, left: &Syntax) -> ModelError {
        let written = left.span.of(self.text);
        let error = self.unexpected("`~` or `=`");
        match first.of(self.text) {
            _ if written.contains("<-") => {
                ModelError::at(left.span, "`<-` does not name a value").help("write `=`")
            }
            "real" | "int" | "vector" | "matrix" | "array" | "simplex" => {
                error.help("nothing needs declaring: a parameter's prior gives its type and bounds")
            }
            _ if self.peek() == &Token::Comma => {
                error.help("write one name a statement. Or is this the data file?")
            }
            _ => error.help("write `name ~ distribution(…)` or `name = value`"),
        }
    }

    fn expression(&mut self) -> Result<Syntax> {
        self.infix(Level::Or)
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth <= limits::NESTING {
            return Ok(());
        }
        let message = format!("this expression is nested more than {} deep", limits::NESTING);
        Err(ModelError::at(self.span(), message).help("name its parts on lines of their own"))
    }

    /// An expression whose operators all bind at `lowest` or tighter.
    fn infix(&mut self, lowest: Level) -> Result<Syntax> {
        self.descend()?;
        let first = self.span();
        let mut left = self.prefix()?;
        while let Some((level, inner)) = levels(self.peek()).filter(|&(level, _)| level >= lowest) {
            let goes_on = |this: &Self| levels(this.peek()).is_some_and(|(next, _)| next == level);
            let form = if self.eat(&Token::Colon) {
                Form::Range(Box::new(left), Box::new(self.infix(inner)?))
            } else {
                let mut rest = Vec::new();
                while let &Token::Operator(operator) = self.peek()
                    && goes_on(self)
                    && (rest.is_empty() || !operator.compares())
                {
                    self.at += 1;
                    self.skip_breaks();
                    rest.push((operator, self.infix(inner)?));
                }
                Form::Chain(Box::new(left), rest)
            };
            if goes_on(self) {
                let message = format!("`{}` cannot be chained", self.span().of(self.text));
                return Err(ModelError::at(self.span(), message).help(match level {
                    Level::Range => "to combine three columns, write `interaction(a, b, c)`",
                    _ => "write `a < b and b < c`",
                }));
            }
            left = self.since(first, form);
        }
        self.depth -= 1;
        Ok(left)
    }

    fn prefix(&mut self) -> Result<Syntax> {
        let first = self.span();
        let form = if self.eat(&Token::Not) {
            Form::Not(Box::new(self.infix(Level::Comparison)?))
        } else if self.eat(&Token::Operator(Operator::Subtract)) {
            Form::Negate(Box::new(self.infix(Level::Sign)?))
        } else if self.eat(&Token::Operator(Operator::Add)) {
            return self.infix(Level::Sign);
        } else {
            return self.postfix();
        };
        Ok(self.since(first, form))
    }

    fn postfix(&mut self) -> Result<Syntax> {
        let (first, depth) = (self.span(), self.depth);
        let mut base = self.atom()?;
        while self.eat(&Token::Open('[')) {
            self.descend()?;
            let mut indices = vec![self.index()?];
            while self.eat(&Token::Comma) {
                indices.push(self.index()?);
            }
            self.close(']')?;
            base = self.since(first, Form::Index(Box::new(base), indices));
        }
        self.depth = depth;
        Ok(base)
    }

    fn index(&mut self) -> Result<Syntax> {
        let span = self.span();
        if self.eat(&Token::Colon) || matches!(self.peek(), Token::Comma | Token::Close(']')) {
            return Ok(Syntax { form: Form::Whole, span });
        }
        self.expression()
    }

    fn close(&mut self, bracket: char) -> Result<()> {
        let closed = self.eat(&Token::Close(bracket));
        if closed { Ok(()) } else { Err(self.unexpected(&format!("`{bracket}`"))) }
    }

    fn atom(&mut self) -> Result<Syntax> {
        let (token, first) = self.tokens[self.at].clone();
        self.at += 1;
        let form = match token {
            Token::Number(value) => Form::Number(value),
            Token::Text(text) => Form::Text(text),
            Token::R(name, text, offset) => {
                let node = Node::parse(&text, offset)?;
                if name == "I" { Form::AsIs(node) } else { Form::Design(node) }
            }
            Token::Name(name) if self.eat(&Token::Open('(')) => {
                Form::Call(name, first, self.separated(')', Self::argument)?)
            }
            Token::Name(name) => Form::Name(name),
            Token::Open('[') => Form::List(self.separated(']', Self::expression)?),
            Token::Open(_) => {
                let inner = self.expression()?;
                self.close(')')?;
                inner.form
            }
            _ => {
                self.at -= 1;
                return Err(self.unexpected("a value"));
            }
        };
        Ok(self.since(first, form))
    }

    /// Items up to `bracket`, with an optional last comma. Stan's `|` may follow a first argument.
    fn separated<T>(&mut self, bracket: char, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let callee = self.tokens[self.at.saturating_sub(2)].1.of(self.text);
        let conditional = ["pdf", "pmf", "cdf"].iter().any(|suffix| callee.ends_with(suffix));
        let mut items = Vec::new();
        while self.peek() != &Token::Close(bracket) {
            items.push(item(self)?);
            if !(self.eat(&Token::Comma)
                || conditional && items.len() == 1 && self.eat(&Token::Bar))
            {
                break;
            }
        }
        self.close(bracket)?;
        Ok(items)
    }

    fn argument(&mut self) -> Result<Argument> {
        let name = match (self.peek(), self.peek_second()) {
            (Token::Name(name), Token::Assign) => Some((name.clone(), self.span())),
            _ => None,
        };
        self.at += if name.is_some() { 2 } else { 0 };
        Ok(Argument { name, value: self.expression()? })
    }
}
