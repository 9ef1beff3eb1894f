//! The verdict, and the known frames that settle it.

use labelfree::simulate::{Kind, Machine, Scenario, Thermometer, smooth_noise};
use labelfree::{Fitter, Recording, Verdict};
use labelfree_core::search::Reason;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::support::{answers, error, fit, flusher, pump, rng, walker};

fn reason(inputs: &Recording) -> Reason {
    Fitter::new(&pump().prior().unwrap()).fit(inputs).unwrap().findings.reason
}

#[test]
fn every_kind_of_machine_is_learned_and_trusted() {
    for kind in Kind::ALL {
        let Scenario { machine, cycles } = Scenario::random(kind, 7);
        let fit = fit(&machine, &machine.record(cycles, 1), &[]);
        let error = error(fit.forced(), &machine);
        assert!(
            fit.verdict() == Verdict::Trusted && error < 0.1,
            "{kind:?}: {error} {:?}",
            fit.findings.grounds
        );
    }
}

#[test]
fn input_that_the_prior_does_not_describe_is_never_trusted() {
    let log = pump().record(60, 1);
    let mut frames: Vec<_> = log.inputs.features().1.chunks(2).collect();
    frames.shuffle(&mut rng(0));
    let symbols =
        Recording::from_symbols(rng(0).random_iter::<u8>().take(3000).map(|n| (n % 5).to_string()));
    for inputs in [
        Recording::from_frames(["amps", "flow"], frames.concat()).unwrap(),
        Recording::from_frames(["stuck"], vec![1.0; 2000]).unwrap(),
        Recording::from_frames(["once"], vec![1.0]).unwrap(),
        smooth_noise(3000, 3, (1.0, 0), 0),
        symbols.unwrap(),
        Machine { stretch: 3.0, ..pump() }.record(40, 1).inputs,
    ] {
        assert_eq!(reason(&inputs).verdict(), Verdict::NoFit);
    }
    for seed in 0..4 {
        assert_ne!(reason(&smooth_noise(2000, 1 + seed as usize, (15.0, 2), seed)), Reason::Clear);
    }
    assert_eq!(reason(&pump().record(3, 1).inputs), Reason::Short);
}

#[test]
fn a_symmetric_prior_is_ambiguous_until_its_questions_are_answered() {
    let (machine, log) = (walker(), walker().record(40, 1));
    let first = fit(&machine, &log, &[]);
    assert_eq!(first.findings.reason, Reason::Symmetric);
    assert!(first.trusted().is_err() && first.forced().verdict() == Verdict::Ambiguous);
    assert_eq!(
        first.findings.confused,
        [("left".into(), "right".into()), ("both1".into(), "both2".into())]
    );
    assert_eq!(first.findings.questions.len(), 4);
    let second = fit(
        &machine,
        &log,
        &answers(&log, first.findings.questions.iter().map(|question| question.frame)),
    );
    assert!(error(second.trusted().unwrap(), &machine) < 0.03);
}

#[test]
fn one_mistaken_label_among_ten_does_no_harm() {
    let (machine, log) = (walker(), walker().record(40, 1));
    let mut known = answers(&log, (0..10).map(|n| 50 + 101 * n));
    known[3].label = (known[3].label + 2) % 4;
    let fit = fit(&machine, &log, &known);
    assert!(error(fit.trusted().unwrap(), &machine) < 0.03 && fit.findings.contradicted >= 1);
}

#[test]
fn known_frames_that_no_labelling_respects_are_reported() {
    let log = pump().record(40, 1);
    let mut known = answers(&log, (0..12).map(|n| 50 + 101 * n));
    known.iter_mut().zip(0..).for_each(|(known, n)| known.label = (known.label + n) % 3);
    assert_ne!(fit(&pump(), &log, &known).verdict(), Verdict::Trusted);
}

#[test]
fn a_temperature_places_no_boundary() {
    let phases = [0.0, 0.0, 3.0, 2.0, 1.0, 0.0, 0.0].map(|level| (level, 40.0)).to_vec();
    let thermometers = vec![Thermometer { phases, noise: 0.01 }];
    let machine = Machine { thermometers, ..Machine::washer() };
    let log = machine.record(40, 1);
    let with_others = fit(&machine, &log, &[]);
    assert_eq!(with_others.findings.sluggish, ["extra1"]);
    assert!(error(with_others.trusted().unwrap(), &machine) < 0.03);
    let celsius = log.inputs.features().1.chunks(5).map(|frame| frame[4]).collect();
    let inputs = Recording::from_frames(["celsius"], celsius).unwrap();
    let alone = Fitter::new(&machine.prior().unwrap()).fit(&inputs).unwrap();
    assert_eq!((alone.verdict(), alone.findings.reason), (Verdict::NoFit, Reason::Sluggish));
}

#[test]
fn a_branch_that_is_never_taken_is_unseen() {
    let machine = flusher(0.0);
    let fit = fit(&machine, &machine.record(40, 1), &[]);
    assert_eq!(fit.findings.unseen, ["flush"]);
    assert!(error(fit.trusted().unwrap(), &machine) < 0.03);
}
