//! The restricted Boltzmann machine.

use super::Unlabelled;
use crate::arena::Arena;
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Row};
use crate::kernel::dispatch;
use crate::network::{Activation, Layer, pass};
use crate::random::{Noise, Random};
use crate::{Dense, Error, Frames, Inputs, Kernel, math};

/// What the visible units of an [`Rbm`] hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Visible {
    /// Zero or one, or the chance of a one.
    Binary,
    /// Standardised numbers, normal with a variance of one given the hidden units.
    Gaussian,
}

/// A model `p(x) ∝ exp f(x)` of frames, in which binary hidden units have been summed out:
///
/// `f(x) = a·x + Σⱼ ln(1 + exp(Wᵀx + b)ⱼ)`, less `|x|² / 2` for Gaussian frames.
///
/// Its parameters are `W`, `b` and then `a`. The first two are those of [`Self::layer`].
///
/// It learns by contrastive divergence: along `∇f(x) − ∇f(x′)`, where `x′` is drawn from hidden
/// units that were drawn from `x`. A Gaussian `x′` is left at its mean, as its noise only slows that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Rbm {
    /// The features of a frame.
    pub inputs: usize,
    /// The number of hidden units.
    pub units: usize,
    /// The kind of those features.
    pub visible: Visible,
}

impl Rbm {
    /// The layer that gives the chance that each hidden unit is on.
    pub const fn layer(&self) -> Layer {
        Layer::new(self.inputs, self.units, Activation::Logistic)
    }

    /// Writes a start for training: small weights, and the bias that fits each feature by itself.
    pub fn start(
        &self,
        frames: Frames<'_>,
        parameters: &mut [f32],
        seed: u64,
    ) -> Result<(), Error> {
        /// Large weights would saturate the hidden units before they have learned anything.
        const FIRST_WEIGHTS: f32 = 0.02;
        self.check(parameters, frames)?;
        let mut random = Random::new(seed, usize::MAX);
        let (weights, biases) = parameters.split_at_mut(self.inputs * self.units);
        weights.fill_with(|| FIRST_WEIGHTS * (2.0 * random.unit() - 1.0));
        biases.fill(0.0);
        if self.visible == Visible::Binary {
            let ones = &mut biases[self.units..];
            for frame in frames.iter() {
                ones.iter_mut().zip(frame).for_each(|(ones, x)| *ones += x);
            }
            let count = frames.count() as f32;
            ones.iter_mut()
                .for_each(|ones| *ones = math::ln((*ones + 1.0) / (count - *ones + 1.0)));
        }
        Ok(())
    }

