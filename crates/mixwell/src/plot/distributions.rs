//! Densities of distributions that are given as text.

use mixwell_graph::{Expr, Graph};
use mixwell_mcmc::chain_rng;
use mixwell_model::distributions::{Distribution, Outcome};
use mixwell_plot::kinds::{self, Curve};
use mixwell_plot::{Figure, Kde};

use super::MAX_SERIES;
use crate::{Error, Result};

/// Odd, so that a symmetric range has a point on the peak.
const POINTS: usize = 601;
/// The draws that find where a distribution lies.
const DRAWS: usize = 20_000;

/// Draws distributions, each a name for the legend and text such as `laplace(0, 2)`.
///
/// With no `range`, the picture covers nearly all of each.
pub fn distributions(named: &[(&str, &str)], range: Option<(f64, f64)>) -> Result<Figure> {
    if !(1..=MAX_SERIES).contains(&named.len()) {
        let count = named.len();
        return Err(Error::invalid(format!(
            "a picture shows 1 to {MAX_SERIES} distributions, not {count}"
        )));
    }
    let graph = Graph::new();
    let read = |(_, text): &(&str, &str)| mixwell_model::distribution(&graph, text);
    let laws = named.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let (low, high) = range.unwrap_or_else(|| bulk(&laws));
    if !(low < high && (high - low).is_finite()) {
        return Err(Error::invalid(match range {
            Some(_) => "--range must run from a lower number to a higher, such as -10:10",
            None => {
                "there is no telling where these distributions lie; give --range, such as -10:10"
            }
        }));
    }
    let curves: Vec<Curve> = laws.iter().map(|law| curve(&graph, law, (low, high))).collect();
    let names: Vec<String> = named.iter().map(|(name, _)| name.to_string()).collect();
    Ok(kinds::distributions(&names, &curves))
}

fn numbers(value: Expr) -> Vec<f64> {
    value.constant().expect("a distribution from text has constant arguments").to_vec()
}

/// What is added to an outcome to give the number that people use: classes count from 1.
fn offset(law: &Distribution) -> f64 {
    f64::from(law.outcome() == Outcome::Class)
}

/// A range that holds nearly all of each distribution, and is even about zero if it nearly is.
fn bulk(laws: &[Distribution]) -> (f64, f64) {
    let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
    for law in laws {
        let arguments: Vec<Vec<f64>> = law.arguments().iter().copied().map(numbers).collect();
        let arguments: Vec<&[f64]> = arguments.iter().map(Vec::as_slice).collect();
        let mut draws = vec![0.0; DRAWS];
        law.sampler().draw(&arguments, &mut chain_rng(0, 0), &mut draws);
        let (from, to) = Kde::new(draws).bulk();
        let margin = if law.outcome() == Outcome::Real { 0.03 * (to - from) } else { 0.5 };
        (low, high) = (low.min(from + offset(law) - margin), high.max(to + offset(law) + margin));
    }
    let reach = high.max(-low);
    if (low + high).abs() < 0.2 * reach { (-reach, reach) } else { (low, high) }
}

fn curve<'g>(graph: &'g Graph, law: &Distribution<'g>, (low, high): (f64, f64)) -> Curve {
    let discrete = law.outcome() != Outcome::Real;
    let step = (high - low) / (POINTS - 1) as f64;
    let (first, step) = if discrete { (low.ceil(), step.ceil()) } else { (low, step) };
    let places = (0..POINTS).map(|index| first + index as f64 * step);
    let xs: Vec<f64> = places.filter(|&x| !discrete || x <= high).collect();
    let outcomes = graph.data(xs.iter().map(|x| x - offset(law)).collect::<Vec<_>>());
    let heights = law.allows(outcomes).select(law.log_density(outcomes).exp(), graph.scalar(0.0));
    let heights = numbers(heights.broadcast(xs.len()));
    Curve { points: xs.into_iter().zip(heights).collect(), discrete }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(text: &str, range: (f64, f64)) -> Vec<(f64, f64)> {
        let graph = Graph::new();
        curve(&graph, &mixwell_model::distribution(&graph, text).unwrap(), range).points
    }

    #[test]
    fn a_curve_is_the_density() {
        for (x, y) in points("laplace(1, 2)", (-10.0, 10.0)) {
            assert!((y - (-(x - 1.0).abs() / 2.0).exp() / 4.0).abs() < 1e-14);
        }
    }

    #[test]
    fn counts_have_probabilities_at_whole_numbers_and_classes_count_from_one() {
        let near = |found: Vec<(f64, f64)>, truth: [(f64, f64); 4]| {
            assert_eq!(found.len(), truth.len());
            assert!(found.iter().zip(truth).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-14));
        };
        near(
            points("binomial(2, 0.5)", (-0.5, 3.5)),
            [(0., 0.25), (1., 0.5), (2., 0.25), (3., 0.)],
        );
        near(
            points("categorical([0.1, 0.9])", (0.0, 3.0)),
            [(0., 0.), (1., 0.1), (2., 0.9), (3., 0.)],
        );
    }
}
