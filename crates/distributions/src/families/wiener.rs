//! The time that a diffusion takes to reach its upper boundary, given that it gets there first.
//!
//! Each formula has one series for short times and one for long (Navarro and Fuss 2009), in units
//! where the boundaries are 1 apart.

use std::f64::consts::PI;

use mixwell_numerics::special::LN_SQRT_TAU;

use super::inv_gaussian;
use super::prelude::*;
use crate::logs::{log_sum_exp, log_tilted_tail, log1m_exp};
use crate::vectors::total;

pub static WIENER_TIME: Family = Family {
    name: "wiener_time",
    arguments: &[
        scalar("alpha", Domain::Positive),
        scalar("beta", Domain::Proportion),
        scalar("delta", Domain::Real),
    ],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| {
            let drift = (a[2] * a[0]).abs().max(LEAST_DRIFT);
            Rc::new(Wiener { unit: a[0].square(), start: a[1], drift })
        },
        draw: Some(|a, rng| a[0] * a[0] * draw(a[1], (a[2] * a[0]).abs().max(LEAST_DRIFT), rng)),
    },
};

/// The law depends on the square of the drift, so a smaller one is 0 to the last digit.
const LEAST_DRIFT: f64 = 1e-9;
/// The time at which the series of the density change over. Both are then exact to rounding.
const LONG: f64 = 0.35;
/// The start is reflected in the boundaries, this many pairs of widths away.
const IMAGES: [f64; 4] = [-1.0, 1.0, -2.0, 2.0];

/// A time with no lower boundary, kept with the chance that its path stayed clear of one.
fn draw(start: f64, drift: f64, rng: &mut dyn rand::Rng) -> f64 {
    // Few paths survive from a lower start, and their law is the same to eight digits.
    let gap = 1.0 - start.max(1e-4);
    loop {
        let time = inv_gaussian::draw(gap / drift, gap * gap, rng);
        let image = |k: &f64| (1.0 + 2.0 * k / gap) * (-2.0 * k * (k + gap) / time).exp();
        let wave = |k: f64| k * (k * PI * gap).sin() * (-0.5 * (k * PI).powi(2) * time).exp();
        let chance = match time < LONG {
            true => 1.0 + IMAGES.iter().map(image).sum::<f64>(),
            false => {
                let alone = gap * time.powf(-1.5) * (-0.5 * gap * gap / time - LN_SQRT_TAU).exp();
                PI * [1.0, 2.0, 3.0, 4.0].map(wave).iter().sum::<f64>() / alone
            }
        };
        if random::uniform(rng) < chance || chance.is_nan() {
            return time;
        }
    }
}

struct Wiener<'g> {
    /// Of time.
    unit: Expr<'g>,
    start: Expr<'g>,
    /// Its size. Given the boundary, its sign does not matter.
    drift: Expr<'g>,
}

impl<'g> Wiener<'g> {
    /// The logarithm of `sinh(drift) / sinh(drift * start)`, which makes the density integrate to 1.
    fn log_constant(&self) -> Expr<'g> {
        let Self { start, drift, .. } = *self;
        drift * (1.0 - start) + ((-2.0 * drift).exp_m1() / (-2.0 * drift * start).exp_m1()).ln()
    }

    /// The series for long times, with its `k`th term times `factor(k)`.
    fn log_waves(&self, time: Expr<'g>, terms: u8, factor: impl Fn(f64) -> Expr<'g>) -> Expr<'g> {
        let wave = |k: f64| {
            let fall = (-0.5 * PI * PI * (k * k - 1.0) * time).exp();
            PI * k * (k * PI * (1.0 - self.start)).sin() * factor(k) * fall
        };
        total((1..=terms).map(f64::from).map(wave)).ln()
            - 0.5 * (PI * PI + self.drift.square()) * time
    }

    /// The lower tail for short times, from that with one boundary at each image's distance.
    fn log_early(&self, time: Expr<'g>) -> Expr<'g> {
        let (drift, gap) = (self.drift, 1.0 - self.start);
        let alone = |distance: Expr<'g>| {
            let [z, reflected] = [-1.0, 1.0].map(|it| (drift * time + it * distance) / time.sqrt());
            let tilted = log_tilted_tail(2.0 * drift * distance, reflected, z);
            log_sum_exp(&[z.normal_log_cdf(), tilted]) - drift * distance
        };
        let image = |k: f64| k.signum() * (alone((gap + 2.0 * k).abs()) - alone(gap)).exp();
        alone(gap) + total(IMAGES.map(image)).ln_1p()
    }
}

impl<'g> Density<'g> for Wiener<'g> {
    fn support(&self) -> Support<'g> {
        Support::positive(self.unit.graph())
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        let (time, gap) = (y / self.unit, 1.0 - self.start);
        let image = |k: f64| (gap + 2.0 * k) * (-2.0 * k * (gap + k) / time).exp();
        let short = (gap + total(IMAGES.map(image))).ln()
            - 1.5 * time.ln()
            - 0.5 * (gap.square() / time + self.drift.square() * time)
            - LN_SQRT_TAU;
        let long = self.log_waves(time, 4, |_| y.graph().scalar(1.0));
        time.lt(LONG).select(short, long) + (self.log_constant() - self.unit.ln())
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let time = y / self.unit;
        let late = self.log_waves(time, 10, |k| 2.0 / (self.drift.square() + (k * PI).powi(2)));
        let [early, late] = [self.log_early(time), late].map(|it| it + self.log_constant());
        time.lt(0.1).select(tail.pick(early, log1m_exp(early)), tail.pick(log1m_exp(late), late))
    }

    fn mean(&self) -> Expr<'g> {
        let Self { unit, start, drift } = *self;
        // `(x coth x - 1) / x²`.
        let excess = |x: Expr<'g>| {
            let series = 1.0 / 3.0 - x.square() * (1.0 / 45.0 - x.square() * (2.0 / 945.0));
            x.lt(0.03).select(series, (x + 2.0 * x / (2.0 * x).exp_m1() - 1.0) / x.square())
        };
        unit * (excess(drift) - start.square() * excess(start * drift))
    }
}
