//! Tests of the language crate through its public interface.

mod classic;
mod language;
