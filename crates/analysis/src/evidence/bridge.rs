//! The path from a Student distribution to the posterior, in the coordinates of one of its modes.

use mixwell_mcmc::auto::ModeDensity;
use mixwell_mcmc::{ChainRng, Fault, Host, LogDensity, Student, Tempering};

/// Draws the start of an annealing run. Most posteriors have exponential tails, and from a normal
/// start a rare run would carry a huge weight.
pub(super) struct Base;

impl Host for Base {
    fn draw_hottest(&mut self, z: &mut [f64], rng: &mut ChainRng) -> Result<(), Fault> {
        Student::near_normal(z.len()).draw(z, rng);
        Ok(())
    }
}

/// A density of `z` that is the [`Base`]'s at inverse temperature 0, and the target's at 1.
pub(super) struct Bridge<D> {
    pub target: ModeDensity<D>,
    base: Student,
    beta: f64,
    /// The last `z`, with the target's log density and gradient there. A change of temperature asks
    /// about the same point again.
    last: Vec<f64>,
    height: f64,
    slope: Vec<f64>,
}

impl<D: LogDensity> Bridge<D> {
    pub fn new(target: ModeDensity<D>) -> Self {
        let (base, unknown) = (Student::near_normal(target.dim()), vec![f64::NAN; target.dim()]);
        Self { target, base, beta: 1.0, last: unknown.clone(), height: f64::NAN, slope: unknown }
    }

    /// At inverse temperature 0 the target has no say, even where it has no density.
    fn blend(&self, base: f64, target: f64) -> f64 {
        if self.beta > 0.0 { base + self.beta * (target - base) } else { base }
    }

    /// Gives the log density, and the sum of the squares of `z`.
    fn visit(&mut self, z: &[f64]) -> (f64, f64) {
        if z != self.last {
            self.last.copy_from_slice(z);
            self.height = self.target.value_and_gradient(z, &mut self.slope);
        }
        let squares = z.iter().map(|z| z * z).sum();
        (self.blend(self.base.log_density(squares), self.height).max(f64::NEG_INFINITY), squares)
    }
}

impl<D: LogDensity> LogDensity for Bridge<D> {
    fn dim(&self) -> usize {
        self.last.len()
    }

    fn value_and_gradient(&mut self, z: &[f64], gradient: &mut [f64]) -> f64 {
        let (value, squares) = self.visit(z);
        let pull = self.base.slope(squares);
        for ((gradient, z), &slope) in gradient.iter_mut().zip(z).zip(&self.slope) {
            *gradient = self.blend(pull * z, slope);
        }
        value
    }

    fn value(&mut self, z: &[f64]) -> f64 {
        self.visit(z).0
    }

    fn tempering(&mut self) -> Option<&mut dyn Tempering> {
        Some(self)
    }
}

impl<D> Tempering for Bridge<D> {
    fn set_beta(&mut self, beta: f64) {
        self.beta = beta;
    }
}
