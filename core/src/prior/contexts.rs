//! Counts of what follows each recent history of runs, in a suffix tree.

use bytemuck::{Pod, Zeroable};

use super::runs;
use crate::arena::{Arena, words};
use crate::{Sequences, math};

/// The most runs that a context holds, the current one included.
pub(super) const MAX_ORDER: usize = 6;
/// A longer context is kept only if it was seen this often.
const MIN_RUNS: u32 = 10;

const DROPPED: u32 = u32::MAX;

/// The labels of the latest runs, newest first. The label `classes` marks a sequence's start.
pub(super) type History = heapless::Vec<u8, MAX_ORDER>;

/// `history` after one more run.
pub(super) fn extended(history: &History, label: u8) -> History {
    [label].into_iter().chain(history.iter().copied()).take(MAX_ORDER).collect()
}

/// The count, mean and summed squared deviation of some lengths.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Lengths {
    pub count: u32,
    pub mean: f32,
    pub squares: f32,
}

impl Lengths {
    fn add(&mut self, length: usize) {
        self.count += 1;
        let offset = length as f32 - self.mean;
        self.mean += offset / self.count as f32;
        self.squares += offset * (length as f32 - self.mean);
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Context {
    labels: [u8; MAX_ORDER],
    depth: u16,
    /// Its node in the automaton, once the tree is pruned, or [`DROPPED`].
    node: u32,
    /// Every run in this context, and those that no end of a sequence cuts.
    pub all: Lengths,
    pub whole: Lengths,
}

impl Context {
    fn history(&self) -> History {
        self.labels.iter().copied().take(usize::from(self.depth)).collect()
    }
}

/// One run of the label sequences.
pub(super) struct Run {
    pub history: History,
    pub length: usize,
    pub is_first: bool,
    /// The next run's label, or `classes` at the end of a sequence.
    pub next: usize,
}

/// How much room a prior leaves for what it has not seen.
#[derive(Clone, Copy)]
pub(super) struct Smoothing {
    /// The runs that a uniform choice counts as, beside those after a single label.
    uniform_weight: f32,
    /// The runs that a context's parent counts as, for each kind of run that follows the context.
    weight_per_kind: f32,
    /// Rarer links are left out. Decoders still let any run follow any other, at a higher price.
    pub rarest_link: f32,
}

impl Smoothing {
    /// A long run can outvote a context that is too sure of itself, and few links decode fast.
    const LIGHT: Self = Self { uniform_weight: 0.1, weight_per_kind: 0.3, rarest_link: 1e-3 };
    /// A run of under two frames cannot. Such runs get this if it predicts them better, as in text.
    const HEAVY: Self = Self { uniform_weight: 2.0, weight_per_kind: 1.0, rarest_link: 1e-5 };
}

/// The tree. Context `c` below `classes` is label `c` alone; a child adds one older run.
pub(super) struct Contexts<'a> {
    classes: usize,
    labels: &'a [u8],
    sequences: Sequences<'a>,
    contexts: &'a mut [Context],
    /// For each context and older label, the child's index, or zero.
    children: &'a mut [u32],
    /// For each context, the count of each next label and of the end.
    follows: &'a mut [u32],
    used: usize,
    pub smoothing: Smoothing,
}

impl<'a> Contexts<'a> {
    pub const fn words(classes: usize, capacity: usize) -> usize {
        words::<Context>(capacity) + 2 * capacity * (classes + 1)
    }

