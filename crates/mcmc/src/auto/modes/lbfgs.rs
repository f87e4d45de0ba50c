//! A few steps uphill, by limited-memory BFGS.

use std::collections::VecDeque;

use mixwell_numerics::Padded;

use crate::auto::geometry::{Phase, Whitened};

const MEMORY: usize = 12;

/// A step, the fall in the gradient over it, and their dot product.
type Pair = (Padded, Padded, f64);

/// Moves `at`, which must have been evaluated, uphill for at most `steps` steps, or until they gain
/// less than `enough`.
pub fn maximise(space: &mut Whitened, at: &mut Phase, steps: usize, enough: f64) {
    let mut pairs: VecDeque<Pair> = VecDeque::new();
    let mut small_gains = 0;
    for _ in 0..steps {
        let Some(next) = search_line(space, at, &direction(&pairs, &at.gradient), enough) else {
            return;
        };
        let (mut step, mut fall) = (next.y.clone(), at.gradient.clone());
        step.add_scaled(-1.0, &at.y);
        fall.add_scaled(-1.0, &next.gradient);
        let curvature = step.dot(&fall);
        if curvature > 1e-10 * (step.dot(&step) * fall.dot(&fall)).sqrt() {
            pairs.push_front((step, fall, curvature));
            pairs.truncate(MEMORY);
        }
        small_gains = if next.log_density - at.log_density < enough { small_gains + 1 } else { 0 };
        *at = next;
        if small_gains == 2 {
            return;
        }
    }
}

/// The two-loop recursion (Nocedal and Wright, algorithm 7.4).
fn direction(pairs: &VecDeque<Pair>, gradient: &Padded) -> Padded {
    let mut direction = gradient.clone();
    let mut weights = Vec::with_capacity(pairs.len());
    for (step, fall, curvature) in pairs {
        weights.push(step.dot(&direction) / curvature);
        direction.add_scaled(-weights[weights.len() - 1], fall);
    }
    if let Some((_, fall, curvature)) = pairs.front() {
        let scale = curvature / fall.dot(fall);
        direction.iter_mut().for_each(|x| *x *= scale);
    }
    for ((step, fall, curvature), weight) in pairs.iter().zip(weights).rev() {
        direction.add_scaled(weight - fall.dot(&direction) / curvature, step);
    }
    direction
}

/// A higher point along `direction`. The step shrinks until it gains, or grows while the slope stays
/// steep: under an exponential wall a Newton step gains only a constant factor.
fn search_line(
    space: &mut Whitened,
    from: &Phase,
    direction: &Padded,
    enough: f64,
) -> Option<Phase> {
    let slope = direction.dot(&from.gradient);
    let (mut length, mut has_shrunk, mut best) = (1.0, false, None::<Phase>);
    for _ in 0..30 {
        let mut trial = from.clone();
        trial.y.add_scaled(length, direction);
        let floor =
            best.as_ref().map_or(from.log_density + 1e-4 * length * slope, |best| best.log_density);
        if space.evaluate(&mut trial) && trial.log_density > floor {
            let is_steep =
                direction.dot(&trial.gradient) > if best.is_some() { 0.0 } else { 0.3 * slope };
            best = Some(trial);
            if has_shrunk || !is_steep {
                break;
            }
            length *= 2.5;
        } else if best.is_some() || length * slope < 0.1 * enough {
            break;
        } else {
            (length, has_shrunk) = (0.25 * length, true);
        }
    }
    best
}
