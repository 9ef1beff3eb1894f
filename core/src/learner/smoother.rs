//! A fixed-lag smoother that also weighs jumps. The labels and the teacher each have one.

use super::Shape;
use crate::arena::Arena;
use crate::decode::recursion::{self, Backward, Observation, SUM};
use crate::kernel::Single;
use crate::math;
use crate::prior::{Automaton, Node};

/// Which slots of a ring hold the frames that wait for their labels.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Queue {
    pub oldest: usize,
    pub waiting: usize,
    /// Frames that have left it in this sequence, wrapping to an even number above zero.
    pub released: u32,
}

impl Queue {
    /// The slot of the frame that came `age` after the oldest.
    pub fn slot(self, age: usize, slots: usize) -> usize {
        if self.oldest + age < slots { self.oldest + age } else { self.oldest + age - slots }
    }

    pub fn release(&mut self, slots: usize) {
        (self.oldest, self.waiting) = (self.slot(1, slots), self.waiting - 1);
        self.released = self.released.checked_add(1).unwrap_or(2);
    }
}

pub(super) struct Smoother<'a> {
    /// For each slot, the odds of a change and then the evidence for each class.
    ring: &'a mut [f32],
    /// Two forward rows, and the cells of the backward recursion.
    rows: &'a mut [f32],
    pub posterior: &'a mut [f32],
}

impl<'a> Smoother<'a> {
    const fn row_words(shape: Shape) -> usize {
        3 * (shape.states + 1) + 2 * shape.classes
    }

    pub const fn words(shape: Shape) -> usize {
        (shape.lag + 1) * (shape.classes + 1) + Self::row_words(shape) + shape.classes
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Self {
        Self {
            ring: arena.part((shape.lag + 1) * (shape.classes + 1)),
            rows: arena.part(Self::row_words(shape)),
            posterior: arena.part(shape.classes),
        }
    }

    /// Puts a frame's odds of a change in its slot, and returns its evidence, which says nothing yet.
    pub fn observe(&mut self, slot: usize, odds: f32) -> &mut [f32] {
        let row = math::row_mut(self.ring, self.posterior.len() + 1, slot);
        let Some((change, evidence)) = row.split_first_mut() else { return &mut [] };
        *change = odds;
        evidence.fill(1.0);
        evidence
    }

    /// Writes the posterior of the oldest frame given all that wait, and returns the probability
    /// that the label changes after it. Unless that `is_wanted`, it only moves on by the frame.
    pub fn settle(
        &mut self,
        prior: Automaton<'_>,
        (queue, slots): (Queue, usize),
        is_wanted: bool,
    ) -> Option<f32> {
        let (row_len, width) = (recursion::row_len(prior), self.posterior.len() + 1);
        let seen = |age| {
            let (&change, classes) =
                math::row(self.ring, width, queue.slot(age, slots)).split_first()?;
            Some(Observation::<Single> { classes, change })
        };
        let (mut previous, rest) = self.rows.split_at_mut_checked(row_len)?;
        let (mut alpha, cells) = rest.split_at_mut_checked(row_len)?;
        if queue.released % 2 == 1 {
            core::mem::swap(&mut previous, &mut alpha);
        }
        let oldest = seen(0)?;
        match queue.released {
            0 => recursion::begin::<_, SUM>(Single, prior, Node::start, oldest.classes, alpha),
            _ => recursion::forward::<_, SUM>(Single, prior, oldest, previous, alpha),
        }
        if !is_wanted {
            return None;
        }
        let mut backward = Backward::new(prior, cells.get_mut(..Backward::<Single>::cells(prior))?);
        backward.begin(Single, prior, false);
        let mut change = None;
        // Only the last step pairs `alpha` with its own frame, and its results are the ones kept.
        for age in (0..queue.waiting).rev() {
            change = Some(backward.step(Single, prior, seen(age)?, alpha, self.posterior).change);
        }
        change
    }
}
