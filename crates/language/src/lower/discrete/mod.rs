//! Discrete unknowns: summed out of the density by variable elimination, and then drawn in reverse.

mod draw;
mod plan;

use foldhash::HashMap;
use mixwell_distributions::log_sum_exp;
use mixwell_graph::{Expr, Markov, Series};
use mixwell_system::Shared;

use super::{Frame, Law, Lowerer, assembled};
use crate::ModelOptions;
use crate::error::Result;
use crate::program::{Chain, Discrete, Program, in_series};
use plan::{Plan, Reads};

/// Stands for the logarithm of zero, so that an impossible case has a gradient, and it is zero.
const IMPOSSIBLE: f64 = -1e200;

/// With so many cases, a change point is worth looking for, and those of a single number make a vector.
const MANY_CASES: usize = 8;

/// A statement's share of the log density.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// For a chain, that of the first rows.
    Prior(usize),
    /// The moves of a chain.
    Move(usize),
    /// An observed line or a `target +=`.
    Likelihood(usize),
}

#[derive(Clone, Copy)]
enum Origin {
    /// One of a part's vectors of terms.
    Given(Part, usize),
    /// What a step leaves.
    Sum(usize),
}

/// Refuses a model whose discrete unknowns cannot be summed out.
pub(crate) fn check_sums(program: &Program, options: &ModelOptions) -> Result<()> {
    if program.has_discrete() { Plan::new(program, options).map(drop) } else { Ok(()) }
}

fn floored(terms: Expr<'_>) -> Expr<'_> {
    terms.le(IMPOSSIBLE).select(IMPOSSIBLE, terms)
}

/// The logarithm of each element's sum over its cases. The data alone may leave it just one, as a detection
/// does an occupied site. They rule out a case if its `fixed` part is impossible.
fn sum_of_possible<'g>(log_weights: &[Expr<'g>], fixed: &[Shared<f64>]) -> Expr<'g> {
    let (g, len) = (log_weights[0].graph(), fixed[0].len());
    let (mut certain, mut open) = (vec![Vec::new(); fixed.len()], Vec::new());
    for element in 0..len {
        let mut cases = (0..fixed.len()).filter(|&case| fixed[case][element] != IMPOSSIBLE);
        match (cases.next().unwrap_or(0), cases.next()) {
            (only, None) => certain[only].push(element as u32),
            _ => open.push(element as u32),
        }
    }
    if len < MANY_CASES || open.len() > len / 2 {
        return log_sum_exp(log_weights);
    }
    let within =
        |weights: &Expr<'g>, elements: &[u32]| weights.rows(elements).broadcast(elements.len());
    let mut parts = Vec::from_iter(
        log_weights.iter().zip(&certain).filter(|it| !it.1.is_empty()).map(|it| within(it.0, it.1)),
    );
    if !open.is_empty() {
        parts.push(log_sum_exp(&Vec::from_iter(log_weights.iter().map(|it| within(it, &open)))));
    }
    g.concat(&parts).scatter(&[certain.concat(), open].concat(), len)
}

