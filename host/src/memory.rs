use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

/// Zeroed words for the core to work in, aligned so that no vector straddles two cache lines.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory(Vec<CacheLine>);

impl Memory {
    /// At least this many words.
    pub fn new(words: usize) -> Self {
        Self(vec![CacheLine::zeroed(); words.div_ceil(16)])
    }

    /// Grows to at least this many words. The contents may be lost.
    pub fn reserve(&mut self, words: usize) {
        if self.len() < words {
            *self = Self::new(words);
        }
    }
}

impl Deref for Memory {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Memory {
    fn deref_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
