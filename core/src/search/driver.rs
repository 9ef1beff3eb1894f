//! The search over one stream of symbols: which candidates are tried, and in what order.

use core::task::{Poll, ready};

use super::candidate::{Candidate, Candidates, Parameters};
use super::matching::Matching;
use super::memory::{Memory, tables, workspace};
use super::moves::{Move, RankedMove};
use super::pairs::Counting;
use super::polish::Polishing;
use super::{Problem, Score, starts};
use crate::kernel::dispatch;
use crate::{Budget, Error, Kernel};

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
    Score(usize),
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
        Memory::words(kernel, problem)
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
                    ready!(budget.spend(16 * classes * classes));
                    RankedMove::offer(memory.ranked, number, &memory.tally);
                    Stage::Rank(number + 1)
                }
                Stage::Rank(_) => Stage::Seed(0),
                &mut Stage::Propose(lane) if lane < width => {
                    ready!(budget.spend(20 * memory.one.len()));
                    starts::propose(
                        problem,
                        self.first + lane,
                        Parameters::of(memory.one, classes),
                    );
                    memory.store(width, lane);
                    Stage::Propose(lane + 1)
                }
                Stage::Propose(_) if problem.effort.starts == 0 => Stage::Seed(0),
                Stage::Propose(_) => Stage::Match(Matching::default()),
                Stage::Match(matching) => {
                    ready!(dispatch!(kernel, lanes => {
                        let tables = tables(problem, memory.lanes);
                        matching.step(lanes, problem, memory.counts.pairs, tables, budget)
                    }));
                    Stage::Seed(0)
                }
                &mut Stage::Seed(lane) if lane < width => {
                    ready!(budget.spend(20 * memory.one.len()));
                    memory.fetch(width, lane);
                    self.seed(problem, self.first + lane, &mut memory);
                    memory.store(width, lane);
                    Stage::Seed(lane + 1)
                }
                Stage::Seed(_) => Stage::Polish(Polishing::default()),
                Stage::Polish(polishing) => {
                    ready!(dispatch!(kernel, lanes => {
                        let mut work = workspace(problem, memory.lanes, memory.labels);
                        polishing.step(lanes, problem, &memory.counts, &mut work, budget)
                    }));
                    Stage::Score(0)
                }
                &mut Stage::Score(lane) if lane < batch => {
                    ready!(budget.spend(32 * frames));
                    memory.fetch(width, lane);
                    let (labels, gain) =
                        (&memory.labels[lane * frames..][..frames], memory.gain(width, lane));
                    let tilt = Parameters::of(memory.one, classes).tilt;
                    let score = Score::of(problem, labels, (gain, tilt), &mut memory.tally);
                    self.improved |= memory.pool.offer(Candidate { score, labels }, memory.one);
                    self.kept = memory.pool.count();
                    Stage::Score(lane + 1)
                }
                Stage::Score(_) => self.next_batch(problem, width, &mut memory),
                Stage::Done => return Poll::Ready(Ok(())),
            };
        }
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
        let Some(best) = memory.pool.iter().next() else { return Stage::Done };
        if !self.improved || self.generation == problem.effort.generations {
            return Stage::Done;
        }
        (self.generation, self.first, self.improved) = (self.generation + 1, 0, false);
        memory.base.copy_from_slice(memory.pool.best_parameters());
        memory.tally.count(problem.prior, problem.stream.sequences, best.labels);
        memory.ranked.fill(RankedMove::NONE);
        Stage::Rank(0)
    }

    /// Makes `memory.one` candidate `number` of this generation.
    fn seed(&self, problem: &Problem<'_>, number: usize, memory: &mut Memory<'_>) {
        let classes = problem.prior.classes();
        if self.generation == 0 {
            return starts::complete(
                problem,
                number,
                &memory.counts,
                Parameters::of(memory.one, classes),
            );
        }
        memory.one.copy_from_slice(memory.base);
        if let Some(&ranked) = memory.ranked.get(number) {
            ranked.get(classes).apply(
                problem.prior,
                &memory.tally,
                Parameters::of(memory.one, classes),
            );
        }
    }
}
