//! A sum over rows for each value of a change point, by running totals.
//!
//! As the value rises each row changes its term at most once. So one pass over the rows on either side
//! serves all the values.

use foldhash::{HashMap, HashSet};

use super::restrict;
use super::terms::{Term, expand};
use crate::expr::Expr;
use crate::plain;

/// The rows' view of the unknown: the nodes that are made of it and of data, and that others read.
struct Switches<'g> {
    /// Each such node, with its rows before and after they change.
    sides: [Vec<(Expr<'g>, Expr<'g>)>; 2],
    /// For each row, the place of the first value at which it has changed.
    changes: Vec<usize>,
}

impl<'g> Switches<'g> {
    fn find(terms: Expr<'g>, unknown: Expr<'g>, values: &[f64]) -> Option<Self> {
        let (g, len) = (terms.graph(), terms.len());
        let (mut pure, mut is_pure) = (Vec::new(), HashSet::from_iter([unknown.id()]));
        let mut read = vec![terms];
        for expr in g.between(&[unknown], &[terms]) {
            let args = expr.args();
            if args.iter().all(|it| is_pure.contains(&it.id()) || it.constant().is_some()) {
                is_pure.insert(expr.id());
                pure.push(expr);
            } else if expr.node().op.is_elementwise() {
                read.extend(args);
            } else {
                return None;
            }
        }
        read.retain(|it| is_pure.remove(&it.id()));
        let at = |value: f64| {
            let mut known = HashMap::from_iter([(unknown.id(), vec![value].into())]);
            for expr in &pure {
                let value = |it: &Expr| it.constant().or_else(|| known.get(&it.id()).cloned());
                let args = Vec::from_iter(expr.args().iter().filter_map(value));
                let args = Vec::from_iter(args.iter().map(|it| &it[..]));
                known.insert(expr.id(), plain::compute(&expr.node().op, &args, expr.len()).into());
            }
            Vec::from_iter(read.iter().map(|it| known[&it.id()].clone()))
        };
        let (first, mut changes) = (at(values[0]), vec![values.len(); len]);
        let mut last = first.clone();
        for (place, &value) in values.iter().enumerate().skip(1) {
            let next = at(value);
            for (before, after) in last.iter().zip(&next) {
                let differs = |row: &usize| {
                    let row = (*row).min(after.len() - 1);
                    before[row].to_bits() != after[row].to_bits()
                };
                for row in (0..len).filter(differs) {
                    (changes[row] >= place).then(|| changes[row] = place)?;
                }
            }
            last = next;
        }
        let side =
            |all: Vec<_>| read.iter().zip(all).map(|(&node, it)| (node, g.data(it))).collect();
        Some(Self { sides: [side(first), side(last)], changes })
    }
}

impl<'g> Expr<'g> {
    /// For each of the `values` of a placeholder in turn, the sums of these terms in each of `len` groups.
    /// There are none unless it is a change point.
    pub fn sums_by_change(
        self,
        (unknown, values): (Self, &[f64]),
        (groups, len): (&[u32], usize),
    ) -> Option<Self> {
        let Switches { sides, changes } = Switches::find(self, unknown, values)?;
        let (g, count) = (self.graph(), values.len());
        let mut total = g.scalar(0.0);
        // Rows that never change go apart, so that the others are likely to share one law on each side.
        for (is_after, does_change) in [(false, false), (false, true), (true, true)] {
            let side = &sides[usize::from(is_after)];
            let counts = |&row: &u32| does_change == (changes[row as usize] < count);
            let rows = Vec::from_iter((0..self.len() as u32).filter(counts));
            if rows.is_empty() {
                continue;
            }
            // Each side runs towards the values at which more rows are on it.
            let bin = |&row: &u32| {
                let change = changes[row as usize];
                (len * if is_after { change } else { count - change }) as u32 + groups[row as usize]
            };
            let bins = Vec::from_iter(rows.iter().map(bin));
            let place =
                |at: usize| if is_after { at } else { (count - 1 - at / len) * len + at % len };
            let order = Vec::from_iter((0..count * len).map(|at| place(at) as u32));
            let running = |terms: Self| {
                if len == 1 && !does_change {
                    return terms.broadcast(rows.len()).sum();
                }
                let sums = terms.scatter(&bins, count * len);
                if len == 1 {
                    return sums.cumulative_sum().gather(&order);
                }
                let mut each = Vec::from_iter((0..count).map(|at| sums.slice(at * len, len)));
                (1..count).for_each(|at| each[at] = each[at - 1] + each[at]);
                g.concat(&each).gather(&order)
            };
            let terms = restrict(&g.substitute(&[self], side), &rows)[0];
            // Data is totalled once and for all, if parameters only scale it.
            let is_data = |it: &Term| it.atom.is_none();
            let parts = expand(terms).filter(|all| all.iter().all(is_data));
            total = total
                + match parts {
                    Some(all) => all.iter().fold(g.scalar(0.0), |sum, it| {
                        sum + running(it.column).mul_or_zero(it.factor)
                    }),
                    None => running(terms),
                };
        }
        Some(total.broadcast(count * len))
    }
}
