//! Elements that are equal for any inputs, computed once.
//!
//! Merging rows sees only through elementwise nodes. A sum over discrete unknowns also scatters its terms,
//! and sums within sums, so here each node carries its classes of equal elements up to its users.

use std::hash::Hash;
use std::rc::Rc;

use foldhash::HashMap;

use super::MIN_ROWS;
use crate::expr::Expr;
use crate::graph::{Graph, NodeId};
use crate::op::Op;

/// A vector as its distinct elements, in the order in which they first appear.
#[derive(Clone)]
struct Packed<'g> {
    distinct: Expr<'g>,
    class_of: Rc<[u32]>,
    /// Whether it is cheaper to gather the distinct elements than to compute them all.
    is_costly: bool,
}

/// The class of each key, and the first place of each class, if that saves a good part of them.
fn classes<K: Hash + Eq>(keys: impl ExactSizeIterator<Item = K>) -> Option<(Rc<[u32]>, Vec<u32>)> {
    let (mut known, mut leaders, most) = (HashMap::default(), Vec::new(), keys.len() * 2 / 3);
    (keys.len() >= MIN_ROWS).then_some(())?;
    let class = |(key, place)| {
        let class = *known.entry(key).or_insert_with(|| {
            leaders.push(place);
            leaders.len() as u32 - 1
        });
        (leaders.len() <= most).then_some(class)
    };
    Some((keys.zip(0..).map(class).collect::<Option<_>>()?, leaders))
}

fn picked(values: &[u32], places: &[u32]) -> Vec<u32> {
    places.iter().map(|&place| values[place as usize]).collect()
}

impl<'g> Packed<'g> {
    /// The elements of `source` at `places`.
    fn of(source: Expr<'g>, places: &[u32], is_costly: bool) -> Option<Self> {
        let (class_of, leaders) = classes(places.iter())?;
        Some(Self { distinct: source.gather(&picked(places, &leaders)), class_of, is_costly })
    }

