//! The model languages and the distributions.
