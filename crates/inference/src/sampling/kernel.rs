//! A chain in motion: a sampler's state, the density that it explores, and its counts.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use mixwell_language::{Coordinates, Model};
use mixwell_mcmc::auto::gibbs::GibbsChain;
use mixwell_mcmc::auto::{AutoChain, Settings, Step};
use mixwell_mcmc::{Acceptance, ChainError, Schedule, ScheduleChain, chain_rng};
use mixwell_run::{Chain, Checkpoint, Error, Goal, Identity, OperatorTally, Options, Result};
use mixwell_system::memory;
use serde::{Deserialize, Serialize};

use super::init;
use super::search::Origin;
use crate::target::{Linear, LinearTarget, Posterior, Target};

/// Names the encoding of [`State`]. Any change to the source changes it, so none can be forgotten.
const ENCODING: &str = concat!("mixwell ", env!("CARGO_PKG_VERSION"), "+", env!("SOURCE_CHECKSUM"));

/// A chain keeps each column apart, so draws are handed over many at a time, to fill whole cache lines.
const HELD: usize = 8;

#[derive(Serialize, Deserialize)]
enum State {
    Auto(Box<AutoChain>),
    Gibbs(Box<GibbsChain>),
    Explicit(Box<ScheduleChain>),
}

/// What a [`State`] runs on.
enum Ground<'a> {
    Density(Box<Target>),
    Linear(&'a Linear, Box<LinearTarget>),
}

/// All that the chains of a run share.
pub(super) struct Recipe {
    model: Model,
    posterior: Posterior,
    /// The same as a linear model, if it is one and no option asks for trajectories.
    linear: Option<Linear>,
    /// An explicit sampler, and the names that it knows the coordinates by.
    explicit: Option<(Schedule, Vec<String>)>,
    settings: Settings,
    start: Vec<Option<f64>>,
    thin: u64,
    /// For each seed that has a chain still to start.
    origins: BTreeMap<u64, Origin>,
}

impl Recipe {
    pub fn new(model: &Model, options: &Options) -> Result<Self> {
        let start = init::initial_point(model, options)?;
        let explicit = options.schedule()?.map(|schedule| (schedule, coordinate_names(model)));
        let posterior = match &explicit {
            None => Posterior::new(model, Coordinates::Adaptive),
            Some((schedule, _)) if schedule.ladder.is_some() => Posterior::temperable(model),
            Some(_) => Posterior::new(model, Coordinates::Plain),
        };
        let may_sweep = explicit.is_none()
            && options.target_accept.is_none()
            && options.warmup != Some(0)
            && posterior.dim() == model.dim()
            && start.iter().all(Option::is_none);
        let start = posterior.sampled(&start);
        Ok(Self {
            model: model.clone(),
            posterior,
            linear: may_sweep.then(|| Linear::new(model)).flatten(),
            explicit,
            settings: Settings { warmup: options.warmup, target_accept: options.target_accept },
            start,
            thin: options.thin as u64,
            origins: BTreeMap::new(),
        })
    }

