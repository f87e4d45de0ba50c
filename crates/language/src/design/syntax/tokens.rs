//! Splits a formula into tokens.

use unicode_ident::{is_xid_continue, is_xid_start};

use super::Operator;
use crate::error::{ModelError, Result};
use crate::syntax::Span;

/// The longest formula, in bytes.
const LONGEST: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Number(f64),
    Truth(bool),
    Text(String),
    Name(String),
    Operator(Operator),
    /// One of `( ) , = ! .`.
    Mark(char),
    End,
}

fn starts_name(c: char) -> bool {
    is_xid_start(c) || c == '.' || c == '_'
}

fn continues_name(c: char) -> bool {
    is_xid_continue(c) || c == '.'
}

/// The tokens of `text`, ending with [`Token::End`].
pub(super) fn tokens(text: &str, offset: usize) -> Result<Vec<(Token, Span)>> {
    if text.len() > LONGEST {
        return Err(ModelError::new(format!("a formula may have at most {LONGEST} bytes")));
    }
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(c) = text[at..].chars().next() {
        let rest = &text[at..];
        if c.is_whitespace() || c == '#' {
            at += if c == '#' { rest.find('\n').unwrap_or(rest.len()) } else { c.len_utf8() };
            continue;
        }
        let (token, length) = token(rest, c, offset + at)?;
        found.push((token, Span::new(offset + at, offset + at + length)));
        at += length;
    }
    let end = offset + text.trim_end().len();
    found.push((Token::End, Span::new(end, end)));
    Ok(found)
}

/// The token that `rest` starts with, and its length.
fn token(rest: &str, c: char, at: usize) -> Result<(Token, usize)> {
    if c.is_ascii_digit() || (c == '.' && rest[1..].starts_with(|d: char| d.is_ascii_digit())) {
        return number(rest, at);
    }
    if starts_name(c) {
        let mut name = word(rest);
        // A function may follow its package, as in `splines::ns(x)`.
        if let Some(function) = rest[name.len()..].strip_prefix("::").map(word)
            && let qualified = &rest[..name.len() + 2 + function.len()]
            && rest[qualified.len()..].starts_with('(')
        {
            name = qualified;
        }
        let token = match name {
            "." => Token::Mark('.'),
            "TRUE" | "FALSE" => Token::Truth(name == "TRUE"),
            _ => Token::Name(name.into()),
        };
        return Ok((token, name.len()));
    }
    if let '`' | '"' | '\'' = c {
        let (content, length) = quoted(rest, c).ok_or_else(|| {
            ModelError::at(Span::new(at, at + 1), format!("this {c} is never closed"))
        })?;
        return Ok((if c == '`' { Token::Name(content) } else { Token::Text(content) }, length));
    }
    if let Some((symbol, operator)) =
        Operator::SPELLINGS.iter().find(|(symbol, _)| rest.starts_with(symbol))
    {
        return Ok((Token::Operator(*operator), symbol.len()));
    }
    if "(),=!".contains(c) {
        return Ok((Token::Mark(c), 1));
    }
    let help = match c {
        '$' => "name the column alone, without its table",
        '∼' | '˜' | '～' => "use the plain tilde, ~",
        '−' | '–' | '—' => "use the plain minus sign, -",
        '“' | '”' | '‘' | '’' => "use straight quotes",
        _ => "put a column's name in backticks if it holds spaces or signs",
    };
    Err(ModelError::at(Span::new(at, at + c.len_utf8()), format!("a formula cannot hold {c:?}"))
        .help(help))
}

fn word(rest: &str) -> &str {
    &rest[..rest.find(|c| !continues_name(c)).unwrap_or(rest.len())]
}

fn number(rest: &str, at: usize) -> Result<(Token, usize)> {
    let mut length = word(rest).len();
    if rest[..length].ends_with(['e', 'E']) && rest[length..].starts_with(['+', '-']) {
        length += 1 + word(&rest[length + 1..]).len();
    }
    let written = &rest[..length];
    match written.strip_suffix('L').unwrap_or(written).parse::<f64>() {
        Ok(value) if value.is_finite() => Ok((Token::Number(value), length)),
        _ => {
            Err(ModelError::at(Span::new(at, at + length), format!("`{written}` is not a number"))
                .help("put a column's name in backticks if it starts with a digit"))
        }
    }
}

/// The text between a pair of quotes, and the length with them. Backslashes are as in model text.
fn quoted(rest: &str, quote: char) -> Option<(String, usize)> {
    let mut content = String::new();
    let mut chars = rest.char_indices().skip(1);
    while let Some((at, c)) = chars.next() {
        content.push(match c {
            _ if c == quote => return Some((content, at + 1)),
            '\\' => match chars.next()?.1 {
                'n' => '\n',
                'r' => '\r',
                other => other,
            },
            _ => c,
        });
    }
    None
}
