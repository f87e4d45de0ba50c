//! `mi(x)`: a predictor with blanks, which a formula of its own fills.

use mixwell_language::design::Node;
use mixwell_language::design::moments::mean;
use mixwell_language::syntax::Syntax;

use crate::Result;
use crate::writer::Writer;

/// A response of another formula, with its blanks filled.
pub(super) fn value(writer: &Writer, x: &Node) -> Result<Syntax> {
    writer.latent.get(&x.to_string()).cloned().ok_or_else(|| {
        let help =
            format!("add one, as in bf(y ~ mi({x})) + bf({x} | mi() ~ z) + set_rescor(FALSE)");
        x.error(format!("`{x}` needs a formula of its own, with `mi()`")).help(help)
    })
}

/// The column called `name`, with its mean in its blanks.
pub(super) fn guess(writer: &Writer, name: &str) -> Result<Vec<f64>> {
    let values = writer.training.kept.column(name)?.numbers()?;
    let centre = mean(&Vec::from_iter(values.iter().copied().filter(|it| !it.is_nan())));
    Ok(values.iter().map(|&it| if it.is_nan() { centre } else { it }).collect())
}
