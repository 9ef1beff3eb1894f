//! Selection: how well a labelling explains the symbols, and how far its labels stray from the prior.

use bytemuck::{Pod, Zeroable};

use super::pairs::{lags, paired};
use super::{Known, Problem};
use crate::arena::{Arena, words};
use crate::math;
use crate::prior::runs;

/// How well a candidate fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Score {
    /// The tempered log-likelihood for each frame, less that of independent symbols.
    pub gain: f32,
    /// The KL divergence of the labels' pairs from the prior's, averaged over the lags.
    pub mismatch: f32,
    /// The entropy of the labels' shares.
    pub entropy: f32,
    /// Known frames that the labelling contradicts.
    pub contradicted: u32,
}

impl Score {
    /// What candidates are ranked by.
    pub fn total(self) -> f32 {
        const CONTRADICTION: f32 = 0.02;
        self.gain - self.mismatch - CONTRADICTION * self.contradicted as f32
    }
}

/// The runs of one class in a labelling.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ClassRuns {
    pub frames: f32,
    pub runs: f32,
    /// The count, total length and total squared length of the runs that no sequence's end cuts.
    pub whole: f32,
    pub sum: f32,
    pub squares: f32,
    /// By the prior: the mean run, and the classes that most often follow and precede it.
    pub expected: f32,
    pub open_ended: u16,
    pub neighbours: [u8; 2],
}

impl ClassRuns {
    /// The squared log ratio of a mean run to the prior's.
    pub fn misfit(self, mean: f32) -> f32 {
        let ratio = math::ln(mean.max(0.5) / self.expected);
        if self.open_ended != 0 { (ratio + 1.5).min(0.0) * (ratio + 1.5) } else { ratio * ratio }
    }

    pub fn mean(self) -> f32 {
        if self.whole > 0.0 { self.sum / self.whole } else { self.frames / self.runs.max(1.0) }
    }
}

/// Working memory for scoring. It keeps the runs of the labelling that it last counted.
pub(super) struct Tally<'a> {
    pub classes: &'a mut [ClassRuns],
    /// How often each class's runs follow each other's: in the labelling, and by the prior.
    pub found: &'a mut [f32],
    pub expected: &'a mut [f32],
}

impl<'a> Tally<'a> {
    pub fn words(classes: usize) -> usize {
        words::<ClassRuns>(classes) + 2 * classes * classes
    }

    pub fn new(classes: usize, arena: &mut Arena<'a>) -> Self {
        Self {
            classes: arena.take(classes),
            found: arena.take(classes * classes),
            expected: arena.take(classes * classes),
        }
    }

    pub fn count_runs(&mut self, problem: &Problem<'_>, labels: &[u8]) {
        let classes = self.classes.len();
        self.classes.fill(ClassRuns::default());
        self.found.fill(0.0);
        for range in problem.stream.sequences.iter() {
            let labels = &labels[range];
            for (label, run) in runs(labels) {
                let (class, length) = (&mut self.classes[usize::from(label)], run.len() as f32);
                (class.frames, class.runs) = (class.frames + length, class.runs + 1.0);
                let Some(&next) = labels.get(run.end) else { continue };
                self.found[usize::from(label) * classes + usize::from(next)] += 1.0;
                if run.start > 0 {
                    class.whole += 1.0;
                    (class.sum, class.squares) =
                        (class.sum + length, class.squares + length * length);
                }
            }
        }
        problem.prior.run_rates(self.expected);
        for (class, runs) in self.classes.iter_mut().enumerate() {
            let next =
                math::argmax(self.expected.iter().copied().skip(class * classes).take(classes));
            let previous = math::argmax(self.expected.iter().copied().skip(class).step_by(classes));
            runs.neighbours = [next as u8, previous as u8];
            (runs.expected, runs.open_ended) =
                (problem.prior.duration(class).0, problem.prior.is_open_ended(class).into());
        }
        self.expected.chunks_mut(classes).for_each(|row| _ = math::normalise(row));
    }

    /// Scores a labelling whose total log-likelihood gain is `gain`.
    pub fn score(&mut self, problem: &Problem<'_>, labels: &[u8], gain: f32) -> Score {
        let (prior, frames) = (problem.prior, labels.len() as f32);
        let mismatch = self.pair_mismatch(problem, labels);
        self.count_runs(problem, labels);
        let contradicts =
            |known: &&Known| labels.get(known.frame).is_some_and(|&label| label != known.label);
        Score {
            gain: gain / frames - math::ln(prior.survival()),
            mismatch,
            entropy: self
                .classes
                .iter()
                .map(|class| -class.frames / frames * math::ln(class.frames / frames))
                .sum(),
            contradicted: problem.known.iter().filter(contradicts).count() as u32,
        }
    }

    fn pair_mismatch(&mut self, problem: &Problem<'_>, labels: &[u8]) -> f32 {
        /// Added to the prior's probabilities, so that a few stray frames cost little.
        const LENIENCE: f32 = 1e-4;
        let classes = self.classes.len();
        let (mut total, mut counted) = (0.0, 0.0);
        for (&lag, expected) in
            lags(problem.prior).iter().zip(problem.label_pairs.chunks(classes * classes))
        {
            self.found.fill(0.0);
            for t in paired(problem.stream.sequences, lag) {
                self.found[usize::from(labels[t]) * classes + usize::from(labels[t + lag])] += 1.0;
            }
            counted += f32::from(math::normalise(self.found) > 0.0);
            total += self
                .found
                .iter()
                .zip(expected)
                .map(|(f, p)| f * math::ln(f / (p + LENIENCE)))
                .sum::<f32>();
        }
        total / f32::max(counted, 1.0)
    }
}
