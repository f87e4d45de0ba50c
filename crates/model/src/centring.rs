//! Automatic centring: coordinates in which a hierarchy has no funnel.
//!
//! Suppose that a parameter has prior location `m` and scale `s`, and that the rest of the model
//! adds about `pull * x - precision * x² / 2` to its log density. Given `m` and `s` it is then
//! nearly normal, and we sample its standard score under that normal. With no precision this is the
//! non-centred form, and with much it is the centred one. It is an exact change of variables for any
//! pull and precision, so warm-up is free to tune them (compare Kleppe 2019, "Dynamically rescaled
//! Hamiltonian Monte Carlo for Bayesian hierarchical models").

use mixwell_graph::{Expr, NodeId};

/// A parameter with a location-scale prior, in terms of the coordinates that are sampled.
#[derive(Clone, Copy, Debug)]
pub struct Located<'g> {
    /// The parameter itself.
    pub value: Expr<'g>,
    /// `(value - location) / scale`, free of cancellation.
    pub standard: Expr<'g>,
    /// For each element, the log derivative of `standard` in its coordinate.
    pub log_jacobian: Expr<'g>,
    /// What warm-up needs to tune it.
    pub site: Site,
}

/// The nodes of a [`Located`] parameter that warm-up reads and sets.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The coordinates: inputs, taken whole, sliced or gathered.
    pub coordinates: NodeId,
    /// Knobs: the precision of each element, then the pull of each.
    pub knobs: NodeId,
    /// The prior's location.
    pub location: NodeId,
    /// The prior's scale.
    pub scale: NodeId,
    /// The standard score under the prior.
    pub standard: NodeId,
    /// The parameter itself.
    pub value: NodeId,
}

/// What the rest of the model says about one element.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// Minus the second derivative of its log density.
    pub precision: f64,
    /// The first derivative, extrapolated to zero.
    pub pull: f64,
}

impl Evidence {
    /// How far the standard score moves for each unit of the coordinate.
    pub fn shrink(self, scale: f64) -> f64 {
        (1.0 + self.precision * scale * scale).sqrt().recip()
    }

    /// The coordinate that gives a standard score: the inverse of [`locate`].
    pub fn coordinate(self, location: f64, scale: f64, standard: f64) -> f64 {
        let shrink = self.shrink(scale);
        standard / shrink - shrink * scale * (self.pull - self.precision * location)
    }
}

/// Places a parameter whose prior has the given location and scale.
pub fn locate<'g>(coordinates: Expr<'g>, location: Expr<'g>, scale: Expr<'g>) -> Located<'g> {
    let len = coordinates.len();
    let knobs = coordinates.graph().knob(2 * len);
    let (precision, pull) = (knobs.slice(0, len), knobs.slice(len, len));
    let gain = 1.0 + precision * scale.square();
    let shrink = gain.sqrt().recip();
    let standard = shrink * (coordinates + shrink * scale * (pull - precision * location));
    let value = (location + scale * standard).mark();
    let site = Site {
        coordinates: coordinates.id(),
        knobs: knobs.id(),
        location: location.id(),
        scale: scale.id(),
        standard: standard.id(),
        value: value.id(),
    };
    Located { value, standard, log_jacobian: -0.5 * gain.ln(), site }
}
