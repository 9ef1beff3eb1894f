//! Weighted sums of frames, held with the features in the lanes.
//!
//! [`correlate`](super::block::correlate) adds across lanes after every block. Where the frames are
//! at hand as they were stored, these sums need that never: they are transposed once, at the end.

use super::Lanes;
use super::block::{BLOCK, Row, TALL_TILE};
use crate::arena::Arena;

/// The widest vector of any kernel.
const PADDING: usize = 16;

/// `sums[j][i] = Σₜ weights[j][t] · frames[t][i]`, for an even number of rows of weights.
pub(crate) struct Moments<'a> {
    width: usize,
    sums: &'a mut [f32],
    /// A padded copy of the last block, as a load may run on past its frame.
    last: &'a mut [f32],
}

impl<'a> Moments<'a> {
    pub fn words(width: usize, rows: usize) -> usize {
        rows * width.next_multiple_of(PADDING) + BLOCK * width + PADDING
    }

    pub fn new(width: usize, rows: usize, arena: &mut Arena<'a>) -> Self {
        let sums: &mut [f32] = arena.take(rows * width.next_multiple_of(PADDING));
        sums.fill(0.0);
        Self { width, sums, last: arena.take(BLOCK * width + PADDING) }
    }

    /// Adds the block that `values` begin with. Frames that it lacks count as zeros.
    #[inline(always)]
    pub fn add<L: Lanes>(&mut self, lanes: L, values: &[f32], weights: &[Row]) {
        let values = match self.last.split_at_mut_checked(values.len()) {
            Some((copy, padding)) => {
                copy.copy_from_slice(values);
                padding.fill(0.0);
                &*self.last
            }
            None => values,
        };
        let (stride, cells) =
            (self.width.next_multiple_of(PADDING) / L::WIDTH, self.width.div_ceil(L::WIDTH));
        let mut tiles = Tiles {
            lanes,
            values,
            width: self.width,
            stride,
            sums: bytemuck::cast_slice_mut(self.sums),
        };
        let mut cell = 0;
        while cell < cells {
            // Tall tiles where they are narrow, so that enough sums are under way at once.
            let mut row = 0;
            if L::SPAN == 4 && cell + 4 <= cells {
                tiles.add::<4, 4>(weights, &mut row, cell);
                tiles.add::<2, 4>(weights, &mut row, cell);
                cell += 4;
            } else {
                if L::SPAN == 4 {
                    tiles.add::<12, 1>(weights, &mut row, cell);
                } else {
                    tiles.add::<TALL_TILE, 1>(weights, &mut row, cell);
                }
                tiles.add::<4, 1>(weights, &mut row, cell);
                tiles.add::<2, 1>(weights, &mut row, cell);
                cell += 1;
            }
        }
    }

    /// Adds the sums of rows `first..` to a matrix of `columns` that is laid out feature by feature.
    pub fn add_to(&self, first: usize, columns: usize, matrix: &mut [f32]) {
        let rows = self.sums.chunks(self.width.next_multiple_of(PADDING).max(1)).skip(first);
        for (column, sums) in (0..columns).zip(rows) {
            let entries = matrix.iter_mut().skip(column).step_by(columns).take(self.width);
            entries.zip(sums).for_each(|(entry, sum)| *entry += sum);
        }
    }
}

struct Tiles<'a, L: Lanes> {
    lanes: L,
    values: &'a [f32],
    width: usize,
    stride: usize,
    sums: &'a mut [L::Cell],
}

impl<L: Lanes> Tiles<'_, L> {
    /// Adds as many tiles of `ROWS` by `CELLS` as fit from `row` on, and moves `row` past them.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "constant ranges keep the tile in registers")]
    fn add<const ROWS: usize, const CELLS: usize>(
        &mut self,
        weights: &[Row],
        row: &mut usize,
        cell: usize,
    ) {
        let lanes = self.lanes;
        for weights in weights.get(*row..).unwrap_or_default().as_chunks::<ROWS>().0 {
            let mut tile = [[lanes.splat(0.0); CELLS]; ROWS];
            for t in 0..BLOCK {
                let at = t * self.width + cell * L::WIDTH;
                let Some(frame) = self.values.get(at..at + CELLS * L::WIDTH) else { return };
                let frame: &[L::Cell] = bytemuck::cast_slice(frame);
                for j in 0..ROWS {
                    let weight = lanes.splat(weights[j][t]);
                    for v in 0..CELLS {
                        tile[j][v] = lanes.mul_add(weight, lanes.load(&frame[v]), tile[j][v]);
                    }
                }
            }
            for j in 0..ROWS {
                let sums = self.sums.get_mut((*row + j) * self.stride + cell..);
                let Some(sums) = sums.and_then(<[_]>::first_chunk_mut::<CELLS>) else { return };
                for v in 0..CELLS {
                    sums[v] = (lanes.load(&sums[v]) + tile[j][v]).into();
                }
            }
            *row += ROWS;
        }
    }
}
