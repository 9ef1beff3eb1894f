//! One frame of the forward and of the backward recursion. Every decoder and the search use these.
//!
//! A *row* holds one value for each state: first the last stage of each node, which is where links
//! leave from, then the earlier stages node by node, and then the row's total. Rows are not
//! normalised; the next frame divides by the total, so a frame's total is its predictive likelihood.

use bytemuck::Zeroable;

use super::STRAY;
use super::links::carry;
use crate::kernel::Lanes;
use crate::math;
use crate::prior::{Automaton, Direction, Node};

/// Sum over all paths: forward-backward.
pub(crate) const SUM: bool = false;
/// Keep the best path: Viterbi.
pub(crate) const BEST: bool = true;

/// What one frame says.
#[derive(Clone, Copy)]
pub(crate) struct Observation<'a, L: Lanes> {
    /// The likelihood of each class.
    pub classes: &'a [L::Cell],
    /// How much it favours a change of label since the previous frame.
    pub change: L::Vector,
}

pub(crate) fn row_len(prior: Automaton<'_>) -> usize {
    prior.states() + 1
}

/// The work in one frame of either recursion.
pub(crate) fn cost(prior: Automaton<'_>) -> usize {
    4 * (prior.states() + prior.nodes().len()) + 2 * prior.links().len()
}

#[inline(always)]
pub(crate) fn total<L: Lanes>(lanes: L, row: &[L::Cell]) -> L::Vector {
    match row.last() {
        Some(total) => lanes.load(total),
        None => lanes.splat(1.0),
    }
}

/// `a * b` joined to `c`: added for [`SUM`], the larger for [`BEST`].
#[inline(always)]
pub(super) fn join<L: Lanes, const KEEP: bool>(
    lanes: L,
    a: L::Vector,
    b: L::Vector,
    c: L::Vector,
) -> L::Vector {
    if KEEP == BEST { lanes.max(a * b, c) } else { lanes.mul_add(a, b, c) }
}

#[inline(always)]
fn merge<L: Lanes, const KEEP: bool>(lanes: L, a: L::Vector, b: L::Vector) -> L::Vector {
    if KEEP == BEST { lanes.max(a, b) } else { a + b }
}

/// The row of a first frame, which is in each node with probability `start`, and in each of its
/// stages in proportion to the time spent there.
#[cfg_attr(feature = "simd", inline(always))]
#[cfg_attr(not(feature = "simd"), inline(never))]
pub(crate) fn begin<L: Lanes, const KEEP: bool>(
    lanes: L,
    prior: Automaton<'_>,
    start: impl Fn(&Node) -> f32,
    classes: &[L::Cell],
    row: &mut [L::Cell],
) {
    let Some((lasts, mut rest)) = row.split_at_mut_checked(prior.nodes().len()) else { return };
    let mut total = lanes.splat(0.0);
    for (node, last) in prior.nodes().iter().zip(lasts) {
        let (dwell, Some(evidence)) = (node.dwell(), classes.get(node.label())) else { return };
        let rate = start(node) / dwell.mean();
        let early = lanes.splat(rate / dwell.advance + STRAY) * lanes.load(evidence);
        for stage in rest.split_off_mut(..dwell.stages() - 1).unwrap_or_default() {
            *stage = early.into();
            total = merge::<L, KEEP>(lanes, total, early);
        }
        let value = lanes.splat(rate / dwell.exit + STRAY) * lanes.load(evidence);
        *last = value.into();
        total = merge::<L, KEEP>(lanes, total, value);
    }
    rest.fill(total.into());
}

/// `next[j] = evidence[label(j)] · Σᵢ previous[i] · (p(j | i) + STRAY) / Σᵢ previous[i]`.
#[cfg_attr(feature = "simd", inline(always))]
#[cfg_attr(not(feature = "simd"), inline(never))]
pub(crate) fn forward<L: Lanes, const KEEP: bool>(
    lanes: L,
    prior: Automaton<'_>,
    seen: Observation<'_, L>,
    previous: &[L::Cell],
    next: &mut [L::Cell],
) {
    let nodes = prior.nodes().len();
    let Some((exits, mut old_rest)) = previous.split_at_checked(nodes) else { return };
    let Some((lasts, mut new_rest)) = next.split_at_mut_checked(nodes) else { return };
    let before = total(lanes, previous);
    let (scale, stray) = (lanes.splat(1.0) / before, before * lanes.splat(STRAY));
    let mut total = lanes.splat(0.0);
    // What arrives at each node waits in the place of its last stage.
    carry::<L, KEEP>(lanes, (prior, Direction::Forward), exits, lasts);
    for ((node, old_last), new_last) in prior.nodes().iter().zip(exits).zip(lasts) {
        let (dwell, Some(evidence)) = (node.dwell(), seen.classes.get(node.label())) else {
            return;
        };
        let evidence = lanes.load(evidence) * scale;
        let mut arriving = join::<L, KEEP>(lanes, lanes.load(new_last), seen.change, stray);
        let mut in_node = lanes.splat(0.0);
        if let early @ 1.. = dwell.stages().wrapping_sub(1) {
            let (advance, stay) = (lanes.splat(dwell.advance), lanes.splat(1.0 - dwell.advance));
            let Some(old) = old_rest.split_off(..early) else { return };
            let Some(new) = new_rest.split_off_mut(..early) else { return };
            for (old, new) in old.iter().zip(new) {
                let old = lanes.load(old);
                let value = join::<L, KEEP>(lanes, old, stay, arriving) * evidence;
                arriving = join::<L, KEEP>(lanes, old, advance, stray);
                *new = value.into();
                in_node = merge::<L, KEEP>(lanes, in_node, value);
            }
        }
        let linger = lanes.splat(1.0 - dwell.exit);
        let value = join::<L, KEEP>(lanes, lanes.load(old_last), linger, arriving) * evidence;
        *new_last = value.into();
        total = merge::<L, KEEP>(lanes, total, merge::<L, KEEP>(lanes, in_node, value));
    }
    new_rest.first_mut().into_iter().for_each(|cell| *cell = total.into());
}

