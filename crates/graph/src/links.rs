//! Vectors that are linear in some unknowns, as sparse rows whose slopes are expressions.

use foldhash::{HashMap, HashSet};

use crate::expr::Expr;
use crate::graph::NodeId;
use crate::op::{Binary, Op};

/// In place of an unknown, for a row that reads none.
pub(crate) const NONE: u32 = u32::MAX;

/// One unknown in each row, times a slope for each row or one for all.
#[derive(Clone)]
pub(crate) struct Link<'g> {
    pub unknowns: Vec<u32>,
    pub slope: Expr<'g>,
}

impl<'g> Link<'g> {
    pub fn new(mut unknowns: Vec<u32>, slope: Expr<'g>) -> Self {
        let slope = slope.unrepeated();
        if let Some(slopes) = slope.constant() {
            let pairs = unknowns.iter_mut().zip(slopes.iter().cycle());
            pairs.filter(|it| *it.1 == 0.0).for_each(|it| *it.0 = NONE);
        }
        Self { unknowns, slope }
    }

    /// Each row reads its own unknown, counting from `first`.
    pub fn identity(like: Expr<'g>, first: u32) -> Self {
        Self::new((first..).take(like.len()).collect(), like.graph().scalar(1.0))
    }

    pub fn read(&self) -> impl Iterator<Item = u32> {
        self.unknowns.iter().copied().filter(|&it| it != NONE)
    }

    /// The slope, with zero in the rows that read nothing.
    pub fn masked(&self) -> Expr<'g> {
        let reads = Vec::from_iter(self.unknowns.iter().map(|&it| f64::from(it != NONE)));
        self.slope.graph().data(reads).select(self.slope, 0.0).unrepeated()
    }

    /// A row for each of `rows`, which may be [`NONE`].
    fn moved(&self, rows: &[u32]) -> Self {
        let unknown = |&row: &u32| self.unknowns.get(row as usize).copied().unwrap_or(NONE);
        let unknowns = rows.iter().map(unknown).collect();
        Self::new(unknowns, picked(self.slope, rows))
    }

    /// Keeps the rows in which `condition` is, or is not, zero.
    fn chosen(mut self, condition: Expr<'g>, is_taken: bool) -> Self {
        let Some(known) = condition.constant() else {
            let [taken, not] = [self.slope, condition.graph().scalar(0.0)];
            let [then, otherwise] = if is_taken { [taken, not] } else { [not, taken] };
            return Self::new(self.unknowns, condition.select(then, otherwise));
        };
        let pairs = self.unknowns.iter_mut().zip(known.iter().cycle());
        pairs.filter(|it| (*it.1 != 0.0) != is_taken).for_each(|it| *it.0 = NONE);
        self
    }

    fn times(self, factor: Expr<'g>) -> Self {
        let Self { unknowns, .. } = Self::new(self.unknowns, factor);
        Self::new(unknowns, self.slope * factor)
    }
}

/// The elements at `rows` of a vector, or of one number for all. [`NONE`] gives any of them.
pub(crate) fn picked<'g>(values: Expr<'g>, rows: &[u32]) -> Expr<'g> {
    let any = rows.iter().copied().find(|&row| row != NONE).unwrap_or(0);
    match values.len() {
        1 => values,
        _ => {
            values.gather(&Vec::from_iter(rows.iter().map(|&it| if it == NONE { any } else { it })))
        }
    }
}

/// The sum of some links, in as few as can hold it.
fn merged<'g>(links: impl IntoIterator<Item = Link<'g>>) -> Vec<Link<'g>> {
    let mut all: Vec<Link> = Vec::new();
    for link in links.into_iter().filter(|it| it.read().next().is_some()) {
        let agree = |(&a, &b): (&u32, &u32)| a == b || a.max(b) == NONE;
        match all.iter_mut().find(|it| it.unknowns.iter().zip(&link.unknowns).all(agree)) {
            Some(own) => {
                let unknowns = own.unknowns.iter().zip(&link.unknowns).map(|(&a, &b)| a.min(b));
                *own = Link::new(unknowns.collect(), own.masked() + link.masked());
            }
            None => all.push(link),
        }
    }
    all
}

