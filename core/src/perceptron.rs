//! A predictor with one hidden layer that owns its weights, and learns frame by frame.

use crate::dense::add_outer_product;
use crate::error::ensure;
use crate::kernel::tile::Code;
use crate::network::Activation;
use crate::{Dense, Error, Predictor, Softmax, math};

/// `M` features, `H` rectified units, `h = max(0, Wᵀx + b)`, and a softmax over `C` classes.
///
/// It is to a [`Predictor`] with one such layer what [`Softmax`] is to a linear one.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Perceptron<const M: usize, const H: usize, const C: usize> {
    /// The hidden layer's weights, input by input. Learning needs them to start unequal.
    pub weights: [[f32; H]; M],
    /// The bias of each hidden unit.
    pub bias: [f32; H],
    /// From the hidden units to the classes.
    pub output: Softmax<H, C>,
}

impl<const M: usize, const H: usize, const C: usize> Perceptron<M, H, C> {
    /// The predictor of zeros, which must be given weights before it can learn.
    pub const fn new(sharpness: f32) -> Self {
        Self { weights: [[0.0; H]; M], bias: [0.0; H], output: Softmax::new(sharpness) }
    }

    /// Takes the weights of a predictor of this shape, such as a stored model's.
    pub fn copy_from(&mut self, predictor: Predictor<'_>) -> Result<(), Error> {
        let (Predictor { hidden, layer, sharpness }, output) = (predictor, &mut self.output);
        let Some((first, Activation::Rectified)) = hidden.iter().next() else {
            return Err(Error::Shape);
        };
        let sizes = (hidden.layers().len(), first.outputs(), layer.outputs());
        ensure(predictor.reads(M) && sizes == (1, H, C), Error::Shape)?;
        math::copy(first.weights, self.weights.as_flattened_mut());
        math::copy(first.bias, &mut self.bias);
        math::copy(layer.weights, output.weights.as_flattened_mut());
        math::copy(layer.bias, &mut output.bias);
        output.sharpness = sharpness;
        Ok(())
    }

    /// The hidden layer, with its sizes erased.
    #[inline(always)]
    pub const fn hidden(&self) -> Dense<'_> {
        Dense { weights: self.weights.as_flattened(), bias: &self.bias }
    }

    #[inline(always)]
    fn activate(&self, frame: &[f32; M]) -> [f32; H] {
        let mut units = [0.0; H];
        self.hidden().apply(Code::Fitted, frame, &mut units);
        units.iter_mut().for_each(|z| *z = math::rectify(*z));
        units
    }

    /// The probability of each class.
    #[inline]
    pub fn predict(&self, frame: &[f32; M]) -> [f32; C] {
        self.output.predict(&self.activate(frame))
    }

    /// [`Softmax::learn`] for both layers, by backpropagation.
    #[inline]
    pub fn learn(&mut self, frame: &[f32; M], label: usize, rate: f32) -> Option<[f32; C]> {
        // Rectifying would hide a NaN from the output layer's own check.
        if crate::is_missing(frame) {
            return None;
        }
        let units = self.activate(frame);
        let (probabilities, steps) = self.output.steps(&units, label, rate)?;
        let mut hidden_steps = [0.0; H];
        for ((step, row), unit) in hidden_steps.iter_mut().zip(&self.output.weights).zip(units) {
            if unit.to_bits() != 0 {
                *step = row.iter().zip(&steps).map(|(weight, step)| weight * step).sum();
            }
        }
        add_outer_product((&mut self.output.weights, &mut self.output.bias), &units, steps);
        add_outer_product((&mut self.weights, &mut self.bias), frame, hidden_steps);
        Some(probabilities)
    }
}
