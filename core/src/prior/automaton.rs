use bytemuck::{Pod, Zeroable};

use super::Dwell;
use super::table::Table;
use crate::error::ensure;
use crate::{Error, limits};

/// One kind of run: a label, in some context, with its duration.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Node {
    pub(super) label: u32,
    pub(super) dwell: Dwell,
    pub(super) share: f32,
    pub(super) start: f32,
    pub(super) end: f32,
}

impl Node {
    /// A value to fill a buffer with.
    pub const EMPTY: Self =
        Self { label: 0, dwell: Dwell::ONE_FRAME, share: 0.0, start: 0.0, end: 1.0 };

    /// The class of every frame spent here.
    #[inline(always)]
    pub fn label(&self) -> usize {
        self.label as usize
    }

    /// How long a run lasts.
    #[inline(always)]
    pub fn dwell(&self) -> Dwell {
        self.dwell
    }

    /// The fraction of all frames that is spent here.
    pub fn share(&self) -> f32 {
        self.share
    }

    /// The probability that a sequence starts here.
    #[inline(always)]
    pub fn start(&self) -> f32 {
        self.start
    }

    /// How much likelier a sequence is to end on a frame here than on an average frame.
    #[inline(always)]
    pub fn end(&self) -> f32 {
        self.end
    }

    /// How many runs end here, for each frame of input.
    pub(crate) fn rate(&self) -> f32 {
        self.share / self.dwell.mean()
    }
}

/// A move from the last stage of one node to the first stage of another.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Link {
    pub(super) from: u16,
    pub(super) to: u16,
    pub(super) chance: f32,
}

impl Link {
    /// A value to fill a buffer with.
    pub const EMPTY: Self = Self { from: 0, to: 0, chance: 0.0 };

    /// The node that it leaves.
    #[inline(always)]
    pub fn from(&self) -> usize {
        usize::from(self.from)
    }

    /// The node that it enters.
    #[inline(always)]
    pub fn to(&self) -> usize {
        usize::from(self.to)
    }

    /// The chance that it is taken, for each frame spent in the last stage of its source.
    #[inline(always)]
    pub fn chance(&self) -> f32 {
        self.chance
    }
}

/// A checked prior over borrowed nodes and links, which may lie in flash.
///
/// Its states are the stages of its nodes. Every link changes the label. The links from a node may
/// fall short of its chance of exit: the rest is the chance that the sequence ends there.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Automaton<'a> {
    nodes: &'a [Node],
    links: &'a [Link],
    classes: usize,
    states: usize,
    pub(super) table: Table<'a>,
}

impl<'a> Automaton<'a> {
    /// Checks nodes and links that were built earlier.
    pub fn new(nodes: &'a [Node], links: &'a [Link]) -> Result<Self, Error> {
        let classes = nodes.iter().map(|node| node.label().saturating_add(1)).max().unwrap_or(0);
        ensure(nodes.len() <= limits::NODES && classes <= limits::CLASSES, Error::Limit)?;
        let all_present = (0..classes).all(|class| nodes.iter().any(|node| node.label() == class));
        ensure(classes >= 2 && all_present, Error::Classes)?;
        let is_probability = |p: f32| (0.0..=1.001).contains(&p);
        for node in nodes {
            ensure(node.dwell.is_valid(), Error::Duration)?;
            let weights = is_probability(node.share) && is_probability(node.start);
            ensure(
                weights && node.share > 0.0 && (1e-6..=1e6).contains(&node.end),
                Error::Probability,
            )?;
        }
        for link in links {
            let ends = nodes.get(link.from()).zip(nodes.get(link.to()));
            ensure(ends.is_some_and(|(from, to)| from.label != to.label), Error::Link)?;
            ensure(is_probability(link.chance), Error::Probability)?;
        }
        ensure(links.is_sorted_by_key(|link| link.to), Error::Link)?;
        let states = nodes.iter().map(|node| node.dwell.stages()).sum();
        Ok(Self { nodes, links, classes, states, table: Table::default() })
    }

