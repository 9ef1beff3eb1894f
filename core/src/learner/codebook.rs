//! Frames to symbols, by k-means on a stream.
//!
//! Each frame moves its nearest centre. A frame far from all of them starts a new entry, for which
//! the two entries that are cheapest to join make room, so a state that first shows after a long
//! time still gets symbols of its own. Centres are in the input's units and the scaling only weighs
//! distances, so they keep their meaning while it settles.

use bytemuck::{Pod, Zeroable};

use super::Shape;
use crate::arena::{Arena, words};
use crate::math;
use crate::scaling::Scale;

/// A frame starts an entry if its squared distance is this many times the mean.
const FAR: f32 = 2.0;
/// The fewest frames between two joins, which is the time that a new entry has to gain weight.
const PATIENCE: u32 = 24;
/// One entry in turn looks for its partner after each this many frames.
const SURVEY: usize = 4;
/// A centre is the mean of at most about this many frames, so it follows a slow drift.
const MEMORY: f32 = 256.0;
/// In a join, an entry may always count for this many frames.
const LIGHTEST_CAP: f32 = 24.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Entry {
    /// Its frames, or zero if it is free.
    weight: f32,
    /// The entry that was last found cheapest to join it with, and that cost.
    partner: u32,
    cost: f32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Upkeep {
    /// The mean squared distance of a frame from its centre.
    distortion: f32,
    since_join: u32,
    /// Counts frames, for the entries to take turns by.
    turn: u32,
    /// The entry that was nearest to the latest frame.
    latest: u32,
}

/// What a frame did to the symbols: `freed` was joined to `kept`, and then split from `parent`.
#[derive(Clone, Copy)]
pub(super) struct Renaming {
    pub freed: usize,
    pub kept: usize,
    pub parent: usize,
}

pub(super) struct Entries<'a> {
    upkeep: &'a mut Upkeep,
    entries: &'a mut [Entry],
    centres: &'a mut [f32],
    /// The square of each feature's gain, times its relevance.
    metric: &'a mut [f32],
    /// How much each feature has to do with the classes, up to one.
    pub relevance: &'a mut [f32],
}

impl<'a> Entries<'a> {
    pub const fn words(shape: Shape) -> usize {
        words::<Upkeep>(1) + words::<Entry>(shape.symbols) + (shape.symbols + 2) * shape.features
    }

    pub fn cut(shape: Shape, arena: &mut Arena<'a>) -> Option<Self> {
        Some(Self {
            upkeep: arena.one()?,
            entries: arena.part(shape.symbols),
            centres: arena.part(shape.symbols * shape.features),
            metric: arena.part(shape.features),
            relevance: arena.part(shape.features),
        })
    }

    pub fn rescale(&mut self, scales: impl Iterator<Item = Scale>) {
        for ((weight, relevance), scale) in self.metric.iter_mut().zip(&*self.relevance).zip(scales)
        {
            *weight = relevance * scale.gain * scale.gain;
        }
    }

    /// One feature of each centre.
    pub fn coordinates(&self, feature: usize) -> impl Iterator<Item = f32> + Clone {
        math::column(self.centres, self.metric.len(), feature)
    }

    /// Scales every weight, so that the entries give way sooner. Zero frees them all.
    pub fn fade(&mut self, factor: f32) {
        for entry in self.entries.iter_mut().filter(|entry| entry.weight > 0.0) {
            entry.weight = factor * math::max(entry.weight, 2.0);
        }
    }

    /// Lets go of the entries whose counts in the model's table have faded. Those fade only as their
    /// class's own frames arrive, so what a fault has left goes, and a rare class's entries stay.
    pub fn retire(&mut self, counts: &[f32], classes: usize) {
        /// Less than one frame's count, and a weight that makes a join all but free.
        const FADED: f32 = 0.1;
        const RETIRED: f32 = 1e-3;
        for (entry, counts) in self.entries.iter_mut().zip(math::rows(counts, classes)) {
            if counts.iter().all(|&count| count < FADED) {
                entry.weight = math::min(entry.weight, RETIRED);
            }
        }
    }

