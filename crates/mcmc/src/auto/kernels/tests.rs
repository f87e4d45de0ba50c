//! The kernels are reversible, and whole chains find known distributions.

use mixwell_numerics::Dense;
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::fixed_path::{FixedPath, leapfrog_steps};
use super::nuts::Pool;
use super::{Component, Jumps, Memory, Proposals, Tuned, quarter_turn};
use crate::auto::geometry::{
    Coordinates, Integrator, Metric, Outcome, Phase, Warp, Whitened, Workspace,
};
use crate::auto::modes::{Modes, Normal, Start, Workers};
use crate::auto::{AutoChain, DrawStats, Settings, Step};
use crate::{ChainRng, LogDensity, chain_rng};

struct Density<F>(usize, F);

impl<F: FnMut(&[f64], &mut [f64]) -> f64> LogDensity for Density<F> {
    fn dim(&self) -> usize {
        self.0
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        Some(self.1(x, gradient)).filter(|value| value.is_finite()).unwrap_or(f64::NEG_INFINITY)
    }
}

/// Neal's funnel: `x[0]` is standard normal, and the rest have sd `exp(x[0])`.
fn funnel(x: &[f64], gradient: &mut [f64]) -> f64 {
    let (precision, others) = ((-2.0 * x[0]).exp(), x.len() as f64 - 1.0);
    let squares: f64 = x[1..].iter().map(|x| x * x * precision).sum();
    gradient.iter_mut().zip(x).for_each(|(g, x)| *g = -x * precision);
    gradient[0] = squares - x[0] - others;
    -0.5 * (x[0] * x[0] + squares) - others * x[0]
}

/// Independent logarithms of exponential variables: skewed, with a wall on one side.
fn log_exponential(x: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.iter_mut().zip(x).for_each(|(g, x)| *g = 1.0 - x.exp());
    x.iter().map(|x| x - x.exp()).sum()
}

/// The mean of independent values is within five standard errors of `truth`.
#[track_caller]
fn assert_mean(values: &[f64], truth: f64, what: &str) {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let error = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (n - 1.0) / n).sqrt();
    assert!((mean - truth).abs() < 5.0 * error, "{what}: {mean} ± {error} is not {truth}");
}

/// The same for a chain, by the means of fifty batches.
#[track_caller]
fn assert_chain_mean(
    draws: &[Vec<f64>],
    statistic: impl Fn(&[f64]) -> f64,
    truth: f64,
    what: &str,
) {
    let mean =
        |batch: &[Vec<f64>]| batch.iter().map(|x| statistic(x)).sum::<f64>() / batch.len() as f64;
    assert_mean(&draws.chunks(draws.len() / 50).map(mean).collect::<Vec<_>>(), truth, what);
}

/// An exact draw of the funnel.
fn funnel_draw(rng: &mut ChainRng) -> [f64; 3] {
    let z: [f64; 3] = std::array::from_fn(|_| rng.sample(StandardNormal));
    [z[0], z[1] * z[0].exp(), z[2] * z[0].exp()]
}

/// A poor metric for the funnel, with a warp that suits a skewed target and not this one. One
/// coordinate is rotated.
fn poor_metric(rng: &mut ChainRng) -> Metric {
    let skewed = Dense::from_fn(200, 3, |_, _| rng.sample::<f64, _>(Exp1).ln());
    let gradients = Dense::from_fn(200, 3, |i, j| 1.0 - skewed.row(i)[j].exp());
    let ((warp, misfits), worst) =
        (Warp::fit(&skewed, &gradients, true), |all: Vec<f64>| all.into_iter().fold(0.0, f64::max));
    assert!(worst(misfits) < 0.3 * worst(Warp::fit(&skewed, &gradients, false).1));
    let mut metric = Metric::diagonal(&[0.2, 0.0, -0.1], &[0.8, 1.0, 1.5]);
    (metric.warp, metric.rotated) = (warp, Some(vec![0.0, 1.0, 0.0].into()));
    metric
}

