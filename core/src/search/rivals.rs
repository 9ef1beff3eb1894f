//! Labellings that could be right instead of the winner, and the frames that would tell.

use super::moves::{Move, Sources, misfit, takers};
use super::tally::{PLAUSIBLE_DRIFT, Tally};
use super::{Candidate, Problem, difference};
use crate::math;
use crate::prior::Automaton;

/// A rival renames at least this fraction of the classes, and has at least this [`difference`].
const DIFFERENT: f32 = 0.2;

/// How many frames are asked for: enough to outvote a mistaken answer.
const QUESTIONS: usize = 4;

/// A candidate that is another answer, not the winner with its boundaries moved a little.
#[derive(Clone, Copy)]
pub(super) struct Rival<'a> {
    pub labels: &'a [u8],
    /// The nats by which it trails, over all frames.
    pub lead: f32,
    /// The same as a fraction of the winner's gain on the frames where the two differ.
    pub margin: f32,
}

impl<'a> Rival<'a> {
    /// Scores are compared only within a search, because each has its own codebook. A rival must
    /// trail both with the mismatch counted and without.
    pub fn closest(
        winner: Candidate<'_>,
        searches: &[&[Candidate<'a>]],
        confusion: &mut [f32],
    ) -> Option<Self> {
        let mut is_rival = |other: &Candidate<'_>| {
            difference(winner.labels, other.labels) > DIFFERENT
                && renamed(winner.labels, other.labels, confusion) >= DIFFERENT
        };
        let mut closest: Option<Self> = None;
        for &found in searches {
            let ally = found.iter().find(|candidate| !is_rival(candidate)).map(|ally| ally.score);
            for rival in found.iter().filter(|candidate| is_rival(candidate)) {
                let lead = ally.map_or(0.0, |ally| {
                    (ally.total() - rival.score.total())
                        .min(ally.likelihood() - rival.score.likelihood())
                        .max(0.0)
                });
                let differing =
                    winner.labels.iter().zip(rival.labels).filter(|(a, b)| a != b).count();
                let lead = lead * winner.labels.len() as f32;
                let margin = lead / (differing as f32 * winner.score.gain).max(1e-6);
                if closest.is_none_or(|closest| margin < closest.margin) {
                    closest = Some(Self { labels: rival.labels, lead, margin });
                }
            }
        }
        closest
    }
}

/// The fraction of the classes in `a` whose frames mostly have some other name in `b`.
fn renamed(a: &[u8], b: &[u8], confusion: &mut [f32]) -> f32 {
    let classes = confusion.len().isqrt().max(1);
    confusion.fill(0.0);
    for (&a, &b) in a.iter().zip(b) {
        confusion
            .get_mut(usize::from(a) * classes + usize::from(b))
            .into_iter()
            .for_each(|count| *count += 1.0);
    }
    let seen = confusion
        .chunks(classes)
        .enumerate()
        .filter(|(_, row)| row.iter().any(|&count| count > 0.0));
    let renamed = seen.clone().filter(|&(class, row)| math::argmax(row.iter().copied()) != class);
    renamed.count() as f32 / seen.count().max(1) as f32
}

/// A shift or swap under which the winner's runs, counted in `tally`, fit the prior about as well,
/// and which the known frames do not rule out.
///
/// The likelihood cannot decide this: it takes the prior as exact.
pub(super) fn plausible_renaming<'a>(
    problem: &Problem<'_>,
    winner: Candidate<'a>,
    tally: &Tally<'_>,
) -> Option<Alternative<'a>> {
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
    let unchanged = Move::Slide { first: 0, length: 0, forward: true }.sources(tally)?;
    let disorder =
        |sources: &Sources| (0..classes).map(|old| misfit(tally, sources, old).1).sum::<f32>();
    let own_disorder = disorder(&unchanged);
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
            && disorder(sources) <= SLACK * own_disorder + ROUGH_WEIGHTS * count
            && contradicted.count() < winner.score.contradicted as usize + RULED_OUT
    };
    let mut renamings = (0..Move::renamings(classes))
        .filter_map(|number| Move::numbered(number, classes).sources(tally));
    Some(Alternative { labels: winner.labels, renaming: Some(renamings.find(is_plausible)?) })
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
