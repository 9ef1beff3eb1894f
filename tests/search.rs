//! The search's stages, driven as a device would drive them.

use std::task::Poll;

use labelfree_core::search::{
    Codebook, Effort, KMeans, LabelPairs, Lesson, Pace, Problem, Search, Stream, Training,
    difference,
};
use labelfree_core::{Budget, Dense, Error, Frames, Inputs, Kernel, Token};

use crate::support::{assert_close, names, pump};

/// Runs a stage to its end in slices of this size, and counts them.
fn in_slices(units: usize, mut step: impl FnMut(&mut Budget) -> Poll<Result<(), Error>>) -> usize {
    (1..).find(|_| step(&mut Budget::new(units)).map(Result::unwrap).is_ready()).unwrap()
}

/// Every stage in turn, on dirty memory. Returns the labels, the weights and the fewest slices of any stage.
fn learn(kernel: Kernel, units: usize) -> (Vec<u8>, Vec<f32>, usize) {
    const SIZE: usize = 12;
    let (log, prior) = (pump().record(25, 1), pump().prior().unwrap());
    let (frames, prior) = (Frames::new(log.inputs.features().1, 2).unwrap(), prior.automaton());
    let memory = &mut vec![f32::NAN; 1 << 18];

    let (mut kmeans, mut layer) = (KMeans::new(SIZE, 5, 0), [0.0; Dense::parameters(2, SIZE)]);
    let clustering =
        in_slices(units, |budget| kmeans.step(kernel, frames, (&mut layer, memory), budget));
    let mut tokens = vec![Token::MISSING; frames.count()];
    Codebook(Dense::new(&layer, SIZE).unwrap())
        .encode(kernel, frames, &mut tokens, memory)
        .unwrap();

    let (mut cursor, mut label_pairs) = (LabelPairs::default(), vec![0.0; LabelPairs::len(prior)]);
    let pairing = in_slices(units, |budget| cursor.step(prior, (&mut label_pairs, memory), budget));
    let problem = Problem {
        prior,
        label_pairs: &label_pairs,
        stream: Stream { tokens: &tokens, sequences: log.inputs.sequences(), alphabet: SIZE },
        known: &[],
        hint: &[],
        weight: 0.3,
        hold: 0.0,
        effort: Effort { starts: 4, moves: 2, passes: 3, ..Effort::HOST },
        seed: 0,
    };
    let mut search = Search::default();
    let searching = in_slices(units, |budget| search.step(kernel, &problem, memory, budget));
    let labels =
        search.candidates(kernel, &problem, memory).unwrap().iter().next().unwrap().labels.to_vec();
    assert!(difference(&labels, &log.truth) < 0.05, "{}", kernel.name());

    let (mut training, mut weights) = (Training::default(), vec![0.0; Dense::parameters(2, 3)]);
    let inputs = Inputs::Frames(frames);
    let lesson = &Lesson { inputs, labels: &labels, classes: 3, hidden: &[], pace: Pace::LINEAR };
    let teaching =
        in_slices(units, |budget| training.step(kernel, lesson, (&mut weights, memory), budget));
    (labels, weights, clustering.min(pairing).min(searching).min(teaching))
}

#[test]
fn every_stage_pauses_and_the_result_does_not_depend_on_it() {
    for kernel in Kernel::available() {
        let (whole, sliced) = (learn(kernel, usize::MAX), learn(kernel, 1000));
        assert_eq!((&whole.0, &whole.1), (&sliced.0, &sliced.1));
        assert!(whole.2 == 1 && sliced.2 > 5, "{}", sliced.2);
    }
}

#[test]
fn a_chains_label_pairs_are_the_powers_of_its_matrix() {
    let prior = labelfree::Prior::from_matrix(names(2), &[0.5, 0.5, 0.75, 0.25]).unwrap();
    let (prior, mut cursor) = (prior.automaton(), LabelPairs::default());
    let (mut pairs, mut memory) =
        (vec![0.0; LabelPairs::len(prior)], vec![0.0; LabelPairs::words(prior)]);
    Budget::finish(|budget| cursor.step(prior, (&mut pairs, &mut memory), budget)).unwrap();
    // The shares are 0.6 and 0.4.
    let expected = [0.3, 0.3, 0.3, 0.1, 0.375, 0.225, 0.225, 0.175];
    pairs.iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected, 1e-4));
}
