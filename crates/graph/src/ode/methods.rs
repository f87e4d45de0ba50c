//! The Runge–Kutta pairs (Hairer and Wanner, Solving ODEs II, IV.2 and IV.6).

use mixwell_numerics::Pack;

/// The last stage is the step's end.
pub(super) struct Method {
    /// Each stage's time, and its weights on the stages before.
    pub times: Pack,
    pub weights: &'static [&'static [f64]],
    /// The weight of a stage on itself.
    pub diagonal: f64,
    /// The weights that estimate the error, and the power of the step by which that grows.
    pub error: &'static [f64],
    pub order: i64,
}

/// Dormand and Prince's.
#[rustfmt::skip]
pub(super) const EXPLICIT: Method = Method {
    times: Pack([0.0, 0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0, 1.0]),
    weights: &[
        &[],
        &[0.2],
        &[3.0 / 40.0, 9.0 / 40.0],
        &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
        &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
        &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
        &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
    ],
    diagonal: 0.0,
    error: &[71.0 / 57600.0, 0.0, -71.0 / 16695.0, 71.0 / 1920.0, -17253.0 / 339200.0, 22.0 / 525.0, -0.025],
    order: 5,
};

/// It is L-stable.
#[rustfmt::skip]
pub(super) const IMPLICIT: Method = Method {
    times: Pack([0.25, 0.75, 0.55, 0.5, 1.0, 1.0, 1.0, 1.0]),
    weights: &[
        &[],
        &[0.5],
        &[0.34, -0.04],
        &[371.0 / 1360.0, -137.0 / 2720.0, 15.0 / 544.0],
        &[25.0 / 24.0, -49.0 / 48.0, 125.0 / 16.0, -85.0 / 12.0],
    ],
    diagonal: 0.25,
    error: &[-3.0 / 16.0, -27.0 / 32.0, 25.0 / 32.0, 0.0, 0.25],
    order: 4,
};

impl Method {
    pub const fn last(&self) -> usize {
        self.weights.len() - 1
    }

    /// The factor on a step that would bring its `error` a little under 1. The root is taken on the
    /// number's bits, which is right to a twentieth and holds up no next step.
    #[inline(always)]
    pub fn growth(&self, error: f64) -> f64 {
        let one = 1f64.to_bits() as i64;
        let root = f64::from_bits((one - (error.to_bits() as i64 - one) / self.order) as u64);
        if error.is_nan() { 0.2 } else { (0.86 * root).clamp(0.2, 5.0) }
    }
}

/// `start` plus `step` times a weighted sum of the stages' `slopes`.
#[inline(always)]
pub(super) fn advanced(start: f64, step: f64, weights: &[f64], slopes: &Pack) -> f64 {
    let mut sum = start;
    for (weight, slope) in weights.iter().zip(&slopes.0) {
        sum += step * weight * slope;
    }
    sum
}

/// Solves by Gauss and Jordan's elimination with pivoting, for rows of `width` numbers.
#[inline(always)]
pub(super) fn eliminate(matrix: &mut [f64], rows: &mut [f64], width: usize) {
    // The smallest systems are the commonest, and their loops vanish once the size is a constant.
    match rows.len() / width {
        1 => eliminate_in(1, matrix, rows, width),
        2 => eliminate_in(2, matrix, rows, width),
        3 => eliminate_in(3, matrix, rows, width),
        count => eliminate_in(count, matrix, rows, width),
    }
}

#[inline(always)]
fn eliminate_in(count: usize, matrix: &mut [f64], rows: &mut [f64], width: usize) {
    let (matrix, rows) = (&mut matrix[..count * count], &mut rows[..count * width]);
    for k in 0..count {
        let size = |i: usize| matrix[i * count + k].abs();
        let pivot = (k + 1..count).fold(k, |best, i| if size(i) > size(best) { i } else { best });
        if pivot != k {
            for (all, len) in [(&mut *matrix, count), (&mut *rows, width)] {
                let (upper, lower) = all.split_at_mut(pivot * len);
                upper[k * len..][..len].swap_with_slice(&mut lower[..len]);
            }
        }
        let scale = 1.0 / matrix[k * count + k];
        scale_row(matrix, count, k, scale);
        scale_row(rows, width, k, scale);
        for i in 0..count {
            let factor = matrix[i * count + k];
            if i != k && factor != 0.0 {
                subtract_row(matrix, count, [i, k], factor);
                subtract_row(rows, width, [i, k], factor);
            }
        }
    }
}

#[inline(always)]
fn scale_row(all: &mut [f64], len: usize, row: usize, factor: f64) {
    for entry in &mut all[row * len..][..len] {
        *entry *= factor;
    }
}

#[inline(always)]
fn subtract_row(all: &mut [f64], len: usize, rows: [usize; 2], factor: f64) {
    let ranges = [rows[0] * len..rows[0] * len + len, rows[1] * len..rows[1] * len + len];
    let [to, from] = all.get_disjoint_mut(ranges).expect("the rows differ");
    for (to, from) in to.iter_mut().zip(from) {
        *to -= factor * *from;
    }
}
