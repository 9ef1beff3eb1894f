//! Moves values between memory, where a frame's are together, and the lanes, where they are apart.

use super::Lanes;
use super::block::{BLOCK, Row};
use crate::Frames;

/// Writes `values[k * stride + j]` to lane `k` of `cells[j]`, and zero where there is no such value.
#[inline(always)]
pub(crate) fn gather<L: Lanes>(lanes: L, values: &[f32], stride: usize, cells: &mut [L::Cell]) {
    for (group, cells) in cells.chunks_mut(L::WIDTH).enumerate() {
        let tile = lanes.tile(values.get(group * L::WIDTH..).unwrap_or_default(), stride);
        // A loop of constant length is unrolled, and then shuffles that no cell needs are skipped.
        for (index, &vector) in tile.as_ref().iter().enumerate() {
            let Some(cell) = cells.get_mut(index) else { return };
            *cell = vector.into();
        }
    }
}

/// The reverse of [`gather`], for a whole number of tiles: each lane's values, one lane after another.
#[inline(always)]
pub(crate) fn spread<L: Lanes>(lanes: L, cells: &[L::Cell], spread: &mut [L::Cell]) {
    let groups = cells.len() / L::WIDTH;
    for (group, cells) in cells.chunks_exact(L::WIDTH).enumerate() {
        let tile = lanes.tile(bytemuck::cast_slice(cells), L::WIDTH);
        for (lane, &vector) in tile.as_ref().iter().enumerate() {
            let Some(cell) = spread.get_mut(lane * groups + group) else { return };
            *cell = vector.into();
        }
    }
}

/// Writes feature `m` of frame `t` to `rows[m][t]`, and zero where there is no frame `t`.
///
/// It is faster if `frames` goes on past the block.
#[inline(always)]
pub(super) fn load<L: Lanes>(lanes: L, frames: Frames<'_>, rows: &mut [Row]) {
    for part in 0..BLOCK / L::WIDTH {
        for (group, rows) in rows.chunks_mut(L::WIDTH).enumerate() {
            // A load may run on into the next frame: those lanes land in rows that are not kept.
            let values = frames.values().get((part * frames.width() + group) * L::WIDTH..);
            let tile = lanes.tile(values.unwrap_or_default(), frames.width());
            // The processor does not foresee sixteen strides, so ask for the next part in order.
            let ahead = ((part + 1) * frames.width() + group * L::WIDTH) * L::WIDTH;
            if let Some(ahead) = frames.values().get(ahead..ahead + L::WIDTH * L::WIDTH) {
                for line in ahead.chunks_exact(L::WIDTH) {
                    lanes.prefetch(&line[0]);
                }
            }
            for (index, &vector) in tile.as_ref().iter().enumerate() {
                let Some(row) = rows.get_mut(index) else { break };
                bytemuck::cast_slice_mut::<_, L::Cell>(row)[part] = vector.into();
            }
        }
    }
}
