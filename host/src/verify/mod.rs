//! Compares the core with a plain `f64` reference, on every kernel that this processor can run.
//!
//! ```
//! use labelfree::verify;
//!
//! let checks = verify::summarise(&verify::built_in(0)?);
//! assert!(checks.iter().all(|check| check.passes()));
//! # Ok::<(), labelfree::Error>(())
//! ```
//!
//! To check something new, write its equation in `reference`, write a function that returns its
//! [`Case`]s, and add that function to the list in [`built_in`].

mod decoders;
mod model;
mod networks;
mod objectives;
mod optimisers;

use indexmap::IndexMap;
use labelfree_core::Kernel;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;
use rayon::prelude::*;
use serde::Serialize;

pub use self::model::of_model;
use crate::Result;

/// The largest error that passes: about a thousand roundings of `f32`.
pub const TOLERANCE: f64 = 1e-4;

/// One problem, and what the core and the reference made of it.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    /// The kind of problem, such as `"decoders"`.
    pub kind: &'static str,
    /// All of its inputs, so that another program can solve it too.
    pub problem: serde_json::Value,
    /// Each quantity, on each kernel that computes it.
    pub comparisons: Vec<Comparison>,
}

/// One quantity from the core, beside the reference's.
#[derive(Clone, Debug, Serialize)]
pub struct Comparison {
    /// What it is.
    pub quantity: &'static str,
    /// The kernel that computed it.
    pub kernel: &'static str,
    /// The core's values.
    pub found: Vec<f64>,
    /// The reference's.
    pub expected: Vec<f64>,
}

/// The largest error of one quantity on one kernel.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Check {
    /// What was compared.
    pub quantity: &'static str,
    /// The kernel that computed it.
    pub kernel: &'static str,
    /// The largest [`Comparison::error`].
    pub error: f64,
}

impl Case {
    fn new(kind: &'static str, problem: impl Serialize) -> Self {
        let problem = serde_json::to_value(problem).expect("a problem is numbers and names");
        Self { kind, problem, comparisons: Vec::new() }
    }

    fn compare<T: Copy + Into<f64>>(
        &mut self,
        (quantity, kernel): (&'static str, Kernel),
        found: &[T],
        expected: &[f64],
    ) {
        let (found, expected) = (widened(found), expected.to_vec());
        self.comparisons.push(Comparison { quantity, kernel: kernel.name(), found, expected });
    }
}

impl Comparison {
    /// The largest difference, relative to the largest expected value or to one, whichever is more.
    /// It is infinite if a value is lacking or is not finite.
    pub fn error(&self) -> f64 {
        let is_finite = self.found.iter().chain(&self.expected).all(|value| value.is_finite());
        if !is_finite || self.found.len() != self.expected.len() {
            return f64::INFINITY;
        }
        let scale = self.expected.iter().map(|value| value.abs()).fold(1.0, f64::max);
        self.found
            .iter()
            .zip(&self.expected)
            .map(|(a, b)| (a - b).abs() / scale)
            .fold(0.0, f64::max)
    }
}

impl Check {
    /// Whether the error is within [`TOLERANCE`].
    pub fn passes(&self) -> bool {
        self.error <= TOLERANCE
    }
}

/// Random problems for the objectives, their gradients, pretraining, the optimisers and the decoders.
pub fn built_in(seed: u64) -> Result<Vec<Case>> {
    let makers = [objectives::cases, networks::cases, optimisers::cases, decoders::cases];
    let cases = makers.par_iter().map(|make| make(&mut Rng::seed_from_u64(seed)));
    Ok(cases.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// The largest error of each quantity on each kernel.
pub fn summarise(cases: &[Case]) -> Vec<Check> {
    let mut errors = IndexMap::new();
    for comparison in cases.iter().flat_map(|case| &case.comparisons) {
        let largest = errors.entry((comparison.quantity, comparison.kernel)).or_insert(0.0);
        *largest = comparison.error().max(*largest);
    }
    errors
        .into_iter()
        .map(|((quantity, kernel), error)| Check { quantity, kernel, error })
        .collect()
}

fn widened<T: Copy + Into<f64>>(values: &[T]) -> Vec<f64> {
    values.iter().map(|&value| value.into()).collect()
}

fn uniform(rng: &mut Rng, count: usize, range: std::ops::Range<f32>) -> Vec<f32> {
    (0..count).map(|_| rng.random_range(range.clone())).collect()
}
