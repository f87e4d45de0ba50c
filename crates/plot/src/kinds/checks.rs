//! Checks that look for one kind of misfit: statistics, rootograms and residuals.

use super::{Facet, MOST_POINTS, evenly, histogram, marker_swatch};
use crate::figure::{Figure, Swatch};
use crate::palette::{Colour, GREY, INK, Shape};
use crate::panel::{Axis, Extent, Mark, Panel, Pen, Point, Spread};

const BINS: usize = 30;

/// A statistic of the data, and of each simulated data set.
#[derive(Clone, Debug)]
pub struct Statistic {
    /// Its name, for an axis.
    pub name: String,
    /// Its value in the data.
    pub observed: f64,
    /// Its value in each simulated data set.
    pub simulated: Vec<f64>,
}

/// A histogram of each statistic's simulated values, with a line at the observed one.
pub fn statistics(facets: &[Facet<Statistic>]) -> Figure {
    let (fill, bold) = (Colour::of_series(0).tint(0.45), Pen::solid(INK, 2.0));
    let panel = |Facet { title, data }: &Facet<Statistic>| {
        let mut values = Vec::from_iter(data.simulated.iter().copied().filter(|it| it.is_finite()));
        values.sort_unstable_by(f64::total_cmp);
        // A few wild data sets must not set the scale.
        let wild = values.len() / 200;
        let bulk = Extent::of(values[wild..values.len() - wild].iter().copied());
        let (mut low, mut high) = bulk.padded(0.0);
        let mut bins = BINS;
        if values.iter().all(|value| value.fract() == 0.0) && bulk.low <= bulk.high {
            let width = ((bulk.high - bulk.low + 1.0) / BINS as f64).ceil();
            bins = (((bulk.high - bulk.low + 1.0) / width).ceil() as usize).clamp(1, BINS);
            (low, high) = (bulk.low - 0.5, bulk.low - 0.5 + width * bins as f64);
        }
        let counts = histogram(&values, (low, high), bins);
        let edge = |bin: usize| low + (high - low) * bin as f64 / bins as f64;
        let bars = counts
            .iter()
            .enumerate()
            .map(|(bin, &count)| ((edge(bin), 0.0), (edge(bin + 1), count)));
        let top = 1.05 * counts.iter().fold(1.0, |top: f64, &count| top.max(count));
        let line = Mark::Line(vec![(data.observed, 0.0), (data.observed, top)], bold);
        Panel::new(
            title,
            Axis::numbers(&data.name),
            Axis::counts("data sets"),
            vec![Mark::Bars(bars.collect(), fill), line],
        )
    };
    Figure::grid("Predictive check by statistic", facets.iter().map(panel).collect())
        .with_note("If the model fits, the observed value lies among the simulated ones.")
        .with_legend([
            ("observed".into(), Swatch::Line(bold)),
            ("simulated".into(), Swatch::Area(fill)),
        ])
}

/// For each group: its name, its observed statistic, and the spread of its simulated ones.
type ByGroup = Vec<(String, f64, Spread)>;

/// A range for each group, under a mark at its observed value. A facet's title names its statistic.
pub fn statistics_by_group(grouping: &str, facets: &[Facet<ByGroup>]) -> Figure {
    let panel = |Facet { title, data }: &Facet<ByGroup>| {
        let rows = || data.iter().enumerate().map(|(row, group)| (row as f64, group));
        let ranges =
            rows().map(|(y, group)| Mark::Range { y, spread: group.2, series: 0, boxed: false });
        let observed =
            Mark::Markers(rows().map(|(y, group)| (group.1, y)).collect(), INK, Shape::Diamond);
        let groups =
            Axis::categories(grouping, data.iter().map(|group| group.0.clone()).collect(), 1);
        Panel::new("", Axis::numbers(title), groups, ranges.chain([observed]).collect())
    };
    let width = if facets.len() > 1 { 420.0 } else { 620.0 };
    Figure::abreast("Predictive check by group", facets.iter().map(panel).collect(), (width, 300.0))
        .with_legend([
            ("observed".into(), Swatch::Marker(INK, Shape::Diamond)),
            ("simulated".into(), marker_swatch(0)),
        ])
}

/// How often each count was observed, and how often it is expected.
#[derive(Clone, Debug)]
pub struct Rootogram {
    /// What was counted.
    pub response: String,
    /// Each count, its observed frequency, its expected one, and an interval of simulated ones.
    pub counts: Vec<(f64, f64, f64, (f64, f64))>,
}

