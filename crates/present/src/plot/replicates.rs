//! Posterior predictive checks: the data beside data sets that the model simulates.

use mixwell_analysis::prediction::Predictor;
use mixwell_language::Response;
use mixwell_plot::kinds::{self, Facet, Frequencies, Replicates, Rootogram};
use mixwell_plot::{Figure, Kde, Point};
use mixwell_run::{Error, Interval, Result};
use mixwell_stats::{mean, quantiles};

use super::Request;
use super::run::{self, Run, spread};
use super::statistic::Statistic;
use super::subject::Subject;

const ROWS: usize = 20_000;
/// Data sets that are drawn as curves, and that are summarised as ranges.
const CURVES: usize = 40;
const DATA_SETS: usize = 200;
/// A statistic's histogram takes more, within this many simulated values.
const STATISTIC_SETS: usize = 1_000;
const MOST_VALUES: usize = 4_000_000;
/// The most groups that get a panel each, and that get a range each.
const MOST_PANELS: usize = 24;
const MOST_GROUPS: usize = 100;
/// The most counts in a rootogram.
const MOST_COUNTS: f64 = 100.0;
/// The most bars that counts are grouped into.
const BARS: f64 = 16.0;
/// A density of fewer values shows its kernel more than its data.
const FEWEST_FOR_DENSITY: usize = 25;
const SURVIVAL_POINTS: usize = 100;

/// Observations, and data sets simulated for the same rows.
struct Simulation {
    /// Its run, if there are several, and its group.
    title: String,
    name: String,
    response: Response,
    /// Each value, and the side on which it is censored.
    observed: Vec<(f64, f64)>,
    simulated: Vec<Vec<f64>>,
    note: String,
}

impl Simulation {
    /// One for all the rows, or one for each level of the request's `by`.
    fn each(run: &Run, runs: &[Run], request: &Request) -> Result<Vec<Self>> {
        if let [line] = run.fit().model()?.observed()
            && let (false, Some(column), None) = (line.by_row, &line.column, &request.by)
        {
            return Ok(vec![Self {
                title: run::title("", run, runs),
                ..Self::of_whole_column(run, column)?
            }]);
        }
        let subject = Subject::new(run, request, ROWS)?.by_case(request.rows.unwrap_or(ROWS))?;
        let mut found = subject.observations()?;
        let many = (MOST_VALUES / found.values.len()).clamp(DATA_SETS, STATISTIC_SETS);
        let sets = if request.statistics.is_empty() { DATA_SETS } else { many };
        let drawn = subject.predictor().draws(Some(sets)).replicates()?;
        let mut groups = vec![(String::new(), Vec::from_iter(0..drawn.len()))];
        if let Some(name) = &request.by {
            let levels = subject.table().column(name)?.levels();
            // Statistics have a row for each level, on an axis that is named already.
            let named = |label: &String| match request.statistics.is_empty() {
                true => format!("{name} = {label}"),
                false => label.clone(),
            };
            groups = levels.labels().iter().map(|label| (named(label), Vec::new())).collect();
            for (row, &code) in levels.codes().iter().enumerate() {
                groups.get_mut(code as usize).into_iter().for_each(|group| group.1.push(row));
            }
        }
        groups.iter_mut().for_each(|group| group.1.retain(|&row| !found.values[row].is_nan()));
        let mut note = subject.note();
        if found.censored.contains(&2) {
            note += " An interval counts as its middle.";
        }
        // Below a limit, a time is in the interval from zero, which a curve of survival can take.
        let is_time = || drawn.iter().flatten().all(|&it| it > 0.0 || it.is_nan());
        if found.censored.contains(&-1) && found.censored.contains(&1) && is_time() {
            let rows = found.values.iter_mut().zip(&mut found.censored).filter(|row| *row.1 == -1);
            rows.for_each(|(value, side)| (*value, *side) = (*value / 2.0, 2));
            note += " A time below a limit counts as half of that.";
        }
        let of_group = |(label, rows): (String, Vec<usize>)| Self {
            title: run::title(&label, run, runs),
            simulated: (0..drawn[0].len())
                .map(|set| rows.iter().map(|&row| drawn[row][set]).collect())
                .collect(),
            observed: rows
                .iter()
                .map(|&row| (found.values[row], (found.censored[row] % 2).into()))
                .collect(),
            response: subject.line.response.clone(),
            note: note.trim().into(),
            name: subject.name.clone(),
        };
        Ok(groups.into_iter().filter(|group| !group.1.is_empty()).map(of_group).collect())
    }

