//! A block of frames through layers, and its derivatives back.
//!
//! Each function here chooses the instruction set by itself, so every model shares one copy of it.

use super::{Activation, Network};
use crate::dense::Block;
use crate::kernel::block::{self, Matrix, Row};
use crate::kernel::dispatch;
use crate::{Dense, Inputs, Kernel};

/// [`Block::load`].
pub(crate) fn load<'a>(
    kernel: Kernel,
    inputs: Inputs<'a>,
    first: usize,
    rows: &'a mut [Row],
) -> (Block<'a>, usize) {
    dispatch!(kernel, lanes => Block::load(lanes, inputs, first, rows))
}

/// `units = activation(Wᵀ input + b)`.
pub(crate) fn forward(
    kernel: Kernel,
    (layer, activation): (Dense<'_>, Activation),
    input: Block<'_>,
    units: &mut [Row],
) {
    dispatch!(kernel, lanes => {
        layer.forward(lanes, input, units);
        activation.apply(units.as_flattened_mut());
    });
}

/// `slopes = W delta`: from derivatives with respect to a layer's sums to those for its inputs.
pub(crate) fn pull_back(kernel: Kernel, layer: Dense<'_>, delta: &[Row], slopes: &mut [Row]) {
    dispatch!(kernel, lanes => {
        let weights = Matrix::new(layer.weights, delta.len()).transposed();
        block::multiply(lanes, (weights, &[]), delta, slopes);
    });
}

/// [`Block::accumulate`].
pub(crate) fn accumulate(kernel: Kernel, input: Block<'_>, delta: &[Row], gradient: &mut [f32]) {
    dispatch!(kernel, lanes => input.accumulate(lanes, delta, gradient));
}

impl Network<'_> {
    /// The last layer's part of `rows`, which has one for each unit.
    pub(crate) fn last(self, rows: &[Row]) -> &[Row] {
        rows.get(rows.len().saturating_sub(self.outputs().unwrap_or(0))..).unwrap_or_default()
    }

    /// The same, to write to.
    pub(crate) fn last_mut(self, rows: &mut [Row]) -> &mut [Row] {
        let first = rows.len().saturating_sub(self.outputs().unwrap_or(0));
        rows.get_mut(first..).unwrap_or_default()
    }

    /// What follows the network reads this: the last units, or `input` if there is no layer.
    pub(crate) fn top<'b>(self, input: Block<'b>, units: &'b [Row]) -> Block<'b> {
        if self.is_empty() { input } else { Block::Rows(self.last(units)) }
    }

    /// Writes a row for each unit of each layer.
    pub(crate) fn forward<'b>(self, kernel: Kernel, mut input: Block<'b>, mut rest: &'b mut [Row]) {
        for layer in self.iter() {
            let units = rest.split_off_mut(..layer.0.outputs()).unwrap_or_default();
            forward(kernel, layer, input, units);
            input = Block::Rows(units);
        }
    }

    /// Backpropagation. Adds to `gradient`, given the derivatives with respect to the last layer's
    /// `units` in its part of `slopes`. It leaves there those with respect to every layer's sums.
    pub(crate) fn backward(
        self,
        kernel: Kernel,
        (input, mut units): (Block<'_>, &[Row]),
        mut slopes: &mut [Row],
        mut gradient: &mut [f32],
    ) -> Option<()> {
        for depth in (0..self.layers.len()).rev() {
            let (layer, activation) = self.iter().nth(depth)?;
            let first = units.len().checked_sub(layer.outputs())?;
            let (own, delta) = (units.split_off(first..)?, slopes.split_off_mut(first..)?);
            dispatch!(kernel, _lanes => {
                activation.pull_back(own.as_flattened(), delta.as_flattened_mut());
            });
            let size = layer.weights.len() + layer.outputs();
            let own_gradient = gradient.split_off_mut(gradient.len().checked_sub(size)?..)?;
            if depth == 0 {
                accumulate(kernel, input, delta, own_gradient);
            } else {
                let below = first.checked_sub(layer.inputs())?;
                accumulate(kernel, Block::Rows(units.get(below..)?), delta, own_gradient);
                pull_back(kernel, layer, delta, slopes.get_mut(below..)?);
            }
        }
        Some(())
    }
}
