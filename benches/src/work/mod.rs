//! The core's hot paths as jobs of a given shape, for Criterion and for the table of peers.

mod codebook;
mod decoders;
mod networks;
mod peak;
mod predictor;

use std::fmt;
use std::str::FromStr;

use labelfree_core::Kernel;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

/// The frames in a job.
pub const FRAMES: usize = 20_000;

/// Does the same work at every call.
pub type Job = Box<dyn FnMut()>;

/// Prepares a job.
pub type Work = fn(Shape, Kernel) -> Job;

/// Every kind of work, by name.
pub const WORKS: &[(&str, Work)] = &[
    ("peak", peak::multiply_adds),
    ("predictor", predictor::probabilities),
    ("predictor-const", predictor::sized_probabilities),
    ("objective", predictor::objective),
    ("objective-const", predictor::sized_objective),
    ("smooth", decoders::smooth),
    ("viterbi", decoders::viterbi),
    ("filter", decoders::filter),
    ("codebook", codebook::kmeans),
    ("perceptron", networks::perceptron),
    ("autoencoder", networks::autoencoder),
    ("machine", networks::machine),
];

/// The size of a problem, written as `16x6`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The values in a frame.
    pub features: usize,
    /// The classes, or a codebook's entries.
    pub classes: usize,
}

impl FromStr for Shape {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(a, b): (&str, &str)| a.parse().ok().zip(b.parse().ok());
        let (features, classes) = text.split_once('x').and_then(parse).ok_or("write it as 16x6")?;
        Ok(Self { features, classes })
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.features, self.classes)
    }
}

fn uniform(count: usize, low: f32, high: f32) -> Vec<f32> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(count as u64);
    (0..count).map(|_| rng.random_range(low..high)).collect()
}

/// Scratch that starts on a cache line, as the host's does.
fn aligned(buffer: &mut Vec<f32>, words: usize) -> &mut [f32] {
    buffer.resize(words + 16, 0.0);
    let start = buffer.as_ptr().align_offset(64);
    &mut buffer[start..]
}
