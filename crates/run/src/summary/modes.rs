//! Whether the chains weighed the modes that the search found. It is judged from the draws alone.

use mixwell_stats::ess_mean;

use super::MIN_ESS;
use crate::fit::ModeList;
use crate::{Chain, Fit};

/// How the draws fell among the modes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Visits {
    pub list: ModeList,
    /// Each mode's share of the draws.
    pub shares: Vec<f64>,
    /// The least effective sample size of any major mode's share; 0 if one has no draws.
    pub ess: f64,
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
        Some(Visits { list: list.clone(), shares, ess })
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
