//! Eases the wall at which a mean count reaches 0, or a chance 0 or 1, under a link that lets it.
//!
//! A count of 0 is likeliest right at such a wall, so the posterior may press on it, and every
//! trajectory that crosses it diverges. We bend an intercept's coordinate so that the wall is
//! infinitely far away. It is an exact change of variables. Unlike that of [bounds](super::bounds), it
//! does nothing at a distance from the wall, where the posterior usually is.

use mixwell_distributions::{Distribution, Parameter, logs::log1m_exp};
use mixwell_graph::{Expr, Thresholds, Unary};

use super::{Frame, Law, Lowerer};
use crate::ModelOptions;
use crate::program::{Form, Univariate};

/// The values between which one parameter keeps every row possible.
#[derive(Clone, Copy)]
pub(crate) struct Walls<'g> {
    pub parameter: usize,
    /// The lower and the upper.
    pub sides: [Option<Expr<'g>>; 2],
    /// How far from them the bend reaches: about the standard error of an intercept.
    reach: f64,
}

impl<'g> Walls<'g> {
    /// The parameter that has this `prior` and this coordinate.
    pub fn parameter(&self, prior: &Distribution<'g>, free: Expr<'g>) -> Parameter<'g> {
        let (mut value, mut log_slope) = (free, free.graph().scalar(0.0));
        for (wall, sign) in self.each() {
            let push = (sign * (wall - free) / self.reach).softplus();
            (value, log_slope) = (value + sign * self.reach * push, log_slope - push);
        }
        if let [Some(lower), Some(upper)] = self.sides {
            log_slope = log_slope + log1m_exp((lower - upper) / self.reach);
        }
        Parameter { value, log_prior: prior.log_density(value) + log_slope }
    }

    /// The coordinate of `value`. A wall that is NaN, for want of other parameters, counts as far away.
    pub fn unconstrain(&self, value: Expr<'g>) -> Expr<'g> {
        self.each().fold(value, |free, (wall, sign)| {
            let pull = log1m_exp(sign * (wall - value) / self.reach);
            free + sign * self.reach * wall.eq(wall).select(pull, 0.0)
        })
    }

    /// Each wall, with the direction in which values are possible.
    fn each(&self) -> impl Iterator<Item = (Expr<'g>, f64)> {
        self.sides.into_iter().zip([1.0, -1.0]).filter_map(|(wall, sign)| Some((wall?, sign)))
    }
}

impl<'g> Lowerer<'_, 'g> {
    /// The walls of a model with one line of counts or successes, in terms of this lowerer's parameters.
    pub(super) fn walls(&mut self, options: &ModelOptions) -> Option<Walls<'g>> {
        let program = self.program;
        let [line] = &program.observations[..] else { return None };
        let (each, weight) = match &line.law.form {
            Form::Each(Univariate::Weighted(inner, weight)) => (&**inner, Some(*weight)),
            Form::Each(each) => (each, None),
            _ => return None,
        };
        let Univariate::Family(family, places) = each else { return None };
        let (place, is_chance) = match family.name {
            "poisson" | "neg_binomial_2" => (0, false),
            "bernoulli" => (0, true),
            "binomial" => (1, true),
            _ => return None,
        };
        line.about.by_row.then_some(())?;
        let frame = Frame::fitted(program, line.about.first_row);
        let arguments = self.arguments(frame, &line.law, None);
        let mean = arguments[places[place]];
        let logarithm = mean.operand_of(Unary::Exp);
        let mut slacks = match logarithm {
            Some(logarithm) if is_chance => vec![-logarithm],
            _ if is_chance => vec![mean, 1.0 - mean],
            _ => vec![mean],
        };
        slacks.retain(|it| !it.is_known_positive());
        (!slacks.is_empty()).then_some(())?;
        let candidates =
            Vec::from_iter((0..program.parameters.len()).filter(|&it| self.is_loose(it)));
        let solved = |index: usize, rows: &[u32]| {
            let solve = |slack: &Expr<'g>| {
                let found =
                    slack.rows(rows).solve_for(self.parameter(index), &Expr::is_known_positive)?;
                found.rest.is_empty().then_some(found.thresholds)
            };
            Some(slacks.iter().map(solve).collect::<Option<Vec<_>>>()?.concat())
                .filter(|it| !it.is_empty())
        };
        // One row shows cheaply that most models have no such wall.
        let parameter = candidates.into_iter().find(|&it| solved(it, &[0]).is_some())?;

        let one = self.g.scalar(1.0);
        let weights = weight.map_or(one, |at| arguments[at]).broadcast(frame.len).constant()?;
        let mut is_counted = Vec::from_iter(weights.iter().map(|&it| it > 0.0));
        for row in options.held_out.iter().chain(options.tempered.iter().map(|it| &it.row)) {
            (*row as usize)
                .checked_sub(line.about.first_row)
                .into_iter()
                .for_each(|it| is_counted[it] = false);
        }
        let rows = Vec::from_iter((0..frame.len as u32).filter(|&it| is_counted[it as usize]));
        let thresholds = solved(parameter, Some(&rows).filter(|it| !it.is_empty())?)?;
        let side = |is_upper: bool| {
            let own = Vec::from_iter(thresholds.iter().filter(|it| it.is_upper == is_upper));
            Thresholds::tightest(&own).map(|it| it.at)
        };
        let (sides, weights) = ([false, true].map(side), self.g.data(weights.to_vec()));
        let total = |x: Expr<'g>| (x * weights).sum().number();
        let trials = total(if place == 1 { arguments[places[0]] } else { one })?;
        let events = total(self.joined(frame, line.value))?.max(1.0);
        let reach = if logarithm.is_some() {
            events.sqrt().recip()
        } else {
            events.sqrt() / trials.max(1.0)
        };
        Some(Walls { parameter, sides, reach })
    }

    /// Whether a parameter is one unbounded number, on which no prior depends.
    fn is_loose(&mut self, index: usize) -> bool {
        let all = &self.program.parameters;
        let priors = all.iter().flat_map(|it| it.prior_terms());
        all[index].dims.is_empty()
            && !self.program.parameters_behind(priors).contains(&index)
            && matches!(
                self.law(Frame::NONE, &all[index].pieces[0].law, None),
                Law::Each(law) if law.ends_within([None; 2]).iter().all(Option::is_none)
            )
    }
}
