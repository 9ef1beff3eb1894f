//! The format of a checkpoint, and the two slots of NOR flash that hold one each.
//!
//! | Pages | Hold, in little-endian words, and padded with zeros |
//! |---|---|
//! | The first | `LFCP`, the version, and a CRC-32 of the shape and the prior |
//! | Those between | The words of the learner's memory that last |
//! | The last, the seal | A serial number, and a CRC-32 of all bytes before it |
//!
//! A save erases and writes the slot that does not hold the newest sound checkpoint, seal last, so
//! power may fail at any byte.

use bytemuck::{bytes_of, cast_slice, cast_slice_mut};
use crc::{CRC_32_ISO_HDLC, Crc, Digest, NoTable};
use embedded_storage::nor_flash::{ErrorType, NorFlash};

use super::parts::Parts;
use super::{CheckpointError, Restored, Shape};
use crate::math;

static CHECKSUM: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);
const MAGIC: u32 = u32::from_le_bytes(*b"LFCP");
/// Grows whenever the layout or the meaning of the state changes. Earlier versions must still open.
const VERSION: u32 = 1;
/// Bytes that are read or written at a time. The flash's own units must divide it.
const PAGE: usize = 256;
const ERASED: u32 = u32::MAX;

type Page = [u32; PAGE / size_of::<u32>()];
pub(super) type Outcome<T, F> = Result<T, CheckpointError<<F as ErrorType>::Error>>;
/// The serial number of a sound checkpoint, or why a slot holds none.
type Reading = Result<u32, Restored>;

/// The part of a flash that holds a learner's checkpoints: [`Self::bytes`] from `offset` on.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Slots<F> {
    /// The flash, or a mutable reference to it.
    pub flash: F,
    /// A multiple of its erase size.
    pub offset: u32,
}

impl Shape {
    /// The bytes that one checkpoint writes.
    pub const fn checkpoint_bytes(self) -> usize {
        (Parts::lasting_words(self) * size_of::<f32>()).next_multiple_of(PAGE) + 2 * PAGE
    }
}

/// A learner's memory as a checkpoint sees it.
pub(super) struct State<'a> {
    shape: Shape,
    header: [u32; 3],
    pub lasting: &'a mut [u32],
}

impl<'a> State<'a> {
    pub fn of(shape: Shape, memory: &'a mut [f32]) -> Option<Self> {
        let (parts, mut learner) = (Parts::cut(shape, memory)?, CHECKSUM.digest());
        let Shape { features, classes, states, symbols, frames, .. } = shape;
        let sizes = [features, classes, states, symbols, frames].map(|size| size as u32);
        let prior = parts.priors[0].automaton();
        for bytes in [bytes_of(&sizes), cast_slice(prior.nodes()), cast_slice(prior.links())] {
            learner.update(bytes);
        }
        let lasting = cast_slice_mut(memory.get_mut(..Parts::lasting_words(shape))?);
        Some(Self { shape, header: [MAGIC, VERSION, learner.finalize()], lasting })
    }
}

impl<F: NorFlash> Slots<F> {
    /// The bytes of flash that both slots take.
    pub const fn bytes(shape: Shape) -> usize {
        const {
            let units_fit = PAGE.is_multiple_of(F::WRITE_SIZE) && PAGE.is_multiple_of(F::READ_SIZE);
            assert!(units_fit, "the flash's read and write sizes must divide 256");
        };
        2 * shape.checkpoint_bytes().next_multiple_of(F::ERASE_SIZE)
    }

    /// Where the first or the second slot starts.
    fn start(&self, shape: Shape, is_second: bool) -> Outcome<u32, F> {
        let (offset, bytes) = (self.offset as usize, Self::bytes(shape));
        let end = offset.checked_add(bytes).filter(|&end| u32::try_from(end).is_ok());
        let fits = offset.is_multiple_of(F::ERASE_SIZE)
            && end.is_some_and(|end| end <= self.flash.capacity());
        let start = || (offset + usize::from(is_second) * bytes / 2) as u32;
        fits.then(start).ok_or(CheckpointError::Layout)
    }

