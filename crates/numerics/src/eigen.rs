//! Eigenvectors of a symmetric operator that is known only by its products, and singular vectors.

use nalgebra::{DMatrix, SymmetricEigen};

use crate::{Dense, Isa, Padded};

/// Approximate eigenvalues and orthonormal eigenvectors (the rows of the matrix), from `steps`
/// products with the operator, or none if a product is not finite.
///
/// This is Rayleigh-Ritz on a Krylov space. It is exact when `steps` is the dimension, and before
/// that finds the ends of the spectrum first. The operator may be noisy. `fresh` fills a vector with
/// random numbers, to start the space and to restart it if it closes early.
pub fn extreme_eigenpairs(
    dim: usize,
    steps: usize,
    mut operator: impl FnMut(&Padded, &mut Padded),
    mut fresh: impl FnMut(&mut [f64]),
) -> Option<(Vec<f64>, Dense)> {
    let (isa, steps) = (Isa::chosen(), steps.min(dim));
    let (mut basis, mut projected) = (Dense::zeros(steps, dim), Dense::zeros(steps, steps));
    let (mut next, mut image) = (Padded::zeros(dim), Padded::zeros(dim));
    let (mut known, mut weights) = (Padded::zeros(dim), vec![0.0; steps]);
    let mut images = Vec::with_capacity(steps);
    for step in 0..steps {
        next.copy_from_slice(&image);
        // Once is not enough to make a vector orthogonal when most of it cancels.
        let mut passes = 0;
        while passes < 2 {
            let before = length(&next);
            basis.dots(isa, next.packs(), &mut weights[..step]);
            basis.combine(isa, &weights[..step], known.packs_mut());
            next.add_scaled(-1.0, &known);
            let after = length(&next);
            if after > 1e-8 * before {
                next.iter_mut().for_each(|x| *x /= after);
                passes += 1;
            } else {
                fresh(&mut next);
                passes = 0;
            }
        }
        basis.row_mut(step).copy_from_slice(&next);
        operator(&next, &mut image);
        length(&image).is_finite().then_some(())?;
        images.push(image.clone());
    }
    images
        .iter()
        .enumerate()
        .for_each(|(i, image)| basis.dots(isa, image.packs(), projected.row_mut(i)));
    let symmetric =
        DMatrix::from_fn(steps, steps, |i, j| 0.5 * (projected.row(i)[j] + projected.row(j)[i]));
    let eigen = SymmetricEigen::try_new(symmetric, 1e-12, 100 * steps + 1)?;
    let rotation = Dense::from_fn(steps, steps, |i, j| eigen.eigenvectors[(j, i)]);
    Some((eigen.eigenvalues.iter().copied().collect(), rotation.times(&basis)))
}

/// All the eigenvalues and eigenvectors (the rows of the matrix) of a symmetric matrix, the largest
/// in magnitude first, or none if an entry is not finite.
pub fn symmetric_eigenpairs(matrix: &Dense) -> Option<(Vec<f64>, Dense)> {
    let side = matrix.height();
    let matrix = DMatrix::from_fn(side, side, |i, j| matrix.row(i)[j]);
    matrix.iter().all(|entry| entry.is_finite()).then_some(())?;
    let SymmetricEigen { eigenvalues, eigenvectors } =
        SymmetricEigen::try_new(matrix, f64::EPSILON, 100 * side + 1)?;
    let mut order: Vec<usize> = (0..side).collect();
    order.sort_by(|&a, &b| eigenvalues[b].abs().total_cmp(&eigenvalues[a].abs()));
    let vectors = Dense::from_fn(side, side, |i, j| eigenvectors[(j, order[i])]);
    Some((order.iter().map(|&place| eigenvalues[place]).collect(), vectors))
}

/// The left singular vectors (as rows), the singular values and the right ones, but for those whose
/// value is under a ten-thousandth of the largest. It suits a matrix that is no taller than wide.
pub fn singular_vectors(matrix: &Dense) -> Option<(Dense, Vec<f64>, Dense)> {
    let (height, gram) = (matrix.height(), matrix.times(&matrix.transposed()));
    let gram = DMatrix::from_fn(height, height, |i, j| gram.row(i)[j]);
    gram.iter().all(|entry| entry.is_finite()).then_some(())?;
    let eigen = SymmetricEigen::try_new(gram, f64::EPSILON, 100 * height + 1)?;
    // The right vectors of smaller ones would not be orthogonal to working accuracy.
    let kept: Vec<usize> =
        (0..height).filter(|&k| eigen.eigenvalues[k] > 1e-8 * eigen.eigenvalues.max()).collect();
    let left = Dense::from_fn(kept.len(), height, |k, i| eigen.eigenvectors[(i, kept[k])]);
    let mut right = left.times(matrix);
    let normalise = |k: usize| {
        let value = length(&right.row(k).into());
        right.row_mut(k).iter_mut().for_each(|entry| *entry /= value);
        value
    };
    let values = (0..kept.len()).map(normalise).collect();
    Some((left, values, right))
}

fn length(v: &Padded) -> f64 {
    v.dot(v).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The second difference with fixed ends has eigenvalues `2 - 2 cos(k π / (n + 1))`.
    #[test]
    fn finds_the_spectrum_of_the_second_difference() {
        let n = 21;
        let difference = |v: &Padded, out: &mut Padded| {
            let at = |i: usize| v.get(i).unwrap_or(&0.0);
            (0..n).for_each(|i| out[i] = 2.0 * v[i] - at(i.wrapping_sub(1)) - at(i + 1));
        };
        // The first start is symmetric, so its space closes half way.
        let mut starts = 0.0;
        let fresh = |v: &mut [f64]| {
            v.iter_mut().zip(0..).for_each(|(x, i)| *x = (starts * f64::from(i * i)).cos());
            starts += 1.0;
        };
        let (mut values, _) = extreme_eigenpairs(n, n, difference, fresh).unwrap();
        values.sort_by(f64::total_cmp);
        for (value, k) in values.into_iter().zip(1..) {
            assert!(
                (value - 2.0 + 2.0 * (f64::from(k) * std::f64::consts::PI / 22.0).cos()).abs()
                    < 1e-10
            );
        }
    }
}
