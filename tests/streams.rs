//! The code that a device runs, against the host's own path.

use labelfree::export::{Export, Form};
use labelfree::simulate::Machine;
use labelfree::{Decode, Model, Prior, Recording};
use labelfree_core::model::{Input, Names};
use labelfree_core::scaling::{Scale, Scaling};
use labelfree_core::{
    Classifier, Dense, Error, Perceptron, Predictor, Softmax, Stream, Verdict, integer,
};
use proptest::prelude::*;

use crate::support::{assert_close, names, rng, seeded, uniform};

/// A model with random weights. Its last class is unseen if it has more than three.
pub fn random_model(
    prior: &Prior,
    features: &[String],
    scaling: Option<Scaling>,
    seed: u64,
) -> Model {
    let (mut rng, classes) = (rng(seed), prior.labels().len());
    let gains = uniform(&mut rng, features.len(), 0.3, 2.0);
    let scales: Vec<_> = gains.iter().map(|&gain| Scale { centre: 1.0 - gain, gain }).collect();
    let mut parameters = uniform(&mut rng, Dense::parameters(features.len(), classes), -0.5, 0.5);
    let mut shares = uniform(&mut rng, classes, 0.05, 0.5);
    if classes > 3 {
        (shares[classes - 1], *parameters.last_mut().unwrap()) = (0.0, -100.0);
    }
    Model::from_view(&labelfree_core::Model {
        input: scaling.map_or(Input::Symbols, |scaling| Input::Frames { scales: &scales, scaling }),
        window: None,
        predictor: Predictor::linear(Dense::new(&parameters, classes).unwrap(), 1.5),
        shares: &shares,
        evidence_weight: 0.6,
        prior: prior.automaton(),
        frame_seconds: None,
        verdict: Verdict::Trusted,
        labels: Names(&(prior.labels().join("\0") + "\0")),
        features: Names(&(features.join("\0") + "\0")),
    })
    .unwrap()
}

pub fn random_chain(classes: usize, seed: u64) -> Prior {
    let mut matrix = uniform(&mut rng(seed), classes * classes, 0.01, 1.0);
    (0..classes).for_each(|class| matrix[class * (classes + 1)] *= 5.0 * classes as f32);
    Prior::from_matrix(names(classes), &matrix).unwrap()
}

/// Three sequences, one of a single frame, with a missing frame and a spike.
pub fn random_frames(features: usize, seed: u64) -> Recording {
    let mut values = uniform(&mut rng(seed), 90 * features, -2.0, 2.0);
    (values[7 * features], values[20 * features]) = (f32::NAN, 1e30);
    Recording::from_frames(names(features), values).unwrap().split([50, 1, 39]).unwrap()
}

