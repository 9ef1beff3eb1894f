//! The random processes behind a simulated sensor.

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Recording;

pub(super) fn normal(rng: &mut impl Rng) -> f32 {
    rng.sample(StandardNormal)
}

/// Normal noise of unit variance, each value correlated with the last.
#[derive(Clone, Debug)]
pub(super) struct Noise {
    correlation: f32,
    value: f32,
}

impl Noise {
    pub fn new(correlation: f32, rng: &mut impl Rng) -> Self {
        Self { correlation, value: normal(rng) }
    }

    pub fn next(&mut self, rng: &mut impl Rng) -> f32 {
        self.value =
            self.correlation * self.value + (1.0 - self.correlation.powi(2)).sqrt() * normal(rng);
        self.value
    }
}

/// Noise with no machine behind it: white, then low-pass filtered `passes` times so that it forgets
/// its value over about `memory` frames. It has at least one frame and one feature.
pub fn smooth_noise(
    frames: usize,
    features: usize,
    (memory, passes): (f32, usize),
    seed: u64,
) -> Recording {
    let (rng, features) = (&mut Xoshiro256PlusPlus::seed_from_u64(seed), features.max(1));
    let mut values: Vec<f32> = (0..frames.max(1) * features).map(|_| normal(rng)).collect();
    let kept = (-(passes as f32) / memory).exp();
    for _ in 0..passes {
        (features..values.len()).for_each(|at| values[at] += kept * values[at - features]);
    }
    Recording::from_frames((0..features).map(|feature| format!("x{feature}")), values)
        .expect("the frames are whole")
}

/// A feature that approaches each phase's level exponentially.
#[derive(Clone, Debug, PartialEq)]
pub struct Thermometer {
    /// For each phase, its level and the time constant in frames.
    pub phases: Vec<(f32, f32)>,
    /// The standard deviation of its noise.
    pub noise: f32,
}

impl Thermometer {
    pub(super) fn read(&self, phase: usize, temperature: &mut f32, rng: &mut impl Rng) -> f32 {
        let (level, frames) = self.phases[phase];
        *temperature += (level - *temperature) / frames;
        *temperature + self.noise * normal(rng)
    }
}

/// A feature that has nothing to do with the machine's phase.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distractor {
    /// Always the same value.
    Constant,
    /// Zero or one, flipping after this many frames on average.
    Binary(f32),
    /// Wanders, forgetting its value over about this many frames.
    Wandering(f32),
}

impl Distractor {
    /// The feature's values, one after another.
    pub(super) fn values(self, mut rng: impl Rng) -> impl Iterator<Item = f32> {
        match self {
            Self::Constant => Process::Flag(1.0, 0.0, rng),
            Self::Binary(frames) => Process::Flag(0.0, 1.0 / frames, rng),
            Self::Wandering(frames) => {
                Process::Wander(Noise::new((-1.0 / frames).exp(), &mut rng), rng)
            }
        }
    }
}

enum Process<R> {
    /// The value, and its chance of flipping.
    Flag(f32, f32, R),
    Wander(Noise, R),
}

impl<R: Rng> Iterator for Process<R> {
    type Item = f32;

    fn next(&mut self) -> Option<f32> {
        Some(match self {
            Self::Wander(noise, rng) => noise.next(rng),
            Self::Flag(value, chance, rng) => {
                if rng.random::<f32>() < *chance {
                    *value = 1.0 - *value;
                }
                *value
            }
        })
    }
}
