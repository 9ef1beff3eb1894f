//! Scaling a feature without floating point.

use bytemuck::{Pod, Zeroable};

use super::ONE;
use crate::error::ensure;
use crate::{Error, Sample, scaling};

const SATURATION: i16 = scaling::SATURATION as i16 * ONE;

/// The scaling of one feature: `((x · 2^bits − centre) · gain) >> 15`, rounded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Scale {
    centre: i32,
    gain: i16,
    bits: i16,
}

impl Scale {
    /// `bits` brings a standard deviation to between this power of two and the next.
    const SPREAD_BITS: i32 = 10;
    /// An offset this large is past [`SATURATION`], and times any gain it still fits 32 bits.
    const FARTHEST: i32 = 1 << (Self::SPREAD_BITS + 7);
    const GAIN_BITS: u32 = 15;

    /// Refuses a feature whose mean is over about a million standard deviations from zero.
    pub fn quantise(scale: scaling::Scale) -> Result<Self, Error> {
        if scale.gain == 0.0 {
            return Ok(Self::zeroed());
        }
        let (mantissa, exponent) = libm::frexpf(scale.gain);
        let bits = exponent + Self::SPREAD_BITS;
        let centre = scale.centre.to_fixed(bits).ok_or(Error::Limit)?;
        ensure(centre.abs() < i32::MAX - Self::FARTHEST, Error::Limit)?;
        let gain =
            libm::ldexpf(mantissa * f32::from(ONE), Self::GAIN_BITS as i32 - Self::SPREAD_BITS);
        Ok(Self { centre, gain: libm::roundf(gain) as i16, bits: bits as i16 })
    }

    /// Scales one value, unless it is missing.
    #[inline(always)]
    pub fn apply(self, value: impl Sample) -> Option<i16> {
        let offset = value.to_fixed(self.bits.into())?.saturating_sub(self.centre);
        let product = offset.clamp(-Self::FARTHEST, Self::FARTHEST).wrapping_mul(self.gain.into());
        let scaled = product.wrapping_add(1 << (Self::GAIN_BITS - 1)) >> Self::GAIN_BITS;
        Some(scaled.clamp((-SATURATION).into(), SATURATION.into()) as i16)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_unit_scales_as_in_floating_point() {
        for (centre, spread) in [(0.0, 1.0), (2048.0, 3.0), (-1e-9, 7e-12), (5e20, 1.99e19)] {
            let float = scaling::Scale { centre, gain: 1.0 / spread };
            let scale = Scale::quantise(float).unwrap();
            let values = (-700..700).map(|step| centre + spread * step as f32 / 10.0);
            for value in values.chain([f32::MAX, f32::MIN]) {
                let found = f32::from(scale.apply(value).unwrap());
                assert!((found - float.apply(value) * 256.0).abs() < 2.5, "{value}");
            }
        }
        assert_eq!(Scale::quantise(scaling::Scale { centre: 1e9, gain: 1.0 }), Err(Error::Limit));
    }
}