impl<'g> Lowerer<'_, 'g> {
    /// Gives a parameter a value, and forgets what was computed from the one before.
    pub fn suppose(&mut self, index: usize, value: Expr<'g>) {
        let value = value.broadcast(self.parameter(index).len());
        if self.parameter(index).id() != value.id() {
            self.parameters.iter_mut().for_each(|all| all[index] = value);
            self.forget_discrete();
        }
    }

    fn forget_discrete(&mut self) {
        self.known.retain(|key, _| !self.program.term(key.1).discrete);
    }

    /// The series down which a parameter is a Markov chain, if it is one.
    pub fn series_of(&mut self, index: usize) -> Option<Series> {
        let chain = self.program.parameters[index].discrete.as_ref()?.chain.as_ref()?;
        let mut rows = Vec::new();
        for (source, offset) in self.tables() {
            let links = self.joined(self.whole(source), chain.links).constant()?;
            rows.extend(in_series(&links).into_iter().map(|(row, place)| (offset + row, place)));
        }
        Some(Series::new(&rows))
    }

    /// The law of a chain's state in each row, after the value at `previous`.
    pub fn law_after(&mut self, index: usize, previous: usize) -> Law<'g> {
        let parameter = &self.program.parameters[index];
        let Some(Discrete { values, chain: Some(Chain { state, .. }), .. }) = &parameter.discrete
        else {
            unreachable!("only a chain has moves")
        };
        self.forget_discrete();
        self.previous = Some((*state, self.g.scalar(values[previous])));
        let law = self.law(Frame::NONE, &parameter.pieces[0].law, None);
        self.previous = None;
        self.forget_discrete();
        law
    }

    /// The priors that have to do with a discrete unknown, and the likelihood.
    fn parts_of_density(&self, options: &ModelOptions) -> Vec<Part> {
        let program = self.program;
        let priors = (0..program.parameters.len()).filter(|&it| program.is_summed_with(it));
        let chains =
            program.discretes().filter(|it| it.1.chain.is_some()).map(|it| Part::Move(it.0));
        let lines = 0..program.observations.len() + program.targets.len();
        let lines = lines.filter(|_| !options.prior_only).map(Part::Likelihood);
        priors.map(Part::Prior).chain(chains).chain(lines).collect()
    }

    fn terms_of(
        &mut self,
        part: Part,
        previous: Option<usize>,
        options: &ModelOptions,
    ) -> Vec<Expr<'g>> {
        let index = match part {
            Part::Likelihood(place) => return self.likelihood_terms(place, options),
            Part::Prior(index) | Part::Move(index) => index,
        };
        let (g, parameter, value) =
            (self.g, &self.program.parameters[index], self.parameter(index));
        let len = value.len();
        let outcome = match &parameter.discrete {
            Some(discrete) if discrete.is_coded => places(value, &discrete.values).unrepeated(),
            Some(_) => value.unrepeated(),
            None => value,
        };
        let chain = parameter.discrete.as_ref().and_then(|it| it.chain.as_ref());
        let terms = match (previous, chain.zip(self.series_of(index))) {
            (Some(previous), _) => self.law_after(index, previous).log_density(outcome),
            (None, Some((chain, series))) => {
                let mut is_first = vec![0.0; len];
                series.each().for_each(|rows| is_first[rows[0] as usize] = 1.0);
                g.data(is_first)
                    .select(self.law(Frame::NONE, &chain.first, None).log_density(outcome), 0.0)
            }
            (None, None) => {
                let each = parameter.pieces.iter().map(|piece| {
                    let law = self.law(Frame::NONE, &piece.law, piece.chosen().as_deref());
                    let Some(places) = piece.places() else { return law.log_density(outcome) };
                    law.log_density(outcome.broadcast(len).gather(&places)).broadcast(places.len())
                });
                assembled(g, &parameter.pieces, &each.collect::<Vec<_>>())
            }
        };
        vec![terms.broadcast(len)]
    }

    /// Sums the discrete unknowns out, and then gives each a draw. It returns the priors of the
    /// continuous parameters that depend on them, and the likelihood.
    pub(super) fn sum_out(&mut self, options: &ModelOptions) -> [Expr<'g>; 2] {
        let has_dependants = (self.program.parameters.iter().enumerate())
            .any(|(index, it)| it.discrete.is_none() && self.program.is_summed_with(index));
        let prior = match has_dependants {
            true => Sums::new(self, &ModelOptions { prior_only: true, ..options.clone() }).total(),
            false => self.g.scalar(0.0),
        };
        let mut sums = Sums::new(self, options);
        let likelihood =
            if options.prior_only { sums.lowerer.g.scalar(0.0) } else { sums.total() - prior };
        sums.draw();
        [prior, likelihood]
    }
}

