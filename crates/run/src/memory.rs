//! Refusals of memory, as errors.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bytemuck::Zeroable;
use mixwell_system::memory::{Refused, try_zeros};

use crate::{Error, Result};

/// `len` zeros. The system supplies their pages only as they are written.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    try_zeros(len).map_err(|Refused(bytes)| Error::Memory(bytes))
}

/// Does `work`, and gives an error if a long vector is refused memory, which otherwise unwinds.
pub fn within_memory<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| match cause.downcast::<Refused>() {
        Ok(refused) => Err(Error::Memory(refused.0)),
        Err(other) => resume_unwind(other),
    })
}
