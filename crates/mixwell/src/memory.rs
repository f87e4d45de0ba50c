//! Large buffers, whose refusal is an error and not an abort.

use bytemuck::{Pod, Zeroable};
use mixwell_system::Buffer;

use crate::{Error, Result};

/// `len` zeros. The system supplies their pages only as they are written.
pub(crate) fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| refusal::<T>(len))
}

/// The same, for an array that may be long and is about to be filled.
pub(crate) fn buffer<T: Pod>(len: usize) -> Result<Buffer<T>> {
    Buffer::zeros(len).map_err(|_| refusal::<T>(len))
}

fn refusal<T>(len: usize) -> Error {
    let megabytes = len as f64 * size_of::<T>() as f64 / 1e6;
    Error::invalid(format!("there is not enough memory for another {megabytes:.0} MB"))
}
