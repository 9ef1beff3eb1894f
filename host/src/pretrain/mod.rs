//! Features that are learned from unlabelled frames alone: autoencoders and belief networks.
//!
//! ```no_run
//! use labelfree::pretrain::{Kind, Pretrainer};
//! use labelfree::{Fitter, Prior, Recording};
//!
//! let (inputs, prior) = (Recording::read("inputs.csv")?, Prior::read("prior.toml")?);
//! let pretraining = Pretrainer::new(Kind::Autoencoder { noise: 0.2 }, &[64, 32]).train(&inputs)?;
//! let fit = Fitter::new(&prior).pretrained(&pretraining.features).fit(&inputs)?;
//! # Ok::<(), labelfree::Error>(())
//! ```

mod examples;
mod pretrained;
mod stages;

pub use labelfree_core::pretrain::Visible;
use labelfree_core::scaling::Scaling;
use serde::Serialize;

use self::examples::Examples;
pub use self::pretrained::Pretrained;
use self::stages::Stages;
use crate::layers::rectified;
use crate::method::Optimiser;
use crate::{Error, Recording, Result};

/// What each layer is trained as.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An autoencoder with rectified units. Several layers are then fine-tuned together.
    Autoencoder {
        /// The chance that an input is hidden from it. Above zero, it is a denoising one.
        noise: f32,
    },
    /// A restricted Boltzmann machine. Several layers make a deep belief network.
    Boltzmann {
        /// How the first layer takes the frames. `None` is binary if every value is 0 or 1.
        visible: Option<Visible>,
    },
}

/// The settings of pretraining.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pretrainer<'a> {
    /// What each layer is trained as.
    pub kind: Kind,
    /// The size of each layer, from the input up.
    pub units: &'a [usize],
    /// The passes over the frames, for each stage.
    pub epochs: usize,
    /// The rule for the steps.
    pub optimiser: Optimiser,
    /// The step size, on the mean gradient of a frame. `None` suits the kind and the optimiser.
    pub rate: Option<f32>,
    /// Whose mean and spread the frames are scaled by, here and in any fit that uses the result.
    pub scaling: Scaling,
    /// The same seed gives the same layers.
    pub seed: u64,
}

/// The result of pretraining.
#[derive(Clone, Debug)]
pub struct Pretraining {
    /// From frames to features.
    pub features: Pretrained,
    /// For an autoencoder, those layers and then the decoder: from frames back to scaled frames.
    pub reconstruction: Option<Pretrained>,
    /// What was trained, in order.
    pub stages: Vec<Stage>,
}

/// One model's training. Its errors are the squared error of its reconstruction of held-out
/// frames, as a fraction of their variance.
#[derive(Clone, Debug, Serialize)]
pub struct Stage {
    /// Such as `"layer 1"` or `"fine-tuning"`.
    pub name: String,
    /// The error at its start.
    pub before: f64,
    /// The error at its end.
    pub after: f64,
}

impl<'a> Pretrainer<'a> {
    /// The usual number of epochs.
    pub const EPOCHS: usize = 30;

    /// Layers of these sizes, by Adagrad, with fixed scaling and seed 0.
    pub fn new(kind: Kind, units: &'a [usize]) -> Self {
        let (epochs, optimiser) = (Self::EPOCHS, Optimiser::Adagrad);
        Self { kind, units, epochs, optimiser, rate: None, scaling: Scaling::Fixed, seed: 0 }
    }

    /// Learns from the numeric columns of `inputs`. Any labels there are not read.
    pub fn train(&self, inputs: &Recording) -> Result<Pretraining> {
        self.train_with_progress(inputs, &|_| ())
    }

    /// The same, and calls `progress` with each further fraction that is done.
    pub fn train_with_progress(
        &self,
        inputs: &Recording,
        progress: &dyn Fn(f32),
    ) -> Result<Pretraining> {
        let is_positive = |rate: f32| rate > 0.0 && rate.is_finite();
        if self.units.is_empty() || self.epochs == 0 || !self.rate.is_none_or(is_positive) {
            return Err(Error::new("pretraining needs a layer, an epoch and a positive rate"));
        }
        let examples = Examples::measure(inputs, self.scaling)?;
        let mut stages = Stages { settings: self, progress, done: Vec::new() };
        let (features, whole) = match self.kind {
            Kind::Autoencoder { noise } if !(0.0..1.0).contains(&noise) => {
                return Err(Error::new("the noise must be at least 0, and under 1"));
            }
            Kind::Autoencoder { noise } => {
                let width = examples.names.len();
                let back = self.units.iter().rev().skip(1).chain([&width]);
                check_sizes(width, self.units.iter().chain(back))?;
                let whole = stages.autoencoder(&examples.scaled(self.seed)?, noise)?;
                (whole.view().slice(0..self.units.len()).into(), Some(whole))
            }
            Kind::Boltzmann { visible } => {
                check_sizes(examples.names.len(), self.units)?;
                let visible = examples.visible(visible)?;
                let train = |split| stages.belief(split, visible);
                (examples.through_visible((visible, self.seed), train)?, None)
            }
        };
        Ok(Pretraining {
            features: examples.store(&features)?,
            reconstruction: whole.map(|whole| examples.store(&whole)).transpose()?,
            stages: stages.done,
        })
    }
}

/// Refuses a network past the limits before its first layer is trained.
fn check_sizes<'u>(inputs: usize, units: impl IntoIterator<Item = &'u usize>) -> Result<()> {
    rectified(inputs, &Vec::from_iter(units.into_iter().copied())).map(drop)
}
