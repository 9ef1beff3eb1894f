//! How much one frame's evidence counts: the role of the paper's λ.

use crate::prior::Automaton;
use crate::{Frames, Sequences};

/// The powers that each frame's evidence is raised to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Weights {
    /// For comparing labellings. Where labels persist it is the lower, because slow differences
    /// between people and days last for thousands of frames and would outweigh the prior.
    pub search: f32,
    /// For placing boundaries, once the labelling is chosen.
    pub decode: f32,
}

impl Weights {
    /// The weights under a prior, given the [`noise_correlation`], or 1 if that is not known.
    ///
    /// Frames with independent noise count for up to twice as much, which keeps wrongly stated
    /// durations from bending the labels. That is safe only where the prior fixes most durations:
    /// nothing else stops the labels from following a slow drift.
    pub fn new(prior: Automaton<'_>, correlation: f32) -> Self {
        const CAUTION: f32 = 0.7;
        let independence =
            if prior.is_loose() { 0.0 } else { (1.25 * (0.8 - correlation)).max(0.0) };
        let decode = (prior.evidence_weight() * (1.0 + independence)).min(1.0);
        Self { search: if prior.labels_persist() { CAUTION * decode } else { decode }, decode }
    }
}

/// How much of a frame's noise is left in the next, from 0 to 1, averaged over the features.
///
/// For noise with correlation ρ, the variance of a step over two frames is `1 + ρ` times that of a
/// step over one. Mean absolute steps stand in for deviations, so that changes of label count little.
pub fn noise_correlation(frames: Frames<'_>, sequences: Sequences<'_>) -> f32 {
    let of_feature = |feature: usize| {
        let value = |t: usize| frames.get(t).get(feature).copied().unwrap_or(f32::NAN);
        let steps = sequences
            .iter()
            .flat_map(|range| range.skip(2))
            .map(|t| [1, 2].map(|lag| (value(t) - value(t - lag)).abs()));
        let finite = steps.filter(|[one, two]| (one + two).is_finite());
        finite.fold([0.0; 2], |sums, [one, two]| [sums[0] + one, sums[1] + two])
    };
    correlation_of((0..frames.width()).map(of_feature))
}

/// The same, from each feature's mean absolute steps over one frame and over two.
pub(crate) fn correlation_of(steps: impl Iterator<Item = [f32; 2]>) -> f32 {
    let moving = steps.filter(|&[one, _]| one > 0.0);
    let each = moving.map(|[one, two]| ((two / one) * (two / one) - 1.0).clamp(0.0, 1.0));
    let (sum, count) = each.fold((0.0, 0.0), |(sum, count), rho| (sum + rho, count + 1.0));
    if count > 0.0 { sum / count } else { 1.0 }
}
