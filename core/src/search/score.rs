//! Selection: how well a labelling explains the symbols, and how far its labels stray from the prior.

use core::task::{Poll, ready};

use bytemuck::{Pod, Zeroable};

use super::candidate::count_pairs;
use super::pairs::lags;
use super::tally::{ClassRuns, PLAUSIBLE_DRIFT, Tally};
use super::{Known, Problem};
use crate::{Budget, math};

/// How well a candidate fits. Likelihoods and divergences are in nats for each frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Score {
    /// The tempered log-likelihood, less that of independent symbols.
    pub gain: f32,
    /// The KL divergence of the labels' pairs from the prior's, averaged over the lags.
    pub mismatch: f32,
    /// What the gain would be higher by if the prior were corrected: by leaving out the classes
    /// that the candidate rules out, and by moving durations that may be a little off.
    pub allowance: f32,
    /// What it costs to contradict known frames.
    pub penalty: f32,
    /// The entropy of the labels' shares.
    pub entropy: f32,
    /// Known frames that the labelling contradicts.
    pub contradicted: u32,
}

impl Score {
    /// The likelihood has already paid for most of a mismatch, and more weight here picks wrong
    /// answers when stated durations are off.
    const MISMATCH_WEIGHT: f32 = 0.15;
    /// The price of a contradiction at an evidence weight of one: enough for three known frames to
    /// settle a near tie, and too little for a mistaken one to overturn a clear lead.
    const CONTRADICTION: f32 = 0.04;

    /// The score before the mismatch is counted.
    pub fn likelihood(self) -> f32 {
        self.gain + self.allowance - self.penalty
    }

    /// What candidates are ranked by.
    pub fn total(self) -> f32 {
        self.likelihood() - Self::MISMATCH_WEIGHT * self.mismatch
    }

    /// Scores a labelling whose whole log-likelihood gain is `gain`. A `tilt` of zero rules a class out.
    pub(super) fn of(
        problem: &Problem<'_>,
        labels: &[u8],
        (gain, mismatch, tilt): (f32, f32, &[f32]),
        tally: &mut Tally<'_>,
    ) -> Self {
        let (prior, frames) = (problem.prior, labels.len() as f32);
        tally.count(prior, problem.stream.sequences, labels);
        let allowance = |(class, (runs, &tilt)): (usize, (&ClassRuns, &f32))| {
            if tilt > 0.0 {
                return duration_allowance(runs);
            }
            // An invented class would gain by fitting its column of the table to noise, and by
            // taking the branch that the prior expects.
            // Under a loose prior that gain is most of what a faint but real class has to show.
            let branches =
                if prior.is_loose() { 0.0 } else { frames * prior.share(class) / runs.expected };
            0.5 * (problem.weight * problem.stream.alphabet as f32 + branches)
        };
        let contradicts =
            |known: &&Known| labels.get(known.frame).is_some_and(|&label| label != known.label);
        let contradicted = problem.known.iter().filter(contradicts).count() as u32;
        let shares = tally.classes.iter().map(|class| class.frames / frames);
        Self {
            gain: gain / frames - math::ln(prior.survival()),
            mismatch,
            allowance: tally.classes.iter().zip(tilt).enumerate().map(allowance).sum::<f32>()
                / frames,
            penalty: Self::CONTRADICTION * problem.weight * contradicted as f32,
            entropy: shares.map(|share| -share * math::ln(share)).sum(),
            contradicted,
        }
    }
}

/// The nats that a class's runs lose because their mean is not the prior's, up to a plausible error.
///
/// The likelihood charges that error once for every run, though the user made it only once. A
/// loose duration costs little to miss, and gets nothing back.
fn duration_allowance(runs: &ClassRuns) -> f32 {
    0.5 * runs.runs * runs.tightness * runs.drift(runs.mean()).min(PLAUSIBLE_DRIFT)
}

/// Measures [`Score::mismatch`], one lag at a time.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mismatch {
    /// The next lag's index, the sum over those before it, and how many of them had any pairs.
    index: usize,
    total: f32,
    counted: f32,
}

impl Mismatch {
    /// `found` is scratch for the square of the classes.
    pub fn step(
        &mut self,
        problem: &Problem<'_>,
        (labels, tilt): (&[u8], &[f32]),
        found: &mut [f32],
        budget: &mut Budget,
    ) -> Poll<f32> {
        /// Added to the prior's probabilities, so that a few stray frames cost little.
        const LENIENCE: f32 = 1e-4;
        let (classes, lags) = (tilt.len(), lags(problem.prior));
        while let Some(&lag) = lags.get(self.index) {
            ready!(budget.spend(2 * labels.len()));
            found.fill(0.0);
            for labels in problem.stream.sequences.iter().filter_map(|range| labels.get(range)) {
                count_pairs(labels, labels.get(lag..).unwrap_or_default(), classes, found);
            }
            self.counted += f32::from(math::normalise(found) > 0.0);
            let expected = math::row(problem.label_pairs, classes * classes, self.index);
            let tilts =
                tilt.iter().flat_map(|earlier| tilt.iter().map(move |later| earlier * later));
            let allowed: f32 =
                expected.iter().zip(tilts).filter(|(_, tilt)| *tilt > 0.0).map(|(p, _)| p).sum();
            let terms =
                found.iter().zip(expected).map(|(f, p)| f * math::ln(f * allowed / (p + LENIENCE)));
            (self.total, self.index) = (self.total + terms.sum::<f32>(), self.index + 1);
        }
        Poll::Ready(self.total / math::max(self.counted, 1.0))
    }
}
