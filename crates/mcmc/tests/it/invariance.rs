//! Every exact operator must leave a known distribution invariant, in odd and even dimensions.
//!
//! A chain runs until the standard error of its variance is 0.33%, and must then be within four of
//! them, so an error of 2% is six standard errors out.

use crate::targets::{Average, Chained, Curve, TWO_PEAKS, start};

const PRECISION: f64 = 0.0033;

/// The variance of the innovations, pooled, and that of the momentum if there is one. On the way,
/// checks that each innovation has mean zero and the same variance as the others.
fn variances(schedule: &str, mut density: Chained) -> Vec<Average> {
    let dim = density.dim;
    let (mut sampler, mut state) = start(schedule, &vec![0.5; dim]);
    let mut pooled = Vec::<Average>::new();
    let mut each = vec![[Average::default(), Average::default()]; dim];
    while pooled.is_empty() || pooled.iter().any(|average| average.error() > PRECISION) {
        for _ in 0..5_000 {
            sampler.iterate(&mut state, &mut density, &mut ()).unwrap();
            if sampler.beta(&state) != 1.0 {
                continue;
            }
            let (x, p) = (state.position(), state.momentum());
            let (mut position, mut momentum) = (0.0, 0.0);
            for k in 0..dim {
                position += Chained::innovation(x, k).powi(2) / dim as f64;
                momentum += p.get(k).map_or(0.0, |p| p * p / dim as f64);
            }
            for (k, [mean, excess]) in each.iter_mut().enumerate() {
                let z = Chained::innovation(x, k);
                mean.add(z);
                excess.add(z * z - position);
            }
            pooled.resize(if p.is_empty() { 1 } else { 2 }, Average::default());
            pooled
                .iter_mut()
                .zip([position, momentum])
                .for_each(|(average, value)| average.add(value));
        }
    }
    each.iter().flatten().for_each(|average| average.assert_is(0.0, schedule));
    pooled
}

fn assert_invariant(schedule: &str) {
    for dim in [3, 4] {
        for variance in variances(schedule, Chained { dim, sd: 1.0 }) {
            variance.assert_is(1.0, &format!("`{schedule}` in {dim} dimensions"));
        }
    }
}

macro_rules! invariant {
    ($($name:ident: $schedule:literal,)*) => {$(
        #[test]
        fn $name() {
            assert_invariant($schedule);
        }
    )*};
}

invariant! {
    metropolis: "repeat 3 metropolis 1.1",
    metropolis_barker: "repeat 4 metropolis -b 1.1",
    metropolis_random_steps: "metropolis 1:4 metropolis -1:-1 metropolis",
    single_site: "met-1 2.4",
    single_site_random_barker: "repeat 6 met-1 -b -r 2.4",
    random_grid: "repeat 3 rgrid-met 1.8",
    random_grid_single_site: "rgrid-met-1 -b 3 rgrid-met-1 -r 3",
    multiplied_steps: "multiply-stepsizes 3 1 met-1 2 multiply-stepsizes 0.5 metropolis",
    gaussian_gibbs: "gaussian-gibbs",
    gaussian_gibbs_random: "repeat 4 gaussian-gibbs -r",
    hybrid: "heatbath hybrid 2 0.9",
    hybrid_persistent: "heatbath 0.6 hybrid 1 1.1 negate",
    hybrid_windows: "heatbath hybrid 3:2 1.1",
    hybrid_overlapping_windows: "heatbath hybrid 2:3 1.2",
    hybrid_jumps: "heatbath hybrid 4:2:2 0.6",
    hybrid_max_ok: "heatbath hybrid 4/1 1.3",
    hybrid_max_ok_jumps: "heatbath hybrid 6/1:2 0.9",
    tempered_hybrid: "heatbath tempered-hybrid 1.3 4 0.5",
    tempered_hybrid_windows: "heatbath tempered-hybrid 1.3 5:2 0.5",
    spiral: "heatbath spiral 1.4 3 0.9",
    double_spiral: "heatbath double-spiral 1.5 4 0.9",
    radial_heatbath_and_mixing: "radial-heatbath mix-momentum 1.5 hybrid 2 0.8 negate",
    leapfrog_half_position: "heatbath hybrid 2 0.9 / leapfrog halfq",
    leapfrog_in_parts: "heatbath hybrid 1 1.8 / leapfrog -1",
    two_stage: "heatbath hybrid 1 1.9 / opt2 sym",
    two_stage_general: "heatbath hybrid 1 1.9 / gen2 sym firstq 0.2",
    four_stage: "heatbath hybrid 1 4.5 / opt4 sym",
    nuts: "nuts 0.9",
    slice_stepping: "slice-1 3",
    slice_limited: "slice-1 2 3",
    slice_doubling: "slice-1 1.5 -3",
    slice_shrinking_fast: "slice-1 -s 3/0.5 9 1 slice-1 -r -s -2 6 1",
    slice_overrelaxed: "slice-over 2 0.7 3",
    slice_overrelaxed_doubling: "slice-over 2 0.7 2 -2",
    slice_box: "slice 7",
    slice_box_steepest: "slice -g 6",
    slice_box_steep: "slice -G 6",
    slice_gaussian: "slice-gaussian 1.3",
    slice_gaussian_by_energy: "slice-gaussian -e 1.5",
    slice_inside: "heatbath 0.5 slice-inside 3 0.6 negate",
    slice_outside: "heatbath 0.5 slice-outside 4/2 0.7 negate",
    level_with_metropolis: "slevel 0.13 0.05 repeat 3 metropolis 1.1",
    level_with_barker: "slevel 0.29 met-1 -b 2.4",
    level_with_hybrid: "slevel 0.17 heatbath hybrid 1 1.2 heatbath hybrid 3/1 1.2",
    level_with_slices: "slevel 0.11 slice-1 3 1 slice 4 heatbath slice-inside 1 0.5",
    named_blocks: "slice 4 on a nuts 0.9 on b[1] heatbath spiral 1.3 2 1 on b",
    ranges: "heatbath hybrid 2 0.8 1:2 met-1 2.4 0 slice-outside 2 1 on b",
    simulated_tempering: "gaussian-gibbs rand-dir sim-temp / temperatures 0.6@3",
    persistent_tempering: "gaussian-gibbs sim-temp neg-dir / temperatures 0.5@4:2",
    tempered_transitions: "temp-trans met-1 2.5 / temperatures 0.6",
}

