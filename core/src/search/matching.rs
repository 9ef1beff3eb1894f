//! Pair matching: tables `G = p(symbol | label)` for which `G B Gᵀ` explains the symbol pairs at
//! every lag, `B` being the prior's label pairs.
//!
//! This is EM on the pair counts, so its cost does not grow with the input. Each lane holds a table.

use core::task::{Poll, ready};

use bytemuck::Zeroable;

use super::Problem;
use crate::Budget;
use crate::kernel::Lanes;

/// Keeps an entry from reaching zero, from where a multiplicative update could not bring it back.
const LEAST: f32 = 1e-9;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Matching {
    round: usize,
    /// The next row of the counts, through all lags.
    row: usize,
}

/// The lanes' memory: `table` and `update` have a cell for each symbol and class, `spare` two for
/// each class.
pub(super) struct Tables<'a, L: Lanes> {
    pub table: &'a mut [L::Cell],
    pub update: &'a mut [L::Cell],
    pub spare: &'a mut [L::Cell],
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
        let (alphabet, classes) = (problem.stream.alphabet, problem.prior.classes());
        while self.round < problem.effort.matching_rounds {
            ready!(budget.spend((3 * alphabet + 2 * classes) * classes));
            if self.row == 0 {
                normalise_columns(lanes, tables.table, &mut tables.spare[..classes]);
                tables.update.fill(L::Cell::zeroed());
            }
            let counts = &symbol_pairs[self.row * alphabet..][..alphabet];
            let label_pairs = &problem.label_pairs[self.row / alphabet * classes * classes..];
            explain_row(lanes, self.row % alphabet, counts, label_pairs, &mut tables);
            self.row += 1;
            if self.row * alphabet == symbol_pairs.len() {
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
    let classes = tables.spare.len() / 2;
    tables.spare.fill(L::Cell::zeroed());
    let (ahead, behind) = tables.spare.split_at_mut(classes);
    let own = symbol * classes..(symbol + 1) * classes;
    for (entry, pairs) in tables.table[own.clone()].iter().zip(label_pairs.chunks(classes)) {
        for (ahead, &pair) in ahead.iter_mut().zip(pairs) {
            lanes.add_product(ahead, lanes.load(entry), lanes.splat(pair));
        }
    }
    let partners = tables.table.chunks_exact(classes).zip(tables.update.chunks_exact_mut(classes));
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
    for (update, pairs) in tables.update[own].iter_mut().zip(label_pairs.chunks(classes)) {
        for (behind, &pair) in behind.iter().zip(pairs) {
            lanes.add_product(update, lanes.load(behind), lanes.splat(pair));
        }
    }
}

/// Scales each class's column of `table` to sum to one, and leaves the former sums in `totals`.
#[inline(always)]
pub(super) fn normalise_columns<L: Lanes>(lanes: L, table: &mut [L::Cell], totals: &mut [L::Cell]) {
    totals.fill(lanes.splat(LEAST).into());
    for row in table.chunks_exact(totals.len()) {
        for (total, entry) in totals.iter_mut().zip(row) {
            *total = (lanes.load(total) + lanes.load(entry)).into();
        }
    }
    for row in table.chunks_exact_mut(totals.len()) {
        for (total, entry) in totals.iter().zip(row) {
            *entry = (lanes.load(entry) / lanes.load(total)).into();
        }
    }
}
