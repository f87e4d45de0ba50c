//! Draws the discrete unknowns given the continuous ones, the last that was summed out first.

use mixwell_graph::{Expr, Markov};

use super::Sums;

/// For each element, the one of `choices` that `places` names.
fn chosen<'g>(places: Expr<'g>, choices: impl Iterator<Item = Expr<'g>>) -> Expr<'g> {
    let pick = |(_, others), (place, own): (usize, Expr<'g>)| {
        (place, places.eq(place as f64).select(own, others))
    };
    choices.enumerate().reduce(pick).expect("there is a case").1
}

/// A place among `log_weights` for each element, by inversion.
fn by_weight<'g>(log_weights: &[Expr<'g>], uniforms: Expr<'g>) -> Expr<'g> {
    let zero = uniforms.graph().scalar(0.0);
    let most = log_weights[1..].iter().fold(log_weights[0], |most, &it| most.max(it));
    let add = |total: &mut Expr<'g>, &weight: &Expr<'g>| {
        *total = *total + (weight - most).exp();
        Some(*total)
    };
    let totals: Vec<_> = log_weights.iter().scan(zero, add).collect();
    let mark = uniforms * totals[totals.len() - 1];
    totals.iter().fold(zero, |place, total| place + total.lt(mark))
}

impl Sums<'_, '_, '_> {
    pub(super) fn draw(&mut self) {
        let (g, mut stream) = (self.lowerer.g, self.lowerer.stream());
        let mut drawn = vec![g.scalar(0.0); self.plan.unknowns.len()];
        for (step, weights) in self.plan.steps.iter().zip(&self.weights).rev() {
            let own = &self.plan.unknowns[step.unknown];
            let combination = step.others.iter().fold(g.scalar(0.0), |all, (other, met)| {
                all * self.plan.unknowns[*other].cases as f64 + drawn[*other].gather(met)
            });
            let given = |at: usize| chosen(combination, weights.iter().map(|all| all[at]));
            let all: Vec<_> = (0..weights[0].len()).map(given).collect();
            let uniforms = stream.uniforms(own.len);
            let cases = match self.lowerer.series_of(own.parameter) {
                Some(series) => {
                    let (log_weights, log_moves) = all.split_at(own.cases);
                    Markov { series: &series, log_weights, log_moves }.draw(uniforms)
                }
                None if own.is_one_of_many() => {
                    let totals = all[0].relative_exps().0.cumulative_sum();
                    totals.lt(uniforms * totals.at(own.cases - 1)).sum()
                }
                None => by_weight(&all, uniforms),
            };
            drawn[step.unknown] = cases.broadcast(own.len);
        }
        for (own, cases) in self.plan.unknowns.iter().zip(g.without_repeats(&drawn)) {
            let values = Vec::from_iter((0..own.cases).map(|case| self.value(own, case)));
            let counts_from = |first: &f64| {
                values.iter().zip(0..).all(|(it, k)| it.number() == Some(first + f64::from(k)))
            };
            let value = match values[0].number().filter(counts_from) {
                Some(first) => cases + first,
                None => chosen(cases, values.into_iter()),
            };
            self.lowerer.suppose(own.parameter, value);
        }
    }
}
