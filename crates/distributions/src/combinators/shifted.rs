//! `y - shift ~ distribution`: a distribution moved along the line.

use std::rc::Rc;
use std::sync::Arc;

use mixwell_graph::Expr;

use crate::density::{Density, End, Tail, Window};
use crate::sampler::Form;
use crate::support::{Bound, Measure, Support};
use crate::{Distribution, Misuse, ensure};

impl<'g> Distribution<'g> {
    /// The distribution of `Y + shift`.
    pub fn shifted(&self, shift: Expr<'g>) -> Result<Self, Misuse> {
        self.check_inside("shifted")?;
        ensure(
            self.measure() == Measure::Continuous,
            "only a continuous distribution can be shifted by a parameter",
        )?;
        Ok(self.shift(shift))
    }

    pub(crate) fn shift(&self, shift: Expr<'g>) -> Self {
        let form = Form::Shifted(Arc::new(self.form.clone()));
        let density = Rc::new(Shifted { inner: self.clone(), shift });
        Self::assemble(self.graph, form, density, &[shift], std::slice::from_ref(self))
    }
}

struct Shifted<'g> {
    inner: Distribution<'g>,
    shift: Expr<'g>,
}

impl<'g> Density<'g> for Shifted<'g> {
    fn support(&self) -> Support<'g> {
        let moved = |bound: Bound<'g>| Bound { at: bound.at + self.shift, ..bound };
        let inner = self.inner.density.support();
        Support { lower: inner.lower.map(moved), upper: inner.upper.map(moved), ..inner }
    }

    fn allows(&self, y: Expr<'g>) -> Expr<'g> {
        self.inner.density.allows(y - self.shift)
    }

    fn ends(&self, y: Expr<'g>, exact: Expr<'g>) -> Vec<End<'g>> {
        let moved = |end: End<'g>| End { at: end.at + self.shift, ..end };
        self.inner.density.ends(y - self.shift, exact).into_iter().map(moved).collect()
    }

    fn log_density(&self, y: Expr<'g>) -> Expr<'g> {
        self.inner.log_density_inside(y - self.shift)
    }

    fn log_tail(&self, y: Expr<'g>, tail: Tail) -> Expr<'g> {
        self.inner.log_tail(y - self.shift, tail)
    }

    fn mean(&self) -> Expr<'g> {
        self.inner.density.mean() + self.shift
    }

    fn mean_within(&self, window: Window<'g>) -> Expr<'g> {
        let (above, upto) = (window.above - self.shift, window.upto - self.shift);
        self.inner.density.mean_within(Window { above, upto, ..window }) + self.shift
    }
}
