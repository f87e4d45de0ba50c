//! A linear model as sums of products, which are all that a sweep needs of its rows.

use std::ops::Range;

use mixwell_numerics::Dense;

use super::crossing::Crossing;
use super::grouping::{Grouping, Levels};
use super::nesting::Nesting;
use super::priors::SharedPrior;
use crate::auto::policy::gibbs as policy;

/// What the scales decide.
pub trait Scales {
    /// The *spreads* at these unconstrained scales: their log prior, then the noise, and then the lower
    /// Cholesky factors of the effects' priors.
    fn spreads(&mut self, scales: &[f64]) -> &[f64];

    /// What that costs, in the units of [`LogDensity::cost`](crate::LogDensity::cost).
    fn cost(&self) -> usize;
}

pub(super) const LOG_PRIOR: usize = 0;
pub(super) const NOISE: usize = 1;

/// `y ~ normal(A u, noise)`, with any weights taken into `y` and `A`. A *point* has the scales and then
/// the effects. Vectors over the effects are as long as a point.
pub struct Regression {
    /// How many scales there are.
    pub scales: usize,
    /// The number of rows, each counted by the power of its likelihood.
    pub rows: f64,
    /// `y'y`.
    pub squares: f64,
    /// `A'y`.
    pub projections: Vec<f64>,
    /// The place in a point of each shared effect.
    pub shared: Vec<usize>,
    /// The column of `A'A` for each of those.
    pub columns: Vec<Vec<f64>>,
    /// Their priors.
    pub priors: Vec<SharedPrior>,
    /// All other effects.
    pub groupings: Vec<Levels>,
}

/// A [`Regression`] that is ready for sweeps.
pub struct LinearModel {
    pub(super) dim: usize,
    pub(super) scales: usize,
    pub(super) rows: f64,
    pub(super) shared: Vec<usize>,
    /// `X'X` for the shared effects, with `y` as a last column of `X`.
    pub(super) gram: Dense,
    pub(super) priors: Vec<SharedPrior>,
    /// Whether each of those depends on no scale.
    pub(super) is_fixed: Vec<bool>,
    pub(super) groupings: Vec<Grouping>,
    /// Whether each scale spreads a grouping and other effects too, so that no turn can move it far.
    pub(super) is_common: Vec<bool>,
    /// One for each grouping, or else one for the shared effects alone.
    pub(super) turns: Vec<Turn>,
    /// Sets of scales that are guessed at together. A scale may be in several.
    pub(super) blocks: Vec<Vec<usize>>,
    /// The blocks that move in the second step of every turn.
    pub(super) second: Range<usize>,
    /// Of a sweep.
    pub(super) cost: usize,
}

/// A part of a sweep.
pub(super) struct Turn {
    pub grouping: Option<usize>,
    /// With each other grouping.
    pub crossings: Vec<(usize, Crossing)>,
    /// With the groupings that are nested in it, and the blocks that move with each one's shifts.
    pub nestings: Vec<(Nesting, Range<usize>)>,
    /// The blocks that move in its first step.
    pub moved: Range<usize>,
}

impl LinearModel {
    /// The most shared effects that it may have.
    pub const MOST_SHARED: usize = policy::MOST_SHARED;

