//! A model's observed lines in any table, with the parameters of a draw as inputs.

mod bind;
mod forecast;
mod gaps;
mod growth;
mod sequel;

use std::collections::BTreeSet;
use std::ops::Range;

use mixwell_data::{Column, Table};
use mixwell_graph::{Expr, Graph};
use rand::Rng;

use crate::Model;
use crate::error::Result;
use crate::lower::{CHECKED, Extension, Frame, Law, Lowerer, Outcome, Source};
use crate::prior::Filler;
use crate::program::{
    Field, Form, Observation, Op, Program, Standing, Term, TermId, Univariate, offsets,
};
use bind::Bound;
use forecast::{Feedback, Forecast};
use gaps::Gaps;

/// The rows of a table, read with the levels, means and bases that the model froze.
pub struct Cases<'m> {
    model: &'m Model,
    new: Option<Extension>,
    fresh: Option<Fresh>,
    forecast: Option<Forecast>,
    standing: Standing,
    predictable: Usable,
    /// For each observed line.
    scorable: Vec<Usable>,
    new_levels: Vec<(String, Vec<String>)>,
}

/// The elements that unseen levels and new rows add to the parameters.
struct Fresh {
    filler: Filler,
    /// Where each parameter of a draw goes among the inputs.
    places: Vec<u32>,
    len: usize,
}

/// The rows in which some terms have values.
struct Usable {
    first: usize,
    gaps: Gaps,
}

impl Usable {
    fn new(program: &Program, terms: &[TermId], new: Option<&Bound>, drawn: &[Outcome]) -> Self {
        let first = terms.iter().map(|&term| program.term(term).lead_in).max().unwrap_or(0);
        Self { first, gaps: new.and_then(|new| gaps::of_terms(program, terms, new, drawn)) }
    }

    fn has(&self, row: usize) -> bool {
        row >= self.first && self.gaps.as_ref().is_none_or(|gaps| !gaps[row])
    }
}

/// One observed line in some rows.
#[derive(Clone)]
pub struct Prediction<'g> {
    /// The law of the outcome itself, without censoring or weights.
    pub law: Law<'g>,
    /// What was observed. Classes are coded from 0.
    pub value: Expr<'g>,
    /// As the line is written: one for each row, or one in all if it is not by row.
    pub log_likelihood: Expr<'g>,
    /// How far the value is inside the nearest end of its support that depends on parameters.
    pub clearance: Expr<'g>,
    /// 1 where the outcome is at least the value, -1 where it is at most that, 2 where it is above
    /// the value and at most `upto`, and otherwise 0.
    pub censored: Option<Expr<'g>>,
    /// The upper ends of the intervals. It means nothing in other rows.
    pub upto: Option<Expr<'g>>,
    /// How many times each row counts.
    pub weight: Option<Expr<'g>>,
    /// The number of trials, if the value counts successes.
    pub trials: Option<Expr<'g>>,
}

impl Model {
    /// Whether the model takes the values of `column` as levels, in a grouping or in a design.
    pub fn is_factor(&self, column: &str) -> bool {
        self.program().fields.iter().any(|field| field.factors().contains(&column))
    }