    /// Counts as many orders as fit `capacity`, which is at least `classes`. Every label is below that.
    pub fn new(
        (classes, capacity): (usize, usize),
        labels: &'a [u8],
        sequences: Sequences<'a>,
        arena: &mut Arena<'a>,
    ) -> Self {
        let contexts: &mut [Context] = arena.take(capacity);
        let (children, follows) =
            (arena.take(capacity * (classes + 1)), arena.take(capacity * (classes + 1)));
        children.fill(0);
        follows.fill(0);
        for (label, context) in (0..classes as u8).zip(&mut *contexts) {
            *context = Context { labels: [label; MAX_ORDER], depth: 1, ..Context::zeroed() };
        }
        let mut tree = Self {
            classes,
            labels,
            sequences,
            contexts,
            children,
            follows,
            used: classes,
            smoothing: Smoothing::LIGHT,
        };
        tree.count(1);
        _ = (2..=MAX_ORDER).all(|depth| tree.deepen(depth));
        let count: usize = sequences.iter().map(|range| runs(&labels[range]).count()).sum();
        if labels.len() < 2 * count {
            let light = tree.held_out_fit();
            tree.smoothing = Smoothing::HEAVY;
            if tree.held_out_fit() <= light {
                tree.smoothing = Smoothing::LIGHT;
            }
        }
        tree
    }

    pub fn get(&self, context: usize) -> &Context {
        &self.contexts[context]
    }

    /// The history of each node, in order.
    pub fn kept(&self) -> impl Iterator<Item = History> {
        self.contexts[..self.used]
            .iter()
            .filter(|context| context.node != DROPPED)
            .map(Context::history)
    }

    pub fn runs(&self) -> impl Iterator<Item = Run> + use<'a> {
        let (labels, classes) = (self.labels, self.classes);
        self.sequences.iter().flat_map(move |range| {
            let labels = &labels[range];
            runs(labels).scan(
                extended(&History::new(), classes as u8),
                move |history, (label, run)| {
                    *history = extended(history, label);
                    let next = labels.get(run.end).map_or(classes, |&next| usize::from(next));
                    Some(Run {
                        history: history.clone(),
                        length: run.len(),
                        is_first: run.start == 0,
                        next,
                    })
                },
            )
        })
    }

    /// The contexts that `history` is in, shortest first.
    pub fn path<'h>(&'h self, history: &'h History) -> impl Iterator<Item = usize> + 'h {
        let mut older = history.iter().map(|&label| usize::from(label));
        core::iter::successors(
            older.next().filter(|&label| label < self.classes),
            move |&context| {
                let child = self.children[context * (self.classes + 1) + older.next()?] as usize;
                (child != 0 && self.contexts.get(child)?.node != DROPPED).then_some(child)
            },
        )
    }

    /// The node of the longest context that `history` is in.
    pub fn node(&self, history: &History) -> usize {
        self.path(history).last().map_or(0, |context| self.contexts[context].node as usize)
    }

    fn count(&mut self, depth: usize) {
        for run in self.runs() {
            let Some(index) = self.path(&run.history).nth(depth - 1) else { continue };
            self.follows[index * (self.classes + 1) + run.next] += 1;
            self.contexts[index].all.add(run.length);
            if !run.is_first && run.next < self.classes {
                self.contexts[index].whole.add(run.length);
            }
        }
    }

    /// Adds the frequent contexts of `depth` runs, if there are any and all of them fit.
    fn deepen(&mut self, depth: usize) -> bool {
        /// Marks a count that is held in a child's slot until the children are made.
        const COUNT: u32 = 1 << 31;
        let stride = self.classes + 1;
        for run in self.runs() {
            let parent = self.path(&run.history).nth(depth - 2);
            if let Some((parent, &older)) = parent.zip(run.history.get(depth - 1)) {
                let slot = &mut self.children[parent * stride + usize::from(older)];
                *slot = slot.saturating_add(1) | COUNT;
            }
        }
        let frequent = self.children.iter().filter(|&&slot| slot >= COUNT + MIN_RUNS).count();
        if frequent == 0 || self.used + frequent > self.contexts.len() {
            return false;
        }
        for (at, slot) in self.children.iter_mut().enumerate().filter(|(_, slot)| **slot >= COUNT) {
            if core::mem::take(slot) >= COUNT + MIN_RUNS {
                let mut labels = self.contexts[at / stride].labels;
                labels[depth - 1] = (at % stride) as u8;
                self.contexts[self.used] =
                    Context { labels, depth: depth as u16, ..Context::zeroed() };
                *slot = self.used as u32;
                self.used += 1;
            }
        }
        self.count(depth);
        true
    }

