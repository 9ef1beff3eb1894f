//! How much each feature counts in the codebook.
//!
//! A feature that wanders or flips by itself takes up symbols, and on a few thousand frames a search
//! can bend a cycle to fit it. So each search's labels say which features have to do with the
//! classes, and the others count for less from then on. So do [sluggish](crate::search::is_sluggish)
//! features, whatever the labels say: they follow the classes, but not their boundaries.

use core::task::{Poll, ready};

use super::Status;
use super::parts::Parts;
use super::teacher::Tables;
use crate::scaling::Scale;
use crate::{Budget, math};

/// A feature counts in full if the classes explain this much of its variance.
const RELEVANT: f32 = 0.12;
/// The same for a slow feature, of which they explain up to a tenth by chance.
const RELEVANT_IF_SLOW: f32 = 0.3;
/// The least weight, which still lets a feature show that it has come to matter.
const LEAST: f32 = 0.02;
/// The weight of a sluggish feature. It must not count even once it has drifted far from its scale.
const SLUGGISH: f32 = 1e-4;
/// A weight grows at most this many times in one search, since a feature may be barely sluggish.
const RECOVERY: f32 = 10.0;
/// A feature is slow if its mean squared step is under this much of its variance. Others cannot
/// mislead a search for long, and keep at least this weight.
const SLOW: f32 = 0.1;
/// Under a trusted model searches are rare, so one that meets a stuck sensor must not silence it.
const KEPT_WHEN_TRUSTED: f32 = 0.5;
/// A search was misled if slow features lose this much of the whole weight.
const MISLED: f32 = 0.1;

/// Reweighs the features by one search's labels, one feature at a time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Reweighing {
    feature: usize,
    /// The former weights so far, and what slow features have lost of them.
    whole: f32,
    lost: f32,
    /// Whether any feature so far varies and is not sluggish.
    pub has_steps: bool,
}

impl Reweighing {
    #[inline(never)]
    pub fn step(
        &mut self,
        parts: &mut Parts<'_>,
        found: &Tables<'_>,
        budget: &mut Budget,
    ) -> Poll<()> {
        while let Some((scale, roughness)) = parts.signal.feature(self.feature) {
            ready!(budget.spend(3 * found.symbols.len()));
            let centres = parts.entries.coordinates(self.feature);
            let explained =
                variance_between(found, centres.map(|x| (x - scale.centre) * scale.gain));
            let variogram = parts.glides.variogram(self.feature, scale.gain);
            let is_slow = roughness < SLOW;
            let part = explained / if is_slow { RELEVANT_IF_SLOW } else { RELEVANT };
            // With more noise, so few strides make too rough a variogram.
            let is_sluggish =
                is_slow && variogram.is_some_and(|it| it.is_sluggish(parts.priors[1].automaton()));
            let is_trusted = parts.schedule.status() == Status::Trusted;
            let Some(weight) = parts.entries.relevance.get_mut(self.feature) else { break };
            let old = *weight;
            let earned = match is_slow {
                _ if is_sluggish => SLUGGISH,
                true => math::max(part * part * part, math::max(roughness, LEAST)),
                false => math::max(part, SLOW),
            };
            let kept = if is_trusted { KEPT_WHEN_TRUSTED * old } else { 0.0 };
            let new = math::min(math::max(earned, kept), math::min(RECOVERY * old, 1.0));
            *weight = new;
            if scale.gain > 0.0 {
                self.has_steps |= !is_sluggish;
                self.whole += old;
                self.lost += if is_slow { math::max(old - new, 0.0) } else { 0.0 };
            }
            self.feature += 1;
        }
        Poll::Ready(())
    }

    /// Whether the symbols that were searched owed much to slow features that say nothing, or to
    /// sluggish ones.
    pub fn was_misled(self) -> bool {
        self.lost > MISLED * self.whole
    }
}

/// A feature's scale for the student, which is shrunk if the feature is slow and says nothing, or is
/// sluggish: for a while, such a feature seems to tell the classes apart.
pub(super) fn discounted(scale: Scale, relevance: f32) -> Scale {
    Scale { gain: scale.gain * math::min(relevance / SLOW, 1.0), ..scale }
}

/// The variance of the classes' means of `values`, which has one for each symbol. A rare class
/// counts as much as a common one.
fn variance_between(found: &Tables<'_>, values: impl Iterator<Item = f32> + Clone) -> f32 {
    let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
    for (class, &frames) in found.classes.iter().enumerate().filter(|(_, frames)| **frames > 0.0) {
        let counts = math::column(found.symbols, found.classes.len(), class);
        let mean = counts.zip(values.clone()).map(|(count, x)| count * x).sum::<f32>() / frames;
        (count, sum, squares) = (count + 1.0, sum + mean, squares + mean * mean);
    }
    (squares - sum * sum / count) / count
}
