//! A tight interpreter for runs of scalar steps.

use fearless_simd::{f64x8, prelude::*};

use super::address::{Binder, Cell};
use super::elementwise::one_at_a_time;
use super::{Block, Routine, routine};
use crate::op::{Binary, Op, Unary};
use crate::plan::{Fused, Kernel, Step};

/// The commonest operations have codes of their own, which saves them a second jump.
#[derive(Clone, Copy)]
#[repr(u8)]
enum Code {
    Add,
    Sub,
    Mul,
    Square,
    Recip,
    Exp,
    Ln,
    MulAdd,
    MulSub,
    SubMul,
    Select,
    Splat,
    Unary(Unary),
    Binary(Binary),
    /// The routine at this position in a list.
    Call(u32),
}

struct Instruction {
    code: Code,
    args: [Cell; 3],
    out: Cell,
}

pub(super) fn routine<S: Simd>(simd: S, steps: &[Step], binder: &Binder) -> Routine {
    let (program, mut calls) = assemble(steps, binder);
    routine!(simd, |block| for &Instruction { code, args: [a, b, c], out } in &program {
        let a = a.get();
        let value = match code {
            Code::Add => a + b.get(),
            Code::Sub => a - b.get(),
            Code::Mul => a * b.get(),
            Code::Square => a * a,
            Code::Recip => 1.0 / a,
            Code::Exp => a.exp(),
            Code::Ln => a.ln(),
            Code::MulAdd => a * b.get() + c.get(),
            Code::MulSub => a * b.get() - c.get(),
            Code::SubMul => c.get() - a * b.get(),
            Code::Select => Op::Select.element(&[a, b.get(), c.get()]),
            Code::Unary(function) => function.apply(a),
            Code::Binary(function) => function.apply(a, b.get()),
            Code::Splat => {
                out.pack().store(0, f64x8::splat(simd, a));
                continue;
            }
            Code::Call(position) => {
                calls[position as usize](block);
                continue;
            }
        };
        out.pack().set(0, value);
    })
}

fn assemble(steps: &[Step], binder: &Binder) -> (Vec<Instruction>, Vec<Routine>) {
    let mut calls = Vec::new();
    let instruction = |step: &Step| {
        let args: Vec<_> = step.args.iter().map(|arg| binder.bind(arg)).collect();
        let out = binder.bind(&step.out);
        let code = match &step.kernel {
            Kernel::Map(Op::Binary(Binary::Add)) => Code::Add,
            Kernel::Map(Op::Binary(Binary::Sub)) => Code::Sub,
            Kernel::Map(Op::Binary(Binary::Mul)) => Code::Mul,
            Kernel::Map(Op::Binary(function)) => Code::Binary(*function),
            Kernel::Map(Op::Unary(Unary::Square)) => Code::Square,
            Kernel::Map(Op::Unary(Unary::Recip)) => Code::Recip,
            Kernel::Map(Op::Unary(Unary::Exp)) => Code::Exp,
            Kernel::Map(Op::Unary(Unary::Ln)) => Code::Ln,
            Kernel::Map(Op::Unary(function)) => Code::Unary(*function),
            Kernel::Map(Op::Select) => Code::Select,
            Kernel::Map(op) => {
                calls.push(one_at_a_time(op.clone(), args.clone(), out));
                Code::Call(calls.len() as u32 - 1)
            }
            Kernel::Fused(Fused::MulAdd) => Code::MulAdd,
            Kernel::Fused(Fused::MulSub) => Code::MulSub,
            Kernel::Fused(Fused::SubMul) => Code::SubMul,
            Kernel::Splat => Code::Splat,
            kernel => unreachable!("{kernel:?} is not scalar"),
        };
        Instruction {
            code,
            args: [0, 1, 2].map(|i| args[i.min(args.len() - 1)].cell()),
            out: out.cell(),
        }
    };
    (steps.iter().map(instruction).collect(), calls)
}
