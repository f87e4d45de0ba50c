//! Lowers a linear model with normal errors as one, so that its effects can be integrated out.
//!
//! An *effect* is a parameter that the mean depends on, less the location of its prior. Every other
//! parameter is a *scale*, in plain coordinates.

use mixwell_graph::{Expr, Form as Dependence, Graph};

use super::posterior::positive;
use super::{Frame, Law, Lowerer, assembled};
use crate::Model;
use crate::program::{Form, Piece, Program, Univariate};

/// A model whose one observed line is normal about an affine function of its effects. The graph's inputs
/// are the scales and then the effects.
pub struct Linear<'g> {
    /// The place of each scale among the model's plain coordinates.
    pub scales: Vec<usize>,
    /// Theirs, with its Jacobians.
    pub log_prior: Expr<'g>,
    /// The priors of the effects, which depend on the scales alone.
    pub effects: Vec<Effects<'g>>,
    /// Weighted so that the log likelihood is `-rows ln(noise) - Σ (residual / noise)² / 2`.
    pub residuals: Expr<'g>,
    /// The number of rows, each counted by its weight.
    pub rows: f64,
    /// One number, which depends on the scales alone.
    pub noise: Expr<'g>,
    /// Every variable, end to end.
    pub saved: Expr<'g>,
}

/// Effects with one prior, whose mean is zero.
pub struct Effects<'g> {
    /// Their places among the inputs.
    pub places: Vec<usize>,
    /// Their prior.
    pub spread: Spread<'g>,
}

/// The prior of some [`Effects`].
#[derive(Clone, Copy)]
pub enum Spread<'g> {
    /// Improper.
    Flat,
    /// Each run of so many has a normal prior with this lower Cholesky factor.
    Alike(usize, Expr<'g>),
    /// Each has its own scale, and is normal or else Student with these degrees of freedom.
    Each(Expr<'g>, Option<f64>),
}

impl Model {
    /// Adds the model to an empty `graph` as a linear one, if it is that.
    pub fn lower_linear<'g>(&self, g: &'g Graph) -> Option<Linear<'g>> {
        let (program, options) = (self.program(), self.options());
        let [line] = &program.observations[..] else { return None };
        let (each, weight) = match &line.law.form {
            Form::Each(Univariate::Weighted(inner, weight)) => (&**inner, Some(*weight)),
            Form::Each(each) => (each, None),
            _ => return None,
        };
        let is_plain = line.about.by_row
            && program.targets.is_empty()
            && !program.has_discrete()
            && options.tempered.is_none()
            && !options.prior_only;
        (is_plain && super::saturated::is_gaussian(each)).then_some(())?;

        let is_effect = in_mean(program)?;
        let inputs_of = |effects: bool| -> Vec<_> {
            let own = program.parameters.iter().zip(&is_effect);
            own.map(|(it, &is)| (is == effects).then(|| (g.input_len(), g.input(it.free_len))))
                .collect()
        };
        let (of_scales, scales, of_effects) = (inputs_of(false), g.input_len(), inputs_of(true));
        let free: Vec<_> =
            of_scales.into_iter().zip(of_effects).filter_map(|(a, b)| a.or(b)).collect();
        let parameters = Some(free.iter().map(|it| it.1).collect());
        let mut lowerer = Lowerer { parameters, ..Lowerer::of_data(g, program) };
        let (mut log_prior, mut effects) = (g.scalar(0.0), Vec::new());
        for &index in &program.order {
            let (parameter, (first, free)) = (&program.parameters[index], free[index]);
            let mut values = Vec::new();
            for piece in &parameter.pieces {
                let law = lowerer.law(Frame::NONE, &piece.law, piece.chosen().as_deref());
                let places = piece.places().unwrap_or_else(|| (0..free.len() as u32).collect());
                let free = free.gather(&places);
                if is_effect[index] {
                    let width = parameter.dims.last().map_or(1, |&dim| lowerer.len(dim));
                    let (location, spread, guard) = gaussian(piece, &law, free, width)?;
                    let places = places.iter().map(|&at| first + at as usize).collect();
                    effects.push(Effects { places, spread });
                    log_prior = log_prior + guard;
                    values.push(location + free);
                } else {
                    let own = match &law {
                        Law::Each(each) => each.parameter(free),
                        Law::Joint(joint) => joint.parameter(free),
                    };
                    log_prior = log_prior + own.log_prior;
                    values.push(own.value);
                }
            }
            let value =
                assembled(g, &parameter.pieces, &values).broadcast(program.size(&parameter.dims));
            lowerer.parameters.iter_mut().for_each(|all| all[index] = value);
        }

        let frame = Frame::fitted(program, line.about.first_row);
        let (residuals, scale) = lowerer.residuals(line)?;
        let (noise, widths) = scale.factor_and_data()?;
        let weights =
            weight.map_or(g.scalar(1.0), |at| lowerer.arguments(frame, &line.law, None)[at]);
        let mut weights = weights.broadcast(frame.len).constant()?.to_vec();
        for (row, share) in options.shares() {
            (row as usize).checked_sub(line.about.first_row).inspect(|&row| weights[row] *= share);
        }
        let rows = weights.iter().sum();
        widths.iter().all(|&width| width > 0.0).then_some(())?;
        let residuals = residuals * (g.data(weights).sqrt() / g.data(widths));

        let spreads = effects.iter().filter_map(|own| match own.spread {
            Spread::Flat => None,
            Spread::Alike(_, it) | Spread::Each(it, _) => Some(it),
        });
        let of_scales = |x: Expr| x.direct_inputs().iter().all(|run| run.end <= scales);
        let is_linear = spreads.chain([log_prior, noise]).all(of_scales)
            && residuals.direct_inputs().iter().all(|run| run.start >= scales)
            && residuals.form() == Dependence::Affine;
        let saved = lowerer.variables();
        let kinds =
            program.parameters.iter().zip(&is_effect).flat_map(|(it, &is)| vec![is; it.free_len]);
        let scales = kinds.enumerate().filter(|&(_, is)| !is).map(|(at, _)| at).collect();
        is_linear.then_some(Linear { scales, log_prior, effects, residuals, rows, noise, saved })
    }
}

