//! The decoders that see whole sequences.

use super::recursion::{self, BEST, SUM};
use super::stripes::{self, Step, Stripes};
use super::sweep::Sweep;
use crate::arena::Arena;
use crate::error::ensure;
use crate::kernel::dispatch;
use crate::prior::Automaton;
use crate::{Error, Frames, Kernel, Sequences};

/// Forward-backward and Viterbi over whole sequences.
///
/// A vector kernel works on sixteen parts of the input at once, be it one sequence or many, so hand
/// it many short sequences together.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Offline<'a> {
    /// The instruction set.
    pub kernel: Kernel,
    /// How the labels follow each other.
    pub prior: Automaton<'a>,
}

impl Offline<'_> {
    /// The words of scratch with which this many frames are decoded in at most `passes` forward passes.
    ///
    /// One pass stores every frame; two store about `2√frames` in each lane; `u32::MAX` gives the
    /// least memory. The result is the same to the bit, and both decoders use whatever they are given.
    pub fn scratch(self, frames: usize, passes: u32) -> usize {
        let decoder = self.for_length(frames);
        decoder.words(Sweep::rows(frames.div_ceil(decoder.kernel.lanes()), passes))
    }

    fn for_length(self, frames: usize) -> Self {
        /// Stripes of fewer frames than this would take a pass for each, and gain nothing.
        const SHORTEST_STRIPE: usize = 4;
        let is_short = frames < SHORTEST_STRIPE * self.kernel.lanes();
        Self { kernel: if is_short { Kernel::SCALAR } else { self.kernel }, ..self }
    }

    fn words(self, rows: usize) -> usize {
        let lanes = self.kernel.lanes();
        let cells = stripes::fixed_cells(self.prior, lanes) + rows * recursion::row_len(self.prior);
        lanes * cells + self.prior.table_words()
    }

    /// Forward-backward. Returns the log-likelihood of all sequences together.
    ///
    /// Calls `visit` with each frame's index and the posterior of each class, in no fixed order. On a
    /// vector kernel a frame may come again, and then the last call counts.
    pub fn smooth(
        self,
        input: (Frames<'_>, Sequences<'_>),
        scratch: &mut [f32],
        mut visit: impl FnMut(usize, &[f32]),
    ) -> Result<f64, Error> {
        let classes = self.prior.classes();
        self.sum(input, scratch, &mut |step| {
            for (frame, posterior) in step.frames() {
                visit(frame, posterior.get(..classes).unwrap_or_default());
            }
        })
    }

    /// Not generic, so that its kernels are compiled once for all callers.
    fn sum(
        self,
        input: (Frames<'_>, Sequences<'_>),
        scratch: &mut [f32],
        emit: &mut dyn FnMut(Step<'_>),
    ) -> Result<f64, Error> {
        self.for_length(input.0.count()).decode::<SUM>(input, scratch, emit)
    }

    /// Writes the labels of the likeliest path of states through each sequence.
    pub fn viterbi(
        self,
        input: (Frames<'_>, Sequences<'_>),
        scratch: &mut [f32],
        labels: &mut [u8],
    ) -> Result<(), Error> {
        ensure(labels.len() == input.0.count(), Error::Shape)?;
        let mut write = |step: Step<'_>| {
            for (frame, found) in step.frames() {
                if let Some((label, &found)) = labels.get_mut(frame).zip(found.first()) {
                    *label = found.to_bits() as u8;
                }
            }
        };
        self.for_length(input.0.count()).decode::<BEST>(input, scratch, &mut write).map(drop)
    }

    fn decode<const KEEP: bool>(
        self,
        (evidence, sequences): (Frames<'_>, Sequences<'_>),
        scratch: &mut [f32],
        emit: &mut dyn FnMut(Step<'_>),
    ) -> Result<f64, Error> {
        let frames = evidence.count();
        ensure(evidence.width() == self.prior.classes(), Error::Shape)?;
        ensure(sequences.frames() == frames, Error::Shape)?;
        let needed = self.scratch(frames, u32::MAX);
        ensure(scratch.len() >= needed, Error::Buffer { needed })?;
        let rows = (scratch.len() - self.words(0)) / (self.words(1) - self.words(0)).max(1);
        // The table goes last, to leave the cells as well aligned as the scratch is.
        let (scratch, table) = scratch
            .split_at_mut_checked(self.words(rows) - self.prior.table_words())
            .unwrap_or_default();
        let (prior, words) = (self.prior.tabulated(table)?, scratch.len());
        let mut arena = Arena::new(scratch, words)?;
        Ok(dispatch!(self.kernel, lanes => {
            Stripes::new(lanes, prior, (evidence, sequences), rows, &mut arena).decode::<KEEP>(emit)
        }))
    }
}
