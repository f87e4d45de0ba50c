//! The right-hand side of a system and its derivatives, as a list of operations on single numbers.

use foldhash::{HashMap, HashSet};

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
    /// What depends on the operands alone, and what on the time and the states too.
    steady: Tape,
    moving: Tape,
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
        let mut moves: HashSet<NodeId> = leaves[..=states].iter().map(|it| it.id()).collect();
        let (mut slots, mut steady, mut moving) = (vec![0.0; leaves.len()], Vec::new(), Vec::new());
        for expr in g.reach(&wanted, |_| true) {
            let (node, out) = (expr.node(), slots.len() as u32);
            if places.contains_key(&expr.id()) {
                continue;
            }
            places.insert(expr.id(), out);
            slots.push(expr.number().unwrap_or(0.0));
            if expr.constant().is_some() {
                continue;
            }
            let is_moving = node.args.iter().any(|arg| moves.contains(arg));
            moves.extend(is_moving.then(|| expr.id()));
            let list = if is_moving { &mut moving } else { &mut steady };
            list.push(expr);
        }
        let [steady, moving] = [steady, moving].map(|nodes| Tape::new(&nodes, &places));
        let slot = |expr: Expr| places[&expr.id()] as usize;
        let partial = |(rate, (by, expr))| Partial { rate, by, slot: slot(expr) };
        let partials = partials.into_iter().map(partial).collect();
        let outputs = outputs.into_iter().map(slot).collect();
        Self { states, varying, slots, outputs, partials, steady, moving }
    }

    /// How many numbers go with a state: itself, and its derivatives.
    pub fn width(&self) -> usize {
        1 + self.states + self.varying.len()
    }

    pub fn run_steady(&self, slots: &mut [f64]) {
        self.steady.run::<1>(slots.as_chunks_mut().0);
    }

    pub fn run_moving(&self, slots: &mut [f64]) {
        self.moving.run::<1>(slots.as_chunks_mut().0);
    }
}
