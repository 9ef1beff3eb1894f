//! How a search's memory is laid out.

use super::Problem;
use super::candidate::{Candidates, Parameters, parameter_count};
use super::matching::Tables;
use super::moves::RankedMove;
use super::pairs::{Counts, lags};
use super::polish::Workspace;
use super::tally::Tally;
use crate::arena::{Arena, words};
use crate::decode::recursion::{self, Backward};
use crate::decode::sweep::Sweep;
use crate::kernel::{Lanes, Single};
use crate::{Error, Kernel, Token};

pub(super) struct Memory<'a> {
    /// The cells of a [`Workspace`], as plain numbers. The parameters come first, then the gain.
    pub lanes: &'a mut [f32],
    /// Each lane's labels, one lane after another.
    pub labels: &'a mut [u8],
    pub counts: Counts<'a>,
    pub tally: Tally<'a>,
    pub ranked: &'a mut [RankedMove],
    /// The parameters that this generation's moves start from.
    pub base: &'a mut [f32],
    /// The parameters of one lane.
    pub one: &'a mut [f32],
    pub pool: Candidates<'a>,
}

fn cells(problem: &Problem<'_>) -> usize {
    let (prior, classes) = (problem.prior, problem.prior.classes());
    let longest = problem.stream.sequences.iter().map(|range| range.len()).max().unwrap_or(1);
    parameter_count(problem)
        + 1
        + (problem.stream.alphabet + 2) * classes
        + Token::JUMP_LEVELS
        + Backward::<Single>::cells(prior)
        + Sweep::rows(longest, problem.effort.passes) * recursion::row_len(prior)
}

/// A search with no fresh starts matches no pairs, and so counts none.
fn pair_words(problem: &Problem<'_>) -> usize {
    let alphabet = problem.stream.alphabet;
    if problem.effort.starts == 0 { 0 } else { lags(problem.prior).len() * alphabet * alphabet }
}

impl<'a> Memory<'a> {
    pub fn words(kernel: Kernel, problem: &Problem<'_>) -> usize {
        kernel.lanes() * cells(problem)
            + words::<u8>(kernel.lanes() * problem.stream.tokens.len())
            + problem.stream.alphabet
            + Token::JUMP_LEVELS
            + pair_words(problem)
            + Tally::words(problem.prior.classes())
            + words::<RankedMove>(problem.effort.moves)
            + 2 * parameter_count(problem)
            + Candidates::words(problem)
    }

    /// Cuts up `memory`, whose pool holds `kept` candidates.
    pub fn new(
        kernel: Kernel,
        problem: &Problem<'_>,
        kept: usize,
        memory: &'a mut [f32],
    ) -> Result<Self, Error> {
        problem.check()?;
        let mut arena = Arena::new(memory, Self::words(kernel, problem))?;
        Ok(Self {
            lanes: arena.take(kernel.lanes() * cells(problem)),
            labels: arena.take(kernel.lanes() * problem.stream.tokens.len()),
            counts: Counts {
                symbols: arena.take(problem.stream.alphabet),
                jumps: arena.take(Token::JUMP_LEVELS),
                pairs: arena.take(pair_words(problem)),
            },
            tally: Tally::new(problem.prior.classes(), &mut arena),
            ranked: arena.take(problem.effort.moves),
            base: arena.take(parameter_count(problem)),
            one: arena.take(parameter_count(problem)),
            pool: Candidates::new(problem, kept, &mut arena),
        })
    }

    /// Copies a lane's parameters to [`Self::one`].
    pub fn fetch(&mut self, width: usize, lane: usize) {
        self.lanes
            .iter()
            .skip(lane)
            .step_by(width)
            .zip(&mut *self.one)
            .for_each(|(slot, value)| *value = *slot);
    }

    /// Copies [`Self::one`] to a lane's parameters.
    pub fn store(&mut self, width: usize, lane: usize) {
        self.lanes
            .iter_mut()
            .skip(lane)
            .step_by(width)
            .zip(&*self.one)
            .for_each(|(slot, value)| *slot = *value);
    }

    pub fn gain(&self, width: usize, lane: usize) -> f32 {
        self.lanes[self.one.len() * width + lane]
    }
}

/// The lanes' memory as polishing uses it.
#[inline(always)]
pub(super) fn workspace<'a, L: Lanes>(
    problem: &Problem<'_>,
    lanes: &'a mut [f32],
    labels: &'a mut [u8],
) -> Workspace<'a, L> {
    let (prior, classes) = (problem.prior, problem.prior.classes());
    let mut cells: &mut [L::Cell] = bytemuck::cast_slice_mut(lanes);
    let mut take = |count: usize| cells.split_off_mut(..count).unwrap_or_default();
    Workspace {
        parameters: Parameters::of(take(parameter_count(problem)), classes),
        gain: &mut take(1)[0],
        evidence: take((problem.stream.alphabet + 1) * classes),
        odds: take(Token::JUMP_LEVELS),
        posterior: take(classes),
        backward: Backward::new(prior, take(Backward::<L>::cells(prior))),
        rows: cells,
        labels,
    }
}

/// The same memory as pair matching uses it. Only the table is shared.
#[inline(always)]
pub(super) fn tables<'a, L: Lanes>(problem: &Problem<'_>, lanes: &'a mut [f32]) -> Tables<'a, L> {
    let classes = problem.prior.classes();
    let (parameters, rest) = bytemuck::cast_slice_mut(lanes).split_at_mut(parameter_count(problem));
    let table = Parameters::of(parameters, classes).table;
    let (update, rest) = rest.split_at_mut(table.len());
    Tables { table, update, spare: &mut rest[..2 * classes] }
}
