//! A model's posterior as a log density that samplers can run on.

mod batch;
mod elements;
mod hints;
mod leaders;
mod linear;
mod meter;
mod recentre;
mod shear;

use mixwell_graph::{Evaluator, Graph, Plan, Separated};
use mixwell_language::{Coordinates, Model};
use mixwell_mcmc::{
    BATCH, BATCH_COST, Batches, Centring, Elements, Hints, LogDensity, Meter, Outlook, Tempering,
};

use self::batch::Batch;
use self::elements::Columns;
use self::hints::ModelHints;
pub(crate) use self::linear::{Linear, LinearTarget};
use self::meter::SolverMeter;
use self::recentre::Hierarchies;
use self::shear::Shear;

/// The outputs of the plan with the gradient. The last is followed by one more for each further hierarchy.
/// The plan without a gradient has the first two. The counts are a solver's.
const LOG_DENSITY: usize = 0;
const COUNTS: usize = 1;
const GRADIENT: usize = 2;
const ROUNDING: usize = 3;
const FORCES: usize = 4;

/// A sketch has at least this many rows, and this many for each coordinate.
const SKETCH_ROWS: (usize, usize) = (8192, 300);

/// A posterior, planned once for all its chains.
#[derive(Clone)]
pub struct Posterior {
    dim: usize,
    knobs: usize,
    with_gradient: Plan,
    value_only: Option<Plan>,
    is_plain: bool,
    has_solver: bool,
    /// The log prior and its gradient, for samplers that temper.
    prior: Option<Plan>,
    saved: Plan,
    separated: Option<Separated>,
    hierarchies: Option<Hierarchies>,
    hints: ModelHints,
}

impl Posterior {
    /// Plans the log density of `model` in the given coordinates.
    pub fn new(model: &Model, coordinates: Coordinates) -> Self {
        Self::planned(model, coordinates, coordinates == Coordinates::Adaptive)
    }

    /// The same in plain coordinates, with a likelihood that can be tempered.
    pub fn temperable(model: &Model) -> Self {
        Self::planned(model, Coordinates::Plain, true)
    }

    fn planned(model: &Model, coordinates: Coordinates, is_temperable: bool) -> Self {
        let graph = Graph::new();
        let lowered = model.lower(&graph, coordinates);
        let whole = lowered.log_prior + lowered.log_likelihood;
        let wanted = [lowered.saved, lowered.log_prior, lowered.rounding, whole];
        let (hierarchies, wanted) = Hierarchies::new(&lowered, &wanted);
        let (log_prior, rounding, reduced) = (wanted[1], wanted[2], graph.reduce(&wanted[3..]));
        let indexed = graph.index_dummies(&reduced);
        let (log_density, values) = (indexed[0], &indexed[1..]);

        let solved = log_density.solver_counts();
        let counts = solved.unwrap_or(graph.scalar(0.0));
        let mut outputs =
            vec![log_density, counts, graph.gradient(log_density + rounding), rounding];
        if !values.is_empty() {
            outputs.extend(graph.derivatives(log_density, values));
        }
        let is_plain = matches!(coordinates, Coordinates::Plain);
        let with_gradient = Plan::new(&graph, &outputs);
        Self {
            dim: graph.input_len(),
            knobs: graph.knob_len(),
            value_only: (is_plain || with_gradient.cost() > BATCH_COST)
                .then(|| Plan::new(&graph, &outputs[..GRADIENT])),
            with_gradient,
            is_plain,
            has_solver: solved.is_some(),
            prior: is_temperable.then(|| {
                Plan::new(
                    &graph,
                    &[log_prior, graph.scalar(0.0), graph.gradient(log_prior + rounding)],
                )
            }),
            saved: Plan::new(&graph, &wanted[..1]),
            separated: (!is_plain).then(|| graph.separate(reduced[0])).flatten(),
            hierarchies,
            hints: ModelHints::new(model, lowered.sampled.clone(), wanted[3].constants()),
        }
    }

    /// Those of the model's `plain` coordinates that are sampled, and not integrated out.
    pub fn sampled(&self, plain: &[Option<f64>]) -> Vec<Option<f64>> {
        self.hints.sampled(plain)
    }

    /// The plain coordinates of which these are sampled, with zeros for the rest.
    pub(crate) fn completed(&self, sampled: &[f64]) -> Vec<f64> {
        self.hints.completed(sampled)
    }

    pub(crate) fn dim(&self) -> usize {
        self.dim
    }

    /// The log density for one chain.
    pub fn target(&self) -> Target {
        let rows = SKETCH_ROWS.0.max(SKETCH_ROWS.1 * self.dim);
        let value_only = self.value_only.as_ref().map(Plan::evaluator);
        let plain = Target { value_only, ..self.target_on(self.with_gradient.evaluator()) };
        if self.is_plain {
            return plain;
        }
        let sketch = self.with_gradient.sketch(rows);
        let may_shear = (2..=shear::MOST_COORDINATES).contains(&self.dim)
            && self.hierarchies.is_none()
            && self.separated.is_none()
            && self.hints.outlook() == Outlook::Unknown;
        Target {
            shear: may_shear.then(Shear::default),
            values: self.value_only.as_ref().and_then(|plan| Batch::new(plan, BATCH)),
            pair: sketch.as_ref().and_then(|_| Batch::new(&self.with_gradient, 2)),
            sketch: sketch.map(|evaluator| Box::new(self.target_on(evaluator))),
            columns: self.separated.as_ref().map(Columns::new),
            ..plain
        }
    }

