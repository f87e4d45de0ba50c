//! Coordinates for a latent value in each row, or in each few, that is seen through normal errors.
//!
//! The rows cannot tell their errors from the latent values' spread, so the two scales trade against each
//! other, and no fixed centring suits both ends of that trade. Given everything else each value is
//! normal, so we sample its standard score there.

use mixwell_graph::{Expr, Graph};

use super::Lowerer;
use crate::ModelOptions;
use crate::centring::{Site, locate_given};
use crate::program::{Form, Program};

/// With more rows for each value, the residuals hold the errors' scale still.
const MOST_ROWS_EACH: usize = 3;
/// With fewer values the funnel is mild.
const LEAST_VALUES: usize = 6;

/// The longest parameter of that kind. No prior depends on it.
pub(super) fn find(program: &Program, options: &ModelOptions) -> Option<usize> {
    if options.prior_only || program.has_moving_support() || program.has_discrete() {
        return None;
    }
    let has_shape = |&index: &usize| {
        let own = &program.parameters[index];
        let is_normal =
            |form: &Form| matches!(form, Form::Each(each) if super::saturated::is_gaussian(each));
        own.free_len >= LEAST_VALUES.max(program.rows.len.div_ceil(MOST_ROWS_EACH))
            && own.pieces.iter().all(|piece| is_normal(&piece.law.form))
    };
    let index = (0..program.parameters.len())
        .filter(has_shape)
        .max_by_key(|&index| program.parameters[index].free_len)?;
    let priors = program.parameters.iter().flat_map(|it| it.prior_terms());
    (!program.parameters_behind(priors).contains(&index)).then_some(())?;

    let graph = Graph::new();
    let mut lowerer = Lowerer::of_draws(&graph, program, None);
    lowerer.prior_form(index)?;
    // Where the errors are known, the usual centring is already exact.
    lowerer.likelihood_in(index, options).filter(|it| it.1.constant().is_none()).map(|_| index)
}

impl<'g> Lowerer<'_, 'g> {
    /// Gives the latent values theirs, once every other parameter has its own. Returns their log prior,
    /// with the Jacobian.
    pub(super) fn place_latent(
        &mut self,
        index: usize,
        options: &ModelOptions,
        sites: &mut Vec<Site>,
    ) -> Expr<'g> {
        let (prior, free) =
            (self.prior_form(index).expect("it had one before"), self.parameter(index));
        let zero = self.g.scalar(0.0);
        let (force, precision) = self.likelihood_in(index, options).unwrap_or((zero, zero));
        let located = locate_given(free, (prior.location, prior.scale), precision, force);
        sites.push(located.site);
        self.parameters.iter_mut().for_each(|all| all[index] = located.value);
        (prior.standard.log_density(located.standard) + located.log_jacobian).sum()
            + super::posterior::positive(prior.scale)
    }

    /// The likelihood's slope in each element at its prior's centre, and its precision.
    fn likelihood_in(
        &mut self,
        index: usize,
        options: &ModelOptions,
    ) -> Option<(Expr<'g>, Expr<'g>)> {
        let (likelihood, placeholders) = self.likelihood_with_placeholders(&[index], options);
        let (g, placeholder, len) = (self.g, placeholders[0], placeholders[0].len());
        let [slope, curvature] = likelihood.separate_quadratics(placeholder)?;
        let centre = self.prior_form(index)?.location.broadcast(len);
        Some((g.substitute(&[slope], &[(placeholder, centre)])[0], -curvature))
    }
}
