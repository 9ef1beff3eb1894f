//! Hidden layers in integers.

use core::f32::consts::LOG2_E;

use super::softmax::powers;
use super::{CERTAIN, FRACTION_BITS, LARGEST_INPUT, Layer};
use crate::arena::Arena;
use crate::error::ensure;
use crate::kernel::tile::Code;
use crate::network::{self, Activation, Network};
use crate::{Error, math};

/// Maps a frame through the layers, given scratch for sums and for units.
type Run = for<'s> fn(&Hidden<'_>, &[i16], &mut [i32], &'s mut [i16]) -> Option<&'s [i16]>;

/// The integer form of a [`Network`]. There may be no layers.
#[derive(Clone, Copy, Debug)]
pub struct Hidden<'a> {
    pub(super) layers: &'a [network::Layer],
    /// For each layer: its shift, its weights and its bias.
    pub(super) words: &'a [u32],
    /// The units of all layers.
    pub(super) units: usize,
    /// As in a [`Network`], firmware that builds no hidden layers does not link this code.
    run: Option<Run>,
}

impl<'a> Hidden<'a> {
    pub(super) const NONE: Self = Self { layers: &[], words: &[], units: 0, run: None };

    /// The words that these layers take.
    pub(super) fn words(layers: &[network::Layer]) -> usize {
        layers.iter().map(|layer| 1 + Layer::words(layer.inputs(), layer.units())).sum()
    }

    pub(super) fn new(layers: &'a [network::Layer], words: &'a [u32]) -> Result<Self, Error> {
        network::Layer::check(layers)?;
        ensure(words.len() == Self::words(layers), Error::Shape)?;
        let units = network::Layer::total_units(layers);
        let hidden = Self { layers, words, units, run: (!layers.is_empty()).then_some(run) };
        let is_sound = hidden.iter().all(|(layer, _)| layer.shift <= Layer::LARGEST_SHIFT);
        ensure(is_sound, Error::Limit).map(|()| hidden)
    }

    /// Rounds a network into `memory`. The sums of logistic units become logarithms to base two.
    pub(super) fn quantise(network: Network<'a>, memory: &'a mut [f32]) -> Result<Self, Error> {
        let mut arena = Arena::new(memory, Self::words(network.layers()))?;
        for (layer, activation) in network.iter() {
            let shift = arena.one::<u32>().ok_or(Error::Shape)?;
            let gain = if activation == Activation::Logistic { LOG2_E } else { 1.0 };
            let memory = arena.take(Layer::words(layer.inputs(), layer.outputs()));
            *shift = Layer::quantise(layer, gain, memory)?.shift;
        }
        Self::new(network.layers(), bytemuck::cast_slice(memory))
    }

    /// The size and kind of each layer.
    pub fn layers(self) -> &'a [network::Layer] {
        self.layers
    }

    fn iter(self) -> impl Iterator<Item = (Layer<'a>, Activation)> {
        let mut rest = self.words;
        self.layers.iter().map_while(move |layer| {
            let shift = *rest.split_off_first()?;
            let weights = rest.split_off(..layer.inputs().div_ceil(2) * layer.units())?;
            let (weights, bias) = (bytemuck::cast_slice(weights), rest.split_off(..layer.units())?);
            Some((Layer { weights, bias: bytemuck::cast_slice(bias), shift }, layer.activation()))
        })
    }

    /// Returns the last layer's units, or the frame if there is no layer.
    #[inline(always)]
    pub(super) fn apply<'s>(
        &self,
        frame: &'s [i16],
        (sums, units): (&mut [i32], &'s mut [i16]),
    ) -> Option<&'s [i16]> {
        self.run.map_or(Some(frame), |run| run(self, frame, sums, units))
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Hidden<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.layers.format(f);
    }
}

fn run<'s>(
    hidden: &Hidden<'_>,
    frame: &[i16],
    sums: &mut [i32],
    mut rest: &'s mut [i16],
) -> Option<&'s [i16]> {
    let mut last = None;
    for (layer, activation) in hidden.iter() {
        let units = rest.split_off_mut(..layer.bias.len())?;
        let sums = math::row_mut(sums, units.len(), 0);
        layer.apply(Code::Compact, last.unwrap_or(frame), sums).ok()?;
        layer.activate(activation, sums, units);
        last = Some(&*units);
    }
    last
}

impl Layer<'_> {
    /// Writes the units of these sums, held within ±[`LARGEST_INPUT`].
    #[inline(always)]
    pub(super) fn activate(self, activation: Activation, sums: &[i32], units: &mut [i16]) {
        let largest = i32::from(LARGEST_INPUT);
        for (unit, sum) in units.iter_mut().zip(sums) {
            let sum = sum.wrapping_shr(self.shift);
            *unit = match activation {
                Activation::Linear => sum.clamp(-largest, largest) as i16,
                Activation::Rectified => sum.clamp(0, largest) as i16,
                Activation::Logistic => logistic(sum),
            };
        }
    }
}

/// `256 / (1 + 2^(−z / 256))`, rounded.
fn logistic(z: i32) -> i16 {
    let (one, smaller) = (u32::from(CERTAIN), powers(&mut [z.saturating_abs()], 0).iter().sum());
    let (on, total) = (if z < 0 { smaller } else { one }, one + smaller);
    ((on << FRACTION_BITS) + total / 2).checked_div(total).unwrap_or(0) as i16
}
