use super::LabelPairs;
use crate::error::ensure;
use crate::prior::Automaton;
use crate::{Error, Sequences, Token, limits};

/// The input as the search sees it.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stream<'a> {
    /// One token for each frame.
    pub tokens: &'a [Token],
    /// Where the sequences end.
    pub sequences: Sequences<'a>,
    /// The number of distinct symbols.
    pub alphabet: usize,
}

/// A frame whose label someone has given. It may be mistaken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Known {
    /// The frame's index among all frames.
    pub frame: usize,
    /// Its class.
    pub label: u8,
}

/// How hard the search tries. Counts of candidates are rounded up to fill the kernel's lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Effort {
    /// Candidates that start afresh.
    pub starts: usize,
    /// Rounds of pair matching for each of those.
    pub matching_rounds: usize,
    /// Rounds of EM on the automaton for each candidate.
    pub polishing_rounds: usize,
    /// The first this many of those read only every other sequence, in turn. That suits many
    /// sequences that each hold every class.
    pub light_rounds: usize,
    /// Relabellings of the best candidate that are polished in each generation.
    pub moves: usize,
    /// The most generations. They end sooner if one leaves the best candidate unchanged.
    pub generations: usize,
    /// Distinct candidates kept.
    pub kept: usize,
    /// Candidates with a smaller [`difference`](super::difference) are the same optimum, and only
    /// the better is kept.
    pub distinct: f32,
    /// Forward passes that a round of EM may make: more need less memory.
    pub passes: u32,
    /// Whether pair matching counts each symbol's pairs afresh whenever it needs them. That takes
    /// about twice the time, and no memory in the square of the alphabet.
    pub recounts: bool,
    /// The power that a jump's evidence is raised to, if not the usual one for the prior.
    pub jump_weight: Option<f32>,
}

impl Effort {
    /// What the command line uses.
    pub const HOST: Self = Self {
        starts: 32,
        matching_rounds: 60,
        polishing_rounds: 15,
        light_rounds: 0,
        moves: 16,
        generations: 4,
        kept: 8,
        passes: 2,
        recounts: false,
        jump_weight: None,
        distinct: 0.08,
    };
}

/// Everything that a [`Search`](super::Search) reads.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Problem<'a> {
    /// How the labels follow each other.
    pub prior: Automaton<'a>,
    /// The prior's pairs, from [`LabelPairs`].
    pub label_pairs: &'a [f32],
    /// The input.
    pub stream: Stream<'a>,
    /// Frames with given labels.
    pub known: &'a [Known],
    /// An earlier labelling of every frame, to start one candidate from; or an empty slice.
    pub hint: &'a [u8],
    /// The power that each frame's evidence is raised to: see [`Weights`](super::Weights).
    pub weight: f32,
    /// The most nats by which polishing may tilt a frame's evidence, to hold each class's share of
    /// the frames to the prior's. Zero leaves the shares free.
    pub hold: f32,
    /// How hard to try.
    pub effort: Effort,
    /// Chooses the random starts.
    pub seed: u64,
}

impl Problem<'_> {
    pub(super) fn check(&self) -> Result<(), Error> {
        let frames = self.stream.tokens.len();
        ensure((1..=limits::SYMBOLS).contains(&self.stream.alphabet), Error::Limit)?;
        let fits = frames > 0
            && frames == self.stream.sequences.frames()
            && [0, frames].contains(&self.hint.len())
            && self.label_pairs.len() == LabelPairs::len(self.prior)
            && self.weight > 0.0
            && self.effort.kept > 0
            && self.effort.polishing_rounds > self.effort.light_rounds
            && (self.effort.starts > 0 || !self.hint.is_empty());
        ensure(fits, Error::Shape)
    }

    /// Each known frame that has a symbol, as that symbol and the frame's class.
    pub(super) fn known_symbols(&self) -> impl Iterator<Item = (usize, usize)> {
        self.known.iter().filter_map(|known| {
            let symbol = self.stream.tokens.get(known.frame)?.symbol(self.stream.alphabet)?;
            (usize::from(known.label) < self.prior.classes())
                .then_some((symbol, usize::from(known.label)))
        })
    }
}
