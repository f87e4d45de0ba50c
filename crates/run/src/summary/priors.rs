//! Whether a prior conflicts with the data, or says more than they do.
//!
//! Each element is put on the scale on which its prior is a standard normal. A posterior with mean `m`
//! and standard deviation `s` there has the share `s²` of its precision from the prior, which pulls it
//! by `m s` of its own standard deviations. Both follow from three quantiles that the summary already
//! has, so no draw is read.

use std::f64::consts::PI;

use mixwell_formula::{Part, Role};
use mixwell_graph::Graph;
use mixwell_language::TopPrior;
use mixwell_language::distributions::Distribution;
use mixwell_stats::{Summary, normal_quantile};

use crate::{Fit, Warning};

/// The standard deviations of a normal between its 5% and 95% points.
const SPAN: f64 = 3.289_707;
/// A prior conflicts with the data if it pulls by this many posterior standard deviations,
const STRONG_PULL: f64 = 1.0;
/// or if an unbounded tail of it has less than this beyond the median, shared among its elements.
const FAR_TAIL: f64 = 1e-4;
/// A prior drives an estimate if it supplies this share of the precision.
const DRIVING_SHARE: f64 = 0.6;
/// The same for a scale, which even good data often bound on only one side.
const DRIVING_SHARE_OF_SCALE: f64 = 0.85;
/// A bounded parameter is held tight if its 90% interval is narrower than this share of its distance
/// from the bound.
const TIGHT: f64 = 0.75;
/// In model text, a prior that more elements than this share is there to shrink them.
const MOST_SEPARATE: usize = 20;
/// Such a prior conflicts with the data if it does for this share of its elements.
const MANY: f64 = 0.25;
/// Past these, a column's quantiles say more about the chains than about the posterior.
const ROUGH_RHAT: f64 = 1.1;
const ROUGH_ESS: f64 = 100.0;

/// What a prior is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Use {
    /// Estimates that a reader looks at one by one.
    Estimates,
    /// The same, for a standard deviation.
    Spread,
    /// Effects of levels or rows, which their prior is meant to pool.
    Population,
    /// A step on the way to an estimate, or a shape that the data are not expected to settle.
    Incidental,
}

impl Use {
    fn of(prior: &TopPrior, is_single: bool, part: Option<&Part>) -> Self {
        let Some(part) = part else {
            let pools =
                prior.is_by_group || prior.is_standard || prior.columns.len() > MOST_SEPARATE;
            return if pools { Self::Population } else { Self::Estimates };
        };
        match part.role {
            Role::GroupSpread | Role::SmoothSpread => Self::Spread,
            Role::Family if part.parameter == "sigma" => Self::Spread,
            Role::Intercept | Role::Cutpoints | Role::Coefficients | Role::Family => {
                Self::Estimates
            }
            // A centred intercept is where a formula puts the intercept's prior.
            Role::Working if is_single => Self::Estimates,
            role if role.is_headline() => Self::Incidental,
            _ => Self::Population,
        }
    }
}

/// One element's posterior, as its prior sees it.
struct Standing {
    is_pulled: bool,
    /// The prior probability beyond the median, or 1 if that tail ends at a bound.
    tail: f64,
    share: f64,
    /// Whether it has no bound, or is held tight.
    is_placed: bool,
}

/// The standard normal quantile of a probability, given its logarithm, however far out it is.
fn normal_score(log: f64) -> f64 {
    if log > -25.0 {
        normal_quantile(log.exp())
    } else {
        -(-2.0 * log - (-4.0 * PI * log).ln()).sqrt()
    }
}