#[test]
fn an_error_of_two_percent_would_be_caught() {
    for (dim, variance) in [(3, 1.02_f64), (4, 0.98)] {
        let found = variances("heatbath hybrid 2 0.9", Chained { dim, sd: variance.sqrt() });
        assert!(!found[0].agrees_with(1.0) && found[0].agrees_with(variance));
    }
}

fn average(schedule: &str, mut density: Curve, from: f64, figure: fn(f64) -> f64) -> Average {
    let (mut sampler, mut state) = start(schedule, &[from]);
    let mut average = Average::default();
    for _ in 0..60_000 {
        sampler.iterate(&mut state, &mut density, &mut ()).unwrap();
        if sampler.beta(&state) == 1.0 {
            average.add(figure(state.position()[0]));
        }
    }
    average
}

#[test]
fn separate_peaks_get_their_right_shares() {
    for schedule in [
        "slice-1 1 -5",
        "slice-over 3 0.5 1 -5",
        "heatbath tempered-hybrid 1.3 10 0.25",
        "heatbath double-spiral 1.3 16 0.25",
        "metropolis 1 temp-trans metropolis 2 / temperatures 0.1:3",
        "repeat 2 metropolis 1.5 sim-temp neg-dir / temperatures 0.1@2:2",
    ] {
        average(schedule, TWO_PEAKS, 2.0, |x| f64::from(x > 0.0)).assert_is(0.7, schedule);
    }
}

#[test]
fn a_wall_is_respected_even_from_a_start_behind_it() {
    let exponential = || Curve(|x| (if x > 0.0 { -x } else { f64::NEG_INFINITY }, -1.0));
    for schedule in [
        "metropolis 2",
        "slice-1 1",
        "slice-1 1 -4",
        "slice -g 3",
        "slice-gaussian -e 2",
        "heatbath hybrid 3:2 0.5",
        "heatbath slice-outside 2 0.7",
        "metropolis nuts 0.6",
    ] {
        average(schedule, exponential(), 0.0, |x| x).assert_is(1.0, schedule);
    }
}

#[test]
fn binary_gibbs_gives_the_boltzmann_probabilities() {
    for dim in [3, 4] {
        let mut density = Chained { dim, sd: 0.7 };
        let corner = |bits: usize| (0..dim).map(|k| (bits >> k & 1) as f64).collect::<Vec<_>>();
        let weight = |bits| mixwell_mcmc::LogDensity::value(&mut density, &corner(bits)).exp();
        let weights: Vec<f64> = (0..1 << dim).map(weight).collect();
        let ones = weights.iter().enumerate().map(|(bits, w)| w * f64::from(bits.count_ones()));
        let truth = ones.sum::<f64>() / weights.iter().sum::<f64>();

        let (mut sampler, mut state) = start("binary-gibbs binary-gibbs -r", &corner(0));
        let mut ones = Average::default();
        for _ in 0..80_000 {
            sampler.iterate(&mut state, &mut density, &mut ()).unwrap();
            ones.add(state.position().iter().sum());
        }
        assert!(ones.error() < PRECISION * truth);
        ones.assert_is(truth, "the number of ones");
    }
}

#[test]
fn a_run_temperature_scales_the_variance() {
    let schedule = "heatbath hybrid 3:2 0.7 slice-1 3 1 0 gaussian-gibbs 1 nuts 0.9 metropolis";
    let (mut sampler, mut state) = start(schedule, &[0.0; 2]);
    sampler.temperature = 2.5;
    let mut variance = Average::default();
    for _ in 0..20_000 {
        sampler.iterate(&mut state, &mut Chained { dim: 2, sd: 1.0 }, &mut ()).unwrap();
        variance.add(state.position()[0].powi(2));
    }
    variance.assert_is(2.5, schedule);
}
