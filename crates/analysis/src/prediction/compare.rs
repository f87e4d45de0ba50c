//! Ranks runs by how well they predict rows that they have not seen.

use mixwell_language::Response;
use mixwell_run::{Digits, Error, Fit, Frame, Result, Warning};
use mixwell_stats::stacking;
use mixwell_system::parallel;

use super::{Loo, Predictor, Refit, Target};

/// A Monte Carlo error in `elpd_loo` that changes no conclusion.
const SLIGHT_ERROR: f64 = 1.0;

/// The most numbers, half a gigabyte of them, in the refits that run side by side.
const MOST_VALUES_AT_ONCE: usize = 1 << 26;

/// Runs with their names and leave-one-out figures, the best first.
#[derive(Clone, Debug)]
pub struct Comparison {
    runs: Vec<(String, Loo)>,
}

/// Compares named runs by leave-one-out cross-validation.
pub fn compare(runs: &[(&str, &Fit)], refit: Refit) -> Result<Comparison> {
    compare_aloud(runs, refit, |_, _| {})
}

/// Like [`compare`], but tells `announce` a run's name and its number of folds before refitting it.
pub fn compare_aloud(
    runs: &[(&str, &Fit)],
    refit: Refit,
    announce: impl Fn(&str, usize),
) -> Result<Comparison> {
    check_comparable(runs)?;
    let groups =
        if let Refit::Groups(column) = refit { Some(groups_of(runs, column)?) } else { None };
    let score = |&(name, fit): &(&str, &Fit)| {
        let mut loo = Loo::new(fit).map_err(about(name))?.by_groups(groups.clone());
        let folds = loo.folds(refit);
        if !folds.is_empty() {
            announce(name, folds.len());
        }
        let threads = fit.threads_for(usize::MAX);
        // Each refit holds as many draws as the run.
        let affordable = MOST_VALUES_AT_ONCE / (fit.total_draws() * fit.specification().width());
        let at_once = threads.min(folds.len()).min(affordable).max(1);
        for fold in parallel::map(at_once, folds, |fold| fold.score_on(fit, threads / at_once)) {
            loo.absorb(&fold.map_err(about(name))?);
        }
        Ok((name.to_owned(), loo))
    };
    Ok(Comparison::new(runs.iter().map(score).collect::<Result<_>>()?))
}

/// Each fitted row's level of `column`, from the first of the runs that uses it.
pub fn groups_of(runs: &[(&str, &Fit)], column: &str) -> Result<Vec<u32>> {
    let found = runs.iter().find_map(|(_, fit)| fit.model().ok()?.table()?.get(column));
    let levels = found.map(|column| column.levels()).ok_or_else(|| {
        Error::invalid(format!(
            "a run holds only the columns that its model uses, and none of these uses `{column}`"
        ))
    })?;
    if levels.labels().len() < 2 {
        return Err(Error::invalid(format!("`{column}` has one level, so no rows would be left")));
    }
    Ok(levels.codes().to_vec())
}

fn about(name: &str) -> impl Fn(Error) -> Error {
    move |error| Error::invalid(format!("{name}: {error}"))
}

/// Refuses runs whose densities are not of the same observations, since their sums would differ
/// for that reason alone.
pub fn check_comparable(runs: &[(&str, &Fit)]) -> Result<()> {
    let Some((&(first_name, first), others)) = runs.split_first() else {
        return Err(Error::invalid("there is no run to compare"));
    };
    let targets = Predictor::new(first, None).targets().map_err(about(first_name))?;
    for &(name, fit) in others {
        let refuse = |why: String| {
            Err(Error::invalid(format!("{first_name} and {name} cannot be compared: {why}")))
        };
        let mut theirs = Predictor::new(fit, None).targets().map_err(about(name))?;
        theirs.sort_by_key(|their| targets.iter().position(|own| own.name() == their.name()));
        if let Some(why) = different_rows(first, fit)? {
            return refuse(why);
        }
        if targets.len() != theirs.len() {
            return refuse(format!(
                "one observes {} values in a row and the other {}",
                targets.len(),
                theirs.len()
            ));
        }
        for (&own, &their) in targets.iter().zip(&theirs) {
            if let Some(why) = different_observations((first, own), (fit, their))? {
                return refuse(why);
            }
        }
    }
    Ok(())
}

