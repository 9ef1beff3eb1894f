//! Matrix kernels over a block of consecutive frames, held with the frames in the lanes.
//!
//! A block is a slice of [`Row`]s, one for each feature or class. In this layout a softmax needs no
//! sums across lanes, and no size has to be a multiple of the vector width.

use core::ops::Range;

use super::Lanes;
use crate::math;

/// Frames in a block: few enough that 128 features of them stay in the first-level cache.
pub(crate) const BLOCK: usize = 64;

/// One feature or class of every frame in a block.
pub(crate) type Row = [f32; BLOCK];

/// Rows in a tile of accumulators.
const TILE: usize = 4;
/// The same where a row is one vector of two or more registers: four would leave the processor waiting.
pub(super) const TALL_TILE: usize = 6;
/// Rows that take about two thirds of a small first-level cache.
const CACHED_ROWS: usize = 80;
/// With fewer rows on its left, [`correlate`] gains less by turning the others than that costs.
const FEWEST_TO_TURN: usize = 16;

#[inline(always)]
fn cells<L: Lanes>(row: &Row) -> &[L::Cell] {
    bytemuck::cast_slice(row)
}

#[inline(always)]
fn cells_mut<L: Lanes>(row: &mut Row) -> &mut [L::Cell] {
    bytemuck::cast_slice_mut(row)
}

/// A borrowed matrix, read as `values[row * row_step + column * column_step]`.
#[derive(Clone, Copy)]
pub(crate) struct Matrix<'a> {
    values: &'a [f32],
    row_step: usize,
    column_step: usize,
}

impl<'a> Matrix<'a> {
    #[inline(always)]
    pub fn new(values: &'a [f32], columns: usize) -> Self {
        Self { values, row_step: columns, column_step: 1 }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { row_step: self.column_step, column_step: self.row_step, ..self }
    }
}

