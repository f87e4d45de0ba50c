//! mgcv's penalised smooths, `s(…, bs = )` and `t2(…)`, in mixed-model form.
//!
//! See Wood (2017), *Generalized Additive Models*, chapter 5. Each margin has a basis with an identity
//! penalty on all but its null space. The smooth's columns are combinations of their products.

mod cubic;
mod margin;
mod request;
#[cfg(test)]
mod tests;
mod thin_plate;

use std::ops::Range;

use mixwell_numerics::{Dense, sum_of};
use mixwell_system::Shared;

use super::frames::{Triangle, orthonormalising, settled_eigenpairs, stacked};
use super::{Expression, Node, Training, slices};
use crate::error::Result;
use margin::Margin;
use request::Request;

/// How many rows are evaluated at once.
const BLOCK: usize = 512;

#[derive(Debug, Clone)]
pub(super) struct Smooth {
    margins: Vec<Margin>,
    /// Each column, as a combination of the margins' products.
    columns: Dense,
}

/// The widths of the parts of `design(call)`: its unpenalised columns, of which there may be none,
/// and then a block for each penalty.
pub fn smooth_blocks(call: &Node, training: &Training) -> Result<Vec<usize>> {
    let request = Request::read(call, training)?;
    let request = request.ok_or_else(|| call.error("expected `s(…, bs = …)` or `t2(…)`"))?;
    let mut widths: Vec<usize> = request.blocks().iter().map(Vec::len).collect();
    widths[0] -= 1;
    Ok(widths)
}

fn stretches(rows: usize, len: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(len).map(move |start| start..rows.min(start + len))
}

/// Short vectors with the inner products, over all the rows, of `count` functions.
fn condensed(count: usize, rows: usize, functions: impl Fn(Range<usize>) -> Dense) -> Dense {
    let mut triangle = Triangle::new(count);
    for rows in stretches(rows, triangle.block()) {
        let values = functions(rows);
        triangle.absorb(values.width(), |function, row| values.row(function)[row]);
    }
    triangle.vectors()
}

/// Each product of one function from each margin. The last margin's changes fastest.
fn products(margins: &[Margin], inputs: &[&[f64]], rows: Range<usize>) -> Dense {
    let times = |a: Dense, b: Dense| {
        let cell = |i: usize, row: usize| a.row(i / b.height())[row] * b.row(i % b.height())[row];
        Dense::from_fn(a.height() * b.height(), rows.len(), cell)
    };
    let all = margins.iter().map(|margin| margin.at(inputs, rows.clone()));
    all.reduce(times).expect("a smooth has a margin")
}

impl Smooth {
    /// If `call` names a penalised smooth: its inputs, and its basis for the fitted rows.
    pub fn read(call: &Node, training: &Training) -> Result<Option<(Vec<Expression>, Self)>> {
        let Some(request) = Request::read(call, training)? else { return Ok(None) };
        let smooth = Self::new(&request).ok_or_else(|| {
            call.error(format!("the values of `{call}` are too extreme for its basis"))
                .help("rescale or transform them")
        })?;
        Ok(Some((request.sources, smooth)))
    }

    fn new(request: &Request) -> Option<Self> {
        let (inputs, blocks) = (slices(&request.values), request.blocks());
        let (rows, width) = (inputs[0].len(), blocks.iter().map(Vec::len).sum());
        let margins = request.margins.iter().map(|wanted| Margin::new(wanted, &inputs));
        let mut margins = margins.collect::<Option<Vec<_>>>()?;
        if margins.len() > 1 {
            margins.iter_mut().for_each(|margin| margin.balance(&inputs));
        }
        let vectors = condensed(width, rows, |rows| products(&margins, &inputs, rows));
        let picking =
            |block: &[usize]| Dense::from_fn(block.len(), width, |i, j| f64::from(block[i] == j));
        // What is left of some combinations after least squares on others.
        let residuals = |mut own: Dense, others: Dense| {
            let units = orthonormalising(&others.times(&vectors)).times(&others);
            let fitted =
                own.times(&vectors).times(&units.times(&vectors).transposed()).times(&units);
            for row in 0..own.height() {
                own.row_mut(row).iter_mut().zip(fitted.row(row)).for_each(|(own, it)| *own -= it);
            }
            own
        };
        // Scales combinations together, so that their squares sum to `total` over the rows.
        let scaled = |mut own: Dense, total: usize| {
            let values = own.times(&vectors);
            let squares: f64 = (0..own.height()).map(|it| sum_of(values.row(it), |x| x * x)).sum();
            let factor = if squares > 1e-24 { (total as f64 / squares).sqrt() } else { 0.0 };
            (0..own.height())
                .for_each(|row| own.row_mut(row).iter_mut().for_each(|x| *x *= factor));
            own
        };
        let mut columns = Dense::zeros(0, width);
        for &free in &blocks[0][1..] {
            let centred = residuals(picking(&[free]), picking(&blocks[0][..1]));
            columns = stacked(columns, &scaled(centred, rows - 1));
        }
        for block in &blocks[1..] {
            let own = scaled(residuals(picking(block), picking(&blocks[0])), rows);
            let values = own.times(&vectors);
            let (_, rotation) = settled_eigenpairs(&values.times(&values.transposed()))?;
            columns = stacked(columns, &rotation.times(&own));
        }
        Some(Self { margins, columns })
    }

    pub fn width(&self) -> usize {
        self.columns.height()
    }

    pub fn columns(&self, inputs: &[&[f64]]) -> Vec<Shared<f64>> {
        let rows = inputs[0].len();
        let mut columns: Vec<Vec<f64>> =
            (0..self.width()).map(|_| Vec::with_capacity(rows)).collect();
        for rows in stretches(rows, BLOCK) {
            let values = self.columns.times(&products(&self.margins, inputs, rows));
            columns
                .iter_mut()
                .zip(0..)
                .for_each(|(column, place)| column.extend(values.row(place)));
        }
        columns.into_iter().map(Shared::from).collect()
    }
}
