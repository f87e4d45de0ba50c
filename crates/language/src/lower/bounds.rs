//! The bounds that observations put on parameters, as `y ~ uniform(0, top)` puts `max(y)` on `top`.
//!
//! A sampler cannot see such a wall coming, so it becomes part of the parameter's constraint. Each
//! row gives an inequality, and parameters are eliminated from these in turn (Fourier-Motzkin): a
//! parameter gets bounds in terms of those that remain, which must leave room between them.
//!
//! Only points of no likelihood are cut off, and the likelihood still checks every row. So the
//! posterior and its normalising constant are the same whatever is found, or not found, here.

use foldhash::HashMap;
use mixwell_graph::{Expr, Thresholds};
use mixwell_numerics::special::ln_gamma;

use super::elimination::Elimination;
use super::walls::Walls;
use super::{Frame, Law, Lowerer};
use crate::ModelOptions;
use crate::program::{Form, LawSpec, Piece};

/// The bounds of all parameters, in terms of stand-ins for their values.
pub(crate) struct Bounds<'g> {
    /// The parameters, each after all that its prior and its bounds depend on.
    pub order: Vec<usize>,
    /// The constants in the priors of `ordered` vectors that their bounds keep in order.
    pub log_orderings: f64,
    /// How many inequalities stay walls.
    unsolved: usize,
    unknowns: Vec<Expr<'g>>,
    /// The lower and the upper bounds of the parameters that have any.
    found: HashMap<usize, [Option<Thresholds<'g>>; 2]>,
    /// If there are none, the walls that one parameter may have instead.
    pub walls: Option<Walls<'g>>,
}

struct Solver<'a, 'g> {
    lowerer: Lowerer<'a, 'g>,
    /// Each positive parameter, and an expression whose form shows that.
    positives: Vec<(Expr<'g>, Expr<'g>)>,
}

