//! One copy each of the scalar routines that the search and the learner call from many places.
//!
//! The originals are always inlined, so that a kernel can turn them into vector code. Outside a
//! kernel that buys nothing, and costs a microcontroller several kilobytes of flash.

use crate::decode::recursion::{self, Observation, SUM};
use crate::kernel::Single;
use crate::math;
use crate::prior::{Automaton, Node};

/// [`math::ln`].
#[inline(never)]
pub(crate) fn ln(x: f32) -> f32 {
    math::ln(x)
}

/// [`math::exp`].
#[inline(never)]
pub(crate) fn exp(x: f32) -> f32 {
    math::exp(x)
}

/// [`math::pow`].
#[inline(never)]
pub(crate) fn pow(x: f32, y: f32) -> f32 {
    exp(y * ln(x))
}

/// [`math::copy`]. That the slices cannot overlap is clear here, so it links no `memmove`.
#[inline(never)]
pub(crate) fn copy(from: &[f32], to: &mut [f32]) {
    math::copy(from, to);
}

/// [`recursion::begin`].
#[inline(never)]
pub(crate) fn begin(
    prior: Automaton<'_>,
    start: fn(&Node) -> f32,
    classes: &[f32],
    row: &mut [f32],
) {
    recursion::begin::<_, SUM>(Single, prior, start, classes, row);
}

/// [`recursion::forward`].
#[inline(never)]
pub(crate) fn forward(
    prior: Automaton<'_>,
    seen: Observation<'_, Single>,
    previous: &[f32],
    next: &mut [f32],
) {
    recursion::forward::<_, SUM>(Single, prior, seen, previous, next);
}
