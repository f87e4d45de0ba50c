//! The target as one of its modes makes it look, for integrating it a mode at a time.

use super::Modes;
use crate::LogDensity;
use crate::auto::geometry::{Phase, Workspace};
use crate::auto::kernels::{Component, log_share_of, responsibilities};

/// The whole target, with its whole mass, in coordinates where one mode is near a standard normal.
pub struct ModeDensity<D> {
    target: D,
    components: Vec<Component>,
    label: usize,
    work: Workspace,
    at: Phase,
}

impl<D: LogDensity> ModeDensity<D> {
    /// For the mode at this place among [`Modes::all`].
    pub fn new(target: D, modes: &Modes, label: usize) -> Self {
        let components = modes.all().iter().map(|mode| mode.component.clone()).collect();
        let (work, at) = (Workspace::new(target.dim()), Phase::zeros(target.dim()));
        Self { target, components, label, work, at }
    }

    /// The logarithm of the share of the density at `y` that belongs to this mode. At any state of the
    /// target, the shares of all its modes sum to one.
    pub fn log_share(&mut self, y: &[f64]) -> f64 {
        if self.components.len() == 1 || self.evaluate(y) == f64::NEG_INFINITY {
            return 0.0;
        }
        let own = (self.label, &self.at);
        log_share_of(
            self.label,
            &responsibilities(&self.components, own, &mut self.target, &mut self.work),
        )
    }

    fn evaluate(&mut self, y: &[f64]) -> f64 {
        self.at.y.copy_from_slice(y);
        let coordinates = &self.components[self.label].tuned.coordinates;
        let mut space = coordinates.view(&mut self.target, &mut self.work);
        space.evaluate(&mut self.at);
        space.log_density(&self.at)
    }
}

impl<D: LogDensity> LogDensity for ModeDensity<D> {
    fn dim(&self) -> usize {
        self.target.dim()
    }

    fn value_and_gradient(&mut self, y: &[f64], gradient: &mut [f64]) -> f64 {
        let log_density = self.evaluate(y);
        gradient.copy_from_slice(&self.at.gradient);
        log_density
    }
}
