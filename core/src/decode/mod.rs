//! From the evidence of each frame to labels, under a prior.
//!
//! Evidence is one likelihood for each class, on any scale. A class never counts as less than
//! [`EVIDENCE_FLOOR`] of the frame's likeliest, and any state may follow any other with a chance of
//! [`STRAY`]. So an outlier or an impossible transition costs its own frame and no more, and nothing
//! underflows. A frame whose evidence is not finite, or is all zero, gives none.
//!
//! | Decoder | Sees | Memory, in states |
//! |---|---|---|
//! | [`smooth`] | the whole sequence | logarithmic in its length, or more for speed |
//! | [`viterbi`] | the whole sequence | the same |
//! | [`FixedLag`] | a few frames ahead | 3, and the evidence of those frames |
//! | [`Filter`] | only the past | 2 |

mod offline;
mod online;
pub(crate) mod recursion;
pub(crate) mod sweep;

pub use offline::{scratch, smooth, viterbi};
pub use online::{Filter, FixedLag};

use crate::math;

/// The chance of a move from any state to any state, on top of the prior's own moves.
pub const STRAY: f32 = 1e-9;
/// The least evidence for a class, relative to the most for any class in that frame.
pub const EVIDENCE_FLOOR: f32 = 1e-9;

/// Writes `evidence` scaled to a largest value of one, and returns what it was divided by.
#[inline]
fn condition(evidence: &[f32], conditioned: &mut [f32]) -> f32 {
    let highest = evidence.iter().fold(0.0, |highest, &e| math::max(e, highest));
    if crate::is_missing(evidence) || highest < f32::MIN_POSITIVE {
        conditioned.fill(1.0);
        return 1.0;
    }
    let scale = 1.0 / highest;
    for (out, e) in conditioned.iter_mut().zip(evidence) {
        *out = math::max(e * scale, EVIDENCE_FLOOR);
    }
    highest
}