impl<'g> Lowerer<'_, 'g> {
    /// The bounds from the rows that `options` count.
    pub fn bounds(&self, options: &ModelOptions) -> Bounds<'g> {
        let program = self.program;
        let none = || Bounds {
            order: program.order.clone(),
            log_orderings: 0.0,
            unsolved: 0,
            unknowns: Vec::new(),
            found: HashMap::default(),
            walls: None,
        };
        let is_bounded = program.has_moving_support();
        if options.prior_only || program.has_discrete() || !(is_bounded || program.may_have_walls())
        {
            return none();
        }
        let stand_in = |it: &crate::program::Parameter| self.g.placeholder(self.size(&it.dims));
        let parameters = Some(program.parameters.iter().map(stand_in).collect());
        let mut lowerer = Lowerer { parameters, ..Lowerer::of_data(self.g, program) };
        if !is_bounded {
            let (walls, mut order) = (lowerer.walls(options), program.order.clone());
            order.sort_by_key(|&index| walls.is_some_and(|it| it.parameter == index));
            return Bounds {
                order,
                walls,
                unknowns: lowerer.parameters.unwrap_or_default(),
                ..none()
            };
        }
        let mut solver = Solver { lowerer, positives: Vec::new() };
        // Smooth bounds suit a sampler best, unless they hand on inequalities that cannot be solved.
        let found = solver.solve(options, 2).and_then(|smooth| match smooth.unsolved {
            0 => Some(smooth),
            _ => [smooth, solver.solve(options, 0)?].into_iter().min_by_key(|it| it.unsolved),
        });
        // If no point is possible, the start fails, and names a row that is to blame.
        found.unwrap_or_else(none)
    }

    /// `at`, which is in terms of stand-ins, in the values that the parameters have by now.
    fn resolved(&self, bounds: &Bounds<'g>, at: Expr<'g>) -> Expr<'g> {
        let values: Vec<_> =
            bounds.unknowns.iter().enumerate().map(|(i, &it)| (it, self.parameter(i))).collect();
        self.g.substitute(&[at], &values)[0]
    }

    /// A parameter's walls, if it has any.
    pub fn walls_of(&self, bounds: &Bounds<'g>, index: usize) -> Option<Walls<'g>> {
        let mut walls = bounds.walls.filter(|it| it.parameter == index)?;
        walls.sides = walls.sides.map(|side| Some(self.resolved(bounds, side?)));
        Some(walls)
    }

    /// A parameter's pieces, split so that all elements of each have bounds on the same sides. With
    /// each come those bounds, in the values that the parameters before it have by now.
    pub fn bounded_pieces(
        &self,
        bounds: &Bounds<'g>,
        index: usize,
    ) -> (Vec<Piece>, Vec<[Option<Expr<'g>>; 2]>) {
        let parameter = &self.program.parameters[index];
        let Some(sides) = bounds.found.get(&index) else {
            return parameter.pieces.iter().map(|piece| (piece.clone(), [None; 2])).unzip();
        };
        let place = |side: usize, element: u32| {
            Some(sides[side].as_ref()?.elements.binary_search(&element).ok()? as u32)
        };
        let kind = |pair: &(u32, u32)| [0, 1].map(|side| place(side, pair.1).is_some());
        let mut split = Vec::new();
        for piece in &parameter.pieces {
            let whole = || (0..self.size(&parameter.dims) as u32).zip(0..).collect();
            let mut all: Vec<(u32, u32)> = piece.cover.clone().unwrap_or_else(whole);
            all.sort_by_key(kind);
            for cover in all.chunk_by(|a, b| kind(a) == kind(b)) {
                let ends = [0, 1].map(|side| {
                    let places: Option<Vec<_>> = cover.iter().map(|it| place(side, it.1)).collect();
                    let at = sides[side].as_ref()?.at.gather(&places?);
                    Some(self.resolved(bounds, at))
                });
                let cover = if cover.len() < all.len() {
                    Some(cover.to_vec())
                } else {
                    piece.cover.clone()
                };
                split.push((
                    Piece { cover, law: unordered(&piece.law), proper: piece.proper },
                    ends,
                ));
            }
        }
        split.into_iter().unzip()
    }
}

impl<'g> Solver<'_, 'g> {
    /// `None` if the inequalities cannot all hold. A kink costs as much as handing on `kink` of them.
    fn solve(&mut self, options: &ModelOptions, kink: usize) -> Option<Bounds<'g>> {
        let program = self.lowerer.program;
        let unknowns: Vec<_> =
            (0..program.order.len()).map(|it| self.lowerer.parameter(it)).collect();
        let ends: Vec<_> = (0..unknowns.len()).map(|index| self.ends_of_prior(index)).collect();
        let parents: Vec<_> = (0..unknowns.len()).map(|index| self.parents(index)).collect();
        let mut children = vec![0; unknowns.len()];
        parents.iter().flatten().for_each(|&parent| children[parent] += 1);

        let (mut slacks, mut order) = (self.slacks(options), program.order.clone());
        let (mut last_first, mut found, mut unsolved) = (Vec::new(), HashMap::default(), 0);
        loop {
            let is_broken =
                |slack: &Expr| slack.constant().is_some_and(|it| it.iter().any(|&x| x < 0.0));
            if slacks.iter().any(is_broken) {
                return None;
            }
            slacks.retain(|slack| slack.constant().is_none());
            if slacks.is_empty() {
                order.extend(last_first.iter().rev());
                let log_orderings =
                    order.iter().filter(|&it| found.contains_key(it)).filter_map(|&it| {
                        let size = self.ordered_size(it)?;
                        Some((unknowns[it].len() / size) as f64 * ln_gamma(size as f64 + 1.0))
                    });
                return Some(Bounds {
                    log_orderings: log_orderings.sum(),
                    unsolved,
                    order,
                    unknowns,
                    found,
                    walls: None,
                });
            }
            let childless = || order.iter().rev().copied().filter(|&it| children[it] == 0);
            let is_free = |&it: &usize| !slacks.iter().any(|slack| slack.depends_on(unknowns[it]));
            let chosen = childless().find(is_free).or_else(|| {
                let tried = childless().map(|it| self.eliminate(it, &ends[it], &slacks));
                let best = tried.min_by_key(|it| (it.unsolved, kink * it.kinks() + it.pairs()))?;
                unsolved += best.unsolved;
                slacks = best.remaining();
                found.extend((!best.thresholds.is_empty()).then(|| (best.parameter, best.sides())));
                Some(best.parameter)
            })?;
            order.retain(|&it| it != chosen);
            parents[chosen].iter().for_each(|&parent| children[parent] -= 1);
            last_first.push(chosen);
        }
    }

    /// What must not be negative, for the rows that count to be possible.
    fn slacks(&mut self, options: &ModelOptions) -> Vec<Expr<'g>> {
        let program = self.lowerer.program;
        let mut leeway = vec![0.0; program.rows.len];
        options.held_out.iter().for_each(|&row| leeway[row as usize] = f64::INFINITY);
        options.tempered.iter().for_each(|it| leeway[it.row as usize] = it.leeway);
        let mut slacks = Vec::new();
        for line in &program.observations {
            let frame = Frame::fitted(program, line.about.first_row);
            let Law::Each(law) = self.lowerer.law(frame, &line.law, None) else { continue };
            let value = self.lowerer.joined(frame, line.value);
            let leeway = if line.about.by_row {
                &leeway[line.about.first_row..]
            } else {
                &vec![0.0; value.len()][..]
            };
            for (slack, applies) in law.slacks(value) {
                let counts = |&row: &u32| {
                    applies[row as usize % applies.len()] != 0.0 && leeway[row as usize].is_finite()
                };
                let rows: Vec<u32> = (0..leeway.len() as u32).filter(counts).collect();
                let slack = if options.tempered.is_some() {
                    slack + self.lowerer.g.data(leeway)
                } else {
                    slack
                };
                slacks.extend((!rows.is_empty()).then(|| slack.rows(&rows)));
            }
        }
        slacks
    }

    fn parents(&self, index: usize) -> Vec<usize> {
        let program = self.lowerer.program;
        let arguments = program.parameters[index].pieces.iter().flat_map(|piece| piece.law.terms());
        program.parameters_behind(arguments)
    }

    /// The ends of a prior's support, if its elements can each be bounded alone.
    fn ends_of_prior(&mut self, index: usize) -> Option<Vec<Thresholds<'g>>> {
        let (unknown, mut ends, mut is_positive) =
            (self.lowerer.parameter(index), Vec::new(), true);
        for piece in &self.lowerer.program.parameters[index].pieces {
            let Law::Each(law) =
                self.lowerer.law(Frame::NONE, &unordered(&piece.law), piece.chosen().as_deref())
            else {
                return None;
            };
            let elements = piece.places().unwrap_or_else(|| (0..unknown.len() as u32).collect());
            let own = law.ends_within([None; 2]);
            let lower = own[0].and_then(Expr::constant);
            is_positive &= lower.is_some_and(|lower| lower.iter().all(|&at| at >= 0.0));
            for (at, is_upper) in own.into_iter().zip([false, true]) {
                let Some(at) = at.map(|at| at.broadcast(elements.len())) else { continue };
                ends.push(Thresholds { elements: elements.clone(), at, is_upper });
            }
        }
        self.positives.extend(is_positive.then(|| (unknown, unknown.exp())));
        Some(ends)
    }

    fn eliminate(
        &self,
        parameter: usize,
        ends: &Option<Vec<Thresholds<'g>>>,
        slacks: &[Expr<'g>],
    ) -> Elimination<'g> {
        let (g, unknown) = (self.lowerer.g, self.lowerer.parameter(parameter));
        let is_positive = |x: Expr<'g>| g.substitute(&[x], &self.positives)[0].is_known_positive();
        let (mut thresholds, mut rest, mut unsolved) = (Vec::new(), Vec::new(), 0);
        for &slack in slacks {
            if !slack.depends_on(unknown) {
                rest.push(slack);
            } else if let Some(solution) =
                ends.as_ref().and_then(|_| slack.solve_for(unknown, &is_positive))
            {
                thresholds.extend(solution.thresholds);
                rest.extend(solution.rest);
            } else {
                unsolved += slack.len();
            }
        }
        let ends = ends.clone().unwrap_or_default();
        let mut found = Elimination { parameter, thresholds, ends, rest, unsolved };
        if self.ordered_size(parameter).is_some_and(|size| !found.keeps_order(size, unknown.len()))
        {
            found.unsolved += found.thresholds.drain(..).map(|it| it.elements.len()).sum::<usize>();
        }
        found
    }

    /// The length of each vector, if the parameter's prior is `ordered`.
    fn ordered_size(&self, index: usize) -> Option<usize> {
        let law = &self.lowerer.program.parameters[index].pieces[0].law;
        let last = law.shape.dims.last().filter(|_| matches!(law.form, Form::Ordered(_)))?;
        Some(self.lowerer.len(*last))
    }
}

/// The law of each element alone, if it is `ordered`.
fn unordered(law: &LawSpec) -> LawSpec {
    match &law.form {
        Form::Ordered(each) => LawSpec { form: Form::Each(each.clone()), ..law.clone() },
        _ => law.clone(),
    }
}
