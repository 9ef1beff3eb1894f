//! A learner's state in NOR flash.
//!
//! Each of two slots holds the state, then a seal: a serial number and a checksum. A save erases
//! and writes the slot that does not hold the newest sound checkpoint, seal last, so power may fail
//! at any byte. The checksum also covers the shape and the prior, so another learner's is not read.

use core::fmt;

use crc::{CRC_32_ISO_HDLC, Crc, Digest, NoTable};
use embedded_storage::nor_flash::NorFlash;

use super::parts::{Parts, Prior};
use super::{Learner, Learning, Shape};

static CHECKSUM: Crc<u32, NoTable> = Crc::<u32, NoTable>::new(&CRC_32_ISO_HDLC);
/// Changes whenever the layout or the meaning of the state does.
const VERSION: usize = 1;
/// Bytes that are read or written at a time. The flash's own units must divide it.
const PAGE: usize = 256;

/// The part of a flash that holds a learner's checkpoints: [`Self::bytes`] from `offset` on.
#[derive(Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Slots<F> {
    /// The flash, or a mutable reference to it.
    pub flash: F,
    /// A multiple of its erase size.
    pub offset: u32,
}

/// Why a checkpoint was not saved or restored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum CheckpointError<E> {
    /// The flash failed.
    Flash(E),
    /// The learner has not been started, or the slots are misaligned or reach past the flash's end.
    Layout,
}

impl<E: fmt::Debug> fmt::Display for CheckpointError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flash(error) => write!(f, "the flash failed: {error:?}"),
            Self::Layout => {
                f.write_str("the learner is not started, or its slots do not fit the flash")
            }
        }
    }
}

impl<E: fmt::Debug> core::error::Error for CheckpointError<E> {}

type Outcome<T, F> =
    Result<T, CheckpointError<<F as embedded_storage::nor_flash::ErrorType>::Error>>;

impl Shape {
    /// The bytes that one checkpoint writes.
    pub const fn checkpoint_bytes(self) -> usize {
        (Parts::lasting_words(self) * size_of::<f32>()).next_multiple_of(PAGE) + PAGE
    }
}

/// A learner's memory as a checkpoint sees it.
struct State<'a> {
    shape: Shape,
    lasting: &'a mut [u8],
    /// A checksum that has taken in the shape and the prior.
    digest: Digest<'static, u32, NoTable>,
}

