//! What a picture is asked to show.

use std::str::FromStr;

use mixwell_analysis::prediction::{Estimand, Groups};
use mixwell_run::{Error, Interval, Result};

use super::{Kind, Look};

/// The choices that shape a picture. The defaults show all draws of a readable number of variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Request {
    /// Patterns, as [`Fit::select`](mixwell_run::Fit::select) takes them. For an effect they are
    /// predictors, or interactions such as `x:g`, and for residuals they are columns.
    pub variables: Vec<String>,
    /// The most variables to show. With `None`, as many as the kind of picture can hold.
    pub most: Option<usize>,
    /// What to predict, if the model observes several things. With `None`, each is drawn.
    pub response: Option<String>,
    /// The most rows of the data to predict. With `None`, all of them, or as many as can be seen.
    pub rows: Option<usize>,
    /// Which draws of each chain to use.
    pub draws: DrawRange,
    /// Use one draw in this many.
    pub thin: usize,
    /// The numbers of the chains to use; all if there are none.
    pub chains: Vec<usize>,
    /// The longest lag of an autocorrelation. With `None`, as far as it takes to die away.
    pub lags: Option<usize>,
    /// Whether a density has its prior behind it.
    pub prior: bool,
    /// Whether box plots show contrasts with the baseline class, rather than centring the classes.
    pub contrasts: bool,
    /// Whether three or more variables in pairs have their histograms too.
    pub margins: bool,
    /// The outer interval of bands and ranges.
    pub interval: Interval,
    /// Whether a forest is of `exp` of the coefficients.
    pub exponentiate: bool,
    /// For an effect: columns, and the values to give them.
    pub at: Vec<(String, Vec<String>)>,
    /// For an effect: a parameter of the family, or an expression, in place of the response.
    pub parameter: Option<String>,
    /// For an effect: whether it is of the linear predictor.
    pub link: bool,
    /// For an effect: which effects the groups have.
    pub groups: Option<Groups>,
    /// Whether an effect is drawn over the data.
    pub data: bool,
    /// For a predictive check: statistics to compare, such as `sd` or `zeros`.
    pub statistics: Vec<String>,
    /// For a predictive check or a rootogram: a column whose levels are checked apart.
    pub by: Option<String>,
    /// Titles, axes and size.
    pub look: Look,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            variables: Vec::new(),
            most: None,
            response: None,
            rows: None,
            margins: true,
            draws: DrawRange::default(),
            thin: 1,
            chains: Vec::new(),
            lags: None,
            prior: true,
            contrasts: false,
            interval: Interval::default(),
            exponentiate: false,
            at: Vec::new(),
            parameter: None,
            link: false,
            groups: None,
            data: true,
            statistics: Vec::new(),
            by: None,
            look: Look::default(),
        }
    }
}

impl Request {
    /// The defaults, for some variables.
    pub fn of(variables: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { variables: variables.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    pub(super) fn estimand(&self) -> Estimand<'_> {
        let (response, parameter) = (self.response.as_deref(), self.parameter.as_deref());
        Estimand { response, parameter, link: self.link, groups: self.groups }
    }

    /// Whether an effect is on the scale of the data.
    pub(super) fn is_of_response(&self) -> bool {
        self.parameter.is_none() && !self.link
    }

    /// Refuses what makes no sense, and what `kind` would ignore.
    pub(super) fn check(&self, kind: Kind) -> Result<()> {
        let counts = [
            ("--thin", Some(self.thin)),
            ("--lags", self.lags),
            ("--most", self.most),
            ("--rows", self.rows),
        ];
        if let Some((name, _)) = counts.into_iter().find(|(_, count)| *count == Some(0)) {
            return Err(Error::invalid(format!("{name} must be at least 1")));
        }
        let (is_effect, simulates) =
            (kind == Kind::Effect, matches!(kind, Kind::Predictive | Kind::Rootogram));
        let scores = simulates || matches!(kind, Kind::Confusion | Kind::Calibration);
        let predicts = kind.is_of_response();
        let has_intervals =
            (predicts && kind != Kind::Confusion) || matches!(kind, Kind::Forest | Kind::Boxes);
        let particular = [
            ("variables", !self.variables.is_empty(), !scores && kind != Kind::Comparison),
            (
                "--most",
                self.most.is_some(),
                !predicts && !matches!(kind, Kind::Comparison | Kind::Boxes),
            ),
            ("--response", self.response.is_some(), predicts),
            ("--rows", self.rows.is_some(), predicts),
            ("--interval", self.interval != Interval::default(), has_intervals),
            ("--exponentiate", self.exponentiate, kind == Kind::Forest),
            ("--at", !self.at.is_empty(), is_effect),
            ("--parameter", self.parameter.is_some(), is_effect),
            ("--scale", self.link, is_effect),
            ("--groups", self.groups.is_some(), is_effect),
            ("--no-data", !self.data, is_effect),
            ("--stat", !self.statistics.is_empty(), kind == Kind::Predictive),
            ("--by", self.by.is_some(), simulates),
            ("--lags", self.lags.is_some(), kind == Kind::Autocorrelation),
            ("--no-prior", !self.prior, kind == Kind::Density),
            ("--contrasts", self.contrasts, kind == Kind::Boxes),
        ];
        match particular.into_iter().find(|&(_, given, suits)| given && !suits) {
            Some(("variables", ..)) => Err(Error::invalid(format!(
                "`{kind}` takes no variables, and there is no run called `{}`",
                self.variables[0]
            ))),
            Some((name, ..)) => Err(Error::invalid(format!("`{kind}` takes no {name}"))),
            None => Ok(()),
        }
    }

    /// A sentence for the caption, or nothing if every draw is used.
    pub(super) fn describe_draws(&self) -> String {
        let range = match self.draws {
            DrawRange { first: 1, last: None } => None,
            DrawRange { first, last: None } => Some(format!("draws from {first} on")),
            DrawRange { first, last: Some(last) } => Some(format!("draws {first} to {last}")),
        };
        let thin = (self.thin > 1).then(|| format!("one draw in {}", self.thin));
        let numbers: Vec<String> = self.chains.iter().map(usize::to_string).collect();
        let chains = match &numbers[..] {
            [] => None,
            [only] => Some(format!("chain {only}")),
            _ => Some(format!("chains {}", numbers.join(", "))),
        };
        let parts: Vec<String> = [range, thin, chains].into_iter().flatten().collect();
        if parts.is_empty() { String::new() } else { format!("Uses {}.", parts.join("; ")) }
    }
}

/// Draws counted from 1, with both ends included. As text: `101:500`, `101:` or `:500`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DrawRange {
    /// The first draw.
    pub first: usize,
    /// The last draw; with `None`, the chain's last.
    pub last: Option<usize>,
}

impl Default for DrawRange {
    fn default() -> Self {
        Self { first: 1, last: None }
    }
}

impl FromStr for DrawRange {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let end = |text: &str| match text.trim() {
            "" => Some(None),
            digits => digits.parse().ok().filter(|&number| number > 0).map(Some),
        };
        let read = || {
            let (first, last) = text.split_once(':')?;
            let range = Self { first: end(first)?.unwrap_or(1), last: end(last)? };
            range.last.is_none_or(|last| range.first <= last).then_some(range)
        };
        read().ok_or_else(|| {
            Error::invalid(format!(
                "`{text}` is not a range of draws; write FIRST:LAST, counting from 1, \
                 such as 101:500, 101: or :500"
            ))
        })
    }
}
