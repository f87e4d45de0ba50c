//! Writes model text: names that clash with nothing, long lists, and R's expressions in the
//! model language.

use std::collections::HashSet;

use mixwell_data::Table;

use crate::regression::error::Result;
use crate::regression::syntax::{Kind, Node, Operator};
use crate::regression::terms::Terms;
use crate::{quote_name, quote_text};

/// Lines are broken to fit this many characters, where they can be.
const WIDTH: usize = 96;

/// A model in the making. The data's definitions come first, then the statements about parameters.
pub(super) struct Text<'a> {
    table: &'a Table,
    data: String,
    body: String,
    /// Every name that has been given a meaning.
    taken: HashSet<String>,
}

impl<'a> Text<'a> {
    pub fn new(table: &'a Table) -> Self {
        Self { table, data: String::new(), body: String::new(), taken: HashSet::new() }
    }

    fn unused(&mut self, wanted: &str, avoid_columns: bool) -> String {
        let stem: String = wanted
            .chars()
            .map(|c| if unicode_ident::is_xid_continue(c) || c == '.' { c } else { '_' })
            .collect();
        let mut name = stem.clone();
        for number in 2.. {
            if !(avoid_columns && self.table.get(&name).is_some())
                && self.taken.insert(name.clone())
            {
                break;
            }
            name = format!("{stem}_{number}");
        }
        name
    }

    /// A name for a value that is defined with `=`.
    pub fn name(&mut self, wanted: &str) -> String {
        quote_name(&self.unused(wanted, true))
    }

    /// A name for a parameter. It may be a column's too, since [`Text::declare`] and
    /// [`Text::column`] keep the two apart.
    pub fn parameter(&mut self, wanted: &str) -> String {
        self.unused(wanted, false)
    }

    /// Defines a value that depends on the data alone, and gives its name.
    pub fn data(&mut self, wanted: &str, value: &str) -> String {
        let name = self.name(wanted);
        self.data += &format!("{name} = {value}\n");
        name
    }

    /// Defines the matrix of `terms`, after `first` if there is one, and gives its name.
    pub fn design(&mut self, wanted: &str, first: Option<&str>, terms: &Terms) -> String {
        let parts: Vec<String> =
            first.map(String::from).into_iter().chain(terms.written()).collect();
        self.data(wanted, &format!("design{}", bracketed_sum(&parts)))
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.body += line.as_ref();
        self.body.push('\n');
    }

    /// Starts a paragraph with a comment.
    pub fn heading(&mut self, words: &str) {
        self.line(format!("\n# {}", one_line(words)));
    }

    /// Declares the parameter `name` over `dimensions`.
    pub fn declare(&mut self, name: &str, dimensions: &[&str], prior: &str) {
        let keyword = if self.table.get(name).is_some() { "param " } else { "" };
        self.line(format!("{keyword}{} ~ {prior}", indexed(name, dimensions)));
    }

    /// Gives one number to each label of `dimension`. Returns the number if they are all alike,
    /// and otherwise the name of the list.
    pub fn numbers(
        &mut self,
        wanted: &str,
        dimension: &str,
        numbers: &[String],
        labels: &[String],
    ) -> String {
        if numbers.iter().all(|number| *number == numbers[0]) {
            return numbers[0].clone();
        }
        let name = self.name(wanted);
        let width = numbers.iter().map(String::len).max().unwrap_or(0) + 1;
        self.line(format!("{name}[{dimension}] = ["));
        for (number, label) in numbers.iter().zip(labels) {
            self.line(format!("  {:width$}  # {}", format!("{number},"), one_line(label)));
        }
        self.line("]");
        name
    }

    /// Whether `name` can mean only a column, whatever parameters are declared later.
    pub fn is_plain(name: &str) -> bool {
        const STEMS: [&str; 13] = [
            "b",
            "centred",
            "cor",
            "cut",
            "hs",
            "intercept",
            "nu",
            "phi",
            "sd",
            "shape",
            "sigma",
            "u",
            "zi",
        ];
        !STEMS.contains(&name.split('_').next().unwrap_or(name))
    }

