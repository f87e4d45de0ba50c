//! Whether a model is of a kind that seldom has more than one mode.

use mixwell_graph::{Expr, Form as Dependence, Graph};

use crate::Model;
use crate::lower::{Frame, Lowerer};
use crate::program::{Form, LawSpec, Observation, Univariate};
use mixwell_distributions::{Domain, Family};

impl Model {
    /// Whether it has a mixture, or a heavy-tailed or periodic likelihood. Each choice of which values
    /// belong to which component, or are outliers, or are a turn ahead, can then hold a mode.
    pub fn has_rival_explanations(&self) -> bool {
        let program = self.program();
        let is_heavy = |line: &Observation| {
            let names = [
                "student_t",
                "half_student_t",
                "cauchy",
                "half_cauchy",
                "multi_student_t",
                "multi_student_t_corr",
                "ordered_cauchit",
                "von_mises",
            ];
            family_of(&line.law).is_some_and(|(own, _)| names.contains(&own.name))
        };
        let priors = program.parameters.iter().flat_map(|it| &it.pieces).map(|piece| &piece.law);
        priors.chain(program.observations.iter().map(|line| &line.law)).any(LawSpec::is_mixture)
            || program.observations.iter().any(is_heavy)
            || program.has_discrete()
    }

    /// Whether it is a generalised linear model, perhaps with groups and unknown scales. Its likelihood
    /// then has one mode, so the posterior has more only where a prior disagrees with that.
    pub fn is_generalised_linear(&self) -> bool {
        let (program, graph) = (self.program(), Graph::new());
        let mut lowerer = Lowerer::of_draws(&graph, program, None);
        let mut priors =
            program.parameters.iter().flat_map(|it| &it.pieces).map(|piece| &piece.law);
        let is_plain = |law: &LawSpec| {
            let arguments = lowerer.arguments(Frame::NONE, law, None);
            family_of(law).is_some() && arguments.iter().all(|it| it.form() <= Dependence::Product)
        };
        !self.has_rival_explanations()
            && priors.all(is_plain)
            && program.targets.is_empty()
            && program.observations.iter().all(|line| is_generalised_linear(&mut lowerer, line))
    }
}

fn is_generalised_linear(lowerer: &mut Lowerer, line: &Observation) -> bool {
    let Some((own, places)) = family_of(&line.law) else { return false };
    // Its likelihood is stationary where the shape is 0, and may have a mode on either side.
    if own.name == "skew_normal" {
        return false;
    }
    let frame = Frame::fitted(lowerer.program, line.about.first_row);
    let arguments = lowerer.arguments(frame, &line.law, None);
    // A vector argument comes last, and has a place for each component.
    let is_simple = |(position, &place): (usize, &usize)| {
        let is_location =
            own.arguments[position.min(own.arguments.len() - 1)].domain == Domain::Real;
        // A gamma's rate is its shape over its mean.
        let argument = arguments[place];
        let argument = if own.name == "gamma" { argument.without_factor() } else { argument };
        argument.form() <= if is_location { Dependence::Affine } else { Dependence::Linked }
    };
    let is_predictor = |it: &Expr| it.len() > 1 && it.form() > Dependence::Constant;
    let predictors =
        places.iter().take(own.arguments.len()).filter(|&&at| is_predictor(&arguments[at]));
    predictors.count() <= 1
        && places.iter().enumerate().all(is_simple)
        && !lowerer.program.term(line.value).random
}

/// The one family in a law, unless it is a mixture, with the places of that family's arguments.
fn family_of(law: &LawSpec) -> Option<(&'static Family, Vec<usize>)> {
    let mut each = match &law.form {
        Form::Joint(family) => return Some((family, (0..law.arguments.len()).collect())),
        Form::Structured(structure) => {
            return Some((structure.family(), (0..law.arguments.len()).collect()));
        }
        Form::Each(each) | Form::Ordered(each) => each.latent(),
    };
    while let Univariate::Truncated(inner, _) = each {
        each = inner;
    }
    let Univariate::Family(family, places) = each else { return None };
    Some((family, places.clone()))
}