    /// The fitted rows, or those of a new table. That needs only the columns that predict. If its
    /// rows come after the end of a fitted series, they go on from there.
    pub fn cases(&self, new: Option<&Table>) -> Result<Cases<'_>> {
        let standing = match self.table().zip(new).filter(|_| self.is_series()) {
            Some((fitted, new)) => sequel::standing(self.program(), fitted, new),
            None => Standing::Apart,
        };
        self.bound(new, &[], standing)
    }

    /// As [`cases`](Self::cases), for the rows of [`table`](Self::table) or of
    /// [`source_table`](Self::source_table), perhaps with other observed values. Each fitted row keeps
    /// the parameters that are its own, and its place in any series.
    pub fn cases_again(&self, table: &Table) -> Result<Cases<'_>> {
        let fitted: Vec<usize> = (0..self.program().rows.len).collect();
        let places = self.kept_rows().filter(|_| table.rows() > fitted.len()).unwrap_or(&fitted);
        assert!(places.iter().all(|&row| row < table.rows()), "these are not the fitted rows");
        self.bound(Some(table), places, Standing::Apart)
    }

    /// Whether any observed line gives its rows weights.
    pub fn has_weights(&self) -> bool {
        fn is_weighted(law: &Univariate) -> bool {
            match law {
                Univariate::Censored(inner, _) => is_weighted(inner),
                _ => matches!(law, Univariate::Weighted(..)),
            }
        }
        let mut lines = self.program().observations.iter();
        lines.any(|line| matches!(&line.law.form, Form::Each(law) if is_weighted(law)))
    }

    /// Whether a row's prediction depends on the rows that come with it.
    pub fn is_series(&self) -> bool {
        self.program().terms.iter().any(Term::is_serial)
    }

    /// The columns that predict, and that a new table may lack all the same. They are then blank.
    pub fn optional_predictors(&self) -> Vec<&str> {
        let program = self.program();
        let fields =
            program.fields_read(program.predictors()).into_iter().map(|it| &program.fields[it.0]);
        let mut names: Vec<&str> =
            fields.filter(|it| it.allows_blanks()).flat_map(Field::columns).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// A new table's fields, and what draws the responses that it leaves to be forecast.
    fn read(
        &self,
        table: &Table,
        fitted: &[usize],
        follows: bool,
    ) -> Result<(Bound, Option<Forecast>)> {
        let (program, mut table) = (self.program(), table.clone());
        let mut feedback =
            if fitted.is_empty() { Feedback::needed(program, follows) } else { Vec::new() };
        let responses = program.columns_needed(feedback.iter().map(|it| it.line.value));
        for name in responses.iter().filter(|_| follows) {
            if table.get(name).is_none() {
                table =
                    table.with_column(Column::from_numbers(*name, vec![f64::NAN; table.rows()]))?;
            }
        }
        if !responses
            .iter()
            .filter_map(|name| table.get(name))
            .any(|it| it.first_missing().is_some())
        {
            feedback.clear();
        }
        let further = feedback.iter().flat_map(|it| it.line.law.terms().chain([it.line.value]));
        let mut bound = bind::bind(program, &table, fitted, &Vec::from_iter(further))?;
        if let Some(earlier) = self.table().filter(|_| follows) {
            bound.prepend(program, earlier, &table)?;
        }
        let forecast = Forecast::new(program, &feedback, &bound)?;
        Ok((bound, forecast))
    }

    fn bound(
        &self,
        new: Option<&Table>,
        fitted: &[usize],
        standing: Standing,
    ) -> Result<Cases<'_>> {
        let program = self.program();
        let read =
            new.map(|table| self.read(table, fitted, standing == Standing::After)).transpose();
        let (bound, forecast) = read.map_err(|error| error.shown_in(self.text()))?.unzip();
        let forecast = forecast.flatten();
        let latent = bound.iter().flat_map(|bound| &bound.latent).copied();
        let predictors: Vec<_> = program.predictors().chain(latent.clone()).collect();
        let scorable = |line: &Observation| {
            let all = Vec::from_iter(line.law.terms().chain([line.value]).chain(latent.clone()));
            let usable = Usable::new(program, &all, bound.as_ref(), &[]);
            if new.is_some() { usable } else { Usable { gaps: line.skipped.clone(), ..usable } }
        };
        let scorable = program.observations.iter().map(scorable).collect();
        let drawn = forecast.as_ref().map_or(&[][..], |it| &it.outcomes);
        let predictable = Usable::new(program, &predictors, bound.as_ref(), drawn);
        let (new, new_levels) = bound.map(|bound| (bound.extension, bound.new_levels)).unzip();
        let (fresh, new_levels) =
            (Fresh::new(program, new.as_ref()), new_levels.unwrap_or_default());
        Ok(Cases { model: self, new, fresh, forecast, standing, predictable, scorable, new_levels })
    }
}

impl Fresh {
    fn new(program: &Program, new: Option<&Extension>) -> Option<Self> {
        let fitted: Vec<usize> = program.dims.iter().map(|dim| dim.len).collect();
        let lens = new.map_or(&fitted, |new| &new.lens);
        if *lens == fitted && program.redrawn.is_empty() {
            return None;
        }
        let (mut places, mut len, mut redrawn) = (Vec::new(), 0, Vec::new());
        for (index, parameter) in program.parameters.iter().enumerate() {
            let (mut steps, mut stride) = (Vec::new(), 1);
            for &dim in parameter.dims.iter().rev() {
                steps.insert(
                    0,
                    (0..program.dim(dim).len as u32).map(|place| place * stride).collect(),
                );
                stride *= lens[dim.0] as u32;
            }
            places.extend(offsets(&steps).into_iter().map(|place| len as u32 + place));
            redrawn.extend(program.redrawn.contains(&index).then_some(len..len + stride as usize));
            len += stride as usize;
        }
        let mut known = vec![false; len];
        places.iter().for_each(|&place| known[place as usize] = true);
        redrawn.into_iter().for_each(|places| known[places].fill(false));
        Some(Self { filler: Filler::new(program, new, &known), places, len })
    }
}

