//! The equations in plain `f64`, to check the core against.
//!
//! Nothing here calls the core or is written for speed. Gradients are central differences of the
//! values, so no derivation is shared either, and a new model needs only its forward pass.

pub mod decode;
pub mod network;
pub mod objective;
pub mod optimiser;

/// Short enough that few frames are within it of a rectified unit's kink, and long enough for rounding.
const STEP: f64 = 1e-6;

/// `∂f/∂xᵢ`, as `(f(x + h eᵢ) − f(x − h eᵢ)) / 2h`.
pub fn slope(f: impl Fn(&[f64]) -> f64, x: &[f64], i: usize) -> f64 {
    let moved = |step: f64| {
        let mut x = x.to_vec();
        x[i] += step;
        f(&x)
    };
    (moved(STEP) - moved(-STEP)) / (2.0 * STEP)
}

/// Whether no [`slope`] can take `z` across zero. A scaled feature is at most 50.
fn is_clear_of_kink(z: f64) -> bool {
    z.abs() > 50.0 * STEP
}

/// Zeros, with a one at `index` if that is under `length`.
pub fn one_hot(index: usize, length: usize) -> Vec<f64> {
    (0..length).map(|at| f64::from(at == index)).collect()
}

/// The values scaled to sum to one.
fn normalised(values: Vec<f64>) -> Vec<f64> {
    let total: f64 = values.iter().sum();
    values.into_iter().map(|value| value / total).collect()
}
