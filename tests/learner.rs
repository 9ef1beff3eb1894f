//! The learner: what it learns, what it refuses, and that slicing and faults change nothing.

use labelfree::simulate::{Kind, Machine, Scenario};
use labelfree::{Fitter, Known, Prior, Recording, Replay};
use labelfree_core::learner::{Learner, Shape, Status};
use labelfree_core::{Budget, Error, UNLABELLED};
use rand::RngExt;

use crate::support::{rng, uniform};

pub const SHAPE: Shape = Shape { frames: 3072, ..Shape::new(4, 7) };
pub type Washer = Learner<4, { SHAPE.words() }>;

pub fn started(seed: u32) -> Box<Washer> {
    let mut learner = Box::new(Washer::new());
    learner.start(SHAPE, Machine::washer().prior().unwrap().automaton(), seed).unwrap();
    learner
}

pub fn frames(cycles: usize, seed: u64) -> Vec<[f32; 4]> {
    Machine::washer().record(cycles, seed).inputs.features().1.as_chunks().0.to_vec()
}

/// The labels and confidences that these frames get, with each search done in slices of `units`.
pub fn feed(learner: &mut Washer, frames: &[[f32; 4]], units: usize) -> Vec<(usize, f32)> {
    let mut labels = Vec::new();
    for frame in frames {
        labels.extend(learner.push(frame).map(|label| (label.class, label.confidence)));
        while learner.work(Budget::new(units)).is_pending() {}
    }
    labels
}

fn replayed(prior: &Prior, inputs: &Recording) -> Replay {
    let mut replay = Replay::from_prior(prior, inputs, |usual| usual, 0).unwrap();
    replay.run(inputs, &[]).unwrap();
    replay
}

fn balanced_error(replay: &Replay, machine: &Machine) -> f64 {
    replay.test(&machine.record(10, 99).labelled()).unwrap().balanced_error
}

#[test]
fn it_gives_no_label_until_it_is_trusted_and_then_right_ones() {
    let washer = Machine::washer();
    let log = washer.record(40, 1);
    let mut replay =
        Replay::from_prior(&washer.prior().unwrap(), &log.inputs, |usual| usual, 0).unwrap();
    let trace = replay.run(&log.inputs, &[]).unwrap();
    let trusted =
        trace.events.iter().find(|event| event.status == Status::Trusted).unwrap().frame + 1;
    assert!(trace.labels[..trusted].iter().all(|&label| label == UNLABELLED));
    let wrong = trace.labels.iter().zip(&log.truth).skip(trusted).filter(|(a, b)| a != b).count();
    assert!(wrong * 20 < log.truth.len() - trusted, "{wrong} wrong");
}

#[test]
fn the_size_of_the_slices_changes_nothing() {
    let frames = frames(30, 2);
    let whole = feed(&mut started(3), &frames, usize::MAX);
    assert!(!whole.is_empty());
    assert_eq!(feed(&mut started(3), &frames, 700), whole);
}

#[test]
fn it_learns_while_frames_arrive_between_slices() {
    let mut learner = started(0);
    for frame in frames(80, 4) {
        learner.push(&frame);
        _ = learner.work(Budget::new(100_000));
    }
    assert_eq!(learner.status(), Status::Trusted);
}

#[test]
fn noise_is_never_trusted() {
    let noise =
        Recording::from_frames(["a", "b", "c"], uniform(&mut rng(5), 45_000, -1.0, 1.0)).unwrap();
    let machine = Scenario::random(Kind::Cycle, 3).machine;
    let mut replay =
        Replay::from_prior(&machine.prior().unwrap(), &noise, |usual| usual, 0).unwrap();
    assert!(replay.run(&noise, &[]).unwrap().labels.iter().all(|&label| label == UNLABELLED));
    assert_eq!(replay.status(), Status::NoFit);
}

#[test]
fn a_symmetric_prior_is_ambiguous_until_labels_are_known() {
    let mut machine = Machine::washer();
    machine.phases.truncate(2);
    let phase = machine.phases[1].clone();
    machine.phases[0] =
        labelfree::simulate::Phase::new("idle", phase.lasts, &[(1, 1.0)], &[0.0; 4]);
    machine.phases[1].next = vec![(0, 1.0, 1.0)];
    let (prior, log) = (machine.prior().unwrap(), machine.record(250, 6));
    assert_eq!(replayed(&prior, &log.inputs).status(), Status::Ambiguous);

    let known: Vec<_> =
        (1..25).map(|n| Known { frame: 211 * n, label: log.truth[211 * n] }).collect();
    let mut replay = Replay::from_prior(&prior, &log.inputs, |usual| usual, 0).unwrap();
    replay.run(&log.inputs, &known).unwrap();
    assert!(balanced_error(&replay, &machine) < 0.1);
}

