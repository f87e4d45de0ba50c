//! The observations that an effect is drawn over.

use mixwell_analysis::prediction::Observations;
use mixwell_plot::{Point, scatter};
use mixwell_run::Result;

use super::grid::Sweep;
use crate::plot::Request;
use crate::plot::replicates::kaplan_meier;
use crate::plot::subject::Subject;

/// The height of the strip that a class's observations are spread over.
const STRIP: f64 = 0.04;
/// The depth below zero of the strips of three or more classes.
const STRIPS: f64 = 0.12;

/// Some rows of the data. There are none if they are not wanted, or are not on the effect's scale.
#[derive(Clone)]
pub(super) struct Data<'a> {
    subject: &'a Subject<'a>,
    found: Observations,
    classes: usize,
    rows: Vec<usize>,
    is_on_scale: bool,
}

impl<'a> Data<'a> {
    pub fn new(subject: &'a Subject<'a>, request: &Request) -> Result<Self> {
        let found = subject.observations()?;
        let is_shown =
            |&row: &usize| request.data && !found.values[row].is_nan() && found.weights[row] > 0.0;
        let rows = (0..found.values.len()).filter(is_shown).collect();
        let classes = subject.predictor().classes()?.map_or(0, |classes| classes.len());
        Ok(Self { subject, found, classes, rows, is_on_scale: request.is_of_response() })
    }

    /// The same rows, with responses that cannot be read against the effect.
    pub fn off_scale(self) -> Self {
        Self { is_on_scale: false, ..self }
    }

    /// Each row's place among a factor's values.
    fn levels(&self, sweep: &Sweep) -> Result<Vec<Option<usize>>> {
        let levels = self.subject.table().column(&sweep.axis.name)?.levels();
        let places = levels.positions_in(&sweep.axis.labels);
        let place = |&code: &u32| Some((*places.get(code as usize)?)? as usize);
        Ok(levels.codes().iter().map(place).collect())
    }

    /// The rows that have the given place along each factor.
    pub fn within<'s>(&self, chosen: impl Iterator<Item = (&'s Sweep, usize)>) -> Result<Self> {
        let mut some = self.clone();
        for (sweep, place) in chosen.filter(|(sweep, _)| sweep.is_factor) {
            let levels = self.levels(sweep)?;
            some.rows.retain(|&row| levels[row] == Some(place));
        }
        Ok(some)
    }

    /// The rows of each level of `by`, or all together unless that is a factor.
    fn split(&self, by: Option<&Sweep>) -> Result<Vec<Self>> {
        match by.filter(|by| by.is_factor) {
            Some(by) => {
                (0..by.axis.len()).map(|place| self.within([(by, place)].into_iter())).collect()
            }
            None => Ok(vec![self.clone()]),
        }
    }

    /// The rows that have an exact value, and that value. A bound would be read as one.
    fn exact(&self) -> impl Iterator<Item = (usize, f64)> {
        let rows =
            self.rows.iter().filter(|&&row| self.is_on_scale && self.found.censored[row] == 0);
        rows.map(|&row| (row, self.found.values[row] / self.found.trials[row]))
    }

    fn numbers(&self, column: &str) -> Result<Vec<f64>> {
        Ok(self.subject.table().column(column)?.numbers()?.to_vec())
    }

    /// Clouds along the column `x`.
    pub fn clouds(&self, x: &str, by: Option<&Sweep>, by_class: bool) -> Result<Vec<Vec<Point>>> {
        self.clouds_at(&self.numbers(x)?, by, by_class)
    }

    /// Numbers as they are, two classes near 0 and 1, and more in strips if each has a colour.
    pub fn clouds_at(
        &self,
        xs: &[f64],
        by: Option<&Sweep>,
        by_class: bool,
    ) -> Result<Vec<Vec<Point>>> {
        let jitter = |row| STRIP * (scatter(row) - 0.5);
        if self.classes > 2 {
            let mut strips = vec![Vec::new(); if by_class { self.classes } else { 0 }];
            for (row, class) in self.exact().filter(|_| by_class) {
                let depth = STRIPS * (class + 1.0) / self.classes as f64;
                strips[class as usize].push((xs[row], 0.5 * jitter(row) - depth));
            }
            return Ok(strips);
        }
        let point =
            |(row, y): (usize, f64)| (xs[row], if self.classes == 2 { y + jitter(row) } else { y });
        Ok(self.split(by)?.iter().map(|own| own.exact().map(point).collect()).collect())
    }

    /// Each number, with its place among a factor's values, for each level of `by`.
    pub fn by_level(&self, sweep: &Sweep, by: Option<&Sweep>) -> Result<Vec<Vec<(f64, usize)>>> {
        let levels = self.levels(sweep)?;
        let placed = |own: &Self| {
            let numbers = own.exact().filter(|_| self.classes == 0);
            numbers.filter_map(|(row, y)| Some((y, levels[row]?))).collect()
        };
        Ok(self.split(by)?.iter().map(placed).collect())
    }

    /// Where the rows are in two columns.
    pub fn places(&self, x: &str, y: &str) -> Result<Vec<Point>> {
        let (xs, ys) = (self.numbers(x)?, self.numbers(y)?);
        Ok(self.rows.iter().map(|&row| (xs[row], ys[row])).collect())
    }

    /// The share that survives in the data, unless some times are known only in other ways.
    pub fn steps(&self, by: Option<&Sweep>) -> Result<Vec<Vec<Point>>> {
        let Observations { values, censored, weights, .. } = &self.found;
        let case = |&row: &usize| (values[row], censored[row] != 0, weights[row]);
        let parts = if self.has_steps() { self.split(by)? } else { Vec::new() };
        Ok(parts.iter().map(|own| kaplan_meier(own.rows.iter().map(case).collect())).collect())
    }

    fn has_steps(&self) -> bool {
        self.found.censored.iter().all(|side| (0..=1).contains(side))
    }

    /// What a reader should know of the data that are drawn.
    pub fn note(&self, survival: bool) -> String {
        let about = match self.found.censored.iter().any(|&side| side != 0) {
            _ if self.rows.is_empty() || !self.is_on_scale => return String::new(),
            true if survival && self.has_steps() => {
                "Steps are Kaplan and Meier's, which allow for no other predictor. "
            }
            true if !survival => "Censored rows are not drawn. ",
            _ => "",
        };
        format!("{about}{}", self.subject.note().replace("Uses", "Draws")).trim_end().into()
    }
}
