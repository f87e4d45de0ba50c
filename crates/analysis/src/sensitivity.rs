//! How much each estimate depends on the prior and on the likelihood, by power-scaling.

use mixwell_graph::{Graph, Plan};
use mixwell_language::TopPrior;
use mixwell_run::{Chain, Digits, Error, Fit, Frame, Result};
use mixwell_stats::PowerScaling;
use mixwell_system::parallel;

/// The sensitivity from which Kallioinen et al. (2024) call for a closer look.
pub const THRESHOLD: f64 = 0.05;

/// A row for each of the columns that `patterns` [select](Fit::select): `variable`, its sensitivity
/// to the `prior` and to the `likelihood`, and a `diagnosis`. With no pattern, a run from a formula
/// gives its [headline](Fit::headline).
///
/// Only top-level priors are scaled, since the rest are the model's structure. So is the standard
/// normal of effects that are scaled afterwards.
pub fn of_run(fit: &Fit, patterns: &[impl AsRef<str>]) -> Result<Frame> {
    fit.require_draws()?;
    if fit.specification().prior_only {
        return Err(Error::invalid(
            "these are draws from the prior, so there is no likelihood to weigh it against",
        ));
    }
    let headline = fit.headline().filter(|_| patterns.is_empty());
    let columns = headline.map_or_else(|| fit.select(patterns), Ok)?;
    let scalings = log_factors(fit)?.map(|logs| PowerScaling::new(&logs));
    let rows = parallel::map(fit.threads_for(columns.len() / 2), &columns, |&column| {
        let draws = fit.draws(column).concat();
        scalings.each_ref().map(|scaling| scaling.sensitivity(&draws))
    });
    let diagnosis =
        |&[prior, likelihood]: &[f64; 2]| match (prior >= THRESHOLD, likelihood >= THRESHOLD) {
            (true, true) => "potential prior-data conflict",
            (true, false) => "potential strong prior / weak likelihood",
            (false, _) => "-",
        };
    Ok(Frame::new()
        .text("variable", columns.iter().map(|&column| fit.column_name(column)))
        .numbers("prior", rows.iter().map(|row| row[0]), Digits::Decimals(3))
        .numbers("likelihood", rows.iter().map(|row| row[1]), Digits::Decimals(3))
        .text("diagnosis", rows.iter().map(diagnosis))
        .warned(fit.warnings(None)))
}

/// The log prior that is scaled, and the log likelihood, of each draw.
fn log_factors(fit: &Fit) -> Result<[Vec<f64>; 2]> {
    let (model, graph, roles) = (fit.model()?, Graph::new(), fit.roles());
    let (parameters, log_likelihood) = model.lower_likelihood(&graph);
    let is_scaled = |prior: &TopPrior| {
        let name = &fit.variables()[prior.variable].name;
        let part = roles.iter().flatten().find(|part| part.variable == *name);
        !(prior.is_standard && part.map_or(prior.is_by_group, |part| !part.role.is_headline()))
    };
    let mut log_prior = graph.scalar(0.0);
    for prior in model.top_priors(&graph).into_iter().filter(is_scaled) {
        let places: Vec<u32> = prior.columns.iter().map(|&column| column as u32).collect();
        log_prior = log_prior + prior.law.log_density(parameters.gather(&places)).sum();
    }
    let plan = Plan::new(&graph, &[graph.concat(&graph.reduce(&[log_prior, log_likelihood]))]);
    let evaluate = |chain: &Chain| {
        let (mut evaluator, mut draw) = (plan.evaluator(), vec![0.0; model.parameter_len()]);
        let logs = |index| {
            chain.read_draw(index, &mut draw);
            evaluator.run(&draw);
            [evaluator.output(0)[0], evaluator.output(0)[1]]
        };
        (0..fit.draws_per_chain()).map(logs).collect::<Vec<_>>()
    };
    let logs = parallel::map(fit.threads_for(fit.chains().len()), fit.chains(), evaluate).concat();
    if let Some(factor) = logs.iter().find_map(|both| both.iter().position(|it| !it.is_finite())) {
        let factor = ["prior", "likelihood"][factor];
        return Err(Error::invalid(format!(
            "the log {factor} is not finite in every draw, as where one has rounded to a bound, so it cannot be scaled"
        )));
    }
    Ok([0, 1].map(|factor| logs.iter().map(|both| both[factor]).collect()))
}
