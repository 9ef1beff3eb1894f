//! Word embeddings: learned from raw text, and kept in the word2vec text format.
//!
//! ```no_run
//! use labelfree::embed::{Embedder, Text};
//!
//! let embeddings = Embedder::default().train(&Text::read(["novel.txt"])?)?.embeddings;
//! println!("{:?}", embeddings.nearest("sister", 5));
//! embeddings.save("novel.vec")?;
//! # Ok::<(), labelfree::Error>(())
//! ```

mod file;
mod text;
mod train;

use indexmap::IndexSet;

pub use self::text::Text;
pub use self::train::{Embedder, Embedding};
use crate::{Error, Result};

/// A vector for each word.
#[derive(Clone, Debug, PartialEq)]
pub struct Embeddings {
    words: IndexSet<String>,
    vectors: Vec<f32>,
}

impl Embeddings {
    /// Distinct words with no white space in them, and their finite vectors one after another.
    pub fn new(words: Vec<String>, vectors: Vec<f32>) -> Result<Self> {
        let (count, words) = (words.len(), IndexSet::from_iter(words));
        let is_word = |word: &String| !word.is_empty() && !word.contains(file::is_separator);
        if count != words.len() || !words.iter().all(is_word) {
            return Err(Error::new("a word is empty, holds a space or comes twice"));
        }
        let is_whole = !vectors.is_empty() && vectors.len().is_multiple_of(count);
        if !is_whole || !vectors.iter().all(|value| value.is_finite()) {
            return Err(Error::new(
                "each word needs a vector of finite numbers, all of one length",
            ));
        }
        Ok(Self { words, vectors })
    }

    /// The words, in the order of [`Self::vectors`].
    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> {
        self.words.iter().map(String::as_str)
    }

    /// Every vector, one after another.
    pub fn vectors(&self) -> &[f32] {
        &self.vectors
    }

    /// The numbers in a vector.
    pub fn dimensions(&self) -> usize {
        self.vectors.len() / self.words.len()
    }

    /// The place of a word as it is written, or else as [`Text`] would write it.
    pub fn find(&self, word: &str) -> Option<usize> {
        self.words.get_index_of(word).or_else(|| self.words.get_index_of(&text::normalised(word)))
    }

    /// The `count` other words whose vectors have the largest cosine with this one's, and those
    /// cosines; or `None` if the word has no vector.
    pub fn nearest(&self, word: &str, count: usize) -> Option<Vec<(&str, f32)>> {
        let (place, vectors) = (self.find(word)?, self.vectors.chunks(self.dimensions()));
        let own = vectors.clone().nth(place)?;
        let dot = |a: &[f32], b: &[f32]| {
            a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>()
        };
        let cosine = |other| {
            dot(own, other) / (dot(own, own) * dot(other, other)).sqrt().max(f64::MIN_POSITIVE)
        };
        let mut others: Vec<_> =
            self.words().zip(vectors.map(|other| cosine(other) as f32)).collect();
        others.remove(place);
        others.sort_by(|a, b| b.1.total_cmp(&a.1));
        others.truncate(count);
        Some(others)
    }
}
