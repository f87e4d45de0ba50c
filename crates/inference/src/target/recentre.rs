//! Tuning the automatic centring: measuring what the rest of a model says about each element of a
//! hierarchy. [`mixwell_language::centring`] explains the coordinates.

use std::sync::Arc;

use mixwell_graph::{Evaluator, Expr, Graph, Plan, plain};
use mixwell_language::centring::Site;
use mixwell_mcmc::chain_rng;
use rand::RngExt;

/// Precision is measured at no more than this many of a window's draws.
const PROBED_POINTS: usize = 6;
/// Values and forces are averaged over no more than this many.
const AVERAGED_POINTS: usize = 50;

/// If elements act on each other, this many probes at each point pull them apart.
const PROBES: usize = 12;

/// The pull is at most this many standard errors of the rest of the model's own estimate. Without a
/// bound, a likelihood with a slope and no curvature would drag an element away as the scale grew.
const MAX_PULL: f64 = 3.0;

/// A pull follows the coordinates outside all hierarchies, if they are no more than this many.
const MAX_LEADERS: usize = 32;

/// This many elements say little about the scale that they share.
const FEW_ELEMENTS: usize = 12;

/// What the plan of the priors gives for each hierarchy, in order.
#[derive(Clone, Copy)]
enum Output {
    Value,
    Inverse,
    Width,
}

/// One parameter whose prior has a scale that is itself unknown.
struct Hierarchy {
    /// Where each element's coordinate is in a point.
    coordinates: Vec<usize>,
    first_knob: usize,
    /// The coordinates that its pull follows, and the first of the knobs that say how: a vector for each.
    leaders: Vec<usize>,
    first_slope: usize,
}

/// The hierarchies of a model, each after those that it depends on.
#[derive(Clone)]
pub(super) struct Hierarchies {
    all: Arc<[Hierarchy]>,
    priors: Plan,
}

impl Hierarchies {
    /// Also gives `outputs` as they are once pulls follow their leaders, and then each site's value.
    pub fn new<'g>(
        graph: &'g Graph,
        sites: &[Site],
        outputs: &[Expr<'g>],
    ) -> (Option<Self>, Vec<Expr<'g>>) {
        if sites.is_empty() {
            return (None, outputs.to_vec());
        }
        let nodes = |pick: fn(&Site) -> Vec<_>| -> Vec<Expr> {
            sites.iter().flat_map(pick).map(|id| graph.expr(id)).collect()
        };
        // Inputs and knobs that hold their own positions show where each site's are.
        let counting = |len: usize| (0..len).map(|i| i as f64).collect::<Vec<_>>();
        let leaves = nodes(|site| vec![site.coordinates, site.knobs]);
        let positions = plain::evaluate(
            graph,
            &leaves,
            &counting(graph.input_len()),
            &counting(graph.knob_len()),
        );
        let mut is_outside = vec![true; graph.input_len()];
        positions.iter().step_by(2).flatten().for_each(|&at| is_outside[at as usize] = false);
        let outside: Vec<usize> = (0..is_outside.len()).filter(|&at| is_outside[at]).collect();

        let (mut all, mut pulls) = (Vec::new(), Vec::new());
        for (site, found) in sites.iter().zip(positions.chunks(2)) {
            let coordinates: Vec<usize> = found[0].iter().map(|&at| at as usize).collect();
            let (first_slope, mut leaders) = (graph.knob_len(), Vec::new());
            if let Some(pull) =
                site.led_pull.filter(|_| outside.len() <= MAX_LEADERS).map(|id| graph.expr(id))
            {
                leaders.clone_from(&outside);
                let follow =
                    |led, &at: &usize| led + graph.knob(coordinates.len()) * graph.inputs().at(at);
                pulls.push((pull, leaders.iter().fold(pull, follow)));
            }
            all.push(Hierarchy {
                coordinates,
                first_knob: found[1][0] as usize,
                leaders,
                first_slope,
            });
        }
        let priors =
            graph.substitute(&nodes(|site| vec![site.value, site.inverse, site.width]), &pulls);
        let outputs =
            graph.substitute(&[outputs, &nodes(|site| vec![site.value])].concat(), &pulls);
        (Some(Self { all: all.into(), priors: Plan::new(graph, &priors) }), outputs)
    }

