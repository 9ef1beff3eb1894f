//! The word2vec text format: the counts of words and of dimensions, then a word and its vector on
//! each line.

use std::fmt::Write;
use std::io::{BufRead, BufReader};
use std::path::Path;

use indexmap::IndexSet;
use labelfree_core::limits;

use super::Embeddings;
use crate::error::in_file;
use crate::{Error, Result, files};

/// Other tools' words may hold any other space, such as a no-break one.
pub(super) fn is_separator(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\0'
}

impl Embeddings {
    /// Reads the word2vec text format, or GloVe's, which lacks the first line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        in_file(path.as_ref(), || parse(BufReader::new(files::open(path.as_ref())?)))
    }

    /// Writes the word2vec text format, replacing any earlier file atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut text = format!("{} {}\n", self.words.len(), self.dimensions());
        for (word, vector) in self.words().zip(self.vectors.chunks(self.dimensions())) {
            text.push_str(word);
            vector.iter().for_each(|value| _ = write!(text, " {value}"));
            text.push('\n');
        }
        files::replace(path.as_ref(), text.as_bytes())
    }
}

fn parse(source: impl BufRead) -> Result<Embeddings> {
    let (mut words, mut vectors) = (IndexSet::new(), Vec::new());
    let (mut promised, mut dimensions) = (None, None);
    for (number, line) in (1..).zip(source.lines()) {
        let fault = |cause: String| Error::at(number, cause);
        let line = line.map_err(|error| fault(format!("{error}; only the text format is read")))?;
        let fields: Vec<_> = line.split(is_separator).filter(|field| !field.is_empty()).collect();
        let Some((&word, values)) = fields.split_first() else { continue };
        if let (None, Ok(count), [size]) = (dimensions, word.parse::<usize>(), values)
            && let Ok(size) = size.parse()
        {
            (promised, dimensions) = (Some(count), Some(size));
            continue;
        }
        let size = *dimensions.get_or_insert(values.len());
        if !(1..=limits::UNITS).contains(&size) {
            return Err(fault(format!(
                "a vector takes 1 to {} numbers, not {size}",
                limits::UNITS
            )));
        } else if values.len() != size {
            return Err(fault(format!("{word:?} has {} numbers, not {size}", values.len())));
        } else if !words.insert(word.to_owned()) {
            return Err(fault(format!("{word:?} comes twice")));
        }
        for text in values {
            let value = text.parse().ok().filter(|value: &f32| value.is_finite());
            vectors.push(value.ok_or_else(|| fault(format!("{text:?} is not a finite number")))?);
        }
    }
    match (promised, words.len()) {
        (_, 0) => Err(Error::new("there are no words with vectors")),
        (Some(promised), found) if promised != found => Err(Error::new(format!(
            "the first line promises {promised} words, but there are {found}"
        ))),
        _ => Ok(Embeddings { words, vectors }),
    }
}
