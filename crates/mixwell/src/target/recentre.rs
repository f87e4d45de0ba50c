//! Tuning the automatic centring: measuring what the rest of a model says about each element of a
//! hierarchy. [`mixwell_model::centring`] explains the coordinates.

use mixwell_graph::{Evaluator, Expr, Graph, plain};
use mixwell_mcmc::chain_rng;
use mixwell_model::centring::{Evidence, Site};
use rand::RngExt;

/// Precision is measured at no more than this many of a window's draws.
const PROBED_POINTS: usize = 6;

/// If elements act on each other, this many probes at each point pull them apart.
const PROBES: usize = 12;

/// The pull is at most this many standard errors of the rest of the model's own estimate. Without a
/// bound, a likelihood with a slope and no curvature would drag an element away as the scale grew.
const MAX_PULL: f64 = 3.0;

/// What the plan gives for each hierarchy, in order.
#[derive(Clone, Copy)]
enum Output {
    Location,
    Scale,
    Standard,
    Value,
    /// The derivative of the rest of the model with respect to the value.
    Force,
}

/// One parameter whose prior has a scale that is itself unknown.
pub(super) struct Hierarchy {
    /// Where each element's coordinate is in a point.
    coordinates: Vec<usize>,
    first_knob: usize,
    first_output: usize,
}

impl Hierarchy {
    /// A hierarchy for each site, whose node in `log_density` is in `values`. Adds what they read to `outputs`.
    pub fn all<'g>(
        graph: &'g Graph,
        sites: &[Site],
        values: &[Expr<'g>],
        log_density: Expr<'g>,
        outputs: &mut Vec<Expr<'g>>,
    ) -> Vec<Self> {
        if sites.is_empty() {
            return Vec::new();
        }
        let forces = graph.derivatives(log_density, values);
        // Inputs and knobs that hold their own positions show where each site's are.
        let counting = |len: usize| (0..len).map(|i| i as f64).collect::<Vec<_>>();
        let leaves: Vec<_> = sites
            .iter()
            .flat_map(|site| [site.coordinates, site.knobs])
            .map(|id| graph.expr(id))
            .collect();
        let positions = plain::evaluate(
            graph,
            &leaves,
            &counting(graph.input_len()),
            &counting(graph.knob_len()),
        );
        let hierarchy = |(i, site): (usize, &Site)| {
            let first_output = outputs.len();
            outputs.extend([site.location, site.scale, site.standard].map(|id| graph.expr(id)));
            outputs.extend([values[i], forces[i]]);
            let coordinates = positions[2 * i].iter().map(|&at| at as usize).collect();
            Self { coordinates, first_knob: positions[2 * i + 1][0] as usize, first_output }
        };
        sites.iter().enumerate().map(hierarchy).collect()
    }

    fn len(&self) -> usize {
        self.coordinates.len()
    }

    /// An output of the evaluator's last run, for every element.
    fn read(&self, evaluator: &Evaluator, output: Output) -> Vec<f64> {
        evaluator
            .output(self.first_output + output as usize)
            .iter()
            .copied()
            .cycle()
            .take(self.len())
            .collect()
    }

    fn evidence(&self, knobs: &[f64], element: usize) -> Evidence {
        let knobs = &knobs[self.first_knob + element..];
        Evidence { precision: knobs[0], pull: knobs[self.len()] }
    }

    /// Moves the coordinates so that the elements take the values that are given for them.
    pub fn impose(
        &self,
        evaluator: &mut Evaluator,
        knobs: &[f64],
        given: &[Option<f64>],
        x: &mut [f64],
    ) {
        if given.is_empty() {
            return;
        }
        evaluator.run(x);
        let [location, scale] =
            [Output::Location, Output::Scale].map(|output| self.read(evaluator, output));
        for (j, &at) in self.coordinates.iter().enumerate() {
            if let Some(value) = given[at] {
                x[at] = self.evidence(knobs, j).coordinate(
                    location[j],
                    scale[j],
                    (value - location[j]) / scale[j],
                );
            }
        }
    }

