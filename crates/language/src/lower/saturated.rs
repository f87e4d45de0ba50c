//! Coordinates for a Gaussian regression with about as many coefficients as rows, or more.
//!
//! Such a model can fit its data exactly, so the errors' scale ranges widely, and every direction that
//! the data pin down narrows with it: a funnel of as many dimensions as there are rows. Given that
//! scale the coefficients are normal, and independent along the design's singular vectors. So we
//! sample their standard scores there. It is an exact change of variables whatever their priors are.

use mixwell_graph::{Expr, Graph, Matrix, Plan};
use mixwell_numerics::{Dense, singular_vectors};

use super::{Frame, Law, Lowerer};
use crate::ModelOptions;
use crate::centring::{Site, locate_along};
use crate::program::{Form, Observation, Parameter, Program, Univariate};
use mixwell_distributions::{Distribution, LocationScale, Structure, family};

/// With fewer rows the funnel is mild.
const LEAST_ROWS: usize = 6;
/// Above this many rows for each coefficient, the residuals hold the scale still.
const MOST_ROWS_EACH: f64 = 1.5;

/// The coefficients of such a regression, and the singular value decomposition of its design.
pub(super) struct Saturated<'a> {
    line: &'a Observation,
    /// Those parameters, which no prior depends on.
    pub parameters: Vec<usize>,
    /// The rows of the line that count.
    rows: Vec<u32>,
    /// Each element's prior scale, relative to the first's.
    widths: Vec<f64>,
    left: Dense,
    values: Vec<f64>,
    right: Dense,
}

impl<'a> Saturated<'a> {
    pub fn find(program: &'a Program, options: &ModelOptions) -> Option<Self> {
        let dim: usize = program.parameters.iter().map(|it| it.free_len).sum();
        let is_gaussian = |line: &&Observation| match &line.law.form {
            Form::Each(Univariate::Weighted(inner, _)) => is_gaussian(inner),
            Form::Each(each) => is_gaussian(each),
            _ => false,
        };
        let line =
            program.observations.iter().filter(|line| line.about.by_row).find(is_gaussian)?;
        let frame = Frame::fitted(program, line.about.first_row);
        let is_few = |rows: usize, columns: usize| rows as f64 <= MOST_ROWS_EACH * columns as f64;
        let kept = frame.len.saturating_sub(options.held_out.len());
        if options.prior_only
            || program.has_moving_support()
            || program.has_discrete()
            || kept < LEAST_ROWS
            || !is_few(kept, dim)
        {
            return None;
        }

        let graph = Graph::new();
        let mut lowerer = Lowerer::of_data(&graph, program);
        let len = |(index, own): (usize, &Parameter)| {
            structure_of(program, index).map_or(program.size(&own.dims), |_| own.free_len)
        };
        let lens: Vec<usize> = program.parameters.iter().enumerate().map(len).collect();
        let values =
            lens.iter().enumerate().map(|(it, &len)| lowerer.combined(it, graph.input(len)));
        lowerer.parameters = Some(values.collect());
        let (residuals, scale) = lowerer.residuals(line)?;
        (scale.len() == 1 && scale.constant().is_none()).then_some(())?;
        let (parameters, widths) = lowerer.coefficients(&lens, residuals, scale)?;
        is_few(kept, widths.len()).then_some(())?;

        let counts = |row: &u32| !options.held_out.contains(&(row + frame.start as u32));
        let rows: Vec<u32> = (0..frame.len as u32).filter(counts).collect();
        let starts = |index: usize| lens[..index].iter().sum::<usize>();
        let places = parameters.iter().flat_map(|&it| starts(it)..starts(it + 1));
        // The residuals are affine in these places, so any values will do for the rest.
        let mut evaluator = Plan::new(&graph, &[residuals.gather(&rows)]).evaluator();
        let mut point = vec![0.5; graph.input_len()];
        evaluator.run(&point);
        let (base, mut transposed) =
            (evaluator.output(0).to_vec(), Dense::zeros(widths.len(), rows.len()));
        for (column, place) in places.enumerate() {
            point[place] += widths[column];
            evaluator.run(&point);
            point[place] = 0.5;
            let falls = base.iter().zip(evaluator.output(0)).map(|(before, after)| before - after);
            transposed
                .row_mut(column)
                .iter_mut()
                .zip(falls)
                .for_each(|(entry, fall)| *entry = fall);
        }
        let (left, values, right) = singular_vectors(&transposed.transposed())?;
        is_few(kept, values.len()).then_some(Self {
            line,
            parameters,
            rows,
            widths,
            left,
            values,
            right,
        })
    }
}

pub(super) fn structure_of(program: &Program, index: usize) -> Option<&Structure> {
    match &program.parameters[index].pieces[..] {
        [piece] if let Form::Structured(structure) = &piece.law.form => Some(structure),
        _ => None,
    }
}

pub(super) fn is_gaussian(law: &Univariate) -> bool {
    matches!(law, Univariate::Family(family, _) if ["normal", "lognormal"].contains(&family.name))
}

