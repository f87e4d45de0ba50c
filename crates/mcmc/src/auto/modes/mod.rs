//! Finding the target's modes, and weighing them.
//!
//! The `search` makes `ascent`s from many kinds of `starts` and from the peaks of `scan`s, and fits a
//! `normal` to each optimum. If one has all the mass, one `pooled` warm-up from it serves every chain. If several may
//! matter, a `pilot` chain in each shows which are really apart, what they hold, and whether jumps
//! between them work.

mod ascent;
mod curvature;
mod density;
mod lbfgs;
mod marginal;
mod mass;
mod normal;
mod pilot;
mod pooled;
mod scan;
mod search;
mod starts;
mod workers;

pub use self::density::ModeDensity;
pub use self::marginal::Marginal;
pub use self::normal::Normal;
pub use self::pilot::Mode;
use self::pooled::Pooled;
pub use self::starts::random_point;
pub use self::workers::{Worker, Workers};
use super::geometry::{Phase, Workspace};
use super::kernels::{Jumps, Tuned};
use super::policy::search::NEGLIGIBLE;
use super::policy::{pilots as policy, step_cost};
use super::warmup::Warmup;
use super::{Settings, StartError};
use crate::{ChainRng, LogDensity};

/// What a search found: all that the chains of a run share.
#[derive(Clone, Debug)]
pub struct Modes {
    settings: Settings,
    /// The optima that may matter, the heaviest first, each with the ascents that ended there.
    contenders: Vec<(Normal, usize)>,
    /// The heaviest first. There are none until they are weighed, which a lone contender need not be.
    distinct: Vec<Mode>,
    /// Further pilots that ended in a major mode.
    repeats: Vec<Mode>,
    /// The warm-up of a lone contender, if its chains share one.
    pooled: Option<Box<Pooled>>,
    are_joined: bool,
    is_complete: bool,
}

/// How a chain begins.
pub enum Start {
    Approximation(Normal),
    Warming(Box<Warmup>, Normal),
    /// From a state of its own.
    Tuned(Box<Tuned>, Phase),
    /// From a state that other chains may have too.
    Pilot(Box<Tuned>, Phase),
    Jumps(Jumps, Phase),
}

impl Modes {
    /// Searches, first from any `given` plain coordinates. Gives `None` if the workers were stopped.
    pub fn find(
        workers: &mut Workers,
        settings: Settings,
        given: &[Option<f64>],
        rng: &mut ChainRng,
    ) -> Result<Option<Self>, StartError> {
        let Some(contenders) = search::search(workers, given, rng)? else {
            return Ok(None);
        };
        let (distinct, repeats, pooled) = Default::default();
        let modes = Self {
            settings,
            contenders,
            distinct,
            repeats,
            pooled,
            are_joined: false,
            is_complete: true,
        };
        Ok(if modes.contenders.len() > 1 { modes.weighed(workers, rng) } else { Some(modes) })
    }

    /// Warms up for all the chains at once, unless pilots have, or the user has said how long each chain should.
    pub fn warmed(mut self, workers: &mut Workers, rng: &mut ChainRng) -> Option<Self> {
        if self.distinct.is_empty() && self.settings.warmup.is_none() {
            let (origin, _) = &self.contenders[0];
            let pooled = Pooled::new(workers, origin, self.settings, rng)?;
            self.pooled = pooled.is_sound(origin).then(|| Box::new(pooled));
        }
        Some(self)
    }

    /// The modes with every one [listed](Self::all), even a lone one.
    pub fn weighed(mut self, workers: &mut Workers, rng: &mut ChainRng) -> Option<Self> {
        if self.distinct.is_empty() {
            let work = &mut Workspace::new(workers.target().dim());
            self.run_pilots(workers, work, rng)?;
            // A pilot that strays between two modes is tuned to neither, and good approximations of
            // each do better.
            if !self.repeats.is_empty()
                && self.contenders.iter().all(|(normal, _)| normal.is_accurate())
            {
                let own = |(normal, visits): &(Normal, usize)| Mode {
                    visits: *visits,
                    ..Mode::by_approximation(normal, workers.target(), work, rng)
                };
                (self.distinct, self.repeats) =
                    (self.contenders.iter().map(own).collect(), Vec::new());
            } else {
                self.add_unvisited(workers.target(), work, rng);
            }
            self.review(workers.target(), work);
        }
        Some(self)
    }

    /// The modes that are not negligible, the heaviest first; or none, if it took no pilot to see
    /// that there is only one.
    pub fn all(&self) -> &[Mode] {
        &self.distinct
    }

    /// Whether a run is wrong unless it weighs this mode rightly.
    pub fn is_major(&self, mode: &Mode) -> bool {
        let heaviest = &self.distinct[0];
        mode.log_mass() + mode.doubt + heaviest.doubt >= heaviest.log_mass() + policy::MAJOR.ln()
    }

    /// Whether chains jump between them. If not, the chains start in the major ones in turn.
    pub fn are_joined(&self) -> bool {
        self.are_joined
    }

