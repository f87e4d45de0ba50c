//! Large buffers, whose refusal is an error and not an abort.

use bytemuck::Zeroable;

use crate::{Error, Result};

/// `len` zeros. The system supplies their pages only as they are written.
pub(crate) fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| refusal::<T>(len))
}

fn refusal<T>(len: usize) -> Error {
    let megabytes = len as f64 * size_of::<T>() as f64 / 1e6;
    Error::invalid(format!("there is not enough memory for another {megabytes:.0} MB"))
}
