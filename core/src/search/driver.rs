//! The search over one stream of symbols: which candidates are tried, and in what order.

use core::task::{Poll, ready};

use super::candidate::{Candidate, Candidates, Confusion, Parameters};
use super::matching::Matching;
use super::memory::{Memory, Sizes};
use super::moves::{Move, RankedMove};
use super::pairs::Counting;
use super::polish::Polishing;
use super::score::Mismatch;
use super::{Problem, Score, starts};
use crate::kernel::dispatch;
use crate::{Budget, Error, Kernel, math};

/// Searches for the labelling that best fits a stream and its prior.
///
/// Candidates go through the kernel's lanes in batches: proposed, matched on pair counts, polished,
/// scored. First come fresh starts, then generations of moves from the best candidate so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Search {
    stage: Stage,
    /// Zero for the fresh starts.
    generation: usize,
    /// The number, within its generation, of the batch's first candidate.
    first: usize,
    /// Whether this generation has found a new best candidate.
    improved: bool,
    /// Candidates in the pool.
    kept: usize,
    /// Whether the first start is a suggested table.
    is_suggested: bool,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Count(Counting),
    /// Judging the moves, from this number on.
    Rank(usize),
    Propose(usize),
    Match(Matching),
    /// Lanes that do not start from matched tables are filled in, from this lane on.
    Seed(usize),
    Polish(Polishing),
    /// Each lane in turn is measured, scored, and compared with the pool from this place on.
    Measure(usize, Mismatch),
    Score(usize, f32),
    Offer(usize, Score, usize),
    NextBatch,
    Done,
}

impl Default for Stage {
    fn default() -> Self {
        Self::Count(Counting::default())
    }
}

impl Search {
    /// The words of memory that it needs.
    pub fn words(kernel: Kernel, problem: &Problem<'_>) -> usize {
        Sizes::of(kernel, problem).words()
    }

    /// A search whose first start is an earlier result: frames as `table[symbol][class]`. It has to
    /// win its place again, and is polished just as the moves that challenge it are.
    pub(crate) fn suggesting(
        kernel: Kernel,
        problem: &Problem<'_>,
        table: &[f32],
        memory: &mut [f32],
    ) -> Result<Self, Error> {
        let memory = Memory::new(kernel, problem, 0, memory)?;
        math::copy(table, Parameters::of(memory.base, problem.prior.classes()).table);
        Ok(Self { is_suggested: true, ..Self::default() })
    }

