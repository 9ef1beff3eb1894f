//! The largest sizes that the core accepts.

/// Classes. A label is a byte, and one value is kept for [`UNLABELLED`](crate::UNLABELLED).
pub const CLASSES: usize = 128;
/// Real-valued features of one frame.
pub const FEATURES: usize = 4096;
/// Distinct symbols, or codebook entries. Pair counts grow with the square of it.
pub const SYMBOLS: usize = 1024;
/// Distinct symbols that a model reads through embeddings.
pub const VOCABULARY: usize = 65_000;
/// Units of one layer of a network.
pub const UNITS: usize = 4096;
/// Layers of a network. An autoencoder's decoder counts too.
pub const LAYERS: usize = 16;
/// Weights and biases of a network.
pub const PARAMETERS: usize = 1 << 25;
/// Nodes of an automaton.
pub const NODES: usize = 1024;
/// Stages of one node.
pub const STAGES: usize = 32;
/// Frames in the mean of a duration. Longer ones would round to "for ever" in `f32`.
pub const MEAN_DURATION: f32 = 1e6;
