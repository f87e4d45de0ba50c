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
    let (mut direction, mut ends, mut small_gains) = (at.y.clone(), [at.clone(), at.clone()], 0);
    for _ in 0..steps {
        direction.copy_from_slice(&at.gradient);
        precondition(&mut direction, &pairs);
        if !search_line(space, at, &direction, enough, &mut ends) {
            return;
        }
        let next = &mut ends[0];
        let (mut step, mut fall) = (next.y.clone(), at.gradient.clone());
        step.add_scaled(-1.0, &at.y);
        fall.add_scaled(-1.0, &next.gradient);
        let curvature = step.dot(&fall);
        if curvature > 1e-10 * (step.dot(&step) * fall.dot(&fall)).sqrt() {
            pairs.push_front((step, fall, curvature));
            pairs.truncate(MEMORY);
        }
        small_gains = if next.log_density - at.log_density < enough { small_gains + 1 } else { 0 };
        std::mem::swap(at, next);
        if small_gains == 2 {
            return;
        }
    }
}

/// Turns a gradient into a step, by the two-loop recursion (Nocedal and Wright, algorithm 7.4).
fn precondition(direction: &mut Padded, pairs: &VecDeque<Pair>) {
    let mut weights = [0.0; MEMORY];
    for ((step, fall, curvature), weight) in pairs.iter().zip(&mut weights) {
        *weight = step.dot(direction) / curvature;
        direction.add_scaled(-*weight, fall);
    }
    if let Some((_, fall, curvature)) = pairs.front() {
        let scale = curvature / fall.dot(fall);
        direction.iter_mut().for_each(|x| *x *= scale);
    }
    for ((step, fall, curvature), weight) in pairs.iter().zip(weights).rev() {
        direction.add_scaled(weight - fall.dot(direction) / curvature, step);
    }
}

/// Whether it found a higher point along `direction`, which is then `best`. The step shrinks until it
/// gains, or grows while the slope stays steep: under an exponential wall a Newton step gains only a
/// constant factor.
fn search_line(
    space: &mut Whitened,
    from: &Phase,
    direction: &Padded,
    enough: f64,
    [best, trial]: &mut [Phase; 2],
) -> bool {
    let slope = direction.dot(&from.gradient);
    let (mut length, mut has_shrunk, mut has_gained) = (1.0, false, false);
    for _ in 0..30 {
        trial.y.copy_from_slice(&from.y);
        trial.y.add_scaled(length, direction);
        let floor =
            if has_gained { best.log_density } else { from.log_density + 1e-4 * length * slope };
        if space.evaluate(trial) && trial.log_density > floor {
            let is_steep =
                direction.dot(&trial.gradient) > if has_gained { 0.0 } else { 0.3 * slope };
            std::mem::swap(best, trial);
            has_gained = true;
            if has_shrunk || !is_steep {
                break;
            }
            length *= 2.5;
        } else if has_gained || length * slope < 0.1 * enough {
            break;
        } else {
            (length, has_shrunk) = (0.25 * length, true);
        }
    }
    has_gained
}
