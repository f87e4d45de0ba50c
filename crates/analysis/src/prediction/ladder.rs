//! The predictive density of a row that a refit does not expect.
//!
//! It is the ratio of the posterior's normalising constants with and without the row, and an average
//! over the draws of either is far off unless they overlap. So the model is sampled at rungs between
//! the two, with a power of the row's likelihood, until each rung overlaps the next. A row outside
//! the support of most draws is first brought within it, by narrowing its leeway.

use mixwell_language::TemperedRow;
use mixwell_run::{Fit, Result};
use mixwell_stats::{Bridge, mcse_mean, mean, quantiles, tempering_step};

use super::{Predictor, Series};

/// The overlap at which two rungs need none between them. Their bridge is then good to about 0.06.
const ENOUGH_OVERLAP: f64 = 0.2;
/// Below this overlap, the draws that a bridge rests on are too few to tell its error.
const LEAST_OVERLAP: f64 = 0.02;
/// The share of a rung's draws that the next is chosen to keep in effect.
const KEPT: f64 = 0.15;
/// The most rungs for one row.
const MOST_RUNGS: usize = 400;
/// After so many refits that fail their checks, more rungs are unlikely to help.
const MOST_FAILURES: usize = 8;

/// A row's log predictive density, and its Monte Carlo standard error.
#[derive(Clone, Copy, Debug)]
pub(super) struct Score {
    pub elpd: f64,
    pub error: f64,
}

/// How a row counts in a run, and how it fares in each draw.
pub(super) struct Rung {
    at: TemperedRow,
    log_likelihood: Vec<f64>,
    /// How far inside its support the row is.
    clearance: Vec<f64>,
    draws_per_chain: usize,
}

/// A row that is left out.
pub(super) fn without(row: u32) -> TemperedRow {
    TemperedRow { row, power: 0.0, leeway: f64::INFINITY }
}

/// A row of which this share counts.
pub(super) fn with(row: u32, power: f64) -> TemperedRow {
    TemperedRow { row, power, leeway: 0.0 }
}

impl Rung {
    /// From a run in which the row counts as `at` says.
    pub fn new(at: TemperedRow, fit: &Fit) -> Result<Self> {
        let series = [Series::LogLikelihood(None), Series::Clearance];
        let [mut log_likelihood, clearance] =
            Predictor::new(fit, None).row(at.row as usize, series)?;
        // NaN rejects a point, as no likelihood does.
        log_likelihood.iter_mut().for_each(|it| *it = it.max(f64::NEG_INFINITY));
        Ok(Self { at, log_likelihood, clearance, draws_per_chain: fit.draws_per_chain() })
    }

    /// At each draw, the log of the ratio of the density of `to` to that of `from`.
    fn log_ratios(&self, from: TemperedRow, to: TemperedRow) -> Vec<f64> {
        let ratio = |(&log_likelihood, &clearance): (&f64, &f64)| match to.power - from.power {
            _ if clearance < -to.leeway => f64::NEG_INFINITY,
            0.0 => 0.0,
            more => more * log_likelihood,
        };
        self.log_likelihood.iter().zip(&self.clearance).map(ratio).collect()
    }

    /// Where to put a rung between this and the one above.
    fn towards(&self, above: TemperedRow) -> TemperedRow {
        let power = if self.at.power > 0.0 {
            self.at.power.sqrt() * above.power.sqrt()
        } else if self.clearance.iter().filter(|&&it| it < -above.leeway).count() * 2
            > self.clearance.len()
        {
            let [clearance] = quantiles(&mut self.clearance.clone(), [1.0 - KEPT]);
            return TemperedRow { leeway: (-clearance).max(above.leeway), ..self.at };
        } else {
            above.power * tempering_step(&self.log_ratios(self.at, above), KEPT).min(0.5)
        };
        TemperedRow { power, ..above }
    }
}

/// The bridge from one rung to the next.
struct Link {
    bridge: Bridge,
    /// By Jensen's inequality, the log ratio is between the means of the two sides' log ratios.
    range: [f64; 2],
}

impl Link {
    fn new(below: &Rung, above: &Rung) -> Self {
        let [from, to] = [below, above].map(|rung| rung.log_ratios(below.at, above.at));
        Self { bridge: Bridge::new(&from, &to), range: [mean(&from), mean(&to)] }
    }

    fn width(&self) -> f64 {
        self.range[1] - self.range[0]
    }
}

/// The score of a row, given runs without it and with it. `refit` makes any others, each with its
/// own random numbers, and says whether it passed its checks.
pub(super) fn climb(
    ends: [Rung; 2],
    mut refit: impl FnMut(TemperedRow) -> Result<(Rung, bool)>,
) -> Result<Score> {
    let (mut links, mut rungs) = (vec![Link::new(&ends[0], &ends[1])], Vec::from(ends));
    let mut failures = 0;
    while rungs.len() < MOST_RUNGS && failures < MOST_FAILURES {
        let weak = (0..links.len()).filter(|&at| links[at].bridge.overlap < ENOUGH_OVERLAP);
        let Some(at) = weak.max_by(|&a, &b| links[a].width().total_cmp(&links[b].width())) else {
            break;
        };
        let between = rungs[at].towards(rungs[at + 1].at);
        if between == rungs[at].at || between == rungs[at + 1].at {
            break;
        }
        let (rung, converged) = refit(between)?;
        failures += usize::from(!converged);
        links.splice(at..=at, [Link::new(&rungs[at], &rung), Link::new(&rung, &rungs[at + 1])]);
        rungs.insert(at + 1, rung);
    }
    Ok(score(&rungs, &links))
}

fn score(rungs: &[Rung], links: &[Link]) -> Score {
    let is_sound = |link: &&Link| link.bridge.overlap >= LEAST_OVERLAP;
    // A rung's draws serve the bridges on both sides of it, whose errors are not independent.
    let variance = |(at, rung): (usize, &Rung)| {
        let mut influence = vec![0.0; rung.clearance.len()];
        for (link, side) in [(at, 0), (at.wrapping_sub(1), 1)] {
            let own =
                links.get(link).filter(is_sound).map_or(&[][..], |it| &it.bridge.influence[side]);
            influence.iter_mut().zip(own).for_each(|(sum, own)| *sum += own);
        }
        mcse_mean(&influence.chunks(rung.draws_per_chain).collect::<Vec<_>>()).powi(2)
    };
    let noise: f64 = rungs.iter().enumerate().map(variance).sum();
    let gaps: f64 =
        links.iter().filter(|link| !is_sound(link)).map(|link| link.width() / 2.0).sum();
    Score {
        elpd: links.iter().map(|link| link.bridge.log_ratio).sum(),
        error: noise.sqrt().hypot(gaps),
    }
}
