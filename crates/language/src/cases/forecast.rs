//! Draws the blank responses at the end of a series, one step after another, for later rows to read.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashSet;
use mixwell_distributions::Sampler;
use mixwell_graph::{Graph, Plan};
use rand::Rng;

use super::bind::Bound;
use super::gaps;
use crate::error::Result;
use crate::limits;
use crate::lower::{Extension, Frame, Lowerer, Outcome, Source};
use crate::program::{Blanks, Field, Observation, Op, Program, Shape, TermId};

/// How deep a function of the response is compared with its spelling elsewhere.
const DEPTH: usize = 8;

/// An observed line, and the terms through which others read its response.
pub(super) struct Feedback<'p> {
    pub line: &'p Observation,
    /// Each with the element of the response that it is. `None` is for `is_blank` and `blanks`.
    terms: Vec<(TermId, Option<usize>)>,
}

/// Whether two terms are the same arithmetic on the same columns, to so many levels.
fn is_same(program: &Program, a: TermId, b: TermId, depth: usize) -> bool {
    match (&program.term(a).op, &program.term(b).op) {
        _ if a == b => true,
        (Op::Field(a), Op::Field(b)) => a == b,
        (Op::Constant(a), Op::Constant(b)) => a[..] == b[..],
        (Op::Apply(f, a), Op::Apply(g, b)) if a.len() == b.len() && depth > 0 => {
            let graph = Graph::new();
            let inputs = Vec::from_iter(a.iter().map(|_| graph.input(1)));
            f(&inputs).id() == g(&inputs).id()
                && a.iter().zip(b).all(|(&a, &b)| is_same(program, a, b, depth - 1))
        }
        _ => false,
    }
}

impl<'p> Feedback<'p> {
    fn of(program: &Program, line: &'p Observation, tolerant: bool) -> Option<Self> {
        let elements = match &program.term(line.value).op {
            Op::Join(items) => items.clone(),
            _ => vec![line.value],
        };
        let is_column = |&id: &TermId| *program.shape(id) == Shape::COLUMN;
        (elements.iter().all(is_column) && !program.term(line.value).random).then_some(())?;
        let field = |id: TermId| match program.term(id).op {
            Op::Field(field) => Some(&program.fields[field.0]),
            _ => None,
        };
        let is_of = |id, name: &str| matches!(field(id), Some(Field::Numbers(own)) if own == name);
        let read = |id: TermId| match field(id) {
            Some(Field::Blanks(name, how)) if tolerant => {
                let element = elements.iter().position(|&it| is_of(it, name))?;
                Some((id, matches!(how, Blanks::Zeros).then_some(element)))
            }
            Some(Field::Gaps(name, _)) if tolerant => {
                elements.iter().any(|&it| is_of(it, name)).then_some((id, None))
            }
            _ => Some((id, Some(elements.iter().position(|&it| is_same(program, it, id, DEPTH))?))),
        };
        let data = (0..program.terms.len()).map(TermId).filter(|&id| !program.term(id).random);
        Some(Self { line, terms: data.filter(is_column).filter_map(read).collect() })
    }

    fn is_among(&self, terms: &[TermId]) -> bool {
        self.terms.iter().any(|it| terms.binary_search(&it.0).is_ok())
    }

    /// The lines that predictions need drawn, each after those that it reads in its own row. Reading
    /// through `fill_blanks` counts only if `tolerant`.
    pub fn needed(program: &'p Program, tolerant: bool) -> Vec<Self> {
        let read = |roots: Vec<TermId>| program.reach(roots, |term| term.shape.row);
        if !read(program.predictors().collect()).iter().any(|&id| program.term(id).is_serial()) {
            return Vec::new();
        }
        let lines = program.all_lines().iter();
        let mut others = Vec::from_iter(lines.filter_map(|it| Self::of(program, it, tolerant)));
        let (mut needed, mut roots) = (Vec::new(), Vec::from_iter(program.predictors()));
        loop {
            let terms = read(roots.clone());
            let Some(at) = others.iter().position(|it| it.is_among(&terms)) else { break };
            roots.extend(others[at].line.law.predictors());
            needed.push(others.remove(at));
        }
        let mut ordered = Vec::new();
        while let Some(at) = needed.iter().position(|own| {
            let beside =
                program.reach(own.line.law.predictors(), |it| it.shape.row && !it.is_serial());
            !needed.iter().any(|it| it.is_among(&beside))
        }) {
            ordered.push(needed.remove(at));
        }
        // An index and a time must be data, and the unknowns of new rows are drawn beforehand.
        let fixed = read(roots).into_iter().filter_map(|id| match &program.term(id).op {
            &Op::Position(number, _) => Some(number),
            Op::Ode(equations) => Some(equations.time),
            _ => None,
        });
        let fixed = program.reach(fixed.chain(program.row_priors()), |_| true);
        ordered.retain(|it| !it.is_among(&fixed));
        ordered
    }
}