    fn target_on(&self, with_gradient: Evaluator) -> Target {
        Target {
            dim: self.dim,
            cost: self.with_gradient.cost(),
            knobs: vec![0.0; self.knobs],
            with_gradient,
            value_only: None,
            values: None,
            pair: None,
            sketch: None,
            columns: None,
            prior: self.prior.as_ref().map(Plan::evaluator),
            beta: 1.0,
            shear: None,
            meter: self.has_solver.then(SolverMeter::default),
            saved: self.saved.evaluator(),
            hierarchies: self.hierarchies.clone(),
            hints: self.hints.clone(),
        }
    }
}

/// A [`Posterior`] with the memory to evaluate it, and one chain's choice of centring.
pub struct Target {
    dim: usize,
    cost: usize,
    knobs: Vec<f64>,
    with_gradient: Evaluator,
    value_only: Option<Evaluator>,
    values: Option<Batch>,
    pair: Option<Batch>,
    sketch: Option<Box<Target>>,
    columns: Option<Columns>,
    prior: Option<Evaluator>,
    /// The power of the likelihood.
    beta: f64,
    meter: Option<SolverMeter>,
    /// A small model with no other choice of coordinates may have this one.
    shear: Option<Shear>,
    saved: Evaluator,
    hierarchies: Option<Hierarchies>,
    hints: ModelHints,
}

impl Target {
    /// Every variable of the model at a point, in the user's own terms.
    pub fn saved(&mut self, x: &[f64]) -> &[f64] {
        self.saved.run(self.unsheared(x).as_deref().unwrap_or(x));
        self.saved.output(0)
    }

    /// The points that were rejected because an equation could not be solved, since this was last asked.
    pub(crate) fn take_failed_solves(&mut self) -> u64 {
        self.meter.as_mut().map_or(0, |meter| std::mem::take(&mut meter.failures))
    }

    #[inline]
    fn unsheared(&self, x: &[f64]) -> Option<Vec<f64>> {
        self.shear.as_ref()?.plain(x)
    }

    fn is_spent(&self) -> bool {
        self.meter.as_ref().is_some_and(SolverMeter::is_spent)
    }

    /// Takes a log posterior, and any gradient of it, part of the way back to the prior's.
    #[inline]
    fn tempered(&mut self, x: &[f64], log_density: f64, gradient: &mut [f64]) -> f64 {
        let beta = self.beta;
        let Some(prior) = self.prior.as_mut().filter(|_| beta != 1.0) else {
            return finite_or_rejected(log_density);
        };
        prior.run(x);
        let blend = |posterior: f64, prior: f64| prior + beta * (posterior - prior);
        gradient.iter_mut().zip(prior.output(GRADIENT)).for_each(|(g, &own)| *g = blend(*g, own));
        finite_or_rejected(blend(log_density, prior.output(LOG_DENSITY)[0]))
    }

    /// Lets large data be split across up to `threads` threads. No draw changes.
    pub fn use_threads(&mut self, threads: usize) {
        self.values.iter_mut().chain(&mut self.pair).for_each(|batch| batch.threads = threads);
        self.with_gradient.use_threads(threads);
        self.value_only.iter_mut().for_each(|evaluator| evaluator.use_threads(threads));
    }
}

/// The log density among the outputs from `first` on, which goes on any meter.
#[inline]
fn metered(results: &Evaluator, first: usize, meter: &mut Option<SolverMeter>) -> f64 {
    let log_density = results.output(first + LOG_DENSITY)[0];
    meter.iter_mut().for_each(|meter| meter.record(log_density, results.output(first + COUNTS)));
    log_density
}

/// An infinite density is as much a fault as NaN: a chain would never leave it.
fn finite_or_rejected(log_density: f64) -> f64 {
    if log_density.is_finite() { log_density } else { f64::NEG_INFINITY }
}

impl LogDensity for Target {
    fn dim(&self) -> usize {
        self.dim
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        if self.is_spent() {
            return f64::NEG_INFINITY;
        }
        let (given, plain) = (x, self.unsheared(x));
        let x = plain.as_deref().unwrap_or(x);
        self.with_gradient.run(x);
        gradient.copy_from_slice(self.with_gradient.output(GRADIENT));
        let log_density = metered(&self.with_gradient, 0, &mut self.meter);
        let log_density = self.tempered(x, log_density, gradient);
        self.shear.iter().for_each(|shear| shear.pull_back(given, gradient));
        log_density
    }

