//! Numbers that carry a derivative, so that a series or a continued fraction differentiates itself.

use std::f64::consts::LN_2;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::{digamma, ln_gamma};

/// A value, and its derivative with respect to one chosen argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dual {
    pub value: f64,
    pub slope: f64,
}

impl From<f64> for Dual {
    fn from(value: f64) -> Self {
        Self { value, slope: 0.0 }
    }
}

impl Dual {
    pub(super) const NAN: Self = Self { value: f64::NAN, slope: f64::NAN };

    /// `f(self)`, given `f` and its derivative at this point.
    pub(super) fn chain(self, value: f64, derivative: impl FnOnce() -> f64) -> Self {
        Self { value, slope: if self.slope == 0.0 { 0.0 } else { self.slope * derivative() } }
    }

    pub(super) fn exp(self) -> Self {
        let value = self.value.exp();
        self.chain(value, || value)
    }

    pub(super) fn ln(self) -> Self {
        self.chain(self.value.ln(), || self.value.recip())
    }

    pub(super) fn ln_1p(self) -> Self {
        self.chain(self.value.ln_1p(), || (1.0 + self.value).recip())
    }

    pub(super) fn ln_gamma(self) -> Self {
        self.chain(ln_gamma(self.value), || digamma(self.value))
    }

    /// `ln(1 + e^self)`.
    pub(super) fn softplus(self) -> Self {
        if self.value > 0.0 { self + (-self).exp().ln_1p() } else { self.exp().ln_1p() }
    }

    /// `ln(1 - e^self)`: the other tail's log probability.
    pub(super) fn complement(self) -> Self {
        let x = self.value;
        let value = if x > -LN_2 { (-x.exp_m1()).ln() } else { (-x.exp()).ln_1p() };
        self.chain(value, || -(-x).exp_m1().recip())
    }
}

impl Neg for Dual {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, slope: -self.slope }
    }
}

macro_rules! arithmetic {
    ($($trait:ident $method:ident |$a:ident, $b:ident| $slope:expr;)*) => {$(
        impl<T: Into<Dual>> $trait<T> for Dual {
            type Output = Self;

            #[inline]
            fn $method(self, other: T) -> Self {
                let ($a, $b): (Self, Self) = (self, other.into());
                Self { value: $a.value.$method($b.value), slope: $slope }
            }
        }
    )*};
}

arithmetic! {
    Add add |a, b| a.slope + b.slope;
    Sub sub |a, b| a.slope - b.slope;
    Mul mul |a, b| a.slope * b.value + a.value * b.slope;
    Div div |a, b| (a.slope - a.value / b.value * b.slope) / b.value;
}
