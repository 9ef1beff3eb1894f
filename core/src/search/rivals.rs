//! Labellings that could be right instead of the winner, and the frames that would tell.

use core::task::{Poll, ready};

use super::candidate::Confusion;
use super::moves::{Move, Sources, misfit, takers};
use super::tally::{PLAUSIBLE_DRIFT, Tally};
use super::{Candidate, Problem, Score};
use crate::prior::Automaton;
use crate::{Budget, math};

/// A rival renames at least this fraction of the classes, and has at least this [`difference`](super::difference).
const DIFFERENT: f32 = 0.2;

/// How many frames are asked for: enough to outvote a mistaken answer.
const QUESTIONS: usize = 4;

/// A candidate that is another answer, not the winner with its boundaries moved a little.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rival {
    /// Its search, and its place there.
    pub at: (usize, usize),
    /// The nats by which it trails, over all frames.
    pub lead: f32,
    /// The same as a fraction of the winner's gain on the frames where the two differ.
    pub margin: f32,
}

/// What comparing each candidate with the winner has shown so far.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Comparison {
    /// The next candidate's search, and its place there.
    pub next: (usize, usize),
    /// The best of that search that is no rival.
    pub ally: Option<Score>,
    pub closest: Option<Rival>,
    /// The largest difference of a search's best from the winner, and that search.
    pub furthest: (f32, usize),
}

impl Comparison {
    /// Scores are compared only within a search, because each has its own codebook. A rival must
    /// trail both with the mismatch counted and without.
    pub fn step(
        &mut self,
        winner: Candidate<'_>,
        searches: &[&[Candidate<'_>]],
        tally: &mut Tally<'_>,
        budget: &mut Budget,
    ) -> Poll<()> {
        while let Some(found) = searches.get(self.next.0) {
            let (at, Some(other)) = (self.next, found.get(self.next.1)) else {
                (self.next, self.ally) = ((self.next.0 + 1, 0), None);
                continue;
            };
            ready!(budget.spend(4 * winner.labels.len()));
            self.next.1 += 1;
            let confusion =
                Confusion::of(winner.labels, other.labels, tally.classes.len(), tally.found);
            let difference = confusion.difference();
            if at.1 == 0 && difference >= self.furthest.0 {
                self.furthest = (difference, at.0);
            }
            if difference <= DIFFERENT || confusion.renamed() < DIFFERENT {
                self.ally.get_or_insert(other.score);
                continue;
            }
            let lead = self.ally.map_or(0.0, |ally| {
                (ally.total() - other.score.total())
                    .min(ally.likelihood() - other.score.likelihood())
                    .max(0.0)
            });
            let lead = lead * winner.labels.len() as f32;
            let margin = lead / (confusion.differing() * winner.score.gain).max(1e-6);
            if self.closest.is_none_or(|closest| margin < closest.margin) {
                self.closest = Some(Rival { at, lead, margin });
            }
        }
        Poll::Ready(())
    }
}

/// A shift or swap under which the winner's runs, counted in `tally`, fit the prior about as well,
/// and which the known frames do not rule out.
///
/// The likelihood cannot decide this: it takes the prior as exact. `next` is the move to try next.
pub(super) fn plausible_renaming<'a>(
    problem: &Problem<'_>,
    winner: Candidate<'a>,
    tally: &Tally<'_>,
    (next, budget): (&mut usize, &mut Budget),
) -> Poll<Option<Alternative<'a>>> {
    /// Durations within 20% of the prior's always fit. So do those up to five times as far off as
    /// the winner's own, until they are further off than anyone would state them.
    const ALWAYS: f32 = 0.04;
    const TIMES_OWN: f32 = 5.0 * 5.0;
    /// The added disorder, for each class that moves, that roughly stated weights could cause.
    const ROUGH_WEIGHTS: f32 = 0.05;
    /// What a measurement may exceed a like one by.
    const SLACK: f32 = 1.25;
    /// Further contradictions that rule a renaming out. One might be a mistaken label.
    const RULED_OUT: usize = 2;

