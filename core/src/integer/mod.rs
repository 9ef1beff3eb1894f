//! Inference with no floating point: for parts with no FPU, and the fast path on those with DSP
//! instructions. Every target computes the same bits.
//!
//! | Quantity | Type | One is |
//! |---|---|---|
//! | A scaled feature, or a hidden unit | `i16`, within ±[`LARGEST_INPUT`] | [`ONE`] |
//! | A weight | `i16` | a power of two for each layer |
//! | A probability | `u16` | [`CERTAIN`] |
//! | The filter's state | `u32` | 2³⁰ to 2³¹ |
//!
//! [`Model::quantise`] makes the integer form of a fitted model, and a [`Classifier`] or a
//! [`Stream`] runs it.

mod filter;
mod hidden;
mod layer;
mod model;
mod scale;
mod softmax;
mod stream;

pub use hidden::Hidden;
pub use layer::{Layer, Pair};
pub use model::Model;
pub use scale::Scale;
pub use stream::{Classifier, Stream};

/// One, as the input of a layer.
pub const ONE: i16 = 1 << FRACTION_BITS;
/// The largest input of a layer: just under 64.
pub const LARGEST_INPUT: i16 = (1 << 14) - 1;
/// A probability of one.
pub const CERTAIN: u16 = 1 << 15;

/// Of an input, and of a logarithm to base two.
const FRACTION_BITS: u32 = 8;
