//! The stored model.

use labelfree::{Model, Prior};
use labelfree_core::model::{Input, Names};
use labelfree_core::scaling::{Scale, Scaling};
use labelfree_core::{Error, Softmax, Verdict};

use crate::support::names;

fn small() -> Model {
    let prior = Prior::from_matrix(names(2), &[9.0, 1.0, 3.0, 7.0]).unwrap();
    Model::from_view(&labelfree_core::Model {
        input: Input::Frames {
            scales: &[Scale { centre: 3.0, gain: 0.5 }],
            scaling: Scaling::PerSequence,
        },
        window: None,
        predictor: Softmax { weights: [[-1.0, 1.0]], bias: [0.25, 0.0], sharpness: 2.0 }.view(),
        shares: &[0.75, 0.25],
        evidence_weight: 0.5,
        prior: prior.automaton(),
        frame_seconds: Some(0.02),
        verdict: Verdict::Ambiguous,
        labels: Names("aus\0läuft\0"),
        features: Names("amps\0"),
    })
    .unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    Model::from_bytes(bytes).unwrap_err().cause
}

#[test]
fn a_model_is_read_in_place_as_it_was_written() {
    let model = small();
    let view = model.view();
    assert_eq!(
        view.input,
        Input::Frames {
            scales: &[Scale { centre: 3.0, gain: 0.5 }],
            scaling: Scaling::PerSequence
        }
    );
    assert_eq!(
        (view.predictor.layer.weights(), view.predictor.layer.bias()),
        (&[-1.0, 1.0][..], &[0.25, 0.0][..])
    );
    assert_eq!(
        (view.frame_seconds, view.verdict, view.labels.get(1)),
        (Some(0.02), Verdict::Ambiguous, Some("läuft"))
    );
    assert!(
        model.as_bytes().as_ptr_range().contains(&view.predictor.layer.weights().as_ptr().cast())
    );
    assert_eq!(&model.as_bytes()[..8], b"LFRE\x01\0\0\0");
}

#[test]
fn erased_flash_after_a_model_is_ignored() {
    assert_eq!(Model::from_bytes(&[small().as_bytes(), &[0xFF; 7]].concat()).unwrap(), small());
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let bytes = small().as_bytes().to_vec();
    (4..bytes.len())
        .for_each(|length| assert_eq!(refusal(&bytes[..length]), Error::Truncated.to_string()));
    for bit in 0..8 * bytes.len() {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(Model::from_bytes(&damaged).is_err(), "bit {bit}");
    }
}

#[test]
fn a_newer_version_is_named() {
    let mut bytes = small().as_bytes().to_vec();
    bytes[4] = 9;
    assert_eq!(refusal(&bytes), Error::Version(9).to_string());
}

#[test]
fn unaligned_bytes_are_refused() {
    let (model, mut words) = (small(), [0_u32; 200]);
    let shifted = &mut bytemuck::cast_slice_mut::<_, u8>(&mut words)[1..=model.as_bytes().len()];
    shifted.copy_from_slice(model.as_bytes());
    assert_eq!(labelfree_core::Model::read(shifted).err(), Some(Error::Alignment));
}

#[test]
fn a_broken_model_cannot_be_written() {
    let model = small();
    let diverged = Softmax { weights: [[f32::NAN, 1.0]], bias: [0.0; 2], sharpness: 1.0 };
    for broken in [
        labelfree_core::Model { predictor: diverged.view(), ..model.view() },
        labelfree_core::Model { labels: Names("one\0"), ..model.view() },
    ] {
        assert_eq!(broken.write(&mut [0; 1000]), Err(Error::Malformed));
    }
}