    pub fn has_small(&self) -> bool {
        self.all.iter().any(|hierarchy| hierarchy.coordinates.len() <= FEW_ELEMENTS)
    }

    /// The means to move points under the centring `knobs`.
    pub fn under(&self, knobs: &[f64]) -> Placer<'_> {
        let mut priors = self.priors.evaluator();
        priors.set_knobs(knobs);
        Placer { all: &self.all, priors, knobs: knobs.to_vec() }
    }

    /// New knobs in the light of `points`, which are rewritten to keep their values under them.
    /// `forces` gives, for each hierarchy, the derivative of the rest of the model in its values.
    pub fn recentre(
        &self,
        old: &[f64],
        points: &mut [Vec<f64>],
        mut forces: impl FnMut(&[f64]) -> Vec<Vec<f64>>,
    ) -> Vec<f64> {
        let (mut before, mut new) = (self.under(old), old.to_vec());
        let values: Vec<_> = points.iter().map(|x| before.read(x, Output::Value)).collect();
        let some = |count: usize| (0..points.len()).step_by(points.len().div_ceil(count));
        let centre = mean(some(AVERAGED_POINTS).map(|i| &points[i]));
        let pulls: Vec<_> = some(AVERAGED_POINTS).map(|i| forces(&points[i])).collect();
        for (h, hierarchy) in self.all.iter().enumerate() {
            let value = mean(some(AVERAGED_POINTS).map(|i| &values[i][h]));
            let force = mean(pulls.iter().map(|all| &all[h]));
            let mut force_at = |x: &[f64]| forces(x).swap_remove(h);
            let precisions: Vec<_> = some(PROBED_POINTS)
                .map(|i| before.precisions(h, &points[i], &mut force_at))
                .collect();
            let mut slope = |at: usize, i: usize| {
                let mut moved = points[i].clone();
                moved[at] += 1e-6;
                values[i]
                    .iter()
                    .enumerate()
                    .for_each(|(h, wanted)| before.place(h, wanted, &mut moved));
                force_at(&moved)
                    .iter()
                    .zip(force_at(&points[i]))
                    .map(|(after, before)| (after - before) / 1e-6)
                    .collect::<Vec<_>>()
            };
            let slopes: Vec<_> = hierarchy
                .leaders
                .iter()
                .map(|&at| {
                    mean(some(PROBED_POINTS).map(|i| slope(at, i)).collect::<Vec<_>>().iter())
                })
                .collect();
            for (j, precision) in mean(precisions.iter()).into_iter().enumerate() {
                let precision = precision.max(0.0);
                let bound = MAX_PULL * precision.sqrt();
                let pull = force[j].clamp(-bound, bound) + precision * value[j];
                let led: f64 = hierarchy
                    .leaders
                    .iter()
                    .zip(&slopes)
                    .map(|(&at, slopes)| slopes[j] * centre[at])
                    .sum();
                if (pull - led).is_finite() {
                    new[hierarchy.first_knob + j] = precision;
                    new[hierarchy.first_knob + value.len() + j] = pull - led;
                    slopes.iter().enumerate().for_each(|(k, slopes)| {
                        new[hierarchy.first_slope + k * value.len() + j] = slopes[j]
                    });
                }
            }
        }
        let mut after = self.under(&new);
        for (x, values) in points.iter_mut().zip(&values) {
            values.iter().enumerate().for_each(|(h, wanted)| after.place(h, wanted, x));
        }
        new
    }
}

/// Goes between the values of hierarchies and their coordinates, under one centring.
pub(super) struct Placer<'a> {
    all: &'a [Hierarchy],
    priors: Evaluator,
    knobs: Vec<f64>,
}

