//! Matrix kernels over a block of consecutive frames, held with the frames in the lanes.
//!
//! A block is a slice of [`Row`]s, one for each feature or class. In this layout a softmax needs no
//! sums across lanes, and no size has to be a multiple of the vector width.

use super::Lanes;
use crate::math;

/// Frames in a block: few enough that 128 features of them stay in the first-level cache.
pub(crate) const BLOCK: usize = 64;

/// One feature or class of every frame in a block.
pub(crate) type Row = [f32; BLOCK];

/// Rows in a tile of accumulators.
const TILE: usize = 4;

#[inline(always)]
fn cells<L: Lanes>(row: &Row) -> &[L::Cell] {
    bytemuck::cast_slice(row)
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

/// `output[j] += Σᵢ matrix[i][j] · input[i]`.
#[inline(always)]
pub(crate) fn multiply<L: Lanes>(lanes: L, matrix: Matrix<'_>, input: &[Row], output: &mut [Row]) {
    let (tiles, rest) = output.as_chunks_mut::<TILE>();
    let (pairs, single) = rest.as_chunks_mut::<2>();
    let mut column = 0;
    for tile in tiles {
        multiply_tile(lanes, matrix, &mut column, input, tile);
    }
    for pair in pairs {
        multiply_tile(lanes, matrix, &mut column, input, pair);
    }
    for row in single.as_chunks_mut::<1>().0 {
        multiply_tile(lanes, matrix, &mut column, input, row);
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "constant ranges keep the tile in registers")]
fn multiply_tile<L: Lanes, const ROWS: usize>(
    lanes: L,
    matrix: Matrix<'_>,
    column: &mut usize,
    input: &[Row],
    output: &mut [Row; ROWS],
) {
    for part in 0..BLOCK / L::WIDTH / L::SPAN {
        let first = part * L::SPAN;
        let mut sums = [[lanes.splat(0.0); 4]; ROWS];
        for j in 0..ROWS {
            for v in 0..L::SPAN {
                sums[j][v] = lanes.load(&cells::<L>(&output[j])[first + v]);
            }
        }
        for (i, row) in input.iter().enumerate() {
            let at = i * matrix.row_step + *column * matrix.column_step;
            for j in 0..ROWS {
                let Some(&weight) = matrix.values.get(at + j * matrix.column_step) else { return };
                for v in 0..L::SPAN {
                    let value = lanes.load(&cells::<L>(row)[first + v]);
                    sums[j][v] = lanes.mul_add(lanes.splat(weight), value, sums[j][v]);
                }
            }
        }
        for j in 0..ROWS {
            for v in 0..L::SPAN {
                bytemuck::cast_slice_mut::<_, L::Cell>(&mut output[j])[first + v] =
                    sums[j][v].into();
            }
        }
    }
    *column += ROWS;
}

/// `matrix[i][j] += left[i] · right[j]`, each product summed over the block's frames.
#[inline(always)]
pub(crate) fn correlate<L: Lanes>(lanes: L, left: &[Row], right: &[Row], matrix: &mut [f32]) {
    let columns = right.len().max(1);
    for (left, matrix) in left.chunks(TILE).zip(matrix.chunks_mut(TILE * columns)) {
        let left = fill_tile(left);
        for (group, right) in right.chunks(TILE).enumerate() {
            let sums = correlate_tile(lanes, left, fill_tile(right));
            for (row, sums) in matrix.chunks_mut(columns).zip(sums.as_chunks::<TILE>().0) {
                let row = row.get_mut(group * TILE..).unwrap_or_default();
                match row.first_chunk_mut::<TILE>() {
                    Some(whole) => *whole = core::array::from_fn(|j| whole[j] + sums[j]),
                    None => row.iter_mut().zip(sums).for_each(|(entry, sum)| *entry += sum),
                }
            }
        }
    }
}

#[inline(always)]
fn fill_tile(rows: &[Row]) -> [&Row; TILE] {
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
pub(crate) fn softmax(rows: &mut [Row], sharpness: f32) {
    let mut highest = [f32::MIN; BLOCK];
    for row in &*rows {
        for t in 0..BLOCK {
            highest[t] = math::max(row[t], highest[t]);
        }
    }
    let mut scale = [0.0; BLOCK];
    for row in &mut *rows {
        for t in 0..BLOCK {
            row[t] = math::exp(sharpness * (row[t] - highest[t]));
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

/// Writes a block out frame by frame, for as many frames as `frames` has room.
#[inline(always)]
pub(crate) fn scatter(rows: &[Row], frames: &mut [f32]) {
    for (t, frame) in (0..BLOCK).zip(frames.chunks_exact_mut(rows.len().max(1))) {
        for (value, row) in frame.iter_mut().zip(rows) {
            *value = row[t];
        }
    }
}
