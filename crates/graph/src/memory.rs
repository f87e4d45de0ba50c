//! Long vectors, whose refusal unwinds where Rust would abort.
//!
//! Expressions are built with operators, which cannot return an error. A host that must outlive a
//! refusal, such as Python, catches [`Refused`].

use std::panic::resume_unwind;

use bytemuck::Zeroable;

/// What a graph unwinds with if the system has no room for this many bytes.
#[derive(Clone, Copy, Debug)]
pub struct Refused(pub usize);

pub(crate) fn zeros<T: Zeroable>(len: usize) -> Vec<T> {
    let refuse = |()| resume_unwind(Box::new(Refused(len.saturating_mul(size_of::<T>()))));
    bytemuck::try_zeroed_vec(len).unwrap_or_else(refuse)
}
