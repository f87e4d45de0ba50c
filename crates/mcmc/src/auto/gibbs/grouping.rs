//! The effects of one grouping. Given all else its levels are independent and normal.
//!
//! With `Z` a level's rows of the design and `R` the prior's factor over the noise, a level's covariance
//! is the noise squared times `M = R (I + R'Z'Z R)⁻¹ R'`, and its mean is `M` times its *sums*: `Z'` times
//! what the other effects leave of the response. Levels with one `Z'Z` are a *class*, and share `M`.

use std::collections::BTreeMap;
use std::ops::Range;

use mixwell_numerics::fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::{Dense, Isa, LANES, Pack, Padded, dispatch, elementary};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::model::NOISE;
use crate::ChainRng;
use crate::auto::policy::gibbs::MOST_GAIN;

/// A grouping as the rows have it.
#[derive(Clone, Debug)]
pub struct Levels {
    /// For each of a level's effects, its place in a point at each level.
    pub places: Vec<Vec<usize>>,
    /// For each of a level's effects, its coefficient in each row.
    pub columns: Vec<Vec<f64>>,
    /// The level of each row.
    pub of_row: Vec<u32>,
    /// Where the factor of a level's prior is among the spreads.
    pub factor: Range<usize>,
}

impl Levels {
    /// The most effects that a level may have.
    pub const MOST_EFFECTS: usize = 8;

    /// How many levels there are.
    pub fn count(&self) -> usize {
        self.places[0].len()
    }
}

/// Evaluates `$body` with `$size` as the constant `$k`, so that its short loops unroll.
macro_rules! sized {
    ($size:expr, $k:ident => $body:expr) => {
        sized!($size, $k => $body, 1 2 3 4 5 6 7 8)
    };
    ($size:expr, $k:ident => $body:expr, $($each:literal)*) => {
        match $size {
            $($each => {
                const $k: usize = $each;
                $body
            })*
            _ => unreachable!("a level has at most {} effects", Levels::MOST_EFFECTS),
        }
    };
}

/// Vectors over a grouping's effects go level by level. A small matrix for each class is kept with eight
/// classes across the lanes, at the places that [`slot`] gives.
pub(super) struct Grouping {
    pub size: usize,
    pub places: Vec<usize>,
    pub factor: Range<usize>,
    /// `Z'y`.
    pub projections: Padded,
    /// `X'Z`, for the shared effects' `X`.
    pub shared: Dense,
    class_of: Vec<u32>,
    counts: Padded,
    grams: Padded,
    /// For each entry of a class's `M`, what it takes from the upper triangle of `X'X`.
    losses: Dense,
}

#[inline(always)]
fn slot(size: usize, class: usize, a: usize, b: usize) -> usize {
    ((class / LANES * size + a) * size + b) * LANES + class % LANES
}

/// `M` for each class, and a root of it: `M = root root'`.
#[derive(Clone, Debug)]
pub(super) struct Covariances {
    /// The noise and the factor that they are for.
    given: (f64, Vec<f64>),
    whole: Padded,
    roots: Padded,
    /// Of all the levels' `I + R'Z'Z R`, halved. It is NaN where rounding would swamp the `I`.
    pub log_determinant: f64,
}

