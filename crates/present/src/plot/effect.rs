//! What a run expects as one predictor varies.
//!
//! The predictor is set to each value in turn in the rows of the data, and the rows' expected
//! values are averaged. That needs no choice of a typical row, and suits any model by row.

use mixwell_analysis::prediction::Series;
use mixwell_plot::kinds::{self, Band, Course, Effect, Facet};
use mixwell_plot::{Figure, Point, Spread, scatter, spaced};
use mixwell_run::{Error, Result};

use super::predictors::{self, Sweep};
use super::run::{self, Run, spread};
use super::subject::Subject;
use super::{MAX_SERIES, Request};

const DRAWS: usize = 400;
/// Rows that are shown as data, and rows that are averaged over.
const ROWS: usize = 5_000;
const AVERAGED: usize = 500;
/// The most cells in the table of rows to try, which a very wide model would otherwise exceed.
const MOST_CELLS: usize = 4_000_000;
const MOST_PREDICTORS: usize = 24;
/// The height of the strip that a class's observations are spread over.
const STRIP: f64 = 0.04;
/// The depth below zero of the strips of three or more classes.
const STRIPS: f64 = 0.12;

const BAND: &str = "The expected value, with its 90% interval.";
const AVERAGING: &str = "One predictor is varied while the others keep each row's own values, and \
                         the rows are averaged; among the points, the others vary with it.";

/// One run's predictions: for each value of the predictor, a spread for each curve.
type Spreads = Vec<Vec<Option<Spread>>>;

/// The classes whose probabilities are drawn; of two, the second says it all.
fn drawn_classes(subject: &Subject) -> Result<Vec<(usize, String)>> {
    let classes = subject.predictor().classes()?.unwrap_or_default();
    if classes.len() > MAX_SERIES {
        let count = classes.len();
        return Err(Error::invalid(format!(
            "{count} classes are more than colours can tell apart"
        )));
    }
    let skipped = usize::from(classes.len() == 2);
    Ok(classes.into_iter().enumerate().skip(skipped).collect())
}

/// The spread of the mean of each `group` of consecutive rows of `table`, or of the rows in use.
fn averages(
    subject: &Subject,
    table: Option<&mixwell_data::Table>,
    group: usize,
) -> Result<Spreads> {
    let predictor = table.map_or(subject.predictor(), |own| subject.predictor_of(own));
    let predictor = predictor.draws(Some(DRAWS));
    let (target, draws) = (predictor.target()?, predictor.draw_count());
    let classes = drawn_classes(subject)?;
    let mut series: Vec<_> =
        classes.iter().map(|&(class, _)| Series::Probability(target, class)).collect();
    series.extend(classes.is_empty().then_some(Series::Mean(target)));
    let sums = predictor.each_block(series.len(), |block, scratch| {
        let (mut values, mut sums) = (block.evaluate(&series, scratch), Vec::new());
        for (own, row) in block.rows.clone().enumerate() {
            if own == 0 || row % group == 0 {
                sums.push((row / group, vec![0.0; series.len() * draws]));
            }
            let last = sums.len() - 1;
            for (place, sum) in sums[last].1.chunks_exact_mut(draws).enumerate() {
                sum.iter_mut().zip(values.get(place, own)).for_each(|(sum, value)| *sum += *value);
            }
        }
        Ok(sums)
    })?;
    let of_group = |parts: &[(usize, Vec<f64>)]| {
        let mean = |at: usize| parts.iter().map(|(_, sums)| sums[at]).sum::<f64>() / group as f64;
        let curve =
            |place: usize| Some(spread((place * draws..(place + 1) * draws).map(mean).collect()));
        (0..series.len()).map(curve).collect()
    };
    Ok(sums.chunk_by(|a, b| a.0 == b.0).map(of_group).collect())
}

/// The average prediction at each value of the sweep. A run without that predictor gives a level one.
fn sweep_through(subject: &Subject, sweep: &Sweep) -> Result<Spreads> {
    let (known, steps) = (subject.predictors()?, sweep.values.len());
    let others = known.iter().filter(|name| *name != sweep.values.name()).count();
    let most = if others == 0 { 1 } else { (MOST_CELLS / (steps * others)).clamp(20, AVERAGED) };
    let rows: Vec<usize> = spaced(subject.table().rows(), most).collect();
    let which: Vec<usize> = (0..steps * rows.len()).map(|row| row / rows.len()).collect();
    let values = mixwell_data::Table::from_columns(vec![sweep.values.clone()])?.take_rows(&which);
    let table = match others {
        0 => values,
        _ => subject
            .table()
            .select(&known)?
            .take_rows(&rows.repeat(steps))
            .with_column(values.columns()[0].clone())?,
    };
    averages(subject, Some(&table), rows.len())
}

fn bands(xs: &[f64], spreads: &Spreads) -> Vec<Band> {
    let band = |curve: usize| {
        let points = xs.iter().zip(spreads).filter_map(|(&x, row)| Some((x, row[curve]?)));
        points.map(|(x, spread)| (x, spread.centre, spread.outer)).collect()
    };
    (0..spreads.first().map_or(0, Vec::len)).map(band).collect()
}