    /// The column called `name`, even if a parameter is too.
    pub fn column(name: &str) -> String {
        let quoted = quote_name(name);
        if Self::is_plain(name) { quoted } else { format!("column({quoted})") }
    }

    /// An R expression in the model language.
    pub fn expression(&self, node: &Node) -> Result<String> {
        let of = |node| self.expression(node);
        Ok(match &node.kind {
            Kind::Name(name) if self.table.get(name).is_some() => Self::column(name),
            Kind::Name(name) => format!("{name}()"),
            Kind::Text(text) => quote_text(text),
            Kind::Truth(truth) => u8::from(*truth).to_string(),
            Kind::Number(_) | Kind::Dot => node.to_string(),
            Kind::Brackets(inner) => format!("({})", of(inner)?),
            Kind::Negate(inner) => format!("-{}", of(inner)?),
            Kind::Not(inner) => format!("(not ({}))", of(inner)?),
            Kind::Chain(first, rest) => {
                rest.iter().try_fold(of(first)?, |left, (operator, right)| {
                    Ok(match operator {
                        Operator::In => {
                            let test = |level| Ok(format!("{left} == {}", of(level)?));
                            let tests: Vec<String> =
                                right.elements().into_iter().map(test).collect::<Result<_>>()?;
                            format!("({})", tests.join(" or "))
                        }
                        Operator::And => format!("{left} and {}", of(right)?),
                        Operator::Bar | Operator::DoubleBar => format!("{left} or {}", of(right)?),
                        Operator::Power => format!("{left}^{}", of(right)?),
                        _ => format!("{left} {} {}", operator.symbol(), of(right)?),
                    })
                })?
            }
            Kind::Call(function, _) => match function.as_str() {
                "I" | "as.numeric" => self.operand(node.argument()?)?,
                "log" => match node.arguments(["x", "base"])? {
                    (x, [_, Some(base)]) => format!("(log({}) / log({}))", of(x)?, of(base)?),
                    (x, _) => format!("log({})", of(x)?),
                },
                "ifelse" => self.call("if_else", &node.all_arguments(["test", "yes", "no"])?)?,
                "pmin" => self.call("fmin", &node.all_arguments(["x", "y"])?)?,
                "pmax" => self.call("fmax", &node.all_arguments(["x", "y"])?)?,
                "ceiling" => self.call("ceil", &[node.argument()?])?,
                _ => self.call(function, &[node.argument()?])?,
            },
        })
    }

    fn call(&self, function: &str, arguments: &[&Node]) -> Result<String> {
        let arguments: Vec<String> =
            arguments.iter().map(|node| self.expression(node)).collect::<Result<_>>()?;
        Ok(format!("{function}({})", arguments.join(", ")))
    }

    /// As [`Text::expression`], in brackets unless it is one piece.
    pub fn operand(&self, node: &Node) -> Result<String> {
        let text = self.expression(node)?;
        Ok(if matches!(node.kind, Kind::Chain(..)) { format!("({text})") } else { text })
    }

    /// The whole model, under a comment.
    pub fn finish(self, title: &str) -> String {
        format!("# {}\n{}{}", one_line(title), self.data, self.body)
    }
}

/// `name[a, b]`, or `name` alone.
pub(super) fn indexed(name: &str, indices: &[&str]) -> String {
    if indices.is_empty() { name.into() } else { format!("{name}[{}]", indices.join(", ")) }
}

/// `a + b`, in brackets and over several lines if it is long.
pub(super) fn sum(parts: &[String]) -> String {
    let line = parts.join(" + ");
    if line.len() + 16 <= WIDTH { line } else { bracketed_sum(parts) }
}

fn bracketed_sum(parts: &[String]) -> String {
    let line = parts.join(" + ");
    if line.len() + 16 <= WIDTH {
        return format!("({line})");
    }
    let mut lines = vec![format!("  {}", parts[0])];
    for part in &parts[1..] {
        match lines.last_mut().filter(|line| line.len() + part.len() + 3 <= WIDTH) {
            Some(line) => *line += &format!(" + {part}"),
            None => lines.push(format!("  + {part}")),
        }
    }
    format!("(\n{}\n)", lines.join("\n"))
}

/// `text` with every kind of line break made a space, so that it cannot leave a comment.
fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