/// The links of each expression that reads an unknown.
#[derive(Default)]
pub(crate) struct Links<'g>(HashMap<NodeId, Vec<Link<'g>>>);

impl<'g> Links<'g> {
    pub fn set(&mut self, expr: Expr, links: Vec<Link<'g>>) {
        self.0.insert(expr.id(), links);
    }

    pub fn has(&self, expr: Expr) -> bool {
        self.0.contains_key(&expr.id())
    }

    pub fn of(&self, expr: Expr) -> &[Link<'g>] {
        self.0.get(&expr.id()).map_or(&[], Vec::as_slice)
    }

    /// The links of `expr` from those of its operands, if it is linear in them and sums no rows.
    pub fn derive(&self, expr: Expr<'g>) -> Option<Vec<Link<'g>>> {
        let (args, len) = (expr.args(), expr.len());
        let moved =
            |at: usize, rows: Vec<u32>| self.of(args[at]).iter().map(move |it| it.moved(&rows));
        let whole =
            |at: usize| moved(at, (0..len).map(|row| row.min(args[at].len() - 1) as u32).collect());
        Some(match &expr.node().op {
            Op::Broadcast => merged(whole(0)),
            &Op::Slice { start } => merged(moved(0, (start as u32..).take(len).collect())),
            Op::Gather(index) => merged(moved(0, index.to_vec())),
            Op::Concat => {
                let (mut links, mut start) = (Vec::new(), 0);
                for (at, piece) in args.iter().enumerate() {
                    let mut rows = vec![NONE; len];
                    rows[start..][..piece.len()]
                        .iter_mut()
                        .zip(0..)
                        .for_each(|(it, row)| *it = row);
                    links.extend(moved(at, rows));
                    start += piece.len();
                }
                merged(links)
            }
            Op::Binary(Binary::Add) => merged(whole(0).chain(whole(1))),
            Op::Binary(Binary::Sub) => {
                merged(whole(0).chain(whole(1).map(|it| it.times(expr.graph().scalar(-1.0)))))
            }
            Op::Binary(Binary::Mul) => {
                let factor = (0..2).find(|&at| !self.has(args[at]))?;
                merged(whole(1 - factor).map(|it| it.times(args[factor])))
            }
            Op::Select if !self.has(args[0]) => {
                let otherwise = whole(2).map(|it| it.chosen(args[0], false));
                merged(whole(1).map(|it| it.chosen(args[0], true)).chain(otherwise))
            }
            _ => return None,
        })
    }
}

/// A vector that reads two others only through one weighted sum of them.
pub struct Blend<'g> {
    pub node: Expr<'g>,
    /// The element of that sum which each of its rows adds.
    pub elements: Vec<u32>,
    /// A single number for each of the two.
    pub weights: [Expr<'g>; 2],
}

impl<'g> Expr<'g> {
    /// The last such vector through which alone this reads two placeholders of one length.
    pub fn blend_of(self, pair: [Self; 2]) -> Option<Blend<'g>> {
        let (g, len, mut links) = (self.graph(), pair[0].len() as u32, Links::default());
        links.set(pair[0], vec![Link::identity(pair[0], 0)]);
        links.set(pair[1], vec![Link::identity(pair[1], len)]);
        let (mut blends, mut is_curved) = (Vec::new(), HashSet::default());
        for node in g.between(&pair, &[self]) {
            let is_linear = !node.node().args.iter().any(|arg| is_curved.contains(arg));
            let Some(mut own) = is_linear.then(|| links.derive(node)).flatten() else {
                is_curved.insert(node.id());
                continue;
            };
            own.sort_by_key(|link| link.unknowns[0]);
            if let [first, second] = &own[..]
                && first
                    .unknowns
                    .iter()
                    .zip(&second.unknowns)
                    .all(|(&a, &b)| a < len && b == a + len)
                && own.iter().all(|link| link.slope.len() == 1)
            {
                let (elements, weights) = (first.unknowns.clone(), [first.slope, second.slope]);
                blends.push(Blend { node, elements, weights });
            }
            links.set(node, own);
        }
        blends.into_iter().rfind(|blend| {
            let rest = g.substitute(&[self], &[(blend.node, g.placeholder(blend.node.len()))]);
            g.between(&pair, &rest).is_empty()
        })
    }
}
