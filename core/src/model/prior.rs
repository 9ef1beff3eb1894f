//! A prior stored by itself, for a device that learns.

use bytemuck::{bytes_of, cast_slice};

use super::Names;
use super::container::{self, Reader, Tag};
use super::format::{LABELS, LINKS, NODES};
use crate::Error;
use crate::error::ensure;
use crate::prior::Automaton;

const INFO: Tag = *b"PINF";

/// A prior with the names of its classes, borrowed from its bytes, which may lie in flash.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct StoredPrior<'a> {
    /// How the labels follow each other.
    pub automaton: Automaton<'a>,
    /// The length of a frame in seconds, if the prior stated it.
    pub frame_seconds: Option<f32>,
    /// The name of each class.
    pub labels: Names<'a>,
}

impl<'a> StoredPrior<'a> {
    /// Checks a stored prior and borrows it in place, as [`Model::read`](super::Model::read) does.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(bytes, INFO)?;
        let &[seconds]: &[f32] = reader.section(INFO)? else { return Err(Error::Malformed) };
        let automaton = Automaton::new(reader.section(NODES)?, reader.section(LINKS)?)?;
        let labels = reader.names(LABELS)?;
        reader.close()?;
        ensure(seconds >= 0.0 && labels.is_list_of(automaton.classes()), Error::Malformed)?;
        Ok(Self { automaton, frame_seconds: (seconds != 0.0).then_some(seconds), labels })
    }

    /// The bytes that [`Self::write`] needs.
    pub fn stored_len(&self) -> usize {
        self.with_sections(container::length)
    }

    /// Writes the prior, and returns its length.
    pub fn write(&self, buffer: &mut [u8]) -> Result<usize, Error> {
        self.with_sections(|sections| container::write(sections, buffer))
    }

    fn with_sections<T>(&self, then: impl FnOnce(&[(Tag, &[u8])]) -> T) -> T {
        then(&[
            (INFO, bytes_of(&self.frame_seconds.unwrap_or(0.0))),
            (NODES, cast_slice(self.automaton.nodes())),
            (LINKS, cast_slice(self.automaton.links())),
            (LABELS, self.labels.0.as_bytes()),
        ])
    }
}
