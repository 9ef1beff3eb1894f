//! The types that a sensor's values may come in.

/// A value in the units of the table that a model was fitted on: `i16`, `i32` or `f32`.
pub trait Sample: Copy {
    /// The nearest `f32`.
    fn to_f32(self) -> f32;

    /// The value times `2^bits`, rounded down in size and saturated, by integer instructions alone.
    /// `None` if it is not finite. Equal values give equal results, whatever their type.
    fn to_fixed(self, bits: i32) -> Option<i32>;
}

/// `size · 2^bits` with the sign of `sign`.
#[inline(always)]
fn shifted(size: u32, bits: i32, sign: i32) -> i32 {
    const LARGEST: u32 = i32::MAX as u32;
    let distance = bits.unsigned_abs().min(31);
    let size = match bits < 0 {
        true if bits < -31 => 0,
        true => size >> distance,
        false if size > LARGEST >> distance => LARGEST,
        false => size << distance,
    } as i32;
    if sign < 0 { -size } else { size }
}

impl Sample for f32 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }

    #[inline(always)]
    fn to_fixed(self, bits: i32) -> Option<i32> {
        const FRACTION_BITS: i32 = 23;
        const BIAS: i32 = 127;
        let (word, one) = (self.to_bits(), 1 << FRACTION_BITS);
        match (word >> FRACTION_BITS) as u8 {
            0 => Some(0),
            u8::MAX => None,
            exponent => {
                let bits = bits.saturating_add(i32::from(exponent) - BIAS - FRACTION_BITS);
                Some(shifted((word % one) | one, bits, word as i32))
            }
        }
    }
}

impl Sample for i32 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self as f32
    }

    #[inline(always)]
    fn to_fixed(self, bits: i32) -> Option<i32> {
        Some(shifted(self.unsigned_abs(), bits, self))
    }
}

impl Sample for i16 {
    #[inline(always)]
    fn to_f32(self) -> f32 {
        self.into()
    }

    #[inline(always)]
    fn to_fixed(self, bits: i32) -> Option<i32> {
        i32::from(self).to_fixed(bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_gives_the_truncated_product() {
        for bits in -160..160 {
            let exact = |x: f64| ((x * libm::exp2(bits.into())) as i32).max(-i32::MAX);
            for x in [0, 1, -1, 77, -12_345, i32::MIN, i32::MAX] {
                assert_eq!(x.to_fixed(bits), Some(exact(x.into())), "{x} {bits}");
            }
            for x in [0.0, -0.3, 77.0, 1e-30, f32::MAX, f32::MIN] {
                assert_eq!(x.to_fixed(bits), Some(exact(x.into())), "{x} {bits}");
            }
        }
        assert_eq!((f32::NAN.to_fixed(0), f32::INFINITY.to_fixed(-200)), (None, None));
    }
}