/// The net flows of one transition from each of many exact draws of the funnel. Each is an
/// antisymmetric function of the two ends. Invariance makes the first three average zero; the last two
/// are circulations, which only reversibility does.
fn flows(mut transition: impl FnMut(&mut Whitened, &mut Phase, &mut ChainRng)) -> [Vec<f64>; 5] {
    let (mut rng, mut target, mut work) = (chain_rng(1, 0), Density(3, funnel), Workspace::new(3));
    let metric = poor_metric(&mut rng);
    let standard = |x: &[f64]| [x[0], x[1] / x[0].exp(), x[2] / x[0].exp()];
    let mut flows = [const { Vec::new() }; 5];
    for _ in 0..60_000 {
        let from = funnel_draw(&mut rng);
        let mut space = Whitened::new(&mut target, &metric, &mut work);
        let mut state = space.enter(&from).unwrap();
        transition(&mut space, &mut state, &mut rng);
        let (a, b) = (standard(&from), standard(space.position(&state.y)));
        let each = [
            b[0] - a[0],
            f64::from(b[0] < -1.0) - f64::from(a[0] < -1.0),
            b[1] * b[1] - a[1] * a[1],
            a[0] * b[1] * b[1] - b[0] * a[1] * a[1],
            a[1] * b[2] - b[1] * a[2],
        ];
        flows.iter_mut().zip(each).for_each(|(all, flow)| all.push(flow));
    }
    flows
}

fn assert_reversible(transition: impl FnMut(&mut Whitened, &mut Phase, &mut ChainRng)) {
    flows(transition).iter().for_each(|flow| assert_mean(flow, 0.0, "net flow"));
}

#[test]
#[should_panic(expected = "net flow")]
fn a_rotation_is_invariant_but_fails_the_test_of_reversibility() {
    let flows = flows(|space, state, _| {
        let x = space.position(&state.y).to_vec();
        *state = space.enter(&[x[0], 0.8 * x[1] - 0.6 * x[2], 0.6 * x[1] + 0.8 * x[2]]).unwrap();
    });
    flows[..3].iter().for_each(|flow| {
        assert!(
            mixwell_stats::mean(flow).abs()
                <= 5.0 * mixwell_stats::sd(flow) / 60_000f64.sqrt() + 1e-6
        );
    });
    assert_mean(&flows[4], 0.0, "net flow");
}

#[test]
fn a_halved_step_is_undone_by_the_opposite_step() {
    let (mut rng, mut target, mut work) = (chain_rng(1, 0), Density(3, funnel), Workspace::new(3));
    let metric = poor_metric(&mut rng);
    let mut space = Whitened::new(&mut target, &metric, &mut work);
    for by in [Integrator::leapfrog(0.8), Integrator::split(0.8)].map(Integrator::refining) {
        let (mut halved, mut refused) = (0, 0);
        for _ in 0..5000 {
            let mut from = space.enter(&funnel_draw(&mut rng)).unwrap();
            from.refresh(&mut rng);
            let (mut to, mut back) = (Phase::zeros(3), Phase::zeros(3));
            let outcome = space.advance(by, &from, &mut to);
            halved += usize::from(outcome == Outcome::Refined);
            refused += usize::from(outcome == Outcome::Irreversible);
            if outcome.is_usable() {
                assert_eq!(space.advance(by.towards(false), &to, &mut back), outcome);
                let ends = from
                    .y
                    .iter()
                    .zip(back.y.iter())
                    .chain(from.momentum.iter().zip(back.momentum.iter()));
                ends.for_each(|(a, b)| assert!((a - b).abs() < 1e-8, "{a} came back as {b}"));
            }
        }
        assert!(halved > 250 && refused > 25, "{halved} steps were halved and {refused} refused");
    }
}