    /// Minus the derivative of each element's force in its own value, at `x`.
    fn precisions(&self, evaluator: &mut Evaluator, knobs: &[f64], x: &[f64]) -> Vec<f64> {
        evaluator.run(x);
        let [scale, force] =
            [Output::Scale, Output::Force].map(|output| self.read(evaluator, output));
        let widths: Vec<f64> =
            (0..self.len()).map(|j| scale[j] * self.evidence(knobs, j).shrink(scale[j])).collect();
        let step = 1e-3 * median(&widths);
        // Moves each value by `step` times its sign, and gives the fall in force for each unit moved.
        let mut probe = |signs: &[f64]| -> Vec<f64> {
            let mut moved = x.to_vec();
            self.coordinates
                .iter()
                .enumerate()
                .for_each(|(j, &at)| moved[at] += signs[j] * step / widths[j]);
            evaluator.run(&moved);
            let after = self.read(evaluator, Output::Force);
            (0..self.len()).map(|j| (force[j] - after[j]) * signs[j] / step).collect()
        };

        // Group effects share no rows, so one probe measures them all. A second one tells if that is so.
        let mut rng = chain_rng(0, 0);
        let mut random_signs = || {
            (0..self.len())
                .map(|j| if j == 0 || j > 1 && rng.random() { -1.0 } else { 1.0 })
                .collect::<Vec<_>>()
        };
        let (together, apart) = (probe(&vec![1.0; self.len()]), probe(&random_signs()));
        let disagreement: f64 = together.iter().zip(&apart).map(|(a, b)| (a - b).abs()).sum();
        if disagreement <= 0.1 * together.iter().map(|a| a.abs()).sum::<f64>() {
            return apart;
        }
        if self.len() <= 2 * PROBES {
            let alone =
                |j| probe(&(0..self.len()).map(|k| f64::from(k == j)).collect::<Vec<_>>())[j];
            return (0..self.len()).map(alone).collect();
        }
        // Hutchinson's estimate of a diagonal. An element whose estimate is mostly noise takes the average.
        let probes: Vec<_> = (0..PROBES).map(|_| probe(&random_signs())).collect();
        let average = probes.iter().flatten().sum::<f64>() / (PROBES * self.len()) as f64;
        let estimate = |j: usize| {
            let mean = probes.iter().map(|probe| probe[j]).sum::<f64>() / PROBES as f64;
            let squares: f64 = probes.iter().map(|probe| (probe[j] - mean).powi(2)).sum();
            if (mean - average).abs() > 4.0 * squares.sqrt() / PROBES as f64 {
                mean
            } else {
                average
            }
        };
        (0..self.len()).map(estimate).collect()
    }
}

fn median(values: &[f64]) -> f64 {
    *values.to_vec().select_nth_unstable_by(values.len() / 2, f64::total_cmp).1
}

/// New knobs in the light of `points`, which are rewritten to keep their values under them.
pub(super) fn recentre(
    hierarchies: &[Hierarchy],
    evaluator: &mut Evaluator,
    old: &[f64],
    points: &mut [Vec<f64>],
) -> Option<Vec<f64>> {
    if hierarchies.is_empty() {
        return None;
    }
    let add = |sums: &mut [f64], terms: Vec<f64>, count: usize| {
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term / count as f64);
    };
    let mut means: Vec<_> =
        hierarchies.iter().map(|h| [vec![0.0; h.len()], vec![0.0; h.len()]]).collect();
    for x in points.iter() {
        evaluator.run(x);
        for (hierarchy, [value, force]) in hierarchies.iter().zip(&mut means) {
            add(value, hierarchy.read(evaluator, Output::Value), points.len());
            add(force, hierarchy.read(evaluator, Output::Force), points.len());
        }
    }

    let mut new = old.to_vec();
    let probed: Vec<_> = points.iter().step_by(points.len().div_ceil(PROBED_POINTS)).collect();
    for (hierarchy, [value, force]) in hierarchies.iter().zip(&means) {
        let mut precisions = vec![0.0; hierarchy.len()];
        probed.iter().for_each(|x| {
            add(&mut precisions, hierarchy.precisions(evaluator, old, x), probed.len())
        });
        for (j, precision) in precisions.into_iter().enumerate() {
            let precision = precision.max(0.0);
            let bound = MAX_PULL * precision.sqrt();
            let pull = force[j].clamp(-bound, bound) + precision * value[j];
            if pull.is_finite() {
                new[hierarchy.first_knob + j] = precision;
                new[hierarchy.first_knob + hierarchy.len() + j] = pull;
            }
        }
    }

    for x in points {
        evaluator.run(x);
        for hierarchy in hierarchies {
            let [location, scale, standard] = [Output::Location, Output::Scale, Output::Standard]
                .map(|output| hierarchy.read(evaluator, output));
            for (j, &at) in hierarchy.coordinates.iter().enumerate() {
                x[at] = hierarchy.evidence(&new, j).coordinate(location[j], scale[j], standard[j]);
            }
        }
    }
    Some(new)
}