impl<'a> State<'a> {
    fn of(shape: Shape, memory: &'a mut [f32]) -> Option<Self> {
        let (lasting, rest) = memory.split_at_mut_checked(Parts::lasting_words(shape))?;
        let mut digest = CHECKSUM.digest();
        let Shape { features, classes, states, symbols, frames, .. } = shape;
        for size in [VERSION, features, classes, states, symbols, frames] {
            digest.update(&(size as u32).to_le_bytes());
        }
        digest.update(bytemuck::cast_slice(rest.get(..Prior::words(shape))?));
        Some(Self { shape, lasting: bytemuck::cast_slice_mut(lasting), digest })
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

    /// Where each slot starts.
    fn starts(&self, shape: Shape) -> Outcome<[u32; 2], F> {
        let (offset, bytes) = (self.offset as usize, Self::bytes(shape));
        let end = offset.checked_add(bytes).filter(|&end| u32::try_from(end).is_ok());
        let fits = offset.is_multiple_of(F::ERASE_SIZE)
            && end.is_some_and(|end| end <= self.flash.capacity());
        fits.then(|| [self.offset, self.offset + (bytes / 2) as u32]).ok_or(CheckpointError::Layout)
    }

    /// The serial number of the checkpoint at `start`, if it is sound. With `take`, it is also loaded.
    fn read(&mut self, start: u32, state: &mut State<'_>, take: bool) -> Outcome<Option<u32>, F> {
        let (mut digest, mut page, mut at) = (state.digest.clone(), [0; PAGE], start);
        for part in state.lasting.chunks_mut(PAGE) {
            self.flash.read(at, &mut page).map_err(CheckpointError::Flash)?;
            digest.update(&page);
            part.iter_mut().zip(page).filter(|_| take).for_each(|(own, byte)| *own = byte);
            at += PAGE as u32;
        }
        self.flash.read(at, &mut page).map_err(CheckpointError::Flash)?;
        let [a, b, c, d, ..] = page;
        let serial = u32::from_le_bytes([a, b, c, d]);
        Ok((page == seal(digest, serial)).then_some(serial))
    }

    /// The slot and the serial number of the newest sound checkpoint. One slot that cannot be read
    /// counts as damaged, since a torn write can fail the flash's own error check.
    fn newest(&mut self, state: &mut State<'_>) -> Outcome<Option<(bool, u32)>, F> {
        let [first, second] = self.starts(state.shape)?;
        let (first, second) =
            match (self.read(first, state, false), self.read(second, state, false)) {
                (Err(error), Err(_)) => return Err(error),
                (first, second) => (first.ok().flatten(), second.ok().flatten()),
            };
        let is_second =
            second.is_some_and(|second| first.is_none_or(|first| second.wrapping_sub(first) == 1));
        Ok(if is_second { second } else { first }.map(|serial| (is_second, serial)))
    }
}

fn seal(mut digest: Digest<'_, u32, NoTable>, serial: u32) -> [u8; PAGE] {
    let mut page = [0; PAGE];
    digest.update(&serial.to_le_bytes());
    page[..4].copy_from_slice(&serial.to_le_bytes());
    page[4..8].copy_from_slice(&digest.finalize().to_le_bytes());
    page
}

impl Learning {
    /// Writes a checkpoint.
    pub fn save<F: NorFlash>(&self, slots: &mut Slots<F>, memory: &mut [f32]) -> Outcome<(), F> {
        let state = &mut State::of(self.shape, memory).ok_or(CheckpointError::Layout)?;
        let (was_second, serial) = slots.newest(state)?.unwrap_or((true, 0));
        let mut at = slots.starts(self.shape)?[usize::from(!was_second)];
        let (flash, length) = (&mut slots.flash, Slots::<F>::bytes(self.shape) / 2);
        flash.erase(at, at + length as u32).map_err(CheckpointError::Flash)?;
        let mut digest = state.digest.clone();
        for part in state.lasting.chunks(PAGE) {
            let mut page = [0; PAGE];
            page.iter_mut().zip(part).for_each(|(byte, own)| *byte = *own);
            digest.update(&page);
            flash.write(at, &page).map_err(CheckpointError::Flash)?;
            at += PAGE as u32;
        }
        flash.write(at, &seal(digest, serial.wrapping_add(1))).map_err(CheckpointError::Flash)
    }

    /// Goes on from the newest checkpoint, and says whether there was one.
    pub fn restore<F: NorFlash>(
        &mut self,
        slots: &mut Slots<F>,
        memory: &mut [f32],
    ) -> Outcome<bool, F> {
        let shape = self.shape;
        let state = &mut State::of(shape, memory).ok_or(CheckpointError::Layout)?;
        let Some((is_second, _)) = slots.newest(state)? else { return Ok(false) };
        let read = slots.read(slots.starts(shape)?[usize::from(is_second)], state, true);
        let is_sound = matches!(read, Ok(Some(_)));
        if !is_sound {
            state.lasting.fill(0);
        }
        let parts = &mut Parts::cut(shape, memory).ok_or(CheckpointError::Layout)?;
        if !is_sound {
            parts.start_over(shape, super::Status::Learning);
        }
        *self = Self::resume(shape, parts);
        read.map(|_| is_sound)
    }
}

impl<const M: usize, const WORDS: usize> Learner<M, WORDS> {
    /// Writes a checkpoint of all that it has learned, over the older of the two. It blocks while
    /// the flash works. A search that is under way is not saved, and starts again after a restore.
    pub fn save<F: NorFlash>(&mut self, slots: &mut Slots<F>) -> Outcome<(), F> {
        let (learning, memory) = self.open().ok_or(CheckpointError::Layout)?;
        learning.save(slots, memory)
    }

    /// Goes on from the newest checkpoint, as after a [`skip`](Self::skip), and says whether there
    /// was one. Start the learner first: only a checkpoint of the same shape and prior counts.
    ///
    /// Should the flash fail on reading a checkpoint that it has just read soundly, the learner
    /// starts again from its prior.
    pub fn restore<F: NorFlash>(&mut self, slots: &mut Slots<F>) -> Outcome<bool, F> {
        let (learning, memory) = self.open().ok_or(CheckpointError::Layout)?;
        learning.restore(slots, memory)
    }
}
