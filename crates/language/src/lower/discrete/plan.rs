//! The order in which discrete unknowns are summed out.
//!
//! Each element of a factor may read one element of each unknown. An unknown can go once each of its
//! elements meets just one of every other that is left, as a site meets one species.

use mixwell_graph::{Expr, Graph, Source};

use super::{Origin, Part};
use crate::ModelOptions;
use crate::error::{ModelError, Result, listed};
use crate::limits;
use crate::lower::{Frame, Law, Lowerer};
use crate::program::Program;

/// A discrete parameter, as it is summed over.
#[derive(Clone)]
pub(super) struct Unknown {
    pub parameter: usize,
    /// Whether its elements are tried in every combination, as one, because something reads several.
    pub is_joint: bool,
    pub len: usize,
    pub cases: usize,
}

impl Unknown {
    pub fn is_one_of_many(&self) -> bool {
        self.len == 1 && self.cases >= super::MANY_CASES
    }
}

/// For some unknowns, the element that each element of a factor reads.
pub(super) type Reads = Vec<(usize, Vec<u32>)>;

/// A vector of terms of the log density.
pub(super) struct Factor {
    pub origin: Origin,
    pub len: usize,
    pub reads: Reads,
}

/// Sums an unknown out of some factors, which makes one more.
pub(super) struct Step {
    pub unknown: usize,
    pub factors: Vec<usize>,
    /// What each of its elements meets.
    pub others: Reads,
}

pub(super) struct Plan {
    pub unknowns: Vec<Unknown>,
    pub factors: Vec<Factor>,
    pub steps: Vec<Step>,
}

impl Plan {
    pub fn new(program: &Program, options: &ModelOptions) -> Result<Self> {
        let g = Graph::new();
        let stand_ins = program.parameters.iter().map(|it| g.placeholder(program.size(&it.dims)));
        let stand_ins: Vec<Expr> = stand_ins.collect();
        let mut lowerer =
            Lowerer { parameters: Some(stand_ins.clone()), ..Lowerer::of_data(&g, program) };
        let mut found = Vec::new();
        for part in lowerer.parts_of_density(options) {
            if let Part::Prior(index) = part {
                lowerer.refuse_moving_support(index, &stand_ins)?;
            }
            let previous = matches!(part, Part::Move(_)).then_some(0);
            for (place, terms) in lowerer.terms_of(part, previous, options).into_iter().enumerate()
            {
                let sources = program.discretes().map(|(index, _)| match part {
                    Part::Prior(own) | Part::Move(own) if own == index => {
                        Some((0..terms.len() as u32).map(Source::One).collect())
                    }
                    _ => terms.sources(stand_ins[index]),
                });
                found.push((Origin::Given(part, place), terms.len(), sources.collect::<Vec<_>>()));
            }
        }
        let mut unknowns = Vec::new();
        for (at, (parameter, discrete)) in program.discretes().enumerate() {
            let mut read = found.iter().filter_map(|it| it.2[at].as_ref());
            let (len, cases) = (stand_ins[parameter].len(), discrete.values.len());
            let mut unknown = Unknown { parameter, is_joint: false, len, cases };
            if read.any(|all| all.contains(&Source::Several)) {
                let cases = cases.saturating_pow(len.min(64) as u32);
                if discrete.chain.is_some() || limits::cases(cases, 1).is_err() {
                    return Err(tangled(program, &[parameter]));
                }
                unknown = Unknown { parameter, is_joint: true, len: 1, cases };
            }
            unknowns.push(unknown);
        }
        let factor = |(origin, len, sources): (Origin, usize, Vec<Option<Vec<Source>>>)| {
            let reads = sources.into_iter().enumerate().filter_map(|(at, all)| {
                let element = |source| match source {
                    Source::One(element) if !unknowns[at].is_joint => element,
                    _ => 0,
                };
                Some((at, all?.into_iter().map(element).collect()))
            });
            Factor { origin, len, reads: reads.collect() }
        };
        let factors = found.into_iter().map(factor).collect();
        let mut plan = Self { unknowns, factors, steps: Vec::new() };
        while plan.steps.len() < plan.unknowns.len() {
            plan.extend(program)?;
        }
        Ok(plan)
    }

