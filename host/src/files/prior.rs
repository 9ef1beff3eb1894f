//! A prior from any of its three kinds of file.

use std::io::Read;
use std::path::Path;

use super::{labels, matrix, open, states};
use crate::error::in_file;
use crate::{Error, Prior, Result};

/// The longest state machine, in bytes.
const LONGEST: u64 = 1 << 22;

impl Prior {
    /// Reads a transition matrix from a `.csv`, `.tsv` or `.txt` file, or else a TOML state machine.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let extension = path.extension().unwrap_or_default();
        if ["csv", "tsv", "txt"].iter().any(|table| extension.eq_ignore_ascii_case(table)) {
            return matrix::read(path);
        }
        in_file(path, || {
            let mut text = String::new();
            if open(path)?.take(LONGEST).read_to_string(&mut text)? as u64 == LONGEST {
                return Err(Error::new("the file is too long to be a state machine"));
            }
            Self::from_toml(&text)
        })
    }

    /// Learns a prior from a table of `sequence,label`.
    pub fn read_labels(path: impl AsRef<Path>) -> Result<Self> {
        let (labels, ends) = labels::read(path.as_ref())?;
        in_file(path.as_ref(), || Self::from_categories(&labels, &ends))
    }

    /// Parses a state machine.
    pub fn from_toml(text: &str) -> Result<Self> {
        states::parse(text)
    }
}
