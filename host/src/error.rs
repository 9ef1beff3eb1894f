use std::fmt;
use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and where.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    /// The file at fault, if there is one.
    pub path: Option<PathBuf>,
    /// The line at fault, counted from one.
    pub line: Option<u64>,
    /// The cause, in words for the user.
    pub cause: String,
}

impl Error {
    /// An error with no place.
    pub fn new(cause: impl fmt::Display) -> Self {
        Self { path: None, line: None, cause: cause.to_string() }
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, path: &Path) -> Self {
        self.path.get_or_insert_with(|| path.to_owned());
        self
    }

    pub(crate) fn at(line: u64, cause: impl fmt::Display) -> Self {
        Self { line: Some(line), ..Self::new(cause) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}, line {line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(&self.cause)
    }
}

impl From<labelfree_core::Error> for Error {
    fn from(error: labelfree_core::Error) -> Self {
        Self::new(error)
    }
}

impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        Self::new(error)
    }
}

/// Runs `work`, and blames `path` for its error.
pub(crate) fn in_file<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| error.in_file(path))
}
