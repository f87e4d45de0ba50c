//! Symplectic integrators, each reduced to a list of kicks and drifts.
//!
//! The two- and four-stage methods are those of McLachlan and Atela (1992), "The accuracy of
//! symplectic integrators", Nonlinearity 5.

use std::f64::consts::FRAC_1_SQRT_2;

use serde::{Deserialize, Serialize};

use super::words::{Domain, ScheduleError, UNIT, Words};

/// How one step of a trajectory is computed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Integrator {
    /// The splitting.
    pub method: Method,
    /// Which way round its stages are applied.
    pub direction: Direction,
    /// Start with the position (`halfq`, `firstq`) rather than the momentum.
    pub position_first: bool,
}

/// A way to split a step into updates of momentum and position.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Method {
    /// `leapfrog`, with each step cut into `n` parts, or `-2n` if `n` is negative.
    Leapfrog(i32),
    /// `opt2`: the two-stage method with the least error.
    Optimal2,
    /// `gen2`: the two-stage method with this last coefficient.
    General2(f64),
    /// `opt4`: the four-stage method with the least error.
    Optimal4,
}

/// Which way round an unsymmetric method is applied.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    /// As published.
    Forward,
    /// `rev`: last stage first.
    Reversed,
    /// `sym`: half a step each way, which makes it reversible.
    Symmetric,
}

/// A kick of the momentum followed by a drift of the position, as fractions of the step.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Stage {
    pub kick: f64,
    pub drift: f64,
}

/// One step: `repeats` times, the stages and then a last kick.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Splitting {
    pub stages: Vec<Stage>,
    pub last_kick: f64,
    pub repeats: u32,
}

impl Default for Integrator {
    fn default() -> Self {
        Self { method: Method::Leapfrog(1), direction: Direction::Forward, position_first: false }
    }
}

impl Integrator {
    /// Whether a step undoes itself once the momentum is negated, as exact operators require.
    pub fn is_reversible(&self) -> bool {
        matches!(self.method, Method::Leapfrog(_)) || self.direction == Direction::Symmetric
    }

    pub(super) fn read(words: &mut Words) -> Result<Self, ScheduleError> {
        const NOT_ONE: Domain = Domain { description: "other than 1", allows: |x| x != 1.0 };
        let name = words.take_if(|word| ["leapfrog", "opt2", "gen2", "opt4"].contains(&word));
        let name = name.ok_or_else(|| {
            words.error_ahead("expected `leapfrog`, `opt2`, `gen2`, `opt4` or `temperatures` here")
        })?;
        let direction = match name {
            "leapfrog" => Direction::Forward,
            _ if words.eat("rev") => Direction::Reversed,
            _ if words.eat("sym") => Direction::Symmetric,
            _ => Direction::Forward,
        };
        let first = words.take_if(|word| {
            name != "opt4" && ["halfp", "halfq", "firstp", "firstq"].contains(&word)
        });
        let method = match name {
            "leapfrog" => Method::Leapfrog(leapfrog_parts(words)?),
            "opt2" => Method::Optimal2,
            "opt4" => Method::Optimal4,
            _ => {
                let word = words.required("the coefficient a2")?;
                Method::General2(words.real(word, "the coefficient a2", NOT_ONE)?)
            }
        };
        // A fraction of the cases may be named for approximate gradients; ours are always exact.
        if let Some(word) = words.numeric() {
            words.real(word, "the fraction of cases", UNIT)?;
        }
        Ok(Self { method, direction, position_first: first.is_some_and(|w| w.ends_with('q')) })
    }

    pub(crate) fn splitting(&self) -> Splitting {
        let two_stage = |a2: f64| {
            let b2 = 0.5 / (1.0 - a2);
            vec![1.0 - b2, 1.0 - a2, b2, a2]
        };
        let (coefficients, repeats) = match self.method {
            Method::Leapfrog(n) => {
                let parts = n.unsigned_abs() * if n < 0 { 2 } else { 1 };
                ([0.5, 1.0, 0.5].map(|c| c / f64::from(parts)).to_vec(), parts)
            }
            Method::Optimal2 => (two_stage(1.0 - FRAC_1_SQRT_2), 1),
            Method::General2(a2) => (two_stage(a2), 1),
            Method::Optimal4 => (OPTIMAL_4.to_vec(), 1),
        };
        // The coefficients belong to kicks and drifts by turns.
        let is_kick = |i: usize| i.is_multiple_of(2) != self.position_first;
        let forward = coefficients.iter().enumerate().map(|(i, &c)| (is_kick(i), c));
        let moves: Vec<_> = match self.direction {
            Direction::Forward => forward.collect(),
            Direction::Reversed => forward.rev().collect(),
            Direction::Symmetric => {
                forward.clone().chain(forward.rev()).map(|(kick, c)| (kick, c / 2.0)).collect()
            }
        };
        let (mut stages, mut kick) = (Vec::<Stage>::new(), 0.0);
        for (is_kick, c) in moves {
            match stages.last_mut() {
                _ if is_kick => kick += c,
                Some(last) if kick == 0.0 => last.drift += c,
                _ => stages.push(Stage { kick: std::mem::take(&mut kick), drift: c }),
            }
        }
        Splitting { stages, last_kick: kick, repeats }
    }
}

const OPTIMAL_4: [f64; 8] = [
    0.134_496_199_277_431_1,
    0.515_352_837_431_122_9,
    -0.224_819_803_079_420_8,
    -0.085_782_019_412_973_65,
    0.756_320_000_515_668_3,
    0.441_583_023_616_466_5,
    0.334_003_603_286_321_4,
    0.128_846_158_365_384_2,
];

fn leapfrog_parts(words: &mut Words) -> Result<i32, ScheduleError> {
    let is_count = |word: &str| word.parse::<i64>().is_ok();
    let Some(word) = words.take_if(is_count) else { return Ok(1) };
    let parts = word.parse().ok().filter(|n: &i32| (1..=1000).contains(&n.unsigned_abs()));
    parts.ok_or_else(|| words.error("the number of parts must be from 1 to 1000, or minus that"))
}
