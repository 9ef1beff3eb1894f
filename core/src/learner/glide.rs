//! Each feature's [`Variogram`] on a stream, from two earlier values that are a stride apart.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use crate::arena::{Arena, words};
use crate::math;
use crate::prior::Automaton;
use crate::search::Variogram;

/// The means are over about this many strides, which is 64 runs.
const MEMORY: f32 = 512.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Clock {
    /// Frames until this stride ends, and strides in a row without a gap, up to two.
    wait: u32,
    strides: u32,
    /// The strides in the means.
    count: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Feature {
    /// The values before the ends of the latest two strides.
    earlier: [f32; 2],
    /// The mean squared change over each lag.
    changes: [f32; 3],
}

pub(super) struct Glides<'a> {
    clock: &'a mut Clock,
    features: &'a mut [Feature],
}

impl<'a> Glides<'a> {
    pub const fn words(shape: Shape) -> usize {
        words::<Clock>(1) + words::<Feature>(shape.features)
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self { clock: arena.one()?, features: arena.part(shape.features) })
    }

    pub fn forget(&mut self) {
        *self.clock = Clock::zeroed();
    }

    /// The next frame does not follow the latest that was taken.
    pub fn interrupt(&mut self) {
        self.clock.strides = 0;
    }

    /// Takes a frame, with the one just before it. `prior` is that of the store.
    pub fn take(
        &mut self,
        frame: &[f32],
        previous: impl Iterator<Item = f32>,
        prior: Automaton<'_>,
    ) {
        let Clock { wait, strides, count } = self.clock;
        *wait = wait.saturating_sub(1);
        if *wait > 0 {
            return;
        }
        let [first, second, _] = Variogram::lags(prior);
        *wait = (second - first) as u32;
        let mut weight = 0.0;
        if *strides < 2 {
            *strides += 1;
        } else {
            *count = math::min(*count + 1.0, MEMORY);
            weight = 1.0 / *count;
        }
        for ((feature, value), previous) in self.features.iter_mut().zip(frame).zip(previous) {
            let [near, far] = feature.earlier;
            for (mean, earlier) in feature.changes.iter_mut().zip([previous, near, far]) {
                *mean += weight * ((value - earlier) * (value - earlier) - *mean);
            }
            feature.earlier = [previous, near];
        }
    }

    /// The variogram of a feature whose standard deviation is one over `gain`, unless it never moves.
    pub fn variogram(&self, feature: usize, gain: f32) -> Option<Variogram> {
        let changes = self.features.get(feature)?.changes;
        (changes[0] > 0.0).then(|| Variogram(changes.map(|change| 0.5 * change * gain * gain)))
    }
}
