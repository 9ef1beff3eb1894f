//! Learn a classifier from unlabelled frames and a prior over labels, with no `std` and no heap.
//!
//! Every algorithm of labelfree lives here, once, over borrowed buffers. The modules follow the
//! pipeline, and each imports only from those above it in this list:
//!
//! 1. [`Kernel`]: the instruction sets.
//! 2. [`Predictor`] and [`Generator`], with their const-generic owners [`Softmax`] and
//!    [`LinearGenerator`]; [`network`]; [`optimiser`]; [`window`]; [`scaling`]; [`prior`].
//! 3. [`objective`], the paper's equations (1) to (4); [`decode`]; [`pretrain`].
//! 4. [`search`], which finds the labels; [`cipher`], which finds a key from symbols to letters.
//! 5. [`Model`], the stored form for host and device; [`Classifier`] and [`Stream`], which run it
//!    row by row; and the same in [`integer`] arithmetic.
//! 6. [`learner`], which does all of this on a stream, in fixed memory.
//!
//! A function that needs working memory takes it as `&mut [f32]`, and has a companion that gives
//! the length. Long work is a cursor whose `step` takes a [`Budget`].
//!
//! # Features
//!
//! - `simd`: AVX-512, AVX2, SSE and NEON kernels, chosen at run time. For hosts: it links `std`.
//! - `storage`: the learner's checkpoints, through `embedded-storage`.
//! - `defmt`: `defmt::Format` for the public types.

#![no_std]

#[cfg(target_endian = "big")]
compile_error!("models are read in place, which needs a little-endian target");

mod arena;
mod budget;
pub mod cipher;
mod data;
pub mod decode;
mod dense;
mod error;
mod generator;
pub mod integer;
mod kernel;
pub mod learner;
pub mod limits;
mod math;
pub mod model;
pub mod network;
pub mod objective;
pub mod optimiser;
mod perceptron;
mod predictor;
pub mod pretrain;
pub mod prior;
mod random;
mod sample;
pub mod scaling;
pub mod search;
mod stream;
pub mod window;

pub use budget::Budget;
pub use data::{Frames, Inputs, Sequences, Token, UNLABELLED, is_missing};
pub use dense::Dense;
pub use error::Error;
pub use generator::{Emission, Generator, GeneratorNetwork, LinearGenerator};
pub use kernel::Kernel;
pub use model::Model;
pub use perceptron::Perceptron;
pub use predictor::{Predictor, Softmax};
pub use sample::Sample;
pub use search::Verdict;
pub use stream::{Classifier, Decision, Stream};
