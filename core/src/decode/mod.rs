//! From the evidence of each frame to labels, under a prior.
//!
//! Evidence is one likelihood for each class, on any scale. A class never counts as less than
//! [`EVIDENCE_FLOOR`] of the frame's likeliest, and any state may follow any other with a chance of
//! [`STRAY`]. So an outlier or an impossible transition costs its own frame and no more, and nothing
//! underflows. A frame whose evidence is not finite, or is all zero, gives none.
//!
//! | Decoder | Sees | Memory, in states |
//! |---|---|---|
//! | [`Offline::smooth`] | the whole sequence | logarithmic in its length, or more for speed |
//! | [`Offline::viterbi`] | the whole sequence | the same |
//! | [`FixedLag`] | a few frames ahead | 3, and the evidence of those frames |
//! | [`Filter`] | only the past | 2 |

mod links;
mod offline;
mod online;
pub(crate) mod recursion;
mod stripes;
pub(crate) mod sweep;

pub use offline::Offline;
pub use online::{Filter, FixedLag};

use crate::kernel::Lanes;

/// The chance of a move from any state to any state, on top of the prior's own moves.
pub const STRAY: f32 = 1e-9;
/// The least evidence for a class, relative to the most for any class in that frame.
pub const EVIDENCE_FLOOR: f32 = 1e-9;

/// Writes `evidence` scaled to a largest value of one, and returns what it was divided by.
#[inline(always)]
fn condition<L: Lanes>(lanes: L, evidence: &[L::Cell], conditioned: &mut [L::Cell]) -> L::Vector {
    let (zero, one) = (lanes.splat(0.0), lanes.splat(1.0));
    // Zero times a value that is not finite is NaN, which then fails the comparison.
    let (mut highest, mut flaw) = (zero, zero);
    for value in evidence {
        let value = lanes.load(value);
        (highest, flaw) = (lanes.max(value, highest), lanes.mul_add(value, zero, flaw));
    }
    let counts = (highest + flaw, lanes.splat(f32::MIN_POSITIVE));
    let highest = lanes.if_greater(counts, highest, one);
    let (scale, floor) = (one / highest, lanes.splat(EVIDENCE_FLOOR));
    for (out, value) in conditioned.iter_mut().zip(evidence) {
        *out = lanes.if_greater(counts, lanes.max(lanes.load(value) * scale, floor), one).into();
    }
    highest
}