impl<'g> Lowerer<'_, 'g> {
    /// Gives the coefficients their values, once every other parameter has its own. Returns their log
    /// prior, with the Jacobian.
    pub(super) fn place_saturated(&mut self, found: &Saturated, sites: &mut Vec<Site>) -> Expr<'g> {
        let g = self.g;
        let priors: Vec<_> =
            found.parameters.iter().filter_map(|&it| self.prior_form(it)).collect();
        let free: Vec<_> = found.parameters.iter().map(|&it| self.parameter(it)).collect();
        let each = |pick: fn(&LocationScale<'g>) -> Expr<'g>| -> Vec<_> {
            priors
                .iter()
                .zip(&free)
                .map(|(prior, free)| pick(prior).broadcast(free.len()))
                .collect()
        };
        let (locations, scales) =
            (each(|prior| prior.location), g.concat(&each(|prior| prior.scale)));

        let mut at_centre = self.parameters.clone();
        for (&index, &location) in found.parameters.iter().zip(&locations) {
            at_centre.iter_mut().for_each(|all| all[index] = self.combined(index, location));
        }
        let (residuals, error) =
            Lowerer { parameters: at_centre, ..Lowerer::of_data(g, self.program) }
                .residuals(found.line)
                .expect("the line had them before");
        let by_columns = |rows: &Dense| {
            Matrix::new((0..rows.height()).map(|i| rows.row(i).to_vec().into()).collect())
        };
        let pulls =
            g.matvec(&by_columns(&found.left.transposed()), residuals.gather(&found.rows)) / error;
        let strengths = g.data(found.values.clone()) * (scales.at(0) / found.widths[0] / error);
        let directions = [by_columns(&found.right.transposed()), by_columns(&found.right)];
        let located = locate_along(
            g.concat(&free),
            (g.concat(&locations), scales),
            &directions,
            strengths,
            pulls,
        );
        sites.push(located.site);

        let (mut log_prior, mut start) = (located.log_jacobian.sum(), 0);
        for ((&index, prior), free) in found.parameters.iter().zip(&priors).zip(&free) {
            let standard = prior.standard.log_density(located.standard.slice(start, free.len()));
            log_prior = log_prior + standard.sum() + super::posterior::positive(prior.scale);
            let value = self.combined(index, located.value.slice(start, free.len()));
            self.parameters.iter_mut().for_each(|all| all[index] = value);
            start += free.len();
        }
        log_prior
    }

    /// A line's outcomes less their location, and its scale.
    pub(super) fn residuals(&mut self, line: &Observation) -> Option<(Expr<'g>, Expr<'g>)> {
        let frame = Frame::fitted(self.program, line.about.first_row);
        let Law::Each(law) = self.law(frame, &line.law, None) else { return None };
        let (form, value) = (law.location_scale()?, self.joined(frame, line.value));
        let outcome = if form.logarithmic { value.ln() } else { value };
        Some(((outcome - form.location).broadcast(frame.len), form.scale))
    }

    /// The prior of a parameter that is unbounded and has one location-scale prior. For a structured
    /// normal, it is that of the components.
    pub(super) fn prior_form(&mut self, index: usize) -> Option<LocationScale<'g>> {
        let [piece] = &self.program.parameters[index].pieces[..] else { return None };
        let form = match self.law(Frame::NONE, &piece.law, None) {
            Law::Each(law) => law.location_scale()?,
            Law::Joint(joint) => {
                let len = self.program.parameters[index].free_len;
                let (zero, scales) = (self.g.scalar(0.0), joint.component_scales()?);
                (scales.len() == len && scales.factor_and_data().is_some()).then_some(())?;
                Distribution::new(self.g, family("normal")?, vec![zero, scales]).location_scale()?
            }
        };
        (!form.logarithmic && piece.cover.is_none()).then_some(form)
    }

    /// A parameter's value, from what its [`prior_form`](Self::prior_form) is the prior of.
    fn combined(&self, index: usize, components: Expr<'g>) -> Expr<'g> {
        structure_of(self.program, index).map_or(components, |it| it.combine(components))
    }

    /// The largest set of parameters that enter only the residuals, with constant slopes, and whose
    /// priors' scales are in constant ratios. With them come those scales, but for a common factor.
    fn coefficients(
        &mut self,
        lens: &[usize],
        residuals: Expr<'g>,
        scale: Expr<'g>,
    ) -> Option<(Vec<usize>, Vec<f64>)> {
        let (g, program) = (self.g, self.program);
        let laws = program.parameters.iter().flat_map(|it| &it.pieces).map(|piece| &piece.law);
        let mut others: Vec<Expr> =
            laws.flat_map(|law| self.arguments(Frame::NONE, law, None)).collect();
        others.push(scale);
        let others = g.concat(&others).sum();
        // Unequal weights keep the slopes of different rows from cancelling.
        let weighted = (residuals
            * g.data(Vec::from_iter((1..=residuals.len()).map(|row| (row as f64).sqrt()))))
        .sum();
        let (slopes, elsewhere) = (g.gradient(weighted), g.gradient(others));

        let mut sets: Vec<(Expr, Vec<usize>, Vec<f64>)> = Vec::new();
        let mut start = 0;
        for (index, &len) in lens.iter().enumerate() {
            let [slope, elsewhere] =
                [slopes, elsewhere].map(|all| all.slice(start, len).constant());
            start += len;
            let is_zero = |values: &[f64]| values.iter().all(|&value| value == 0.0);
            if slope.is_none_or(|it| is_zero(&it)) || !elsewhere.is_some_and(|it| is_zero(&it)) {
                continue;
            }
            let Some((factor, widths)) =
                self.prior_form(index).and_then(|it| it.scale.factor_and_data())
            else {
                continue;
            };
            let at = sets.iter().position(|set| set.0.id() == factor.id()).unwrap_or_else(|| {
                sets.push((factor, Vec::new(), Vec::new()));
                sets.len() - 1
            });
            sets[at].1.push(index);
            sets[at].2.extend(widths.iter().cycle().take(len));
        }
        sets.into_iter()
            .map(|(_, parameters, widths)| (parameters, widths))
            .max_by_key(|set| set.1.len())
    }
}
