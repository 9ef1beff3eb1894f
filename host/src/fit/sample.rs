//! The part of the input that a fit looks at.

use std::ops::{Range, RangeInclusive};

use labelfree_core::Sequences;
use labelfree_core::prior::Automaton;
use labelfree_core::search::Known;
use rand::Rng;
use rand::seq::SliceRandom;

use crate::recording::ends_of;

/// The search reads this many cycles, frames for each class and runs of the rarest class, within these
/// bounds. More would take longer and not change which labelling wins.
const CYCLES_SEARCHED: usize = 40;
const FRAMES_PER_CLASS: usize = 1000;
const RARE_RUNS: usize = 12;
const SEARCHED: RangeInclusive<usize> = 16_000..=48_000;
/// The most frames that the predictor is trained on.
const TRAINED: usize = 150_000;

/// Pieces of the input's sequences, in random order, so that any first few are a fair sample too.
#[derive(Clone, Debug)]
pub(super) struct Sample {
    pub pieces: Vec<Range<usize>>,
    ends: Vec<usize>,
    /// How many of the pieces the search reads.
    searched: usize,
}

impl Sample {
    pub fn draw(
        stretches: &[Range<usize>],
        prior: Automaton<'_>,
        known: &[Known],
        rng: &mut impl Rng,
    ) -> Self {
        let cycle = (0..prior.classes()).map(|class| prior.duration(class).0).sum::<f32>() as usize;
        let between_runs = |class| prior.duration(class).0 / prior.share(class);
        let rarest = (0..prior.classes()).map(between_runs).fold(0.0, f32::max) as usize;
        let wanted = [
            CYCLES_SEARCHED * cycle,
            FRAMES_PER_CLASS * prior.classes(),
            RARE_RUNS.saturating_mul(rarest),
        ];
        let to_search = wanted.into_iter().fold(*SEARCHED.start(), usize::max).min(*SEARCHED.end());
        let total: usize = stretches.iter().map(Range::len).sum();
        let longest = if total > to_search { to_search / 4 } else { to_search };
        let cut = |range: Range<usize>| {
            let count = range.len().div_ceil(longest);
            (0..count).map(move |part| {
                range.start + part * range.len() / count
                    ..range.start + (part + 1) * range.len() / count
            })
        };
        let mut pieces: Vec<_> = stretches.iter().cloned().flat_map(cut).collect();
        pieces.shuffle(rng);
        pieces.sort_by_key(|piece| within(known, piece).is_empty());
        let mut ends = ends_of(pieces.iter().map(Range::len));
        let enough =
            |frames: usize| (ends.partition_point(|&end| end < frames) + 1).min(ends.len());
        let (searched, kept) = (enough(to_search), enough(TRAINED));
        pieces.truncate(kept);
        ends.truncate(kept);
        Self { pieces, ends, searched }
    }

    pub fn all(&self) -> Sequences<'_> {
        Sequences::new(&self.ends).expect("no piece is empty")
    }

    pub fn searched(&self) -> Sequences<'_> {
        Sequences::new(&self.ends[..self.searched]).expect("no piece is empty")
    }

    /// The input's frame for each frame of the sample.
    pub fn frames(&self) -> impl Iterator<Item = usize> + '_ {
        self.pieces.iter().cloned().flatten()
    }

    /// The known frames that are in the sample, by their place in it.
    pub fn place(&self, known: &[Known]) -> Vec<Known> {
        let placed = self.pieces.iter().zip(self.all().iter()).flat_map(|(piece, place)| {
            within(known, piece).iter().map(move |known| Known {
                frame: known.frame - piece.start + place.start,
                ..*known
            })
        });
        placed.collect()
    }
}

/// The part of `known`, which is sorted, that lies in `range`.
fn within<'k>(known: &'k [Known], range: &Range<usize>) -> &'k [Known] {
    &known[known.partition_point(|known| known.frame < range.start)
        ..known.partition_point(|known| known.frame < range.end)]
}
