//! Minibatch ascent on unlabelled frames.

use core::task::{Poll, ready};

use crate::arena::Arena;
use crate::error::ensure;
use crate::kernel::dispatch;
use crate::optimiser::Optimiser;
use crate::{Budget, Error, Frames, Kernel};

/// A model, less its parameters, that can learn from frames alone.
pub trait Unlabelled {
    /// The length of its parameters.
    fn parameters(&self) -> usize;

    /// The words of scratch that [`Self::direction`] needs.
    fn scratch(&self) -> usize;

    /// Writes the direction in which to move `parameters`, summed over `frames`, which must be
    /// finite. Returns the summed squared error of their reconstructions.
    fn direction(
        &self,
        kernel: Kernel,
        parameters: &[f32],
        frames_and_seed: (Frames<'_>, u64),
        direction: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<f64, Error>;
}

/// How long to learn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Schedule {
    /// The passes over the input.
    pub epochs: usize,
    /// The most frames in one step. A multiple of 64 wastes no work.
    pub batch: usize,
    /// Chooses the noise.
    pub seed: u64,
}

/// Trains an [`Unlabelled`] model. The optimiser is given the mean direction of a batch's frames.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Epochs {
    step: usize,
    error: f64,
}

impl Epochs {
    /// The words of memory that it needs with this kind of optimiser.
    pub fn words<O: Optimiser>(model: &impl Unlabelled) -> usize {
        model.scratch() + (1 + O::STATE) * model.parameters()
    }

    /// Improves `parameters` on finite `frames` in random order. Returns the mean squared error of
    /// a reconstructed value in the last epoch. Steps that are too long make it diverge.
    pub fn step<O: Optimiser>(
        &mut self,
        kernel: Kernel,
        (model, frames): (&impl Unlabelled, Frames<'_>),
        (schedule, optimiser): (Schedule, &O),
        (parameters, memory): (&mut [f32], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<f64, Error>> {
        let Schedule { epochs, batch, seed } = schedule;
        let count = frames.count();
        ensure(count > 0 && batch > 0 && parameters.len() == model.parameters(), Error::Shape)?;
        let mut arena = Arena::new(memory, Self::words::<O>(model))?;
        let scratch: &mut [f32] = arena.take(model.scratch());
        let direction: &mut [f32] = arena.take(parameters.len());
        let state: &mut [f32] = arena.take(O::STATE * parameters.len());
        let batches = count.div_ceil(batch);
        while self.step < epochs.saturating_mul(batches) {
            ready!(budget.spend(batch.saturating_mul(3 * parameters.len()) / kernel.lanes()));
            if self.step == 0 {
                state.fill(0.0);
            }
            let first = self.step % batches * batch;
            let batch = frames.slice(first..count.min(first.saturating_add(batch)));
            let seed = seed.rotate_left(32) ^ self.step as u64;
            let error = model.direction(kernel, parameters, (batch, seed), direction, scratch)?;
            self.error = error + if first == 0 { 0.0 } else { self.error };
            // A short last batch has less to say, and so keeps the divisor of a whole one.
            let scale = 1.0 / schedule.batch.min(count) as f32;
            dispatch!(kernel, _lanes => {
                for slope in &mut *direction {
                    *slope *= scale;
                }
                optimiser.ascend(self.step as u32, parameters, direction, state)
            })?;
            self.step += 1;
        }
        Poll::Ready(Ok(self.error / frames.values().len() as f64))
    }
}
