//! Automatic centring: coordinates in which a hierarchy has no funnel.
//!
//! Suppose that a parameter has prior location `m` and scale `s`, and that the rest of the model
//! adds about `pull * x - precision * x² / 2` to its log density. Given `m` and `s` it is then
//! nearly normal, and we sample its standard score under that normal. With no precision this is the
//! non-centred form, and with much it is the centred one. It is an exact change of variables for any
//! pull and precision, so warm-up is free to tune them (compare Kleppe 2019, "Dynamically rescaled
//! Hamiltonian Monte Carlo for Bayesian hierarchical models").

use mixwell_graph::{Driven, Expr, Matrix, NodeId, Smoothed};

/// The most by which coordinates that follow the errors' scale may multiply a prior's precision. Beyond
/// that, rounding hides a step in them from the likelihood, and the density would be false.
const MOST_GAIN: f64 = 1e16;

/// A parameter with a location-scale prior, in terms of the coordinates that are sampled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Located<'g> {
    pub value: Expr<'g>,
    /// `(value - location) / scale`, free of cancellation.
    pub standard: Expr<'g>,
    /// For each element, a share of the log Jacobian of `standard` in the coordinates.
    pub log_jacobian: Expr<'g>,
    pub site: Site,
}

/// The nodes of a centred parameter that warm-up reads and sets.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The coordinates: inputs, taken whole, sliced or gathered.
    pub coordinates: NodeId,
    /// Knobs: the precision of each element, then the pull of each, then a wanted value for each.
    pub knobs: NodeId,
    /// The pulls alone, which may be made to follow the model's other parameters.
    pub pull: Pull,
    /// The parameter itself, [marked](Expr::mark).
    pub value: NodeId,
    /// The coordinates that would give the wanted values.
    pub inverse: NodeId,
    /// Roughly the standard deviation of each element, given the rest of the model.
    pub width: NodeId,
}

/// How a site's pulls act.
#[derive(Clone, Copy, Debug)]
pub enum Pull {
    /// Each on its own element.
    Each {
        /// The pulls.
        pull: NodeId,
        /// The precisions.
        precision: NodeId,
        /// The precision that each element leaves for a shift of its rows, once it is integrated out.
        left: NodeId,
    },
    /// On a jointly placed vector. They must follow the other parameters, or its factor would twist any
    /// common shift, as against an intercept, out of shape.
    Joint(NodeId),
    /// Not at all, since the site has exact ones of its own.
    Unused,
}

struct Knobs<'g> {
    all: Expr<'g>,
    precision: Expr<'g>,
    pull: Expr<'g>,
    wanted: Expr<'g>,
}

impl<'g> Knobs<'g> {
    fn new(coordinates: Expr<'g>) -> Self {
        let len = coordinates.len();
        let all = coordinates.graph().knob(3 * len);
        let [precision, pull, wanted] = [0, 1, 2].map(|i| all.slice(i * len, len));
        Self { all, precision, pull, wanted }
    }

    /// Also gives the factor by which the rest of the model narrows each element.
    fn locate(
        &self,
        coordinates: Expr<'g>,
        (location, scale): (Expr<'g>, Expr<'g>),
        precision: Expr<'g>,
        force: Expr<'g>,
    ) -> (Located<'g>, Expr<'g>) {
        let root = (1.0 + precision * scale.square()).sqrt();
        let shrink = root.recip();
        let offset = shrink * scale * force;
        let standard = shrink * (coordinates + offset);
        let value = (location + scale * standard).mark();
        let inverse = (self.wanted - location) / scale / shrink - offset;
        let site = self.site(coordinates, value, inverse, (scale * shrink).broadcast(value.len()));
        (Located { value, standard, log_jacobian: -root.ln(), site }, shrink)
    }

    fn site(&self, coordinates: Expr, value: Expr, inverse: Expr, width: Expr) -> Site {
        let [coordinates, knobs, value, inverse, width] =
            [coordinates, self.all, value, inverse, width].map(Expr::id);
        Site { coordinates, knobs, pull: Pull::Unused, value, inverse, width }
    }
}

