//! Finds the stretches of a mostly idle log in which something happens.
//!
//! Left whole, such a log spends the codebook, the likelihood and the time on idle frames.

use std::ops::Range;

use labelfree_core::prior::{Automaton, Dwell};
use rayon::prelude::*;

use super::Task;
use crate::{Prior, Recording, Result};

/// A class with this share of the frames counts as idle even if it has an upper end.
const DOMINANT: f32 = 0.8;
/// The usual readings lie between this quantile and its mirror, so a log must be idle for most of
/// the rest to be thinned.
const USUAL: f32 = 0.1;
/// Thinning must leave at most this fraction of the frames, in at least this many stretches.
const MOST_KEPT: f32 = 0.6;
const FEWEST_STRETCHES: usize = 3;

/// The busy stretches, and the prior that holds within them.
pub(super) struct Activity {
    pub stretches: Vec<Range<usize>>,
    pub prior: Prior,
}

/// The class that may fill nearly all of a log, if the prior has one.
pub(super) fn idle_class(prior: Automaton<'_>) -> Option<usize> {
    let rank = |&class: &usize| prior.share(class) + f32::from(prior.is_open_ended(class));
    (0..prior.classes())
        .max_by(|a, b| rank(a).total_cmp(&rank(b)))
        .filter(|class| rank(class) > DOMINANT)
}

/// Keeps a whole cycle's length on each side of every unusual block and of every known frame.
pub(super) fn find(task: &Task<'_>, prior: &Prior) -> Result<Option<Activity>> {
    let Task { inputs, columns, region, known, .. } = *task;
    let automaton = prior.automaton();
    let Some(idle) = idle_class(automaton).filter(|_| !columns.is_empty()) else { return Ok(None) };
    let cycle = busy_cycle(automaton, idle);
    // About half of an average run, which averages noise away and still fits inside most runs.
    let length = ((cycle / (2 * automaton.classes()) as f32) as usize).max(2);
    let blocks: Vec<_> = region
        .iter()
        .flat_map(|range| {
            range.clone().step_by(length).map(move |start| start..range.end.min(start + length))
        })
        .collect();

    let unusual = unusual(inputs, columns, &blocks);
    let mut marks: Vec<usize> = blocks
        .iter()
        .zip(unusual)
        .filter(|(_, unusual)| *unusual)
        .map(|(block, _)| block.start)
        .collect();
    marks.extend(known.iter().map(|known| known.frame));
    marks.sort_unstable();
    let stretches = around(marks, cycle as usize + length, region);
    let kept: usize = stretches.iter().map(Range::len).sum();
    if stretches.len() < FEWEST_STRETCHES
        || kept as f32 > MOST_KEPT * region.iter().map(Range::len).sum::<usize>() as f32
    {
        return Ok(None);
    }
    // An open-ended run's nominal mean is then about the two margins that are left of it.
    Ok(Some(Activity { stretches, prior: prior.with_dwell(idle, Dwell::at_least(0.4 * cycle)?)? }))
}

/// The same where every frame's label is known.
pub(super) fn labelled(task: &Task<'_>, prior: &Prior) -> Vec<Range<usize>> {
    let busy = idle_class(prior.automaton()).map(|idle| {
        let marks = task
            .known
            .iter()
            .filter(|known| usize::from(known.label) != idle)
            .map(|known| known.frame);
        around(marks, busy_cycle(prior.automaton(), idle) as usize + 1, task.region)
    });
    busy.filter(|stretches| !stretches.is_empty()).unwrap_or_else(|| task.region.to_vec())
}

/// The frames in one run of every class but `idle`.
fn busy_cycle(prior: Automaton<'_>, idle: usize) -> f32 {
    (0..prior.classes()).filter(|&class| class != idle).map(|class| prior.duration(class).0).sum()
}

/// The parts of `region` within `margin` of any of the `marks`, which are in order.
fn around(
    marks: impl IntoIterator<Item = usize>,
    margin: usize,
    region: &[Range<usize>],
) -> Vec<Range<usize>> {
    let mut stretches: Vec<Range<usize>> = Vec::new();
    for mark in marks {
        let within = region.get(region.partition_point(|range| range.end <= mark));
        let Some(within) = within.filter(|range| range.contains(&mark)) else { continue };
        let near = mark.saturating_sub(margin).max(within.start)..(mark + margin).min(within.end);
        match stretches.last_mut() {
            Some(last) if last.end > near.start => last.end = near.end,
            _ => stretches.push(near),
        }
    }
    stretches
}

/// Whether each block's mean is further from the usual readings than noise would put it.
fn unusual(inputs: &Recording, columns: &[usize], blocks: &[Range<usize>]) -> Vec<bool> {
    /// The width of the usual range, in standard deviations of normal noise.
    const USUAL_WIDTH: f32 = 2.56;
    let (features, values) = inputs.features();
    let squared_scores = |&column: &usize| {
        let mean = |block: &Range<usize>| {
            block.clone().map(|frame| values[frame * features.len() + column]).sum::<f32>()
                / block.len() as f32
        };
        let means: Vec<f32> = blocks.iter().map(mean).collect();
        let mut sorted: Vec<f32> = means.iter().copied().filter(|mean| mean.is_finite()).collect();
        sorted.sort_unstable_by(f32::total_cmp);
        let [low, high] = [USUAL, 1.0 - USUAL]
            .map(|at| sorted.get((at * sorted.len() as f32) as usize).copied().unwrap_or(0.0));
        let (centre, spread) = (low.midpoint(high), (high - low) / USUAL_WIDTH);
        // NaN, from a missing value or a constant reading, counts as usual.
        means
            .into_iter()
            .map(|mean| ((mean - centre) / spread).powi(2).max(0.0))
            .collect::<Vec<_>>()
    };
    let mut totals = vec![0.0; blocks.len()];
    for group in columns.chunks(rayon::current_num_threads()) {
        for scores in group.par_iter().map(squared_scores).collect::<Vec<_>>() {
            totals.iter_mut().zip(scores).for_each(|(total, score)| *total += score);
        }
    }
    // Noise alone gives a chi-square, which passes this about once in a million blocks.
    let count = columns.len() as f32;
    totals.into_iter().map(|total| total > count + 5.0 * (2.0 * count).sqrt() + 15.0).collect()
}
