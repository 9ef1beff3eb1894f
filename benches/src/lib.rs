//! What the benchmarks share.

mod data;
pub mod work;

pub use data::{name, priors_of, read_prior, sets};