    /// An elementwise operation, whose operands are each packed or a single number.
    fn apply(op: &Op, args: &[(Expr<'g>, Option<Self>)]) -> Option<Self> {
        let vectors = args.iter().filter(|it| it.0.len() > 1).map(|it| it.1.as_ref());
        let vectors: Vec<&Self> = vectors.collect::<Option<_>>()?;
        let mut class_of = vectors.first()?.class_of.clone();
        for other in vectors.iter().map(|it| &it.class_of) {
            if *other != class_of {
                class_of = classes(class_of.iter().zip(other.iter()))?.0;
            }
        }
        let mut leaders = Vec::new();
        for (&class, row) in class_of.iter().zip(0..) {
            leaders.extend((class as usize == leaders.len()).then_some(row));
        }
        let operand = |(plain, packed): &(Expr<'g>, Option<Self>)| {
            packed.as_ref().map_or(*plain, |it| it.distinct.gather(&picked(&it.class_of, &leaders)))
        };
        let operands = Vec::from_iter(args.iter().map(operand));
        let distinct = operands[0].graph().rebuild(op, &operands, leaders.len());
        let is_costly = matches!(op, Op::Unary(_) | Op::Special { .. })
            || vectors.iter().any(|it| it.is_costly);
        Some(Self { distinct, class_of, is_costly })
    }

    /// Pieces end to end.
    fn join(pieces: &[(Expr<'g>, Option<Self>)]) -> Option<Self> {
        let (mut parts, mut places, mut start) = (Vec::new(), Vec::new(), 0);
        for (plain, packed) in pieces {
            match packed {
                Some(it) => places.extend(it.class_of.iter().map(|class| start + class)),
                None => places.extend((start..).take(plain.len())),
            }
            parts.push(packed.as_ref().map_or(*plain, |it| it.distinct));
            start += parts[parts.len() - 1].len() as u32;
        }
        let is_costly = pieces.iter().flat_map(|it| &it.1).any(|it| it.is_costly);
        Self::of(parts[0].graph().concat(&parts), &places, is_costly)
    }

    /// The sums of its elements in `bins`. Equal elements of a bin become one with a weight.
    fn scattered(
        &self,
        bin_of: impl Iterator<Item = u32>,
        bins: usize,
    ) -> (Expr<'g>, Option<Self>) {
        let mut members = vec![Vec::new(); bins];
        bin_of.zip(self.class_of.iter()).for_each(|(bin, &it)| members[bin as usize].push(it));
        members.iter_mut().for_each(|own| own.sort_unstable());
        let (class_of, leaders) = classes(members.iter()).unzip();
        let leaders = leaders.unwrap_or_else(|| (0..bins as u32).collect());
        let (mut sources, mut weights, mut targets) = (Vec::new(), Vec::new(), Vec::new());
        for (&leader, target) in leaders.iter().zip(0..) {
            for equals in members[leader as usize].chunk_by(|a, b| a == b) {
                sources.push(equals[0]);
                weights.push(equals.len() as f64);
                targets.push(target);
            }
        }
        let terms =
            self.distinct.graph().data(weights).unrepeated() * self.distinct.gather(&sources);
        let distinct = terms.scatter(&targets, leaders.len());
        match class_of {
            Some(class_of) => (distinct, Some(Self { distinct, class_of, is_costly: true })),
            None => (distinct, None),
        }
    }
}

impl Graph {
    /// Expressions with the same values as `outputs`, up to rounding, that repeat less work. Nothing
    /// behind a [mark](Expr::mark) changes.
    pub fn without_repeats<'g>(&'g self, outputs: &[Expr<'g>]) -> Vec<Expr<'g>> {
        let mut new: HashMap<NodeId, (Expr<'g>, Option<Packed<'g>>)> = HashMap::default();
        for old in self.reach(outputs, |node| node.op != Op::Mark) {
            let (node, len) = (old.node(), old.len());
            if node.op == Op::Mark || node.args.is_empty() {
                let packed = old.constant().and_then(|values| {
                    let (class_of, leaders) = classes(values.iter().map(|it| it.to_bits()))?;
                    Some(Packed { distinct: old.gather(&leaders), class_of, is_costly: false })
                });
                new.insert(old.id(), (old, packed));
                continue;
            }
            let args = Vec::from_iter(node.args.iter().map(|id| new[id].clone()));
            let plain = || self.rebuild(&node.op, &Vec::from_iter(args.iter().map(|it| it.0)), len);
            let moved = |places: &[u32]| match &args[0] {
                (_, Some(it)) => {
                    Packed::of(it.distinct, &picked(&it.class_of, places), it.is_costly)
                }
                (source, None) => Packed::of(*source, places, false),
            };
            let (whole, packed) = match (&node.op, &args[0].1) {
                (Op::Sum, Some(rows)) => rows.scattered(std::iter::repeat(0), 1),
                (Op::Scatter(index), Some(rows)) => rows.scattered(index.iter().copied(), len),
                (Op::Gather(index), _) => (plain(), moved(index)),
                (Op::Concat, _) => (plain(), Packed::join(&args)),
                (Op::Broadcast, _) => (plain(), moved(&vec![0; len])),
                (&Op::Slice { start }, Some(_)) => {
                    (plain(), moved(&Vec::from_iter((start as u32..).take(len))))
                }
                (Op::Detach, Some(it)) => {
                    (plain(), Some(Packed { distinct: it.distinct.detach(), ..it.clone() }))
                }
                (op, _) => {
                    (plain(), op.is_elementwise().then(|| Packed::apply(op, &args)).flatten())
                }
            };
            let costly = packed.as_ref().filter(|it| it.is_costly);
            let whole = costly.map_or(whole, |it| it.distinct.gather(&it.class_of));
            new.insert(old.id(), (whole, packed));
        }
        outputs.iter().map(|output| new[&output.id()].0).collect()
    }
}
