//! The few random draws that the core needs.

use rand_core::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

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