/// Each new row, paired with any earlier one that it may read.
fn links(program: &Program, roots: Vec<TermId>, new: &Extension) -> Vec<(usize, usize)> {
    let (mut links, mut seen) = (Vec::new(), HashSet::default());
    for term in program.reach(roots, |it| it.shape.row).into_iter().map(|id| program.term(id)) {
        let own = match term.op {
            Op::LagWithin(_, earlier, _) => Some(earlier),
            _ => term.op.chain(),
        };
        let field = own.and_then(|id| match program.term(id).op {
            Op::Field(field) => Some(field),
            _ => None,
        });
        let rows = new.before..new.rows.len;
        match field {
            _ if !term.is_serial() || !seen.insert(field) => {}
            None => links.extend(rows.skip(usize::from(new.before == 0)).map(|row| (row, row - 1))),
            Some(field) => {
                let earlier = &new.rows.fields[field.0][0];
                let rows = rows.filter(|&row| earlier[row] >= 0.0 && earlier[row] != row as f64);
                links.extend(rows.map(|row| (row, earlier[row] as usize)));
            }
        }
    }
    links
}

/// The blank rows after which their series has no value.
fn trailing(blank: &[bool], links: &[(usize, usize)]) -> Arc<[bool]> {
    let (mut ahead, mut changed) = (blank.to_vec(), true);
    while std::mem::take(&mut changed) {
        for &(row, earlier) in links.iter().rev() {
            changed |= !ahead[row] && std::mem::take(&mut ahead[earlier]);
        }
    }
    ahead.into()
}

/// For each row, the longest run of rows to be drawn that it comes after.
fn steps(outcomes: &[Outcome], links: &[(usize, usize)], len: usize) -> Result<Vec<usize>> {
    let is_drawn = |row: usize| outcomes.iter().any(|it| it.rows[row]);
    let (mut steps, mut changed) = (vec![0; len], true);
    while std::mem::take(&mut changed) {
        for &(row, earlier) in links.iter().filter(|link| is_drawn(link.1)) {
            if steps[row] <= steps[earlier] {
                (steps[row], changed) = (steps[earlier] + 1, true);
                limits::horizon(steps[row] + 1)?;
            }
        }
    }
    Ok(steps)
}

/// The drawn responses are inputs, after the parameters: for each line, its elements in each new row.
pub(super) struct Forecast {
    pub outcomes: Vec<Outcome>,
    /// For each new row, when it is drawn.
    steps: Vec<usize>,
    plan: Plan,
    /// For each line, what draws it, the outputs that that needs, and values to stand in until then.
    lines: Vec<(Sampler, Range<usize>, Vec<f64>)>,
}

impl Forecast {
    /// `None` if there is nothing to draw, or if a row to be drawn lacks a predictor.
    pub fn new(program: &Program, all: &[Feedback], bound: &Bound) -> Result<Option<Self>> {
        let new = &bound.extension;
        let roots = all.iter().flat_map(|it| it.line.law.predictors()).chain(program.predictors());
        let links = links(program, roots.collect(), new);
        let (mut outcomes, mut lines) = (Vec::new(), Vec::new());
        for Feedback { line, terms } in all {
            let blank = gaps::of_terms(program, &[line.value], bound, &[]);
            if let Some(rows) =
                blank.map(|it| trailing(&it, &links)).filter(|it| it.contains(&true))
            {
                let width = program.size(&program.shape(line.value).dims);
                outcomes.push(Outcome { terms: terms.clone(), rows, width });
                lines.push(*line);
            }
        }
        let can_draw = |(line, outcome): (&&Observation, &Outcome)| {
            let usable =
                super::Usable::new(program, &line.law.predictors(), Some(bound), &outcomes);
            (0..new.rows.len).all(|row| !outcome.rows[row] || usable.has(row))
        };
        if lines.is_empty() || !lines.iter().zip(&outcomes).all(can_draw) {
            return Ok(None);
        }
        let steps = steps(&outcomes, &links, new.rows.len)?.split_off(new.before);
        let (graph, mut outputs) = (Graph::new(), Vec::new());
        let frame = Frame { source: Source::New, start: new.before as isize, len: steps.len() };
        let mut lowerer = Lowerer::of_draws(&graph, program, Some(new));
        let predictions = lowerer.predictions(frame, &lines, &outcomes);
        let lines = Vec::from_iter(predictions.iter().map(|prediction| {
            let (sampler, arguments) = prediction.law.sampler();
            outputs.extend(arguments);
            let stand_ins = prediction.value.constant().expect("a response is data").to_vec();
            (sampler, outputs.len() - arguments.len()..outputs.len(), stand_ins)
        }));
        Ok(Some(Self { outcomes, steps, plan: Plan::new(&graph, &outputs), lines }))
    }

    pub fn input_len(&self) -> usize {
        self.outcomes.iter().map(|it| it.width * self.steps.len()).sum()
    }

    /// Adds the responses to the parameters in `inputs`.
    pub fn fill(&self, inputs: &mut Vec<f64>, rng: &mut impl Rng) {
        let (start, mut evaluator, mut drawn) = (inputs.len(), self.plan.evaluator(), Vec::new());
        self.lines.iter().for_each(|line| inputs.extend(&line.2));
        for step in 0..=self.steps.iter().copied().max().unwrap_or(0) {
            let mut at = start;
            for ((sampler, outputs, stand_ins), outcome) in self.lines.iter().zip(&self.outcomes) {
                evaluator.run(inputs);
                let arguments = Vec::from_iter(outputs.clone().map(|it| evaluator.output(it)));
                drawn.resize(stand_ins.len(), 0.0);
                sampler.draw(&arguments, rng, &mut drawn);
                for (row, own) in drawn.chunks_exact(outcome.width).enumerate() {
                    if self.steps[row] == step {
                        inputs[at + row * outcome.width..][..own.len()].copy_from_slice(own);
                    }
                }
                at += stand_ins.len();
            }
        }
    }
}
