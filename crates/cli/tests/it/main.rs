//! The `mixwell` program, run as people run it.

mod docs;
mod sample;
mod stopping;
mod support;