    /// Searches for the modes, if any of `chains` has yet to start from them. The search is not saved,
    /// since a seed repeats it.
    pub fn search<'a>(
        &mut self,
        chains: impl Iterator<Item = &'a Chain>,
        threads: usize,
        mut watch: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<ControlFlow<()>> {
        let searches = self.explicit.is_none() && self.settings.warmup != Some(0);
        let is_unstarted =
            |chain: &&Chain| chain.checkpoint.as_ref().is_none_or(|it| it.encoding != ENCODING);
        for seed in chains.filter(is_unstarted).map(|chain| chain.identity.seed) {
            if searches && !self.origins.contains_key(&seed) {
                let model = (&self.model, &self.posterior, self.linear.as_ref());
                let found =
                    Origin::new(model, (self.settings, &self.start, seed), threads, &mut watch);
                let Some(origin) = found.map_err(|fault| self.explain(fault.into()))? else {
                    return Ok(ControlFlow::Break(()));
                };
                self.origins.insert(seed, origin);
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Takes a chain up where it left off, and retunes it if the goal says so.
    pub fn kernel(&self, chain: &Chain, goal: Goal, threads: usize) -> Result<Kernel<'_>> {
        let origin = self.origins.get(&chain.identity.seed);
        let mut counts = chain.checkpoint.as_ref().map(Checkpoint::counts).unwrap_or_default();
        let mut state = match &chain.checkpoint {
            Some(saved) if saved.encoding == ENCODING => decode(saved, chain)?,
            saved => {
                counts.modes = match origin {
                    Some(Origin::Modes(_, list)) => list.clone(),
                    _ => None,
                };
                match saved {
                    Some(saved) => self.restart(chain, saved, origin)?,
                    None => self.start(chain.identity, self.start.clone(), origin)?,
                }
            }
        };
        if counts.retunes < goal.retunes as i64 {
            match &mut state {
                State::Auto(chain) => chain.retune(),
                State::Gibbs(chain) => chain.retune(),
                State::Explicit(_) => {}
            }
            counts = counts.retuned();
        }
        counts.retunes = goal.retunes as i64;
        let ground = match (&state, &self.linear) {
            (State::Gibbs(_), Some(linear)) => Ground::Linear(linear, Box::new(linear.target())),
            _ => {
                let mut target = Box::new(self.posterior.target());
                target.use_threads(threads);
                Ground::Density(target)
            }
        };
        Ok(Kernel { recipe: self, state, ground, counts, goal: goal.draws, held: Vec::new() })
    }

    fn explain(&self, fault: ChainError) -> Error {
        let ChainError::Start(fault) = fault else { return Error::invalid(fault.to_string()) };
        self.model.explain(&self.posterior.completed(&fault.point)).map_or_else(
            || Error::invalid(format!("{fault}; give one with --init, or use tighter priors")),
            Error::from,
        )
    }

    /// A new sampler in place of another build's. It starts from the modes, or else the last draw.
    fn restart(&self, chain: &Chain, saved: &Checkpoint, origin: Option<&Origin>) -> Result<State> {
        let names = self.model.names().into_iter().take(self.model.parameter_len());
        let last = names.zip(0..).filter_map(|(name, at)| Some((name, *chain.column(at).last()?)));
        let start = Some(last.collect::<Vec<_>>())
            .filter(|last| !last.is_empty())
            .and_then(|last| Some(self.posterior.sampled(&self.model.initial_point(&last).ok()?)));
        // The chain has used its own stream already.
        let seed = chain.identity.seed ^ (1 + saved.warmup + saved.iterations).rotate_left(32);
        self.start(
            Identity { seed, ..chain.identity },
            start.unwrap_or_else(|| self.start.clone()),
            origin,
        )
    }

    fn start(
        &self,
        Identity { seed, stream, .. }: Identity,
        start: Vec<Option<f64>>,
        origin: Option<&Origin>,
    ) -> Result<State> {
        let rng = chain_rng(seed, stream - 1);
        Ok(match (&self.explicit, origin) {
            (None, Some(Origin::Pilots(pilots))) => {
                State::Gibbs(Box::new(GibbsChain::new(pilots, self.settings, stream - 1, rng)))
            }
            (None, Some(Origin::Modes(modes, _))) => {
                State::Auto(Box::new(AutoChain::among(modes, stream - 1, rng)))
            }
            (None, None) => State::Auto(Box::new(AutoChain::new(self.settings, rng, start))),
            (Some((schedule, names)), _) => State::Explicit(Box::new(ScheduleChain::new(
                schedule,
                names,
                self.settings,
                rng,
                start,
            )?)),
        })
    }
}

/// What operators call each coordinate: its element's name, where the two correspond one to one.
fn coordinate_names(model: &Model) -> Vec<String> {
    let names = |variable: &mixwell_language::Variable| match &variable.coordinates {
        Some(own) if own.len() == variable.len() => variable.names().into_iter().collect(),
        Some(own) => (1..=own.len()).map(|k| format!("{}[#{k}]", variable.name)).collect(),
        None => Vec::new(),
    };
    model.variables().iter().flat_map(names).collect()
}

fn decode(checkpoint: &Checkpoint, chain: &Chain) -> Result<State> {
    postcard::from_bytes(&checkpoint.state).map_err(|fault| {
        Error::invalid(format!(
            "the saved state of chain {} cannot be read: {fault}",
            chain.number()
        ))
    })
}

impl State {
    /// There is no step if the state is not one for this ground.
    fn step(&mut self, ground: &mut Ground) -> Option<Result<Step, ChainError>> {
        Some(match (self, ground) {
            (Self::Auto(chain), Ground::Density(it)) => chain.step(&mut **it).map_err(Into::into),
            (Self::Explicit(chain), Ground::Density(it)) => chain.step(&mut **it),
            (Self::Gibbs(chain), Ground::Linear(linear, it)) => {
                Ok(chain.step(&linear.model, &mut **it))
            }
            _ => return None,
        })
    }

    fn position(&self) -> &[f64] {
        match self {
            Self::Auto(chain) => chain.position(),
            Self::Gibbs(chain) => chain.position(),
            Self::Explicit(chain) => chain.position(),
        }
    }

    fn operators(&self) -> Vec<OperatorTally> {
        let Self::Explicit(chain) = self else { return Vec::new() };
        let tally = |Acceptance { operator, updates, accepted, step }| OperatorTally {
            name: operator,
            updates,
            accepted,
            step,
        };
        chain.acceptance().into_iter().map(tally).collect()
    }
}

pub(super) struct Kernel<'a> {
    recipe: &'a Recipe,
    state: State,
    ground: Ground<'a>,
    counts: Checkpoint,
    /// The draws to make room for.
    goal: usize,
    /// The latest draws, a row after another.
    held: Vec<f64>,
}

impl Kernel<'_> {
    /// Adds all its draws to `chain`.
    pub fn hand_over(&mut self, chain: &mut Chain) {
        chain.extend(&self.held);
        self.held.clear();
    }

