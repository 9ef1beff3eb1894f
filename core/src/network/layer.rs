//! The size and kind of a layer.

use bytemuck::{Pod, Zeroable};

use crate::error::ensure;
use crate::{Dense, Error, limits, math};

/// What a layer does to its sums `z`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Activation {
    /// `z`: a reconstruction, or an embedding.
    Linear = 0,
    /// `max(0, z)`.
    Rectified = 1,
    /// `1 / (1 + e⁻ᶻ)`: the chance that a binary unit is on.
    Logistic = 2,
}

impl Activation {
    /// Units are held within this, so that no sum overflows, however many layers a stored model has.
    pub const LARGEST_UNIT: f32 = 1e6;

    /// Replaces sums by units.
    #[inline(always)]
    pub(crate) fn apply(self, sums: &mut [f32]) {
        // Sizes are in the order of their bits, which a microcontroller compares faster.
        let held = |size: f32| f32::from_bits(size.to_bits().min(Self::LARGEST_UNIT.to_bits()));
        match self {
            Self::Linear => sums.iter_mut().for_each(|z| *z = held(z.abs()).copysign(*z)),
            Self::Rectified => sums.iter_mut().for_each(|z| *z = held(math::rectify(*z))),
            Self::Logistic => {
                // Units further out than this would make denormal gradients, which are slow.
                const FARTHEST: f32 = 20.0;
                for z in sums {
                    *z = 1.0 / (1.0 + math::exp(math::min(-*z, FARTHEST)));
                }
            }
        }
    }

    /// Turns derivatives with respect to `units` into those with respect to their sums.
    #[inline(always)]
    pub(crate) fn pull_back(self, units: &[f32], slopes: &mut [f32]) {
        let pairs = slopes.iter_mut().zip(units);
        match self {
            Self::Linear => {}
            Self::Rectified => {
                // A choice would become a masked store, which is slow with AVX2.
                for (slope, &unit) in pairs {
                    *slope *= f32::from(unit > 0.0);
                }
            }
            Self::Logistic => {
                for (slope, unit) in pairs {
                    *slope *= unit * (1.0 - unit);
                }
            }
        }
    }
}

/// One layer of a [`Network`](super::Network), without its weights.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Layer {
    inputs: u32,
    units: u16,
    activation: u8,
    is_frozen: u8,
}

impl Layer {
    /// A layer from `inputs` features or symbols to `units` units.
    pub const fn new(inputs: usize, units: usize, activation: Activation) -> Self {
        // A size that does not fit stays past the limits, and is refused with them.
        let inputs = if inputs > limits::VOCABULARY { u32::MAX } else { inputs as u32 };
        let units = if units > limits::UNITS { u16::MAX } else { units as u16 };
        Self { inputs, units, activation: activation as u8, is_frozen: 0 }
    }

    /// The same layer, marked as a feature that a fit must leave as it is, or not.
    #[must_use]
    pub const fn frozen(self, is_frozen: bool) -> Self {
        Self { is_frozen: is_frozen as u8, ..self }
    }

    /// Whether a fit must leave it as it is.
    pub const fn is_frozen(self) -> bool {
        self.is_frozen != 0
    }

    /// The features or symbols that it reads.
    pub const fn inputs(self) -> usize {
        self.inputs as usize
    }

    /// The number of its units.
    pub const fn units(self) -> usize {
        self.units as usize
    }

    /// What it does to its sums.
    pub const fn activation(self) -> Activation {
        match self.activation {
            0 => Activation::Linear,
            1 => Activation::Rectified,
            _ => Activation::Logistic,
        }
    }

    /// The length of the parameters of these layers.
    pub const fn parameters(mut layers: &[Self]) -> usize {
        let mut total = 0;
        while let [layer, rest @ ..] = layers {
            (total, layers) = (total + Dense::parameters(layer.inputs(), layer.units()), rest);
        }
        total
    }

    /// The units of these layers together.
    pub const fn total_units(mut layers: &[Self]) -> usize {
        let mut total = 0;
        while let [layer, rest @ ..] = layers {
            (total, layers) = (total + layer.units(), rest);
        }
        total
    }

    /// Checks that each layer is within the [`limits`], and reads the units of the one before.
    pub fn check(layers: &[Self]) -> Result<(), Error> {
        ensure(layers.len() <= limits::LAYERS, Error::Limit)?;
        let (mut before, mut parameters) = (None, 0);
        for layer in layers {
            let fits = (1..=limits::VOCABULARY).contains(&layer.inputs())
                && (1..=limits::UNITS).contains(&layer.units());
            ensure(fits, Error::Limit)?;
            parameters += Dense::parameters(layer.inputs(), layer.units());
            ensure(parameters <= limits::PARAMETERS, Error::Limit)?;
            let is_known = layer.activation <= Activation::Logistic as u8 && layer.is_frozen <= 1;
            ensure(is_known && before.is_none_or(|units| units == layer.inputs()), Error::Shape)?;
            before = Some(layer.units());
        }
        Ok(())
    }
}