#[track_caller]
pub fn assert_matches_host(model: &Model, inputs: &Recording, form: Form, tolerance: f64) {
    let decode = match form {
        Form::Float { lag: 0 } | Form::Integer => Decode::Filter,
        Form::Float { lag } => Decode::Lag(lag),
    };
    let host = model.predict(inputs, decode).unwrap();
    let device = Export::model(model, form).unwrap().predict(inputs).unwrap();
    assert_eq!((device.missing, device.labels.len()), (host.missing, inputs.frames()));
    for frame in 0..inputs.frames() {
        assert_close(device.confidence[frame], host.confidence[frame], tolerance);
        let is_near_tie = f64::from(host.confidence[frame]) < 0.5 + tolerance;
        assert!(is_near_tie || device.labels[frame] == host.labels[frame]);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_stream_equals_predict(features in 1..40_usize, classes in 2..30_usize, lag in 0..4_usize, scaling in 0..3_usize, seed: u64) {
        let scaling = [Scaling::Fixed, Scaling::PerSequence, Scaling::Running][scaling];
        let model = random_model(&random_chain(classes, seed), &names(features), Some(scaling), seed);
        assert_matches_host(&model, &random_frames(features, seed), Form::Float { lag }, 1e-5);
    }

    #[test]
    fn the_integer_form_is_close(features in 1..40_usize, classes in 2..30_usize, seed: u64) {
        let model = random_model(&random_chain(classes, seed), &names(features), Some(Scaling::Fixed), seed);
        assert_matches_host(&model, &random_frames(features, seed), Form::Integer, 0.02);
    }
}

#[test]
fn symbols_stream_too_and_a_new_one_is_missing() {
    let model = random_model(&random_chain(3, 1), &names(4), None, 1);
    let inputs = Recording::from_symbols(["c2", "c0", "new", "c3", "", "c1", "c1"]).unwrap();
    assert_matches_host(&model, &inputs, Form::Float { lag: 2 }, 1e-5);
    assert!(Export::model(&model, Form::Integer).unwrap_err().cause.contains("not symbols"));
}

#[test]
fn the_integer_filter_follows_durations_through_a_long_idle() {
    let mut machine = Machine::washer();
    machine.phases[0].lasts = (20_000.0, 30_000.0);
    let log = machine.record(4, 1);
    let prior = machine.prior().unwrap();
    let model =
        labelfree::Fitter::new(&prior).fit(&Machine::washer().record(30, 2).inputs).unwrap();
    let device =
        Export::model(model.forced(), Form::Integer).unwrap().predict(&log.inputs).unwrap();
    let host = model.forced().predict(&log.inputs, Decode::Filter).unwrap();
    let differing = device.labels.iter().zip(&host.labels).filter(|(a, b)| a != b).count();
    let active = log.truth.iter().filter(|&&phase| phase != 0).count();
    assert!(differing * 100 < active, "{differing} of {active}");
}

#[test]
fn constant_sizes_change_no_bit() {
    let model = random_model(&random_chain(23, 2), &names(9), Some(Scaling::Fixed), 2);
    let export = Export::model(&model, Form::Integer).unwrap();
    let (view, rounded) = (model.view(), integer::Model::read(export.bytes()).unwrap());
    let [a, b, c, d] = &mut [(); 4].map(|()| vec![f32::NAN; Stream::words(&view, 2)]);
    assert_eq!(Classifier::<8, 23, 2>::new(view, a).err(), Some(Error::Shape));
    assert_eq!(
        Stream::new(view, 3, a).err(),
        Some(Error::Buffer { needed: Stream::words(&view, 3) })
    );
    let (mut sized, mut stream) =
        (Classifier::<9, 23, 2>::new(view, a).unwrap(), Stream::new(view, 2, b).unwrap());
    let mut sized_integer = integer::Classifier::<9, 23>::new(rounded, c).unwrap();
    let mut integer_stream = integer::Stream::new(rounded, d).unwrap();
    for time in 0..50 {
        let counts: [i16; 9] = std::array::from_fn(|column| (time * column % 5) as i16 - 2);
        assert_eq!(sized.push(&counts), stream.push(&counts.map(f32::from)).unwrap());
        assert_eq!(
            sized_integer.push(&counts),
            integer_stream.push(&counts.map(f32::from)).unwrap()
        );
    }
    assert_eq!(stream.push(&[0_i32; 8]), Err(Error::Shape));
}

#[test]
fn the_largest_inputs_overflow_no_integer_sum() {
    let model =
        Softmax::<301, 2> { weights: [[3.0, -3.0]; 301], bias: [50.0, -50.0], sharpness: 1.0 };
    let mut memory = [0.0; integer::Layer::words(301, 2)];
    let layer = integer::Layer::of_predictor(model.view(), &mut memory).unwrap();
    assert_eq!(layer.predict(&[integer::LARGEST_INPUT; 301]), Ok([integer::CERTAIN, 0]));
    assert_eq!(layer.predict(&[-integer::LARGEST_INPUT; 301]), Ok([0, integer::CERTAIN]));
    assert_eq!(layer.predict::<300, 2>(&[0; 300]), Err(Error::Shape));
}

#[test]
fn a_training_step_follows_the_gradient_of_both_layers() {
    let mut rng = rng(3);
    let mut row = || <[f32; 4]>::try_from(uniform(&mut rng, 4, -1.0, 1.0)).unwrap();
    let output = Softmax { weights: [row(), row(), row(), row()], bias: row(), sharpness: 1.5 };
    let before = Perceptron { weights: [row(), row(), row(), row()], bias: row(), output };
    let (frame, mut after) = (row(), before.clone());
    assert_eq!(after.learn(&[f32::NAN; 4], 2, 1.0).or(after.learn(&frame, 4, 1.0)), None);
    assert_eq!(after.learn(&frame, 2, 1.0), Some(before.predict(&frame)));
    fn parameter(model: &mut Perceptron<4, 4, 4>, index: usize) -> &mut f32 {
        let rows = model.weights.iter_mut().chain(&mut model.output.weights);
        rows.chain([&mut model.bias, &mut model.output.bias]).flatten().nth(index).unwrap()
    }
    for index in 0..40 {
        let objective = |change: f32| {
            let mut model = before.clone();
            *parameter(&mut model, index) += change;
            model.predict(&frame)[2].ln()
        };
        let step = *parameter(&mut after, index) - *parameter(&mut before.clone(), index);
        assert_close(step, (objective(1e-2) - objective(-1e-2)) / 2e-2, 1e-3);
    }
    let mut softmax = before.output.clone();
    assert_eq!(
        (softmax.learn(&[0.0, f32::INFINITY, 0.0, 0.0], 1, 0.1), &softmax),
        (None, &before.output)
    );
    assert!(softmax.learn(&frame, 1, 0.1).unwrap()[1] < softmax.predict(&frame)[1]);
}
