//! What each family and combinator supplies. Checks of arguments and outcomes are added around
//! these formulas, once, by [`Distribution`](super::Distribution) and [`Joint`](super::Joint).

use mixwell_graph::Expr;

use super::support::Support;
use super::{Distribution, Family, Parameter, Structure};

/// `P(Y <= y)` or `P(Y > y)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Tail {
    Lower,
    Upper,
}

impl Tail {
    pub fn pick<T>(self, lower: T, upper: T) -> T {
        if self == Self::Lower { lower } else { upper }
    }

    pub fn other(self) -> Self {
        self.pick(Self::Upper, Self::Lower)
    }
}

/// The event `above < Y <= upto`, and its log probability. Either end may be infinite.
#[derive(Clone, Copy)]
pub(crate) struct Window<'g> {
    pub above: Expr<'g>,
    pub upto: Expr<'g>,
    pub log_mass: Expr<'g>,
}

/// A value that an outcome cannot be beyond, in the direction of `tail`.
#[derive(Clone, Copy)]
pub(crate) struct End<'g> {
    pub at: Expr<'g>,
    pub tail: Tail,
    /// Not 0 for the outcomes of which that is known.
    pub applies: Expr<'g>,
}

/// A distribution of numbers. Each formula may assume that `y` is in the support.
pub(crate) trait Density<'g> {
    fn support(&self) -> Support<'g>;

    /// 1 where `y` is a possible outcome, for those whose support has holes.
    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        self.support().contains(y)
    }

    /// What limits the outcomes `y`, which are recorded as they are where `exact` is 1.
    fn ends(&self, _y: Expr<'g>, _exact: Expr<'g>) -> Vec<End<'g>> {
        self.support().ends()
    }

    /// The log density or log probability, constants included.
    fn log_density(&self, y: Expr<'g>) -> Expr<'g>;

    /// The log probability of a tail. Neither tail is empty at `y`.
    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g>;

    /// The mean, or the centre of a symmetric distribution that has none.
    fn mean(&self) -> Expr<'g>;

    /// The logarithm of `E[(mean - Y); Y <= y]`, from which the mean under any truncation follows.
    /// For most families it is the density times a polynomial, Stein's kernel.
    fn log_shortfall(&self, y: Expr<'g>) -> Expr<'g> {
        y.graph().scalar(f64::NAN)
    }

    /// The mean, given that the outcome is in `window`.
    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let shift = |y| {
            let shortfall = |y| (self.log_shortfall(y) - window.log_mass).exp();
            self.support().between_ends(y, shortfall, 0.0, 0.0)
        };
        self.mean() + shift(window.above) - shift(window.upto)
    }

    /// Whether the last two arguments are a location and a scale, and of what.
    fn placement(&self) -> Option<Placement> {
        None
    }
}

/// What a location and a scale apply to.
#[derive(Clone, Copy)]
pub(crate) enum Placement {
    Outcome,
    /// The outcome's logarithm, which has the given family.
    Logarithm(&'static Family),
}

/// A distribution of vectors or matrices, which lie end to end in one flat expression.
pub(crate) trait JointDensity<'g> {
    /// The number of unconstrained coordinates of one outcome.
    fn free_len(&self) -> usize;

    /// Unless it says otherwise, a distribution allows any finite numbers.
    fn parameter(&self, free: Expr<'g>) -> Parameter<'g> {
        Parameter { value: free, log_prior: self.log_density(free).sum() }
    }

    fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        value
    }

    /// For each outcome, 1 if it is possible.
    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        y.graph().scalar(1.0)
    }

    /// What a possible outcome is, to follow "must be".
    fn describe_support(&self) -> String {
        "finite numbers".to_string()
    }

    fn is_discrete(&self) -> bool {
        false
    }

    /// The log density of each outcome, constants included.
    fn log_density(&self, y: Expr<'g>) -> Expr<'g>;

    fn mean(&self) -> Option<Expr<'g>> {
        None
    }

    /// The law of each of `len` elements alone, if it is a simple one.
    fn marginal(&self, _len: usize) -> Option<Distribution<'g>> {
        None
    }

    /// The structure and the standard deviation of each component, if it is made from those.
    fn structure(&self) -> Option<(&Structure, Expr<'g>)> {
        None
    }

    /// For each outcome or for all, the one standard deviation of its coordinates, if they are
    /// independent normals about 0.
    fn radius(&self) -> Option<Expr<'g>> {
        None
    }

    /// The mean and the covariance, if the distribution is normal.
    fn gaussian(&self) -> Option<(Expr<'g>, Expr<'g>)> {
        None
    }
}
