//! Brings every feature to a mean of zero and a spread of one.

use bytemuck::{Pod, Zeroable};

use crate::{Frames, is_missing, math};

/// Scaled values saturate here, so that one spike cannot overflow anything.
pub const SATURATION: f32 = 50.0;

/// Whose mean and spread a model expects its frames to be scaled by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum Scaling {
    /// Those of the frames that it was fitted on.
    Fixed,
    /// Those, and then each sequence's own ([`Moments`]), which removes differences between
    /// people or devices.
    PerSequence,
    /// Those, and then each sequence's own so far ([`Moments::follow`]): the form of
    /// [`Self::PerSequence`] that a device can compute.
    Running,
}

/// The scaling of one feature: `(x − centre) · gain`.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Scale {
    /// The mean.
    pub centre: f32,
    /// One over the standard deviation, or zero for a constant feature.
    pub gain: f32,
}

impl Scale {
    /// Measures one feature, leaving out values that are not finite and wild spikes.
    pub fn of(frames: Frames<'_>, feature: usize) -> Self {
        let column = frames.values().iter().copied().skip(feature).step_by(frames.width());
        let column = column.filter(|value| value.is_finite());
        let reference = rough_median(column.clone(), frames.count());
        let offsets = column.map(|value| value - reference);
        let bound = spike_bound(offsets.clone());
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for offset in offsets.filter(|offset| offset.abs() <= bound).map(f64::from) {
            (count, sum, squares) = (count + 1.0, sum + offset, squares + offset * offset);
        }
        let mean = sum / f64::max(count, 1.0);
        let gain = (1.0 / libm::sqrt(squares / count - mean * mean)) as f32;
        Self { centre: reference + mean as f32, gain: if gain.is_finite() { gain } else { 0.0 } }
    }

    /// Scales one finite value.
    #[inline(always)]
    pub fn apply(self, value: f32) -> f32 {
        let offset = math::min(math::max(value - self.centre, f32::MIN), f32::MAX);
        math::min(math::max(offset * self.gain, -SATURATION), SATURATION)
    }
}

/// The median of a few evenly spaced values.
fn rough_median(values: impl Iterator<Item = f32>, count: usize) -> f32 {
    const FEW: usize = 15;
    let mut few: heapless::Vec<f32, FEW> = values.step_by((count / FEW).max(1)).take(FEW).collect();
    few.sort_unstable_by(f32::total_cmp);
    few.get(few.len() / 2).copied().unwrap_or(0.0)
}

/// A size past which an offset is a spike: 16 to 32 times the largest in all but a few per thousand.
///
/// The quantile comes from a histogram of exponents, which needs no sorting and no buffer.
fn spike_bound(offsets: impl Iterator<Item = f32>) -> f32 {
    const FEW_PER: u32 = 300;
    let mut histogram = [0_u32; 256];
    for offset in offsets.filter(|&offset| offset != 0.0) {
        histogram[usize::from((offset.to_bits() >> 23) as u8)] += 1;
    }
    let mut spare = 2 + histogram.iter().sum::<u32>() / FEW_PER;
    let lowest = histogram.iter().position(|&count| count > 0).unwrap_or(0);
    let exponent = histogram.iter().rposition(|&count| {
        let exceeds = count > spare;
        spare = spare.saturating_sub(count);
        exceeds
    });
    f32::from_bits((exponent.unwrap_or(lowest) as u32 + 5).min(254) << 23)
}

/// Scales a frame in place. A missing frame becomes all NaN.
#[inline]
pub fn standardise(scales: &[Scale], frame: &mut [f32]) {
    if is_missing(frame) {
        frame.fill(f32::NAN);
    } else {
        frame.iter_mut().zip(scales).for_each(|(value, scale)| *value = scale.apply(*value));
    }
}

/// The running mean and variance of one standardised feature within one sequence.
///
/// It starts as if it had seen a few frames of the whole data's zero and one, so a short sequence
/// is scaled much as [`Scaling::Fixed`] would. Observe a whole sequence and then apply, or, on a
/// stream, [`follow`](Self::follow) it frame by frame.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Moments {
    count: f32,
    mean: f32,
    /// The variance less one, so that a fresh value is all zeros.
    excess: f32,
}

impl Moments {
    /// The moments at the start of a sequence.
    pub const FRESH: Self = Self { count: 0.0, mean: 0.0, excess: 0.0 };
    /// The weight of the starting values, in frames.
    const HEAD_START: f32 = 8.0;
    /// The count stops here, and older frames then fade, before `f32` would lose the new ones.
    const LONGEST: f32 = 1e6;
    /// Observed values are held to this size, so that a spike barely moves the moments.
    const OUTLIER: f32 = 6.0;
    /// A feature that is all but constant in one sequence is not blown up into noise.
    const LEAST_VARIANCE: f32 = 1e-3;

    /// Takes in a standardised frame, unless it is missing.
    #[inline]
    pub fn observe(moments: &mut [Self], frame: &[f32]) {
        if is_missing(frame) {
            return;
        }
        for (moments, value) in moments.iter_mut().zip(frame) {
            moments.count = math::min(moments.count + 1.0, Self::LONGEST);
            let weight = 1.0 / (moments.count + Self::HEAD_START);
            let offset = value.clamp(-Self::OUTLIER, Self::OUTLIER) - moments.mean;
            moments.mean += weight * offset;
            moments.excess += weight * ((1.0 - weight) * offset * offset - (1.0 + moments.excess));
        }
    }

    /// Takes in a standardised frame, and scales it by the moments so far. A missing one stays so.
    #[inline]
    pub fn follow(moments: &mut [Self], frame: &mut [f32]) {
        if !is_missing(frame) {
            Self::observe(moments, frame);
            frame.iter_mut().zip(moments).for_each(|(x, moments)| *x = moments.scale().apply(*x));
        }
    }

    /// The scaling that these moments call for.
    #[inline]
    pub fn scale(self) -> Scale {
        let variance = math::max(1.0 + self.excess, Self::LEAST_VARIANCE);
        Scale { centre: self.mean, gain: math::inverse_root(variance) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scale_of(values: &[f32]) -> Scale {
        Scale::of(Frames::new(values, 1).unwrap(), 0)
    }

    #[test]
    fn spikes_and_gaps_do_not_move_the_scale() {
        let mut values: [f32; 1000] = core::array::from_fn(|t| 1e5 + (t % 2) as f32 * 4.0);
        (values[0], values[1], values[2], values[3]) = (1e30, f32::NAN, -3e38, f32::INFINITY);
        assert_eq!(scale_of(&values), Scale { centre: 1e5 + 2.0, gain: 0.5 });
        assert_eq!(scale_of(&values).apply(1e30), SATURATION);
    }

    #[test]
    fn a_constant_feature_scales_to_zero() {
        for values in [[7.0; 9], [f32::NAN; 9]] {
            assert_eq!(scale_of(&values).apply(f32::MAX), 0.0);
        }
    }

    #[test]
    fn a_rarely_set_flag_is_not_a_spike() {
        let values: [f32; 10_000] = core::array::from_fn(|t| f32::from(t == 77));
        assert!((scale_of(&values).gain - 100.0).abs() < 0.1);
    }

    #[test]
    fn moments_approach_those_of_the_sequence() {
        let mut moments = [Moments::FRESH];
        (0..100_000).for_each(|t| Moments::observe(&mut moments, &[2.0 + (t % 2) as f32]));
        let scale = moments[0].scale();
        assert!((scale.centre - 2.5).abs() < 0.01 && (scale.gain - 2.0).abs() < 0.01, "{scale:?}");
    }
}
