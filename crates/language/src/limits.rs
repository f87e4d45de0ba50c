//! How large a model may be. Each limit is checked before the memory is asked for.

use crate::error::{ModelError, Result};
use crate::program::{DimId, Program, Term};

/// Bytes of model text.
pub(crate) const TEXT: usize = 1_000_000;
/// Brackets, calls and signs inside one another.
pub(crate) const NESTING: usize = 64;
/// Functions that a model defines, and arguments of each.
pub(crate) const FUNCTIONS: usize = 256;
/// How many rows back a lag may look.
pub(crate) const LAG: usize = 1_000;
/// Elements of one value that has no `row`: a covariance of 2,048 rows just fits.
pub(crate) const ELEMENTS: usize = 2_048 * 2_048;
/// Elements in each row of a value that has `row`.
const WIDTH: usize = 100_000;
const CELLS: usize = 1_000_000_000;
const LABELS: usize = 1_000_000;
const VARIABLES: usize = 2_000_000;
/// Operations that look at other rows, on top of one another. Lowering recurses on these.
const HOPS: usize = 32;
/// Steps of a program, and pieces of the calls that are written out.
pub(crate) const TERMS: usize = 500_000;

fn within(count: usize, limit: usize, what: &str) -> Result<()> {
    match count <= limit {
        true => Ok(()),
        false => {
            Err(ModelError::new(format!("this makes more than {limit} {what}, which is the limit")))
        }
    }
}

/// A sum over so many combinations of discrete values, each with so many terms.
pub(crate) fn cases(count: usize, terms: usize) -> Result<()> {
    within(count, 10_000, "combinations of discrete values to sum over")?;
    within(count.saturating_mul(terms), 100_000_000, "terms in a sum over discrete values")
}

pub(crate) fn states(count: usize) -> Result<()> {
    within(count, 200, "states")
}

pub(crate) fn horizon(count: usize) -> Result<()> {
    within(count, 2_000, "responses to draw one after another")
}

pub(crate) fn steps(count: usize) -> Result<()> {
    within(count, 1_000_000, "steps of the solver")
}

pub(crate) fn square(side: usize) -> Result<()> {
    within(side.saturating_mul(side), ELEMENTS, "elements")
}

pub(crate) fn dimension(len: usize) -> Result<()> {
    within(len, LABELS, "labels along one dimension")
}

/// What a model has taken so far.
#[derive(Default)]
pub(crate) struct Budget {
    elements: usize,
    width: usize,
    labels: usize,
    variables: usize,
}

fn add(total: &mut usize, more: usize) -> usize {
    *total = total.saturating_add(more);
    *total
}

impl Budget {
    pub fn term(&mut self, program: &Program, term: &Term) -> Result<()> {
        within(program.terms.len() + 1, TERMS, "steps")?;
        within(term.hops, HOPS, "lags or sums on top of one another")?;
        let (dims, rows) = (&term.shape.dims, program.rows.len);
        let size = program.size(dims);
        let width = match dims.iter().filter(|&&dim| dim == DimId::ROWS).count() {
            _ if term.shape.row => size,
            1 => size / rows,
            _ => {
                within(size, ELEMENTS, "elements")?;
                return within(add(&mut self.elements, size), 16 * ELEMENTS, "elements in all");
            }
        };
        within(width, WIDTH, "elements in each row")?;
        within(width.saturating_mul(rows), CELLS, "cells")?;
        within(add(&mut self.width, width), 10 * WIDTH, "elements in each row, in all")
    }

    pub fn labels(&mut self, more: usize) -> Result<()> {
        dimension(more)?;
        within(add(&mut self.labels, more), 4 * LABELS, "labels in all")
    }

    pub fn variables(&mut self, more: usize) -> Result<()> {
        within(add(&mut self.variables, more), VARIABLES, "numbers in a draw")
    }
}
