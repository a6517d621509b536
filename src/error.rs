//! What can go wrong in the core.

/// Bad input is an error, never a panic: Python's `except Exception` does not catch panics.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("interrupted")]
    Interrupted,
    #[error("there is no memory for {n_rows} rows of {width} results; predict in batches")]
    Memory { n_rows: usize, width: usize },
    #[error("cannot start worker threads: {0}")]
    Threads(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Returns [`Error::Invalid`] with a formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        if let false = $condition {
            return Err($crate::error::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
