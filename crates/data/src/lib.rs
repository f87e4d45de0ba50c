//! Tables from files: columns, levels and labels.
