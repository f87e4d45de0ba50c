//! One chain of the default sampler, from its start to its draws.

use serde::{Deserialize, Serialize};

use super::metric::Metric;
use super::start::{Search, random_point};
use super::walker::{Memory, Walker};
use super::{Settings, StartError, Step};
use crate::{ChainRng, LogDensity};

/// How often a chain that has become stuck in warm-up starts again from nothing.
const MAX_RESTARTS: u32 = 2;

/// A chain's complete state. Saving and restoring it changes no later draw.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AutoChain {
    settings: Settings,
    given: Vec<Option<f64>>,
    rng: ChainRng,
    stage: Stage,
    restarts: u32,
    x: Vec<f64>,
    #[serde(skip)]
    memory: Option<Box<Memory>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Stage {
    Searching(Box<Search>),
    Moving(Box<Walker>),
}

impl AutoChain {
    /// A chain that has not yet started. `init` gives some coordinates to start from; it may be empty.
    pub fn new(settings: Settings, rng: ChainRng, init: Vec<Option<f64>>) -> Self {
        let stage = Stage::Searching(Box::default());
        Self { settings, given: init, rng, stage, restarts: 0, x: Vec::new(), memory: None }
    }

    /// The latest point, in the target's coordinates as [`step`](Self::step) left them.
    pub fn position(&self) -> &[f64] {
        &self.x
    }

    /// Does a bounded piece of warm-up, or makes a draw. The target must be the same every time, but
    /// need not be the same instance.
    pub fn step(&mut self, target: &mut dyn LogDensity) -> Result<Step, StartError> {
        let memory = self.memory.get_or_insert_with(|| Box::new(Memory::new(target.dim())));
        let (rng, settings) = (&mut self.rng, self.settings);
        let work = &mut memory.work;
        let metric = match &mut self.stage {
            Stage::Moving(walker) if walker.is_stuck() && self.restarts < MAX_RESTARTS => {
                self.restarts += 1;
                self.stage = Stage::Searching(Box::default());
                None
            }
            Stage::Moving(walker) => return Ok(walker.step(target, memory, &mut self.x, rng)),
            Stage::Searching(_) if settings.warmup == Some(0) => {
                let x = random_point(target, &self.given, rng)?;
                Some(Metric::diagonal(&x, &vec![1.0; x.len()]))
            }
            Stage::Searching(search) => search
                .round(target, &self.given, work, rng)?
                .map(|camp| camp.metric(target, work, rng)),
        };
        if let Some(metric) = metric {
            self.stage = Stage::Moving(Box::new(Walker::new(target, metric, settings, work, rng)));
        }
        Ok(Step::Warmup)
    }

    /// Goes back to warm-up, to come out with smaller steps.
    pub fn retune(&mut self) {
        if let Stage::Moving(walker) = &mut self.stage {
            self.settings.target_accept = Some(walker.retune());
        }
    }
}
