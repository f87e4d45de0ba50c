//! The operators and their arguments.

use serde::{Deserialize, Serialize};

/// One kind of update. Step sizes and coordinates belong to the enclosing `Operation`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Operator {
    /// `repeat`: apply the group's members this many times.
    Repeat(u32),
    /// `plot`: show the state to the host.
    Plot,
    /// `set-adaptive-factor`.
    SetAdaptiveFactor(f64),
    /// `multiply-stepsizes`, for the rest of the iteration.
    MultiplyStepsizes(f64),
    /// `slevel`: keep the uniform variate behind each decision, and drift or redraw it.
    Level(Option<Drift>),
    /// `metropolis`, `met-1`, `rgrid-met` and `rgrid-met-1`.
    Metropolis {
        /// Propose the centre of a randomly placed grid cell, not a Gaussian offset.
        grid: bool,
        /// Accept with probability R / (1 + R).
        barker: bool,
        /// One coordinate at a time, or all at once if `None`.
        sweep: Option<Sweep>,
    },
    /// `binary-gibbs`, for coordinates that are 0 or 1.
    BinaryGibbs(Sweep),
    /// `gaussian-gibbs`, for coordinates whose conditional distribution is Gaussian.
    GaussianGibbs(Sweep),
    /// `heatbath`, keeping this much of the old momentum.
    Heatbath(f64),
    /// `radial-heatbath`: redraw the momentum's length.
    RadialHeatbath,
    /// `mix-momentum`: perturb the momentum's direction.
    MixMomentum(f64),
    /// `negate` the momentum.
    Negate,
    /// `dynamic` and `permuted-dynamic`: a trajectory with no Metropolis test.
    Dynamic {
        /// Which name was used. With exact gradients they are the same operator.
        permuted: bool,
        /// The length of the trajectory.
        steps: u32,
        /// Work out the change in total energy (`-D`).
        measured: bool,
        /// Undo a trajectory whose total energy rose by more than this (`-r`).
        reject_above: Option<f64>,
        /// Steer the adaptive factor by the kinetic energy (`-a`).
        adapt: Option<Adaptation>,
    },
    /// `hybrid` and `tempered-hybrid`: Hamiltonian Monte Carlo with windows of states.
    Hybrid {
        /// The length of the trajectory.
        steps: u32,
        /// The number of states in the window at each end.
        window: u32,
        /// The number of steps between the states that are looked at.
        jump: u32,
        /// The factor by which each jump heats, and later cools, the momentum.
        temper: Option<f64>,
        /// Steer the adaptive factor by the rejection probability (`-a`).
        adapt: Option<Adaptation>,
    },
    /// `hybrid max-steps/max-ok`: stop after enough acceptable states.
    HybridUntil {
        /// The most steps to take.
        steps: u32,
        /// The number of acceptable states that ends the trajectory.
        max_ok: u32,
        /// The number of steps between the states that are looked at.
        jump: u32,
    },
    /// `spiral` and `double-spiral`.
    Spiral {
        /// The factor by which each step scales the momentum.
        temper: f64,
        /// The length of the trajectory.
        steps: u32,
        /// Change from expanding to contracting at a random step.
        double: bool,
    },
    /// `nuts`: the no-U-turn sampler.
    Nuts,
    /// `slice-1`: slice sampling along each axis.
    SliceAxis {
        /// Which coordinates are visited.
        sweep: Sweep,
        /// How the interval is found.
        interval: Interval,
        /// How it shrinks (`-s`); to the rejected point if `None`.
        shrinkage: Option<Shrinkage>,
    },
    /// `slice-over`: overrelaxed slice sampling along each axis.
    SliceOver {
        /// Which coordinates are visited.
        sweep: Sweep,
        /// How the interval is found.
        interval: Interval,
        /// The number of bisections that locate the ends of the slice.
        refinements: u32,
        /// The probability of an ordinary update instead.
        refresh: f64,
    },
    /// `slice`: slice sampling from a shrinking box.
    SliceBox(SliceAxes),
    /// `slice-gaussian`: slice sampling with Gaussian crumbs.
    SliceGaussian {
        /// Narrow the crumbs by the energy of each rejected point (`-e`).
        by_energy: bool,
    },
    /// `slice-inside`: this many steps, reflecting off the slice from within.
    SliceInside(u32),
    /// `slice-outside`: reflecting at points beyond the slice.
    SliceOutside {
        /// The most steps to take.
        steps: u32,
        /// The number of steps inside the slice that ends the trajectory.
        inside: u32,
    },
    /// `sim-temp`: propose the next temperature in the current direction.
    SimTemp,
    /// `rand-dir`: choose that direction at random.
    RandomDirection,
    /// `neg-dir`: reverse it.
    NegateDirection,
    /// `temp-trans`: a tempered transition made of the group's members.
    TemperedTransition,
    /// `AIS`: the next stage of annealed importance sampling.
    Anneal,
    /// `set-temp`, to this index in the ladder.
    SetTemperature(u32),
    /// `multiply-momentum`.
    MultiplyMomentum(f64),
    /// `set-momentum`.
    SetMomentum(f64),
    /// `set-value`.
    SetValue(f64),
}

