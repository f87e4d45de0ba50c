//! The distributions against high-precision values, closed forms, and their own draws.

mod combinators;
mod densities;
mod draws;
mod joint;
mod manual;
mod priors;

use mixwell_distributions::{Distribution, family};
use mixwell_graph::{Expr, Graph, Plan};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

/// A line of `reference.txt`, which `reference.py` prints.
#[derive(Debug)]
struct Case {
    family: &'static str,
    /// The family's arguments, and then the bounds if it is truncated.
    arguments: Vec<f64>,
    is_truncated: bool,
    y: f64,
    /// Log density, log CDF, log survival and mean.
    expected: Vec<f64>,
}

fn cases() -> impl Iterator<Item = Case> {
    let numbers =
        |text: &str| text.split_whitespace().map(|x| x.parse().unwrap()).collect::<Vec<f64>>();
    include_str!("reference.txt").lines().skip(1).map(move |line| {
        let fields: Vec<_> = line.split('|').collect();
        let (family, arguments) = fields[0].split_once(' ').unwrap();
        Case {
            family,
            arguments: [numbers(arguments), numbers(fields[1])].concat(),
            is_truncated: !fields[1].trim().is_empty(),
            y: numbers(fields[2])[0],
            expected: numbers(fields[3]),
        }
    })
}

impl Case {
    fn build<'g>(&self, g: &'g Graph, arguments: &[Expr<'g>]) -> Distribution<'g> {
        match arguments {
            [own @ .., lower, upper] if self.is_truncated => {
                named(g, self.family, own).truncated(Some(*lower), Some(*upper)).unwrap()
            }
            _ => named(g, self.family, arguments),
        }
    }
}

fn named<'g>(g: &'g Graph, name: &str, arguments: &[Expr<'g>]) -> Distribution<'g> {
    Distribution::new(g, family(name).unwrap(), arguments.to_vec())
}

fn scalars<'g>(g: &'g Graph, values: &[f64]) -> Vec<Expr<'g>> {
    values.iter().map(|&x| g.scalar(x)).collect()
}

/// A distribution whose arguments are numbers.
fn fixed<'g>(g: &'g Graph, name: &str, arguments: &[f64]) -> Distribution<'g> {
    named(g, name, &scalars(g, arguments))
}

fn inputs(g: &Graph, count: usize) -> Vec<Expr<'_>> {
    (0..count).map(|_| g.input(1)).collect()
}

/// The values of `x`, by the evaluator that sampling uses.
fn evaluate(x: Expr, at: &[f64]) -> Vec<f64> {
    let mut evaluator = Plan::new(x.graph(), &[x]).evaluator();
    evaluator.run(at);
    evaluator.output(0).to_vec()
}

fn rng() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(1)
}

fn is_close(found: f64, expected: f64, relative: f64) -> bool {
    found == expected || ((found - expected) / expected).abs() <= relative
}

#[track_caller]
fn assert_close(found: f64, expected: f64, relative: f64) {
    assert!(is_close(found, expected, relative), "{found:e} should be {expected:e}");
}

/// The derivative of a scalar in one input, by a five-point stencil.
fn finite_difference(x: Expr, at: &[f64], input: usize, step: f64) -> f64 {
    let mut evaluator = Plan::new(x.graph(), &[x]).evaluator();
    let mut moved = |by: f64| {
        let mut point = at.to_vec();
        point[input] += by * step;
        evaluator.run(&point);
        evaluator.output(0)[0]
    };
    (8.0 * (moved(1.0) - moved(-1.0)) - (moved(2.0) - moved(-2.0))) / (12.0 * step)
}

#[track_caller]
fn assert_gradient(x: Expr, at: &[f64]) {
    for (i, found) in evaluate(x.graph().gradient(x), at).into_iter().enumerate() {
        let expected = finite_difference(x, at, i, 1e-3);
        assert!(
            (found - expected).abs() < 1e-7 * (1.0 + expected.abs()),
            "{i}: {found}, {expected}"
        );
    }
}

/// `len` numbers from a sampler whose arguments are constants.
fn draw(sampler: mixwell_distributions::Sampler, arguments: &[Expr], len: usize) -> Vec<f64> {
    let values: Vec<_> = arguments.iter().map(|x| x.constant().unwrap()).collect();
    let mut out = vec![0.0; len];
    sampler.draw(&values.iter().map(|x| &x[..]).collect::<Vec<_>>(), &mut rng(), &mut out);
    out
}

/// Checks a mean to 4.5 standard errors.
#[track_caller]
fn assert_mean(values: impl Iterator<Item = f64>, expected: f64) {
    let values: Vec<f64> = values.collect();
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let error = (values.iter().map(|x| (x - mean).powi(2)).sum::<f64>()).sqrt() / n;
    assert!((mean - expected).abs() <= 4.5 * error, "{mean} ± {error} should be {expected}");
}