    /// For a line that observes all its rows as one, as a Gaussian process does.
    fn of_whole_column(run: &Run, column: &str) -> Result<Self> {
        let values =
            |table: &mixwell_data::Table| Ok::<_, Error>(table.column(column)?.numbers()?.to_vec());
        let simulator = Predictor::new(run.fit(), None).draws(Some(CURVES)).simulator()?;
        let simulated = (0..simulator.count()).map(|set| values(&simulator.table(set)?));
        let observed = run.fit().model()?.table().map(values).transpose()?.unwrap_or_default();
        Ok(Self {
            title: String::new(),
            name: column.into(),
            response: Response::Continuous,
            observed: observed.into_iter().map(|value| (value, 0.0)).collect(),
            simulated: simulated.collect::<Result<_>>()?,
            note: String::new(),
        })
    }

    fn values(&self) -> Vec<f64> {
        self.observed.iter().map(|(value, _)| *value).collect()
    }

    fn curves<T>(&self, observed: T, curve: impl Fn(&[f64]) -> T) -> Replicates<T> {
        let some = mixwell_plot::spaced(self.simulated.len(), CURVES);
        let simulated = some.map(|set| curve(&self.simulated[set])).collect();
        Replicates { response: self.name.clone(), observed, simulated }
    }

    fn densities(&self) -> Replicates<Kde> {
        self.curves(Kde::new(self.values()), |values| Kde::new(values.iter().copied()))
    }

    /// The share beyond each value, on the `side` where some are censored.
    fn survival(&self, side: f64) -> Replicates<Vec<Point>> {
        let turned = |curve: Vec<Point>| curve.into_iter().map(|(x, y)| (side * x, y)).collect();
        let observed = kaplan_meier(
            self.observed.iter().map(|&(y, flag)| (side * y, flag != 0.0, 1.0)).collect(),
        );
        let (low, high) = (observed[0].0, observed[observed.len() - 1].0);
        self.curves(turned(observed), |values| {
            let mut sorted: Vec<f64> = values.iter().map(|value| side * value).collect();
            sorted.sort_unstable_by(f64::total_cmp);
            let point = |step: usize| {
                let x = low + (high - low) * step as f64 / SURVIVAL_POINTS as f64;
                (x, 1.0 - sorted.partition_point(|&value| value <= x) as f64 / sorted.len() as f64)
            };
            turned((0..=SURVIVAL_POINTS).map(point).collect())
        })
    }

    fn frequencies(&self, interval: Interval) -> Frequencies {
        let (names, first, width) = match &self.response {
            Response::Classes(labels) => (labels.to_vec(), 0.0, 1.0),
            _ => bins(self.values()),
        };
        let tally = |values: &[f64]| {
            let mut counts = vec![0.0; names.len()];
            for value in values.iter().filter(|value| !value.is_nan()) {
                counts[(((value - first) / width) as usize).min(names.len() - 1)] += 1.0;
            }
            counts
        };
        let simulated: Vec<Vec<f64>> = self.simulated.iter().map(|values| tally(values)).collect();
        let outcome = |(bin, count): (usize, f64)| {
            (
                names[bin].clone(),
                count,
                spread(simulated.iter().map(|counts| counts[bin]).collect(), interval),
            )
        };
        let outcomes = tally(&self.values()).into_iter().enumerate().map(outcome).collect();
        Frequencies { response: self.name.clone(), outcomes }
    }

    /// Every count from zero, or from the least if that is far from it, and how many rows lie beyond.
    fn rootogram(&self, interval: Interval) -> (Rootogram, usize) {
        let [least, usual, most] = quantiles(&mut self.values(), [0.0, 0.95, 1.0]);
        let first = if usual < MOST_COUNTS { least.min(0.0) } else { least };
        // A long tail would leave the first bars too thin to read.
        let last = most.min(usual.max(first + 2.0 * BARS));
        let len = (last + 2.0 - first).min(MOST_COUNTS) as usize;
        let tally = |values: &[f64]| {
            let mut counts = vec![0.0; len];
            let places = values
                .iter()
                .filter(|&&value| value >= first)
                .map(|value| (value - first) as usize);
            places.filter(|&place| place < len).for_each(|place| counts[place] += 1.0);
            counts
        };
        let (seen, simulated) =
            (tally(&self.values()), Vec::from_iter(self.simulated.iter().map(|it| tally(it))));
        let count = |place: usize| {
            let each = Vec::from_iter(simulated.iter().map(|counts| counts[place]));
            (first + place as f64, seen[place], mean(&each), spread(each, interval).outer)
        };
        let beyond = self.observed.len() - seen.iter().sum::<f64>() as usize;
        (Rootogram { response: self.name.clone(), counts: (0..len).map(count).collect() }, beyond)
    }

