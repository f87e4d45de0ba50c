//! Posterior predictive checks: the data beside data sets that the model simulates.

use mixwell_analysis::prediction::Predictor;
use mixwell_language::Response;
use mixwell_plot::kinds::{self, Facet, Frequencies, Replicates};
use mixwell_plot::{Figure, Kde, Point};
use mixwell_run::{Error, Result};
use mixwell_stats::quantiles;

use super::Request;
use super::run::{self, Run, spread};
use super::subject::Subject;

const ROWS: usize = 20_000;
/// Data sets that are drawn as curves, and that are summarised as ranges.
const CURVES: usize = 40;
const DATA_SETS: usize = 200;
/// The most bars that counts are grouped into.
const BARS: f64 = 16.0;
/// A density of fewer values shows its kernel more than its data.
const FEWEST_FOR_DENSITY: usize = 25;
const SURVIVAL_POINTS: usize = 100;

/// Observations, and data sets simulated for the same rows.
struct Simulation {
    name: String,
    response: Response,
    /// Each value, and the side on which it is censored.
    observed: Vec<(f64, f64)>,
    simulated: Vec<Vec<f64>>,
    note: String,
}

impl Simulation {
    fn new(run: &Run, request: &Request) -> Result<Self> {
        if let [line] = run.fit().model()?.observed()
            && let (false, Some(column)) = (line.by_row, &line.column)
        {
            return Self::of_whole_column(run, column);
        }
        let subject = Subject::new(run, request, ROWS)?.by_case(request.rows.unwrap_or(ROWS))?;
        let found = subject.observations()?;
        let mut rows: Vec<_> =
            (found.values.into_iter().zip(found.censored.into_iter().map(f64::from)))
                .zip(subject.predictor().draws(Some(DATA_SETS)).replicates()?)
                .collect();
        rows.retain(|((value, _), _)| !value.is_nan());
        let data_sets = 0..rows.first().map_or(0, |(_, draws)| draws.len());
        Ok(Self {
            simulated: data_sets
                .map(|set| rows.iter().map(|(_, draws)| draws[set]).collect())
                .collect(),
            observed: rows.iter().map(|(observation, _)| *observation).collect(),
            response: subject.line.response.clone(),
            note: subject.note(),
            name: subject.name,
        })
    }

    /// For a line that observes all its rows as one, as a Gaussian process does.
    fn of_whole_column(run: &Run, column: &str) -> Result<Self> {
        let values =
            |table: &mixwell_data::Table| Ok::<_, Error>(table.column(column)?.numbers()?.to_vec());
        let simulator = Predictor::new(run.fit(), None).draws(Some(CURVES)).simulator()?;
        let simulated = (0..simulator.count()).map(|set| values(&simulator.table(set)?));
        let observed = run.fit().model()?.table().map(values).transpose()?.unwrap_or_default();
        Ok(Self {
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
            self.observed.iter().map(|&(y, flag)| (side * y, flag.abs() == 1.0)).collect(),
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

    fn frequencies(&self) -> Frequencies {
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
                spread(simulated.iter().map(|counts| counts[bin]).collect()),
            )
        };
        let outcomes = tally(&self.values()).into_iter().enumerate().map(outcome).collect();
        Frequencies { response: self.name.clone(), outcomes }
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

/// The steps of the share that lies above each value, from values that may be only lower bounds.
fn kaplan_meier(mut values: Vec<(f64, bool)>) -> Vec<Point> {
    // A value that is censored at the time of an event was at risk of it.
    values.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    let (mut share, mut steps) = (1.0, Vec::new());
    for (place, &(value, censored)) in values.iter().enumerate() {
        steps.push((value, share));
        if !censored {
            share *= 1.0 - 1.0 / (values.len() - place) as f64;
            steps.push((value, share));
        }
    }
    steps
}

pub(super) fn check(runs: &[Run], request: &Request) -> Result<Figure> {
    let each = runs.iter().map(|run| Simulation::new(run, request)).collect::<Result<Vec<_>>>()?;
    if each.iter().any(|own| own.observed.is_empty()) {
        return Err(Error::invalid("no row has an observation to check"));
    }
    fn facets<T>(
        runs: &[Run],
        each: &[Simulation],
        data: impl Fn(&Simulation) -> T,
    ) -> Vec<Facet<T>> {
        let facet = |(run, own)| Facet { title: run::title("", run, runs), data: data(own) };
        runs.iter().zip(each).map(facet).collect()
    }
    let is_censored =
        |side: f64| each.iter().flat_map(|own| &own.observed).any(|own| own.1 == side);
    let is_discrete =
        |own: &Simulation| matches!(own.response, Response::Counts | Response::Classes(_));
    let figure = match (is_censored(1.0), is_censored(-1.0)) {
        (true, true) => {
            return Err(Error::invalid(
                "these data are censored on both sides, so they have no curve of their own; \
                 use `calibration`",
            ));
        }
        (false, false) if each.iter().all(is_discrete) => {
            kinds::predictive_frequencies(&facets(runs, &each, Simulation::frequencies))
        }
        (false, false) if each[0].observed.len() < FEWEST_FOR_DENSITY => {
            kinds::predictive_curves("share below", &facets(runs, &each, |own| own.survival(-1.0)))
        }
        (false, false) => kinds::predictive_density(&facets(runs, &each, Simulation::densities)),
        (right, _) => {
            let (side, height) = if right { (1.0, "share above") } else { (-1.0, "share below") };
            kinds::predictive_curves(height, &facets(runs, &each, |own| own.survival(side)))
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
        let steps = kaplan_meier(vec![(4.0, true), (1.0, false), (2.0, true), (3.0, false)]);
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
