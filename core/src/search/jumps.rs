//! How far the signal jumps from one frame to the next. Where labels change, it often jumps far.

use crate::arena::Arena;
use crate::error::ensure;
use crate::{Error, Frames, Sequences, Token, math};

/// The fraction of all jumps that is above each level. The top is cut finely, because under a prior
/// with long runs only a few frames in ten thousand are changes.
const ABOVE: [f32; Token::JUMP_LEVELS - 2] =
    [0.8, 0.6, 0.4, 0.25, 0.15, 0.08, 0.04, 0.02, 0.01, 5e-3, 25e-4, 12e-4, 6e-4, 3e-4];
/// Bins of the histogram that stands in for sorting, and the span of `ln size` that they cover.
const BINS: usize = 1024;
const SPAN: f32 = 16.0;

/// The level of a jump that this fraction of all jumps is larger than.
pub(crate) fn jump_level(above: f32) -> usize {
    1 + ABOVE.iter().filter(|&&fraction| above < fraction).count()
}

/// The words of scratch that [`mark_jumps`] needs.
pub const fn mark_jumps_scratch(features: usize) -> usize {
    features + BINS
}

/// Gives each token the level of the jump into its standardised frame.
///
/// A jump's size is the mean over features of the squared step, relative to that feature's mean
/// squared step; so a feature that only wanders counts for no more than noise. Levels go by rank.
pub fn mark_jumps(
    frames: Frames<'_>,
    sequences: Sequences<'_>,
    tokens: &mut [Token],
    scratch: &mut [f32],
) -> Result<(), Error> {
    ensure(frames.count() == tokens.len() && sequences.frames() == tokens.len(), Error::Shape)?;
    let mut arena = Arena::new(scratch, mark_jumps_scratch(frames.width()))?;
    let (weights, histogram): (&mut [f32], &mut [u32]) =
        (arena.take(frames.width()), arena.take(BINS));
    let steps = sequences.iter().flat_map(|range| range.skip(1)).filter_map(|t| {
        let (before, after) = (frames.get(t - 1), frames.get(t));
        let squares = before.iter().zip(after).map(|(a, b)| (a - b) * (a - b));
        (before[0] + after[0]).is_finite().then_some((t, squares))
    });

    weights.fill(0.0);
    let mut count = 0.0;
    for (_, squares) in steps.clone() {
        weights.iter_mut().zip(squares).for_each(|(sum, square)| *sum += square);
        count += 1.0;
    }
    for weight in &mut *weights {
        *weight = if *weight > 0.0 { count / *weight / frames.width() as f32 } else { 0.0 };
    }
    let bins = steps.map(|(t, squares)| {
        let size: f32 = squares.zip(&*weights).map(|(square, weight)| square * weight).sum();
        (t, (((math::ln(size) / SPAN + 0.5) * BINS as f32) as usize).min(BINS - 1))
    });

    histogram.fill(0);
    bins.clone().for_each(|(_, bin)| histogram[bin] += 1);
    let mut above = 0.0;
    for bin in histogram.iter_mut().rev() {
        let middle = (above + 0.5 * *bin as f32) / count;
        above += *bin as f32;
        *bin = jump_level(middle) as u32;
    }
    tokens.iter_mut().for_each(|token| *token = token.with_jump(0));
    bins.for_each(|(t, bin)| tokens[t] = tokens[t].with_jump(histogram[bin] as usize));
    Ok(())
}
