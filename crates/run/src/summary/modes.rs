//! Whether the chains weighed the modes that the search found. It is judged from the draws alone.

use mixwell_stats::ess_mean;

use super::MIN_ESS;
use crate::fit::{ListedMode, ModeList};
use crate::{Chain, Fit};

/// Modes whose widths differ by this factor are a spike and a slab, which need no dip between them.
const NARROWER: f64 = 4.0;

/// How the draws fell among the modes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Visits {
    pub list: ModeList,
    /// Each mode's share of the draws.
    pub shares: Vec<f64>,
    /// The least effective sample size of any major mode's share; 0 if one has no draws.
    pub ess: f64,
    /// Whether the draws show them all to be parts of one hump, as the ends of a funnel are.
    pub are_one: bool,
}

impl Visits {
    pub fn are_enough(&self) -> bool {
        self.list.is_complete && self.ess >= MIN_ESS
    }
}

impl Fit {
    /// Whether the run's search found more than one mode.
    pub fn has_modes(&self) -> bool {
        self.visits().is_some()
    }

    /// If several modes are known. Merged chains may know different lists, and then the longest serves.
    pub(crate) fn visits(&self) -> Option<Visits> {
        let is_sound = |list: &&ModeList| {
            list.columns.iter().all(|&column| column < self.specification.width())
                && list.modes.iter().all(|mode| mode.place.len() == list.columns.len())
        };
        let lists =
            self.chains.iter().filter_map(|chain| chain.checkpoint.as_ref()?.modes.as_ref());
        let list =
            lists.filter(is_sound).max_by_key(|list| (!list.is_complete, list.modes.len()))?;
        let draws = self.draws_per_chain();
        let labels: Vec<_> =
            self.chains().into_iter().map(|chain| labels(list, chain, draws)).collect();

        let (mut shares, mut ess) = (Vec::new(), f64::INFINITY);
        for (label, mode) in list.modes.iter().enumerate() {
            let flags = |own: &Vec<usize>| own.iter().map(|&it| f64::from(it == label)).collect();
            let flags: Vec<Vec<f64>> = labels.iter().map(flags).collect();
            shares.push(mixwell_stats::mean(&flags.concat()));
            // The heaviest is weighed when the others are.
            if mode.is_major && (label > 0 || shares[0] == 0.0) {
                ess = ess
                    .min(ess_mean(&flags.iter().map(Vec::as_slice).collect::<Vec<_>>()).max(0.0));
            }
        }
        let (heaviest, others) = list.modes.split_first()?;
        let are_one = others.iter().all(|other| !self.has_dip(&list.columns, [heaviest, other]));
        Some(Visits { list: list.clone(), shares, ess, are_one })
    }

    /// Whether the draws thin out on the way from one mode to another.
    fn has_dip(&self, columns: &[usize], [from, to]: [&ListedMode; 2]) -> bool {
        let (mut along, mut length) = (vec![0.0; self.chains.len() * self.draws_per_chain()], 0.0);
        for ((&column, from), to) in columns.iter().zip(&from.place).zip(&to.place) {
            let (gap, width) = (to.centre - from.centre, from.width.min(to.width));
            if from.width.max(to.width) > NARROWER * width {
                return true;
            }
            let draws = self.draws(column).into_iter().flatten();
            along
                .iter_mut()
                .zip(draws)
                .for_each(|(sum, x)| *sum += (x - from.centre) * gap / width.powi(2));
            length += (gap / width).powi(2);
        }
        let count =
            |step: f64| along.iter().filter(|&it| (4.0 * it / length).round() == step).count();
        let [first, a, b, c, last] = [0.0, 1.0, 2.0, 3.0, 4.0].map(|step| count(step) as f64);
        let (low, end) = (a.min(b).min(c), first.min(last));
        low == 0.0 || low < end - 3.0 * (low + end).sqrt()
    }
}

/// The likeliest mode of each of a chain's first draws.
fn labels(list: &ModeList, chain: &Chain, draws: usize) -> Vec<usize> {
    let mut best = vec![(f64::NEG_INFINITY, 0); draws];
    for (label, mode) in list.modes.iter().enumerate() {
        let mut scores = vec![mode.share.max(1e-3).ln(); draws];
        for (marginal, &column) in mode.place.iter().zip(&list.columns) {
            let log_density = marginal.log_density();
            scores
                .iter_mut()
                .zip(chain.column(column))
                .for_each(|(sum, &x)| *sum += log_density(x));
        }
        for (best, score) in best.iter_mut().zip(scores).filter(|(best, score)| *score > best.0) {
            *best = (score, label);
        }
    }
    best.into_iter().map(|(_, label)| label).collect()
}
