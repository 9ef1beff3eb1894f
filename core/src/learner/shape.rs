use super::parts::Parts;
use crate::error::ensure;
use crate::prior::Automaton;
use crate::{Error, limits};

/// The sizes that fix a learner's memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Shape {
    /// The features in a frame.
    pub features: usize,
    /// The classes of the prior.
    pub classes: usize,
    /// The most states. A prior that has more gets wider durations with the same means.
    pub states: usize,
    /// The entries of the codebook.
    pub symbols: usize,
    /// The frames that a search reads. They should hold twenty cycles or more.
    pub frames: usize,
    /// The frames by which a label trails the input.
    pub lag: usize,
}

impl Shape {
    /// The fewest and the most [`frames`](Self::frames).
    pub const FRAMES: core::ops::RangeInclusive<usize> = 256..=1 << 16;
    /// The longest [`lag`](Self::lag).
    pub const LONGEST_LAG: usize = 255;

    /// The usual shape: 8 states for each class, 2,048 frames, a lag of 5, and 8 symbols for each
    /// class up to 44 in all, but at least 5 for each.
    pub const fn new(features: usize, classes: usize) -> Self {
        let symbols = match classes {
            ..=5 => 8 * classes,
            6..=8 => 44,
            _ => 5 * classes,
        };
        Self { features, classes, states: 8 * classes, symbols, frames: 2048, lag: 5 }
    }

    /// The usual shape with the states of this prior, and frames for 24 of its cycles: up to twice
    /// that, if a class would otherwise come less than six times.
    pub fn of(features: usize, prior: Automaton<'_>) -> Self {
        let usual = Self::new(features, prior.classes());
        let runs = |class| prior.share(class) / prior.duration(class).0;
        let (rarest, commonest) = (0..prior.classes())
            .map(runs)
            .fold((1.0_f32, 0.0_f32), |(least, most), runs| (least.min(runs), most.max(runs)));
        let cycles = (6.0 * commonest / rarest).clamp(24.0, 48.0);
        let frames = (cycles * super::pause::Pace::of(prior).period) as usize;
        Self {
            states: prior.states().min(usual.states),
            frames: frames.clamp(usual.frames, *Self::FRAMES.end()) / 256 * 256,
            ..usual
        }
    }

    /// This shape, cut down until its [`words`](Self::words) take at most `bytes`, or as far as it
    /// can be: then [`start`](super::Learner::start) still refuses memory that is too small.
    ///
    /// What costs the least accuracy goes first: states and then symbols down to 4 for each class,
    /// frames down to 1,024, and then all three down to their limits.
    #[must_use]
    pub const fn within(mut self, bytes: usize) -> Self {
        let (classes, fewest_frames) = (self.classes, *Self::FRAMES.start());
        while self.words() > bytes / size_of::<f32>() {
            match self {
                Self { states, .. } if states > 4 * classes => self.states -= 1,
                Self { symbols, .. } if symbols > 4 * classes => self.symbols -= 1,
                Self { frames, .. } if frames > 1024 => self.frames -= 1,
                Self { states, .. } if states > classes => self.states -= 1,
                Self { symbols, .. } if symbols > classes => self.symbols -= 1,
                Self { frames, .. } if frames > fewest_frames => self.frames -= 1,
                _ => break,
            }
        }
        self
    }

    /// The words of memory that a learner of this shape needs.
    pub const fn words(self) -> usize {
        Parts::words(self)
    }

    /// Refuses sizes that are past their limits.
    pub fn check(self) -> Result<(), Error> {
        let within = (1..=limits::FEATURES).contains(&self.features)
            && (2..=limits::CLASSES).contains(&self.classes)
            && (self.classes..=self.classes * limits::STAGES).contains(&self.states)
            && (self.classes..=limits::SYMBOLS).contains(&self.symbols)
            && Self::FRAMES.contains(&self.frames)
            && self.lag <= Self::LONGEST_LAG;
        ensure(within, Error::Limit)
    }

    /// The entries in a table of symbols by classes.
    pub(super) const fn table(self) -> usize {
        self.symbols * self.classes
    }
}
