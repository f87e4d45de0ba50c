//! Coordinates for the shocks of a latent series, such as a random walk or an autoregression.
//!
//! Each shock moves all later rows, so where the data say much, the shocks are tied tightly to one
//! another. We sample their standard scores under a Kalman smoother instead.

use mixwell_graph::{Driven, Expr, Graph};

use super::Lowerer;
use super::posterior::positive;
use super::saturated::structure_of;
use crate::ModelOptions;
use crate::centring::{Site, locate, locate_series};
use crate::program::{Parameter, Program};

/// With fewer rows, the metric can learn all the ties.
const LEAST_ROWS: usize = 12;
/// A smoother costs the square of this for each row.
const MOST_LAGS: usize = 32;

/// A recurrence, and the likelihood with a placeholder for its values.
struct Cut<'g> {
    driven: Driven<'g>,
    values: Expr<'g>,
    likelihood: Expr<'g>,
}

/// Cuts `likelihood` at a recurrence that `shocks` drive, if they reach it in no other way.
fn cut<'g>(likelihood: Expr<'g>, shocks: Expr<'g>) -> Option<Cut<'g>> {
    let driven = likelihood.driven_by(shocks).filter(|it| it.coefficients.len() <= MOST_LAGS)?;
    let (g, values) = (shocks.graph(), shocks.graph().placeholder(driven.values.len()));
    let likelihood = g.substitute(&[likelihood], &[(driven.values, values)])[0];
    (!likelihood.uses(shocks)).then_some(Cut { driven, values, likelihood })
}

/// The parameters that may be the shocks of a series. No prior depends on them.
pub(super) fn candidates(program: &Program, options: &ModelOptions) -> Vec<usize> {
    let is_plain = !(options.prior_only || program.has_moving_support() || program.has_discrete());
    if !(is_plain && program.terms.iter().any(|it| it.is_serial() && it.random)) {
        return Vec::new();
    }
    let in_priors =
        program.parameters_behind(program.parameters.iter().flat_map(Parameter::prior_terms));
    let may_be = |index: &usize| {
        program.parameters[*index].free_len >= LEAST_ROWS && !in_priors.contains(index)
    };
    let mut candidates: Vec<usize> = (0..program.parameters.len()).filter(may_be).collect();
    let graph = Graph::new();
    let mut lowerer = Lowerer::of_draws(&graph, program, None);
    candidates.retain(|&index| {
        lowerer.prior_form(index).is_some() && structure_of(program, index).is_none()
    });
    candidates
}

/// Those that are such shocks, in the order in which to place them.
pub(super) fn find(
    program: &Program,
    candidates: Vec<usize>,
    options: &ModelOptions,
) -> Vec<usize> {
    if candidates.is_empty() {
        return candidates;
    }
    let graph = Graph::new();
    let lowerer = Lowerer::of_draws(&graph, program, None);
    let (likelihood, shocks) = lowerer.likelihood_with_placeholders(&candidates, options);
    let found = |(&index, &own): (&usize, &Expr<'_>)| {
        let driven = cut(likelihood, own)?.driven;
        // A series comes after those that feed it. The most flexible is last, and so follows the rest.
        let fed_by = shocks.iter().filter(|&&other| driven.values.uses(other)).count();
        Some((fed_by, std::cmp::Reverse(driven.coefficients.len()), index))
    };
    let mut all: Vec<_> = candidates.iter().zip(&shocks).filter_map(found).collect();
    all.sort_unstable();
    all.into_iter().map(|it| it.2).collect()
}

impl<'g> Lowerer<'_, 'g> {
    /// Gives the shocks their values, once every other parameter has its own. Returns their log prior,
    /// with the Jacobian, and the `likelihood` without their placeholders.
    pub(super) fn place_shocks(
        &mut self,
        indices: &[usize],
        (mut likelihood, all): (Expr<'g>, &[Expr<'g>]),
        sites: &mut Vec<Site>,
    ) -> [Expr<'g>; 2] {
        let (g, mut log_prior) = (self.g, self.g.scalar(0.0));
        for (place, (&index, &shocks)) in indices.iter().zip(all).enumerate() {
            let (prior, free) =
                (self.prior_form(index).expect("it had one before"), self.parameter(index));
            let later = &all[place + 1..];
            let is_ready = |it: &Cut| !later.iter().any(|&other| it.driven.values.uses(other));
            let located = match cut(likelihood, shocks).filter(is_ready) {
                Some(Cut { driven, values, likelihood: rest }) => {
                    let centre = prior.location.broadcast(free.len());
                    let calm = g.substitute(&[driven.values], &[(shocks, centre)])[0];
                    let known =
                        later.is_empty().then(|| rest.separate_quadratics(values)).flatten();
                    let known = known.map(|[slope, curvature]| {
                        (-curvature, g.substitute(&[slope], &[(values, calm)])[0])
                    });
                    let (located, states) =
                        locate_series(free, (prior.location, prior.scale), (&driven, calm), known);
                    likelihood = g.substitute(&[rest], &[(values, states)])[0];
                    located
                }
                None => {
                    let located = locate(free, prior.location, prior.scale);
                    likelihood = g.substitute(&[likelihood], &[(shocks, located.value)])[0];
                    located
                }
            };
            sites.push(located.site);
            self.parameters.iter_mut().for_each(|all| all[index] = located.value);
            log_prior = log_prior
                + (prior.standard.log_density(located.standard) + located.log_jacobian).sum()
                + positive(prior.scale);
        }
        [log_prior, likelihood]
    }
}
