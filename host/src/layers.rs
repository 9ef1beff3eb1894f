//! A network that owns its layers, with sizes known at run time.

use std::mem::replace;

use labelfree_core::network::{Activation, Layer, Network};
use labelfree_core::{Kernel, limits};

use crate::encoder::Encoded;
use crate::memory::Memory;
use crate::{Error, Result};

/// Layers that join up, and their parameters.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Layers {
    pub layers: Vec<Layer>,
    pub parameters: Vec<f32>,
}

/// Layers of these sizes, the first of which reads `inputs`, if they are within the limits.
pub(crate) fn chain(
    inputs: usize,
    units: impl IntoIterator<Item = (usize, Activation)>,
) -> Result<Vec<Layer>> {
    let layers = units.into_iter().scan(inputs, |inputs, (units, activation)| {
        Some(Layer::new(replace(inputs, units), units, activation))
    });
    let layers: Vec<_> = layers.collect();
    check(&layers).map(|()| layers)
}

/// Rectified layers of these sizes.
pub(crate) fn rectified(inputs: usize, units: &[usize]) -> Result<Vec<Layer>> {
    chain(inputs, units.iter().map(|&units| (units, Activation::Rectified)))
}

fn check(layers: &[Layer]) -> Result<()> {
    Layer::check(layers).map_err(|_| {
        Error::new(format!(
            "a network takes up to {} layers of 1 to {} units, and {} weights in all",
            limits::LAYERS,
            limits::UNITS,
            limits::PARAMETERS
        ))
    })
}

impl From<Network<'_>> for Layers {
    fn from(network: Network<'_>) -> Self {
        Self { layers: network.layers().to_vec(), parameters: network.parameters().to_vec() }
    }
}

impl Layers {
    /// A start for training.
    pub fn random(layers: Vec<Layer>, seed: u64) -> Result<Self> {
        check(&layers)?;
        let mut parameters = vec![0.0; Layer::parameters(&layers)];
        Network::randomise(&layers, &mut parameters, seed)?;
        Ok(Self { layers, parameters })
    }

    pub fn view(&self) -> Network<'_> {
        Network::new(&self.layers, &self.parameters).expect("the layers were checked when joined")
    }

    /// These layers, and then `next`.
    pub fn then(mut self, next: Network<'_>) -> Result<Self> {
        self.layers.extend(next.layers());
        self.parameters.extend(next.parameters());
        check(&self.layers).map(|()| self)
    }

    pub fn frozen(mut self, is_frozen: bool) -> Self {
        self.layers.iter_mut().for_each(|layer| *layer = layer.frozen(is_frozen));
        self
    }

    /// The same network over other inputs, given the first layer's weights for each.
    pub fn reading(&self, weights: Vec<f32>) -> Result<Self> {
        let (first, mut layers) = (self.layers[0], self.layers.clone());
        layers[0] = Layer::new(weights.len() / first.units(), first.units(), first.activation())
            .frozen(first.is_frozen());
        let parameters = [&weights, &self.parameters[first.inputs() * first.units()..]].concat();
        check(&layers).map(|()| Self { layers, parameters })
    }

    /// The first layer's weights from one input.
    pub fn row(&self, input: usize) -> &[f32] {
        let units = self.layers[0].units();
        &self.parameters[input * units..][..units]
    }
}

impl Encoded {
    /// The last units of a network that has layers, for each frame. A missing frame stays so.
    pub fn through(&self, network: Network<'_>) -> Result<Self> {
        let (inputs, width) = (self.inputs(), network.outputs().unwrap_or(0));
        let mut values = vec![0.0; inputs.count() * width];
        let scratch = &mut Memory::new(network.scratch(inputs));
        network.apply_all(Kernel::best(), inputs, &mut values, scratch)?;
        for (frame, units) in values.chunks_mut(width).enumerate() {
            if self.is_missing(frame) {
                units.fill(f32::NAN);
            }
        }
        Ok(Self { width, values, tokens: Vec::new() })
    }
}
