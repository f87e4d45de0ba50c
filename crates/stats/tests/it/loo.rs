use mixwell_stats::{Bridge, LooRow, Psis, sd};

use crate::{assert_close, chains};

#[test]
fn rows_agree_with_arviz() {
    // Seed, draws, curvature and efficiency; then elpd, lpd, k and the weighted mean.
    let cases = [
        (
            11,
            4000,
            1.0,
            1.0,
            [-3.0008727121e-01, -1.9784838974e-01, 2.3893050178e-01, -2.2227986549e-02],
        ),
        (
            12,
            4000,
            9.0,
            0.5,
            [-1.9769211702e+01, -9.0261133866e-01, 3.2062437550e+00, -1.7756822657e+00],
        ),
        (
            13,
            100,
            3.0,
            1.0,
            [-6.3420180463e-01, -3.2481440117e-01, 7.3716521016e-01, -2.6990798281e-01],
        ),
        (
            14,
            1000,
            300.0,
            1.0,
            [-4.7694022484e+02, -2.4767966995e+00, 5.6097046005e+01, -1.3037473407e+00],
        ),
    ];
    for (seed, draws, curvature, efficiency, expected) in cases {
        let x = chains(seed, 1, draws, 0.8).remove(0);
        let log_likelihood: Vec<f64> = x.iter().map(|x| -curvature * x * x).collect();
        let mut psis = Psis::new(draws, efficiency);
        let row = psis.row(&log_likelihood);
        assert_close(&[row.elpd, row.lpd, row.pareto_k.unwrap(), psis.expectation(&x)], &expected);
        assert_close(&[psis.weights().iter().sum(), psis.expectation(&x)], &[1.0, expected[3]]);
    }
}

#[test]
fn a_constant_row_adds_its_value_and_has_no_k() {
    for draws in [1, 10, 4000] {
        let row = Psis::new(draws, 1.0).row(&vec![-1.5; draws]);
        assert_eq!(row, LooRow { elpd: -1.5, lpd: -1.5, pareto_k: None });
    }
}

#[test]
fn a_row_that_cannot_be_smoothed_is_unreliable() {
    for outlier in [-5000.0, f64::NEG_INFINITY, f64::NAN] {
        let mut log_likelihood = chains(1, 1, 1000, 0.0).remove(0);
        log_likelihood[17] = outlier;
        let mut psis = Psis::new(1000, 1.0);
        assert!(psis.row(&log_likelihood).pareto_k.unwrap() > psis.k_limit());
    }
}

/// Standard normal draws, by the Box-Muller transform.
fn normals(seed: u64) -> Vec<f64> {
    let uniform = chains(seed, 2, 4000, 0.0);
    let normal =
        |(a, b): (&f64, &f64)| (-2.0 * (a + 0.5).ln()).sqrt() * (std::f64::consts::TAU * b).cos();
    uniform[0].iter().zip(&uniform[1]).map(normal).collect()
}

#[test]
fn a_tail_that_pareto_k_misses_is_still_found() {
    let mut psis = Psis::new(4000, 1.0);
    // Of rows whose true k is `leverage`: how many have a high estimate, and how many any sign.
    let mut flagged = |leverage: f64| {
        (0..200).fold((0, 0), |(high, any), seed| {
            let log_likelihood =
                Vec::from_iter(normals(seed).iter().map(|z| -0.5 * leverage * z * z));
            let row = psis.row(&log_likelihood);
            let is_high = row.pareto_k.unwrap() > psis.k_limit();
            (
                high + u32::from(is_high),
                any + u32::from(is_high || psis.has_hidden_tail(&row, &log_likelihood)),
            )
        })
    };
    let (high, any) = flagged(1.0);
    assert!(high < 200 && any == 200, "{high} {any}");
    assert_eq!(flagged(0.3), (0, 0));
}

#[test]
fn a_bridge_errs_as_much_as_it_says() {
    // Two standard normals 3 apart, of which the second has `e^7` times the mass.
    let score = |seed: u64| {
        let side = |seed, centre: f64| {
            Vec::from_iter(normals(seed).iter().map(|z| 3.0 * (z + centre) - 4.5 + 7.0))
        };
        let bridge = Bridge::new(&side(2 * seed, 0.0), &side(2 * seed + 1, 3.0));
        let [from, to] = bridge.influence.each_ref().map(|side| sd(side));
        (bridge.log_ratio - 7.0) / (from.hypot(to) / 4000_f64.sqrt())
    };
    let mean_square = (0..200).map(|seed| score(seed).powi(2)).sum::<f64>() / 200.0;
    assert!((mean_square - 1.0).abs() < 4.0 * (2.0_f64 / 200.0).sqrt(), "{mean_square}");
}
