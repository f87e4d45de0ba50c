//! Linear algebra on matrices that depend on the inputs. All are flat and row-major.

use std::f64::consts::TAU;

use crate::expr::Expr;
use crate::op::Op;
use crate::shared::Matrix;

/// A triangle of data up to this size is inverted once, since a product is quicker than a solve.
const INVERTED: usize = 64;

impl Expr<'_> {
    /// This `m` by `k` matrix times a `k` by `n` one.
    pub fn matmul(self, other: Self, m: usize, k: usize, n: usize) -> Self {
        assert_eq!((self.len(), other.len()), (m * k, k * n), "shapes of a product");
        self.graph().push(Op::MatMul { m, k, n }, &[self, other], m * n)
    }

    /// The transpose of this `rows` by `columns` matrix.
    pub fn transpose(self, rows: usize, columns: usize) -> Self {
        assert_eq!(self.len(), rows * columns, "shape of a transpose");
        let source = |i| (i % rows * columns + i / rows) as u32;
        self.gather(&(0..self.len()).map(source).collect::<Vec<_>>())
    }

    /// The lower Cholesky factor of this symmetric `n` by `n` matrix. It holds a NaN unless the
    /// matrix is positive definite.
    pub fn cholesky(self, n: usize) -> Self {
        assert_eq!(self.len(), n * n, "shape of a Cholesky factor");
        if n == 1 { self.sqrt() } else { self.graph().push(Op::Cholesky { n }, &[self], n * n) }
    }

    /// Solves `L X = B`, where `L` is the lower triangle of this `n` by `n` matrix and `B` has `n`
    /// rows.
    pub fn solve_lower(self, b: Self, n: usize) -> Self {
        self.solve(b, n, false)
    }

    /// The same with the transpose of `L`.
    pub fn solve_transposed(self, b: Self, n: usize) -> Self {
        self.solve(b, n, true)
    }

    pub(crate) fn solve(self, b: Self, n: usize, transposed: bool) -> Self {
        assert!(self.len() == n * n && b.len().is_multiple_of(n), "shapes of a solve");
        let graph = self.graph();
        if self.constant().is_some() && b.constant().is_none() && b.len() == n && n <= INVERTED {
            let column =
                |j| self.solve(graph.scalar(1.0).scatter(&[j], n), n, transposed).constant();
            let columns = (0..n as u32).map(column).collect::<Option<_>>();
            return graph.matvec(&Matrix::new(columns.expect("constants are folded")), b);
        }
        graph.push(Op::Solve { n, transposed }, &[self, b], b.len())
    }

    /// For each row of this matrix of `n` columns, its log density under the normal distribution
    /// with mean zero and the given covariance.
    pub fn gaussian_log_density(self, covariance: Self, n: usize) -> Self {
        let rows = self.len() / n;
        let factor = covariance.cholesky(n);

        let owners: Vec<u32> = (0..self.len()).map(|i| (i % rows) as u32).collect();
        let diagonal: Vec<u32> = (0..n).map(|i| (i * (n + 1)) as u32).collect();
        let normaliser = factor.gather(&diagonal).ln().sum() + 0.5 * n as f64 * TAU.ln();
        if rows > 1 {
            return -0.5
                * factor.solve_lower(self.transpose(rows, n), n).square().scatter(&owners, rows)
                - normaliser;
        }
        // The derivatives of one density are known, and take half the work of going back through the
        // factor. They are attached by a linear term whose value is taken off again.
        let inverse_factor =
            factor.solve_lower(self.graph().scalar(1.0).scatter(&diagonal, n * n), n);
        let precision = inverse_factor.transpose(n, n).matmul(inverse_factor, n, n, n);
        let standard = inverse_factor.matmul(self, n, n, 1);
        let weights = standard.matmul(inverse_factor, 1, n, n);
        let slopes = 0.5 * (weights.matmul(weights, n, 1, n) - precision);
        let linear = (covariance * slopes.detach()).sum() - (self * weights.detach()).sum();
        (-0.5 * standard.square().sum() - normaliser).detach() + (linear - linear.detach())
    }
}
