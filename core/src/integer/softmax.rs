//! Powers of two and normalising.

use super::{CERTAIN, FRACTION_BITS};

/// `2^−f` for each fraction `f`, in units of [`CERTAIN`].
static FRACTIONS: [u16; 1 << FRACTION_BITS] = {
    /// `2^(−1/256)`.
    const RATIO: f64 = 0.997_296_056_085_470_1;
    let (mut table, mut index, mut power) = ([0; _], 0, CERTAIN as f64);
    while index < table.len() {
        table[index] = (power + 0.5) as u16;
        (index, power) = (index + 1, power * RATIO);
    }
    table
};

/// Replaces each `x` by `2^(gain − x / 256)`, in units of [`CERTAIN`].
#[inline(always)]
pub(super) fn powers(exponents: &mut [i32], gain: u32) -> &mut [u32] {
    for x in exponents.iter_mut() {
        let held = (*x).clamp(0, (32 << FRACTION_BITS) - 1);
        *x = (i32::from(FRACTIONS[usize::from(held as u8)]) << gain) >> (held >> FRACTION_BITS);
    }
    bytemuck::cast_slice_mut(exponents)
}

/// Scales `weights`, which must sum to under 2³¹, so that they sum to just under [`CERTAIN`].
#[inline(always)]
pub(super) fn normalise(weights: impl Iterator<Item = u32> + Clone, probabilities: &mut [u16]) {
    let scale = (1_u32 << 31).checked_div(weights.clone().sum()).unwrap_or(0);
    probabilities.iter_mut().zip(weights).for_each(|(p, w)| *p = ((w * scale) >> 16) as u16);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn powers_are_right_to_the_last_bit() {
        for x in (0..10_000).chain([i32::MAX]) {
            let exact = libm::exp2(15.0 - f64::from(x) / 256.0);
            assert!((f64::from(powers(&mut [x], 0)[0]) - exact).abs() < 1.1, "{x}");
        }
    }
}
