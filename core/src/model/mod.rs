//! A fitted model, and the one format that holds it on host and device.

pub(crate) mod container;
mod features;
pub(crate) mod format;
mod names;
mod prior;

pub use container::{Aligned, VERSION};
pub use features::StoredFeatures;
pub use names::Names;
pub use prior::StoredPrior;

use crate::prior::Automaton;
use crate::scaling::{Scale, Scaling};
use crate::window::Window;
use crate::{Predictor, Verdict, math};

/// Everything needed to label a stream, borrowed from the model's bytes, which may lie in flash.
///
/// A frame goes through [`standardise`](crate::scaling::standardise), the [`Predictor`],
/// [`Self::evidence`] and then one of the [decoders](crate::decode).
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Model<'a> {
    /// What it reads.
    pub input: Input<'a>,
    /// How raw samples become its frames, if they do.
    pub window: Option<Window>,
    /// From scaled input to the probability of each class.
    pub predictor: Predictor<'a>,
    /// The mean probability of each class on the fitted input, or zero if that never showed it.
    pub shares: &'a [f32],
    /// The power that each frame's evidence is raised to.
    pub evidence_weight: f32,
    /// How the labels follow each other.
    pub prior: Automaton<'a>,
    /// The length of a frame in seconds, if the prior stated it.
    pub frame_seconds: Option<f32>,
    /// How far the fit that made this model can be trusted.
    pub verdict: Verdict,
    /// The name of each class.
    pub labels: Names<'a>,
    /// The name of each feature, or the text of each symbol.
    pub features: Names<'a>,
}

/// The kind of input that a model reads.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Input<'a> {
    /// Real-valued frames.
    Frames {
        /// The scaling of each feature.
        scales: &'a [Scale],
        /// Whether each sequence is then scaled by itself.
        scaling: Scaling,
    },
    /// Symbols.
    Symbols,
}

impl Model<'_> {
    /// A predictor is never believed beyond this, so one wild frame cannot outvote its neighbours.
    const DOUBT: f32 = 1e-7;

    /// Turns one frame's probabilities into evidence for a decoder: `(q / share) ^ weight`.
    ///
    /// Dividing by the share leaves a likelihood, so that the prior is not counted twice.
    #[inline]
    pub fn evidence(&self, probabilities: &mut [f32]) {
        for (q, &share) in probabilities.iter_mut().zip(self.shares) {
            let evidence = math::pow((*q + Self::DOUBT) / share, self.evidence_weight);
            *q = if share > 0.0 { evidence } else { 0.0 };
        }
    }
}