/// The place of each element of `value` among `values`, or NaN.
pub(super) fn places<'g>(value: Expr<'g>, values: &[f64]) -> Expr<'g> {
    let found = |others, (place, &own): (usize, &f64)| value.eq(own).select(place as f64, others);
    values.iter().enumerate().fold(value.graph().scalar(f64::NAN), found).broadcast(value.len())
}

/// An elimination in a graph.
struct Sums<'l, 'a, 'g> {
    lowerer: &'l mut Lowerer<'a, 'g>,
    options: ModelOptions,
    plan: Plan,
    /// The case that each unknown is in, at present.
    cases: Vec<usize>,
    /// By the factor, the combination of what it reads, and a chain's previous state.
    known: HashMap<(usize, usize, Option<usize>), Expr<'g>>,
    /// For each step and each combination of the others: the log weight of each case, and then those
    /// of a chain's moves. A single number with many cases has one vector of them all.
    weights: Vec<Vec<Vec<Expr<'g>>>>,
    /// For each step and each combination: the sum.
    sums: Vec<Vec<Expr<'g>>>,
}

impl<'l, 'a, 'g> Sums<'l, 'a, 'g> {
    fn new(lowerer: &'l mut Lowerer<'a, 'g>, options: &ModelOptions) -> Self {
        let plan = Plan::new(lowerer.program, options).expect("the model has been checked");
        let (options, cases) = (options.clone(), vec![0; plan.unknowns.len()]);
        let (known, weights, sums) = Default::default();
        let mut this = Self { lowerer, options, plan, cases, known, weights, sums };
        (0..this.plan.steps.len()).for_each(|step| this.take(step));
        this
    }

    fn take(&mut self, step: usize) {
        let (unknown, others) = (self.plan.steps[step].unknown, &self.plan.steps[step].others);
        let (count, others) =
            (self.plan.cases(others), Vec::from_iter(others.iter().map(|it| it.0)));
        let (own, factors) =
            (self.plan.unknowns[unknown].clone(), self.plan.steps[step].factors.clone());
        let series = self.lowerer.series_of(own.parameter);
        let is_moves = |&at: &usize| matches!(self.plan.factors[at].origin, Origin::Given(Part::Move(it), _) if it == own.parameter);
        let (moves, factors): (Vec<usize>, Vec<usize>) = factors.into_iter().partition(is_moves);
        let (mut weights, mut sums) = (Vec::new(), Vec::new());
        for mut combination in 0..count {
            for &other in others.iter().rev() {
                let cases = self.plan.unknowns[other].cases;
                (self.cases[other], combination) = (combination % cases, combination / cases);
            }
            let (g, mut changes, mut rest) = (self.lowerer.g, Vec::new(), Vec::new());
            for &at in &factors {
                let may_change = own.cases >= MANY_CASES && !own.is_joint && series.is_none();
                match may_change.then(|| self.by_change(at, unknown)).flatten() {
                    Some(sums) => changes.push(sums),
                    None => rest.push(at),
                }
            }
            let changes = changes.into_iter().fold(g.scalar(0.0), |total, sums| total + sums);
            let (mut all, mut possible) = (Vec::new(), Vec::new());
            for case in 0..own.cases {
                self.cases[unknown] = case;
                let [mut total, mut fixed] = [g.scalar(0.0); 2];
                for &at in &rest {
                    let terms = self.factor(at, None);
                    let reads = self.plan.factors[at].reads.iter().filter(|it| it.0 == unknown);
                    for sums in reads.map(|it| terms.scatter(&it.1, own.len)) {
                        total = total + sums;
                        fixed = sums.constant().map_or(fixed, |_| fixed + sums);
                    }
                }
                possible.extend(floored(fixed).broadcast(own.len).constant());
                all.push(total.broadcast(own.len));
            }
            if own.is_one_of_many() && series.is_none() {
                let all = floored(g.concat(&all).unrepeated() + changes).broadcast(own.cases);
                let (relative, largest) = all.relative_exps();
                sums.push(relative.sum().ln() + largest);
                weights.push(vec![all]);
                continue;
            }
            for (case, total) in all.iter_mut().enumerate() {
                let changed = (changes.len() > 1).then(|| changes.slice(case * own.len, own.len));
                *total = floored(total.unrepeated() + changed.unwrap_or(changes));
            }
            for (&at, pair) in
                moves.iter().flat_map(|at| std::iter::repeat(at).zip(0..own.cases.pow(2)))
            {
                self.cases[unknown] = pair % own.cases;
                all.push(floored(self.factor(at, Some(pair / own.cases))));
            }
            let (log_weights, log_moves) = all.split_at(own.cases);
            sums.push(match &series {
                Some(series) => Markov { series, log_weights, log_moves }.log_sums(),
                None => sum_of_possible(&all, &possible),
            });
            weights.push(all);
        }
        self.weights.push(weights);
        self.sums.push(sums);
    }

