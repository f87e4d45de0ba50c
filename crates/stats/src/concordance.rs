//! Harrell's concordance: how well predictions order outcomes of which some are only bounds.

/// Of the pairs whose outcomes have a known order, the share that `predicted` puts in that order,
/// a tie counting half. `sides` is 1 where the outcome is above the observed value, -1 where it is
/// at most that, and 0 where it is exact. Each row counts as often as its weight. NaN if no pair
/// has a known order. For outcomes of 0 and 1, it is the area under the ROC curve.
pub fn concordance(observed: &[f64], sides: &[i8], predicted: &[f64], weights: &[f64]) -> f64 {
    let mut ranked = predicted.to_vec();
    ranked.sort_unstable_by(f64::total_cmp);
    let mut rows: Vec<usize> = (0..observed.len()).collect();
    let key = |row: usize| (observed[row], sides[row] > 0);
    rows.sort_unstable_by(|&a, &b| key(a).0.total_cmp(&key(b).0).then(key(a).1.cmp(&key(b).1)));

    // A Fenwick tree counts, by the rank of their predictions, the outcomes known to be lower.
    let mut tree = vec![0.0; ranked.len() + 1];
    let below = |row: usize| ranked.partition_point(|&other| other < predicted[row]);
    let (mut lower, mut pairs, mut right) = (0.0, 0.0, 0.0);
    for tied in rows.chunk_by(|&a, &b| key(a) == key(b)) {
        let count = |end: usize| -> f64 {
            std::iter::successors(Some(end), |&i| (i > 0).then(|| i & (i - 1)))
                .map(|i| tree[i])
                .sum()
        };
        for &row in tied.iter().filter(|&&row| sides[row] >= 0) {
            pairs += weights[row] * lower;
            right += weights[row]
                * (count(below(row))
                    + count(ranked.partition_point(|&other| other <= predicted[row])))
                / 2.0;
        }
        for &row in tied.iter().filter(|&&row| sides[row] <= 0) {
            lower += weights[row];
            let mut i = below(row) + 1;
            while i < tree.len() {
                tree[i] += weights[row];
                i += i & i.wrapping_neg();
            }
        }
    }
    right / pairs
}

#[cfg(test)]
mod tests {
    use super::concordance;

    #[test]
    fn agrees_with_counting_every_pair() {
        let observed: Vec<f64> = (0..200).map(|i| f64::from(i * 37 % 23)).collect();
        let predicted: Vec<f64> = (0..200).map(|i| f64::from(i * 37 % 23 + i * 11 % 17)).collect();
        let sides: Vec<i8> = (0..200).map(|i| [0, 1, 0, -1, 0][i % 5]).collect();
        let weights: Vec<f64> = (0..200).map(|i| f64::from(i % 3)).collect();
        let (mut pairs, mut right) = (0.0, 0.0);
        for (a, b) in (0..200).flat_map(|a| (0..200).map(move |b| (a, b))) {
            let is_before =
                observed[a] < observed[b] || (observed[a] == observed[b] && sides[b] > 0);
            if is_before && sides[a] <= 0 && sides[b] >= 0 {
                pairs += weights[a] * weights[b];
                right += weights[a]
                    * weights[b]
                    * (f64::from(predicted[a] < predicted[b])
                        + f64::from(predicted[a] <= predicted[b]))
                    / 2.0;
            }
        }
        assert_eq!(concordance(&observed, &sides, &predicted, &weights), right / pairs);
        assert!(concordance(&[1.0, 2.0], &[1, 1], &[1.0, 2.0], &[1.0; 2]).is_nan());
    }
}
