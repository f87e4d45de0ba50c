//! The R2D2 prior of Zhang, Naughton, Bondell and Reich (2022), with the arguments that brms gives it.

use mixwell_language::design::{Node, Training};
use mixwell_language::syntax::Syntax;

use crate::Result;
use crate::roles::Role;
use crate::terms::{Linear, normal};
use crate::writer::{Writer, law};

#[derive(Debug, Clone, Copy)]
pub(crate) struct R2d2 {
    /// Of the share of the variance that the coefficients explain.
    mean: f64,
    precision: f64,
    /// How evenly they divide it.
    concentration: f64,
    pub(super) autoscale: bool,
}

impl R2d2 {
    pub(super) fn parse(call: &Node, training: &Training) -> Result<Self> {
        let names = ["mean_R2", "prec_R2", "cons_D2", "autoscale", "main"];
        let [numbers @ .., autoscale, main] = call.optional_arguments(names)?;
        let [mean, precision, concentration] = super::positive(numbers, main, training)?;
        if mean.is_some_and(|it| it >= 1.0) {
            return Err(call.error("`mean_R2` is between 0 and 1"));
        }
        Ok(Self {
            mean: mean.unwrap_or(0.5),
            precision: precision.unwrap_or(2.0),
            concentration: concentration.unwrap_or(0.5),
            autoscale: autoscale.map_or(Ok(true), Node::truth)?,
        })
    }

    /// The last of `dimensions` is that of the coefficients.
    pub(super) fn write(
        self,
        writer: &mut Writer,
        linear: &Linear,
        dimensions: &[Syntax],
        sigma: Option<Syntax>,
    ) -> (Syntax, String) {
        let Self { mean, precision, concentration, .. } = self;
        let name = linear.parameter(writer, "R2D2_R2", Role::Shrinkage, None);
        let share =
            writer.declare(&name, &[], law("beta", [mean * precision, (1.0 - mean) * precision]));
        let name = linear.parameter(writer, "R2D2_phi", Role::Working, None);
        let parts = writer.declare(&name, dimensions, law("dirichlet", [concentration]));
        let scale = Syntax::call("sqrt", [parts * &share / (1.0 - share)]);
        let shown =
            format!("R2D2(mean_R2 = {mean}, prec_R2 = {precision}, cons_D2 = {concentration})");
        (normal(0.0, sigma.into_iter().fold(scale, |scale, sigma| sigma * scale)), shown)
    }
}
