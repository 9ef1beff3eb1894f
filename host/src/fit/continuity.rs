//! When an old model may break a tie between labellings of new input, and how it does.

use labelfree_core::prior::runs;
use labelfree_core::scaling::Scale;
use labelfree_core::search::{Judgement, Known};

use super::searcher::Found;

/// Whether features seem to have changed sign or changed places, as when a sensor is turned or two
/// are swapped. An old model may then be sure of the mirror image of the truth.
///
/// Only means and spreads can show it: a feature's new pair must be far from its own old one, and
/// close to its negative or to that of a feature which has taken its place in return.
pub(super) fn seems_remounted(old: &[Scale], new: &[Scale]) -> bool {
    /// In standard deviations: further than another person or day usually moves a feature.
    const FAR: f32 = 0.4;
    /// The fraction of that distance within which it must match elsewhere.
    const CLOSE: f32 = 0.3;
    /// One such feature can be chance, and a turn or a swap moves two at least.
    const FEWEST: usize = 2;
    let distance = |new: Scale, old: Scale, sign: f32| {
        (new.centre - sign * old.centre).abs() * old.gain + 2.0 * (new.gain / old.gain).ln().abs()
    };
    let own = |feature: usize| distance(new[feature], old[feature], 1.0);
    let came_from = |to: usize, from: usize| {
        [1.0, -1.0].into_iter().any(|sign| distance(new[to], old[from], sign) < CLOSE * own(to))
    };
    let has_moved = |&feature: &usize| {
        own(feature) > FAR
            && (0..old.len()).any(|other| came_from(feature, other) && came_from(other, feature))
    };
    (0..old.len()).filter(has_moved).count() >= FEWEST
}

/// For an ambiguous fit, frames to take as known because the `earlier` labelling clearly sides with
/// one of the labellings that tie. It is empty if there is no earlier model.
pub(super) fn anchors(
    judgement: &Judgement<'_>,
    found: &[Vec<Found>],
    earlier: &[u8],
) -> Option<Vec<Known>> {
    /// The earlier labelling must agree with one side on this much of the frames on which the sides
    /// differ, and with the other side on at most this much.
    const FOR: f32 = 0.55;
    const AGAINST: f32 = 0.2;
    /// Candidates that trail the best of their search by less than this fraction tie with it.
    const TIE: f32 = 0.05;
    const ANCHORS: usize = 12;

    if earlier.is_empty() {
        return None;
    }
    let (winner, alternative): (_, Vec<u8>) =
        (judgement.winner.labels, judgement.alternative.as_ref()?.labels().collect());
    let ties = found.iter().flat_map(|found| {
        let least = found.first().map_or(0.0, |best| best.score.total() - TIE * best.score.gain);
        found
            .iter()
            .filter(move |candidate| candidate.score.total() >= least)
            .map(|candidate| candidate.labels.as_slice())
    });
    let agreeing = |labels: &&[u8]| labels.iter().zip(earlier).filter(|(a, b)| a == b).count();
    let side = ties.chain([winner, &alternative]).max_by_key(agreeing)?;
    let differing = |other: &&[u8]| other.iter().zip(side).filter(|(a, b)| a != b).count();
    let other = [winner, &alternative].into_iter().max_by_key(differing)?;
    let disputed: Vec<usize> =
        (0..side.len()).filter(|&frame| side[frame] != other[frame]).collect();
    let support = |labels: &[u8]| {
        disputed.iter().filter(|&&frame| labels[frame] == earlier[frame]).count() as f32
            / disputed.len() as f32
    };
    if support(side) < FOR || support(other) > AGAINST {
        return None;
    }
    let middles =
        runs(side).map(|(label, run)| Known { frame: run.start.midpoint(run.end - 1), label });
    let agreed: Vec<_> = middles
        .filter(|known| earlier[known.frame] == known.label && other[known.frame] != known.label)
        .collect();
    Some(agreed.iter().copied().step_by(agreed.len().div_ceil(ANCHORS).max(1)).collect())
}
