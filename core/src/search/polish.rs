//! Polishing: EM on the automaton, with one candidate in each lane.
//!
//! The evidence of a frame for a class is `(p(symbol | class) / p(symbol)) ^ weight`, so the
//! likelihood is the gain over independent symbols. A change of label is further weighed by how
//! much likelier the frame's jump level is at a change than elsewhere.

use core::task::{Poll, ready};

use bytemuck::Zeroable;

use super::Problem;
use super::candidate::Parameters;
use super::matching::normalise_columns;
use super::pairs::Counts;
use crate::decode::recursion::{self, Backward, Observation, SUM};
use crate::decode::sweep::{Action, Sweep, Table};
use crate::kernel::Lanes;
use crate::prior::Node;
use crate::{Budget, Token, math};

/// Frames of each symbol granted to each class, so that no symbol rules a class out.
const SMOOTHING: f32 = 0.01;
/// Changes granted to each jump level's table, spread as all jumps are.
const JUMP_SMOOTHING: f32 = 10.0;
/// The least evidence for a class, so that one frame cannot decide a run.
const LEAST_EVIDENCE: f32 = 1e-7;
/// A known frame counts as this many frames in its symbol's row.
const KNOWN_WEIGHT: f32 = 5.0;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Polishing {
    round: usize,
    /// Sequences begun in this round. The last of them is the one being swept.
    begun: usize,
    sweep: Sweep,
}

/// The lanes' memory.
pub(super) struct Workspace<'a, L: Lanes> {
    pub parameters: Parameters<'a, L::Cell>,
    /// Each symbol's evidence for each class, and then a missing frame's.
    pub evidence: &'a mut [L::Cell],
    /// The evidence for a change of label at each jump level.
    pub odds: &'a mut [L::Cell; Token::JUMP_LEVELS],
    pub posterior: &'a mut [L::Cell],
    pub backward: Backward<'a, L>,
    pub rows: &'a mut [L::Cell],
    /// After the last round: the log-likelihood gain, and each lane's labels one after another.
    pub gain: &'a mut L::Cell,
    pub labels: &'a mut [u8],
}

impl Polishing {
    #[inline(always)]
    pub fn step<L: Lanes>(
        &mut self,
        lanes: L,
        problem: &Problem<'_>,
        counts: &Counts<'_>,
        work: &mut Workspace<'_, L>,
        budget: &mut Budget,
    ) -> Poll<()> {
        let rows = work.rows.len() / recursion::row_len(problem.prior).max(1);
        while self.round < problem.effort.polishing_rounds {
            if self.begun == 0 {
                ready!(budget.spend(20 * work.evidence.len()));
                self.prepare_symbols(lanes, problem, counts, work);
                prepare_jumps(lanes, counts.jumps, problem, work);
            } else {
                ready!(self.sweep_sequence(lanes, problem, work, budget));
            }
            if let Some(range) = problem.stream.sequences.get(self.begun) {
                let is_read = self.round >= problem.effort.light_rounds
                    || (self.round + self.begun).is_multiple_of(2);
                let frames = if is_read { range.len() } else { 0 };
                self.sweep = Sweep::new(frames, rows).unwrap_or_default();
                self.begun += 1;
            } else {
                (self.round, self.begun) = (self.round + 1, 0);
            }
        }
        Poll::Ready(())
    }