    fn statistic(&self, statistic: &Statistic) -> kinds::Statistic {
        kinds::Statistic {
            name: format!("{} of {}", statistic.name, self.name),
            observed: statistic.of(&self.values()),
            simulated: self.simulated.iter().map(|values| statistic.of(values)).collect(),
        }
    }
}

/// Bins for counts: their names, where the first starts, and their width. The end bins are open.
fn bins(mut counts: Vec<f64>) -> (Vec<String>, f64, f64) {
    let [least, typical, most] = quantiles(&mut counts, [0.0, 0.95, 1.0]);
    let top = if most - least < BARS { most + 1.0 } else { typical.max(least + BARS - 1.0) };
    let width = ((top - least) / BARS).ceil().max(1.0);
    let last = ((top - least) / width).ceil() as usize;
    let name = |bin: usize| {
        let (from, to) = (least + bin as f64 * width, least + (bin + 1) as f64 * width - 1.0);
        match bin {
            _ if bin == last => format!("≥ {from}"),
            0 if least > 0.0 => format!("≤ {to}"),
            _ if from == to => from.to_string(),
            _ => format!("{from}–{to}"),
        }
    };
    ((0..=last).map(name).collect(), least, width)
}

/// The steps of the share that lies above each value, from values that may be only lower bounds,
/// with their weights.
pub(super) fn kaplan_meier(mut values: Vec<(f64, bool, f64)>) -> Vec<Point> {
    // A value that is censored at the time of an event was at risk of it.
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (mut share, mut steps) = (1.0, Vec::new());
    let mut at_risk: f64 = values.iter().map(|value| value.2).sum();
    for (value, censored, weight) in values {
        steps.push((value, share));
        if !censored {
            share *= (1.0 - weight / at_risk).max(0.0);
            steps.push((value, share));
        }
        at_risk -= weight;
    }
    steps
}

/// The simulations of each run and group.
fn simulations(runs: &[Run], request: &Request) -> Result<Vec<Simulation>> {
    let mut all = Vec::new();
    for run in runs {
        all.extend(Simulation::each(run, runs, request)?);
    }
    let most = if request.statistics.is_empty() { MOST_PANELS } else { MOST_GROUPS };
    match all.len() {
        0 => Err(Error::invalid("no row has an observation to check")),
        count if count > most => Err(Error::invalid(format!(
            "{count} groups are too many: a check has at most {MOST_PANELS} panels, or {MOST_GROUPS} \
             groups with a statistic"
        ))),
        _ => Ok(all),
    }
}

fn facets<T>(each: &[Simulation], data: impl Fn(&Simulation) -> T) -> Vec<Facet<T>> {
    each.iter().map(|own| Facet { title: own.title.clone(), data: data(own) }).collect()
}

/// Simulated values are not censored, so they cannot be counted or summed beside bounds.
fn require_exact(each: &[Simulation], what: &str) -> Result<()> {
    if each.iter().flat_map(|own| &own.observed).all(|own| own.1 == 0.0) {
        return Ok(());
    }
    Err(Error::invalid(format!("censored data have no {what}; use plain `ppc`, or `residuals`")))
}

pub(super) fn rootogram(runs: &[Run], request: &Request) -> Result<Figure> {
    let each = simulations(runs, request)?;
    if let Some(other) = each.iter().find(|own| own.response != Response::Counts) {
        return Err(Error::invalid(format!(
            "a rootogram needs a model of counts, which that of `{}` is not; try `ppc`",
            other.name
        )));
    }
    require_exact(&each, "rootogram")?;
    let found = facets(&each, |own| own.rootogram(request.interval));
    let beyond = match found.iter().map(|own| own.data.1).sum::<usize>() / runs.len() {
        0 => String::new(),
        rows => format!("Rows beyond the last count shown: {rows}."),
    };
    let found = Vec::from_iter(
        found.into_iter().map(|Facet { title, data }| Facet { title, data: data.0 }),
    );
    let band =
        format!("If the model fits, about {} of the bars end in the band.", request.interval);
    Ok(kinds::rootogram(&found).with_note(&band).with_note(&beyond).with_note(&each[0].note))
}

