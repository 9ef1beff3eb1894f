//! How a search's memory is laid out.

use super::candidate::{Candidates, Parameters, parameter_count};
use super::matching::Tables;
use super::moves::RankedMove;
use super::pairs::{Counts, lags};
use super::polish::Workspace;
use super::tally::Tally;
use super::{Effort, Problem};
use crate::arena::{Arena, words};
use crate::decode::recursion::Backward;
use crate::decode::sweep::Sweep;
use crate::kernel::Lanes;
use crate::{Error, Kernel, Token, math};

/// What the size of the memory depends on. It never shrinks when one of these grows.
pub(crate) struct Sizes {
    pub lanes: usize,
    pub classes: usize,
    pub nodes: usize,
    pub states: usize,
    pub alphabet: usize,
    pub frames: usize,
    pub lags: usize,
    /// The forward rows of a sweep.
    pub rows: usize,
    pub effort: Effort,
}

impl Sizes {
    pub fn of(kernel: Kernel, problem: &Problem<'_>) -> Self {
        let Problem { prior, stream, effort, .. } = *problem;
        let longest = stream.sequences.iter().map(|range| range.len()).max().unwrap_or(1);
        Self {
            lanes: kernel.lanes(),
            classes: prior.classes(),
            nodes: prior.nodes().len(),
            states: prior.states(),
            alphabet: stream.alphabet,
            frames: stream.tokens.len(),
            lags: lags(prior).len(),
            rows: Sweep::rows(longest, effort.passes),
            effort,
        }
    }

    pub(super) const fn parameters(&self) -> usize {
        parameter_count(self.alphabet, self.classes)
    }

    /// The cells that pair matching or polishing needs beside the parameters.
    const fn scratch(&self) -> usize {
        let tables = (self.alphabet + 2) * self.classes;
        let polishing = Token::JUMP_LEVELS + 2 * self.nodes + (self.rows + 1) * (self.states + 1);
        let matching = if self.effort.recounts { self.lags * self.alphabet } else { 0 };
        tables + if polishing > matching { polishing } else { matching }
    }

    /// A search with no fresh starts matches no pairs, and so counts none.
    const fn pairs(&self) -> usize {
        let is_kept = self.effort.starts > 0 && !self.effort.recounts;
        if is_kept { self.lags * self.alphabet * self.alphabet } else { 0 }
    }

    pub const fn words(&self) -> usize {
        self.lanes * (self.parameters() + 1 + self.scratch())
            + words::<u8>(self.lanes * self.frames)
            + self.alphabet
            + Token::JUMP_LEVELS
            + self.pairs()
            + Tally::words(self.classes)
            + words::<RankedMove>(self.effort.moves)
            + self.parameters()
            + Candidates::words(self)
    }
}

pub(super) struct Memory<'a> {
    pub lanes: LaneMemory<'a>,
    /// Each lane's labels, one lane after another.
    pub labels: &'a mut [u8],
    pub counts: Counts<'a>,
    pub tally: Tally<'a>,
    pub ranked: &'a mut [RankedMove],
    /// The parameters that this generation's moves start from.
    pub base: &'a mut [f32],
    pub pool: Candidates<'a>,
}

impl<'a> Memory<'a> {
    /// Cuts up `memory`, whose pool holds `kept` candidates.
    #[inline(never)]
    pub fn new(
        kernel: Kernel,
        problem: &Problem<'_>,
        kept: usize,
        memory: &'a mut [f32],
    ) -> Result<Self, Error> {
        problem.check()?;
        let sizes = Sizes::of(kernel, problem);
        let mut arena = Arena::new(memory, sizes.words())?;
        Ok(Self {
            lanes: LaneMemory {
                parameters: arena.part(sizes.lanes * sizes.parameters()),
                gain: arena.part(sizes.lanes),
                scratch: arena.part(sizes.lanes * sizes.scratch()),
                count: sizes.parameters(),
            },
            labels: arena.part(sizes.lanes * sizes.frames),
            counts: Counts {
                symbols: arena.part(sizes.alphabet),
                jumps: arena.one().ok_or(Error::Shape)?,
                pairs: arena.part(sizes.pairs()),
            },
            tally: Tally::new(sizes.classes, &mut arena),
            ranked: arena.part(sizes.effort.moves),
            base: arena.part(sizes.parameters()),
            pool: Candidates::new(&sizes, kept, &mut arena),
        })
    }
}

/// The lanes' cells, as plain numbers.
pub(super) struct LaneMemory<'a> {
    parameters: &'a mut [f32],
    pub gain: &'a mut [f32],
    /// Between the stages that work on all lanes, it holds the parameters of one.
    pub scratch: &'a mut [f32],
    /// The parameters in a lane.
    count: usize,
}

impl LaneMemory<'_> {
    /// The parameters of one lane, as they were left.
    pub fn one(&mut self) -> &mut [f32] {
        self.scratch.get_mut(..self.count).unwrap_or_default()
    }

    /// Copies a lane's parameters to [`Self::one`].
    pub fn fetch(&mut self, lane: usize) -> &mut [f32] {
        let values = math::column(self.parameters, self.gain.len(), lane);
        self.scratch.iter_mut().zip(values).for_each(|(one, value)| *one = value);
        self.one()
    }

    /// Copies [`Self::one`] to a lane's parameters.
    pub fn store(&mut self, lane: usize) {
        let slots =
            math::rows_mut(self.parameters, self.gain.len()).filter_map(|cell| cell.get_mut(lane));
        slots.zip(&*self.scratch).for_each(|(slot, value)| *slot = *value);
    }

    /// The memory as polishing uses it.
    #[inline(always)]
    pub fn workspace<'w, L: Lanes>(
        &'w mut self,
        problem: &Problem<'_>,
        labels: &'w mut [u8],
    ) -> Option<Workspace<'w, L>> {
        let (prior, classes) = (problem.prior, problem.prior.classes());
        let mut cells = cells::<L>(self.scratch);
        let mut take = |count: usize| cells.split_off_mut(..count).unwrap_or_default();
        Some(Workspace {
            parameters: Parameters::of(self::cells::<L>(self.parameters), classes),
            gain: self::cells::<L>(self.gain).first_mut()?,
            evidence: take((problem.stream.alphabet + 1) * classes),
            odds: take(Token::JUMP_LEVELS).first_chunk_mut()?,
            posterior: take(classes),
            backward: Backward::new(prior, take(Backward::<L>::cells(prior))),
            rows: cells,
            labels,
        })
    }

    /// The memory as pair matching uses it. Only the table is shared.
    #[inline(always)]
    pub fn tables<L: Lanes>(&mut self, classes: usize) -> Tables<'_, L> {
        let table = Parameters::of(cells::<L>(self.parameters), classes).table;
        let mut cells = cells::<L>(self.scratch);
        let mut take = |count: usize| cells.split_off_mut(..count).unwrap_or_default();
        let (update, ahead, behind) = (take(table.len()), take(classes), take(classes));
        Tables {
            table,
            update,
            ahead,
            behind,
            recounted: bytemuck::try_cast_slice_mut(cells).unwrap_or_default(),
        }
    }
}

#[inline(always)]
fn cells<L: Lanes>(numbers: &mut [f32]) -> &mut [L::Cell] {
    bytemuck::try_cast_slice_mut(numbers).unwrap_or_default()
}
