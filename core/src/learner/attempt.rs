//! One search of the store, and its verdict.

use core::task::{Poll, ready};

use super::Shape;
use super::effort::{THOROUGH, effort};
use super::parts::Parts;
use super::relevance::Reweighing;
use super::schedule::{Finding, Ruling};
use super::teacher::Tables;
use crate::arena::Arena;
use crate::decode::sweep::Sweep;
use crate::search::{
    Candidate, Effort, Judging, LabelPairs, MOST_LAGS, Problem, Reason, Score, Search, Sizes,
    Stream, Weights,
};
use crate::{Budget, Error, Kernel, Sequences, math};

/// Forward rows: enough to sweep 256 frames in two passes, and any store in four.
const ROWS: usize = 31;
const ROWS_FOR_LONG_STORES: usize = 61;

/// The store must not change until it ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Attempt {
    stage: Stage,
    weights: Weights,
    search: Search,
    reweighing: Reweighing,
}

#[derive(Clone, Copy, Debug)]
enum Stage {
    Pairs(LabelPairs),
    Search,
    Judge(Judging),
    /// Counting the winner's symbols, from this frame on.
    Count(Ruling, usize),
}

impl Attempt {
    pub fn if_due(parts: &mut Parts<'_>) -> Option<Self> {
        if !parts.is_due() {
            return None;
        }
        let weights = Weights::new(parts.priors[1].automaton(), parts.signal.noise_correlation());
        Some(Self {
            stage: Stage::Pairs(LabelPairs::default()),
            weights,
            search: Search::default(),
            reweighing: Reweighing::default(),
        })
    }

    const fn sizes(shape: Shape) -> Sizes {
        let rows = if shape.frames <= 4096 { ROWS } else { ROWS_FOR_LONG_STORES };
        Sizes {
            lanes: 1,
            classes: shape.classes,
            nodes: shape.classes,
            states: shape.states,
            alphabet: shape.symbols,
            frames: shape.frames,
            lags: MOST_LAGS,
            // The judge borrows the rows, and needs twice the square of the classes.
            rows: if rows > 2 * shape.classes { rows } else { 2 * shape.classes },
            effort: THOROUGH,
        }
    }

    const fn pair_words(shape: Shape) -> usize {
        MOST_LAGS * shape.classes * shape.classes
    }

    pub const fn words(shape: Shape) -> usize {
        Self::pair_words(shape) + Self::sizes(shape).words()
    }

    /// Works towards the end of the search, and says whether it put a new model in place.
    #[inline(never)]
    pub fn step(
        &mut self,
        shape: Shape,
        parts: &mut Parts<'_>,
        budget: &mut Budget,
    ) -> Poll<Result<bool, Error>> {
        let memory =
            core::mem::take(&mut parts.search).split_at_mut_checked(Self::pair_words(shape));
        let mut finding = ready!(self.search(shape, parts, memory.ok_or(Error::Shape)?, budget))?;
        ready!(self.reweighing.step(parts, &finding.tables, budget));
        ready!(budget.spend(16 * shape.table()));
        if !self.reweighing.has_steps {
            finding.ruling.reason = Reason::Sluggish;
        }
        Poll::Ready(Ok(parts.conclude(shape, &finding, self.reweighing.was_misled())))
    }

    fn search<'m>(
        &mut self,
        shape: Shape,
        parts: &Parts<'_>,
        (label_pairs, memory): (&mut [f32], &'m mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<Finding<'m>, Error>> {
        let prior = parts.priors[1].automaton();
        let label_pairs = math::row_mut(label_pairs, LabelPairs::len(prior), 0);
        if let Stage::Pairs(pairs) = &mut self.stage {
            ready!(pairs.step(prior, (label_pairs, memory), budget))?;
        }
        let (ends, known) = (parts.store.ends(), parts.store.known());
        let stream = Stream {
            tokens: parts.store.tokens(),
            sequences: Sequences::new(&ends)?,
            alphabet: shape.symbols,
        };
        let longest = stream.sequences.iter().map(|range| range.len()).max().unwrap_or(1);
        let passes = (1..4)
            .find(|&passes| Sweep::rows(longest, passes) <= Self::sizes(shape).rows)
            .unwrap_or(4);
        let effort = Effort { passes, ..effort(parts, ends.len()) };
        let (weight, seed) = (self.weights.search, parts.schedule.seed.into());
        let problem = &Problem {
            prior,
            label_pairs,
            stream,
            known: &known,
            hint: &[],
            weight,
            hold: 0.0,
            effort,
            seed,
        };
        if let Stage::Pairs(_) = self.stage {
            if let Some(earlier) = parts.suggestion() {
                self.search = Search::suggesting(Kernel::SCALAR, problem, earlier.symbols, memory)?;
            }
            self.stage = Stage::Search;
        }
        if let Stage::Search = self.stage {
            ready!(self.search.step(Kernel::SCALAR, problem, memory, budget))?;
            self.stage = Stage::Judge(Judging::default());
        }

        let (pool, scratch) = self.search.results(Kernel::SCALAR, problem, memory)?;
        let mut kept = [Candidate { score: Score::default(), labels: &[] }; THOROUGH.kept];
        let count = kept.iter_mut().zip(pool.iter()).map(|(kept, found)| *kept = found).count();
        if let Stage::Judge(judging) = &mut self.stage {
            let judgement =
                ready!(judging.step(problem, &[math::row(&kept, count, 0)], scratch, budget))?;
            self.stage = Stage::Count(parts.schedule.rule(judgement.reason, judgement.grounds), 0);
            tables_in(shape, scratch)?.clear();
        }
        let Stage::Count(ruling, frame) = &mut self.stage else { return Poll::Pending };
        let (mut tables, labels) = (tables_in(shape, scratch)?, kept[0].labels);
        while let (Some(&token), Some(&label)) = (stream.tokens.get(*frame), labels.get(*frame)) {
            ready!(budget.spend(16));
            tables.count(token, label.into(), 1.0);
            tables.count_jump(token, f32::from(labels.get(frame.wrapping_sub(1)) != Some(&label)));
            *frame += 1;
        }
        Poll::Ready(Ok(Finding { ruling: *ruling, tables, weight: self.weights.decode }))
    }
}

fn tables_in(shape: Shape, scratch: &mut [f32]) -> Result<Tables<'_>, Error> {
    Tables::cut(shape, &mut Arena::new(scratch, Tables::words(shape))?).ok_or(Error::Shape)
}
