//! The decoders against enumeration of every path.

use labelfree::{Prior, State};
use labelfree_core::decode::{Filter, FixedLag, Offline};
use labelfree_core::prior::{Automaton, Dwell};
use labelfree_core::{Error, Frames, Kernel, Sequences};
use proptest::prelude::*;

use crate::support::{all_sequences, assert_close, names, rng, seeded, uniform};

/// A Markov chain, a machine with stages and a branch, and an n-gram whose sequences end.
fn prior(kind: usize, seed: u64) -> Prior {
    let state = |name: &str, lasts: Result<Dwell, Error>, next: &[(usize, f32)]| State {
        name: name.into(),
        lasts: lasts.unwrap(),
        next: next.into(),
    };
    match kind {
        0 => Prior::from_matrix(names(3), &uniform(&mut rng(seed), 9, 0.01, 1.0)),
        1 => Prior::from_states(
            &[
                state("a", Dwell::with_moments(3.0, 1.0), &[(1, 0.7), (2, 0.3)]),
                state("b", Dwell::at_least(1.5), &[(2, 1.0)]),
                state("c", Dwell::geometric(1.5), &[(0, 1.0)]),
            ],
            None,
        ),
        _ => Prior::from_labels(&[vec!["a", "b", "b", "c"], vec!["b", "a", "c", "a", "c"]]),
    }
    .unwrap()
}

/// The probability of every path of states with the evidence, and the path's labels.
fn paths(prior: Automaton, evidence: &[f32], ends: bool) -> Vec<(f64, Vec<usize>)> {
    let nodes = prior.nodes();
    let states: Vec<_> = (0..nodes.len())
        .flat_map(|node| (0..nodes[node].dwell().stages()).map(move |stage| (node, stage)))
        .collect();
    let step = |(from, at): (usize, usize), (to, stage): (usize, usize)| {
        let dwell = nodes[from].dwell();
        match (from == to, at + 1 == dwell.stages()) {
            (true, _) if stage == at => 1.0 - dwell.leaving(at),
            (true, _) if stage == at + 1 => dwell.leaving(at),
            (false, true) if stage == 0 => prior
                .links()
                .iter()
                .filter(|link| (link.from(), link.to()) == (from, to))
                .map(|link| link.chance())
                .sum(),
            _ => 0.0,
        }
    };
    let weigh = |path: Vec<usize>| {
        let path: Vec<_> = path.into_iter().map(|state| states[state]).collect();
        let (first, last) = (&nodes[path[0].0], &nodes[path[path.len() - 1].0]);
        let start = first.start() / first.dwell().leaving(path[0].1) / first.dwell().mean();
        let labels: Vec<_> = path.iter().map(|&(node, _)| nodes[node].label()).collect();
        let factors = path
            .windows(2)
            .map(|pair| step(pair[0], pair[1]))
            .chain([start, if ends { last.end() } else { 1.0 }]);
        let seen = labels.iter().enumerate().map(|(t, label)| evidence[t * 3 + label]);
        (factors.chain(seen).map(f64::from).product(), labels)
    };
    all_sequences(states.len(), evidence.len() / 3).map(weigh).collect()
}

#[track_caller]
fn assert_posterior(found: &[f32], paths: &[(f64, Vec<usize>)], frame: usize) {
    let total: f64 = paths.iter().map(|(weight, _)| weight).sum();
    for (class, &found) in found.iter().enumerate() {
        let mass: f64 = paths
            .iter()
            .filter(|(_, labels)| labels[frame] == class)
            .map(|(weight, _)| weight)
            .sum();
        assert_close(found, mass / total, 1e-5);
    }
}

