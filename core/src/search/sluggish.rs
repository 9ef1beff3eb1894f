//! Features that move within runs rather than between them: a temperature, a level, a battery.
//!
//! Such a feature remembers the past, so cutting its slope in pieces explains much of the input
//! wherever the cuts are. A search that reads it can prefer those cuts to the true boundaries.

use crate::prior::Automaton;
use crate::{Frames, Sequences};

/// A feature with more of its variance in frame-to-frame noise than this has little memory.
const ROUGH: f32 = 0.2;
/// A feature that steps changes in proportion to the lag. One that glides changes with its square,
/// so that the second rise of its variogram is up to three times the first.
const GLIDES: f32 = 1.5;
/// The *pace* is how many times over the variogram would reach the variance in one cycle, at its
/// first rate; for two steps a cycle it is four. Under the first of these a feature only drifts. Over
/// the second it is done gliding so soon that it does show where a run begins.
const DRIFTS: f32 = 0.3;
const BRISK: f32 = 8.0;

/// Half a feature's mean squared change over each of [`Self::lags`], divided by its variance.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variogram(pub [f32; 3]);

impl Variogram {
    /// Evenly spaced, and well within a typical run.
    pub fn lags(prior: Automaton<'_>) -> [usize; 3] {
        let step = ((prior.mean_run() / 8.0 + 0.5) as usize).max(2);
        [1, 1 + step, 1 + 2 * step]
    }

    pub fn is_sluggish(self, prior: Automaton<'_>) -> bool {
        let ([noise, near, far], [first, second, _]) = (self.0, Self::lags(prior));
        let cycle = prior.classes() as f32 * prior.mean_run();
        let pace = cycle * (near - noise) / (second - first) as f32;
        let glides = far - near > GLIDES * (near - noise);
        prior.labels_persist() && noise < ROUGH && pace < if glides { BRISK } else { DRIFTS }
    }
}

/// Whether a feature glides or drifts, where the prior's labels would make it step.
pub fn is_sluggish(
    prior: Automaton<'_>,
    (frames, sequences): (Frames<'_>, Sequences<'_>),
    feature: usize,
) -> bool {
    let value = |t: usize| frames.get(t).get(feature).map_or(f64::NAN, |&x| f64::from(x));
    let lags = Variogram::lags(prior);
    let (mut count, mut sum, mut squares, mut changes) = (0.0, 0.0, 0.0, [0.0; 3]);
    for t in sequences.iter().flat_map(|range| range.skip(lags[2])) {
        let (now, steps) = (value(t), lags.map(|lag| value(t) - value(t - lag)));
        if steps.iter().all(|step| step.is_finite()) {
            (count, sum, squares) = (count + 1.0, sum + now, squares + now * now);
            changes.iter_mut().zip(steps).for_each(|(change, step)| *change += step * step);
        }
    }
    let spread = squares - sum * sum / count;
    changes[0] > 0.0
        && Variogram(changes.map(|change| (0.5 * change / spread) as f32)).is_sluggish(prior)
}
