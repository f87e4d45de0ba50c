//! Annealing runs, and the choice of their temperatures.

use mixwell_mcmc::{ChainRng, Fault, LogDensity, Sampler, Schedule, State, Tuning, chain_rng};
use mixwell_run::{Error, Result};
use mixwell_stats::Weights;
use mixwell_system::parallel;
use rand::RngExt;

use super::bridge::{Base, Bridge};

const FIRST_TEMPERATURES: usize = 8;
const MAX_TEMPERATURES: usize = 2_048;
const TRIAL_RUNS: usize = 100;
const RUNS_PER_TASK: usize = 10;
const TUNING_ITERATIONS: u64 = 400;

/// A quarter of a turn, which takes a standard normal to an independent point.
const TRAJECTORY_LENGTH: f64 = 1.5;
const MAX_STEPS: f64 = 64.0;

/// A schedule is long enough once `ln(1 + variance of the weights)` is down to this.
const GOOD_SPREAD: f64 = 0.5;

pub(super) struct Annealer<'a, D> {
    density: &'a (dyn Fn() -> Bridge<D> + Sync),
    dim: usize,
    /// What is done at each temperature.
    transition: String,
    rng: ChainRng,
    threads: usize,
}

fn sampler(schedule: &str, dim: usize) -> Result<Sampler> {
    Ok(Sampler::new(&Schedule::parse(schedule)?, &vec![""; dim])?)
}

fn failure(fault: Fault) -> Error {
    Error::invalid(fault.0)
}

impl<'a, D: LogDensity> Annealer<'a, D> {
    /// Tunes a step size at inverse temperature one.
    pub fn new(
        density: &'a (dyn Fn() -> Bridge<D> + Sync),
        rng: ChainRng,
        threads: usize,
    ) -> Result<Self> {
        let mut target = density();
        let dim = target.dim();
        let (mut tuner, mut state) =
            (sampler("heatbath hybrid 5 auto:-0.3", dim)?, State::new(vec![0.0; dim], rng));
        state.tuning = Tuning::new(TUNING_ITERATIONS, Some(0.85));
        while state.tuning.is_warming_up() {
            tuner.iterate(&mut state, &mut target, &mut ()).map_err(failure)?;
        }
        let step = tuner.acceptance(&state)[0].step.unwrap_or(1.0).min(TRAJECTORY_LENGTH / 2.0);
        let steps = (TRAJECTORY_LENGTH / step).ceil().min(MAX_STEPS);
        let transition = format!("heatbath hybrid {steps} {step}:-0.3");
        Ok(Self { density, dim, transition, rng: state.rng, threads })
    }

    /// Inverse temperatures that end at one: as many as it takes for the weights to be fairly even.
    pub fn choose_schedule(&mut self) -> Result<Vec<f64>> {
        let mut betas = respace(&[1.0], &[1.0], FIRST_TEMPERATURES);
        loop {
            let runs = self.runs(&betas, TRIAL_RUNS, <[f64]>::to_vec)?;
            let spread = |log_weight: &dyn Fn(&Vec<f64>) -> f64| {
                let logs: Vec<f64> =
                    runs.iter().map(|run| log_weight(run).max(f64::NEG_INFINITY)).collect();
                Weights::from_logs(&logs).variance(1).ln_1p()
            };
            let total = spread(&|run| run[betas.len() - 1]);
            // Each stage's share of the path is the typical change in log weight across it.
            let stage =
                |k: usize| spread(&|run| run[k] - if k > 0 { run[k - 1] } else { 0.0 }).sqrt();
            let lengths: Vec<f64> = (0..betas.len()).map(stage).collect();
            let growth = if total <= GOOD_SPREAD {
                1.0
            } else {
                (1.5 * total / GOOD_SPREAD).clamp(2.0, 6.0)
            };
            let count = ((betas.len() as f64 * growth) as usize).min(MAX_TEMPERATURES);
            if count <= betas.len() {
                return Ok(betas);
            }
            betas = respace(&betas, &lengths, count);
        }
    }

    /// The final log weight of each of `count` new runs.
    pub fn log_weights(&mut self, betas: &[f64], count: usize) -> Result<Vec<f64>> {
        self.runs(betas, count, |log_weights| log_weights[log_weights.len() - 1])
    }

    /// What `keep` makes of each run's log weight after each temperature.
    fn runs<T: Send>(
        &mut self,
        betas: &[f64],
        count: usize,
        keep: fn(&[f64]) -> T,
    ) -> Result<Vec<T>> {
        let ladder: Vec<String> = betas[..betas.len() - 1].iter().map(f64::to_string).collect();
        let annealing = sampler(
            &format!("AIS {} / temperatures {}", self.transition, ladder.join(" ")),
            self.dim,
        )?;
        let task = |done: usize| (self.rng.random(), RUNS_PER_TASK.min(count - done));
        let tasks: Vec<(u64, usize)> = (0..count).step_by(RUNS_PER_TASK).map(task).collect();
        let (dim, density) = (self.dim, self.density);
        let work = |(target, annealing): &mut (Bridge<D>, Sampler), (seed, runs): (u64, usize)| {
            let mut state = State::new(vec![0.0; dim], chain_rng(seed, 0));
            let mut log_weights = vec![0.0; betas.len()];
            let run = |_| {
                for log_weight in &mut log_weights {
                    annealing.iterate(&mut state, target, &mut Base).map_err(failure)?;
                    *log_weight = state.report.log_weight;
                }
                // A run that ends in another mode is for that mode's own runs to count.
                log_weights[betas.len() - 1] += target.target.log_share(state.position());
                Ok(keep(&log_weights))
            };
            (0..runs).map(run).collect::<Result<Vec<T>>>()
        };
        let done = parallel::map_with(self.threads, tasks, || (density(), annealing.clone()), work);
        Ok(done.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// `count` inverse temperatures at equal distances along a path whose stages end at `betas`.
fn respace(betas: &[f64], lengths: &[f64], count: usize) -> Vec<f64> {
    // No stage counts for nothing, however its few trial runs fell.
    let lengths: Vec<f64> = lengths.iter().map(|length| length.max(1e-3)).collect();
    let total: f64 = lengths.iter().sum();
    let (mut stage, mut behind) = (0, 0.0);
    let place = |i: usize| {
        let distance = total * i as f64 / count as f64;
        while stage + 1 < betas.len() && behind + lengths[stage] < distance {
            (behind, stage) = (behind + lengths[stage], stage + 1);
        }
        let from = if stage > 0 { betas[stage - 1] } else { 0.0 };
        from + (betas[stage] - from) * (distance - behind) / lengths[stage]
    };
    (1..count).map(place).chain([1.0]).collect()
}