fn different_rows(a: &Fit, b: &Fit) -> Result<Option<String>> {
    let (a, b) = (a.model()?, b.model()?);
    let rows = |table: Option<&mixwell_data::Table>| table.map_or(0, |table| table.rows());
    let advice = "fit both to the rows that are complete for both";
    let lags = |model: &mixwell_language::Model| {
        model.observed().iter().map(|observed| observed.first_row).max()
    };
    Ok(if rows(a.table()) != rows(b.table()) {
        Some(format!(
            "one has {} rows and the other {}; {advice}",
            rows(a.table()),
            rows(b.table())
        ))
    } else if rows(a.source_table()) == rows(b.source_table()) && a.kept_rows() != b.kept_rows() {
        Some(format!("they dropped different rows; {advice}"))
    } else {
        (lags(a) != lags(b)).then(|| "they keep different numbers of rows as lags".into())
    })
}

fn different_observations(a: (&Fit, Target), b: (&Fit, Target)) -> Result<Option<String>> {
    let read = |(fit, target): (&Fit, Target)| {
        let found = Predictor::new(fit, None).observations(target)?;
        let rows = found.values.len();
        let row = move |row: usize| {
            let side = found.censored[row];
            (found.values[row], (side, (side == 2).then_some(found.upto[row])), found.weights[row])
        };
        Ok::<_, Error>((0..rows).map(row))
    };
    let (names, classes) = ([a.1.name(), b.1.name()], [a.1.classes(), b.1.classes()]);
    let is_density = |target: Target| matches!(target.observed.response, Response::Continuous);
    if classes.iter().any(Option::is_some) && (is_density(a.1) || is_density(b.1)) {
        return Ok(Some("one gives probabilities of classes and the other a density".into()));
    }
    // Classes may be in another order, or be the numbers that a count model observes.
    let label = |side: usize, value: f64| match classes[side] {
        Some(classes) if !value.is_nan() => classes[value as usize].clone(),
        _ => mixwell_data::number_label(value),
    };
    let same = |x: f64, y: f64| (x == y && classes[0] == classes[1]) || label(0, x) == label(1, y);
    for (row, (x, y)) in read(a)?.zip(read(b)?).enumerate() {
        let row = row + 1;
        if !same(x.0, y.0) {
            let ([first, second], x, y) = (&names, label(0, x.0), label(1, y.0));
            let advice = match first == second {
                true => "fit both to one table",
                false => {
                    "keep the response and change the family, such as lognormal in place of log(y)"
                }
            };
            return Ok(Some(format!(
                "in row {row}, one observes `{first}` = {x} and the other `{second}` = {y}; {advice}"
            )));
        }
        if (x.1, x.2) != (y.1, y.2) {
            return Ok(Some(format!(
                "they differ in the {} of row {row}",
                if x.1 != y.1 { "censoring" } else { "weight" }
            )));
        }
    }
    Ok(None)
}

impl Comparison {
    /// Ranks runs that have passed [`check_comparable`].
    pub fn new(mut runs: Vec<(String, Loo)>) -> Self {
        let total = |loo: &Loo| loo.total().0.max(f64::NEG_INFINITY);
        runs.sort_by(|(_, a), (_, b)| total(b).total_cmp(&total(a)));
        Self { runs }
    }

    /// The runs, the best first.
    pub fn runs(&self) -> &[(String, Loo)] {
        &self.runs
    }

    /// A run's `elpd_loo` less the best run's, and the standard error of that difference.
    pub fn difference(&self, loo: &Loo) -> (f64, f64) {
        let best = &self.runs[0].1.elpd;
        loo.sum(&loo.elpd.iter().zip(best).map(|(own, best)| own - best).collect::<Vec<_>>())
    }

    /// Each run's share in the mixture of them that best predicts the rows left out.
    pub fn stacking_weights(&self) -> Vec<f64> {
        let densities = Vec::from_iter(self.runs.iter().map(|(_, loo)| &loo.elpd[..]));
        stacking(&densities, self.runs.first().map_or(&[], |(_, loo)| &loo.weights))
    }

