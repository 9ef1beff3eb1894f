use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro128PlusPlus;

/// One phase of a [`Machine`].
#[derive(Clone, Copy, Debug)]
pub struct Phase<const M: usize> {
    /// The fewest and the most frames that it lasts.
    pub lasts: (u32, u32),
    /// What each sensor reads.
    pub levels: [f32; M],
}

/// A machine that goes round its phases, as `M` noisy sensors see it.
#[derive(Debug)]
pub struct Machine<'a, const M: usize> {
    phases: &'a [Phase<M>],
    noise: f32,
    phase: usize,
    frames_left: u32,
    rng: Xoshiro128PlusPlus,
}

impl<'a, const M: usize> Machine<'a, M> {
    /// A machine whose sensors have noise of this standard deviation.
    pub fn new(phases: &'a [Phase<M>], noise: f32) -> Self {
        let rng = Xoshiro128PlusPlus::seed_from_u64(1);
        Self { phases, noise, phase: phases.len() - 1, frames_left: 0, rng }
    }

    /// The next frame, and the phase that it is really in.
    pub fn read(&mut self) -> ([f32; M], usize) {
        if self.frames_left == 0 {
            self.phase = (self.phase + 1) % self.phases.len();
            let (low, high) = self.phases[self.phase].lasts;
            self.frames_left = self.rng.random_range(low..=high);
        }
        self.frames_left -= 1;
        let mut noise = || {
            // The sum of four bytes is close to normal, with this mean and standard deviation.
            let sum: i32 = self.rng.random::<[u8; 4]>().into_iter().map(i32::from).sum();
            (sum - 510) as f32 * (self.noise / 147.8)
        };
        (self.phases[self.phase].levels.map(|level| level + noise()), self.phase)
    }
}
