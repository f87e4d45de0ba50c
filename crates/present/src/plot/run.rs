//! A run as a picture sees it: named, and cut down to the draws that were asked for.

use mixwell_plot::Spread;
use mixwell_run::{Chain, Error, Fit, Interval, Result};
use mixwell_stats::quantiles;

use super::{DrawRange, Request};

/// The draws of one run that a picture uses.
pub(super) struct Run<'a> {
    pub name: &'a str,
    whole: &'a Fit,
    /// A run of the chosen draws alone, unless all were chosen.
    part: Option<Fit>,
}

impl<'a> Run<'a> {
    pub fn new(name: &'a str, whole: &'a Fit, request: &Request) -> Result<Self> {
        whole.require_draws()?;
        let Request { draws, thin, chains: numbers, .. } = request;
        if *draws == DrawRange::default() && *thin == 1 && numbers.is_empty() {
            return Ok(Self { name, whole, part: None });
        }
        let mut chains = whole.chains();
        if let Some(absent) = numbers.iter().find(|&&n| chains.iter().all(|c| c.number() != n)) {
            let (first, last) = (chains[0].number(), chains[chains.len() - 1].number());
            return Err(Error::invalid(format!(
                "{name} has no chain {absent}; its chains run from {first} to {last}"
            )));
        }
        chains.retain(|chain| numbers.is_empty() || numbers.contains(&chain.number()));
        let longest = chains.iter().map(|chain| chain.len()).max().unwrap_or(0);
        if !(1..=longest).contains(&draws.first) {
            let first = draws.first;
            return Err(Error::invalid(format!(
                "{name} has {longest} draws a chain, so there is no draw {first}"
            )));
        }
        let cut = |chain: &Chain| {
            let end = draws.last.map_or(chain.len(), |last| last.min(chain.len()));
            let kept = (draws.first - 1..end).step_by(*thin);
            let (mut part, mut row) =
                (Chain::new(chain.number(), chain.width()), vec![0.0; chain.width()]);
            part.reserve(kept.len())?;
            for draw in kept {
                chain.read_draw(draw, &mut row);
                part.push(&row, &[]);
            }
            Ok(part)
        };
        let chains = chains.into_iter().map(cut).collect::<Result<_>>()?;
        let part = Fit::from_draws(whole.specification().clone(), whole.table().cloned(), chains);
        part.require_draws()?;
        Ok(Self { name, whole, part: Some(part) })
    }

    /// The chosen draws, as a run of their own.
    pub fn fit(&self) -> &Fit {
        self.part.as_ref().unwrap_or(self.whole)
    }
}

/// One draw in `thin` of a run, unless that is all of them.
pub(crate) fn thinned(fit: &Fit, thin: usize) -> Result<Option<Fit>> {
    Ok(Run::new("", fit, &Request { thin, ..Request::default() })?.part)
}

/// One column's draws, a chain after another.
pub(super) fn pooled(fit: &Fit, column: usize) -> Vec<f64> {
    fit.chains().iter().flat_map(|chain| chain.column(column)).copied().collect()
}

/// The runs' names, for a legend.
pub(super) fn names(runs: &[Run]) -> Vec<String> {
    runs.iter().map(|run| run.name.to_owned()).collect()
}

/// A panel's title, which names the run only if there are several.
pub(super) fn title(subject: &str, run: &Run, runs: &[Run]) -> String {
    match (runs.len(), subject) {
        (1, _) => subject.to_owned(),
        (_, "") => run.name.to_owned(),
        _ => format!("{}: {subject}", run.name),
    }
}

/// The median, with the central 50% of the values and their `interval`.
pub(super) fn spread(mut values: Vec<f64>, interval: Interval) -> Spread {
    let [low, high] = interval.ends();
    let [low, q25, centre, q75, high] = quantiles(&mut values, [low, 0.25, 0.5, 0.75, high]);
    Spread { centre, inner: (q25, q75), outer: (low, high) }
}
