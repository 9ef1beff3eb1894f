//! Files of format version 1, which every later release must open. Never write them again.

use labelfree::pretrain::Pretrained;
use labelfree::{Decode, Model, Recording, Verdict};
use labelfree_core::Budget;
use labelfree_core::learner::{Learner, Restored, Shape, Status};

use crate::checkpoints::blank;
use crate::support::{assert_close, stored_model};

#[test]
fn a_model_of_version_1_opens_whole() {
    let (model, bytes) = (stored_model(), include_bytes!("stored/version-1.lfm"));
    assert_eq!(
        (&bytes[4..8], &model.as_bytes()[8..bytes.len() - 4]),
        (&[1, 0, 0, 0][..], &bytes[8..bytes.len() - 4])
    );
    assert_eq!(
        (model.labels().join(" "), model.columns()),
        ("rest prime pump".into(), vec!["amps", "flow"])
    );
    assert_eq!((model.verdict(), model.prior().frame_seconds()), (Verdict::Trusted, Some(0.5)));

    let frames =
        [[0.0, 0.0], [0.2, 0.0], [2.0, 0.0], [1.9, 0.1], [2.0, 0.0], [1.0, 2.0], [1.0, 2.0]];
    let inputs = Recording::from_frames(["amps", "flow"], frames.concat()).unwrap();
    let prediction = model.predict(&inputs, Decode::Smooth).unwrap();
    assert_eq!(prediction.labels, [0, 0, 1, 1, 1, 2, 2]);
    let written = [0.9997, 0.9829, 0.994, 1.0, 0.9974, 0.9941, 0.9999];
    prediction
        .confidence
        .iter()
        .zip(written)
        .for_each(|(&now, then)| assert_close(now, then, 1e-3));
}

#[test]
fn pretrained_layers_of_version_1_open_and_so_does_a_model_on_top_of_them() {
    let layers = Pretrained::from_bytes(include_bytes!("stored/version-1.lff")).unwrap();
    let model = Model::from_bytes(include_bytes!("stored/version-1-hidden.lfm")).unwrap();
    let (first, hidden) = (layers.view().network, model.view().predictor.hidden);
    assert_eq!(hidden.layers()[0], first.layers()[0].frozen(true));
    assert!(hidden.parameters().starts_with(first.parameters()) && hidden.outputs() == Some(5));

    let frames = [[0.8, -0.7, 0.4, -0.5], [2.8, -0.2, -1.2, 0.1], [0.7, 2.1, -1.1, -0.2]];
    let inputs = Recording::from_frames(layers.view().columns.iter(), frames.concat()).unwrap();
    let (prediction, labels) = (model.predict(&inputs, Decode::Frame).unwrap(), model.labels());
    let written = [("idle", 0.9353), ("heat", 0.9793), ("wash", 0.4222)];
    for (frame, (label, confidence)) in written.into_iter().enumerate() {
        assert_eq!(labels[usize::from(prediction.labels[frame])], label);
        assert_close(prediction.confidence[frame], confidence, 1e-3);
    }
}

#[test]
fn a_checkpoint_of_version_1_answers_at_once_and_learns_on() {
    const SHAPE: Shape =
        Shape { features: 2, classes: 3, states: 9, symbols: 9, frames: 512, lag: 0 };
    const PHASES: [([f32; 2], usize); 3] = [([0.0, 0.0], 20), ([2.0, 0.0], 4), ([1.0, 2.0], 9)];
    let (bytes, mut slots) = (include_bytes!("stored/version-1.checkpoint"), blank(SHAPE));
    assert_eq!(&bytes[..8], b"LFCP\x01\0\0\0");
    slots.flash.bytes[slots.offset as usize..][..bytes.len()].copy_from_slice(bytes);
    let mut learner = Learner::<2, { SHAPE.words() }>::new();
    learner.start(SHAPE, stored_model().prior().automaton(), 0).unwrap();
    assert_eq!(
        (learner.restore(&mut slots), learner.status()),
        (Ok(Restored::Done), Status::Trusted)
    );

    while learner.progress().searches == 0 && learner.progress().frames < 50_000 {
        for (class, (frame, lasts)) in PHASES.into_iter().enumerate() {
            let last = (0..lasts).filter_map(|_| learner.push(&frame)).last();
            assert_eq!(last.map(|label| label.class), Some(class));
            Budget::finish(|budget| learner.work(*budget));
        }
    }
    assert_eq!((learner.progress().searches, learner.status()), (1, Status::Trusted));
}
