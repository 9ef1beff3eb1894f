//! Dense layers in a row: a predictor's hidden layers, an autoencoder, a belief network.

mod layer;
mod owner;
pub(crate) mod pass;

use core::ops::Range;

pub use layer::{Activation, Layer};
pub use owner::Stack;

use crate::arena::Arena;
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK};
use crate::kernel::tile::Code;
use crate::random::Random;
use crate::{Dense, Error, Inputs, Kernel, Token};

/// The work on one input.
enum Single<'a> {
    Frame(&'a [f32]),
    /// A symbol, one more layer to put the last units through, and the place for its sums.
    Symbol(Token, (Dense<'a>, &'a mut [f32])),
}

/// Maps one input, and returns the last layer's units from the scratch.
type Run = for<'s> fn(&Network<'_>, Single<'_>, &'s mut [f32]) -> Option<&'s [f32]>;

/// Borrowed layers, `h ← activation(Wᵀh + b)` for each in turn. There may be none.
///
/// The parameters are those of each [`Dense`] layer, first to last.
///
/// ```
/// use labelfree_core::network::{Activation, Layer, Network};
///
/// let layers = [Layer::new(1, 2, Activation::Rectified), Layer::new(2, 1, Activation::Linear)];
/// let absolute = Network::new(&layers, &[1.0, -1.0, 0.0, 0.0, 1.0, 1.0, 0.0])?;
/// assert_eq!(absolute.apply(&[-3.0], &mut [0.0; 3])?, [3.0]);
/// # Ok::<(), labelfree_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Network<'a> {
    layers: &'a [Layer],
    parameters: &'a [f32],
    units: usize,
    /// Only [`Self::new`] names this code, so firmware that builds no network does not link it.
    run: Option<Run>,
}

impl<'a> Network<'a> {
    /// No layers, as in a linear predictor.
    pub const NONE: Self = Self { layers: &[], parameters: &[], units: 0, run: None };

    /// A network of `layers`, each of which reads the units of the one before.
    pub fn new(layers: &'a [Layer], parameters: &'a [f32]) -> Result<Self, Error> {
        Layer::check(layers)?;
        ensure(parameters.len() == Layer::parameters(layers), Error::Shape)?;
        let units = Layer::total_units(layers);
        Ok(Self { layers, parameters, units, run: (!layers.is_empty()).then_some(run) })
    }

    /// Writes a start for training: biases of zero, and weights uniform in `±√(6 / (inputs + units))`,
    /// which keeps the spread of units and of gradients alike from layer to layer.
    pub fn randomise(layers: &[Layer], mut parameters: &mut [f32], seed: u64) -> Result<(), Error> {
        Network::new(layers, parameters)?;
        let mut random = Random::new(seed, usize::MAX);
        for layer in layers {
            let (inputs, units) = (layer.inputs(), layer.units());
            let range = libm::sqrtf(6.0 / (inputs + units) as f32);
            let weights = parameters.split_off_mut(..inputs * units).unwrap_or_default();
            weights.fill_with(|| range * (2.0 * random.unit() - 1.0));
            parameters.split_off_mut(..units).unwrap_or_default().fill(0.0);
        }
        Ok(())
    }

    /// Whether it has no layers.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.run.is_none()
    }

    /// The size and kind of each layer.
    pub fn layers(self) -> &'a [Layer] {
        self.layers
    }

    /// The weights and bias of each layer in turn.
    pub fn parameters(self) -> &'a [f32] {
        self.parameters
    }

    /// What the first layer reads, if there is one.
    pub fn inputs(self) -> Option<usize> {
        self.layers.first().map(|layer| layer.inputs())
    }

    /// The units of the last layer, if there is one.
    pub fn outputs(self) -> Option<usize> {
        self.layers.last().map(|layer| layer.units())
    }

    /// The units of all layers: the words of scratch that [`Self::apply`] needs.
    pub fn units(self) -> usize {
        self.units
    }

    /// The layers in `range`, or none if it reaches past the end.
    #[must_use]
    pub fn slice(self, range: Range<usize>) -> Self {
        let before = Layer::parameters(self.layers.get(..range.start).unwrap_or_default());
        let layers = self.layers.get(range).unwrap_or_default();
        let parameters = self.parameters.get(before..before + Layer::parameters(layers));
        Self::new(layers, parameters.unwrap_or_default()).unwrap_or(Self::NONE)
    }

    /// Each layer's affine map and activation.
    pub fn iter(self) -> impl Iterator<Item = (Dense<'a>, Activation)> + Clone {
        let mut rest = self.parameters;
        self.layers.iter().map_while(move |layer| {
            let weights = rest.split_off(..layer.inputs() * layer.units())?;
            Some((Dense { weights, bias: rest.split_off(..layer.units())? }, layer.activation()))
        })
    }

    /// Maps one frame, and returns the last layer's units, or the frame if there is no layer.
    #[inline(always)]
    pub fn apply<'s>(&self, frame: &'s [f32], units: &'s mut [f32]) -> Result<&'s [f32], Error> {
        let Some(run) = self.run else { return Ok(frame) };
        run(self, Single::Frame(frame), units).ok_or(Error::Shape)
    }

    /// Maps one symbol through the layers and then `classes`, unless there is no layer or a size is
    /// wrong.
    #[inline(always)]
    pub(crate) fn score_symbol(
        &self,
        token: Token,
        classes: (Dense<'_>, &mut [f32]),
        units: &mut [f32],
    ) -> Option<()> {
        self.run?(self, Single::Symbol(token, classes), units).map(|_| ())
    }

    /// The words of scratch that [`Self::apply_all`] needs.
    pub fn scratch(self, inputs: Inputs<'_>) -> usize {
        (Block::rows(inputs) + self.units()) * BLOCK
    }

    /// Writes the last layer's units for every frame, one frame after another.
    pub fn apply_all(
        self,
        kernel: Kernel,
        inputs: Inputs<'_>,
        outputs: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<(), Error> {
        let width = self.outputs().ok_or(Error::Shape)?;
        let fits = self.inputs() == Some(inputs.width()) && outputs.len() == inputs.count() * width;
        ensure(fits, Error::Shape)?;
        let mut arena = Arena::new(scratch, self.scratch(inputs))?;
        let (rows, units) = (arena.take(Block::rows(inputs)), arena.take(self.units()));
        for (index, outputs) in outputs.chunks_mut(BLOCK * width).enumerate() {
            self.forward(kernel, pass::load(kernel, inputs, index * BLOCK, rows).0, units);
            block::scatter(self.last(units), outputs);
        }
        Ok(())
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Network<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        self.layers.format(f);
    }
}

fn run<'s>(network: &Network<'_>, input: Single<'_>, mut rest: &'s mut [f32]) -> Option<&'s [f32]> {
    let mut last: Option<&'s [f32]> = None;
    for (layer, activation) in network.iter() {
        let units = rest.split_off_mut(..layer.outputs())?;
        match (last, &input) {
            (Some(before), _) => apply(layer, before, units)?,
            (None, &Single::Frame(frame)) => apply(layer, frame, units)?,
            (None, &Single::Symbol(token, _)) => layer.apply_symbol(token, units.iter_mut()),
        }
        activation.apply(units);
        last = Some(&*units);
    }
    if let Single::Symbol(_, (classes, scores)) = input {
        apply(classes, last?, scores)?;
    }
    last
}

#[inline(never)]
fn apply(layer: Dense<'_>, frame: &[f32], sums: &mut [f32]) -> Option<()> {
    (frame.len() * sums.len() == layer.weights.len())
        .then(|| layer.apply(Code::Compact, frame, sums))
}
