//! What goes wrong with real sensors.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Log;
use super::kinds::log_uniform;
use crate::Recording;

/// The mean frames between two spikes, two dropouts and two stuck sensors.
const SPIKE_EVERY: f64 = 500.0;
const DROPOUT_EVERY: f64 = 5_000.0;
const STUCK_EVERY: f64 = 50_000.0;

impl Log {
    /// The same recording through faulty sensors:
    ///
    /// - spikes of one value, from 10 to 10³⁸ in size;
    /// - dropouts of 1 to 1,000 frames, which are missing;
    /// - sensors that stick for 10 to 10,000 frames, at their last value or at a rail far outside
    ///   their range.
    #[must_use]
    pub fn with_faults(mut self, seed: u64) -> Self {
        const RAIL: f32 = 30.0;
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let (names, values) = self.inputs.features();
        let (width, mut values) = (names.len(), values.to_vec());
        for at in (0..values.len()).step_by(width) {
            let (rest, sensor) = (&mut values[at..], rng.random_range(0..width));
            if rng.random_bool(1.0 / STUCK_EVERY) {
                let stuck = if rng.random() { rest[sensor] } else { RAIL };
                let frames = log_uniform(rng, 10.0, 1e4) as usize;
                rest.chunks_mut(width).take(frames).for_each(|frame| frame[sensor] = stuck);
            } else if rng.random_bool(1.0 / DROPOUT_EVERY) {
                let frames = log_uniform(rng, 1.0, 1e3) as usize;
                rest.chunks_mut(width).take(frames).for_each(|frame| frame.fill(f32::NAN));
            } else if rng.random_bool(1.0 / SPIKE_EVERY) {
                rest[sensor] = log_uniform(rng, 10.0, 1e38) * if rng.random() { 1.0 } else { -1.0 };
            }
        }
        self.inputs = Recording::from_frames(names, values).expect("the frames are still whole");
        self
    }
}
