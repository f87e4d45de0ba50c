//! One margin of a smooth: functions of its inputs, the unpenalised ones first.

use std::ops::Range;

use mixwell_numerics::Dense;

use super::condensed;
use super::cubic::Cubic;
use super::request::{Kind, Wanted};
use super::thin_plate::ThinPlate;
use crate::design::basis::Spline;
use crate::design::frames::{
    complement, orthonormalising, orthonormalising_above, rows_of, stacked,
};

#[derive(Debug, Clone)]
pub(super) struct Margin {
    inputs: Range<usize>,
    pieces: Pieces,
    /// Each function, as a combination of the pieces. The first is constant, and the penalty of
    /// those after the null space is the sum of their squared coefficients.
    functions: Dense,
    null: usize,
}

/// What is quick to evaluate.
#[derive(Debug, Clone)]
enum Pieces {
    ThinPlate(ThinPlate),
    Cubic(Cubic),
    BSplines(Spline),
}

/// The coefficients `null`, and then some at right angles to them that have an identity penalty,
/// where the penalty of `b` is the squared length of `root · b`.
pub(super) fn whitened(null: Dense, root: &Dense) -> Dense {
    let free = complement(&null);
    stacked(null, &orthonormalising_above(0.0, &free.times(&root.transposed())).times(&free))
}

/// Eilers and Marx's P-spline, on knots that reach a little beyond the data as mgcv's do.
fn p_spline(distinct: &[f64], size: usize, degree: usize, differences: usize) -> (Pieces, Dense) {
    let (low, high) = (distinct[0], distinct[distinct.len() - 1]);
    let spare = 0.001 * (high - low);
    let mut root = Dense::from_fn(size, size, |i, j| f64::from(i == j));
    for _ in 0..differences {
        root = Dense::from_fn(root.height() - 1, size, |i, j| root.row(i + 1)[j] - root.row(i)[j]);
    }
    let power = |i: usize, j: usize| (2.0 * j as f64 / (size - 1) as f64 - 1.0).powi(i as i32);
    let spline = Spline::even(degree, size, low - spare, high + spare);
    (Pieces::BSplines(spline), whitened(Dense::from_fn(differences, size, power), &root))
}

impl Margin {
    pub fn new(wanted: &Wanted, inputs: &[&[f64]]) -> Option<Self> {
        let (pieces, functions) = match wanted.kind {
            Kind::ThinPlate { order } => {
                let (pieces, functions) =
                    ThinPlate::new(wanted, order, &inputs[wanted.inputs.clone()])?;
                (Pieces::ThinPlate(pieces), functions)
            }
            Kind::Cubic | Kind::Cyclic => {
                let (pieces, functions) = Cubic::new(wanted);
                (Pieces::Cubic(pieces), functions)
            }
            Kind::PSpline { degree, differences } => {
                p_spline(&wanted.distinct, wanted.size, degree, differences)
            }
        };
        Some(Self { inputs: wanted.inputs.clone(), pieces, functions, null: wanted.null() })
    }

    /// Makes the null space orthonormal over the rows, since its products with another margin's
    /// functions share a penalty.
    pub fn balance(&mut self, inputs: &[&[f64]]) {
        let rows = inputs[0].len();
        let null = rows_of(&self.functions, 0..self.null);
        let vectors = condensed(self.null, rows, |rows| null.times(&self.pieces_at(inputs, rows)));
        let mut units = orthonormalising(&vectors).times(&null);
        (0..self.null)
            .for_each(|it| units.row_mut(it).iter_mut().for_each(|x| *x *= (rows as f64).sqrt()));
        self.functions =
            stacked(units, &rows_of(&self.functions, self.null..self.functions.height()));
    }

    fn pieces_at(&self, inputs: &[&[f64]], rows: Range<usize>) -> Dense {
        let mut values = Dense::zeros(rows.len(), self.functions.width());
        let inputs = &inputs[self.inputs.clone()];
        for (place, row) in rows.enumerate() {
            let (out, x) = (values.row_mut(place), inputs[0][row]);
            match &self.pieces {
                Pieces::ThinPlate(plate) => plate.at(inputs.iter().map(|it| it[row]), out),
                Pieces::Cubic(cubic) => cubic.at(x, out),
                Pieces::BSplines(spline) => out.copy_from_slice(&spline.continued(x)),
            }
        }
        values.transposed()
    }

    /// The values of each function in some rows.
    pub fn at(&self, inputs: &[&[f64]], rows: Range<usize>) -> Dense {
        self.functions.times(&self.pieces_at(inputs, rows))
    }
}
