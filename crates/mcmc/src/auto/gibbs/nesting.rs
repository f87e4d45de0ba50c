//! Shifts between nested groupings: what a school's effect gains, each of its classes' loses.
//!
//! No fitted value changes, so only the two priors have a say, and under them each shift is normal.
//! Turns alone are slow in these directions wherever the classes' data are strong.

use rand::RngExt;
use rand_distr::StandardNormal;

use super::grouping::Levels;
use super::priors::{log_density, precision, squares};
use crate::ChainRng;

/// An effect of a grouping, and one of a finer grouping that has the same coefficients.
pub(super) struct Nesting {
    /// The finer grouping.
    pub child: usize,
    /// Which of a level's effects they are: the parent's, and then the child's.
    effects: [usize; 2],
    /// The parent of each of the child's levels, unless that has no rows.
    parents: Vec<Option<u32>>,
}

/// What the shifts leave as it is, which is all that a move of the scales may know of the effects.
pub(super) struct Families<'a> {
    nesting: &'a Nesting,
    sizes: [usize; 2],
    /// For each parent: its own effects, the mean of its children's, and their number.
    rows: Vec<f64>,
    /// The children's sums of products about those means.
    within: Vec<f64>,
}

impl Nesting {
    /// All that there are between `parent` and the grouping at `child`.
    pub fn all(parent: &Levels, groupings: &[Levels], child: usize) -> Vec<Self> {
        let own = &groupings[child];
        let pair = |effects @ [a, b]: [usize; 2]| {
            (parent.count() <= own.count() && parent.columns[a] == own.columns[b]).then_some(())?;
            let mut parents = vec![None; own.count()];
            for row in (0..own.of_row.len()).filter(|&row| own.columns[b][row] != 0.0) {
                let level = parent.of_row[row];
                (*parents[own.of_row[row] as usize].get_or_insert(level) == level).then_some(())?;
            }
            Some(Self { child, effects, parents })
        };
        let pairs =
            (0..parent.columns.len()).flat_map(|a| (0..own.columns.len()).map(move |b| [a, b]));
        pairs.filter_map(pair).collect()
    }

    /// `values` and `sizes` are the parent's and the child's.
    pub fn families(&self, values: [&[f64]; 2], sizes: [usize; 2]) -> Families<'_> {
        let width = sizes[0] + sizes[1] + 1;
        let mut rows = vec![0.0; values[0].len() / sizes[0] * width];
        for (row, own) in rows.chunks_mut(width).zip(values[0].chunks(sizes[0])) {
            row[..sizes[0]].copy_from_slice(own);
        }
        let children = || self.parents.iter().zip(values[1].chunks(sizes[1]));
        let place = |parent: u32| parent as usize * width + sizes[0];
        for (parent, own) in children().filter_map(|(parent, own)| Some(((*parent)?, own))) {
            let sums = rows[place(parent)..].iter_mut();
            sums.zip(own.iter().chain(&[1.0])).for_each(|(sum, x)| *sum += x);
        }
        for row in rows.chunks_mut(width) {
            let count = row[width - 1].max(1.0);
            row[sizes[0]..width - 1].iter_mut().for_each(|sum| *sum /= count);
        }
        let mut within = vec![0.0; sizes[1] * sizes[1]];
        for (parent, own) in children() {
            let gap = |k: usize| own[k] - parent.map_or(0.0, |at| rows[place(at) + k]);
            for (a, sums) in within.chunks_mut(sizes[1]).enumerate() {
                sums.iter_mut().enumerate().for_each(|(b, sum)| *sum += gap(a) * gap(b));
            }
        }
        Families { nesting: self, sizes, rows, within }
    }
}

/// A prior for a level's effects, as one of them given the rest and then the rest alone.
struct Conditional {
    precision: f64,
    /// Their dot product with the effects is the one less its conditional mean.
    weights: Vec<f64>,
    /// The precision matrix of the rest, with zeros for the one.
    rest: Vec<f64>,
}

impl Conditional {
    fn new(factor: &[f64], size: usize, one: usize) -> Self {
        let whole = precision(factor, size).0;
        let (row, precision) = (&whole[one * size..][..size], whole[one * (size + 1)]);
        let weights: Vec<f64> = row.iter().map(|x| x / precision).collect();
        let rest = |at: usize| match (at / size, at % size) {
            (a, b) if a == one || b == one => 0.0,
            (a, b) => whole[at] - row[a] * weights[b],
        };
        Self { precision, rest: (0..size * size).map(rest).collect(), weights }
    }

    fn gap(&self, effects: &[f64]) -> f64 {
        self.weights.iter().zip(effects).map(|(weight, x)| weight * x).sum()
    }
}

impl Families<'_> {
    fn priors(&self, factors: [&[f64]; 2]) -> [Conditional; 2] {
        [0, 1].map(|k| Conditional::new(factors[k], self.sizes[k], self.nesting.effects[k]))
    }

    /// Each parent's effects, its children's mean, and their number.
    fn each(&self) -> impl Iterator<Item = (&[f64], &[f64], f64)> {
        let [own, mean] = self.sizes;
        self.rows
            .chunks(own + mean + 1)
            .map(move |row| (&row[..own], &row[own..][..mean], row[own + mean]))
    }

    /// The two groupings' log prior, with the shifts integrated out.
    pub fn log_marginal(&self, factors: [&[f64]; 2]) -> f64 {
        let [parent, child] = self.priors(factors);
        let deviance = |(own, mean, count): (&[f64], &[f64], f64)| {
            let (pooled, gap) = (count * child.precision, parent.gap(own) + child.gap(mean));
            let total = parent.precision + pooled;
            let rest = squares(&parent.rest, own) + count * squares(&child.rest, mean);
            rest + gap * gap * (pooled / total * parent.precision) + total.ln()
        };
        let counts = [self.each().count(), self.nesting.parents.len()].map(|count| count as f64);
        log_density(factors[0], counts[0], &[]) + log_density(factors[1], counts[1], &self.within)
            - 0.5 * self.each().map(deviance).sum::<f64>()
    }

    /// Draws the shifts, and makes them.
    pub fn shift(
        &self,
        factors: [&[f64]; 2],
        [parents, children]: [&mut [f64]; 2],
        rng: &mut ChainRng,
    ) {
        let ([parent, child], [a, b]) = (self.priors(factors), self.nesting.effects);
        let draw = |(own, mean, count): (&[f64], &[f64], f64)| {
            let (pooled, error) = (count * child.precision, rng.sample::<f64, _>(StandardNormal));
            let total = parent.precision + pooled;
            (pooled * child.gap(mean) - parent.precision * parent.gap(own)) / total
                + error / total.sqrt()
        };
        let shifts: Vec<f64> = self.each().map(draw).collect();
        parents.chunks_mut(self.sizes[0]).zip(&shifts).for_each(|(own, shift)| own[a] += shift);
        for (own, parent) in children.chunks_mut(self.sizes[1]).zip(&self.nesting.parents) {
            own[b] -= parent.map_or(0.0, |at| shifts[at as usize]);
        }
    }
}
