//! Elementwise nodes as a list of operations on numbered slots, for work that goes one step at a time.

use std::array::from_fn;

use fearless_simd::{f64x8, prelude::*};
use foldhash::HashMap;
use mixwell_numerics::{Pack, elementary};

use crate::expr::Expr;
use crate::graph::NodeId;
use crate::op::{Binary, Op, Special, Unary};

/// The commonest operations are told apart in one step.
#[derive(Debug)]
enum Operation {
    Add,
    Sub,
    Mul,
    Select,
    Copy,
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

#[derive(Debug)]
pub(crate) struct Tape(Vec<Instruction>);

impl Tape {
    /// Computes `nodes` in turn. `slots` has a place for each of them, and for all that they read.
    pub fn new(nodes: &[Expr], slots: &HashMap<NodeId, u32>) -> Self {
        let instruction = |expr: &Expr| {
            let node = expr.node();
            let operation = match &node.op {
                Op::Detach | Op::Mark => Operation::Copy,
                Op::Binary(Binary::Add) => Operation::Add,
                Op::Binary(Binary::Sub) => Operation::Sub,
                Op::Binary(Binary::Mul) => Operation::Mul,
                Op::Select => Operation::Select,
                Op::Unary(function) => Operation::Unary(*function),
                op if op.is_elementwise() => Operation::Other(Box::new(op.clone())),
                op => unreachable!("{op:?} is not elementwise"),
            };
            let args = from_fn(|i| slots[&node.args[i.min(node.args.len() - 1)]]);
            Instruction { operation, args, arity: node.args.len() as u32, out: slots[&expr.id()] }
        };
        Self(nodes.iter().map(instruction).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Runs `N` cases side by side.
    #[inline(always)]
    pub fn run<const N: usize>(&self, slots: &mut [[f64; N]]) {
        for instruction in &self.0 {
            slots[instruction.out as usize] = instruction.apply(&instruction.args, slots);
        }
    }

    /// Runs one of the cases that the slots' lanes hold.
    #[inline(always)]
    pub fn run_lane(&self, slots: &mut [Pack], lane: usize) {
        for instruction in &self.0 {
            let at = |arg: usize| slots[instruction.args[arg] as usize].0[lane];
            slots[instruction.out as usize].0[lane] = match instruction.operation {
                Operation::Add => at(0) + at(1),
                Operation::Sub => at(0) - at(1),
                Operation::Mul => at(0) * at(1),
                Operation::Unary(Unary::Recip) => 1.0 / at(0),
                _ => instruction.in_lane(slots, lane),
            };
        }
    }

    /// Runs them all.
    #[inline(always)]
    pub fn run_packs<S: Simd>(&self, simd: S, slots: &mut [Pack]) {
        for instruction @ Instruction { operation, args, out, .. } in &self.0 {
            let (a, b) = (slots[args[0] as usize].load(simd), slots[args[1] as usize].load(simd));
            let values = match operation {
                Operation::Add => a + b,
                Operation::Sub => a - b,
                Operation::Mul => a * b,
                Operation::Unary(Unary::Square) => a * a,
                Operation::Unary(Unary::Recip) => f64x8::splat(simd, 1.0) / a,
                Operation::Unary(Unary::Exp) => elementary::exp(a),
                _ => Pack(from_fn(|lane| instruction.in_lane(slots, lane))).load(simd),
            };
            slots[*out as usize].store(values);
        }
    }
}

impl Instruction {
    fn in_lane(&self, slots: &[Pack], lane: usize) -> f64 {
        let own = self.args.map(|arg| [slots[arg as usize].0[lane]]);
        self.apply(&from_fn(|arg| arg as u32), &own)[0]
    }

    #[inline(always)]
    fn apply<const N: usize>(
        &self,
        args: &[u32; Special::MAX_ARGUMENTS],
        slots: &[[f64; N]],
    ) -> [f64; N] {
        let Self { operation, arity, .. } = self;
        let (a, b) = (slots[args[0] as usize], slots[args[1] as usize]);
        match operation {
            Operation::Add => from_fn(|i| a[i] + b[i]),
            Operation::Sub => from_fn(|i| a[i] - b[i]),
            Operation::Mul => from_fn(|i| a[i] * b[i]),
            Operation::Select => {
                let otherwise = slots[args[2] as usize];
                from_fn(|i| if a[i] != 0.0 { b[i] } else { otherwise[i] })
            }
            Operation::Copy => a,
            Operation::Unary(function) => from_fn(|i| function.apply(a[i])),
            Operation::Other(op) => {
                from_fn(|i| op.element(&args.map(|it| slots[it as usize][i])[..*arity as usize]))
            }
        }
    }
}
