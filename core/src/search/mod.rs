//! Finds the labels of an unlabelled stream.
//!
//! | Stage | Here |
//! |---|---|
//! | Frames to symbols | [`is_sluggish`], [`KMeans`], [`Codebook`], [`mark_jumps`] |
//! | The prior's label pairs | [`LabelPairs`] |
//! | Pair counts, pair matching, polishing, moves and selection | [`Search`] |
//! | The verdict | [`judge`] |
//! | The predictor | [`Training`] |
//!
//! Each stage is a cursor of plain data. Its `step` must be given the same arguments and the same
//! memory every time, and returns when its [`Budget`](crate::Budget) is spent.

mod candidate;
mod codebook;
mod driver;
mod jumps;
mod matching;
mod memory;
mod moves;
mod pairs;
mod polish;
mod problem;
mod rivals;
mod score;
mod sluggish;
mod starts;
mod tally;
mod train;
mod verdict;
mod weights;

pub use candidate::{Candidate, Candidates, difference};
pub use codebook::{Codebook, KMeans};
pub use driver::Search;
pub(crate) use jumps::jump_level;
pub use jumps::{mark_jumps, mark_jumps_scratch};
pub(crate) use memory::Sizes;
pub use pairs::LabelPairs;
pub(crate) use pairs::MOST_LAGS;
pub use problem::{Effort, Known, Problem, Stream};
pub use rivals::Alternative;
pub use score::Score;
pub(crate) use sluggish::Variogram;
pub use sluggish::is_sluggish;
pub use train::{Lesson, Pace, Training};
pub(crate) use verdict::Judging;
pub use verdict::{Grounds, Judgement, Reason, Verdict, judge, judge_scratch};
pub(crate) use weights::correlation_of;
pub use weights::{Weights, noise_correlation};