    /// Nodes and links that have passed [`Self::new`], with one node for each class.
    pub(crate) fn condensed(nodes: &'a [Node], links: &'a [Link]) -> Self {
        let states = nodes.iter().map(|node| node.dwell.stages()).sum();
        Self { nodes, links, classes: nodes.len(), states, table: Table::default() }
    }

    /// The number of classes.
    #[inline(always)]
    pub fn classes(self) -> usize {
        self.classes
    }

    /// The number of states: the stages of all nodes.
    #[inline(always)]
    pub fn states(self) -> usize {
        self.states
    }

    /// The nodes.
    #[inline(always)]
    pub fn nodes(self) -> &'a [Node] {
        self.nodes
    }

    /// The links, in the order of their targets.
    #[inline(always)]
    pub fn links(self) -> &'a [Link] {
        self.links
    }

    /// Each link as its two classes, and how often it is taken for each frame of input.
    pub(super) fn flows(self) -> impl Iterator<Item = (usize, usize, f32)> {
        self.links.iter().filter_map(move |link| {
            let (from, to) = (self.nodes.get(link.from())?, self.nodes.get(link.to())?);
            Some((from.label(), to.label(), from.rate() * link.chance / from.dwell.exit))
        })
    }

    pub(super) fn nodes_of(self, class: usize) -> impl Iterator<Item = &'a Node> {
        self.nodes.iter().filter(move |node| node.label() == class)
    }

    /// The fraction of frames that have this class.
    #[inline(never)]
    pub fn share(self, class: usize) -> f32 {
        self.nodes_of(class).map(Node::share).sum()
    }

    /// The mean and the variance of the length of this class's runs.
    pub fn duration(self, class: usize) -> (f32, f32) {
        let runs: f32 = self.nodes_of(class).map(Node::rate).sum();
        let mean = self.share(class) / runs;
        let spread = |node: &Node| {
            let offset = node.dwell.mean() - mean;
            node.rate() * (node.dwell.variance() + offset * offset)
        };
        (mean, self.nodes_of(class).map(spread).sum::<f32>() / runs)
    }

    /// How firmly the length of this class's runs is fixed: about their number of stages, but zero
    /// if they are open-ended, close to geometric, or a single frame.
    pub(crate) fn tightness(self, class: usize) -> f32 {
        let (mean, variance) = self.duration(class);
        let stages = mean * mean / (variance + 0.25);
        if self.is_open_ended(class) || mean < 2.0 { 0.0 } else { (stages - 1.5).max(0.0) }
    }

    /// Whether labels persist while most durations are left open, as in a Markov chain. Such a prior
    /// fits many inputs, and a slow drift among them.
    pub fn is_loose(self) -> bool {
        let tight = (0..self.classes).filter(|&class| self.tightness(class) > 0.0).count();
        self.labels_persist() && 2 * tight <= self.classes
    }

    /// Whether this class's runs may last any time.
    pub fn is_open_ended(self, class: usize) -> bool {
        self.nodes_of(class).any(|node| node.dwell.is_open_ended())
    }

    /// The mean length of a run of any class.
    #[inline(never)]
    pub fn mean_run(self) -> f32 {
        1.0 / self.nodes.iter().map(Node::rate).sum::<f32>()
    }

    /// Writes how often, for each frame, a run of class `a` gives way to one of class `b`, at
    /// `rates[a * classes + b]`.
    pub fn run_rates(self, rates: &mut [f32]) {
        rates.fill(0.0);
        for (from, to, flow) in self.flows() {
            rates.get_mut(from * self.classes + to).into_iter().for_each(|rate| *rate += flow);
        }
    }

    /// The chance that an average frame is not the last of its sequence.
    pub fn survival(self) -> f32 {
        1.0 - 1.0 / self.mean_run() + self.flows().map(|(.., flow)| flow).sum::<f32>()
    }

    /// Whether runs mostly last more than a frame, as in a sampled signal and unlike in text.
    pub fn labels_persist(self) -> bool {
        self.mean_run() >= 2.0
    }

    /// The power that the evidence of one frame is raised to: the role of the paper's λ.
    ///
    /// Where labels persist, neighbouring frames share their noise, and count for less than one each.
    pub fn evidence_weight(self) -> f32 {
        (2.0 / self.mean_run()).clamp(0.3, 1.0)
    }
}