    /// Which combination the unknowns in `reads` are in.
    fn combination(&self, reads: &Reads) -> usize {
        reads.iter().fold(0, |all, it| all * self.plan.unknowns[it.0].cases + self.cases[it.0])
    }

    /// A factor's terms, in the present cases.
    fn factor(&mut self, at: usize, previous: Option<usize>) -> Expr<'g> {
        let factor = &self.plan.factors[at];
        let len = factor.len;
        let combination = self.combination(&factor.reads);
        let (part, place) = match factor.origin {
            Origin::Sum(step) => return self.sums[step][combination].broadcast(len),
            Origin::Given(part, place) => (part, place),
        };
        if let Some(&terms) = self.known.get(&(at, combination, previous)) {
            return terms;
        }
        self.suppose_cases();
        let terms = self.lowerer.terms_of(part, previous, &self.options)[place].broadcast(len);
        *self.known.entry((at, combination, previous)).or_insert(terms)
    }

    /// A factor's sums for each case of an unknown and each of its elements, if it is a change point there.
    fn by_change(&mut self, at: usize, unknown: usize) -> Option<Expr<'g>> {
        let Origin::Given(part, place) = self.plan.factors[at].origin else { return None };
        self.suppose_cases();
        let (own, factor) = (&self.plan.unknowns[unknown], &self.plan.factors[at]);
        let stand_in = self.lowerer.g.placeholder(1);
        self.lowerer.suppose(own.parameter, stand_in);
        let terms = self.lowerer.terms_of(part, None, &self.options)[place].broadcast(factor.len);
        let values = &self.lowerer.program.parameters[own.parameter].discrete.as_ref()?.values;
        let elements = &factor.reads.iter().find(|it| it.0 == unknown)?.1;
        terms.sums_by_change((stand_in, values), (elements, own.len))
    }

    fn suppose_cases(&mut self) {
        for (unknown, &case) in self.plan.unknowns.iter().zip(&self.cases) {
            self.lowerer.suppose(unknown.parameter, self.value(unknown, case));
        }
    }

    /// A parameter's value in one of its cases.
    fn value(&self, unknown: &plan::Unknown, case: usize) -> Expr<'g> {
        let (g, program) = (self.lowerer.g, self.lowerer.program);
        let parameter = &program.parameters[unknown.parameter];
        let values = &parameter.discrete.as_ref().expect("it is discrete").values;
        let len = if unknown.is_joint { program.size(&parameter.dims) } else { 1 };
        let digit = |at: u32| values[case / values.len().pow(at) % values.len()];
        g.data((0..len as u32).map(digit).collect::<Vec<_>>())
    }

    fn total(&mut self) -> Expr<'g> {
        let open: Vec<usize> = self.plan.open().collect();
        let zero = self.lowerer.g.scalar(0.0);
        let total = open.into_iter().fold(zero, |total, at| total + self.factor(at, None).sum());
        let total = self.lowerer.g.without_repeats(&[total])[0];
        total.le(IMPOSSIBLE / 2.0).select(f64::NEG_INFINITY, total)
    }
}
