//! The last stage: the predictor learns the labels that the search found, by objective (1).

use core::task::{Poll, ready};

use crate::arena::Arena;
use crate::error::ensure;
use crate::kernel::dispatch;
use crate::network::{Activation, Layer};
use crate::objective::Supervised;
use crate::optimiser::{Adam, Optimiser};
use crate::random::Noise;
use crate::{Budget, Error, Frames, Inputs, Kernel, Predictor, math};

/// Everything that a [`Training`] reads.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Lesson<'a> {
    /// Symbols or finite frames, in random order.
    pub inputs: Inputs<'a>,
    /// One or more for each frame, as in [`Supervised`].
    pub labels: &'a [u8],
    /// The number of classes.
    pub classes: usize,
    /// The predictor's hidden layers, if any.
    pub hidden: &'a [Layer],
    /// How long and how fast to learn.
    pub pace: Pace,
}

/// The settings of a [`Training`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Pace {
    /// The steps to take.
    pub steps: usize,
    /// The most frames in one step.
    pub batch: usize,
    /// The size of the first step.
    pub rate: f32,
    /// The L2 penalty on weights, for each frame.
    pub decay: f32,
    /// The chance that a feature is hidden from a step. The others are scaled up to make good.
    pub dropout: f32,
}

impl Pace {
    /// For a linear predictor, whose objective has one optimum.
    pub const LINEAR: Self =
        Self { steps: 1500, batch: 256, rate: 0.05, decay: 1e-4, dropout: 0.0 };

    /// For hidden layers over this many features. Without dropout they would learn the labels'
    /// mistakes by heart, but where features are few, the others cannot stand in for a hidden one.
    pub const fn hidden(features: usize) -> Self {
        const MOST_DROPOUT: f32 = 0.2;
        const MANY_FEATURES: f32 = 128.0;
        let dropout = MOST_DROPOUT * (features as f32 / MANY_FEATURES).min(1.0);
        Self { steps: 4000, rate: 0.01, dropout, ..Self::LINEAR }
    }
}

impl Lesson<'_> {
    /// The length of the predictor's parameters.
    pub fn parameters(&self) -> usize {
        Predictor::parameters(self.inputs.width(), self.hidden, self.classes)
    }

    /// The predictor at these parameters.
    pub fn predictor<'p>(&'p self, parameters: &'p [f32]) -> Result<Predictor<'p>, Error> {
        Predictor::new(self.hidden, parameters, self.classes, Training::SHARPNESS)
    }

    /// The words for a batch with dropout.
    fn masked(&self) -> usize {
        let is_masked = self.pace.dropout > 0.0 && matches!(self.inputs, Inputs::Frames(_));
        if is_masked { self.pace.batch * self.inputs.width() } else { 0 }
    }
}

/// Minibatch Adam, with a step size that falls to nothing.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Training {
    step: usize,
}

impl Training {
    /// The sharpness γ of the trained predictor.
    pub const SHARPNESS: f32 = 1.0;
    /// A class with less than this much of an equal share is weighted up to it, or the penalty
    /// would erase it.
    const RARE: f32 = 0.25;

    /// The words of memory that it needs.
    pub fn words(lesson: &Lesson<'_>) -> usize {
        Supervised::scratch(lesson.inputs, lesson.hidden, lesson.classes)
            + (1 + Adam::STATE) * lesson.parameters()
            + lesson.classes
            + lesson.masked()
    }

    /// Improves a predictor's `parameters`. The classes' layer may start as zeros, but hidden layers
    /// must be pretrained or [random](crate::network::Network::randomise).
    pub fn step(
        &mut self,
        kernel: Kernel,
        lesson: &Lesson<'_>,
        (parameters, memory): (&mut [f32], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<(), Error>> {
        let Lesson { inputs, labels, classes, hidden, pace } = *lesson;
        let frames = inputs.count();
        ensure(frames > 0 && labels.len().is_multiple_of(frames) && pace.batch > 0, Error::Shape)?;
        ensure(lesson.predictor(parameters)?.inputs() == inputs.width(), Error::Shape)?;
        ensure((0.0..1.0).contains(&pace.dropout), Error::Probability)?;
        let (votes, batches) = (labels.len() / frames, frames.div_ceil(pace.batch));
        let mut arena = Arena::new(memory, Self::words(lesson))?;
        let scratch = arena.take(Supervised::scratch(inputs, hidden, classes));
        let masked: &mut [f32] = arena.take(lesson.masked());
        let gradient: &mut [f32] = arena.take(parameters.len());
        let state: &mut [f32] = arena.take(Adam::STATE * parameters.len());
        let class_weights: &mut [f32] = arena.take(classes);
        while self.step < pace.steps {
            ready!(budget.spend(pace.batch.saturating_mul(2 * parameters.len()) / kernel.lanes()));
            if self.step == 0 {
                state.fill(0.0);
                weigh_classes(labels, class_weights);
            }
            let index = self.step % batches;
            let range = index * frames / batches..(index + 1) * frames / batches;
            let objective = Supervised {
                labels: &labels[range.start * votes..range.end * votes],
                class_weights,
            };
            let mut batch = inputs.slice(range);
            if let Inputs::Frames(frames) = batch
                && let Some(masked) = masked.get_mut(..frames.values().len())
            {
                let dropout = (pace.dropout, 1.0 / (1.0 - pace.dropout));
                Noise::new(0, self.step).drop_out(kernel, dropout, frames.values(), masked);
                batch = Inputs::Frames(Frames::new(masked, frames.width())?);
            }
            let predictor = lesson.predictor(parameters)?;
            objective.evaluate(kernel, predictor, batch, gradient, scratch)?;
            let rate = pace.rate * (1.0 - self.step as f32 / pace.steps as f32);
            dispatch!(kernel, _lanes => penalise(predictor, pace.decay * batch.count() as f32, gradient));
            let adam = Adam { memory: 0.99, ..Adam::new(rate) };
            dispatch!(kernel, _lanes => adam.ascend(self.step as u32, parameters, gradient, state))?;
            self.step += 1;
            if self.step == pace.steps {
                // Weighting a class multiplies its odds, so this restores the true ones.
                let biases = parameters.iter_mut().rev().zip(class_weights.iter().rev());
                biases.for_each(|(bias, &weight)| *bias -= math::ln(weight));
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// Adds the gradient of `−penalty · |W|² / 2`. Embeddings are spared: it would erase rare words.
#[inline(always)]
fn penalise(predictor: Predictor<'_>, penalty: f32, mut gradient: &mut [f32]) {
    let hidden = predictor.hidden.iter().map(|(layer, kind)| (layer, kind != Activation::Linear));
    for (layer, is_penalised) in hidden.chain([(predictor.layer, true)]) {
        let slopes = gradient.split_off_mut(..layer.weights.len() + layer.bias.len());
        for (slope, weight) in
            slopes.filter(|_| is_penalised).unwrap_or_default().iter_mut().zip(layer.weights)
        {
            *slope -= penalty * weight;
        }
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
