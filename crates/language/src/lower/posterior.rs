//! Lowers a whole model: unconstrained coordinates in, prior and likelihood out.

use mixwell_graph::{Expr, Graph, Stream};

use super::saturated::Saturated;
use super::{Frame, Law, Lowerer};
use crate::ModelOptions;
use crate::centring::{Located, Site, locate, locate_jointly, unconstrained_normal};
use crate::program::{Piece, Program};
use mixwell_distributions::{Distribution, Parameter, family};

/// The most components of a multivariate normal that are each centred in their own degree.
const MOST_CENTRED: usize = 16;

/// How a parameter's value is made from the coordinates that are sampled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinates {
    /// Each constraint is undone, and no more: a positive parameter is sampled as its logarithm.
    Plain,
    /// Hierarchies are also [centred](crate::centring) as far as the graph's knobs say. Some normal
    /// parameters have no coordinates: they are integrated out, and then drawn.
    Adaptive,
}

/// A model in a graph, whose inputs are the unconstrained coordinates.
#[derive(Clone, Debug)]
pub struct Lowered<'g> {
    /// With the Jacobians of all changes of variables. Where the data bound a parameter, the
    /// coordinates cover only that part of the prior, and this integrates to less than 1.
    pub log_prior: Expr<'g>,
    /// The observed lines and every `target +=`, constants included.
    pub log_likelihood: Expr<'g>,
    /// No part of the density, but a sampler does better to add its gradient. It is 0 in plain coordinates.
    pub rounding: Expr<'g>,
    /// Every variable, end to end.
    pub saved: Expr<'g>,
    /// The hierarchies, each after those that it depends on.
    pub sites: Vec<Site>,
    /// The place of each input among the model's plain coordinates.
    pub sampled: Vec<usize>,
}

