//! The running scale of each feature, and the rank of each jump among those before it.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use crate::arena::{Arena, words};
use crate::math;
use crate::scaling::{SATURATION, Scale};
use crate::search::jump_level;

/// Bins of the histogram of jumps, and the span of `ln size` that they cover.
const BINS: usize = 96;
const SPAN: f32 = 10.0;
/// The moments are those of about this many of the latest frames.
const MEMORY: u16 = 4096;
/// A value is close to the centre within this many standard deviations.
const CLOSE: f32 = 0.125;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Feature {
    scale: Scale,
    variance: f32,
    /// The latest value, and the one before.
    previous: [f32; 2],
    /// The mean squared step over one frame, and the mean absolute steps over one and over two.
    step: f32,
    strides: [f32; 2],
    /// The frames in these means, and the latest in a row that were close to the centre.
    frames: u16,
    quiet: u16,
}

/// How often each size of jump has come. Aligned, it is cleared by words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4))]
struct Jumps([u16; BINS]);

pub(super) struct Signal<'a> {
    jumps: &'a mut Jumps,
    features: &'a mut [Feature],
}

impl<'a> Signal<'a> {
    pub const fn words(shape: Shape) -> usize {
        words::<Jumps>(1) + words::<Feature>(shape.features)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self { jumps: arena.one()?, features: arena.part(shape.features) })
    }

    pub fn forget(&mut self) {
        *self.jumps = Jumps::zeroed();
        self.features.iter_mut().for_each(|feature| feature.frames = 0);
    }

    pub fn scales(&self) -> impl Iterator<Item = Scale> + Clone {
        self.features.iter().map(|feature| feature.scale)
    }

    /// The latest frame that [`Self::jump`] was given.
    pub fn latest(&self) -> impl Iterator<Item = f32> {
        self.features.iter().map(|feature| feature.previous[0])
    }

    /// A feature's scale, and its mean squared step as a fraction of its variance.
    pub fn feature(&self, index: usize) -> Option<(Scale, f32)> {
        self.features.get(index).map(|feature| (feature.scale, feature.step / feature.variance))
    }

    /// As [`noise_correlation`](crate::search::noise_correlation) measures it.
    pub fn noise_correlation(&self) -> f32 {
        crate::search::correlation_of(self.features.iter().map(|feature| feature.strides))
    }

    /// Takes a frame into the moments. An offset counts for at most six standard deviations, so a
    /// spike barely moves them, while a lasting change still does within tens of frames.
    ///
    /// A spike that comes before there is a spread to clip by does get in. All later values are then
    /// close to the centre, and after `patience` of those the feature's moments start again.
    pub fn learn(&mut self, frame: &[f32], patience: u16) {
        /// The first frames say too little of the spread to clip by.
        const TRUSTED_AFTER: u16 = 8;
        for (feature, &value) in self.features.iter_mut().zip(frame) {
            let Scale { centre, gain } = feature.scale;
            let is_close = gain > 0.0 && ((value - centre) * gain).abs() < CLOSE;
            feature.quiet =
                if is_close && feature.quiet < patience { feature.quiet + 1 } else { 0 };
            feature.frames =
                if feature.quiet == patience { 1 } else { feature.frames.min(MEMORY - 1) + 1 };
            let weight = 1.0 / f32::from(feature.frames);
            let centre = if feature.frames == 1 { value } else { centre };
            let bound = if feature.frames > TRUSTED_AFTER { 6.0 / gain } else { f32::MAX };
            let offset = math::min(math::max(value - centre, -bound), bound);
            feature.variance = (1.0 - weight) * (feature.variance + weight * offset * offset);
            let gain =
                if feature.variance > 1e-30 { math::inverse_root(feature.variance) } else { 0.0 };
            feature.scale = Scale { centre: centre + weight * offset, gain };
        }
    }

    /// Writes the frame with each value held within the saturation of its scale.
    pub fn saturate(&self, frame: &[f32], saturated: &mut [f32]) {
        for ((out, &value), Scale { centre, gain }) in
            saturated.iter_mut().zip(frame).zip(self.scales())
        {
            let bound = SATURATION / gain;
            *out = math::min(math::max(value, centre - bound), centre + bound);
        }
    }

    /// The level of the jump into this frame, as [`mark_jumps`](crate::search::mark_jumps) defines
    /// it, or 0 unless it `follows` the previous one. If it `counts`, later jumps rank against it.
    pub fn jump(&mut self, frame: &[f32], follows: bool, counts: bool) -> usize {
        let mut size = 0.0;
        for (feature, &value) in self.features.iter_mut().zip(frame) {
            let weight = if follows && counts { 1.0 / f32::from(feature.frames) } else { 0.0 };
            let [one, two] = feature.previous.map(|previous| (value - previous).abs());
            let square = one * one;
            feature.previous = [value, if follows { feature.previous[0] } else { value }];
            for (mean, stride) in feature.strides.iter_mut().zip([one, two]) {
                *mean = (1.0 - weight) * *mean + weight * stride;
            }
            feature.step = (1.0 - weight) * feature.step + weight * square;
            size += if feature.step > 0.0 { square / feature.step } else { 0.0 };
        }
        if !follows {
            return 0;
        }
        let place = math::ln(size / self.features.len() as f32) / SPAN + 0.5;
        let bin = ((place * BINS as f32) as usize).min(BINS - 1);
        let jumps = &mut self.jumps.0;
        if jumps[bin] == u16::MAX {
            jumps.iter_mut().for_each(|count| *count /= 2);
        }
        jumps[bin] += u16::from(counts);
        let total = |bins: &[u16]| bins.iter().map(|&count| u32::from(count)).sum::<u32>() as f32;
        let (below, from) = (total(&jumps[..bin]), total(&jumps[bin..]));
        jump_level((from - 0.5 * f32::from(jumps[bin]) + 0.5) / (below + from + 1.0))
    }
}
