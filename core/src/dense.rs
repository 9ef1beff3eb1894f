//! The affine layer that predictors, generators and the codebook share.

use crate::error::ensure;
use crate::kernel::Lanes;
use crate::kernel::block::{self, BLOCK, Matrix, Row};
use crate::kernel::tile::{self, Code};
use crate::{Error, Inputs, Token};

/// A borrowed affine map, `z[j] = bias[j] + Σᵢ x[i] · weights[i][j]`.
///
/// Weights are input-major and unpadded. Where a layer's parameters or their gradient are one
/// slice, the bias follows the weights.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Dense<'a> {
    pub(crate) weights: &'a [f32],
    pub(crate) bias: &'a [f32],
}

impl<'a> Dense<'a> {
    /// The length of the parameters of a layer of this size.
    pub const fn parameters(inputs: usize, outputs: usize) -> usize {
        (inputs + 1) * outputs
    }

    /// A layer over `parameters`: the weights, then the bias.
    pub fn new(parameters: &'a [f32], outputs: usize) -> Result<Self, Error> {
        let whole = outputs > 0 && parameters.len().is_multiple_of(outputs);
        ensure(whole && parameters.len() > outputs, Error::Shape)?;
        let (weights, bias) = parameters.split_at(parameters.len() - outputs);
        Ok(Self { weights, bias })
    }

    /// The number of inputs.
    pub fn inputs(self) -> usize {
        self.weights.len().checked_div(self.outputs()).unwrap_or(0)
    }

    /// The number of outputs.
    pub fn outputs(self) -> usize {
        self.bias.len()
    }

    /// The weights, input by input.
    pub fn weights(self) -> &'a [f32] {
        self.weights
    }

    /// The bias of each output.
    pub fn bias(self) -> &'a [f32] {
        self.bias
    }

    #[inline(always)]
    fn rows(self) -> core::slice::ChunksExact<'a, f32> {
        self.weights.chunks_exact(self.outputs().max(1))
    }

    /// Maps one frame.
    #[inline(always)]
    pub(crate) fn apply(self, code: Code, frame: &[f32], output: &mut [f32]) {
        tile::affine(code, (self.weights, self.bias), frame, output);
    }

    /// Maps one symbol.
    #[inline(always)]
    pub(crate) fn apply_symbol<'z>(self, token: Token, output: impl Iterator<Item = &'z mut f32>) {
        let row = token.word(self.inputs()).and_then(|symbol| self.rows().nth(symbol));
        for (j, (z, bias)) in output.zip(self.bias).enumerate() {
            *z = bias + row.and_then(|row| row.get(j)).unwrap_or(&0.0);
        }
    }

    /// Maps a block of frames.
    #[inline(always)]
    pub(crate) fn forward<L: Lanes>(self, lanes: L, input: Block<'_>, output: &mut [Row]) {
        match input {
            Block::Rows(rows) => {
                let weights = Matrix::new(self.weights, self.outputs());
                block::multiply(lanes, (weights, self.bias), rows, output);
            }
            Block::Symbols(tokens) => {
                for (row, &bias) in output.iter_mut().zip(self.bias) {
                    *row = [bias; BLOCK];
                }
                for (t, &token) in (0..BLOCK).zip(tokens) {
                    self.apply_symbol(token, output.iter_mut().map(|row| &mut row[t]));
                }
            }
        }
    }
}

/// `weights[i][j] += frame[i] · steps[j]`, and `bias[j] += steps[j]`.
#[inline(always)]
pub(crate) fn add_outer_product<const M: usize, const N: usize>(
    (weights, bias): (&mut [[f32; N]; M], &mut [f32; N]),
    frame: &[f32; M],
    steps: [f32; N],
) {
    for (row, x) in weights.iter_mut().zip(frame) {
        row.iter_mut().zip(&steps).for_each(|(weight, step)| *weight += x * step);
    }
    bias.iter_mut().zip(&steps).for_each(|(bias, step)| *bias += step);
}

/// At most [`BLOCK`] frames, as a layer reads them.
#[derive(Clone, Copy)]
pub(crate) enum Block<'a> {
    Rows(&'a [Row]),
    Symbols(&'a [Token]),
}

impl<'a> Block<'a> {
    /// The rows of scratch that [`Self::load`] needs.
    pub fn rows(inputs: Inputs<'_>) -> usize {
        match inputs {
            Inputs::Frames(frames) => frames.width(),
            Inputs::Symbols { .. } => 0,
        }
    }

    /// The block of `inputs` that starts at frame `first`, and how many frames it has.
    #[inline(always)]
    pub fn load<L: Lanes>(
        lanes: L,
        inputs: Inputs<'a>,
        first: usize,
        rows: &'a mut [Row],
    ) -> (Self, usize) {
        let count = inputs.count().saturating_sub(first).min(BLOCK);
        match inputs.slice(first..inputs.count()) {
            Inputs::Frames(frames) => {
                lanes.transpose(frames, rows);
                (Self::Rows(rows), count)
            }
            Inputs::Symbols { tokens, .. } => {
                (Self::Symbols(tokens.get(..count).unwrap_or_default()), count)
            }
        }
    }

    /// Adds to a layer's `gradient`, given the derivatives `delta` with respect to its outputs.
    #[inline(always)]
    pub fn accumulate<L: Lanes>(self, lanes: L, delta: &[Row], gradient: &mut [f32]) {
        let outputs = delta.len().max(1);
        let (weights, bias) = gradient.split_at_mut(gradient.len().saturating_sub(outputs));
        block::add_totals(lanes, delta, bias);
        match self {
            Self::Rows(rows) => block::correlate(lanes, rows, delta, weights),
            Self::Symbols(tokens) => {
                for (t, token) in (0..BLOCK).zip(tokens) {
                    let mut rows = weights.chunks_exact_mut(outputs);
                    if let Some(slopes) = token.word(rows.len()).and_then(|s| rows.nth(s)) {
                        slopes.iter_mut().zip(delta).for_each(|(slope, row)| *slope += row[t]);
                    }
                }
            }
        }
    }
}
