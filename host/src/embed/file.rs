//! The word2vec text format: the counts of words and of dimensions, then a word and its vector on
//! each line.

use std::fmt::Write;
use std::path::Path;

use indexmap::IndexSet;
use labelfree_core::limits;

use super::Embeddings;
use crate::{Error, Result, files};

/// The widest vector takes a tenth of this.
const LONGEST_LINE: usize = 1 << 20;

/// Other tools' words may hold any other space, such as a no-break one.
pub(super) fn is_separator(letter: char) -> bool {
    letter.is_ascii_whitespace() || letter == '\0'
}

impl Embeddings {
    /// Reads the word2vec text format, or GloVe's, which lacks the first line.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (path, mut parser) = (path.as_ref(), Parser::default());
        files::each_line(path, LONGEST_LINE, |line| parser.add(line))?;
        parser.finish().map_err(|error| error.in_file(path))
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

/// The lines so far.
#[derive(Default)]
struct Parser {
    /// The count of words on the first line, if it has one.
    promised: Option<usize>,
    dimensions: Option<usize>,
    words: IndexSet<String>,
    vectors: Vec<f32>,
}

impl Parser {
    fn add(&mut self, line: &str) -> Result<()> {
        let fields: Vec<_> = line.split(is_separator).filter(|field| !field.is_empty()).collect();
        let Some((&word, values)) = fields.split_first() else { return Ok(()) };
        if let (None, Ok(count), [size]) = (self.dimensions, word.parse(), values)
            && let Ok(size) = size.parse()
        {
            (self.promised, self.dimensions) = (Some(count), Some(size));
            return Ok(());
        }
        let (size, most) = (*self.dimensions.get_or_insert(values.len()), limits::UNITS);
        if !(1..=most).contains(&size) {
            return Err(Error::new(format!(
                "a line is a word and 1 to {most} numbers, with spaces between; not {size}"
            )));
        } else if values.len() != size {
            return Err(Error::new(format!("{word:?} has {} numbers, not {size}", values.len())));
        } else if !self.words.insert(word.to_owned()) {
            return Err(Error::new(format!("{word:?} comes twice")));
        }
        for text in values {
            let value = text.parse().ok().filter(|value: &f32| value.is_finite());
            let fault = || Error::new(format!("{text:?} is not a finite number"));
            self.vectors.push(value.ok_or_else(fault)?);
        }
        Ok(())
    }

    fn finish(self) -> Result<Embeddings> {
        match (self.promised, self.words.len()) {
            (_, 0) => Err(Error::new("there are no words with vectors")),
            (Some(promised), found) if promised != found => Err(Error::new(format!(
                "the first line promises {promised} words, but there are {found}"
            ))),
            _ => Ok(Embeddings { words: self.words, vectors: self.vectors }),
        }
    }
}
