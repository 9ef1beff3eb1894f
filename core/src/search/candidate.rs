//! Candidate labellings, and the pool that keeps the best distinct ones.

use bytemuck::{bytes_of, cast_slice_mut};

use super::Score;
use super::memory::Sizes;
use crate::arena::{Arena, words};
use crate::{Token, limits, math};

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

pub(super) const fn parameter_count(alphabet: usize, classes: usize) -> usize {
    (alphabet + 1) * classes + Token::JUMP_LEVELS + 1
}

impl<'a, T> Parameters<'a, T> {
    #[cfg_attr(feature = "simd", inline(always))]
    #[cfg_attr(not(feature = "simd"), inline(never))]
    pub fn of(mut all: &'a mut [T], classes: usize) -> Self {
        let mut take = |count| all.split_off_mut(..count).unwrap_or_default();
        let (warmth, tilt, changes) = (take(1), take(classes), take(Token::JUMP_LEVELS));
        Self { table: all, changes, tilt, warmth }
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
    unshared(frames.into_iter().zip(shared).map(|(frames, shared)| (frames as f32, shared as f32)))
}

/// [`difference`], from each class's frames in both labellings together, and how many are shared.
fn unshared(classes: impl Iterator<Item = (f32, f32)>) -> f32 {
    let (mut all, mut agreed, mut by_class, mut present) = (0.0, 0.0, 0.0, 0.0);
    for (frames, shared) in classes.filter(|&(frames, _)| frames > 0.0) {
        (all, agreed) = (all + frames, agreed + shared);
        (by_class, present) = (by_class + shared / frames, present + 1.0);
    }
    1.0 - math::min(agreed / math::max(all, 1.0), by_class / math::max(present, 1.0))
}

/// Adds to `counts[a][b]` each frame's labels in two labellings.
#[inline(never)]
pub(super) fn count_pairs(a: &[u8], b: &[u8], classes: usize, counts: &mut [f32]) {
    // Run by run, since each addition to one count would wait for the one before.
    let mut pairs =
        a.iter().zip(b).map(|(&a, &b)| usize::from(a) * classes + usize::from(b)).peekable();
    while let Some(pair) = pairs.next() {
        let run = 1 + core::iter::from_fn(|| pairs.next_if_eq(&pair)).count();
        counts.get_mut(pair).into_iter().for_each(|count| *count += run as f32);
    }
}

/// The frames that have each pair of labels in two labellings.
pub(super) struct Confusion<'a> {
    counts: &'a [f32],
    classes: usize,
}

impl<'a> Confusion<'a> {
    /// `counts` has room for the square of the classes.
    pub fn of(a: &[u8], b: &[u8], classes: usize, counts: &'a mut [f32]) -> Self {
        counts.fill(0.0);
        count_pairs(a, b, classes, counts);
        Self { counts, classes }
    }

    fn rows(&self) -> impl Iterator<Item = (usize, &[f32])> + Clone {
        math::rows(self.counts, self.classes).enumerate()
    }

    /// Their [`difference`].
    pub fn difference(&self) -> f32 {
        unshared(self.rows().map(|(class, row)| {
            let frames = row.iter().copied().chain(math::column(self.counts, self.classes, class));
            (frames.sum(), 2.0 * row.get(class).unwrap_or(&0.0))
        }))
    }

    /// The frames whose labels differ.
    pub fn differing(&self) -> f32 {
        self.rows()
            .map(|(class, row)| row.iter().sum::<f32>() - row.get(class).unwrap_or(&0.0))
            .sum()
    }

    /// The fraction of the first one's classes whose frames mostly have another name in the second.
    pub fn renamed(&self) -> f32 {
        let seen = self.rows().filter(|(_, row)| row.iter().any(|&count| count > 0.0));
        let renamed =
            seen.clone().filter(|&(class, row)| math::argmax(row.iter().copied()) != class);
        renamed.count() as f32 / seen.count().max(1) as f32
    }
}

/// The best distinct candidates that a search has found.
#[derive(Debug)]
pub struct Candidates<'a> {
    scores: &'a mut [Score],
    labels: &'a mut [u8],
    /// The parameters of the best.
    pub(super) best: &'a mut [f32],
    frames: usize,
    count: usize,
}

impl<'a> Candidates<'a> {
    pub(super) const fn words(sizes: &Sizes) -> usize {
        let kept = sizes.effort.kept;
        words::<Score>(kept) + words::<u8>(kept * sizes.frames) + sizes.parameters()
    }

    pub(super) fn new(sizes: &Sizes, count: usize, arena: &mut Arena<'a>) -> Self {
        let (kept, frames) = (sizes.effort.kept, sizes.frames);
        Self {
            scores: arena.part(kept),
            labels: arena.part(kept * frames),
            best: arena.part(sizes.parameters()),
            frames,
            count,
        }
    }

    /// Each candidate, best first.
    pub fn iter(&self) -> impl Iterator<Item = Candidate<'_>> + Clone {
        let kept = self.scores.iter().zip(math::rows(self.labels, self.frames)).take(self.count);
        kept.map(|(&score, labels)| Candidate { score, labels })
    }

    pub(super) fn count(&self) -> usize {
        self.count
    }

    /// The place that a score would take, if it is good enough to be kept.
    pub(super) fn rank(&self, score: Score) -> Option<usize> {
        let rank = self.iter().take_while(|kept| kept.score.total() >= score.total()).count();
        (rank < self.scores.len()).then_some(rank)
    }

    /// Offers a candidate, which is the same optimum as the one at `twin`, and says whether it is a
    /// new best that differs from the former.
    pub(super) fn offer(
        &mut self,
        new: Candidate<'_>,
        twin: Option<usize>,
        parameters: &[f32],
    ) -> bool {
        let Some(rank) = self.rank(new.score).filter(|&rank| twin.is_none_or(|twin| twin >= rank))
        else {
            return false;
        };
        if twin.is_none() {
            self.count = (self.count + 1).min(self.scores.len());
        }
        let freed = twin.unwrap_or(self.count - 1);
        insert(cast_slice_mut(self.scores), bytes_of(&new.score), rank, freed);
        insert(self.labels, new.labels, rank, freed);
        if rank == 0 {
            math::copy(parameters, self.best);
        }
        rank == 0 && twin != Some(0)
    }
}

/// Puts `record` at place `at`, moving later records down over the one at `freed`.
#[inline(never)]
fn insert(records: &mut [u8], record: &[u8], at: usize, freed: usize) {
    let len = record.len();
    for place in (at..freed).rev() {
        let both = [place, place + 1].map(|place| place * len..(place + 1) * len);
        let [from, to] = records.get_disjoint_mut(both).unwrap_or_default();
        math::copy(from, to);
    }
    math::copy(record, math::row_mut(records, len, at));
}
