//! The `mixwell` program, run as people run it.

mod classic;
mod docs;
mod plot;
mod reading;
mod regression;
mod report;
mod sample;
mod stopping;
mod support;
