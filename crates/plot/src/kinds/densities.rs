//! Densities: of draws, with their prior behind them, and of distributions.

use super::{Facet, curve_swatch, keys, marker_swatch, under};
use crate::figure::{Figure, Swatch};
use crate::kde::Kde;
use crate::palette::{Colour, GREY, Shape};
use crate::panel::{Axis, Extent, Mark, Panel, Pen, Point};

/// One series' posterior for one variable.
pub struct Marginal {
    /// The index of its name, and so its colour.
    pub series: usize,
    /// The draws.
    pub posterior: Kde,
    /// Draws from the prior, if it is to be drawn.
    pub prior: Option<Kde>,
}

/// Each variable's posterior density, in front of its prior.
pub fn density(names: &[String], variables: &[Facet<Vec<Marginal>>]) -> Figure {
    let alone = names.len() < 2;
    let prior_pen = |series| {
        let colour = if alone { GREY } else { Colour::of_series(series) };
        Pen { colour, width: 1.0, dashed: true }
    };
    let mut some_flat = false;
    let panel = |variable: &Facet<Vec<Marginal>>| {
        let bulks = variable.data.iter().map(|marginal| marginal.posterior.bulk());
        let window = Extent::of(bulks.flat_map(|(low, high)| [low, high])).padded(0.15);
        let (mut behind, mut marks, mut peaks) = (Vec::new(), Vec::new(), (0.0, 0.0));
        let peak = |curve: &[Point], so_far| curve.iter().map(|p| p.1).fold(so_far, f64::max);
        for Marginal { series, posterior, prior } in &variable.data {
            if let Some(curve) = prior.as_ref().map(|prior| prior.curve(window)) {
                peaks.1 = peak(&curve, peaks.1);
                if alone {
                    behind.push(Mark::Area {
                        points: under(&curve),
                        colour: GREY,
                        outlined: false,
                    });
                }
                behind.push(Mark::Line(curve, prior_pen(*series)));
            }
            let (curve, colour) = (posterior.curve(window), Colour::of_series(*series));
            peaks.0 = peak(&curve, peaks.0);
            marks.push(Mark::Area { points: under(&curve), colour, outlined: false });
            marks.push(Mark::Line(curve, Pen::solid(colour, 1.8)));
            marks.extend(posterior.constant().map(Mark::Upright));
        }
        some_flat |= !behind.is_empty() && peaks.1 < 0.03 * peaks.0;
        behind.append(&mut marks);
        // A spike in the prior must not flatten the posterior.
        let top = 1.06 * peaks.1.clamp(peaks.0, 2.0 * peaks.0);
        let y = Axis::between("density", (0.0, if top > 0.0 { top } else { 1.0 }));
        Panel::new(&variable.title, Axis::between("value", window), y, behind)
    };
    let panels = variables.iter().map(panel).collect();
    let figure = Figure::grid("Posterior densities", panels)
        .with_note(if some_flat {
            "A prior with little mass in view lies along the axis."
        } else {
            ""
        })
        .with_legend(keys(names, super::solid_swatch));
    if variables.iter().flat_map(|variable| &variable.data).all(|m| m.prior.is_none()) {
        return figure;
    }
    let posterior = ("posterior".to_owned(), super::solid_swatch(0));
    let prior = Swatch::Line(Pen { colour: GREY, ..prior_pen(0) });
    figure.with_legend(alone.then_some(posterior)).with_legend([("prior".to_owned(), prior)])
}

/// A distribution's density, or its probabilities at whole numbers.
#[derive(Clone, Debug)]
pub struct Curve {
    /// Values, with the density or probability of each.
    pub points: Vec<Point>,
    /// Whether these are probabilities.
    pub discrete: bool,
}

/// Several distributions on one pair of axes.
pub fn distributions(names: &[String], curves: &[Curve]) -> Figure {
    let mut marks = Vec::new();

    for (series, Curve { points, discrete }) in curves.iter().enumerate() {
        let colour = Colour::of_series(series);
        if *discrete {
            marks.push(Mark::Line(points.clone(), Pen::solid(colour, 0.8)));
            if points.len() <= 80 {
                marks.push(Mark::Markers(points.clone(), colour, Shape::of_series(series)));
            }
        } else {
            marks.push(Mark::Line(points.clone(), Pen::of_series(series)));
        }
    }
    let (x, y) = match curves.iter().filter(|curve| curve.discrete).count() {
        0 => (Axis::numbers("value"), "density"),
        count if count == curves.len() => (Axis::integers("value"), "probability"),
        _ => (Axis::numbers("value"), "density or probability"),
    };
    let swatch = |series: usize| match curves.get(series) {
        Some(Curve { discrete: true, .. }) => marker_swatch(series),
        _ => curve_swatch(series),
    };
    let title = if let [name] = names { name } else { "" };
    let panel = Panel::new(title, x, Axis::from_zero(y), marks);
    Figure::grid("Distributions", vec![panel]).with_legend(keys(names, swatch))
}
