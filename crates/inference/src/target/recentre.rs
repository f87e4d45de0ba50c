//! Tuning the automatic centring: measuring what the rest of a model says about each element of a
//! hierarchy. [`mixwell_language::centring`] explains the coordinates.

use std::sync::Arc;

use mixwell_graph::{Evaluator, Expr, Plan, plain};
use mixwell_language::Lowered;
use mixwell_language::centring::{Pull, Site};
use mixwell_mcmc::chain_rng;
use rand::RngExt;

use super::leaders::{Child, Leader, arrange, children};

/// Precision is measured at no more than this many of a window's draws.
const PROBED_POINTS: usize = 6;
/// Values and forces are averaged over no more than this many.
const AVERAGED_POINTS: usize = 50;

/// If elements act on each other, this many probes at each point pull them apart.
const PROBES: usize = 12;

/// The pull is at most this many standard errors of the rest of the model's own estimate. Without a
/// bound, a likelihood with a slope and no curvature would drag an element away as the scale grew.
const MAX_PULL: f64 = 3.0;

/// A leader is nudged by this much, or by less if that moves a pull by over so many standard errors.
const NUDGE: f64 = 1e-6;
const MAX_NUDGED: f64 = 0.01;

/// This many elements say little about the scale that they share.
const FEW_ELEMENTS: usize = 12;

/// What the plan of the priors gives for each hierarchy, in order.
#[derive(Clone, Copy)]
enum Output {
    Value,
    Inverse,
    Width,
    Left,
}

const OUTPUTS: usize = 4;

/// One parameter whose prior has a scale that is itself unknown.
struct Hierarchy {
    /// Where each element's coordinate is in a point.
    coordinates: Vec<usize>,
    first_knob: usize,
    /// What its pull follows, and the first of the knobs that say how: a vector for each.
    leaders: Vec<Leader>,
    first_slope: usize,
    /// Its precision and pull are multiplied by a factor that is linear in what its children leave. The
    /// knobs for that are the factor's constant less one, and then a vector of weights for each child.
    children: Vec<Child>,
    first_weight: usize,
}

/// The hierarchies of a model, each after those that it depends on.
#[derive(Clone)]
pub(super) struct Hierarchies {
    all: Arc<[Hierarchy]>,
    priors: Plan,
}

