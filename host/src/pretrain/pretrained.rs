use std::path::Path;

use labelfree_core::Error as Fault;
use labelfree_core::model::StoredFeatures;

use crate::encoder::Encoder;
use crate::error::in_file;
use crate::files::read_stored;
use crate::model::{stored, with_aligned};
use crate::{Error, Recording, Result, files};

/// Layers that turn frames into features: the checked bytes of their file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pretrained {
    words: Vec<u32>,
}

impl Pretrained {
    /// Stores layers that were put together with the core.
    pub fn from_view(view: &StoredFeatures<'_>) -> Result<Self> {
        Ok(Self { words: stored(view.stored_len(), |bytes| view.write(bytes))? })
    }

    /// Checks and copies the bytes of a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        with_aligned(bytes, |bytes| match StoredFeatures::read(bytes) {
            Err(Fault::Kind | Fault::NotAModel) => {
                Err(Error::new("these are not layers that `pretrain` wrote"))
            }
            view => Self::from_view(&view?),
        })
    }

    /// Reads a file that [`Self::save`] wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        in_file(path.as_ref(), || Self::from_bytes(&read_stored(path.as_ref())?))
    }

    /// Writes the layers, replacing any earlier file atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        files::replace(path.as_ref(), self.as_bytes())
    }

    /// The bytes of the file, which firmware can use in place.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// The layers as the core sees them. This verifies the checksum, so keep it out of tight loops.
    pub fn view(&self) -> StoredFeatures<'_> {
        StoredFeatures::read(self.as_bytes()).expect("it was checked when it was written")
    }

    /// The last layer's units for each frame of `inputs`, one frame after another. Those of a
    /// missing frame are NaN.
    pub fn apply(&self, inputs: &Recording) -> Result<Vec<f32>> {
        let view = self.view();
        let encoder = Encoder::new(inputs, view.input(), view.columns.iter())?;
        Ok(encoder.encode_all().through(view.network)?.values)
    }
}
