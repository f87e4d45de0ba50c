//! Pictures of chains and posteriors, as functions of plain arrays.
//!
//! Each function of [`kinds`] describes a [`Figure`]: panels of marks in the data's own units.
//! The figure is laid out only when it is asked for SVG, PNG, PDF or terminal text, so each medium
//! gets margins and ticks that suit it. Axes and the output formats are `kuva`'s.

mod figure;
mod kde;
pub mod kinds;
mod numbers;
mod paint;
mod palette;
mod panel;
mod spacing;

pub use figure::{Figure, SvgParts, Terminal};
pub use kde::Kde;
pub use numbers::Datum;
pub use panel::{Point, Spread};
pub use spacing::{scatter, spaced};
