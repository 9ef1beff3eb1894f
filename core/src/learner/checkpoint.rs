//! Saving and restoring a learner's state.

use core::fmt;

use embedded_storage::nor_flash::NorFlash;

use super::parts::Parts;
use super::slots::{Outcome, State};
use super::{Learner, Learning, Slots, Status};

/// What came of a restore. Unless it is done, the learner is as it was, and may learn and save anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Restored {
    /// It goes on from a checkpoint.
    Done,
    /// Both slots are erased.
    Blank,
    /// The checkpoint was not written to its end.
    Truncated,
    /// Its checksum does not hold, or the slot holds something else.
    Altered,
    /// It has this version of the format, which only a later release reads.
    Newer(u32),
    /// It is of another shape or prior.
    Foreign,
}

/// Why the slots could not be used.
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

impl Learning {
    /// Writes a checkpoint.
    pub fn save<F: NorFlash>(&self, slots: &mut Slots<F>, memory: &mut [f32]) -> Outcome<(), F> {
        slots.write(&mut State::of(self.shape, memory).ok_or(CheckpointError::Layout)?)
    }

    /// Goes on from the newest sound checkpoint, or says why there is none.
    pub fn restore<F: NorFlash>(
        &mut self,
        slots: &mut Slots<F>,
        memory: &mut [f32],
    ) -> Outcome<Restored, F> {
        let shape = self.shape;
        let state = &mut State::of(shape, memory).ok_or(CheckpointError::Layout)?;
        let is_second = match slots.newest(state)? {
            (is_second, Ok(_)) => is_second,
            (_, Err(refusal)) => return Ok(refusal),
        };
        let read = slots.read(is_second, state, true);
        let is_sound = matches!(read, Ok(Ok(_)));
        if !is_sound {
            state.lasting.fill(0);
        }
        let parts = &mut Parts::cut(shape, memory).ok_or(CheckpointError::Layout)?;
        if !is_sound {
            parts.start_over(shape, Status::Learning);
        } else if !parts.store.is_sound(shape.classes) {
            parts.store.clear();
        }
        *self = Self::resume(shape, parts);
        Ok(read?.err().unwrap_or(Restored::Done))
    }
}

impl<const M: usize, const WORDS: usize> Learner<M, WORDS> {
    /// Writes a checkpoint of all that it has learned, over the older of the two. It blocks while
    /// the flash works. A search that is under way is not saved, and starts again after a restore.
    pub fn save<F: NorFlash>(&mut self, slots: &mut Slots<F>) -> Outcome<(), F> {
        let (learning, memory) = self.open().ok_or(CheckpointError::Layout)?;
        learning.save(slots, memory)
    }

    /// Goes on from the newest sound checkpoint, as after a [`skip`](Self::skip), or says why there
    /// is none. Start the learner first: only a checkpoint of the same shape and prior counts.
    ///
    /// Should the flash fail on reading a checkpoint that it has just read soundly, the learner
    /// starts again from its prior.
    pub fn restore<F: NorFlash>(&mut self, slots: &mut Slots<F>) -> Outcome<Restored, F> {
        let (learning, memory) = self.open().ok_or(CheckpointError::Layout)?;
        learning.restore(slots, memory)
    }
}
