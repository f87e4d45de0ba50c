//! A time to an event under proportional hazards, with a baseline that is a mix of M-splines.

use mixwell_graph::{Matrix, Special};
use mixwell_numerics::quadrature::{LONG, NEGLIGIBLE, SHORT};

use super::prelude::*;
use crate::density::Window;
use crate::family::vector;
use crate::logs::log1m_exp;
use crate::spline::{Piece, m_spline};
use crate::vectors::total;
use crate::{Argument, Shape};

pub static SPLINE_HAZARD: Family = Family {
    name: "spline_hazard",
    arguments: &[
        scalar("eta", Domain::Real),
        vector("weights", Domain::Simplex),
        Argument { name: "knots", domain: Domain::Increasing, shape: Shape::Knots },
    ],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |_, a| {
            let [weights, knots] = weights_and_knots(a).map(<[_]>::to_vec);
            Rc::new(SplineHazard { eta: a[0], pieces: m_spline(&weights, &knots), weights, knots })
        },
        draw: Some(|a, rng| {
            let [weights, knots] = weights_and_knots(a);
            time_to_reach(&m_spline(weights, knots), -random::uniform(rng).ln() * (-a[0]).exp())
        }),
    },
};

fn weights_and_knots<T>(arguments: &[T]) -> [&[T]; 2] {
    let mut vectors = SPLINE_HAZARD.components(arguments).skip(1);
    [(); 2].map(|()| vectors.next().expect("both vectors are given").1)
}

/// When the baseline's cumulative hazard reaches `left`.
fn time_to_reach(pieces: &[Piece<f64>], mut left: f64) -> f64 {
    for piece in pieces {
        if left > piece.area() {
            left -= piece.area();
            continue;
        }
        // Newton's method, which gives way to halving wherever it would leave the bracket.
        let (mut low, mut high) = (piece.start, piece.end);
        let mut x = low + (high - low) * left / piece.area();
        for _ in 0..200 {
            let excess = piece.integral(x) - left;
            let next = x - excess / piece.value(x);
            if (next - x).abs() <= 1e-13 * x.abs() {
                break;
            }
            (low, high) = if excess < 0.0 { (x, high) } else { (low, x) };
            x = if low < next && next < high { next } else { low.midpoint(high) };
        }
        return x;
    }
    let last = pieces[pieces.len() - 1];
    last.end + left / last.controls[3]
}

/// The mean over a unit of time of the chance to survive a hazard with these control points.
static MEAN_SURVIVAL: Special = Special {
    name: "mean_survival",
    value: |controls| weighted_survival(controls, |_| 1.0),
    partial: |controls, place| {
        let own = unit_piece(|i| f64::from(i == place));
        weighted_survival(controls, |x| -own.integral(x))
    },
};

fn unit_piece(control: impl Fn(usize) -> f64) -> Piece<f64> {
    Piece { start: 0.0, end: 1.0, controls: std::array::from_fn(control) }
}

fn weighted_survival(controls: &[f64], weight: impl Fn(f64) -> f64) -> f64 {
    let (hazard, mut length) = (unit_piece(|i| controls[i]), 1.0);
    let integrand = |x: f64| weight(x) * (-hazard.integral(x)).exp();
    if hazard.area() < 2.0 {
        return SHORT.integrate(length, integrand);
    }
    while length > 0.0 && hazard.integral(0.5 * length) > NEGLIGIBLE {
        length *= 0.5;
    }
    LONG.integrate(length, integrand)
}

struct SplineHazard<'g> {
    eta: Expr<'g>,
    weights: Vec<Expr<'g>>,
    knots: Vec<Expr<'g>>,
    pieces: Vec<Piece<Expr<'g>>>,
}

impl<'g> SplineHazard<'g> {
    /// The last knot, and the baseline hazard from there on.
    fn plateau(&self) -> (Expr<'g>, Expr<'g>) {
        let last = self.pieces[self.pieces.len() - 1];
        (last.end, last.controls[3])
    }

