//! The expected value of each fitted row, for a model whose rows depend on one another.

use mixwell_analysis::prediction::Series;
use mixwell_plot::kinds::{self, Band, Course, Effect, Facet};
use mixwell_plot::{Figure, spaced};
use mixwell_run::{Error, Result};

use super::data::Data;
use crate::plot::run::{self, Run, spread};
use crate::plot::subject::Subject;
use crate::plot::{MAX_SERIES, Request};

const DRAWS: usize = 400;
const MOST_POINTS: usize = 1_000;

/// Each row's value of `column`, or else its number.
fn places(subject: &Subject, column: Option<&str>) -> Result<Vec<f64>> {
    let table = subject.table();
    Ok(match column {
        Some(name) => table.column(name)?.numbers()?.to_vec(),
        None => (0..table.rows()).map(|row| table.row_number(row) as f64).collect(),
    })
}

/// The band of the mean, or of one class's probability.
fn band(subject: &Subject, class: Option<usize>, xs: &[f64], request: &Request) -> Result<Band> {
    let predictor = subject.predictor().draws(Some(DRAWS));
    let target = predictor.target()?;
    let series = [class.map_or(Series::Mean(target), |class| Series::Probability(target, class))];
    let trials = subject.observations()?.trials;
    let mut band: Band = predictor.each_block(1, |block, scratch| {
        let mut values = block.evaluate(&series, scratch);
        let point = |(own, row): (usize, usize)| {
            let found = spread(
                values.get(0, own).iter().map(|it| it / trials[row]).collect(),
                request.interval,
            );
            (xs[row], found.centre, found.outer)
        };
        Ok(block
            .rows
            .clone()
            .enumerate()
            .filter(|&(own, _)| block.can_predict(own))
            .map(point)
            .collect())
    })?;
    band.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(spaced(band.len(), MOST_POINTS).map(|row| band[row]).collect())
}

pub(super) fn fitted(runs: &[Run], subjects: &[Subject], request: &Request) -> Result<Figure> {
    let first = &subjects[0];
    if !request.is_of_response() || !request.at.is_empty() || request.groups.is_some() {
        return Err(Error::invalid(
            "this model has no predictor that can be varied in each row apart, so only its fitted values are drawn",
        ));
    }
    let classes = first.predictor().classes()?.unwrap_or_default();
    if classes.len() > MAX_SERIES {
        return Err(Error::invalid(format!(
            "{} classes are more than colours can tell apart",
            classes.len()
        )));
    }
    let (data, mut facets) = (Data::new(first, request)?, Vec::new());
    let named = request.variables.iter().map(|name| Some(name.as_str()));
    for column in named.chain(request.variables.is_empty().then_some(None)) {
        let of = |subject, class| band(subject, class, &places(subject, column)?, request);
        let observed = data.clouds_at(&places(first, column)?, None, true)?;
        let mut add = |title, response, names, bands: Result<Vec<Band>>| {
            let course = Course::Curves { bands: bands?, observed: observed.clone() };
            let predictor = column.unwrap_or("row").into();
            facets.push(Facet {
                title,
                data: Effect { predictor, ticks: Vec::new(), response, names, course },
            });
            Ok::<_, Error>(())
        };
        if classes.len() > 2 {
            for (run, subject) in runs.iter().zip(subjects) {
                let bands = (0..classes.len()).map(|class| of(subject, Some(class))).collect();
                add(
                    run::title("", run, runs),
                    format!("P({})", first.name),
                    classes.clone(),
                    bands,
                )?;
            }
        } else {
            let response =
                classes.last().map_or(first.name.clone(), |it| format!("P({} = {it})", first.name));
            let bands =
                subjects.iter().map(|subject| of(subject, classes.last().map(|_| 1))).collect();
            add(String::new(), response, run::names(runs), bands)?;
        }
    }
    let note = format!(
        "The expected value of each row as it was fitted, with its {} interval.",
        request.interval
    );
    Ok(kinds::effect(&facets)
        .with_title("Fitted values")
        .with_note(&note)
        .with_note(&data.note(false)))
}
