//! The first phase: model text to a tree, and a tree back to text.
//! Nothing here knows of tables or distributions.

mod build;
mod lexer;
mod parser;
mod print;
mod tree;

pub use parser::{parse, parse_expression, parse_expression_from};
pub use print::Listing;
pub use tree::{Argument, Form, Operator, Span, Statement, Syntax};

use crate::ModelError;

/// Parses `text` without looking up any name in it.
pub fn check_syntax(text: &str) -> Result<(), ModelError> {
    parse(text).map(drop).map_err(|error| error.shown_in(text))
}

/// `name` as model text: in backticks, unless it can stand bare.
pub fn quote_name(name: &str) -> String {
    if lexer::is_bare_name(name) { name.into() } else { enclose(name, '`') }
}

/// `label` as a string in model text.
pub fn quote_text(label: &str) -> String {
    enclose(label, '"')
}

fn enclose(text: &str, quote: char) -> String {
    let escaped = text.replace('\\', "\\\\").replace('\n', "\\n").replace('\r', "\\r");
    format!("{quote}{}{quote}", escaped.replace(quote, &format!("\\{quote}")))
}
