//! The values that arguments may take, as conditions in the graph and as words for messages.

use mixwell_graph::{Expr, Unary};

use super::Family;
use super::logs::{cloglog, probit};
use super::support::{at_most, below, is_whole};

/// How far from 1 the sum of typed or computed probabilities may be.
const SUM_TOLERANCE: f64 = 1e-8;

/// The values that an argument may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Domain {
    Real,
    Positive,
    /// Positive. The density takes its logarithm, so it needs no separate check while sampling.
    Scale,
    NonNegative,
    Probability,
    /// Strictly between 0 and 1.
    Proportion,
    /// Strictly between -1 and 1.
    Correlation,
    /// A whole number that is not negative.
    Count,
    /// 0 or 1.
    Flag,
    /// Greater than the argument before it.
    UpperBound,
    Simplex,
    Increasing,
    Covariance,
}

impl Domain {
    /// The domain in words, to follow "must be".
    pub fn must_be(self) -> &'static str {
        match self {
            Self::Real => "a finite number",
            Self::Positive | Self::Scale => "positive",
            Self::NonNegative => "0 or more",
            Self::Probability => "between 0 and 1",
            Self::Proportion => "above 0 and below 1",
            Self::Correlation => "above -1 and below 1",
            Self::Count => "a whole number, 0 or more",
            Self::Flag => "0 or 1",
            Self::UpperBound => "above the lower bound",
            Self::Simplex => "probabilities that sum to 1",
            Self::Increasing => "in increasing order",
            Self::Covariance => "symmetric and positive definite",
        }
    }

    /// Whether `x` can be a value of this domain, or an element of one.
    pub(crate) fn admits(self, x: f64) -> bool {
        match self {
            Self::Real | Self::UpperBound | Self::Increasing | Self::Covariance => !x.is_nan(),
            Self::Positive | Self::Scale => x > 0.0,
            Self::NonNegative => x >= 0.0,
            Self::Probability | Self::Simplex => (0.0..=1.0).contains(&x),
            Self::Proportion => 0.0 < x && x < 1.0,
            Self::Correlation => x.abs() < 1.0,
            Self::Count => x >= 0.0 && x.fract() == 0.0,
            Self::Flag => x == 0.0 || x == 1.0,
        }
    }

    /// A value to quote in a message, and 1 wherever the condition holds. `parts` are the components
    /// of a vector, a lower and an upper bound, or else one expression.
    fn check<'g>(self, parts: &[Expr<'g>]) -> (Expr<'g>, Expr<'g>) {
        let x = parts[parts.len() - 1];
        let graph = x.graph();
        let (zero, one) = (graph.scalar(0.0), graph.scalar(1.0));
        let finite = |x: Expr<'g>| below(x.abs(), graph.scalar(f64::INFINITY));
        let holds = match self {
            Self::Probability | Self::Proportion
                if x.operand_of(Unary::InvLogit).or(probit(x)).or_else(|| cloglog(x)).is_some() =>
            {
                one
            }
            Self::Real => finite(x),
            Self::Positive | Self::Scale => below(zero, x),
            Self::NonNegative => at_most(zero, x),
            Self::Probability => at_most(zero, x) * at_most(x, one),
            Self::Proportion => below(zero, x) * below(x, one),
            Self::Correlation => below(x.abs(), one),
            Self::Count => at_most(zero, x) * is_whole(x),
            Self::Flag => x.eq(0.0) + x.eq(1.0),
            Self::UpperBound => below(parts[0], x) * finite(x),
            Self::Simplex => {
                let sum = match *parts {
                    [p, q] if (1.0 - p).id() == q.id() || (1.0 - q).id() == p.id() => one,
                    _ => parts.iter().fold(zero, |sum, &part| sum + part),
                };
                let sign = parts.iter().fold(one, |all, &part| all * at_most(zero, part));
                let least = parts.iter().fold(x, |least, &part| least.min(part));
                return (sign.select(sum, least), sign * sums_to_one(sum));
            }
            Self::Increasing => {
                // The first component that is out of order is the one to quote.
                return parts.windows(2).rev().fold((x, one), |(quoted, holds), pair| {
                    let in_order = below(pair[0], pair[1]);
                    (in_order.select(quoted, pair[1]), holds * in_order)
                });
            }
            Self::Covariance => return (x, is_covariance(x)),
        };
        (x, holds)
    }
}