    /// The candidates found so far.
    pub fn candidates<'m>(
        &self,
        kernel: Kernel,
        problem: &Problem<'_>,
        memory: &'m mut [f32],
    ) -> Result<Candidates<'m>, Error> {
        Ok(Memory::new(kernel, problem, self.kept, memory)?.pool)
    }

    /// The candidates of a search that has ended, and memory that it no longer needs.
    pub(crate) fn results<'m>(
        &self,
        kernel: Kernel,
        problem: &Problem<'_>,
        memory: &'m mut [f32],
    ) -> Result<(Candidates<'m>, &'m mut [f32]), Error> {
        Memory::new(kernel, problem, self.kept, memory)
            .map(|memory| (memory.pool, memory.lanes.scratch))
    }

    /// Works towards the end of the search.
    pub fn step(
        &mut self,
        kernel: Kernel,
        problem: &Problem<'_>,
        memory: &mut [f32],
        budget: &mut Budget,
    ) -> Poll<Result<(), Error>> {
        let mut memory = Memory::new(kernel, problem, self.kept, memory)?;
        let (width, classes, frames) =
            (kernel.lanes(), problem.prior.classes(), problem.stream.tokens.len());
        loop {
            let batch = width.min(self.generation_size(problem).saturating_sub(self.first));
            self.stage = match &mut self.stage {
                Stage::Count(counting) => {
                    ready!(counting.step(problem, &mut memory.counts, budget));
                    Stage::Propose(0)
                }
                &mut Stage::Rank(number) if number < Move::count(classes) => {
                    ready!(budget.spend(24 * classes * classes));
                    RankedMove::offer(memory.ranked, number, &memory.tally);
                    Stage::Rank(number + 1)
                }
                Stage::Rank(_) => Stage::Seed(0),
                &mut Stage::Propose(lane) if lane < width => {
                    ready!(budget.spend(20 * memory.base.len()));
                    starts::propose(
                        problem,
                        self.first + lane,
                        Parameters::of(memory.lanes.one(), classes),
                    );
                    memory.lanes.store(lane);
                    Stage::Propose(lane + 1)
                }
                Stage::Propose(_) => match self.needs_matching(problem, width) {
                    true => Stage::Match(Matching::default()),
                    false => Stage::Seed(0),
                },
                Stage::Match(matching) => {
                    ready!(dispatch!(kernel, lanes => {
                        matching.step(lanes, problem, memory.counts.pairs, memory.lanes.tables(classes), budget)
                    }));
                    Stage::Seed(0)
                }
                &mut Stage::Seed(lane) if lane < width => {
                    ready!(budget.spend(20 * memory.base.len()));
                    memory.lanes.fetch(lane);
                    self.seed(problem, self.first + lane, &mut memory);
                    memory.lanes.store(lane);
                    Stage::Seed(lane + 1)
                }
                Stage::Seed(_) => Stage::Polish(Polishing::default()),
                Stage::Polish(polishing) => {
                    ready!(dispatch!(kernel, lanes => {
                        match memory.lanes.workspace(problem, memory.labels) {
                            Some(mut work) => polishing.step(lanes, problem, &memory.counts, &mut work, budget),
                            None => Poll::Ready(()),
                        }
                    }));
                    Stage::Measure(0, Mismatch::default())
                }
                Stage::Measure(lane, mismatch) if *lane < batch => {
                    let tilt = Parameters::of(memory.lanes.fetch(*lane), classes).tilt;
                    let labels = math::row(memory.labels, frames, *lane);
                    Stage::Score(
                        *lane,
                        ready!(mismatch.step(problem, (labels, tilt), memory.tally.found, budget)),
                    )
                }
                Stage::Measure(..) => Stage::NextBatch,
                &mut Stage::Score(lane, mismatch) => {
                    ready!(budget.spend(4 * frames));
                    let gain = memory.lanes.gain.get(lane).copied().unwrap_or(0.0);
                    let tilt = Parameters::of(memory.lanes.one(), classes).tilt;
                    let labels = math::row(memory.labels, frames, lane);
                    Stage::Offer(
                        lane,
                        Score::of(problem, labels, (gain, mismatch, tilt), &mut memory.tally),
                        0,
                    )
                }
                &mut Stage::Offer(lane, score, place) => {
                    ready!(budget.spend(4 * frames));
                    self.offer(problem, (lane, score, place), &mut memory)
                }
                Stage::NextBatch => {
                    ready!(budget.spend(4 * frames));
                    self.next_batch(problem, width, &mut memory)
                }
                Stage::Done => return Poll::Ready(Ok(())),
            };
        }
    }

    fn needs_matching(&self, problem: &Problem<'_>, width: usize) -> bool {
        let is_given = self.is_suggested && self.first == 0;
        problem.effort.starts > 0
            && (width > 1 || !is_given && !starts::is_flat(problem, self.first))
    }

    /// Compares a lane's candidate with the one at `place` in the pool, and offers it once its twin
    /// has been found or there is none.
    fn offer(
        &mut self,
        problem: &Problem<'_>,
        (lane, score, place): (usize, Score, usize),
        memory: &mut Memory<'_>,
    ) -> Stage {
        let labels = math::row(memory.labels, problem.stream.tokens.len(), lane);
        let kept = memory.pool.rank(score).and_then(|_| memory.pool.iter().nth(place));
        let compared = kept.map(|kept| {
            Confusion::of(kept.labels, labels, problem.prior.classes(), memory.tally.found)
                .difference()
        });
        if compared.is_some_and(|difference| difference >= problem.effort.distinct) {
            return Stage::Offer(lane, score, place + 1);
        }
        self.improved |= memory.pool.offer(
            Candidate { score, labels },
            compared.map(|_| place),
            memory.lanes.one(),
        );
        self.kept = memory.pool.count();
        Stage::Measure(lane + 1, Mismatch::default())
    }

    fn generation_size(&self, problem: &Problem<'_>) -> usize {
        if self.generation == 0 { problem.effort.starts.max(1) } else { problem.effort.moves }
    }

    fn next_batch(
        &mut self,
        problem: &Problem<'_>,
        width: usize,
        memory: &mut Memory<'_>,
    ) -> Stage {
        self.first += width;
        if self.first < self.generation_size(problem) {
            return if self.generation == 0 { Stage::Propose(0) } else { Stage::Seed(0) };
        }
        if !self.improved || self.generation == problem.effort.generations {
            return Stage::Done;
        }
        (self.generation, self.first, self.improved) = (self.generation + 1, 0, false);
        math::copy(memory.pool.best, memory.base);
        let Some(best) = memory.pool.iter().next() else { return Stage::Done };
        memory.tally.count(problem.prior, problem.stream.sequences, best.labels);
        memory.ranked.fill(RankedMove::NONE);
        Stage::Rank(0)
    }

    /// Makes the lane that was fetched candidate `number` of this generation.
    fn seed(&self, problem: &Problem<'_>, number: usize, memory: &mut Memory<'_>) {
        let (classes, one) = (problem.prior.classes(), memory.lanes.one());
        if self.generation > 0 {
            math::copy(memory.base, one);
            if let Some(&ranked) = memory.ranked.get(number) {
                ranked.get(classes).apply(
                    problem.prior,
                    &memory.tally,
                    Parameters::of(one, classes),
                );
            }
            return;
        }
        let is_given = self.is_suggested && number == 0;
        if is_given {
            math::copy(memory.base, one);
        }
        starts::complete(problem, number, &memory.counts, Parameters::of(one, classes));
        if is_given {
            Parameters::of(one, classes).warmth.fill(Move::warmth(problem.prior));
        }
    }
}
