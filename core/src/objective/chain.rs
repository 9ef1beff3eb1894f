//! The prior fit (2), exact for a Markov chain of any order.

use core::ops::Range;

use crate::arena::Arena;
use crate::decode::recursion::{self, Observation, SUM};
use crate::error::ensure;
use crate::kernel::block::{self, BLOCK, Matrix, Row};
use crate::kernel::{Lanes, Single};
use crate::prior::{Automaton, Node};
use crate::{Error, Sequences, math};

/// The prior as objective (2) reads it: a table of `ln p(yₜ | yₜ₋₁, …, yₜ₋ₙ)`.
///
/// The table has a row of `classes` entries for each history. A history is `n` digits in base
/// `classes + 1`, the most recent label being the most significant; the digit `classes` stands for
/// "before the sequence began".
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Chain<'a> {
    classes: usize,
    order: usize,
    table: &'a [f32],
}

impl<'a> Chain<'a> {
    /// The highest order.
    pub const MAX_ORDER: usize = 8;
    /// The least probability that [`Self::of`] gives, so that the objective stays finite.
    const FLOOR: f32 = 1e-6;

    /// The length of the table, if it can be counted.
    pub fn table_len(classes: usize, order: usize) -> Option<usize> {
        (classes + 1).checked_pow(order.try_into().ok()?)?.checked_mul(classes)
    }

    /// A chain over a table of finite log-probabilities.
    pub fn new(classes: usize, order: usize, table: &'a [f32]) -> Result<Self, Error> {
        ensure(classes >= 2, Error::Classes)?;
        ensure((1..=Self::MAX_ORDER).contains(&order), Error::Limit)?;
        ensure(Self::table_len(classes, order) == Some(table.len()), Error::Shape)?;
        ensure(table.iter().all(|entry| entry.is_finite()), Error::Probability)?;
        Ok(Self { classes, order, table })
    }

    /// The words of scratch that [`Self::of`] needs.
    pub fn scratch(prior: Automaton<'_>) -> usize {
        2 * recursion::row_len(prior) + prior.classes()
    }

    /// The chain that predicts a label as `prior` does from `order` earlier ones, written into
    /// `table`. A prior built from a transition matrix gives that matrix back.
    ///
    /// Each row is the causal filter's forecast after it has seen that history for certain.
    pub fn of(
        prior: Automaton<'_>,
        order: usize,
        table: &'a mut [f32],
        scratch: &mut [f32],
    ) -> Result<Self, Error> {
        let (classes, base) = (prior.classes(), prior.classes() + 1);
        ensure((1..=Self::MAX_ORDER).contains(&order), Error::Limit)?;
        let needed = Self::table_len(classes, order).ok_or(Error::Limit)?;
        let table = table.get_mut(..needed).ok_or(Error::Buffer { needed })?;
        let (mut arena, states) =
            (Arena::new(scratch, Self::scratch(prior))?, recursion::row_len(prior));
        let (mut row, mut next) = (arena.take(states), arena.take(states));
        let seen: &mut [f32] = arena.take(classes);
        for (history, forecast) in table.chunks_exact_mut(classes).enumerate() {
            let oldest_first = (0..order as u32).map(|digit| history / base.pow(digit) % base);
            let opening = if history % base == classes { Node::start } else { Node::share };
            let labels = oldest_first.filter(|&label| label < classes).map(Some).chain([None]);
            for (frame, label) in labels.enumerate() {
                for (class, seen) in seen.iter_mut().enumerate() {
                    *seen = f32::from(label.is_none_or(|label| label == class));
                }
                if frame == 0 {
                    recursion::begin::<_, SUM>(Single, prior, opening, seen, next);
                } else {
                    let seen = Observation { classes: seen, change: 1.0 };
                    recursion::forward::<_, SUM>(Single, prior, seen, row, next);
                }
                core::mem::swap(&mut row, &mut next);
            }
            recursion::occupancy(prior, row, forecast);
            forecast.iter_mut().for_each(|p| *p = math::ln(p.max(Self::FLOOR)));
        }
        Self::new(classes, order, table)
    }

    /// The number of classes.
    pub fn classes(self) -> usize {
        self.classes
    }

    /// How many earlier labels a label depends on.
    pub fn order(self) -> usize {
        self.order
    }

    /// The log-probabilities, history by history.
    pub fn table(self) -> &'a [f32] {
        self.table
    }

    fn histories(self) -> usize {
        self.table.len() / self.classes
    }

    /// The rows of scratch that [`ChainScratch`] takes.
    pub(super) fn rows(self) -> usize {
        (self.order + 1) * (self.classes + 1) + 2 * self.histories()
    }
}

/// Working rows for the prior fit of one block.
pub(super) struct ChainScratch<'a> {
    chain: Chain<'a>,
    /// For each step back, the distribution of that history digit.
    past: &'a mut [Row],
    /// The probability of each history, and the derivative with respect to it.
    history: &'a mut [Row],
    slope: &'a mut [Row],
    /// The derivative with respect to one digit's distribution.
    digit_slope: &'a mut [Row],
}

