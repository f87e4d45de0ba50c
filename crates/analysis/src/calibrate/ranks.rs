//! Whether ranks are uniform, and if not, in what way.
//!
//! This is Neyman's smooth test with four terms. Its first two terms are the faults that matter most,
//! a shift and a wrong width, and it has far more power against them than a test on bins.

use std::ops::Range;

/// The posterior draws that a true value is ranked among, so ranks run from 0 to this. A run that
/// passes has an ESS of four times as many, which leaves these nearly independent.
pub const DRAWS: usize = 99;

const RANKS: f64 = DRAWS as f64 + 1.0;
const TERMS: usize = 4;

/// What one quantity's ranks say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Uniformity {
    /// The shares of true values in the central 50% and 90% intervals.
    pub coverage: [f64; 2],
    /// The linear to quartic departures from uniform. Each is standard normal if there is none.
    pub terms: [f64; TERMS],
    pub p_value: f64,
}

impl Uniformity {
    pub fn of(ranks: &[u8]) -> Self {
        let count = ranks.len() as f64;
        let mut terms = [0.0; TERMS];
        for &rank in ranks {
            terms.iter_mut().zip(polynomials(rank)).for_each(|(sum, x)| *sum += x / count.sqrt());
        }
        let within =
            |range: Range<u8>| ranks.iter().filter(|r| range.contains(r)).count() as f64 / count;
        // The upper tail of chi-squared with four degrees of freedom.
        let half = terms.iter().map(|term| term * term).sum::<f64>() / 2.0;
        Self {
            coverage: [within(25..75), within(5..95)],
            terms,
            p_value: (-half).exp() * (1.0 + half),
        }
    }

    /// The largest departure, as what is wrong with the posterior.
    pub fn fault(&self) -> &'static str {
        let largest =
            (0..TERMS).max_by(|&a, &b| self.terms[a].abs().total_cmp(&self.terms[b].abs()));
        match largest.map(|term| (term, self.terms[term] > 0.0)) {
            Some((0, true)) => "is too low",
            Some((0, false)) => "is too high",
            Some((1, true)) => "is too narrow",
            Some((1, false)) => "is too wide",
            _ => "has the wrong shape",
        }
    }
}

/// Gram's polynomials of degree 1 and up, which are orthonormal over the possible ranks.
fn polynomials(rank: u8) -> [f64; TERMS] {
    let x = f64::from(rank) - DRAWS as f64 / 2.0;
    let link = |k: f64| (k * k * (RANKS * RANKS - k * k) / (16.0 * k * k - 4.0)).sqrt();
    let (mut before, mut last) = (0.0, 1.0);
    std::array::from_fn(|degree| {
        let k = degree as f64;
        (before, last) = (last, (x * last - link(k) * before) / link(k + 1.0));
        last
    })
}

#[cfg(test)]
mod tests {
    use mixwell_mcmc::chain_rng;
    use rand::RngExt;

    use super::*;

    #[test]
    fn polynomials_are_orthonormal() {
        for (a, b) in (0..TERMS).flat_map(|a| (0..TERMS).map(move |b| (a, b))) {
            let product: f64 = (0..100).map(polynomials).map(|p| p[a] * p[b] / RANKS).sum();
            assert!((product - f64::from(a == b)).abs() < 1e-12);
        }
        let even = Uniformity::of(&Vec::from_iter(0..100));
        assert!(even.terms.iter().all(|term| term.abs() < 1e-12));
        assert_eq!(even.coverage, [0.5, 0.9]);
    }

    #[test]
    fn uniform_ranks_fail_as_often_as_the_p_value_says() {
        let mut rng = chain_rng(1, 0);
        let mut p_value = || Uniformity::of(&[(); 100].map(|()| rng.random_range(0..100))).p_value;
        let failures = (0..20_000).filter(|_| p_value() < 0.01).count() as f64;
        assert!((failures - 200.0).abs() < 4.0 * 200_f64.sqrt(), "{failures}");
    }

    #[test]
    fn faults_are_named() {
        let fault = |ranks: Vec<u8>| Uniformity::of(&ranks).fault();
        assert_eq!(fault((0..100).chain(50..100).collect()), "is too low");
        assert_eq!(fault((0..100).chain(0..50).collect()), "is too high");
        assert_eq!(fault((0..100).chain(0..20).chain(80..100).collect()), "is too narrow");
        assert_eq!(fault((0..100).chain(20..80).collect()), "is too wide");
    }
}
