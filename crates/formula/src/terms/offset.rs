//! `offset(x)`: a part of the predictor whose coefficient is 1.

use mixwell_language::design::Node;

use super::Linear;
use crate::Result;
use crate::writer::Writer;

#[derive(Debug, Clone)]
pub(crate) struct Offset(pub Node);

impl Offset {
    pub(super) fn write(&self, writer: &mut Writer, linear: &mut Linear) -> Result<()> {
        linear.parts.push(writer.value(&self.0)?);
        Ok(())
    }
}
