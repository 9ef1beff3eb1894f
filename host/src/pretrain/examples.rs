//! The frames that pretraining learns from.

use labelfree_core::model::{Input, Names, StoredFeatures};
use labelfree_core::network::Network;
use labelfree_core::scaling::{Scale, Scaling};
use labelfree_core::{Frames, limits};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::{Pretrained, Visible};
use crate::encoder::{Encoded, Encoder};
use crate::layers::Layers;
use crate::names::terminated;
use crate::{Recording, Result};

/// A longer input is thinned evenly to at most this many frames.
const MOST_FRAMES: usize = 200_000;
/// The last part in this many is held out. Frames picked at random would have neighbours in training.
const HELD_OUT: usize = 10;
/// A Gaussian unit has noise of variance one, which would explain a standardised feature by itself.
/// Of frames that are magnified by this, it explains a ninth.
const MAGNIFIED: f32 = 3.0;

/// A recording's signals, with their scales.
pub(super) struct Examples<'a> {
    inputs: &'a Recording,
    columns: Vec<usize>,
    pub names: Vec<&'a str>,
    scales: Vec<Scale>,
    scaling: Scaling,
}

/// Whole frames: those to learn from, in random order, and those to measure on.
pub(super) struct Split {
    pub taught: Encoded,
    pub held_out: Encoded,
}

impl Split {
    pub fn through(&self, network: Network<'_>) -> Result<Self> {
        Ok(Self {
            taught: self.taught.through(network)?,
            held_out: self.held_out.through(network)?,
        })
    }
}

impl<'a> Examples<'a> {
    pub fn measure(inputs: &'a Recording, scaling: Scaling) -> Result<Self> {
        let (columns, (names, values)) = (inputs.signals().0, inputs.features());
        if !(1..=limits::FEATURES).contains(&columns.len()) {
            return Err(inputs.error(format!(
                "pretraining takes 1 to {} columns of numbers, not {}; for words, use `embed`",
                limits::FEATURES,
                columns.len()
            )));
        }
        let frames = Frames::new(values, names.len())?;
        Ok(Self {
            inputs,
            names: columns.iter().map(|&column| names[column].as_str()).collect(),
            scales: columns.par_iter().map(|&column| Scale::of(frames, column)).collect(),
            columns,
            scaling,
        })
    }

    /// The kind of visible unit that was `chosen`, if the values allow it, or else the one that suits them.
    pub fn visible(&self, chosen: Option<Visible>) -> Result<Visible> {
        let (names, values) = self.inputs.features();
        let all = |rule: fn(f32) -> bool| {
            let mut values =
                values.chunks(names.len()).flat_map(|row| self.columns.iter().map(|&at| row[at]));
            self.scaling == Scaling::Fixed && values.all(|value| !value.is_finite() || rule(value))
        };
        match chosen {
            Some(Visible::Binary) if !all(|value| (0.0..=1.0).contains(&value)) => {
                Err(self.inputs.error("binary units need values from 0 to 1, and fixed scaling"))
            }
            Some(visible) => Ok(visible),
            None if all(|value| value == 0.0 || value == 1.0) => Ok(Visible::Binary),
            None => Ok(Visible::Gaussian),
        }
    }

    /// The frames as the stored layers will read them.
    pub fn scaled(&self, seed: u64) -> Result<Split> {
        self.split(&self.scales, seed)
    }

    /// Trains layers on the frames as such units take them, and makes them read scaled frames.
    pub fn through_visible(
        &self,
        (visible, seed): (Visible, u64),
        train: impl FnOnce(Split) -> Result<Layers>,
    ) -> Result<Layers> {
        if visible == Visible::Binary {
            let unscaled = vec![Scale { centre: 0.0, gain: 1.0 }; self.scales.len()];
            return train(self.split(&unscaled, seed)?).map(|layers| self.rescale(layers));
        }
        let magnify = |values: &mut [f32]| values.iter_mut().for_each(|value| *value *= MAGNIFIED);
        let mut split = self.scaled(seed)?;
        magnify(&mut split.taught.values);
        magnify(&mut split.held_out.values);
        let mut layers = train(split)?;
        let weights = self.scales.len() * layers.layers[0].units();
        magnify(&mut layers.parameters[..weights]);
        Ok(layers)
    }

    fn split(&self, scales: &[Scale], seed: u64) -> Result<Split> {
        let input = Input::Frames { scales, scaling: self.scaling };
        let encoder = Encoder::new(self.inputs, input, self.names.iter().copied())?;
        let (mut all, stride) = (encoder.empty(), self.inputs.frames().div_ceil(MOST_FRAMES));
        for sequence in self.inputs.sequences().iter() {
            let mut scale = encoder.begin(sequence.clone(), false);
            for frame in sequence.filter(|frame| frame % stride == 0) {
                encoder.encode(frame..frame + 1, &mut scale, &mut all);
            }
        }
        let mut order: Vec<_> =
            (0..all.inputs().count()).filter(|&frame| !all.is_missing(frame)).collect();
        if order.len() < 2 * HELD_OUT {
            let cause = format!("pretraining needs {} frames with every value", 2 * HELD_OUT);
            return Err(self.inputs.error(cause));
        }
        let held_out = order.split_off(order.len() - order.len() / HELD_OUT);
        order.shuffle(&mut Xoshiro256PlusPlus::seed_from_u64(seed));
        Ok(Split { taught: all.select(&order), held_out: all.select(&held_out) })
    }

    /// Makes layers that learned from unscaled frames read scaled ones: `x = scaled / gain + centre`.
    fn rescale(&self, mut layers: Layers) -> Layers {
        let units = layers.layers[0].units();
        let (weights, bias) = layers.parameters.split_at_mut(self.scales.len() * units);
        for (row, scale) in weights.chunks_mut(units).zip(&self.scales) {
            for (weight, bias) in row.iter_mut().zip(&mut *bias) {
                *bias += *weight * scale.centre;
                *weight = if scale.gain > 0.0 { *weight / scale.gain } else { 0.0 };
            }
        }
        layers
    }

    pub fn store(&self, layers: &Layers) -> Result<Pretrained> {
        Pretrained::from_view(&StoredFeatures {
            scales: &self.scales,
            scaling: self.scaling,
            network: layers.view(),
            columns: Names(&terminated(&self.names)),
        })
    }
}
