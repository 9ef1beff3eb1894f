//! The published method: stochastic gradient ascent on objective (4).

use core::task::{Poll, ready};

use super::{Chain, Gradients, Unsupervised};
use crate::arena::Arena;
use crate::error::ensure;
use crate::network::{Activation, Layer, Network};
use crate::optimiser::Optimiser;
use crate::random::Random;
use crate::{
    Budget, Emission, Error, Generator, GeneratorNetwork, Inputs, Kernel, Predictor, Sequences,
    limits,
};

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
    /// The predictor's hidden layers, if any. The generator then has the same, in reverse.
    pub hidden: &'a [Layer],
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
    /// The length of the parameters: the predictor's, the generator's weights, and then those of
    /// any network that computes these.
    pub fn parameters(&self) -> usize {
        self.predictor_len() + self.generator_len() + Layer::parameters(&self.generator_layers())
    }

    /// The length of the predictor's part.
    pub fn predictor_len(&self) -> usize {
        Predictor::parameters(self.inputs.width(), self.hidden, self.prior.classes())
    }

    /// The number of the generator's weights.
    pub fn generator_len(&self) -> usize {
        self.inputs.width() * self.prior.classes()
    }

    /// From a class back through the hidden layers to the input, or none.
    fn generator_layers(&self) -> heapless::Vec<Layer, { limits::LAYERS + 1 }> {
        let hidden = self.hidden.iter().rev().map(|layer| (layer.units(), layer.activation()));
        let last = self.hidden.first().map(|first| (first.inputs(), Activation::Linear));
        let layers =
            hidden.chain(last).scan(self.prior.classes(), |inputs, (units, activation)| {
                Some(Layer::new(core::mem::replace(inputs, units), units, activation))
            });
        layers.take(limits::LAYERS + 1).collect()
    }

    /// Objective (4) at these parameters.
    pub fn objective(&self, parameters: &'a [f32]) -> Result<Unsupervised<'a>, Error> {
        ensure(parameters.len() == self.parameters(), Error::Shape)?;
        let (predictor, rest) = parameters.split_at(self.predictor_len());
        let weights = &rest[..self.generator_len()];
        let (prior, sharpness) = (self.prior, self.sharpness);
        let emission = match self.inputs {
            Inputs::Frames(_) => Emission::Gaussian,
            Inputs::Symbols { .. } => Emission::Symbol,
        };
        Ok(Unsupervised {
            prior,
            predictor: Predictor::new(self.hidden, predictor, prior.classes(), sharpness)?,
            generator: Generator { emission, weights, sharpness },
            lambda: self.lambda,
        })
    }

    fn scratch(&self) -> usize {
        let generator = GeneratorNetwork::scratch(Layer::total_units(&self.generator_layers()));
        Unsupervised::words(self.prior, self.inputs, self.hidden).max(generator)
    }

    /// Hidden layers start at their usual size, and the last layer of each model near zero.
    fn start(&self, parameters: &mut [f32], random: &mut Random) -> Result<(), Error> {
        parameters.fill_with(|| FIRST_WEIGHTS * (2.0 * random.unit() - 1.0));
        let (predictor, rest) = parameters.split_at_mut(self.predictor_len());
        predictor[self.predictor_len() - self.prior.classes()..].fill(0.0);
        let layers = self.generator_layers();
        let generator = (&layers[..self.hidden.len()], &mut rest[self.generator_len()..]);
        for (layers, parameters) in [(self.hidden, predictor), generator] {
            Network::randomise(layers, &mut parameters[..Layer::parameters(layers)], self.seed)?;
        }
        Ok(())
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
        (1 + O::STATE) * method.parameters() + method.scratch()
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
        Layer::check(method.hidden)?;
        let (frames, layers) = (inputs.count(), method.generator_layers());
        let (predictor_len, direct_len) =
            (method.predictor_len(), method.predictor_len() + method.generator_len());
        let fits = frames > 0 && batch > 0 && parameters.len() == method.parameters();
        ensure(fits && method.steps > 0, Error::Shape)?;
        let mut arena = Arena::new(memory, Self::words::<O>(method))?;
        let scratch: &mut [f32] = arena.take(method.scratch());
        let gradient: &mut [f32] = arena.take(parameters.len());
        let state: &mut [f32] = arena.take(O::STATE * parameters.len());
        let batches = frames.div_ceil(batch);
        let per_frame = 2 * (parameters.len() + prior.table().len()) / kernel.lanes();
        // With hidden layers, the generator's weights follow its network.
        let follow = |parameters: &mut [f32], scratch: &mut [f32]| {
            let (direct, network) = parameters.split_at_mut(direct_len);
            let network = GeneratorNetwork(Network::new(&layers, network)?);
            if layers.is_empty() {
                Ok(())
            } else {
                network.weights(kernel, &mut direct[predictor_len..], scratch)
            }
        };
        while self.step < method.steps {
            ready!(budget.spend(batch.min(frames).saturating_mul(1 + per_frame)));
            let mut random = Random::new(method.seed, self.step as usize);
            if self.step == 0 {
                method.start(parameters, &mut random)?;
                follow(parameters, scratch)?;
                state.fill(0.0);
            }
            let first = random.below(batches) * batch;
            let terms = first..frames.min(first.saturating_add(batch));
            let (direct, by_network) = gradient.split_at_mut(direct_len);
            let (predictor, generator) = direct.split_at_mut(predictor_len);
            let gradients = Gradients { predictor, generator };
            let objective = method.objective(parameters)?;
            objective.evaluate_terms(kernel, (inputs, sequences), terms, gradients, scratch)?;
            if objective.generator.emission == Emission::Symbol {
                predictor[predictor_len - prior.classes()..].fill(0.0);
            }
            if !layers.is_empty() {
                let network = GeneratorNetwork(Network::new(&layers, &parameters[direct_len..])?);
                network.pull_back(kernel, generator, by_network, scratch)?;
            }
            gradient.iter_mut().for_each(|slope| *slope *= batches as f32 / frames as f32);
            optimiser.ascend(self.step, parameters, gradient, state)?;
            follow(parameters, scratch)?;
            self.step += 1;
        }
        Poll::Ready(Ok(()))
    }
}