    /// Checks a slot. With `take`, its state is also loaded, whether or not it proves to be sound.
    pub(super) fn read(
        &mut self,
        is_second: bool,
        state: &mut State<'_>,
        take: bool,
    ) -> Outcome<Reading, F> {
        let (mut at, mut digest) = (self.start(state.shape, is_second)?, CHECKSUM.digest());
        let mut next = |page: &mut Page| {
            at += PAGE as u32;
            self.flash.read(at - PAGE as u32, cast_slice_mut(page)).map_err(CheckpointError::Flash)
        };
        let page = &mut page_of(&[]);
        next(page)?;
        let [magic, version, learner, ..] = *page;
        if [magic, version, learner] != state.header {
            return Ok(Err(match (magic, version) {
                // Some flash erases to zeros.
                (ERASED, ERASED) | (0, 0) => Restored::Blank,
                _ if is_torn(page) => Restored::Truncated,
                (MAGIC, VERSION) => Restored::Foreign,
                (MAGIC, VERSION..) => Restored::Newer(version),
                _ => Restored::Altered,
            }));
        }
        digest.update(cast_slice(page));
        for part in state.lasting.chunks_mut(page.len()) {
            next(page)?;
            digest.update(cast_slice(page));
            math::copy(if take { page } else { &[] }, part);
        }
        next(page)?;
        let [serial, ..] = *page;
        let refusal = if is_torn(page) { Restored::Truncated } else { Restored::Altered };
        Ok(if *page == seal(digest, serial) { Ok(serial) } else { Err(refusal) })
    }

    /// Whether the newest sound checkpoint is in the second slot, and its serial number; or why the
    /// first slot that is not blank is refused. One slot that cannot be read counts as truncated, since a
    /// torn write can fail the flash's own error check.
    pub(super) fn newest(&mut self, state: &mut State<'_>) -> Outcome<(bool, Reading), F> {
        let both = match (self.read(false, state, false), self.read(true, state, false)) {
            (Err(error), Err(_)) => return Err(error),
            (first, second) => [first, second].map(|read| read.unwrap_or(Err(Restored::Truncated))),
        };
        let is_second = match both {
            [Ok(first), Ok(second)] => second.wrapping_sub(first) == 1,
            [first, second] => second.is_ok() || first == Err(Restored::Blank),
        };
        Ok((is_second, both[usize::from(is_second)]))
    }

    /// Writes a checkpoint over the older of the two.
    pub(super) fn write(&mut self, state: &mut State<'_>) -> Outcome<(), F> {
        let (is_second, serial) = match self.newest(state)? {
            (was_second, Ok(serial)) => (!was_second, serial.wrapping_add(1)),
            (_, Err(_)) => (false, 1),
        };
        let (mut at, mut digest) = (self.start(state.shape, is_second)?, CHECKSUM.digest());
        let (flash, length) = (&mut self.flash, Self::bytes(state.shape) / 2);
        flash.erase(at, at + length as u32).map_err(CheckpointError::Flash)?;
        let parts = state.lasting.chunks(PAGE / size_of::<u32>());
        for part in [&state.header[..]].into_iter().chain(parts) {
            let page = page_of(part);
            digest.update(cast_slice(&page));
            flash.write(at, cast_slice(&page)).map_err(CheckpointError::Flash)?;
            at += PAGE as u32;
        }
        flash.write(at, cast_slice(&seal(digest, serial))).map_err(CheckpointError::Flash)
    }
}

/// Whether a page that should end in padding is still erased there.
fn is_torn(page: &Page) -> bool {
    bytes_of(page).last() == Some(&0xFF)
}

fn page_of(words: &[u32]) -> Page {
    let mut page = [0; _];
    math::copy(words, &mut page);
    page
}

fn seal(mut digest: Digest<'_, u32, NoTable>, serial: u32) -> Page {
    digest.update(bytes_of(&serial));
    page_of(&[serial, digest.finalize()])
}