    /// The factors that no step has taken.
    pub fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.factors.len()).filter(|at| !self.steps.iter().any(|it| it.factors.contains(at)))
    }

    /// How many combinations of values the unknowns in `reads` have.
    pub fn cases(&self, reads: &Reads) -> usize {
        reads.iter().fold(1, |all: usize, it| all.saturating_mul(self.unknowns[it.0].cases))
    }

    /// Adds the cheapest step that can be taken.
    fn extend(&mut self, program: &Program) -> Result<()> {
        let left =
            (0..self.unknowns.len()).filter(|&at| self.steps.iter().all(|it| it.unknown != at));
        let left: Vec<usize> = left.collect();
        let steps = left.iter().filter_map(|&at| self.step(program, at));
        let Some((step, reads, len)) = steps.min_by_key(|it| self.cases(&it.0.others)) else {
            return Err(tangled(
                program,
                &Vec::from_iter(left.iter().map(|&it| self.unknowns[it].parameter)),
            ));
        };
        let (unknown, longest) = (
            &self.unknowns[step.unknown],
            step.factors.iter().map(|&it| self.factors[it].len).max(),
        );
        let parameter = &program.parameters[unknown.parameter];
        let is_chain = parameter.discrete.iter().any(|it| it.chain.is_some());
        let own = unknown.cases.pow(1 + u32::from(is_chain));
        limits::cases(self.cases(&step.others).saturating_mul(own), longest.unwrap_or(1))
            .map_err(|error| error.or_at(parameter.span))?;
        self.factors.push(Factor { origin: Origin::Sum(self.steps.len()), len, reads });
        self.steps.push(step);
        Ok(())
    }

    /// The step for an unknown, if it can go now, with what its sum reads and how long that is.
    fn step(&self, program: &Program, unknown: usize) -> Option<(Step, Reads, usize)> {
        let own = |at: usize| self.factors[at].reads.iter().find(|it| it.0 == unknown);
        let factors: Vec<usize> = self.open().filter(|&at| own(at).is_some()).collect();
        let Unknown { len, parameter, .. } = self.unknowns[unknown];
        // A chain's series is summed as a whole.
        let series = Lowerer::of_data(&Graph::new(), program).series_of(parameter);
        let sums = series.map_or_else(|| (0..len as u32).collect(), |it| it.membership());
        let count = sums.iter().max().map_or(0, |&last| last as usize + 1);
        let mut reads: Reads = Vec::new();
        for other in (0..self.unknowns.len()).filter(|&other| other != unknown) {
            let mut met = None;
            for &at in &factors {
                let Some(theirs) = self.factors[at].reads.iter().find(|it| it.0 == other) else {
                    continue;
                };
                let met = met.get_or_insert_with(|| vec![None; count]);
                for (&mine, &theirs) in own(at)?.1.iter().zip(&theirs.1) {
                    (*met[sums[mine as usize] as usize].get_or_insert(theirs) == theirs)
                        .then_some(())?;
                }
            }
            reads.extend(
                met.map(|all| (other, all.into_iter().map(Option::unwrap_or_default).collect())),
            );
        }
        let by_element = |(other, met): &(usize, Vec<u32>)| {
            (*other, sums.iter().map(|&it| met[it as usize]).collect())
        };
        Some((
            Step { unknown, factors, others: reads.iter().map(by_element).collect() },
            reads,
            count,
        ))
    }
}

impl<'g> Lowerer<'_, 'g> {
    /// A continuous parameter has one value whatever the discrete ones are, so it needs one range.
    fn refuse_moving_support(&mut self, index: usize, stand_ins: &[Expr<'g>]) -> Result<()> {
        let program = self.program;
        let parameter = &program.parameters[index];
        for piece in parameter.pieces.iter().filter(|_| parameter.discrete.is_none()) {
            let moves = |end: &Expr<'g>| {
                program.discretes().any(|it| end.sources(stand_ins[it.0]).is_some())
            };
            match self.law(Frame::NONE, &piece.law, piece.chosen().as_deref()) {
                Law::Each(each) if !each.ends_within([None; 2]).iter().flatten().any(moves) => {}
                _ => {
                    let problem = "a prior that depends on a discrete unknown must be for single \
                                   numbers, in a range that does not depend on it";
                    return Err(ModelError::at(piece.law.span, problem));
                }
            }
        }
        Ok(())
    }
}

fn tangled(program: &Program, parameters: &[usize]) -> ModelError {
    let names = listed(parameters.iter().map(|&it| program.parameters[it].name.as_str()));
    let problem = format!(
        "the elements of {names} are tied to one another, so a sum over them would have too many terms"
    );
    ModelError::at(program.parameters[parameters[0]].span, problem)
        .help("let each row read one element of each discrete unknown, in groups that are nested")
}