    /// False if there are likely to be more that matter.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub(super) fn settings(&self) -> Settings {
        self.settings
    }

    pub(super) fn start(&self, index: usize, rng: &mut ChainRng) -> Start {
        if self.distinct.is_empty() {
            let origin = || self.contenders[0].0.clone();
            return match self.pooled.as_ref().map(|pooled| pooled.for_chain(index)) {
                None => Start::Approximation(origin()),
                Some((warmup, is_taken)) if warmup.tuner.is_done() => {
                    let (tuned, state) = warmup.finish();
                    let start = if is_taken { Start::Pilot } else { Start::Tuned };
                    start(Box::new(tuned), state)
                }
                Some((warmup, _)) => Start::Warming(Box::new(warmup), origin()),
            };
        }
        let major = self.distinct.iter().enumerate().filter(|(_, mode)| self.is_major(mode));
        let repeats = self.repeats.iter().filter(|_| !self.are_joined).map(|mode| (0, mode));
        let (label, mode) = major.chain(repeats).cycle().nth(index).expect("the heaviest is major");
        let state = mode.random_draw(rng);
        if !self.are_joined {
            return match mode.unfinished.clone() {
                Some((warmup, origin)) => Start::Warming(Box::new(warmup), origin),
                None => Start::Pilot(Box::new(mode.component.tuned.clone()), state),
            };
        }
        let components = self.distinct.iter().map(|mode| mode.component.clone()).collect();
        Start::Jumps(Jumps::new(components, label), state)
    }

    /// Runs pilots from the heaviest contenders, for as long as they find further modes.
    fn run_pilots(
        &mut self,
        workers: &mut Workers,
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) -> Option<()> {
        let (settings, contenders) = (self.settings, std::mem::take(&mut self.contenders));
        let pilot = |worker: &mut Worker, (normal, visits): &(Normal, usize)| {
            Mode::by_pilot(worker, normal, settings).map(|mode| Mode { visits: *visits, ..mode })
        };
        let piloted =
            &contenders[..contenders.len().min(policy::most(step_cost(workers.target())))];
        for batch in piloted.chunks(policy::BATCH) {
            let known = self.distinct.len().max(1);
            for mut mode in
                workers.map(batch.iter().collect(), 5000, rng, pilot)?.into_iter().flatten()
            {
                let target = workers.target();
                match self.distinct.iter_mut().find(|own| !own.is_apart_from(&mode, target, work)) {
                    Some(own) => {
                        // The better measured of the two stands for both.
                        mode.visits += own.visits;
                        own.visits = mode.visits;
                        if mode.doubt < own.doubt {
                            std::mem::swap(own, &mut mode);
                        }
                        self.repeats.push(mode);
                    }
                    None => self.distinct.push(mode),
                }
            }
            if self.distinct.len() <= known {
                break;
            }
        }
        self.contenders = contenders;
        Some(())
    }

    /// Adds the contenders whose mass is proven, and which no pilot began in or stayed in.
    fn add_unvisited(
        &mut self,
        target: &mut dyn LogDensity,
        work: &mut Workspace,
        rng: &mut ChainRng,
    ) {
        for (normal, visits) in &self.contenders {
            let heaviest =
                self.distinct.iter().map(Mode::log_mass).fold(f64::NEG_INFINITY, f64::max);
            if normal.least_log_mass >= heaviest - NEGLIGIBLE
                && self.distinct.len() <= 2 * policy::MOST_MODES
            {
                let mode = Mode::by_approximation(normal, target, work, rng);
                if self
                    .distinct
                    .iter()
                    .chain(&self.repeats)
                    .all(|own| own.is_apart_from(&mode, target, work))
                {
                    self.distinct.push(Mode { visits: *visits, ..mode });
                }
            }
        }
    }

    /// Drops what is negligible, and decides whether the rest can be joined by jumps.
    fn review(&mut self, target: &mut dyn LogDensity, work: &mut Workspace) {
        self.distinct.sort_by(|a, b| b.log_mass().total_cmp(&a.log_mass()));
        let heaviest = self.distinct[0].clone();
        let floor = heaviest.log_mass() - heaviest.doubt - NEGLIGIBLE;
        self.distinct.retain(|mode| mode.log_mass() + mode.doubt >= floor);
        let repeats = std::mem::take(&mut self.repeats);
        self.repeats = repeats.into_iter().filter(|mode| self.is_major(mode)).collect();

        let major: Vec<&Mode> = self.distinct.iter().filter(|mode| self.is_major(mode)).collect();
        let singletons = major.iter().filter(|mode| mode.visits == 1).count();
        let is_listed = major.len() <= policy::MOST_MODES;
        self.distinct.truncate(policy::MOST_MODES);

        let (mut kept, mut are_joined) = (vec![heaviest.clone()], true);
        for mode in &self.distinct[1..] {
            let acceptance = heaviest
                .acceptance_to(mode, target, work)
                .min(mode.acceptance_to(&heaviest, target, work));
            let is_reached = acceptance >= policy::LEAST_ACCEPTANCE;
            if is_reached || self.is_major(mode) {
                kept.push(mode.clone());
                are_joined &= is_reached;
            }
        }
        (self.are_joined, self.distinct) = (are_joined && kept.len() > 1, kept);
        // Pilots in a rough high-dimensional target can be apart by chance, and no jump joins those.
        self.is_complete = is_listed && (singletons < policy::SINGLETONS || !self.are_joined);
    }
}