#[test]
fn nuts_is_reversible_with_leapfrog_steps() {
    let mut pool = Pool::default();
    assert_reversible(|space, state, rng| {
        pool.transition(space, Integrator::leapfrog(0.4), state, rng);
    });
}

#[test]
fn nuts_is_reversible_when_it_halves_steps() {
    let (mut pool, mut halved) = (Pool::default(), 0);
    assert_reversible(|space, state, rng| {
        space.evaluations = 0;
        let stats = pool.transition(space, Integrator::leapfrog(0.8).refining(), state, rng);
        // Whole steps fill at most the tree and one more doubling that was refused.
        halved += usize::from(stats.n_leapfrog >= 2 << stats.tree_depth);
    });
    assert!(halved > 6000, "only {halved} trajectories are known to have halved a step");
}

#[test]
fn quarter_turns_are_reversible() {
    let (mut path, mut halved) = (FixedPath::new(3), 0);
    assert_reversible(|space, state, rng| {
        space.evaluations = 0;
        halved +=
            usize::from(path.transition(space, quarter_turn::steps(2), state, rng).n_leapfrog > 2);
    });
    assert!(halved > 6000, "only {halved} turns halved a step");
}

#[test]
fn paths_of_a_random_length_are_reversible() {
    let (mut path, mut moved) = (FixedPath::new(3), 0.0);
    assert_reversible(|space, state, rng| {
        moved += path.transition(space, leapfrog_steps(0.6, 4.0, rng), state, rng).accept_stat;
    });
    assert!(moved > 20_000.0, "only {moved} paths were accepted");
}

/// Three tenths of a standard normal, and seven of a narrow one at 2.5.
fn two_bumps(x: &[f64], gradient: &mut [f64]) -> f64 {
    let z = (x[0] - 2.5) / 0.2;
    let (wide, narrow) = (0.3 * (-0.5 * x[0] * x[0]).exp(), 3.5 * (-0.5 * z * z).exp());
    gradient[0] = (-x[0] * wide - z / 0.2 * narrow) / (wide + narrow);
    (wide + narrow).ln()
}

#[test]
fn jumps_are_exact_with_wrong_masses_and_overlapping_modes() {
    let component = |centre: f64, scale: f64, log_mass: f64| {
        let metric = Metric::diagonal(&[centre], &[scale]);
        Component {
            tuned: Tuned::by_guess(Coordinates { knobs: Vec::new(), metric }, 0.5),
            log_mass,
        }
    };
    let components =
        vec![component(0.5, 0.7, 2.0), component(2.3, 0.4, 0.0), component(-1.0, 2.0, -1.0)];
    let (mut rng, mut target, mut memory) =
        (chain_rng(1, 0), Density(1, two_bumps), Memory::new(1));
    let mut jumps = Jumps::new(components, 0);
    let mut state =
        jumps.current().coordinates.view(&mut target, &mut memory.work).enter(&[0.0]).unwrap();
    let draw = |_| {
        jumps.transition(&mut target, &mut memory, &mut state, &mut rng);
        jumps.current().coordinates.view(&mut target, &mut memory.work).position(&state.y).to_vec()
    };
    let draws: Vec<_> = (0..200_000).map(draw).collect();
    assert_chain_mean(&draws, |x| x[0], 1.75, "mean");
    assert_chain_mean(&draws, |x| x[0] * x[0], 0.3 + 0.7 * 6.29, "second moment");
    assert_chain_mean(&draws, |x| f64::from(x[0] < 0.0), 0.15, "left half");
}

