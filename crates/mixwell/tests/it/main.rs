//! The library, through its front door.

mod regression;
mod run_file;
mod runs;
mod verdict;
