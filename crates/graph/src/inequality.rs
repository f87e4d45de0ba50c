//! Inequalities over rows, solved for one unknown vector.
//!
//! A *slack* is an expression that must not be negative in any row. Where each of its rows is
//! monotone in one element of the unknown, it puts a threshold on that element.

use foldhash::HashMap;

use crate::expr::Expr;
use crate::graph::NodeId;
use crate::op::{Binary, Op, Unary};
use crate::reduce::{Classes, expand, restrict};

/// Thresholds on one side of some elements of a vector. An element may have several.
#[derive(Clone, Debug)]
pub struct Thresholds<'g> {
    /// The element that each is for.
    pub elements: Vec<u32>,
    /// As long as `elements`.
    pub at: Expr<'g>,
    /// Whether the elements must be at most these, and not at least.
    pub is_upper: bool,
}

/// What a slack demands of an unknown.
#[derive(Clone, Debug, Default)]
pub struct Solution<'g> {
    /// None depends on the unknown.
    pub thresholds: Vec<Thresholds<'g>>,
    /// The slack of any rows that the unknown does not enter.
    pub rest: Vec<Expr<'g>>,
}

/// `offset + slope * atom`, of which only the atom depends on the unknown.
#[derive(Clone, Copy)]
struct Affine<'g> {
    offset: Expr<'g>,
    slope: Expr<'g>,
    atom: Expr<'g>,
}

impl<'g> Expr<'g> {
    /// Whether `other` is among the nodes that this is computed from.
    pub fn depends_on(self, other: Self) -> bool {
        self.graph().reach(&[self], |_| true).iter().any(|it| it.id() == other.id())
    }

    /// The given rows, computed without the others where that can be done. A scalar is repeated.
    pub fn rows(self, rows: &[u32]) -> Self {
        restrict(&[self], rows)[0].broadcast(rows.len())
    }

    /// Solves `self >= 0` for a [placeholder](crate::Graph::placeholder), if its form allows.
    /// `is_positive` says whether an expression is known to be so in every row.
    pub fn solve_for(
        self,
        unknown: Self,
        is_positive: &dyn Fn(Self) -> bool,
    ) -> Option<Solution<'g>> {
        let (mut solution, mut slacks) = (Solution::default(), vec![self]);
        while let Some(slack) = slacks.pop() {
            let Affine { offset, slope, atom } = affine(slack, unknown)?;
            let signs = match slope.constant() {
                Some(slopes) => slopes.to_vec(),
                None if is_positive(slope) => vec![1.0],
                None => is_positive(-slope).then(|| vec![-1.0])?,
            };
            let rows_where = |test: fn(&f64) -> bool| -> Vec<u32> {
                (0..slack.len() as u32)
                    .filter(|&i| test(&signs[i as usize % signs.len()]))
                    .collect()
            };
            let untouched = rows_where(|&sign| sign == 0.0);
            solution.rest.extend((!untouched.is_empty()).then(|| offset.rows(&untouched)));
            let (source, elements) = picked_from(atom.broadcast(slack.len()));
            for (is_upper, rows) in
                [(false, rows_where(|&s| s > 0.0)), (true, rows_where(|&s| s < 0.0))]
            {
                if rows.is_empty() {
                    continue;
                }
                let elements = rows.iter().map(|&row| elements[row as usize]).collect();
                let at = -offset.rows(&rows) / slope.rows(&rows);
                let found = Thresholds { elements, at, is_upper }.pruned();
                if source.id() == unknown.id() {
                    solution.thresholds.extend(found);
                } else if let Some(found) = found {
                    slacks.extend(found.inside(source, is_positive)?);
                }
            }
        }
        Some(solution)
    }
}

/// The affine form of `root`, if it depends on `unknown`.
fn affine<'g>(root: Expr<'g>, unknown: Expr<'g>) -> Option<Affine<'g>> {
    let graph = root.graph();
    let (zero, one) = (graph.scalar(0.0), graph.scalar(1.0));
    let mut forms: HashMap<NodeId, Affine> = HashMap::default();
    for x in graph.reach(&[root], |_| true) {
        let args = x.args();
        let known: Vec<Affine> =
            args.iter().filter_map(|arg| forms.get(&arg.id()).copied()).collect();
        if known.is_empty() && x.id() != unknown.id() {
            continue;
        }
        let opaque = Affine { offset: zero, slope: one, atom: x };
        let atom = known.first().map_or(x, |form| form.atom);
        let form = |i: usize| {
            *forms.get(&args[i].id()).unwrap_or(&Affine { offset: args[i], slope: zero, atom })
        };
        let both = |a: Affine<'g>, b: Affine<'g>, join: &dyn Fn(Expr<'g>, Expr<'g>) -> Expr<'g>| {
            Affine { offset: join(a.offset, b.offset), slope: join(a.slope, b.slope), atom }
        };
        let picked = |rows: &[u32]| {
            let Affine { offset, slope, atom } = form(0);
            let [offset, slope, atom] =
                [offset, slope, atom].map(|it| if it.len() == 1 { it } else { it.gather(rows) });
            Affine { offset, slope, atom }
        };
        let found = match &x.node().op {
            _ if known.iter().any(|form| form.atom.id() != atom.id()) => opaque,
            Op::Binary(Binary::Add) => both(form(0), form(1), &|a, b| a + b),
            Op::Binary(Binary::Sub) => both(form(0), form(1), &|a, b| a - b),
            Op::Binary(Binary::Mul) if known.len() == 1 => {
                let factor = args[usize::from(forms.contains_key(&args[0].id()))];
                let times = |x: Expr<'g>| if x.number() == Some(0.0) { x } else { x * factor };
                Affine { offset: times(known[0].offset), slope: times(known[0].slope), atom }
            }
            Op::Select if args[0].constant().is_some() => {
                both(form(1), form(2), &|a, b| args[0].select(a, b))
            }
            Op::Broadcast | Op::Mark => form(0),
            Op::Gather(index) => picked(index),
            &Op::Slice { start } => picked(&Vec::from_iter(start as u32..(start + x.len()) as u32)),
            _ => opaque,
        };
        forms.insert(x.id(), found);
    }
    forms.get(&root.id()).copied()
}

