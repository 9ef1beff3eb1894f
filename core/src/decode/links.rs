//! Carries a value for each node along a prior's links, in either direction.

use super::recursion::join;
use crate::kernel::Lanes;
use crate::math;
use crate::prior::{Automaton, Direction, TILE};

/// `targets[b] = Σ sources[a] · chance` over the links from `a` to `b`, or from `b` to `a` backwards.
#[inline(always)]
pub(super) fn carry<L: Lanes, const KEEP: bool>(
    lanes: L,
    (prior, direction): (Automaton<'_>, Direction),
    sources: &[L::Cell],
    targets: &mut [L::Cell],
) {
    let table = prior.table(direction);
    if !table.is_empty() {
        for (chances, targets) in math::rows(table, sources.len()).zip(targets.chunks_mut(TILE)) {
            let mut sums = [lanes.splat(0.0); TILE];
            for (source, chances) in sources.iter().zip(chances) {
                for (sum, &chance) in sums.iter_mut().zip(chances) {
                    *sum = join::<L, KEEP>(lanes, lanes.load(source), lanes.splat(chance), *sum);
                }
            }
            for (index, &sum) in sums.iter().enumerate() {
                let Some(target) = targets.get_mut(index) else { break };
                *target = sum.into();
            }
        }
        return;
    }
    // One flat loop over the links is several times faster than a short one for each node, whose
    // length no branch predictor knows.
    lanes.clear(targets);
    for link in prior.links() {
        let (source, target) = link.ends(direction);
        let (Some(source), Some(target)) = (sources.get(source), targets.get_mut(target)) else {
            return;
        };
        let (value, chance) = (lanes.load(source), lanes.splat(link.chance()));
        *target = join::<L, KEEP>(lanes, value, chance, lanes.load(target)).into();
    }
}
