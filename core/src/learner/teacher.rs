//! The search's model of the stream, kept up to date: each class's symbols, and the jumps at a change.
//!
//! It labels frames for the predictor to learn from, as the search's winner does on the host. A
//! predictor that learned from its own labels would slowly move the boundaries between classes.

use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};

use super::Shape;
use crate::arena::{Arena, words};
use crate::{Token, math};

/// A class's column of the table holds about this many of its latest frames.
const MEMORY: f32 = 1024.0;
/// What is left of old counts each time that they fade.
const FADE: f32 = 0.875;
/// Frames of each symbol granted to each class.
const SMOOTHING: f32 = 0.1;
/// The power that a jump's evidence is raised to. It is above the host's, because on a few thousand
/// frames a table of symbols fits almost any boundaries, and the few levels of jumps do not.
pub(super) const JUMP_WEIGHT: f32 = 1.0;
/// Frames granted to each jump level, with the usual share of changes.
const JUMP_SMOOTHING: f32 = 10.0;

/// The frames at one jump level.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Level {
    frames: f32,
    changes: f32,
}

/// Counts of symbols and jumps under some labelling.
pub(super) struct Tables<'a> {
    /// `symbols[symbol][class]`, in frames.
    pub symbols: &'a mut [f32],
    /// The sum of each class's column.
    pub classes: &'a mut [f32],
    /// The counts of each level; in place of level 0, which says nothing, their sum.
    levels: &'a mut [Level; Token::JUMP_LEVELS],
}

impl<'a> Tables<'a> {
    pub const fn words(shape: Shape) -> usize {
        shape.table() + shape.classes + words::<Level>(Token::JUMP_LEVELS)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self {
            symbols: arena.part(shape.table()),
            classes: arena.part(shape.classes),
            levels: arena.one()?,
        })
    }

    #[inline(never)]
    pub fn clear(&mut self) {
        self.symbols.fill(0.0);
        self.classes.fill(0.0);
        *self.levels = Zeroable::zeroed();
    }

    pub fn is_empty(&self) -> bool {
        self.classes.iter().all(|&frames| frames == 0.0)
    }

    /// Takes another's counts, but keeps its own for classes that the other has not seen.
    pub fn take_over(&mut self, other: &Tables<'_>) {
        let classes = self.classes.len();
        let own = math::rows_mut(self.symbols, classes).chain([&mut *self.classes]);
        for (own, new) in own.zip(math::rows(other.symbols, classes).chain([&*other.classes])) {
            for ((own, new), _) in
                own.iter_mut().zip(new).zip(&*other.classes).filter(|(_, all)| **all > 0.0)
            {
                *own = *new;
            }
        }
        math::copy::<f32>(cast_slice(other.levels), cast_slice_mut(self.levels));
    }

    /// Counts part of a frame for a class.
    pub fn count(&mut self, token: Token, class: usize, part: f32) {
        let Some(symbol) = token.symbol(usize::MAX) else { return };
        let entry = math::row_mut(self.symbols, self.classes.len(), symbol).get_mut(class);
        entry.into_iter().chain(self.classes.get_mut(class)).for_each(|count| *count += part);
    }

    /// Counts the jump into a frame, where the label changed with this probability.
    pub fn count_jump(&mut self, token: Token, change: f32) {
        for at in [0, token.jump()].into_iter().filter(|_| token.jump() > 0) {
            let Some(level) = self.levels.get_mut(at) else { continue };
            *level = Level { frames: level.frames + 1.0, changes: level.changes + change };
        }
    }

    /// Lets old counts fade: a class's only as its own frames arrive, and jumps as changes do.
    pub fn fade(&mut self) {
        let count = self.classes.len();
        for (class, frames) in
            self.classes.iter_mut().enumerate().filter(|(_, frames)| **frames > MEMORY)
        {
            *frames *= FADE;
            let column = math::rows_mut(self.symbols, count).filter_map(|row| row.get_mut(class));
            column.for_each(|entry| *entry = math::max(*entry * FADE, 1e-20));
        }
        if self.levels[0].changes > MEMORY || self.levels[0].frames > 1e6 {
            let counts =
                self.levels.iter_mut().flat_map(|level| [&mut level.frames, &mut level.changes]);
            counts.for_each(|count| *count = math::max(*count * FADE, 1e-20));
        }
    }

    /// Writes `p(symbol | class)` for each class, unless the token is missing.
    pub fn likelihoods(&self, token: Token, likelihoods: &mut [f32]) {
        let Some(symbol) = token.symbol(usize::MAX) else { return };
        let granted = SMOOTHING * self.symbols.len() as f32 / self.classes.len() as f32;
        let counts = math::row(self.symbols, self.classes.len(), symbol).iter().zip(&*self.classes);
        for (likelihood, (count, frames)) in likelihoods.iter_mut().zip(counts) {
            *likelihood = (count + SMOOTHING) / (frames + granted);
        }
    }

    /// `(p(level | change) / p(level | no change)) ^ weight`.
    pub fn odds(&self, token: Token) -> f32 {
        let (all, Some(level)) = (self.levels[0], self.levels.get(token.jump())) else {
            return 1.0;
        };
        let usual = (all.changes + 0.5) / (all.frames + 1.0);
        let here = (level.changes + JUMP_SMOOTHING * usual) / (level.frames + JUMP_SMOOTHING);
        let odds = here / usual * (1.0 - usual) / math::max(1.0 - here, 1e-3);
        if token.jump() > 0 { math::pow(odds, JUMP_WEIGHT) } else { 1.0 }
    }

    /// How alike two tables label the frames of this one, from 0 to 1: the mean over its classes of
    /// `Σₛ min(a[s][c], b[s][c] · a[s] / b[s]) / a[c]`, where one index stands for a sum over the other.
    pub fn overlap(&self, other: &Tables<'_>) -> f32 {
        let (classes, mut sum) = (self.classes.len(), 0.0);
        for (a, b) in math::rows(self.symbols, classes).zip(math::rows(other.symbols, classes)) {
            let scale = a.iter().sum::<f32>() / math::max(b.iter().sum(), 1e-9);
            let shared = a.iter().zip(b).zip(&*self.classes);
            sum += shared
                .map(|((&a, b), &all)| math::min(a, b * scale) / math::max(all, 1.0))
                .sum::<f32>();
        }
        sum / self.classes.iter().filter(|&&frames| frames > 0.0).count().max(1) as f32
    }
}