/// Writes the probability of each class in a row of plain numbers.
#[inline]
pub(crate) fn occupancy(prior: Automaton<'_>, row: &[f32], classes: &mut [f32]) {
    let Some((lasts, mut rest)) = row.split_at_checked(prior.nodes().len()) else { return };
    classes.fill(0.0);
    for (node, last) in prior.nodes().iter().zip(lasts) {
        let early: f32 =
            rest.split_off(..node.dwell().stages() - 1).unwrap_or_default().iter().sum();
        classes.get_mut(node.label()).into_iter().for_each(|class| *class += early + last);
    }
    math::normalise(classes);
}

/// The backward recursion, over borrowed memory that it keeps from frame to frame.
pub(crate) struct Backward<'a, L: Lanes> {
    /// A row: the likelihood of the later frames from each state, by moves within its node.
    within: &'a mut [L::Cell],
    /// The same from the last stage of each node, by its links.
    leaving: &'a mut [L::Cell],
    /// The same, with this frame's evidence, from the first stage of each node.
    entering: &'a mut [L::Cell],
}

/// What the backward recursion learns at a frame, beside the posterior of each class.
pub(crate) struct Visit<L: Lanes> {
    /// The posterior probability that the next frame has another label.
    pub change: L::Vector,
    /// At a sequence's last frame, the likelihood of that frame and of ending there.
    pub mass: L::Vector,
}

impl<'a, L: Lanes> Backward<'a, L> {
    /// The cells that it works in. As in a row, the last is their total.
    pub fn cells(prior: Automaton<'_>) -> usize {
        row_len(prior) + 2 * prior.nodes().len()
    }

    #[inline(always)]
    pub fn new(prior: Automaton<'_>, mut cells: &'a mut [L::Cell]) -> Self {
        let leaving = cells.split_off_mut(..prior.nodes().len()).unwrap_or_default();
        let entering = cells.split_off_mut(..prior.nodes().len()).unwrap_or_default();
        Self { within: cells, leaving, entering }
    }

    /// Starts at the last frame so far. If the sequence `ends` there, that is evidence too.
    #[inline(always)]
    pub fn begin(&mut self, lanes: L, prior: Automaton<'_>, ends: bool) {
        self.within.fill(lanes.splat(1.0).into());
        self.leaving.fill(L::Cell::zeroed());
        let Some((lasts, mut rest)) = self.within.split_at_mut_checked(self.leaving.len()) else {
            return;
        };
        for (node, last) in prior.nodes().iter().zip(lasts).filter(|_| ends) {
            *last = lanes.splat(node.end()).into();
            rest.split_off_mut(..node.dwell().stages() - 1).unwrap_or_default().fill(*last);
        }
    }

