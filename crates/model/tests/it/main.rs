//! Tests of the model crate through its public interface.

mod distributions;
mod language;