/// Tukey's hanging rootogram: each observed bar hangs from the expected curve, on a scale of square roots.
pub fn rootogram(facets: &[Facet<Rootogram>]) -> Figure {
    let (fill, colour) = (GREY.tint(0.45), Colour::of_series(0));
    let panel = |Facet { title, data }: &Facet<Rootogram>| {
        let counts = data.counts.iter();
        let bars = counts.clone().map(|&(x, seen, due, _)| {
            ((x - 0.42, due.sqrt() - seen.sqrt()), (x + 0.42, due.sqrt()))
        });
        let curve = Vec::from_iter(counts.clone().map(|&(x, _, due, _)| (x, due.sqrt())));
        // Where a bar would end if its frequency were at either end of the interval.
        let highest = counts.clone().map(|&(x, _, due, (low, _))| (x, due.sqrt() - low.sqrt()));
        let lowest = counts.map(|&(x, _, due, (_, high))| (x, due.sqrt() - high.sqrt()));
        let marks = vec![
            Mark::Bars(bars.collect(), fill),
            Mark::Area { points: lowest.chain(highest.rev()).collect(), colour, outlined: false },
            Mark::Level(0.0),
            Mark::Line(curve.clone(), Pen::solid(colour, 1.6)),
            Mark::Dots(curve, colour),
        ];
        Panel::new(
            title,
            Axis::integers(&data.response),
            Axis::numbers("square root of frequency"),
            marks,
        )
    };
    let size = if facets.len() > 1 { (440.0, 290.0) } else { (620.0, 340.0) };
    Figure::abreast("Rootogram", facets.iter().map(panel).collect(), size)
        .with_note("A bar that ends below zero is a count that is commoner than the model expects.")
        .with_legend([
            ("observed".into(), Swatch::Area(fill)),
            ("expected".into(), Swatch::Line(Pen::solid(colour, 2.0))),
        ])
}

/// Residuals that are standard normal if the model fits.
#[derive(Clone, Debug)]
pub enum Residuals {
    /// In order, against the normal quantiles.
    Quantiles(Vec<Point>),
    /// Along a number.
    Along {
        /// The number's name.
        name: String,
        /// Each row.
        points: Vec<Point>,
        /// The three quartiles of the residuals, along the number.
        quartiles: [Vec<Point>; 3],
    },
    /// At each level of a factor.
    Levels {
        /// The factor's name.
        name: String,
        /// Each level, and the spread of its residuals.
        levels: Vec<(String, Spread)>,
    },
}

/// Residuals against what they should not depend on.
pub fn residuals(facets: &[Facet<Residuals>]) -> Figure {
    const QUARTILES: [f64; 3] = [-0.674_489_75, 0.0, 0.674_489_75];
    const NAME: &str = "quantile residual";
    let panel = |Facet { title, data }: &Facet<Residuals>| match data {
        Residuals::Quantiles(points) => {
            let ends = [points.first(), points.last()].into_iter().flatten();
            let diagonal =
                Mark::Line(ends.clone().map(|end| (end.0, end.0)).collect(), Pen::REFERENCE);
            let dots = evenly(points, MOST_POINTS).into_iter().chain(ends.copied()).collect();
            let marks = vec![diagonal, Mark::Dots(dots, Colour::of_series(0))];
            Panel::new(title, Axis::numbers("normal quantile"), Axis::numbers(NAME), marks)
        }
        Residuals::Along { name, points, quartiles } => {
            let lines = quartiles
                .iter()
                .map(|line| Mark::Line(line.clone(), Pen::solid(Colour::of_series(0), 1.8)));
            let marks = [Mark::Dots(evenly(points, MOST_POINTS), GREY)]
                .into_iter()
                .chain(QUARTILES.map(Mark::Level));
            // A long tail would crowd most rows against one edge.
            let across = Extent::of(points.iter().map(|point| point.0));
            let middle = quartiles[1].get(quartiles[1].len() / 2).map_or(f64::NAN, |point| point.0);
            let x = Axis {
                log: across.low > 0.0 && across.high > 10.0 * middle,
                ..Axis::numbers(name)
            };
            Panel::new(title, x, Axis::numbers(NAME), marks.chain(lines).collect())
        }
        Residuals::Levels { name, levels } => {
            let boxes = levels.iter().enumerate().map(|(row, level)| Mark::Range {
                y: row as f64,
                spread: level.1,
                series: 0,
                boxed: true,
            });
            let marks = QUARTILES.map(Mark::Upright).into_iter().chain(boxes).collect();
            let names = levels.iter().map(|level| level.0.clone()).collect();
            Panel::new(title, Axis::numbers(NAME), Axis::categories(name, names, 1), marks)
        }
    };
    Figure::abreast("Quantile residuals", facets.iter().map(panel).collect(), (440.0, 260.0)).with_note(
        "If the model fits, they are standard normal everywhere, and their quartiles follow the dashed lines.",
    )
}
