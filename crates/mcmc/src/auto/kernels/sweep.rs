//! Metropolis moves of one element at a time, for a target that offers them cheaply.
//!
//! A shrinkage prior holds a coefficient either near zero or near its estimate, with little
//! probability between. A trajectory crosses that gap once in a hundred tries. These moves jump it,
//! and the elements that matter get hundreds of them for the price of part of a trajectory.

use rand::RngExt;
use rand_distr::StandardNormal;
use serde::{Deserialize, Serialize};

use crate::auto::geometry::{Phase, Whitened};
use crate::auto::policy::kernels::{SWEEP_EFFORT, SWEEP_EVEN_SHARE as EVEN_SHARE};
use crate::auto::policy::step_cost;
use crate::{Candidates, ChainRng, Elements, LogDensity};

/// The centre and scale of a Cauchy distribution.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Shape(f64, f64);

impl Shape {
    /// Up to a constant.
    fn density(self, x: f64) -> f64 {
        self.1 / (self.1 * self.1 + (x - self.0).powi(2))
    }
}

/// What warm-up has learnt about the elements. Half the proposals for one follow the coordinates of
/// all the elements, which is where it is when it is out of the model. Half follow its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sweep {
    /// The moves in a sweep.
    moves: usize,
    /// Where each element's share of the unit interval ends.
    bounds: Vec<f64>,
    /// A shape for each coordinate of an element.
    common: Vec<Shape>,
    /// The same for each element, from the draws in which it had influence.
    own: Vec<Vec<Shape>>,
}

impl Sweep {
    /// Fits proposals to draws whose trajectories took so many `gradients` each.
    pub fn fit(target: &mut dyn LogDensity, points: &[Vec<f64>], gradients: f64) -> Option<Self> {
        let budget = SWEEP_EFFORT * gradients * step_cost(target);
        let elements = target.elements()?;
        let influences: Vec<_> = points.iter().map(|x| elements.start(x)).collect();
        let (count, offsets) = (influences.first()?.len(), elements.offsets());
        let totals: Vec<f64> =
            (0..count).map(|j| influences.iter().map(|all| all[j]).sum()).collect();
        let total = Some(totals.iter().sum::<f64>()).filter(|total| total.is_normal())?;

        let bounds = totals.iter().scan(0.0, |end, own| {
            *end += EVEN_SHARE / count as f64 + (1.0 - EVEN_SHARE) * own / total;
            Some(*end)
        });

        let quartiles = |&offset: &usize| {
            let mut values: Vec<f64> =
                points.iter().flat_map(|x| &x[offset..][..count]).copied().collect();
            let [low, high] = [values.len() / 4, 3 * values.len() / 4]
                .map(|rank| *values.select_nth_unstable_by(rank, f64::total_cmp).1);
            Shape(0.5 * (low + high), 0.5 * (high - low))
        };
        let common: Vec<Shape> = offsets.iter().map(quartiles).collect();
        let moments = |j: usize, offset: usize, common: Shape| {
            let mean = |f: &dyn Fn(f64) -> f64| {
                let terms =
                    points.iter().zip(&influences).map(|(x, all)| all[j] * f(x[offset + j]));
                terms.sum::<f64>() / totals[j]
            };
            let centre = mean(&|x| x);
            let scale = 0.5 * mean(&|x| (x - centre).powi(2)).sqrt();
            if scale.is_normal() { Shape(centre, scale) } else { common }
        };
        let own =
            |j| offsets.iter().zip(&common).map(|(&at, &common)| moments(j, at, common)).collect();
        Some(Self {
            moves: (budget / elements.cost() as f64).ceil() as usize,
            bounds: bounds.collect(),
            own: (0..count).map(own).collect(),
            common,
        })
    }

    /// Moves `current` by a sweep.
    pub fn transition(&self, space: &mut Whitened, current: &mut Phase, rng: &mut ChainRng) {
        let mut x = space.position(&current.y).to_vec();
        let Some(elements) = space.target.elements() else { return };
        elements.start(&x);
        for done in (0..self.moves).step_by(Candidates::MOST) {
            self.offer(Candidates::MOST.min(self.moves - done), elements, &mut x, rng);
        }
        if let Some(moved) = space.enter(&x) {
            *current = moved;
        }
    }

    /// One batch of moves. No proposal depends on the state, so all can be made in advance.
    fn offer(&self, count: usize, elements: &mut dyn Elements, x: &mut [f64], rng: &mut ChainRng) {
        let (phase, offsets) = (rng.random::<f64>(), elements.offsets().to_vec());
        // Steps of the golden ratio give each element its share, with its turns far apart.
        let element = |slot: usize| {
            let position = (phase + slot as f64 * std::f64::consts::GOLDEN_RATIO).fract();
            self.bounds.partition_point(|&end| end < position).min(self.bounds.len() - 1)
        };
        let mut candidates = Candidates {
            elements: (0..count).map(element).collect(),
            coordinates: vec![[0.0; Candidates::MOST]; offsets.len()],
        };
        for (slot, &j) in candidates.elements.iter().enumerate() {
            let shapes = if rng.random() { &self.common } else { &self.own[j] };
            for (values, Shape(centre, scale)) in candidates.coordinates.iter_mut().zip(shapes) {
                // A ratio of normals is a Cauchy draw, and takes less time than a tangent.
                let [above, below]: [f64; 2] = [(); 2].map(|()| rng.sample(StandardNormal));
                values[slot] = centre + scale * above / below;
            }
        }
        elements.offer(&candidates, &mut |slot, gain| {
            let (j, new) = (candidates.elements[slot], |k: usize| candidates.coordinates[k][slot]);
            let odds = gain.exp() * self.density(j, |k| x[offsets[k] + j]) / self.density(j, new);
            let is_accepted = rng.random::<f64>() < odds;
            if is_accepted {
                offsets.iter().enumerate().for_each(|(k, offset)| x[offset + j] = new(k));
            }
            is_accepted
        });
    }

    /// The density with which element `j` is offered the given coordinates, up to a constant.
    fn density(&self, j: usize, coordinate: impl Fn(usize) -> f64) -> f64 {
        let under = |shapes: &[Shape]| -> f64 {
            shapes.iter().enumerate().map(|(k, shape)| shape.density(coordinate(k))).product()
        };
        under(&self.common) + under(&self.own[j])
    }
}
