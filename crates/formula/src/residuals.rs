//! A response's residuals: that it has some, and their correlation with other responses'.

use mixwell_language::design::Node;
use mixwell_language::syntax::Syntax;
use mixwell_system::Shared;

use crate::defaults::identification::fits_exactly;
use crate::families::{Arguments, Support};
use crate::linears::Draft;
use crate::link::Link;
use crate::response::Response;
use crate::roles::{Part, Role};
use crate::terms::Term;
use crate::writer::{Writer, law};
use crate::{Result, lacking};

/// Refuses a response that its predictor gives exactly, since its spread would then shrink without end.
pub(crate) fn require_some(writer: &Writer, draft: &Draft) -> Result<()> {
    let (response, left) = (draft.response, &draft.response.left);
    let Some(linear) = draft.linears.iter().find(|it| it.is_location()) else { return Ok(()) };
    let mut spreads = response.choice.slots().into_iter().map(|it| it.name);
    let spread = spreads.find(|it| {
        ["sigma", "shape", "phi"].contains(&&**it)
            && response.constants.iter().all(|own| own.0 != *it)
    });
    let is_free = spread.is_some_and(|it| {
        !writer.priors.mentions(&it) && !writer.priors.mentions(&(it + &draft.suffix))
    });
    let is_plain = left.censoring.is_none()
        && left.error.is_none()
        && !left.imputes
        && left.subset.is_none()
        && linear.predictor.offsets().count() == 0;
    let has_intercept =
        linear.predictor.population().is_some_and(|it| it.terms.intercept != Some(false));
    let is_spread = matches!(
        response.support(),
        Support::Real | Support::Positive | Support::Share { zeros: false, .. }
    );
    if !(writer.observes && is_free && is_plain && has_intercept && is_spread) {
        return Ok(());
    }
    let (name, mut y) = (left.name(), response.values(&writer.training)?);
    let refuse = |problem: String, help: &str| {
        Err(left.value.error(format!("{problem}, so no residual is left to measure")).help(help))
    };
    if fits_exactly(&y, &[], None, 1) {
        return refuse(format!("`{name}` is the same in every row"), "a response must vary");
    }
    if response.link() != Link::Identity || response.family().is_logarithmic() {
        let link = if response.family().is_logarithmic() { Link::Log } else { response.link() };
        y = y.iter().map(|&it| link.apply(it)).collect::<Shared<f64>>();
    }
    if linear.columns.len() + 1 < y.len() && fits_exactly(&y, &linear.columns, None, 1) {
        return refuse(
            format!("the predictors give `{name}` exactly"),
            "leave out any that is computed from the response",
        );
    }
    for term in &linear.predictor.terms {
        let Term::Group(group) = term else { continue };
        // A few repeats can agree by chance.
        if group
            .codes(&writer.training)?
            .is_some_and(|codes| fits_exactly(&y, &linear.columns, Some(&codes), 3))
        {
            let problem = format!(
                "within each `{}`, `{name}` is constant or follows exactly from the predictors",
                group.name()
            );
            return refuse(problem, "keep one row for each, and leave that grouping out");
        }
    }
    Ok(())
}

/// Refuses responses whose residuals cannot be correlated. `place` is the text that asks for it.
pub(crate) fn require_correlatable(responses: &[Response], place: &Node) -> Result<()> {
    let family = responses[0].family();
    for response in responses {
        let left = &response.left;
        if response.family() != family
            || !family.has_residuals()
            || response.choice.is_mixture()
            || responses.len() < 2
        {
            return Err(place.error("only several responses that are all gaussian, or all student, have correlated residuals"));
        }
        let additions = [
            (left.weights.is_some(), "weights"),
            (left.censoring.is_some(), "censoring"),
            (left.imputes, "`mi()`"),
            (left.subset.is_some(), "`subset()`"),
            (response.terms().any(|it| matches!(it, Term::Repeated(_))), "`cosy` or `unstr`"),
            (left.bounds.iter().any(Option::is_some), "truncation"),
            (response.predictors.iter().any(|it| it.parameter == "nu"), "a formula for `nu`"),
        ];
        if let Some((_, what)) = additions.into_iter().find(|it| it.0) {
            let help = "print the model with `set_rescor(FALSE)` by --show-model, add the correlation to that text, and run that with `mixwell sample`";
            return Err(
                lacking(place, &format!("correlated residuals together with {what}")).help(help)
            );
        }
    }
    Ok(())
}

/// Observes normal or Student responses together.
pub(crate) fn correlate(
    writer: &mut Writer,
    responses: &[(&Response, Arguments)],
    place: &Node,
) -> Result<()> {
    writer.heading("The responses together");
    let observed =
        writer.columns("Y", &Vec::from_iter(responses.iter().map(|it| &it.0.left.value)))?;
    let name = writer.parameter("rescor");
    writer.roles.push(Part {
        variable: name.clone(),
        role: Role::ResidualCorrelation,
        response: 0,
        parameter: "rescor".into(),
        term: None,
    });
    let prior = writer.priors.whole(&[&name]).map_or(law("lkj_corr", [1.0]), |it| it.correlation());
    let rescor = writer.declare_shown(&name, &[observed.clone(), observed.clone()], prior);
    let each = |of: fn(&Arguments) -> Syntax| Syntax::list(responses.iter().map(|it| of(&it.1)));
    let (mu, sigma) = (each(Arguments::mu), each(|it| it.get("sigma")));
    let nu = responses[0].1.find("nu");
    let name = if nu.is_some() { "multi_student_t" } else { "multi_normal" };
    let is_steady = |it: &(&Response, Arguments)| {
        it.1.predicted.is_empty() && it.0.left.error.is_none() && it.1.find("inflation").is_none()
    };
    let law = match responses.iter().all(is_steady) {
        true => Syntax::call(
            name,
            nu.into_iter().chain([mu, Syntax::call("covariance", [sigma, rescor])]),
        ),
        false => Syntax::call(&format!("{name}_corr"), nu.into_iter().chain([mu, sigma, rescor])),
    };
    writer.observe(observed, law.at(place.span));
    Ok(())
}