    let classes = tally.classes.len();
    let Some(unchanged) = (Move::Slide { first: 0, length: 0, forward: true }).sources(tally)
    else {
        return Poll::Ready(None);
    };
    let disorder =
        |sources: &Sources| (0..classes).map(|old| misfit(tally, sources, old).1).sum::<f32>();
    let is_plausible = |sources: &Sources| {
        let seen = tally
            .classes
            .iter()
            .enumerate()
            .filter(|(_, runs)| runs.runs > 0.0)
            .map(|(class, _)| class);
        let moved = seen.filter(|&class| sources.get(class) != unchanged.get(class));
        let count = moved.clone().count() as f32;
        let drift = |sources: &Sources| {
            moved.clone().map(|old| misfit(tally, sources, old).0).sum::<f32>() / count
        };
        let own_drift = drift(&unchanged);
        let tolerance =
            math::min(math::max(TIMES_OWN * own_drift, ALWAYS), SLACK * PLAUSIBLE_DRIFT);
        let renamed = |frame| takers(sources, usize::from(*winner.labels.get(frame)?)).next();
        let contradicted = problem.known.iter().filter(|known| {
            renamed(known.frame).is_some_and(|class| class != usize::from(known.label))
        });
        count > 0.0
            && (0..classes).all(|old| takers(sources, old).count() == 1)
            && drift(sources) <= tolerance.max(SLACK * own_drift)
            && disorder(sources) <= SLACK * disorder(&unchanged) + ROUGH_WEIGHTS * count
            && contradicted.count() < winner.score.contradicted as usize + RULED_OUT
    };
    while *next < Move::renamings(classes) {
        ready!(budget.spend(32 * classes * classes));
        if let Some(sources) = Move::numbered(*next, classes).sources(tally).filter(is_plausible) {
            return Poll::Ready(Some(Alternative {
                labels: winner.labels,
                renaming: Some(sources),
            }));
        }
        *next += 1;
    }
    Poll::Ready(None)
}

/// A second labelling of the searched frames.
#[derive(Clone, Debug)]
pub struct Alternative<'a> {
    labels: &'a [u8],
    renaming: Option<Sources>,
}

impl<'a> Alternative<'a> {
    pub(super) fn of(labels: &'a [u8]) -> Self {
        Self { labels, renaming: None }
    }

    /// The label of each frame.
    pub fn labels(&self) -> impl Iterator<Item = u8> + Clone {
        self.labels.iter().map(|&label| {
            let renamed = self
                .renaming
                .as_ref()
                .and_then(|sources| takers(sources, usize::from(label)).next());
            renamed.map_or(label, |class| class as u8)
        })
    }

    /// Frames whose true labels would decide between this labelling and `winner`.
    ///
    /// Each lies in its own part of the stream, in the middle of a stretch where the two differ.
    /// Long stretches are the easiest to label, up to the length of an ordinary run.
    pub fn questions(
        &self,
        prior: Automaton<'_>,
        winner: &[u8],
    ) -> heapless::Vec<usize, QUESTIONS> {
        let mut best = [(0.0, 0); QUESTIONS];
        let (mut start, mut pairs) =
            (0, winner.iter().copied().zip(self.labels()).enumerate().peekable());
        while let Some((frame, pair)) = pairs.next() {
            if pairs.peek().is_some_and(|&(_, next)| next == pair) {
                continue;
            }
            let (length, middle) = ((frame + 1 - start) as f32, start.midpoint(frame));
            start = frame + 1;
            if let Some(best) =
                best.get_mut(middle * QUESTIONS / winner.len()).filter(|_| pair.0 != pair.1)
            {
                let usual = prior.duration(usize::from(pair.0)).0;
                let ease = length.min(usual * usual / length);
                *best = if ease > best.0 { (ease, middle) } else { *best };
            }
        }
        best.into_iter().filter(|&(ease, _)| ease > 0.0).map(|(_, frame)| frame).collect()
    }
}
