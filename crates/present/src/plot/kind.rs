//! The kinds of picture that can be drawn of a run, and their names.

use std::fmt;
use std::str::FromStr;

use mixwell_run::Error;

/// A kind of picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Each chain's draws, in order.
    Trace,
    /// How fast each chain forgets where it was.
    Autocorrelation,
    /// Histograms of each chain's ranks among all draws.
    Rank,
    /// Posterior densities, with the prior behind them.
    Density,
    /// Scatter plots of pairs of variables, with divergences marked.
    Pairs,
    /// Medians and intervals, a row for each variable.
    Forest,
    /// Box plots of coefficients by class.
    Boxes,
    /// The data beside data sets that the model simulates.
    Predictive,
    /// The expected response along a predictor, over the data.
    Effect,
    /// Observed against predicted classes, in sample and leave-one-out.
    Confusion,
    /// Predicted probabilities against observed shares.
    Calibration,
    /// Runs ranked by leave-one-out cross-validation.
    Comparison,
    /// How often each count is observed, hanging from how often it is expected.
    Rootogram,
    /// Quantile residuals against the normal, the fitted values and predictors.
    Residuals,
}

impl Kind {
    /// Every kind, with its name and what it shows.
    pub const ALL: [(Self, &str, &str); 14] = [
        (Self::Trace, "trace", "Each chain's draws, in order"),
        (Self::Autocorrelation, "autocorrelation", "How fast each chain forgets where it was"),
        (Self::Rank, "rank", "Histograms of each chain's ranks among all draws"),
        (Self::Density, "density", "Posterior densities, with the prior behind them"),
        (Self::Pairs, "pairs", "Scatter plots of pairs of variables, with divergences marked"),
        (Self::Forest, "forest", "Medians and intervals, a row for each variable"),
        (Self::Boxes, "box", "Box plots of coefficients by class"),
        (Self::Predictive, "ppc", "The data beside data sets that the model simulates"),
        (
            Self::Effect,
            "effect",
            "The expected response along predictors, such as x or x:g, over the data",
        ),
        (
            Self::Confusion,
            "confusion",
            "Observed against predicted classes, in sample and leave-one-out",
        ),
        (Self::Calibration, "calibration", "Predicted probabilities against observed shares"),
        (Self::Comparison, "compare", "Runs ranked by leave-one-out cross-validation"),
        (
            Self::Rootogram,
            "rootogram",
            "How often each count is observed, hanging from how often it is expected",
        ),
        (
            Self::Residuals,
            "residuals",
            "Quantile residuals against the normal, the fitted values and predictors",
        ),
    ];

    /// Whether it shows predictions of a response.
    pub(super) fn is_of_response(self) -> bool {
        use Kind::*;
        matches!(self, Predictive | Rootogram | Confusion | Calibration | Effect | Residuals)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(Self::ALL[*self as usize].1)
    }
}

impl FromStr for Kind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::ALL.iter().find(|(_, own, _)| *own == name);
        found.map(|(kind, ..)| *kind).ok_or_else(|| {
            let known = Self::ALL.map(|(_, name, _)| name).join(", ");
            Error::invalid(format!("no kind of picture is called `{name}`; there are {known}"))
        })
    }
}
