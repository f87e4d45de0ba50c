//! The path from a simple distribution with the posterior's mean and shape, to the posterior itself.

use std::f64::consts::PI;

use mixwell_graph::Graph;
use mixwell_mcmc::{ChainRng, Fault, Host, LogDensity};
use mixwell_numerics::special::ln_gamma;
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};

/// Past this many coordinates, correlations cost more to estimate and apply than they save.
const MAX_DENSE: usize = 300;

/// The map from `z` to `mean + L z`, under which `z` has mean zero and unit covariance.
pub(super) struct Whitening {
    mean: Vec<f64>,
    /// Each column of `L` from its diagonal down, or that element alone.
    columns: Vec<Vec<f64>>,
}

impl Whitening {
    /// The draws that it takes to fit one in `dim` coordinates.
    pub fn draws_for(dim: usize) -> usize {
        if dim <= MAX_DENSE { (30 * dim).max(1_000) } else { 2_000 }
    }

    pub fn fit(draws: &[Vec<f64>]) -> Self {
        let (dim, count) = (draws[0].len(), draws.len() as f64);
        let mean: Vec<f64> =
            (0..dim).map(|k| draws.iter().map(|x| x[k]).sum::<f64>() / count).collect();
        let reach = |k: usize| if dim <= MAX_DENSE { dim - k } else { 1 };
        let mut covariance: Vec<Vec<f64>> = (0..dim).map(|k| vec![0.0; reach(k)]).collect();
        for x in draws {
            let offset: Vec<f64> = x.iter().zip(&mean).map(|(x, mean)| x - mean).collect();
            for (k, column) in covariance.iter_mut().enumerate() {
                let weight = offset[k] / count;
                column.iter_mut().zip(&offset[k..]).for_each(|(sum, other)| *sum += weight * other);
            }
        }
        let diagonal = || covariance.iter().map(|column| vec![column[0].sqrt()]).collect();
        let dense = (dim <= MAX_DENSE).then(|| cholesky(&covariance)).flatten();
        Self { mean, columns: dense.unwrap_or_else(diagonal) }
    }
}

/// The factor of a matrix, both given by the columns of their lower triangles, if it has one.
fn cholesky(columns: &[Vec<f64>]) -> Option<Vec<Vec<f64>>> {
    let dim = columns.len();
    let element = |at: usize| columns[(at / dim).min(at % dim)][(at / dim).abs_diff(at % dim)];
    let graph = Graph::new();
    let factor =
        graph.data((0..dim * dim).map(element).collect::<Vec<_>>()).cholesky(dim).constant()?;
    let column = |k: usize| (k..dim).map(|row| factor[row * dim + k]).collect();
    (0..dim).all(|k| factor[k * dim + k] > 0.0).then(|| (0..dim).map(column).collect())
}

/// The multivariate Student distribution that annealing starts from.
///
/// Most posteriors have exponential tails in these coordinates, and from a Gaussian start a rare run
/// would carry a huge weight. The degrees of freedom grow with the dimension, so that the spread of
/// the distance from the centre stays close to a Gaussian's.
#[derive(Clone, Copy)]
pub(super) struct Student {
    dim: f64,
    freedom: f64,
    log_constant: f64,
}

impl Student {
    pub fn new(dim: usize) -> Self {
        let (dim, freedom) = (dim as f64, dim as f64 + 5.0);
        let gammas = ln_gamma((freedom + dim) / 2.0) - ln_gamma(freedom / 2.0);
        Self { dim, freedom, log_constant: gammas - dim / 2.0 * (freedom * PI).ln() }
    }

    /// The log density, and the multiple of `z` that is its gradient.
    fn at(&self, z: &[f64]) -> (f64, f64) {
        let (squares, power) = (z.iter().map(|z| z * z).sum::<f64>(), self.freedom + self.dim);
        let value = self.log_constant - power / 2.0 * (squares / self.freedom).ln_1p();
        (value, -power / (self.freedom + squares))
    }
}

impl Host for Student {
    fn draw_hottest(&mut self, z: &mut [f64], rng: &mut ChainRng) -> Result<(), Fault> {
        let squares = ChiSquared::new(self.freedom).map_err(|fault| Fault(fault.to_string()))?;
        let scale = (self.freedom / rng.sample(squares)).sqrt();
        z.fill_with(|| scale * rng.sample::<f64, _>(StandardNormal));
        Ok(())
    }
}

/// A density of `z` that is [`Student`] at inverse temperature 0, and the target's at 1.
pub(super) struct Bridge<'g, D> {
    target: D,
    whitening: &'g Whitening,
    base: Student,
    log_volume: f64,
    beta: f64,
    /// The last `z`, with the target's log density and gradient there. A change of temperature asks
    /// about the same point again.
    last: Vec<f64>,
    height: f64,
    slope: Vec<f64>,
    x: Vec<f64>,
    x_slope: Vec<f64>,
}

impl<'g, D: LogDensity> Bridge<'g, D> {
    pub fn new(target: D, whitening: &'g Whitening) -> Self {
        let [last, slope, x, x_slope] = [(); 4].map(|()| vec![f64::NAN; target.dim()]);
        let log_volume = whitening.columns.iter().map(|column| column[0].ln()).sum();
        let base = Student::new(target.dim());
        Self {
            target,
            whitening,
            base,
            log_volume,
            beta: 1.0,
            last,
            height: f64::NAN,
            slope,
            x,
            x_slope,
        }
    }

    /// At inverse temperature 0 the target has no say, even where it has no density.
    fn blend(&self, base: f64, target: f64) -> f64 {
        if self.beta > 0.0 { base + self.beta * (target - base) } else { base }
    }

    fn visit(&mut self, z: &[f64]) {
        if z == self.last {
            return;
        }
        self.last.copy_from_slice(z);
        self.x.copy_from_slice(&self.whitening.mean);
        for (k, column) in self.whitening.columns.iter().enumerate() {
            self.x[k..].iter_mut().zip(column).for_each(|(x, l)| *x += l * z[k]);
        }
        self.height = self.target.value_and_gradient(&self.x, &mut self.x_slope) + self.log_volume;
        for (k, column) in self.whitening.columns.iter().enumerate() {
            self.slope[k] = column.iter().zip(&self.x_slope[k..]).map(|(l, slope)| l * slope).sum();
        }
    }
}

impl<D: LogDensity> LogDensity for Bridge<'_, D> {
    fn dim(&self) -> usize {
        self.last.len()
    }

    fn value_and_gradient(&mut self, z: &[f64], gradient: &mut [f64]) -> f64 {
        self.visit(z);
        let (value, pull) = self.base.at(z);
        for ((gradient, z), &slope) in gradient.iter_mut().zip(z).zip(&self.slope) {
            *gradient = self.blend(pull * z, slope);
        }
        self.blend(value, self.height).max(f64::NEG_INFINITY)
    }

    fn value(&mut self, z: &[f64]) -> f64 {
        self.visit(z);
        self.blend(self.base.at(z).0, self.height).max(f64::NEG_INFINITY)
    }

    fn temper(&mut self, beta: f64) -> bool {
        self.beta = beta;
        true
    }
}
