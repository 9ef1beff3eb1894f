//! The decoders that answer while frames arrive. Each is a plain cursor over the caller's memory,
//! which must be the same memory at every call.

use super::condition;
use super::recursion::{self, Backward, Observation, SUM};
use super::sweep::Table;
use crate::Error;
use crate::arena::Arena;
use crate::error::ensure;
use crate::kernel::Single;
use crate::prior::{Automaton, Node};

/// The causal filter: the probability of each class given the frames so far.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Filter {
    /// Which of two rows holds the latest frame.
    latest: Option<bool>,
}

impl Filter {
    /// A filter at the start of a sequence.
    pub const fn new() -> Self {
        Self { latest: None }
    }

    /// The words of memory that it needs.
    pub fn words(prior: Automaton<'_>) -> usize {
        2 * recursion::row_len(prior) + prior.classes()
    }

    /// Takes one frame's evidence, and returns the probability of each class for that frame.
    pub fn push<'m>(
        &mut self,
        prior: Automaton<'_>,
        evidence: &[f32],
        memory: &'m mut [f32],
    ) -> Result<&'m [f32], Error> {
        ensure(evidence.len() == prior.classes(), Error::Shape)?;
        let mut arena = Arena::new(memory, Self::words(prior))?;
        let (rows, classes) =
            (arena.take(2 * recursion::row_len(prior)), arena.take(prior.classes()));
        condition(Single, evidence, classes);
        let row = self.advance(prior, classes, rows);
        recursion::occupancy(prior, row, classes);
        Ok(classes)
    }

    /// One step of the forward recursion, on evidence that is already conditioned.
    fn advance<'r>(
        &mut self,
        prior: Automaton<'_>,
        classes: &[f32],
        rows: &'r mut [f32],
    ) -> &'r [f32] {
        let (first, second) = rows.split_at_mut(rows.len() / 2);
        let (previous, next) =
            if self.latest == Some(false) { (first, second) } else { (second, first) };
        match self.latest {
            None => recursion::begin::<_, SUM>(Single, prior, Node::start, classes, next),
            Some(_) => {
                let seen = Observation { classes, change: 1.0 };
                recursion::forward::<_, SUM>(Single, prior, seen, previous, next);
            }
        }
        self.latest = Some(self.latest == Some(false));
        next
    }
}

/// The fixed-lag smoother: the probability of each class given the past and `lag` later frames.
///
/// A frame costs `lag + 2` steps of a recursion.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct FixedLag {
    lag: usize,
    /// Runs `lag` frames behind the input.
    filter: Filter,
    /// The slot of the oldest waiting frame in the ring of evidence, and how many wait.
    oldest: usize,
    waiting: usize,
}

impl FixedLag {
    /// A smoother at the start of a sequence.
    pub const fn new(lag: usize) -> Self {
        Self { lag, filter: Filter::new(), oldest: 0, waiting: 0 }
    }

    /// The words of memory that it needs.
    pub fn words(prior: Automaton<'_>, lag: usize) -> usize {
        let fixed = Filter::words(prior) + Backward::<Single>::cells(prior);
        lag.saturating_add(1).saturating_mul(prior.classes()).saturating_add(fixed)
    }

    /// The frames that were pushed and are not yet answered.
    pub const fn waiting(&self) -> usize {
        self.waiting
    }

    /// Takes one frame's evidence, and returns the probabilities of the frame `lag` before it.
    pub fn push<'m>(
        &mut self,
        prior: Automaton<'_>,
        evidence: &[f32],
        memory: &'m mut [f32],
    ) -> Result<Option<&'m [f32]>, Error> {
        ensure(evidence.len() == prior.classes(), Error::Shape)?;
        let (mut ring, arena) = self.open(prior, memory)?;
        condition(Single, evidence, ring.row(self.slot(self.waiting)));
        self.waiting += 1;
        Ok((self.waiting > self.lag).then(|| self.release(prior, ring, arena)))
    }

    /// At the end of a sequence, returns the probabilities of the next frame that still waits.
    /// Once none does, it returns `None`, and the smoother is ready for another sequence.
    pub fn drain<'m>(
        &mut self,
        prior: Automaton<'_>,
        memory: &'m mut [f32],
    ) -> Result<Option<&'m [f32]>, Error> {
        let (ring, arena) = self.open(prior, memory)?;
        if self.waiting == 0 {
            *self = Self::new(self.lag);
            return Ok(None);
        }
        Ok(Some(self.release(prior, ring, arena)))
    }

    fn open<'m>(
        &self,
        prior: Automaton<'_>,
        memory: &'m mut [f32],
    ) -> Result<(Table<'m, f32>, Arena<'m>), Error> {
        let mut arena = Arena::new(memory, Self::words(prior, self.lag))?;
        Ok((Table::new(arena.take((self.lag + 1) * prior.classes()), prior.classes()), arena))
    }

    fn slot(&self, age: usize) -> usize {
        let slot = self.oldest + age;
        if slot > self.lag { slot - self.lag - 1 } else { slot }
    }

    fn release<'m>(
        &mut self,
        prior: Automaton<'_>,
        mut ring: Table<'_, f32>,
        mut arena: Arena<'m>,
    ) -> &'m [f32] {
        let (rows, posterior) =
            (arena.take(2 * recursion::row_len(prior)), arena.take(prior.classes()));
        let mut backward = Backward::new(prior, arena.take(Backward::<Single>::cells(prior)));
        let alpha = self.filter.advance(prior, ring.row(self.oldest), rows);
        backward.begin(Single, prior, false);
        // Only the last step pairs `alpha` with its own frame, and its posterior is the one kept.
        for age in (0..self.waiting).rev() {
            let seen = Observation { classes: ring.row(self.slot(age)), change: 1.0 };
            backward.step(Single, prior, seen, alpha, posterior);
        }
        (self.oldest, self.waiting) = (self.slot(1), self.waiting - 1);
        posterior
    }
}
