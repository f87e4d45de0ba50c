//! The sequence of temperatures that tempering and annealing move along.

use serde::{Deserialize, Serialize};

use super::words::{ANY, Domain, ScheduleError, Words, cut};

/// Inverse temperatures from the hottest, at index 0, to the last, which is always one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Ladder {
    hot: Vec<Rung>,
}

/// One temperature of a [`Ladder`].
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rung {
    /// The inverse temperature, from 0 to 1.
    pub beta: f64,
    /// Added to the energy at this temperature by simulated tempering.
    pub bias: f64,
}

const COLD: Rung = Rung { beta: 1.0, bias: 0.0 };

impl Ladder {
    /// A ladder has no more temperatures than this.
    pub const MAX_RUNGS: usize = 100_000;

    /// Reads words of the form `inv-temp[@bias][:[+]n]`, or `-` for no temperature but one.
    ///
    /// `/t` stands for `1/t`. `:n` makes `n` rungs, spaced geometrically (arithmetically with `+`)
    /// up to but not including the next one given.
    pub fn parse(text: &str) -> Result<Self, ScheduleError> {
        let mut words = Words::new(text);
        let ladder = Self::read(&mut words)?;
        match words.peek() {
            None => Ok(ladder),
            Some(_) => Err(words.error_ahead("expected an inverse temperature here")),
        }
    }

    pub(super) fn read(words: &mut Words) -> Result<Self, ScheduleError> {
        let mut hot = Vec::new();
        if words.eat("-") {
            return Ok(Self { hot });
        }
        let mut series = Series::read(words)?;
        loop {
            if hot.len() + series.count as usize >= Self::MAX_RUNGS {
                let most = Self::MAX_RUNGS;
                return Err(words.error(format!("a ladder may have at most {most} temperatures")));
            }
            if words.peek().is_none_or(|word| word == "/") {
                hot.extend(series.towards(COLD));
                return Ok(Self { hot });
            }
            let next = Series::read(words)?;
            hot.extend(series.towards(next.first));
            series = next;
        }
    }

    /// The index of inverse temperature one.
    pub fn top(&self) -> usize {
        self.hot.len()
    }

    /// The rung at `index`, or the top one if `index` is past it.
    pub fn rung(&self, index: usize) -> Rung {
        self.hot.get(index).copied().unwrap_or(COLD)
    }
}

/// One word of a ladder: a rung, and how many are to be interpolated from it.
struct Series {
    first: Rung,
    count: u32,
    arithmetic: bool,
}

impl Series {
    fn read(words: &mut Words) -> Result<Self, ScheduleError> {
        const ABOVE_ONE: Domain = Domain { description: "above 1", allows: |x| x > 1.0 };
        const BELOW_ONE: Domain =
            Domain { description: "at least 0 and below 1", allows: |x| (0.0..1.0).contains(&x) };
        let word = words.take().ok_or_else(|| words.error_ahead("expected temperatures here"))?;
        let (rung, count) = cut(word, ':');
        let (beta, bias) = cut(rung, '@');
        let beta = match beta.strip_prefix('/') {
            Some(temperature) => words.real(temperature, "a temperature", ABOVE_ONE)?.recip(),
            None => words.real(beta, "an inverse temperature", BELOW_ONE)?,
        };
        let bias = bias.map_or(Ok(0.0), |bias| words.real(bias, "a bias", ANY))?;
        let arithmetic = count.is_some_and(|count| count.starts_with('+'));
        let count = count.map_or(Ok(1), |n| words.whole(n, "the number of temperatures", 1))?;
        if beta == 0.0 && count > 1 && !arithmetic {
            return Err(words.error("a geometric series cannot start at 0; write `:+n`"));
        }
        Ok(Self { first: Rung { beta, bias }, count, arithmetic })
    }

    fn towards(&self, next: Rung) -> impl Iterator<Item = Rung> {
        let Rung { beta, bias } = self.first;
        (0..self.count).map(move |i| {
            let part = f64::from(i) / f64::from(self.count);
            let beta = if self.arithmetic {
                beta + (next.beta - beta) * part
            } else {
                beta * (next.beta / beta).powf(part)
            };
            Rung { beta, bias: bias + (next.bias - bias) * part }
        })
    }
}