impl<'a, 'g> Lowerer<'a, 'g> {
    pub fn posterior(
        g: &'g Graph,
        program: &'a Program,
        coordinates: Coordinates,
        options: &ModelOptions,
    ) -> (Self, Lowered<'g>) {
        let adapts = coordinates == Coordinates::Adaptive;
        let series = if adapts { super::states::candidates(program, options) } else { Vec::new() };
        let integrated = super::integrated::find(program, &series, options);
        let bounds = Self::of_data(g, program).bounds(options);
        let (mut log_prior, mut sites) = (g.scalar(bounds.log_orderings), Vec::new());
        let mut rounding = g.scalar(0.0);
        // At most one of these kinds is placed last, in coordinates that follow all the rest.
        let is_open = adapts && bounds.walls.is_none();
        let others = series.into_iter().filter(|index| is_open && !integrated.contains(index));
        let shocks = super::states::find(program, others.collect(), options);
        let is_open = is_open && shocks.is_empty() && integrated.is_empty();
        let latent = is_open.then(|| super::latent::find(program, options)).flatten();
        let saturated =
            (is_open && latent.is_none()).then(|| Saturated::find(program, options)).flatten();
        let is_open = is_open && latent.is_none() && saturated.is_none();
        let pair = is_open.then(|| super::convolution::find(program, options)).flatten();
        let (mut free, mut sampled, mut start) = (Vec::new(), Vec::new(), 0);
        for (index, len) in program.parameters.iter().map(|it| it.free_len).enumerate() {
            if integrated.contains(&index) || pair.is_some_and(|[_, field]| field == index) {
                free.push(g.placeholder(program.size(&program.parameters[index].dims)));
            } else {
                free.push(g.input(len));
                sampled.extend(start..start + len);
            }
            start += len;
        }
        let mut lowerer = Self { parameters: Some(free.clone()), ..Self::of_data(g, program) };
        let is_later = |index: &usize| {
            shocks.contains(index)
                || integrated.contains(index)
                || pair.is_some_and(|pair| pair.contains(index))
                || latent == Some(*index)
                || saturated.iter().any(|it| it.parameters.contains(index))
        };
        for (index, discrete) in program.discretes() {
            let first = g.scalar(discrete.values[0]);
            let first = first.broadcast(program.size(&program.parameters[index].dims));
            lowerer.parameters.iter_mut().for_each(|all| all[index] = first);
        }
        let is_continuous = |&&index: &&usize| program.parameters[index].discrete.is_none();
        for &index in bounds.order.iter().filter(is_continuous).filter(|index| !is_later(index)) {
            let (pieces, ends) = lowerer.bounded_pieces(&bounds, index);
            let mut values = Vec::new();
            for (piece, ends) in pieces.iter().zip(ends) {
                let law = lowerer.law(Frame::NONE, &piece.law, piece.chosen().as_deref());
                let free = piece.places().map_or(free[index], |places| free[index].gather(&places));
                if let (Law::Each(each), true) = (&law, program.is_summed_with(index)) {
                    // Its density is in the sum, which leaves the Jacobian.
                    let (value, log_slope) = each.constrain(free);
                    log_prior = log_prior + log_slope.broadcast(free.len()).sum();
                    values.push(value);
                    continue;
                }
                if let (Law::Each(each), Some(walls)) = (&law, lowerer.walls_of(&bounds, index)) {
                    let parameter = walls.parameter(each, free);
                    log_prior = log_prior + parameter.log_prior;
                    values.push(parameter.value);
                    continue;
                }
                let centred = adapts.then(|| match (&law, ends) {
                    (Law::Each(each), [Some(_), _] | [_, Some(_)]) => {
                        centred_within(each, ends, free, &mut sites)
                    }
                    _ => centred(&law, free, &mut sites),
                });
                let parameter = centred.flatten().unwrap_or_else(|| match &law {
                    Law::Each(each) => each.parameter_within(free, ends),
                    Law::Joint(joint) => joint.parameter(free),
                });
                if adapts && let Some(own) = super::kinks::rounding(&law, parameter.value) {
                    rounding = rounding + own;
                }
                log_prior = log_prior + parameter.log_prior;
                values.push(parameter.value);
            }
            let value = assembled(g, &pieces, &values)
                .broadcast(program.size(&program.parameters[index].dims));
            lowerer.parameters.iter_mut().for_each(|all| all[index] = value);
        }
        if let Some(saturated) = &saturated {
            log_prior = log_prior + lowerer.place_saturated(saturated, &mut sites);
        }
        if let Some(index) = latent {
            log_prior = log_prior + lowerer.place_latent(index, options, &mut sites);
        }
        let [last_prior, log_likelihood] = match options.prior_only {
            _ if program.has_discrete() => lowerer.sum_out(options),
            _ if let Some(pair) = pair => lowerer.place_convolution(pair, options, &mut sites),
            _ if !integrated.is_empty() => {
                lowerer.integrate_shocks([&integrated, &shocks], options, &mut sites)
            }
            _ if !shocks.is_empty() => {
                let (likelihood, all) = lowerer.likelihood_with_placeholders(&shocks, options);
                lowerer.place_shocks(&shocks, (likelihood, &all), &mut sites)
            }
            true => [g.scalar(0.0); 2],
            false => [g.scalar(0.0), lowerer.likelihood(options)],
        };
        log_prior = log_prior + last_prior;
        let saved = lowerer.variables();
        (lowerer, Lowered { log_prior, log_likelihood, rounding, saved, sites, sampled })
    }

    /// The random numbers that draw what was summed or integrated out. They are a hash of the point, so a
    /// draw is a function of its coordinates, whatever sampler made it and however often its run was resumed.
    pub(super) fn stream(&self) -> Stream<'g> {
        Stream::new(self.g.inputs().sum(), 0)
    }

    /// The parameters and then the saved values, end to end.
    pub fn variables(&mut self) -> Expr<'g> {
        let mut all: Vec<_> =
            (0..self.program.parameters.len()).map(|it| self.parameter(it)).collect();
        all.extend(self.program.saved.iter().map(|saved| self.flat(saved.term)));
        self.g.concat(&all)
    }
}

