use bytemuck::{Pod, Zeroable};

use crate::error::ensure;
use crate::{Error, limits};

/// How long a run lasts, in frames: a row of stages, each left with a fixed chance every frame.
///
/// `k` stages with a chance of `k / mean` give a negative binomial with variance `mean² / k − mean`.
/// A run lasts at least `k` frames.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Dwell {
    stages: u16,
    open_ended: u16,
    /// The chance of moving on from any stage but the last.
    pub(crate) advance: f32,
    /// The chance of leaving the last stage.
    pub(crate) exit: f32,
}

impl Dwell {
    /// One frame exactly.
    pub const ONE_FRAME: Self = Self { stages: 1, open_ended: 0, advance: 1.0, exit: 1.0 };
    /// Decoding costs one state for each stage. This many give long runs a spread of a quarter.
    const USUAL_STAGES: usize = 16;
    /// A written minimum is a guess, so runs may be this much shorter still.
    const SHORTEST: f32 = 0.75;
    /// The mean of an open-ended run's last stage, as a multiple of its minimum. A geometric tail
    /// makes much longer runs cheap too.
    const OPEN_TAIL: f32 = 4.0;

    /// The duration in a Markov chain: the same chance of ending after every frame.
    pub fn geometric(mean: f32) -> Result<Self, Error> {
        Self::staged(mean, 1.0)
    }

    /// The duration with this mean that is no narrower than this variance.
    pub fn with_moments(mean: f32, variance: f32) -> Result<Self, Error> {
        ensure(variance >= 0.0, Error::Duration)?;
        Self::staged(mean, mean * mean / (variance + mean))
    }

    /// About nine runs in ten last from `low` to `high` frames.
    pub fn between(low: f32, high: f32) -> Result<Self, Error> {
        ensure(low >= 0.0 && low <= high && high >= 1.0, Error::Duration)?;
        // Durations are close to gamma distributed, and so their cube roots close to normal.
        let (a, b) = (libm::cbrtf(low), libm::cbrtf(high));
        let (centre, spread) = ((a + b) / 2.0, (b - a) / (2.0 * 1.645));
        let (c, s) = (centre * centre, spread * spread);
        let mean = (centre * (c + 3.0 * s)).max(1.0);
        let variance = s * (9.0 * c * c + 36.0 * c * s + 15.0 * s * s);
        Self::staged(mean, (mean * mean / (variance + mean)).min(Self::SHORTEST * low))
    }

    /// About nine runs in ten last `low` frames or more, with no upper end.
    pub fn at_least(low: f32) -> Result<Self, Error> {
        ensure(low >= 0.0, Error::Duration)?;
        let lead = (Self::SHORTEST * low).max(1.0);
        let body = Self::staged(lead, (lead / 2.0).min(4.0))?;
        let tail = (Self::OPEN_TAIL * low).clamp(Self::OPEN_TAIL, limits::MEAN_DURATION);
        let stages = body.stages + u16::from(low > 1.0);
        Ok(Self { stages, open_ended: 1, exit: 1.0 / tail, ..body })
    }

    fn staged(mean: f32, stages: f32) -> Result<Self, Error> {
        ensure(mean >= 1.0, Error::Duration)?;
        ensure(mean <= limits::MEAN_DURATION, Error::Limit)?;
        let stages = (stages as usize).clamp(1, Self::USUAL_STAGES) as u16;
        let chance = (f32::from(stages) / mean).min(1.0);
        Ok(Self { stages, open_ended: 0, advance: chance, exit: chance })
    }

    /// A duration with the same mean in at most `most` stages.
    pub(crate) fn in_stages(self, most: usize) -> Self {
        if self.stages() <= most {
            return self;
        }
        let stages = most as u16;
        if self.is_open_ended() && stages > 1 {
            let advance = self.advance * f32::from(stages - 1) / f32::from(self.stages - 1);
            return Self { stages, advance, ..self };
        }
        let chance = f32::from(stages) / self.mean();
        Self { stages, advance: chance, exit: chance, ..self }
    }

    /// The number of stages.
    #[inline(always)]
    pub fn stages(self) -> usize {
        usize::from(self.stages)
    }

    /// Whether a run may last any time, so that [`Self::mean`] is only nominal.
    pub fn is_open_ended(self) -> bool {
        self.open_ended != 0
    }

    /// The chance, each frame, of leaving a stage.
    pub fn leaving(self, stage: usize) -> f32 {
        if stage + 1 < self.stages() { self.advance } else { self.exit }
    }

    /// The mean length of a run.
    #[cfg_attr(feature = "simd", inline)]
    #[cfg_attr(not(feature = "simd"), inline(never))]
    pub fn mean(self) -> f32 {
        (f32::from(self.stages) - 1.0) / self.advance + 1.0 / self.exit
    }

    /// The variance of a run's length.
    pub fn variance(self) -> f32 {
        let of_stage = |chance: f32| (1.0 - chance) / (chance * chance);
        (f32::from(self.stages) - 1.0) * of_stage(self.advance) + of_stage(self.exit)
    }

    pub(super) fn is_valid(self) -> bool {
        let chance = 0.5 / limits::MEAN_DURATION..=1.0;
        (1..=limits::STAGES).contains(&self.stages())
            && chance.contains(&self.advance)
            && chance.contains(&self.exit)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moments_are_kept() {
        let dwell = Dwell::with_moments(20.0, 60.0).unwrap();
        assert_eq!(dwell.stages(), 5);
        assert!((dwell.mean() - 20.0).abs() < 1e-4 && (dwell.variance() - 60.0).abs() < 1e-3);
    }

    #[test]
    fn a_range_holds_its_mean_and_allows_its_lower_end() {
        for (low, high) in [(1.0, 1.0), (1.5, 4.5), (2.0, 2000.0), (500.0, 600.0)] {
            let dwell = Dwell::between(low, high).unwrap();
            assert!((low * 0.999..=high * 1.001).contains(&dwell.mean()), "{low}..{high}");
            assert!(dwell.stages() as f32 <= low);
        }
    }

    #[test]
    fn impossible_durations_are_refused() {
        for (low, high) in [(3.0, 2.0), (0.1, 0.5), (-1.0, 5.0), (f32::NAN, 5.0)] {
            assert_eq!(Dwell::between(low, high), Err(Error::Duration));
        }
        assert_eq!(Dwell::geometric(1e9), Err(Error::Limit));
    }
}
