//! The forward recursion of [`decode::Filter`](crate::decode::Filter), in fixed point.
//!
//! The states sum to between 2³⁰ and 2³¹, so one unit is about the [`STRAY`](crate::decode::STRAY)
//! chance, and every state gains one on every frame.

use super::softmax::normalise;
use crate::Sample;
use crate::arena::Arena;
use crate::prior::Automaton;

/// The states' sum has this many bits, or one more.
pub(super) const MASS_BITS: u32 = 30;

#[derive(Debug)]
pub(super) struct Filter<'a> {
    /// The last stage of each node, which is where links leave from.
    lasts: &'a mut [u32],
    /// The earlier stages, node by node.
    stages: &'a mut [u32],
    /// What enters each node on this frame.
    arriving: &'a mut [u32],
    /// The sum over each class's states.
    masses: &'a mut [u32],
}

/// A chance in 31 bits, taken from its `f32` with integer instructions.
#[inline(always)]
fn fixed(chance: f32) -> u32 {
    chance.to_fixed(31).unwrap_or(0) as u32
}

#[inline(always)]
fn times(mass: u32, factor: u32, shift: u32) -> u32 {
    (u64::from(mass) * u64::from(factor)).wrapping_shr(shift) as u32
}

impl<'a> Filter<'a> {
    pub fn words(prior: Automaton<'_>) -> usize {
        prior.states() + prior.nodes().len() + prior.classes()
    }

    pub fn new(prior: Automaton<'_>, arena: &mut Arena<'a>) -> Self {
        let nodes = prior.nodes().len();
        Self {
            lasts: arena.take(nodes),
            stages: arena.take(prior.states() - nodes),
            arriving: arena.take(nodes),
            masses: arena.take(prior.classes()),
        }
    }

    /// Spreads each node's chance of a start evenly over its stages. An open-ended run starts in
    /// its last stage, where it spends nearly all its time.
    pub fn begin(&mut self, prior: Automaton<'_>) {
        self.masses.fill(0);
        let mut rest = &mut *self.stages;
        for (node, last) in prior.nodes().iter().zip(&mut *self.lasts) {
            let (dwell, start) = (node.dwell(), fixed(node.start()) >> (31 - MASS_BITS));
            let stages = rest.split_off_mut(..dwell.stages() - 1).unwrap_or_default();
            let even = start.checked_div(dwell.stages() as u32).unwrap_or(0);
            stages.fill(1 + if dwell.is_open_ended() { 0 } else { even });
            *last = 1 + if dwell.is_open_ended() { start } else { even };
            add_mass(self.masses, node.label(), stages.iter().sum::<u32>() + *last);
        }
    }

    /// Moves the states on by one frame of the prior.
    pub fn advance(&mut self, prior: Automaton<'_>) {
        self.masses.fill(0);
        self.arriving.fill(0);
        for link in prior.links() {
            let from = self.lasts.get(link.from()).copied().unwrap_or(0);
            add_mass(self.arriving, link.to(), times(from, fixed(link.chance()), 31));
        }
        let mut rest = &mut *self.stages;
        for ((node, last), &arriving) in
            prior.nodes().iter().zip(&mut *self.lasts).zip(&*self.arriving)
        {
            let (dwell, mut arriving, mut mass) = (node.dwell(), arriving, 0_u32);
            let mut step = |state: &mut u32, chance| {
                let leaving = times(*state, chance, 31);
                *state = (*state - leaving).wrapping_add(arriving).wrapping_add(1);
                (arriving, mass) = (leaving, mass.wrapping_add(*state));
            };
            let stages = rest.split_off_mut(..dwell.stages() - 1).unwrap_or_default();
            let advance = fixed(dwell.advance);
            stages.iter_mut().for_each(|stage| step(stage, advance));
            step(last, fixed(dwell.exit));
            add_mass(self.masses, node.label(), mass);
        }
    }

    /// Weighs the states by each class's evidence, from 1 to 2³⁰, and writes its probability.
    pub fn observe(&mut self, prior: Automaton<'_>, evidence: &[u32], probabilities: &mut [u16]) {
        let classes = self.masses.iter().zip(evidence);
        let total: u64 = classes.clone().map(|(&m, &e)| u64::from(m) * u64::from(e)).sum();
        let shift = (total | 1).ilog2().saturating_sub(MASS_BITS);
        normalise(classes.map(|(&m, &e)| times(m, e, shift) >> (MASS_BITS - 15)), probabilities);
        let mut rest = &mut *self.stages;
        for (node, last) in prior.nodes().iter().zip(&mut *self.lasts) {
            let evidence = evidence.get(node.label()).copied().unwrap_or(0);
            let stages = rest.split_off_mut(..node.dwell().stages() - 1).unwrap_or_default();
            stages.iter_mut().for_each(|stage| *stage = times(*stage, evidence, shift));
            *last = times(*last, evidence, shift);
        }
    }
}

#[inline(always)]
fn add_mass(masses: &mut [u32], index: usize, mass: u32) {
    if let Some(sum) = masses.get_mut(index) {
        *sum = sum.wrapping_add(mass);
    }
}
