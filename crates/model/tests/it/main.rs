//! Tests of the model crate through its public interface.

mod classic;
mod distributions;
mod language;
