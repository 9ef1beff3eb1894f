//! Raw text as words.

use std::path::Path;

use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::{Error, Result, files};

/// Some corpora are a single line.
const LONGEST_LINE: usize = 1 << 28;

/// The words of a text: runs of letters and digits, in lower case, with any apostrophes inside them.
#[derive(Clone, Debug, Default)]
pub struct Text {
    /// Each distinct word, and how often it occurs.
    pub(super) counts: IndexMap<String, usize>,
    /// Each word in turn, as its place among those.
    pub(super) places: Vec<u32>,
}

pub(super) fn normalised(text: &str) -> String {
    text.to_lowercase().replace('’', "'").nfc().collect()
}

impl Text {
    /// The most words in a text.
    pub const LONGEST: usize = 1 << 30;

    /// Reads text files, one after another, or standard input for `-`.
    pub fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut text = Self::default();
        for path in paths {
            files::each_line(path.as_ref(), LONGEST_LINE, |line| text.add(line))?;
        }
        Ok(text)
    }

    /// Adds the words of `text`.
    pub fn add(&mut self, text: &str) -> Result<()> {
        let is_inside =
            |letter: char| letter.is_alphanumeric() || letter == '\'' || is_combining_mark(letter);
        let text = normalised(text);
        let words = text.split(|letter| !is_inside(letter)).map(|word| word.trim_matches('\''));
        for word in words.filter(|word| !word.is_empty()) {
            let place = self
                .counts
                .get_index_of(word)
                .unwrap_or_else(|| self.counts.insert_full(word.into(), 0).0);
            self.counts[place] += 1;
            self.places.push(place as u32);
        }
        match self.places.len() <= Self::LONGEST {
            true => Ok(()),
            false => Err(Error::new(format!("a text takes up to {} words", Self::LONGEST))),
        }
    }

    /// Each word in turn.
    pub fn words(&self) -> impl ExactSizeIterator<Item = &str> {
        let words: Vec<&str> = self.counts.keys().map(String::as_str).collect();
        self.places.iter().map(move |&place| words[place as usize])
    }
}
