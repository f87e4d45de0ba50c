//! A growing array that asks for huge pages when it is long.
//!
//! Fresh memory comes from the system a page at a time, and with pages of 4 kB that takes longer
//! than parsing or decompressing what fills them.

use std::fmt::{self, Debug};
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

const HUGE_PAGE: usize = 1 << 21;

/// The system has no room for an array.
#[derive(Clone, Copy, Debug)]
pub struct OutOfMemory;

/// Like a `Vec` of plain numbers, and quicker to fill if it is told its likely length.
pub struct Buffer<T>(Store<T>);

enum Store<T> {
    Heap(Vec<T>),
    /// Past the length, which counts elements, all is zero.
    Pages(MmapMut, usize),
}

impl<T: Pod> Buffer<T> {
    /// Whether an array of `len` elements fills a huge page.
    pub(crate) fn is_long(len: usize) -> bool {
        len >= HUGE_PAGE / size_of::<T>()
    }

    /// An empty array that will grow to about `len`. Room that is never used costs nothing.
    pub fn expecting(len: usize) -> Self {
        Self(match Self::pages(len, len.saturating_add(len / 4)) {
            Some(pages) => Store::Pages(pages, 0),
            // If a long guess cannot be met, the truth may still be.
            None => Store::Heap(Vec::with_capacity(if Self::is_long(len) { 0 } else { len })),
        })
    }

    /// An array of `len` zeros, whose pages the system supplies only as they are written.
    pub fn zeros(len: usize) -> Result<Self, OutOfMemory> {
        Ok(Self(match Self::pages(len, len) {
            Some(pages) => Store::Pages(pages, len),
            None => Store::Heap(bytemuck::try_zeroed_vec(len).map_err(|()| OutOfMemory)?),
        }))
    }

    /// Room for `most` elements, if the `likely` ones are many and the system has it.
    fn pages(likely: usize, most: usize) -> Option<MmapMut> {
        let size = most.checked_mul(size_of::<T>()).filter(|_| Self::is_long(likely))?;
        // Linux aligns a mapping to huge pages if its size is a whole number of them.
        let pages = MmapMut::map_anon(size.checked_next_multiple_of(HUGE_PAGE)?).ok()?;
        // The last page is huge only if that wastes little. Small pages serve if this is refused.
        #[cfg(target_os = "linux")]
        {
            let huge = (likely + likely / 8) * size_of::<T>() / HUGE_PAGE * HUGE_PAGE;
            let _ = pages.advise_range(memmap2::Advice::HugePage, 0, huge.min(pages.len()));
        }
        Some(pages)
    }

    /// Makes room for `more` elements.
    #[inline]
    pub fn try_reserve(&mut self, more: usize) -> Result<(), OutOfMemory> {
        let spare = match &self.0 {
            Store::Heap(values) => values.capacity() - values.len(),
            Store::Pages(pages, len) => pages.len() / size_of::<T>() - len,
        };
        if more <= spare { Ok(()) } else { self.enlarge(more) }
    }

    #[cold]
    fn enlarge(&mut self, more: usize) -> Result<(), OutOfMemory> {
        let (len, needed) = (self.len(), self.len().checked_add(more).ok_or(OutOfMemory)?);
        let room = needed.max(2 * len);
        match (Self::pages(room, room), &mut self.0) {
            (Some(mut pages), _) => {
                bytemuck::cast_slice_mut(&mut pages)[..len].copy_from_slice(self);
                self.0 = Store::Pages(pages, len);
                Ok(())
            }
            (None, Store::Heap(values)) => values.try_reserve(more).map_err(|_| OutOfMemory),
            (None, Store::Pages(..)) => Err(OutOfMemory),
        }
    }

    /// Appends `new`. Like a `Vec`, it gives up if there is no room.
    #[inline]
    pub fn extend_from_slice(&mut self, new: &[T]) {
        match &mut self.0 {
            Store::Heap(values) if new.len() <= values.capacity() - values.len() => {
                values.extend_from_slice(new)
            }
            _ => self.try_grow(new.len()).expect("there is memory").copy_from_slice(new),
        }
    }

    /// Appends `new`, as [`extend_from_slice`](Self::extend_from_slice) does.
    pub fn extend(&mut self, new: impl ExactSizeIterator<Item = T>) {
        let room = self.try_grow(new.len()).expect("there is memory");
        room.iter_mut().zip(new).for_each(|(slot, value)| *slot = value);
    }

    /// Appends `more` zeros, and gives them to be filled.
    #[inline]
    pub fn try_grow(&mut self, more: usize) -> Result<&mut [T], OutOfMemory> {
        self.try_reserve(more)?;
        let start = self.len();
        match &mut self.0 {
            Store::Heap(values) => values.resize(start + more, T::zeroed()),
            Store::Pages(_, len) => *len += more,
        }
        Ok(&mut self[start..])
    }
}

/// Has the allocator keep a few freed megabytes, for work that frees and allocates that much in turn.
///
/// glibc would give them back to the system each time. It keeps twice the largest block that has been
/// freed: see `M_MMAP_THRESHOLD` in mallopt(3). The block is never touched, so it costs nothing.
pub fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(2 * HUGE_PAGE)));
}

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Buffer<T> {
    fn from(values: Vec<T>) -> Self {
        Self(Store::Heap(values))
    }
}

impl<T: Pod> FromIterator<T> for Buffer<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        let values = values.into_iter();
        let (len, most) = values.size_hint();
        match Self::pages(len, len).filter(|_| most == Some(len)) {
            Some(pages) => {
                let mut buffer = Self(Store::Pages(pages, len));
                buffer.iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
                buffer
            }
            None => Vec::from_iter(values).into(),
        }
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        self.iter().copied().collect()
    }
}

impl<T: Pod + Debug> Debug for Buffer<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        (**self).fmt(out)
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Store::Heap(values) => values,
            Store::Pages(pages, len) => &bytemuck::cast_slice(pages)[..*len],
        }
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match &mut self.0 {
            Store::Heap(values) => values,
            Store::Pages(pages, len) => &mut bytemuck::cast_slice_mut(pages)[..*len],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn growth_keeps_the_contents_whatever_was_expected() {
        for expected in [0, 10, 600_000, 3_000_000, usize::MAX] {
            let mut buffer = Buffer::<u32>::expecting(expected);
            for start in (0..2_000_000).step_by(100_000) {
                let new = buffer.try_grow(100_000).unwrap();
                assert!(new.iter().all(|&value| value == 0));
                new.iter_mut().zip(start..).for_each(|(slot, value)| *slot = value);
            }
            assert!(buffer.iter().copied().eq(0..2_000_000));
            assert!(buffer.try_grow(usize::MAX / 8).is_err());
        }
    }

    #[test]
    fn short_and_long_arrays_are_collected() {
        for len in [0, 5, 300_000u64] {
            assert!(Buffer::from_iter(0..len).iter().copied().eq(0..len));
        }
    }
}