impl<'m> Cases<'m> {
    /// The same new rows with other observed values. They go on from the fitted series if these do.
    pub fn with_values(&self, table: &Table) -> Result<Cases<'m>> {
        self.model.bound(Some(table), &[], self.standing)
    }

    /// Whether these rows share a latent series with fitted ones, and yet draw it from its start.
    pub fn starts_afresh(&self) -> bool {
        self.standing == Standing::Among && sequel::has_latent_series(self.model.program())
    }

    /// How many fitted rows these go on from.
    fn before(&self) -> usize {
        self.new.as_ref().map_or(0, |new| new.before)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.new.as_ref().map_or(&self.model.program().rows, |new| &new.rows).len - self.before()
    }

    /// The columns that a prediction reads.
    pub fn predictors(&self) -> Vec<&str> {
        self.model.predictors()
    }

    /// Each grouping in which these rows have levels that were not fitted, and those levels.
    pub fn new_levels(&self) -> &[(String, Vec<String>)] {
        &self.new_levels
    }

    /// Whether a row has every predictor. One that does not is lowered with stand-ins.
    pub fn can_predict(&self, row: usize) -> bool {
        self.predictable.has(self.before() + row)
    }

    /// Whether a row has all that the likelihood of an observed line needs.
    pub fn can_score(&self, line: usize, row: usize) -> bool {
        self.scorable[line].has(self.before() + row)
    }

    /// The number of inputs: the parameters, with any elements that this table adds to them, and
    /// then any responses that are forecast.
    pub fn input_len(&self) -> usize {
        self.fresh.as_ref().map_or(self.model.parameter_len(), |fresh| fresh.len)
            + self.forecast.as_ref().map_or(0, Forecast::input_len)
    }

    /// The places in a draw of the parameters that these rows depend on: all, if any input is fresh.
    pub fn parameters_read(&self) -> Vec<usize> {
        if self.fresh.is_some() || self.forecast.is_some() {
            return (0..self.model.parameter_len()).collect();
        }
        let program = self.model.program();
        let roots = program.observations.iter().flat_map(|it| it.law.terms().chain([it.value]));
        let parameter =
            |id| if let Op::Parameter(index) = program.term(id).op { Some(index) } else { None };
        let read =
            BTreeSet::from_iter(program.reach(roots, |_| true).into_iter().filter_map(parameter));
        read.into_iter().flat_map(|index| self.model.variables()[index].range()).collect()
    }

    /// Sets `inputs` for one draw. An unseen level gets a fresh effect from its prior.
    pub fn fill_inputs(&self, draw: &[f64], rng: &mut impl Rng, inputs: &mut Vec<f64>) {
        inputs.clear();
        if let Some(fresh) = &self.fresh {
            inputs.resize(fresh.len, 0.0);
            fresh.places.iter().zip(draw).for_each(|(&at, &value)| inputs[at as usize] = value);
            fresh.filler.fill(inputs, rng);
        } else {
            inputs.extend(&draw[..self.model.parameter_len()]);
        }
        self.forecast.iter().for_each(|forecast| forecast.fill(inputs, rng));
    }

    /// Adds each observed line for some rows to `graph`, whose next inputs become this table's.
    pub fn lower<'g>(&self, graph: &'g Graph, rows: Range<usize>) -> Vec<Prediction<'g>> {
        let program = self.model.program();
        let mut lowerer = Lowerer::of_draws(graph, program, self.new.as_ref());
        let source = if self.new.is_some() { Source::New } else { Source::Fitted };
        let frame = Frame { source, start: (self.before() + rows.start) as isize, len: rows.len() };
        let drawn = self.forecast.as_ref().map_or(&[][..], |it| &it.outcomes);
        lowerer.predictions(frame, &Vec::from_iter(&program.observations), drawn)
    }
}

impl<'g> Lowerer<'_, 'g> {
    fn predictions(
        &mut self,
        frame: Frame,
        lines: &[&Observation],
        drawn: &[Outcome],
    ) -> Vec<Prediction<'g>> {
        let values = Vec::from_iter(lines.iter().map(|line| self.joined(frame, line.value)));
        self.expect(drawn);
        let predict = |(line, value): (&&Observation, Expr<'g>)| {
            let arguments = self.arguments(frame, &line.law, None);
            let law = self.build(&line.law, arguments.clone()).expect(CHECKED);
            let (log_likelihood, clearance) = (law.log_density(value), law.clearance(value));
            let mut prediction = Prediction {
                law,
                value,
                log_likelihood,
                clearance,
                censored: None,
                upto: None,
                weight: None,
                trials: crate::derive::trials(&line.law).first().map(|&place| arguments[place]),
            };
            match &line.law.form {
                // The weight that skips blanks is not one that the model states.
                Form::Each(Univariate::Weighted(each, _)) if line.skipped.is_some() => {
                    prediction.unwrap(each, &arguments)
                }
                Form::Each(each) => prediction.unwrap(each, &arguments),
                _ => {}
            }
            prediction
        };
        lines.iter().zip(values).map(predict).collect()
    }
}

impl<'g> Prediction<'g> {
    /// Takes the censoring and the weights off a law.
    fn unwrap(&mut self, law: &Univariate, arguments: &[Expr<'g>]) {
        match law {
            Univariate::Censored(inner, sides) => {
                let signed = sides.iter().zip([-1.0, 1.0, 2.0]);
                let flags = signed.filter_map(|(side, sign)| Some(sign * arguments[(*side)?]));
                self.censored = flags.chain(self.censored).reduce(|a, b| a + b);
                self.upto = sides[3].map(|place| arguments[place]);
                self.unwrap(inner, arguments);
            }
            Univariate::Weighted(inner, weight) => {
                self.weight =
                    Some(self.weight.map_or(arguments[*weight], |it| it * arguments[*weight]));
                self.unwrap(inner, arguments);
            }
            _ => self.law = Law::Each(law.build(self.value.graph(), arguments).expect(CHECKED)),
        }
    }
}
