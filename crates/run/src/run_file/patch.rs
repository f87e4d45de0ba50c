//! A chain's state as a patch to an earlier one.
//!
//! Most of a large state is its metric, which soon stops changing. Saved whole twice a second, it
//! would outweigh the draws many times over.

use zstd::zstd_safe::{self, CCtx, CParameter, DCtx};

/// The smallest state that is worth patching.
const WORTHWHILE: usize = 1 << 14;
/// How many times as long as its base a patched state may be, which bounds what a reader allocates.
const MAX_GROWTH: usize = 2;

/// The last state that a chain saved whole.
#[derive(Default)]
pub struct Base {
    state: Vec<u8>,
    /// Bytes of the patches to it so far.
    spent: usize,
}

impl Base {
    /// A patch that gives `state`, or `None` if that is better saved whole, as the next base.
    pub fn patch(&mut self, state: &[u8]) -> Option<Vec<u8>> {
        if state.len() < WORTHWHILE {
            *self = Self::default();
            return None;
        }
        // Patches grow as their base ages, so it is renewed once they have cost a few like it.
        let usable = state.len() <= MAX_GROWTH * self.state.len() && self.spent < 4 * state.len();
        let patch = usable.then(|| compress(&self.state, state).ok()).flatten();
        let patch = patch.filter(|patch| patch.len() < state.len() / 2);
        match &patch {
            Some(patch) => self.spent += patch.len(),
            None => *self = Self { state: state.to_vec(), spent: 0 },
        }
        patch
    }
}

fn compress(base: &[u8], state: &[u8]) -> Result<Vec<u8>, zstd_safe::ErrorCode> {
    let window = ((base.len() + state.len()).ilog2() + 1).min(30);
    let mut context = CCtx::create();
    context.set_parameter(CParameter::CompressionLevel(1))?;
    context.set_parameter(CParameter::WindowLog(window))?;
    context.set_parameter(CParameter::EnableLongDistanceMatching(true))?;
    context.ref_prefix(base)?;
    let mut patch = Vec::with_capacity(zstd_safe::compress_bound(state.len()));
    context.compress2(&mut patch, state)?;
    Ok(patch)
}

/// The state that `patch` makes of `base`, if it is a patch.
pub(super) fn apply(base: &[u8], patch: &[u8]) -> Option<Vec<u8>> {
    let mut state = Vec::new();
    state.try_reserve_exact(MAX_GROWTH * base.len()).ok()?;
    let mut context = DCtx::create();
    context.ref_prefix(base).ok()?;
    context.decompress(&mut state, patch).ok()?;
    Some(state)
}

#[cfg(test)]
mod tests {
    use rand::Rng;

    use super::{Base, apply};

    #[test]
    fn a_patch_costs_about_what_changed_even_if_the_rest_has_moved() {
        let (mut rng, mut first) = (mixwell_mcmc::chain_rng(1, 0), vec![0; 1 << 20]);
        rng.fill_bytes(&mut first);
        let mut second = [&[7], &first[..]].concat();
        rng.fill_bytes(&mut second[500_000..520_000]);

        let mut base = Base::default();
        assert_eq!(base.patch(&first), None);
        let patch = base.patch(&second).unwrap();
        assert!(patch.len() < 22_000, "{}", patch.len());
        assert!(apply(&first, &patch).unwrap() == second);
        assert_eq!(apply(&first[..1000], &patch), None);

        rng.fill_bytes(&mut second);
        assert_eq!(base.patch(&second), None);
        assert!(base.patch(&second).unwrap().len() < 1_000);
    }
}
