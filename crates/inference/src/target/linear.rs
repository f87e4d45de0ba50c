//! A linear model with normal errors, as [sweeps](mixwell_mcmc::auto::gibbs) need it.
//!
//! Its residuals are affine in its effects, so the design is read off by evaluating them.

use mixwell_graph::{Evaluator, Expr, Graph, Plan};
use mixwell_language::{Effects, Model, Spread};
use mixwell_mcmc::auto::gibbs::{Levels, LinearModel, Regression, Scales, SharedPrior};
use mixwell_mcmc::chain_rng;
use rand::RngExt;

/// A step so long that the constant term is lost beside it, and by which division is exact.
const STEP: f64 = (1u128 << 120) as f64;

/// A grouping's turn holds the others still, so one with few levels, which is likely to be nested in
/// another or to trade against it, is better shared. It is, if it has no more effects than the first
/// number and leaves no more shared ones than the second.
const FEW_EFFECTS: usize = 40;
const FEW_SHARED: usize = 72;
/// The largest grouping is shared only if it has fewer levels than this.
const FEW_LEVELS: usize = 12;

/// Planned once for all chains.
pub(crate) struct Linear {
    pub model: LinearModel,
    /// The place of each scale among the plain coordinates.
    pub scales: Vec<usize>,
    spreads: Plan,
    saved: Plan,
}

/// The memory in which one chain evaluates a [`Linear`].
pub(crate) struct LinearTarget {
    spreads: Evaluator,
    /// The scales that it was last run at.
    latest: Option<Vec<f64>>,
    cost: usize,
    saved: Evaluator,
}

/// A grouping, and the parts that it is made of.
type Found<'a, 'g> = (Levels, Vec<&'a Effects<'g>>);

impl Linear {
    /// There is none unless the model is linear with normal errors, and has groups or unknown scales.
    pub fn new(model: &Model) -> Option<Self> {
        let graph = Graph::new();
        let linear = model.lower_linear(&graph)?;
        let is_unknown = |own: &Effects| match own.spread {
            Spread::Flat => false,
            Spread::Alike(_, it) | Spread::Each(it, _) => it.constant().is_none(),
        };
        let is_long = |own: &Effects| own.places.len() > FEW_EFFECTS;
        linear.effects.iter().any(|own| is_unknown(own) || is_long(own)).then_some(())?;

        let mut residuals = Affine::new(&graph, linear.residuals)?;
        let (groupings, shared) = divide(&linear.effects, &mut residuals);
        let places: Vec<usize> = shared.iter().flat_map(|own| own.places.clone()).collect();
        let is_hierarchy = !groupings.is_empty() || shared.iter().any(|own| is_unknown(own));
        // A Gaussian process costs trajectories far more, however long it is.
        let process = |own: &&Effects| match own.spread {
            Spread::Alike(size, _) if size == own.places.len() && is_unknown(own) => size,
            _ => 0,
        };
        let most = LinearModel::MOST_SHARED + shared.iter().map(process).max().unwrap_or(0);
        (is_hierarchy && places.len() <= most).then_some(())?;

        let mut spreads = vec![linear.log_prior, linear.noise];
        let mut add = |spread| {
            let start: usize = spreads.iter().map(|it| it.len()).sum();
            start..start + Vec::push_mut(&mut spreads, spread).len()
        };
        let place = |(levels, parts): (Levels, Vec<_>)| Levels {
            factor: add(factor(&graph, &parts)),
            ..levels
        };
        let groupings = groupings.into_iter().map(place).collect();
        let (mut priors, mut first) = (Vec::new(), 0);
        for own in shared {
            let (starts, one) = (first..first + own.places.len(), |at: usize| at..at + 1);
            first = starts.end;
            match own.spread {
                Spread::Flat => {}
                Spread::Alike(size, factor) => {
                    let factor = add(factor);
                    let prior = |at| SharedPrior::new(at..at + size, factor.clone(), None);
                    priors.extend(starts.step_by(size).map(prior));
                }
                Spread::Each(scales, freedom) => {
                    let prior = |(at, scale)| SharedPrior::new(one(at), one(scale), freedom);
                    priors.extend(starts.zip(add(scales)).map(prior));
                }
            }
        }

        let mut slopes =
            Affine::new(&graph, graph.gradient(0.5 * linear.residuals.square().sum()))?;
        let regression = Regression {
            scales: linear.scales.len(),
            rows: linear.rows,
            squares: residuals.constant.iter().map(|y| y * y).sum(),
            projections: slopes.constant.iter().map(|slope| -slope).collect(),
            columns: places.iter().map(|&at| slopes.along([(at, 1.0)])).collect(),
            shared: places,
            priors,
            groupings,
        };
        let spreads = Plan::of_first_inputs(&graph, &[graph.concat(&spreads)], linear.scales.len());
        let saved = Plan::new(&graph, &[linear.saved]);
        let model = LinearModel::new(regression, &mut LinearTarget::new(&spreads, &saved))?;
        Some(Self { model, scales: linear.scales, spreads, saved })
    }

    pub fn target(&self) -> LinearTarget {
        LinearTarget::new(&self.spreads, &self.saved)
    }
}

impl LinearTarget {
    fn new(spreads: &Plan, saved: &Plan) -> Self {
        Self {
            spreads: spreads.evaluator(),
            latest: None,
            cost: spreads.cost(),
            saved: saved.evaluator(),
        }
    }

    /// Every variable of the model at a point, in the user's own terms.
    pub fn saved(&mut self, point: &[f64]) -> &[f64] {
        self.saved.run(point);
        self.saved.output(0)
    }
}