/// The log-likelihood, the posteriors and the best path.
fn decoded(
    decoder: Offline,
    evidence: &[f32],
    ends: &[usize],
    passes: u32,
) -> (f64, Vec<f32>, Vec<u8>) {
    let input = (Frames::new(evidence, 3).unwrap(), Sequences::new(ends).unwrap());
    let (mut all, mut labels) = (vec![f32::NAN; evidence.len()], vec![9; evidence.len() / 3]);
    let mut scratch = vec![f32::NAN; decoder.scratch(labels.len(), passes)];
    let keep = |t: usize, posterior: &[f32]| all[t * 3..][..3].copy_from_slice(posterior);
    let likelihood = decoder.smooth(input, &mut scratch, keep).unwrap();
    scratch.fill(f32::NAN);
    decoder.viterbi(input, &mut scratch, &mut labels).unwrap();
    (likelihood, all, labels)
}

fn decoders(prior: &Prior) -> impl Iterator<Item = Offline<'_>> {
    Kernel::available().map(|kernel| Offline { kernel, prior: prior.automaton() })
}

/// Every kernel, given all sequences at once, against one lane that is given each by itself.
fn assert_stripes_change_nothing(prior: &Prior, evidence: &[f32], ends: &[usize]) {
    let one_lane = Offline { kernel: Kernel::SCALAR, prior: prior.automaton() };
    let mut expected = (0.0, Vec::new(), Vec::new());
    for range in Sequences::new(ends).unwrap().iter() {
        let part = decoded(one_lane, &evidence[3 * range.start..3 * range.end], &[range.len()], 1);
        expected.0 += part.0;
        expected.1.extend(part.1);
        expected.2.extend(part.2);
    }
    for decoder in decoders(prior) {
        let (likelihood, posteriors, labels) = decoded(decoder, evidence, ends, 2);
        assert_close(likelihood, expected.0, 1e-4);
        posteriors.iter().zip(&expected.1).for_each(|(&a, &b)| assert_close(a, b, 1e-4));
        assert_eq!(labels, expected.2);
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn whole_sequence_decoders_match_enumeration(kind in 0..3_usize, frames in 1..=6_usize, seed: u64) {
        let (prior, evidence) = (prior(kind, seed), uniform(&mut rng(seed), frames * 3, 0.01, 5.0));
        let paths = paths(prior.automaton(), &evidence, true);
        let (_, best) = paths.iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        for decoder in decoders(&prior) {
            let (likelihood, posteriors, labels) = decoded(decoder, &evidence, &[frames], u32::MAX);
            assert_close(likelihood, paths.iter().map(|(weight, _)| weight).sum::<f64>().ln(), 1e-5);
            posteriors.chunks(3).enumerate().for_each(|(t, found)| assert_posterior(found, &paths, t));
            prop_assert_eq!(&labels.into_iter().map(usize::from).collect::<Vec<_>>(), best);
        }
    }

    #[test]
    fn sequences_in_stripes_decode_as_each_does_alone(
        kind in 0..3_usize,
        lengths in prop::collection::vec(prop_oneof![1..4_usize, 1..60_usize, 1..3000_usize], 1..8),
        seed: u64,
    ) {
        let ends: Vec<usize> = (1..=lengths.len()).map(|count| lengths[..count].iter().sum()).collect();
        let evidence = uniform(&mut rng(seed), 3 * ends[ends.len() - 1], 0.01, 5.0);
        assert_stripes_change_nothing(&prior(kind, seed), &evidence, &ends);
    }

    #[test]
    fn online_decoders_match_enumeration_of_what_they_saw(kind in 0..3_usize, lag in 0..7_usize, seed: u64) {
        let (prior, evidence) = (prior(kind, seed), uniform(&mut rng(seed), 5 * 3, 0.01, 5.0));
        let prior = prior.automaton();
        let (mut filter, mut filter_memory) = (Filter::new(), vec![f32::NAN; Filter::words(prior)]);
        let (mut smoother, mut memory) = (FixedLag::new(lag), vec![f32::NAN; FixedLag::words(prior, lag)]);
        let (mut released, mut seen) = (0, Vec::new());
        for (t, frame) in evidence.chunks(3).enumerate() {
            seen = paths(prior, &evidence[..(t + 1) * 3], false);
            assert_posterior(filter.push(prior, frame, &mut filter_memory).unwrap(), &seen, t);
            if let Some(found) = smoother.push(prior, frame, &mut memory).unwrap() {
                assert_posterior(found, &seen, t - lag);
                released += 1;
            }
        }
        while let Some(found) = smoother.drain(prior, &mut memory).unwrap() {
            assert_posterior(found, &seen, released);
            released += 1;
        }
        prop_assert_eq!(released, 5);
    }
}

#[test]
fn evidence_reaches_across_every_stripe_of_a_chain_that_never_forgets() {
    let prior =
        Prior::from_matrix(names(3), &[1e5, 1.0, 0.0, 0.0, 1e5, 1.0, 1.0, 0.0, 1e5]).unwrap();
    for frame in [0, 2000, 3999] {
        let mut evidence = vec![1.0; 3 * 4000];
        evidence[3 * frame + 1] = 50.0;
        assert_stripes_change_nothing(&prior, &evidence, &[4000]);
    }
}

#[test]
fn the_result_does_not_depend_on_the_memory() {
    let (prior, evidence) = (prior(1, 0), uniform(&mut rng(0), 30_000, 0.0, 1.0));
    for decoder in decoders(&prior) {
        let with = |passes| decoded(decoder, &evidence, &[700, 10_000], passes);
        assert!([2, 3, u32::MAX].into_iter().all(|passes| with(passes) == with(1)));
    }
}

#[test]
fn too_little_memory_reports_the_least_that_would_do() {
    let input = (Frames::new(&[1.0; 300], 3).unwrap(), Sequences::new(&[100]).unwrap());
    for decoder in decoders(&prior(1, 0)) {
        let needed = decoder.scratch(100, u32::MAX);
        let result = decoder.smooth(input, &mut vec![0.0; needed - 1], |_, _| ());
        assert_eq!(result, Err(Error::Buffer { needed }));
    }
}

#[test]
fn outliers_and_impossible_transitions_cost_only_their_own_frames() {
    let prior =
        Prior::from_matrix(names(3), &[9.0, 1.0, 0.0, 0.0, 9.0, 1.0, 1.0, 0.0, 9.0]).unwrap();
    // The classes run backwards, which the prior forbids.
    let truth: Vec<u8> = (0..90).map(|t| 2 - t / 30).collect();
    let mut evidence: Vec<f32> =
        truth.iter().flat_map(|&label| [0, 1, 2].map(|class| f32::from(class == label))).collect();
    evidence[30..42].copy_from_slice(&[
        1e38,
        0.0,
        0.0,
        f32::NAN,
        1.0,
        1.0,
        0.0,
        0.0,
        0.0,
        f32::INFINITY,
        0.0,
        0.0,
    ]);
    for decoder in decoders(&prior) {
        let (likelihood, posteriors, labels) = decoded(decoder, &evidence, &[90], 2);
        assert!(likelihood.is_finite() && posteriors.iter().all(|p| p.is_finite()));
        let wrong = labels.iter().zip(&truth).filter(|(a, b)| a != b).count();
        assert!(wrong <= 4, "{wrong} frames are wrong");
    }
}

#[test]
fn ten_million_frames_stay_accurate_in_little_memory() {
    // Every row of this chain is the same, so frames are independent and the answer is known.
    let prior = Prior::from_matrix(names(3), &[0.5, 0.3, 0.2].repeat(3)).unwrap();
    let evidence = [0.1, 0.5, 1.0].repeat(10_000_000);
    let decoder = Offline { kernel: Kernel::best(), prior: prior.automaton() };
    let mut scratch = vec![0.0; decoder.scratch(10_000_000, 2)];
    assert!(scratch.len() < 150_000);
    let input = (Frames::new(&evidence, 3).unwrap(), Sequences::new(&[10_000_000]).unwrap());
    let check = |_, posterior: &[f32]| assert_close(posterior[2], 0.5, 1e-4);
    assert_close(decoder.smooth(input, &mut scratch, check).unwrap(), 1e7 * 0.4_f64.ln(), 1e-5);
}
