//! Passes over long arrays, written so that the compiler can vectorise them.

/// The place of the first value for which `holds`, which should not branch.
#[inline]
pub fn first_where<T: Copy>(values: &[T], holds: impl Fn(T) -> bool) -> Option<usize> {
    const CHUNK: usize = 256;
    let has_one = |chunk: &[T]| chunk.iter().fold(0u64, |any, &x| any | u64::from(holds(x))) != 0;
    let start = CHUNK * values.chunks(CHUNK).position(has_one)?;
    Some(start + values[start..].iter().position(|&value| holds(value))?)
}

/// The sum of `term` of each value, in an order that does not depend on the processor.
#[inline]
pub fn sum_of(values: &[f64], term: impl Fn(f64) -> f64) -> f64 {
    // Eight sums at once, since each addition must wait for the one before it.
    let (chunks, rest) = values.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, &value)| *sum += term(value));
    }
    sums.iter().sum::<f64>() + rest.iter().map(|&value| term(value)).sum::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_is_found_in_any_chunk() {
        let values: Vec<usize> = (0..1000).collect();
        for least in [0, 255, 256, 999, 1000] {
            assert_eq!(
                first_where(&values, |value| value >= least),
                Some(least).filter(|&at| at < 1000)
            );
        }
    }

    #[test]
    fn every_term_is_summed() {
        for len in 0..20 {
            let values: Vec<f64> = (1..=len).map(f64::from).collect();
            assert_eq!(sum_of(&values, |value| 2.0 * value), f64::from(len * (len + 1)));
        }
    }
}
