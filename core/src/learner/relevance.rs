//! How much each feature counts in the codebook.
//!
//! A feature that wanders or flips by itself takes up symbols, and on a few thousand frames a search
//! can bend a cycle to fit it. So each search's labels say which features have to do with the
//! classes, and the others count for less from then on.

use core::task::{Poll, ready};

use super::Status;
use super::parts::Parts;
use super::teacher::Tables;
use crate::{Budget, math};

/// A feature counts in full if the classes explain this much of its variance.
const RELEVANT: f32 = 0.12;
/// The least weight, which still lets a feature show that it has come to matter.
const LEAST: f32 = 0.02;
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
}

impl Reweighing {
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
            let is_trusted = parts.schedule.status() == Status::Trusted;
            let Some(weight) = parts.entries.relevance.get_mut(self.feature) else { break };
            let old = *weight;
            let least = math::min(math::max(roughness, LEAST), SLOW);
            let least = math::max(least, if is_trusted { KEPT_WHEN_TRUSTED * old } else { 0.0 });
            let new = math::min(math::max(explained / RELEVANT, least), 1.0);
            *weight = new;
            if scale.gain > 0.0 {
                self.whole += old;
                self.lost += if roughness < SLOW { math::max(old - new, 0.0) } else { 0.0 };
            }
            self.feature += 1;
        }
        Poll::Ready(())
    }

    /// Whether the symbols that were searched owed much to slow features that say nothing.
    pub fn was_misled(self) -> bool {
        self.lost > MISLED * self.whole
    }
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
