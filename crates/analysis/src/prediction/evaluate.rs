//! How well a run predicts: in sample beside leave-one-out, or on new rows.

use mixwell_run::{Digits, Error, Frame, Interval, Result, Warning};
use mixwell_stats::{
    Confusion, Psis, concordance, log_mean_exp, mean, mean_of_cases, r_squared, rmse, sum_of_cases,
};

use super::estimand::new_levels;
use super::loo::{one_case, psis_for};
use super::predict::likeliest;
use super::{Block, Predictor, Series, Target};

/// The scores of one response.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// Its name.
    pub response: String,
    /// The labels of the classes; none for a numeric response.
    pub classes: Vec<String>,
    /// The rows that are scored, from 0.
    pub rows: Vec<usize>,
    /// What each observed; for classes, the class's place.
    pub observed: Vec<f64>,
    /// `in_sample` and `loo`, or `new`.
    pub scores: Vec<Scores>,
    /// How many cases each scored row stands for.
    pub weights: Vec<f64>,
    /// Reasons to doubt the scores.
    pub warnings: Vec<Warning>,
    /// In each draw, the variance of the expected values as a share of that and the residuals'
    /// together (Gelman, Goodrich, Gabry and Vehtari 2019). None for three or more classes.
    pub bayes_r_squared: Vec<f64>,
    /// For each scored row: 1 if its value is only a lower bound, -1 if an upper bound, 2 if the
    /// start of an interval, or else 0.
    pub censored: Vec<i8>,
    upto: Vec<f64>,
    interval: Interval,
}

/// The predictions of the scored rows, made in one way.
#[derive(Clone, Debug)]
pub struct Scores {
    /// `in_sample`, `loo` or `new`.
    pub name: &'static str,
    /// The expected value of each row or, row after row, the probability of each class.
    pub expected: Vec<f64>,
    /// The log predictive density of one case of each row.
    pub log_density: Vec<f64>,
    /// For numbers, the probability of a new observation below the row's, and of one at most that.
    pub rank: Vec<[f64; 2]>,
}

/// What is found for one block of rows.
#[derive(Default)]
struct Part {
    rows: Vec<usize>,
    observed: Vec<f64>,
    censored: Vec<i8>,
    upto: Vec<f64>,
    weights: Vec<f64>,
    /// In each draw, the weighted sums of the expected values, of their squares, of the residuals
    /// and of their squares.
    sums: Vec<[f64; 4]>,
    scores: Vec<Scores>,
    unreliable: usize,
    skipped: usize,
}

impl Part {
    fn new(names: &[&'static str]) -> Self {
        let empty = |&name| Scores {
            name,
            expected: Vec::new(),
            log_density: Vec::new(),
            rank: Vec::new(),
        };
        let scores = names.iter().map(empty).collect();
        Self { scores, ..Self::default() }
    }

    fn joined(mut self, more: Self) -> Self {
        self.rows.extend(more.rows);
        self.observed.extend(more.observed);
        self.censored.extend(more.censored);
        self.upto.extend(more.upto);
        self.weights.extend(more.weights);
        self.sums.resize(self.sums.len().max(more.sums.len()), [0.0; 4]);
        self.sums
            .iter_mut()
            .flatten()
            .zip(more.sums.iter().flatten())
            .for_each(|(sum, more)| *sum += more);
        for (scores, more) in self.scores.iter_mut().zip(more.scores) {
            scores.expected.extend(more.expected);
            scores.log_density.extend(more.log_density);
            scores.rank.extend(more.rank);
        }
        Self {
            unreliable: self.unreliable + more.unreliable,
            skipped: self.skipped + more.skipped,
            ..self
        }
    }
}

impl Predictor<'_> {
    /// The scores of the chosen response, or else of each that the rows have.
    pub fn evaluate_each(&self) -> Result<Vec<Evaluation>> {
        let (names, mut all) = (self.unchosen(), Vec::new());
        for own in names.iter().map(|name| self.response(Some(name))) {
            if own.observed()?.iter().any(|y| !y.is_nan()) {
                all.push(own.evaluate()?);
            }
        }
        if all.is_empty() {
            let first = names.first().map(String::as_str).or(self.estimand.response);
            all.push(self.response(first).evaluate()?);
        }
        Ok(all)
    }

