//! The three ways to a prior.

use labelfree::simulate::Machine;
use labelfree::{Prior, Result};
use labelfree_core::prior::Automaton;
use rand::RngExt;

use crate::support::{assert_close, names, rng};

fn spelled(words: &[(&str, usize)]) -> Prior {
    let letters = |word: &str| word.chars().map(String::from).collect::<Vec<_>>();
    let sequences: Vec<_> =
        words.iter().flat_map(|&(word, count)| vec![letters(word); count]).collect();
    Prior::from_labels(&sequences).unwrap()
}

fn successor(prior: Automaton, from: usize, to: usize) -> f32 {
    let mut rates = vec![0.0; prior.classes().pow(2)];
    prior.run_rates(&mut rates);
    rates[from * prior.classes() + to]
        / rates[from * prior.classes()..][..prior.classes()].iter().sum::<f32>()
}

#[test]
fn a_matrix_has_its_stationary_shares() {
    let prior = Prior::from_matrix(names(2), &[9.0, 1.0, 3.0, 7.0]).unwrap();
    assert_close(prior.automaton().share(0), 0.75, 1e-4);
    assert_close(prior.automaton().duration(0).0, 10.0, 1e-4);
}

#[test]
fn labels_give_their_durations_and_branches() {
    let machine = Machine::washer();
    let labels: Vec<_> = machine
        .record(400, 0)
        .truth
        .iter()
        .map(|&phase| machine.phases[usize::from(phase)].name.clone())
        .collect();
    let prior = Prior::from_labels(&[labels]).unwrap();
    let class = |name: &str| prior.labels().iter().position(|label| label == name).unwrap();
    assert_close(prior.automaton().duration(class("wash")).0, (45.0_f32 * 70.0).sqrt(), 0.03);
    assert_close(successor(prior.automaton(), class("drain"), class("rinse")), 0.6, 0.04);
}

#[test]
fn the_order_grows_only_where_history_matters() {
    let (rng, mut label) = (&mut rng(0), 0);
    let mut next = || {
        label = (label + rng.random_range(1..4)) % 4;
        label.to_string()
    };
    let memoryless: Vec<_> = (0..5000).map(|_| next()).collect();
    assert_eq!(Prior::from_labels(&[memoryless]).unwrap().automaton().nodes().len(), 4);
    // What follows `a` depends on what came before it.
    let alternating = spelled(&[(&"abac".repeat(50), 1)]);
    assert_eq!(alternating.automaton().nodes().iter().filter(|node| node.label() == 0).count(), 3);
}

#[test]
fn a_long_run_that_only_ends_sequences_keeps_its_length() {
    let prior = spelled(&[("buzz", 30), ("azb", 30)]);
    let longest = prior
        .automaton()
        .nodes()
        .iter()
        .filter(|node| node.label() == 3)
        .map(|node| node.dwell().mean());
    assert_close(longest.fold(0.0, f32::max), 2.0, 0.01);
}

#[test]
fn a_label_that_nothing_follows_is_smoothed() {
    let prior = spelled(&[("ab", 1)]);
    assert_close(successor(prior.automaton(), 1, 0), 1.0, 1e-6);
}

fn machine(head: &str, lasts: &str, next: &str) -> Result<Prior> {
    Prior::from_toml(&format!(
        "{head}\n[states.a]\nlasts = {lasts}\nnext = {next}\n[states.b]\nlasts = \"2 frames\"\nnext = \"a\""
    ))
}

#[test]
fn durations_may_be_spelled_in_many_ways() {
    let plain = machine("", "\"30..90\"", "\"b\"").unwrap();
    for lasts in ["\"1min..3min\"", "\"60 s .. 0.05h\"", "\"30 frames..2m 60s\""] {
        assert_eq!(
            machine("frame = \"2s\"", lasts, "{ B = 3 }").unwrap().automaton(),
            plain.automaton()
        );
    }
    assert_close(machine("", "12", "[\"b\"]").unwrap().automaton().duration(0).0, 12.0, 1e-4);
    assert!(machine("", "\"12..\"", "\"b\"").unwrap().automaton().is_open_ended(0));
}

#[test]
fn a_bad_state_machine_is_refused_with_its_line() {
    for (head, lasts, next, line, cause) in [
        ("", "\"5s..9s\"", "\"b\"", 3, "length of a frame"),
        ("frame = \"1s\"", "\"5..9s\"", "\"b\"", 3, "has no unit"),
        ("frame = 20", "5", "\"b\"", 1, "with its unit"),
        ("", "\"9..5\"", "\"b\"", 3, "shorter to longer"),
        ("", "\"5-9\"", "\"b\"", 3, "not a duration"),
        ("", "\"1e9\"", "\"b\"", 3, "longer frames"),
        ("", "5", "\"c\"", 4, "no state \"c\""),
        ("", "5", "\"a\"", 4, "follow itself"),
        ("", "5", "{ b = -1 }", 4, "positive weight"),
        ("", "5", "{ b = nan }", 4, "positive weight"),
        ("", "5\nlast = 3", "\"b\"", 4, "unknown field `last`"),
    ] {
        let error = machine(head, lasts, next).unwrap_err();
        assert!(error.line == Some(line) && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn smoothing_leaves_clean_symbols_alone_where_the_prior_has_seen_too_little() {
    // Each of twelve letters is followed by the next few, ever more rarely.
    let text = |length: usize, seed| {
        let (rng, mut letter) = (&mut crate::support::rng(seed), 0);
        let mut next = |_| {
            letter = (letter + 1 + rand::Rng::next_u32(rng).trailing_zeros()) % 12;
            format!("c{letter}")
        };
        (0..length).map(&mut next).collect::<Vec<_>>()
    };
    let (prior, plain) = (Prior::from_labels(&[text(800, 0)]).unwrap(), text(2000, 1));
    let inputs = labelfree::Recording::from_symbols(&plain).unwrap().with_labels(&plain).unwrap();
    // The chain is the same from every letter, so a few must be named.
    let class = |frame: usize| prior.labels().iter().position(|label| *label == plain[frame]);
    let known: Vec<_> = (0..40)
        .map(|frame| labelfree::Known { frame, label: class(frame).unwrap() as u8 })
        .collect();
    let fit = labelfree::Fitter::new(&prior).known(&known).fit(&inputs).unwrap();
    let errors = fit.forced().evaluate(&inputs, labelfree::Decode::Smooth).unwrap();
    assert!(errors.error <= 0.001 && errors.frame_error == 0.0, "{}", errors.error);
}
