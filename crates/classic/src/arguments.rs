//! A cursor over a command's arguments. FBM's grammars are positional, and no option parser fits them.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;
use std::str::FromStr;

use crate::failure::{Failure, Outcome};
use crate::{Indexes, Log};

pub struct Arguments<'a> {
    words: VecDeque<&'a str>,
}

impl<'a> Arguments<'a> {
    pub fn new(args: &'a [OsString]) -> Outcome<Self> {
        let text = |arg: &'a OsString| {
            arg.to_str().ok_or_else(|| Failure::refusal(format!("{} is not UTF-8", arg.display())))
        };
        Ok(Self { words: args.iter().map(text).collect::<Outcome<_>>()? })
    }

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    pub fn take_if(&mut self, wanted: impl FnOnce(&str) -> bool) -> Option<&'a str> {
        self.words.pop_front_if(|word| wanted(word))
    }

    pub fn take_last_if(&mut self, wanted: impl FnOnce(&str) -> bool) -> Option<&'a str> {
        self.words.pop_back_if(|word| wanted(word))
    }

    /// Takes the next argument if it is `word`.
    pub fn eat(&mut self, word: &str) -> bool {
        self.take_if(|next| next == word).is_some()
    }

    pub fn word(&mut self, what: &str) -> Outcome<&'a str> {
        self.words.pop_front().ok_or_else(|| Failure::usage(format!("{what} is missing")))
    }

    pub fn path(&mut self) -> Outcome<&'a Path> {
        self.word("a file's name").map(Path::new)
    }

    /// The arguments up to the next `/`, which is left.
    pub fn until_slash(&mut self) -> Vec<&'a str> {
        std::iter::from_fn(|| self.take_if(|word| word != "/")).collect()
    }

    pub fn rest(&mut self) -> Vec<&'a str> {
        self.words.drain(..).collect()
    }

    /// The next argument, which must be a number that is `allowed`; `what` says which are.
    pub fn number<T: FromStr + Copy>(
        &mut self,
        what: &str,
        allowed: impl FnOnce(T) -> bool,
    ) -> Outcome<T> {
        number(self.word(what)?, what, allowed)
    }

    /// The same, unless the arguments end here or at a `/`.
    pub fn optional<T: FromStr + Copy>(
        &mut self,
        what: &str,
        allowed: impl FnOnce(T) -> bool,
    ) -> Outcome<Option<T>> {
        self.take_if(|word| word != "/").map(|word| number(word, what, allowed)).transpose()
    }

    /// An index in a log, if the arguments go on.
    pub fn index(&mut self) -> Outcome<Option<i64>> {
        self.optional("an index", is_index)
    }

    /// `{ log-file [ range ] }`, which must be the last arguments but for a `/`.
    pub fn logs(&mut self) -> Outcome<Vec<(&'a Path, Indexes)>> {
        let mut logs = Vec::new();
        while logs.is_empty() || self.words.front().is_some_and(|&word| word != "/") {
            let path = self.path()?;
            let range = self
                .take_if(|word| word.starts_with(|c: char| c.is_ascii_digit() || ":%".contains(c)));
            logs.push((path, range.map_or(Ok(Indexes::ITERATIONS), indexes)?));
        }
        self.eat("/");
        self.finish().map(|()| logs)
    }

    /// Fails if any argument is left.
    pub fn finish(&self) -> Outcome {
        self.words
            .front()
            .map_or(Ok(()), |extra| Err(Failure::usage(format!("`{extra}` is not expected here"))))
    }
}

pub fn number<T: FromStr + Copy>(
    word: &str,
    what: &str,
    allowed: impl FnOnce(T) -> bool,
) -> Outcome<T> {
    let value = word.parse().ok().filter(|&value| allowed(value));
    value.ok_or_else(|| Failure::usage(format!("expected {what}, not `{word}`")))
}

pub fn is_index(index: i64) -> bool {
    (0..=Log::MAX_INDEX).contains(&index)
}

pub fn is_positive(x: f64) -> bool {
    x > 0.0 && x.is_finite()
}

pub fn starts_with_digit(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit())
}

/// Reads `[low][:[high]][%modulus]`. With no high end it runs to the end of the log.
pub fn indexes(word: &str) -> Outcome<Indexes> {
    let (span, modulus) = word.split_once('%').unwrap_or((word, "1"));
    let (low, high) = span.split_once(':').unwrap_or((span, ""));
    let read = |part: &str, default| {
        if part.is_empty() { Some(default) } else { part.parse().ok().filter(|&i| is_index(i)) }
    };
    match (read(low, 1), read(high, i64::MAX), read(modulus, 0)) {
        (Some(low), Some(high), Some(modulus @ 1..)) if low <= high && !word.is_empty() => {
            Ok(Indexes { low, high, modulus })
        }
        _ => Err(Failure::refusal(format!(
            "`{word}` is not a range of the form [low][:[high]][%mod], with low no more than high"
        ))),
    }
}
