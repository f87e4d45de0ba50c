//! A classic log as a run of one chain, for `summary`, `export`, `plot` and `report`.

use mixwell_run::{
    CLASSIC_NOTE, Chain, Checkpoint, Error, Fit, Identity, OperatorTally, Options, Result,
    Specification, Variable,
};

use super::{Detail, Entry, Indexes, Log, Setting};
use crate::language::Definition;

const STATISTICS: [&str; 3] = ["lp__", "accept_stat__", "divergent__"];

impl Log<'_> {
    /// Its iterations at temperature one. A log has no warm-up, so the early ones are included.
    pub fn into_fit(mut self) -> Result<Fit> {
        let model = self.model()?;
        let (dim, top) = (model.state().len(), self.ladder().map_or(0, |ladder| ladder.top()));
        let path = self.path().display().to_string();
        let seed = self.latest(0, Setting::seed).map_or(1, |(_, seed)| seed);
        let mut chain =
            Chain::identified(Identity { number: 1, seed, stream: 1 }, dim + STATISTICS.len());
        self.entries(Indexes::ITERATIONS, dim, Detail::Full, |entry| {
            if entry.log_weight != 0.0 {
                return Err(Error::invalid(format!(
                    "the states in {path} carry importance weights, without which they are not \
                     draws from the distribution; dist-est and mc-ais allow for the weights"
                )));
            }
            let is_cold = entry.temperature.is_none_or(|temperature| temperature.index == top);
            if is_cold && entry.iteration.as_ref().is_none_or(|made| made.temperature.is_none()) {
                chain.reserve((chain.len() + 1).next_power_of_two())?;
                chain.push(&entry.position, &statistics(entry));
            }
            Ok(())
        })?;
        if chain.is_empty() {
            return Err(self.lacks("iterations at temperature one; run dist-mc"));
        }
        let divergences = chain.column(chain.width() - 1).iter().sum::<f64>() as u64;
        let (draws, iterations, operators) = (chain.len(), chain.len() as u64, self.tallies());
        chain.checkpoint =
            Some(Checkpoint { draws, iterations, divergences, operators, ..Checkpoint::default() });

        let variable = |name: &_| Variable {
            name: format!("{name}"),
            dimensions: Vec::new(),
            parameter: true,
        };
        let sampler = self.latest(i64::MAX, Setting::operations);
        let specification = Specification {
            model: describe(model.definition()),
            options: Options {
                chains: 1,
                draws: Some(draws),
                warmup: Some(0),
                seed: Some(seed),
                sampler: sampler.map(|(_, text)| text.into()),
                ..Options::default()
            },
            notes: [(CLASSIC_NOTE.into(), "a log of dist-mc".into())].into(),
            variables: model.state().iter().map(variable).collect(),
            statistics: STATISTICS.map(String::from).into(),
            ..Specification::default()
        };
        let mut fit = Fit::from_draws(specification, None, vec![chain]);
        fit.torn = self.reader.is_torn();
        Ok(fit)
    }

    /// Each operator's record, over all the stretches of sampling that used it.
    fn tallies(&self) -> Vec<OperatorTally> {
        let mut tallies: Vec<((usize, &str), OperatorTally)> = Vec::new();
        for (_, setting) in self.settings() {
            let Setting::Acceptance(operators) = setting else { continue };
            for (place, operator) in operators.iter().enumerate() {
                let key = (place, &operator.operator[..]);
                let known = tallies.iter().position(|(own, _)| *own == key).unwrap_or_else(|| {
                    tallies.push((
                        key,
                        OperatorTally { name: key.1.into(), ..OperatorTally::default() },
                    ));
                    tallies.len() - 1
                });
                let tally = &mut tallies[known].1;
                tally.updates = tally.updates.saturating_add(operator.updates);
                tally.accepted += operator.accepted;
                tally.step = operator.step;
            }
        }
        tallies.into_iter().map(|(_, tally)| tally).collect()
    }
}

fn statistics(entry: &Entry) -> [f64; STATISTICS.len()] {
    let Some(iteration) = &entry.iteration else { return [f64::NAN, f64::NAN, 0.0] };
    let report = &iteration.report;
    let rejected = report.rejections as f64 / report.proposals.max(1) as f64;
    [-iteration.energy, 1.0 - rejected, f64::from(report.divergent)]
}

fn describe(Definition { constants, prior, energy, .. }: &Definition) -> String {
    let mut lines = constants.clone();
    lines.extend(match prior {
        Some(prior) => {
            vec![format!("minus log prior: {prior}"), format!("minus log likelihood: {energy}")]
        }
        None => vec![format!("energy: {energy}")],
    });
    lines.join("\n")
}
