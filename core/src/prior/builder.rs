use super::{Automaton, Dwell, Link, Node};
use crate::error::ensure;
use crate::{Error, limits};

/// Writes an [`Automaton`] into borrowed buffers, one node and one link at a time.
#[derive(Debug)]
pub struct Builder<'a> {
    nodes: &'a mut [Node],
    links: &'a mut [Link],
    node_count: usize,
    link_count: usize,
}

impl<'a> Builder<'a> {
    /// An empty prior, which may grow to fill the buffers.
    pub fn new(nodes: &'a mut [Node], links: &'a mut [Link]) -> Self {
        Self { nodes, links, node_count: 0, link_count: 0 }
    }

    /// Adds a kind of run, and returns its index. Several nodes may have the same label.
    pub fn node(&mut self, label: usize, dwell: Dwell) -> Result<usize, Error> {
        let index = self.node_count;
        ensure(label < limits::CLASSES && index < limits::NODES, Error::Limit)?;
        let slot = self.nodes.get_mut(index).ok_or(Error::Buffer { needed: index + 1 })?;
        *slot = Node { label: label as u32, dwell, ..Node::EMPTY };
        self.node_count += 1;
        Ok(index)
    }

    /// Lets a run of node `to` follow one of node `from`. The weights of the links that leave a
    /// node are relative to each other.
    pub fn link(&mut self, from: usize, to: usize, weight: f32) -> Result<(), Error> {
        ensure(weight >= 0.0 && weight.is_finite(), Error::Probability)?;
        let label = |node| self.nodes.get(node).filter(|_| node < self.node_count).map(Node::label);
        ensure(label(from).zip(label(to)).is_some_and(|(a, b)| a != b), Error::Link)?;
        if weight > 0.0 {
            let needed = self.link_count + 1;
            let slot = self.links.get_mut(self.link_count).ok_or(Error::Buffer { needed })?;
            *slot = Link { from: from as u16, to: to as u16, chance: weight };
            self.link_count = needed;
        }
        Ok(())
    }

    /// Completes a prior for a process that runs on and on: a sequence may start and end anywhere.
    pub fn finish(mut self) -> Result<Automaton<'a>, Error> {
        let (nodes, links) = self.written();
        for from in 0..nodes.len() {
            let total: f32 =
                links.iter().filter(|link| link.from() == from).map(Link::chance).sum();
            links
                .iter_mut()
                .filter(|link| link.from() == from)
                .for_each(|link| link.chance /= total);
        }
        settle_shares(nodes, links);
        self.seal()
    }

    pub(super) fn written(&mut self) -> (&mut [Node], &mut [Link]) {
        (
            self.nodes.get_mut(..self.node_count).unwrap_or_default(),
            self.links.get_mut(..self.link_count).unwrap_or_default(),
        )
    }

    /// Takes links that hold the probability of each next run, and puts them in their final form.
    pub(super) fn seal(self) -> Result<Automaton<'a>, Error> {
        let nodes = self.nodes.get_mut(..self.node_count).unwrap_or_default();
        let links = self.links.get_mut(..self.link_count).unwrap_or_default();
        sort(links);
        for link in &mut *links {
            link.chance *= nodes.get(link.from()).ok_or(Error::Link)?.dwell.exit;
        }
        Automaton::new(nodes, links)
    }
}

/// Puts links in the order of their targets, by Shell's method. The standard sort can panic, and
/// takes 9 KB of flash.
fn sort(links: &mut [Link]) {
    for gap in [1750, 701, 301, 132, 57, 23, 10, 4, 1] {
        for mut at in gap..links.len() {
            while let Ok([a, b]) = links.get_disjoint_mut([at.wrapping_sub(gap), at])
                && (a.to, a.from) > (b.to, b.from)
            {
                core::mem::swap(a, b);
                at -= gap;
            }
        }
    }
}

