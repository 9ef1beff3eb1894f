//! Pair matching: tables `G = p(symbol | label)` for which `G B Gᵀ` explains the symbol pairs at
//! every lag, `B` being the prior's label pairs.
//!
//! This is EM on the pair counts, so its cost does not grow with the input. Each lane holds a table.

use core::task::{Poll, ready};

use bytemuck::Zeroable;

use super::Problem;
use super::pairs::{Recounting, lags};
use crate::kernel::Lanes;
use crate::{Budget, math};

/// Keeps an entry from reaching zero, from where a multiplicative update could not bring it back.
const LEAST: f32 = 1e-9;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Matching {
    round: usize,
    /// The next row of the counts: lag by lag if they are kept, and symbol by symbol if not.
    row: usize,
    /// Of that row's symbol.
    recounting: Recounting,
}

/// The lanes' memory: `table` and `update` have a cell for each symbol and class, `ahead` and
/// `behind` one for each class.
pub(super) struct Tables<'a, L: Lanes> {
    pub table: &'a mut [L::Cell],
    pub update: &'a mut [L::Cell],
    pub ahead: &'a mut [L::Cell],
    pub behind: &'a mut [L::Cell],
    /// One symbol's pairs, as `recounted[lag][later]`.
    pub recounted: &'a mut [f32],
}

impl Matching {
    #[inline(always)]
    pub fn step<L: Lanes>(
        &mut self,
        lanes: L,
        problem: &Problem<'_>,
        symbol_pairs: &[f32],
        mut tables: Tables<'_, L>,
        budget: &mut Budget,
    ) -> Poll<()> {
        let (alphabet, classes) = (problem.stream.alphabet.max(1), problem.prior.classes());
        let (lags, recounted) = (lags(problem.prior), core::mem::take(&mut tables.recounted));
        let (recounts, lag_count) = (problem.effort.recounts, lags.len().max(1));
        while self.round < problem.effort.matching_rounds {
            let (lag, symbol) = match recounts {
                true => (self.row % lag_count, self.row / lag_count),
                false => (self.row / alphabet, self.row % alphabet),
            };
            if recounts && lag == 0 {
                ready!(self.recounting.step((problem.stream, &lags), symbol, recounted, budget));
            }
            ready!(budget.spend((3 * alphabet + 2 * classes) * classes));
            if self.row == 0 {
                normalise_columns(lanes, tables.table, tables.ahead);
                tables.update.fill(L::Cell::zeroed());
            }
            let counts = match recounts {
                true => math::row(recounted, alphabet, lag),
                false => math::row(symbol_pairs, alphabet, self.row),
            };
            let label_pairs = math::row(problem.label_pairs, classes * classes, lag);
            explain_row(lanes, symbol, counts, label_pairs, &mut tables);
            (self.row, self.recounting) = (self.row + 1, Recounting::default());
            if self.row == lag_count * alphabet {
                for (entry, update) in tables.table.iter_mut().zip(&*tables.update) {
                    *entry = lanes
                        .mul_add(lanes.load(entry), lanes.load(update), lanes.splat(LEAST))
                        .into();
                }
                (self.round, self.row) = (self.round + 1, 0);
            }
        }
        Poll::Ready(())
    }
}

/// Adds to `update` the derivative of `Σᵤ counts[u] · ln (G B Gᵀ)[symbol][u]` with respect to `G`.
#[inline(always)]
fn explain_row<L: Lanes>(
    lanes: L,
    symbol: usize,
    counts: &[f32],
    label_pairs: &[f32],
    tables: &mut Tables<'_, L>,
) {
    let (ahead, behind) = (&mut *tables.ahead, &mut *tables.behind);
    let classes = ahead.len();
    ahead.fill(L::Cell::zeroed());
    behind.fill(L::Cell::zeroed());
    for (entry, pairs) in
        math::row(tables.table, classes, symbol).iter().zip(math::rows(label_pairs, classes))
    {
        for (ahead, &pair) in ahead.iter_mut().zip(pairs) {
            lanes.add_product(ahead, lanes.load(entry), lanes.splat(pair));
        }
    }
    let partners = math::rows(tables.table, classes).zip(math::rows_mut(tables.update, classes));
    for (&count, (partner, update)) in counts.iter().zip(partners) {
        if count == 0.0 {
            continue;
        }
        let mut explained = lanes.splat(1e-30);
        for (ahead, entry) in ahead.iter().zip(partner) {
            explained = lanes.mul_add(lanes.load(ahead), lanes.load(entry), explained);
        }
        let ratio = lanes.splat(count) / explained;
        for ((ahead, entry), (update, behind)) in
            ahead.iter().zip(partner).zip(update.iter_mut().zip(&mut *behind))
        {
            lanes.add_product(update, ratio, lanes.load(ahead));
            lanes.add_product(behind, ratio, lanes.load(entry));
        }
    }
    for (update, pairs) in math::row_mut(tables.update, classes, symbol)
        .iter_mut()
        .zip(math::rows(label_pairs, classes))
    {
        for (behind, &pair) in behind.iter().zip(pairs) {
            lanes.add_product(update, lanes.load(behind), lanes.splat(pair));
        }
    }
}

/// Scales each class's column of `table` to sum to one, and leaves the former sums in `totals`.
#[cfg_attr(feature = "simd", inline(always))]
#[cfg_attr(not(feature = "simd"), inline(never))]
pub(super) fn normalise_columns<L: Lanes>(lanes: L, table: &mut [L::Cell], totals: &mut [L::Cell]) {
    totals.fill(lanes.splat(LEAST).into());
    for row in math::rows(table, totals.len()) {
        for (total, entry) in totals.iter_mut().zip(row) {
            *total = (lanes.load(total) + lanes.load(entry)).into();
        }
    }
    for row in math::rows_mut(table, totals.len()) {
        for (total, entry) in totals.iter().zip(row) {
            *entry = (lanes.load(entry) / lanes.load(total)).into();
        }
    }
}
