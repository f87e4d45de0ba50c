//! Text to tokens. The signs that a word processor substitutes mean what they look like.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::tree::{Operator, Span};
use crate::error::{ModelError, Result};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Text(String),
    Name(String),
    /// `design(…)` or `I(…)`: the name, the text in its brackets, and where that starts.
    R(String, String, usize),
    Operator(Operator),
    Not,
    Tilde,
    Assign,
    AddAssign,
    Open(char),
    Close(char),
    Comma,
    Bar,
    Colon,
    /// A `;`, or the end of a line outside brackets.
    Break,
    End,
}

/// Longer spellings come before their prefixes.
const SIGNS: &[(&[&str], Token)] = &[
    (&["+="], Token::AddAssign),
    (&["<=", "≤"], Token::Operator(Operator::AtMost)),
    (&[">=", "≥"], Token::Operator(Operator::AtLeast)),
    (&["=="], Token::Operator(Operator::Equal)),
    (&["!=", "≠"], Token::Operator(Operator::Unequal)),
    (&["^", "**", "ˆ"], Token::Operator(Operator::Power)),
    (&["&&", "&"], Token::Operator(Operator::And)),
    (&["||"], Token::Operator(Operator::Or)),
    (&["+"], Token::Operator(Operator::Add)),
    (&["-", "−", "–", "‐", "‑"], Token::Operator(Operator::Subtract)),
    (&["*", ".*", "×", "⋅", "∗"], Token::Operator(Operator::Multiply)),
    (&["/", "./", "÷"], Token::Operator(Operator::Divide)),
    (&["@", "%*%"], Token::Operator(Operator::Contract)),
    (&["<"], Token::Operator(Operator::Less)),
    (&[">"], Token::Operator(Operator::Greater)),
    (&["~", "∼", "˜", "～"], Token::Tilde),
    (&["="], Token::Assign),
    (&["!"], Token::Not),
    (&[","], Token::Comma),
    (&["|"], Token::Bar),
    (&[":"], Token::Colon),
    (&[";"], Token::Break),
];

/// The tokens of `text` from the byte `start`, ending in [`Token::End`]. Their brackets are balanced.
pub(super) fn tokens(text: &str, start: usize) -> Result<Vec<(Token, Span)>> {
    if text.len() > limits::TEXT {
        let message = format!("the model is over {} bytes long", limits::TEXT);
        return Err(ModelError::new(message).help("is this the data file?"));
    }
    if text.starts_with("{\\rtf") {
        return Err(
            ModelError::new("the model was saved as rich text").help("save it as plain text")
        );
    }
    let mut lexer = Lexer { text, at: start, open: Vec::new() };
    let mut tokens = Vec::new();
    loop {
        lexer.skip_blanks();
        let start = lexer.at;
        let token = lexer.token()?;
        let done = token == Token::End;
        tokens.push((token, lexer.since(start)));
        if done {
            return Ok(tokens);
        }
    }
}

/// The usual way to write an operator.
pub(super) fn spelling(operator: Operator) -> &'static str {
    match operator {
        Operator::And => "and",
        Operator::Or => "or",
        _ => SIGNS.iter().find(|sign| sign.1 == Token::Operator(operator)).map_or("", |it| it.0[0]),
    }
}

pub(super) fn is_bare_name(name: &str) -> bool {
    matches!(tokens(name, 0).as_deref(), Ok([(Token::Name(read), _), _]) if read == name)
}

