//! Pairs of labels, and of symbols, a few lags apart.

use core::task::{Poll, ready};

use super::{Problem, Stream};
use crate::arena::Arena;
use crate::decode::recursion::{self, Observation, SUM};
use crate::decode::sweep::Table;
use crate::kernel::Single;
use crate::prior::{Automaton, Node};
use crate::{Budget, Error, Token, math};

/// The most lags that pairs are counted at.
pub(crate) const MOST_LAGS: usize = 7;
/// The longest lag. Finding the prior's pairs takes time in proportion to it.
const LONGEST_LAG: f32 = 2048.0;

/// The lags for a prior, in rising order: from 1 to twice its longest mean run, evenly spaced on a
/// logarithmic scale and no closer than a doubling.
pub(super) fn lags(prior: Automaton<'_>) -> heapless::Vec<usize, MOST_LAGS> {
    let longest = prior.nodes().iter().map(|node| node.dwell().mean()).fold(1.0, f32::max);
    let doublings = ((2.0 * longest).min(LONGEST_LAG) as usize).max(1).ilog2() as usize;
    let (steps, mut lags) = (doublings.min(MOST_LAGS - 1), heapless::Vec::new());
    for step in 0..=steps {
        _ = lags.push(1 << (step * doublings + steps / 2).checked_div(steps).unwrap_or(0));
    }
    lags
}

/// Finds the prior's probability of each pair of labels, as `pairs[lag][earlier][later]`, by
/// running the automaton forward from each class in turn.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct LabelPairs {
    class: usize,
    lag: usize,
    /// The probability of starting in `class` and of the sequence lasting this long.
    mass: f32,
}

impl LabelPairs {
    /// The length of the pairs.
    pub fn len(prior: Automaton<'_>) -> usize {
        lags(prior).len() * prior.classes() * prior.classes()
    }

    /// The words of memory that it needs.
    pub fn words(prior: Automaton<'_>) -> usize {
        2 * recursion::row_len(prior) + prior.classes()
    }

    /// Works towards `pairs`.
    #[inline(never)]
    pub fn step(
        &mut self,
        prior: Automaton<'_>,
        (pairs, memory): (&mut [f32], &mut [f32]),
        budget: &mut Budget,
    ) -> Poll<Result<(), Error>> {
        let (classes, lags, row_len) = (prior.classes(), lags(prior), recursion::row_len(prior));
        let needed = Self::len(prior);
        let pairs = pairs.get_mut(..needed).ok_or(Error::Buffer { needed })?;
        let mut arena = Arena::new(memory, Self::words(prior))?;
        let mut rows = Table::new(arena.part(2 * row_len), row_len);
        let evidence: &mut [f32] = arena.part(classes);
        while self.class < classes {
            ready!(budget.spend(recursion::cost(prior)));
            if self.lag == 0 {
                (0..)
                    .zip(&mut *evidence)
                    .for_each(|(class, e)| *e = f32::from(class == self.class));
                recursion::begin::<_, SUM>(Single, prior, Node::share, evidence, rows.row(0));
                evidence.fill(1.0);
                self.mass = prior.share(self.class);
            }
            let (previous, next) = rows.pair(self.lag % 2, (self.lag + 1) % 2);
            recursion::forward::<_, SUM>(
                Single,
                prior,
                Observation { classes: evidence, change: 1.0 },
                previous,
                next,
            );
            self.mass = math::max(self.mass * recursion::total(Single, next), 1e-20);
            self.lag += 1;
            if let Some(index) = lags.iter().position(|&lag| lag == self.lag) {
                let later = math::row_mut(pairs, classes, index * classes + self.class);
                recursion::occupancy(prior, next, later);
                later.iter_mut().for_each(|p| *p *= self.mass);
            }
            if lags.last() == Some(&self.lag) {
                (self.class, self.lag) = (self.class + 1, 0);
            }
        }
        math::rows_mut(pairs, classes * classes).for_each(|pairs| _ = math::normalise(pairs));
        Poll::Ready(Ok(()))
    }
}

/// Counts the symbols that come each of `lags` after one symbol, as `pairs[lag][later]`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Recounting {
    /// The next frame to look at.
    frame: usize,
}

impl Recounting {
    /// Once it is ready, further steps do nothing.
    #[inline(never)]
    pub fn step(
        &mut self,
        (stream, lags): (Stream<'_>, &[usize]),
        symbol: usize,
        pairs: &mut [f32],
        budget: &mut Budget,
    ) -> Poll<()> {
        if self.frame == 0 {
            math::row_mut(pairs, lags.len() * stream.alphabet, 0).fill(0.0);
        }
        for range in stream.sequences.iter() {
            while let Some([first, rest @ ..]) = stream.tokens.get(self.frame..range.end) {
                let is_met = first.is(symbol);
                let others = rest.iter().take_while(|token| !token.is(symbol)).count();
                ready!(budget.spend(others + 3 * lags.len()));
                self.frame += 1 + others;
                let rows = math::rows_mut(pairs, stream.alphabet);
                for (lag, pairs) in lags.iter().zip(rows).take_while(|_| is_met) {
                    let later = rest.get(lag - 1).and_then(|token| token.symbol(pairs.len()));
                    let count = later.and_then(|later| pairs.get_mut(later));
                    count.into_iter().for_each(|count| *count += 1.0);
                }
            }
        }
        Poll::Ready(())
    }
}

/// Counts the symbols, their jump levels, and their pairs as `pairs[lag][earlier][later]`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counting {
    sequence: usize,
    frame: usize,
}

/// What [`Counting`] fills in.
pub(super) struct Counts<'a> {
    pub symbols: &'a mut [f32],
    pub jumps: &'a mut [f32; Token::JUMP_LEVELS],
    pub pairs: &'a mut [f32],
}

impl Counting {
    pub fn step(
        &mut self,
        problem: &Problem<'_>,
        counts: &mut Counts<'_>,
        budget: &mut Budget,
    ) -> Poll<()> {
        let (stream, alphabet, mut lags) =
            (problem.stream, problem.stream.alphabet, lags(problem.prior));
        if counts.pairs.is_empty() {
            lags.clear();
        }
        while let Some(range) = stream.sequences.get(self.sequence) {
            let tokens = stream.tokens.get(..range.end).unwrap_or_default();
            while let Some(token) = tokens.get(self.frame) {
                ready!(budget.spend(8 + 4 * lags.len()));
                if self.frame == 0 {
                    [&mut *counts.symbols, counts.jumps, counts.pairs]
                        .into_iter()
                        .for_each(|table| table.fill(0.0));
                }
                counts.jumps[token.jump()] += 1.0;
                if let Some(symbol) = token.symbol(alphabet) {
                    counts.symbols.get_mut(symbol).into_iter().for_each(|count| *count += 1.0);
                    for (index, lag) in lags.iter().enumerate() {
                        if let Some(later) =
                            tokens.get(self.frame + lag).and_then(|t| t.symbol(alphabet))
                        {
                            let count = counts
                                .pairs
                                .get_mut((index * alphabet + symbol) * alphabet + later);
                            count.into_iter().for_each(|count| *count += 1.0);
                        }
                    }
                }
                self.frame += 1;
            }
            self.sequence += 1;
        }
        Poll::Ready(())
    }
}
