//! Improper priors with a constant density.

use super::prelude::*;

pub static FLAT: Family = Family {
    name: "flat",
    arguments: &[],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |graph, _| Rc::new(Flat { support: Support::REAL, zero: graph.scalar(0.0) }),
        draw: None,
    },
};

pub static HALF_FLAT: Family = Family {
    name: "half_flat",
    arguments: &[],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |graph, _| {
            Rc::new(Flat { support: Support::non_negative(graph), zero: graph.scalar(0.0) })
        },
        draw: None,
    },
};

/// Unlike `uniform` it is not normalised, which matters where its ends depend on parameters.
pub static FLAT_BETWEEN: Family = Family {
    name: "flat_between",
    arguments: &[scalar("lower", Domain::Real), scalar("upper", Domain::UpperBound)],
    outcome: Outcome::Real,
    recipe: Recipe::Univariate {
        density: |graph, a| {
            Rc::new(Flat { support: Support::interval(a[0], a[1]), zero: graph.scalar(0.0) })
        },
        draw: None,
    },
};

struct Flat<'g> {
    support: Support<'g>,
    zero: Expr<'g>,
}

impl<'g> Density<'g> for Flat<'g> {
    fn support(&self) -> Support<'g> {
        self.support
    }

    fn log_density(&self, _: Expr<'g>) -> Expr<'g> {
        self.zero
    }

    fn log_tail(&self, _: Expr<'g>, _: Tail) -> Expr<'g> {
        self.zero + f64::NAN
    }

    fn mean(&self) -> Expr<'g> {
        self.zero + f64::NAN
    }
}
