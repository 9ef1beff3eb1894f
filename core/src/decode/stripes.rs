//! Spreads the frames over the lanes, so that even one sequence is decoded sixteen frames at a time.
//!
//! Each lane takes one *stripe* of consecutive frames. A stripe's recursions start from its
//! neighbours' last rows, the *seams*, which are not known at first. But a chain forgets: a short run
//! up to a seam, from any start, nearly always finds it. Each pass then checks the seams that it used
//! against those that it computed, and is repeated until they agree, so the result does not rest on
//! the guess. Every pass makes one more stripe exact, so the worst case costs what one lane would.

use core::ops::Range;

use bytemuck::Zeroable;

use super::recursion::{self, BEST, Backward, Observation};
use super::sweep::{Action, Sweep, Table};
use super::{STRAY, condition};
use crate::arena::Arena;
use crate::kernel::{Lanes, Single, transpose};
use crate::prior::{Automaton, Node};
use crate::{Frames, Sequences, math};

/// The run up to a seam: this many frames, and this many mean runs.
const RUN_UP_FRAMES: usize = 24;
const RUN_UP_RUNS: f32 = 8.0;
/// Seams agree if every entry does to this fraction, which is a little above rounding.
const AGREEMENT: f32 = 1e-5;

/// One frame of each stripe: `first`, `first + stride`, and so on.
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    first: usize,
    stride: usize,
    /// The stripes that reach this far.
    count: usize,
    /// Each frame's posteriors, or the bits of its label on the best path, `pitch` apart.
    results: &'a [f32],
    pitch: usize,
}

impl<'a> Step<'a> {
    /// Each frame, with results that may run on past its own.
    #[inline(always)]
    pub fn frames(self) -> impl Iterator<Item = (usize, &'a [f32])> {
        let results = math::rows(self.results, self.pitch).take(self.count);
        results.enumerate().map(move |(lane, row)| (self.first + lane * self.stride, row))
    }
}

/// A decoding under way.
pub(super) struct Stripes<'a, L: Lanes> {
    lanes: L,
    prior: Automaton<'a>,
    evidence: Frames<'a>,
    boundaries: Boundaries<'a, L>,
    /// The forward row before each stripe, and the one that the last pass ended on.
    before: &'a mut [L::Cell],
    reached: &'a mut [L::Cell],
    /// The backward recursion's memory after each stripe, and as it is now.
    after: &'a mut [L::Cell],
    backward: &'a mut [L::Cell],
    /// Either recursion's state where a sequence starts or ends.
    fresh: &'a mut [L::Cell],
    classes: &'a mut [L::Cell],
    /// Both are padded to whole tiles.
    posterior: &'a mut [L::Cell],
    results: &'a mut [L::Cell],
    rows: &'a mut [L::Cell],
}

/// The cells that [`Stripes`] needs beside its table of forward rows.
pub(super) fn fixed_cells(prior: Automaton<'_>, width: usize) -> usize {
    2 * recursion::row_len(prior)
        + 3 * Backward::<Single>::cells(prior)
        + prior.classes()
        + 2 * prior.classes().next_multiple_of(width)
}

impl<'a, L: Lanes> Stripes<'a, L> {
    #[inline(always)]
    pub fn new(
        lanes: L,
        prior: Automaton<'a>,
        (evidence, sequences): (Frames<'a>, Sequences<'a>),
        rows: usize,
        arena: &mut Arena<'a>,
    ) -> Self {
        let (row, backward) = (recursion::row_len(prior), Backward::<Single>::cells(prior));
        let padded = prior.classes().next_multiple_of(L::WIDTH);
        Self {
            lanes,
            prior,
            evidence,
            boundaries: Boundaries::new(sequences),
            before: arena.take(row),
            reached: arena.take(row),
            after: arena.take(backward),
            backward: arena.take(backward),
            fresh: arena.take(backward),
            classes: arena.take(prior.classes()),
            posterior: arena.take(padded),
            results: arena.take(padded),
            rows: arena.take(rows * row),
        }
    }

