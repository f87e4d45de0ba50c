//! What can go wrong with a table, worded for the person who made it.

/// A fault in a table. Its message names the place and says what to do.
#[derive(Debug, thiserror::Error)]
pub enum DataError {
    /// The file could not be opened or read.
    #[error("cannot read {file}: {cause}")]
    Unreadable {
        /// The file's name as the user gave it.
        file: String,
        /// The operating system's reason.
        cause: std::io::Error,
    },
    /// The contents are not a table.
    #[error("{file}: {problem}")]
    Malformed {
        /// The file's name, or another name for the table.
        file: String,
        /// What is wrong, and where.
        problem: String,
    },
    /// A column was asked for that the table lacks.
    #[error("{file} has no column `{name}`; {hint}")]
    NoColumn {
        /// The file's name, or another name for the table.
        file: String,
        /// The name asked for.
        name: String,
        /// The nearest name, or the names there are.
        hint: String,
    },
    /// One cell cannot be used as asked.
    #[error("{place}: {problem}")]
    Cell {
        /// File, row and column.
        place: String,
        /// What is wrong with the cell.
        problem: String,
    },
}

impl DataError {
    pub(crate) fn unreadable(file: &str, cause: std::io::Error) -> Self {
        Self::Unreadable { file: file.into(), cause }
    }

    pub(crate) fn malformed(file: &str, problem: impl ToString) -> Self {
        Self::Malformed { file: file.into(), problem: problem.to_string() }
    }
}
