//! Draws the discrete unknowns given the continuous ones, the last that was summed out first.
//!
//! The random numbers are a hash of the point. A draw is then a function of its coordinates, as every
//! other saved value is, whatever sampler made it and however often its run was resumed.

use mixwell_graph::{Expr, Markov, Special};

use super::Sums;

/// SplitMix64's finaliser.
fn scrambled(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A number strictly between 0 and 1, from a seed and a serial number.
static UNIFORM: Special = Special {
    name: "uniform",
    value: |x| {
        let step = (x[1] as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = scrambled(scrambled(x[0].to_bits()).wrapping_add(step));
        ((bits >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    },
    partial: |_, _| 0.0,
};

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
        let (g, mut serial) = (self.lowerer.g, 0..);
        let seed = g.inputs().sum();
        let mut drawn = vec![g.scalar(0.0); self.plan.unknowns.len()];
        for (step, weights) in self.plan.steps.iter().zip(&self.weights).rev() {
            let own = &self.plan.unknowns[step.unknown];
            let combination = step.others.iter().fold(g.scalar(0.0), |all, (other, met)| {
                all * self.plan.unknowns[*other].cases as f64 + drawn[*other].gather(met)
            });
            let given = |at: usize| chosen(combination, weights.iter().map(|all| all[at]));
            let all: Vec<_> = (0..weights[0].len()).map(given).collect();
            let serials: Vec<f64> =
                serial.by_ref().take(own.len).map(|it: u32| it.into()).collect();
            let uniforms = g.special(&UNIFORM, &[seed, g.data(serials)]);
            let (log_weights, log_moves) = all.split_at(own.cases);
            let cases = match self.lowerer.series_of(own.parameter) {
                Some(series) => Markov { series: &series, log_weights, log_moves }.draw(uniforms),
                None => by_weight(&all, uniforms),
            };
            drawn[step.unknown] = cases.broadcast(own.len);
            let value = chosen(cases, (0..own.cases).map(|case| self.value(own, case)));
            self.lowerer.suppose(own.parameter, value);
        }
    }
}
