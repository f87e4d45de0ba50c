//! Tests of the language crate through its public interface.

mod language;
