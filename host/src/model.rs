use labelfree_core::Verdict;
use labelfree_core::model::StoredFeatures;

use crate::{Error, Prior, Result};

/// A fitted model: the checked bytes of its file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Model {
    /// Words, because the core reads the bytes in place and needs them aligned.
    words: Vec<u32>,
}

/// What `write` puts into this many bytes, as words so that it is aligned.
pub(crate) fn stored(
    length: usize,
    write: impl FnOnce(&mut [u8]) -> Result<usize, labelfree_core::Error>,
) -> Result<Vec<u32>> {
    let mut words = vec![0; length / size_of::<u32>()];
    write(bytemuck::cast_slice_mut(&mut words))?;
    Ok(words)
}

/// Calls `read` with a copy of `bytes` that the core can read in place.
pub(crate) fn with_aligned<T>(bytes: &[u8], read: impl FnOnce(&[u8]) -> T) -> T {
    let mut words = vec![0_u32; bytes.len().div_ceil(size_of::<u32>())];
    let aligned = &mut bytemuck::cast_slice_mut(&mut words)[..bytes.len()];
    aligned.copy_from_slice(bytes);
    read(aligned)
}

impl Model {
    /// Stores a model that was put together with the core.
    pub fn from_view(view: &labelfree_core::Model<'_>) -> Result<Self> {
        Ok(Self { words: stored(view.stored_len(), |bytes| view.write(bytes))? })
    }

    /// Checks and copies a model's bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        with_aligned(bytes, |bytes| match labelfree_core::Model::read(bytes) {
            Err(_) if StoredFeatures::read(bytes).is_ok() => Err(Error::new(
                "these are pretrained layers; `fit --pretrained` makes a model of them",
            )),
            view => Self::from_view(&view?),
        })
    }

    /// The bytes of the file, which firmware can use in place.
    pub fn as_bytes(&self) -> &[u8] {
        bytemuck::cast_slice(&self.words)
    }

    /// The model as the core sees it. This verifies the checksum, so keep it out of tight loops.
    pub fn view(&self) -> labelfree_core::Model<'_> {
        labelfree_core::Model::read(self.as_bytes()).expect("it was checked when it was written")
    }

    /// The name of each class.
    pub fn labels(&self) -> Vec<String> {
        self.view().labels.iter().map(str::to_owned).collect()
    }

    /// The prior that it decodes with.
    pub fn prior(&self) -> Prior {
        let view = self.view();
        Prior::of(self.labels(), view.prior, view.frame_seconds)
    }

    /// How far the fit that made it can be trusted.
    pub fn verdict(&self) -> Verdict {
        self.view().verdict
    }
}
