//! The decoders that see a whole sequence.

use super::recursion::{self, BEST, Backward, Observation, SUM};
use super::sweep::{Action, Sweep, Table};
use super::{STRAY, condition};
use crate::arena::Arena;
use crate::error::ensure;
use crate::kernel::Single;
use crate::prior::{Automaton, Node};
use crate::{Error, Frames, math};

/// The words of scratch with which [`smooth`] and [`viterbi`] decode this many frames in at most
/// `passes` forward passes.
///
/// One pass stores every frame; two store about `2√frames`; `u32::MAX` gives the least memory. The
/// result is the same to the bit, and both decoders use whatever they are given.
pub fn scratch(prior: Automaton<'_>, frames: usize, passes: u32) -> usize {
    fixed_words(prior) + Sweep::rows(frames, passes) * recursion::row_len(prior)
}

fn fixed_words(prior: Automaton<'_>) -> usize {
    2 * prior.classes() + Backward::<Single>::cells(prior)
}

/// A frame's turn, last frame first.
struct Turn<'a> {
    frame: usize,
    row: &'a [f32],
    seen: Observation<'a, Single>,
    /// What the frame's evidence was divided by.
    scale: f32,
}

/// Runs the forward recursion, and hands each frame's row to `visit` with memory of its own.
fn sweep<const KEEP: bool>(
    prior: Automaton<'_>,
    evidence: Frames<'_>,
    memory: &mut [f32],
    mut visit: impl FnMut(Turn<'_>, &mut [f32], &mut [f32]),
) -> Result<(), Error> {
    ensure(evidence.width() == prior.classes(), Error::Shape)?;
    let (frames, row_len) = (evidence.count(), recursion::row_len(prior));
    let rows = memory.len().saturating_sub(fixed_words(prior)) / row_len;
    let needed = scratch(prior, frames, u32::MAX);
    let sweep = Sweep::new(frames, rows).ok_or(Error::Buffer { needed })?;
    let mut arena = Arena::new(memory, fixed_words(prior) + rows * row_len)?;
    let (classes, posterior) = (arena.take(prior.classes()), arena.take(prior.classes()));
    let backward = arena.take(Backward::<Single>::cells(prior));
    let mut table = Table::new(arena.take(rows * row_len), row_len);
    for action in sweep {
        let scale = condition(evidence.get(action.frame()), classes);
        let seen = Observation { classes, change: 1.0 };
        match action {
            Action::Begin => {
                recursion::begin::<_, KEEP>(Single, prior, Node::start, classes, table.row(0))
            }
            Action::Forward { from, to, .. } => {
                let (previous, next) = table.pair(from, to);
                recursion::forward::<_, KEEP>(Single, prior, seen, previous, next);
            }
            Action::Visit { frame, slot } => {
                visit(Turn { frame, row: table.row(slot), seen, scale }, posterior, backward);
            }
        }
    }
    Ok(())
}

/// Forward-backward over one sequence. Returns its log-likelihood.
///
/// Calls `visit` with each frame's index and the posterior of each class, last frame first.
pub fn smooth(
    prior: Automaton<'_>,
    evidence: Frames<'_>,
    scratch: &mut [f32],
    mut visit: impl FnMut(usize, &[f32]),
) -> Result<f64, Error> {
    let mut log_likelihood = 0.0;
    sweep::<SUM>(prior, evidence, scratch, |turn, posterior, memory| {
        let (mut backward, is_last) =
            (Backward::new(prior, memory), turn.frame + 1 == evidence.count());
        if is_last {
            backward.begin(Single, prior, true);
        }
        let mass = backward.step(Single, prior, turn.seen, turn.row, posterior).mass;
        let likelihood = if is_last { mass } else { recursion::total(Single, turn.row) };
        log_likelihood += f64::from(math::ln(likelihood) + math::ln(turn.scale));
        visit(turn.frame, posterior);
    })?;
    Ok(log_likelihood)
}

/// Writes the labels of the likeliest path of states through one sequence.
pub fn viterbi(
    prior: Automaton<'_>,
    evidence: Frames<'_>,
    scratch: &mut [f32],
    labels: &mut [u8],
) -> Result<(), Error> {
    ensure(labels.len() == evidence.count(), Error::Shape)?;
    let mut later: Option<Place> = None;
    sweep::<BEST>(prior, evidence, scratch, |turn, _, _| {
        let place = match later {
            None => Place::best(prior, turn.row, Node::end),
            Some(later) => later.predecessor(prior, turn.row),
        };
        if let Some((label, node)) = labels.get_mut(turn.frame).zip(prior.nodes().get(place.node)) {
            *label = node.label() as u8;
        }
        later = Some(place);
    })
}

/// A state: one stage of one node.
#[derive(Clone, Copy, Default)]
struct Place {
    node: usize,
    stage: usize,
    /// Where the node's earlier stages start in a row.
    offset: usize,
}

impl Place {
    fn value(self, stages: usize, row: &[f32]) -> f32 {
        let at = if self.stage + 1 == stages { self.node } else { self.offset + self.stage };
        row.get(at).copied().unwrap_or(0.0)
    }

    /// The last stage of each node.
    fn exits(prior: Automaton<'_>) -> impl Iterator<Item = (Self, &Node)> {
        prior.nodes().iter().enumerate().scan(prior.nodes().len(), |next, (index, node)| {
            let place = Self { node: index, stage: node.dwell().stages() - 1, offset: *next };
            *next += place.stage;
            Some((place, node))
        })
    }

    fn best(prior: Automaton<'_>, row: &[f32], weight: impl Fn(&Node) -> f32) -> Self {
        let mut best = (Self::default(), 0.0);
        for (exit, node) in Self::exits(prior) {
            for place in (0..=exit.stage).map(|stage| Self { stage, ..exit }) {
                let value = place.value(exit.stage + 1, row) * weight(node);
                best = if value > best.1 { (place, value) } else { best };
            }
        }
        best.0
    }

    /// The state that the best path to this one came from. No back-pointers are stored.
    fn predecessor(self, prior: Automaton<'_>, row: &[f32]) -> Self {
        let Some(dwell) = prior.nodes().get(self.node).map(Node::dwell) else { return self };
        let stayed = self.value(dwell.stages(), row) * (1.0 - dwell.leaving(self.stage));
        let strayed = recursion::total(Single, row) * STRAY;
        if let Some(stage) = self.stage.checked_sub(1) {
            let earlier = Self { stage, ..self };
            if earlier.value(dwell.stages(), row) * dwell.advance > stayed.max(strayed) {
                return earlier;
            }
        } else {
            let links = prior.links();
            let links = links
                .get(links.partition_point(|link| link.to() < self.node)..)
                .unwrap_or_default();
            let mut best = (None, stayed.max(strayed));
            for link in links.iter().take_while(|link| link.to() == self.node) {
                let value = row.get(link.from()).unwrap_or(&0.0) * link.chance();
                best = if value > best.1 { (Some(link.from()), value) } else { best };
            }
            if let Some((exit, _)) = best.0.and_then(|from| Self::exits(prior).nth(from)) {
                return exit;
            }
        }
        if stayed >= strayed { self } else { Self::best(prior, row, |_| 1.0) }
    }
}