/// `output[j] = bias[j] + Σᵢ matrix[i][j] · input[i]`. The bias may be empty.
#[inline(always)]
pub(crate) fn multiply<L: Lanes>(
    lanes: L,
    (mut matrix, bias): (Matrix<'_>, &[f32]),
    input: &[Row],
    output: &mut [Row],
) {
    if L::SPAN > 1 {
        return multiply_part(lanes, (matrix, Some(bias)), input, output);
    }
    // Narrow tiles read the input many times, so they take a part that stays in cache.
    let (parts, mut bias) = (input.len().div_ceil(CACHED_ROWS).max(1), Some(bias));
    for input in input.chunks(input.len().div_ceil(parts).max(1)) {
        multiply_part(lanes, (matrix, bias.take()), input, output);
        matrix.values = matrix.values.get(input.len() * matrix.row_step..).unwrap_or_default();
    }
}

/// [`multiply`], but with no bias at all it adds to `output`, which only narrow tiles can.
#[inline(always)]
fn multiply_part<L: Lanes>(
    lanes: L,
    layer: (Matrix<'_>, Option<&[f32]>),
    input: &[Row],
    output: &mut [Row],
) {
    // Two tiles of four are faster than one of six and one of two.
    let tall = if L::SPAN == 1 { output.len() / TALL_TILE } else { 0 };
    let tall = tall.saturating_sub(usize::from(output.len() % TALL_TILE == 2)) * TALL_TILE;
    let (tall, rest) = output.split_at_mut_checked(tall).unwrap_or_default();
    let (tiles, rest) = rest.as_chunks_mut::<TILE>();
    let (pairs, single) = rest.as_chunks_mut::<2>();
    let mut column = 0;
    for tile in tall.as_chunks_mut::<TALL_TILE>().0 {
        multiply_tile(lanes, layer, &mut column, input, tile);
    }
    for tile in tiles {
        multiply_tile(lanes, layer, &mut column, input, tile);
    }
    for pair in pairs {
        multiply_tile(lanes, layer, &mut column, input, pair);
    }
    for row in single.as_chunks_mut::<1>().0 {
        multiply_tile(lanes, layer, &mut column, input, row);
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant ranges keep the tile in registers")]
fn multiply_tile<L: Lanes, const ROWS: usize>(
    lanes: L,
    (matrix, bias): (Matrix<'_>, Option<&[f32]>),
    column: &mut usize,
    input: &[Row],
    output: &mut [Row; ROWS],
) {
    // Cut to one length, the columns share each check of an index.
    let (mut columns, length) = ([&[][..]; ROWS], (input.len().max(1) - 1) * matrix.row_step + 1);
    for j in 0..ROWS {
        let rest = matrix.values.get((*column + j) * matrix.column_step..);
        let Some(weights) = rest.and_then(|rest| rest.get(..length)) else { return };
        columns[j] = weights;
    }
    for part in 0..BLOCK / L::WIDTH / L::SPAN {
        let first = part * L::SPAN;
        let mut sums = [[lanes.splat(0.0); 4]; ROWS];
        for j in 0..ROWS {
            sums[j] = match bias {
                Some(bias) => [lanes.splat(bias.get(*column + j).copied().unwrap_or(0.0)); 4],
                None => [lanes.load(&cells::<L>(&output[j])[first]); 4],
            };
        }
        for (i, row) in input.iter().enumerate() {
            for j in 0..ROWS {
                let Some(&weight) = columns[j].get(i * matrix.row_step) else { return };
                for v in 0..L::SPAN {
                    let value = lanes.load(&cells::<L>(row)[first + v]);
                    sums[j][v] = lanes.mul_add(lanes.splat(weight), value, sums[j][v]);
                }
            }
        }
        for j in 0..ROWS {
            for v in 0..L::SPAN {
                cells_mut::<L>(&mut output[j])[first + v] = sums[j][v].into();
            }
        }
    }
    *column += ROWS;
}

/// `matrix[i][j] += left[i] · right[j]`, each product summed over the block's frames.
#[inline(always)]
pub(crate) fn correlate<L: Lanes>(lanes: L, left: &[Row], right: &[Row], matrix: &mut [f32]) {
    let (columns, mut done) = (right.len().max(1), 0);
    if L::SPAN == 1 && left.len() * right.len() >= BLOCK {
        correlate_turned::<L, TALL_TILE, 1>(lanes, left, right, matrix, &mut done);
    } else if L::SPAN == 4 && L::WIDTH > 1 && left.len() >= FEWEST_TO_TURN {
        correlate_turned::<L, 4, 4>(lanes, left, right, matrix, &mut done);
        correlate_turned::<L, 8, 2>(lanes, left, right, matrix, &mut done);
        correlate_turned::<L, 8, 1>(lanes, left, right, matrix, &mut done);
    }
    let right = right.get(done..).unwrap_or_default();
    for (left, matrix) in left.chunks(TILE).zip(matrix.chunks_mut(TILE * columns)) {
        let left = fill_tile(left);
        for (group, right) in right.chunks(TILE).enumerate() {
            let sums = correlate_tile(lanes, left, fill_tile(right));
            for (row, sums) in matrix.chunks_mut(columns).zip(sums.as_chunks::<TILE>().0) {
                let row = row.get_mut(done + group * TILE..).unwrap_or_default();
                match row.first_chunk_mut::<TILE>() {
                    Some(whole) => *whole = core::array::from_fn(|j| whole[j] + sums[j]),
                    None => row.iter_mut().zip(sums).for_each(|(entry, sum)| *entry += sum),
                }
            }
        }
    }
}

/// [`correlate`] for the columns after the first `done`, while they nearly fill `CELLS` vectors.
///
/// It turns those rows of `right` so that the columns are in the lanes. No sum then crosses them.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant ranges keep the tile in registers")]
fn correlate_turned<L: Lanes, const ROWS: usize, const CELLS: usize>(
    lanes: L,
    left: &[Row],
    right: &[Row],
    matrix: &mut [f32],
    done: &mut usize,
) {
    let (columns, width) = (right.len().max(1), CELLS * L::WIDTH);
    // Sums across lanes cost more where a vector takes several registers.
    let wasted = if L::SPAN == 1 { L::WIDTH - TILE / 2 } else { L::WIDTH / 2 };
    while right.len() - *done + wasted > width {
        let group = &right[*done..right.len().min(*done + width)];
        let mut turned = [[lanes.splat(0.0); CELLS]; BLOCK];
        for (v, rows) in (0..CELLS).zip(group.chunks(L::WIDTH)) {
            for (part, turned) in turned.chunks_mut(L::WIDTH).enumerate() {
                let values = rows.as_flattened().get(part * L::WIDTH..).unwrap_or_default();
                for (frame, &vector) in turned.iter_mut().zip(lanes.tile(values, BLOCK).as_ref()) {
                    frame[v] = vector;
                }
            }
        }
        for (left, matrix) in left.chunks(ROWS).zip(matrix.chunks_mut(ROWS * columns)) {
            let (left, mut sums) = (fill_tile::<ROWS>(left), [[lanes.splat(0.0); CELLS]; ROWS]);
            for t in 0..BLOCK {
                for i in 0..ROWS {
                    let value = lanes.splat(left[i][t]);
                    for v in 0..CELLS {
                        sums[i][v] = lanes.mul_add(value, turned[t][v], sums[i][v]);
                    }
                }
            }
            for i in 0..ROWS {
                let entries = matrix.get_mut(i * columns + *done..).unwrap_or_default();
                // Lanes past the group hold zeros, which do no harm to the next row's entries.
                add_vectors(lanes, sums[i], entries);
            }
        }
        *done += group.len();
    }
}

/// Adds the lanes of `vectors` to as many of `entries` as there are.
#[inline(always)]
fn add_vectors<L: Lanes, const N: usize>(lanes: L, vectors: [L::Vector; N], entries: &mut [f32]) {
    if let Some(entries) = entries.get_mut(..N * L::WIDTH) {
        for (cell, vector) in
            bytemuck::cast_slice_mut::<_, L::Cell>(entries).iter_mut().zip(vectors)
        {
            *cell = (lanes.load(cell) + vector).into();
        }
    } else {
        let cells: [L::Cell; N] = vectors.map(Into::into);
        let sums: &[f32] = bytemuck::cast_slice(&cells);
        entries.iter_mut().zip(sums).for_each(|(entry, sum)| *entry += sum);
    }
}

#[inline(always)]
fn fill_tile<const ROWS: usize>(rows: &[Row]) -> [&Row; ROWS] {
    core::array::from_fn(|i| rows.get(i).unwrap_or(&[0.0; BLOCK]))
}

#[inline(always)]
fn correlate_tile<L: Lanes>(lanes: L, left: [&Row; TILE], right: [&Row; TILE]) -> [f32; 16] {
    let mut sums = [lanes.splat(0.0); TILE * TILE];
    for v in 0..BLOCK / L::WIDTH {
        for i in 0..TILE {
            let a = lanes.load(&cells::<L>(left[i])[v]);
            for j in 0..TILE {
                let b = lanes.load(&cells::<L>(right[j])[v]);
                sums[i * TILE + j] = lanes.mul_add(a, b, sums[i * TILE + j]);
            }
        }
    }
    lanes.sums(sums)
}

/// The sum of a row.
#[inline(always)]
pub(crate) fn total(row: &Row) -> f32 {
    let mut sums = [0.0; 8];
    for part in row.as_chunks::<8>().0 {
        for (sum, value) in sums.iter_mut().zip(part) {
            *sum += value;
        }
    }
    sums.iter().sum()
}

/// Adds the sum of each row to `totals`.
#[inline(always)]
pub(crate) fn add_totals<L: Lanes>(lanes: L, rows: &[Row], totals: &mut [f32]) {
    if L::WIDTH == 1 || rows.len() < TILE {
        return totals.iter_mut().zip(rows).for_each(|(sum, row)| *sum += total(row));
    }
    for (rows, totals) in rows.chunks(16).zip(totals.chunks_mut(16)) {
        let mut sums = [lanes.splat(0.0); 16];
        for (sum, row) in sums.iter_mut().zip(fill_tile::<16>(rows)) {
            for cell in cells::<L>(row) {
                *sum = *sum + lanes.load(cell);
            }
        }
        totals.iter_mut().zip(lanes.sums(sums)).for_each(|(total, sum)| *total += sum);
    }
}

/// `Σⱼ a[j] · b[j]` for each frame.
#[inline(always)]
pub(crate) fn dot(a: &[Row], b: &[Row]) -> Row {
    let mut sums = [0.0; BLOCK];
    for (a, b) in a.iter().zip(b) {
        for t in 0..BLOCK {
            sums[t] += a[t] * b[t];
        }
    }
    sums
}

/// Replaces each frame's scores `z` by `softmax(sharpness · z)`.
#[inline(always)]
pub(crate) fn softmax<L: Lanes>(lanes: L, rows: &mut [Row], sharpness: f32) {
    let mut highest = [f32::MIN; BLOCK];
    for row in &*rows {
        for t in 0..BLOCK {
            highest[t] = math::max(row[t], highest[t]);
        }
    }
    let mut scale = [0.0; BLOCK];
    for row in &mut *rows {
        for (cell, highest) in cells_mut::<L>(row).iter_mut().zip(cells::<L>(&highest)) {
            *cell =
                lanes.exp(lanes.splat(sharpness) * (lanes.load(cell) - lanes.load(highest))).into();
        }
        for t in 0..BLOCK {
            scale[t] += row[t];
        }
    }
    for total in &mut scale {
        *total = 1.0 / *total;
    }
    for row in rows {
        for t in 0..BLOCK {
            row[t] *= scale[t];
        }
    }
}

/// The index of each frame's highest score, the first of equals, or infinity if its scores are NaN.
#[inline(always)]
pub(crate) fn argmax<L: Lanes>(lanes: L, rows: &[Row]) -> Row {
    let mut found = [0.0; BLOCK];
    for (pair, found) in cells_mut::<L>(&mut found).as_chunks_mut::<2>().0.iter_mut().enumerate() {
        let mut best = [(lanes.splat(f32::MIN), lanes.splat(f32::INFINITY)); 2];
        let mut index = lanes.splat(0.0);
        for row in rows {
            for (v, (highest, at)) in best.iter_mut().enumerate() {
                let score = lanes.load(&cells::<L>(row)[2 * pair + v]);
                *at = lanes.if_greater((score, *highest), index, *at);
                *highest = lanes.if_greater((score, *highest), score, *highest);
            }
            index = index + lanes.splat(1.0);
        }
        *found = [best[0].1.into(), best[1].1.into()];
    }
    found
}

/// Writes a block out frame by frame, for as many frames as `frames` has room.
#[inline(always)]
pub(crate) fn scatter(rows: &[Row], frames: &mut [f32]) {
    for (t, frame) in (0..BLOCK).zip(frames.chunks_exact_mut(rows.len().max(1))) {
        for (value, row) in frame.iter_mut().zip(rows) {
            *value = row[t];
        }
    }
}

/// One for the frames in `range`, and zero for the rest.
#[inline(always)]
pub(crate) fn mask(range: Range<usize>) -> Row {
    let (start, end) = (range.start as i32, range.end as i32);
    let mut mask = [0.0; BLOCK];
    for (t, value) in (0..).zip(&mut mask) {
        *value = if start <= t && t < end { 1.0 } else { 0.0 };
    }
    mask
}
