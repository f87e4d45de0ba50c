//! The syntax tree of a formula.

use std::fmt;

/// A variable: a lower-case letter, perhaps with a digit. They sort as `x0` to `x9`, then `x`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name {
    letter: char,
    suffix: u8,
}

impl Name {
    const BARE: u8 = 10;

    /// The name with this letter and digit, if there is such a name.
    pub fn new(letter: char, digit: Option<usize>) -> Option<Self> {
        let valid = letter.is_ascii_lowercase() && digit.is_none_or(|digit| digit < 10);
        valid.then(|| Self { letter, suffix: digit.map_or(Self::BARE, |digit| digit as u8) })
    }

    /// Reads a name that is the whole of `text`.
    pub fn parse(text: &str) -> Option<Self> {
        match *text.as_bytes() {
            [letter] => Self::new(letter.into(), None),
            [letter, digit @ b'0'..=b'9'] => Self::new(letter.into(), Some((digit - b'0').into())),
            _ => None,
        }
    }

    /// Its letter.
    pub fn letter(self) -> char {
        self.letter
    }

    /// Whether it is one that a chain samples: those from `u` to `z`.
    pub fn is_state(self) -> bool {
        self.letter >= 'u'
    }

    /// Whether it is an input (`i`) or a target (`t`).
    pub(super) fn is_data(self) -> bool {
        matches!(self.letter, 'i' | 't')
    }

    /// Which input or target it is; `i` is `i0`, and `t` is `t0`.
    pub(super) fn column(self) -> usize {
        usize::from(self.suffix % Self::BARE)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.suffix {
            Self::BARE => f.pad(&self.letter.to_string()),
            digit => f.pad(&format!("{}{digit}", self.letter)),
        }
    }
}

/// A parsed formula, such as `t ~ Normal(u + w i, Exp(-v))`.
#[derive(Debug, Clone, PartialEq)]
pub struct Formula {
    pub(super) text: String,
    pub(super) root: Node,
    /// Each use of a variable, and the byte that it starts at.
    pub(super) uses: Vec<(Name, usize)>,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Node {
    Number(f64),
    Variable(Name),
    /// Terms, each with whether it is subtracted.
    Sum(Vec<(bool, Node)>),
    /// Factors, each with whether it divides. The first never does.
    Product(Vec<(bool, Node)>),
    Power(Box<Node>, f64),
    Call(Function, Box<Node>),
    LogSumExp(Vec<Node>),
    /// Minus a log density. The first argument is the value, written before `~` if `tilde`.
    Density {
        law: Law,
        arguments: Vec<Node>,
        tilde: bool,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Function {
    Abs,
    Cos,
    Cosh,
    Delta,
    Exp,
    Frac,
    LGamma,
    Log,
    Sign,
    Sin,
    Sinh,
    Sqrt,
    Tan,
    Tanh,
    Theta,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Law {
    /// Mean and variance.
    Normal,
    /// The log of a gamma variate, by shape and rate.
    ExpGamma,
    /// The same, by twice the shape and the mean.
    ExpGamma2,
    /// The probability of a value other than zero.
    Bernoulli,
}

impl Law {
    pub fn parameters(self) -> &'static [&'static str] {
        match self {
            Self::Normal => &["mean", "variance"],
            Self::ExpGamma => &["shape", "rate"],
            Self::ExpGamma2 => &["twice the shape", "mean"],
            Self::Bernoulli => &["probability"],
        }
    }
}