impl Placer<'_> {
    fn output(&self, h: usize, output: Output) -> &[f64] {
        self.priors.output(3 * h + output as usize)
    }

    /// An output at `x`, for each hierarchy.
    fn read(&mut self, x: &[f64], output: Output) -> Vec<Vec<f64>> {
        self.priors.run(x);
        (0..self.all.len()).map(|h| self.output(h, output).to_vec()).collect()
    }

    /// Moves the coordinates of hierarchy `h` so that it has the wanted values.
    fn place(&mut self, h: usize, wanted: &[f64], x: &mut [f64]) {
        self.knobs[self.all[h].first_knob + 2 * wanted.len()..][..wanted.len()]
            .copy_from_slice(wanted);
        self.priors.set_knobs(&self.knobs);
        self.priors.run(x);
        self.all[h]
            .coordinates
            .iter()
            .zip(self.output(h, Output::Inverse))
            .for_each(|(&at, &z)| x[at] = z);
    }

    /// `x` with each element's value in place of its coordinate.
    pub fn plain(&mut self, x: &[f64]) -> Vec<f64> {
        let mut plain = x.to_vec();
        for (hierarchy, values) in self.all.iter().zip(self.read(x, Output::Value)) {
            hierarchy.coordinates.iter().zip(values).for_each(|(&at, value)| plain[at] = value);
        }
        plain
    }

    /// Moves the coordinates so that elements take the values that are given for them.
    pub fn impose(&mut self, given: &[Option<f64>], x: &mut [f64]) {
        for (h, hierarchy) in self.all.iter().enumerate() {
            let mut wanted = self.read(x, Output::Value).swap_remove(h);
            wanted
                .iter_mut()
                .zip(&hierarchy.coordinates)
                .for_each(|(value, &at)| *value = given[at].unwrap_or(*value));
            self.place(h, &wanted, x);
        }
    }

    /// Minus the derivative of each element's force in its own value, at `x`.
    fn precisions(
        &mut self,
        h: usize,
        x: &[f64],
        force_at: &mut dyn FnMut(&[f64]) -> Vec<f64>,
    ) -> Vec<f64> {
        let mut widths = self.read(x, Output::Width).swap_remove(h);
        let (value, force, len) =
            (self.output(h, Output::Value).to_vec(), force_at(x), widths.len());
        let step = 1e-3 * *widths.select_nth_unstable_by(len / 2, f64::total_cmp).1;
        // Moves each value by `step` times its sign, and gives the fall in force for each unit moved.
        let mut probe = |sign: &mut dyn FnMut(usize) -> f64| -> Vec<f64> {
            let (signs, mut moved): (Vec<f64>, _) = ((0..len).map(sign).collect(), x.to_vec());
            self.place(
                h,
                &(0..len).map(|j| value[j] + signs[j] * step).collect::<Vec<_>>(),
                &mut moved,
            );
            let after = force_at(&moved);
            (0..len).map(|j| (force[j] - after[j]) * signs[j] / step).collect()
        };

        // Group effects share no rows, so one probe measures them all. A second one tells if that is so.
        let mut rng = chain_rng(0, 0);
        let mut random_sign = |j| if j == 0 || j > 1 && rng.random() { -1.0 } else { 1.0 };
        let (together, apart) = (probe(&mut |_| 1.0), probe(&mut random_sign));
        let disagreement: f64 = together.iter().zip(&apart).map(|(a, b)| (a - b).abs()).sum();
        if disagreement <= 0.1 * together.iter().map(|a| a.abs()).sum::<f64>() {
            return apart;
        }
        if len <= 2 * PROBES {
            return (0..len).map(|j| probe(&mut |k| f64::from(k == j))[j]).collect();
        }
        // Hutchinson's estimate of a diagonal. An element whose estimate is mostly noise takes the average.
        let probes: Vec<_> = (0..PROBES).map(|_| probe(&mut random_sign)).collect();
        let means = mean(probes.iter());
        let average = means.iter().sum::<f64>() / len as f64;
        let estimate = |j: usize| {
            let squares: f64 = probes.iter().map(|probe| (probe[j] - means[j]).powi(2)).sum();
            if (means[j] - average).abs() > 4.0 * squares.sqrt() / PROBES as f64 {
                means[j]
            } else {
                average
            }
        };
        (0..len).map(estimate).collect()
    }
}

/// The mean of one or more vectors.
fn mean<'a>(vectors: impl Iterator<Item = &'a Vec<f64>>) -> Vec<f64> {
    let all: Vec<_> = vectors.collect();
    (0..all[0].len())
        .map(|j| all.iter().map(|vector| vector[j]).sum::<f64>() / all.len() as f64)
        .collect()
}