impl Scales for LinearTarget {
    fn spreads(&mut self, scales: &[f64]) -> &[f64] {
        if self.latest.as_deref() != Some(scales) {
            self.spreads.run(scales);
            scales.clone_into(self.latest.get_or_insert_default());
        }
        self.spreads.output(0)
    }

    fn cost(&self) -> usize {
        self.cost
    }
}

/// An affine function of a graph's inputs.
struct Affine {
    evaluator: Evaluator,
    dim: usize,
    /// Its value at zero.
    constant: Vec<f64>,
}

impl Affine {
    fn new<'g>(graph: &'g Graph, function: Expr<'g>) -> Option<Self> {
        let (mut evaluator, dim) = (Plan::new(graph, &[function]).evaluator(), graph.input_len());
        evaluator.run(&vec![0.0; dim]);
        let constant = evaluator.output(0).to_vec();
        constant.iter().all(|x| x.is_finite()).then_some(Self { evaluator, dim, constant })
    }

    /// Its slope along a direction, which is given by its elements that are not zero.
    fn along(&mut self, direction: impl IntoIterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut point = vec![0.0; self.dim];
        direction.into_iter().for_each(|(at, x)| point[at] = STEP * x);
        self.evaluator.run(&point);
        self.evaluator
            .output(0)
            .iter()
            .zip(&self.constant)
            .map(|(new, old)| (new - old) / STEP)
            .collect()
    }
}

/// Sorts the effects into groupings and those that are shared.
fn divide<'a, 'g>(
    effects: &'a [Effects<'g>],
    residuals: &mut Affine,
) -> (Vec<Found<'a, 'g>>, Vec<&'a Effects<'g>>) {
    let (mut groupings, mut shared): (Vec<Found>, Vec<_>) = Default::default();
    for own in effects {
        let Some(levels) = levels(own, residuals) else {
            shared.push(own);
            continue;
        };
        match groupings.iter_mut().find(|(known, _)| are_alike(known, &levels)) {
            Some((known, parts)) => {
                for row in (0..levels.of_row.len()).filter(|&row| has_row(&levels, row)) {
                    known.of_row[row] = levels.of_row[row];
                }
                known.places.extend(levels.places);
                known.columns.extend(levels.columns);
                parts.push(own);
            }
            None => groupings.push((levels, vec![own])),
        }
    }
    let len = |parts: &[&Effects]| parts.iter().map(|own| own.places.len()).sum::<usize>();
    groupings.sort_by_key(|(_, parts)| len(parts));
    while let Some((levels, parts)) = groupings.first()
        && len(parts) <= FEW_EFFECTS
        && len(parts) + len(&shared) <= FEW_SHARED
        && (groupings.len() > 1 || levels.count() < FEW_LEVELS)
    {
        shared.extend(groupings.remove(0).1);
    }
    (groupings, shared)
}

/// The effects as a grouping, if they have one prior and no row uses two of their levels.
fn levels(effects: &Effects, residuals: &mut Affine) -> Option<Levels> {
    let Spread::Alike(size @ ..=Levels::MOST_EFFECTS, _) = effects.spread else { return None };
    let count = Some(effects.places.len() / size).filter(|&count| count > 1)?;
    let places: Vec<Vec<usize>> =
        (0..size).map(|k| effects.places[k..].iter().copied().step_by(size).collect()).collect();
    let mut rng = chain_rng(0, 0);
    let marks: Vec<f64> = (0..count).map(|_| rng.random_range(1.0..2.0)).collect();
    let (mut of_row, mut columns) = (vec![None; residuals.constant.len()], Vec::new());
    for own in &places {
        // A row's level is the ratio of the first two slopes. The third shows that it has no other.
        let column = residuals.along(own.iter().map(|&at| (at, 1.0)));
        let numbered =
            residuals.along(own.iter().zip(0..).map(|(&at, level)| (at, f64::from(level))));
        let marked = residuals.along(own.iter().copied().zip(marks.iter().copied()));
        for (row, &x) in column.iter().enumerate() {
            let level = if x == 0.0 { 0 } else { (numbered[row] / x).round() as usize };
            ((marked[row] - x * marks.get(level)?).abs() <= 1e-13 * x.abs()).then_some(())?;
            (x == 0.0 || *of_row[row].get_or_insert(level as u32) == level as u32).then_some(())?;
        }
        columns.push(column);
    }
    let of_row = of_row.into_iter().map(Option::unwrap_or_default).collect();
    Some(Levels { places, columns, of_row, factor: 0..0 })
}

fn has_row(levels: &Levels, row: usize) -> bool {
    levels.columns.iter().any(|column| column[row] != 0.0)
}

/// Whether two groupings can be one, as an intercept and a slope for each subject can.
fn are_alike(a: &Levels, b: &Levels) -> bool {
    let agree = |row: usize| a.of_row[row] == b.of_row[row] || !has_row(a, row) || !has_row(b, row);
    a.count() == b.count()
        && a.places.len() + b.places.len() <= Levels::MOST_EFFECTS
        && (0..a.of_row.len()).all(agree)
}

/// The factor of a level's prior, which has those of its parts down its diagonal.
fn factor<'g>(graph: &'g Graph, parts: &[&Effects<'g>]) -> Expr<'g> {
    let block = |own: &&Effects<'g>| match own.spread {
        Spread::Alike(size, factor) => Some((size, factor)),
        _ => None,
    };
    let (sizes, factors): (Vec<usize>, Vec<Expr>) = parts.iter().filter_map(block).unzip();
    let (side, mut first, mut places) = (sizes.iter().sum::<usize>(), 0, Vec::new());
    for size in sizes {
        places.extend(
            (0..size * size).map(|i| ((first + i / size) * side + first + i % size) as u32),
        );
        first += size;
    }
    graph.concat(&factors).scatter(&places, side * side)
}
