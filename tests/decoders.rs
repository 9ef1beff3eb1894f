//! The decoders against enumeration of every path.

use labelfree::{Prior, State};
use labelfree_core::decode::{self, Filter, FixedLag};
use labelfree_core::prior::{Automaton, Dwell};
use labelfree_core::{Error, Frames};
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

fn smoothed(prior: Automaton, evidence: &[f32], passes: u32) -> (f64, Vec<f32>) {
    let (frames, mut all) = (Frames::new(evidence, 3).unwrap(), evidence.to_vec());
    let mut scratch = vec![f32::NAN; decode::scratch(prior, frames.count(), passes)];
    let likelihood = decode::smooth(prior, frames, &mut scratch, |t, posterior| {
        all[t * 3..][..3].copy_from_slice(posterior)
    });
    (likelihood.unwrap(), all)
}

fn best_path(prior: Automaton, evidence: &[f32], passes: u32) -> Vec<u8> {
    let frames = Frames::new(evidence, 3).unwrap();
    let (mut labels, mut scratch) =
        (vec![0; frames.count()], vec![f32::NAN; decode::scratch(prior, frames.count(), passes)]);
    decode::viterbi(prior, frames, &mut scratch, &mut labels).unwrap();
    labels
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn whole_sequence_decoders_match_enumeration(kind in 0..3_usize, frames in 1..=6_usize, seed: u64) {
        let (prior, evidence) = (prior(kind, seed), uniform(&mut rng(seed), frames * 3, 0.01, 5.0));
        let paths = paths(prior.automaton(), &evidence, true);
        let (likelihood, posteriors) = smoothed(prior.automaton(), &evidence, u32::MAX);
        assert_close(likelihood, paths.iter().map(|(weight, _)| weight).sum::<f64>().ln(), 1e-5);
        posteriors.chunks(3).enumerate().for_each(|(t, found)| assert_posterior(found, &paths, t));
        let (_, best) = paths.iter().max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        let found: Vec<usize> = best_path(prior.automaton(), &evidence, u32::MAX).into_iter().map(usize::from).collect();
        prop_assert_eq!(&found, best);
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
fn the_result_does_not_depend_on_the_memory() {
    let (prior, evidence) = (prior(1, 0), uniform(&mut rng(0), 3000, 0.0, 1.0));
    for passes in [2, 3, u32::MAX] {
        assert_eq!(
            smoothed(prior.automaton(), &evidence, passes),
            smoothed(prior.automaton(), &evidence, 1)
        );
        assert_eq!(
            best_path(prior.automaton(), &evidence, passes),
            best_path(prior.automaton(), &evidence, 1)
        );
    }
}

#[test]
fn too_little_memory_reports_the_least_that_would_do() {
    let (prior, evidence) = (prior(1, 0), [1.0; 300]);
    let needed = decode::scratch(prior.automaton(), 100, u32::MAX);
    let result = decode::smooth(
        prior.automaton(),
        Frames::new(&evidence, 3).unwrap(),
        &mut vec![0.0; needed - 1],
        |_, _| (),
    );
    assert_eq!(result, Err(Error::Buffer { needed }));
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
    let (likelihood, posteriors) = smoothed(prior.automaton(), &evidence, 2);
    assert!(likelihood.is_finite() && posteriors.iter().all(|p| p.is_finite()));
    let wrong = best_path(prior.automaton(), &evidence, 2)
        .iter()
        .zip(&truth)
        .filter(|(a, b)| a != b)
        .count();
    assert!(wrong <= 4, "{wrong} frames are wrong");
}

#[test]
fn ten_million_frames_stay_accurate_in_little_memory() {
    // Every row of this chain is the same, so frames are independent and the answer is known.
    let prior = Prior::from_matrix(names(3), &[0.5, 0.3, 0.2].repeat(3)).unwrap();
    let evidence = [0.1, 0.5, 1.0].repeat(10_000_000);
    let mut scratch = vec![0.0; decode::scratch(prior.automaton(), 10_000_000, 2)];
    assert!(scratch.len() < 50_000);
    let check = |_, posterior: &[f32]| assert_close(posterior[2], 0.5, 1e-4);
    let likelihood =
        decode::smooth(prior.automaton(), Frames::new(&evidence, 3).unwrap(), &mut scratch, check);
    assert_close(likelihood.unwrap(), 1e7 * 0.4_f64.ln(), 1e-5);
}
