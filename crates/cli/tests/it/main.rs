//! The `mixwell` program, run as people run it.

mod docs;
mod regression;
mod sample;
mod stopping;
mod support;