/// The observations as clouds: numbers as they are, two classes near 0 and 1, and more in strips.
/// Censored rows are left out, since a bound would be read as a value.
fn clouds(subject: &Subject, xs: &[f64]) -> Result<Vec<Vec<Point>>> {
    let curves = drawn_classes(subject)?.len();
    let mut clouds = vec![Vec::new(); curves.max(1)];
    let found = subject.observations()?;
    for (row, (&x, (y, censoring))) in
        xs.iter().zip(found.values.into_iter().zip(found.censored)).enumerate()
    {
        let jitter = STRIP * (scatter(row) - 0.5);
        match curves {
            _ if y.is_nan() || censoring != 0 => {}
            0 => clouds[0].push((x, y)),
            1 => clouds[0].push((x, y + jitter)),
            _ => clouds[y as usize].push((x, 0.5 * jitter - STRIPS * (y + 1.0) / curves as f64)),
        }
    }
    Ok(clouds)
}

/// The effect of one predictor in `subjects`, which are overlaid on the data of `shown`.
fn along(subjects: &[Subject], shown: &Subject, sweep: &Sweep) -> Result<Course> {
    let mut spreads: Spreads = vec![Vec::new(); sweep.values.len()];
    for subject in subjects {
        spreads
            .iter_mut()
            .zip(sweep_through(subject, sweep)?)
            .for_each(|(all, own)| all.extend(own));
    }
    let Some(levels) = &sweep.levels else {
        let observed = clouds(shown, &sweep.column.numbers()?)?;
        return Ok(Course::Curves { bands: bands(&sweep.values.numbers()?, &spreads), observed });
    };
    let codes: Vec<f64> = levels.codes().iter().map(|&code| code.into()).collect();
    let numeric = shown.predictor().classes()?.is_none();
    let points = if numeric { clouds(shown, &codes)?.concat() } else { Vec::new() };
    let observed = points.into_iter().map(|(level, y)| (y, level as usize)).collect();
    Ok(Course::Levels { table: levels.labels().iter().cloned().zip(spreads).collect(), observed })
}

/// The expected value of each fitted row, in a model whose rows depend on one another.
fn fitted(subjects: &[Subject], predictor: Option<&str>) -> Result<Course> {
    let mut all = Vec::new();
    let place = |subject: &Subject| match predictor {
        Some(name) => Ok::<_, Error>(subject.table().column(name)?.numbers()?.to_vec()),
        None => Ok((0..subject.table().rows())
            .map(|row| subject.table().row_number(row) as f64)
            .collect()),
    };
    for subject in subjects {
        for mut band in bands(&place(subject)?, &averages(subject, None, 1)?) {
            band.drain(..subject.line.first_row.min(band.len()));
            band.sort_by(|a, b| a.0.total_cmp(&b.0));
            all.push(spaced(band.len(), 1_000).map(|row| band[row]).collect());
        }
    }
    Ok(Course::Curves { bands: all, observed: clouds(&subjects[0], &place(&subjects[0])?)? })
}

pub(super) fn effect(runs: &[Run], request: &Request) -> Result<Figure> {
    if request.variables.len() > MOST_PREDICTORS {
        return Err(Error::invalid(format!(
            "a picture shows at most {MOST_PREDICTORS} predictors"
        )));
    }
    let subjects =
        runs.iter().map(|run| Subject::new(run, request, ROWS)).collect::<Result<Vec<_>>>()?;
    let (first, classes) = (&subjects[0], drawn_classes(&subjects[0])?);
    for subject in &subjects {
        if subject.name != first.name || drawn_classes(subject)? != classes {
            return Err(Error::invalid("the runs predict different things, so draw them apart"));
        }
    }
    let response = match &classes[..] {
        [] => first.name.clone(),
        [(_, class)] => format!("P({} = {class})", first.name),
        _ => format!("P({})", first.name),
    };
    // Colours tell classes apart if there are several, and then each run needs its own panel.
    let (names, overlaid) = match classes.len() {
        0 | 1 => (run::names(runs), runs.len()),
        _ => (classes.into_iter().map(|(_, class)| class).collect(), 1),
    };
    let mut facets = Vec::new();
    let mut add = |predictor: &str, course: &dyn Fn(&[Subject]) -> Result<Course>| {
        for (run, subjects) in runs.iter().zip(subjects.chunks(overlaid)) {
            let title = if overlaid == 1 { run::title("", run, runs) } else { String::new() };
            let (predictor, response) = (predictor.to_owned(), response.clone());
            facets.push(Facet {
                title,
                data: Effect { predictor, response, course: course(subjects)? },
            });
        }
        Ok::<_, Error>(())
    };
    let mut notes = Vec::new();
    let sweeps = subjects.iter().all(Subject::has_separate_rows) && !first.predictors()?.is_empty();
    if sweeps {
        let (chosen, left_out) = predictors::choose(first, &request.variables)?;
        notes.extend([BAND.into(), left_out]);
        notes.extend((first.predictors()?.len() > 1).then(|| AVERAGING.into()));
        for name in &chosen {
            let sweep = Sweep::new(first, name)?;
            add(name, &|subjects| along(subjects, first, &sweep))?;
            notes.push(sweep.note());
        }
    } else {
        notes
            .push("The expected value of each row as it was fitted, with its 90% interval.".into());
        let named = request.variables.iter().map(|name| Some(name.as_str()));
        for name in named.chain(request.variables.is_empty().then_some(None)) {
            add(name.unwrap_or("row"), &|subjects| fitted(subjects, name))?;
        }
    }
    if first.observations()?.censored.iter().any(|&side| side != 0) {
        notes.push("Censored rows are not drawn.".into());
    }
    notes.push(first.note());
    let figure =
        kinds::effect(&names, &facets).with_title(if sweeps { "Effects" } else { "Fitted values" });
    Ok(notes.iter().fold(figure, |figure, note| figure.with_note(note)))
}
