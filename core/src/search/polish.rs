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
use crate::prior::{Automaton, Node};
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
    pub odds: &'a mut [L::Cell],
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
        let rows = work.rows.len() / recursion::row_len(problem.prior);
        while self.round < problem.effort.polishing_rounds {
            if self.begun == 0 {
                ready!(budget.spend(40 * work.evidence.len()));
                self.prepare_symbols(lanes, problem, counts, work);
                prepare_jumps(lanes, problem.prior, counts.jumps, work);
            } else {
                ready!(self.sweep_sequence(lanes, problem, work, budget));
            }
            if let Some(range) = problem.stream.sequences.get(self.begun) {
                self.sweep = Sweep::new(range.len(), rows).unwrap_or_default();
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
            lanes.add_product(
                &mut table[symbol * prior.classes() + class],
                lanes.splat(KNOWN_WEIGHT),
                lanes.splat(1.0),
            );
        }
        for entry in table.iter_mut() {
            *entry = (lanes.load(entry) + lanes.splat(SMOOTHING)).into();
        }
        normalise_columns(lanes, table, work.posterior);
        if problem.hold > 0.0 && self.round > 0 {
            hold_shares(
                problem,
                frames,
                bytemuck::cast_slice(work.posterior),
                bytemuck::cast_slice_mut(tilt),
            );
        }

        // The weight moves geometrically from each lane's warmth over the first two thirds.
        let cooling =
            (1.0 - 1.5 * (self.round + 1) as f32 / problem.effort.polishing_rounds as f32).max(0.0);
        let weight = lanes.splat(problem.weight)
            * lanes.exp(lanes.ln(lanes.load(&warmth[0])) * lanes.splat(cooling));
        work.evidence.fill(lanes.splat(1.0).into());
        let rows = table
            .chunks_exact(prior.classes())
            .zip(work.evidence.chunks_exact_mut(prior.classes()));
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
        let (tokens, classes) = (&stream.tokens[range.clone()], prior.classes());
        let is_last_round = self.round + 1 == problem.effort.polishing_rounds;
        let mut rows = Table::new(work.rows, recursion::row_len(prior));
        loop {
            ready!(budget.spend(recursion::cost(prior)));
            let Some(action) = self.sweep.next() else { return Poll::Ready(()) };
            let token = tokens[action.frame()];
            let at = token.symbol(stream.alphabet).unwrap_or(stream.alphabet) * classes;
            let seen = Observation {
                classes: &work.evidence[at..at + classes],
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
                    for (count, posterior) in
                        work.parameters.table[at..].iter_mut().zip(&*work.posterior)
                    {
                        *count = (lanes.load(count) + lanes.load(posterior)).into();
                    }
                    if let Some(later) = later {
                        lanes.add_product(
                            &mut work.parameters.changes[later.jump()],
                            visit.change,
                            lanes.splat(1.0),
                        );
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
                            &mut work.labels[range.start + frame..],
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
    prior: Automaton<'_>,
    jumps: &[f32],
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
    let power = lanes.splat(if prior.is_loose() { 0.45 } else { 0.6 });
    work.odds.fill(lanes.splat(1.0).into());
    for level in (1..Token::JUMP_LEVELS).filter(|&level| jumps[level] > 0.0) {
        // Each likelihood is relative to the level's overall frequency.
        let (count, rarity) = (lanes.splat(jumps[level]), lanes.splat(all / jumps[level]));
        let (change, zero) = (lanes.load(&changes[level]), lanes.splat(0.0));
        let at_change = lanes.mul_add(change, rarity, smoothing) / (changed + smoothing);
        let (stay, stayed) =
            (lanes.max(count - change, zero), lanes.max(lanes.splat(all) - changed, zero));
        let elsewhere = lanes.mul_add(stay + lanes.splat(1.0), rarity, smoothing)
            / (stayed + rarity + smoothing);
        work.odds[level] = lanes.exp(power * lanes.ln(at_change / elsewhere)).into();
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
    for (label, &class) in labels.iter_mut().step_by(stride).zip(L::values(&best)) {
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
    let (lanes, bound) = (tilt.len() / problem.prior.classes(), math::exp(problem.hold));
    for (at, (tilt, found)) in
        tilt.iter_mut().zip(found).enumerate().filter(|(_, (tilt, _))| **tilt > 0.0)
    {
        let shortfall = frames * problem.prior.share(at / lanes) / found;
        *tilt = math::min(math::max(*tilt * math::pow(shortfall, RATE), 1.0 / bound), bound);
    }
}