    /// Scores the predictions. Leave-one-out figures come from Pareto-smoothed importance sampling.
    pub fn evaluate(&self) -> Result<Evaluation> {
        let target = self.target()?;
        let names: &[_] = match self.new.filter(|_| !self.fitted) {
            Some(_) => &["new"],
            None if self.fit.specification().prior_only => &["prior"],
            None => &["in_sample", "loo"],
        };
        let psis = (names.len() == 2).then(|| psis_for(self));
        let mut series = vec![Series::LogLikelihood(Some(target.line))];
        match target.classes() {
            // The first class has whatever probability the others leave.
            Some(classes) => {
                series.extend((1..classes.len()).map(|class| Series::Probability(target, class)))
            }
            None => series.extend([Series::Mean(target), Series::Replicate(target)]),
        }
        // Sums of squares are taken about a value of the response, so that its origin costs no digits.
        let origin = self.observed()?.into_iter().find(|y| !y.is_nan()).unwrap_or(0.0);
        let parts = self.each_block(series.len(), |block, scratch| {
            Ok(vec![score(block, target, &series, scratch, psis.clone(), origin, Part::new(names))])
        })?;
        let Part { rows, observed, censored, upto, weights, sums, scores, unreliable, skipped } =
            parts.into_iter().fold(Part::new(names), Part::joined);
        if observed.is_empty() {
            let (file, name) = (self.new.map_or("the data", |table| table.source()), target.name());
            return Err(Error::invalid(format!(
                "no row of {file} has `{name}` and every predictor, so there is nothing to score; \
                 `predict` needs no response"
            )));
        }

        let mut warnings = new_levels(&self.model()?.cases(self.new)?);
        warnings.extend((skipped > 0).then_some(Warning::Skipped(skipped)));
        warnings.extend(psis.filter(|_| unreliable > 0).map(|psis| Warning::UnreliableLoo {
            rows: unreliable,
            of: observed.len(),
            limit: psis.k_limit(),
        }));
        let cases: f64 = weights.iter().sum();
        let share = |&[fitted, fitted_squares, residual, residual_squares]: &[f64; 4]| {
            let explained = (fitted_squares - fitted * fitted / cases).max(0.0);
            explained / (explained + residual_squares - residual * residual / cases)
        };
        let is_exact = censored.iter().all(|&side| side == 0);
        let bayes_r_squared = sums.iter().filter(|_| is_exact).map(share).collect();
        let (classes, interval) = (target.classes().unwrap_or_default().to_vec(), self.interval);
        Ok(Evaluation {
            response: target.name(),
            classes,
            rows,
            observed,
            scores,
            weights,
            warnings,
            bayes_r_squared,
            censored,
            upto,
            interval,
        })
    }
}

