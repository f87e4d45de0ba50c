//! The regularised horseshoe of Piironen and Vehtari (2017), with the arguments that brms gives it.

use mixwell_language::design::{Node, Training};
use mixwell_language::syntax::Syntax;

use crate::Result;
use crate::defaults::rounded;
use crate::roles::Role;
use crate::terms::{Linear, normal};
use crate::writer::{Writer, law};

/// A scale that is not stated comes from the data.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Horseshoe {
    df: f64,
    scale_global: Option<f64>,
    df_global: f64,
    scale_slab: Option<f64>,
    df_slab: f64,
    /// The expected number of coefficients far from zero, over the number near it.
    par_ratio: f64,
    pub(super) autoscale: bool,
}

impl Horseshoe {
    pub(super) fn parse(call: &Node, training: &Training) -> Result<Self> {
        let names = [
            "df",
            "scale_global",
            "df_global",
            "scale_slab",
            "df_slab",
            "par_ratio",
            "autoscale",
            "main",
        ];
        let [numbers @ .., autoscale, main] = call.optional_arguments(names)?;
        let [df, scale_global, df_global, scale_slab, df_slab, par_ratio] =
            super::positive(numbers, main, training)?;
        if scale_global.and(par_ratio).is_some() {
            let error = call.error("`par_ratio` is a way to choose `scale_global`");
            return Err(error.help("give one of them"));
        }
        Ok(Self {
            df: df.unwrap_or(1.0),
            scale_global,
            df_global: df_global.unwrap_or(1.0),
            scale_slab,
            df_slab: df_slab.unwrap_or(4.0),
            par_ratio: par_ratio.unwrap_or(0.1),
            autoscale: autoscale.map_or(Ok(false), Node::truth)?,
        })
    }

    pub(super) fn write(
        self,
        writer: &mut Writer,
        linear: &Linear,
        dimension: &Syntax,
        unit: f64,
        sigma: Option<Syntax>,
    ) -> (Syntax, String) {
        let Self { df, df_global, df_slab, par_ratio, .. } = self;
        // The error of one row: for a logit near even odds, it is 2.
        let noise = if linear.scales.link.is_for_chances() { 2.0 * unit } else { unit };
        let noise = if sigma.is_some() { 1.0 } else { noise };
        let guess = par_ratio * noise / (writer.training.kept.rows() as f64).sqrt();
        let scale_global = self.scale_global.unwrap_or(rounded(guess));
        let scale_slab = self.scale_slab.unwrap_or(rounded(2.0 * unit));

        let mut declare = |stem, role, dimensions: &[Syntax], prior| {
            let name = linear.parameter(writer, stem, role, None);
            writer.declare(&name, dimensions, prior)
        };
        let dimensions = Vec::from_iter([dimension.clone()].into_iter().chain(linear.contrasts()));
        let global = declare(
            "hs_global",
            Role::Shrinkage,
            &[],
            Syntax::call(
                "half_student_t",
                [
                    df_global.into(),
                    sigma.into_iter().fold(scale_global.into(), |scale: Syntax, it| scale * it),
                ],
            ),
        );
        let slab = declare("hs_slab", Role::Working, &[], law("inv_gamma", [df_slab / 2.0; 2]));
        let local =
            declare("hs_local", Role::Working, &dimensions, law("half_student_t", [df, 1.0]));
        let precision =
            1.0 / (global * local).squared() + 1.0 / (Syntax::from(scale_slab).squared() * slab);
        let shown = format!(
            "horseshoe(df = {df}, scale_global = {scale_global}, df_global = {df_global}, \
             scale_slab = {scale_slab}, df_slab = {df_slab})"
        );
        (normal(0.0, 1.0 / Syntax::call("sqrt", [precision])), shown)
    }
}