    /// The M-step for symbols: turns the table into evidence, and clears it for new counts.
    #[inline(always)]
    fn prepare_symbols<L: Lanes>(
        &self,
        lanes: L,
        problem: &Problem<'_>,
        counts: &Counts<'_>,
        work: &mut Workspace<'_, L>,
    ) {
        let (prior, Parameters { table, tilt, warmth, .. }) = (problem.prior, &mut work.parameters);
        let frames = counts.symbols.iter().sum::<f32>().max(1.0);
        for (symbol, class) in problem.known_symbols() {
            if let Some(entry) = table.get_mut(symbol * prior.classes() + class) {
                lanes.add_product(entry, lanes.splat(KNOWN_WEIGHT), lanes.splat(1.0));
            }
        }
        for entry in table.iter_mut() {
            *entry = (lanes.load(entry) + lanes.splat(SMOOTHING)).into();
        }
        normalise_columns(lanes, table, work.posterior);
        if problem.hold > 0.0 && self.round > 0 {
            hold_shares(
                problem,
                frames,
                bytemuck::try_cast_slice(work.posterior).unwrap_or_default(),
                bytemuck::try_cast_slice_mut(tilt).unwrap_or_default(),
            );
        }

        // The weight moves geometrically from each lane's warmth over the first two thirds.
        let cooling =
            (1.0 - 1.5 * (self.round + 1) as f32 / problem.effort.polishing_rounds as f32).max(0.0);
        let Some(warmth) = warmth.first() else { return };
        let weight = lanes.splat(problem.weight)
            * lanes.exp(lanes.ln(lanes.load(warmth)) * lanes.splat(cooling));
        work.evidence.fill(lanes.splat(1.0).into());
        let rows =
            math::rows(table, prior.classes()).zip(math::rows_mut(work.evidence, prior.classes()));
        for ((row, evidence), count) in rows.zip(&*counts.symbols) {
            let rarity = lanes.splat(frames / count.max(1.0));
            for ((entry, evidence), tilt) in row.iter().zip(evidence).zip(&**tilt) {
                let tempered = lanes.exp(weight * lanes.ln(lanes.load(entry) * rarity));
                *evidence =
                    lanes.max(tempered * lanes.load(tilt), lanes.splat(LEAST_EVIDENCE)).into();
            }
        }
        table.fill(L::Cell::zeroed());
    }

    /// The E-step over the current sequence.
    #[inline(always)]
    fn sweep_sequence<L: Lanes>(
        &mut self,
        lanes: L,
        problem: &Problem<'_>,
        work: &mut Workspace<'_, L>,
        budget: &mut Budget,
    ) -> Poll<()> {
        let (prior, stream) = (problem.prior, problem.stream);
        let range = stream.sequences.get(self.begun - 1).unwrap_or_default();
        let (tokens, classes) =
            (stream.tokens.get(range.clone()).unwrap_or_default(), prior.classes());
        let is_last_round = self.round + 1 == problem.effort.polishing_rounds;
        let stands_for = if self.round < problem.effort.light_rounds { 2.0 } else { 1.0 };
        let mut rows = Table::new(work.rows, recursion::row_len(prior));
        loop {
            ready!(budget.spend(recursion::cost(prior)));
            let Some(action) = self.sweep.next() else { return Poll::Ready(()) };
            let token = tokens.get(action.frame()).copied().unwrap_or(Token::MISSING);
            let symbol = token.symbol(stream.alphabet).unwrap_or(stream.alphabet);
            let seen = Observation {
                classes: math::row(work.evidence, classes, symbol),
                change: lanes.load(&work.odds[token.jump()]),
            };
            match action {
                Action::Begin => {
                    recursion::begin::<_, SUM>(lanes, prior, Node::start, seen.classes, rows.row(0))
                }
                Action::Forward { from, to, .. } => {
                    let (previous, next) = rows.pair(from, to);
                    recursion::forward::<_, SUM>(lanes, prior, seen, previous, next);
                }
                Action::Visit { frame, slot } => {
                    let (alpha, later) = (rows.row(slot), tokens.get(frame + 1));
                    if later.is_none() {
                        work.backward.begin(lanes, prior, true);
                    }
                    let visit = work.backward.step(lanes, prior, seen, alpha, work.posterior);
                    for (count, posterior) in math::row_mut(work.parameters.table, classes, symbol)
                        .iter_mut()
                        .zip(&*work.posterior)
                    {
                        *count = (lanes.load(count) + lanes.load(posterior)).into();
                    }
                    if let Some(changes) =
                        later.and_then(|later| work.parameters.changes.get_mut(later.jump()))
                    {
                        lanes.add_product(changes, visit.change, lanes.splat(stands_for));
                    }
                    if is_last_round {
                        let likelihood = if later.is_some() {
                            recursion::total(lanes, alpha)
                        } else {
                            visit.mass
                        };
                        *work.gain = (lanes.load(work.gain) + lanes.ln(likelihood)).into();
                        write_labels(
                            lanes,
                            work.posterior,
                            work.labels.get_mut(range.start + frame..).unwrap_or_default(),
                            stream.tokens.len(),
                        );
                    }
                }
            }
        }
    }
}

