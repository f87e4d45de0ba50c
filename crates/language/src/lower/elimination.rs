//! One step in finding the [bounds](super::bounds) of parameters: what it gives, and what it leaves.

use foldhash::HashMap;
use mixwell_graph::{Expr, Thresholds};

/// The most inequalities that keeping one parameter's bounds apart may hand on to the others.
const MOST_PAIRS: usize = 1 << 20;

/// What comes of bounding one parameter in terms of the rest.
pub(super) struct Elimination<'g> {
    pub parameter: usize,
    pub thresholds: Vec<Thresholds<'g>>,
    /// The ends of its prior's support.
    pub ends: Vec<Thresholds<'g>>,
    /// The slacks that it does not enter.
    pub rest: Vec<Expr<'g>>,
    /// How many inequalities are lost, and so stay walls.
    pub unsolved: usize,
}

impl<'g> Elimination<'g> {
    /// Each set of lower bounds with each set of upper ones, unless both are the prior's.
    fn opposed(&self) -> impl Iterator<Item = (&Thresholds<'g>, &Thresholds<'g>)> {
        let all = || self.thresholds.iter().chain(&self.ends).enumerate();
        let pairs = all().flat_map(move |lower| all().map(move |upper| (lower, upper)));
        pairs.filter_map(|((i, lower), (j, upper))| {
            (!lower.is_upper && upper.is_upper && i.min(j) < self.thresholds.len())
                .then_some((lower, upper))
        })
    }

    /// How many lower and upper bounds meet on one element.
    pub fn pairs(&self) -> usize {
        let count = |(lower, upper): (&Thresholds, &Thresholds)| -> usize {
            let places = places_by_element(upper);
            lower.elements.iter().filter_map(|it| places.get(it)).map(Vec::len).sum()
        };
        self.opposed().map(count).sum()
    }

    /// How many bounds could take over from another as the other parameters move.
    pub fn kinks(&self) -> usize {
        let moving = self.thresholds.iter().filter(|it| it.at.constant().is_none());
        let mut all: Vec<_> =
            moving.flat_map(|it| it.elements.iter().map(|&at| (at, it.is_upper))).collect();
        all.sort_unstable();
        all.windows(2).filter(|pair| pair[0] == pair[1]).count()
    }

    /// The slacks that the other parameters must still keep.
    pub fn remaining(&self) -> Vec<Expr<'g>> {
        let room = |(lower, upper): (&Thresholds<'g>, &Thresholds<'g>)| {
            let places = places_by_element(upper);
            let (from, to): (Vec<u32>, Vec<u32>) = (lower.elements.iter().zip(0..))
                .flat_map(|(it, from)| {
                    places.get(it).into_iter().flatten().map(move |&to| (from, to))
                })
                .unzip();
            (!from.is_empty()).then(|| upper.at.rows(&to) - lower.at.rows(&from))
        };
        let affordable = if self.pairs() <= MOST_PAIRS { usize::MAX } else { 0 };
        self.opposed().take(affordable).filter_map(room).chain(self.rest.iter().copied()).collect()
    }

    /// Whether the bounds alone keep `len` elements increasing, in vectors of `size`.
    pub fn keeps_order(&self, size: usize, len: usize) -> bool {
        let [lower, upper] = self.sides().map(|side| {
            let fixed = side.and_then(|it| Some((it.at.constant()?.to_vec(), it.elements)));
            fixed.map_or_else(HashMap::default, |(at, elements)| {
                elements.into_iter().zip(at).collect()
            })
        });
        let is_above =
            |next: u32| upper.get(&(next - 1)).zip(lower.get(&next)).is_some_and(|(a, b)| a <= b);
        (0..len as u32).filter(|&it| !(it as usize).is_multiple_of(size)).all(is_above)
    }

    pub fn sides(&self) -> [Option<Thresholds<'g>>; 2] {
        [false, true].map(|is_upper| {
            let side = self.thresholds.iter().filter(|it| it.is_upper == is_upper);
            Thresholds::tightest(&side.collect::<Vec<_>>())
        })
    }
}

fn places_by_element(thresholds: &Thresholds) -> HashMap<u32, Vec<u32>> {
    let mut places: HashMap<u32, Vec<u32>> = HashMap::default();
    thresholds
        .elements
        .iter()
        .zip(0..)
        .for_each(|(&it, place)| places.entry(it).or_default().push(place));
    places
}