impl<'a> ChainScratch<'a> {
    pub fn new(chain: Chain<'a>, arena: &mut Arena<'a>) -> Self {
        Self {
            chain,
            past: arena.take(chain.order * (chain.classes + 1)),
            history: arena.take(chain.histories()),
            slope: arena.take(chain.histories()),
            digit_slope: arena.take(chain.classes + 1),
        }
    }

    /// Returns the terms of (2) for the frames `terms` of a block that starts at frame `first`, and
    /// writes their derivatives with respect to `q`, which reach `order` frames further back.
    ///
    /// The labels of different frames are independent under `q`, so a history's probability is the
    /// product of its digits' probabilities.
    #[inline(always)]
    pub fn differentiate<L: Lanes>(
        &mut self,
        lanes: L,
        sequences: Sequences<'_>,
        (first, terms): (usize, Range<usize>),
        q: &[Row],
        dq: &mut [Row],
    ) -> f32 {
        let age = ages(sequences, first, self.chain.order);
        self.shift(q, &age);
        let counted = block::mask(terms);
        self.expand(&counted);
        let table = Matrix::new(self.chain.table, self.chain.classes);
        block::multiply(lanes, (table, &[]), self.history, dq);
        let value = block::total(&block::dot(q, dq));
        block::multiply(lanes, (table.transposed(), &[]), q, self.slope);
        self.contract(&counted, &age, dq);
        value
    }

    /// All rows are shifted as one. What a row's first frames get from the row before is harmless:
    /// they have no term in this block, or nothing that far back in their sequence.
    #[inline(always)]
    fn shift(&mut self, q: &[Row], age: &Row) {
        for (back, past) in (1..).zip(self.past.chunks_exact_mut(q.len() + 1)) {
            let Some((before_start, labels)) = past.split_last_mut() else { return };
            let (first, later) = labels.as_flattened_mut().split_at_mut(back);
            first.fill(0.0);
            later.copy_from_slice(&q.as_flattened()[..later.len()]);
            for t in 0..BLOCK {
                before_start[t] = if age[t] < back as f32 { 1.0 } else { 0.0 };
            }
            for row in labels {
                for t in 0..BLOCK {
                    row[t] *= 1.0 - before_start[t];
                }
            }
        }
    }

    /// Multiplies the digits' distributions out, into `history`.
    #[inline(always)]
    fn expand(&mut self, counted: &Row) {
        let base = self.chain.classes + 1;
        self.history[0] = *counted;
        let mut filled = 1;
        for past in self.past.chunks_exact(base) {
            for prefix in (0..filled).rev() {
                let weight = self.history[prefix];
                for (row, digit) in self.history[prefix * base..].iter_mut().zip(past) {
                    for t in 0..BLOCK {
                        row[t] = weight[t] * digit[t];
                    }
                }
            }
            filled *= base;
        }
    }

    /// The reverse of [`Self::expand`] and [`Self::shift`], one digit at a time, oldest first.
    #[inline(always)]
    fn contract(&mut self, counted: &Row, age: &Row, dq: &mut [Row]) {
        let base = self.chain.classes + 1;
        let mut filled = self.history.len();
        for (index, past) in self.past.chunks_exact(base).enumerate().rev() {
            let back = index + 1;
            filled /= base;
            self.digit_slope.fill([0.0; BLOCK]);
            for prefix in 0..filled {
                let longer = prefix * base..(prefix + 1) * base;
                let mut weight = *counted;
                if back > 1 {
                    // A digit's probabilities sum to one, so summing it out gives the prefix's back.
                    weight = [0.0; BLOCK];
                    for row in &self.history[longer.clone()] {
                        for t in 0..BLOCK {
                            weight[t] += row[t];
                        }
                    }
                    self.history[prefix] = weight;
                }
                for t in 0..BLOCK {
                    weight[t] *= f32::from(age[t] >= back as f32);
                }
                for (sum, slope) in self.digit_slope.iter_mut().zip(&self.slope[longer.clone()]) {
                    for t in 0..BLOCK {
                        sum[t] += weight[t] * slope[t];
                    }
                }
                if back > 1 {
                    self.slope[prefix] = block::dot(&self.slope[longer], past);
                }
            }
            let earlier = self.digit_slope.as_flattened()[back..].as_chunks::<BLOCK>().0;
            for (dq, slope) in dq.iter_mut().zip(earlier) {
                for t in 0..BLOCK {
                    dq[t] += slope[t];
                }
            }
        }
    }
}

/// How many frames of its own sequence precede each frame of the block, counted up to `order`.
#[inline(always)]
fn ages(sequences: Sequences<'_>, first: usize, order: usize) -> Row {
    let mut ages = [order as f32; BLOCK];
    let ranges = (sequences.index_of(first)..).map_while(|index| sequences.get(index));
    for range in ranges.take_while(|range| range.start < first + BLOCK) {
        for (age, frame) in range.take(order).enumerate() {
            if let Some(slot) = frame.checked_sub(first).and_then(|t| ages.get_mut(t)) {
                *slot = age as f32;
            }
        }
    }
    ages
}