    /// Decodes every frame, and returns the log-likelihood unless only the best path is kept.
    #[inline(always)]
    pub fn decode<const KEEP: bool>(&mut self, emit: &mut dyn FnMut(Step<'_>)) -> f64 {
        let length = self.boundaries.length;
        let run_up = RUN_UP_FRAMES.saturating_add((RUN_UP_RUNS * self.prior.mean_run()) as usize);
        let run_up = if L::WIDTH > 1 && run_up < length / 2 { run_up } else { 0 };
        self.before.fill(self.lanes.splat(1.0).into());
        self.after.fill(L::Cell::zeroed());
        self.posterior.fill(L::Cell::zeroed());
        Backward::new(self.prior, self.after).begin(self.lanes, self.prior, false);
        let mut log_likelihood = 0.0;
        // The best path is traced from forward rows, so its seams settle only after theirs have.
        for round in if run_up > 0 { 0 } else { 2 }..2 + 2 * L::WIDTH {
            let (steps, emit): (_, &mut dyn FnMut(Step<'_>)) = match round {
                0 => (length - run_up..length, &mut |_| ()),
                1 => (0..run_up, &mut |_| ()),
                _ => (0..length, emit),
            };
            log_likelihood = self.pass::<KEEP>(steps, emit);
            let forward = round != 1 && hand_over::<L>(self.reached, self.before, (0, 1));
            let backward = round != 0 && hand_over::<L>(self.backward, self.after, (1, 0));
            if forward && backward {
                break;
            }
        }
        log_likelihood
    }

    /// Both recursions over these steps of every stripe, from the seams.
    #[inline(always)]
    fn pass<const KEEP: bool>(
        &mut self,
        steps: Range<usize>,
        emit: &mut dyn FnMut(Step<'_>),
    ) -> f64 {
        let (lanes, prior, stride) = (self.lanes, self.prior, self.boundaries.length);
        let (row_len, width) = (recursion::row_len(prior), self.evidence.width());
        let sweep = Sweep::new(steps.len(), self.rows.len() / row_len).unwrap_or_default();
        let (mut rows, mut log_likelihood) = (Table::new(self.rows, row_len), 0.0);
        math::copy(self.after, self.backward);
        for action in sweep {
            let (step, mut scale) = (steps.start + action.frame(), lanes.splat(1.0));
            self.boundaries.look_at(step);
            if KEEP != BEST || !matches!(action, Action::Visit { .. }) {
                let values = self.evidence.values().get(step * width..).unwrap_or_default();
                let raw = self.results.get_mut(..width).unwrap_or_default();
                transpose::gather(lanes, values, stride * width, raw);
                scale = condition(lanes, raw, self.classes);
            }
            let seen = Observation { classes: self.classes, change: lanes.splat(1.0) };
            let (previous, next) = match action {
                Action::Begin => (&*self.before, rows.row(0)),
                Action::Forward { from, to, .. } => rows.pair(from, to),
                Action::Visit { slot, .. } => (&[][..], rows.row(slot)),
            };
            if !previous.is_empty() {
                recursion::forward::<_, KEEP>(lanes, prior, seen, previous, next);
                if let Some(starts) = &self.boundaries.starts {
                    recursion::begin::<_, KEEP>(
                        lanes,
                        prior,
                        Node::start,
                        seen.classes,
                        self.fresh,
                    );
                    blend(lanes, starts, self.fresh, next);
                }
                continue;
            }
            let alpha = &*next;
            if step + 1 == steps.end {
                math::copy(alpha, self.reached);
            }
            if let Some(ends) = &self.boundaries.ends {
                Backward::new(prior, self.fresh).begin(lanes, prior, true);
                blend(lanes, ends, self.fresh, self.backward);
            }
            let (mut backward, count) =
                (Backward::new(prior, self.backward), self.boundaries.stripes_at(step));
            if KEEP == BEST {
                let labels = backward.trace(lanes, prior, alpha).into();
                emit(Step { first: step, stride, count, results: L::values(&labels), pitch: 1 });
                continue;
            }
            let posterior = self.posterior.get_mut(..width).unwrap_or_default();
            let mass = backward.step(lanes, prior, seen, alpha, posterior).mass;
            let mut likelihood = [recursion::total(lanes, alpha).into()];
            if let Some(ends) = &self.boundaries.ends {
                blend(lanes, ends, &[mass.into()], &mut likelihood);
            }
            let nats = (lanes.ln(lanes.load(&likelihood[0])) + lanes.ln(scale)).into();
            log_likelihood += f64::from(L::values(&nats).iter().take(count).sum::<f32>());
            transpose::spread(lanes, self.posterior, self.results);
            let (results, pitch) = (bytemuck::cast_slice(self.results), self.results.len());
            emit(Step { first: step, stride, count, results, pitch });
        }
        log_likelihood
    }
}

/// Takes `fresh` in the lanes that are marked.
#[inline(always)]
fn blend<L: Lanes>(lanes: L, marks: &L::Cell, fresh: &[L::Cell], cells: &mut [L::Cell]) {
    let (marks, zero) = (lanes.load(marks), lanes.splat(0.0));
    for (cell, fresh) in cells.iter_mut().zip(fresh) {
        *cell = lanes.if_greater((marks, zero), lanes.load(fresh), lanes.load(cell)).into();
    }
}

/// Gives each lane its neighbour's row, from lane `from` on to lane `to` on, and says whether it had
/// that row already. Rows are compared over their totals, down to the level of a stray move.
#[inline(always)]
fn hand_over<L: Lanes>(
    rows: &[L::Cell],
    seams: &mut [L::Cell],
    (from, to): (usize, usize),
) -> bool {
    let (Some(&total), Some(&seam_total)) = (rows.last(), seams.last()) else { return true };
    let mut agree = true;
    for (cell, seam) in rows.iter().zip(seams) {
        let new = L::values(cell).iter().zip(L::values(&total)).skip(from);
        let old = L::values_mut(seam).iter_mut().zip(L::values(&seam_total)).skip(to);
        for ((new, total), (old, old_total)) in new.zip(old) {
            agree &= (new / total - *old / old_total).abs() <= AGREEMENT * (new / total + STRAY);
            *old = *new;
        }
    }
    agree
}

/// Which stripes start or end a sequence at a step.
struct Boundaries<'a, L: Lanes> {
    sequences: Sequences<'a>,
    /// The frames in a stripe. The last stripes may have fewer.
    length: usize,
    /// Steps around the latest one at which none does.
    quiet: Range<usize>,
    starts: Option<L::Cell>,
    ends: Option<L::Cell>,
}

impl<'a, L: Lanes> Boundaries<'a, L> {
    #[inline(always)]
    fn new(sequences: Sequences<'a>) -> Self {
        let length = sequences.frames().div_ceil(L::WIDTH);
        Self { sequences, length, quiet: 0..0, starts: None, ends: None }
    }

    /// How many stripes have a frame at this step.
    #[inline(always)]
    fn stripes_at(&self, step: usize) -> usize {
        let frames = self.sequences.frames();
        let all_have = step + (L::WIDTH - 1) * self.length < frames;
        if all_have { L::WIDTH } else { (frames - step).div_ceil(self.length.max(1)) }
    }

    #[inline(always)]
    fn look_at(&mut self, step: usize) {
        (self.starts, self.ends) = (None, None);
        if !self.quiet.contains(&step) {
            self.find(step);
        }
    }

    fn find(&mut self, step: usize) {
        self.quiet = 0..usize::MAX;
        for lane in 0..L::WIDTH {
            let first = lane * self.length;
            let padding = self.sequences.frames()..usize::MAX;
            let Range { start, end } =
                self.sequences.get(self.sequences.index_of(first + step)).unwrap_or(padding);
            self.quiet.start = self.quiet.start.max((start + 1).saturating_sub(first));
            self.quiet.end = self.quiet.end.min(end - 1 - first);
            for (marks, frame) in [(&mut self.starts, start), (&mut self.ends, end - 1)] {
                if first + step == frame {
                    L::values_mut(marks.get_or_insert_with(L::Cell::zeroed))[lane] = 1.0;
                }
            }
        }
    }
}
