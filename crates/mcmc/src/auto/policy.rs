//! Every choice that the default sampler makes, in the order in which a run meets them.
//!
//! Nothing here can make a move inexact: each number trades time against the chance of a poor fit or
//! a missed mode. The other files hold mechanisms, and only such constants as their arithmetic needs.
//! Work is counted in the units of [`LogDensity::cost`] and never timed, so a seed repeats.

use crate::{BATCH_COST, LogDensity};

/// About a millisecond's work.
const MILLISECOND: f64 = 3e7;

/// What a step of a trajectory costs beyond its gradient: a fixed part, and one for each coordinate.
const STEP_COST: usize = 4000;
const COORDINATE_COST: usize = 40;

/// What a step of a trajectory or of an ascent costs.
pub fn step_cost(target: &dyn LogDensity) -> f64 {
    (target.cost() + STEP_COST + COORDINATE_COST * target.dim()) as f64
}

/// Finding the modes, once for all chains.
pub mod search {
    use super::{LogDensity, MILLISECOND};

    /// Ascents that run side by side. The first wave is all that a regular model gets, if it agrees.
    pub const FIRST_WAVE: usize = 4;
    pub const WAVE: usize = 8;

    /// Random starts lie within this distance of zero in each coordinate, as in Stan.
    pub const RADIUS: f64 = 2.0;

    /// The power of the likelihood at which it all but silences the prior.
    pub const LIKELIHOOD_ALONE: f64 = 1000.0;
    /// The factor between the powers on a path from the prior.
    pub const COOLING: f64 = 30.0;

    /// Up to this dimension the whole Hessian is worth its gradients; beyond, its extreme directions.
    pub const WHOLE_HESSIAN: usize = 160;
    pub const EXTREME_DIRECTIONS: usize = 48;

    /// How many directions a normal approximation takes in.
    pub fn directions(dim: usize) -> usize {
        if dim <= WHOLE_HESSIAN { dim } else { EXTREME_DIRECTIONS }
    }

    /// How many an ascent does in this round, from the third on.
    pub fn valley_directions(round: usize) -> usize {
        (16 * (round - 1)).min(EXTREME_DIRECTIONS)
    }

    /// Whether a larger normal approximation is worth the whole Hessian too. Its products must be cheap beside a
    /// gradient, and warm-up must have no centring to change nor elements to move.
    pub fn is_worth_factorising(target: &mut dyn LogDensity) -> bool {
        let dim = target.dim();
        (WHOLE_HESSIAN + 1..=2000).contains(&dim)
            && 8 * dim * dim < target.cost()
            && target.centring().is_none()
            && target.elements().is_none()
    }

    /// Whether an ascent that is still rising after this round, counted from 0, is given up for being so
    /// far below a `rival` optimum. It is crawling under an exponential wall, at the price of ten fresh ones.
    pub fn is_hopeless(round: usize, log_density: f64, rival: f64, dim: usize) -> bool {
        let depth = (rival - log_density) / (100.0 * doubt(dim) + rival.abs());
        round >= 1 && depth > if round == 1 { 1000.0 } else { 1.0 }
    }

    /// Where a density's cost varies, an ascent or a scan may spend as much as this many evaluations
    /// at the heaviest optimum do. Wild rates would otherwise take nearly all of a fit's time.
    pub const RATION: usize = 1000;

    /// A region is passed over if the logarithm of its share of the mass is below minus this.
    pub const NEGLIGIBLE: f64 = 7.0;

    /// How far the log mass of a normal approximation may fall short of its mode's.
    pub fn doubt(dim: usize) -> f64 {
        2.0 + (dim as f64).sqrt()
    }

    /// An approximation is accurate if the middle of its log weights spans less than this.
    pub const ACCURATE: f64 = 0.25;

    /// How far widths along the axes may understate a mode's log mass, as they do on a ridge.
    pub fn doubt_of_axes(dim: usize) -> f64 {
        30.0 + 10.0 * dim as f64
    }

    /// How many ascents a target gets.
    pub struct Budget {
        /// The search ends after so many in a row have found nothing new that matters: while all have met
        /// in one place, the same for a model that is likely to have several, and once they have not.
        pub patience: [usize; 3],
        pub most: usize,
        /// The coordinates that one scan covers.
        pub scanned: usize,
        /// The further points that a scan may spend on rugged lines.
        pub refinements: usize,
        pub scans: usize,
    }

