use core::f32::consts::{LN_2, LOG2_E};
use core::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;

use super::block::Row;
use crate::{Frames, math};

/// The `(a, b)` of a comparison.
pub(crate) type Pair<L> = (<L as Lanes>::Vector, <L as Lanes>::Vector);

/// Arithmetic on `WIDTH` numbers at once. A value of the type proves that the processor can.
pub(crate) trait Lanes: Copy {
    const WIDTH: usize;
    /// Vectors in each row of a four-row tile of accumulators that still fits the registers: 1 to 4.
    const SPAN: usize;
    /// A vector in memory.
    type Cell: Pod;
    /// A vector in registers.
    type Vector: Copy
        + Into<Self::Cell>
        + Add<Output = Self::Vector>
        + Sub<Output = Self::Vector>
        + Mul<Output = Self::Vector>
        + Div<Output = Self::Vector>;

    /// `WIDTH` vectors.
    type Tile: AsRef<[Self::Vector]>;

    fn splat(self, value: f32) -> Self::Vector;
    fn load(self, cell: &Self::Cell) -> Self::Vector;
    /// `a * b + c`, fused where the processor can.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `then` in the lanes where `a > b`, and `otherwise` in the rest.
    fn if_greater(
        self,
        pair: Pair<Self>,
        then: Self::Vector,
        otherwise: Self::Vector,
    ) -> Self::Vector;
    /// The same where `a == b`.
    fn if_equal(
        self,
        pair: Pair<Self>,
        then: Self::Vector,
        otherwise: Self::Vector,
    ) -> Self::Vector;
    /// `value · 2ⁿ`, where `n` is the integer in the low nine bits of `power`.
    fn add_to_exponent(self, value: Self::Vector, power: Self::Vector) -> Self::Vector;
    /// The sum over the lanes of each vector.
    fn sums(self, vectors: [Self::Vector; 16]) -> [f32; 16];
    /// Lane `k` of vector `j` is `values[k * stride + j]`, or zero past their end.
    fn tile(self, values: &[f32], stride: usize) -> Self::Tile;

    /// Hints that `value` will be read soon.
    #[inline(always)]
    fn prefetch(self, _value: &f32) {}

    /// Writes feature `m` of frame `t` to `rows[m][t]`, and zero where there is no frame `t`.
    #[inline(always)]
    fn transpose(self, frames: Frames<'_>, rows: &mut [Row]) {
        super::transpose::load(self, frames, rows);
    }

    /// The lanes of a cell.
    #[inline(always)]
    fn values(cell: &Self::Cell) -> &[f32] {
        bytemuck::cast_slice(core::slice::from_ref(cell))
    }

    /// The lanes of a cell, to write to.
    #[inline(always)]
    fn values_mut(cell: &mut Self::Cell) -> &mut [f32] {
        bytemuck::cast_slice_mut(core::slice::from_mut(cell))
    }

    /// The natural logarithm of each lane.
    #[inline(always)]
    fn ln(self, vector: Self::Vector) -> Self::Vector {
        let mut cell: Self::Cell = vector.into();
        for value in Self::values_mut(&mut cell) {
            *value = math::ln(*value);
        }
        self.load(&cell)
    }

    /// `eˣ` with a relative error under 4e-6, for `x` held to ±60.
    ///
    /// The bound keeps products of probabilities away from denormals, which are slow on many hosts.
    #[cfg_attr(feature = "simd", inline(always))]
    #[cfg_attr(not(feature = "simd"), inline(never))]
    fn exp(self, x: Self::Vector) -> Self::Vector {
        /// Adding this rounds to an integer, and leaves that integer in the low bits.
        const ROUND: f32 = 12_582_912.0;
        let (least, most) = (self.splat(-60.0), self.splat(60.0));
        let x = self.if_greater((x, least), x, least);
        let x = self.if_greater((most, x), x, most);
        let shifted = self.mul_add(x, self.splat(LOG2_E), self.splat(ROUND));
        let r = self.mul_add(shifted - self.splat(ROUND), self.splat(-LN_2), x);
        // Written out, since a build for size would keep a loop.
        let series = self.mul_add(self.splat(1.0 / 720.0), r, self.splat(1.0 / 120.0));
        let series = self.mul_add(series, r, self.splat(1.0 / 24.0));
        let series = self.mul_add(series, r, self.splat(1.0 / 6.0));
        let series = self.mul_add(series, r, self.splat(0.5));
        let series = self.mul_add(series, r, self.splat(1.0));
        let series = self.mul_add(series, r, self.splat(1.0));
        self.add_to_exponent(series, shifted)
    }

    /// Starts some sums. Minus zero keeps this from becoming a call to `memset`, which would make a
    /// short loop save every register.
    #[inline(always)]
    fn clear(self, cells: &mut [Self::Cell]) {
        cells.fill(self.splat(-0.0).into());
    }

    /// `*cell += a * b`.
    #[inline(always)]
    fn add_product(self, cell: &mut Self::Cell, a: Self::Vector, b: Self::Vector) {
        *cell = self.mul_add(a, b, self.load(cell)).into();
    }
}

/// One lane: a plain `f32`.
#[derive(Clone, Copy)]
pub(crate) struct Single;

impl Lanes for Single {
    const WIDTH: usize = 1;
    const SPAN: usize = 4;
    type Cell = f32;
    type Vector = f32;
    type Tile = [f32; 1];

    #[inline(always)]
    fn splat(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn load(self, cell: &f32) -> f32 {
        *cell
    }

    #[inline(always)]
    fn mul_add(self, a: f32, b: f32, c: f32) -> f32 {
        a * b + c
    }

    #[inline(always)]
    fn max(self, a: f32, b: f32) -> f32 {
        math::max(a, b)
    }

    #[inline(always)]
    fn add_to_exponent(self, value: f32, power: f32) -> f32 {
        f32::from_bits(value.to_bits().wrapping_add(power.to_bits() << 23))
    }

    #[inline(always)]
    fn sums(self, vectors: [f32; 16]) -> [f32; 16] {
        vectors
    }

    #[inline(always)]
    fn if_greater(self, (a, b): Pair<Self>, then: f32, otherwise: f32) -> f32 {
        if a > b { then } else { otherwise }
    }

    #[inline(always)]
    fn if_equal(self, (a, b): Pair<Self>, then: f32, otherwise: f32) -> f32 {
        if a == b { then } else { otherwise }
    }

    #[inline(always)]
    fn tile(self, values: &[f32], _: usize) -> [f32; 1] {
        [values.first().copied().unwrap_or(0.0)]
    }
}
