//! Where ascents start: each kind of start finds a kind of mode that the others miss.

use rand::RngExt;

use super::ascent::{Optimum, Path, Start, set_beta};
use crate::auto::StartError;
use crate::auto::policy::search::{FIRST_WAVE, NEGLIGIBLE, RADIUS};
use crate::{ChainRng, LogDensity};

/// The ranges of a random start's radius. From near zero, a robust line takes distant rows for
/// outliers; and thirty is far for a logarithm.
const NEAR: [f64; 2] = [0.02, RADIUS];
const FAR: [f64; 2] = [3.0, 30.0];

const GUESSES: usize = 10;

/// Factors on the scales that the priors expect.
const POOLED: f64 = 1e-2;
const UNPOOLED: f64 = 1e3;

/// Makes the `count`th start of a search, given the optima that matter so far.
pub fn start(
    count: usize,
    target: &mut dyn LogDensity,
    contenders: &[&Optimum],
    rng: &mut ChainRng,
) -> Start {
    if count < FIRST_WAVE {
        return first(count, target);
    }
    let parent =
        (!contenders.is_empty()).then(|| contenders[rng.random_range(0..contenders.len())]);
    match (count % 8, parent) {
        (0, _) => Start::plain(point_within(FAR, target.dim(), rng), Path::Direct),
        (3, _) => Start::plain(point_within(NEAR, target.dim(), rng), Path::Direct),
        (7, _) if count % 16 == 15 => Start::plain(guess(target, rng), Path::FromPrior),
        (1, _) => Start::plain(guess(target, rng), Path::FromLikelihood),
        (4, _) => best_guess(target, rng),
        (2 | 6, Some(parent)) => mutation(parent, target, rng),
        _ => Start::plain(guess(target, rng), Path::Direct),
    }
}

/// Where prior and likelihood disagree, each may have a mode to itself, with the groups pooled or not.
fn first(count: usize, target: &mut dyn LogDensity) -> Start {
    let free = |path| Start::plain(Vec::new(), path);
    match count {
        0 => free(Path::Direct),
        1 => free(Path::FromLikelihood),
        2 => held(POOLED, Path::FromPrior, target).unwrap_or(free(Path::FromPrior)),
        _ => held(POOLED, Path::FromLikelihood, target).unwrap_or(free(Path::Direct)),
    }
}

/// A start at which group effects spread so widely that they bridge the gap between priors and data, unless
/// the first wave's `ends` show that there is none.
pub fn bridge(ends: &[Optimum], target: &mut dyn LogDensity) -> Option<Start> {
    let stops = Vec::from_iter(ends.iter().filter_map(|end| end.first_stop.as_ref()));
    if let [by_priors, by_data] = stops[..] {
        let mut moved = by_priors.clone();
        target.hints()?.shared().into_iter().for_each(|at| moved[at] = by_data[at]);
        let knobs = vec![0.0; target.knobs().len()];
        target.set_knobs(&knobs);
        set_beta(target, 0.0);
        let loss = target.value(by_priors) - target.value(&moved);
        set_beta(target, 1.0);
        if loss < NEGLIGIBLE {
            return None;
        }
    }
    held(UNPOOLED, Path::Direct, target)
}

/// There is none unless the target has groups.
fn held(factor: f64, path: Path, target: &mut dyn LogDensity) -> Option<Start> {
    let given = target.hints()?.scales(factor);
    given.iter().any(Option::is_some).then_some(Start::Held { given, path })
}

/// The target's own guess, or failing that a point that may be far from zero.
fn guess(target: &mut dyn LogDensity, rng: &mut ChainRng) -> Vec<Option<f64>> {
    let dim = target.dim();
    match target.hints() {
        Some(hints) => hints.guess(rng),
        None => point_within(FAR, dim, rng),
    }
}

