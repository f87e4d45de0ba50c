//! `gp(…)`: the Hilbert-space basis of an approximate Gaussian process, as brms builds it.
//!
//! See Riutort-Mayol et al. (2023), "Practical Hilbert space approximate Bayesian Gaussian processes".

use std::f64::consts::PI;

use mixwell_system::Shared;

use super::points::{Tree, centroid, distinct_rows};
use super::{Expression, Node, Training, numbers_of, require_room, slices};
use crate::error::{ModelError, Result};

/// The most columns in a basis.
const WIDEST: usize = 5_000;

/// Products of one sine wave in each input. The first input's changes fastest.
#[derive(Debug, Clone)]
pub(super) struct Process {
    /// How many waves each input has.
    waves: usize,
    centre: Vec<f64>,
    /// What the inputs are divided by.
    unit: f64,
    /// How far each scaled input's waves reach from the centre.
    boundaries: Vec<f64>,
}

/// The least positive and the largest distance between fitted rows, in the units of `inputs`.
pub fn gp_distances(inputs: &[&Node], training: &Training) -> Result<[f64; 2]> {
    let first = inputs.first().ok_or_else(|| ModelError::new("`gp` needs a column"))?;
    let values = numbers_of(&Training::of(training.kept).expressions(inputs)?, training.kept)?;
    let columns = slices(&values);
    let mut rows = distinct_rows(&columns);
    let tree = Tree::new(&columns, &mut rows);
    Ok([usable(tree.least(), first)?, usable(tree.largest(), first)?])
}

fn usable(distance: f64, place: &Node) -> Result<f64> {
    match distance.is_normal() {
        true => Ok(distance),
        false => Err(place.error("a Gaussian process needs rows at a distance from one another")),
    }
}

impl Process {
    pub fn read(call: &Node, training: &Training) -> Result<(Vec<Expression>, Self)> {
        let training = &Training::of(training.kept);
        let (inputs, [k, c, scale]) = call.variadic(["k", "c", "scale"])?;
        let k = k.ok_or_else(|| {
            call.error("`gp` needs `k`, its number of waves in each column")
                .help("for an exact process, use `gp_exp_quad_cov`")
        })?;
        let waves = training.count(k, WIDEST)?;
        require_room(call, waves.saturating_pow(inputs.len() as u32), WIDEST, training)?;
        let factors = c.map_or(Ok([1.25].into()), |c| training.vector(c))?;
        if ![1, inputs.len()].contains(&factors.len())
            || factors.iter().any(|c| *c <= 0.0 || c.is_infinite())
        {
            return Err(call.error("`c` must be a positive number, or one for each column"));
        }
        let sources = training.expressions(&inputs)?;
        let values = numbers_of(&sources, training.kept)?;
        let columns = slices(&values);
        let mut rows = distinct_rows(&columns);
        let centre = centroid(&columns, &rows);
        let unit = match scale.map_or(Ok(true), Node::truth)? {
            true => usable(Tree::new(&columns, &mut rows).largest(), call)?,
            false => 1.0,
        };
        // brms takes one range of all the inputs together.
        let scaled = || {
            columns
                .iter()
                .zip(&centre)
                .flat_map(|(it, centre)| it.iter().map(move |x| (x - centre) / unit))
        };
        let range = (scaled().fold(0.0, f64::max) - scaled().fold(0.0, f64::min)).max(1.0);
        let boundaries = factors.iter().cycle().take(inputs.len()).map(|c| c * range).collect();
        Ok((sources, Self { waves, centre, unit, boundaries }))
    }

    pub fn width(&self) -> usize {
        self.waves.pow(self.centre.len() as u32)
    }

    /// Which wave of an input a column has, from 0.
    fn wave(&self, column: usize, input: usize) -> usize {
        column / self.waves.pow(input as u32) % self.waves
    }

    fn frequency(&self, wave: usize, input: usize) -> f64 {
        (wave + 1) as f64 * PI / (2.0 * self.boundaries[input])
    }

    /// For each column, its angular frequency in each scaled input.
    pub fn frequencies(&self) -> Vec<f64> {
        let own = |column| {
            (0..self.centre.len()).map(move |input| self.frequency(self.wave(column, input), input))
        };
        (0..self.width()).flat_map(own).collect()
    }

    pub fn columns(&self, inputs: &[&[f64]]) -> Vec<Shared<f64>> {
        let wave = |wave: usize, input: usize| -> Shared<f64> {
            let (frequency, boundary) = (self.frequency(wave, input), self.boundaries[input]);
            let phase = |x: &f64| frequency * ((x - self.centre[input]) / self.unit + boundary);
            inputs[input].iter().map(|x| phase(x).sin() / boundary.sqrt()).collect()
        };
        let waves = |input| (0..self.waves).map(|own| wave(own, input)).collect::<Vec<_>>();
        let times =
            |a: &Shared<f64>, b: &Shared<f64>| a.iter().zip(b.iter()).map(|(a, b)| a * b).collect();
        (1..inputs.len()).fold(waves(0), |earlier, input| {
            waves(input)
                .iter()
                .flat_map(|own| earlier.iter().map(move |it| times(it, own)))
                .collect()
        })
    }
}
