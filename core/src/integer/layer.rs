//! The affine layer in 16-bit weights and 32-bit sums.

use core::f32::consts::LOG2_E;

use bytemuck::{Pod, Zeroable};

use super::softmax::{normalise, powers};
use super::{LARGEST_INPUT, ONE};
use crate::arena::{Arena, words};
use crate::error::ensure;
use crate::kernel::tile::{Code, Weight, affine};
use crate::network::Activation;
use crate::{Dense, Error, Predictor};

/// The weights from two neighbouring inputs to one output, which one load fetches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Pair(u32);

impl Pair {
    #[inline(always)]
    fn new(halves: [i16; 2]) -> Self {
        Self(bytemuck::cast(halves))
    }
}

impl Weight for Pair {
    type Input = [i16; 2];
    type Sum = i32;
    const WIDEST: usize = if cfg!(dsp) { 8 } else { 4 };
    const UNROLL: usize = 4;

    #[cfg(dsp)]
    #[inline(always)]
    #[expect(unsafe_code)]
    fn add_to(self, mut sum: i32, input: [i16; 2]) -> i32 {
        // It is not marked pure, or the compiler would gather the loads ahead and spill the sums.
        // SAFETY: the target has the instruction, which touches only its registers and the Q flag.
        unsafe {
            core::arch::asm!(
                "smlad {sum}, {}, {}, {sum}",
                in(reg) self.0,
                in(reg) Self::new(input).0,
                sum = inlateout(reg) sum,
                options(nomem, nostack),
            );
        }
        sum
    }

    #[cfg(not(dsp))]
    #[inline(always)]
    fn add_to(self, sum: i32, input: [i16; 2]) -> i32 {
        let (low, high) = (i32::from(self.0 as i16), self.0 as i32 >> 16);
        sum.wrapping_add(low * i32::from(input[0])).wrapping_add(high * i32::from(input[1]))
    }
}

/// A borrowed affine map, `z[j] = (bias[j] + Σᵢ x[i] · weights[i][j]) >> shift`.
///
/// No sum overflows while the inputs are within ±[`LARGEST_INPUT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Layer<'a> {
    /// Two inputs at a time, and within those output by output.
    pub(crate) weights: &'a [Pair],
    pub(crate) bias: &'a [i32],
    pub(crate) shift: u32,
}

impl<'a> Layer<'a> {
    /// More fraction bits than this would only resolve weights that change nothing.
    pub(crate) const LARGEST_SHIFT: u32 = 24;

    /// The words of memory that a layer of this size takes.
    pub const fn words(inputs: usize, outputs: usize) -> usize {
        words::<Pair>(inputs.div_ceil(2) * outputs) + words::<i32>(outputs)
    }

    /// Quantises a predictor's last layer into `memory`, for [`Self::predict`].
    pub fn of_predictor(predictor: Predictor<'_>, memory: &'a mut [f32]) -> Result<Self, Error> {
        Self::quantise(predictor.layer, predictor.sharpness * LOG2_E, memory)
    }

    /// Quantises a hidden layer into `memory`, for [`Self::rectify`].
    pub fn of_hidden(layer: Dense<'_>, memory: &'a mut [f32]) -> Result<Self, Error> {
        Self::quantise(layer, 1.0, memory)
    }

    /// Rounds `gain · layer` with the most fraction bits that let no weight or sum overflow.
    pub(super) fn quantise(
        layer: Dense<'_>,
        gain: f32,
        memory: &'a mut [f32],
    ) -> Result<Self, Error> {
        let (inputs, outputs) = (layer.inputs(), layer.outputs());
        let round = |value: f32, shift: u32| libm::roundf(value * gain * (1 << shift) as f32);
        let weight = |input: usize, output: usize, shift| {
            round(layer.weights.get(input * outputs + output).copied().unwrap_or(0.0), shift)
        };
        let fits = |&shift: &u32| {
            layer.bias.iter().enumerate().all(|(output, bias)| {
                let sizes = (0..inputs).map(|input| weight(input, output, shift).abs());
                let reach = sizes.clone().sum::<f32>() * f32::from(LARGEST_INPUT);
                // Within 1e9, the difference of two sums fits too.
                sizes.clone().all(|size| size <= f32::from(i16::MAX))
                    && reach + round(bias * f32::from(ONE), shift).abs() < 1e9
            })
        };
        let shift = (0..=Self::LARGEST_SHIFT).rev().find(fits).ok_or(Error::Limit)?;
        let mut arena = Arena::new(memory, Self::words(inputs, outputs))?;
        let (weights, bias) = (arena.take(inputs.div_ceil(2) * outputs), arena.take(outputs));
        for (first, row) in (0..).step_by(2).zip(weights.chunks_exact_mut(outputs.max(1))) {
            for (output, pair) in row.iter_mut().enumerate() {
                *pair = Pair::new([first, first + 1].map(|at| weight(at, output, shift) as i16));
            }
        }
        for (rounded, bias) in bias.iter_mut().zip(layer.bias) {
            *rounded = round(bias * f32::from(ONE), shift) as i32;
        }
        Ok(Self { weights, bias, shift })
    }

    /// Writes the sums, before their shift.
    #[inline(always)]
    pub(super) fn apply(self, code: Code, frame: &[i16], sums: &mut [i32]) -> Result<(), Error> {
        let size = frame.len().div_ceil(2) * sums.len();
        ensure(self.bias.len() == sums.len() && self.weights.len() == size, Error::Shape)?;
        let (pairs, odd) = frame.as_chunks();
        let (weights, last_row) =
            self.weights.split_at_checked(pairs.len() * sums.len()).unwrap_or_default();
        affine(code, (weights, self.bias), pairs, sums);
        if let &[last] = odd {
            for (sum, weight) in sums.iter_mut().zip(last_row) {
                *sum = weight.add_to(*sum, [last, 0]);
            }
        }
        Ok(())
    }

    /// Replaces a predictor's sums by `256 · log₂` of how many times likelier the best class is.
    #[inline(always)]
    pub(super) fn deficits(self, sums: &mut [i32]) {
        let highest = sums.iter().copied().reduce(i32::max).unwrap_or(0);
        sums.iter_mut().for_each(|sum| *sum = highest.wrapping_sub(*sum).wrapping_shr(self.shift));
    }

    /// The probability of each class, in units of [`CERTAIN`](super::CERTAIN).
    #[inline(always)]
    pub fn predict<const M: usize, const C: usize>(
        self,
        frame: &[i16; M],
    ) -> Result<[u16; C], Error> {
        let (mut sums, mut probabilities) = ([0; C], [0; C]);
        self.apply(Code::Fitted, frame, &mut sums)?;
        self.deficits(&mut sums);
        normalise(powers(&mut sums, 0).iter().copied(), &mut probabilities);
        Ok(probabilities)
    }

    /// The hidden units, held between zero and [`LARGEST_INPUT`].
    #[inline(always)]
    pub fn rectify<const M: usize, const H: usize>(
        self,
        frame: &[i16; M],
    ) -> Result<[i16; H], Error> {
        let (mut sums, mut units) = ([0; H], [0; H]);
        self.apply(Code::Fitted, frame, &mut sums)?;
        self.activate(Activation::Rectified, &sums, &mut units);
        Ok(units)
    }
}