impl Grouping {
    /// There is none if it would keep over `room` numbers. `shared` are columns of `A'A`.
    pub fn new(
        levels: &Levels,
        projections: &[f64],
        shared: &[Vec<f64>],
        room: usize,
    ) -> Option<Self> {
        let (size, count, p) = (levels.places.len(), levels.count(), shared.len());
        let places: Vec<_> = (0..count * size).map(|i| levels.places[i % size][i / size]).collect();
        let mut own = vec![0.0; count * size * size];
        for (row, &level) in levels.of_row.iter().enumerate() {
            for (at, sum) in
                own[level as usize * size * size..][..size * size].iter_mut().enumerate()
            {
                *sum += levels.columns[at / size][row] * levels.columns[at % size][row];
            }
        }
        let mut classes = BTreeMap::new();
        let classify = |gram: &[f64]| {
            let next = classes.len() as u32;
            *classes.entry(gram.iter().map(|x| x.to_bits()).collect::<Vec<_>>()).or_insert(next)
        };
        let class_of: Vec<u32> = own.chunks(size * size).map(classify).collect();
        let (slots, triangle) =
            (classes.len().next_multiple_of(LANES) * size * size, p * (p + 1) / 2);
        (slots * triangle.next_multiple_of(LANES) + p * places.len() <= room).then_some(())?;

        let (mut counts, mut grams) = (Padded::zeros(classes.len()), Padded::zeros(slots));
        let mut losses = Dense::zeros(slots, triangle);
        let by_effect = Dense::from_fn(places.len(), p, |i, j| shared[j][places[i]]);
        for (level, &class) in class_of.iter().enumerate() {
            counts[class as usize] += 1.0;
            for (a, b) in (0..size * size).map(|at| (at / size, at % size)) {
                let at = slot(size, class as usize, a, b);
                grams[at] = own[(level * size + a) * size + b];
                let [left, right] = [a, b].map(|own| by_effect.row(level * size + own));
                let mut rest = losses.row_mut(at);
                for (i, x) in left.iter().enumerate() {
                    let row = rest.split_off_mut(..p - i).expect("the triangle has this row");
                    row.iter_mut().zip(&right[i..]).for_each(|(loss, y)| *loss += x * y);
                }
            }
        }
        Some(Self {
            size,
            projections: places.iter().map(|&at| projections[at]).collect(),
            shared: by_effect.transposed(),
            places,
            factor: levels.factor.clone(),
            class_of,
            counts,
            grams,
            losses,
        })
    }

    /// The entries of the classes' matrices.
    pub fn slots(&self) -> usize {
        self.grams.len()
    }

    pub fn covariances(&self) -> Covariances {
        let zeros = || Padded::zeros(self.slots());
        let given = (f64::NAN, Vec::new());
        Covariances { given, whole: zeros(), roots: zeros(), log_determinant: 0.0 }
    }

