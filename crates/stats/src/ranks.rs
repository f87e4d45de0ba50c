//! One sort of a variable's draws, from which come its quantiles and both kinds of normal score.

use std::hint::select_unpredictable;

use crate::{lanes, normal};

/// Bits sorted in each of the two passes of the radix sort.
const DIGIT: u32 = 11;
const BUCKETS: usize = 1 << DIGIT;

/// Draws in increasing order, with where each came from.
#[derive(Default)]
pub(crate) struct Sorted {
    pub(crate) values: Vec<f64>,
    pub(crate) places: Vec<u32>,
    keys: Vec<u32>,
    spare: Vec<u32>,
}

impl Sorted {
    /// Sorts finite `values`, which span `low` to `high`.
    ///
    /// A radix sort on position within the range does nearly all the work. The few values that it
    /// cannot tell apart are then compared, so heavy tails cost no more than an ordinary sort.
    pub(crate) fn sort(&mut self, values: &[f64], low: f64, high: f64) {
        let Self { values: sorted, places, keys, spare } = self;
        for buffer in [&mut *places, &mut *keys, &mut *spare] {
            buffer.resize(values.len(), 0);
        }
        let top = (BUCKETS * BUCKETS - 1) as f64;
        let scale = (top / (high - low)).min(f64::MAX);
        lanes::widened(
            #[inline(always)]
            || {
                // Adding 2^52 leaves the nearest whole number in the low bits.
                let whole = (1u64 << 52) as f64;
                for (key, value) in keys.iter_mut().zip(values) {
                    *key = (((value - low) * scale).min(top) + whole).to_bits() as u32;
                }
            },
        );

        let digits = |key: u32| (key as usize % BUCKETS, (key >> DIGIT) as usize % BUCKETS);
        let (mut fine, mut coarse) = ([0u32; BUCKETS], [0u32; BUCKETS]);
        for &key in keys.iter() {
            fine[digits(key).0] += 1;
            coarse[digits(key).1] += 1;
        }
        let (mut fine_start, mut coarse_start) = (0, 0);
        for (fine, coarse) in fine.iter_mut().zip(&mut coarse) {
            (*fine, fine_start) = (fine_start, fine_start + *fine);
            (*coarse, coarse_start) = (coarse_start, coarse_start + *coarse);
        }
        for (&key, place) in keys.iter().zip(0..) {
            let next = &mut fine[digits(key).0];
            spare[*next as usize] = place;
            *next += 1;
        }
        for &place in spare.iter() {
            let next = &mut coarse[digits(keys[place as usize]).1];
            places[*next as usize] = place;
            *next += 1;
        }

        let value = |place: &u32| values[*place as usize];
        sorted.clear();
        sorted.extend(places.iter().map(value));
        let mut from = 0;
        while let Some(offset) = sorted[from..].windows(2).position(|pair| pair[0] > pair[1]) {
            let at = from + offset;
            let tied = |place: &&u32| keys[**place as usize] == keys[places[at] as usize];
            let start = at - places[..at].iter().rev().take_while(tied).count();
            from = at + places[at..].iter().take_while(tied).count();
            places[start..from].sort_unstable_by(|a, b| value(a).total_cmp(&value(b)));
            for (to, place) in sorted[start..from].iter_mut().zip(&places[start..from]) {
                *to = value(place);
            }
        }
    }

    /// Drops the draws that came from `len` or beyond.
    pub(crate) fn keep_first(&mut self, len: usize) {
        if len < self.places.len() {
            let mut places = self.places.iter();
            self.values.retain(|_| places.next().is_some_and(|&place| (place as usize) < len));
            self.places.retain(|&place| (place as usize) < len);
        }
    }

    /// Orders an even number of draws by distance from their median, by merging the two sides.
    pub(crate) fn fold_into(&self, folded: &mut Self) {
        let (values, places, len) = (&self.values[..], &self.places[..], self.values.len());
        let median = values[len / 2 - 1].midpoint(values[len / 2]);
        folded.values.resize(len, 0.0);
        folded.places.resize(len, 0);
        // One merge works inwards from the ends while another works outwards from the middle. Each
        // takes half the draws, so neither runs off a side, and the processor overlaps the two.
        let (mut first, mut last, mut below, mut above) = (0, len - 1, len / 2 - 1, len / 2);
        for near in 0..len / 2 {
            let lower_is_further = median - values[first] > values[last] - median;
            let outer = select_unpredictable(lower_is_further, first, last);
            first += usize::from(lower_is_further);
            last -= usize::from(!lower_is_further);

            let lower_is_nearer = median - values[below] <= values[above] - median;
            let inner = select_unpredictable(lower_is_nearer, below, above);
            below = below.wrapping_sub(usize::from(lower_is_nearer));
            above += usize::from(!lower_is_nearer);

            for (to, from) in [(near, inner), (len - 1 - near, outer)] {
                folded.values[to] = (values[from] - median).abs();
                folded.places[to] = places[from];
            }
        }
    }
}

/// The normal quantile that stands for each rank, shared by all variables with as many draws.
#[derive(Default)]
pub(crate) struct NormalScores {
    whole: Vec<f64>,
    /// For the rank halfway to the next, which ties give; NaN until it is first needed.
    halfway: Vec<f64>,
}

impl NormalScores {
    /// Writes each draw's score at its place in `scores`. Tied draws share their mean rank.
    pub(crate) fn assign(&mut self, sorted: &Sorted, scores: &mut Vec<f64>) {
        let Sorted { values, places, .. } = sorted;
        let len = values.len();
        if self.whole.len() != len {
            self.whole = vec![0.0; len];
            self.halfway = vec![f64::NAN; len];
            for rank in 0..len / 2 {
                self.whole[rank] = score(rank as f64, len);
                self.whole[len - 1 - rank] = -self.whole[rank];
            }
        }
        scores.resize(len, 0.0);
        for (&place, &score) in places.iter().zip(&self.whole) {
            scores[place as usize] = score;
        }
        let mut from = 0;
        while let Some(offset) = values[from..].windows(2).position(|pair| pair[0] == pair[1]) {
            let start = from + offset;
            from =
                start + values[start..].iter().take_while(|&&value| value == values[start]).count();
            let shared = self.at_twice(start + from - 1);
            places[start..from].iter().for_each(|&place| scores[place as usize] = shared);
        }
    }

    /// The score of half of `doubled`, counting ranks from 0.
    fn at_twice(&mut self, doubled: usize) -> f64 {
        if doubled.is_multiple_of(2) {
            return self.whole[doubled / 2];
        }
        let known = &mut self.halfway[doubled / 2];
        if known.is_nan() {
            *known = score(doubled as f64 / 2.0, self.whole.len());
        }
        *known
    }
}

/// Blom's score for a rank that counts from 0.
fn score(rank: f64, len: usize) -> f64 {
    normal::quantile((rank + 0.625) / (len as f64 + 0.25))
}
