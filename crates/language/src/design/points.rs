//! The rows of some columns as points in space.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use foldhash::HashSet;

/// The first of each set of equal rows.
pub(super) fn distinct_rows(columns: &[&[f64]]) -> Vec<usize> {
    struct Row<'a>(&'a [&'a [f64]], usize);
    impl Row<'_> {
        fn bits(&self) -> impl Iterator<Item = u64> {
            // Adding zero makes the two zeros one.
            self.0.iter().map(|column| (column[self.1] + 0.0).to_bits())
        }
    }
    impl Hash for Row<'_> {
        fn hash<H: Hasher>(&self, state: &mut H) {
            self.bits().for_each(|bits| state.write_u64(bits));
        }
    }
    impl PartialEq for Row<'_> {
        fn eq(&self, other: &Self) -> bool {
            self.bits().eq(other.bits())
        }
    }
    impl Eq for Row<'_> {}
    let rows = columns.first().map_or(0, |column| column.len());
    mixwell_system::memory::require::<[u8; 72]>(rows);
    let mut seen = HashSet::with_capacity_and_hasher(rows, Default::default());
    (0..rows).filter(|&row| seen.insert(Row(columns, row))).collect()
}

/// The mean of each column over `rows`.
pub(super) fn centroid(columns: &[&[f64]], rows: &[usize]) -> Vec<f64> {
    let mean = |column: &&[f64]| {
        super::moments::mean(&rows.iter().map(|&row| column[row]).collect::<Vec<_>>())
    };
    columns.iter().map(mean).collect()
}

/// Splits distinct `rows` into the `count` lowest along `axis` and the rest. Later axes break ties.
fn split<'r>(
    columns: &[&[f64]],
    rows: &'r mut [usize],
    axis: usize,
    count: usize,
) -> (&'r mut [usize], &'r mut [usize]) {
    rows.select_nth_unstable_by(count, |&a, &b| {
        let turn = columns[axis..].iter().chain(&columns[..axis]);
        let mut orders = turn.map(|column| (column[a] + 0.0).total_cmp(&(column[b] + 0.0)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    });
    rows.split_at_mut(count)
}

/// The centroids of `count` cells that share the distinct `rows` evenly, cut along each axis in turn.
pub(super) fn cells(
    columns: &[&[f64]],
    rows: &mut [usize],
    count: usize,
    axis: usize,
) -> Vec<Vec<f64>> {
    if count == 1 {
        return vec![centroid(columns, rows)];
    }
    let (half, next) = (count / 2, (axis + 1) % columns.len());
    let (low, high) = split(columns, rows, axis, rows.len() * half / count);
    [cells(columns, low, half, next), cells(columns, high, count - half, next)].concat()
}

fn ends(column: &[f64], rows: &[usize]) -> (f64, f64) {
    let widen =
        |(low, high): (f64, f64), &row: &usize| (low.min(column[row]), high.max(column[row]));
    rows.iter().fold((f64::INFINITY, f64::NEG_INFINITY), widen)
}

/// A k-d tree of distinct rows, for the extremes of their distances.
pub(super) struct Tree<'a> {
    columns: &'a [&'a [f64]],
    /// The least and the greatest value along each axis, from the middle of the whole tree.
    bounds: Vec<(f64, f64)>,
    /// The largest squared distance of a row from there.
    reach: f64,
    contents: Contents<'a>,
}

enum Contents<'a> {
    Rows(&'a [usize]),
    Halves(Box<[Tree<'a>; 2]>),
}

impl<'a> Tree<'a> {
    const LEAF: usize = 16;

    pub fn new(columns: &'a [&'a [f64]], rows: &'a mut [usize]) -> Self {
        let middle = |column: &&[f64]| {
            let (low, high) = ends(column, rows);
            low.midpoint(high)
        };
        Self::about(&columns.iter().map(middle).collect::<Vec<_>>(), columns, rows)
    }

    fn about(middle: &[f64], columns: &'a [&'a [f64]], rows: &'a mut [usize]) -> Self {
        let axes = || columns.iter().zip(middle);
        let bounds = axes().map(|(column, middle)| (ends(column, rows), middle));
        let bounds: Vec<_> =
            bounds.map(|((low, high), middle)| (low - middle, high - middle)).collect();
        if rows.len() <= Self::LEAF {
            let square = |&row: &usize| axes().map(|(it, middle)| (it[row] - middle).powi(2)).sum();
            let reach = rows.iter().map(square).fold(0.0, f64::max);
            return Self { columns, bounds, reach, contents: Contents::Rows(rows) };
        }
        let extent = |axis: &usize| bounds[*axis].1 - bounds[*axis].0;
        let widest = (0..bounds.len()).max_by(|a, b| extent(a).total_cmp(&extent(b)));
        let (low, high) = split(columns, rows, widest.unwrap_or(0), rows.len() / 2);
        let halves = [Self::about(middle, columns, low), Self::about(middle, columns, high)];
        let reach = halves[0].reach.max(halves[1].reach);
        Self { columns, bounds, reach, contents: Contents::Halves(halves.into()) }
    }

    /// The least distance between two rows.
    pub fn least(&self) -> f64 {
        let mut best = f64::NEG_INFINITY;
        self.search(self, -1.0, &mut best);
        (-best).sqrt()
    }

    /// The largest distance between two rows.
    pub fn largest(&self) -> f64 {
        let mut best = 0.0;
        self.search(self, 1.0, &mut best);
        best.sqrt()
    }

    /// The most that `sign` times a squared distance to a row of `other` could be.
    fn promise(&self, other: &Self, sign: f64) -> f64 {
        let total = |gap: fn((f64, f64), (f64, f64)) -> f64| -> f64 {
            self.bounds.iter().zip(&other.bounds).map(|(&a, &b)| gap(a, b).max(0.0).powi(2)).sum()
        };
        if sign < 0.0 {
            return -total(|a, b| (a.0 - b.1).max(b.0 - a.1));
        }
        // Boxes alone are loose around a circle, where the parallelogram law is tight.
        let by_law = 2.0 * (self.reach + other.reach) - total(|a, b| (a.0 + b.0).max(-a.1 - b.1));
        total(|a, b| (a.1 - b.0).max(b.1 - a.0)).min(by_law)
    }

    /// Raises `best` to the most that it is. The two sides take turns to be halved.
    fn search(&self, other: &Self, sign: f64, best: &mut f64) {
        if self.promise(other, sign) <= *best {
            return;
        }
        match (&self.contents, &other.contents) {
            (Contents::Halves(halves), _) => {
                let [a, b] = &**halves;
                let swap = b.promise(other, sign) > a.promise(other, sign);
                for half in if swap { [b, a] } else { [a, b] } {
                    other.search(half, sign, best);
                }
            }
            (_, Contents::Halves(_)) => other.search(self, sign, best),
            (Contents::Rows(own), Contents::Rows(others)) => {
                for &a in *own {
                    for &b in others.iter().filter(|&&b| b != a) {
                        let square: f64 =
                            self.columns.iter().map(|it| (it[a] - it[b]).powi(2)).sum();
                        *best = best.max(sign * square);
                    }
                }
            }
        }
    }
}
