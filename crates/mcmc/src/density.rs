//! The seam between a model and a sampler.

use crate::ChainRng;

/// How many points a sampler asks about at once, when it knows them in advance.
pub const BATCH: usize = 64;

/// A density whose [cost](LogDensity::cost) is no more than this is never asked for batches. Its
/// gradients take less time than a draw takes to store and judge.
pub const BATCH_COST: usize = 20_000;

/// A log density on unconstrained space, up to a constant that never changes.
///
/// Both evaluations return minus infinity to reject a point, and never NaN.
pub trait LogDensity {
    /// The number of coordinates.
    fn dim(&self) -> usize;

    /// Overwrites `gradient`, which means nothing if the point is rejected.
    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// The log density alone. Worth overriding, since it is all that Metropolis needs.
    fn value(&mut self, x: &[f64]) -> f64 {
        self.value_and_gradient(x, &mut vec![0.0; x.len()])
    }

    /// The log density at each of `points`. Worth overriding if they can share a pass over data.
    fn values(&mut self, points: &[Vec<f64>; BATCH]) -> [f64; BATCH] {
        points.each_ref().map(|x| self.value(x))
    }

    /// [`value_and_gradient`](Self::value_and_gradient) at two points, which may share a pass too.
    fn pair(&mut self, points: [&[f64]; 2], gradients: [&mut [f64]; 2]) -> [f64; 2] {
        [0, 1].map(|k| self.value_and_gradient(points[k], gradients[k]))
    }

    /// A far cheaper density with much the same shape, such as one from a part of the data. It only
    /// ever suggests where to look, so it need not be exact.
    fn sketch(&mut self) -> Option<&mut dyn LogDensity> {
        None
    }

    /// The part of the density that can be moved an element at a time, if there is one.
    fn elements(&mut self) -> Option<&mut dyn Elements> {
        None
    }

    /// Roughly how many multiplications a gradient is worth, for a metric's cost to be weighed against.
    fn cost(&self) -> usize {
        1000 * self.dim()
    }

    /// Overwrites the coordinates of `x` that a user has given. Those are in the coordinates that the
    /// density has if it never recentres.
    fn impose(&mut self, given: &[Option<f64>], x: &mut [f64]) {
        x.iter_mut().zip(given).for_each(|(x, given)| *x = given.unwrap_or(*x));
    }

    /// Moves to inverse temperature `beta` along the density's own path, such as the prior times the
    /// likelihood to the power `beta`, and says whether it has one. If it has not, tempering raises
    /// the whole density to that power.
    fn temper(&mut self, _beta: f64) -> bool {
        false
    }

    /// A random start, for [`impose`](Self::impose), from a density that is known to have minor
    /// modes. The search for the main one then tries more starts.
    fn guess(&mut self, _rng: &mut ChainRng) -> Option<Vec<Option<f64>>> {
        None
    }

    /// Lets the density choose better coordinates in the light of `points`, which it rewrites to
    /// stand for the same states. Returns whether anything changed. Only warm-up calls this.
    fn recentre(&mut self, _points: &mut [Vec<f64>]) -> bool {
        false
    }

    /// Whether some scale is shared by so few elements that it can range widely.
    fn has_loose_scale(&self) -> bool {
        false
    }

    /// What [`recentre`](Self::recentre) has chosen so far, to be saved with a chain.
    fn centring(&self) -> Vec<f64> {
        Vec::new()
    }

    /// Goes back to a choice that [`centring`](Self::centring) returned.
    fn set_centring(&mut self, _centring: &[f64]) {}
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
