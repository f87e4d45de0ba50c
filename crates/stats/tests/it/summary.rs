use mixwell_stats::{
    Summariser, Summary, autocorrelation, ess_mean, mcse_mean, quantile_of_sorted, quantiles,
};

use crate::{assert_close, chains};

fn slices(chains: &[Vec<f64>]) -> Vec<&[f64]> {
    chains.iter().map(Vec::as_slice).collect()
}

fn summarise(chains: &[Vec<f64>]) -> Summary {
    Summariser::new().summarise(&slices(chains))
}

fn figures(s: Summary) -> [f64; 9] {
    [s.mean, s.sd, s.q5, s.median, s.q95, s.mcse_mean, s.ess_bulk, s.ess_tail, s.rhat]
}

fn mapped(chains: Vec<Vec<f64>>, map: impl Fn(f64) -> f64) -> Vec<Vec<f64>> {
    chains.into_iter().map(|chain| chain.into_iter().map(&map).collect()).collect()
}

#[track_caller]
fn agrees_with_arviz(chains: &[Vec<f64>], expected: &str) {
    let expected: Vec<f64> = expected.split_whitespace().map(|x| x.parse().unwrap()).collect();
    assert_close(&figures(summarise(chains)), &expected);
    assert_close(&[mcse_mean(&slices(chains))], &expected[5..6]);
}

#[test]
fn independent_draws() {
    agrees_with_arviz(
        &chains(1, 4, 1000, 0.0),
        "0.002684732271 0.2876594656 -0.4505339374 0.005924227867 0.4489528039
         0.004517491123 4026.906838 4010.596035 0.9995668202",
    );
}

#[test]
fn chains_slow_enough_to_need_the_transform() {
    agrees_with_arviz(
        &chains(2, 4, 1000, 0.995),
        "0.5613909978 2.033794494 -3.060410018 0.6992279853 3.737699393
         0.5216424801 15.57132944 93.31577681 1.190615035",
    );
}

#[test]
fn antithetic_chains() {
    agrees_with_arviz(
        &chains(3, 4, 1000, -0.9),
        "0.001700189801 0.6559724373 -1.07435252 0.002832809794 1.091281818
         0.005464873647 14408.23997 1404.639553 1.002238441",
    );
}

#[test]
fn chains_of_odd_length() {
    agrees_with_arviz(
        &chains(4, 3, 333, 0.6),
        "-0.02233469638 0.3697778459 -0.6363534696 -0.02362027607 0.5789597682
         0.03250349922 113.4128319 161.2328744 1.053339399",
    );
}

#[test]
fn tied_draws() {
    agrees_with_arviz(
        &mapped(chains(5, 4, 500, 0.7), |x| (3.0 * x).floor()),
        "-0.56 1.24867113 -3 -1 1
         0.06879744956 329.064789 608.1458627 1.00425927",
    );
}

#[test]
fn tails_so_heavy_that_most_draws_share_a_bucket() {
    agrees_with_arviz(
        &mapped(chains(6, 4, 1000, 0.3), |x| 1.0 / (x * x * x)),
        "-29875261 1893509480 -7394.574625 3.859506219 8317.714013
         29879698.58 3838.740713 3931.472981 0.9998416768",
    );
}

#[test]
fn very_short_chains() {
    agrees_with_arviz(
        &chains(8, 2, 7, 0.1),
        "0.06698408766 0.3144648012 -0.4279559408 0.09255164938 0.4438455827
         0.08738446326 12.95017495 12.95017495 1.305687996",
    );
}

#[test]
fn a_chain_that_differs_only_in_spread() {
    let mut draws = chains(7, 4, 400, 0.2);
    draws[0].iter_mut().for_each(|x| *x *= 3.0);
    agrees_with_arviz(
        &draws,
        "-0.02091817268 0.5007442146 -0.8919568004 -0.02099462125 0.8172142144
         0.01516937958 1093.175276 37.84789035 1.177821881",
    );
}

#[test]
fn antithetic_ess_is_capped() {
    assert_close(&[ess_mean(&slices(&chains(3, 4, 1000, -0.9)))], &[4000.0 * 4000f64.log10()]);
}

#[test]
fn constant_draws_are_marked_and_not_diagnosed() {
    let summary = summarise(&vec![vec![0.1; 100]; 4]);
    assert!(summary.constant && summary.rhat.is_nan() && summary.stuck_chain.is_none());
    assert_eq!((summary.mean, summary.sd, summary.mcse_mean), (0.1, 0.0, 0.0));
}

#[test]
fn chains_stuck_apart_fail() {
    for values in [&[1.0, 2.0, 3.0, 4.0][..], &[1.0, 2.0]] {
        let summary = summarise(&values.iter().map(|&x| vec![x; 1000]).collect::<Vec<_>>());
        assert!(!summary.constant && summary.rhat > 100.0 && summary.ess_bulk < 10.0);
    }
}

#[test]
fn one_chain_stuck_at_the_centre_fails_and_is_named() {
    let mut draws = chains(9, 4, 1000, 0.0);
    draws[2].fill(0.0);
    let summary = summarise(&draws);
    assert!(summary.rhat > 1.1);
    assert_eq!(summary.stuck_chain, Some(2));
}

#[test]
fn a_draw_that_is_not_finite_never_passes() {
    for (bad, at) in [(f64::NAN, 0), (f64::NAN, 50), (f64::INFINITY, 100), (f64::NEG_INFINITY, 7)] {
        let mut draws = chains(10, 4, 101, 0.0);
        draws[3][at] = bad;
        let summary = summarise(&draws);
        assert!(!summary.constant && figures(summary).iter().all(|figure| figure.is_nan()));
    }
}

#[test]
fn location_and_scale_cost_no_digits() {
    let draws = mapped(chains(1, 4, 1000, 0.5), |x| (x * 1024.0).round() / 65536.0);
    let plain = summarise(&draws);
    for (shift, scale) in [(1.7e9, 1.0), (0.0, 2f64.powi(-700)), (0.0, 2f64.powi(700))] {
        let moved = summarise(&mapped(draws.clone(), |x| shift + scale * x));
        assert_close(&[moved.sd / scale, moved.mcse_mean / scale], &[plain.sd, plain.mcse_mean]);
        assert_close(&figures(moved)[6..], &figures(plain)[6..]);
    }
}

#[test]
fn scratch_space_carries_nothing_between_variables_of_any_shape() {
    let mut summariser = Summariser::new();
    for seed in 0..200 {
        let mut draws = chains(seed, 1 + seed as usize % 3, seed as usize % 23, 0.5);
        draws[0].truncate(seed as usize % 29);
        let draws = mapped(draws, |x| if seed % 2 == 0 { x } else { (2.0 * x).round() });
        let again = summariser.summarise(&slices(&draws));
        assert_eq!(format!("{again:?}"), format!("{:?}", summarise(&draws)));
        let mut all = draws.concat();
        let selected = quantiles(&mut all, [0.05, 0.5, 0.95]);
        all.sort_by(f64::total_cmp);
        if !all.is_empty() {
            assert_eq!(selected, [0.05, 0.5, 0.95].map(|p| quantile_of_sorted(&all, p)));
            assert_eq!(selected, [again.q5, again.median, again.q95]);
        }
    }
}

#[test]
fn autocorrelation_of_a_ramp() {
    assert_close(&autocorrelation(&[1.0, 2.0, 3.0, 4.0], 9), &[1.0, 0.25, -0.3, -0.45]);
}
