//! A model's observed lines in any table, with the parameters of a draw as inputs.

mod bind;
mod gaps;
mod growth;

use std::collections::BTreeSet;
use std::ops::Range;

use mixwell_data::Table;
use mixwell_graph::{Expr, Graph};
use rand::Rng;

use crate::Model;
use crate::error::Result;
use crate::lower::{CHECKED, Extension, Frame, Law, Lowerer, Source};
use crate::prior::Filler;
use crate::program::{Field, Form, Observation, Op, Program, Term, TermId, Univariate, offsets};
use gaps::Gaps;

/// The rows of a table, read with the levels, means and bases that the model froze.
pub struct Cases<'m> {
    model: &'m Model,
    new: Option<Extension>,
    fresh: Option<Fresh>,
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
    fn new(program: &Program, terms: &[TermId], new: Option<(&Extension, &[Gaps])>) -> Self {
        let first = terms.iter().map(|&term| program.term(term).lead_in).max().unwrap_or(0);
        Self {
            first,
            gaps: new.and_then(|(new, fields)| gaps::of_terms(program, terms, &new.rows, fields)),
        }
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

    /// The fitted rows, or those of a new table. That needs only the columns that predict.
    pub fn cases(&self, new: Option<&Table>) -> Result<Cases<'_>> {
        self.bound(new, &[])
    }

    /// As [`cases`](Self::cases), for the rows of [`table`](Self::table) or of
    /// [`source_table`](Self::source_table), perhaps with other observed values. Each fitted row keeps
    /// the parameters that are its own, and its place in any series.
    pub fn cases_again(&self, table: &Table) -> Result<Cases<'_>> {
        let fitted: Vec<usize> = (0..self.program().rows.len).collect();
        let places = self.kept_rows().filter(|_| table.rows() > fitted.len()).unwrap_or(&fitted);
        assert!(places.iter().all(|&row| row < table.rows()), "these are not the fitted rows");
        self.bound(Some(table), places)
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

    fn bound(&self, new: Option<&Table>, fitted: &[usize]) -> Result<Cases<'_>> {
        let program = self.program();
        let bound = new.map(|table| bind::bind(program, table, fitted)).transpose();
        let bound = bound.map_err(|error| error.shown_in(self.text()))?;
        let usable = |terms: &[TermId]| {
            Usable::new(program, terms, bound.as_ref().map(|it| (&it.extension, &it.gaps[..])))
        };
        let latent = bound.iter().flat_map(|bound| &bound.latent).copied();
        let predictors: Vec<_> = program.predictors().chain(latent.clone()).collect();
        let all = |line: &Observation| {
            line.law.terms().chain([line.value]).chain(latent.clone()).collect::<Vec<_>>()
        };
        let scorable = |line: &Observation| match new {
            Some(_) => usable(&all(line)),
            None => Usable { gaps: line.skipped.clone(), ..usable(&all(line)) },
        };
        let scorable = program.observations.iter().map(scorable).collect();
        let predictable = usable(&predictors);
        let (new, new_levels) = bound.map(|bound| (bound.extension, bound.new_levels)).unzip();
        let (fresh, new_levels) =
            (Fresh::new(program, new.as_ref()), new_levels.unwrap_or_default());
        Ok(Cases { model: self, new, fresh, predictable, scorable, new_levels })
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

impl Cases<'_> {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.new.as_ref().map_or(&self.model.program().rows, |new| &new.rows).len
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
        self.predictable.has(row)
    }

    /// Whether a row has all that the likelihood of an observed line needs.
    pub fn can_score(&self, line: usize, row: usize) -> bool {
        self.scorable[line].has(row)
    }

    /// The number of inputs: the parameters, with any elements that this table adds to them.
    pub fn input_len(&self) -> usize {
        self.fresh.as_ref().map_or(self.model.parameter_len(), |fresh| fresh.len)
    }

    /// The places in a draw of the parameters that these rows depend on: all, if any input is fresh.
    pub fn parameters_read(&self) -> Vec<usize> {
        if self.fresh.is_some() {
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
        let Some(fresh) = &self.fresh else {
            return inputs.extend(&draw[..self.model.parameter_len()]);
        };
        inputs.resize(fresh.len, 0.0);
        fresh.places.iter().zip(draw).for_each(|(&place, &value)| inputs[place as usize] = value);
        fresh.filler.fill(inputs, rng);
    }

    /// Adds each observed line for some rows to `graph`, whose next inputs become this table's.
    pub fn lower<'g>(&self, graph: &'g Graph, rows: Range<usize>) -> Vec<Prediction<'g>> {
        let program = self.model.program();
        let mut lowerer = Lowerer::of_draws(graph, program, self.new.as_ref());
        let source = if self.new.is_some() { Source::New } else { Source::Fitted };
        let frame = Frame { source, start: rows.start as isize, len: rows.len() };
        let predict = |line: &Observation| {
            let (arguments, value) =
                (lowerer.arguments(frame, &line.law, None), lowerer.joined(frame, line.value));
            let law = lowerer.build(&line.law, arguments.clone()).expect(CHECKED);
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
        program.observations.iter().map(predict).collect()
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
