//! Thin plate regression splines: Wood (2003), "Thin plate regression splines".
//!
//! mgcv takes up to 2,000 rows as knots. Far fewer serve as well if they are spread evenly.

use mixwell_numerics::{Dense, sum_of, symmetric_eigenpairs};

use super::request::Wanted;
use crate::design::frames::{complement, rows_of, settled_eigenpairs};
use crate::design::moments::quantile;
use crate::design::points::{cells, centroid, distinct_rows};

#[derive(Debug, Clone)]
pub(super) struct ThinPlate {
    centre: Vec<f64>,
    /// What the centred inputs are divided by.
    unit: f64,
    knots: Vec<Vec<f64>>,
    order: usize,
    monomials: Vec<Vec<i32>>,
}

/// The powers of each monomial whose degree is below `order`, by degree and then by input.
pub(super) fn monomials(inputs: usize, order: usize) -> Vec<Vec<i32>> {
    let powers =
        |code: usize| (0..inputs as u32).map(|it| (code / order.pow(it) % order) as i32).collect();
    let mut all: Vec<Vec<i32>> = (0..order.pow(inputs as u32)).map(powers).collect();
    all.retain(|powers| powers.iter().sum::<i32>() < order as i32);
    all.sort_by_key(|powers| powers.iter().sum::<i32>());
    all
}

/// The distinct rows, or a fixed number of points that are spread as they are.
fn knots(wanted: &Wanted, inputs: &[&[f64]]) -> Vec<Vec<f64>> {
    let most = (2 * wanted.size).max(if inputs.len() == 1 { 50 } else { 100 });
    if inputs.len() == 1 {
        let count = most.min(wanted.distinct.len());
        return (0..count)
            .map(|it| vec![quantile(&wanted.distinct, it as f64 / (count - 1) as f64)])
            .collect();
    }
    let mut rows = distinct_rows(inputs);
    let count = most.min(rows.len());
    cells(inputs, &mut rows, count, 0)
}

impl ThinPlate {
    /// With each function's coefficients of the monomials, and then of the knots.
    pub fn new(wanted: &Wanted, order: usize, inputs: &[&[f64]]) -> Option<(Self, Dense)> {
        let points = knots(wanted, inputs);
        let centre = centroid(inputs, &(0..inputs[0].len()).collect::<Vec<_>>());
        let offsets = |point: &Vec<f64>| {
            Vec::from_iter(point.iter().zip(&centre).map(|(x, centre)| x - centre))
        };
        let mut knots: Vec<Vec<f64>> = points.iter().map(offsets).collect();
        let unit = knots.iter().flatten().fold(0.0, |most: f64, x| most.max(x.abs()));
        knots.iter_mut().flatten().for_each(|x| *x /= unit);
        let plate = Self { centre, unit, knots, order, monomials: monomials(inputs.len(), order) };

        let (null, count) = (plate.monomials.len(), points.len());
        let mut values = Dense::zeros(count, null + count);
        points
            .iter()
            .zip(0..)
            .for_each(|(it, row)| plate.at(it.iter().copied(), values.row_mut(row)));
        let values = values.transposed();
        let radial = rows_of(&values, null..null + count);
        let leading = rows_of(&settled_eigenpairs(&radial)?.1, 0..wanted.size);
        let mut constraints = rows_of(&values, 0..null).times(&leading.transposed());
        for row in 0..null {
            // On a grid, symmetry can meet a constraint already, which leaves only rounding of it.
            let squares = |of: &Dense| sum_of(of.row(row), |x| x * x);
            if squares(&constraints) < 1e-14 * squares(&values) {
                constraints.row_mut(row).fill(0.0);
            }
        }
        let free = complement(&constraints).times(&leading);

        // The symmetric inverse root of the penalty is the same for any choice of eigenvectors.
        let (sizes, axes) = symmetric_eigenpairs(&free.times(&radial).times(&free.transposed()))?;
        let weight = |axis: usize| sizes[axis].max(1e-14 * sizes[0].abs()).sqrt().recip();
        let weighted = Dense::from_fn(sizes.len(), sizes.len(), |i, j| axes.row(j)[i] * weight(j));
        let white = weighted.times(&axes).times(&free);
        let coefficient = |i: usize, j: usize| match (i.checked_sub(null), j.checked_sub(null)) {
            (Some(i), Some(j)) => white.row(i)[j],
            _ => f64::from(i == j),
        };
        Some((plate, Dense::from_fn(wanted.size, null + count, coefficient)))
    }

    /// Sets `out` to the monomials at a point, and then to the radial function of each knot.
    pub fn at(&self, point: impl Iterator<Item = f64>, out: &mut [f64]) {
        let point: Vec<f64> =
            point.zip(&self.centre).map(|(x, centre)| (x - centre) / self.unit).collect();
        let (polynomial, radial) = out.split_at_mut(self.monomials.len());
        for (out, powers) in polynomial.iter_mut().zip(&self.monomials) {
            *out = point.iter().zip(powers).map(|(x, &power)| x.powi(power)).product();
        }
        let (inputs, half) = (point.len(), self.order - point.len().div_ceil(2));
        let sign = if half.is_multiple_of(2) { -1.0 } else { 1.0 };
        // The logarithm is in the data's own units, as in mgcv, since those affect the truncation.
        let shift = 2.0 * self.unit.ln();
        for (out, knot) in radial.iter_mut().zip(&self.knots) {
            let square: f64 = point.iter().zip(knot).map(|(a, b)| (a - b) * (a - b)).sum();
            let rest = match inputs % 2 {
                _ if square == 0.0 => 0.0,
                0 => square.ln() + shift,
                _ => square.sqrt(),
            };
            *out = (0..half).fold(sign * rest, |product, _| product * square);
        }
    }
}
