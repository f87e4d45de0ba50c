//! Kernels that need all of their operands at once.

use fearless_simd::Simd;
use mixwell_numerics::{Dense, Isa, LANES, Padded};

use super::address::Address;
use super::{Block, Routine, routine};
use crate::op::Op;
use crate::plain;

pub(super) fn routine<S: Simd>(
    simd: S,
    isa: Isa,
    op: &Op,
    args: Vec<Address>,
    mut out: Address,
) -> Routine {
    let len = out.read().len();
    match *op {
        Op::Concat => routine!(simd, |_| {
            let mut offset = 0;
            for piece in &args {
                let (piece, count) = (piece.every_row(), piece.read().len());
                let body = count - count % LANES;
                for row in (0..body).step_by(LANES) {
                    out.store(offset + row, piece.load(simd, row));
                }
                for row in (body..count).take(LANES - 1) {
                    out.set(offset + row, piece.get(row));
                }
                offset += count;
            }
        }),
        Op::MatMul { m, k, n: 1 } => {
            let (mut left, mut right) = (Dense::zeros(m, k), Padded::zeros(k));
            Box::new(move |_| {
                left.read(args[0].read());
                right.copy_from_slice(args[1].read());
                left.dots(isa, right.packs(), out.write());
            })
        }
        Op::MatMul { m, k, n } => {
            let (mut right, mut product) = (Dense::zeros(k, n), Dense::zeros(m, n));
            Box::new(move |_| {
                right.read(args[1].read());
                product.set_product(isa, (args[0].read(), k), &right);
                product.write(out.write());
            })
        }
        Op::Cholesky { n } => {
            let (mut matrix, mut scratch) = (Dense::zeros(n, n), Padded::zeros(n));
            Box::new(move |_| {
                matrix.read(args[0].read());
                matrix.cholesky(isa, out.write(), &mut scratch);
            })
        }
        // One right-hand side would use a lane of each pack.
        Op::Solve { n, transposed } if len == n && n > LANES => routine!(simd, |_| {
            let (lower, out) = (args[0].read(), out.write());
            out.copy_from_slice(args[1].read());
            for i in (0..n).map(|step| if transposed { n - 1 - step } else { step }) {
                let (row, (before, own)) = (&lower[i * n..][..=i], out.split_at_mut(i));
                if transposed {
                    own[0] /= row[i];
                    before.iter_mut().zip(row).for_each(|(x, entry)| *x -= entry * own[0]);
                } else {
                    let ((entries, _), (known, rest)) =
                        (row.as_chunks::<LANES>(), before.as_chunks::<LANES>());
                    let mut sums = [0.0; LANES];
                    for (entries, known) in entries.iter().zip(known) {
                        (0..LANES).for_each(|k| sums[k] += entries[k] * known[k]);
                    }
                    let last = rest.iter().zip(&row[i - rest.len()..]).map(|(x, entry)| x * entry);
                    own[0] = (own[0] - sums.iter().sum::<f64>() - last.sum::<f64>()) / row[i];
                }
            }
        }),
        Op::Solve { n, transposed } => {
            let (mut matrix, mut scratch) = (Dense::zeros(n, len / n), Padded::zeros(len / n));
            let mut upper = vec![0.0; if transposed { n * n } else { 0 }];
            Box::new(move |_| {
                let lower = args[0].read();
                for (i, row) in upper.chunks_exact_mut(n).enumerate() {
                    (i..n).for_each(|j| row[j] = lower[j * n + i]);
                }
                matrix.read(args[1].read());
                matrix.solve(
                    isa,
                    if transposed { &upper } else { lower },
                    transposed,
                    &mut scratch,
                );
                matrix.write(out.write());
            })
        }
        Op::Scan { transposed } if args.len() == 2 => Box::new(move |_| {
            let (offsets, slopes, out) = (args[0].read(), args[1].read(), out.write());
            let (start, rest) = if transposed { (len - 1, 0..len - 1) } else { (0, 1..len) };
            out[start] = offsets[start];
            let rows = out[rest.clone()].iter_mut().zip(offsets[rest].iter().zip(&slopes[1..]));
            if transposed { carry(offsets[start], rows.rev()) } else { carry(offsets[start], rows) }
        }),
        _ => {
            let op = op.clone();
            Box::new(move |_| {
                plain::apply(&op, &args.iter().map(Address::read).collect::<Vec<_>>(), out.write())
            })
        }
    }
}

/// A first-order linear recurrence. Going two rows a step halves the chain of dependent operations.
#[inline(always)]
fn carry<'a>(mut value: f64, mut rows: impl Iterator<Item = (&'a mut f64, (&'a f64, &'a f64))>) {
    while let Some((out, (a, b))) = rows.next() {
        *out = a + b * value;
        let Some((out, (c, d))) = rows.next() else { return };
        value = (c + d * a) + (d * b) * value;
        *out = value;
    }
}
