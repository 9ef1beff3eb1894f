//! Runs the core's search to its end, in memory of its own.

use labelfree_core::prior::Automaton;
use labelfree_core::search::{
    Candidate, Effort, Judgement, Known, LabelPairs, Problem, Reason, Score, Search, Stream,
    difference, judge, judge_scratch,
};
use labelfree_core::{Budget, Kernel, Sequences, Token, limits};

use super::view::View;
use crate::Result;
use crate::memory::Memory;

/// Codebook entries for each class, and the fewest in all.
const ENTRIES_PER_CLASS: usize = 10;
const FEWEST_ENTRIES: usize = 32;
/// Up to this many words of forward rows stay in cache, so keeping them all beats recomputing some.
const CACHED_WORDS: usize = 1 << 19;

/// The most nats by which a vote's evidence is tilted towards the prior's shares.
const HOLD: f32 = 0.2;
const VOTE: Effort =
    Effort { starts: 0, generations: 0, polishing_rounds: 8, kept: 1, ..Effort::HOST };

/// One labelling of the searched frames.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub score: Score,
    pub labels: Vec<u8>,
}

impl Found {
    fn candidate(&self) -> Candidate<'_> {
        Candidate { score: self.score, labels: &self.labels }
    }
}

/// What searches of the same frames under the same prior share.
pub(super) struct Searcher<'a> {
    prior: Automaton<'a>,
    label_pairs: Vec<f32>,
    pub sequences: Sequences<'a>,
    pub known: &'a [Known],
}

/// What sets one search apart.
#[derive(Clone, Copy)]
pub(super) struct Attempt<'a> {
    pub view: &'a View,
    pub hint: &'a [u8],
    pub purpose: Purpose,
    pub seed: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// To find the best labellings.
    Search,
    /// To polish the hint alone, with the evidence weighed as a decoder weighs it.
    Vote,
}

impl<'a> Searcher<'a> {
    pub fn new(prior: Automaton<'a>, sequences: Sequences<'a>, known: &'a [Known]) -> Result<Self> {
        let mut label_pairs = vec![0.0; LabelPairs::len(prior)];
        let (mut cursor, mut memory) =
            (LabelPairs::default(), Memory::new(LabelPairs::words(prior)));
        Budget::finish(|budget| cursor.step(prior, (&mut label_pairs, &mut memory), budget))?;
        Ok(Self { prior, label_pairs, sequences, known })
    }

    /// The size of a codebook, or of the input's own alphabet.
    fn alphabet(&self, view: &View) -> usize {
        match view.encoded.frames() {
            Some(_) => {
                (ENTRIES_PER_CLASS * self.prior.classes()).clamp(FEWEST_ENTRIES, limits::SYMBOLS)
            }
            None => view.encoded.width,
        }
    }

    fn problem<'p>(&'p self, view: &View, tokens: &'p [Token]) -> Problem<'p> {
        Problem {
            prior: self.prior,
            label_pairs: &self.label_pairs,
            stream: Stream { tokens, sequences: self.sequences, alphabet: self.alphabet(view) },
            known: self.known,
            hint: &[],
            weight: view.weights.search,
            hold: 0.0,
            // A loose prior has few states, and many optima that are nearly as good as the best.
            effort: Effort {
                starts: Effort::HOST.starts << u8::from(self.prior.is_loose()),
                ..Effort::HOST
            },
            seed: 0,
        }
    }

    /// Judges the results of independent searches of one view.
    pub fn judge<'f>(&self, view: &View, found: &'f [Vec<Found>]) -> Result<Judgement<'f>> {
        let candidates: Vec<Vec<_>> =
            found.iter().map(|found| found.iter().map(Found::candidate).collect()).collect();
        let searches: Vec<_> = candidates.iter().map(Vec::as_slice).collect();
        let mut scratch = vec![0.0; judge_scratch(self.prior.classes())];
        let judgement = judge(&self.problem(view, &[]), &searches, &mut scratch)?;
        if view.is_all_sluggish() {
            return Ok(Judgement { reason: Reason::Sluggish, alternative: None, ..judgement });
        }
        Ok(judgement)
    }

    /// Searches with a new codebook, and returns the distinct candidates, its choice first.
    pub fn run(&self, Attempt { view, hint, purpose, seed }: Attempt<'_>) -> Result<Vec<Found>> {
        let (prior, sequences) = (self.prior, self.sequences);
        let tokens = view.quantise(sequences.frames(), self.alphabet(view), seed)?;
        let hint = view.keyed.as_deref().filter(|_| hint.is_empty()).unwrap_or(hint);
        let mut table = vec![0.0; prior.table_words()];
        let prior = prior.tabulated(&mut table)?;
        let mut problem = Problem { prior, hint, seed, ..self.problem(view, &tokens) };
        let mut kernel = Kernel::best();
        if let Purpose::Vote = purpose {
            // One candidate would leave all lanes but one idle.
            (kernel, problem.effort, problem.weight) = (Kernel::SCALAR, VOTE, view.weights.decode);
            // Only boundaries between long runs are slow to settle.
            problem.effort.polishing_rounds /= if prior.labels_persist() { 1 } else { 2 };
            // Nobody knows the share of a class that may last any time.
            problem.hold = if (0..prior.classes()).any(|class| prior.is_open_ended(class)) {
                0.0
            } else {
                HOLD
            };
        }
        let longest = sequences.iter().map(|range| range.len()).max().unwrap_or(0);
        problem.effort.passes =
            if prior.states() * longest * kernel.lanes() <= CACHED_WORDS { 1 } else { 2 };
        let (mut search, mut memory) =
            (Search::default(), Memory::new(Search::words(kernel, &problem)));
        Budget::finish(|budget| search.step(kernel, &problem, &mut memory, budget))?;
        let candidates = search.candidates(kernel, &problem, &mut memory)?;
        let found = candidates
            .iter()
            .map(|found| Found { score: found.score, labels: found.labels.to_vec() });
        Ok(centred(found.collect()))
    }
}

/// Puts first the most central of the candidates that tie with the best.
///
/// Where a signal is smooth, boundaries can slide a long way at no cost. Which end of that plateau
/// scores highest is chance, and its middle is the safer choice.
fn centred(mut found: Vec<Found>) -> Vec<Found> {
    /// A tie trails by less than this fraction of the gain on the frames where it differs, and
    /// differs by less than this, so that it is still the same answer.
    const TIE: f32 = 0.02;
    const SAME_ANSWER: f32 = 0.35;
    let Some(best) = found.first() else { return found };
    let is_tie = |other: &Found| {
        let differing = best.labels.iter().zip(&other.labels).filter(|(a, b)| a != b).count();
        let lead = (best.score.total() - other.score.total()) * best.labels.len() as f32;
        lead <= TIE * best.score.gain * differing as f32
            && difference(&best.labels, &other.labels) < SAME_ANSWER
    };
    let ties: Vec<usize> = (0..found.len()).filter(|&place| is_tie(&found[place])).collect();
    let spread = |a: usize| {
        ties.iter().map(|&b| difference(&found[a].labels, &found[b].labels).powi(2)).sum::<f32>()
    };
    let centre = ties.iter().copied().min_by(|&a, &b| spread(a).total_cmp(&spread(b)));
    found[..=centre.unwrap_or(0)].rotate_right(1);
    found
}