impl Hierarchies {
    /// Also gives `outputs` as they are once pulls follow their leaders, and then each site's value.
    pub fn new<'g>(model: &Lowered<'g>, outputs: &[Expr<'g>]) -> (Option<Self>, Vec<Expr<'g>>) {
        if model.sites.is_empty() {
            return (None, outputs.to_vec());
        }
        let graph = model.log_likelihood.graph();
        // Inputs and knobs that hold their own positions show where each site's are.
        let counting = |len: usize| (0..len).map(|i| i as f64).collect::<Vec<_>>();
        let (inputs, knobs) = (counting(graph.input_len()), counting(graph.knob_len()));
        let positions = |id| -> Vec<usize> {
            let found = plain::evaluate(graph, &[graph.expr(id)], &inputs, &knobs);
            found[0].iter().map(|&at| at as usize).collect()
        };
        let mut is_outside = vec![true; graph.input_len()];
        let inside = model.sites.iter().flat_map(|site| positions(site.coordinates));
        inside.for_each(|at| is_outside[at] = false);
        let outside: Vec<usize> = (0..is_outside.len()).filter(|&at| is_outside[at]).collect();

        let arranged = arrange(model.log_likelihood, &model.sites, &outside);
        let own = |(site, _): &(Site, _)| {
            let left = if let Pull::Each { left, .. } = site.pull { left } else { site.width };
            [site.value, site.inverse, site.width, left]
        };
        let mut nodes: Vec<_> = arranged.iter().flat_map(own).map(|id| graph.expr(id)).collect();
        nodes.extend(outputs);
        let mut all = Vec::new();
        // Each substitution reaches into those of the followers, which are made before it.
        for (h, (site, leaders)) in arranged.iter().enumerate().rev() {
            let (coordinates, first_slope) = (positions(site.coordinates), graph.knob_len());
            let (len, node) =
                (coordinates.len(), |h: usize, it: Output| nodes[OUTPUTS * h + it as usize]);
            let value = |leader: &Leader| match leader {
                Leader::Coordinate(at) => graph.inputs().at(*at),
                Leader::Element(h, j) => node(*h, Output::Value).at(*j),
                Leader::Parents(h, parents) => node(*h, Output::Value).gather(parents),
            };
            let led = |pull| {
                leaders.iter().fold(graph.expr(pull), |sum, it| sum + graph.knob(len) * value(it))
            };
            let first_weight = first_slope + len * leaders.len();
            let (children, pairs) = match site.pull {
                Pull::Each { pull, precision, .. } => {
                    let (led, precision) = (led(pull), graph.expr(precision));
                    let children = children(graph, &arranged, h);
                    let share = |Child { hierarchy, parents, .. }: &Child| {
                        (graph.knob(parents.len()) * node(*hierarchy, Output::Left))
                            .scatter(parents, len)
                    };
                    let factor = match children.is_empty() {
                        true => graph.scalar(1.0),
                        false => {
                            children.iter().fold(1.0 + graph.knob(len), |sum, it| sum + share(it))
                        }
                    };
                    (
                        children,
                        vec![(graph.expr(pull), factor * led), (precision, factor * precision)],
                    )
                }
                Pull::Joint(pull) => (Vec::new(), vec![(graph.expr(pull), led(pull))]),
                Pull::Unused => Default::default(),
            };
            if !(leaders.is_empty() && children.is_empty()) {
                nodes = graph.substitute(&nodes, &pairs);
            }
            let (first_knob, leaders) = (positions(site.knobs)[0], leaders.clone());
            all.insert(
                0,
                Hierarchy { coordinates, first_knob, leaders, first_slope, children, first_weight },
            );
        }
        let (priors, outputs) = nodes.split_at(OUTPUTS * all.len());
        let outputs = outputs.iter().chain(priors.iter().step_by(OUTPUTS)).copied().collect();
        (Some(Self { all: all.into(), priors: Plan::new(graph, priors) }), outputs)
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

    /// New knobs in the light of `points`, which are rewritten to keep their values under them. Given
    /// knobs and a point, `forces` gives the derivative of the rest of the model in each hierarchy.
    pub fn recentre(
        &self,
        old: &[f64],
        points: &mut [Vec<f64>],
        mut forces: impl FnMut(&[f64], &[f64]) -> Vec<Vec<f64>>,
    ) -> Vec<f64> {
        let (mut placer, mut new) = (self.under(old), old.to_vec());
        let values: Vec<_> = points.iter().map(|x| placer.read(x, Output::Value)).collect();
        let count = points.len();
        let some = |most: usize| (0..count).step_by(count.div_ceil(most));
        let centre = mean(some(AVERAGED_POINTS).map(|i| &points[i]));
        let means: Vec<_> = (0..self.all.len())
            .map(|h| mean(some(AVERAGED_POINTS).map(|i| &values[i][h])))
            .collect();
        // Followers are tuned first, so that a leader feels only the force that they leave.
        let mut end = self.all.len();
        while end > 0 {
            let leads = |h: usize| {
                let mut leaders = self.all[h + 1..end].iter().flat_map(|own| &own.leaders);
                leaders.any(|leader| leader.hierarchy() == Some(h))
            };
            let start = (0..end).rfind(|&h| leads(h)).map_or(0, |h| h + 1);
            let knobs = new.clone();
            let pulls: Vec<_> = some(AVERAGED_POINTS).map(|i| forces(&knobs, &points[i])).collect();
            for h in start..end {
                let mut force_at = |x: &[f64]| forces(&knobs, x).swap_remove(h);
                let curvatures: Vec<_> = some(PROBED_POINTS)
                    .map(|i| placer.curvatures(h, &points[i], &values[i], &mut force_at))
                    .collect();
                let force = mean(pulls.iter().map(|all| &all[h]));
                let curvatures = mean(curvatures.iter());
                self.all[h].tune(&mut new, &force, &curvatures, &means[h], (&centre, &means));
                if !self.all[h].children.is_empty() {
                    let left: Vec<_> = some(PROBED_POINTS)
                        .map(|i| placer.read(&points[i], Output::Left))
                        .collect();
                    self.weigh_children(h, &mut new, |child| {
                        mean(left.iter().map(|all| &all[child]))
                    });
                }
            }
            placer = self.under(&new);
            for (x, values) in points.iter_mut().zip(&values) {
                values.iter().enumerate().for_each(|(h, wanted)| placer.place(h, wanted, x));
            }
            end = start;
        }
        new
    }

    /// Sets the knobs of a parent's factor, which is then 1 where its children leave what `left` gives.
    fn weigh_children(&self, h: usize, knobs: &mut [f64], left: impl Fn(usize) -> Vec<f64>) {
        let parent = &self.all[h];
        let (len, mut weights) = (parent.coordinates.len(), Vec::new());
        let mut received = vec![0.0; len];
        for Child { hierarchy, leader, parents } in &parent.children {
            let child = &self.all[*hierarchy];
            let slopes = &knobs[child.first_slope + leader * parents.len()..];
            for (j, (&at, left)) in parents.iter().zip(left(*hierarchy)).enumerate() {
                let weight = (slopes[j] / knobs[child.first_knob + j]).powi(2);
                let weight = if (weight * left).is_finite() { weight } else { 0.0 };
                received[at as usize] += weight * left;
                weights.push((at as usize, weight));
            }
        }
        // The children cannot account for more than all of the parent's precision.
        let whole =
            |at: usize| received[at].max(knobs[parent.first_knob + at]).max(f64::MIN_POSITIVE);
        let constants = (0..len).map(|at| -received[at] / whole(at));
        let new: Vec<_> =
            constants.chain(weights.iter().map(|&(at, weight)| weight / whole(at))).collect();
        if new.iter().all(|knob| knob.is_finite()) {
            knobs[parent.first_weight..][..new.len()].copy_from_slice(&new);
        }
    }
}

impl Hierarchy {
    /// Sets its knobs from the means of the force on it, its [curvatures](Placer::curvatures), its
    /// value, and the coordinates and values that lead it.
    fn tune(
        &self,
        knobs: &mut [f64],
        force: &[f64],
        curvatures: &[f64],
        value: &[f64],
        (centre, means): (&[f64], &[Vec<f64>]),
    ) {
        let len = value.len();
        for j in 0..len {
            let precision = curvatures[j].max(0.0);
            let bound = MAX_PULL * precision.sqrt();
            let slope =
                |k: usize| if precision > 0.0 { curvatures[(k + 1) * len + j] } else { 0.0 };
            let mut pull = force[j].clamp(-bound, bound) + precision * value[j];
            for (k, leader) in self.leaders.iter().enumerate() {
                pull -= slope(k)
                    * match leader {
                        Leader::Coordinate(at) => centre[*at],
                        Leader::Element(h, element) => means[*h][*element],
                        Leader::Parents(h, parents) => means[*h][parents[j] as usize],
                    };
            }
            if pull.is_finite() {
                knobs[self.first_knob + j] = precision;
                knobs[self.first_knob + len + j] = pull;
                (0..self.leaders.len())
                    .for_each(|k| knobs[self.first_slope + k * len + j] = slope(k));
            }
        }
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
        self.priors.output(OUTPUTS * h + output as usize)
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

    /// At `x`, where the hierarchies have `values`: the precision of each element, and then the slope of
    /// its force in each leader. Earlier hierarchies are held still, and later ones follow.
    fn curvatures(
        &mut self,
        h: usize,
        x: &[f64],
        values: &[Vec<f64>],
        force_at: &mut dyn FnMut(&[f64]) -> Vec<f64>,
    ) -> Vec<f64> {
        let (all, force) = (self.all, force_at(x));
        let mut curvatures = self.precisions(h, x, &force, force_at);
        let errors: Vec<f64> = curvatures.iter().map(|precision| precision.abs().sqrt()).collect();
        let widths = self.read(x, Output::Width);
        for leader in &all[h].leaders {
            let mut slopes = |step: f64| -> Vec<f64> {
                let (mut moved, mut wanted) = (x.to_vec(), values[..=h].to_vec());
                match leader {
                    Leader::Coordinate(at) => moved[*at] += step,
                    Leader::Element(other, j) => wanted[*other][*j] += step,
                    Leader::Parents(other, _) => wanted[*other].iter_mut().for_each(|x| *x += step),
                }
                wanted.iter().enumerate().for_each(|(h, own)| self.place(h, own, &mut moved));
                force_at(&moved).iter().zip(&force).map(|(new, old)| (new - old) / step).collect()
            };
            let step = leader.hierarchy().map_or(NUDGE, |other| 1e-3 * widths[other][0]);
            let first = slopes(step);
            let total: f64 = first.iter().map(|slope| slope.abs()).sum();
            let allowed = MAX_NUDGED * errors.iter().sum::<f64>() / total;
            curvatures.extend(if 0.0 < allowed && allowed < step {
                slopes(allowed)
            } else {
                first
            });
        }
        curvatures
    }

    /// Minus the derivative of each element's force in its own value, at `x`.
    fn precisions(
        &mut self,
        h: usize,
        x: &[f64],
        force: &[f64],
        force_at: &mut dyn FnMut(&[f64]) -> Vec<f64>,
    ) -> Vec<f64> {
        let mut widths = self.read(x, Output::Width).swap_remove(h);
        let (value, len) = (self.output(h, Output::Value).to_vec(), widths.len());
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
