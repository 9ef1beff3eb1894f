//! Test vectors: made-up input, and the host's answers to it. They hold none of the user's data.

use labelfree_core::Model;
use labelfree_core::model::Input;
use labelfree_core::scaling::Scale;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Form;
use super::run::{Device, Row};
use crate::Result;

/// The frames that a test decides.
const FRAMES: usize = 8;
/// The distinct rows, which a test repeats to fill its windows. A prime, so that the windows differ.
const ROWS: usize = 7;

#[derive(Clone, Debug, Default)]
pub(super) struct Vectors {
    /// Empty for a model of symbols.
    pub rows: Vec<Vec<f32>>,
    /// Empty for any other.
    pub symbols: Vec<usize>,
    /// How many of either to push, going round and round.
    pub steps: usize,
    /// The probabilities of each frame.
    pub expected: Vec<Vec<f32>>,
}

impl Vectors {
    pub fn new(model: &Model<'_>, bytes: &[u8], form: Form) -> Result<Self> {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let steps = FRAMES * model.window.map_or(1, |window| window.length());
        let mut vectors = Self { steps, ..Self::default() };
        for _ in 0..ROWS {
            match model.input {
                Input::Symbols => vectors.symbols.push(rng.random_range(0..model.columns())),
                Input::Frames { scales, .. } => {
                    let mut draw = |scales| typical(scales, rng.random_range(-1.5..1.5));
                    vectors.rows.push(
                        scales.chunks(scales.len() / model.columns()).map(&mut draw).collect(),
                    );
                }
            }
        }
        let rows = vectors.rows.iter().map(|row| Row::Values(row));
        let rows = rows.chain(vectors.symbols.iter().copied().map(Row::Symbol));
        Device::new(bytes, form, &mut Vec::new())?.run(rows.cycle().take(steps), |decision| {
            vectors.expected.push(decision.probabilities.to_vec());
        })?;
        Ok(vectors)
    }
}

/// A value of one column, this many standard deviations from its mean, given its features' scales.
fn typical(scales: &[Scale], deviations: f32) -> f32 {
    let (mean, spread) = match scales {
        [mean, _rms, spread, ..] => (mean.centre, spread.centre.exp()),
        _ => (scales[0].centre, scales[0].gain.recip()),
    };
    Some(mean + deviations * spread).filter(|value| value.is_finite()).unwrap_or(mean)
}
