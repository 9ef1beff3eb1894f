//! The part of the input that a fit looks at.

use std::ops::{Range, RangeInclusive};

use labelfree_core::Sequences;
use labelfree_core::prior::Automaton;
use labelfree_core::search::Known;
use rand::Rng;
use rand::seq::SliceRandom;

use crate::recording::ends_of;

/// The search reads this many cycles and this many frames for each class, within these bounds. More
/// would take longer and not change which labelling wins.
const CYCLES_SEARCHED: usize = 40;
const FRAMES_PER_CLASS: usize = 1000;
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

/// The frames in one run of every class that has an upper end.
pub(super) fn cycle_length(prior: Automaton<'_>) -> usize {
    let bounded = (0..prior.classes()).filter(|&class| !prior.is_open_ended(class));
    bounded.map(|class| prior.duration(class).0).sum::<f32>() as usize
}

impl Sample {
    pub fn draw(
        stretches: Vec<Range<usize>>,
        prior: Automaton<'_>,
        known: &[Known],
        rng: &mut impl Rng,
    ) -> Self {
        let cycle = cycle_length(prior);
        let to_search = (CYCLES_SEARCHED * cycle)
            .max(FRAMES_PER_CLASS * prior.classes())
            .clamp(*SEARCHED.start(), *SEARCHED.end());
        let total: usize = stretches.iter().map(Range::len).sum();
        let longest = if total > to_search { to_search / 4 } else { to_search };
        let cut = |range: Range<usize>| {
            let count = range.len().div_ceil(longest);
            (0..count).map(move |part| {
                range.start + part * range.len() / count
                    ..range.start + (part + 1) * range.len() / count
            })
        };
        let mut pieces: Vec<_> = stretches.into_iter().flat_map(cut).collect();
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