/// Finds each node's long-run share of the frames, by power iteration on the chain of runs.
///
/// Until the last loop, `share` holds the share of runs and `start` its next value.
fn settle_shares(nodes: &mut [Node], links: &[Link]) {
    /// Enough for the slowest chain, one cycle through every class, to settle.
    const ROUNDS: usize = 1000;
    /// A chance of restarting anywhere, which gives unreachable nodes a small share.
    const RESTART: f32 = 1e-5;
    let uniform = 1.0 / nodes.len() as f32;
    nodes.iter_mut().for_each(|node| node.share = uniform);
    for _ in 0..ROUNDS {
        // Half of the mass stays put, or a cycle would never settle.
        nodes.iter_mut().for_each(|node| node.start = 0.5 * node.share);
        for link in links {
            let moved = nodes.get(link.from()).map_or(0.0, |from| 0.5 * from.share * link.chance);
            nodes.get_mut(link.to()).into_iter().for_each(|to| to.start += moved);
        }
        let lost = (1.0 - nodes.iter().map(Node::start).sum::<f32>()).max(RESTART);
        nodes.iter_mut().for_each(|node| node.share = node.start + lost * uniform);
    }
    let frames: f32 = nodes.iter().map(|node| node.share * node.dwell.mean()).sum();
    for node in nodes {
        node.share *= node.dwell.mean() / frames;
        node.start = node.share;
    }
}

/// The prior of a Markov chain, where `matrix[a * classes + b]` weighs label `b` after label `a`.
///
/// Rows need not sum to one. The buffers need `classes` nodes and a link for each positive entry
/// off the diagonal.
pub fn from_matrix<'a>(
    classes: usize,
    matrix: &[f32],
    nodes: &'a mut [Node],
    links: &'a mut [Link],
) -> Result<Automaton<'a>, Error> {
    ensure(classes >= 2, Error::Classes)?;
    ensure(classes.checked_mul(classes) == Some(matrix.len()), Error::Shape)?;
    ensure(matrix.iter().all(|&p| p >= 0.0), Error::Probability)?;
    let mut builder = Builder::new(nodes, links);
    let others = |from: usize| {
        let row = matrix.iter().skip(from * classes).take(classes);
        row.copied().enumerate().filter(move |&(to, _)| to != from)
    };
    for (class, row) in matrix.chunks_exact(classes).enumerate() {
        let (total, leaving): (f32, f32) = (row.iter().sum(), others(class).map(|(_, p)| p).sum());
        ensure(total > 0.0 && total.is_finite(), Error::Probability)?;
        builder
            .node(class, Dwell::geometric((total / leaving).clamp(1.0, limits::MEAN_DURATION))?)?;
    }
    for from in 0..classes {
        others(from).try_for_each(|(to, weight)| builder.link(from, to, weight))?;
    }
    builder.finish()
}

/// The same prior with one node for each class, which is cheaper to search with.
///
/// It keeps each class's share, the mean and variance of its runs, and what follows them.
pub fn first_order<'a>(
    prior: Automaton<'_>,
    nodes: &'a mut [Node],
    links: &'a mut [Link],
) -> Result<Automaton<'a>, Error> {
    let mut builder = Builder::new(nodes, links);
    for class in 0..prior.classes() {
        let (mean, variance) = prior.duration(class);
        builder.node(class, Dwell::with_moments(mean.max(1.0), variance)?)?;
    }
    for from in 0..prior.classes() {
        let runs = prior.share(from) / prior.duration(from).0;
        let mut next = [0.0; limits::CLASSES];
        prior
            .flows()
            .filter(|&(class, ..)| class == from)
            .for_each(|(_, to, flow)| next[to % limits::CLASSES] += flow / runs);
        let mut possible =
            next.into_iter().enumerate().filter(|&(_, probability)| probability > 0.0);
        possible.try_for_each(|(to, probability)| builder.link(from, to, probability.min(1.0)))?;
    }
    for (class, node) in builder.written().0.iter_mut().enumerate() {
        node.share = prior.share(class);
        node.start = prior.nodes_of(class).map(Node::start).sum();
        node.end = prior.nodes_of(class).map(|part| part.end * part.share / node.share).sum();
    }
    builder.seal()
}
