//! The four decoders.

use labelfree_core::decode::{self, Filter, FixedLag, Offline};
use labelfree_core::prior::{Automaton, Dwell};
use labelfree_core::{Frames, Kernel, Sequences};
use rand::seq::IndexedRandom;

use super::{Case, Rng, uniform, widened};
use crate::reference::decode::Trellis;
use crate::{Prior, Result, State};

const FRAMES: usize = 300;
const LAG: usize = 5;

/// Dense chains, a machine with stages and impossible moves, and an n-gram whose sequences end.
pub(super) fn cases(rng: &mut Rng) -> Result<Vec<Case>> {
    let mut dense = |classes: usize| {
        let names = (0..classes).map(|class| class.to_string()).collect();
        Prior::from_matrix(names, &uniform(rng, classes * classes, 0.01..1.0))
    };
    let state =
        |name: &str, lasts, next: &[_]| State { name: name.into(), lasts, next: next.into() };
    let machine = [
        state("fill", Dwell::between(4.0, 9.0)?, &[(1, 0.7), (2, 0.3)]),
        state("wash", Dwell::at_least(6.0)?, &[(2, 1.0)]),
        state("spin", Dwell::geometric(1.5)?, &[(0, 1.0)]),
    ];
    let mut priors = vec![dense(2)?, dense(6)?, dense(26)?, Prior::from_states(&machine, None)?];
    let words = ["abba", "cab", "dad", "abcd", "baccab"];
    let spelled = |word: &&str| word.chars().map(String::from).collect::<Vec<_>>();
    priors.push(Prior::from_labels(
        &words.choose_iter(rng).into_iter().flatten().take(200).map(spelled).collect::<Vec<_>>(),
    )?);
    let mut cases = Vec::new();
    for prior in priors.iter().map(Prior::automaton) {
        // Evidence that spans 25 nats reaches the floor, and forces stray moves.
        for span in [3.0, 25.0] {
            let logs = uniform(rng, FRAMES * prior.classes(), -span..0.0);
            let evidence: Vec<f32> = logs.iter().map(|log| log.exp()).collect();
            cases.push(case(prior, Frames::new(&evidence, prior.classes())?)?);
        }
    }
    Ok(cases)
}

/// Compares every decoder on one sequence.
pub(super) fn case(prior: Automaton<'_>, evidence: Frames<'_>) -> Result<Case> {
    let (trellis, frames, kernel) = (trellis(prior, evidence), evidence.count(), Kernel::SCALAR);
    let mut case = Case::new("decoders", &trellis);
    let ((posteriors, log_likelihood), best) = (trellis.smooth(), trellis.best_path(|_, _| true));
    // With the whole table of forward rows, and with the fewest checkpoints.
    let ends = [frames];
    let input = (evidence, Sequences::new(&ends)?);
    for (kernel, passes) in Kernel::available().flat_map(|kernel| [(kernel, 1), (kernel, u32::MAX)])
    {
        let decoder = Offline { kernel, prior };
        let mut scratch = vec![f32::NAN; decoder.scratch(frames, passes)];
        let mut rows = vec![Vec::new(); frames];
        let found = decoder.smooth(input, &mut scratch, |t, row| rows[t] = row.to_vec())?;
        case.compare(("smooth", kernel), &rows.concat(), &posteriors.concat());
        case.compare(("log-likelihood", kernel), &[found], &[log_likelihood]);
        let mut labels = vec![0; frames];
        decoder.viterbi(input, &mut scratch, &mut labels)?;
        // Paths may tie, so it is the nats lost by these labels that must be zero.
        let found = trellis.best_path(|t, class| class == usize::from(labels[t]));
        case.compare(("viterbi", kernel), &[best - found], &[0.0]);
        case.problem["viterbi"] = labels.into();
    }

    let (mut filter, mut memory, mut found) =
        (Filter::new(), vec![0.0; Filter::words(prior)], vec![]);
    for frame in evidence.iter() {
        found.extend_from_slice(filter.push(prior, frame, &mut memory)?);
    }
    case.compare(("filter", kernel), &found, &trellis.fixed_lag(0).concat());

    let (mut smoother, mut memory) = (FixedLag::new(LAG), vec![0.0; FixedLag::words(prior, LAG)]);
    found.clear();
    for frame in evidence.iter() {
        found.extend_from_slice(smoother.push(prior, frame, &mut memory)?.unwrap_or_default());
    }
    while let Some(row) = smoother.drain(prior, &mut memory)? {
        found.extend_from_slice(row);
    }
    case.compare(("fixed lag", kernel), &found, &trellis.fixed_lag(LAG).concat());
    Ok(case)
}

/// Spells an automaton out, with one state for each stage of each node.
fn trellis(prior: Automaton<'_>, evidence: Frames<'_>) -> Trellis {
    let (mut labels, mut starts, mut ends, mut moves) = (vec![], vec![], vec![], vec![]);
    let mut states = Vec::new();
    for node in prior.nodes() {
        let (dwell, first) = (node.dwell(), labels.len());
        states.push((first, first + dwell.stages() - 1));
        for stage in 0..dwell.stages() {
            let (state, leaving) = (first + stage, f64::from(dwell.leaving(stage)));
            labels.push(node.label());
            // A sequence starts in a stage in proportion to the time spent there.
            starts.push(f64::from(node.start()) / leaving / f64::from(dwell.mean()));
            ends.push(node.end().into());
            moves.push((state, state, 1.0 - leaving));
            moves.extend((stage + 1 < dwell.stages()).then_some((state, state + 1, leaving)));
        }
    }
    let links = prior.links().iter();
    moves.extend(
        links.map(|link| (states[link.from()].1, states[link.to()].0, link.chance().into())),
    );
    let (stray, floor) = (decode::STRAY.into(), decode::EVIDENCE_FLOOR.into());
    let evidence = evidence.iter().map(widened).collect();
    Trellis { labels, starts, ends, moves, stray, evidence, floor }
}
