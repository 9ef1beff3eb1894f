//! Gradient ascent. An optimiser holds settings only: the caller owns parameters and state, so
//! weights can stay in flash while nothing trains.
//!
//! ```
//! use labelfree_core::optimiser::{Adagrad, Optimiser};
//!
//! // Maximise −(w − 3)².
//! let (mut w, mut state) = ([0.0], [0.0; Adagrad::STATE]);
//! for step in 0..200 {
//!     let gradient = [-2.0 * (w[0] - 3.0)];
//!     Adagrad { rate: 1.0 }.ascend(step, &mut w, &gradient, &mut state)?;
//! }
//! assert!((w[0] - 3.0).abs() < 1e-3);
//! # Ok::<(), labelfree_core::Error>(())
//! ```

use crate::Error;
use crate::error::ensure;

/// Keeps a zero gradient from dividing zero by zero.
const EPSILON: f32 = 1e-8;

/// A rule that moves parameters up a gradient.
pub trait Optimiser {
    /// Words of state for each parameter. State starts as zeros.
    const STATE: usize;

    /// Takes step number `step`, counted from zero.
    fn ascend(
        &self,
        step: u32,
        parameters: &mut [f32],
        gradient: &[f32],
        state: &mut [f32],
    ) -> Result<(), Error>;
}

/// The square root. The compiler can put that of `std` in vectors, and not that of `libm`.
#[inline(always)]
fn root(x: f32) -> f32 {
    #[cfg(feature = "simd")]
    {
        extern crate std;
        x.sqrt()
    }
    #[cfg(not(feature = "simd"))]
    libm::sqrtf(x)
}

/// Calls `update` with each parameter, its slope and its `N` words of state.
#[inline(always)]
fn for_each<const N: usize>(
    parameters: &mut [f32],
    gradient: &[f32],
    state: &mut [f32],
    update: impl Fn(&mut f32, f32, &mut [f32; N]),
) -> Result<(), Error> {
    ensure(parameters.len() == gradient.len(), Error::Shape)?;
    let needed = N * parameters.len();
    let state = state.get_mut(..needed).ok_or(Error::Buffer { needed })?;
    let each = parameters.iter_mut().zip(gradient).zip(state.as_chunks_mut().0);
    for ((parameter, &slope), state) in each {
        update(parameter, slope, state);
    }
    Ok(())
}

/// Plain stochastic gradient: `θ += rate · g`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Sgd {
    /// The step size.
    pub rate: f32,
}

impl Optimiser for Sgd {
    const STATE: usize = 0;

    #[inline(always)]
    fn ascend(
        &self,
        _: u32,
        parameters: &mut [f32],
        gradient: &[f32],
        _: &mut [f32],
    ) -> Result<(), Error> {
        ensure(parameters.len() == gradient.len(), Error::Shape)?;
        parameters.iter_mut().zip(gradient).for_each(|(theta, g)| *theta += self.rate * g);
        Ok(())
    }
}

/// Adagrad: `s += g²`, then `θ += rate · g / (√s + 1e-8)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Adagrad {
    /// The size of the first step.
    pub rate: f32,
}

impl Optimiser for Adagrad {
    const STATE: usize = 1;

    #[inline(always)]
    fn ascend(
        &self,
        _: u32,
        parameters: &mut [f32],
        gradient: &[f32],
        state: &mut [f32],
    ) -> Result<(), Error> {
        for_each(parameters, gradient, state, |theta, g, [squares]| {
            *squares += g * g;
            *theta += self.rate * g / (root(*squares) + EPSILON);
        })
    }
}

/// Adam: `θ += rate · m̂ / (√v̂ + 1e-8)`, where `m̂` and `v̂` are running means of `g` and `g²`,
/// corrected for having started at zero.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Adam {
    /// The step size.
    pub rate: f32,
    /// β₁, the decay of the mean gradient.
    pub momentum: f32,
    /// β₂, the decay of the mean squared gradient.
    pub memory: f32,
}

impl Adam {
    /// Adam with the customary β₁ = 0.9 and β₂ = 0.999.
    pub const fn new(rate: f32) -> Self {
        Self { rate, momentum: 0.9, memory: 0.999 }
    }
}

/// Zero for a running mean that is about to decay into denormals, which are slow on many hosts.
#[inline(always)]
fn flushed(mean: f32) -> f32 {
    if mean.abs() < 1e-30 { 0.0 } else { mean }
}

impl Optimiser for Adam {
    const STATE: usize = 2;

    #[inline(always)]
    fn ascend(
        &self,
        step: u32,
        parameters: &mut [f32],
        gradient: &[f32],
        state: &mut [f32],
    ) -> Result<(), Error> {
        let correction = |decay| 1.0 / (1.0 - libm::powf(decay, step as f32 + 1.0));
        let (rate, square_scale) = (self.rate * correction(self.momentum), correction(self.memory));
        for_each(parameters, gradient, state, |theta, g, [mean, square]| {
            *mean = flushed(*mean + (1.0 - self.momentum) * (g - *mean));
            *square = flushed(*square + (1.0 - self.memory) * (g * g - *square));
            *theta += rate * *mean / (root(*square * square_scale) + EPSILON);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after<O: Optimiser>(optimiser: O, slopes: &[f32]) -> f32 {
        let (mut theta, mut state) = ([1.0], [0.0; 2]);
        for (step, &g) in (0..).zip(slopes) {
            optimiser.ascend(step, &mut theta, &[g], &mut state).unwrap();
        }
        theta[0]
    }

    #[test]
    fn two_steps_match_the_formulas() {
        assert!((after(Sgd { rate: 0.1 }, &[3.0, 4.0]) - 1.7).abs() < 1e-6);
        assert!((after(Adagrad { rate: 0.1 }, &[3.0, 4.0]) - 1.18).abs() < 1e-6);
        // The second step has m̂ = 0.67 / 0.19 and v̂ = 0.024991 / 0.001999.
        assert!((after(Adam::new(0.1), &[3.0, 4.0]) - 1.199_732).abs() < 1e-5);
    }

    #[test]
    fn a_zero_gradient_leaves_the_weight_alone() {
        assert_eq!(after(Adagrad { rate: 0.1 }, &[0.0]), 1.0);
        assert_eq!(after(Adam::new(0.1), &[0.0]), 1.0);
    }

    #[test]
    fn short_state_reports_its_need() {
        let result = Adam::new(0.1).ascend(0, &mut [0.0; 3], &[1.0; 3], &mut [0.0; 5]);
        assert_eq!(result, Err(Error::Buffer { needed: 6 }));
    }
}
