//! The prior of label sequences: a smoothed n-gram over runs, with a duration for each context.

use super::contexts::{Contexts, History, extended};
use super::{Automaton, Builder, Dwell, Link, Node};
use crate::arena::Arena;
use crate::error::ensure;
use crate::{Error, Sequences, limits};

/// The chance that a sequence starts, or ends, on a frame picked at random.
const ARBITRARY_CUT: f32 = 0.1;

/// Contexts that are counted, for each node that may be kept.
const COUNTED_PER_NODE: usize = 8;

/// The words of scratch that [`from_labels`] needs, given room for this many nodes.
pub const fn from_labels_scratch(classes: usize, nodes: usize) -> usize {
    Contexts::words(classes, COUNTED_PER_NODE * nodes)
}

/// Learns a prior from label sequences that need not belong to any input.
///
/// The order is chosen for each history: one more run of context is kept where it predicts left-out
/// runs better, as far as they fit `nodes`, which needs room for `classes` at least. `links` never needs more than `classes − 1` for each node.
pub fn from_labels<'a>(
    classes: usize,
    labels: &[u8],
    sequences: Sequences<'_>,
    (nodes, links): (&'a mut [Node], &'a mut [Link]),
    scratch: &mut [f32],
) -> Result<Automaton<'a>, Error> {
    ensure(classes >= 2, Error::Classes)?;
    ensure(classes <= limits::CLASSES && labels.len() < i32::MAX as usize, Error::Limit)?;
    ensure(nodes.len() >= classes, Error::Buffer { needed: classes })?;
    let in_range = labels.iter().all(|&label| usize::from(label) < classes);
    ensure(in_range && !labels.is_empty() && labels.len() == sequences.frames(), Error::Shape)?;
    let capacity = nodes.len().min(limits::NODES);
    let mut arena = Arena::new(scratch, from_labels_scratch(classes, capacity))?;
    let mut tree =
        Contexts::new((classes, COUNTED_PER_NODE * capacity), labels, sequences, &mut arena);
    tree.prune(capacity);

    let mut builder = Builder::new(nodes, links);
    for history in tree.kept() {
        builder.node(usize::from(history[0]), dwell(&tree, &history)?)?;
    }
    for (from, history) in tree.kept().enumerate() {
        for label in (0..classes as u8).filter(|&label| label != history[0]) {
            let probability = tree.probability(&history, usize::from(label), 0);
            if probability >= tree.smoothing.rarest_link {
                builder.link(from, tree.node(&extended(&history, label)), probability)?;
            }
        }
    }
    weigh_nodes(&tree, classes, builder.written().0);
    builder.seal()
}

/// The duration of the longest context that has a few whole runs.
///
/// A run that a sequence's end cuts is only a lower bound, so such runs count where they are longer.
fn dwell(tree: &Contexts<'_>, history: &History) -> Result<Dwell, Error> {
    const FEW: u32 = 3;
    /// Keeps a longer run possible where every run was seen to have the same length.
    const SLACK: f32 = 1.001;
    let contexts = || tree.path(history).map(|context| tree.get(context));
    let all = contexts().last().ok_or(Error::Classes)?.all;
    let whole = contexts().map(|context| context.whole).filter(|whole| whole.count >= FEW).last();
    let lengths = whole.filter(|whole| whole.mean >= all.mean).unwrap_or(all);
    let (count, mean) =
        (lengths.count as f32, (SLACK * lengths.mean).clamp(1.0, limits::MEAN_DURATION));
    if lengths.count < FEW {
        return Dwell::geometric(mean);
    }
    // A small sample understates the spread of the runs to come.
    Dwell::with_moments(mean, lengths.squares / count * (1.0 + FEW as f32 / count))
}

/// Counts where the sequences spend their frames, start and end.
fn weigh_nodes(tree: &Contexts<'_>, classes: usize, nodes: &mut [Node]) {
    /// Frames granted to every node, so that none has a share of zero.
    const UNSEEN: f32 = 0.1;
    nodes.iter_mut().for_each(|node| (node.share, node.start, node.end) = (UNSEEN, 0.0, 0.0));
    for run in tree.runs() {
        let node = &mut nodes[tree.node(&run.history)];
        node.share += run.length as f32;
        node.start += f32::from(run.is_first);
        node.end += f32::from(run.next == classes);
    }
    let frames: f32 = nodes.iter().map(Node::share).sum();
    let sequences: f32 = nodes.iter().map(Node::start).sum();
    // A few sequences say little about where others start and end.
    let arbitrary = ARBITRARY_CUT.max(2.0 / (2.0 + sequences));
    for node in nodes {
        node.share /= frames;
        node.start = (1.0 - arbitrary) * node.start / sequences + arbitrary * node.share;
        node.end = ((1.0 - arbitrary) * node.end / sequences / node.share + arbitrary).min(1e6);
    }
}