    /// Writes the posterior of each class at the frame whose forward row is `alpha`, then takes in
    /// that frame's observation and moves to the frame before.
    #[cfg_attr(feature = "simd", inline(always))]
    #[cfg_attr(not(feature = "simd"), inline(never))]
    pub fn step(
        &mut self,
        lanes: L,
        prior: Automaton<'_>,
        seen: Observation<'_, L>,
        alpha: &[L::Cell],
        posterior: &mut [L::Cell],
    ) -> Visit<L> {
        let (zero, one, stray) = (lanes.splat(0.0), lanes.splat(1.0), lanes.splat(STRAY));
        let scale = one / total(lanes, self.within);
        let nodes = prior.nodes().len();
        let (alpha_lasts, mut alpha_rest) = alpha.split_at_checked(nodes).unwrap_or_default();
        let (lasts, mut rest) = self.within.split_at_mut_checked(nodes).unwrap_or_default();
        let (mut total, mut change, mut mass) = (zero, zero, zero);
        lanes.clear(posterior);
        let per_node = prior.nodes().iter().zip(alpha_lasts).zip(lasts);
        for (((node, alpha_last), last), (leaving, entering)) in
            per_node.zip(self.leaving.iter().zip(&mut *self.entering))
        {
            let (dwell, class) = (node.dwell(), node.label());
            let (Some(evidence), Some(posterior)) =
                (seen.classes.get(class), posterior.get_mut(class))
            else {
                break;
            };
            let (evidence, by_link) = (lanes.load(evidence), lanes.load(leaving));
            change = lanes.mul_add(lanes.load(alpha_last), by_link, change);
            let beta = lanes.mul_add(lanes.load(last) + by_link, scale, stray);
            let mut here = lanes.load(alpha_last) * beta;
            let mut later = beta * evidence;
            let mut in_node = later;
            *last = (later * lanes.splat(1.0 - dwell.exit)).into();
            if let early @ 1.. = dwell.stages().wrapping_sub(1) {
                let (advance, stay) =
                    (lanes.splat(dwell.advance), lanes.splat(1.0 - dwell.advance));
                let Some(alphas) = alpha_rest.split_off(..early) else { break };
                let Some(stages) = rest.split_off_mut(..early) else { break };
                for (alpha, stage) in alphas.iter().zip(stages).rev() {
                    let beta = lanes.mul_add(lanes.load(stage), scale, stray);
                    here = lanes.mul_add(lanes.load(alpha), beta, here);
                    let value = beta * evidence;
                    *stage = lanes.mul_add(value, stay, later * advance).into();
                    (later, in_node) = (value, in_node + value);
                }
            }
            *entering = (later * seen.change).into();
            *posterior = (lanes.load(posterior) + here).into();
            (total, mass) = (total + in_node, mass + here);
        }
        rest.first_mut().into_iter().for_each(|cell| *cell = total.into());
        carry::<L, SUM>(lanes, (prior, Direction::Backward), self.entering, self.leaving);
        let normaliser = one / mass;
        for class in posterior {
            *class = (lanes.load(class) * normaliser).into();
        }
        Visit { change: change * scale * normaliser, mass }
    }

    /// The same step for Viterbi: returns, as bits, the label of the best path at the frame whose
    /// forward row is `alpha`. What is kept is the chance of moving from each state to the path's,
    /// so there is no need for back-pointers.
    #[inline(always)]
    pub fn trace(&mut self, lanes: L, prior: Automaton<'_>, alpha: &[L::Cell]) -> L::Vector {
        let (zero, one, stray) = (lanes.splat(0.0), lanes.splat(1.0), lanes.splat(STRAY));
        let nodes = prior.nodes().len();
        let (alpha_lasts, mut alpha_rest) = alpha.split_at_checked(nodes).unwrap_or_default();
        let (lasts, mut rest) = self.within.split_at_checked(nodes).unwrap_or_default();
        // States are numbered node by node, first stage first.
        let (mut best, mut chosen, mut label, mut state) = (zero, zero, zero, zero);
        let per_node = prior.nodes().iter().zip(alpha_lasts).zip(lasts);
        for (((node, alpha_last), last), leaving) in per_node.zip(&*self.leaving) {
            let before = best;
            if let early @ 1.. = node.dwell().stages().wrapping_sub(1) {
                let (Some(alphas), Some(stages)) =
                    (alpha_rest.split_off(..early), rest.split_off(..early))
                else {
                    break;
                };
                for (alpha, stage) in alphas.iter().zip(stages) {
                    let value = lanes.load(alpha) * lanes.max(lanes.load(stage), stray);
                    chosen = lanes.if_greater((value, best), state, chosen);
                    (best, state) = (lanes.max(value, best), state + one);
                }
            }
            let chance = lanes.max(lanes.load(last) + lanes.load(leaving), stray);
            let value = lanes.load(alpha_last) * chance;
            chosen = lanes.if_greater((value, best), state, chosen);
            (best, state) = (lanes.max(value, best), state + one);
            let own = lanes.splat(f32::from_bits(node.label() as u32));
            label = lanes.if_greater((best, before), own, label);
        }

        let (lasts, mut rest) = self.within.split_at_mut_checked(nodes).unwrap_or_default();
        let per_node = prior.nodes().iter().zip(lasts);
        for ((node, last), entering) in per_node.zip(&mut *self.entering) {
            let (dwell, mut here) = (node.dwell(), lanes.if_equal((chosen, zero), one, zero));
            *entering = here.into();
            if let early @ 1.. = dwell.stages().wrapping_sub(1) {
                let (advance, stay) =
                    (lanes.splat(dwell.advance), lanes.splat(1.0 - dwell.advance));
                for stage in rest.split_off_mut(..early).unwrap_or_default() {
                    chosen = chosen - one;
                    let later = lanes.if_equal((chosen, zero), one, zero);
                    (*stage, here) = (lanes.mul_add(here, stay, later * advance).into(), later);
                }
            }
            (*last, chosen) = ((here * lanes.splat(1.0 - dwell.exit)).into(), chosen - one);
        }
        carry::<L, SUM>(lanes, (prior, Direction::Backward), self.entering, self.leaving);
        label
    }
}
