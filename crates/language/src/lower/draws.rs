//! Lowers random draws.
//!
//! Their random numbers are a hash of the parameters. A draw is then a function of those, as every
//! other saved value is, whatever sampler or thread made it and however often its run was resumed.

use mixwell_graph::Expr;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

use super::{Frame, Lowerer};
use crate::program::Draw;

impl<'g> Lowerer<'_, 'g> {
    pub(super) fn draw(&mut self, draw: &Draw) -> Expr<'g> {
        let law = self.law(Frame::NONE, &draw.law, None);
        let (sampler, arguments) = law.sampler();
        let seeds = Vec::from_iter(draw.seeds.iter().map(|&id| self.flat(id)));
        let args = [&[self.g.concat(&seeds)], arguments].concat();
        let Draw { serial, is_coded, classes, .. } = draw.clone();
        self.g.opaque(&args, self.size(&draw.law.shape.dims), move |args, out| {
            let mix =
                |hash: u64, bits: u64| Xoshiro256PlusPlus::seed_from_u64(hash ^ bits).next_u64();
            let hash = args[0].iter().map(|x| x.to_bits()).fold(mix(0, serial as u64), mix);
            sampler.draw(&args[1..], &mut Xoshiro256PlusPlus::seed_from_u64(hash), out);
            for code in out.iter_mut().filter(|code| is_coded && !code.is_nan()) {
                *code = classes.as_ref().map_or(*code + 1.0, |all| all[*code as usize]);
            }
        })
    }
}