    fn value(&mut self, x: &[f64]) -> f64 {
        if self.is_spent() {
            return f64::NEG_INFINITY;
        }
        let plain = self.unsheared(x);
        let x = plain.as_deref().unwrap_or(x);
        let evaluator = self.value_only.as_mut().unwrap_or(&mut self.with_gradient);
        evaluator.run(x);
        let log_density = metered(evaluator, 0, &mut self.meter);
        self.tempered(x, log_density, &mut [])
    }

    fn rounding(&self) -> f64 {
        self.with_gradient.output(ROUNDING)[0]
    }

    fn cost(&self) -> usize {
        self.cost
    }

    fn meter(&mut self) -> Option<&mut dyn Meter> {
        Some(self.meter.as_mut()?)
    }

    fn batches(&mut self) -> Option<&mut dyn Batches> {
        let is_straight = self.shear.as_ref().is_none_or(Shear::is_straight);
        (self.beta == 1.0 && is_straight && !self.is_spent()).then_some(self)
    }

    fn centring(&mut self) -> Option<&mut dyn Centring> {
        (self.hierarchies.is_some() || self.shear.is_some()).then_some(self)
    }

    fn elements(&mut self) -> Option<&mut dyn Elements> {
        Some(self.columns.as_mut()?)
    }

    fn hints(&mut self) -> Option<&mut dyn Hints> {
        Some(&mut self.hints)
    }

    fn tempering(&mut self) -> Option<&mut dyn Tempering> {
        self.prior.is_some().then_some(self)
    }
}

impl Batches for Target {
    fn values(&mut self, points: &[Vec<f64>; BATCH]) -> Option<[f64; BATCH]> {
        let results = self.values.as_mut()?.run(&self.knobs, &points.concat());
        Some(std::array::from_fn(|point| {
            finite_or_rejected(metered(results, point * GRADIENT, &mut self.meter))
        }))
    }

    fn pair(&mut self, points: [&[f64]; 2], gradients: [&mut [f64]; 2]) -> Option<[f64; 2]> {
        let results = self.pair.as_mut()?.run(&self.knobs, &points.concat());
        Some([0, 1].map(|k| {
            let first = k * results.outputs().count() / 2;
            gradients[k].copy_from_slice(results.output(first + GRADIENT));
            finite_or_rejected(metered(results, first, &mut self.meter))
        }))
    }

    fn sketch(&mut self) -> Option<&mut dyn LogDensity> {
        let sketch = self.sketch.as_deref_mut()?;
        sketch.set_knobs(&self.knobs);
        Some(sketch)
    }
}

impl Centring for Target {
    fn knobs(&self) -> &[f64] {
        self.shear.as_ref().map_or(&self.knobs, |shear| &shear.knobs)
    }

    fn set_knobs(&mut self, knobs: &[f64]) {
        if let Some(shear) = &mut self.shear {
            knobs.clone_into(&mut shear.knobs);
        } else if bytemuck::cast_slice::<_, u8>(&self.knobs)
            != bytemuck::cast_slice(knobs) as &[u8]
        {
            self.knobs.copy_from_slice(knobs);
            let context = self.columns.as_mut().map(|columns| &mut columns.context);
            let optional =
                [self.prior.as_mut(), self.value_only.as_mut(), context].into_iter().flatten();
            optional
                .chain([&mut self.with_gradient, &mut self.saved])
                .for_each(|it| it.set_knobs(knobs));
        }
    }

    fn recentre(&mut self, points: &mut [Vec<f64>]) {
        let is_due = self.shear.as_ref().is_some_and(|shear| shear.is_due(points.len()));
        if is_due {
            let shear = Shear::find(self, points);
            points.iter_mut().for_each(|x| shear.impose(|_| true, x));
            self.shear = Some(shear);
        }
        let Some(hierarchies) = &self.hierarchies else { return };
        // The forces are mostly the likelihood's, and so follow its power.
        let knobs = hierarchies.recentre(&self.knobs, points, |knobs, x| {
            self.with_gradient.set_knobs(knobs);
            self.with_gradient.run(x);
            let tempered = |forces: &[f64]| forces.iter().map(|force| self.beta * force).collect();
            self.with_gradient.outputs().skip(FORCES).map(tempered).collect()
        });
        self.with_gradient.set_knobs(&self.knobs);
        self.set_knobs(&knobs);
    }

    fn plain(&mut self, x: &[f64]) -> Vec<f64> {
        let centred = self.hierarchies.as_ref().map(|all| all.under(&self.knobs).plain(x));
        centred.or_else(|| self.unsheared(x)).unwrap_or_else(|| x.to_vec())
    }

    fn impose(&mut self, given: &[Option<f64>], x: &mut [f64]) {
        let is_given = |at: usize| given.get(at).is_some_and(Option::is_some);
        self.shear.iter().for_each(|shear| shear.impose(is_given, x));
        self.hierarchies.iter().for_each(|all| all.under(&self.knobs).impose(given, x));
    }

    fn has_loose_scale(&self) -> bool {
        self.hierarchies.as_ref().is_some_and(Hierarchies::has_small)
    }
}

impl Tempering for Target {
    fn set_beta(&mut self, beta: f64) {
        self.beta = beta;
    }
}