/// The M-step for jumps: turns the expected changes into odds, and clears them for new counts.
#[inline(always)]
fn prepare_jumps<L: Lanes>(
    lanes: L,
    jumps: &[f32; Token::JUMP_LEVELS],
    problem: &Problem<'_>,
    work: &mut Workspace<'_, L>,
) {
    let changes = &mut *work.parameters.changes;
    let all = jumps.iter().skip(1).sum::<f32>();
    let mut changed = lanes.splat(0.0);
    for change in changes.iter().skip(1) {
        changed = changed + lanes.load(change);
    }
    let (mut gain, smoothing) = (lanes.splat(0.0), lanes.splat(JUMP_SMOOTHING));
    // Jumps and symbols come from the same frames, so jumps are tempered too: the more so where no
    // durations stop the labels from flickering through a noisy stretch.
    let usual = if problem.prior.is_loose() { 0.45 } else { 0.6 };
    let power = lanes.splat(problem.effort.jump_weight.unwrap_or(usual));
    work.odds.fill(lanes.splat(1.0).into());
    let levels = jumps.iter().zip(&*changes).zip(work.odds.iter_mut()).skip(1);
    for ((&frames, change), odds) in levels.filter(|((frames, _), _)| **frames > 0.0) {
        // Each likelihood is relative to the level's overall frequency.
        let (count, rarity) = (lanes.splat(frames), lanes.splat(all / frames));
        let (change, zero) = (lanes.load(change), lanes.splat(0.0));
        let at_change = lanes.mul_add(change, rarity, smoothing) / (changed + smoothing);
        let (stay, stayed) =
            (lanes.max(count - change, zero), lanes.max(lanes.splat(all) - changed, zero));
        let elsewhere = lanes.mul_add(stay + lanes.splat(1.0), rarity, smoothing)
            / (stayed + rarity + smoothing);
        *odds = lanes.exp(power * lanes.ln(at_change / elsewhere)).into();
        gain = lanes.mul_add(count * power, lanes.ln(elsewhere), gain);
    }
    *work.gain = gain.into();
    changes.fill(L::Cell::zeroed());
}

/// Writes each lane's likeliest class, the lanes being `stride` apart.
#[inline(always)]
fn write_labels<L: Lanes>(lanes: L, posterior: &[L::Cell], labels: &mut [u8], stride: usize) {
    let (mut highest, mut best) = (L::Cell::zeroed(), L::Cell::zeroed());
    for (class, cell) in posterior.iter().enumerate() {
        for ((best, highest), p) in
            L::values_mut(&mut best).iter_mut().zip(L::values(&highest)).zip(L::values(cell))
        {
            *best = if p > highest { class as f32 } else { *best };
        }
        highest = lanes.max(lanes.load(cell), lanes.load(&highest)).into();
    }
    for (label, &class) in labels.iter_mut().step_by(stride.max(1)).zip(L::values(&best)) {
        *label = class as u8;
    }
}

/// Tilts each class's evidence towards the prior's share of the frames, within `problem.hold`.
///
/// The bound is the gate: a tilt that small settles frames whose evidence is weak, and cannot move
/// those that are clear, however wrong the prior's durations are.
fn hold_shares(problem: &Problem<'_>, frames: f32, found: &[f32], tilt: &mut [f32]) {
    /// The fraction of a shortfall that one round makes up.
    const RATE: f32 = 0.5;
    let (lanes, bound) =
        ((tilt.len() / problem.prior.classes().max(1)).max(1), math::exp(problem.hold));
    for (at, (tilt, found)) in
        tilt.iter_mut().zip(found).enumerate().filter(|(_, (tilt, _))| **tilt > 0.0)
    {
        let shortfall = frames * problem.prior.share(at / lanes) / found;
        *tilt = math::min(math::max(*tilt * math::pow(shortfall, RATE), 1.0 / bound), bound);
    }
}
