//! Prints a tree in one standard spacing, which names a term and parses back to the same tree.

use std::fmt;

use super::{Kind, Node, Operator};
use crate::quote_text;

/// `name`, in backticks unless it reads as a name without them.
fn quote_name(name: &str) -> String {
    match name {
        "TRUE" | "FALSE" | "." => format!("`{name}`"),
        _ => crate::quote_name(name),
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            Kind::Number(value) => f.write_str(&mixwell_text::shortest(*value, 1e-5..1e16)),
            Kind::Truth(truth) => f.write_str(if *truth { "TRUE" } else { "FALSE" }),
            Kind::Text(text) => f.write_str(&quote_text(text)),
            Kind::Name(name) => f.write_str(&quote_name(name)),
            Kind::Dot => f.write_str("."),
            Kind::Brackets(inner) => write!(f, "({inner})"),
            Kind::Negate(inner) => write!(f, "-{inner}"),
            Kind::Not(inner) => write!(f, "!{inner}"),
            Kind::Chain(first, rest) => {
                write!(f, "{first}")?;
                rest.iter().try_for_each(|(operator, node)| match operator {
                    Operator::Power
                    | Operator::Colon
                    | Operator::Divide
                    | Operator::Modulo
                    | Operator::Quotient => {
                        write!(f, "{}{node}", operator.symbol())
                    }
                    _ => write!(f, " {} {node}", operator.symbol()),
                })
            }
            Kind::Call(function, arguments) => {
                let path: Vec<String> = function.split("::").map(quote_name).collect();
                write!(f, "{}(", path.join("::"))?;
                for (i, argument) in arguments.iter().enumerate() {
                    f.write_str(if i == 0 { "" } else { ", " })?;
                    argument
                        .name
                        .iter()
                        .try_for_each(|name| write!(f, "{} = ", quote_name(name)))?;
                    write!(f, "{}", argument.value)?;
                }
                f.write_str(")")
            }
        }
    }
}
