//! Adapting a model to input that has changed.

use labelfree::simulate::Machine;
use labelfree::{Adaptation, Decision, Decode, Fitter, Known, Model, Recording};

use crate::support::{answers, fit, flusher, pump, walker};

type Change = fn(&mut [f32]);

const MIXED: Change =
    |frame| (frame[0], frame[1]) = (0.8 * frame[0] + 0.4 * frame[1] + 1.5, 1.3 * frame[1] - 1.0);
const TURNED: Change = |frame| frame.iter_mut().for_each(|x| *x = -*x);

fn model(machine: &Machine) -> Model {
    let log = machine.record(40, 1);
    fit(machine, &log, &answers(&log, (0..6).map(|n| 20 + 101 * n))).trusted().unwrap().clone()
}

fn adapt(old: &Model, inputs: &Recording, known: &[Known]) -> Adaptation {
    Fitter::new(&old.prior()).known(known).adapt(old, inputs).unwrap()
}

fn error(model: &Model, machine: &Machine, change: Change) -> f64 {
    model
        .evaluate(&machine.record(30, 9).labelled().map_frames(change), Decode::Smooth)
        .unwrap()
        .error
}

#[test]
fn drift_is_undone_even_under_a_symmetric_prior() {
    for (machine, change) in [(pump(), MIXED), (pump(), TURNED), (walker(), MIXED)] {
        let old = model(&machine);
        let adaptation = adapt(&old, &machine.record(50, 2).inputs.map_frames(change), &[]);
        assert_eq!(adaptation.decision, Decision::Replaced);
        let [before, after] =
            [&old, adaptation.model().unwrap()].map(|model| error(model, &machine, change));
        assert!(before > 0.1 && after < 0.02, "{before} {after}");
    }
}

#[test]
fn without_drift_the_old_model_stays() {
    for machine in [pump(), walker()] {
        let old = model(&machine);
        let adaptation = adapt(&old, &machine.record(50, 2).inputs, &[]);
        assert_eq!((adaptation.decision, adaptation.model()), (Decision::Kept, Some(&old)));
    }
}

#[test]
fn a_turn_that_mirrors_the_classes_is_refused_until_frames_are_labelled() {
    let (machine, log) = (walker(), walker().record(50, 2));
    let (old, inputs) = (model(&machine), log.inputs.clone().map_frames(TURNED));
    let refusal = adapt(&old, &inputs, &[]);
    assert_eq!((refusal.decision, refusal.model()), (Decision::Untrusted, None));
    let known = answers(&log, refusal.fit.findings.questions.iter().map(|question| question.frame));
    assert!(error(adapt(&old, &inputs, &known).model().unwrap(), &machine, TURNED) < 0.02);
}

#[test]
fn an_idle_day_erases_nothing() {
    let (old, mut idle) = (model(&Machine::washer()), Machine::washer());
    (idle.phases[0].next, idle.phases[0].lasts) = (vec![(0, 1.0, 1.0)], (8000.0, 8001.0));
    let adaptation = adapt(&old, &idle.record(1, 3).inputs, &[]);
    assert_eq!((adaptation.decision, adaptation.model()), (Decision::Idle, Some(&old)));
}

#[test]
fn a_class_that_the_new_input_lacks_is_not_forgotten() {
    let old = model(&flusher(0.3));
    let adaptation = adapt(&old, &flusher(0.0).record(40, 3).inputs.map_frames(TURNED), &[]);
    assert_eq!((adaptation.decision, adaptation.model()), (Decision::Incomplete, None));
}
