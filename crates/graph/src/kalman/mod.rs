//! Normal shocks that reach a Gaussian likelihood through linear recurrences, integrated out.
//!
//! The unknowns are the shocks and the recurrences' values. Each is a sparse row of [links](crate::links) to earlier
//! ones, and so is each residual. The [`filter`] makes them in the residuals' order, and keeps the joint
//! normal of those that a later row still reads. That finds the state of any such model, at its least size.

mod filter;
mod row;
mod schedule;

use std::sync::Arc;

use self::schedule::Schedule;
use crate::expr::Expr;
use crate::links::{Link, Links, NONE, picked};
use crate::op::{Op, Unary};
use crate::plain;

/// A variance is a difference of earlier ones. One that is below this share of them is lost in rounding,
/// and rejects the point.
const LEAST_SHARE: f64 = 1e-14;
/// The most by which the fixed variances may exceed the square of a typical step of the data.
const MOST_DIFFUSE: f64 = 1e9;

/// Independent normal unknowns, for which a likelihood has a placeholder.
#[derive(Clone, Copy)]
pub struct Shocks<'g> {
    pub placeholder: Expr<'g>,
    pub location: Expr<'g>,
    pub scale: Expr<'g>,
}

/// A vector of unknowns or of residuals, each of them `offset` plus its `links`.
struct Block<'g> {
    len: usize,
    offset: Expr<'g>,
    links: Vec<Link<'g>>,
    /// Further links, to shocks that nothing else reads. They are this row's noise, and need no state.
    noises: Vec<Link<'g>>,
}

/// A linear Gaussian state-space model.
pub struct StateSpace<'g> {
    shocks: Vec<Shocks<'g>>,
    /// One block for each of `shocks`, and then one for each recurrence.
    unknowns: Vec<Block<'g>>,
    residuals: Vec<Block<'g>>,
    /// The log likelihood is `rest`, less half of each residual's square times its precision.
    precisions: Vec<Expr<'g>>,
    rest: Expr<'g>,
    schedule: Schedule,
}

