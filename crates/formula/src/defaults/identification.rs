//! Finds what the data cannot settle, from the design alone: columns that others determine, and a
//! response that leaves no residual.

use mixwell_language::design::moments::mean;
use mixwell_numerics::{Dense, first_where};
use mixwell_system::Shared;

use super::scattered;

/// A column is determined if the others leave less than this share of it.
const NOTHING: f64 = 1e-9;
/// The most rows times the square of the columns that are looked at.
const MOST_WORK: usize = 4_000_000_000;

/// The triangle `R` of `columns` in some `rows`, each column of length 1 or 0. `groups` are runs of
/// those rows, whose means are taken out first.
fn triangle(columns: &[Shared<f64>], rows: &[usize], groups: &[usize]) -> Dense {
    let mut matrix = Dense::zeros(columns.len(), rows.len());
    for (j, column) in columns.iter().enumerate() {
        let values = matrix.row_mut(j);
        values.iter_mut().zip(rows).for_each(|(value, &row)| *value = column[row]);
        let mut rest = &mut *values;
        for &len in groups {
            let (group, later) = rest.split_at_mut(len);
            let centre = mean(group);
            group.iter_mut().for_each(|value| *value -= centre);
            rest = later;
        }
        let length = values.iter().map(|x| x * x).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        values.iter_mut().for_each(|value| *value /= length);
    }
    matrix.orthogonalise(columns.len())
}

/// Each column that earlier ones determine, followed by those. What holds in all the rows holds in a
/// sample, so most designs are cleared by a few.
pub(crate) fn aliases(columns: &[Shared<f64>], has_intercept: bool) -> Vec<Vec<usize>> {
    let (size, all) = (columns.len(), columns[0].len());
    let mut taken = 2 * size + 100;
    while taken.min(all) * size * size <= MOST_WORK {
        let rows = scattered(all, taken);
        let r = triangle(columns, &rows, has_intercept.then_some(rows.len()).as_slice());
        let is_free = |j: usize| r.row(j)[j] > NOTHING;
        if (0..size).all(is_free) {
            break;
        }
        if taken >= all {
            let with_sources = |j: usize| {
                let mut weights = vec![0.0; j];
                for i in (0..j).rev().filter(|&i| is_free(i)) {
                    let known: f64 =
                        r.row(i).iter().zip(&weights).skip(i + 1).map(|(a, b)| a * b).sum();
                    weights[i] = (r.row(i)[j] - known) / r.row(i)[i];
                }
                [j].into_iter().chain((0..j).filter(|&i| weights[i].abs() > 1e-6)).collect()
            };
            return (0..size).filter(|&j| !is_free(j)).map(with_sources).collect();
        }
        taken *= 8;
    }
    Vec::new()
}

/// How many times the others swell the standard error of each column's slope. There are no figures if
/// some column is determined.
pub(super) fn inflations(columns: &[Shared<f64>]) -> Vec<f64> {
    let size = columns.len();
    let rows = scattered(columns.first().map_or(0, |it| it.len()), 4 * size + 100);
    if size < 2 || rows.len() <= size || rows.len() * size * size > MOST_WORK {
        return Vec::new();
    }
    let r = triangle(columns, &rows, &[rows.len()]);
    // The length of a row of the triangle's inverse.
    let inflation = |j: usize| {
        let (mut rest, mut squares) = (vec![0.0; size], 0.0);
        rest[j] = 1.0;
        for i in j..size {
            let entry = rest[i] / r.row(i)[i];
            rest[i..].iter_mut().zip(&r.row(i)[i..]).for_each(|(rest, own)| *rest -= entry * own);
            squares += entry * entry;
        }
        squares.sqrt()
    };
    let is_determined = (0..size).any(|j| r.row(j)[j] <= NOTHING);
    (0..size).filter(|_| !is_determined).map(inflation).collect()
}

/// Whether `columns`, and a level for each of the `groups` of rows, give `y` exactly with `spare` rows
/// left over. With no groups there is one level for all.
pub(crate) fn fits_exactly(
    y: &Shared<f64>,
    columns: &[Shared<f64>],
    groups: Option<&[u64]>,
    spare: usize,
) -> bool {
    if first_where(y, |it| !it.is_finite()).is_some() {
        return false;
    }
    let (all, size) = ([columns, std::slice::from_ref(y)].concat(), columns.len());
    let mut stride = (y.len() / (2 * size + 100)).max(1);
    while y.len() / stride * size * size <= MOST_WORK {
        let mut rows = scattered(y.len(), y.len() / stride);
        let mut runs = vec![rows.len()];
        if let Some(groups) = groups {
            rows = (0..y.len()).filter(|&row| groups[row].is_multiple_of(stride as u64)).collect();
            rows.sort_by_key(|&row| groups[row]);
            runs = rows.chunk_by(|&a, &b| groups[a] == groups[b]).map(<[_]>::len).collect();
        }
        let r = triangle(&all, &rows, &runs);
        let rank = (0..size).filter(|&j| r.row(j)[j] > NOTHING).count();
        if r.row(size)[size] > NOTHING {
            return false;
        }
        if stride == 1 {
            return rows.len() >= runs.len() + rank + spare;
        }
        stride = (stride / 8).max(1);
    }
    false
}
