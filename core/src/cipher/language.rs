//! The prior over letters, as a deterministic automaton: one table look-up scores a letter.

use bytemuck::{Pod, Zeroable};

use crate::error::ensure;
use crate::prior::Automaton;
use crate::{Error, limits, math};

/// Costs are whole numbers of this many to the nat, so sums kept up move by move never drift.
pub(super) const PER_NAT: f32 = 256.0;

/// What reading one letter in one state costs, and the state that it leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct Step(u32);

impl Step {
    /// A free step to the first state, and a value to fill a buffer with.
    pub const EMPTY: Self = Self(0);
    /// Twelve bits hold costs up to 16 nats: no letter is less likely than about 1e-7.
    const COST_BITS: u32 = 12;
    const DEAREST: u32 = (1 << Self::COST_BITS) - 1;

    pub(super) fn new(next: usize, probability: f32) -> Self {
        let cost = (0.5 - PER_NAT * math::ln(probability)) as u32;
        Self(Self::free(next).0 | cost.min(Self::DEAREST))
    }

    pub(super) fn free(next: usize) -> Self {
        Self((next as u32) << Self::COST_BITS)
    }

    #[inline(always)]
    pub(super) fn next(self) -> usize {
        (self.0 >> Self::COST_BITS) as usize
    }

    #[inline(always)]
    pub(super) fn cost(self) -> i64 {
        i64::from(self.0 & Self::DEAREST)
    }
}

/// A prior over sequences of letters: a row of [`Step`]s for each state. Text begins in state 0.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Language<'a> {
    letters: usize,
    steps: &'a [Step],
}

impl<'a> Language<'a> {
    /// The most states.
    pub const MAX_STATES: usize = 1 << (u32::BITS - Step::COST_BITS);

    /// A language over steps that [`Counting`](super::Counting) or [`Self::of`] wrote.
    pub fn new(letters: usize, steps: &'a [Step]) -> Result<Self, Error> {
        ensure(letters >= 2, Error::Classes)?;
        ensure(letters <= limits::CLASSES, Error::Limit)?;
        ensure(!steps.is_empty() && steps.len().is_multiple_of(letters), Error::Shape)?;
        Ok(Self { letters, steps })
    }

    /// The steps that [`Self::of`] needs.
    pub fn steps_of(prior: Automaton<'_>) -> usize {
        (prior.nodes().len() + 1) * prior.classes()
    }

    /// The language of a prior over labels, written into `steps`.
    ///
    /// It keeps the prior's contexts and the means of its durations, which become geometric.
    pub fn of(prior: Automaton<'_>, steps: &'a mut [Step]) -> Result<Self, Error> {
        /// The probability of a move that the prior lacks. Real input has a few of those.
        const UNLINKED: f32 = 1e-4;
        let (letters, nodes, needed) = (prior.classes(), prior.nodes(), Self::steps_of(prior));
        let steps = steps.get_mut(..needed).ok_or(Error::Buffer { needed })?;
        let (opening, rows) = steps.split_at_mut(letters);
        for (letter, step) in opening.iter_mut().enumerate() {
            let node = nodes.iter().position(|node| node.label() == letter).unwrap_or(0);
            *step = Step::new(node + 1, prior.share(letter));
        }
        for ((index, node), row) in nodes.iter().enumerate().zip(rows.chunks_exact_mut(letters)) {
            for (step, opening) in row.iter_mut().zip(&*opening) {
                *step = Step::new(opening.next(), UNLINKED);
            }
            row[node.label()] = Step::new(index + 1, UNLINKED.max(1.0 - 1.0 / node.dwell().mean()));
        }
        for link in prior.links() {
            let dwell = nodes[link.from()].dwell();
            let probability = link.chance() / dwell.exit / dwell.mean();
            rows[link.from() * letters + nodes[link.to()].label()] =
                Step::new(link.to() + 1, probability.max(UNLINKED));
        }
        Self::new(letters, steps)
    }

    /// The size of the alphabet.
    pub fn letters(self) -> usize {
        self.letters
    }

    /// `ln p(text)`. A value that is no letter costs nothing, and the text begins again after it.
    pub fn log_probability(self, text: &[u8]) -> f64 {
        let costs = text.iter().scan(Step::EMPTY, |step, &letter| {
            *step = self.step(*step, letter);
            Some(step.cost())
        });
        -(costs.sum::<i64>() as f64) / f64::from(PER_NAT)
    }

    /// The step that reads `letter` after the step `before`.
    #[inline(always)]
    pub(super) fn step(self, before: Step, letter: u8) -> Step {
        let letter = usize::from(letter);
        let step = self.steps.get(before.next() * self.letters + letter);
        step.filter(|_| letter < self.letters).copied().unwrap_or(Step::EMPTY)
    }
}