#[test]
fn independent_proposals_reach_a_tail_that_the_normal_would_not() {
    // One part in fifty is six times as wide as the rest.
    let mut target = Density(1, |x: &[f64], _: &mut [f64]| {
        (0.98 * (-0.5 * x[0] * x[0]).exp() + 0.02 / 6.0 * (-x[0] * x[0] / 72.0).exp()).ln()
    });
    let (metric, mut work, mut rng) =
        (Metric::diagonal(&[0.0], &[1.0]), Workspace::new(1), chain_rng(1, 0));
    let mut space = Whitened::new(&mut target, &metric, &mut work);
    let (mut state, mut proposals) = (space.enter(&[0.0]).unwrap(), Proposals::default());
    let draw = |_| {
        proposals.transition(&mut space, &mut state, &mut rng);
        state.y.to_vec()
    };
    let draws: Vec<_> = (0..1_000_000).map(draw).collect();
    assert_chain_mean(&draws, |x| f64::from(x[0].abs() > 6.0), 0.02 * 0.3173105078629141, "tail");
}

#[test]
fn a_chain_that_ends_warm_up_in_a_negligible_region_starts_again() {
    // A standard normal that has no mass to speak of for as long as one warm-up takes.
    let first_log_density = |log_mass: f64| {
        let mut evaluations = 0;
        let mut target = Density(1, |x: &[f64], gradient: &mut [f64]| {
            evaluations += 1;
            gradient[0] = -x[0];
            -0.5 * x[0] * x[0] - if evaluations < 400 { 50.0 } else { 0.0 }
        });
        let coordinates =
            Coordinates { knobs: Vec::new(), metric: Metric::diagonal(&[0.0], &[1.0]) };
        let origin = Normal { coordinates, log_mass, least_log_mass: log_mass, misfit: 0.0 };
        let mut chain = AutoChain::from_approximation(origin, chain_rng(1, 0));
        loop {
            if let Step::Draw(stats) = chain.step(&mut target).unwrap() {
                return stats.lp;
            }
        }
    };
    assert!(first_log_density(0.9) > -25.0 && first_log_density(-49.1) < -25.0);
}

#[test]
fn chains_share_a_warm_up_unless_it_ends_in_a_negligible_region() {
    let start = |fall: f64| {
        let normal = |fall: f64| {
            Density(1, move |x: &[f64], gradient: &mut [f64]| {
                gradient[0] = -x[0];
                -0.5 * x[0] * x[0] - fall
            })
        };
        let rng = &mut chain_rng(1, 0);
        let found =
            Modes::find(&mut Workers::alone(&mut normal(0.0)), Settings::default(), &[], rng);
        let warmed = found.unwrap().unwrap().warmed(&mut Workers::alone(&mut normal(fall)), rng);
        warmed.unwrap().start(0, rng)
    };
    assert!(matches!(start(0.0), Start::Tuned(..)));
    assert!(matches!(start(50.0), Start::Approximation(_)));
}

fn run(target: &mut dyn LogDensity, count: usize) -> (Vec<Vec<f64>>, Vec<DrawStats>) {
    let mut chain = AutoChain::new(Settings::default(), chain_rng(2, 0), Vec::new());
    let draw = || loop {
        if let Step::Draw(stats) = chain.step(target).unwrap() {
            return (chain.position().to_vec(), stats);
        }
    };
    std::iter::repeat_with(draw).take(count).unzip()
}

#[test]
fn a_correlated_normal_takes_few_gradients_at_any_scale() {
    for dim in [1, 5, 40, 300] {
        // Each coordinate has its own units, and all but the first move with the first.
        let (scale, mean) = (|i: usize| 10f64.powi(i as i32 % 9 - 4), |i: usize| 50.0 * i as f64);
        let standard = |x: &[f64], i: usize| {
            let z = |i: usize| (x[i] - mean(i)) / scale(i);
            if i == 0 { z(0) } else { z(i) - 3.0 * z(0) }
        };
        let mut target = Density(dim, |x: &[f64], gradient: &mut [f64]| {
            (0..dim).for_each(|i| gradient[i] = -standard(x, i) / scale(i));
            gradient[0] += (1..dim).map(|i| 3.0 * standard(x, i) / scale(0)).sum::<f64>();
            (0..dim).map(|i| -0.5 * standard(x, i).powi(2)).sum()
        });
        let (draws, stats) = run(&mut target, 2000);
        for i in [0, dim / 2, dim - 1] {
            assert_chain_mean(&draws, |x| standard(x, i), 0.0, "mean");
            assert_chain_mean(&draws, |x| standard(x, i).powi(2), 1.0, "variance");
        }
        let gradients: u32 = stats.iter().map(|stats| stats.n_leapfrog).sum();
        assert!(gradients < 8 * 2000, "{gradients} gradients in {dim} dimensions");
    }
}

