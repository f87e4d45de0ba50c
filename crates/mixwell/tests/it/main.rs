//! The library, through its front door.

mod awkward;
mod regression;
mod run_file;
mod runs;
mod verdict;
