//! Distributions made from other distributions.

mod mixture;
mod observation;
mod ordered;
mod shifted;
mod truncated;

pub(super) use observation::Observation;
pub(super) use ordered::draw_ordered;
pub(super) use truncated::Truncation;