/// Whether the observed line's mean depends on each parameter, perhaps by way of priors' locations.
fn in_mean(program: &Program) -> Option<Vec<bool>> {
    let graph = Graph::new();
    let mut lowerer = Lowerer::of_draws(&graph, program, None);
    let runs: Vec<_> =
        (0..program.parameters.len()).map(|it| lowerer.parameter(it).direct_inputs()).collect();
    let mut pending = vec![lowerer.residuals(&program.observations[0])?.0];
    let mut found = vec![false; runs.len()];
    while let Some(mean) = pending.pop() {
        for used in mean.direct_inputs() {
            let index =
                runs.iter().position(|own| own.iter().any(|run| run.contains(&used.start)))?;
            if !std::mem::replace(&mut found[index], true) {
                for piece in &program.parameters[index].pieces {
                    pending.extend(match lowerer.law(Frame::NONE, &piece.law, None) {
                        Law::Each(each) => each.location_scale().map(|form| form.location),
                        Law::Joint(joint) => joint.gaussian().map(|(mean, _)| mean),
                    });
                }
            }
        }
    }
    Some(found)
}

/// The location and spread of a prior that is normal, or a mixture of normals over their scale, and a
/// term that rejects a spread that is not positive. `width` is the parameter's last dimension.
fn gaussian<'g>(
    piece: &Piece,
    law: &Law<'g>,
    free: Expr<'g>,
    width: usize,
) -> Option<(Expr<'g>, Spread<'g>, Expr<'g>)> {
    let (zero, len) = (free.graph().scalar(0.0), free.len());
    let tiled = |x: Expr<'g>, period: usize| {
        x.gather(&Vec::from_iter((0..len).map(|i| (i % period) as u32)))
    };
    let (each, family) = match (law, &piece.law.form) {
        (Law::Each(each), Form::Each(Univariate::Family(family, _))) => (each, family.name),
        (Law::Joint(joint), _) => {
            let ((mean, covariance), size) = (joint.gaussian()?, joint.value_len());
            (covariance.len() == size * size).then_some(())?;
            let factor = covariance.cholesky(size);
            let guard = positive(factor.at(size * size - 1));
            return Some((tiled(mean, mean.len()), Spread::Alike(size, factor), guard));
        }
        _ => return None,
    };
    let freedom = match family {
        "flat" => return Some((zero, Spread::Flat, zero)),
        "normal" => None,
        "cauchy" => Some(1.0),
        "student_t" => Some(each.arguments()[0].number().filter(|it| it.is_finite() && *it > 0.0)?),
        _ => return None,
    };
    let form = each.location_scale()?;
    let scale = form.scale.broadcast(len);
    let spread = match [1, width].into_iter().find(|&size| {
        size < len && len.is_multiple_of(size) && tiled(scale, size).id() == scale.id()
    }) {
        Some(size) if freedom.is_none() => {
            let diagonal: Vec<u32> = (0..size).map(|i| (i * (size + 1)) as u32).collect();
            Spread::Alike(size, scale.slice(0, size).scatter(&diagonal, size * size))
        }
        _ => Spread::Each(scale, freedom),
    };
    Some((form.location, spread, positive(form.scale)))
}
