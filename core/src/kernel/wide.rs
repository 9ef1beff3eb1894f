//! Sixteen lanes on a host: one AVX-512 register, two of AVX2, or four of NEON or SSE.

use fearless_simd::{
    Bytes, Level, Select, Simd, SimdBase, SimdCombine, SimdFloat, f32x4, f32x16, u32x16,
};

use super::lanes::{Lanes, Pair};
use crate::math;

pub(super) const WIDTH: usize = 16;

/// The levels that this processor can run, best first.
pub(super) fn levels() -> impl Iterator<Item = Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let levels = [
        best.as_avx512().map(Level::Avx512),
        best.as_avx2().map(Level::Avx2),
        best.as_sse4_2().map(Level::Sse4_2),
        best.as_sse2().map(Level::Sse2),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let levels = [(!best.is_fallback()).then_some(best)];
    levels.into_iter().flatten()
}

pub(super) fn name(level: Level) -> &'static str {
    match level {
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx512(_) => "avx512",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Avx2(_) => "avx2",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse4_2(_) => "sse4.2",
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        Level::Sse2(_) => "sse2",
        #[cfg(target_arch = "aarch64")]
        Level::Neon(_) => "neon",
        _ => "simd",
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Wide<S>(pub S);

impl<S: Simd> Wide<S> {
    /// A perfect shuffle of all 256 lanes. Four of them transpose the tile.
    #[inline(always)]
    fn shuffle(tile: [f32x16<S>; WIDTH]) -> [f32x16<S>; WIDTH] {
        let mut next = tile;
        for i in 0..WIDTH / 2 {
            (next[2 * i], next[2 * i + 1]) = tile[i].interleave(tile[i + WIDTH / 2]);
        }
        next
    }

    /// Four vectors of a [`Lanes::tile`], in squares of four by four that need few registers.
    #[inline(always)]
    fn columns<const FIRST: usize>(self, values: &[f32], stride: usize) -> [f32x16<S>; 4] {
        let [a, b, c, d] = [
            self.square(values, FIRST, stride),
            self.square(values, FIRST + 4 * stride, stride),
            self.square(values, FIRST + 8 * stride, stride),
            self.square(values, FIRST + 12 * stride, stride),
        ];
        let mut columns = [self.splat(0.0); 4];
        for (j, column) in columns.iter_mut().enumerate() {
            *column = a[j].combine(b[j]).combine(c[j].combine(d[j]));
        }
        columns
    }

    #[inline(always)]
    fn square(self, values: &[f32], first: usize, stride: usize) -> [f32x4<S>; 4] {
        let mut square = [f32x4::splat(self.0, 0.0); 4];
        for (row, vector) in square.iter_mut().enumerate() {
            *vector = f32x4::from_slice(self.0, &values[first + row * stride..][..4]);
        }
        for _ in 0..2 {
            let [a, b, c, d] = square;
            ((square[0], square[1]), (square[2], square[3])) = (a.interleave(c), b.interleave(d));
        }
        square
    }

    /// Folds the first `2 * HALF` vectors into the first `HALF`, keeping their sums apart.
    #[inline(always)]
    fn fold<const HALF: usize>(vectors: &mut [f32x16<S>; WIDTH]) {
        for i in 0..HALF {
            let (low, high) = vectors[i].interleave(vectors[i + HALF]);
            vectors[i] = low + high;
        }
    }
}

impl<S: Simd> Lanes for Wide<S> {
    const WIDTH: usize = WIDTH;
    const SPAN: usize = if <S::f32s as SimdBase<S>>::LEN == WIDTH { 4 } else { 1 };
    type Cell = [f32; WIDTH];
    type Vector = f32x16<S>;
    type Tile = [f32x16<S>; WIDTH];

    #[inline(always)]
    fn splat(self, value: f32) -> f32x16<S> {
        f32x16::splat(self.0, value)
    }

    #[inline(always)]
    fn load(self, cell: &[f32; WIDTH]) -> f32x16<S> {
        f32x16::load_array_ref(self.0, cell)
    }

    #[inline(always)]
    fn mul_add(self, a: f32x16<S>, b: f32x16<S>, c: f32x16<S>) -> f32x16<S> {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn max(self, a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
        a.max(b)
    }

    #[inline(always)]
    fn add_to_exponent(self, value: f32x16<S>, power: f32x16<S>) -> f32x16<S> {
        (value.bitcast::<u32x16<S>>() + (power.bitcast::<u32x16<S>>() << 23)).bitcast()
    }

    #[inline(always)]
    fn sums(self, mut vectors: [f32x16<S>; 16]) -> [f32; 16] {
        Self::fold::<8>(&mut vectors);
        Self::fold::<4>(&mut vectors);
        Self::fold::<2>(&mut vectors);
        Self::fold::<1>(&mut vectors);
        vectors[0].into()
    }

    #[inline(always)]
    fn if_greater(self, (a, b): Pair<Self>, then: f32x16<S>, otherwise: f32x16<S>) -> f32x16<S> {
        a.simd_gt(b).select(then, otherwise)
    }

    #[inline(always)]
    fn if_equal(self, (a, b): Pair<Self>, then: f32x16<S>, otherwise: f32x16<S>) -> f32x16<S> {
        a.simd_eq(b).select(then, otherwise)
    }

    #[cfg(target_arch = "x86_64")]
    #[inline(always)]
    fn prefetch(self, value: &f32) {
        use core::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline]
            fn hint(sse2: Sse2, value: &f32) {
                _mm_prefetch::<_MM_HINT_T1>(core::ptr::from_ref(value).cast());
            }
        );
        if let Some(sse2) = self.0.level().as_sse2() {
            hint(sse2, value);
        }
    }

    #[inline(always)]
    fn tile(self, values: &[f32], stride: usize) -> Self::Tile {
        let copy;
        let (values, stride) = if values.len() >= (WIDTH - 1) * stride + WIDTH {
            (values, stride)
        } else {
            copy = padded(values, stride);
            (copy.as_flattened(), WIDTH)
        };
        // A stride that cannot overflow lets one check of the length serve every load.
        let stride = stride.min(usize::MAX / (2 * WIDTH));
        let values = &values[..(WIDTH - 1) * stride + WIDTH];
        if Self::SPAN == 1 {
            let [a, b, c, d] = self.columns::<0>(values, stride);
            let [e, f, g, h] = self.columns::<4>(values, stride);
            let [i, j, k, l] = self.columns::<8>(values, stride);
            let [m, n, o, p] = self.columns::<12>(values, stride);
            return [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p];
        }
        let mut tile = [self.splat(0.0); WIDTH];
        for (lane, vector) in tile.iter_mut().enumerate() {
            *vector = f32x16::from_slice(self.0, &values[lane * stride..lane * stride + WIDTH]);
        }
        Self::shuffle(Self::shuffle(Self::shuffle(Self::shuffle(tile))))
    }
}

/// What there is of a tile at the end of `values`, with zeros for the rest.
#[cold]
fn padded(values: &[f32], stride: usize) -> [[f32; WIDTH]; WIDTH] {
    let mut padded = [[0.0; WIDTH]; WIDTH];
    for (lane, row) in padded.iter_mut().enumerate() {
        math::copy(values.get(lane * stride..).unwrap_or_default(), row);
    }
    padded
}
