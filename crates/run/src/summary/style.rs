//! Summaries for a paper: other intervals, exponentiated coefficients, and runs side by side.

use std::collections::{HashMap, HashSet};

use mixwell_stats::{Summariser, Summary, quantiles};
use mixwell_system::parallel;

use super::{DRAWS_PER_THREAD, tabulate_within};
use crate::{Error, Fit, Frame, Interval, Result, Role, Values};

/// How a summary is given.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Style {
    /// The interval.
    pub interval: Interval,
    /// Whether to summarise `exp` of the draws, as for odds ratios.
    pub exponentiate: bool,
}

impl Fit {
    /// Which of `columns` to exponentiate: a regression's intercepts and coefficients if any is
    /// among them, since its spreads are no ratios, and otherwise all.
    #[doc(hidden)]
    pub fn on_log_scale(&self, columns: &[usize]) -> Vec<bool> {
        let parts = self.with_roles(Role::is_coefficient).unwrap_or_default();
        let is_own = |column: &usize| parts.iter().any(|(.., own)| own.contains(column));
        let has_none = !columns.iter().any(is_own);
        columns.iter().map(|column| has_none || is_own(column)).collect()
    }

    /// The rows of the [summary](Self::summary) for some [columns](Self::select), in a style. An
    /// exponentiated row is named like `exp(b[x])`.
    pub fn summary_in(&self, columns: &[usize], style: Style) -> Frame {
        if style == Style::default() {
            return self.summary_of(columns);
        }
        let logs = self.on_log_scale(columns).into_iter().map(|is| is && style.exponentiate);
        let rows: Vec<(usize, bool)> = columns.iter().copied().zip(logs).collect();
        let threads = self.threads_for(columns.len() * self.total_draws() / DRAWS_PER_THREAD);
        let summarise = |summariser: &mut Summariser, &(column, is_log): &(usize, bool)| {
            let shown = |&draw: &f64| if is_log { draw.exp() } else { draw };
            let chains = self.whole_column(column).into_iter();
            let chains: Vec<Vec<f64>> =
                chains.map(|chain| chain.iter().map(shown).collect()).collect();
            let figures = summariser.summarise(&Vec::from_iter(chains.iter().map(Vec::as_slice)));
            let [q5, q95] = quantiles(&mut chains.concat(), style.interval.ends());
            Summary { q5, q95, ..figures }
        };
        let figures = parallel::map_with(threads, &rows, Summariser::new, summarise);
        let name = |&(column, is_log): &(usize, bool)| match self.column_name(column) {
            name if is_log => format!("exp({name})"),
            name => name.into(),
        };
        tabulate_within(rows.iter().map(name).collect(), &figures, style.interval)
    }
}

/// Each run's summary of the variables that `patterns` pick, or else of its headline. A pattern need
/// match in only one run.
fn summaries(runs: &[(&str, &Fit)], patterns: &[String], style: Style) -> Result<Vec<Frame>> {
    let Some((_, first)) = runs.first() else { return Err(Error::invalid("there is no run")) };
    for pattern in
        patterns.chunks(1).filter(|it| runs.iter().all(|(_, fit)| fit.select(it).is_err()))
    {
        first.select(pattern)?;
    }
    let summary = |(_, fit): &(&str, &Fit)| {
        fit.require_draws()?;
        let own = Vec::from_iter(patterns.iter().filter(|it| fit.select(&[it]).is_ok()));
        let columns = match fit.headline() {
            Some(headline) if patterns.is_empty() => headline,
            _ if own.is_empty() && !patterns.is_empty() => Vec::new(),
            _ => fit.select(&own)?,
        };
        Ok(fit.summary_in(&columns, style))
    };
    runs.iter().map(summary).collect()
}

/// The summaries of several runs, one below another, after a column `run`.
pub fn stacked(runs: &[(&str, &Fit)], patterns: &[String], style: Style) -> Result<Frame> {
    let mut all = Frame::new();
    for (&(name, _), own) in runs.iter().zip(summaries(runs, patterns, style)?) {
        all.append(own.under("run", name));
    }
    Ok(all)
}

/// A line for each variable and a column for each run, whose cells read `median [low, high]`. The last
/// line gives the number of rows that each was fitted to.
pub fn side_by_side(runs: &[(&str, &Fit)], patterns: &[String], style: Style) -> Result<Frame> {
    const ABSENT: &str = "-";
    let [low, high] = style.interval.names();
    let (mut names, mut cells): (Vec<String>, _) = (Vec::new(), Vec::new());
    for own in summaries(runs, patterns, style)? {
        let Some(Values::Text(variables)) = own.column("variable") else { continue };
        let show =
            |name: &str, row| own.column(name).map(|cells| cells.show(row)).unwrap_or_default();
        let cell =
            |row| format!("{} [{}, {}]", show("median", row), show(&low, row), show(&high, row));
        cells.push(HashMap::<_, _>::from_iter(
            variables.iter().cloned().zip((0..own.rows()).map(cell)),
        ));
        // A variable that is new goes just before the next that its run shares with the others.
        let (mut merged, mut earlier) = (Vec::new(), names.into_iter());
        let before = &cells[..cells.len() - 1];
        let (mut passed, mut new) = (HashSet::new(), Vec::new());
        for variable in variables {
            if !before.iter().any(|own| own.contains_key(variable)) {
                new.push(variable.clone());
                continue;
            }
            while !passed.contains(variable)
                && let Some(name) = earlier.next()
            {
                if name == *variable {
                    merged.append(&mut new);
                }
                passed.insert(name.clone());
                merged.push(name);
            }
        }
        names = merged.into_iter().chain(earlier).chain(new).collect();
    }
    let frame = Frame::new().text("variable", names.iter().map(String::as_str).chain(["rows"]));
    Ok(runs.iter().zip(&cells).fold(frame, |frame, ((run, fit), cells)| {
        let rows = fit.model().ok().and_then(|model| model.table()).map(|it| it.rows().to_string());
        let own = names.iter().map(|name| cells.get(name).cloned()).chain([rows]);
        frame.text(*run, own.map(|cell| cell.unwrap_or_else(|| ABSENT.into())))
    }))
}
