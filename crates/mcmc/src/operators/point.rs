//! A position with whatever is known of its energy, and the density that supplies the rest.

use serde::{Deserialize, Serialize};

use crate::LogDensity;

/// A density at the chain's current inverse temperature.
pub(super) struct Landscape<'d> {
    density: &'d mut dyn LogDensity,
    beta: f64,
    /// What the density's values are multiplied by: `beta`, unless it tempers itself.
    power: f64,
}

impl<'d> Landscape<'d> {
    pub fn new(density: &'d mut dyn LogDensity) -> Self {
        Self { density, beta: 1.0, power: 1.0 }
    }

    pub fn set_beta(&mut self, beta: f64) {
        if beta != self.beta {
            self.beta = beta;
            self.power =
                self.density.tempering().map(|own| own.set_beta(beta)).map_or(beta, |()| 1.0);
        }
    }

    #[inline]
    pub fn energy(&mut self, x: &[f64]) -> f64 {
        let log_density = self.density.value(x);
        if log_density.is_finite() { -self.power * log_density } else { f64::INFINITY }
    }

    /// The force is minus the energy's gradient, and zero where there is no density.
    #[inline]
    pub fn energy_and_force(&mut self, x: &[f64], force: &mut [f64]) -> f64 {
        let log_density = self.density.value_and_gradient(x, force);
        if !log_density.is_finite() {
            force.fill(0.0);
            return f64::INFINITY;
        }
        if self.power != 1.0 {
            force.iter_mut().for_each(|f| *f *= self.power);
        }
        -self.power * log_density
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
enum Known {
    #[default]
    Nothing,
    Energy,
    EnergyAndForce,
}

/// A position whose energy and force are worked out when asked for, and forgotten when it moves.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Point {
    position: Vec<f64>,
    force: Vec<f64>,
    energy: f64,
    known: Known,
}

impl Point {
    pub fn new(position: Vec<f64>) -> Self {
        Self { force: vec![0.0; position.len()], position, energy: 0.0, known: Known::Nothing }
    }

    #[inline]
    pub fn position(&self) -> &[f64] {
        &self.position
    }

    #[inline]
    pub fn position_mut(&mut self) -> &mut [f64] {
        self.known = Known::Nothing;
        &mut self.position
    }

    #[inline]
    pub fn energy(&mut self, landscape: &mut Landscape) -> f64 {
        if self.known == Known::Nothing {
            let energy = landscape.energy(&self.position);
            self.set_energy(energy);
        }
        self.energy
    }

    #[inline]
    pub fn force(&mut self, landscape: &mut Landscape) -> &[f64] {
        if self.known != Known::EnergyAndForce {
            self.energy = landscape.energy_and_force(&self.position, &mut self.force);
            self.known = Known::EnergyAndForce;
        }
        &self.force
    }

    /// The force here, with the position to be moved by it.
    #[inline]
    pub fn force_then_move(&mut self, landscape: &mut Landscape) -> (&[f64], &mut [f64]) {
        self.force(landscape);
        self.known = Known::Nothing;
        (&self.force, &mut self.position)
    }

    /// The energy that the point would have with one coordinate changed.
    #[inline]
    pub fn energy_with(&mut self, landscape: &mut Landscape, k: usize, value: f64) -> f64 {
        let kept = std::mem::replace(&mut self.position[k], value);
        let energy = landscape.energy(&self.position);
        self.position[k] = kept;
        energy
    }

    /// Changes one coordinate to a value whose energy has just been found.
    #[inline]
    pub fn move_to(&mut self, k: usize, value: f64, energy: f64) {
        self.position[k] = value;
        self.set_energy(energy);
    }

    /// Records the energy of this position, as found at a new temperature.
    #[inline]
    pub fn set_energy(&mut self, energy: f64) {
        (self.energy, self.known) = (energy, Known::Energy);
    }

    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.position.copy_from_slice(&other.position);
        if other.known == Known::EnergyAndForce {
            self.force.copy_from_slice(&other.force);
        }
        (self.energy, self.known) = (other.energy, other.known);
    }
}

/// A point with its momentum, which is empty until an operator needs one.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Phase {
    pub point: Point,
    pub momentum: Vec<f64>,
}

impl Phase {
    pub fn new(position: Vec<f64>) -> Self {
        Self { point: Point::new(position), momentum: Vec::new() }
    }

    pub fn kinetic_energy(&self) -> f64 {
        self.momentum.iter().fold(0.0, |sum, p| sum + p * p) / 2.0
    }

    /// Potential plus kinetic energy; infinite, never NaN, if a trajectory has blown up.
    pub fn total_energy(&mut self, landscape: &mut Landscape) -> f64 {
        (self.point.energy(landscape) + self.kinetic_energy()).min(f64::INFINITY)
    }

    pub fn scale_momentum(&mut self, factor: f64) {
        self.momentum.iter_mut().for_each(|p| *p *= factor);
    }

    #[inline]
    pub fn copy_from(&mut self, other: &Self) {
        self.point.copy_from(&other.point);
        self.momentum.clone_from(&other.momentum);
    }
}