fn is_line_end(letter: char) -> bool {
    matches!(letter, '\n' | '\r' | '\u{b}' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// The marks that can close a quotation which `opening` starts.
fn closers(opening: char) -> Option<&'static [char]> {
    match opening {
        '`' => Some(&['`']),
        '"' => Some(&['"']),
        '\'' => Some(&['\'']),
        '“' | '”' | '„' => Some(&['”', '“', '"']),
        '‘' | '’' | '‚' => Some(&['’', '‘', '\'']),
        _ => None,
    }
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// The brackets not yet closed.
    open: Vec<(char, Span)>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn since(&self, start: usize) -> Span {
        Span { start, end: self.at }
    }

    fn bump(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|letter| self.at += letter.len_utf8())
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|letter| !keep(letter)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn skip_blanks(&mut self) {
        let in_brackets = !self.open.is_empty();
        loop {
            self.take_while(|letter| match letter {
                '\u{feff}' | '\u{200b}' | '\u{1a}' => true,
                _ => letter.is_whitespace() && (in_brackets || !is_line_end(letter)),
            });
            if !self.rest().starts_with('#') {
                return;
            }
            self.take_while(|letter| !is_line_end(letter));
        }
    }

    fn token(&mut self) -> Result<Token> {
        let (start, rest) = (self.at, self.rest());
        let Some(first) = rest.chars().next() else {
            return self
                .open
                .last()
                .map_or(Ok(Token::End), |&(open, span)| Err(unclosed(open, span)));
        };
        if rest.strip_prefix('.').unwrap_or(rest).starts_with(|next: char| next.is_ascii_digit()) {
            return self.number();
        }
        if rest.starts_with("//") || rest.starts_with("/*") {
            self.at += 2;
            let error = ModelError::at(self.since(start), "this is not how a comment starts");
            return Err(error.help("write `#`"));
        }
        if !first.is_ascii_alphabetic() {
            for (spellings, token) in SIGNS {
                if let Some(sign) = spellings.iter().find(|&&sign| rest.starts_with(sign)) {
                    self.at += sign.len();
                    return Ok(token.clone());
                }
            }
        }
        if is_xid_start(first) || matches!(first, '_' | '.') {
            return self.word();
        }
        self.bump();
        let span = self.since(start);
        match (first, closers(first)) {
            ('`', Some(closers)) => self.quoted(span, closers).map(Token::Name),
            (_, Some(closers)) => self.quoted(span, closers).map(Token::Text),
            ('(' | '[', _) => {
                self.open.push((first, span));
                Ok(Token::Open(first))
            }
            (')' | ']', _) => match self.open.pop() {
                Some((open, _)) if (open == '(') == (first == ')') => Ok(Token::Close(first)),
                Some((open, span)) => Err(unclosed(open, span)),
                None => Err(ModelError::at(span, format!("this `{first}` closes nothing"))
                    .help("remove it, or add the bracket that opens it")),
            },
            _ if is_line_end(first) => Ok(Token::Break),
            _ => Err(stray(first, span)),
        }
    }

    fn number(&mut self) -> Result<Token> {
        let start = self.at;
        let digits = |letter: char| letter.is_ascii_digit() || letter == '.';
        self.take_while(digits);
        if let Some(exponent) = self.rest().strip_prefix(['e', 'E']) {
            let unsigned = exponent.strip_prefix(['+', '-', '−', '–']).unwrap_or(exponent);
            if unsigned.starts_with(digits) {
                self.at = self.text.len() - unsigned.len();
                self.take_while(digits);
            }
        }
        let number = self.since(start).of(self.text);
        let letters = self.take_while(is_xid_continue);
        let span = self.since(start);
        if !letters.is_empty() {
            let message = format!("`{number}{letters}` is neither a number nor a name");
            return Err(ModelError::at(span, message)
                .help(format!("write `{number} * {letters}`, or put a name in backticks")));
        }
        match number.replace(['−', '–'], "-").parse::<f64>() {
            Ok(value) if value.is_finite() => Ok(Token::Number(value)),
            Ok(_) => Err(ModelError::at(span, "this number is too large").help("write `inf`")),
            Err(_) => Err(ModelError::at(span, format!("`{number}` is not a number"))),
        }
    }

    fn word(&mut self) -> Result<Token> {
        Ok(match self.take_while(|letter| is_xid_continue(letter) || letter == '.') {
            "and" => Token::Operator(Operator::And),
            "or" => Token::Operator(Operator::Or),
            "not" => Token::Not,
            name @ ("design" | "I") if self.rest().trim_start_matches(' ').starts_with('(') => {
                self.r_text(name)?
            }
            name => Token::Name(name.into()),
        })
    }

    /// Takes the text between the brackets that follow `name`, with its comments blanked.
    fn r_text(&mut self, name: &str) -> Result<Token> {
        self.take_while(|letter| letter == ' ');
        let opening = Span { start: self.at, end: self.at + 1 };
        self.at += 1;
        let (mut inside, mut depth) = (String::new(), 1);
        loop {
            let start = self.at;
            match self.bump().ok_or_else(|| unclosed('(', opening))? {
                '(' => depth += 1,
                ')' if depth == 1 => return Ok(Token::R(name.into(), inside, opening.end)),
                ')' => depth -= 1,
                '#' => {
                    self.take_while(|letter| !is_line_end(letter));
                    inside.push_str(&" ".repeat(self.at - start));
                    continue;
                }
                letter => {
                    if let Some(closers) = closers(letter) {
                        self.quoted(self.since(start), closers)?;
                    }
                }
            }
            inside.push_str(self.since(start).of(self.text));
        }
    }

    fn quoted(&mut self, opening: Span, closers: &[char]) -> Result<String> {
        let mut text = String::new();
        loop {
            match self.bump() {
                Some(letter) if closers.contains(&letter) => return Ok(text),
                Some('\\') => match self.bump() {
                    Some('n') => text.push('\n'),
                    Some('r') => text.push('\r'),
                    other => text.extend(other),
                },
                None | Some('\n' | '\r') => {
                    let help = match closers[0] {
                        '\'' => "close it on the same line; for a transpose, write `transpose(…)`",
                        _ => "close it on the same line",
                    };
                    return Err(ModelError::at(opening, "this quotation never ends").help(help));
                }
                Some(letter) => text.push(letter),
            }
        }
    }
}

fn unclosed(open: char, span: Span) -> ModelError {
    let close = if open == '(' { ')' } else { ']' };
    ModelError::at(span, format!("this `{open}` is never closed"))
        .help(format!("add its `{close}`"))
}

fn stray(letter: char, span: Span) -> ModelError {
    let help = match letter {
        '{' | '}' => "a model has no blocks or loops: write `theta[group] ~ …` for each level",
        '?' => "write `if_else(condition, a, b)`",
        '%' => "for a remainder write `fmod(a, b)`; a comment starts with `#`",
        '$' => "write the column's name alone",
        '²' | '³' => "write a power with `^`",
        '—' => "write a minus sign, `-`",
        '\\' => "a statement goes on while a bracket is open",
        '\0' | '\u{fffd}' => "save the model as plain UTF-8 text",
        _ => "if it is part of a name, put the name in backticks",
    };
    ModelError::at(span, format!("`{}` means nothing in a model", letter.escape_debug())).help(help)
}
