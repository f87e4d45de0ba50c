//! How large a model may be. Each limit is checked before the memory is asked for.

/// Bytes of model text.
pub(crate) const TEXT: usize = 1_000_000;
/// Brackets, calls and signs inside one another.
pub(crate) const NESTING: usize = 64;
/// Steps that each look at other rows (lags, sums, group-level values) on top of one another.
pub(crate) const ROW_NESTING: usize = 32;
/// How many rows back a lag may look.
pub(crate) const LAG: usize = 1_000;
/// Labels along one dimension.
pub(crate) const LEVELS: usize = 1_000_000;
/// Parameters and saved values in one draw.
pub(crate) const VARIABLES: usize = 2_000_000;
/// Elements of one value that has no `row`: a covariance of 4,096 rows just fits.
pub(crate) const ELEMENTS: usize = 4_096 * 4_096;
/// Elements in each row of a value that has `row`.
pub(crate) const WIDTH: usize = 100_000;
/// Elements of all the values together, a value that has `row` counting as one row.
pub(crate) const TOTAL_ELEMENTS: usize = 16 * ELEMENTS;
/// Elements in each row of all the values together.
pub(crate) const TOTAL_WIDTH: usize = 10 * WIDTH;
/// Steps in a model, once its functions are written out.
pub(crate) const TERMS: usize = 500_000;