fn score(
    block: &Block,
    target: Target,
    series: &[Series],
    scratch: &mut Vec<f64>,
    mut psis: Option<Psis>,
    origin: f64,
    mut part: Part,
) -> Part {
    let observations = block.observations(target);
    let mut values = block.evaluate(series, scratch);
    let mut flags = Vec::new();
    for (row, &y) in observations.values.iter().enumerate() {
        if y.is_nan() {
            part.skipped += 1;
            continue;
        }
        let weight = observations.weights[row];
        if weight == 0.0 {
            continue;
        }
        if target.classes().is_none_or(|classes| classes.len() == 2) {
            let expected = values.get(1, row);
            part.sums.resize(expected.len(), [0.0; 4]);
            for (sums, &mean) in part.sums.iter_mut().zip(&*expected) {
                let (fitted, residual) = (mean - origin, y - mean);
                let terms = [fitted, fitted * fitted, residual, residual * residual];
                sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
            }
        }
        part.weights.push(weight);
        part.rows.push(block.rows.start + row);
        part.observed.push(y);
        part.censored.push(observations.censored[row]);
        part.upto.push(observations.upto[row]);
        let densities = match &mut psis {
            None => {
                values.get(0, row).iter_mut().for_each(|it| *it /= weight);
                [log_mean_exp(values.get(0, row)), f64::NAN]
            }
            Some(psis) => {
                let found = one_case(psis, values.get(0, row), weight);
                part.unreliable += usize::from(found.pareto_k.is_some_and(|k| k > psis.k_limit()));
                [found.lpd, found.elpd]
            }
        };
        // The plain mean over draws, and the mean in the posterior without this row.
        let averages = |draws: &[f64]| {
            [mean(draws), psis.as_ref().map_or(f64::NAN, |psis| psis.expectation(draws))]
        };
        let mut share = |holds: fn(&f64, &f64) -> bool, y: f64, draws: &[f64]| {
            flags.clear();
            flags.extend(draws.iter().map(|draw| f64::from(holds(draw, &y))));
            averages(&flags)
        };
        let numeric = target.classes().is_none();
        let rank = numeric.then(|| match (observations.censored[row], values.get(2, row)) {
            (2, draws) => [y, observations.upto[row]].map(|end| share(f64::le, end, draws)),
            (_, draws) => [share(f64::lt, y, draws), share(f64::le, y, draws)],
        });
        let last = if numeric { 1 } else { series.len() - 1 };
        let expected: Vec<[f64; 2]> =
            (1..=last).map(|place| averages(values.get(place, row))).collect();
        for (way, scores) in part.scores.iter_mut().enumerate() {
            let expected = expected.iter().map(|both| both[way]);
            scores.log_density.push(densities[way]);
            scores.expected.extend((!numeric).then(|| 1.0 - expected.clone().sum::<f64>()));
            scores.expected.extend(expected);
            scores.rank.extend(rank.map(|[below, at_most]| [below[way], at_most[way]]));
        }
    }
    part
}

/// Whether an outcome is in its central interval or, if it is censored, the chance that it is.
fn covered([below, at_most]: [f64; 2], side: i8, interval: Interval) -> f64 {
    let [low, high] = interval.ends();
    let (from, to) = match side {
        0 => return f64::from(at_most >= low && below <= high),
        1 => (at_most, 1.0),
        2 if at_most > below => (below, at_most),
        2 => return covered([below, at_most], 0, interval),
        _ => (0.0, at_most),
    };
    let overlap = to.min(high) - from.max(low);
    if overlap > 0.0 { overlap / (to - from) } else { 0.0 }
}

impl Evaluation {
    /// Counts of cases by observed and predicted class, for one of [`scores`](Self::scores).
    pub fn confusion(&self, scores: &Scores) -> Confusion {
        let rows = scores.expected.chunks_exact(self.classes.len().max(1)).zip(&self.observed);
        let pairs = rows.zip(&self.weights).filter_map(|((row, &observed), &weight)| {
            Some((observed as usize, likeliest(row)?, weight))
        });
        Confusion::new(self.classes.len(), pairs.filter(|_| !self.classes.is_empty()))
    }

    /// An interval counts as two limits: the outcome is above its start, and at most its end.
    fn concordance(&self, expected: &[f64]) -> f64 {
        let (mut values, mut expected) = (self.observed.clone(), expected.to_vec());
        let mut weights = self.weights.clone();
        let mut sides: Vec<i8> = self.censored.iter().map(|side| side.signum()).collect();
        for row in (0..self.censored.len()).filter(|&row| self.censored[row] == 2) {
            values.push(self.upto[row]);
            sides.push(-1);
            weights.push(weights[row]);
            expected.push(expected[row]);
        }
        concordance(&values, &sides, &expected, &weights)
    }

