//! The no-U-turn sampler (Hoffman and Gelman 2014), with the multinomial choice of the next state
//! (Betancourt 2017) and the extra checks between neighbouring subtrees of Stan's pull request 2800.

use rand::RngExt;

use super::Tally;
use crate::auto::DrawStats;
use crate::auto::geometry::{Integrator, Metric, Outcome, Phase, Whitened, Workspace, has_turned};
use crate::auto::policy::kernels::{DIVERGENCE, MAX_DEPTH};
use crate::{ChainRng, LogDensity};

/// A stretch of trajectory. Its states are places in the pool.
#[derive(Clone, Copy)]
struct Tree {
    /// The ends, in the order that they were made.
    near: usize,
    far: usize,
    chosen: usize,
    /// The total probability of its states, relative to the starting state's.
    weight: f64,
}

/// The states of a trajectory that are still needed. Trees refer to them, so none is ever copied.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    states: Vec<Phase>,
    free: Vec<usize>,
}

impl Pool {
    fn take(&mut self, dim: usize) -> usize {
        self.free.pop().unwrap_or_else(|| {
            self.states.push(Phase::zeros(dim));
            self.states.len() - 1
        })
    }

    /// Replaces `current` by the next state of the chain.
    pub fn transition(
        &mut self,
        space: &mut Whitened,
        by: Integrator,
        current: &mut Phase,
        rng: &mut ChainRng,
    ) -> DrawStats {
        current.refresh(rng);
        let (tally, rounding) = (Tally::new(current.energy), current.rounding);
        self.free.clear();
        self.free.extend((0..self.states.len()).rev());
        let start = self.take(current.y.len());
        std::mem::swap(current, &mut self.states[start]);

        let mut builder = Builder { pool: self, space, rng, by, forwards: true, tally, rounding };
        let (mut tree, mut depth) =
            (Tree { near: start, far: start, chosen: start, weight: 1.0 }, 0);
        while depth < MAX_DEPTH {
            if builder.rng.random() {
                builder.forwards = !builder.forwards;
                (tree.near, tree.far) = (tree.far, tree.near);
            }
            let Some(extension) = builder.build(tree.far, depth) else { break };
            depth += 1;
            // Favouring the new half moves the chain further, and is still exact.
            let has_turned;
            (tree, has_turned) = builder.join(tree, extension, tree.weight);
            if has_turned {
                break;
            }
        }
        let tally = builder.tally;
        std::mem::swap(current, &mut self.states[tree.chosen]);
        tally.stats(current, by, depth, space.evaluations)
    }
}

struct Builder<'a, 'b> {
    pool: &'a mut Pool,
    space: &'a mut Whitened<'b>,
    rng: &'a mut ChainRng,
    by: Integrator,
    forwards: bool,
    tally: Tally,
    /// At the start.
    rounding: f64,
}

impl Builder<'_, '_> {
    /// The `2^depth` states beyond `from`, unless they turn back or cannot be reached.
    fn build(&mut self, from: usize, depth: u32) -> Option<Tree> {
        if depth == 0 {
            return self.leaf(from);
        }
        let first = self.build(from, depth - 1)?;
        let second = self.build(first.far, depth - 1)?;
        let (tree, has_turned) = self.join(first, second, first.weight + second.weight);
        (!has_turned).then_some(tree)
    }

    fn leaf(&mut self, from: usize) -> Option<Tree> {
        let to = self.pool.take(self.space.metric.dim());
        let [old, new] =
            self.pool.states.get_disjoint_mut([from, to]).expect("a free state is not in use");
        let mut outcome = self.space.advance(self.by.towards(self.forwards), old, new);
        if new.energy - self.tally.start > DIVERGENCE {
            outcome = Outcome::Diverged;
        }
        let weight = self.tally.add(outcome, new.energy, new.rounding - self.rounding)?;
        Some(Tree { near: to, far: to, chosen: to, weight })
    }

    /// Joins two neighbours, taking the second's choice with probability `second.weight / against`.
    /// Also says whether the result has turned back.
    fn join(&mut self, first: Tree, second: Tree, against: f64) -> (Tree, bool) {
        let states = &self.pool.states;
        let turned = |a: usize, b: usize| match self.forwards {
            true => has_turned(&states[a], &states[b]),
            false => has_turned(&states[b], &states[a]),
        };
        let has_turned = turned(first.near, second.far)
            || first.near != first.far
                && (turned(first.near, second.near) || turned(first.far, second.far));

        let takes_second = self.rng.random::<f64>() * against < second.weight;
        let (chosen, dropped) = if takes_second {
            (second.chosen, first.chosen)
        } else {
            (first.chosen, second.chosen)
        };
        let seen = [first.near, second.far, chosen, first.far, second.near, dropped];
        self.pool.free.extend((3..6).filter(|&i| !seen[..i].contains(&seen[i])).map(|i| seen[i]));
        (
            Tree {
                near: first.near,
                far: second.far,
                chosen,
                weight: first.weight + second.weight,
            },
            has_turned,
        )
    }
}

/// NUTS as the textbooks have it, with leapfrog steps of a given size in the target's own coordinates.
#[derive(Clone, Debug)]
pub struct Nuts {
    metric: Metric,
    work: Workspace,
    pool: Pool,
    state: Phase,
}

impl Nuts {
    /// A sampler whose step in each coordinate is in proportion to its `scale`.
    pub fn new(scale: &[f64]) -> Self {
        let dim = scale.len();
        let metric = Metric::diagonal(&vec![0.0; dim], scale);
        Self { metric, work: Workspace::new(dim), pool: Pool::default(), state: Phase::zeros(dim) }
    }

    /// Moves `x` by one trajectory. A point with no density stays where it is, as a divergence.
    pub fn transition(
        &mut self,
        target: &mut dyn LogDensity,
        x: &mut [f64],
        step: f64,
        rng: &mut ChainRng,
    ) -> DrawStats {
        self.metric.centre.copy_from_slice(x);
        self.state.y.fill(0.0);
        let mut space = Whitened::new(target, &self.metric, &mut self.work);
        let by = Integrator::leapfrog(step);
        if !space.evaluate(&mut self.state) {
            return DrawStats { divergent: true, ..Tally::new(0.0).stats(&self.state, by, 0, 0) };
        }
        space.evaluations = 0;
        let stats = self.pool.transition(&mut space, by, &mut self.state, rng);
        x.copy_from_slice(space.position(&self.state.y));
        stats
    }
}
