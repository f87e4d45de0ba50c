//! Densities whose moments are known, and a way to hold a chain's averages to them.

use mixwell_mcmc::{LogDensity, Sampler, Schedule, State, chain_rng};

/// A Gaussian in which each coordinate leans on the one before: `x[k] = LEAN x[k-1] + sd z[k]`.
pub struct Chained {
    pub dim: usize,
    pub sd: f64,
}

const LEAN: f64 = 0.3;

impl Chained {
    /// The independent standard normals `z`, if `sd` is one.
    pub fn innovation(x: &[f64], k: usize) -> f64 {
        if k == 0 { x[0] } else { x[k] - LEAN * x[k - 1] }
    }
}

impl LogDensity for Chained {
    fn dim(&self) -> usize {
        self.dim
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let (mut energy, mut next) = (0.0, 0.0);
        for k in (0..self.dim).rev() {
            let z = Self::innovation(x, k);
            let pull = z / (self.sd * self.sd);
            (gradient[k], next) = (LEAN * next - pull, pull);
            energy += 0.5 * z * pull;
        }
        -energy
    }

    fn value(&mut self, x: &[f64]) -> f64 {
        self.value_and_gradient(x, &mut [0.0; 64])
    }
}

/// Any density of one coordinate, from its logarithm and the derivative of that.
pub struct Curve(pub fn(f64) -> (f64, f64));

impl LogDensity for Curve {
    fn dim(&self) -> usize {
        1
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        let value;
        (value, gradient[0]) = self.0(x[0]);
        value
    }

    fn value(&mut self, x: &[f64]) -> f64 {
        self.0(x[0]).0
    }
}

/// 0.3 N(-2, 0.5²) + 0.7 N(2, 0.5²), without its constant.
pub const TWO_PEAKS: Curve = Curve(|x| {
    let [left, right] =
        [(0.3, -2.0), (0.7, 2.0)].map(|(w, m): (f64, f64)| w * (-2.0 * (x - m) * (x - m)).exp());
    ((left + right).ln(), -4.0 * (left * (x + 2.0) + right * (x - 2.0)) / (left + right))
});

pub fn names(dim: usize) -> Vec<String> {
    (0..dim).map(|k| if k == 0 { "a".into() } else { format!("b[{k}]") }).collect()
}

pub fn start(schedule: &str, position: &[f64]) -> (Sampler, State) {
    let schedule = Schedule::parse(schedule).unwrap_or_else(|error| panic!("{error}"));
    let sampler =
        Sampler::new(&schedule, &names(position.len())).unwrap_or_else(|error| panic!("{error}"));
    (sampler, State::new(position.to_vec(), chain_rng(7, position.len())))
}

/// A running mean whose standard error comes from the means of batches.
#[derive(Default, Clone)]
pub struct Average {
    batches: Vec<f64>,
    sum: f64,
    count: u32,
}

impl Average {
    const BATCH: u32 = 500;

    pub fn add(&mut self, value: f64) {
        (self.sum, self.count) = (self.sum + value, self.count + 1);
        if self.count == Self::BATCH {
            self.batches.push(self.sum / f64::from(Self::BATCH));
            (self.sum, self.count) = (0.0, 0);
        }
    }

    pub fn mean(&self) -> f64 {
        self.batches.iter().sum::<f64>() / self.batches.len() as f64
    }

    pub fn error(&self) -> f64 {
        let (mean, n) = (self.mean(), self.batches.len() as f64);
        let squares: f64 = self.batches.iter().map(|batch| (batch - mean).powi(2)).sum();
        if n < 30.0 { f64::INFINITY } else { (squares / (n * (n - 1.0))).sqrt() }
    }

    /// Whether the mean is within four standard errors of `truth`.
    pub fn agrees_with(&self, truth: f64) -> bool {
        self.error().is_finite() && (self.mean() - truth).abs() <= 4.0 * self.error()
    }

    #[track_caller]
    pub fn assert_is(&self, truth: f64, what: &str) {
        assert!(self.agrees_with(truth), "{what}: {} ± {}, not {truth}", self.mean(), self.error());
    }
}
