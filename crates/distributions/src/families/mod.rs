//! The named distributions, a file each.

mod bernoulli;
mod beta;
mod beta_binomial;
mod binomial;
mod categorical;
mod cauchy;
mod dirichlet;
mod exponential;
mod flat;
mod gamma;
mod inv_gamma;
mod laplace;
mod lkj_corr;
mod logistic;
mod lognormal;
mod multi_normal;
mod neg_binomial;
mod normal;
mod ordered_logistic;
mod poisson;
mod student_t;
mod symmetric;
mod uniform;
mod weibull;

pub(super) use uniform::UNIFORM;

use super::Family;

/// Every family, in the order of the manual's tables.
pub static FAMILIES: &[&Family] = &[
    &normal::NORMAL,
    &student_t::STUDENT_T,
    &cauchy::CAUCHY,
    &laplace::LAPLACE,
    &laplace::DOUBLE_EXPONENTIAL,
    &logistic::LOGISTIC,
    &flat::FLAT,
    &normal::HALF_NORMAL,
    &student_t::HALF_STUDENT_T,
    &cauchy::HALF_CAUCHY,
    &laplace::HALF_LAPLACE,
    &logistic::HALF_LOGISTIC,
    &flat::HALF_FLAT,
    &lognormal::LOGNORMAL,
    &exponential::EXPONENTIAL,
    &gamma::GAMMA,
    &inv_gamma::INV_GAMMA,
    &weibull::WEIBULL,
    &beta::BETA,
    &beta::BETA_PROPORTION,
    &uniform::UNIFORM,
    &bernoulli::BERNOULLI,
    &bernoulli::BERNOULLI_LOGIT,
    &binomial::BINOMIAL,
    &binomial::BINOMIAL_LOGIT,
    &beta_binomial::BETA_BINOMIAL,
    &poisson::POISSON,
    &poisson::POISSON_LOG,
    &neg_binomial::NEG_BINOMIAL_2,
    &neg_binomial::NEG_BINOMIAL_2_LOG,
    &categorical::CATEGORICAL,
    &categorical::CATEGORICAL_LOGIT,
    &ordered_logistic::ORDERED_LOGISTIC,
    &dirichlet::DIRICHLET,
    &multi_normal::MULTI_NORMAL,
    &lkj_corr::LKJ_CORR,
];

/// The family of this name.
pub fn family(name: &str) -> Option<&'static Family> {
    FAMILIES.iter().copied().find(|family| family.name == name)
}

/// What every family's file needs.
mod prelude {
    pub(super) use std::rc::Rc;

    pub(super) use mixwell_graph::Expr;

    pub(super) use crate::density::{Density, Tail};
    pub(super) use crate::family::{Recipe, scalar};
    pub(super) use crate::support::Support;
    pub(super) use crate::{Domain, Family, Outcome, sampler as random};
}
