//! The same order of runs, with other durations.

use super::{Automaton, Dwell, Link, Node, first_order};
use crate::Error;

/// Writes `prior` with one node for each class and at most `states` states, and returns the number
/// of its links. Where stages must go, durations keep their means and get wider.
pub(crate) fn condense(
    prior: Automaton<'_>,
    states: usize,
    nodes: &mut [Node],
    links: &mut [Link],
) -> Result<usize, Error> {
    let count = if prior.nodes().len() > prior.classes() {
        first_order(prior, nodes, links)?.links().len()
    } else {
        copy(prior.nodes(), nodes)?;
        copy(prior.links(), links)?
    };
    let needs = |most| nodes.iter().map(|node| node.dwell.stages().min(most)).sum::<usize>();
    let most = (1..=crate::limits::STAGES).rev().find(|&most| needs(most) <= states);
    let most = most.ok_or(Error::Shape)?;
    retime(nodes, links.get_mut(..count).unwrap_or_default(), &|dwell| dwell.in_stages(most));
    Ok(count)
}

fn copy<T: Copy>(from: &[T], to: &mut [T]) -> Result<usize, Error> {
    to.get_mut(..from.len()).ok_or(Error::Buffer { needed: from.len() })?.copy_from_slice(from);
    Ok(from.len())
}

/// Changes each node's duration. Runs keep their order, so the shares of the frames follow suit.
#[inline(never)]
pub(crate) fn retime(nodes: &mut [Node], links: &mut [Link], change: &dyn Fn(Dwell) -> Dwell) {
    let (mut shares, mut starts) = (0.0, 0.0);
    for (index, node) in nodes.iter_mut().enumerate() {
        let (old, new) = (node.dwell, change(node.dwell));
        for link in links.iter_mut().filter(|link| link.from() == index) {
            link.chance *= new.exit / old.exit;
        }
        let stretch = new.mean() / old.mean();
        (node.dwell, node.share, node.start) = (new, node.share * stretch, node.start * stretch);
        (shares, starts) = (shares + node.share, starts + node.start);
    }
    for node in nodes {
        (node.share, node.start) = (node.share / shares, node.start / starts);
    }
}
