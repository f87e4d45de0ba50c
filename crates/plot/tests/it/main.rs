//! Every kind of picture, on small, large and awkward inputs.

mod gallery;
mod kde;
mod legibility;
