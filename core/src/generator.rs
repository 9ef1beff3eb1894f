//! The generative models `p(x | y)` of the regulariser (3).

use core::f32::consts::TAU;

use crate::arena::Arena;
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{BLOCK, Row};
use crate::network::Network;
use crate::{Error, Kernel, Token, limits, math};

/// What a generator emits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Emission {
    /// A symbol, with `p(x | y) = softmax(γ w_y)[x]`: the paper's equation (5).
    Symbol,
    /// A real-valued frame, normal with mean `w_y` and variance `1 / γ` in each feature.
    Gaussian,
}

/// A generator over borrowed weights.
///
/// Both emissions have the form `ln p(x | y) = γ x·w_y − A(w_y) + h(x)`, so a generator runs on the
/// same dense layer as the predictor.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Generator<'a> {
    /// What it emits.
    pub emission: Emission,
    /// The weights, input by input like the predictor's, with no bias.
    pub weights: &'a [f32],
    /// The sharpness γ, which must be positive.
    pub sharpness: f32,
}

impl Generator<'_> {
    fn column(self, class: usize, classes: usize) -> impl Iterator<Item = f32> + Clone {
        self.weights.iter().copied().skip(class).step_by(classes.max(1))
    }

    /// Writes `−A(w_y) / γ` for each class: the bias that turns `x·w_y` into a log-probability.
    pub(crate) fn write_bias(self, bias: &mut [f32]) {
        let (classes, sharpness) = (bias.len(), self.sharpness);
        for (class, bias) in bias.iter_mut().enumerate() {
            let column = self.column(class, classes);
            *bias = match self.emission {
                Emission::Symbol => {
                    let highest = column.clone().fold(f32::MIN, f32::max);
                    let total = column.map(|w| math::exp(sharpness * (w - highest))).sum();
                    -highest - math::ln(total) / sharpness
                }
                Emission::Gaussian => -0.5 * column.map(|w| w * w).sum::<f32>(),
            };
        }
    }

    /// `h(x)` for each frame of a block, given the block's features.
    #[inline(always)]
    pub(crate) fn base_measure(self, features: &[Row]) -> Row {
        let constant = 0.5 * features.len() as f32 * math::ln(self.sharpness / TAU);
        let mut measure = crate::kernel::block::dot(features, features);
        for value in &mut measure {
            *value = constant - 0.5 * self.sharpness * *value;
        }
        measure
    }

    /// `E[x_i | y]` from that entry's weight and that class's bias: the derivative of `A / γ`.
    pub(crate) fn expected(self, weight: f32, bias: f32) -> f32 {
        match self.emission {
            Emission::Symbol => math::exp(self.sharpness * (weight + bias)),
            Emission::Gaussian => weight,
        }
    }
}

/// A network that computes a [`Generator`]'s weights: it maps class `y`, as a symbol, to `w_y`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct GeneratorNetwork<'a>(pub Network<'a>);

impl GeneratorNetwork<'_> {
    /// The words of scratch that a network of this many units needs.
    pub const fn scratch(units: usize) -> usize {
        2 * units * BLOCK
    }

    /// Writes the generator's weights.
    pub fn weights(
        self,
        kernel: Kernel,
        weights: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<(), Error> {
        let classes = self.classes(weights)?;
        let units = Arena::new(scratch, Self::scratch(self.0.units()))?.take(self.0.units());
        for first in (0..classes).step_by(BLOCK) {
            self.0.forward(kernel, Block::Symbols(&symbols(first)), units);
            for (weights, row) in weights.chunks_mut(classes).zip(self.0.last(units)) {
                math::copy(row, &mut weights[first..]);
            }
        }
        Ok(())
    }

    /// Turns a gradient `by_weight` of the generator into the network's `gradient`.
    pub fn pull_back(
        self,
        kernel: Kernel,
        by_weight: &[f32],
        gradient: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<(), Error> {
        let classes = self.classes(by_weight)?;
        ensure(gradient.len() == self.0.parameters().len(), Error::Shape)?;
        let mut arena = Arena::new(scratch, Self::scratch(self.0.units()))?;
        let [units, slopes] = [(); 2].map(|()| arena.take(self.0.units()));
        gradient.fill(0.0);
        for first in (0..classes).step_by(BLOCK) {
            let block = Block::Symbols(&symbols(first));
            self.0.forward(kernel, block, units);
            for (by_weight, row) in by_weight.chunks(classes).zip(self.0.last_mut(slopes)) {
                *row = [0.0; BLOCK];
                math::copy(&by_weight[first..], row);
            }
            self.0.backward(kernel, (block, units), slopes, gradient);
        }
        Ok(())
    }

    fn classes(self, weights: &[f32]) -> Result<usize, Error> {
        let (classes, width) = self.0.inputs().zip(self.0.outputs()).ok_or(Error::Shape)?;
        ensure(classes <= limits::CLASSES && weights.len() == width * classes, Error::Shape)?;
        Ok(classes)
    }
}

/// A block of classes, as symbols.
fn symbols(first: usize) -> [Token; BLOCK] {
    core::array::from_fn(|t| Token::new(first + t))
}

/// A generator of `M` features or symbols from `C` classes that owns its weights.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LinearGenerator<const M: usize, const C: usize> {
    /// What it emits.
    pub emission: Emission,
    /// The weights, input by input.
    pub weights: [[f32; C]; M],
    /// The sharpness γ, which must be positive.
    pub sharpness: f32,
}

impl<const M: usize, const C: usize> LinearGenerator<M, C> {
    /// The generator that is the same for every class.
    pub const fn new(emission: Emission, sharpness: f32) -> Self {
        Self { emission, weights: [[0.0; C]; M], sharpness }
    }

    /// The same generator with its sizes erased, as the objectives take it.
    pub const fn view(&self) -> Generator<'_> {
        let weights = self.weights.as_flattened();
        Generator { emission: self.emission, weights, sharpness: self.sharpness }
    }
}