#[test]
fn a_mostly_idle_machine_is_learned_and_then_survives_idle_days() {
    let machine = Scenario::random(Kind::Idle, 1).machine;
    let mut replay = replayed(&machine.prior().unwrap(), &machine.record(20, 1).inputs);
    let (before, searches) = (balanced_error(&replay, &machine), replay.progress().searches);
    assert!(before < 0.05, "{before}");
    let mut resting = machine.clone();
    (resting.phases[0].lasts, resting.phases[0].next) = ((86_400.0, 86_400.0), vec![(0, 1.0, 1.0)]);
    replay.run(&resting.record(2, 2).inputs, &[]).unwrap();
    assert!((balanced_error(&replay, &machine) - before).abs() < 0.005);
    assert!(replay.progress().searches <= searches + 1);
}

#[test]
fn a_model_answers_at_once_goes_stale_when_sensors_are_swapped_and_is_replaced() {
    let (washer, mut swapped) = (Machine::washer(), Machine::washer());
    for phase in &mut swapped.phases {
        phase.levels.reverse();
        phase.ramps.reverse();
    }
    let fit = Fitter::new(&washer.prior().unwrap()).fit(&washer.record(30, 1).inputs).unwrap();
    let mut replay = Replay::from_model(fit.trusted().unwrap(), |usual| usual, 0).unwrap();
    let fresh = balanced_error(&replay, &washer);
    assert!(fresh < 0.1, "{fresh}");
    assert!(replay.run(&washer.record(60, 2).inputs, &[]).unwrap().events.is_empty());
    assert!(balanced_error(&replay, &washer) < fresh + 0.01);

    let events = replay.run(&swapped.record(60, 3).inputs, &[]).unwrap().events;
    let statuses: Vec<_> = events.iter().map(|event| event.status).collect();
    assert_eq!(statuses, [Status::Stale, Status::Trusted]);
    assert!(balanced_error(&replay, &swapped) < fresh + 0.05);
}

#[test]
fn spikes_gaps_and_skips_cost_only_their_own_frames() {
    let (mut learner, mut rng) = (started(0), rng(7));
    for (t, mut frame) in frames(60, 8).into_iter().enumerate() {
        if t % 97 == 50 {
            frame[t % 4] = [f32::NAN, f32::INFINITY, 1e30, -1e9][rng.random_range(0..4)];
        }
        if t % 1000 == 999 {
            learner.skip(u64::MAX);
        }
        feed(&mut learner, &[frame], usize::MAX);
    }
    learner.skip(0);
    let log = Machine::washer().record(5, 9);
    let labels = feed(&mut learner, &frames(5, 9), usize::MAX);
    let right =
        labels.iter().zip(&log.truth).filter(|((class, _), truth)| *class == usize::from(**truth));
    assert!(right.count() * 10 > 9 * log.truth.len());
    assert_eq!(learner.progress().frames, u64::MAX);
}

#[test]
fn wrong_sizes_are_refused_and_a_stopped_learner_does_nothing() {
    let (prior, mut learner) = (Machine::washer().prior().unwrap(), started(0));
    assert_eq!(learner.push_known(&[0.0; 4], 7), Err(Error::Shape));
    let larger = Shape { frames: 4096, ..SHAPE };
    for (shape, error) in [
        (Shape { features: 3, ..SHAPE }, Error::Shape),
        (Shape { classes: 6, ..SHAPE }, Error::Shape),
        (Shape { frames: 10, ..SHAPE }, Error::Limit),
        (larger, Error::Buffer { needed: larger.words() }),
    ] {
        assert_eq!(learner.start(shape, prior.automaton(), 0), Err(error));
    }
    assert!(learner.push(&[0.0; 4]).is_none() && learner.work(Budget::new(1)).is_ready());
}

#[test]
fn the_command_reports_when_it_became_trusted() {
    let (folder, washer) = (tempfile::tempdir().unwrap(), Machine::washer());
    std::fs::write(folder.path().join("prior.toml"), washer.prior_toml()).unwrap();
    let replay = |cycles, flags: &[&str]| {
        let rows = frames(cycles, 1).into_iter().map(|[a, b, c, d]| format!("{a},{b},{c},{d}\n"));
        std::fs::write(
            folder.path().join("log.csv"),
            "a,b,c,d\n".to_owned() + &rows.collect::<String>(),
        )
        .unwrap();
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_labelfree"));
        command.current_dir(&folder).args(["replay", "log.csv", "--prior", "prior.toml", "--json"]);
        let output = command.args(flags).output().unwrap();
        (
            output.status.code(),
            serde_json::from_slice(&output.stdout).unwrap_or(serde_json::Value::Null),
        )
    };
    let (code, report) = replay(30, &[]);
    assert_eq!((code, report["status"].as_str()), (Some(0), Some("trusted")));
    assert_eq!(
        report["trusted_after"],
        report["events"].as_array().unwrap().last().unwrap()["after"]
    );
    assert_eq!(replay(3, &[]).0, Some(3));
    assert_eq!(replay(3, &["--lag", "9999"]).0, Some(1));
}