    /// Returns `Σₜ f(xₜ)`, which is minus the free energy, and writes its gradient.
    pub fn evaluate(
        &self,
        kernel: Kernel,
        (parameters, frames): (&[f32], Frames<'_>),
        gradient: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<f64, Error> {
        let (mut work, mut value) =
            (Work::new(self, kernel, (parameters, frames), gradient, scratch)?, 0.0);
        let curvature = if self.visible == Visible::Gaussian { 0.5 } else { 0.0 };
        for first in (0..frames.count()).step_by(BLOCK) {
            let (block, count) = pass::load(kernel, Inputs::Frames(frames), first, work.frames);
            pass::forward(kernel, (work.layer, Activation::Linear), block, work.hidden);
            for (row, bias) in work.frames.iter().zip(work.bias) {
                value +=
                    row[..count].iter().map(|x| f64::from(x * (bias - curvature * x))).sum::<f64>();
            }
            let softplus = |z: &f32| z.max(0.0) + math::ln(1.0 + math::exp(-z.abs()));
            let sums = work.hidden.iter().flat_map(|row| &row[..count]);
            value += sums.map(softplus).map(f64::from).sum::<f64>();
            work.add_gradient(block::mask(0..count));
        }
        Ok(value)
    }

    fn check(&self, parameters: &[f32], frames: Frames<'_>) -> Result<(), Error> {
        Layer::check(&[self.layer()])?;
        ensure(parameters.len() == self.parameters() && frames.width() == self.inputs, Error::Shape)
    }
}

impl Unlabelled for Rbm {
    fn parameters(&self) -> usize {
        Dense::parameters(self.inputs, self.units) + self.inputs
    }

    fn scratch(&self) -> usize {
        (2 * self.inputs + self.units) * BLOCK
    }

    fn direction(
        &self,
        kernel: Kernel,
        parameters: &[f32],
        (frames, seed): (Frames<'_>, u64),
        direction: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<f64, Error> {
        let mut work = Work::new(self, kernel, (parameters, frames), direction, scratch)?;
        let (mut noise, mut error) = (Noise::new(seed, 0), 0.0);
        for first in (0..frames.count()).step_by(BLOCK) {
            let (_, count) = pass::load(kernel, Inputs::Frames(frames), first, work.frames);
            let counted = block::mask(0..count);
            work.add_gradient(counted);
            error += f64::from(work.dream(self.visible, &counted, &mut noise));
            work.add_gradient(counted.map(|weight| -weight));
        }
        Ok(error)
    }
}

/// The machine at work on one block.
struct Work<'a> {
    kernel: Kernel,
    layer: Dense<'a>,
    /// Of the visible units.
    bias: &'a [f32],
    gradient: &'a mut [f32],
    frames: &'a mut [Row],
    hidden: &'a mut [Row],
    means: &'a mut [Row],
}

impl<'a> Work<'a> {
    fn new(
        rbm: &Rbm,
        kernel: Kernel,
        (parameters, frames): (&'a [f32], Frames<'_>),
        gradient: &'a mut [f32],
        scratch: &'a mut [f32],
    ) -> Result<Self, Error> {
        rbm.check(parameters, frames)?;
        ensure(gradient.len() == parameters.len(), Error::Shape)?;
        let mut arena = Arena::new(scratch, rbm.scratch())?;
        let (layer, bias) = parameters.split_at(parameters.len() - rbm.inputs);
        let [frames, hidden, means] =
            [rbm.inputs, rbm.units, rbm.inputs].map(|rows| arena.take(rows));
        gradient.fill(0.0);
        Ok(Self {
            kernel,
            layer: Dense::new(layer, rbm.units)?,
            bias,
            gradient,
            frames,
            hidden,
            means,
        })
    }

    /// Adds `Σₜ weights[t] · ∇f(xₜ)`, and leaves the hidden units' chances times those weights.
    fn add_gradient(&mut self, weights: Row) {
        let (by_layer, by_bias) = self.gradient.split_at_mut(self.gradient.len() - self.bias.len());
        let frames = Block::Rows(self.frames);
        pass::forward(self.kernel, (self.layer, Activation::Logistic), frames, self.hidden);
        dispatch!(self.kernel, _lanes => {
            for row in &mut *self.hidden {
                for t in 0..BLOCK {
                    row[t] *= weights[t];
                }
            }
            for (slope, row) in by_bias.iter_mut().zip(&*self.frames) {
                *slope += block::total(&block::dot(core::slice::from_ref(row), &[weights]));
            }
        });
        pass::accumulate(self.kernel, frames, self.hidden, by_layer);
    }

    /// Draws the hidden units from their chances, and new frames from those. Returns the squared
    /// distance of the old frames from the new ones' means.
    fn dream(&mut self, visible: Visible, counted: &Row, noise: &mut Noise) -> f32 {
        noise.draw(self.kernel, self.hidden);
        pass::pull_back(self.kernel, self.layer, self.hidden, self.means);
        let activation =
            if visible == Visible::Binary { Activation::Logistic } else { Activation::Linear };
        let mut squares = [0.0; BLOCK];
        dispatch!(self.kernel, _lanes => {
            for ((mean, frame), bias) in self.means.iter_mut().zip(&*self.frames).zip(self.bias) {
                for sum in &mut *mean {
                    *sum += bias;
                }
                activation.apply(mean);
                for t in 0..BLOCK {
                    squares[t] += counted[t] * (mean[t] - frame[t]) * (mean[t] - frame[t]);
                }
            }
        });
        core::mem::swap(&mut self.frames, &mut self.means);
        if visible == Visible::Binary {
            noise.draw(self.kernel, self.frames);
        }
        block::total(&squares)
    }
}