    /// Fills in `out` for these spreads, unless it is for their noise and factor already.
    pub fn condition(&self, spreads: &[f64], out: &mut Covariances) {
        let (noise, factor) = (spreads[NOISE], &spreads[self.factor.clone()]);
        if out.given.0 == noise && out.given.1 == factor {
            return;
        }
        out.given.0 = noise;
        factor.clone_into(&mut out.given.1);
        sized!(self.size, K => dispatch!(Isa::chosen(), simd => self.condition_on::<_, K>(simd, factor, noise, out)));
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "these are the textbook's indices")]
    fn condition_on<S: Simd, const K: usize>(
        &self,
        simd: S,
        factor: &[f64],
        noise: f64,
        out: &mut Covariances,
    ) {
        let r: [[f64; K]; K] =
            std::array::from_fn(|a| std::array::from_fn(|b| factor[a * K + b] / noise));
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (mut total, mut largest) = (zero, zero);
        let outputs = out
            .whole
            .packs_mut()
            .chunks_exact_mut(K * K)
            .zip(out.roots.packs_mut().chunks_exact_mut(K * K));
        let inputs = self.grams.packs().chunks_exact(K * K).zip(self.counts.packs());
        for ((gram, counts), (whole, roots)) in inputs.zip(outputs) {
            // A column at a time: `L`, where `L L' = I + R'Z'Z R`, and the root `R L'⁻¹`.
            let (mut lower, mut root, mut determinant) = ([[zero; K]; K], [[zero; K]; K], one);
            for j in 0..K {
                let (mut weighted, mut reciprocal) = ([zero; K], zero);
                for a in j..K {
                    for b in j..K {
                        weighted[a] = gram[a * K + b].load(simd).mul_add(r[b][j], weighted[a]);
                    }
                }
                for i in j..K {
                    let mut entry = if i == j { one } else { zero };
                    for a in i..K {
                        entry = weighted[a].mul_add(r[a][i], entry);
                    }
                    largest = largest.max(entry);
                    for k in 0..j {
                        entry -= lower[i][k] * lower[j][k];
                    }
                    if i == j {
                        (determinant, reciprocal) = (determinant * entry, one / entry.sqrt());
                    }
                    lower[i][j] = entry * reciprocal;
                }
                for a in 0..K {
                    let mut entry = f64x8::splat(simd, r[a][j]);
                    for k in 0..j {
                        entry -= root[a][k] * lower[j][k];
                    }
                    root[a][j] = entry * reciprocal;
                    roots[a * K + j].store(root[a][j]);
                }
            }
            for a in 0..K {
                for b in 0..=a {
                    let mut entry = zero;
                    for k in 0..K {
                        entry = root[a][k].mul_add(root[b][k], entry);
                    }
                    whole[a * K + b].store(entry);
                    whole[b * K + a].store(entry);
                }
            }
            total = elementary::ln(determinant).mul_add(Pack::load(counts, simd), total);
        }
        let is_accurate = largest.as_slice().iter().all(|&entry| entry < MOST_GAIN);
        out.log_determinant = if is_accurate { 0.5 * total.reduce_sum() } else { f64::NAN };
    }

    /// For each class, the sum of `v v'` over its levels.
    pub fn products(&self, vector: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        sized!(self.size, K => for (own, &class) in vector.as_chunks::<K>().0.iter().zip(&self.class_of) {
            for (a, x) in own.iter().enumerate() {
                own.iter().enumerate().for_each(|(b, y)| out[slot(K, class as usize, a, b)] += x * y);
            }
        });
    }

    /// From a vector's [`products`](Self::products), sets the sum of `v v'` over all levels, and gives that
    /// of `v'Z'Z v`.
    pub fn totals(&self, products: &Padded, totals: &mut [f64]) -> f64 {
        totals.fill(0.0);
        for packs in products.packs().chunks_exact(totals.len()) {
            totals
                .iter_mut()
                .zip(packs)
                .for_each(|(total, pack)| *total += pack.0.iter().sum::<f64>());
        }
        products.dot(&self.grams)
    }

    /// What the `shared` effects leave of some sums.
    pub fn leave(&self, sums: &Padded, shared: &[f64], out: &mut Padded) {
        self.shared.combine(Isa::chosen(), shared, out.packs_mut());
        out.iter_mut().zip(sums.iter()).for_each(|(fitted, sum)| *fitted = sum - *fitted);
    }

    /// Each level's mean, given its sums.
    pub fn means(&self, covariances: &Covariances, sums: &[f64], out: &mut [f64]) {
        out.fill(0.0);
        self.add_product(&covariances.whole, sums, out);
    }

    /// A draw of the effects, given their sums, which it spoils.
    pub fn draw(
        &self,
        covariances: &Covariances,
        sums: &mut [f64],
        rng: &mut ChainRng,
        out: &mut [f64],
    ) {
        self.means(covariances, sums, out);
        sums.fill_with(|| covariances.given.0 * rng.sample::<f64, _>(StandardNormal));
        self.add_product(&covariances.roots, sums, out);
    }

    fn add_product(&self, matrices: &[f64], vector: &[f64], out: &mut [f64]) {
        sized!(self.size, K => {
            let levels = vector.as_chunks::<K>().0.iter().zip(out.as_chunks_mut::<K>().0);
            for ((own, out), &class) in levels.zip(&self.class_of) {
                for (a, out) in out.iter_mut().enumerate() {
                    (0..K).for_each(|b| *out += matrices[slot(K, class as usize, a, b)] * own[b]);
                }
            }
        });
    }

    /// Takes `X'Z M Z'X` from the upper triangle of `matrix`. `losses` is room for that triangle.
    pub fn eliminate(&self, covariances: &Covariances, losses: &mut Padded, matrix: &mut Dense) {
        let p = self.shared.height();
        self.losses.combine(Isa::chosen(), &covariances.whole, losses.packs_mut());
        let mut losses = losses.iter();
        for i in 0..p {
            matrix.row_mut(i)[i..p].iter_mut().zip(&mut losses).for_each(|(x, loss)| *x -= loss);
        }
    }
}

impl Covariances {
    /// The sum of `v'M v` over the levels, from [`Grouping::products`].
    pub fn explained(&self, products: &Padded) -> f64 {
        self.whole.dot(products)
    }
}
