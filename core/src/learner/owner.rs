use core::task::Poll;

use super::{Label, Learning, Progress, Shape, Status};
use crate::error::ensure;
use crate::prior::Automaton;
use crate::{Budget, Error, Model};

/// A learner for frames of `M` features that owns its `WORDS` of memory: [`Shape::words`].
///
/// [`Self::new`] is all zeros, so a `static` one costs no flash. It does nothing until it is started.
#[derive(Debug)]
pub struct Learner<const M: usize, const WORDS: usize> {
    pub(super) cursor: Cursor,
    pub(super) memory: [f32; WORDS],
}

/// Unlike `None`, the first variant is sure to be zero.
#[derive(Debug)]
#[repr(u8)]
#[allow(clippy::large_enum_variant, reason = "there is no heap to box it in")]
pub(super) enum Cursor {
    Stopped,
    Started(Learning),
}

impl<const M: usize, const WORDS: usize> Default for Learner<M, WORDS> {
    fn default() -> Self {
        Self::new()
    }
}

#[cfg(feature = "defmt")]
impl<const M: usize, const WORDS: usize> defmt::Format for Learner<M, WORDS> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(f, "{} after {}", self.status(), self.progress());
    }
}

impl<const M: usize, const WORDS: usize> Learner<M, WORDS> {
    /// A learner that has not been started.
    pub const fn new() -> Self {
        Self { cursor: Cursor::Stopped, memory: [0.0; WORDS] }
    }

    /// Forgets everything and starts from a prior, which it copies. The same seed and the same
    /// calls give the same labels. After an error it is stopped.
    pub fn start(&mut self, shape: Shape, prior: Automaton<'_>, seed: u32) -> Result<(), Error> {
        self.restart(shape, |memory| Learning::from_prior(shape, prior, seed, memory))
    }

    /// Starts from an exported model, which it copies. A trusted one answers from the first frame.
    pub fn start_from(&mut self, shape: Shape, model: &Model<'_>, seed: u32) -> Result<(), Error> {
        self.restart(shape, |memory| Learning::from_model(shape, model, seed, memory))
    }

    fn restart(
        &mut self,
        shape: Shape,
        start: impl FnOnce(&mut [f32]) -> Result<Learning, Error>,
    ) -> Result<(), Error> {
        self.cursor = Cursor::Stopped;
        ensure(shape.features == M, Error::Shape)?;
        self.cursor = Cursor::Started(start(&mut self.memory)?);
        Ok(())
    }

    fn learning(&self) -> Option<&Learning> {
        match &self.cursor {
            Cursor::Started(learning) => Some(learning),
            Cursor::Stopped => None,
        }
    }

    pub(super) fn open(&mut self) -> Option<(&mut Learning, &mut [f32])> {
        match &mut self.cursor {
            Cursor::Started(learning) => Some((learning, &mut self.memory)),
            Cursor::Stopped => None,
        }
    }

    /// Takes a frame, in bounded time, and returns the label of the frame [`Shape::lag`] before it
    /// if the status [gives labels](Status::gives_labels).
    ///
    /// A frame with a value that is not finite is missing: it keeps its place in time.
    pub fn push(&mut self, frame: &[f32; M]) -> Option<Label> {
        let (learning, memory) = self.open()?;
        learning.push(frame, None, memory).ok()?
    }

    /// The same for a frame whose class someone has given. It guides the labels and the searches
    /// that read this frame, and may be mistaken. A class that the prior lacks is an error.
    pub fn push_known(&mut self, frame: &[f32; M], class: usize) -> Result<Option<Label>, Error> {
        let (learning, memory) = self.open().ok_or(Error::Shape)?;
        learning.push(frame, Some(class), memory)
    }

    /// Before a gap, labels the next frame that still waits. It returns `None` once none does.
    pub fn drain(&mut self) -> Option<Label> {
        let (learning, memory) = self.open()?;
        learning.drain(memory)
    }

    /// Passes a gap or an idle stretch of any length, zero included, in constant time. The next
    /// frame starts a new sequence, and frames that were not [drained](Self::drain) get no label.
    pub fn skip(&mut self, frames: u64) {
        self.open().into_iter().for_each(|(learning, _)| learning.skip(frames));
    }

    /// Does one slice of the pending search, and is ready once none is pending, so that the device
    /// may sleep. Frames may be pushed between slices: they get labels, but no search reads them.
    pub fn work(&mut self, budget: Budget) -> Poll<()> {
        let Some((learning, memory)) = self.open() else { return Poll::Ready(()) };
        // Only memory of the wrong size is an error, and `start` has checked that.
        learning.work(budget, memory).map(drop)
    }

    /// Whether [`Self::work`] has anything to do.
    pub fn has_work(&self) -> bool {
        self.learning().is_some_and(Learning::has_work)
    }

    /// Stops or resumes all learning. A frozen learner still gives labels.
    pub fn freeze(&mut self, is_frozen: bool) {
        self.open().into_iter().for_each(|(learning, _)| learning.freeze(is_frozen));
    }

    /// What it makes of its input.
    pub fn status(&self) -> Status {
        self.learning().map(Learning::status).unwrap_or_default()
    }

    /// What it has done since it was started or restored.
    pub fn progress(&self) -> Progress {
        self.learning().map(Learning::progress).unwrap_or_default()
    }
}