/// The vector that `x` picks from, and the element that each of its rows is.
fn picked_from(mut x: Expr<'_>) -> (Expr<'_>, Vec<u32>) {
    let mut elements: Vec<u32> = (0..x.len() as u32).collect();
    loop {
        match &x.node().op {
            Op::Broadcast => elements.fill(0),
            Op::Gather(index) => elements.iter_mut().for_each(|at| *at = index[*at as usize]),
            Op::Slice { start } => elements.iter_mut().for_each(|at| *at += *start as u32),
            _ => return (x, elements),
        }
        x = x.arg(0);
    }
}

impl<'g> Thresholds<'g> {
    /// The thresholds at these places.
    pub fn select(&self, places: &[u32]) -> Self {
        let elements = places.iter().map(|&place| self.elements[place as usize]).collect();
        Self { elements, at: self.at.rows(places), is_upper: self.is_upper }
    }

    /// Those whose place passes a test, if any does.
    fn keep(&self, test: impl Fn(usize) -> bool) -> Option<Self> {
        let places: Vec<u32> = (0..self.at.len() as u32).filter(|&i| test(i as usize)).collect();
        (!places.is_empty()).then(|| self.select(&places))
    }

    /// Of thresholds on one element that differ by data alone, only the tightest. Infinite ones go.
    pub fn pruned(&self) -> Option<Self> {
        let (graph, len) = (self.at.graph(), self.at.len());
        let Some(terms) = expand(self.at) else { return Some(self.clone()) };
        let mut data = graph.scalar(0.0);
        let mut varying =
            vec![graph.data(Vec::from_iter(self.elements.iter().map(|&it| f64::from(it))))];
        for term in terms {
            match (term.atom, term.factor.number()) {
                (None, Some(factor)) => data = data + term.column * factor,
                (atom, _) => varying.extend(atom.into_iter().chain([term.column])),
            }
        }
        let data = data.broadcast(len).constant()?;
        let Some(Classes { of_row, mut leaders }) = Classes::of(&varying, len, len) else {
            return self.keep(|i| data[i].is_finite());
        };
        let sign = if self.is_upper { -1.0 } else { 1.0 };
        for (row, &class) in of_row.iter().enumerate() {
            let leader = &mut leaders[class as usize];
            if sign * data[row] > sign * data[*leader as usize] || data[*leader as usize].is_nan() {
                *leader = row as u32;
            }
        }
        self.keep(|i| leaders[of_row[i] as usize] as usize == i && data[i].is_finite())
    }

    /// These thresholds on a monotone `function`, as a slack in its operand, if any is left.
    fn inside(
        &self,
        function: Expr<'g>,
        is_positive: &dyn Fn(Expr<'g>) -> bool,
    ) -> Option<Option<Expr<'g>>> {
        let Op::Unary(unary) = function.node().op else { return None };
        let operand = function.arg(0);
        let (inverse, falls): (fn(Expr<'g>) -> Expr<'g>, _) = match unary {
            Unary::Ln => (Expr::exp, false),
            Unary::Exp => (Expr::ln, false),
            Unary::Sqrt => (Expr::square, false),
            Unary::Square if is_positive(operand) => (Expr::sqrt, false),
            Unary::Recip if is_positive(operand) => (Expr::recip, true),
            _ => return None,
        };
        // All but the logarithm are positive, so a threshold that is not says nothing of the operand.
        let within = match self.at.constant() {
            _ if unary == Unary::Ln => Some(self.clone()),
            Some(at) => self.keep(|i| at[i] > 0.0),
            None => Some(is_positive(self.at).then(|| self.clone())?),
        };
        Some(within.map(|Self { elements, at, is_upper }| {
            let excess = operand.gather(&elements) - inverse(at);
            if is_upper == falls { excess } else { -excess }
        }))
    }

    /// The tightest on each element among `all`, which are on one side, in order of element.
    pub fn tightest(all: &[&Self]) -> Option<Self> {
        let (graph, is_upper) = all.first().map(|it| (it.at.graph(), it.is_upper))?;
        let mut at = graph.concat(&all.iter().map(|it| it.at).collect::<Vec<_>>());
        let mut entries: Vec<(u32, u32)> =
            all.iter().flat_map(|it| it.elements.iter().copied()).zip(0..).collect();
        entries.sort_unstable();
        // Each round halves every element's thresholds, so the number of nodes is logarithmic.
        loop {
            let runs = entries.chunk_by(|a, b| a.0 == b.0);
            let pairs: Vec<_> = runs.flat_map(|run| run.chunks(2)).collect();
            let left = at.gather(&Vec::from_iter(pairs.iter().map(|pair| pair[0].1)));
            let elements: Vec<u32> = pairs.iter().map(|pair| pair[0].0).collect();
            if pairs.len() == entries.len() {
                return Some(Self { elements, at: left, is_upper });
            }
            let right = at.gather(&Vec::from_iter(pairs.iter().map(|pair| pair[pair.len() - 1].1)));
            at = if is_upper { left.min(right) } else { left.max(right) };
            entries = elements.into_iter().zip(0..).collect();
        }
    }
}
