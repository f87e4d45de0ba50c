//! A structured effect and an independent one that the data see only as a sum, as in Besag, York and
//! Mollié's model of a map, or with a phylogeny and an effect for each species.
//!
//! The two trade against each other in every element. But along the structure's directions their sum has
//! independent components too. So we sample those, and split each between the two afterwards.

use mixwell_graph::{Blend, Expr, Graph};

use super::posterior::positive;
use super::saturated::{is_gaussian, structure_of};
use super::{Frame, Law, Lowerer};
use crate::ModelOptions;
use crate::centring::{Site, locate};
use crate::program::{Form, Parameter, Program};

/// The independent parameter, whose coordinates the sum takes, and the structured one. No prior depends
/// on either.
pub(super) fn find(program: &Program, options: &ModelOptions) -> Option<[usize; 2]> {
    let all = || 0..program.parameters.len();
    let has_basis =
        |&index: &usize| structure_of(program, index).is_some_and(|it| it.is_orthonormal());
    let is_plain = !(options.prior_only || program.has_moving_support() || program.has_discrete());
    (is_plain && all().any(|it| has_basis(&it))).then_some(())?;

    let in_priors =
        program.parameters_behind(program.parameters.iter().flat_map(Parameter::prior_terms));
    let free = || all().filter(|index| !in_priors.contains(index));
    let graph = Graph::new();
    let mut lowerer = Lowerer::of_draws(&graph, program, None);
    free().filter(has_basis).flat_map(|field| free().map(move |own| [own, field])).find(|&pair| {
        let [own, field] = pair.map(|index| &program.parameters[index]);
        own.dims == field.dims
            && own.dims.len() == 1
            && matches!(&own.pieces[0].law.form, Form::Each(each) if is_gaussian(each))
            && lowerer.prior_form(pair[0]).is_some_and(|it| it.scale.len() == 1)
            && lowerer.blend(pair, options).is_some()
    })
}

impl<'g> Lowerer<'_, 'g> {
    /// The likelihood, the placeholders that it has for a pair, and where it blends those.
    fn blend(
        &self,
        pair: [usize; 2],
        options: &ModelOptions,
    ) -> Option<(Expr<'g>, Vec<Expr<'g>>, Blend<'g>)> {
        let (likelihood, own) = self.likelihood_with_placeholders(&pair, options);
        likelihood.blend_of([own[0], own[1]]).map(|blend| (likelihood, own, blend))
    }

    /// Gives the pair a draw, once every other parameter has its value. Returns the log prior of their
    /// sum, with the Jacobian, and the log likelihood.
    pub(super) fn place_convolution(
        &mut self,
        pair @ [own, field]: [usize; 2],
        options: &ModelOptions,
        sites: &mut Vec<Site>,
    ) -> [Expr<'g>; 2] {
        const FOUND: &str = "they were such a pair before";
        let (g, free) = (self.g, self.parameter(own));
        let (len, zero) = (free.len(), g.scalar(0.0));
        let structure = structure_of(self.program, field).expect(FOUND);
        let prior = self.prior_form(own).expect(FOUND);
        let Law::Joint(joint) =
            self.law(Frame::NONE, &self.program.parameters[field].pieces[0].law, None)
        else {
            unreachable!("a structured law is joint")
        };
        let count = self.program.parameters[field].free_len;
        let scales = joint.structure(zero.broadcast(count)).expect(FOUND).1.broadcast(count);
        let scales = [prior.scale, g.concat(&[scales, g.data(vec![0.0; len - count])])];

        let zeros = zero.broadcast(len);
        self.parameters.iter_mut().for_each(|all| all[field] = zeros);
        let (likelihood, placeholders, blend) = self.blend(pair, options).expect(FOUND);
        let spreads = [0, 1].map(|at| blend.weights[at] * scales[at]);
        let spread = (spreads[0].square() + spreads[1].square()).sqrt();
        let located = locate(free, zero, spread);
        sites.push(located.site);
        let basis = structure.basis();
        let centres = [(placeholders[0], prior.location.broadcast(len)), (placeholders[1], zeros)];
        let blended = g.substitute(&[blend.node], &centres)[0]
            + g.matvec(&basis, located.value).gather(&blend.elements);

        // The two standard scores are a rotation of the sum's and of a fresh one.
        let ([cos, sin], fresh) = (spreads.map(|it| it / spread), self.stream().normals(len));
        let scores = [cos * located.standard - sin * fresh, sin * located.standard + cos * fresh];
        let [first, second] = [0, 1].map(|at| g.matvec(&basis, scales[at] * scores[at]));
        let values = [prior.location + first, second];
        self.parameters.iter_mut().for_each(|all| [all[own], all[field]] = values);

        let log_prior = (prior.standard.log_density(located.standard) + located.log_jacobian).sum();
        [
            log_prior + positive(prior.scale),
            g.substitute(&[likelihood], &[(blend.node, blended)])[0],
        ]
    }
}
