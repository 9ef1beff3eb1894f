//! Files in the stored format of `docs/model-format.md`.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::replace;
use crate::error::in_file;
use crate::{Model, Result};

/// No model within the limits is longer, so no more of a file is read.
const LONGEST: u64 = 1 << 28;

/// The bytes of a file in the stored format.
pub(crate) fn read_stored(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(LONGEST).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Model {
    /// Reads a model file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        in_file(path.as_ref(), || Self::from_bytes(&read_stored(path.as_ref())?))
    }

    /// Writes the model, replacing any earlier file atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        replace(path.as_ref(), self.as_bytes())
    }
}