/// Which of its coordinates a single-site operator visits.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Sweep {
    /// Each in turn.
    InOrder,
    /// One, chosen at random (`-r`).
    OneAtRandom,
}

/// How the uniform variate behind decisions moves between uses (Neal 2020, arXiv:2001.11950).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Drift {
    /// Added each time.
    pub shift: f64,
    /// The half-width of uniform noise that is added too.
    pub noise: f64,
}

/// The `-a` option: how the adaptive step factor responds to each trajectory.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Adaptation {
    /// The rejection probability, or the excess of kinetic energy, to aim at.
    pub target: f64,
    /// The change in the factor's logarithm for a unit miss.
    pub rate: f64,
    /// A rise in energy above this also cuts the factor by a tenth.
    pub alarm: f64,
}

/// How a single-site slice update finds an interval around the current point.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Interval {
    /// Stepping out, to at most this many steps wide if a limit is given.
    Stepping(Option<u32>),
    /// Doubling, through at most this many intervals.
    Doubling(u32),
}

/// The `-s` option of `slice-1`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shrinkage {
    /// Whether an end first moves to the rejected point.
    pub to_rejected: bool,
    /// The interval is then cut into this many parts, and the one with the current point is kept.
    pub parts: u32,
    /// That is done only if the rejected point's energy is this far above the slice level.
    pub threshold: f64,
}

/// Which sides of the box shrink when `slice` rejects a point.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum SliceAxes {
    /// All of them.
    All,
    /// The one across which the energy changes most (`-g`).
    Steepest,
    /// Those across which it changes at least half as much (`-G`).
    Steep,
}

impl Operator {
    /// Whether it reads or writes the momentum.
    pub fn uses_momentum(self) -> bool {
        use Operator::*;
        self.follows_momentum()
            || matches!(self, Heatbath(_) | RadialHeatbath | MixMomentum(_) | Negate)
            || matches!(self, MultiplyMomentum(_) | SetMomentum(_))
    }

    /// Whether it moves the position along the momentum.
    pub(crate) fn follows_momentum(self) -> bool {
        use Operator::*;
        matches!(self, Dynamic { .. } | Hybrid { .. } | HybridUntil { .. } | Spiral { .. })
            || matches!(self, SliceInside(_) | SliceOutside { .. })
    }

    /// Whether it can leave the chain at another temperature, or pointed at one.
    pub(crate) fn walks_ladder(self) -> bool {
        use Operator::*;
        matches!(self, SimTemp | RandomDirection | NegateDirection | Anneal | SetTemperature(_))
    }

    /// Whether it needs a ladder of temperatures.
    pub fn tempers(self) -> bool {
        self.walks_ladder() || self == Operator::TemperedTransition
    }
}
