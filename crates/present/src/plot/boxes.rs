//! Box plots of coefficients, a row for each term and a box for each class.

use std::collections::HashMap;

use mixwell_plot::Figure;
use mixwell_plot::kinds::{self, Facet, Table};
use mixwell_run::{Error, Fit, Result, Role, Variable};

use super::Request;
use super::choice::highest_first;
use super::run::{self, Run, pooled, spread};

const MOST_BOXES: usize = 180;

/// One run's coefficients: the column for each row and class.
struct Coefficients<'a> {
    fit: &'a Fit,
    /// None if the variables have one dimension.
    classes: &'a [String],
    /// What the rows are, such as `term`.
    dimension: &'a str,
    rows: Vec<(String, Vec<Option<usize>>)>,
}

/// A regression's coefficients; otherwise `b`, or else the variable most like a table of them.
fn likeliest(fit: &Fit) -> Result<&Variable> {
    if let Some([(_, first, _), ..]) = fit.with_roles(|role| role == Role::Coefficients).as_deref()
    {
        return Ok(first);
    }
    let arrays = fit.variables().iter().filter(|variable| !variable.dimensions.is_empty());
    let rank =
        |own: &&Variable| (own.name == "b", own.dimensions.len() == 2, own.parameter, own.size());
    arrays.max_by_key(rank).ok_or_else(|| {
        Error::invalid("the run has no vector of coefficients; name the variables, or use `forest`")
    })
}

impl<'a> Coefficients<'a> {
    fn new(fit: &'a Fit, patterns: &[String], centred: bool) -> Result<Self> {
        let mut columns = match patterns {
            [] => fit.select(&[&likeliest(fit)?.name])?,
            _ => fit.select(patterns)?,
        };
        columns.retain(|&column| column < fit.names().len());
        let layout: Vec<_> = fit.layout().collect();
        let owner = |column: usize| &layout[layout.partition_point(|(_, own)| own.end <= column)];
        let first = columns.first().map(|&column| owner(column).0);
        let first =
            first.ok_or_else(|| Error::invalid("the sampler's statistics have no classes"))?;
        let alone = columns.iter().all(|&column| owner(column).0.name == first.name);
        let classes = match &first.dimensions[..] {
            [.., last] if centred || first.dimensions.len() > 1 => &last.labels[..],
            _ => &[],
        };
        let (mut rows, mut places) = (Vec::new(), HashMap::new());
        let without_classes = |variable: &Variable| {
            let mut terms = variable.clone();
            let suits = classes.is_empty()
                || terms.dimensions.pop().is_some_and(|last| last.labels == classes);
            suits.then_some(terms)
        };
        let mut known = HashMap::new();
        for column in columns {
            let (variable, own) = owner(column);
            let Some(terms) = known.entry(own.start).or_insert_with(|| without_classes(variable))
            else {
                let (name, first) = (&variable.name, &first.name);
                return Err(Error::invalid(format!(
                    "`{name}` does not have the classes of `{first}`"
                )));
            };
            let (element, width) = (column - own.start, classes.len().max(1));
            let name = match &terms.dimensions[..] {
                [only] if alone => only.labels[element / width].clone(),
                _ => terms.element_name(element / width),
            };
            let place = *places.entry(name.clone()).or_insert_with(|| {
                rows.push((name, vec![None; width]));
                rows.len() - 1
            });
            rows[place].1[element % width] = Some(column);
        }
        let named = first.dimensions.first().filter(|_| alone && rows.len() > 1);
        Ok(Self { fit, classes, dimension: named.map_or("variable", |own| &own.name), rows })
    }

    fn table(&self, request: &Request) -> Table {
        let spreads = |columns: &[Option<usize>]| {
            columns
                .iter()
                .map(|column| Some(spread(pooled(self.fit, (*column)?), request.interval)))
                .collect()
        };
        self.rows.iter().map(|(name, columns)| (name.clone(), spreads(columns))).collect()
    }
}

/// Keeps the rows whose boxes are furthest from zero for their width, and says so.
fn abridge(table: &mut Table, most: usize) -> String {
    let count = table.len();
    if count <= most {
        return String::new();
    }
    let size = |(_, spreads): &(String, Vec<Option<mixwell_plot::Spread>>)| {
        let sizes =
            spreads.iter().flatten().map(|own| own.centre.abs() / (own.outer.1 - own.outer.0));
        sizes.fold(0.0, f64::max)
    };
    let mut kept = highest_first(&table.iter().map(size).collect::<Vec<_>>());
    kept[..most].sort_unstable();
    *table = kept[..most].iter().map(|&row| table[row].clone()).collect();
    format!("Shows the {most} of {count} rows that are most clearly not zero.")
}

/// The runs' tables as one, in which each run is a series.
fn side_by_side(tables: Vec<Table>) -> Table {
    let (count, mut joined, mut places) = (tables.len(), Table::new(), HashMap::new());
    for (run, table) in tables.into_iter().enumerate() {
        for (name, spreads) in table {
            let place = *places.entry(name.clone()).or_insert_with(|| {
                joined.push((name, vec![None; count]));
                joined.len() - 1
            });
            joined[place].1[run] = spreads[0];
        }
    }
    joined
}

pub(super) fn boxes(runs: &[Run], request: &Request) -> Result<Figure> {
    let centre = |run: &Run| run.fit().centred_by_class().ok().filter(|_| !request.contrasts);
    let centred: Option<Vec<Fit>> = runs.iter().map(centre).collect();
    let fits: Vec<&Fit> = match &centred {
        Some(fits) => fits.iter().collect(),
        None => runs.iter().map(Run::fit).collect(),
    };
    let read = |fit| Coefficients::new(fit, &request.variables, centred.is_some());
    let each = fits.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    let Coefficients { classes, dimension, .. } = each[0];
    if each.iter().any(|own| own.classes != classes) {
        return Err(Error::invalid("the runs' coefficients are for different classes"));
    }
    let tables = each.iter().map(|own| own.table(request));
    let (names, mut facets): (_, Vec<_>) = if classes.is_empty() {
        (
            run::names(runs),
            vec![Facet { title: String::new(), data: side_by_side(tables.collect()) }],
        )
    } else {
        let facet = |(run, data)| Facet { title: run::title("", run, runs), data };
        (classes.to_vec(), runs.iter().zip(tables).map(facet).collect())
    };
    if names.len() > super::MAX_SERIES {
        return Err(Error::invalid(format!(
            "{} classes are more than colours can tell apart; use `forest` with a pattern",
            names.len()
        )));
    }
    let most = MOST_BOXES / names.len();
    let notes: Vec<String> =
        facets.iter_mut().map(|facet| abridge(&mut facet.data, most)).collect();
    let figure = kinds::boxes(&names, ("coefficient", dimension), &facets)
        .with_note(&format!(
            "Boxes span the quartiles, and whiskers {} of the draws.",
            request.interval
        ))
        .with_note(&notes[0]);
    Ok(match (centred.is_some(), classes.is_empty()) {
        (true, _) => figure.with_note("Each row is centred to sum to zero over the classes."),
        (false, true) => figure.with_title("Coefficients"),
        (false, false) => figure,
    })
}
