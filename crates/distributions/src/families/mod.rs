//! The named distributions, a file each.

mod bernoulli;
mod beta;
mod beta_binomial;
mod binomial;
mod categorical;
mod cauchy;
mod cumulative;
mod dirichlet;
mod discrete_uniform;
mod exp_mod_normal;
mod exponential;
mod flat;
mod frechet;
mod gamma;
mod inv_gamma;
mod inv_gaussian;
mod laplace;
mod lkj_corr;
mod logistic;
mod lognormal;
mod multi_normal;
mod multinomial;
mod neg_binomial;
mod normal;
mod poisson;
mod scaled;
mod sequential;
mod skew_double_exponential;
mod skew_normal;
mod spline_hazard;
mod structured;
mod student_t;
mod sum_to_zero;
mod symmetric;
mod uniform;
mod von_mises;
mod weibull;
mod wiener;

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
    &skew_normal::SKEW_NORMAL,
    &skew_double_exponential::SKEW_DOUBLE_EXPONENTIAL,
    &exp_mod_normal::EXP_MOD_NORMAL,
    &flat::FLAT,
    &normal::HALF_NORMAL,
    &student_t::HALF_STUDENT_T,
    &cauchy::HALF_CAUCHY,
    &laplace::HALF_LAPLACE,
    &logistic::HALF_LOGISTIC,
    &flat::HALF_FLAT,
    &flat::FLAT_BETWEEN,
    &lognormal::LOGNORMAL,
    &exponential::EXPONENTIAL,
    &gamma::GAMMA,
    &inv_gamma::INV_GAMMA,
    &weibull::WEIBULL,
    &frechet::FRECHET,
    &inv_gaussian::INV_GAUSSIAN,
    &wiener::WIENER_TIME,
    &spline_hazard::SPLINE_HAZARD,
    &beta::BETA,
    &beta::BETA_PROPORTION,
    &uniform::UNIFORM,
    &von_mises::VON_MISES,
    &bernoulli::BERNOULLI,
    &bernoulli::BERNOULLI_LOGIT,
    &binomial::BINOMIAL,
    &binomial::BINOMIAL_LOGIT,
    &beta_binomial::BETA_BINOMIAL,
    &discrete_uniform::DISCRETE_UNIFORM,
    &poisson::POISSON,
    &poisson::POISSON_LOG,
    &neg_binomial::NEG_BINOMIAL_2,
    &neg_binomial::NEG_BINOMIAL_2_LOG,
    &categorical::CATEGORICAL,
    &categorical::CATEGORICAL_LOGIT,
    &cumulative::ORDERED_LOGISTIC,
    &cumulative::ORDERED_PROBIT,
    &cumulative::ORDERED_CLOGLOG,
    &cumulative::ORDERED_CAUCHIT,
    &sequential::SRATIO,
    &sequential::CRATIO,
    &categorical::ACAT,
    &dirichlet::DIRICHLET,
    &multi_normal::MULTI_NORMAL,
    &multi_normal::MULTI_STUDENT_T,
    &scaled::MULTI_NORMAL_CORR,
    &scaled::MULTI_STUDENT_T_CORR,
    &multinomial::MULTINOMIAL,
    &multinomial::MULTINOMIAL_LOGIT,
    &multinomial::DIRICHLET_MULTINOMIAL,
    &sum_to_zero::SUM_TO_ZERO_NORMAL,
    &lkj_corr::LKJ_CORR,
    &structured::CORRELATED_NORMAL,
    &structured::ICAR,
    &structured::CAR,
    &structured::BYM2,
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
