//! The learner: what it learns, what it refuses, and that slicing and faults change nothing.

use labelfree::simulate::{Kind, Machine, Phase, Scenario};
use labelfree::{Fitter, Known, Prior, Recording, Replay};
use labelfree_core::learner::{Learner, Shape, Status};
use labelfree_core::{Budget, Error, UNLABELLED};
use rand::RngExt;

use crate::support::{Folder, names, rng, uniform};
use crate::windows::tones;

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
fn faulty_sensors_leave_it_finite_and_as_accurate_as_before() {
    let washer = Machine::washer();
    let mut replay = replayed(&washer.prior().unwrap(), &washer.record(40, 1).inputs);
    let before = balanced_error(&replay, &washer);
    for seed in 0..3 {
        let trace = replay.run(&washer.record(400, seed).with_faults(seed).inputs, &[]).unwrap();
        assert!(trace.confidence.iter().all(|p| (0.0..=1.001).contains(p)));
    }
    replay.run(&washer.record(60, 3).inputs, &[]).unwrap();
    assert_eq!(replay.status(), Status::Trusted);
    assert!(before < 0.05 && balanced_error(&replay, &washer) < before + 0.01);
}

#[test]
fn a_spike_among_the_first_frames_does_not_silence_its_feature() {
    for at in [0, 1, 5] {
        let (washer, mut frames) = (Machine::washer(), frames(60, 1));
        frames[at][2] = 1e12;
        let inputs = Recording::from_frames(&washer.sensors, frames.concat()).unwrap();
        let error = balanced_error(&replayed(&washer.prior().unwrap(), &inputs), &washer);
        assert!(error < 0.05, "{error} after a spike at {at}");
    }
}

#[test]
fn features_that_wander_flip_or_glide_do_not_mislead_it() {
    let distractors = [1007, 1597, 1887].map(|seed| (Kind::Distractors, seed));
    for (kind, seed) in
        distractors.into_iter().chain([3409, 3530].map(|seed| (Kind::Sluggish, seed)))
    {
        let Scenario { machine, cycles } = Scenario::random(kind, seed);
        let inputs = machine.record(2 * cycles, seed).inputs;
        let mut replay =
            Replay::from_prior(&machine.prior().unwrap(), &inputs, |usual| usual, 0).unwrap();
        let mut errors = Vec::new();
        let watch = |_, is_new: bool, replay: &Replay| {
            errors.extend(is_new.then(|| balanced_error(replay, &machine)));
            Ok(())
        };
        replay.run_with(&inputs, &[], watch).unwrap();
        assert!(!errors.is_empty() && errors.iter().all(|&error| error < 0.15), "{errors:?}");
    }
}

#[test]
fn a_trusted_model_does_not_decay_over_long_runs_rare_classes_or_a_drifting_battery() {
    use Kind::{Rare, Sluggish, WideRuns};
    for (kind, seed) in [(WideRuns, 6227), (WideRuns, 6249), (Rare, 6064), (Sluggish, 6280)] {
        let Scenario { machine, cycles } = Scenario::random(kind, seed);
        let (inputs, test) =
            (machine.record(cycles, seed).inputs, machine.record(12, !seed).labelled());
        let mut replay =
            Replay::from_prior(&machine.prior().unwrap(), &inputs, |usual| usual, seed as u32)
                .unwrap();
        let mut errors = Vec::new();
        let watch = |frame: usize, _, replay: &Replay| {
            if frame.is_multiple_of(inputs.frames() / 8) && replay.status() == Status::Trusted {
                errors.push(replay.test(&test)?.balanced_error);
            }
            Ok(())
        };
        replay.run_with(&inputs, &[], watch).unwrap();
        let most = if seed == 6249 { 0.19 } else { 0.12 };
        assert!(!errors.is_empty() && errors.iter().all(|&error| error < most), "{errors:?}");
    }
}

