//! Reads numbers out of a text file by line and position, as `file@first:last,index,index` asks.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use mixwell_run::{Error, Result};

/// Columns of numbers from one file. A missing value, written `?`, is NaN.
#[derive(Debug, Clone)]
pub struct Items {
    /// The columns that were asked for.
    pub columns: Vec<Vec<f64>>,
    /// The line of the file that each row is from, counted from 1.
    pub lines: Vec<usize>,
    /// The file's name.
    pub file: String,
}

impl Items {
    /// An error about the value in `row`.
    pub(super) fn error(&self, row: usize, message: impl std::fmt::Display) -> Error {
        Error::invalid(format!("{}, line {}: {message}", self.file, self.lines[row]))
    }
}

/// A place to read from. Whatever a specification leaves out carries over from the one before.
pub(super) struct Source {
    file: String,
    text: Option<Rc<str>>,
    first: usize,
    last: Option<usize>,
    /// Read the lines outside the range.
    complement: bool,
    /// The position of the last item asked for.
    position: usize,
}

impl Source {
    pub fn new() -> Self {
        Self::whole("data")
    }

    fn whole(file: &str) -> Self {
        Self { file: file.into(), text: None, first: 1, last: None, complement: false, position: 0 }
    }

    /// Reads `count` items from each line that `specification` picks. Blank lines are passed over.
    pub fn read(&mut self, specification: &str, count: usize) -> Result<Items> {
        let positions = self.follow(specification, count)?;
        let text = match &self.text {
            Some(text) => Rc::clone(text),
            None => Rc::clone(self.text.insert(load(&self.file)?)),
        };
        let mut items =
            Items { columns: vec![Vec::new(); count], lines: Vec::new(), file: self.file.clone() };
        let (mut fields, mut length) = (Vec::new(), 0);
        for line in text.lines().flat_map(|line| line.split('\r')) {
            length += 1;
            let in_range = length >= self.first && self.last.is_none_or(|last| length <= last);
            if in_range == self.complement {
                continue;
            }
            let split = split(line, &mut fields);
            if fields.iter().all(|field| field.is_empty()) {
                continue;
            }
            items.lines.push(length);
            let row = items.lines.len() - 1;
            split.map_err(|fault| items.error(row, fault))?;
            for (column, &position) in positions.iter().enumerate() {
                let value = item(&fields, position).map_err(|fault| items.error(row, fault))?;
                items.columns[column].push(value);
            }
        }
        if self.last.unwrap_or(self.first - 1) > length {
            let file = &self.file;
            return Err(Error::invalid(format!(
                "{file} has {length} lines, too few for `{specification}`"
            )));
        }
        Ok(items)
    }

    /// Takes on the file and lines of `specification`, and gives the positions of its items.
    fn follow(&mut self, specification: &str, count: usize) -> Result<Vec<usize>> {
        let malformed = || {
            Error::invalid(format!(
                "`{specification}` is not of the form [file][@[-]first[:[last]]]{{,index}} with at \
                 most {count} indexes"
            ))
        };
        Self::refuse_command(specification)?;
        let mut parts = if specification == "." { "" } else { specification }.split(',');
        let place = parts.next().unwrap_or("");
        let (file, range) =
            place.split_once('@').map_or((place, None), |(f, range)| (f, Some(range)));
        if !file.is_empty() {
            *self =
                Self { text: self.text.take().filter(|_| self.file == file), ..Self::whole(file) };
        }
        if let Some(range) = range {
            self.complement = range.starts_with('-');
            let range = range.strip_prefix('-').unwrap_or(range);
            if !range.is_empty() {
                let (first, last) = range.split_once(':').unwrap_or((range, ""));
                self.first = first.parse().ok().filter(|&first| first > 0).ok_or_else(malformed)?;
                let bound =
                    || last.parse().ok().filter(|&last| last >= self.first).ok_or_else(malformed);
                self.last = (!last.is_empty()).then(bound).transpose()?;
            }
        }
        let mut next = |_| {
            self.position = match parts.next() {
                Some(index) => index.parse::<u32>().map_err(|_| malformed())? as usize,
                None => self.position + 1,
            };
            Ok(self.position)
        };
        let positions = (0..count).map(&mut next).collect::<Result<_>>()?;
        if parts.next().is_some() { Err(malformed()) } else { Ok(positions) }
    }

    /// Nothing that a log holds is ever executed.
    pub fn refuse_command(specification: &str) -> Result<()> {
        if !specification.starts_with('%') {
            return Ok(());
        }
        Err(Error::invalid(format!(
            "`{specification}` asks for a shell command to be run for its data, which mixwell never \
             does; save the command's output in a file and name that"
        )))
    }
}

fn load(file: &str) -> Result<Rc<str>> {
    let bytes = fs::read(file).map_err(Error::io("read", Path::new(file)))?;
    Ok(mixwell_data::decode(&bytes).into())
}

/// Splits at spaces, commas and semicolons. Nothing between two commas is an empty field.
fn split<'t>(line: &'t str, fields: &mut Vec<&'t str>) -> Result<(), String> {
    fields.clear();
    let (mut start, mut after_mark) = (0, true);
    // A comma in `1,5` could be a decimal mark if the line is divided by something else too.
    let (mut doubtful, mut otherwise_divided) = (None, false);
    for (at, byte) in line.bytes().chain([b' ']).enumerate() {
        let is_mark = byte == b',' || byte == b';';
        if !is_mark && !byte.is_ascii_whitespace() {
            continue;
        }
        let field = &line[start..at];
        if !field.is_empty() {
            otherwise_divided |=
                !fields.is_empty() && (!after_mark || line[..start].trim_end().ends_with(';'));
            let digit_follows = line.as_bytes().get(at + 1).is_some_and(u8::is_ascii_digit);
            if byte == b','
                && digit_follows
                && field.bytes().all(|b| b.is_ascii_digit() || b"+-\"".contains(&b))
            {
                doubtful.get_or_insert(start);
                otherwise_divided |= field.starts_with('"');
            }
            fields.push(field);
            after_mark = false;
        } else if is_mark && after_mark {
            fields.push("");
        }
        after_mark |= is_mark;
        start = at + 1;
    }
    match doubtful.filter(|_| otherwise_divided) {
        None => Ok(()),
        Some(start) => Err(format!(
            "`{}` could be one number or two; write decimals with a point, and divide the items \
             of a line in one way",
            line[start..].split([' ', '\t', ';']).next().unwrap_or("")
        )),
    }
}

/// The number at `position`, counted from 1. Position 0 stands for zero.
fn item(fields: &[&str], position: usize) -> Result<f64, String> {
    let Some(before) = position.checked_sub(1) else { return Ok(0.0) };
    let Some(field) = fields.get(before) else {
        return Err(format!("item {position} is needed, and the line has only {}", fields.len()));
    };
    if let Some(gap) = fields[..position].iter().position(|field| field.is_empty()) {
        return Err(format!("item {} is empty; a missing value is written `?`", gap + 1));
    }
    match field.trim_matches('"').parse::<f64>() {
        Ok(value) if value.is_finite() => Ok(value),
        _ if *field == "?" => Ok(f64::NAN),
        _ => {
            let shown = mixwell_text::excerpt(field);
            let is_heading = fields.iter().all(|field| field.parse::<f64>().is_err());
            let hint = if is_heading {
                "to skip a heading, name the first line of data, as in `FILE@2`"
            } else {
                "a missing value is written `?`"
            };
            Err(format!("item {position}, `{shown}`, is not a number; {hint}"))
        }
    }
}
