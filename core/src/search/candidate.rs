//! Candidate labellings, and the pool that keeps the best distinct ones.

use super::{Problem, Score};
use crate::arena::{Arena, words};
use crate::{Token, limits};

/// What polishing learns, cut from one slice. Its elements are numbers for one candidate, or cells
/// for a candidate in each lane.
pub(super) struct Parameters<'a, T> {
    /// The weight of each symbol in each class, as `table[symbol][class]`.
    pub table: &'a mut [T],
    /// The expected changes of label at each jump level.
    pub changes: &'a mut [T],
    /// A factor on each class's evidence. Zero rules the class out.
    pub tilt: &'a mut [T],
    /// The multiple of the evidence weight that the first round uses.
    pub warmth: &'a mut [T],
}

pub(super) fn parameter_count(problem: &Problem<'_>) -> usize {
    (problem.stream.alphabet + 1) * problem.prior.classes() + Token::JUMP_LEVELS + 1
}

impl<'a, T> Parameters<'a, T> {
    #[inline(always)]
    pub fn of(all: &'a mut [T], classes: usize) -> Self {
        let (warmth, rest) = all.split_at_mut(1);
        let (tilt, rest) = rest.split_at_mut(classes);
        let (changes, table) = rest.split_at_mut(Token::JUMP_LEVELS);
        Self { table, changes, tilt, warmth }
    }
}

/// One labelling of the whole stream.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Candidate<'a> {
    /// How well it fits.
    pub score: Score,
    /// The likeliest class of each frame.
    pub labels: &'a [u8],
}

/// How much two labellings differ, from 0 to 1: the larger of the fraction of frames that differ and
/// the same fraction averaged over classes, so that a rare class counts.
pub fn difference(a: &[u8], b: &[u8]) -> f32 {
    let (mut frames, mut shared) = ([0_u32; limits::CLASSES], [0_u32; limits::CLASSES]);
    for (&a, &b) in a.iter().zip(b) {
        let (a, b) = (usize::from(a) % limits::CLASSES, usize::from(b) % limits::CLASSES);
        frames[a] += 1;
        frames[b] += 1;
        shared[a] += 2 * u32::from(a == b);
    }
    let present = frames.iter().zip(&shared).filter(|(frames, _)| **frames > 0);
    let by_class: f32 =
        present.clone().map(|(&frames, &shared)| shared as f32 / frames as f32).sum();
    let by_frame = shared.iter().sum::<u32>() as f32 / (2 * a.len()).max(1) as f32;
    1.0 - by_frame.min(by_class / present.count().max(1) as f32)
}

/// The best distinct candidates that a search has found.
#[derive(Debug)]
pub struct Candidates<'a> {
    scores: &'a mut [Score],
    labels: &'a mut [u8],
    parameters: &'a mut [f32],
    count: usize,
}

impl<'a> Candidates<'a> {
    /// Candidates closer than this are the same optimum, and only the better is kept.
    const SAME: f32 = 0.08;

    pub(super) fn words(problem: &Problem<'_>) -> usize {
        let kept = problem.effort.kept;
        words::<Score>(kept)
            + words::<u8>(kept * problem.stream.tokens.len())
            + kept * parameter_count(problem)
    }

    pub(super) fn new(problem: &Problem<'_>, count: usize, arena: &mut Arena<'a>) -> Self {
        let kept = problem.effort.kept;
        Self {
            scores: arena.take(kept),
            labels: arena.take(kept * problem.stream.tokens.len()),
            parameters: arena.take(kept * parameter_count(problem)),
            count,
        }
    }

    /// Each candidate, best first.
    pub fn iter(&self) -> impl Iterator<Item = Candidate<'_>> + Clone {
        let labels = self.labels.chunks(self.labels.len() / self.scores.len());
        self.scores
            .iter()
            .zip(labels)
            .take(self.count)
            .map(|(&score, labels)| Candidate { score, labels })
    }

    pub(super) fn best_parameters(&self) -> &[f32] {
        &self.parameters[..self.parameters.len() / self.scores.len()]
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// Offers a candidate, and says whether it is a new best that differs from the former.
    pub(super) fn offer(&mut self, new: Candidate<'_>, parameters: &[f32]) -> bool {
        let rank = self.iter().take_while(|kept| kept.score.total() >= new.score.total()).count();
        if rank == self.scores.len() {
            return false;
        }
        let twin = self.iter().position(|kept| difference(kept.labels, new.labels) < Self::SAME);
        if twin.is_some_and(|twin| twin < rank) {
            return false;
        }
        if twin.is_none() {
            self.count = (self.count + 1).min(self.scores.len());
        }
        let freed = twin.unwrap_or(self.count - 1);
        insert(self.scores, &[new.score], rank, freed);
        insert(self.labels, new.labels, rank, freed);
        insert(self.parameters, parameters, rank, freed);
        rank == 0 && twin != Some(0)
    }
}

/// Puts `record` at place `at`, moving later records down over the one at `freed`.
fn insert<T: Copy>(records: &mut [T], record: &[T], at: usize, freed: usize) {
    let len = record.len();
    records.copy_within(at * len..freed * len, (at + 1) * len);
    records[at * len..][..len].copy_from_slice(record);
}
