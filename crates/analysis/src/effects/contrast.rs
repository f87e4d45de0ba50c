//! Differences and ratios between effects.

use std::collections::BTreeMap;
use std::str::FromStr;

use mixwell_run::{Error, Result};

use super::{Axis, EffectDraws, Line, check_size};

/// Which levels are compared. Each comparison is of a later level with an earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contrast {
    /// Every two.
    Pairwise,
    /// Each with the first.
    Baseline,
    /// Each with the one before.
    Sequential,
}

impl FromStr for Contrast {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "pairwise" => Ok(Self::Pairwise),
            "baseline" => Ok(Self::Baseline),
            "sequential" => Ok(Self::Sequential),
            _ => Err(Error::invalid(format!(
                "a contrast is `pairwise`, `baseline` or `sequential`, not `{name}`"
            ))),
        }
    }
}

impl Contrast {
    /// The earlier and the later of each pair among `count`.
    fn pairs(self, count: usize) -> impl Iterator<Item = (usize, usize)> {
        (0..count).flat_map(move |earlier| {
            let end = match self {
                Self::Baseline if earlier > 0 => 0,
                Self::Sequential => count.min(earlier + 2),
                _ => count,
            };
            (earlier + 1..end).map(move |later| (earlier, later))
        })
    }

    /// Compares the combinations of the axes at `compared`, within each combination of the others.
    /// Two that agree in every draw to the relative error `rounding` are equal.
    pub(super) fn apply(
        self,
        found: EffectDraws,
        compared: &[usize],
        ratio: bool,
        rounding: f64,
    ) -> Result<EffectDraws> {
        let mut sets: BTreeMap<Vec<usize>, Vec<&Line>> = BTreeMap::new();
        for line in &found.lines {
            let mut others = line.places.clone();
            compared.iter().for_each(|&axis| others[axis] = 0);
            sets.entry(others).or_default().push(line);
        }
        let count = |lines: &Vec<&Line>| match (self, lines.len()) {
            (Self::Pairwise, len) => len * (len - 1) / 2,
            (_, len) => len - 1,
        };
        check_size(sets.values().map(count).sum(), found.lines[0].draws.len())?;

        let (mut axes, mut lines) = (found.axes.clone(), Vec::new());
        compared
            .iter()
            .for_each(|&axis| axes[axis] = Axis::of_labels(&axes[axis].name, Vec::new()));
        for set in sets.values() {
            for (earlier, later) in self.pairs(set.len()).map(|(a, b)| (set[a], set[b])) {
                let mut places = later.places.clone();
                for &axis in compared {
                    let [a, b] =
                        [earlier, later].map(|line| &found.axes[axis].labels[line.places[axis]]);
                    let a_shown = if a.starts_with('-') { format!("({a})") } else { a.clone() };
                    let sign = if ratio { '/' } else { '-' };
                    let label = if a == b { b.clone() } else { format!("{b} {sign} {a_shown}") };
                    places[axis] = axes[axis].len();
                    axes[axis].labels.push(label);
                }
                let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= rounding * a.abs();
                let is_equal = later.draws.iter().zip(&earlier.draws).all(is_near);
                let pairs =
                    later.draws.iter().zip(if is_equal { &later.draws } else { &earlier.draws });
                let draws = pairs
                    .map(|(later, earlier)| if ratio { later / earlier } else { later - earlier });
                lines.push(Line { places, draws: draws.collect() });
            }
        }
        Ok(EffectDraws { axes, lines, threshold: Some(f64::from(ratio)), ..found })
    }
}
