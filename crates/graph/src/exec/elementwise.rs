//! Kernels that map rows to rows.

use fearless_simd::{f64x8, prelude::*};
use mixwell_numerics::special::{StudentTail, normal_lanes};
use mixwell_numerics::{LANES, elementary, first_lanes};

use super::address::Address;
use super::{Block, Routine, routine};
use crate::op::{Binary, Op, STUDENT_LOG_CDF, Special, Unary};
use crate::plan::{Fused, Kernel};

pub(super) fn routine<S: Simd>(
    simd: S,
    kernel: &Kernel,
    args: &[Address],
    out: Address,
) -> Routine {
    macro_rules! map {
        (|$($x:ident),*| $value:expr) => {{
            let &[$($x),*] = args else { unreachable!("{kernel:?} has other operands") };
            routine!(simd, |Block { start, len, .. }| {
                let (out, $($x),*) = (out.block(start), $($x.block(start)),*);
                for pack in 0..len.div_ceil(LANES) {
                    $(let $x = $x.load(simd, pack * LANES);)*
                    out.store(pack * LANES, $value);
                }
            })
        }};
    }
    macro_rules! all {
        ($value:expr) => {
            f64x8::splat(simd, $value)
        };
    }
    match kernel {
        Kernel::Copy => map!(|x| x),
        Kernel::Fused(Fused::MulAdd) => map!(|a, b, c| a.mul_add(b, c)),
        Kernel::Fused(Fused::MulSub) => map!(|a, b, c| a.mul_sub(b, c)),
        Kernel::Fused(Fused::SubMul) => map!(|a, b, c| (-a).mul_add(b, c)),
        Kernel::Map(Op::Select) => map!(|c, a, b| c.simd_eq(0.0).select(b, a)),
        Kernel::Map(Op::Unary(function)) => match function {
            Unary::Exp => map!(|x| elementary::exp(x)),
            Unary::ExpM1 => map!(|x| elementary::exp_m1(x)),
            Unary::ExpNegAbs => map!(|x| elementary::exp(-x.abs())),
            Unary::Ln => map!(|x| elementary::ln(x)),
            Unary::Ln1p => map!(|x| elementary::ln_1p(x)),
            Unary::Sin => map!(|x| elementary::sin(x)),
            Unary::Cos => map!(|x| elementary::cos(x)),
            Unary::LnGamma => map!(|x| elementary::ln_gamma(x)),
            Unary::Digamma => map!(|x| elementary::digamma(x)),
            Unary::NormalLogCdf => map!(|x| normal_lanes::log_cdf(x)),
            Unary::NormalLogCdfSlope => map!(|x| normal_lanes::log_cdf_slope(x)),
            Unary::Sqrt => map!(|x| x.sqrt()),
            Unary::Square => map!(|x| x * x),
            Unary::Recip => map!(|x| all!(1.0) / x),
            Unary::Abs => map!(|x| x.abs()),
            Unary::Sign => map!(|x| x.abs().simd_gt(0.0).select(all!(1.0).copysign(x), all!(0.0))),
            Unary::Softplus | Unary::InvLogit => unreachable!("plans expand {function:?}"),
        },
        Kernel::Map(Op::Binary(function)) => match function {
            Binary::Add => map!(|a, b| a + b),
            Binary::Sub => map!(|a, b| a - b),
            Binary::Mul => map!(|a, b| a * b),
            Binary::MulOrZero => map!(|a, b| a.simd_eq(0.0).select(all!(0.0), a * b)),
            Binary::Min => map!(|a, b| (a.simd_lt(b) | a.is_nan()).select(a, b)),
            Binary::Max => map!(|a, b| (a.simd_gt(b) | a.is_nan()).select(a, b)),
            Binary::Less => map!(|a, b| a.simd_lt(b).select(all!(1.0), all!(0.0))),
            Binary::LessOrEqual => map!(|a, b| a.simd_le(b).select(all!(1.0), all!(0.0))),
            Binary::Equal => map!(|a, b| a.simd_eq(b).select(all!(1.0), all!(0.0))),
            Binary::LogAddExp => unreachable!("plans expand {function:?}"),
            Binary::Logistic => map!(|x, t| x.simd_lt(0.0).select(t, all!(1.0)) / (t + 1.0)),
        },
        Kernel::Map(op @ Op::Special { function, partial })
            if **function == STUDENT_LOG_CDF && args[0].is_repeated() =>
        {
            let (op, output, nu, z) =
                (op.clone(), partial.map_or(0, |at| at + 1), args[0], args[1]);
            let mut tail: Option<StudentTail> = None;
            routine!(simd, |Block { start, len, .. }| {
                let (nu, z, out) = (nu.get(0), z.block(start), out.block(start));
                if tail.as_ref().is_none_or(|tail| tail.nu() != nu) {
                    tail = StudentTail::new(nu);
                }
                for first in (0..len).step_by(LANES) {
                    let values = match &tail {
                        Some(tail) => {
                            tail.at(first_lanes(z.load(simd, first), len - first))[output]
                        }
                        None => all!(f64::NAN),
                    };
                    out.store(first, values);
                    if !values.abs().simd_le(f64::MAX).all_true() {
                        (first..len.min(first + LANES))
                            .for_each(|row| out.set(row, op.element(&[nu, z.get(row)])));
                    }
                }
            })
        }
        Kernel::Map(op) => one_at_a_time(op.clone(), args.to_vec(), out),
        _ => unreachable!("{kernel:?} is not elementwise"),
    }
}

pub(super) fn one_at_a_time(op: Op, args: Vec<Address>, out: Address) -> Routine {
    Box::new(move |Block { start, len, .. }| {
        let mut x = [0.0; Special::MAX_ARGUMENTS];
        for row in 0..len {
            x.iter_mut().zip(&args).for_each(|(x, arg)| *x = arg.block(start).get(row));
            out.block(start).set(row, op.element(&x[..args.len()]));
        }
    })
}
