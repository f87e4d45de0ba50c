//! The right-hand side of a system and its derivatives, as a list of operations on single numbers.

use foldhash::{HashMap, HashSet};

use crate::expr::Expr;
use crate::graph::{Graph, NodeId};
use crate::op::{Binary, Op, Special, Unary};

/// The commonest operations are told apart in one step.
#[derive(Debug)]
enum Operation {
    Add,
    Sub,
    Mul,
    Unary(Unary),
    Other(Box<Op>),
}

#[derive(Debug)]
struct Instruction {
    operation: Operation,
    args: [u32; Special::MAX_ARGUMENTS],
    arity: u32,
    out: u32,
}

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
    steady: Vec<Instruction>,
    moving: Vec<Instruction>,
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
            let operation = match &node.op {
                Op::Constant(_) => continue,
                Op::Detach | Op::Mark => Operation::Other(Box::new(Op::Binary(Binary::Max))),
                Op::Binary(Binary::Add) => Operation::Add,
                Op::Binary(Binary::Sub) => Operation::Sub,
                Op::Binary(Binary::Mul) => Operation::Mul,
                Op::Unary(function) => Operation::Unary(*function),
                op => Operation::Other(Box::new(op.clone())),
            };
            // A lone operand is repeated, so the larger of the two is a copy of it.
            let args = std::array::from_fn(|i| places[&node.args[i.min(node.args.len() - 1)]]);
            let arity = if node.op.is_elementwise() { node.args.len() as u32 } else { 2 };
            let is_moving = node.args.iter().any(|arg| moves.contains(arg));
            moves.extend(is_moving.then(|| expr.id()));
            let list = if is_moving { &mut moving } else { &mut steady };
            list.push(Instruction { operation, args, arity, out });
        }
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
        run(&self.steady, slots);
    }

    pub fn run_moving(&self, slots: &mut [f64]) {
        run(&self.moving, slots);
    }
}

fn run(instructions: &[Instruction], slots: &mut [f64]) {
    for Instruction { operation, args, arity, out } in instructions {
        let (a, b) = (slots[args[0] as usize], slots[args[1] as usize]);
        slots[*out as usize] = match operation {
            Operation::Add => a + b,
            Operation::Sub => a - b,
            Operation::Mul => a * b,
            Operation::Unary(function) => function.apply(a),
            Operation::Other(op) => {
                op.element(&args.map(|it| slots[it as usize])[..*arity as usize])
            }
        };
    }
}