/// Places elements whose priors are independent, with the given locations and scales.
pub(crate) fn locate<'g>(
    coordinates: Expr<'g>,
    location: Expr<'g>,
    scale: Expr<'g>,
) -> Located<'g> {
    let knobs = Knobs::new(coordinates);
    let force = knobs.pull
        - if location.number() == Some(0.0) { location } else { knobs.precision * location };
    let (mut located, shrink) =
        knobs.locate(coordinates, (location, scale), knobs.precision, force);
    let [pull, precision, left] =
        [knobs.pull, knobs.precision, knobs.precision * shrink.square()].map(Expr::id);
    located.site.pull = Pull::Each { pull, precision, left };
    located
}

/// The same, where the rest of the model's precision is known, and its `force` at the priors' locations.
pub(crate) fn locate_given<'g>(
    coordinates: Expr<'g>,
    prior: (Expr<'g>, Expr<'g>),
    precision: Expr<'g>,
    force: Expr<'g>,
) -> Located<'g> {
    let (located, _) = Knobs::new(coordinates).locate(coordinates, prior, precision, force);
    Located {
        log_jacobian: located.log_jacobian + within_reach(precision * prior.1.square()),
        ..located
    }
}

/// 0 if the mean of `gains` is small enough, and otherwise NaN, which rejects the point.
fn within_reach(gains: Expr<'_>) -> Expr<'_> {
    gains.sum().lt(MOST_GAIN * gains.len() as f64).select(0.0, f64::NAN)
}

/// Roughly the location and scale of the plain coordinate of a normal that is kept within `ends`.
///
/// That coordinate is the log of the distance from the lower end, less the log of the distance from
/// the upper. Each is given its Laplace approximation.
pub(crate) fn unconstrained_normal<'g>(
    location: Expr<'g>,
    scale: Expr<'g>,
    ends: [Option<Expr<'g>>; 2],
) -> (Expr<'g>, Expr<'g>) {
    let zero = location.graph().scalar(0.0);
    let sides = ends.into_iter().zip([1.0, -1.0]).filter_map(|(end, sign)| Some((end?, sign)));
    sides.fold((zero, zero), |(centre, spread), (end, sign)| {
        // In scales, the likeliest distance solves `mode * (mode - inside) = 1`.
        let inside = sign * (location - end) / scale;
        let larger = 0.5 * (inside.abs() + (inside.square() + 4.0).sqrt());
        let mode = inside.lt(0.0).select(larger.recip(), larger);
        (centre + sign * (scale * mode).ln(), spread + (1.0 + mode.square()).sqrt().recip())
    })
}

/// Places one vector whose prior has the given mean and lower Cholesky factor. It is [`locate`] in
/// matrices, so it allows for all the correlations, at the cost of a second factorisation.
pub(crate) fn locate_jointly<'g>(
    coordinates: Expr<'g>,
    mean: Expr<'g>,
    factor: Expr<'g>,
) -> Located<'g> {
    let (graph, n, knobs) = (coordinates.graph(), coordinates.len(), Knobs::new(coordinates));
    let rows: Vec<u32> = (0..n * n).map(|i| (i / n) as u32).collect();
    let diagonal: Vec<u32> = (0..n).map(|i| (i * (n + 1)) as u32).collect();
    let identity = graph.scalar(1.0).scatter(&diagonal, n * n);

    let weighted = factor * knobs.precision.gather(&rows);
    let gain = (identity + factor.transpose(n, n).matmul(weighted, n, n, n)).cholesky(n);
    let offset = gain.solve_lower((knobs.pull - knobs.precision * mean).matmul(factor, 1, n, n), n);
    let standard = gain.solve_transposed(coordinates + offset, n);
    let value = (mean + factor.matmul(standard, n, n, 1)).mark();
    let inverse = factor.solve_lower(knobs.wanted - mean, n).matmul(gain, 1, n, n) - offset;
    let width = (knobs.precision + factor.square().scatter(&rows, n).recip()).sqrt().recip();
    let site = Site {
        pull: Pull::Joint(knobs.pull.id()),
        ..knobs.site(coordinates, value, inverse, width)
    };
    Located { value, standard, log_jacobian: -gain.gather(&diagonal).ln(), site }
}

