//! Borrowed views of the input.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::error::ensure;
use crate::{Error, limits};

/// The label of a frame whose class is not known.
pub const UNLABELLED: u8 = u8::MAX;

/// Where each sequence ends in a run of frames. Nothing is learned across an end.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sequences<'a> {
    ends: &'a [usize],
}

impl<'a> Sequences<'a> {
    /// `ends[i]` is one past the last frame of sequence `i`. No sequence may be empty.
    pub fn new(ends: &'a [usize]) -> Result<Self, Error> {
        let sequences = Self { ends };
        ensure(sequences.iter().all(|range| !range.is_empty()), Error::Shape)?;
        Ok(sequences)
    }

    /// The frames in all sequences together.
    pub fn frames(self) -> usize {
        self.ends.last().copied().unwrap_or(0)
    }

    /// The number of sequences.
    pub fn count(self) -> usize {
        self.ends.len()
    }

    /// The frames of each sequence.
    pub fn iter(self) -> impl Iterator<Item = Range<usize>> + Clone + 'a {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        starts.zip(self.ends).map(|(start, &end)| start..end)
    }

    /// The frames of sequence `index`.
    pub fn get(self, index: usize) -> Option<Range<usize>> {
        let start = self.ends.get(index.wrapping_sub(1)).copied().unwrap_or(0);
        Some(start..*self.ends.get(index)?)
    }

    /// The index of the sequence that holds `frame`.
    pub fn index_of(self, frame: usize) -> usize {
        self.ends.partition_point(|&end| end <= frame)
    }
}

/// Real-valued frames, one after another. A frame with a value that is not finite is missing.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Frames<'a> {
    values: &'a [f32],
    width: usize,
}

impl<'a> Frames<'a> {
    /// Frames of `width` features each.
    pub fn new(values: &'a [f32], width: usize) -> Result<Self, Error> {
        ensure(width > 0 && values.len().is_multiple_of(width), Error::Shape)?;
        Ok(Self { values, width })
    }

    /// The features in a frame.
    pub fn width(self) -> usize {
        self.width
    }

    /// The number of frames.
    pub fn count(self) -> usize {
        self.values.len().checked_div(self.width).unwrap_or(0)
    }

    /// All values, frame by frame.
    pub fn values(self) -> &'a [f32] {
        self.values
    }

    /// Frame `index`, which is empty past the end.
    pub fn get(self, index: usize) -> &'a [f32] {
        self.slice(index..index + 1).values
    }

    /// Each frame in turn.
    pub fn iter(self) -> core::slice::ChunksExact<'a, f32> {
        self.values.chunks_exact(self.width.max(1))
    }

    /// The frames in `range`, or none if it reaches past the end.
    pub fn slice(self, range: Range<usize>) -> Self {
        let values = self.values.get(range.start * self.width..range.end * self.width);
        Self { values: values.unwrap_or_default(), ..self }
    }
}

impl<'a, const M: usize> From<&'a [[f32; M]]> for Frames<'a> {
    fn from(frames: &'a [[f32; M]]) -> Self {
        const { assert!(M > 0, "a frame needs a feature") };
        Self { values: frames.as_flattened(), width: M }
    }
}

/// Whether a frame lacks a value, and so gives no evidence.
#[inline]
pub fn is_missing(frame: &[f32]) -> bool {
    frame.iter().fold(false, |missing, value| missing | !value.is_finite())
}

/// One frame in two bytes: its symbol, and how far the signal jumped to get there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Token(u16);

impl Token {
    /// A frame that gives no evidence.
    pub const MISSING: Self = Self(Self::SYMBOL_MASK);
    /// The number of jump levels. Level 0 means that the jump is not known.
    pub const JUMP_LEVELS: usize = 16;
    const SYMBOL_BITS: u32 = 12;
    const SYMBOL_MASK: u16 = (1 << Self::SYMBOL_BITS) - 1;

    /// The token of a symbol, or [`Self::MISSING`] past [`limits::SYMBOLS`].
    pub const fn new(symbol: usize) -> Self {
        if symbol < limits::SYMBOLS { Self(symbol as u16) } else { Self::MISSING }
    }

    /// The same symbol with a jump level, which saturates at the highest.
    #[must_use]
    pub fn with_jump(self, level: usize) -> Self {
        let level = level.min(Self::JUMP_LEVELS - 1) as u16;
        Self(self.0 & Self::SYMBOL_MASK | level << Self::SYMBOL_BITS)
    }

    /// The symbol, if there is one and it is below `alphabet`.
    #[inline(always)]
    pub fn symbol(self, alphabet: usize) -> Option<usize> {
        let symbol = usize::from(self.0 & Self::SYMBOL_MASK);
        (symbol < alphabet.min(limits::SYMBOLS)).then_some(symbol)
    }

    /// The token of a word in a vocabulary, which takes the bits of the jump level too. Below
    /// [`limits::SYMBOLS`] it is [`Self::new`], and past [`limits::VOCABULARY`] it is missing.
    pub const fn of_word(word: usize) -> Self {
        let skipped = (word >= Self::MISSING.0 as usize) as usize;
        if word < limits::VOCABULARY { Self((word + skipped) as u16) } else { Self::MISSING }
    }

    /// The word of a token with no jump level, if there is one and it is below `vocabulary`.
    #[inline(always)]
    pub fn word(self, vocabulary: usize) -> Option<usize> {
        let word = usize::from(self.0) - usize::from(self.0 > Self::MISSING.0);
        (self != Self::MISSING && word < vocabulary).then_some(word)
    }

    /// Whether it has this symbol.
    #[inline(always)]
    pub(crate) fn is(self, symbol: usize) -> bool {
        usize::from(self.0 & Self::SYMBOL_MASK) == symbol
    }

    /// The jump level.
    #[inline(always)]
    pub fn jump(self) -> usize {
        usize::from(self.0 >> Self::SYMBOL_BITS)
    }
}

/// What a predictor reads.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Inputs<'a> {
    /// Real-valued frames, already scaled.
    Frames(Frames<'a>),
    /// Symbols, each standing for a one-hot frame. A missing one is all zeros.
    Symbols {
        /// The symbol of each frame, with no jump level.
        tokens: &'a [Token],
        /// The number of distinct symbols.
        alphabet: usize,
    },
}

impl Inputs<'_> {
    /// The number of frames.
    pub fn count(self) -> usize {
        match self {
            Self::Frames(frames) => frames.count(),
            Self::Symbols { tokens, .. } => tokens.len(),
        }
    }

    /// The features in a frame, or the size of the alphabet.
    pub fn width(self) -> usize {
        match self {
            Self::Frames(frames) => frames.width(),
            Self::Symbols { alphabet, .. } => alphabet,
        }
    }

    /// The frames in `range`, or none if it reaches past the end.
    #[must_use]
    pub fn slice(self, range: Range<usize>) -> Self {
        match self {
            Self::Frames(frames) => Self::Frames(frames.slice(range)),
            Self::Symbols { tokens, alphabet } => {
                Self::Symbols { tokens: tokens.get(range).unwrap_or_default(), alphabet }
            }
        }
    }
}