    impl Budget {
        /// Each number is a share of a fit's work, or else a few milliseconds if that is more.
        pub fn new(dim: usize, step_cost: f64) -> Self {
            let ascent = step_cost * (200 + 10 * dim.min(WHOLE_HESSIAN)) as f64;
            let within = |milliseconds: f64, each: f64, least: usize, most: usize| {
                ((milliseconds * MILLISECOND / each) as usize).clamp(least, most)
            };
            let large = dim > WHOLE_HESSIAN;
            let wary = within(20.0, ascent, if large { 8 } else { 32 }, 128);
            Self {
                patience: [
                    within(1.0, ascent, if large { 4 } else { 8 }, 24),
                    wary.min(16 * dim.max(2)),
                    wary,
                ],
                most: within(150.0, ascent, if large { 12 } else { 60 }, 1200),
                scanned: within(0.5, 100.0 * step_cost, 8, 64).min(dim),
                refinements: within(100.0, step_cost, 4000, 100_000),
                scans: within(20.0, 1000.0 * step_cost, 4, 40),
            }
        }
    }

    /// Whether work of so many steps is worth more threads.
    pub fn is_worth_threads(steps: usize, step_cost: f64) -> bool {
        steps as f64 * step_cost > 0.3 * MILLISECOND
    }
}

/// Weighing the modes by a short chain in each, if more than one may matter.
pub mod pilots {
    use super::MILLISECOND;

    /// Pilots that run side by side. Another batch follows only if the last found a further mode.
    pub const BATCH: usize = 4;
    pub const DRAWS: usize = 120;

    /// The gradients after which a pilot's warm-up, or its drawing, is cut short. A negligible mode is
    /// often the hardest to explore. A chain that starts in this one finishes the warm-up.
    pub const WARMUP_STEPS: u64 = 40_000;
    pub const DRAW_STEPS: u64 = 15_000;
    /// The most that a mode's log mass is raised by when asking whether it matters.
    pub const MOST_DOUBT: f64 = 4.0;

    /// The most pilots. Further modes keep their normal approximations.
    pub fn most(step_cost: f64) -> usize {
        ((100.0 * MILLISECOND / (5000.0 * step_cost)) as usize).clamp(BATCH, MOST_MODES)
    }

    /// The most modes that a chain moves between.
    pub const MOST_MODES: usize = 32;

    /// A mode must be weighed rightly if it holds this share of what the largest does.
    pub const MAJOR: f64 = 0.01;

    /// Modes are likely to have been missed if this many major ones were each reached only once.
    pub const SINGLETONS: usize = 3;

    /// Two pilots are in different modes if some coordinate has a gap between their draws of this
    /// share of their widths, or if one's log density is this far above all of the other's.
    pub const GAP: f64 = 0.4;
    pub const SPIKE: f64 = 2.0;

    /// Jumps are made only if they would be accepted this often.
    pub const LEAST_ACCEPTANCE: f64 = 0.02;
    /// Jumps that are proposed for each draw.
    pub const JUMPS: usize = 2;

    /// Iterations in which a chain that takes over a pilot's tuning moves away from the pilot.
    pub const BURN_IN: u32 = 25;
}

/// Tuning a chain.
pub mod warmup {
    use super::COORDINATE_COST;

    /// For each window: its length, then the change in the metric (as the logarithm of a factor) and
    /// the misfit to a normal that are small enough for it to be the last.
    pub const WINDOWS: [(usize, f64, f64); 5] = [
        (30, 0.15, 0.02),
        (60, 0.2, 0.1),
        (120, 0.3, 0.5),
        (240, 0.7, f64::MAX),
        (480, f64::MAX, f64::MAX),
    ];
    /// The first few draws may still be on their way in.
    pub const UNKEPT: usize = 4;

    /// The chains of a lone mode take over from so many walkers, which warm up together.
    pub const WALKERS: usize = 4;
    /// About how many steps one of their iterations takes.
    pub const USUAL_STEPS: usize = 7;

    /// What each of so many walkers does of a lone one's iterations. Together they do a little more.
    pub fn share(iterations: usize, walkers: usize) -> usize {
        iterations.div_ceil(walkers.min(3))
    }

