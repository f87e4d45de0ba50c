//! Densities of distributions that are given as text.

use mixwell_graph::{Expr, Graph};
use mixwell_language::distributions::{Distribution, Outcome};
use mixwell_mcmc::chain_rng;
use mixwell_plot::kinds::{self, Curve};
use mixwell_plot::{Figure, Kde};
use mixwell_run::{Error, Result};
use mixwell_stats::quantiles;

use super::MAX_SERIES;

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
    let read = |(_, text): &(&str, &str)| mixwell_language::distribution(&graph, text);
    let laws = named.iter().map(read).collect::<Result<Vec<_>, _>>()?;
    let (low, high) = range.unwrap_or_else(|| covering(&laws));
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

/// Where a distribution lies, found from draws of it. All NaN if it is improper.
struct Whereabouts {
    /// Nearly all of it.
    bulk: (f64, f64),
    /// The central 80%.
    middle: (f64, f64),
}

impl Whereabouts {
    fn of(law: &Distribution) -> Self {
        let arguments: Vec<Vec<f64>> = law.arguments().iter().copied().map(numbers).collect();
        let arguments: Vec<&[f64]> = arguments.iter().map(Vec::as_slice).collect();
        let mut draws = vec![0.0; DRAWS];
        law.sampler().draw(&arguments, &mut chain_rng(0, 0), &mut draws);
        let middle = quantiles(&mut draws, [0.1, 0.9]).into();
        let (low, high) = Kde::new(draws).bulk();
        let margin = if law.outcome() == Outcome::Real { 0.03 * (high - low) } else { 0.5 };
        Self { bulk: (low + offset(law) - margin, high + offset(law) + margin), middle }
    }
}

/// A range that holds nearly all of each distribution, and is even about zero if it nearly is.
fn covering(laws: &[Distribution]) -> (f64, f64) {
    let bulks = laws.iter().map(|law| Whereabouts::of(law).bulk);
    let (low, high) =
        bulks.fold((f64::INFINITY, f64::NEG_INFINITY), |a, b| (a.0.min(b.0), a.1.max(b.1)));
    let reach = high.max(-low);
    if (low + high).abs() < 0.2 * reach { (-reach, reach) } else { (low, high) }
}

fn curve<'g>(graph: &'g Graph, law: &Distribution<'g>, range: (f64, f64)) -> Curve {
    let discrete = law.outcome() != Outcome::Real;
    let Whereabouts { bulk, middle } = Whereabouts::of(law);
    let grid = |(low, high): (f64, f64)| {
        let place = move |index: usize| low + (high - low) * index as f64 / (POINTS - 1) as f64;
        (0..POINTS).map(place).map(move |x| if discrete { x.round() + 0.0 } else { x })
    };
    // A narrow distribution beside a wide one needs points of its own.
    let mut xs: Vec<f64> =
        grid(range).chain(grid(bulk)).filter(|x| (range.0..=range.1).contains(x)).collect();
    xs.sort_by(f64::total_cmp);
    xs.dedup();
    if xs.is_empty() {
        return Curve { points: Vec::new(), discrete };
    }
    let outcomes = graph.data(xs.iter().map(|x| x - offset(law)).collect::<Vec<_>>());
    let heights = law.allows(outcomes).select(law.log_density(outcomes).exp(), graph.scalar(0.0));
    let heights = numbers(heights.broadcast(xs.len()));
    let mut points: Vec<_> = xs.into_iter().zip(heights).collect();
    let central =
        points.iter().filter(|(x, _)| (middle.0..=middle.1).contains(x)).map(|point| point.1);
    // A pole is cut short, or it would flatten all the rest.
    let ceiling = central.reduce(f64::max).map_or(f64::INFINITY, |height| 3.0 * height);
    points
        .iter_mut()
        .filter(|point| !discrete && point.1 > ceiling)
        .for_each(|point| point.1 = f64::NAN);
    points.retain(|point| !discrete || point.1 > 0.0);
    Curve { points, discrete }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn points(text: &str, range: (f64, f64)) -> Vec<(f64, f64)> {
        let graph = Graph::new();
        curve(&graph, &mixwell_language::distribution(&graph, text).unwrap(), range).points
    }

    #[test]
    fn a_curve_is_the_density() {
        for (x, y) in points("laplace(1, 2)", (-10.0, 10.0)) {
            assert!((y - (-(x - 1.0).abs() / 2.0).exp() / 4.0).abs() < 1e-14);
        }
    }

    #[test]
    fn counts_have_probabilities_at_whole_numbers_and_classes_count_from_one() {
        let near = |found: Vec<(f64, f64)>, truth: &[(f64, f64)]| {
            assert_eq!(found.len(), truth.len());
            assert!(found.iter().zip(truth).all(|(a, b)| a.0 == b.0 && (a.1 - b.1).abs() < 1e-14));
        };
        near(points("binomial(2, 0.5)", (-0.5, 3.5)), &[(0., 0.25), (1., 0.5), (2., 0.25)]);
        near(points("categorical([0.1, 0.9])", (0.0, 3.0)), &[(1., 0.1), (2., 0.9)]);
    }
}
