//! Visits a sequence's forward rows last to first, without storing all of them.
//!
//! Write frame numbers in base `R`. A frame's row goes to a slot named by its lowest non-zero digit
//! and that digit's place, so the rows of round numbers outlive the others and serve as
//! checkpoints. With `L` places this takes `L (R − 1) + 1` rows for `Rᴸ` frames, computes each row
//! at most `L` times, and gives exactly the rows that a full table would hold.

use crate::math;

/// The next thing to do. Rows are named by slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Write the row of frame 0 to slot 0.
    Begin,
    /// Write the row of `frame` to slot `to`, from the row before it in slot `from`.
    Forward { frame: usize, from: usize, to: usize },
    /// The row of `frame` is in `slot`, and all later frames have been visited.
    Visit { frame: usize, slot: usize },
}

impl Action {
    /// The frame whose evidence it needs.
    #[inline(always)]
    pub fn frame(self) -> usize {
        match self {
            Self::Begin => 0,
            Self::Forward { frame, .. } | Self::Visit { frame, .. } => frame,
        }
    }
}

/// A cursor over one sequence.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sweep {
    /// `R = 2^bits`.
    bits: u32,
    /// Frames not yet visited.
    left: usize,
    /// One past the frame that was computed last.
    computed: usize,
}

impl Sweep {
    fn rows_with(frames: usize, bits: u32) -> usize {
        let places = (usize::BITS - frames.saturating_sub(1).leading_zeros()).div_ceil(bits.max(1));
        frames.min(places as usize * ((1 << bits) - 1) + 1)
    }

    /// The rows that let a sequence this long be swept with at most `passes` forward passes.
    pub fn rows(frames: usize, passes: u32) -> usize {
        let digits = usize::BITS - frames.saturating_sub(1).leading_zeros();
        Self::rows_with(frames, digits.div_ceil(passes.max(1)).clamp(1, Self::MAX_BITS))
    }

    const MAX_BITS: u32 = 24;

    /// The fastest sweep that fits in `rows`, if any does.
    pub fn new(frames: usize, rows: usize) -> Option<Self> {
        let bits =
            (1..=Self::MAX_BITS).rev().find(|&bits| Self::rows_with(frames, bits) <= rows)?;
        Some(Self { bits, left: frames, computed: 0 })
    }

    #[inline(always)]
    fn slot(self, frame: usize) -> usize {
        let highest = (1 << self.bits) - 1;
        let (mut rest, mut first) = (frame, 0);
        while rest != 0 && rest & highest == 0 {
            (rest, first) = (rest >> self.bits, first + highest);
        }
        first + (rest & highest)
    }

    /// The checkpoint that the rows before `frame` are computed from.
    #[inline(always)]
    fn checkpoint(self, frame: usize) -> usize {
        let mut unit = 1;
        while frame != 0 && frame & ((unit << self.bits) - 1) == 0 {
            unit <<= self.bits;
        }
        frame.saturating_sub(unit)
    }
}

impl Iterator for Sweep {
    type Item = Action;

    #[inline(always)]
    fn next(&mut self) -> Option<Action> {
        let wanted = self.left.checked_sub(1)?;
        if self.computed > wanted {
            (self.left, self.computed) = (wanted, self.checkpoint(wanted) + 1);
            return Some(Action::Visit { frame: wanted, slot: self.slot(wanted) });
        }
        let frame = self.computed;
        self.computed += 1;
        Some(match frame.checked_sub(1) {
            None => Action::Begin,
            Some(before) => {
                Action::Forward { frame, from: self.slot(before), to: self.slot(frame) }
            }
        })
    }
}

/// Rows of equal length in one slice.
pub(crate) struct Table<'a, T> {
    cells: &'a mut [T],
    row_len: usize,
}

impl<'a, T> Table<'a, T> {
    #[inline(always)]
    pub fn new(cells: &'a mut [T], row_len: usize) -> Self {
        Self { cells, row_len }
    }

    #[inline(always)]
    pub fn row(&mut self, slot: usize) -> &mut [T] {
        math::row_mut(self.cells, self.row_len, slot)
    }

    /// One row to read and another to write.
    #[inline(always)]
    pub fn pair(&mut self, from: usize, to: usize) -> (&[T], &mut [T]) {
        let (len, cut) = (self.row_len, from.max(to) * self.row_len);
        let Some((low, high)) = self.cells.split_at_mut_checked(cut) else { return (&[], &mut []) };
        let (low, high) = (math::row_mut(low, len, from.min(to)), math::row_mut(high, len, 0));
        if from < to { (low, high) } else { (high, low) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frame_is_visited_in_reverse_with_its_own_row() {
        for frames in 1..300 {
            for passes in [1, 2, 3, 9] {
                let rows = Sweep::rows(frames, passes);
                let (mut slots, mut expected, mut work) = ([usize::MAX; 300], frames, 0);
                let slots = &mut slots[..rows];
                for action in Sweep::new(frames, rows).unwrap() {
                    match action {
                        Action::Begin => slots[0] = 0,
                        Action::Forward { frame, from, to } => {
                            assert_eq!(slots[from], frame - 1);
                            assert_ne!(from, to);
                            (slots[to], work) = (frame, work + 1);
                        }
                        Action::Visit { frame, slot } => {
                            expected -= 1;
                            assert_eq!((frame, slots[slot]), (expected, expected));
                        }
                    }
                }
                assert_eq!(expected, 0);
                assert!(work <= frames * passes as usize);
            }
        }
    }

    #[test]
    fn ten_million_frames_need_only_twenty_five_rows() {
        assert_eq!(Sweep::rows(10_000_000, u32::MAX), 25);
    }
}
