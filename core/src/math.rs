//! Scalar arithmetic without branches, which the compiler turns into vector code inside a kernel.

use core::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use crate::kernel::{Lanes, Single};

/// The larger of two numbers, or `b` if either is NaN. One instruction, unlike [`f32::max`].
#[inline(always)]
pub(crate) fn max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The smaller of two numbers, or `b` if either is NaN.
#[inline(always)]
pub(crate) fn min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// `max(0, x)` by the sign bit, which saves a microcontroller a floating-point comparison.
#[inline(always)]
pub(crate) fn rectify(x: f32) -> f32 {
    f32::from_bits((x.to_bits() as i32).max(0) as u32)
}

/// [`Lanes::exp`] of one number.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    Single.exp(x)
}

/// `e^(−rate · x)` with a relative error under 4e-6, held between 2⁻⁶⁴ and one.
///
/// It builds the result's bits in integer arithmetic. For one number on a microcontroller that
/// takes half the instructions of [`exp`], and far fewer where there is no FPU.
#[inline(always)]
pub(crate) fn decay(x: f32, rate: f32) -> f32 {
    const ONE: i32 = 1 << 23;
    /// `ONE · 2^(½ + t)` for |t| ≤ ½, interpolated at the Chebyshev points, highest power first.
    const SERIES: [i32; 6] = [15_886, 114_790, 658_455, 2_849_811, 8_223_001, 11_863_284];
    let halvings = ((x * (rate * (LOG2_E * ONE as f32))) as i32).clamp(0, 64 * ONE - 1);
    // With `halvings = n + ½ − t`, the bits are `126 − n` in the exponent and `2^(½ + t) − 1` in the
    // mantissa. Adding `½ − t` to the series lets the whole of `halvings` be taken off at once.
    let t = i64::from((halvings << 9) ^ i32::MAX);
    let [series @ .., linear, constant] = SERIES;
    let series = series.into_iter().chain([linear - ONE, constant + 125 * ONE + ONE / 2]);
    let bits = series.fold(0, |sum, term| ((i64::from(sum) * t) >> 32) as i32 + term);
    f32::from_bits((bits - halvings) as u32)
}

/// `ln x` with an error under 1e-6 × max(1, |ln x|). Zero gives about −88, not −∞.
#[cfg_attr(feature = "simd", inline(always))]
#[cfg_attr(not(feature = "simd"), inline(never))]
pub(crate) fn ln(x: f32) -> f32 {
    // Split x into 2ᵉ·m with m in [√½, √2), then ln m = 2 atanh((m − 1) / (m + 1)).
    let exponent = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i32) >> 23;
    let m = f32::from_bits(x.to_bits().wrapping_sub((exponent as u32) << 23));
    let s = (m - 1.0) / (m + 1.0);
    let z = s * s;
    exponent as f32 * LN_2 + s * (2.0 + z * (2.0 / 3.0 + z * (0.4 + z * (2.0 / 7.0))))
}

/// `x` to the power `y`, for positive `x`.
#[cfg_attr(feature = "simd", inline(always))]
#[cfg_attr(not(feature = "simd"), inline(never))]
pub(crate) fn pow(x: f32, y: f32) -> f32 {
    exp(y * ln(x))
}

/// `1 / √x` with a relative error under 3e-7, for a normal positive `x`: Newton's method, from a
/// guess that halves and negates the exponent.
#[inline]
pub(crate) fn inverse_root(x: f32) -> f32 {
    let improve = |y: f32| y + y * (0.5 - 0.5 * x * y * y);
    improve(improve(improve(f32::from_bits(0x5F37_59DF_u32.wrapping_sub(x.to_bits() >> 1)))))
}

/// The index of the largest value: the first of equals, and 0 if there is none.
#[inline]
pub(crate) fn argmax(values: impl IntoIterator<Item = f32>) -> usize {
    let mut best = (0, f32::NEG_INFINITY);
    for (index, value) in values.into_iter().enumerate() {
        if value > best.1 {
            best = (index, value);
        }
    }
    best.0
}

