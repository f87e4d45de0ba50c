//! A covariance for coefficients that is blind to how their columns are coded.

use mixwell_numerics::sum_of;

use super::frames::{Triangle, orthonormalising};
use super::points::{centroid, distinct_rows};

/// The row-major covariance of coefficients under which the columns' weighted sum has a variance
/// of 1, on average over the distinct rows: the inverse of their covariance (or, without `centre`,
/// of their second moments) over its rank. A column that earlier ones determine is independent, with
/// the inverse of its variance, or with 1 if it has none.
pub fn unit_covariance(columns: &[&[f64]], centre: bool) -> Vec<f64> {
    let (side, rows) = (columns.len(), distinct_rows(columns));
    let middles = if centre { centroid(columns, &rows) } else { vec![0.0; side] };
    let mut triangle = Triangle::new(side);
    for block in rows.chunks(triangle.block()) {
        triangle.absorb(block.len(), |column, row| columns[column][block[row]] - middles[column]);
    }
    let (vectors, count) = (triangle.vectors(), rows.len() as f64);
    let root = orthonormalising(&vectors);
    let is_free = |column: usize| root.row(column)[column] != 0.0;
    let rank = (0..side).filter(|&column| is_free(column)).count() as f64;
    let inverse = root.transposed().times(&root);
    let entry =
        |place: usize| match ((place / side).max(place % side), (place / side).min(place % side)) {
            (i, j) if i != j => inverse.row(i)[j] * count / rank.max(1.0),
            // Rounding must not cost the matrix its Cholesky factor.
            (i, _) if is_free(i) => inverse.row(i)[i] * count / rank * (1.0 + 1e-13),
            (i, _) => match sum_of(vectors.row(i), |x| x * x) {
                0.0 => 1.0,
                squares => count / squares,
            },
        };
    (0..side * side).map(entry).collect()
}
