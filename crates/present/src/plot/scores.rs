//! Pictures of how well runs predict: confusion matrices, calibration and comparisons.

use mixwell_analysis::prediction::{self, Evaluation, Refit, Scores};
use mixwell_plot::Figure;
use mixwell_plot::kinds::{self, Band, Facet, Score};
use mixwell_run::{Error, Interval, Result};
use mixwell_stats::{mean_of_cases, normal_quantile};

use super::run::{self, Run};
use super::subject::Subject;
use super::{MAX_SERIES, Request};

const MOST_CLASSES: usize = 50;
/// Predicted probabilities are grouped into at most this many bins, of at least this many cases.
const BINS: usize = 10;
const FEWEST_CASES: f64 = 15.0;
const QUANTILES: usize = 20;

pub(super) fn manner(scores: &Scores) -> &'static str {
    match scores.name {
        "loo" => "leave-one-out",
        "prior" => "from the prior",
        _ => "in sample",
    }
}

pub(super) fn confusion(runs: &[Run], request: &Request) -> Result<Figure> {
    let (mut facets, mut note) = (Vec::new(), String::new());
    for run in runs {
        let subject = Subject::new(run, request, usize::MAX)?;
        let Some(classes) = subject.predictor().classes()?.filter(|own| own.len() <= MOST_CLASSES)
        else {
            return Err(Error::invalid(format!(
                "a confusion matrix needs a response of 2 to {MOST_CLASSES} classes, which `{}` \
                 is not; try `ppc` or `calibration`",
                subject.name
            )));
        };
        let evaluation = subject.predictor().evaluate()?;
        for scores in &evaluation.scores {
            let (matrix, places) = (evaluation.confusion(scores), 0..classes.len());
            let row = |observed| {
                places
                    .clone()
                    .map(|other| (matrix.count(observed, other) * 10.0).round() / 10.0)
                    .collect()
            };
            let data = kinds::Confusion {
                classes: classes.clone(),
                counts: places.clone().map(row).collect(),
            };
            let subject = format!("{}, accuracy {:.2}", manner(scores), matrix.accuracy());
            facets.push(Facet { title: run::title(&subject, run, runs), data });
        }
        note = subject.note();
    }
    Ok(kinds::confusion(&facets).with_note(&note))
}

/// A share of `count` cases, with Wilson's interval.
fn with_interval(
    predicted: f64,
    share: f64,
    count: f64,
    interval: Interval,
) -> (f64, f64, (f64, f64)) {
    let weight = normal_quantile(interval.ends()[1]).powi(2) / count;
    let centre = (share + weight / 2.0) / (1.0 + weight);
    let reach = (weight * share * (1.0 - share) + weight * weight / 4.0).sqrt() / (1.0 + weight);
    (predicted, share, (centre - reach, centre + reach))
}

/// How often something happened against its predicted probability, in bins of equal size.
fn reliability(mut rows: Vec<(f64, bool, f64)>, interval: Interval) -> Band {
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let cases: f64 = rows.iter().map(|row| row.2).sum();
    let size = cases / (cases / FEWEST_CASES).floor().clamp(1.0, BINS as f64);
    let (mut rest, mut band) = (&rows[..], Band::new());
    while !rest.is_empty() {
        let mut so_far = 0.0;
        let full = rest.iter().find(|row| {
            so_far += row.2;
            so_far >= size
        });
        // Equal predictions stay together, or a file that is sorted by outcome would split them.
        let limit = full.unwrap_or(&rest[rest.len() - 1]).0;
        let bin;
        (bin, rest) = rest.split_at(rest.partition_point(|row| row.0.total_cmp(&limit).is_le()));
        let weights: Vec<f64> = bin.iter().map(|row| row.2).collect();
        let predicted = mean_of_cases(bin.iter().map(|row| row.0), &weights);
        let share = mean_of_cases(bin.iter().map(|row| row.1.into()), &weights);
        band.push(with_interval(predicted, share, weights.iter().sum(), interval));
    }
    band
}

/// The names of the classes that are drawn, and a band for each. Of two, the second says it all.
fn by_class(
    evaluation: &Evaluation,
    scores: &Scores,
    interval: Interval,
) -> (Vec<String>, Vec<Band>) {
    let classes = &evaluation.classes;
    let rows = |class: usize| {
        let rows = scores.expected.chunks_exact(classes.len()).zip(&evaluation.observed);
        rows.zip(&evaluation.weights).map(move |((predicted, &observed), &weight)| {
            (predicted[class], observed == class as f64, weight)
        })
    };
    if classes.len() > MAX_SERIES {
        let pooled = reliability((0..classes.len()).flat_map(rows).collect(), interval);
        return (vec!["all classes".into()], vec![pooled]);
    }
    let drawn = usize::from(classes.len() == 2)..classes.len();
    drawn
        .map(|class| (classes[class].clone(), reliability(rows(class).collect(), interval)))
        .unzip()
}

