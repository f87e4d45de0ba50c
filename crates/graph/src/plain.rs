//! The plain evaluator: slow and obvious. It folds constants, and tests hold the vector kernels to it.

use foldhash::HashMap;
use mixwell_system::memory;

use crate::expr::Expr;
use crate::graph::Graph;
use crate::op::{Op, Special};

/// The values of `outputs`.
pub fn evaluate(graph: &Graph, outputs: &[Expr], inputs: &[f64], knobs: &[f64]) -> Vec<Vec<f64>> {
    let mut values: HashMap<_, Vec<f64>> = HashMap::default();
    for expr in graph.reach(outputs, |_| true) {
        let node = expr.node();
        let value = match &node.op {
            Op::Constant(constant) => constant.0.to_vec(),
            Op::Input { offset } => inputs[*offset..][..node.len].to_vec(),
            Op::Knob { offset } => knobs[*offset..][..node.len].to_vec(),
            op => compute(
                op,
                &node.args.iter().map(|id| &values[id][..]).collect::<Vec<_>>(),
                node.len,
            ),
        };
        values.insert(expr.id(), value);
    }
    outputs.iter().map(|output| values[&output.id()].clone()).collect()
}

/// The `len` values of an operation that has operands.
pub(crate) fn compute(op: &Op, args: &[&[f64]], len: usize) -> Vec<f64> {
    let mut out = memory::zeros(len);
    apply(op, args, &mut out);
    out
}

/// Overwrites `out` with the values of an operation that has operands.
pub(crate) fn apply(op: &Op, args: &[&[f64]], out: &mut [f64]) {
    let (a, len) = (args[0], out.len());
    let mut fill =
        |f: &dyn Fn(usize) -> f64| out.iter_mut().enumerate().for_each(|(i, y)| *y = f(i));
    match op {
        Op::Unary(_) | Op::Binary(_) | Op::Select | Op::Special { .. } => {
            let mut x = [0.0; Special::MAX_ARGUMENTS];
            for (i, y) in out.iter_mut().enumerate() {
                x.iter_mut().zip(args).for_each(|(x, arg)| *x = arg[i.min(arg.len() - 1)]);
                *y = op.element(&x[..args.len()]);
            }
        }
        Op::Detach | Op::Mark => out.copy_from_slice(a),
        Op::Broadcast => out.fill(a[0]),
        Op::Sum => out[0] = a.iter().fold(0.0, |sum, x| sum + x),
        Op::Slice { start } => out.copy_from_slice(&a[*start..][..len]),
        Op::Concat => out.copy_from_slice(&args.concat()),
        Op::Gather(index) => out.iter_mut().zip(&index[..]).for_each(|(y, &i)| *y = a[i as usize]),
        Op::Scatter(index) => {
            out.fill(0.0);
            index.iter().zip(a).for_each(|(&i, x)| out[i as usize] += x);
        }
        Op::MatVec(matrix) => fill(&|i| matrix.columns().zip(a).map(|(x, b)| x[i] * b).sum()),
        Op::MatTVec(matrix) => {
            for (y, column) in out.iter_mut().zip(matrix.columns()) {
                *y = column.iter().zip(a).map(|(x, r)| x * r).sum();
            }
        }
        &Op::MatMul { k, n, .. } => {
            fill(&|i| (0..k).map(|j| a[i / n * k + j] * args[1][j * n + i % n]).sum());
        }
        &Op::Cholesky { n } => {
            out.fill(0.0);
            for (i, j) in (0..n).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let known: f64 = (0..j).map(|k| out[i * n + k] * out[j * n + k]).sum();
                let rest = a[i * n + j] - known;
                out[i * n + j] = if i == j { rest.sqrt() } else { rest / out[j * n + j] };
            }
        }
        &Op::Solve { n, transposed } => {
            let width = len / n;
            for (step, c) in (0..n).flat_map(|step| (0..width).map(move |c| (step, c))) {
                let i = if transposed { n - 1 - step } else { step };
                let known: f64 = match transposed {
                    true => (i + 1..n).map(|k| a[k * n + i] * out[k * width + c]).sum(),
                    false => (0..i).map(|k| a[i * n + k] * out[k * width + c]).sum(),
                };
                out[i * width + c] = (args[1][i * width + c] - known) / a[i * n + i];
            }
        }
        Op::Scan { transposed } => {
            let order = args.len() - 1;
            out.copy_from_slice(a);
            for step in order..len {
                let t = if *transposed { len - 1 + order - step } else { step };
                for (k, slope) in args.iter().enumerate().skip(1) {
                    let (to, from) = if *transposed { (t - k, t) } else { (t, t - k) };
                    out[to] += slope[t] * out[from];
                }
            }
        }
        Op::Routine(call) => call.run(args, out),
        Op::Constant(_) | Op::Input { .. } | Op::Knob { .. } | Op::Placeholder { .. } => {
            unreachable!("{op:?} has no operands")
        }
    }
}
