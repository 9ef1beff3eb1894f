//! From raw samples to frames: a few features of each channel for every window.
//!
//! Windows do not overlap, and no sample is kept, so each costs the same and a long window needs
//! hardly more memory than a short one.
//!
//! ```
//! use labelfree_core::window::{Window, Windower};
//!
//! const WINDOW: Window = Window::new(4).unwrap();
//! let (mut windower, mut memory) = (Windower::new(), [0.0; WINDOW.words(1)]);
//! for sample in [3_i16, 5, 3] {
//!     assert_eq!(windower.push(WINDOW, &[sample], &mut memory)?, None);
//! }
//! let frame = windower.push(WINDOW, &[5_i16], &mut memory)?;
//! assert_eq!(frame.map(|features| features[0]), Some(4.0));
//! # Ok::<(), labelfree_core::Error>(())
//! ```

use core::f32::consts::FRAC_1_SQRT_2;

use bytemuck::{Pod, Zeroable};

use crate::arena::{Arena, words};
use crate::error::ensure;
use crate::{Error, Sample, is_missing, math};

/// Added to a power before its logarithm, so that a constant window has one.
const SILENCE: f32 = 1e-20;
/// One over the quality of a band's filter. This makes it an octave wide.
const DAMPING: f32 = FRAC_1_SQRT_2;

/// The recipe: how many samples make a frame. The bands follow from it.
///
/// A channel's features are its mean, its RMS, the logarithm of its standard deviation, and the
/// logarithm of its power in each octave band, from the highest down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Window {
    length: u32,
}

impl Window {
    /// The most samples in a window. Sums in `f32` would lose the last of many more.
    pub const LONGEST: usize = 1 << 16;
    /// The names of the features that come before the bands.
    pub const MOMENTS: [&str; 3] = ["mean", "rms", "spread"];

    /// A window of 2 to [`Self::LONGEST`] samples.
    pub const fn new(length: usize) -> Option<Self> {
        if length >= 2 && length <= Self::LONGEST {
            Some(Self { length: length as u32 })
        } else {
            None
        }
    }

    /// The samples in a window.
    pub const fn length(self) -> usize {
        self.length as usize
    }

    /// The number of bands: the lowest has 2.5 to 5 cycles in a window.
    ///
    /// Band `k` is centred on `atan(2^(1 − k)) / π` of the sampling rate: 0.35, 0.25, 0.15, 0.08, ….
    pub const fn bands(self) -> usize {
        (self.length | 2).ilog2() as usize - 1
    }

    /// The features of a frame with this many channels.
    pub const fn features(self, channels: usize) -> usize {
        channels * (Self::MOMENTS.len() + self.bands())
    }

    /// The words of memory that a [`Windower`] needs.
    pub const fn words(self, channels: usize) -> usize {
        words::<Channel>(channels)
            + words::<Band>(channels * self.bands())
            + self.features(channels)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Channel {
    /// The window's first sample. All else is taken from it, so an offset costs no precision.
    origin: f32,
    sum: f32,
    squares: f32,
}

/// A state-variable filter with trapezoidal integrators, which stays accurate at low frequencies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Band {
    band: f32,
    low: f32,
    squares: f32,
}

impl Band {
    /// Each band's integrator gain `g`, and `1 / (1 + g (g + DAMPING))`.
    const TUNING: [(f32, f32); Window::LONGEST.ilog2() as usize - 1] = {
        let (mut tuning, mut band, mut gain) = ([(0.0, 0.0); _], 0, 2.0);
        while band < tuning.len() {
            tuning[band] = (gain, 1.0 / (1.0 + gain * (gain + DAMPING)));
            (band, gain) = (band + 1, gain / 2.0);
        }
        tuning
    };

    #[inline(always)]
    fn push(&mut self, value: f32, (gain, feedback): (f32, f32)) {
        let band = feedback * (self.band + gain * (value - self.low));
        self.band = band + band - self.band;
        self.low += (gain + gain) * band;
        self.squares += band * band;
    }
}

/// A cursor over the caller's memory, which must be the same memory at every call.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Windower {
    filled: u32,
    /// Whether the filters hold the end of an earlier window.
    is_running: bool,
}

impl Windower {
    /// A windower at the start of a sequence.
    pub const fn new() -> Self {
        Self { filled: 0, is_running: false }
    }

