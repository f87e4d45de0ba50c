//! The notation for a list of quantities: `{letter[modifier][@[low[:[high]]]]}`.

use std::fmt;

use crate::{Failure, Outcome};

#[derive(Clone, Copy)]
pub struct Request {
    pub letter: char,
    pub modifier: Option<usize>,
    /// The first element of an array, and the last unless that is the array's own last.
    pub range: Option<(usize, Option<usize>)>,
}

impl Request {
    pub fn parse_all(text: &str) -> Outcome<Vec<Self>> {
        let mut characters = text.chars().peekable();
        let digits = |characters: &mut std::iter::Peekable<std::str::Chars>| {
            let digits =
                std::iter::from_fn(|| characters.next_if(char::is_ascii_digit)?.to_digit(10));
            digits.fold(None, |n: Option<usize>, digit| {
                Some(n.unwrap_or(0).saturating_mul(10).saturating_add(digit as usize))
            })
        };
        let mut requests = Vec::new();
        while let Some(letter) = characters.next() {
            let modifier = digits(&mut characters);
            let range = characters.next_if_eq(&'@').map(|_| {
                let low = digits(&mut characters);
                (
                    low.unwrap_or(0),
                    if characters.next_if_eq(&':').is_some() {
                        digits(&mut characters)
                    } else {
                        low
                    },
                )
            });
            let request = Self { letter, modifier, range };
            if range.is_some_and(|(low, high)| high.is_some_and(|high| high < low)) {
                return Err(Failure::refusal(format!("the range of `{request}` runs backwards")));
            }
            requests.push(request);
        }
        if requests.is_empty() { Err(Failure::usage("no quantity is named")) } else { Ok(requests) }
    }
}

impl fmt::Display for Request {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let optional = |number: Option<usize>| number.map(|n| n.to_string()).unwrap_or_default();
        write!(f, "{}{}", self.letter, optional(self.modifier))?;
        self.range.map_or(Ok(()), |(low, high)| write!(f, "@{low}:{}", optional(high)))
    }
}