fn by_statistic(each: &[Simulation], request: &Request) -> Result<Figure> {
    require_exact(each, "statistics")?;
    let statistics =
        request.statistics.iter().map(|name| Statistic::named(name)).collect::<Result<Vec<_>>>()?;
    if statistics.len() * if request.by.is_some() { 1 } else { each.len() } > MOST_PANELS {
        return Err(Error::invalid(format!("a check has at most {MOST_PANELS} panels")));
    }
    let Some(grouping) = &request.by else {
        let mut all =
            Vec::from_iter(statistics.iter().flat_map(|it| facets(each, |own| own.statistic(it))));
        for Facet { title, data } in &mut all {
            let above = data.simulated.iter().filter(|&&it| it >= data.observed).count();
            let share = format!(
                "{:.0}% at least as high",
                100.0 * above as f64 / data.simulated.len() as f64
            );
            *title = if title.is_empty() { share } else { format!("{title}: {share}") };
        }
        return Ok(kinds::statistics(&all));
    };
    let facet = |statistic| {
        let found = facets(each, |own| own.statistic(statistic));
        let title = found[0].data.name.clone();
        let row = |Facet { title, data }: Facet<kinds::Statistic>| {
            (title, data.observed, spread(data.simulated, request.interval))
        };
        Facet { title, data: found.into_iter().map(row).collect() }
    };
    let facets = Vec::from_iter(statistics.iter().map(facet));
    Ok(kinds::statistics_by_group(grouping, &facets)
        .with_note(&within_ranges("observed values lie", request)))
}

fn within_ranges(what: &str, request: &Request) -> String {
    format!(
        "If the model fits, most {what} within the 50% or {} range of its simulations.",
        request.interval
    )
}

pub(super) fn check(runs: &[Run], request: &Request) -> Result<Figure> {
    let each = simulations(runs, request)?;
    let is_censored =
        |side: f64| each.iter().flat_map(|own| &own.observed).any(|own| own.1 == side);
    let is_discrete =
        |own: &Simulation| matches!(own.response, Response::Counts | Response::Classes(_));
    let figure = match (is_censored(1.0), is_censored(-1.0)) {
        _ if !request.statistics.is_empty() => by_statistic(&each, request)?,
        (true, true) => {
            return Err(Error::invalid(
                "these data are censored on both sides, so they have no curve of their own; \
                 use `calibration`",
            ));
        }
        (false, false) if each.iter().all(is_discrete) => {
            kinds::predictive_frequencies(&facets(&each, |own| own.frequencies(request.interval)))
                .with_note(&within_ranges("bars end", request))
        }
        (false, false) if each.iter().any(|own| own.observed.len() < FEWEST_FOR_DENSITY) => {
            kinds::predictive_curves("share below", &facets(&each, |own| own.survival(-1.0)))
        }
        (false, false) => kinds::predictive_density(&facets(&each, Simulation::densities)),
        (right, _) => {
            let (side, height) = if right { (1.0, "share above") } else { (-1.0, "share below") };
            kinds::predictive_curves(height, &facets(&each, |own| own.survival(side)))
                .with_note("The data's curve is Kaplan and Meier's, which allows for censoring.")
        }
    };
    let is_prior = runs.iter().all(|run| run.fit().specification().prior_only);
    let figure = if is_prior { figure.with_title("Prior predictive check") } else { figure };
    Ok(figure.with_note(&each[0].note))
}

#[cfg(test)]
mod tests {
    use super::{bins, kaplan_meier};

    #[test]
    fn a_censored_value_leaves_the_risk_set_without_a_step() {
        let steps =
            kaplan_meier(vec![(4., true, 1.), (1., false, 1.), (2., true, 1.), (3., false, 1.)]);
        assert_eq!(steps, [(1., 1.), (1., 0.75), (2., 0.75), (3., 0.75), (3., 0.375), (4., 0.375)]);
    }

    #[test]
    fn counts_are_binned_with_open_ends() {
        assert_eq!(bins(vec![0.0, 2.0, 1.0]).0, ["0", "1", "2", "≥ 3"]);
        let (names, first, width) = bins((100..=200).map(f64::from).collect());
        assert_eq!((first, width), (100.0, 6.0));
        assert_eq!([&names[0], &names[1], &names[16]], ["≤ 105", "106–111", "≥ 196"]);
    }
}