    /// The window that a retuning goes back to.
    pub const RETUNING_WINDOW: usize = 3;
    /// A last window of this length has a say in how many trajectories a draw takes.
    pub const LONG_WINDOW: usize = 200;
    /// About how many of the latest trajectories tell how often a step is halved.
    pub const RECENT: f64 = 150.0;
    /// Iterations after the last window, for the step size to settle.
    pub const CLOSING: usize = 25;

    /// How many points may be kept, by thinning. A window may fill half of that.
    pub fn room(dim: usize) -> usize {
        (200_000 / dim.max(1)).max(80)
    }

    /// The step size to begin with, in whitened coordinates, and the one kept if there is no warm-up.
    pub const FIRST_STEP: f64 = 0.5;
    pub const UNTUNED_STEP: f64 = 0.1;

    /// The usual acceptance to aim at.
    pub const ACCEPTANCE: f64 = 0.85;

    /// The acceptance for a mean misfit to a normal, a step size, and the share of trajectories that halve a step.
    ///
    /// On a strongly curved target a step tuned where the chain has been would keep it there, and a higher
    /// acceptance lets it out. Short steps that never go far wrong are the mark of kinks, such as a quantile
    /// regression's, whose error falls so slowly with the step that a lower acceptance pays.
    pub fn acceptance(misfit: f64, step: f64, halved: f64) -> f64 {
        match misfit {
            1.5.. => 0.95,
            ..0.5 if step < 0.25 && misfit > 0.1 && halved < 0.01 => 0.72,
            _ => ACCEPTANCE,
        }
    }

    /// The acceptance to aim at after divergences.
    pub fn stricter(acceptance: f64) -> f64 {
        1.0 - (1.0 - acceptance) / 3.0
    }

    /// In whitened coordinates, a step this small means that the chain is not where its metric is.
    pub const STUCK: f64 = 1e-5;
    /// How often a chain starts again because it is stuck, or in a region of negligible mass.
    pub const RESTARTS: u32 = 3;

    /// Fewer draws than this say too little about a tail to warp it.
    pub const DRAWS_TO_WARP: usize = 60;

    /// Above this dimension, the coordinates that are all but normal set the cost of a trajectory.
    const MANY: usize = 48;

    /// What the worst misfit counts for. A scale that many normal coordinates share owes most of its
    /// misfit to their noise, and not to a tail of its own.
    pub fn telling_misfit(dim: usize, mean: f64, worst: f64) -> f64 {
        if dim > MANY && mean < 0.05 { 0.4 * worst } else { worst }
    }

    /// Whether NUTS rotates a coordinate with this misfit as it would a standard normal's. Leapfrog steps
    /// must shrink as normal coordinates grow many, but are the better in a long tail.
    pub fn is_rotated(dim: usize, misfit: f64) -> bool {
        dim > MANY && misfit < 0.4
    }

    /// The least factor, as a logarithm, by which a direction is worth adding to a metric that is not
    /// dense. Small metrics cost next to nothing.
    pub fn least_stretch(dim: usize, metric_cost: usize, gradient_cost: usize) -> f64 {
        // Each step multiplies by the metric twice.
        let share =
            |cost: usize| (2 * cost) as f64 / (gradient_cost + COORDINATE_COST * dim) as f64;
        if share(dim * dim) < 0.1 || dim <= 64 { 0.05 } else { 0.2 + 1.5 * share(metric_cost) }
    }
}

/// Choosing the kernel for the draws.
pub mod kernels {
    use super::{BATCH_COST, LogDensity, search};

    /// Whether independent proposals are worth a trial, which comes before any window.
    pub fn may_skip_gradients(target: &mut dyn LogDensity) -> bool {
        target.cost() > BATCH_COST
            && (target.dim() <= search::WHOLE_HESSIAN || search::is_worth_factorising(target))
    }

    /// This many standard deviations out along each axis, the log density may be this far above
    /// the normal's. Then the trial may lose this share of a batch.
    pub const TAIL: f64 = 4.0;
    pub const TAIL_ERROR: f64 = 1.5;
    pub const PROPOSALS_LOST: f64 = 0.22;
    /// An axis along which it is this far above is first warped. Other long tails may then lie along no
    /// axis, so the trial may lose less.
    pub const BENT_FROM: f64 = 0.8;
    pub const BENT_PROPOSALS_LOST: f64 = 0.12;