#[test]
fn short_runs_in_much_noise_are_learned_after_more_searches() {
    let mut machine = Scenario::random(Kind::Cycle, 0).machine;
    let lasts = [(4.0, 6.0), (2.0, 4.0), (4.0, 6.0), (4.0, 8.0), (8.0, 13.0), (6.0, 26.0)];
    let phase = |(class, lasts)| {
        let levels: Vec<_> = (2..16).map(|at| ((class + 1) * at % 7) as f32 / 3.0).collect();
        Phase::new(&format!("s{class}"), lasts, &[((class + 1) % 6, 1.0)], &levels)
    };
    machine.phases = lasts.into_iter().enumerate().map(phase).collect();
    machine.sensors = (0..14).map(|sensor| format!("x{sensor}")).collect();
    (machine.noise, machine.colour) = (1.0, 0.0);
    let replay = replayed(&machine.prior().unwrap(), &machine.record(300, 0).inputs);
    assert!(replay.progress().searches >= 4 && balanced_error(&replay, &machine) < 0.12);
}

#[test]
fn clean_features_of_a_mostly_idle_machine_are_not_taken_for_sluggish() {
    let machine = Scenario::random(Kind::Idle, 7).machine;
    let replay = replayed(&machine.prior().unwrap(), &machine.record(14, 7).inputs);
    assert_eq!(replay.status(), Status::Trusted);
}

#[test]
fn the_smallest_slices_still_reach_a_symmetric_verdict() {
    const SHAPE: Shape = Shape { frames: 256, ..Shape::new(1, 2) };
    let prior = Prior::from_matrix(names(2), &[9.0, 1.0, 1.0, 9.0]).unwrap();
    let mut learner = Learner::<1, { SHAPE.words() }>::new();
    learner.start(SHAPE, prior.automaton(), 0).unwrap();
    (0..SHAPE.frames / 2).for_each(|t| _ = learner.push(&[(t / 10 % 2) as f32]));
    assert!((0..1_000_000).any(|_| learner.work(Budget::new(0)).is_ready()));
    assert_eq!(learner.status(), Status::Ambiguous);
}

#[test]
fn a_shape_is_cut_down_no_further_than_its_memory_asks() {
    let bytes = 4 * SHAPE.words();
    assert_eq!(SHAPE.within(bytes), SHAPE);
    for part in [0.9, 0.6, 0.3] {
        let budget = (part * bytes as f32) as usize;
        let shape = SHAPE.within(budget);
        assert!((budget - 400..=budget).contains(&(4 * shape.words())), "{shape:?}");
    }
    assert_eq!(SHAPE.within(0).check(), Ok(()));
}

#[test]
fn the_command_reports_when_it_became_trusted() {
    let (folder, washer) = (Folder::new(), Machine::washer());
    folder.write("prior.toml", washer.prior_toml());
    folder.write_frames("log.csv", &washer.record(30, 1).inputs);
    folder.write_frames("short.csv", &washer.record(3, 1).inputs);
    let replay = |flags: &str| folder.run(&format!("replay --prior prior.toml --json {flags}"));
    let run = replay("log.csv --ram 40000");
    let report = run.json();
    assert_eq!((run.status, report["status"].as_str()), (0, Some("trusted")));
    assert_eq!(
        report["trusted_after"],
        report["events"].as_array().unwrap().last().unwrap()["after"]
    );
    assert!((36_000..=40_000).contains(&report["ram_bytes"].as_u64().unwrap()));
    assert_eq!(replay("short.csv").status, 3);
    assert_eq!(replay("short.csv --lag 9999").status, 1);
    assert_eq!(replay("short.csv --ram 1000").status, 1);
}

#[test]
fn the_command_gives_a_windowed_model_the_frames_of_its_samples() {
    let (folder, (test, truth)) = (Folder::new(), tones(4, 3));
    folder.write("labels.csv", format!("label\n{}\n", tones(20, 1).1.join("\n")));
    folder.write_frames("raw.csv", &tones(30, 2).0);
    let rows =
        test.features().1.chunks(2).zip(&truth).map(|(row, label)| format!("{},{label}\n", row[1]));
    folder.write("test.csv", "mic.left,label\n".to_owned() + &rows.collect::<String>());
    folder.write("known.csv", "frame,label\n100,low\n");
    assert_eq!(folder.run("fit raw.csv --labels labels.csv --window 20 --out m.lfm").status, 0);
    let run = folder.run("replay raw.csv --model m.lfm --known known.csv --test test.csv --json");
    assert_eq!(run.status, 0, "{run:?}");
    let report = run.json();
    assert!(report["test"]["error"].as_f64().unwrap() < 0.03, "{report}");
    assert!(report["searches"].as_u64() > Some(0) && report["features"][0] == "mic.left.mean");
}
