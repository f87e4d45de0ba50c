//! One warm-up for all the chains of a lone mode.
//!
//! A few walkers start from their own draws of the approximation, and share what they learn after each
//! stretch. A metric needs a number of draws and not of chains, so each walks only part of a lone chain's way.

use super::normal::Normal;
use super::workers::{Worker, Workers};
use crate::ChainRng;
use crate::auto::Settings;
use crate::auto::kernels::Memory;
use crate::auto::policy::warmup::{USUAL_STEPS, WALKERS};
use crate::auto::warmup::{Tuner, Walker, Warmup};

#[derive(Clone, Debug)]
pub struct Pooled {
    tuner: Tuner,
    walkers: Vec<Walker>,
}

impl Pooled {
    /// Tunes until that is done, or has proved so hard that each chain had better go on by itself. It
    /// gives `None` if the workers are stopped.
    pub fn new(
        workers: &mut Workers,
        origin: &Normal,
        settings: Settings,
        rng: &mut ChainRng,
    ) -> Option<Self> {
        let (memory, target) = (&mut Memory::new(workers.target().dim()), workers.target());
        let mut tuner = Tuner::new(target, origin.coordinates.clone(), settings, WALKERS);
        let mut walkers: Vec<_> = (0..WALKERS).map(|_| tuner.walker(target, memory, rng)).collect();
        while !tuner.is_done() && !tuner.is_unsettled() {
            let walk = |Worker { target, memory, rng, is_stopped }: &mut Worker, mut walker| {
                while !tuner.has_ended_stretch(&walker) && !is_stopped() {
                    tuner.advance(&mut walker, *target, memory, rng);
                }
                walker
            };
            walkers = workers.map(walkers, USUAL_STEPS * tuner.stretch(), rng, walk)?;
            workers.iterations += (WALKERS * tuner.stretch()) as u64;
            if walkers.iter().any(Walker::is_stuck) {
                break;
            }
            tuner.conclude(&mut walkers, workers.target(), memory, rng);
        }
        Some(Self { tuner, walkers })
    }

    /// Whether every walker kept to the mode. One that did not has spoilt the tuning for all.
    pub fn is_sound(&self, origin: &Normal) -> bool {
        !self.walkers.iter().any(|walker| origin.has_lost(walker))
    }

    /// The warm-up that the chain with this `index` takes over, and whether an earlier chain has it too.
    pub fn for_chain(&self, index: usize) -> (Warmup, bool) {
        let walker = self.walkers[index % WALKERS].clone();
        (Warmup { tuner: self.tuner.alone(), walker }, index >= WALKERS)
    }
}
