//! Integrals of `exp(kappa (cos x - 1))`, round the circle and along an arc.

use std::f64::consts::{PI, TAU};

use super::Dual;
use crate::quadrature::{LONG, NEGLIGIBLE};

/// From here the asymptotic series of `I₀` reaches rounding before it diverges.
const ASYMPTOTIC_FROM: f64 = 20.0;

/// The logarithm of the integral round the circle, `2π I₀(kappa) e^-kappa`.
pub fn ln_von_mises_circle(kappa: Dual) -> Dual {
    let series = |ratio: &dyn Fn(f64) -> Dual| {
        let (mut term, mut sum, mut k) = (Dual::from(1.0), Dual::from(1.0), 1.0);
        while term.value > 1e-17 * sum.value {
            term = term * ratio(k);
            (sum, k) = (sum + term, k + 1.0);
        }
        sum.ln()
    };
    if kappa.value < ASYMPTOTIC_FROM {
        series(&|k| kappa * kappa / (4.0 * k * k)) - kappa + TAU.ln()
    } else {
        series(&|k| Dual::from((2.0 * k - 1.0).powi(2) / (8.0 * k)) / kappa)
            - (kappa / TAU).ln() * 0.5
    }
}

/// The logarithm of the integral over the arc that starts at `from`, of at most one turn.
pub fn ln_von_mises_arc(from: Dual, width: Dual, kappa: Dual) -> Dual {
    let arc = Arc::new(from.value, width.value, kappa.value);
    let share = |x: f64| (kappa.value * drop_at(x) - arc.ln_mass).exp();
    let parts = [
        from.chain(0.0, || -share(from.value)),
        (from + width).chain(0.0, || share(from.value + width.value)),
        kappa.chain(0.0, || arc.mean_drop),
    ];
    Dual { value: arc.ln_mass, slope: parts.iter().map(|part| part.slope).sum() }
}

/// How far along that arc its centre of mass is.
pub fn von_mises_arc_mean(from: f64, width: f64, kappa: f64) -> f64 {
    Arc::new(from, width, kappa).mean_distance
}

/// `cos x - 1`.
fn drop_at(x: f64) -> f64 {
    -2.0 * (0.5 * x).sin().powi(2)
}

struct Arc {
    ln_mass: f64,
    mean_drop: f64,
    mean_distance: f64,
}

impl Arc {
    /// Cuts the arc where the integrand turns, and follows each piece down from its higher end.
    fn new(from: f64, width: f64, kappa: f64) -> Self {
        let from = from - TAU * (from / TAU).round();
        let passes_mode = from <= 0.0 && from + width >= 0.0 || from + width >= TAU;
        let top = if passes_mode { 0.0 } else { drop_at(from).max(drop_at(from + width)) };
        let (mut mass, mut drop, mut distance) = (0.0, 0.0, 0.0);
        for half in -1..3 {
            let [start, end] =
                [half, half + 1].map(|turn| (f64::from(turn) * PI - from).max(0.0).min(width));
            let (high, direction) = if half % 2 == 0 { (start, 1.0) } else { (end, -1.0) };
            let angle = |drop: f64| 2.0 * (-0.5 * drop).min(1.0).sqrt().asin();
            let level = drop_at(from + high);
            let length = (angle(level - NEGLIGIBLE / kappa) - angle(level)).min(end - start);
            for (down, weight) in LONG.nodes(length).filter(|_| end > start) {
                let along = high + direction * down;
                let level = drop_at(from + along);
                let share = weight * (kappa * (level - top)).exp();
                (mass, drop, distance) =
                    (mass + share, drop + share * level, distance + share * along);
            }
        }
        Self {
            ln_mass: kappa * top + mass.ln(),
            mean_drop: drop / mass,
            mean_distance: distance / mass,
        }
    }
}
