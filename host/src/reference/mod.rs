//! The equations in plain `f64`, to check the core against.
//!
//! Nothing here calls the core or is written for speed. Gradients are central differences of the
//! values, so no derivation is shared either, and a new model needs only its forward pass.

pub mod decode;
pub mod network;
pub mod objective;
pub mod optimiser;

/// `∂f/∂xᵢ`, as `(f(x + h eᵢ) − f(x − h eᵢ)) / 2h`.
pub fn slope(f: impl Fn(&[f64]) -> f64, x: &[f64], i: usize) -> f64 {
    /// Short enough to seldom cross the kink of a rectified unit, and long enough for rounding.
    const STEP: f64 = 1e-6;
    let moved = |step: f64| {
        let mut x = x.to_vec();
        x[i] += step;
        f(&x)
    };
    (moved(STEP) - moved(-STEP)) / (2.0 * STEP)
}

/// The values scaled to sum to one.
fn normalised(values: Vec<f64>) -> Vec<f64> {
    let total: f64 = values.iter().sum();
    values.into_iter().map(|value| value / total).collect()
}