    /// Takes one sample of each channel, and returns a frame if that completes a window.
    ///
    /// A sample that is not finite makes its own frame missing, and no other.
    #[inline]
    pub fn push<'m, S: Sample>(
        &mut self,
        window: Window,
        samples: &[S],
        memory: &'m mut [f32],
    ) -> Result<Option<&'m [f32]>, Error> {
        ensure(!samples.is_empty(), Error::Shape)?;
        let mut arena = Arena::new(memory, window.words(samples.len()))?;
        let channels: &mut [Channel] = arena.take(samples.len());
        let bands: &mut [Band] = arena.take(samples.len() * window.bands());
        let mut rest = &mut *bands;
        for (channel, sample) in channels.iter_mut().zip(samples) {
            let bands = rest.split_off_mut(..window.bands()).unwrap_or_default();
            let sample = sample.to_f32();
            if self.filled == 0 {
                self.begin(channel, bands, sample);
            }
            let value = sample - channel.origin;
            (channel.sum, channel.squares) = (channel.sum + value, channel.squares + value * value);
            bands
                .iter_mut()
                .zip(&Band::TUNING)
                .for_each(|(band, &tuning)| band.push(value, tuning));
        }
        self.filled += 1;
        if self.filled < window.length {
            return Ok(None);
        }
        let frame = arena.take(window.features(samples.len()));
        summarise(window, channels, bands, frame);
        *self = Self { filled: 0, is_running: !is_missing(frame) };
        Ok(Some(frame))
    }

    #[inline]
    fn begin(self, channel: &mut Channel, bands: &mut [Band], origin: f32) {
        for band in bands {
            *band = match self.is_running {
                true => Band { low: band.low + (channel.origin - origin), squares: 0.0, ..*band },
                false => Band::zeroed(),
            };
        }
        *channel = Channel { origin, sum: 0.0, squares: 0.0 };
    }
}

fn summarise(window: Window, channels: &[Channel], mut bands: &[Band], frame: &mut [f32]) {
    let per_sample = 1.0 / window.length as f32;
    for (channel, features) in channels.iter().zip(frame.chunks_exact_mut(window.features(1))) {
        let [mean, rms, spread, powers @ ..] = features else { return };
        let offset = channel.sum * per_sample;
        // In this order, `max` passes a NaN on.
        let variance = math::max(0.0, channel.squares * per_sample - offset * offset);
        *mean = channel.origin + offset;
        *rms = libm::sqrtf(*mean * *mean + variance);
        *spread = 0.5 * math::ln(variance + SILENCE);
        for (power, band) in powers.iter_mut().zip(bands.split_off(..window.bands()).unwrap_or(&[]))
        {
            // A filter rings on after a loud window, but no band holds more than the whole.
            let passed = band.squares * (DAMPING * DAMPING) * per_sample;
            *power = math::ln(math::min(passed, variance) + SILENCE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WINDOW: Window = Window::new(256).unwrap();
    const FEATURES: usize = WINDOW.features(1);

    fn frames<const N: usize>(signal: impl Fn(usize) -> f32) -> [[f32; FEATURES]; N] {
        let (mut windower, mut memory) = (Windower::new(), [f32::NAN; WINDOW.words(1)]);
        let mut frames = (0..).filter_map(|t| {
            windower.push(WINDOW, &[signal(t)], &mut memory).unwrap().map(|f| f.try_into().unwrap())
        });
        core::array::from_fn(|_| frames.next().unwrap())
    }

    #[test]
    fn a_tone_on_an_offset_falls_in_its_band() {
        for band in 0..WINDOW.bands() {
            let step = 2.0 * libm::atan(libm::exp2(1.0 - band as f64));
            let [_, [mean, rms, spread, powers @ ..]] =
                frames(|t| 2048.0 + 10.0 * libm::sin(step * t as f64) as f32);
            assert!((mean - 2048.0).abs() < 1.5 && (rms - mean).abs() < 0.1);
            assert!((libm::expf(2.0 * spread) / 50.0 - 1.0).abs() < 0.1);
            assert_eq!(math::argmax(powers), band);
            assert!((libm::expf(powers[band]) / 50.0 - 1.0).abs() < 0.1, "{band}: {powers:?}");
        }
    }

    #[test]
    fn a_bad_sample_costs_one_frame() {
        for (at, bad) in [(256, f32::NAN), (300, f32::INFINITY), (511, 1e30)] {
            let frames = frames::<3>(|t| if t == at { bad } else { (t % 5) as f32 });
            assert_eq!(frames.map(|frame| is_missing(&frame)), [false, true, false]);
        }
    }

    #[test]
    fn silence_after_noise_is_silent_in_every_band() {
        let [_, after] = frames(|t| if t < 256 { (t * t % 11) as f32 } else { 7.0 });
        assert_eq!([after], frames(|_| 7.0));
    }
}