    /// The share of independent proposals that come from a Student distribution, and its degrees of
    /// freedom. They reach a long tail that lies along no axis, and bound the time spent in one.
    pub const HEAVY_SHARE: f64 = 0.02;
    pub const HEAVY_FREEDOM: f64 = 3.0;
    /// How often NUTS makes a draw in place of an independent proposal.
    pub const NUTS_RARELY: u64 = 512;

    /// For a largest misfit to a standard normal, how often NUTS makes a draw in place of a quarter
    /// turn, since it alone can follow a long tail. With 1 each draw has both, and with none, no quarter turn.
    pub fn nuts_every(misfit: f64) -> Option<u64> {
        [(0.03, 20), (0.06, 10), (0.15, 5), (0.55, 3), (1.0, 1)]
            .iter()
            .find(|(most, _)| misfit < *most)
            .map(|row| row.1)
    }

    /// The numbers of steps that a quarter turn is tried with, and the share of its proposals that it
    /// may lose at each. The more steps it already takes, the less a further one is worth.
    pub const QUARTER_STEPS: [(u32, f64); 8] =
        [(1, 0.05), (2, 0.05), (3, 0.07), (4, 0.09), (6, 0.12), (8, 0.2), (12, 0.25), (16, 0.25)];
    pub const QUARTER_TRIALS: usize = 30;

    /// Whether a choice of steps has lost so much that the rest of its trial can be spared.
    pub fn quarter_turn_is_hopeless(choice: usize, trials: usize, lost: f64) -> bool {
        let (_, allowed) = QUARTER_STEPS[choice];
        lost > f64::min(allowed * QUARTER_TRIALS as f64, 1.0 + 2.0 * allowed * trials as f64)
    }

    /// Iterations of NUTS from which its autocorrelation time is judged.
    pub const MIXING_TRIALS: usize = 80;

    /// What warm-up saw of how NUTS mixes.
    pub struct Mixing {
        /// The longest autocorrelation time in the trial, and in the last window if that was long.
        pub times: [f64; 2],
        /// The share of trajectories that had to halve a step.
        pub halved: f64,
        /// Whether an earlier tuning has failed.
        pub is_retuning: bool,
        pub has_loose_scale: bool,
        /// Whether it is no generalised linear model. The search has then cost as much as the draws will.
        pub is_irregular: bool,
    }

    /// How many trajectories a draw takes, and the share of them that take short steps.
    ///
    /// NUTS turns back when most coordinates have, so a slower one can be left to random-walk. Several
    /// trajectories a draw give as many effective draws a second, and spare the user a second run.
    pub fn trajectories(
        Mixing { times: [trial, window], halved, is_retuning, has_loose_scale, is_irregular }: Mixing,
    ) -> (u32, f64) {
        let count = |time: f64, acceptable: f64, most: f64| {
            (time / acceptable).ceil().clamp(1.0, most) as u32
        };
        // A slow chain that often halves a step has a corner in which it can stick, and a chain with a
        // loose scale is slowest when that is large. A short stretch of either seldom sees the worst.
        match trial.max(window) {
            time if time > 2.0 && halved > 0.04 => (count(time, 1.2, 6.0), 0.25),
            time if is_retuning => (count(time, 0.6, 6.0), 0.0),
            time if is_irregular => (count(time, 2.0, 4.0), 0.0),
            _ => (count(trial, if has_loose_scale { 1.5 } else { 3.0 }, 4.0), 0.0),
        }
    }

    /// The steps of a path that can stand in for NUTS's trees, from their mean steps, the size of those, and the
    /// share of trees that halve one. Long trees are the mark of a direction that the metric has missed.
    pub fn fixed_length(tree_steps: f64, step: f64, halved: f64) -> Option<f64> {
        (tree_steps * step < 12.0 && tree_steps < 200.0 && halved < 0.3).then_some(0.8 * tree_steps)
    }

    /// The share of trajectories that are then left to NUTS, which alone can follow a long tail.
    pub const NUTS_SHARE: f64 = 0.15;

    /// The length of a short step beside the usual one.
    pub const SHORT_STEP: f64 = 0.3;

    /// Nearer a normal than this misfit, no element has two places to be in, and sweeps are not needed.
    pub const SWEEP_MISFIT: f64 = 0.35;
    /// What a sweep costs, as a share of what a trajectory does.
    pub const SWEEP_EFFORT: f64 = 0.25;
    /// The share of its moves that is spread evenly. The rest go to the elements by their influence.
    pub const SWEEP_EVEN_SHARE: f64 = 0.3;