/// Scales `values` to sum to one, unless they sum to nothing, and returns their former sum.
#[cfg_attr(feature = "simd", inline)]
#[cfg_attr(not(feature = "simd"), inline(never))]
pub(crate) fn normalise(values: &mut [f32]) -> f32 {
    let total: f32 = values.iter().sum();
    if total > 0.0 {
        let scale = 1.0 / total;
        values.iter_mut().for_each(|value| *value *= scale);
    }
    total
}

/// Row `index` of a table with rows of `len`, or nothing if it has no such row.
#[inline(always)]
pub(crate) fn row<T>(table: &[T], len: usize, index: usize) -> &[T] {
    table.get(index * len..).and_then(|rest| rest.get(..len)).unwrap_or_default()
}

/// The same, to write to.
#[inline(always)]
pub(crate) fn row_mut<T>(table: &mut [T], len: usize, index: usize) -> &mut [T] {
    table.get_mut(index * len..).and_then(|rest| rest.get_mut(..len)).unwrap_or_default()
}

/// Each whole row of a table. Unlike `chunks_exact`, it cannot panic and does not divide.
#[inline(always)]
pub(crate) fn rows<T>(mut table: &[T], len: usize) -> impl Iterator<Item = &[T]> + Clone {
    core::iter::from_fn(move || table.split_off(..len.max(1)))
}

/// The same, to write to.
#[inline(always)]
pub(crate) fn rows_mut<T>(mut table: &mut [T], len: usize) -> impl Iterator<Item = &mut [T]> {
    core::iter::from_fn(move || table.split_off_mut(..len.max(1)))
}

/// Copies as many values as both slices have.
#[cfg_attr(feature = "simd", inline(always))]
#[cfg_attr(not(feature = "simd"), inline(never))]
pub(crate) fn copy<T: Copy>(from: &[T], to: &mut [T]) {
    to.iter_mut().zip(from).for_each(|(to, from)| *to = *from);
}

/// Entry `index` of each row.
#[inline(always)]
pub(crate) fn column(table: &[f32], len: usize, index: usize) -> impl Iterator<Item = f32> + Clone {
    rows(table, len).filter_map(move |row| row.get(index).copied())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_ln_keep_their_stated_bounds() {
        for step in -60_000..=60_000 {
            let x = step as f32 / 1000.0;
            let exact = libm::exp(f64::from(x));
            assert!((f64::from(exp(x)) / exact - 1.0).abs() < 4e-6, "exp({x})");
            assert!((ln(exact as f32) - x).abs() < 1e-6 * x.abs().max(1.0), "ln at {x}");
        }
    }

    #[test]
    fn the_inverse_root_keeps_its_stated_bound() {
        for step in -80_000..=80_000 {
            let x = libm::expf(step as f32 / 1000.0);
            let ratio = f64::from(inverse_root(x)) * libm::sqrt(f64::from(x));
            assert!((ratio - 1.0).abs() < 3e-7, "inverse_root({x})");
        }
    }

    #[test]
    fn decay_keeps_its_stated_bound() {
        for step in 0..=44_000 {
            let x = step as f32 / 2000.0;
            let ratio = f64::from(decay(x, 2.0)) / libm::exp(-2.0 * f64::from(x));
            assert!((ratio - 1.0).abs() < 4e-6, "decay({x})");
        }
        assert!([f32::NAN, f32::INFINITY, -5.0].iter().all(|&x| decay(x, 1.0).is_normal()));
    }

    #[test]
    fn extremes_stay_finite() {
        for x in [f32::NEG_INFINITY, f32::INFINITY, f32::NAN] {
            assert!(exp(x).is_normal());
        }
        assert!((-89.0..-87.0).contains(&ln(0.0)));
    }
}
