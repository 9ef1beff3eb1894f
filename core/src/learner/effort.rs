//! How hard each search tries.

use super::parts::Parts;
use super::teacher::JUMP_WEIGHT;
use crate::search::Effort;

/// The most that any search does, which sets their memory. It is well below the host's, but each
/// search starts from the last one's winner, so they add up.
pub(super) const THOROUGH: Effort = Effort {
    starts: 8,
    matching_rounds: 16,
    polishing_rounds: 6,
    light_rounds: 0,
    moves: 16,
    generations: 3,
    // The winner and its closest rival.
    kept: 2,
    distinct: 0.2,
    passes: 1,
    recounts: true,
    jump_weight: Some(JUMP_WEIGHT),
};

/// Where cycles are short and the store has this many sequences, half of it is enough to move a
/// candidate, in all rounds but the last two.
const MANY_SEQUENCES: usize = 6;

/// The effort for a store of this many sequences.
///
/// A wrong labelling that wins twice has mostly never met the right one. So the search that could
/// confirm it tries starts and moves that the one before did not.
pub(super) fn effort(parts: &Parts<'_>, sequences: usize) -> Effort {
    let is_brisk = parts.priors[1].pace().is_brisk != 0;
    // Short cycles fill the store sooner, and leave less time to search it.
    let (starts, moves) = match (parts.schedule.has_favourite(), is_brisk) {
        // The model itself, and one flat start.
        _ if parts.schedule.is_settled() => (2, 5),
        (false, true) if !parts.proposal.is_empty() => (3, 5),
        (false, _) => (4, 5),
        (true, true) => (3, 10),
        (true, false) => (THOROUGH.starts, THOROUGH.moves),
    };
    let is_light = is_brisk && sequences >= MANY_SEQUENCES;
    let light_rounds = if is_light { THOROUGH.polishing_rounds - 2 } else { 0 };
    Effort { starts, moves, light_rounds, ..THOROUGH }
}
