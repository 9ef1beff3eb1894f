//! The last stage: the predictor learns the labels that the search found, by objective (1).

use core::task::{Poll, ready};

use crate::arena::Arena;
use crate::error::ensure;
use crate::objective::Supervised;
use crate::optimiser::{Adam, Optimiser};
use crate::{Budget, Dense, Error, Inputs, Kernel, Predictor, math};

/// Minibatch Adam from zero weights, with a step size that falls to nothing.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Training {
    step: usize,
}

impl Training {
    /// The sharpness γ of the trained predictor.
    pub const SHARPNESS: f32 = 1.0;
    const BATCH: usize = 256;
    const STEPS: usize = 1500;
    const RATE: f32 = 0.05;
    /// The L2 penalty on weights, for each frame.
    const DECAY: f32 = 1e-4;
    /// A class with less than this much of an equal share is weighted up to it, or the penalty
    /// would erase it.
    const RARE: f32 = 0.25;

    /// The words of memory that it needs.
    pub fn words(inputs: Inputs<'_>, classes: usize) -> usize {
        Supervised::scratch(inputs, classes)
            + (1 + Adam::STATE) * Dense::parameters(inputs.width(), classes)
            + classes
    }

    /// Works towards a predictor's `parameters`, whose length gives the number of classes.
    ///
    /// The frames must be finite and in random order. There may be several `labels` for each, as in
    /// [`Supervised`].
    pub fn step(
        &mut self,
        kernel: Kernel,
        (inputs, labels): (Inputs<'_>, &[u8]),
        (parameters, memory): (&mut [f32], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<(), Error>> {
        let (frames, classes) = (inputs.count(), parameters.len() / (inputs.width() + 1));
        ensure(frames > 0 && labels.len().is_multiple_of(frames), Error::Shape)?;
        let votes = labels.len() / frames;
        let mut arena = Arena::new(memory, Self::words(inputs, classes))?;
        let scratch = arena.take(Supervised::scratch(inputs, classes));
        let gradient: &mut [f32] = arena.take(parameters.len());
        let state: &mut [f32] = arena.take(Adam::STATE * parameters.len());
        let class_weights: &mut [f32] = arena.take(classes);
        let (batches, weights) = (frames.div_ceil(Self::BATCH), inputs.width() * classes);
        while self.step < Self::STEPS {
            ready!(budget.spend(2 * Self::BATCH * parameters.len() / kernel.lanes()));
            if self.step == 0 {
                parameters.fill(0.0);
                state.fill(0.0);
                weigh_classes(labels, class_weights);
            }
            let index = self.step % batches;
            let batch = index * frames / batches..(index + 1) * frames / batches;
            let objective = Supervised {
                labels: &labels[batch.start * votes..batch.end * votes],
                class_weights,
            };
            let predictor =
                Predictor { layer: Dense::new(parameters, classes)?, sharpness: Self::SHARPNESS };
            objective.evaluate(
                kernel,
                predictor,
                inputs.slice(batch.clone()),
                gradient,
                scratch,
            )?;
            let penalty = Self::DECAY * batch.len() as f32;
            gradient
                .iter_mut()
                .zip(&parameters[..weights])
                .for_each(|(slope, w)| *slope -= penalty * w);
            let rate = Self::RATE * (1.0 - self.step as f32 / Self::STEPS as f32);
            Adam { memory: 0.99, ..Adam::new(rate) }.ascend(
                self.step as u32,
                parameters,
                gradient,
                state,
            )?;
            self.step += 1;
            if self.step == Self::STEPS {
                // Weighting a class multiplies its odds, so this restores the true ones.
                parameters[weights..]
                    .iter_mut()
                    .zip(&*class_weights)
                    .for_each(|(b, &w)| *b -= math::ln(w));
            }
        }
        Poll::Ready(Ok(()))
    }
}

fn weigh_classes(labels: &[u8], weights: &mut [f32]) {
    weights.fill(0.0);
    labels
        .iter()
        .for_each(|&label| weights.get_mut(usize::from(label)).into_iter().for_each(|n| *n += 1.0));
    let least = Training::RARE * weights.iter().sum::<f32>() / weights.len() as f32;
    weights.iter_mut().for_each(|count| *count = (least / count.max(1.0)).max(1.0));
}
