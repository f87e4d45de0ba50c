//! The values that a response may have.

use std::f64::consts::PI;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Support {
    Real,
    Positive,
    NonNegative,
    /// Between 0 and 1, and perhaps at either.
    Share {
        zeros: bool,
        ones: bool,
    },
    /// From -π to π.
    Angle,
    Counts,
    /// Counts out of some trials.
    Successes,
    TwoClasses,
    /// Each has coefficients of its own.
    Classes,
    /// Cutpoints lie between them.
    OrderedClasses,
    /// A column for each class, with its count.
    ClassCounts,
    /// A column for each class, with its share.
    ClassShares,
}

impl Support {
    /// Whether each row is one of some classes.
    pub fn has_classes(self) -> bool {
        matches!(self, Self::TwoClasses | Self::Classes | Self::OrderedClasses)
    }

    /// Whether each row has a value for every class.
    pub fn is_vector(self) -> bool {
        matches!(self, Self::ClassCounts | Self::ClassShares)
    }

    /// Whether every class but one has its log odds against that one.
    pub fn has_baseline(self) -> bool {
        self == Self::Classes || self.is_vector()
    }

    pub fn is_whole(self) -> bool {
        matches!(self, Self::Counts | Self::Successes | Self::ClassCounts)
    }

    /// Whether each row is one number, with a density.
    pub fn is_continuous(self) -> bool {
        !self.has_classes() && !self.is_vector() && !self.is_whole()
    }

    /// What a response must be, if `value` is not that.
    pub fn refuses(self, value: f64) -> Option<&'static str> {
        let (allowed, must) = match self {
            Self::Positive => (value > 0.0, "above 0"),
            Self::NonNegative => (value >= 0.0, "0 or more"),
            Self::Share { ones: true, .. } => ((0.0..=1.0).contains(&value), "from 0 to 1"),
            Self::Share { zeros: true, .. } => ((0.0..1.0).contains(&value), "from 0 to below 1"),
            Self::Share { .. } | Self::ClassShares => {
                (0.0 < value && value < 1.0, "strictly between 0 and 1")
            }
            Self::Angle => (value.abs() <= PI, "an angle in radians, from -pi to pi"),
            _ if self.is_whole() => {
                (value >= 0.0 && value.fract() == 0.0, "a whole number, 0 or more")
            }
            _ => return None,
        };
        (!allowed).then_some(must)
    }
}
