//! The runs of a labelling, beside what the prior expects of them.

use bytemuck::{Pod, Zeroable};

use crate::arena::{Arena, words};
use crate::prior::{Automaton, runs};
use crate::{Sequences, math};

/// The [drift](ClassRuns::drift) of a duration that was stated 30% too short.
pub(super) const PLAUSIBLE_DRIFT: f32 = 0.13;

/// The runs of one class.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ClassRuns {
    pub frames: f32,
    pub runs: f32,
    /// The count and total length of the runs that no sequence's end cuts.
    whole: f32,
    sum: f32,
    /// By the prior: the mean run, how firmly that is fixed, and the classes that most often follow
    /// and precede it.
    pub expected: f32,
    pub tightness: f32,
    open_ended: u16,
    pub neighbours: [u8; 2],
}

impl ClassRuns {
    #[inline(never)]
    pub fn mean(self) -> f32 {
        if self.whole > 0.0 { self.sum / self.whole } else { self.frames / self.runs.max(1.0) }
    }

    /// The squared log ratio of a mean run to the prior's.
    pub fn drift(self, mean: f32) -> f32 {
        /// An open-ended run's nominal mean is about this many times its minimum.
        const NOMINAL: f32 = 4.75;
        let ratio = mean.max(0.5) / self.expected;
        let log = math::ln(if self.open_ended != 0 { (ratio * NOMINAL).min(1.0) } else { ratio });
        log * log
    }
}

/// It keeps the runs of the labelling that it last counted.
pub(super) struct Tally<'a> {
    pub classes: &'a mut [ClassRuns],
    /// The count of each class's runs after each other's.
    pub found: &'a mut [f32],
    /// The prior's probability of the same.
    pub expected: &'a mut [f32],
}

impl<'a> Tally<'a> {
    pub const fn words(classes: usize) -> usize {
        words::<ClassRuns>(classes) + 2 * classes * classes
    }

    pub fn new(classes: usize, arena: &mut Arena<'a>) -> Self {
        Self {
            classes: arena.part(classes),
            found: arena.part(classes * classes),
            expected: arena.part(classes * classes),
        }
    }

    pub fn count(&mut self, prior: Automaton<'_>, sequences: Sequences<'_>, labels: &[u8]) {
        let classes = self.classes.len();
        self.classes.fill(ClassRuns::default());
        self.found.fill(0.0);
        for labels in sequences.iter().filter_map(|range| labels.get(range)) {
            for (label, run) in runs(labels) {
                let Some(class) = self.classes.get_mut(usize::from(label)) else { continue };
                (class.frames, class.runs) = (class.frames + run.len() as f32, class.runs + 1.0);
                let Some(&next) = labels.get(run.end) else { continue };
                let pair = self.found.get_mut(usize::from(label) * classes + usize::from(next));
                pair.into_iter().for_each(|count| *count += 1.0);
                if run.start > 0 {
                    (class.whole, class.sum) = (class.whole + 1.0, class.sum + run.len() as f32);
                }
            }
        }
        prior.run_rates(self.expected);
        for (class, runs) in self.classes.iter_mut().enumerate() {
            let next =
                math::argmax(self.expected.iter().copied().skip(class * classes).take(classes));
            let previous = math::argmax(math::column(self.expected, classes, class));
            runs.neighbours = [next as u8, previous as u8];
            (runs.expected, runs.tightness) = (prior.duration(class).0, prior.tightness(class));
            runs.open_ended = prior.is_open_ended(class).into();
        }
        math::rows_mut(self.expected, classes).for_each(|row| _ = math::normalise(row));
    }

    /// The count of each class's runs after those of `class`.
    pub fn successors(&self, class: usize) -> impl Iterator<Item = f32> + Clone {
        math::row(self.found, self.classes.len(), class).iter().copied()
    }

    /// The prior's probability that a run of `to` follows one of `from`.
    #[inline(never)]
    pub fn probability(&self, from: usize, to: usize) -> f32 {
        self.expected.get(from * self.classes.len() + to).copied().unwrap_or(0.0)
    }

    /// The KL divergence of what follows `class` from the `probability` of each successor, which may
    /// be left out of account.
    pub fn disorder(&self, class: usize, probability: impl Fn(usize) -> Option<f32>) -> f32 {
        /// Added to every probability, so that a forbidden step has a finite price.
        const LENIENCE: f32 = 0.003;
        let total = self.successors(class).sum::<f32>();
        let taken = self.successors(class).enumerate().filter(|&(_, count)| count > 0.0);
        let terms = taken.filter_map(|(next, count)| {
            Some(count / total * math::ln(count / total / (probability(next)? + LENIENCE)))
        });
        terms.sum::<f32>().max(0.0)
    }
}
