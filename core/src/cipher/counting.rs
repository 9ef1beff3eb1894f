//! The language of a corpus: letter n-grams with Kneser–Ney smoothing.

use core::ops::Range;
use core::task::{Poll, ready};

use super::{Language, Step};
use crate::arena::Arena;
use crate::error::ensure;
use crate::{Budget, Error, limits};

/// Letters that are counted in one piece of work.
const PIECE: usize = 1024;
/// A context that was seen less often than this gets no state.
const RAREST_CONTEXT: f32 = 2.0;
/// What is taken from a count of one, of two, and of more, for the shorter context to share out.
/// They are larger than within one book, because the plaintext is by someone else.
const DISCOUNTS: [f32; 3] = [0.9, 1.5, 2.0];

/// A text to learn a [`Language`] from, and the size of that language.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Corpus<'a> {
    /// The letters. A value of `letters` or more is a gap that no n-gram crosses.
    pub text: &'a [u8],
    /// The size of the alphabet.
    pub letters: usize,
    /// The letters in the longest n-gram.
    pub order: usize,
    /// The most contexts to keep. If there are more, the rarest of the longest are left out.
    pub states: usize,
}

impl Corpus<'_> {
    /// The [`Step`]s that its language may take.
    pub fn steps(&self) -> usize {
        self.states.saturating_mul(self.letters)
    }
}

/// Builds a [`Language`], with one pass over the corpus for each length of context.
///
/// A state is a context, and a step leads to the longest context that the text then ends with.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Counting {
    /// Passes done, the place in this one, and the state there.
    passes: usize,
    place: usize,
    state: usize,
    /// The states of the longest contexts so far. All shorter ones come before them.
    longest: Range<usize>,
    is_done: bool,
}

struct Tables<'a> {
    letters: usize,
    steps: &'a mut [Step],
    /// How often each step was taken, and at last its probability.
    counts: &'a mut [f32],
    /// For each state, that of its context without the oldest letter.
    shorter: &'a mut [u32],
}

impl Counting {
    /// The words of memory that it needs, beside the steps.
    pub fn words(corpus: &Corpus<'_>) -> usize {
        corpus.steps().saturating_add(corpus.states)
    }

    /// Works on `steps`, and returns how many of them make up the language.
    pub fn step(
        &mut self,
        corpus: &Corpus<'_>,
        (steps, memory): (&mut [Step], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<usize, Error>> {
        let (letters, needed) = (corpus.letters, corpus.steps());
        ensure(letters >= 2, Error::Classes)?;
        ensure(letters <= limits::CLASSES && corpus.order > 0, Error::Limit)?;
        ensure((1..=Language::MAX_STATES).contains(&corpus.states), Error::Limit)?;
        let steps = steps.get_mut(..needed).ok_or(Error::Buffer { needed })?;
        let mut arena = Arena::new(memory, Self::words(corpus))?;
        let (counts, shorter) = (arena.take(needed), arena.take(corpus.states));
        let mut tables = Tables { letters, steps, counts, shorter };
        if self.longest.end == 0 {
            tables.steps[..letters].fill(Step::EMPTY);
            tables.counts[..letters].fill(0.0);
            (tables.shorter[0], self.longest) = (0, 0..1);
        }
        while !self.is_done {
            for piece in corpus.text.get(self.place..).unwrap_or_default().chunks(PIECE) {
                ready!(budget.spend(4 * piece.len()));
                self.state = tables.count(self.state, piece);
                self.place += piece.len();
            }
            ready!(budget.spend(8 * self.longest.end * letters));
            (self.passes, self.place, self.state) = (self.passes + 1, 0, 0);
            self.is_done = self.passes == corpus.order;
            if self.is_done {
                tables.smooth(self.longest.end);
            } else {
                self.longest = tables.lengthen(self.longest.clone());
            }
        }
        Poll::Ready(Ok(self.longest.end * letters))
    }
}

impl Tables<'_> {
    fn row(&self, state: usize) -> Range<usize> {
        state * self.letters..(state + 1) * self.letters
    }

    fn count(&mut self, state: usize, text: &[u8]) -> usize {
        text.iter().map(|&letter| usize::from(letter)).fold(state, |state, letter| {
            if letter >= self.letters {
                return 0;
            }
            let at = state * self.letters + letter;
            self.counts[at] += 1.0;
            self.steps[at].next()
        })
    }

    /// Gives a state to each frequent step from the `longest` contexts, and clears the counts.
    fn lengthen(&mut self, longest: Range<usize>) -> Range<usize> {
        let entries = longest.start * self.letters..longest.end * self.letters;
        let frequent = |least| self.counts[entries.clone()].iter().filter(|&&n| n >= least).count();
        let mut least = RAREST_CONTEXT;
        while longest.end + frequent(least) > self.shorter.len() {
            least *= 1.5;
        }
        let mut states = longest.end;
        for at in entries.filter(|&at| self.counts[at] >= least) {
            self.shorter[states] = self.steps[at].next() as u32;
            self.steps[at] = Step::free(states);
            states += 1;
        }
        // Until they are lengthened in turn, the new contexts lead where their shorter ones do.
        for state in longest.end..states {
            let shorter = self.row(self.shorter[state] as usize);
            self.steps.copy_within(shorter, state * self.letters);
        }
        self.counts[..states * self.letters].fill(0.0);
        longest.end..states
    }

    /// `p(c | context) = (n(c) − d(c) + p(c | shorter) Σ d) / Σ n`, with `d` from [`DISCOUNTS`].
    ///
    /// A longer context adds one to the count of its shorter one for each letter that it has seen.
    fn smooth(&mut self, states: usize) {
        let letters = self.letters;
        for state in (1..states).rev() {
            let shorter = self.row(self.shorter[state] as usize);
            let (earlier, row) = self.counts.split_at_mut(state * letters);
            for (total, &count) in earlier[shorter].iter_mut().zip(&*row) {
                *total += count.min(1.0);
            }
        }
        let [one, two, more] = DISCOUNTS;
        let discount = |count: f32| (one * count).min(if count > 2.0 { more } else { two });
        let uniform = [1.0 / letters as f32; limits::CLASSES];
        for state in 0..states {
            let (own, shorter) = (self.row(state), self.row(self.shorter[state] as usize));
            let (earlier, rest) = self.counts.split_at_mut(own.start);
            let (row, shorter) = (&mut rest[..letters], earlier.get(shorter).unwrap_or(&uniform));
            // A trace of the shorter context keeps a row with no counts from being 0 / 0.
            let (total, spared) = row
                .iter()
                .fold((1e-3, 1e-3), |(total, spared), &n| (total + n, spared + discount(n)));
            for ((count, shorter), step) in row.iter_mut().zip(shorter).zip(&mut self.steps[own]) {
                *count = (*count - discount(*count) + spared * shorter) / total;
                *step = Step::new(step.next(), *count);
            }
        }
    }
}
