//! Fitting on raw samples.

use labelfree::export::{Export, Form};
use labelfree::{Decode, Known, Model, Prior, Recording, Window};
use labelfree_core::scaling::Scaling;
use rand::RngExt;

use crate::streams::random_model;
use crate::support::{Folder, assert_close, rng};

const WINDOW: Window = Window::new(20).unwrap();

/// A tone whose pitch alone tells the phase, beside a clock.
pub fn tones(cycles: usize, seed: u64) -> (Recording, Vec<&'static str>) {
    let (mut rng, mut values, mut labels) = (rng(seed), Vec::new(), Vec::new());
    let phases = [("low", 0.5, 1500), ("middle", 1.2, 600), ("high", 2.4, 250)];
    for (label, pitch, shortest) in phases.repeat(cycles) {
        for _ in 0..rng.random_range(shortest..2 * shortest) {
            let time = labels.len() as f32;
            values.extend([time, 500.0 + 9.0 * (pitch * time).sin() + rng.random_range(-6.0..6.0)]);
            labels.push(label);
        }
    }
    (Recording::from_frames(["ms", "mic.left"], values).unwrap(), labels)
}

#[test]
fn pitch_is_learned_from_samples_and_the_device_agrees() {
    let (folder, samples) = (Folder::new(), tones(30, 2).0);
    folder.write("labels.csv", format!("label\n{}\n", tones(20, 1).1.join("\n")));
    folder.write_frames("raw.csv", &samples);
    for line in [
        "fit raw.csv --labels labels.csv --window 20 --out m.lfm --report fit.html",
        "adapt m.lfm raw.csv --out adapted.lfm",
    ] {
        let run = folder.run(line);
        assert_eq!(run.status, 0, "{run:?}");
    }
    assert!(folder.text("fit.html").contains("mic.left.mean"));
    assert_eq!(folder.read("adapted.lfm"), folder.read("m.lfm"));
    let (model, frames) =
        (Model::load(folder.path("m.lfm")).unwrap(), samples.windowed(WINDOW).unwrap());
    assert_eq!(frames.left_out(), ["ms"]);
    assert_eq!(model.columns(), ["mic.left"]);
    assert_eq!(model.without_window().unwrap().columns(), frames.features().0);

    let (test, truth) = tones(4, 3);
    let rows = test.frames();
    let test = test.with_labels(truth).unwrap().split([1013, 7, rows - 1020]).unwrap();
    let evaluation = model.evaluate(&test, Decode::Filter).unwrap();
    assert!(evaluation.frames == rows && evaluation.error < 0.03, "{}", evaluation.error);
    let host = evaluation.prediction;
    for (form, tolerance) in [(Form::Float { lag: 0 }, 1e-5), (Form::Integer, 0.02)] {
        let device = Export::model(&model, form).unwrap().predict(&test).unwrap();
        assert_eq!((device.missing, device.labels.len()), (1, rows));
        (0..rows)
            .for_each(|row| assert_close(device.confidence[row], host.confidence[row], tolerance));
    }
}

#[test]
fn known_rows_become_their_windows() {
    let samples =
        Recording::from_frames(["x"], vec![0.0; 110]).unwrap().split([45, 5, 60]).unwrap();
    let known = [0, 19, 20, 44, 45, 50, 109].map(|frame| Known { frame, label: 1 });
    let frames: Vec<_> =
        samples.known_windows(WINDOW, &known).iter().map(|known| known.frame).collect();
    assert_eq!((frames, samples.windowed(WINDOW).unwrap().frames()), (vec![0, 1, 2, 3, 5], 6));
    let too_long = samples.windowed(Window::new(61).unwrap()).unwrap_err();
    assert!(too_long.cause.contains("no sequence has 61 rows"));
}

#[test]
fn features_that_the_fit_left_out_weigh_nothing() {
    let (samples, labels) = tones(1, 4);
    let prior = Prior::from_labels(&[labels]).unwrap();
    let features = ["mic.left.band2", "mic.left.spread"].map(String::from);
    let partial = random_model(&prior, &features, Some(Scaling::Fixed), 1);
    let on_frames = partial.predict(&samples.windowed(WINDOW).unwrap(), Decode::Frame).unwrap();
    let on_rows = partial.with_window(WINDOW).unwrap().predict(&samples, Decode::Frame).unwrap();
    for (frame, &confidence) in on_frames.confidence.iter().enumerate() {
        assert_close(on_rows.confidence[frame * WINDOW.length()], confidence, 1e-6);
    }
    assert!(partial.with_window(Window::new(8).unwrap()).is_err());
}
