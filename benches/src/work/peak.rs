//! The most arithmetic that one core can do, which the kernels are measured against.

use std::hint::black_box;

use fearless_simd::{Level, Simd, SimdBase, SimdFloat, dispatch};
use labelfree_core::Kernel;

use super::{FRAMES, Job, Shape};

/// Independent sums: enough to hide the latency of a multiply-add, and few enough for the registers.
const CHAINS: usize = 12;

/// As many multiply-adds as a dense layer of this shape has, with nothing to load or store.
pub fn multiply_adds(shape: Shape, _: Kernel) -> Job {
    let count = FRAMES * shape.features * shape.classes;
    Box::new(move || dispatch!(Level::new(), simd => in_registers(simd, count)))
}

#[inline(always)]
fn in_registers<S: Simd>(simd: S, count: usize) {
    let half = black_box(S::f32s::splat(simd, 0.5));
    let mut sums = black_box([half; CHAINS]);
    for _ in 0..count / CHAINS / S::f32s::LEN {
        for sum in &mut sums {
            *sum = sum.mul_add(half, half);
        }
    }
    black_box(sums.map(|sum| sum));
}
