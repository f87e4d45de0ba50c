//! Where two groupings meet in the rows.

use super::grouping::Levels;

/// `Z'` of one grouping times `Z` of another, without its zeros.
pub(super) struct Crossing {
    ends: Vec<usize>,
    effects: Vec<u32>,
    weights: Vec<f64>,
}

impl Crossing {
    pub fn new(own: &Levels, other: &Levels) -> Self {
        let mut rows: Vec<u32> = (0..own.of_row.len() as u32).collect();
        rows.sort_by_key(|&row| (own.of_row[row as usize], other.of_row[row as usize]));
        let mut crossing = Self { ends: Vec::new(), effects: Vec::new(), weights: Vec::new() };
        let (size, mut rest) = (other.columns.len(), &rows[..]);
        for level in 0..own.count() as u32 {
            let mine;
            (mine, rest) =
                rest.split_at(rest.partition_point(|&row| own.of_row[row as usize] == level));
            for left in &own.columns {
                for cell in
                    mine.chunk_by(|&a, &b| other.of_row[a as usize] == other.of_row[b as usize])
                {
                    let first = other.of_row[cell[0] as usize] * size as u32;
                    for (right, effect) in other.columns.iter().zip(first..) {
                        let weight: f64 =
                            cell.iter().map(|&row| left[row as usize] * right[row as usize]).sum();
                        if weight != 0.0 {
                            crossing.effects.push(effect);
                            crossing.weights.push(weight);
                        }
                    }
                }
                crossing.ends.push(crossing.effects.len());
            }
        }
        crossing
    }

    pub fn entries(&self) -> usize {
        self.effects.len()
    }

    /// Its product with the other grouping's effects.
    pub fn times(&self, other: &[f64], product: &mut [f64]) {
        let mut start = 0;
        for (out, &end) in product.iter_mut().zip(&self.ends) {
            let (effects, last_effects) = self.effects[start..end].as_chunks::<4>();
            let (weights, last_weights) = self.weights[start..end].as_chunks::<4>();
            // Four sums hide the latency of adding.
            let mut sums = [0.0; 4];
            for (effects, weights) in effects.iter().zip(weights) {
                (0..4).for_each(|k| sums[k] += weights[k] * other[effects[k] as usize]);
            }
            let last = last_effects.iter().zip(last_weights).map(|(&at, x)| x * other[at as usize]);
            (*out, start) = ((sums[0] + sums[1]) + (sums[2] + sums[3]) + last.sum::<f64>(), end);
        }
    }
}
