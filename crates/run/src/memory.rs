//! Large buffers, whose refusal is an error and not an abort.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use bytemuck::Zeroable;
use mixwell_graph::Refused;

use crate::{Error, Result};

/// `len` zeros. The system supplies their pages only as they are written.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| refusal::<T>(len))
}

/// Does `work`, and gives an error if a model's graph is refused memory, which otherwise unwinds.
pub fn within_memory<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| match cause.downcast::<Refused>() {
        Ok(refused) => Err(refusal::<u8>(refused.0)),
        Err(other) => resume_unwind(other),
    })
}

fn refusal<T>(len: usize) -> Error {
    let megabytes = len as f64 * size_of::<T>() as f64 / 1e6;
    Error::invalid(format!("there is not enough memory for another {megabytes:.0} MB"))
}
