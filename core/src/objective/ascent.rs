//! The published method: stochastic gradient ascent on objective (4).

use core::task::{Poll, ready};

use super::{Chain, Gradients, Unsupervised};
use crate::arena::Arena;
use crate::error::ensure;
use crate::optimiser::Optimiser;
use crate::random::Random;
use crate::{Budget, Dense, Emission, Error, Generator, Inputs, Kernel, Predictor, Sequences};

/// Weights start uniform within this of zero. From larger ones the regulariser fixes a permutation
/// before the prior has had its say.
const FIRST_WEIGHTS: f32 = 0.001;

/// Everything that an [`Ascent`] reads.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Method<'a> {
    /// The prior `p(y)`.
    pub prior: Chain<'a>,
    /// Symbols, or finite frames.
    pub inputs: Inputs<'a>,
    /// Where the sequences end.
    pub sequences: Sequences<'a>,
    /// The weight λ of the regulariser.
    pub lambda: f32,
    /// The sharpness γ of both models, which must be positive.
    pub sharpness: f32,
    /// The consecutive frames whose terms make one step.
    pub batch: usize,
    /// The steps to take.
    pub steps: u32,
    /// Chooses the first weights and the batches.
    pub seed: u64,
}

impl<'a> Method<'a> {
    /// The length of the parameters: the predictor's weights and bias, then the generator's weights.
    pub fn parameters(&self) -> usize {
        self.predictor_len() + self.inputs.width() * self.prior.classes()
    }

    fn predictor_len(&self) -> usize {
        Dense::parameters(self.inputs.width(), self.prior.classes())
    }

    /// Objective (4) at these parameters.
    pub fn objective(&self, parameters: &'a [f32]) -> Result<Unsupervised<'a>, Error> {
        ensure(parameters.len() == self.parameters(), Error::Shape)?;
        let (layer, weights) = parameters.split_at(self.predictor_len());
        let (prior, sharpness) = (self.prior, self.sharpness);
        let emission = match self.inputs {
            Inputs::Frames(_) => Emission::Gaussian,
            Inputs::Symbols { .. } => Emission::Symbol,
        };
        Ok(Unsupervised {
            prior,
            predictor: Predictor { layer: Dense::new(layer, prior.classes())?, sharpness },
            generator: Generator { emission, weights, sharpness },
            lambda: self.lambda,
        })
    }
}

/// Trains predictor and generator together from small random weights.
///
/// Each step follows the mean gradient of one batch's terms, histories included, so no cut biases
/// it. For symbols the bias stays zero, which leaves the two models of equation (5).
///
/// It usually ends in a local optimum. [`search`](crate::search) is the way to fit real data.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Ascent {
    step: u32,
}

impl Ascent {
    /// The words of memory that it needs with this kind of optimiser.
    pub fn words<O: Optimiser>(method: &Method<'_>) -> usize {
        (1 + O::STATE) * method.parameters() + Unsupervised::words(method.prior, method.inputs)
    }

    /// Works on `parameters`. They may diverge, if the optimiser's steps are too long.
    pub fn step<O: Optimiser>(
        &mut self,
        kernel: Kernel,
        (method, optimiser): (&Method<'_>, &O),
        (parameters, memory): (&mut [f32], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<(), Error>> {
        let Method { prior, inputs, sequences, batch, .. } = *method;
        let (frames, weights) = (inputs.count(), inputs.width() * prior.classes());
        let fits = frames > 0 && batch > 0 && parameters.len() == method.parameters();
        ensure(fits && method.steps > 0, Error::Shape)?;
        let mut arena = Arena::new(memory, Self::words::<O>(method))?;
        let scratch: &mut [f32] = arena.take(Unsupervised::words(prior, inputs));
        let gradient: &mut [f32] = arena.take(parameters.len());
        let state: &mut [f32] = arena.take(O::STATE * parameters.len());
        let batches = frames.div_ceil(batch);
        let per_frame = 2 * (parameters.len() + prior.table().len()) / kernel.lanes();
        while self.step < method.steps {
            ready!(budget.spend(batch.min(frames).saturating_mul(1 + per_frame)));
            let mut random = Random::new(method.seed, self.step as usize);
            if self.step == 0 {
                parameters.fill_with(|| FIRST_WEIGHTS * (2.0 * random.unit() - 1.0));
                parameters[weights..method.predictor_len()].fill(0.0);
                state.fill(0.0);
            }
            let first = random.below(batches) * batch;
            let terms = first..frames.min(first.saturating_add(batch));
            let (predictor, generator) = gradient.split_at_mut(method.predictor_len());
            let gradients = Gradients { predictor, generator };
            let objective = method.objective(parameters)?;
            objective.evaluate_terms(kernel, (inputs, sequences), terms, gradients, scratch)?;
            if objective.generator.emission == Emission::Symbol {
                predictor[weights..].fill(0.0);
            }
            gradient.iter_mut().for_each(|slope| *slope *= batches as f32 / frames as f32);
            optimiser.ascend(self.step, parameters, gradient, state)?;
            self.step += 1;
        }
        Poll::Ready(Ok(()))
    }
}
