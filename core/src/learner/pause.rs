//! Tells, without a model, when a machine has gone idle.
//!
//! A fast and a slow running mean of each feature part when the level changes. Their distance is
//! compared with its own median, so neither the units nor the colour of the noise matter. Each
//! alarm buys some frames of attention, and the stream is *paused* when those run out.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use crate::arena::{Arena, words};
use crate::math;
use crate::prior::Automaton;

/// The weight of a new frame in the two means.
const FAST: f32 = 1.0 / 8.0;
const SLOW: f32 = 1.0 / 24.0;
/// The median of the square of a standard normal.
const MEDIAN: f32 = 0.455;
/// Noise raises an alarm on fewer than `e` to the minus this of the frames.
const SURPRISE: f32 = 6.0;
/// This many alarms in short order are a real burst of activity.
const ALARMS: u32 = 4;

/// How fast a prior's machine goes, in frames.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Pace {
    /// How long the stream is watched after a burst: longer than a bounded run lasts. Zero if the
    /// prior has no open-ended class, and so the stream never pauses.
    pub hold: u32,
    /// The frames that one run of every class takes in the store.
    pub period: f32,
    /// Whether a few hundred frames hold several cycles, and a sequence may start anywhere.
    pub is_brisk: u32,
    /// The least share of the frames that any class has.
    pub rarest: f32,
}

impl Pace {
    pub fn of(prior: Automaton<'_>) -> Self {
        let bounded = (0..prior.classes()).filter(|&class| !prior.is_open_ended(class));
        let (count, cycle, longest) = bounded
            .map(|class| prior.duration(class).0)
            .fold((0, 0.0, 0.0), |(count, sum, most), mean| {
                (count + 1, sum + mean, math::max(mean, most))
            });
        let open = prior.classes() - count;
        let hold =
            if open > 0 { math::max(math::max(0.5 * cycle, 1.5 * longest), 24.0) } else { 0.0 };
        let period = cycle + 2.0 * hold * open as f32;
        let is_brisk =
            period <= 64.0 && prior.nodes().iter().all(|node| node.start() == node.share());
        let rarest = (0..prior.classes()).map(|class| prior.share(class)).fold(1.0, math::min);
        Self { hold: hold as u32, period, is_brisk: is_brisk.into(), rarest }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Feature {
    fast: f32,
    slow: f32,
    /// The median of their squared distance.
    typical: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Attention {
    /// Frames seen, up to where the medians have settled.
    frames: f32,
    /// Frames until the stream pauses.
    credit: u32,
    /// Whether the credit has been full since it last ran out.
    is_burst: u32,
}

/// What the stream is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Activity {
    Paused,
    /// An alarm that may come to nothing.
    Stirring,
    Active,
}

pub(super) struct Watch<'a> {
    attention: &'a mut Attention,
    features: &'a mut [Feature],
}

impl<'a> Watch<'a> {
    pub const fn words(shape: Shape) -> usize {
        words::<Attention>(1) + words::<Feature>(shape.features)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self { attention: arena.one()?, features: arena.part(shape.features) })
    }

    /// Whether the level is changing: `Σ (fast − slow)² / variance > m + 2 √(m x) + 2 x`, which is
    /// Laurent and Massart's bound for a χ² of `m` features, at a chance of `e⁻ˣ`.
    pub fn is_changing(&mut self, frame: &[f32]) -> bool {
        /// The medians move by a factor that falls with the frames seen, until this many.
        const SETTLED: f32 = 400.0;
        let is_first = self.attention.frames == 0.0;
        self.attention.frames = math::min(self.attention.frames + 1.0, SETTLED);
        let (factor, mut sum) = (1.0 + 4.0 / self.attention.frames, 0.0);
        for (feature, &value) in self.features.iter_mut().zip(frame) {
            if is_first {
                (feature.fast, feature.slow) = (value, value);
            }
            feature.fast += FAST * (value - feature.fast);
            feature.slow += SLOW * (value - feature.slow);
            let square = (feature.fast - feature.slow) * (feature.fast - feature.slow);
            // Rounding keeps the means of a constant feature a few millionths apart.
            let floor = 1e-10 * feature.slow * feature.slow + 1e-30;
            sum += MEDIAN * square / (feature.typical + floor);
            feature.typical = match feature.typical {
                0.0 => square,
                typical if square > typical => typical * factor,
                typical => math::max(typical / factor, floor),
            };
        }
        let count = self.features.len() as f32;
        sum > count + 2.0 * math::pow(count * SURPRISE, 0.5) + 2.0 * SURPRISE
    }

    /// Moves on by one frame.
    pub fn advance(&mut self, is_alarm: bool, hold: u32) -> Activity {
        let Attention { credit, is_burst, .. } = self.attention;
        *credit = match is_alarm {
            true => credit.saturating_add(hold.div_ceil(ALARMS)).min(hold),
            false => credit.saturating_sub(1),
        };
        *is_burst = u32::from(*credit == hold || *credit > 0 && *is_burst != 0);
        match (*is_burst, *credit) {
            (0, 0) => Activity::Paused,
            (0, _) => Activity::Stirring,
            _ => Activity::Active,
        }
    }
}
