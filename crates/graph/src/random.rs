//! Random numbers that are a hash of a seed in the graph.

use std::sync::Arc;

use crate::expr::Expr;
use crate::routine::Routine;

/// SplitMix64's finaliser.
fn scrambled(bits: u64) -> u64 {
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// Independent numbers, given one after another.
pub struct Stream<'g> {
    seed: Expr<'g>,
    serial: u64,
}

impl<'g> Stream<'g> {
    /// Streams with one `seed` and different `number`s are independent.
    pub fn new(seed: Expr<'g>, number: u16) -> Self {
        Self { seed, serial: u64::from(number) << 48 }
    }

    /// Numbers strictly between 0 and 1.
    pub fn uniforms(&mut self, len: usize) -> Expr<'g> {
        let routine = Arc::new(Uniforms { before: self.serial });
        self.serial += len as u64;
        self.seed.graph().record(routine, &[self.seed], len)
    }

    /// Standard normals, by Box and Muller's method.
    pub fn normals(&mut self, len: usize) -> Expr<'g> {
        let radii = (-2.0 * self.uniforms(len.div_ceil(2)).ln()).sqrt();
        let angles = std::f64::consts::TAU * self.uniforms(radii.len());
        self.seed.graph().concat(&[radii * angles.cos(), radii * angles.sin()]).slice(0, len)
    }
}

#[derive(Debug)]
struct Uniforms {
    before: u64,
}

impl Routine for Uniforms {
    fn run(&self, args: &[&[f64]], record: &mut [f64]) {
        let seed = scrambled(args[0][0].to_bits());
        for (uniform, serial) in record.iter_mut().zip(self.before + 1..) {
            let bits = scrambled(seed.wrapping_add(serial.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
            *uniform = ((bits >> 12) as i64 as f64 + 0.5) / (1u64 << 52) as f64;
        }
    }

    fn pull_back(&self, _: &[&[f64]], _: &[f64], _: &[f64], _: &mut [&mut [f64]]) {}

    fn cost(&self) -> usize {
        40
    }
}
