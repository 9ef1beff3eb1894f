//! Relabellings of the best candidate, which reach optima that EM cannot walk to.
//!
//! A cycle has one optimum for each shift of the labels along it, and more where one state is
//! split in two while two others share a label. There are too many such moves to polish, so each is
//! first judged by how the candidate's runs would fit the prior under their new names.

use bytemuck::{Pod, Zeroable};

use super::candidate::Parameters;
use super::score::Tally;
use crate::math;

/// For each class, the class whose symbols it takes over.
type Sources = heapless::Vec<u8, MOST_CLASSES>;

/// A move, and how badly the runs would fit the prior after it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct RankedMove {
    misfit: f32,
    number: u32,
}

impl RankedMove {
    /// A place that no move has taken.
    pub const NONE: Self = Self { misfit: f32::MAX, number: 0 };
}

/// The moves of one candidate, whose runs are in `tally`.
pub(super) struct Moves<'a> {
    pub tally: &'a Tally<'a>,
}

/// Judging all moves takes time in the fourth power of the classes.
const MOST_CLASSES: usize = 40;

impl Moves<'_> {
    /// Moves are numbered below this. Not every number is a move.
    pub fn count(classes: usize) -> usize {
        if classes <= MOST_CLASSES { classes + 3 * classes * classes } else { 0 }
    }

    /// The class that most often follows (or precedes) this one under the prior.
    fn neighbour(&self, class: usize, forward: bool) -> usize {
        usize::from(self.tally.classes[class].neighbours[usize::from(!forward)])
    }

    fn sources(&self, number: usize) -> Option<Sources> {
        let classes = self.tally.classes.len();
        let mut sources: Sources = (0..classes as u8).collect();
        let Some(number) = number.checked_sub(classes) else {
            // Shift every label `number` steps along the cycle.
            for source in &mut sources {
                *source = (0..number)
                    .fold(usize::from(*source), |class, _| self.neighbour(class, true))
                    as u8;
            }
            return (number > 0).then_some(sources);
        };
        let (kind, a, b) =
            (number / (classes * classes), number / classes % classes, number % classes);
        if kind == 0 {
            sources.swap(a, b);
            return (a < b).then_some(sources);
        }
        // Slide the `b + 1` labels from `a` on by one step. The symbols of `a` fall to its
        // neighbours, and two classes share those at the far end.
        let mut class = a;
        for _ in 0..=b {
            let next = self.neighbour(class, kind == 1);
            if next == a || usize::from(sources[next]) != next {
                return None;
            }
            (sources[class], class) = (next as u8, next);
        }
        Some(sources)
    }

    /// How badly the runs would fit the prior after a move, if `number` is one.
    fn misfit(&self, number: usize) -> Option<f32> {
        let (sources, classes) = (self.sources(number)?, self.tally.classes.len());
        let takers = |old: usize| {
            sources
                .iter()
                .enumerate()
                .filter(move |(_, s)| usize::from(**s) == old)
                .map(|(class, _)| class)
        };
        let mean = |old: usize| self.tally.classes[old].mean();
        let mut misfit = 0.0;
        for old in 0..classes {
            // Classes that share symbols divide their runs as the prior would.
            let expected: f32 = takers(old).map(|class| self.tally.classes[class].expected).sum();
            let Some(class) = takers(old).next() else { continue };
            let part = self.tally.classes[class].expected / expected;
            let orphans = [true, false].map(|forward| self.neighbour(old, forward));
            let orphan = orphans.into_iter().find(|&other| takers(other).next().is_none());
            let alone = self.tally.classes[class].misfit(part * mean(old));
            misfit += orphan.map_or(alone, |other| {
                alone.min(self.tally.classes[class].misfit(part * (mean(old) + mean(other))))
            });

            let found = &self.tally.found[old * classes..][..classes];
            let total = found.iter().sum::<f32>().max(1.0);
            for (later, count) in found.iter().enumerate().filter(|(_, count)| **count > 0.0) {
                let ways =
                    takers(old).flat_map(|from| takers(later).map(move |to| from * classes + to));
                if let Some(best) = ways.map(|at| self.tally.expected[at]).reduce(f32::max) {
                    misfit += count / total * math::ln(count / total / (best + 0.01)).max(0.0);
                }
            }
        }
        Some(misfit)
    }

    /// Keeps move `number` if it is among the most promising.
    pub fn rank(&self, number: usize, ranked: &mut [RankedMove]) {
        let Some(misfit) = self.misfit(number) else { return };
        let place = ranked.partition_point(|kept| kept.misfit <= misfit);
        if let Some(worse) = ranked.get_mut(place..).filter(|worse| !worse.is_empty()) {
            worse.rotate_right(1);
            worse[0] = RankedMove { misfit, number: number as u32 };
        }
    }

    /// Applies a move to a candidate's parameters.
    pub fn apply(&self, ranked: RankedMove, parameters: Parameters<'_, f32>) {
        /// A moved candidate starts this warm, so that the prior can redraw its boundaries.
        const WARMTH: f32 = 0.3;
        parameters.tilt.fill(1.0);
        parameters.warmth.fill(WARMTH);
        let Some(sources) = self.sources(ranked.number as usize) else { return };
        for row in parameters.table.chunks_exact_mut(sources.len()) {
            let old: heapless::Vec<f32, MOST_CLASSES> =
                row.iter().copied().take(MOST_CLASSES).collect();
            row.iter_mut()
                .zip(&sources)
                .for_each(|(entry, &source)| *entry = old[usize::from(source)]);
        }
    }
}
