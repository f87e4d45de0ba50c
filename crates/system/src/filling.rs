//! An array in the making. Filling a long one is mostly page faults, so it asks for huge pages.

use std::ops::Deref;

use bytemuck::{Pod, cast_slice};
use memmap2::MmapMut;

use crate::memory;

const HUGE_PAGE: usize = 1 << 21;

/// An array that can be added to, and becomes a [`Shared`](crate::Shared) without being copied.
pub struct Filling<T>(Store<T>);

enum Store<T> {
    Heap(Vec<T>),
    Mapped { pages: MmapMut, used: usize },
}

impl<T: Pod> Filling<T> {
    /// An empty array, for about `len` values. That is only a hint, which may be far out.
    pub fn expecting(len: usize) -> Self {
        let bytes = len.saturating_mul(size_of::<T>());
        let whole = bytes.checked_next_multiple_of(HUGE_PAGE).filter(|_| bytes >= HUGE_PAGE);
        let Some(Ok(pages)) = whole.map(MmapMut::map_anon) else {
            return Vec::with_capacity(if bytes < HUGE_PAGE { len } else { 0 }).into();
        };
        // A system without them gives ordinary ones.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Self(Store::Mapped { pages, used: 0 })
    }

    /// Appends `more`.
    pub fn append(&mut self, more: &[T]) {
        match &mut self.0 {
            Store::Heap(values) => memory::extend(values, more.iter().copied()),
            Store::Mapped { pages, used } if size_of_val(more) <= pages.len() - *used => {
                pages[*used..][..size_of_val(more)].copy_from_slice(cast_slice(more));
                *used += size_of_val(more);
            }
            Store::Mapped { .. } => {
                *self = memory::collect(self.iter().chain(more).copied()).into();
            }
        }
    }
}

impl<T: Pod> Deref for Filling<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Store::Heap(values) => values,
            Store::Mapped { pages, used } => cast_slice(&pages[..*used]),
        }
    }
}

impl<T> From<Vec<T>> for Filling<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Store::Heap(values))
    }
}

impl<T> Default for Filling<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_values_are_the_same_whatever_was_expected() {
        let values = Vec::from_iter(0..600_000_u64);
        for expected in [0, 1_000, 300_000, 600_000, 5_000_000, usize::MAX] {
            let mut filling = super::Filling::expecting(expected);
            values.chunks(7_001).for_each(|chunk| filling.append(chunk));
            assert!(*filling == *values, "{expected}");
        }
    }
}