    fn measures(&self, scores: &Scores) -> Vec<(String, f64)> {
        let (mut measures, weights) = (Vec::new(), &self.weights);
        if self.classes.is_empty() {
            let (observed, expected) = (&self.observed, &scores.expected);
            // A bound has no error to square, and leaving it out would favour low predictions.
            if self.censored.iter().any(|&side| side != 0) {
                measures.push(("concordance".into(), self.concordance(expected)));
            } else {
                measures.push(("rmse".into(), rmse(observed, expected, weights)));
                measures.push(("r_squared".into(), r_squared(observed, expected, weights)));
            }
            let ranks = scores.rank.iter().zip(&self.censored);
            let inside = ranks.map(|(&rank, &side)| covered(rank, side, self.interval));
            measures.push((
                format!("coverage_{}", self.interval.percent()),
                mean_of_cases(inside, weights),
            ));
        } else {
            let confusion = self.confusion(scores);
            measures.push(("accuracy".into(), confusion.accuracy()));
            for (name, measure) in [
                ("sensitivity", Confusion::sensitivity as fn(&_, _) -> _),
                ("specificity", Confusion::specificity),
            ] {
                let classes = self.classes.iter().enumerate();
                measures.extend(classes.map(|(class, label)| {
                    (format!("{name}[{label}]"), measure(&confusion, class))
                }));
            }
        }
        let (elpd, error) = sum_of_cases(&scores.log_density, weights);
        measures.extend([("elpd".into(), elpd), ("elpd_se".into(), error)]);
        if !self.bayes_r_squared.is_empty() {
            let own = if scores.name == "loo" { f64::NAN } else { mean(&self.bayes_r_squared) };
            measures.push(("bayes_r_squared".into(), own));
        }
        match &self.classes[..] {
            [_, _] => measures.push(("auc".into(), self.auc(scores, 1))),
            classes => measures.extend(
                (classes.iter().enumerate())
                    .map(|(class, label)| (format!("auc[{label}]"), self.auc(scores, class))),
            ),
        }
        measures
    }

    /// The chance that a case of `class` is given a higher probability of it than another case is.
    fn auc(&self, scores: &Scores, class: usize) -> f64 {
        let is_own = Vec::from_iter(self.observed.iter().map(|&y| f64::from(y == class as f64)));
        let predicted = scores.expected.iter().skip(class).step_by(self.classes.len());
        concordance(&is_own, &self.censored, &Vec::from_iter(predicted.copied()), &self.weights)
    }

    /// A line for each `measure`, and a column for each of [`scores`](Self::scores). With `counts`,
    /// the confusion matrix follows as the lines `count[OBSERVED,PREDICTED]`.
    pub fn table(&self, counts: bool) -> Frame {
        let mut frame = Frame::new();
        for scores in &self.scores {
            let mut measures = self.measures(scores);
            let confusion = self.confusion(scores);
            for (i, observed) in self.classes.iter().enumerate().filter(|_| counts) {
                let cell = |(j, predicted)| {
                    (format!("count[{observed},{predicted}]"), confusion.count(i, j))
                };
                measures.extend(self.classes.iter().enumerate().map(cell));
            }
            let precision = |(name, value): &(String, f64)| match name.as_str() {
                "rmse" => value / 10.0,
                "elpd" | "elpd_se" => 1.0,
                _ if name.starts_with("count[") => 0.0,
                _ => 0.01,
            };
            if frame.rows() == 0 {
                frame = frame.text("measure", measures.iter().map(|(name, _)| name));
            }
            let digits = Digits::Uncertain(measures.iter().map(precision).collect());
            frame = frame.numbers(scores.name, measures.iter().map(|(_, value)| *value), digits);
        }
        frame
    }

    /// The [tables](Self::table) of `all` with their warnings. Several have a first column, `response`.
    pub fn joined(all: &[Self], counts: bool) -> Frame {
        let mut joined = Frame::new();
        for own in all {
            let table = own.table(counts);
            joined.append(if all.len() > 1 {
                table.under("response", &own.response)
            } else {
                table
            });
        }
        joined.warned(all.iter().flat_map(|own| own.warnings.clone()))
    }

    /// The confusion matrix of one of [`scores`](Self::scores): a line for each observed class and
    /// a column for each predicted one.
    pub fn confusion_table(&self, scores: &Scores) -> Frame {
        let confusion = self.confusion(scores);
        let with_class = |frame: Frame, (predicted, label): (usize, &String)| {
            let counts =
                (0..self.classes.len()).map(|observed| confusion.count(observed, predicted));
            match self.weights.iter().all(|weight| weight.fract() == 0.0) {
                true => frame.integers(label, counts.map(|count| count as i64)),
                false => frame.numbers(label, counts, Digits::Decimals(1)),
            }
        };
        self.classes
            .iter()
            .enumerate()
            .fold(Frame::new().text("observed \\ predicted", &self.classes), with_class)
    }
}