    /// There is none if it would take too much memory.
    pub fn new(regression: Regression, scales: &mut dyn Scales) -> Option<Self> {
        let Regression {
            rows,
            squares,
            projections,
            shared,
            columns,
            mut priors,
            groupings: levels,
            ..
        } = regression;
        let sizes: usize = levels.iter().map(|own| own.columns.len()).sum();
        let crossed =
            |own: &Levels| own.of_row.len() * own.columns.len() * (sizes - own.columns.len());
        (levels.iter().map(crossed).sum::<usize>() <= policy::ROOM).then_some(())?;
        let grouping = |own| Grouping::new(own, &projections, &columns, policy::ROOM);
        let groupings: Vec<_> = levels.iter().map(grouping).collect::<Option<_>>()?;
        let p = shared.len();
        let gram = Dense::from_fn(p + 1, p + 1, |i, j| match (i.min(j), i.max(j)) {
            (i, j) if j < p => columns[j][shared[i]],
            (i, _) if i < p => projections[shared[i]],
            _ => squares,
        });

        // What each scale changes at one point is only a guide: a sweep is exact wherever it is wrong.
        let mut point: Vec<f64> =
            (0..regression.scales).map(|i| 0.3 + 0.1 * (i as f64).sin()).collect();
        let before = scales.spreads(&point).to_vec();
        priors.iter_mut().for_each(|own| own.expect(&before));
        let mut changes: Vec<Vec<bool>> = Vec::new();
        for i in 0..point.len() {
            let kept = std::mem::replace(&mut point[i], -0.2);
            changes.push(scales.spreads(&point).iter().zip(&before).map(|(a, b)| a != b).collect());
            point[i] = kept;
        }
        let sets = |i: usize, spreads: &Range<usize>| changes[i][spreads.clone()].contains(&true);
        let is_first = |i: usize, own: &Grouping| changes[i][NOISE] || sets(i, &own.factor);
        let all = || 0..changes.len();
        let mut blocks = Vec::new();
        let mut add_blocks = |is_moved: &dyn Fn(&usize) -> bool, size: usize| {
            let first = blocks.len();
            blocks.extend(Vec::from_iter(all().filter(is_moved)).chunks(size).map(<[_]>::to_vec));
            first..blocks.len()
        };
        let is_second = |&i: &usize| !groupings.iter().any(|own| is_first(i, own));
        let second = add_blocks(&is_second, policy::together(p));
        let turn = |g: usize| {
            let others = (0..levels.len()).filter(|&h| h != g);
            let nestings = others.clone().flat_map(|h| Nesting::all(&levels[g], &levels, h));
            let with_scales = |nesting: Nesting| {
                let is_moved = |&i: &usize| {
                    !changes[i][NOISE]
                        && [g, nesting.child].iter().any(|&h| sets(i, &groupings[h].factor))
                };
                let moved = add_blocks(&is_moved, policy::LARGEST_BLOCK);
                (nesting, moved)
            };
            Turn {
                grouping: Some(g),
                nestings: nestings.map(with_scales).collect(),
                crossings: others.map(|h| (h, Crossing::new(&levels[g], &levels[h]))).collect(),
                moved: add_blocks(&|&i| is_first(i, &groupings[g]), policy::LARGEST_BLOCK),
            }
        };
        let mut turns: Vec<_> = (0..levels.len()).map(turn).collect();
        if turns.is_empty() {
            let (crossings, nestings) = Default::default();
            turns.push(Turn { grouping: None, crossings, nestings, moved: 0..0 });
        }
        let cost = |turn: &Turn| {
            let own = turn.grouping.map(|g| &groupings[g]);
            let work = policy::Work {
                shared: p,
                effects: own.map_or(0, |own| own.places.len()),
                size: own.map_or(0, |own| own.size),
                slots: own.map_or(0, Grouping::slots),
                crossed: turn.crossings.iter().map(|(_, own)| own.entries()).sum(),
                moved: [&turn.moved, &second].map(|own| blocks[own.clone()].concat().len()),
                spreads: scales.cost(),
            };
            work.cost() * (1 + turn.nestings.len())
        };
        let uses = |i: usize| {
            let is_in_shared = priors.iter().any(|own| sets(i, &own.factor));
            groupings.iter().filter(|own| sets(i, &own.factor)).count() + usize::from(is_in_shared)
        };
        Some(Self {
            dim: projections.len(),
            scales: regression.scales,
            is_fixed: priors.iter().map(|own| !all().any(|i| sets(i, &own.factor))).collect(),
            is_common: all().map(|i| uses(i) > 1).collect(),
            cost: turns.iter().map(cost).sum(),
            rows,
            shared,
            gram,
            priors,
            groupings,
            turns,
            blocks,
            second,
        })
    }
}
