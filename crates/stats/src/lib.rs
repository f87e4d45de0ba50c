//! Diagnostics and scores as pure functions of arrays.
