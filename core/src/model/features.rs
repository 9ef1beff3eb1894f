//! Pretrained layers, stored by themselves.

use bytemuck::{bytes_of, cast_slice};

use super::container::{self, Reader, Tag};
use super::format::{FEATURES, HIDDEN, LAYERS, SCALES, is_sound, read_network};
use super::{Input, Names};
use crate::Error;
use crate::error::ensure;
use crate::network::Network;
use crate::scaling::{Scale, Scaling};

const INFO: Tag = *b"FINF";

/// Layers that turn scaled frames into features, borrowed from their bytes.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct StoredFeatures<'a> {
    /// The scaling of each value of a frame.
    pub scales: &'a [Scale],
    /// Whether each sequence is then scaled by itself.
    pub scaling: Scaling,
    /// At least one layer.
    pub network: Network<'a>,
    /// The name of each value of a frame.
    pub columns: Names<'a>,
}

impl<'a> StoredFeatures<'a> {
    /// Checks stored layers and borrows them in place, as [`Model::read`](super::Model::read) does.
    pub fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        let mut reader = Reader::open(bytes, INFO)?;
        let &[input]: &[u16] = reader.section(INFO)? else { return Err(Error::Malformed) };
        let Input::Frames { scales, scaling } = Input::read(input, reader.section(SCALES)?)? else {
            return Err(Error::Malformed);
        };
        let features = Self {
            scales,
            scaling,
            network: read_network(&mut reader)?,
            columns: reader.names(FEATURES)?,
        };
        reader.close()?;
        features.check().map(|()| features)
    }

    /// What the layers read, as a model states it.
    pub fn input(&self) -> Input<'a> {
        Input::Frames { scales: self.scales, scaling: self.scaling }
    }

    /// The bytes that [`Self::write`] needs.
    pub fn stored_len(&self) -> usize {
        self.with_sections(container::length)
    }

    /// Writes the layers, and returns their length. What it writes, [`Self::read`] accepts.
    pub fn write(&self, buffer: &mut [u8]) -> Result<usize, Error> {
        self.check()?;
        self.with_sections(|sections| container::write(sections, buffer))
    }

    fn check(&self) -> Result<(), Error> {
        let fits = |inputs| self.input().has(inputs) && self.columns.is_list_of(inputs);
        ensure(is_sound(self.network) && self.network.inputs().is_some_and(fits), Error::Malformed)
    }

    fn with_sections<T>(&self, then: impl FnOnce(&[(Tag, &[u8])]) -> T) -> T {
        let (input, scales) = self.input().stored();
        then(&[
            (INFO, bytes_of(&input)),
            (SCALES, cast_slice(scales)),
            (LAYERS, cast_slice(self.network.layers())),
            (HIDDEN, cast_slice(self.network.parameters())),
            (FEATURES, self.columns.0.as_bytes()),
        ])
    }
}
