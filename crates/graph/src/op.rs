//! What a node can compute, and what each elementwise operation means on one number.

use std::hash::{Hash, Hasher};

use mixwell_numerics::special::{
    Dual, digamma, ln_gamma, ln_student_lower, normal_log_cdf, normal_log_cdf_slope,
};

use crate::routine::Call;
use crate::shared::{Index, Matrix, Values};

/// An elementwise function of one argument that has a vector kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Exp,
    ExpM1,
    Ln,
    Ln1p,
    Sin,
    Cos,
    Sqrt,
    Square,
    Recip,
    Abs,
    /// -1, 0 or 1.
    Sign,
    /// `ln(1 + exp(x))`.
    Softplus,
    InvLogit,
    LnGamma,
    Digamma,
    NormalLogCdf,
    /// The derivative of `NormalLogCdf`.
    NormalLogCdfSlope,
    /// `exp(-|x|)`: the one exponential behind both softplus and the inverse logit.
    ExpNegAbs,
}

impl Unary {
    #[inline(always)]
    pub(crate) fn apply(self, x: f64) -> f64 {
        match self {
            Self::Exp => x.exp(),
            Self::ExpM1 => x.exp_m1(),
            Self::Ln => x.ln(),
            Self::Ln1p => x.ln_1p(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Sqrt => x.sqrt(),
            Self::Square => x * x,
            Self::Recip => 1.0 / x,
            Self::Abs => x.abs(),
            Self::Sign => f64::from(x > 0.0) - f64::from(x < 0.0),
            Self::Softplus => x.max(0.0) + (-x.abs()).exp().ln_1p(),
            Self::InvLogit => Binary::Logistic.apply(x, (-x.abs()).exp()),
            Self::LnGamma => ln_gamma(x),
            Self::Digamma => digamma(x),
            Self::NormalLogCdf => normal_log_cdf(x),
            Self::NormalLogCdfSlope => normal_log_cdf_slope(x),
            Self::ExpNegAbs => (-x.abs()).exp(),
        }
    }
}

/// An elementwise function of two arguments that has a vector kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Binary {
    Add,
    Sub,
    Mul,
    /// A product that is zero wherever its first factor is, even if the second is not finite.
    MulOrZero,
    Min,
    Max,
    Less,
    LessOrEqual,
    Equal,
    /// `ln(exp(a) + exp(b))`.
    LogAddExp,
    /// The inverse logit of `x`, given `x` and `exp(-|x|)`.
    Logistic,
}

impl Binary {
    #[inline(always)]
    pub(crate) fn apply(self, a: f64, b: f64) -> f64 {
        let either = |first: bool, a, b| if first { a } else { b };
        match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::MulOrZero => either(a == 0.0, 0.0, a * b),
            // Unlike `f64::min`, these keep a NaN, which has to reach the log density.
            Self::Min => either(a < b || a.is_nan(), a, b),
            Self::Max => either(a > b || a.is_nan(), a, b),
            Self::Less => f64::from(a < b),
            Self::LessOrEqual => f64::from(a <= b),
            Self::Equal => f64::from(a == b),
            Self::LogAddExp => Self::Max.apply(a, b) + (-(a - b).abs()).exp().ln_1p(),
            Self::Logistic => either(a < 0.0, b, 1.0) / (1.0 + b),
        }
    }
}

/// An elementwise function with no vector kernel, which is evaluated a number at a time.
#[derive(Debug)]
pub struct Special {
    pub name: &'static str,
    pub value: fn(&[f64]) -> f64,
    /// The derivative with respect to the argument at the given position.
    pub partial: fn(&[f64], usize) -> f64,
}

impl Special {
    /// The most arguments that one can take.
    pub const MAX_ARGUMENTS: usize = 4;
}

/// Of the degrees of freedom and a score. It has a vector kernel where the first is one number.
pub(crate) static STUDENT_LOG_CDF: Special = Special {
    name: "student_log_cdf",
    value: |x| ln_student_lower(x[0].into(), x[1].into()).value,
    partial: |x, i| {
        let [nu, z] = [0, 1].map(|k| Dual { value: x[k], slope: f64::from(k == i) });
        ln_student_lower(nu, z).slope
    },
};

impl PartialEq for Special {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Special {}

impl Hash for Special {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// The operation of a node. Matrices are flat and row-major.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Constant(Values),
    Input {
        offset: usize,
    },
    Knob {
        offset: usize,
    },
    /// Stands for a value that is not known yet, such as an earlier one of a recurrence.
    Placeholder {
        serial: usize,
    },

    Unary(Unary),
    Binary(Binary),
    Select,
    Special {
        function: &'static Special,
        partial: Option<usize>,
    },

    /// Its operand, through which no gradient flows.
    Detach,
    /// Its operand, behind a node that no rewrite looks through.
    Mark,
    Broadcast,
    Sum,
    Slice {
        start: usize,
    },
    Concat,
    Gather(Index),
    Scatter(Index),
    MatVec(Matrix),
    /// The transpose of the matrix times a vector of rows.
    MatTVec(Matrix),

    MatMul {
        m: usize,
        k: usize,
        n: usize,
    },
    Cholesky {
        n: usize,
    },
    /// Solves with a lower triangular matrix, or with its transpose.
    Solve {
        n: usize,
        transposed: bool,
    },
    /// `v[t] = a[t] + b1[t] v[t-1] + … + bk[t] v[t-k]`, with `v[t] = a[t]` in the first `k` rows;
    /// or the transpose of that linear map from `a` to `v`.
    Scan {
        transposed: bool,
    },
    Routine(Call),
}

impl Op {
    pub(crate) fn is_elementwise(&self) -> bool {
        matches!(self, Self::Unary(_) | Self::Binary(_) | Self::Select | Self::Special { .. })
    }

    /// One element of an elementwise operation.
    #[inline]
    pub(crate) fn element(&self, x: &[f64]) -> f64 {
        match self {
            Self::Unary(f) => f.apply(x[0]),
            Self::Binary(f) => f.apply(x[0], x[1]),
            Self::Select => x[if x[0] != 0.0 { 1 } else { 2 }],
            Self::Special { function, partial: None } => (function.value)(x),
            Self::Special { function, partial: Some(i) } => (function.partial)(x, *i),
            _ => unreachable!("{self:?} is not elementwise"),
        }
    }
}
