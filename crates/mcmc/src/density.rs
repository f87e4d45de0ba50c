//! The seam between a model and a sampler.

use crate::{Batches, Centring, Elements, Hints, Meter, Tempering};

/// A log density on unconstrained space, up to a constant that never changes.
///
/// Both evaluations return minus infinity to reject a point, and never NaN. The first two methods
/// are all that a sampler needs. Those that return an `Option` each offer one further ability.
pub trait LogDensity {
    /// The number of coordinates.
    fn dim(&self) -> usize;

    /// Overwrites `gradient`, which means nothing if the point is rejected.
    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// The log density alone. Worth overriding, since it is all that Metropolis needs.
    fn value(&mut self, x: &[f64]) -> f64 {
        self.value_and_gradient(x, &mut vec![0.0; x.len()])
    }

    /// A gradient may be that of a smoother function than the log density. This is by how much that
    /// exceeded it at the last gradient's point.
    fn rounding(&self) -> f64 {
        0.0
    }

    /// Roughly how many multiplications a gradient is worth, for other work to be weighed against.
    fn cost(&self) -> usize {
        1000 * self.dim()
    }

    /// What it has spent, if its cost varies.
    fn meter(&mut self) -> Option<&mut dyn Meter> {
        None
    }

    /// Cheaper ways through large data.
    fn batches(&mut self) -> Option<&mut dyn Batches> {
        None
    }

    /// A choice of coordinates for the same distribution.
    fn centring(&mut self) -> Option<&mut dyn Centring> {
        None
    }

    /// The part of the density that can be moved an element at a time.
    fn elements(&mut self) -> Option<&mut dyn Elements> {
        None
    }

    /// Where modes may be.
    fn hints(&mut self) -> Option<&mut dyn Hints> {
        None
    }

    /// The density's own path of temperatures. Without one, tempering raises all of it to a power.
    fn tempering(&mut self) -> Option<&mut dyn Tempering> {
        None
    }
}
