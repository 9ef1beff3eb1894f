//! The few random draws that the core needs.

use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

use crate::Kernel;
use crate::kernel::block::{BLOCK, Row};
use crate::kernel::dispatch;

/// A generator for one numbered task.
///
/// Each task seeds its own, so cursors store no generator, and neither the order of tasks nor the
/// number of threads changes a draw.
pub(crate) struct Random(Xoshiro128PlusPlus);

impl Random {
    pub fn new(seed: u64, task: usize) -> Self {
        // An odd multiplier keeps nearby seeds from sharing tasks.
        let mixed = seed.wrapping_mul(0xD134_2543_DE82_EF95).wrapping_add(task as u64);
        Self(Xoshiro128PlusPlus::seed_from_u64(mixed))
    }

    /// Uniform in `(0, 1]`.
    pub fn unit(&mut self) -> f32 {
        ((self.0.next_u32() >> 8) + 1) as f32 / (1 << 24) as f32
    }

    /// Uniform in `0..bound`, for a bound far below 2³².
    pub fn below(&mut self, bound: usize) -> usize {
        ((u64::from(self.0.next_u32()) * bound as u64) >> 32) as usize
    }

    /// Exponential with mean one. Normalised, a set of these is uniform on the simplex.
    pub fn exponential(&mut self) -> f32 {
        -crate::math::ln(self.unit())
    }
}

/// Cheap draws for a whole block at once: a xorshift generator in each lane.
pub(crate) struct Noise([u32; BLOCK]);

impl Noise {
    pub fn new(seed: u64, task: usize) -> Self {
        let mut random = Random::new(seed, task);
        Self(core::array::from_fn(|_| random.0.next_u32() | 1))
    }

    /// Uniform in `[0, 1)`.
    #[inline(always)]
    fn row(&mut self) -> Row {
        let mut row = [0.0; BLOCK];
        for (draw, state) in row.iter_mut().zip(&mut self.0) {
            *state ^= *state << 13;
            *state ^= *state >> 17;
            *state ^= *state << 5;
            *draw = (*state >> 8) as i32 as f32 / (1 << 24) as f32;
        }
        row
    }

    /// Copies `from`, with each value zero by this `chance`, and the others times `gain`.
    pub fn drop_out(
        &mut self,
        kernel: Kernel,
        (chance, gain): (f32, f32),
        from: &[f32],
        to: &mut [f32],
    ) {
        dispatch!(kernel, _lanes => {
            for (from, to) in from.chunks(BLOCK).zip(to.chunks_mut(BLOCK)) {
                for ((to, from), draw) in to.iter_mut().zip(from).zip(&self.row()) {
                    *to = if *draw < chance { 0.0 } else { gain * from };
                }
            }
        });
    }

    /// Replaces each chance by a one that often, and else by a zero.
    pub fn draw(&mut self, kernel: Kernel, chances: &mut [Row]) {
        dispatch!(kernel, _lanes => {
            for row in chances {
                for (chance, draw) in row.iter_mut().zip(&self.row()) {
                    *chance = if *draw < *chance { 1.0 } else { 0.0 };
                }
            }
        });
    }
}
