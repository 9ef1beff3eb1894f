//! The autoencoder, plain or denoising.

use super::Unlabelled;
use crate::arena::Arena;
use crate::dense::Block;
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Row};
use crate::kernel::dispatch;
use crate::network::{Layer, Network, pass};
use crate::random::Noise;
use crate::{Error, Frames, Inputs, Kernel};

/// A [`Network`] `r` that learns to give its input back, by ascent on `−½ Σₜ |r(x̃ₜ) − xₜ|²`.
///
/// In a plain autoencoder `x̃` is `x`. In a denoising one, some of its features are set to zero.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Autoencoder<'a> {
    /// The encoder's layers and then the decoder's, which ends as wide as the input.
    pub layers: &'a [Layer],
    /// The chance that a feature is set to zero.
    pub noise: f32,
}

impl Autoencoder<'_> {
    fn width(&self) -> usize {
        self.layers.first().map_or(0, |first| first.inputs())
    }
}

impl Unlabelled for Autoencoder<'_> {
    fn parameters(&self) -> usize {
        Layer::parameters(self.layers)
    }

    fn scratch(&self) -> usize {
        2 * (self.width() + Layer::total_units(self.layers)) * BLOCK
    }

    fn direction(
        &self,
        kernel: Kernel,
        parameters: &[f32],
        (frames, seed): (Frames<'_>, u64),
        gradient: &mut [f32],
        scratch: &mut [f32],
    ) -> Result<f64, Error> {
        let (network, width) = (Network::new(self.layers, parameters)?, self.width());
        let fits = frames.width() == width && network.outputs() == Some(width);
        ensure(fits && gradient.len() == parameters.len(), Error::Shape)?;
        ensure((0.0..1.0).contains(&self.noise), Error::Probability)?;
        let mut arena = Arena::new(scratch, self.scratch())?;
        let [clean, noisy] = [(); 2].map(|()| arena.take::<Row>(width));
        let [units, slopes] = [(); 2].map(|()| arena.take(network.units()));
        let mut noise = (self.noise > 0.0).then(|| Noise::new(seed, 0));
        let mut error = 0.0;
        gradient.fill(0.0);
        for first in (0..frames.count()).step_by(BLOCK) {
            let (_, count) = pass::load(kernel, Inputs::Frames(frames), first, clean);
            let mut input = Block::Rows(clean);
            if let Some(noise) = &mut noise {
                noise.drop_out(
                    kernel,
                    (self.noise, 1.0),
                    clean.as_flattened(),
                    noisy.as_flattened_mut(),
                );
                input = Block::Rows(noisy);
            }
            network.forward(kernel, input, units);
            let (output, residuals) = (network.last(units), network.last_mut(slopes));
            error += f64::from(dispatch!(kernel, _lanes => {
                let counted = block::mask(0..count);
                let mut squares = [0.0; BLOCK];
                for ((residual, clean), output) in residuals.iter_mut().zip(&*clean).zip(output) {
                    for t in 0..BLOCK {
                        residual[t] = counted[t] * (clean[t] - output[t]);
                        squares[t] += residual[t] * residual[t];
                    }
                }
                block::total(&squares)
            }));
            network.backward(kernel, (input, units), slopes, gradient);
        }
        Ok(error)
    }
}