    /// The entry that is cheapest to join `point` with, and that cost, unless all are free. Ward's
    /// cost for the weights `v` and `w`, held to a cap, is `v w / (v + w)` times the squared distance;
    /// a `point` with no entry of its `own`, and so no cap, costs just that distance.
    ///
    /// Most sums are given up after a few features, and the sooner if the `guess` is good.
    #[inline(never)]
    fn closest(
        &self,
        point: &[f32],
        own: Option<(usize, f32)>,
        guess: usize,
    ) -> Option<(usize, f32)> {
        let (mut best, mut least) = (None, f32::MAX);
        // The cost is the squared distance over `fixed + each / w`.
        let (own, fixed, each, cap) = match own {
            Some((own, cap)) => {
                (own, 1.0 / math::min(self.entries.get(own)?.weight, cap), 1.0, cap)
            }
            None => (usize::MAX, 1.0, 0.0, MEMORY),
        };
        let (len, metric) = (point.len(), self.metric.get(..point.len())?);
        for symbols in [guess..guess.wrapping_add(1), 0..self.entries.len()] {
            'entries: for symbol in symbols {
                let Some(entry) = self.entries.get(symbol) else { break };
                let Some(centre) = self.centres.get(symbol * len..)?.get(..len) else { break };
                if entry.weight == 0.0 || symbol == own {
                    continue;
                }
                let divisor = fixed + each / math::min(entry.weight, cap);
                let (bound, mut sum) = (least * divisor, 0.0);
                for ((c, x), weight) in centre.iter().zip(point).zip(metric) {
                    sum += (c - x) * (c - x) * weight;
                    if sum >= bound {
                        continue 'entries;
                    }
                }
                (best, least) = (Some(symbol), sum / divisor);
            }
        }
        Some((best?, least))
    }

    /// The nearest entry and its squared distance, unless all are free.
    pub fn nearest(&mut self, frame: &[f32]) -> Option<(usize, f32)> {
        let nearest = self.closest(frame, None, self.upkeep.latest as usize)?;
        self.upkeep.latest = nearest.0 as u32;
        Some(nearest)
    }

    /// The symbol of a frame, which the codebook learns from.
    ///
    /// Where the `rarest` class has under an entry's share of the frames, weights are capped in
    /// proportion. Its entries would otherwise be the cheapest to join, to split a long run's noise.
    pub fn learn(&mut self, frame: &[f32], rarest: f32) -> (usize, Option<Renaming>) {
        let cap = math::max(MEMORY * rarest * self.entries.len() as f32, LIGHTEST_CAP);
        let (parent, distance) = self.nearest(frame).unwrap_or((0, f32::MAX));
        let upkeep = &mut *self.upkeep;
        let is_far = distance > FAR * upkeep.distortion;
        if distance < f32::MAX {
            upkeep.distortion += (distance - upkeep.distortion) / 64.0;
        }
        upkeep.since_join = upkeep.since_join.min(PATIENCE - 1) + 1;
        let turn = upkeep.turn as usize;
        upkeep.turn = if turn < SURVEY * self.entries.len() - 1 { upkeep.turn + 1 } else { 0 };

        let free = self.entries.iter().position(|entry| entry.weight == 0.0);
        let room = match free {
            _ if !is_far => None,
            Some(free) => Some((free, free)),
            None if self.upkeep.since_join == PATIENCE => self.join_cheapest(cap),
            None => None,
        };
        let symbol = room.map_or(parent, |(freed, _)| freed);
        self.pull(symbol, frame);
        if room.is_some() || turn.is_multiple_of(SURVEY) {
            self.find_partner(if room.is_some() { symbol } else { turn / SURVEY }, cap);
        }
        let renaming = |(freed, kept)| Renaming {
            freed,
            kept,
            parent: if parent == freed { kept } else { parent },
        };
        (symbol, room.map(renaming))
    }

    fn pull(&mut self, symbol: usize, frame: &[f32]) {
        let Some(entry) = self.entries.get_mut(symbol) else { return };
        entry.weight = math::min(entry.weight + 1.0, MEMORY);
        let rate = 1.0 / entry.weight;
        for (centre, x) in math::row_mut(self.centres, frame.len(), symbol).iter_mut().zip(frame) {
            *centre = if rate == 1.0 { *x } else { *centre + rate * (x - *centre) };
        }
    }

    fn find_partner(&mut self, symbol: usize, cap: f32) -> Option<Entry> {
        let former = self.entries.get(symbol).filter(|entry| entry.weight > 0.0)?.partner as usize;
        let centre = math::row(self.centres, self.metric.len(), symbol);
        let (partner, cost) = self.closest(centre, Some((symbol, cap)), former)?;
        let entry = self.entries.get_mut(symbol)?;
        (entry.partner, entry.cost) = (partner as u32, cost);
        Some(*entry)
    }

    /// Frees an entry, and returns it with the one that took its frames. If the cheapest cost on
    /// record proves to be out of date, the join waits for another frame.
    fn join_cheapest(&mut self, cap: f32) -> Option<(usize, usize)> {
        let freed = math::argmax(self.entries.iter().map(|entry| -entry.cost));
        let recorded = self.entries.get(freed)?.cost;
        let Entry { weight, partner, cost } = self.find_partner(freed, cap)?;
        if cost > 1.5 * recorded {
            return None;
        }
        let (kept, features) = (partner as usize, self.metric.len());
        let both = [freed, kept].map(|symbol| symbol * features..(symbol + 1) * features);
        let [from, into] = self.centres.get_disjoint_mut(both).ok()?;
        let total = &mut self.entries.get_mut(kept)?.weight;
        *total += weight;
        into.iter_mut()
            .zip(from)
            .for_each(|(into, from)| *into += weight / *total * (*from - *into));
        self.entries.get_mut(freed)?.weight = 0.0;
        self.upkeep.since_join = 0;
        Some((freed, kept))
    }
}

impl Renaming {
    /// Renames the symbols in a table of `counts[symbol][class]`. The new entry takes a little of
    /// its parent's counts, so it stands for the same classes until it has counts of its own.
    pub fn in_table(self, counts: &mut [f32], classes: usize) {
        const INHERITED: f32 = 0.05;
        for (from, to, part) in [(self.freed, self.kept, 1.0), (self.parent, self.freed, INHERITED)]
        {
            let both = [from, to].map(|symbol| symbol * classes..(symbol + 1) * classes);
            let [from, to] = counts.get_disjoint_mut(both).unwrap_or_default();
            for (from, to) in from.iter_mut().zip(to) {
                (*from, *to) = (*from * (1.0 - part), *to + *from * part);
            }
        }
    }

    pub fn in_tokens(self, tokens: &mut [crate::Token]) {
        for token in tokens.iter_mut().filter(|token| token.is(self.freed)) {
            *token = crate::Token::new(self.kept).with_jump(token.jump());
        }
    }
}