/// What each piece of a prior gave, put back in the order of the parameter's elements.
pub(crate) fn assembled<'g>(g: &'g Graph, pieces: &[Piece], values: &[Expr<'g>]) -> Expr<'g> {
    let places: Vec<u32> = pieces.iter().filter_map(Piece::places).flatten().collect();
    if places.is_empty() { values[0] } else { g.concat(values).scatter(&places, places.len()) }
}

/// The parameter in coordinates that suit a hierarchy, if it is part of one.
fn centred<'g>(law: &Law<'g>, free: Expr<'g>, sites: &mut Vec<Site>) -> Option<Parameter<'g>> {
    let mut place = |located: Located<'g>, standard: &Distribution<'g>| {
        sites.push(located.site);
        (located, (standard.log_density(located.standard) + located.log_jacobian).sum())
    };
    let joint = match law {
        Law::Joint(joint) => joint,
        Law::Each(each) => {
            let form = each.location_scale().filter(|form| form.scale.constant().is_none())?;
            let (located, log_prior) =
                place(locate(free, form.location, form.scale), &form.standard);
            // No logarithm of the scale is left to reject one that is not positive.
            let log_prior = log_prior + positive(form.scale);
            let value = if form.logarithmic { located.value.exp() } else { located.value };
            return Some(Parameter { value, log_prior });
        }
    };
    let (g, size) = (free.graph(), joint.value_len());
    let standard = Distribution::new(g, family("normal")?, vec![g.scalar(0.0), g.scalar(1.0)]);
    if let Some((structure, scales)) = joint.structure(free) {
        let (located, log_prior) = place(locate(free, g.scalar(0.0), scales), &standard);
        let value = structure.combine(located.value);
        return Some(Parameter { value, log_prior: log_prior + positive(scales) });
    }
    if let Some(radius) = joint.radius(free).filter(|it| it.constant().is_none()) {
        let (located, log_prior) = place(locate(free, g.scalar(0.0), radius), &standard);
        let value = joint.parameter(located.value).value;
        return Some(Parameter { value, log_prior: log_prior + positive(radius) });
    }
    let (mean, covariance) = joint.gaussian()?;
    if covariance.constant().is_some() && size <= MOST_CENTRED {
        return None;
    }
    let (factor, count) = (covariance.cholesky(size), free.len() / size);
    let tiled = |len: usize, start: usize, step: usize| -> Vec<u32> {
        (0..len).map(|i| ((start + i * step) % mean.len()) as u32).collect()
    };
    let mut log_prior = positive(factor.at(size * size - 1));
    if count == 1 && covariance.constant().is_none() {
        let (located, term) = place(locate_jointly(free, mean, factor), &standard);
        return Some(Parameter { value: located.value, log_prior: log_prior + term });
    }
    if size > MOST_CENTRED {
        let shifts =
            factor.matmul(free.transpose(count, size), size, size, count).transpose(size, count);
        let value = mean.gather(&tiled(free.len(), 0, 1)) + shifts;
        return Some(Parameter { value, log_prior: log_prior + standard.log_density(free).sum() });
    }
    let (mut scores, mut values) = (Vec::new(), Vec::new());
    for k in 0..size {
        let own = if mean.len() > size {
            mean.gather(&tiled(count, k, size))
        } else {
            mean.at(k % mean.len())
        };
        let location = (0..k).fold(own, |sum, j| sum + factor.at(k * size + j) * scores[j]);
        let coordinates =
            free.gather(&(0..count).map(|i| (i * size + k) as u32).collect::<Vec<_>>());
        let (located, term) =
            place(locate(coordinates, location, factor.at(k * size + k)), &standard);
        log_prior = log_prior + term;
        scores.push(located.standard);
        values.push(located.value);
    }
    Some(Parameter { value: g.concat(&values).transpose(size, count), log_prior })
}

/// The same for one that the data bound. What is centred is its plain coordinate.
fn centred_within<'g>(
    each: &Distribution<'g>,
    bounds: [Option<Expr<'g>>; 2],
    free: Expr<'g>,
    sites: &mut Vec<Site>,
) -> Option<Parameter<'g>> {
    let form = each.location_scale().filter(|form| form.scale.constant().is_none())?;
    // A lognormal with a small scale, which is what makes a funnel, is nearly normal.
    let (location, scale) = match form.logarithmic {
        true => (form.location.exp(), form.location.exp() * form.scale),
        false => (form.location, form.scale),
    };
    let (location, scale) = unconstrained_normal(location, scale, each.ends_within(bounds));
    let located = locate(free, location, scale);
    sites.push(located.site);
    // The prior goes round the marked value, whose derivative is to be the rest of the model's alone.
    let log_prior = each.parameter_within(location + scale * located.standard, bounds).log_prior
        + (located.log_jacobian + scale.ln()).sum();
    Some(Parameter { value: each.parameter_within(located.value, bounds).value, log_prior })
}

/// 0 if every element of `scale` is positive, and otherwise NaN, which rejects the point.
pub(super) fn positive(scale: Expr<'_>) -> Expr<'_> {
    let zero = scale.graph().scalar(0.0);
    if scale.is_known_positive() { zero } else { zero.lt(scale).select(0.0, f64::NAN).sum() }
}
