//! How a command can fail.

use std::fmt::Display;
use std::io::{self, Write};

use mixwell_mcmc::{Fault, ScheduleError};
use mixwell_text::printable_lines;

use crate::ClassicError;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub enum Failure {
    /// The arguments are not of any form that the command has.
    Usage(String),
    /// What was asked cannot be done.
    Refusal(String),
    /// Standard output cannot be written. No other I/O error may be turned into a failure by `?`.
    Output(io::Error),
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(message.into())
    }

    pub fn refusal(message: impl Display) -> Self {
        Self::Refusal(message.to_string())
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

macro_rules! refusals {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::refusal(error)
            }
        }
    )*};
}

refusals!(mixwell_run::Error, ClassicError, ScheduleError, Fault);

/// Writes a line to standard error.
pub fn note(message: impl Display) {
    // Nobody is left to tell if this fails.
    let _ = io::stderr().write_all(printable_lines(&format!("{message}\n")).as_bytes());
}