#[test]
fn independent_proposals_are_corrected_to_a_target_that_is_not_normal() {
    let (mut rng, mut target) = (chain_rng(1, 0), Density(2, log_exponential));
    let (metric, mut work) = (Metric::diagonal(&[-0.8, -1.0], &[2.0, 2.5]), Workspace::new(2));
    let mut space = Whitened::new(&mut target, &metric, &mut work);
    let (mut state, mut proposals) = (space.enter(&[0.0; 2]).unwrap(), Proposals::default());
    let draw = |_| {
        proposals.transition(&mut space, &mut state, &mut rng);
        space.position(&state.y).to_vec()
    };
    let draws: Vec<_> = (0..100_000).map(draw).collect();
    assert_chain_mean(&draws, |x| x[0], -std::f64::consts::EULER_GAMMA, "mean");
    assert_chain_mean(&draws, |x| x[1].exp(), 1.0, "mean of the exponential");
}

#[test]
fn a_skewed_target_has_its_moments() {
    let (draws, _) = run(&mut Density(4, log_exponential), 20_000);
    assert_chain_mean(&draws, |x| x[0], -std::f64::consts::EULER_GAMMA, "mean");
    assert_chain_mean(&draws, |x| f64::from(x[1] < -4.0), -(-(-4f64).exp()).exp_m1(), "left tail");
    assert_chain_mean(&draws, |x| x[2].exp(), 1.0, "mean of the exponential");
}

#[test]
fn a_funnel_is_sampled_into_its_neck_without_divergences() {
    let (draws, stats) = run(&mut Density(5, funnel), 40_000);
    assert_chain_mean(&draws, |x| x[0] * x[0], 1.0, "variance");
    assert_chain_mean(&draws, |x| f64::from(x[0] < -2.0), 0.02275013194817921, "neck");
    assert_eq!(stats.iter().filter(|stats| stats.divergent).count(), 0);
}

#[test]
fn a_thin_curved_ridge_is_followed_to_its_ends() {
    let mut target = Density(2, |x: &[f64], gradient: &mut [f64]| {
        let off = 100.0 * (x[1] - x[0] * x[0] / 10.0);
        gradient.copy_from_slice(&[off * x[0] / 5.0 - x[0] / 25.0, -off]);
        -x[0] * x[0] / 50.0 - off * off / 200.0
    });
    assert_chain_mean(
        &run(&mut target, 5000).0,
        |x| f64::from(x[0].abs() > 5.0),
        0.3173105078629141,
        "ends",
    );
}

#[test]
fn a_wall_gives_divergences() {
    let mut target = Density(1, |x: &[f64], gradient: &mut [f64]| {
        gradient[0] = -x[0];
        if x[0] > 0.0 { -0.5 * x[0] * x[0] } else { f64::NEG_INFINITY }
    });
    let (draws, stats) = run(&mut target, 5000);
    assert_chain_mean(&draws, |x| x[0], (2.0 / std::f64::consts::PI).sqrt(), "mean");
    assert!(stats.iter().any(|stats| stats.divergent));
}

#[test]
fn no_density_anywhere_is_an_error() {
    let mut chain = AutoChain::new(Settings::default(), chain_rng(2, 0), vec![Some(3.0), None]);
    let error = chain.step(&mut Density(2, |_: &[f64], _: &mut [f64]| f64::NAN)).unwrap_err();
    assert_eq!(error.point, [3.0, 0.0]);
}
