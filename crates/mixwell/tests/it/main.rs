//! The library, through its front door.

mod run_file;
mod runs;
mod verdict;