    /// A trajectory has at most `2^MAX_DEPTH` states.
    pub const MAX_DEPTH: u32 = 10;
    /// A step whose energy changes by more than this is taken again in halves, up to so many times.
    pub const REFINE_ABOVE: f64 = 3.0;
    pub const MAX_HALVINGS: u32 = 7;
    /// An energy this far above the start's is a divergence, as in Stan.
    pub const DIVERGENCE: f64 = 1000.0;
}

/// Sweeps in place of all the above, for a linear model with normal errors.
pub mod gibbs {
    /// The most shared effects, and the most numbers in any one table of products.
    pub const MOST_SHARED: usize = 256;
    pub const ROOM: usize = 1 << 25;

    /// For each pilot, a factor on the scales that the priors expect, and one on the precision of fixed priors.
    /// Groups are pooled or not, and coefficients follow the data or their priors.
    pub const STARTS: [(f64, f64); 4] = [(1e-2, 1e-6), (1e2, 1e6), (1e-2, 1e6), (1e1, 1.0)];
    /// The sweeps for which each factor holds.
    pub const SCALES_HELD: usize = 5;
    pub const PRIORS_HELD: usize = 15;
    /// A pilot's sweeps of tuning, and those from which its mixing is judged.
    pub const TUNING: usize = 50;
    pub const MEASURED: usize = 80;
    /// The effects of each grouping that are judged.
    pub const WATCHED: usize = 12;
    /// Random points that a pilot tries, ever further from zero, for one with a density.
    pub const TRIALS: usize = 40;

    /// The log density is a difference of sums of squares. No pilot may see them above the first size,
    /// where rounding is a millionth, and no chain goes where the response's is above the second.
    pub const ACCURATE: f64 = 1e10;
    pub const LOST_IN_ROUNDING: f64 = 1e14;

    /// Nor where a level's data have over this many times the precision of its prior.
    pub const MOST_GAIN: f64 = 1e12;

    /// The width of the guess at a scale's distribution: at first, and then in standard deviations.
    pub const FIRST_WIDTH: f64 = 2.0;
    pub const WIDTH: f64 = 1.5;
    /// A guess from so many draws is twice as wide.
    pub const FEW_DRAWS: f64 = 12.0;
    /// While a pilot tunes, that guess is fitted to about this many of its latest sweeps.
    pub const RECENT: usize = 8;

    /// The most scales whose guess follows their correlations.
    pub const LARGEST_BLOCK: usize = 8;

    /// How many move as one in a turn's second step, where each trial factorises a matrix of the shared effects.
    pub fn together(shared: usize) -> usize {
        match shared {
            ..=12 => 1,
            13..=64 => 2,
            _ => 4,
        }
    }

    /// The sweeps for each draw, given the longest autocorrelation time and the cost of a sweep in
    /// steps of a trajectory. There are none if pilots may disagree, or trajectories be quicker. Those
    /// are short if there is only one hierarchy, and slow if the shared effects outnumber the rows.
    pub fn sweeps(time: f64, cost: f64, scales: usize, is_saturated: bool) -> Option<u32> {
        let steps = match scales {
            ..=2 => 6.0,
            _ if is_saturated => 600.0,
            _ => 60.0,
        };
        let sweeps = (time / 4.0).ceil();
        (time < 16.0 && sweeps * cost < steps).then_some(sweeps as u32)
    }

    /// The sizes that set the cost of one turn of a sweep.
    pub struct Work {
        pub shared: usize,
        /// The grouping's effects, those of one level, and the entries of its classes' matrices.
        pub effects: usize,
        pub size: usize,
        pub slots: usize,
        /// The entries of its crossings.
        pub crossed: usize,
        /// The scales that move in each step, and the cost of their spreads.
        pub moved: [usize; 2],
        pub spreads: usize,
    }

    impl Work {
        pub fn cost(&self) -> usize {
            let &Self { shared: p, effects, size, slots, crossed, moved, spreads } = self;
            let trials = [2 + 2 * moved[0], 1 + 2 * moved[1].div_ceil(together(p))];
            let each = [slots * (20 + 4 * size), p * p * p / 4 + 10 * p * p + 1000 * p];
            10 * crossed
                + effects * (200 + 8 * p)
                + slots * p * p
                + (0..2).map(|step| trials[step] * (2000 + spreads + each[step])).sum::<usize>()
        }
    }
}
