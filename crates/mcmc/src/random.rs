//! Each chain's stream of random numbers.

use rand::SeedableRng;

/// The generator that a chain carries in its state.
pub type ChainRng = rand_xoshiro::Xoshiro256PlusPlus;

/// The stream of chain `index`. It depends on nothing else, and overlaps no other chain's.
pub fn chain_rng(seed: u64, index: usize) -> ChainRng {
    let mut rng = ChainRng::seed_from_u64(seed);
    (0..index).for_each(|_| rng.jump());
    rng
}