/// The share of rows below each predicted quantile. A row is spread evenly over the ranks that it
/// could have, as Czado, Gneiting and Held (2009) do for counts.
fn quantile_shares(ranks: &[[f64; 2]], weights: &[f64], interval: Interval) -> Band {
    let point = |step: usize| {
        let level = step as f64 / QUANTILES as f64;
        let below = |&[low, high]: &[f64; 2]| match level {
            _ if level >= high => 1.0,
            _ if level <= low => 0.0,
            _ => (level - low) / (high - low),
        };
        with_interval(
            level,
            mean_of_cases(ranks.iter().map(below), weights),
            weights.iter().sum(),
            interval,
        )
    };
    (1..QUANTILES).map(point).collect()
}

/// The ranks that each row could have: a censored one could have any beyond its bound.
pub(super) fn possible_ranks(evaluation: &Evaluation, scores: &Scores) -> Vec<[f64; 2]> {
    let widen = |(&[low, high], &side): (&[f64; 2], &i8)| {
        [if side < 0 { 0.0 } else { low }, if side == 1 { 1.0 } else { high }]
    };
    scores.rank.iter().zip(&evaluation.censored).map(widen).collect()
}

pub(super) fn calibration(runs: &[Run], request: &Request) -> Result<Figure> {
    let (mut facets, mut classes, mut notes) = (Vec::new(), Vec::new(), String::new());
    for run in runs {
        let subject = Subject::new(run, request, usize::MAX)?;
        let evaluation = subject.predictor().evaluate()?;
        let scores = &evaluation.scores[evaluation.scores.len() - 1];
        let (own, data) = if evaluation.classes.is_empty() {
            (
                Vec::new(),
                vec![quantile_shares(
                    &possible_ranks(&evaluation, scores),
                    &evaluation.weights,
                    request.interval,
                )],
            )
        } else {
            by_class(&evaluation, scores, request.interval)
        };
        if !facets.is_empty() && own != classes {
            return Err(Error::invalid("the runs predict different classes, so draw them apart"));
        }
        let subject_note = subject.note();
        notes = format!("Predictions of {} are {}. {subject_note}", subject.name, manner(scores));
        facets.push(Facet { title: run::title("", run, runs), data });
        classes = own;
    }
    let predicted = match &classes[..] {
        [] => "predicted quantile".into(),
        [only] => format!("predicted probability of {only}"),
        _ => "predicted probability".into(),
    };
    let labels =
        (&*predicted, if classes.is_empty() { "share of rows below it" } else { "observed share" });
    let figure = if classes.len() > 1 {
        kinds::calibration(&classes, labels, &facets)
    } else {
        let data = facets.into_iter().flat_map(|facet| facet.data).collect();
        kinds::calibration(&run::names(runs), labels, &[Facet { title: String::new(), data }])
    };
    Ok(figure
        .with_note(&format!("Whiskers are {} intervals.", request.interval))
        .with_note(notes.trim_end()))
}

pub(super) fn comparison(runs: &[Run]) -> Result<Figure> {
    let named: Vec<_> = runs.iter().map(|run| (run.name, run.fit())).collect();
    let comparison = prediction::compare(&named, Refit::default())?;
    let score = |(name, loo): &(String, prediction::Loo)| {
        let (elpd, se) = loo.total();
        Score { name: name.clone(), elpd, se, difference_se: comparison.difference(loo).1 }
    };
    let scores: Vec<Score> = comparison.runs().iter().map(score).collect();
    Ok(kinds::comparison(&scores).with_note(&comparison.remarks().join(" ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        // scipy.stats.binomtest(3, 20).proportion_ci(0.9, "wilson")
        let (_, _, (low, high)) = with_interval(0.5, 0.15, 20.0, Interval::default());
        assert!(
            (low - 0.061582410477368316).abs() < 1e-12 && (high - 0.3218280756753068).abs() < 1e-12
        );
    }

    #[test]
    fn equal_predictions_share_a_bin() {
        let band =
            reliability((0..100).map(|row| (0.25, row < 25, 1.0)).collect(), Interval::default());
        assert_eq!(band.len(), 1);
        assert!((band[0].1 - 0.25).abs() < 1e-14);
    }

    #[test]
    fn a_fair_coin_is_calibrated_at_every_quantile() {
        for (level, share, _) in
            quantile_shares(&[[0.0, 0.5], [0.5, 1.0]], &[1.0; 2], Interval::default())
        {
            assert!((level - share).abs() < 1e-15);
        }
    }
}
