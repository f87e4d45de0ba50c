//! How chains move: traces, autocorrelations and ranks.

use super::{Facet, histogram, keys, solid_swatch};
use crate::figure::{Figure, Swatch};
use crate::palette::{ALARM, Colour, Shape};
use crate::panel::{Axis, Mark, Panel, Pen};
use crate::spacing::thin;

/// A line is kept to more stretches than any medium has pixels, so a figure is small however long the run.
const STRETCHES: f64 = 4_000.0;
const RANK_BINS: usize = 20;

/// One chain's values of one quantity, at evenly spaced draws or lags.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The index of its name, and so its colour.
    pub series: usize,
    /// The draw or lag of the first value.
    pub first: usize,
    /// The distance between values.
    pub step: usize,
    /// The values.
    pub values: Vec<f64>,
}

impl Trace {
    fn line(&self, width: f64) -> Mark {
        let (first, step) = (self.first as f64, self.step as f64);
        let point = |(index, &value): (usize, &f64)| (first + index as f64 * step, value);
        let points: Vec<_> = self.values.iter().enumerate().map(point).collect();
        let stretch = step * points.len() as f64 / STRETCHES;
        Mark::Line(thin(&points, stretch), Pen::solid(Colour::of_series(self.series), width))
    }
}

/// Each variable against the draw, with the `divergent` draws marked along the foot.
pub fn trace(names: &[String], variables: &[Facet<Vec<Trace>>], divergent: &[f64]) -> Figure {
    let panel = |variable: &Facet<Vec<Trace>>| {
        let mut marks: Vec<Mark> = variable.data.iter().map(|chain| chain.line(0.7)).collect();
        marks.push(Mark::Rug(divergent.to_vec(), ALARM));
        Panel::new(&variable.title, Axis::integers("draw"), Axis::numbers("value"), marks)
    };
    let alarm = ("divergence (along the foot)".into(), Swatch::Marker(ALARM, Shape::Cross));
    Figure::grid("Traces", variables.iter().map(panel).collect())
        .with_note("Chains that mix well overlap in a level band.")
        .with_legend(keys(names, solid_swatch))
        .with_legend((!divergent.is_empty()).then_some(alarm))
}

/// Each chain's autocorrelations against the lag, on one scale.
pub fn autocorrelation(names: &[String], variables: &[Facet<Vec<Trace>>]) -> Figure {
    let values = variables.iter().flat_map(|variable| &variable.data).flat_map(|c| &c.values);
    let ends = (values.copied().fold(-0.1, f64::min) - 0.04, 1.04);
    let panel = |variable: &Facet<Vec<Trace>>| {
        let lines = variable.data.iter().map(|chain| chain.line(1.4));
        let marks = [Mark::Level(0.0)].into_iter().chain(lines).collect();
        let y = Axis::between("autocorrelation", ends);
        Panel::new(&variable.title, Axis::integers("lag (draws)"), y, marks)
    };
    Figure::grid("Autocorrelation", variables.iter().map(panel).collect())
        .with_note("The sooner it falls to zero, the more each draw is worth.")
        .with_legend(keys(names, solid_swatch))
}

/// The ranks of one variable's draws among those of all chains, scaled to lie in 0 to 1.
#[derive(Clone, Debug)]
pub struct Ranks {
    /// What a row is, such as `chain`.
    pub label: &'static str,
    /// Each row's number and its ranks.
    pub rows: Vec<(usize, Vec<f64>)>,
}

/// A histogram of each chain's ranks.
pub fn rank(variables: &[Facet<Ranks>]) -> Figure {
    let panel = |variable: &Facet<Ranks>| {
        let shares: Vec<Vec<f64>> = (variable.data.rows.iter())
            .map(|(_, ranks)| {
                let counts = histogram(ranks, (0.0, 1.0), RANK_BINS);
                counts.iter().map(|count| count / ranks.len().max(1) as f64).collect()
            })
            .collect();
        let even = 1.0 / RANK_BINS as f64;
        let height = 0.9 / shares.iter().flatten().copied().fold(1.5 * even, f64::max);
        let mut marks = Vec::new();
        for (chain, shares) in shares.iter().enumerate() {
            let foot = chain as f64 + 0.5;
            let bar = |(bin, share): (usize, &f64)| {
                let left = bin as f64 * even;
                ((left + 0.04 * even, foot), (left + 0.96 * even, foot - share * height))
            };
            let bars = shares.iter().enumerate().map(bar).collect();
            marks.push(Mark::Bars(bars, Colour::of_series(chain).tint(0.8)));
            marks.push(Mark::Level(foot - even * height));
        }
        let chains = variable.data.rows.iter().map(|(number, _)| number.to_string()).collect();
        let x = Axis::between("rank among all draws", (0.0, 1.0));
        Panel::new(&variable.title, x, Axis::categories(variable.data.label, chains, 2), marks)
    };
    Figure::grid("Ranks", variables.iter().map(panel).collect())
        .with_note("Chains that agree have level histograms, near the dashed line.")
}