impl<'g> StateSpace<'g> {
    /// The model, if `likelihood` is one in these shocks, with a recurrence and few enough states.
    pub fn find(likelihood: Expr<'g>, shocks: &[Shocks<'g>]) -> Option<Self> {
        let g = likelihood.graph();
        let (mut links, mut unknowns, mut count) = (Links::default(), Vec::new(), 0);
        let mut zeroed = Vec::new();
        let mut declare = |links: &mut Links<'g>, values: Expr<'g>| {
            links.set(values, vec![Link::identity(values, count)]);
            zeroed.push((values, g.scalar(0.0).broadcast(values.len())));
            count += values.len() as u32;
            count - values.len() as u32
        };
        for &Shocks { placeholder, .. } in shocks {
            let noises = vec![Link::identity(placeholder, declare(&mut links, placeholder))];
            let (len, offset) = (placeholder.len(), g.scalar(0.0));
            unknowns.push(Block { len, offset, links: Vec::new(), noises });
        }
        let (mut residuals, mut squares) = (Vec::new(), Vec::new());
        for expr in g.reach(&[likelihood], |_| true) {
            let (args, len) = (expr.args(), expr.len());
            if !args.iter().any(|&arg| links.has(arg)) {
                continue;
            }
            let block = |links| Block { len, offset: args[0], links, noises: Vec::new() };
            match expr.node().op {
                Op::Unary(Unary::Square) => {
                    residuals.push(block(links.of(args[0]).to_vec()));
                    squares.push((expr, g.placeholder(len)));
                }
                Op::Scan { transposed: false } if !args[1..].iter().any(|&it| links.has(it)) => {
                    let (first, order) = (declare(&mut links, expr), args.len() - 1);
                    let earlier = |lag: usize| {
                        let own = |row| if row < order { NONE } else { first + (row - lag) as u32 };
                        Link::new((0..len).map(own).collect(), args[lag])
                    };
                    let own = (1..=order).rev().map(earlier);
                    unknowns.push(block(own.chain(links.of(args[0]).to_vec()).collect()));
                }
                _ => links.set(expr, links.derive(expr)?),
            }
        }
        (unknowns.len() > shocks.len() && !links.has(likelihood)).then_some(())?;
        let (precisions, rest) = weights_of(likelihood, &squares)?;
        let reads_none = |it: &Block| !squares.iter().any(|square| it.offset.uses(square.0));
        unknowns.iter().chain(&residuals).all(reads_none).then_some(())?;
        for block in unknowns.iter_mut().chain(&mut residuals) {
            block.offset = g.substitute(&[block.offset], &zeroed)[0].unrepeated();
        }
        let links = unknowns.iter().chain(&residuals).flat_map(|it| &it.links);
        let slopes = g.concat(&Vec::from_iter(links.map(|it| it.slope.sum())));
        squares.iter().all(|square| !slopes.uses(square.0)).then_some(())?;

        take_noises(&mut unknowns, &residuals, shocks.len());
        let schedule = Schedule::new(&unknowns, &residuals, shocks.len())?;
        Some(Self { shocks: shocks.to_vec(), unknowns, residuals, precisions, rest, schedule })
    }

    /// How many states the filter keeps.
    pub fn states(&self) -> usize {
        self.schedule.slots
    }

    /// Whether the priors that have no unknown scale are so wide beside the data's steps that rounding
    /// might reject points that matter.
    pub fn is_too_diffuse(&self) -> bool {
        let g = self.rest.graph();
        let noises = self.noises(self.all(|it| it.location)).into_iter().zip(&self.unknowns);
        let noises = noises.skip(self.shocks.len()).map(|([_, it], own)| it.broadcast(own.len));
        let data = self.residuals.iter().map(|it| it.offset.broadcast(it.len));
        let wanted = [g.concat(&Vec::from_iter(noises)), g.concat(&Vec::from_iter(data))];
        // With every parameter at zero, only what is fixed is left.
        let at_zero = plain::evaluate(g, &wanted, &vec![0.0; g.input_len()], &[]);
        let fixed: f64 = at_zero[0].iter().filter(|it| it.is_finite()).sum();
        let mut steps = Vec::from_iter(self.schedule.residuals().map(|at| at_zero[1][at]));
        (0..2).any(|_| {
            steps = steps.windows(2).map(|it| it[1] - it[0]).filter(|it| it.is_finite()).collect();
            let typical = steps.iter().map(|it| it.abs()).sum::<f64>() / steps.len() as f64;
            fixed > MOST_DIFFUSE * typical.powi(2)
        })
    }

    /// The logarithm of the likelihood's mean over the shocks' priors.
    pub fn log_marginal(&self) -> Expr<'g> {
        let offsets = Vec::from_iter(self.residuals.iter().map(|it| it.offset));
        self.rest + self.filtered(self.all(|it| it.location), &offsets)
    }

    /// A draw of each of the shocks from their posterior, given a source of so many standard normals.
    ///
    /// It is a draw from the prior, moved by the posterior mean that it leaves in data with added noise
    /// (Durbin and Koopman 2002). That mean is the variance times the marginal's slope in the location.
    pub fn draw(&self, mut normals: impl FnMut(usize) -> Expr<'g>) -> Vec<Expr<'g>> {
        let (g, scales) = (self.rest.graph(), self.all(|it| it.scale));
        let from_prior = (self.all(|it| it.location) + scales * normals(scales.len())).mark();
        let blurred = |(block, &precision): (&Block<'g>, &Expr<'g>)| {
            block.offset + precision.select(normals(block.len) / precision.sqrt(), 0.0)
        };
        let offsets = Vec::from_iter(self.residuals.iter().zip(&self.precisions).map(blurred));
        let slopes = g.derivatives(self.filtered(from_prior, &offsets), &[from_prior])[0];
        let (drawn, mut end) = (from_prior + scales.square() * slopes, 0);
        let own = |Shocks { placeholder, .. }: &Shocks| {
            end += placeholder.len();
            drawn.slice(end - placeholder.len(), placeholder.len())
        };
        self.shocks.iter().map(own).collect()
    }

    /// Something of every shock, end to end.
    fn all(&self, of: impl Fn(&Shocks<'g>) -> Expr<'g>) -> Expr<'g> {
        let each = self.shocks.iter().map(|it| of(it).broadcast(it.placeholder.len()));
        self.rest.graph().concat(&Vec::from_iter(each))
    }

    /// The mean and the variance that each block of unknowns has beyond its links.
    fn noises(&self, locations: Expr<'g>) -> Vec<[Expr<'g>; 2]> {
        let (scales, zero) = (self.all(|it| it.scale), locations.graph().scalar(0.0));
        let add = |[mean, variance]: [Expr<'g>; 2], link: &Link<'g>| {
            let [location, scale] = [locations, scales].map(|all| picked(all, &link.unknowns));
            let shift = location.unrepeated().mul_or_zero(link.masked());
            [mean + shift, variance + (link.masked() * scale).square()]
        };
        let own = |block: &Block<'g>| block.noises.iter().fold([block.offset, zero], add);
        self.unknowns.iter().map(own).collect()
    }

    /// The log marginal but for `rest`, with these locations of the shocks and offsets of the residuals.
    fn filtered(&self, locations: Expr<'g>, offsets: &[Expr<'g>]) -> Expr<'g> {
        let g = locations.graph();
        let mut pairs = self.noises(locations);
        pairs.extend(offsets.iter().zip(&self.precisions).map(|(&a, &b)| [a, b]));
        let blocks = Vec::from_iter(self.unknowns.iter().chain(&self.residuals));
        let (filter, operands) = self.schedule.filter(&blocks, &pairs);
        let count: usize = self.residuals.iter().map(|it| it.len).sum();
        let lens = [2 * count, filter.record_len()];
        let forecasts = g.routine(Arc::new(filter), &[operands], lens);
        let (mut total, mut start) = (g.scalar(0.0), 0);
        for (&Block { len, .. }, &precision) in self.residuals.iter().zip(&self.precisions) {
            let [errors, variances] = [0, count].map(|from| forecasts.slice(from + start, len));
            let gains = 1.0 + precision * variances;
            let is_accurate = (precision * (LEAST_SHARE * variances.sum())).lt(gains);
            total = total - 0.5 * (gains.ln() + precision * errors.square() / gains).sum()
                + is_accurate.select(0.0, f64::NAN).sum();
            start += len;
        }
        total
    }
}

