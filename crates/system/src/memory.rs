//! Long vectors, whose refusal unwinds where Rust would abort.
//!
//! Operators and iterators cannot return an error. A host that must outlive a refusal, such as
//! Python, catches [`Refused`].

use std::cell::Cell;
use std::hint::black_box;
use std::io::{self, Write};
use std::panic::resume_unwind;

use bytemuck::Zeroable;

/// The system has no room for this many bytes.
#[derive(Clone, Copy, Debug)]
pub struct Refused(pub usize);

impl Refused {
    fn of<T>(len: usize) -> Self {
        Self(len.saturating_mul(size_of::<T>()))
    }

    fn unwind<T>(self) -> T {
        resume_unwind(Box::new(self))
    }
}

/// Fails unless there is room for `len` values and more. Work on a long vector makes others like
/// it in ordinary ways, which would abort, so some memory must be left for them.
fn check<T>(len: usize) -> Result<(), Refused> {
    const LONG: usize = 1 << 20;
    const LEAST_SPARE: usize = 1 << 25;
    const MOST_SPARE: usize = 1 << 28;
    thread_local!(static UNCHECKED: Cell<usize> = const { Cell::new(0) });
    // Short vectors add up, so they are checked now and then.
    let bytes = UNCHECKED.take().saturating_add(Refused::of::<T>(len).0);
    if bytes < LONG {
        UNCHECKED.set(bytes);
        return Ok(());
    }
    let spare = bytes.saturating_mul(4).clamp(LEAST_SPARE, MOST_SPARE);
    // Addresses are taken and given back, and no page is touched.
    let mut probe = Vec::<u8>::new();
    let outcome = probe.try_reserve_exact(bytes.saturating_add(spare));
    black_box(probe);
    outcome.map_err(|_| Refused(bytes))
}

/// Unwinds unless there is room for `len` values, which are about to be made in many pieces.
pub fn require<T>(len: usize) {
    check::<T>(len).unwrap_or_else(Refused::unwind)
}

/// `len` zeros. The system supplies their pages only as they are written.
pub fn try_zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, Refused> {
    check::<T>(len)?;
    bytemuck::try_zeroed_vec(len).map_err(|()| Refused::of::<T>(len))
}

/// The same, but a refusal unwinds.
pub fn zeros<T: Zeroable>(len: usize) -> Vec<T> {
    try_zeros(len).unwrap_or_else(Refused::unwind)
}

/// Makes room for `more` values.
#[inline]
pub fn reserve<T>(values: &mut Vec<T>, more: usize) {
    #[cold]
    fn grow<T>(values: &mut Vec<T>, more: usize) {
        require::<T>(more.max(values.capacity()));
        values.try_reserve(more).unwrap_or_else(|_| Refused::of::<T>(more).unwind());
    }
    if values.capacity() - values.len() < more {
        grow(values, more);
    }
}

/// Appends `more`.
#[inline]
pub fn extend<T>(values: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    let more = more.into_iter();
    let (least, most) = more.size_hint();
    reserve(values, least);
    if most == Some(least) {
        return values.extend(more);
    }
    more.for_each(|value| {
        reserve(values, 1);
        values.push(value);
    });
}

/// The vector of `items`.
pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut values = Vec::new();
    extend(&mut values, items);
    values
}

/// Bytes that are written to memory.
#[derive(Default)]
pub struct Buffer(pub Vec<u8>);

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        reserve(&mut self.0, bytes.len());
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