/// The highest of several guesses. A value costs little beside an ascent.
fn best_guess(target: &mut dyn LogDensity, rng: &mut ChainRng) -> Start {
    let (mut best, knobs) = ((f64::NEG_INFINITY, Vec::new()), vec![0.0; target.knobs().len()]);
    target.set_knobs(&knobs);
    for _ in 0..GUESSES {
        let (given, mut x) = (guess(target, rng), vec![0.0; target.dim()]);
        target.impose(&given, &mut x);
        let height = target.value(&x);
        if height > best.0 {
            best = (height, given);
        }
    }
    Start::plain(best.1, Path::Direct)
}

/// A point within a random distance of zero.
fn point_within([least, most]: [f64; 2], dim: usize, rng: &mut ChainRng) -> Vec<Option<f64>> {
    let radius = least * (most / least).powf(rng.random());
    (0..dim).map(|_| Some(rng.random_range(-radius..radius))).collect()
}

/// An optimum with a few of its leading coordinates drawn afresh, or two of them swapped. That finds
/// a mode which shares most of its parts with a known one, as in a mixture.
fn mutation(parent: &Optimum, target: &mut dyn LogDensity, rng: &mut ChainRng) -> Start {
    // With no centring, the elements of a hierarchy follow its location.
    target.set_knobs(&parent.knobs);
    let (plain, knobs) = (target.plain(&parent.x), vec![0.0; parent.knobs.len()]);
    target.set_knobs(&knobs);
    let mut x = target.centred(&plain);

    let (order, fresh) = (ranking(target), guess(target, rng));
    let leading = |rng: &mut ChainRng| {
        order[(order.len() as f64 + 1.0).powf(rng.random::<f64>()) as usize - 1]
    };
    if rng.random_bool(0.3) {
        x.swap(leading(rng), leading(rng));
    } else {
        for _ in 0..rng.random_range(1..=3) {
            let at = if rng.random() { leading(rng) } else { rng.random_range(0..x.len()) };
            x[at] = fresh[at].filter(|_| rng.random_bool(0.85)).unwrap_or(-x[at]);
        }
    }
    Start::Exact { knobs, x, scale: None }
}

/// The coordinates in order of how much of the target each is likely to govern.
pub fn ranking(target: &mut dyn LogDensity) -> Vec<usize> {
    let dim = target.dim();
    target.hints().map_or_else(|| (0..dim).collect(), |hints| hints.ranking())
}

/// A random point with a finite density and gradient, with the given coordinates where they are given.
///
/// It leaves the target with no centring. It is drawn in towards zero while that gains enormously, as it does when a coefficient multiplies
/// large data inside an exponential. If no such point has a density, ever wider ones are tried.
pub fn random_point(
    target: &mut dyn LogDensity,
    given: &[Option<f64>],
    rng: &mut ChainRng,
) -> Result<Vec<f64>, StartError> {
    let knobs = vec![0.0; target.knobs().len()];
    target.set_knobs(&knobs);
    let mut gradient = vec![0.0; target.dim()];
    let mut tried = Vec::new();
    for attempt in 0..200 {
        let radius = if attempt < 50 { RADIUS } else { RADIUS * 1.15f64.powi(attempt - 50) };
        let far: Vec<f64> =
            (0..gradient.len()).map(|_| rng.random_range(-radius..radius)).collect();
        let mut best: Option<(f64, Vec<f64>)> = None;
        for shrink in (0..8).map(|k| 0.1f64.powi(k)) {
            tried = far.iter().map(|x| x * shrink).collect();
            target.impose(given, &mut tried);
            let height = target.value_and_gradient(&tried, &mut gradient);
            let is_usable = height.is_finite() && gradient.iter().all(|g| g.abs() < 1e100);
            match &best {
                Some((old, _)) if !is_usable || height - old < 1000.0 + 5.0 * height.abs() => break,
                _ if is_usable => best = Some((height, tried.clone())),
                _ if attempt % 10 != 0 => break,
                _ => {}
            }
        }
        if let Some((_, x)) = best {
            return Ok(x);
        }
    }
    tried
        .iter_mut()
        .enumerate()
        .for_each(|(i, x)| *x = given.get(i).copied().flatten().unwrap_or(0.0));
    Err(StartError { point: tried })
}
