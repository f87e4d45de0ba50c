//! `gp(x)`: a Gaussian process, exact or in the basis of Riutort-Mayol et al. (2023).

use std::f64::consts::{PI, TAU};

use mixwell_language::design::{Argument, Kind, Node, Terms, gp_distances};
use mixwell_language::syntax::{Operator, Syntax};
use mixwell_numerics::special::ln_gamma;

use super::{Linear, given, normal, one_of, product, range};
use crate::Result;
use crate::defaults::{rounded, rounded_for};
use crate::roles::Role;
use crate::writer::{Writer, law};

/// Each kernel, with the smoothness of those that are Matérn's.
const KERNELS: [(&str, Option<f64>); 4] = [
    ("exp_quad", None),
    ("matern52", Some(2.5)),
    ("matern32", Some(1.5)),
    ("exponential", Some(0.5)),
];

#[derive(Debug, Clone)]
pub(crate) struct Process {
    call: Node,
    variables: Vec<Node>,
    by: Option<Node>,
    /// The call that gives its basis, unless it is exact.
    basis: Option<Node>,
    kernel: (&'static str, Option<f64>),
    /// Whether its inputs share a length scale.
    is_isotropic: bool,
    /// Whether that is in units of the largest distance.
    is_scaled: bool,
    /// Whether each level of `by` has its own process, and not its difference from one for all rows.
    has_cell_means: bool,
}

impl Process {
    pub(super) fn parse(call: &Node) -> Result<Self> {
        let (variables, [by, k, c, scale, cov, iso, cmc, _]) =
            call.variadic(["by", "k", "c", "scale", "cov", "iso", "cmc", "gr"])?;
        let basis = given(k).map(|_| {
            let unnamed = variables.iter().map(|&it| Argument { name: None, value: it.clone() });
            let named = [("k", k), ("c", c), ("scale", scale)].into_iter();
            let named = named.filter_map(|(name, it)| {
                Some(Argument { name: Some(name.into()), value: given(it)?.clone() })
            });
            call.with(Kind::Call("gp".into(), unnamed.chain(named).collect()))
        });
        let kernel = one_of(cov, &KERNELS.map(|it| it.0))?;
        Ok(Self {
            call: call.clone(),
            by: given(by).cloned(),
            basis,
            kernel: KERNELS.into_iter().find(|it| it.0 == kernel).unwrap_or(KERNELS[0]),
            is_isotropic: iso.map_or(Ok(true), Node::truth)? || variables.len() == 1,
            is_scaled: scale.map_or(Ok(true), Node::truth)?,
            has_cell_means: cmc.map_or(Ok(true), Node::truth)?,
            variables: variables.into_iter().cloned().collect(),
        })
    }

    pub(super) fn inputs(&self) -> Vec<&Node> {
        self.variables.iter().chain(&self.by).collect()
    }

    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        let [least, largest] = gp_distances(&Vec::from_iter(&self.variables), &writer.training)?;
        let unit = if self.is_scaled { largest } else { 1.0 };
        // As in brms, 98% of the prior is between the distances that the data can resolve.
        let [low, high] =
            [least.clamp(0.01 * largest, 0.5 * largest), largest].map(|it| (it / unit).ln());
        let lengths =
            law("lognormal", [rounded_for((low + high) / 2.0, 1.0), rounded((high - low) / 4.65)]);
        let (stem, term) = (
            Vec::from_iter(self.variables.iter().map(Node::plain_name)).join("_"),
            self.call.to_string(),
        );
        let inputs = range(1, self.variables.len());
        let basis = self.basis.as_ref().map(Terms::plain).transpose()?;
        let basis = basis.map(|terms| writer.design(&linear.own(&format!("gp_{stem}")), &terms));
        let mut shares = writer.shares(self.by.as_ref())?;
        if shares.len() > 1 && !self.has_cell_means {
            shares[0] = (String::new(), None);
        }
        for (ending, share) in shares {
            let stem = format!("{stem}{ending}");
            linear.heading(writer, &format!("The process {term}"));
            let sd = linear.positive(
                writer,
                (&format!("sdgp_{stem}"), "sdgp"),
                (Role::SmoothSpread, &term),
                &[],
                linear.spread_prior(1.0),
            );
            let each = Some(inputs.clone()).filter(|_| !self.is_isotropic);
            let length = linear.positive(
                writer,
                (&format!("lscale_{stem}"), "lscale"),
                (Role::Structure, &term),
                each.as_slice(),
                lengths.clone(),
            );
            let u = linear.parameter(
                writer,
                &format!("u_gp_{stem}"),
                Role::SmoothCoefficients,
                Some(&term),
            );
            let part = match &basis {
                Some(basis) => {
                    let stretched = Syntax::call("frequencies", [basis.clone()]) * &length;
                    let squares = Syntax::call("sum", [stretched.squared()])
                        .with_argument("over", inputs.clone());
                    let name = writer.name(&linear.own(&format!("spectrum_{stem}")));
                    let spectrum = writer.define(&name, self.spectrum(length, squares), true);
                    // The floor keeps a coefficient's scale from rounding to zero.
                    let scales = sd * Syntax::call("sqrt", [spectrum + 1e-12]);
                    product(
                        basis,
                        writer.declare(&u, std::slice::from_ref(basis), normal(0.0, scales)),
                    )
                }
                None => {
                    let values = self
                        .variables
                        .iter()
                        .map(|it| writer.value(it))
                        .collect::<Result<Vec<_>>>()?;
                    let points = Syntax::call("columns", values) / rounded_for(unit, unit / 1e3);
                    let covariance = Syntax::call(
                        &format!("gp_{}_cov", self.kernel.0),
                        [points, sd.clone(), length],
                    );
                    let covariance = Syntax::call("add_diag", [covariance, 1e-8 * sd.squared()])
                        .at(self.call.span);
                    let index = writer.index(&self.variables)?;
                    writer
                        .declare(
                            &u,
                            std::slice::from_ref(&index),
                            Syntax::call("multi_normal", [0.0.into(), covariance]),
                        )
                        .indexed([index])
                }
            };
            linear.parts.push(share.into_iter().fold(part, |part, share| share * part));
        }
        Ok(())
    }

    /// The spectral density for a variance of 1, given the `squares` of frequencies times length scales.
    fn spectrum(&self, length: Syntax, squares: Syntax) -> Syntax {
        let count = self.variables.len() as f64;
        let volume = match self.is_isotropic {
            true if count == 1.0 => length,
            true => length.combine(Operator::Power, count),
            false => Syntax::call("prod", [length]),
        };
        let Some(nu) = self.kernel.1 else {
            return TAU.powf(count / 2.0) * volume * Syntax::call("exp", [-0.5 * squares]);
        };
        let power = nu + count / 2.0;
        let constant = (4.0 * PI).powf(count / 2.0)
            * (2.0 * nu).powf(nu)
            * (ln_gamma(power) - ln_gamma(nu)).exp();
        constant * volume / (2.0 * nu + squares).combine(Operator::Power, power)
    }
}