    /// Makes one iteration, and keeps it for `chain` if it is a draw.
    pub fn step(&mut self, chain: &mut Chain) -> Result<()> {
        let unfit = || {
            Error::invalid(format!(
                "the saved state of chain {} is not this model's",
                chain.number()
            ))
        };
        let step = self.state.step(&mut self.ground).ok_or_else(unfit)?;
        let step = step.map_err(|fault| self.recipe.explain(fault))?;
        let failed_solves = match &mut self.ground {
            Ground::Density(target) => target.take_failed_solves(),
            Ground::Linear(..) => 0,
        };
        let Step::Draw(stats) = step else {
            self.counts.warmup += 1;
            return Ok(());
        };
        self.counts.iterations += 1;
        self.counts.failed_solves += failed_solves;
        self.counts.divergences += u64::from(stats.divergent);
        if self.counts.iterations.is_multiple_of(self.recipe.thin) {
            let statistics = [
                stats.lp,
                stats.accept_stat,
                stats.step_size,
                f64::from(stats.tree_depth),
                f64::from(stats.n_leapfrog),
                f64::from(stats.divergent),
                stats.energy,
            ];
            chain.reserve_pieces(self.goal)?;
            let saved = match &mut self.ground {
                Ground::Density(target) => target.saved(self.state.position()),
                Ground::Linear(_, target) => target.saved(self.state.position()),
            };
            memory::extend(&mut self.held, saved.iter().chain(&statistics).copied());
            if self.held.len() == HELD.min(self.goal - chain.len()) * chain.width() {
                self.hand_over(chain);
            }
        }
        Ok(())
    }

    /// Iterations of warm-up so far.
    pub fn warmup(&self) -> u64 {
        self.counts.warmup
    }

    /// The complete state of a chain that has kept `draws`.
    pub fn checkpoint(&self, draws: usize) -> Result<Checkpoint> {
        let state = postcard::to_stdvec(&self.state)
            .map_err(|fault| Error::invalid(format!("a chain's state cannot be saved: {fault}")))?;
        let operators = self.state.operators();
        Ok(Checkpoint {
            draws,
            operators,
            encoding: ENCODING.into(),
            state,
            ..self.counts.counts()
        })
    }
}

#[cfg(test)]
mod tests {
    use mixwell_language::ModelOptions;

    use super::*;

    /// The draws of a chain that is retuned midway, and saved and restored after every `period` steps.
    fn draws(sampler: Option<&str>, likelihood: &str, period: usize) -> Chain {
        let text = format!("tau ~ half_normal(1)\nx[1:5] ~ normal(0, tau)\ntarget += {likelihood}");
        let model = Model::new(&text, None, &ModelOptions::default()).unwrap();
        let options = Options { sampler: sampler.map(String::from), thin: 2, ..Options::default() };
        let mut recipe = Recipe::new(&model, &options).unwrap();
        let mut chain = Chain::new(1, 6 + mixwell_run::STATISTICS.len());
        let searched = recipe.search([&chain].into_iter(), 1, |_| ControlFlow::Continue(()));
        assert!(searched.unwrap().is_continue());

        for retunes in 0..2 {
            let goal = Goal { draws: 20, retunes, automatic: true, finished: false, passed: false };
            chain.discard_draws();
            while chain.len() < goal.draws {
                let mut kernel = recipe.kernel(&chain, goal, 1).unwrap();
                for _ in 0..period {
                    if chain.len() < goal.draws {
                        kernel.step(&mut chain).unwrap();
                    }
                }
                kernel.hand_over(&mut chain);
                chain.checkpoint = Some(kernel.checkpoint(chain.len()).unwrap());
            }
        }
        chain
    }

    #[test]
    fn a_state_saved_at_any_step_gives_the_same_draws() {
        let explicit = "metropolis auto heatbath 0.5 hybrid 4 auto nuts slice-1 1";
        let (one_mode, two_modes) = ("-(x - 1)^2", "-20 * (x[1]^2 - 1)^2");
        for (sampler, likelihood) in
            [(None, one_mode), (None, two_modes), (Some(explicit), one_mode)]
        {
            let [unbroken, broken] = [10_000, 1].map(|period| draws(sampler, likelihood, period));
            assert_eq!(
                broken.checkpoint.as_ref().unwrap().modes.is_some(),
                likelihood == two_modes
            );
            assert!((0..broken.width()).all(|at| broken.column(at) == unbroken.column(at)));
        }
    }
}
