//! The right-hand side of a system and its derivatives, as a list of operations on single numbers.

use std::ops::Range;

use foldhash::HashMap;

use crate::expr::Expr;
use crate::graph::{Graph, NodeId};
use crate::tape::Tape;

/// A derivative that is not always zero.
#[derive(Debug)]
pub(super) struct Partial {
    pub rate: usize,
    /// A state, or after those one of the varying operands.
    pub by: usize,
    pub slot: usize,
}

/// The slots are the time, the states, the operands, and then all that is made of them.
#[derive(Debug)]
pub(super) struct Rates {
    pub states: usize,
    /// The operands that are not data.
    pub varying: Vec<usize>,
    /// Each slot's value before anything has run.
    pub slots: Vec<f64>,
    pub outputs: Vec<usize>,
    pub partials: Vec<Partial>,
    /// Each rate's run of `partials`.
    pub partials_of: Vec<Range<usize>>,
    /// What depends on the operands alone, on the time too, and on the states too.
    pub steady: Tape,
    pub timed: Tape,
    pub moving: Tape,
    /// The rest of that last kind, which only the partial derivatives need.
    pub of_partials: Tape,
    /// The slots of the states, and of what `moving` makes.
    pub staged: Vec<usize>,
}

impl Rates {
    pub fn new<'g>(
        g: &'g Graph,
        states: usize,
        operands: &[Expr<'g>],
        rates: impl FnOnce(Expr<'g>, &[Expr<'g>], &[Expr<'g>]) -> Vec<Expr<'g>>,
    ) -> Self {
        let leaves: Vec<_> = (0..1 + states + operands.len()).map(|_| g.placeholder(1)).collect();
        let (own, stand_ins) = leaves[1..].split_at(states);
        let known = |(it, stand_in): (&Expr<'g>, &Expr<'g>)| *it.number().map_or(stand_in, |_| it);
        let outputs =
            rates(leaves[0], own, &Vec::from_iter(operands.iter().zip(stand_ins).map(known)));
        let varying =
            Vec::from_iter((0..operands.len()).filter(|&i| operands[i].constant().is_none()));
        let by = Vec::from_iter(own.iter().copied().chain(varying.iter().map(|&i| stand_ins[i])));
        let mut partials = Vec::new();
        for (rate, &output) in outputs.iter().enumerate() {
            let all = g.derivatives(output, &by).into_iter().enumerate();
            partials.extend(all.filter(|it| it.1.number() != Some(0.0)).map(|it| (rate, it)));
        }

        let wanted =
            Vec::from_iter(outputs.iter().copied().chain(partials.iter().map(|it| it.1.1)));
        let mut places: HashMap<NodeId, u32> = leaves.iter().map(|it| it.id()).zip(0..).collect();
        let (mut slots, mut nodes) = (vec![0.0; leaves.len()], Vec::new());
        for expr in g.reach(&wanted, |_| true) {
            places.entry(expr.id()).or_insert_with(|| {
                slots.push(expr.number().unwrap_or(0.0));
                nodes.extend(expr.constant().is_none().then_some(expr));
                slots.len() as u32 - 1
            });
        }
        let slot = |expr: Expr| places[&expr.id()] as usize;
        let mut take = |some: Vec<Expr<'g>>| {
            let is_taken =
                |it: &mut Expr| some.binary_search_by_key(&it.id(), |it| it.id()).is_ok();
            Vec::from_iter(nodes.extract_if(.., is_taken))
        };
        let moving = take(g.between(own, &outputs));
        let (of_partials, timed) =
            (take(g.between(own, &wanted)), take(g.between(&leaves[..1], &wanted)));
        let staged = own.iter().chain(&moving).copied().map(slot).collect();
        let [steady, timed, moving, of_partials] =
            [nodes, timed, moving, of_partials].map(|nodes| Tape::new(&nodes, &places));
        let start = |rate| partials.partition_point(|it| it.0 < rate);
        let partials_of = (0..states).map(|rate| start(rate)..start(rate + 1)).collect();
        let partial = |(rate, (by, expr))| Partial { rate, by, slot: slot(expr) };
        Self {
            states,
            varying,
            slots,
            outputs: outputs.into_iter().map(slot).collect(),
            partials: partials.into_iter().map(partial).collect(),
            partials_of,
            steady,
            timed,
            moving,
            of_partials,
            staged,
        }
    }

    /// How many derivatives a state has.
    pub fn width(&self) -> usize {
        self.states + self.varying.len()
    }
}
