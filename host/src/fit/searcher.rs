//! Runs the core's search to its end, in memory of its own.

use labelfree_core::decode;
use labelfree_core::prior::Automaton;
use labelfree_core::search::{
    Candidate, Effort, Known, LabelPairs, Problem, Score, Search, Stream,
};
use labelfree_core::{Budget, Kernel, Sequences};

use super::view::View;
use crate::Result;
use crate::memory::Memory;

/// Codebook entries for each class, and the fewest in all.
const ENTRIES_PER_CLASS: usize = 10;
const FEWEST_ENTRIES: usize = 32;
/// Up to this many words of forward rows stay in cache, so keeping them all beats recomputing some.
const CACHED_WORDS: usize = 1 << 19;

/// One labelling of the searched frames.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub score: Score,
    pub labels: Vec<u8>,
}

impl Found {
    pub fn candidate(&self) -> Candidate<'_> {
        Candidate { score: self.score, labels: &self.labels }
    }
}

/// What searches of the same frames under the same prior share.
pub(super) struct Searcher<'a> {
    prior: Automaton<'a>,
    label_pairs: Vec<f32>,
    sequences: Sequences<'a>,
    known: &'a [Known],
}

/// What sets one search apart.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub view: &'a View,
    pub hint: &'a [u8],
    pub hold: f32,
    pub effort: Effort,
    pub seed: u64,
}

impl<'a> Searcher<'a> {
    pub fn new(prior: Automaton<'a>, sequences: Sequences<'a>, known: &'a [Known]) -> Result<Self> {
        let mut label_pairs = vec![0.0; LabelPairs::len(prior)];
        let (mut cursor, mut memory) =
            (LabelPairs::default(), Memory::new(LabelPairs::words(prior)));
        Budget::finish(|budget| cursor.step(prior, (&mut label_pairs, &mut memory), budget))?;
        Ok(Self { prior, label_pairs, sequences, known })
    }

    /// Searches with a new codebook, and returns the distinct candidates, best first.
    pub fn run(
        &self,
        Attempt { view, hint, hold, effort, seed }: Attempt<'_>,
    ) -> Result<Vec<Found>> {
        let (prior, sequences) = (self.prior, self.sequences);
        let size = (ENTRIES_PER_CLASS * prior.classes())
            .clamp(FEWEST_ENTRIES, labelfree_core::limits::SYMBOLS);
        let (tokens, alphabet) = view.quantise(sequences.frames(), size, seed)?;
        // One candidate would leave all lanes but one idle.
        let kernel =
            if effort.starts + effort.generations == 0 { Kernel::SCALAR } else { Kernel::best() };
        let longest = sequences.iter().map(|range| range.len()).max().unwrap_or(0);
        let passes =
            if decode::scratch(prior, longest, 1) * kernel.lanes() <= CACHED_WORDS { 1 } else { 2 };
        let problem = Problem {
            prior,
            label_pairs: &self.label_pairs,
            stream: Stream { tokens: &tokens, sequences, alphabet },
            known: self.known,
            hint,
            hold,
            effort: Effort { passes, ..effort },
            seed,
        };
        let (mut search, mut memory) =
            (Search::default(), Memory::new(Search::words(kernel, &problem)));
        Budget::finish(|budget| search.step(kernel, &problem, &mut memory, budget))?;
        let candidates = search.candidates(kernel, &problem, &mut memory)?;
        Ok(candidates
            .iter()
            .map(|found| Found { score: found.score, labels: found.labels.to_vec() })
            .collect())
    }
}