    /// A line for each `run`: `elpd_loo`, `se`, `elpd_diff`, `se_diff`, `p_loo`, the largest Pareto k,
    /// the rows where it is too high, the rows refitted, `elpd_psis`, which owes nothing to refits,
    /// `mcse`, the Monte Carlo error of `elpd_loo`, and the stacking `weight`.
    pub fn table(&self) -> Frame {
        let loos = || self.runs.iter().map(|(_, loo)| loo);
        let tenths = || Digits::Decimals(1);
        let largest = |loo: &Loo| loo.pareto_k.iter().flatten().copied().fold(f64::NAN, f64::max);
        Frame::new()
            .text("run", self.runs.iter().map(|(name, _)| name))
            .numbers("elpd_loo", loos().map(|loo| loo.total().0), tenths())
            .numbers("se", loos().map(|loo| loo.total().1), tenths())
            .numbers("elpd_diff", loos().map(|loo| self.difference(loo).0), tenths())
            .numbers("se_diff", loos().map(|loo| self.difference(loo).1), tenths())
            .numbers("p_loo", loos().map(Loo::p_loo), tenths())
            .numbers("max_pareto_k", loos().map(largest), Digits::Decimals(2))
            .integers("high_k", loos().map(|loo| loo.high_k().len() as i64))
            .integers("refitted", loos().map(|loo| loo.refitted as i64))
            .numbers("elpd_psis", loos().map(|loo| loo.sum(&loo.elpd_psis).0), tenths())
            .numbers("mcse", loos().map(Loo::total_mcse), Digits::Decimals(2))
            .numbers("weight", self.stacking_weights(), Digits::Decimals(2))
    }

    /// What the table shows of the best two runs.
    pub fn conclusion(&self) -> Option<String> {
        let [(best, top), (second, loo), ..] = &self.runs[..] else { return None };
        let (gap, error) = self.difference(loo);
        let errors = -gap / error.hypot(joint_mcse(top, loo));
        // Below 4, the standard error of a difference is itself unreliable (Sivula et al. 2020).
        Some(if -gap > 4.0 && errors > 2.0 {
            format!("{best} predicts better than {second}, by {errors:.1} standard errors.")
        } else {
            format!("The data do not tell {best} and {second} apart.")
        })
    }

    /// The [conclusion](Self::conclusion) and the [warnings](Self::warnings), as sentences.
    pub fn remarks(&self) -> Vec<String> {
        self.conclusion()
            .into_iter()
            .chain(self.warnings().iter().map(Warning::to_string))
            .collect()
    }

    /// Each reason to doubt a run's score.
    pub fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        let by_measure = |a: &&(String, Loo), b: &&(String, Loo)| a.1.measures.cmp(&b.1.measures);
        let ends = self.runs.iter().min_by(by_measure).zip(self.runs.iter().max_by(by_measure));
        if let Some((least, most)) = ends.filter(|(least, most)| by_measure(least, most).is_ne()) {
            let (density, probability) = (least.0.clone(), most.0.clone());
            warnings.push(Warning::DensityAgainstProbability { density, probability });
        }
        for (place, (name, loo)) in self.runs.iter().enumerate() {
            let mut doubt =
                |cause| warnings.push(Warning::UnreliableScore { run: name.clone(), cause });
            let (unreliable, limit) = (loo.unreliable().len(), loo.k_limit);
            if unreliable > loo.refitted {
                let cause = match loo.high_k().len() {
                    0 => format!("importance sampling cannot score {unreliable} of its rows"),
                    high => format!("Pareto k is above {limit:.2} in {high} of its rows"),
                };
                doubt(format!("{cause}, so `elpd_loo` may be too high; refit to be sure."));
            }
            if self.is_too_noisy(place) {
                doubt(format!(
                    "the Monte Carlo error of `elpd_loo` is {:.1}, which is too large to rank \
                     by; sample it again with more draws.",
                    loo.total_mcse()
                ));
            }
            if loo.unconverged > 0 {
                doubt(format!("refits did not converge in {} of its folds.", loo.unconverged));
            }
        }
        warnings
    }

    /// Whether a run's Monte Carlo error rivals its standard error, or could change its place.
    fn is_too_noisy(&self, place: usize) -> bool {
        let own = &self.runs[place].1;
        let ((elpd, se), mcse) = (own.total(), own.total_mcse());
        let is_near = |other: usize| {
            self.runs
                .get(other)
                .is_some_and(|(_, it)| (it.total().0 - elpd).abs() < 3.0 * joint_mcse(own, it))
        };
        mcse > SLIGHT_ERROR
            && (mcse > se / 2.0
                || !se.is_finite()
                || is_near(place + 1)
                || is_near(place.wrapping_sub(1)))
    }
}

/// The Monte Carlo error of a difference, as far as it is known.
fn joint_mcse(a: &Loo, b: &Loo) -> f64 {
    a.total_mcse().max(0.0).hypot(b.total_mcse().max(0.0))
}