/// Places elements whose priors are independent, given that the rest of the model sees their standard
/// scores along some orthonormal directions. `directions` take a vector to its components and back.
/// Each component times its strength is observed, with unit noise, to be its pull.
pub(crate) fn locate_along<'g>(
    coordinates: Expr<'g>,
    (location, scale): (Expr<'g>, Expr<'g>),
    [onto, back]: &[Matrix; 2],
    strengths: Expr<'g>,
    pulls: Expr<'g>,
) -> Located<'g> {
    let (graph, knobs) = (coordinates.graph(), Knobs::new(coordinates));
    let gain = 1.0 + strengths.square();
    let (shrink, mean) = (gain.sqrt().recip(), strengths * pulls / gain);
    let change = |vector: Expr<'g>, of: &dyn Fn(Expr<'g>) -> Expr<'g>| {
        let components = graph.matvec(onto, vector);
        vector + graph.matvec(back, of(components) - components)
    };
    let standard = change(coordinates, &|score| mean + shrink * score);
    let value = (location + scale * standard).mark();
    let inverse =
        change((knobs.wanted - location) / scale, &|component| (component - mean) / shrink);
    let site = knobs.site(coordinates, value, inverse, scale);
    Located { value, standard, log_jacobian: within_reach(gain) - 0.5 * gain.ln(), site }
}

/// Places the shocks that drive a recurrence, whose values would be `calm` if each were at its location.
/// The precisions and forces are on those values, and are `known` or else knobs. Also gives the values,
/// which are what the site reads and sets.
pub(crate) fn locate_series<'g>(
    coordinates: Expr<'g>,
    (location, scale): (Expr<'g>, Expr<'g>),
    (driven, calm): (&Driven<'g>, Expr<'g>),
    known: Option<(Expr<'g>, Expr<'g>)>,
) -> (Located<'g>, Expr<'g>) {
    let (graph, len, knobs) = (coordinates.graph(), coordinates.len(), Knobs::new(coordinates));
    let head = calm.len() - len;
    let driven_rows = |x: Expr<'g>| x.broadcast(calm.len()).slice(head, len);
    let (precision, force) = match known {
        Some((precision, force)) => (driven_rows(precision), driven_rows(force)),
        None => (knobs.precision, knobs.pull - knobs.precision * driven_rows(calm)),
    };
    // The coordinates and the site's values are in the order of the series.
    let spread = driven.slopes * scale.broadcast(len).gather(&driven.elements);
    let Smoothed { gains, means, feedback, coefficients } =
        driven.smoothed(spread, precision, force);
    let looking_back = |x: Expr<'g>, weights: &[Expr<'g>]| {
        weights.iter().zip(1..).fold(graph.scalar(0.0), |sum, (&it, lag)| sum + it * x.delayed(lag))
    };
    let shrink = gains.sqrt().recip();
    let own = means + shrink * coordinates;
    let departures = (spread * own).carried(&coefficients, false);
    let mut rows = vec![0; len];
    driven.elements.iter().zip(0..).for_each(|(&element, row)| rows[element as usize] = row);
    let standard = (own + looking_back(departures, &feedback)).gather(&rows);
    let values = (driven_rows(calm) + departures).mark();

    let wanted = knobs.wanted - driven_rows(calm);
    let inverse = ((wanted - looking_back(wanted, &coefficients)) / spread - means) / shrink;
    let inverse = spread.eq(0.0).select(coordinates, inverse);
    let pull = if known.is_some() { Pull::Unused } else { Pull::Joint(knobs.pull.id()) };
    let site = Site { pull, ..knobs.site(coordinates, values, inverse, spread.abs() * shrink) };
    let log_jacobian = within_reach(gains) - 0.5 * gains.ln();
    let located = Located { value: location + scale * standard, standard, log_jacobian, site };
    (located, graph.concat(&[calm.slice(0, head), values]))
}