pub(crate) fn sums_to_one(sum: Expr<'_>) -> Expr<'_> {
    (sum - 1.0).abs().le(SUM_TOLERANCE)
}

/// For each element of a square matrix, 1 unless it spoils symmetry or positive definiteness.
pub(crate) fn is_covariance(matrix: Expr<'_>) -> Expr<'_> {
    let size = matrix.len().isqrt();
    let factor = matrix.cholesky(size);
    let asymmetry = (matrix - matrix.transpose(size, size)).abs();
    let rows: Vec<u32> = (0..matrix.len()).map(|i| (i / size * (size + 1)) as u32).collect();
    asymmetry.le(matrix.gather(&rows) * SUM_TOLERANCE) * factor.eq(factor)
}

/// A condition on an argument that is not known to hold.
#[derive(Clone, Copy, Debug)]
pub struct Requirement<'g> {
    pub distribution: &'static str,
    pub argument: &'static str,
    pub must_be: &'static str,
    /// The number to quote where the condition fails.
    pub value: Expr<'g>,
    /// 1 or 0 for each element of `value`.
    pub holds: Expr<'g>,
    domain: Domain,
}

impl<'g> Requirement<'g> {
    /// The requirement that `parts` lie in `domain`, unless they are known to.
    pub(crate) fn new(
        distribution: &'static str,
        argument: &'static str,
        domain: Domain,
        parts: &[Expr<'g>],
    ) -> Option<Self> {
        let (value, holds) = domain.check(parts);
        Self::stated(distribution, argument, domain.must_be(), value, holds)
            .map(|requirement| Self { domain, ..requirement })
    }

    /// A requirement in words of its own, unless it is known to hold.
    pub(crate) fn stated(
        distribution: &'static str,
        argument: &'static str,
        must_be: &'static str,
        value: Expr<'g>,
        holds: Expr<'g>,
    ) -> Option<Self> {
        if holds.constant().is_some_and(|holds| !holds.contains(&0.0)) {
            return None;
        }
        let len = value.len().max(holds.len());
        let (value, holds) = (value.broadcast(len), holds.broadcast(len));
        Some(Self { distribution, argument, must_be, value, holds, domain: Domain::Flag })
    }

    /// The requirements on the arguments of a univariate family.
    pub(crate) fn of_family(family: &Family, args: &[Expr<'g>]) -> Vec<Self> {
        let mut all = Vec::new();
        for (i, (spec, parts)) in family.components(args).enumerate() {
            let new = |parts| Self::new(family.name, spec.name, spec.domain, parts);
            match spec.domain {
                Domain::UpperBound => all.extend(new(&args[i - 1..=i])),
                Domain::Simplex | Domain::Increasing => all.extend(new(parts)),
                _ => all.extend(parts.chunks(1).filter_map(new)),
            }
        }
        all
    }

    /// Whether a density is already NaN or infinite where this fails.
    pub(crate) fn is_implied_by_density(&self) -> bool {
        self.is_implied_by_tails() || matches!(self.domain, Domain::Scale | Domain::Covariance)
    }

    /// Whether a tail probability needs no check of this.
    pub(crate) fn is_implied_by_tails(&self) -> bool {
        self.domain == Domain::Real
    }

    /// A summand that is 0 where this holds, and elsewhere NaN, which rejects the point.
    pub(crate) fn guard(&self) -> Expr<'g> {
        self.holds.select(0.0, f64::NAN)
    }
}
