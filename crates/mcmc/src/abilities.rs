//! What a [`LogDensity`] may offer besides its value and gradient, and what is done in default.

use crate::{ChainRng, LogDensity};

/// How many points a sampler asks about at once, when it knows them in advance.
pub const BATCH: usize = 64;

/// A density whose [cost](LogDensity::cost) is no more than this is never asked for batches. Its
/// gradients take less time than a draw takes to store and judge.
pub const BATCH_COST: usize = 20_000;

/// Evaluations that share a pass over the data, or visit only a part of it.
pub trait Batches {
    /// The log density at each of `points`, unless they cannot share a pass.
    fn values(&mut self, points: &[Vec<f64>; BATCH]) -> Option<[f64; BATCH]>;

    /// The log density and gradient at two points, unless they cannot share a pass.
    fn pair(&mut self, points: [&[f64]; 2], gradients: [&mut [f64]; 2]) -> Option<[f64; 2]>;

    /// A far cheaper density with much the same shape, under the same centring. It only ever
    /// suggests where to look, so it need not be exact.
    fn sketch(&mut self) -> Option<&mut dyn LogDensity>;
}

/// A family of coordinates for one distribution, chosen by knobs that start at zero. The density
/// has the same integral under all of them. Users know only its *plain* coordinates.
pub trait Centring {
    /// The present choice.
    fn knobs(&self) -> &[f64];

    /// Goes back to an earlier choice.
    fn set_knobs(&mut self, knobs: &[f64]);

    /// Chooses better coordinates in the light of `points`, which it rewrites to stand for the same
    /// states. Only the search and warm-up call this.
    fn recentre(&mut self, points: &mut [Vec<f64>]);

    /// The plain coordinates of `x`.
    fn plain(&mut self, x: &[f64]) -> Vec<f64>;

    /// Rewrites `x`, which holds those plain coordinates that are given, to stand for a state that has them.
    fn impose(&mut self, given: &[Option<f64>], x: &mut [f64]);

    /// Whether some scale is shared by so few elements that it can range widely.
    fn has_loose_scale(&self) -> bool;
}

/// Many like groups of a few coordinates, such as a coefficient and its own scale. What a move of one
/// does to the log density is far cheaper to find than the log density itself.
pub trait Elements {
    /// Coordinate `k` of element `j` is at `offsets()[k] + j` in a point.
    fn offsets(&self) -> &[usize];

    /// What one move costs, in the units of [`LogDensity::cost`].
    fn cost(&self) -> usize;

    /// Starts from `x`, and gives how much influence each element has there, on any one scale.
    fn start(&mut self, x: &[f64]) -> Vec<f64>;

    /// Gives `accepts` the number of each candidate in turn, with the gain in log density that it would
    /// bring, and makes the move if told to. One with no density is passed over.
    fn offer(&mut self, candidates: &Candidates, accepts: &mut dyn FnMut(usize, f64) -> bool);
}

/// A batch of moves for [`Elements`].
pub struct Candidates {
    /// The element that each would move, which may come up more than once.
    pub elements: Vec<usize>,
    /// Where to, for each of an element's coordinates.
    pub coordinates: Vec<[f64; Self::MOST]>,
}

impl Candidates {
    /// The most that a batch may have.
    pub const MOST: usize = 256;
}

/// What a model's form says about its modes. A wrong hint can hide a mode, but biases no move.
pub trait Hints {
    /// How hard to search.
    fn outlook(&self) -> Outlook;

    /// The coordinates in order of how much of the model each is likely to govern.
    fn ranking(&self) -> Vec<usize>;

    /// Some plain coordinates of a random start, such as a draw from the prior.
    fn guess(&mut self, rng: &mut ChainRng) -> Vec<Option<f64>>;

    /// The plain coordinates at which the scales of a model with groups are this many times what their
    /// priors expect. It gives no others.
    fn scales(&self, _factor: f64) -> Vec<Option<f64>> {
        Vec::new()
    }

    /// The coordinates of single numbers and coefficients, which all groups share.
    fn shared(&self) -> Vec<usize> {
        Vec::new()
    }

    /// A random one of the numbers in the model and its data.
    fn datum(&mut self, rng: &mut ChainRng) -> f64;
}

/// How likely a density is to have several modes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outlook {
    /// Only where the prior and the likelihood disagree, as in a generalised linear model.
    Regular,
    /// Its form does not say.
    Unknown,
    /// Its kind often has, as a mixture or a robust regression does.
    Multimodal,
}

/// The work of a density whose cost varies from point to point, as a solver's does.
pub trait Meter {
    /// The steps taken so far.
    fn steps(&self) -> usize;

    /// Allows so many more, after which every point is rejected; or any number.
    fn ration(&mut self, steps: Option<usize>);
}

/// A path of densities, such as the prior times the likelihood to a power.
pub trait Tempering {
    /// Moves to inverse temperature `beta`. The target itself is at 1.
    fn set_beta(&mut self, beta: f64);
}

/// Each ability where a density has it, and otherwise what stands in for it.
impl dyn LogDensity + '_ {
    pub(crate) fn values(&mut self, points: &[Vec<f64>; BATCH]) -> [f64; BATCH] {
        let shared = self.batches().and_then(|batches| batches.values(points));
        shared.unwrap_or_else(|| points.each_ref().map(|x| self.value(x)))
    }

    pub(crate) fn pair(&mut self, points: [&[f64]; 2], gradients: [&mut [f64]; 2]) -> [f64; 2] {
        let [first, second] = gradients;
        let shared = self.batches().and_then(|batches| batches.pair(points, [first, second]));
        shared.unwrap_or_else(|| {
            [self.value_and_gradient(points[0], first), self.value_and_gradient(points[1], second)]
        })
    }

    pub(crate) fn sketch(&mut self) -> Option<&mut dyn LogDensity> {
        self.batches()?.sketch()
    }

    /// The sketch if there is one, and otherwise the density itself.
    pub(crate) fn cheapest(&mut self) -> &mut dyn LogDensity {
        if self.sketch().is_none() {
            return self;
        }
        self.sketch().expect("it was there just now")
    }

    pub(crate) fn knobs(&mut self) -> Vec<f64> {
        self.centring().map_or_else(Vec::new, |centring| centring.knobs().to_vec())
    }

    pub(crate) fn set_knobs(&mut self, knobs: &[f64]) {
        if let Some(centring) = self.centring() {
            centring.set_knobs(knobs);
        }
    }

    /// Returns whether the coordinates changed.
    pub(crate) fn recentre(&mut self, points: &mut [Vec<f64>]) -> bool {
        self.centring().map(|centring| centring.recentre(points)).is_some()
    }

    pub(crate) fn plain(&mut self, x: &[f64]) -> Vec<f64> {
        self.centring().map_or_else(|| x.to_vec(), |centring| centring.plain(x))
    }

    pub(crate) fn impose(&mut self, given: &[Option<f64>], x: &mut [f64]) {
        x.iter_mut().zip(given).for_each(|(x, given)| *x = given.unwrap_or(*x));
        if let Some(centring) = self.centring().filter(|_| given.iter().any(Option::is_some)) {
            centring.impose(given, x);
        }
    }

    /// The point that has these plain coordinates.
    pub(crate) fn centred(&mut self, plain: &[f64]) -> Vec<f64> {
        let mut x = plain.to_vec();
        if let Some(centring) = self.centring() {
            centring.impose(&plain.iter().copied().map(Some).collect::<Vec<_>>(), &mut x);
        }
        x
    }
}