    /// The baseline hazard.
    fn rate(&self, y: Expr<'g>) -> Expr<'g> {
        let of_data = |pieces: &[Piece<f64>], y: f64| {
            let piece = pieces.iter().rfind(|piece| piece.start <= y).unwrap_or(&pieces[0]);
            piece.value(y.max(piece.start).min(piece.end))
        };
        self.by_basis(y, of_data).unwrap_or_else(|| {
            let earlier = |later, piece: &Piece<_>| y.lt(piece.end).select(piece.value(y), later);
            self.pieces.iter().rfold(self.plateau().1, earlier)
        })
    }

    /// The baseline's cumulative hazard.
    fn cumulative(&self, y: Expr<'g>) -> Expr<'g> {
        let of_data = |pieces: &[Piece<f64>], y: f64| {
            let (last, begun) = (pieces[pieces.len() - 1], pieces.iter().filter(|it| it.start < y));
            let own = |it: &Piece<f64>| if y < it.end { it.integral(y) } else { it.area() };
            // The tails at infinity are known, and an infinite column would spoil their gradient.
            let beyond = if y.is_finite() { (y - last.end).max(0.0) } else { 0.0 };
            begun.map(own).sum::<f64>() + beyond * last.controls[3]
        };
        self.by_basis(y, of_data).unwrap_or_else(|| {
            let (last, level) = self.plateau();
            let own = |it: &Piece<Expr<'g>>| {
                y.lt(it.start).select(0.0, y.lt(it.end).select(it.integral(y), it.area()))
            };
            total(self.pieces.iter().map(own)) + level * (y - last).max(0.0)
        })
    }

    /// A function that is linear in the weights as their product with a matrix, if `y` is data.
    fn by_basis(&self, y: Expr<'g>, function: fn(&[Piece<f64>], f64) -> f64) -> Option<Expr<'g>> {
        let (graph, times, count) = (y.graph(), y.constant()?, self.weights.len());
        let knots: Vec<f64> = self.knots.iter().map(|it| it.number()).collect::<Option<_>>()?;
        let columns = (0..count).map(|own| {
            let pieces = m_spline(&Vec::from_iter((0..count).map(|k| f64::from(k == own))), &knots);
            graph.data(Vec::from_iter(times.iter().map(|&y| function(&pieces, y))))
        });
        if self.weights.iter().any(|weight| weight.len() > 1) {
            return Some(total(
                columns.zip(&self.weights).map(|(column, &weight)| column * weight),
            ));
        }
        let basis = Matrix::new(columns.map(Expr::constant).collect::<Option<_>>()?);
        Some(graph.matvec(&basis, graph.concat(&self.weights)))
    }
}

impl<'g> Density<'g> for SplineHazard<'g> {
    fn support(&self) -> Support<'g> {
        Support::interval(self.knots[0], self.eta.graph().scalar(f64::INFINITY))
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.eta + self.rate(y).ln() + self.log_tail(y, Tail::Upper)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        let upper = -(self.eta.exp() * self.cumulative(y));
        tail.pick(log1m_exp(upper), upper)
    }

    fn mean(&self) -> Expr<'g> {
        let graph = self.eta.graph();
        let (upto, log_mass) = (graph.scalar(f64::INFINITY), graph.scalar(0.0));
        self.mean_within(Window { above: self.knots[0], upto, log_mass })
    }

    /// The integral of the chance to survive, a piece at a time.
    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let (graph, risk) = (self.eta.graph(), self.eta.exp());
        let (from, to) = (window.above.max(self.knots[0]), window.upto);
        let (mut lived, mut hazard) = (graph.scalar(0.0), graph.scalar(0.0));
        for piece in &self.pieces {
            let [start, end] = [from, to].map(|x| x.max(piece.start).min(piece.end));
            let part = piece.part(start, end);
            let controls = part.controls.map(|control| risk * (control * (end - start)));
            lived =
                lived + (-hazard).exp() * (end - start) * graph.special(&MEAN_SURVIVAL, &controls);
            hazard = hazard + risk * part.area();
        }
        let (last, level) = self.plateau();
        let late = risk * level * (to.max(last) - from.max(last));
        let (for_ever, outlive) = ((-hazard).exp() / (risk * level), -(hazard + late));
        let within = lived - for_ever * (-late).exp_m1() - (to - from) * outlive.exp();
        from + to.eq(f64::INFINITY).select(lived + for_ever, -within / outlive.exp_m1())
    }
}