    /// Keeps the contexts that earn their place, at most `nodes` of them, and numbers them.
    pub fn prune(&mut self, nodes: usize) {
        /// The nats that a context must gain over its parent. Each costs decoding time and flash.
        const WORTH: f32 = 4.0;
        let mut worth = WORTH;
        while self.keep(worth) > nodes {
            worth *= 1.25;
        }
        let kept = self.contexts[..self.used].iter_mut().filter(|context| context.node != DROPPED);
        kept.zip(0..).for_each(|(context, node)| context.node = node);
    }

    /// Drops all but the contexts that gain `worth` and those that lead to them, and counts the rest.
    fn keep(&mut self, worth: f32) -> usize {
        const NEEDED: u32 = 1;
        self.contexts[..self.used].iter_mut().for_each(|context| context.node = 0);
        // Longer contexts come later, so each is judged before any that it may need.
        for index in (self.classes..self.used).rev() {
            let history = self.contexts[index].history();
            if self.contexts[index].node != NEEDED && self.held_out_gain(index, &history) < worth {
                self.contexts[index].node = DROPPED;
                continue;
            }
            // It backs off to the context without its oldest run, and is entered from the one
            // without its newest.
            for shorter in [&history[..history.len() - 1], &history[1..]] {
                let shorter = shorter.iter().copied().collect();
                let context =
                    self.path(&shorter).last().and_then(|context| self.contexts.get_mut(context));
                context.into_iter().for_each(|context| context.node = NEEDED);
            }
        }
        self.kept().count()
    }

    /// How much better than its parent a context predicts its runs' successors, each left out in turn.
    fn held_out_gain(&self, context: usize, history: &History) -> f32 {
        /// A gain of this many nats a run is not worth having, however many runs there are.
        const SLIGHT: f32 = 0.05;
        let parent = history.iter().copied().take(history.len() - 1).collect();
        let follows =
            self.follows[context * (self.classes + 1)..][..=self.classes].iter().enumerate();
        let odds = |next| self.probability(history, next, 1) / self.probability(&parent, next, 1);
        let gain: f32 = follows
            .filter(|(_, count)| **count > 0)
            .map(|(next, &count)| count as f32 * math::ln(odds(next)))
            .sum();
        gain - SLIGHT * self.contexts[context].all.count as f32
    }

    /// The smoothed probability of `next`, with `held_out` of its occurrences left uncounted.
    ///
    /// Each context is mixed with its parent, the more so the more kinds of run follow it
    /// (Witten–Bell); a single label is mixed with a uniform choice.
    pub fn probability(&self, history: &History, next: usize, held_out: u32) -> f32 {
        let stride = self.classes + 1;
        self.path(history).fold(1.0 / self.classes as f32, |shorter, context| {
            let follows = &self.follows[context * stride..][..stride];
            let seen = follows[next] - held_out;
            let kinds = follows.iter().filter(|&&count| count > 0).count();
            let kinds = kinds - usize::from(seen == 0 && held_out > 0);
            let weight = match context < self.classes {
                true => self.smoothing.uniform_weight,
                false => self.smoothing.weight_per_kind * kinds.max(1) as f32,
            };
            let total = self.contexts[context].all.count - held_out;
            (seen as f32 + weight * shorter) / (total as f32 + weight)
        })
    }

    /// The log-probability of the first runs' successors, each left out in turn.
    fn held_out_fit(&self) -> f32 {
        /// Enough to tell two smoothings apart.
        const RUNS: usize = 2000;
        self.runs()
            .take(RUNS)
            .map(|run| math::ln(self.probability(&run.history, run.next, 1)))
            .sum()
    }
}
