//! Spreading points out, and picking some of many, without random numbers.

use crate::panel::Point;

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

/// Keeps the lowest and highest of each run of points within one `width` of `x`, in their order.
///
/// A trace of any length then costs two points a pixel, and loses no excursion.
pub(crate) fn thin(points: &[Point], width: f64) -> Vec<Point> {
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| (a.0 / width).floor() == (b.0 / width).floor()) {
        let by_height = |&a: &usize, &b: &usize| run[a].1.total_cmp(&run[b].1);
        let low = (0..run.len()).min_by(by_height).unwrap_or(0);
        let high = (0..run.len()).max_by(by_height).unwrap_or(0);
        kept.push(run[low.min(high)]);
        if low != high {
            kept.push(run[low.max(high)]);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_every_excursion() {
        let mut points: Vec<Point> = (0..100_000).map(|i| (f64::from(i) / 1e3, 0.0)).collect();
        points[12_345].1 = 9.0;
        points[12_346].1 = -9.0;
        let kept = thin(&points, 1.0);
        assert!(kept.len() <= 200);
        assert!(kept.windows(2).any(|pair| pair == &points[12_345..12_347]));
    }

    #[test]
    fn every_phase_of_repeating_data_gets_its_share() {
        let mut counts = [0_usize; 10];
        spaced(10_000, 1_000).for_each(|row| counts[row % 10] += 1);
        assert!(counts.iter().all(|count| count.abs_diff(100) <= 3), "{counts:?}");
        assert!(spaced(5, 9).eq(0..5));
    }
}
