//! Spreading points out, and picking some of many, without random numbers.

/// The `index`th of a sequence that fills 0 to 1 evenly and never repeats: steps of the golden ratio.
pub fn scatter(index: usize) -> f64 {
    (index as f64 * 0.618_033_988_749_895).fract()
}

/// At most `most` indices below `count`, in order, one from each of that many equal stretches.
///
/// A fixed stride would fall in step with data that repeat, such as ten days for each subject.
pub fn spaced(count: usize, most: usize) -> impl ExactSizeIterator<Item = usize> {
    let kept = most.min(count);
    (0..kept).map(move |index| {
        let (start, end) = (index * count / kept, (index + 1) * count / kept);
        start + (scatter(index) * (end - start) as f64) as usize
    })
}

#[cfg(test)]
mod tests {
    use super::spaced;

    #[test]
    fn every_phase_of_repeating_data_gets_its_share() {
        let mut counts = [0_usize; 10];
        spaced(10_000, 1_000).for_each(|row| counts[row % 10] += 1);
        assert!(counts.iter().all(|count| count.abs_diff(100) <= 3), "{counts:?}");
        assert!(spaced(5, 9).eq(0..5));
    }
}
