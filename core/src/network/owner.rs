//! A network that owns its weights.

use super::{Layer, Network};
use crate::Error;

/// A [`Network`] from `M` features to `N` units that owns its `P` parameters.
///
/// In a `static` or a `const` block, layers of other sizes do not compile.
///
/// ```
/// use labelfree_core::network::{Activation, Layer, Stack};
///
/// const LAYERS: &[Layer] =
///     &[Layer::new(4, 2, Activation::Rectified), Layer::new(2, 4, Activation::Linear)];
/// let mut autoencoder = const { Stack::<4, 4, { Layer::parameters(LAYERS) }>::new(LAYERS) };
/// autoencoder.randomise(0)?;
/// let mut units = [0.0; Layer::total_units(LAYERS)];
/// assert_eq!(autoencoder.apply(&[0.0; 4], &mut units)?, [0.0; 4]);
/// # Ok::<(), labelfree_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stack<const M: usize, const N: usize, const P: usize> {
    layers: &'static [Layer],
    /// The weights and bias of each layer in turn, as training takes them.
    pub parameters: [f32; P],
}

impl<const M: usize, const N: usize, const P: usize> Stack<M, N, P> {
    /// A network of zeros.
    ///
    /// # Panics
    /// If `layers` do not have the sizes of the type.
    pub const fn new(layers: &'static [Layer]) -> Self {
        assert!(matches!(layers.first(), Some(first) if first.inputs() == M), "wrong inputs");
        assert!(matches!(layers.last(), Some(last) if last.units() == N), "wrong outputs");
        assert!(Layer::parameters(layers) == P, "wrong number of parameters");
        Self { layers, parameters: [0.0; P] }
    }

    /// [`Network::randomise`].
    pub fn randomise(&mut self, seed: u64) -> Result<(), Error> {
        Network::randomise(self.layers, &mut self.parameters, seed)
    }

    /// The same network with its sizes erased.
    pub fn view(&self) -> Result<Network<'_>, Error> {
        Network::new(self.layers, &self.parameters)
    }

    /// Maps one frame. `units` is scratch, of [`Layer::total_units`].
    pub fn apply(&self, frame: &[f32; M], units: &mut [f32]) -> Result<[f32; N], Error> {
        self.view()?.apply(frame, units)?.try_into().map_err(|_| Error::Shape)
    }
}
