//! Expression graphs, their gradients, and their evaluation in blocks of rows.
