//! The search for modes that comes before the chains, and what the run keeps of it.

use std::ops::ControlFlow;

use mixwell_language::Model;
use mixwell_mcmc::auto::gibbs::{Pilots, Trial};
use mixwell_mcmc::auto::{Marginal, Modes, Settings, StartError, Workers};
use mixwell_mcmc::{ChainRng, LogDensity, chain_rng};
use mixwell_run::{ListedMode, ModeList};
use mixwell_stats::log_sum_exp;

use crate::target::{Linear, Posterior, Target};

/// The most columns by which the draws of different modes are told apart.
const MOST_COLUMNS: usize = 8;

/// The search's random numbers, which overlap no chain's.
pub fn search_rng(seed: u64) -> ChainRng {
    let mut rng = chain_rng(seed, 0);
    rng.long_jump();
    rng
}

/// Lends `task` workers for `threads` threads, each with a density that `density` makes.
pub fn with_workers<D: LogDensity + Send, T>(
    own: &mut D,
    density: impl Fn() -> D,
    threads: usize,
    watch: impl FnMut(u64) -> ControlFlow<()>,
    task: impl FnOnce(&mut Workers) -> T,
) -> T {
    // A wave has no work for more.
    let mut others: Vec<D> = (1..threads.min(8)).map(|_| density()).collect();
    let others = others.iter_mut().map(|other| other as &mut (dyn LogDensity + Send)).collect();
    task(&mut Workers::new(own, others, watch))
}

/// What the chains of one seed start from.
pub(super) enum Origin {
    Modes(Modes, Option<ModeList>),
    Pilots(Pilots),
}

impl Origin {
    /// Searches, unless `watch` breaks.
    pub fn new(
        (model, posterior, linear): (&Model, &Posterior, Option<&Linear>),
        (settings, start, seed): (Settings, &[Option<f64>], u64),
        threads: usize,
        watch: impl FnMut(u64) -> ControlFlow<()>,
    ) -> Result<Option<Self>, StartError> {
        let (mut start, parameters) = (start.to_vec(), model.parameter_len());
        let mut own = posterior.target();
        own.use_threads(threads);
        let find = |workers: &mut Workers| {
            if let Some(linear) = linear {
                let form = (&linear.model, || linear.target());
                match Pilots::run(form, (workers, &linear.scales), &mut search_rng(seed)) {
                    None => return Ok(None),
                    Some(Trial::Passed(pilots)) => return Ok(Some(Self::Pilots(pilots))),
                    Some(Trial::Doubtful(point)) => {
                        let mut plain = model.plain_coordinates().evaluator();
                        plain.run(&linear.target().saved(&point)[..parameters]);
                        start =
                            plain.output(0).iter().map(|&x| x.is_finite().then_some(x)).collect();
                    }
                    Some(Trial::Unfit) => {}
                }
            }
            let rng = &mut search_rng(seed);
            let modes = Modes::find(workers, settings, &start, rng)?;
            let modes = modes.and_then(|modes| modes.warmed(workers, rng));
            Ok(modes.map(|modes| Self::Modes(modes, None)))
        };
        let mut found = with_workers(&mut own, || posterior.target(), threads, watch, find)?;
        if let Some(Self::Modes(modes, listed)) = &mut found {
            *listed = list(modes, &mut own, parameters);
        }
        Ok(found)
    }
}

/// The modes in the model's own terms, if there are several.
fn list(modes: &Modes, target: &mut Target, parameters: usize) -> Option<ModeList> {
    let all = Some(modes.all()).filter(|all| all.len() > 1)?;
    let describe = |mode: &mixwell_mcmc::auto::Mode| {
        let points = mode.draws(target);
        let draws: Vec<_> = points.iter().map(|x| target.saved(x)[..parameters].to_vec()).collect();
        Marginal::of_columns(&draws)
    };
    let marginals: Vec<Vec<Marginal>> = all.iter().map(describe).collect();
    let columns = telling_columns(&marginals);
    let total = log_sum_exp(&all.iter().map(|mode| mode.log_mass()).collect::<Vec<_>>());
    let listed = all.iter().zip(&marginals).map(|(mode, own)| ListedMode {
        share: (mode.log_mass() - total).exp(),
        is_major: modes.is_major(mode),
        place: columns.iter().map(|&column| own[column]).collect(),
    });
    Some(ModeList {
        modes: listed.collect(),
        columns,
        are_joined: modes.are_joined(),
        is_complete: modes.is_complete(),
        are_relabellings: marginals[1..].iter().any(|own| is_relabelling(&marginals[0], own)),
    })
}

/// Few columns, among which each pair of modes has one that parts them well. The first of a model's
/// parameters are the likeliest to mean something to its author.
fn telling_columns(modes: &[Vec<Marginal>]) -> Vec<usize> {
    let mut columns: Vec<usize> = Vec::new();
    for (a, b) in
        modes.iter().enumerate().flat_map(|(at, a)| modes[..at].iter().map(move |b| (a, b)))
    {
        let separation = |column: usize| a[column].separation(b[column]);
        let best = (0..a.len()).map(separation).fold(0.0, f64::max);
        let is_telling = |column: &usize| separation(*column) >= best.min(2.0);
        if !columns.iter().any(is_telling) && columns.len() < MOST_COLUMNS {
            columns.extend((0..a.len()).find(is_telling));
        }
    }
    columns.sort_unstable();
    columns
}

/// Whether the parameters in which two modes differ have the same values in another order.
fn is_relabelling(a: &[Marginal], b: &[Marginal]) -> bool {
    let is_near = |a: Marginal, b: Marginal| a.separation(b) < 0.25;
    let differing: Vec<usize> = (0..a.len()).filter(|&at| a[at].separation(b[at]) > 0.5).collect();
    let has_partner = |&at: &usize| b.iter().any(|&other| is_near(a[at], other));
    differing.len() > 1 && differing.iter().all(has_partner)
}
