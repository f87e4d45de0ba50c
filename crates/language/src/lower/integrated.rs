//! The shocks of series that are linear and Gaussian throughout: integrated out by a Kalman filter, and
//! then drawn for each draw of the rest.

use mixwell_graph::{Expr, Graph, Shocks, StateSpace};

use super::Lowerer;
use super::posterior::positive;
use super::saturated::is_gaussian;
use crate::ModelOptions;
use crate::centring::Site;
use crate::program::{Form, Program};

/// The most of the `candidates` that can go together. Some parameter is always left to sample.
pub(super) fn find(program: &Program, candidates: &[usize], options: &ModelOptions) -> Vec<usize> {
    let graph = Graph::new();
    let in_targets = program.parameters_behind(program.targets.iter().copied());
    let is_normal = |index: &usize| {
        let form = &program.parameters[*index].pieces[0].law.form;
        matches!(form, Form::Each(each) if is_gaussian(each)) && !in_targets.contains(index)
    };
    let mut left = Vec::from_iter(candidates.iter().copied().filter(is_normal));
    if left.is_empty() {
        return left;
    }
    let mut lowerer = Lowerer::of_draws(&graph, program, None);
    let mut states = |indices: &[usize]| {
        let (likelihood, placeholders) = lowerer.likelihood_with_placeholders(indices, options);
        let found = lowerer.state_space(likelihood, indices, &placeholders)?;
        (!found.is_too_diffuse()).then(|| found.states())
    };
    let (mut series, mut size) = (Vec::new(), 0);
    left.retain(|&index| {
        let joined = [&series[..], &[index]].concat();
        let found = states(&[index]).and_then(|own| match series.is_empty() {
            true => Some(own),
            false => states(&joined),
        });
        found.map(|all| (series, size) = (joined, all)).is_none()
    });
    // An effect for each row or each series costs one more state.
    for index in left {
        let joined = [&series[..], &[index]].concat();
        if let Some(all) =
            (size > 0).then(|| states(&joined)).flatten().filter(|&it| it <= size + 1)
        {
            (series, size) = (joined, all);
        }
    }
    let is_sampled = |it: usize| program.parameters[it].free_len > 0 && !series.contains(&it);
    if (0..program.parameters.len()).any(is_sampled) { series } else { Vec::new() }
}

impl<'g> Lowerer<'_, 'g> {
    fn state_space(
        &mut self,
        likelihood: Expr<'g>,
        indices: &[usize],
        placeholders: &[Expr<'g>],
    ) -> Option<StateSpace<'g>> {
        let shocks = |(&index, &placeholder)| {
            let prior = self.prior_form(index)?;
            Some(Shocks { placeholder, location: prior.location, scale: prior.scale })
        };
        let shocks: Vec<_> = indices.iter().zip(placeholders).map(shocks).collect::<Option<_>>()?;
        StateSpace::find(likelihood, &shocks)
    }

    /// Gives the `integrated` shocks a draw and the `placed` ones their coordinates, once every other
    /// parameter has its value. Returns their log prior, with the Jacobian, and the log likelihood.
    pub(super) fn integrate_shocks(
        &mut self,
        [integrated, placed]: [&[usize]; 2],
        options: &ModelOptions,
        sites: &mut Vec<Site>,
    ) -> [Expr<'g>; 2] {
        const FOUND: &str = "it was a state-space model before";
        let (likelihood, all) =
            self.likelihood_with_placeholders(&[integrated, placed].concat(), options);
        let (own, others) = all.split_at(integrated.len());
        let space = self.state_space(likelihood, integrated, own).expect(FOUND);
        let [mut log_prior, marginal] =
            self.place_shocks(placed, (space.log_marginal(), others), sites);
        let mut stream = self.stream();
        let drawn = space.draw(|len| stream.normals(len));
        let known =
            Vec::from_iter(others.iter().zip(placed).map(|it| (*it.0, self.parameter(*it.1))));
        for (&index, value) in integrated.iter().zip(self.g.substitute(&drawn, &known)) {
            log_prior = log_prior + positive(self.prior_form(index).expect(FOUND).scale);
            self.parameters.iter_mut().for_each(|all| all[index] = value);
        }
        [log_prior, marginal]
    }
}