/// The precision of each square in `likelihood` and what is left without them, if it is linear in them.
fn weights_of<'g>(
    likelihood: Expr<'g>,
    squares: &[(Expr<'g>, Expr<'g>)],
) -> Option<(Vec<Expr<'g>>, Expr<'g>)> {
    let (g, stand_ins) = (likelihood.graph(), Vec::from_iter(squares.iter().map(|it| it.1)));
    let cut = g.substitute(&[likelihood], squares)[0];
    stand_ins.iter().all(|&it| cut.degree_in(it) == Some(1)).then_some(())?;
    let slopes = g.derivatives(cut, &stand_ins);
    slopes.iter().all(|slope| !stand_ins.iter().any(|&it| slope.uses(it))).then_some(())?;
    let zeros = Vec::from_iter(stand_ins.iter().map(|&it| (it, g.scalar(0.0).broadcast(it.len()))));
    let precisions = slopes.into_iter().map(|slope| (-2.0 * slope).unrepeated());
    Some((precisions.collect(), g.substitute(&[cut], &zeros)[0]))
}

/// Moves to each recurrence's noises its links to shocks that nothing else reads.
fn take_noises(unknowns: &mut [Block], residuals: &[Block], shocks: usize) {
    let mut readers = vec![0; unknowns[..shocks].iter().map(|it| it.len).sum()];
    for unknown in unknowns.iter().chain(residuals).flat_map(|it| &it.links).flat_map(Link::read) {
        readers.get_mut(unknown as usize).into_iter().for_each(|count| *count += 1);
    }
    let is_noise = |link: &Link| link.read().all(|it| readers.get(it as usize) == Some(&1));
    for block in &mut unknowns[shocks..] {
        (block.noises, block.links) =
            std::mem::take(&mut block.links).into_iter().partition(is_noise);
    }
}