fn standings<'g>(
    prior: &Distribution<'g>,
    graph: &'g Graph,
    rows: &[&Summary],
) -> Option<Vec<Standing>> {
    let at = |quantile: fn(&Summary) -> f64| {
        let values = graph.data(Vec::from_iter(rows.iter().map(|row| quantile(row))));
        let all = [prior.log_cdf(values), prior.log_survival(values), prior.log_density(values)];
        all.into_iter().map(|it| it.constant()).collect::<Option<Vec<_>>>()
    };
    let points = [at(|row| row.q5)?, at(|row| row.median)?, at(|row| row.q95)?];
    let ends = prior.ends_within([None; 2]).map(|end| end?.broadcast(rows.len()).constant());
    let standing = |(i, row): (usize, &&Summary)| {
        let [low, middle, high] = points.each_ref().map(|point| {
            let (below, above) = (point[0][i], point[1][i]);
            let score = normal_score(below.min(above));
            if below < above { score } else { -score }
        });
        let (spread, side) = ((high - low) / SPAN, usize::from(middle > 0.0));
        // Near a bound the scores stretch even where the density is flat, and pulls on nothing.
        let slope = (points[0][2][i] - points[2][2][i]) / SPAN * middle.signum();
        let ends = ends.each_ref().map(|end| Some(end.as_ref()?[i]).filter(|it| it.is_finite()));
        let is_tight = |end: &f64| row.q95 - row.q5 < TIGHT * (row.median - end).abs();
        Standing {
            is_pulled: (middle.abs() * spread).min(slope) >= STRONG_PULL,
            tail: if ends[side].is_some() { 1.0 } else { points[1][side][i].exp() },
            share: spread * spread,
            is_placed: ends.iter().flatten().all(is_tight),
        }
    };
    Some(rows.iter().enumerate().map(standing).collect())
}

impl Fit {
    /// The priors that conflict with the data, and those that drive an estimate. Only top-level priors
    /// are checked, and a run without observations or without a model has none to check.
    pub fn prior_warnings(&self) -> Vec<Warning> {
        let has_data = !self.specification.prior_only && self.draws_per_chain() > 0;
        let Some(model) = has_data.then(|| self.model().ok()).flatten() else { return Vec::new() };
        let (graph, roles) = (Graph::new(), self.roles());
        let (mut conflicting, mut driving) = (Vec::new(), Vec::new());
        for prior in model.top_priors(&graph).iter().filter(|prior| prior.is_informed) {
            let rows: Vec<_> = prior.columns.iter().map(|&it| &self.diagnostics()[it]).collect();
            let Some(standings) =
                prior.marginal.as_ref().and_then(|it| standings(it, &graph, &rows))
            else {
                continue;
            };
            let (variable, count) = (&self.variables()[prior.variable], rows.len() as f64);
            let part = roles.iter().flatten().find(|part| part.variable == variable.name);
            let purpose = Use::of(prior, variable.dimensions.is_empty(), part);
            let mut pooled = 0.0;
            for ((own, row), &column) in standings.iter().zip(rows).zip(&prior.columns) {
                let conflicts = own.is_pulled || own.tail < FAR_TAIL / count;
                let drives = own.is_placed && own.share > DRIVING_SHARE
                    || purpose == Use::Spread && own.share > DRIVING_SHARE_OF_SCALE;
                match purpose {
                    _ if !(row.rhat <= ROUGH_RHAT && row.ess_bulk >= ROUGH_ESS) => {}
                    Use::Population => pooled += f64::from(conflicts),
                    _ if conflicts => conflicting.push(self.names()[column].clone()),
                    Use::Estimates | Use::Spread if drives => {
                        driving.push(self.names()[column].clone())
                    }
                    _ => {}
                }
            }
            conflicting.extend((pooled >= MANY * count).then(|| variable.name.clone()));
        }
        let conflict = (!conflicting.is_empty()).then_some(Warning::PriorConflict(conflicting));
        conflict
            .into_iter()
            .chain((!driving.is_empty()).then_some(Warning::PriorDrives(driving)))
            .collect()
    }

    /// The [`prior_warnings`](Self::prior_warnings) as one line to go under the verdict, if there are any.
    pub fn prior_note(&self) -> Option<String> {
        let found: Vec<String> = self.prior_warnings().iter().map(Warning::to_string).collect();
        (!found.is_empty()).then(|| format!("Note: {}.", found.join("; ")))
    }
}
