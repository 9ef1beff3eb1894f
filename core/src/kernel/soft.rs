//! `f32` products and sums for parts with no FPU, equal to IEEE 754's in every bit.
//!
//! The compiler's routines serve every case alike, with a 64-bit product and a count of leading
//! zeros, neither of which a Cortex-M0 has. These do the usual case in 32 bits, and leave zeros,
//! extremes and NaN to the compiler's.

const SIGN: u32 = 1 << 31;

#[inline(always)]
fn exponent(bits: u32) -> u32 {
    (bits << 1) >> 24
}

/// The significand, with its leading one in the top bit.
#[inline(always)]
fn significand(bits: u32) -> u32 {
    (bits << 8) | SIGN
}

/// Rounds to the nearest, ties to even. The lowest bit of `significand` stands for all below it.
#[inline(always)]
fn pack(sign: u32, exponent: u32, significand: u32) -> f32 {
    let kept = significand >> 8;
    let round = ((significand & 0xFF) + (kept & 1) + 0x7F) >> 8;
    f32::from_bits((sign & SIGN) + ((exponent - 1) << 23) + kept + round)
}

#[inline(always)]
fn multiply(a: f32, b: f32) -> f32 {
    let (x, y) = (a.to_bits(), b.to_bits());
    // With both factors between 2⁻⁶³ and 2⁶³, the product is normal.
    if exponent(x).wrapping_sub(64) >= 126 || exponent(y).wrapping_sub(64) >= 126 {
        return a * b;
    }
    let (x_high, x_low, y_high, y_low) =
        (significand(x) >> 16, x & 0xFF, significand(y) >> 16, y & 0xFF);
    let low = x_high * y_low + x_low * y_high + ((x_low * y_low) >> 8);
    let (high, inexact) =
        (x_high * y_high + (low >> 8), u32::from((low | (x_low * y_low)) & 0xFF != 0));
    let power = exponent(x) + exponent(y) - 127;
    match high >= SIGN {
        true => pack(x ^ y, power + 1, high | inexact),
        false => pack(x ^ y, power, (high << 1) | inexact),
    }
}

#[inline(always)]
fn add(a: f32, b: f32) -> f32 {
    let (x, y) = (a.to_bits(), b.to_bits());
    let (large, small) = if x << 1 >= y << 1 { (x, y) } else { (y, x) };
    let (mut power, distance) = (exponent(large), exponent(large) - exponent(small));
    // In this range both terms are normal, and so is any sum but zero.
    if power.wrapping_sub(32) >= 220 || distance > 30 {
        return a + b;
    }
    let (term, other) = (significand(large) >> 1, significand(small) >> 1);
    let aligned = (other >> distance) | u32::from(other >> distance << distance != other);
    let mut sum = if (x ^ y) & SIGN == 0 { term + aligned } else { term - aligned };
    if sum == 0 {
        return 0.0;
    }
    while sum < SIGN {
        (sum, power) = (sum << 1, power - 1);
    }
    pack(large, power + 1, sum)
}

/// `sum + a · b`, rounded twice.
#[inline(never)]
pub(super) fn add_product(sum: f32, a: f32, b: f32) -> f32 {
    add(sum, multiply(a, b))
}

#[cfg(test)]
mod tests {
    use rand_core::{Rng, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn every_bit_equals_the_hardware() {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..3_000_000 {
            // Sparse bits give ties and exact results, and a near neighbour gives cancellation.
            let [a, b, c, d] = [(); 4].map(|()| rng.next_u32());
            let sparse = |bits: u32| bits & (u32::MAX << (d % 24));
            let near = (a ^ (b & SIGN)).wrapping_add(c >> (d % 32));
            for pair in [[a, b], [sparse(a), sparse(b)], [a, near], [sparse(a), sparse(near)]] {
                let [a, b] = pair.map(f32::from_bits);
                for (found, exact) in [(multiply(a, b), a * b), (add(a, b), a + b)] {
                    assert!(
                        found.to_bits() == exact.to_bits() || found.is_nan() && exact.is_nan(),
                        "{a:e} {b:e}"
                    );
                }
            }
        }
    }
}
